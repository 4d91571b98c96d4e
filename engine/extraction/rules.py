"""What is learned for a template. A selector is CSS, or XPath if it starts with `/`, `./` or `(`."""

import hashlib
import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

RECORDS = "records"  # The name of a list that examples taught.


class TextRule(NamedTuple):
    content: tuple[str, ...] = ()  # A page takes all the elements of the first one that gives text.
    drop: tuple[str, ...] = ()  # Left out of those elements.
    title: str | None = None  # Where it does not match, the title is that of `<title>`, less the next two.
    title_prefix: str = ""
    title_suffix: str = ""
    learned: str = ""  # A digest of `content` and `drop` as they were learned.
    evidence: str = ""  # What the template's pages showed, in base64. With it, `content` may be empty.

    @property
    def is_obeyed(self) -> bool:
        """Whether its selectors are to be followed as they stand, as a person may have chosen them."""
        return self.learned != _digest(self.content, self.drop)


def as_learned(rule: TextRule) -> TextRule:
    """Stamped, so that it is not obeyed until somebody changes its `content` or `drop`."""
    return rule._replace(learned=_digest(rule.content, rule.drop))


def _digest(*selectors: object) -> str:
    return hashlib.sha256(json.dumps(selectors).encode()).hexdigest()[:16]


class FieldRule(NamedTuple):
    """A field may have several rules, of which a page takes the first that gives a value."""

    name: str
    selector: str
    pattern: str | None = None  # A regular expression, whose first group is the value within the text.
    records: str | None = None  # The repeated elements. The selector then starts from each of them.
    list: str = ""  # The name of those records.
    many: bool = False  # The value is a list, of every match.
    shown: bool = False  # Matches that are hidden or struck out are passed over.
    learned: str = ""  # A digest of `selector` and `records` as they were learned.

    @property
    def key(self) -> str:
        """What tells its field from the template's others."""
        return self.name if self.list in ("", RECORDS) else f"{self.list}.{self.name}"

    @property
    def is_learned(self) -> bool:
        """If not, a person may have chosen its selectors, which then select what they do in lxml."""
        return self.learned == _digest(self.selector, self.records)

    def as_learned(self) -> "FieldRule":
        return self._replace(learned=_digest(self.selector, self.records))


class Rule(NamedTuple):
    text: TextRule | None = None
    fields: tuple[FieldRule, ...] = ()
    found: Mapping[str, float] = MappingProxyType({})  # By field, the share of pages that had it when saved.
    choices: Mapping[int, bytes] = MappingProxyType({})  # Of main text, on its sample. They are never saved.
