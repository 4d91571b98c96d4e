"""What is learned for a template. A selector is CSS, or XPath if it starts with `/`, `./` or `(`."""

import hashlib
import json
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple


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
        return self.learned != _digest(self)


def as_learned(rule: TextRule) -> TextRule:
    """Stamped, so that it is not obeyed until somebody changes its `content` or `drop`."""
    return rule._replace(learned=_digest(rule))


def _digest(rule: TextRule) -> str:
    return hashlib.sha256(json.dumps([rule.content, rule.drop]).encode()).hexdigest()[:16]


class FieldRule(NamedTuple):
    """A field may have several rules, of which a page takes the first that gives a value."""

    name: str
    selector: str
    pattern: str | None = None  # A regular expression, whose first group is the value within the text.
    records: str | None = None  # The repeated elements. The selector then starts from each of them.


class Rule(NamedTuple):
    text: TextRule | None = None
    fields: tuple[FieldRule, ...] = ()
    found: Mapping[str, float] = MappingProxyType({})  # By field, the share of pages that had it when saved.
