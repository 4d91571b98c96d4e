"""Applying a template's field rules to a page."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, TypeAlias

import numpy as np

from pagekin.engine.document.links import LAZY_ATTRIBUTES, is_placeholder
from pagekin.engine.document.nodes import ROOT
from pagekin.engine.document.selectors.matcher import Matcher
from pagekin.engine.document.selectors.matching import ORIGIN_NODE, SELECTOR
from pagekin.engine.document.selectors.queries import elements, lxml_root, markup_of, selected
from pagekin.engine.document.selectors.steps import Selector, parsed
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.fields.cutting import cut
from pagekin.engine.extraction.fields.lines import keep_wanted
from pagekin.engine.extraction.fields.page import (
    address_in,
    flattened,
    is_unseen,
    line_of,
    texts_of,
    without_struck,
)
from pagekin.engine.extraction.rules import RECORDS, FieldRule

Record: TypeAlias = dict[str, Any]  # By field: a text, or a list of them.
Found: TypeAlias = tuple[int, list[int], list[str]]  # A rule's number, and each match's record and text.

IMAGE_ATTRIBUTES = (*LAZY_ATTRIBUTES, "src")
_ADDRESS = re.compile(rf"/@(?:(href|poster)|({'|'.join(IMAGE_ATTRIBUTES)})|((?:data-)?srcset))$")
LINK, IMAGE, IMAGE_SET = 1, 2, 3  # The groups of that.


def address_kind(selector: str, pattern: str | None) -> int:
    """Not 0 if a rule's values are addresses. What a pattern cuts out of one address is not."""
    kind = (found := _ADDRESS.search(selector)) and found.lastindex
    return kind if kind and bool(pattern) == (kind == IMAGE_SET) else 0


def parts_of(document: Document, rule: FieldRule, kind: int, text: str) -> list[str]:
    """The values in the text of one match. `kind` is the rule's `address_kind`."""
    parts = cut(rule.pattern, text, rule.many, rule.name) if rule.pattern else [text]
    if kind >= IMAGE and rule.shown:
        parts = ["" if is_placeholder(part) else part for part in parts]
    return [address_in(document, part) for part in parts] if kind else parts


def list_names(rules: Sequence[FieldRule]) -> list[str]:
    """Each rule's, which is empty for the page's own fields. Lists that have no name are numbered."""
    unnamed = list(dict.fromkeys(rule.records for rule in rules if rule.records and not rule.list))
    numbered = {records: f"{RECORDS}_{number}" for number, records in enumerate(unnamed, 1)}
    return [(rule.list or numbered[rule.records]) if rule.records else "" for rule in rules]


def trees_of(rule: FieldRule) -> tuple[Selector, Selector | None] | None:
    """Its selector and its records. None if only lxml can match them."""
    selector, records = parsed(rule.selector, bool(rule.records)), parsed(rule.records or "")
    return None if selector is None or (rule.records and not records) else (selector, records)


