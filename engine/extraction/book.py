"""The rules of saved templates, of all kinds, and which of them a page takes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pagekin.engine.extraction.rules import Rule
from pagekin.engine.extraction.tables import FIELDS, FORMATS, TEXT, check_kind
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.templates.saved.contents import Saved
from pagekin.kernels.arrays import Int32s


class RuleBook(NamedTuple):
    default: str  # The kind of output, unless another is asked for.
    rules: Mapping[str, Mapping[int, Rule]]  # By kind, then by variant.

    def of(self, kind: str) -> Mapping[int, Rule]:
        return self.rules.get(kind, {})

    def with_rules(self, kind: str, rules: Mapping[int, Rule]) -> "RuleBook":
        """With these added, or in place of the same variants' rules of that kind."""
        return self._replace(rules={**self.rules, kind: {**self.of(kind), **rules}})

    def kind_for(self, kind: str | None, form: str) -> str:
        """The kind that a call asks for. Only main text has formats, so one of those asks for it."""
        if kind is None:
            return TEXT if form in FORMATS[1:] and self.of(TEXT) else self.default
        check_kind(kind)
        if kind == FIELDS and not self.of(FIELDS):
            raise UsageError("there are no saved rules for fields; give examples (--examples CSV)")
        return kind

    def rule_ids(self, kind: str, saved: Saved) -> Int32s:
        """The id under which each variant's rule is, or would be, to be indexed by its own. -1 gives -1.

        Fields are chosen for a whole template, so a variant that has none takes another variant's.
        """
        ids, rules = np.append(np.arange(saved.next_id), -1).astype(np.int32), self.of(kind)
        for template in saved.templates.values() if kind == FIELDS else ():
            if len(template.variants) > 1:
                own = [variant.id for variant in template.variants]
                shared = next((each for each in own if each in rules), template.cluster)
                ids[own] = [each if each in rules else shared for each in own]
        return ids


NO_RULES = RuleBook(TEXT, {})