class FieldReader:
    """Safe to call from many threads."""

    def __init__(self, rules: Sequence[FieldRule]) -> None:
        self._rules, self._lists = rules, list_names(rules)
        self._kinds = [address_kind(rule.selector, rule.pattern) for rule in rules]
        trees = [trees_of(rule) if rule.is_learned else None for rule in rules]
        # A list's records are all of one tree, so one edited rule takes its whole list to lxml.
        slow = {name for name, tree in zip(self._lists, trees, strict=True) if name and not tree}
        own = {number: tree for number, tree in enumerate(trees) if tree and self._lists[number] not in slow}
        self._by_lxml = [number for number in range(len(rules)) if number not in own]
        self._matcher = Matcher([tree[0] for tree in own.values()], [tree[1] for tree in own.values()])
        self._numbers = list(own)
        self._skips_unseen = np.array([rules[each].shown for each in own], np.bool_)
        self._reads_all = np.array([bool(rules[each].pattern or rules[each].many) for each in own], np.bool_)
        self._is_address = np.array([self._kinds[each] in (LINK, IMAGE) for each in own], np.bool_)

    def read(self, document: Document) -> dict[str, list[Record]]:
        """The records of each list that has any, by its name. The page's own fields are the list `""`."""
        found = self._found_here(document) if self._numbers else []
        if self._by_lxml:
            found = sorted([*found, *self._found_by_lxml(document)], key=lambda each: each[0])
        lists: dict[str, dict[int, Record]] = {name: defaultdict(dict) for name in ("", *self._lists)}
        for number, origins, texts in found:
            rule, kind, records = self._rules[number], self._kinds[number], lists[self._lists[number]]
            if kind == IMAGE and rule.shown:
                texts = ["" if is_placeholder(text) else text for text in texts]
            values = _gathered(document, rule, kind, origins, texts) if rule.pattern or rule.many else None
            for origin, value in zip(origins, texts, strict=True) if values is None else values.items():
                if value:
                    records[origin].setdefault(rule.name, value)
        return {name: [own[each] for each in sorted(own)] for name, own in lists.items() if own}

    def _found_here(self, document: Document) -> list[Found]:
        document = without_struck(document)
        matches = self._matcher.matches(document)
        matches = matches[: keep_wanted(document.nodes, matches, self._skips_unseen, self._reads_all)]
        texts = texts_of(document, matches, self._is_address[matches[:, SELECTOR]])
        origins = matches[:, ORIGIN_NODE].tolist()
        bounds = pairwise(matches[:, SELECTOR].searchsorted(np.arange(len(self._numbers) + 1)).tolist())
        return [
            (number, origins[first:stop], texts[first:stop])
            for number, (first, stop) in zip(self._numbers, bounds, strict=True)
            if first < stop
        ]

    def _found_by_lxml(self, document: Document) -> Iterator[Found]:
        root, numbers = lxml_root(document), dict[Any, int]()
        starts: dict[str | None, list[Any]] = {None: [root]}
        for number in self._by_lxml:
            rule, origins, texts = self._rules[number], list[int](), list[str]()
            if rule.records and rule.records not in starts:
                starts[rule.records] = elements(rule.records, root)
            for start in starts[rule.records]:
                own = (_lxml_text(each, rule.shown) for each in selected(rule.selector, start))
                texts += islice(
                    (text for text in own if text is not None), None if rule.pattern or rule.many else 1
                )
                origins += [numbers.setdefault(start, len(numbers)) if rule.records else ROOT] * (
                    len(texts) - len(origins)
                )
            is_address = self._kinds[number] in (LINK, IMAGE)
            yield number, origins, [address_in(document, text) for text in texts] if is_address else texts


def _gathered(
    document: Document, rule: FieldRule, kind: int, origins: list[int], texts: list[str]
) -> dict[int, Any]:
    """By record: all of its values; or without `many`, that of the first match which the pattern fits."""
    values: dict[int, Any] = {}
    for origin, text in zip(origins, texts, strict=True):
        if rule.many or origin not in values:
            parts = parts_of(document, rule, kind, text) if rule.pattern else [text]
            if rule.many:
                values.setdefault(origin, []).extend(filter(None, parts))
            elif parts:
                values[origin] = parts[0]
    return values


def _lxml_text(found: Any, only_shown: bool) -> str | None:
    """Any result of XPath on one line. None if it must be shown and is not."""
    is_element = isinstance(getattr(found, "tag", None), str)
    if only_shown and _is_unseen_in_lxml(found if is_element else _holder(found)):
        return None
    if is_element and len(found):
        part = Document(b"<body>" + markup_of(found))
        return line_of(without_struck(part), part.body) or line_of(part, part.body)
    return flattened(
        f"{found:.15g}" if isinstance(found, float) else str(getattr(found, "text", found) or "")
    )


def _holder(found: Any) -> Any:
    owner = found.getparent() if hasattr(found, "getparent") else None
    return owner.getparent() if owner is not None and getattr(found, "is_tail", False) else owner


def _is_unseen_in_lxml(element: Any) -> bool:
    """Asks a `Document` of only its start tag and those of its ancestors."""
    lineage = [] if element is None else [element, *element.iterancestors()]
    tags = (
        "".join([each.tag, *(f' {name}="{html.escape(value)}"' for name, value in each.items())])
        for each in reversed(lineage)
    )
    shell = without_struck(Document("".join([*(f"<{tag}>" for tag in tags), "text"]).encode()))
    return bool(is_unseen(shell, np.array([-1]))[0])
