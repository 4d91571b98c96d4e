"""From a template's slots to its fields: keeping those that vary, trimming them, and naming them."""

import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pagekin.engine.extraction.affixes import shared_end, shared_start
from pagekin.engine.extraction.fields.document import Document, one_line
from pagekin.engine.extraction.fields.paths import Step
from pagekin.engine.extraction.fields.patterns import literal
from pagekin.engine.extraction.fields.slots import LEAST_PAGES, Slot, SlotSearch
from pagekin.engine.extraction.rules import FieldRule

MOST_FIELDS, RECORDS_READ = 200, 20
NEARLY_ALL = 0.9
_TAG_NAMES = {
    "title": "page_title",
    "h1": "title",
    "time": "date",
    **dict.fromkeys(("h2", "h3", "h4", "h5", "h6"), "heading"),
}
_ENDING_NAMES = {"@href": "url", "@src": "image"}
# Classes that say how a thing looks, and not what it is.
_STYLE = re.compile(
    r"(?:[mp][trblxyse]?|col|d|w|h|text|font|bg|flex|grid|css|sc|js|is|has)-.*|row|clearfix|container|flex|left|right|.?.?|.*\d\D*\d.*"
)
_log = logging.getLogger("pagekin")

Column = dict[tuple[int, int], str]  # By page and record.


def learn_slots(sample: Sequence[Document]) -> list[FieldRule]:
    declared = [dict(_declared_values(page)) for page in sample]
    kept: list[tuple[Slot, Column]] = []
    for slot in SlotSearch(sample).slots():
        column = _column(slot.rule, sample)
        if _varies(column, slot, len(sample)):
            if not slot.rule.pattern and (pattern := _trimming(list(column.values()))):
                slot = slot._replace(rule=slot.rule._replace(pattern=pattern))
                column = _column(slot.rule, sample)
            kept.append((slot, column))
    # Of slots that say the same, the fullest stays.
    ranks = [(-len({page for page, _ in column}), Step("head") in slot.steps) for slot, column in kept]
    fullest = sorted(range(len(kept)), key=ranks.__getitem__)
    chosen: list[int] = []
    for number in fullest:
        slot, column = kept[number]
        same = (kept[other] for other in chosen if kept[other][0].rule.records == slot.rule.records)
        if slot.is_labelled or not any(column.items() <= other.items() for _, other in same):
            if len(chosen) == MOST_FIELDS:
                _log.warning(
                    "a template keeps only its %d fullest fields; --examples names others", MOST_FIELDS
                )
                break
            chosen.append(number)
    rules, taken = [], Counter[str]()
    # The page's own fields come first, then the lists from the largest, so that those get the plain names.
    sizes = Counter[str | None]()
    for slot, column in map(kept.__getitem__, chosen):
        sizes[slot.rule.records] += sum(map(len, set(column.values())))
    ordered = (kept[number] for number in sorted(chosen))
    for slot, column in sorted(
        ordered, key=lambda each: (bool(each[0].rule.records), -sizes[each[0].rule.records])
    ):
        name = _name(slot, column, declared)
        taken[name] += not slot.is_labelled or not taken[name]  # One label's rules are ways to one field.
        rules.append(slot.rule._replace(name=name if taken[name] == 1 else f"{name}_{taken[name]}"))
    return rules


def _column(rule: FieldRule, sample: Sequence[Document]) -> Column:
    return {
        (page, place): value
        for page, document in enumerate(sample)
        for place, record in enumerate(
            document.elements(rule.records)[:RECORDS_READ] if rule.records else [None]
        )
        if (value := document.value(rule, record))
    }


def _varies(column: Column, slot: Slot, pages: int) -> bool:
    """A menu differs from item to item, but not from page to page."""
    by_page: dict[int, list[str]] = {}
    for (page, _), value in column.items():
        by_page.setdefault(page, []).append(value)
    kinds = Counter(map(tuple, by_page.values()))
    if (
        len(by_page) < max(2, LEAST_PAGES * pages)
        or len(kinds) < 2
        or not re.search(r"\w", "".join(column.values()))
    ):
        return False
    if not slot.rule.records:
        return True
    commonest = max(Counter(column.values()).values())
    return max(kinds.values()) <= NEARLY_ALL * len(by_page) and commonest <= NEARLY_ALL * len(column)


def _trimming(values: list[str]) -> str | None:
    """A pattern without the words and marks that all the values start or end with, such as `by ` or `: `."""
    distinct = sorted(set(values))
    start, end = (
        shared_start(distinct),
        shared_end(distinct),
    )
    # Words that a few values share may be chance, and a unit or a currency is a part of its value.
    wordy = len(distinct) >= 5
    before = re.match(r"[^\d]*[:：] ?|[^\W\d][^\d]* " if wordy else r"[:：,|·•] ?", start) or re.match(
        r"[:：,|·•–—-] ", start
    )
    after = re.search(r" [|·•–—-](?: .*)?$|[,;|]$", end)
    if not before and not after:
        return None
    left, right = (literal(found[0].strip()) if found else "" for found in (before, after))
    return "^" + (rf"(?:{left})?\s*" if left else "") + "(.*?)" + (rf"\s*(?:{right})?" if right else "") + "$"


def _name(slot: Slot, column: Column, declared: list[dict[str, str]]) -> str:
    if slot.is_labelled:
        return _as_name(slot.rule.name)
    ending = _ENDING_NAMES.get(slot.rule.selector.rpartition("/")[2])
    properties = [step.value for step in slot.steps[-2:] if step.attribute == "itemprop"]
    keys = Counter(
        declared[page].get(value) or declared[page].get(value.strip("$€£¥₹ "))
        for (page, _), value in column.items()
    )
    key, count = keys.most_common(1)[0]
    if ending or properties:
        return ending or _as_name(properties[-1])
    if key and 2 * count > len(column):
        return _as_name(key)
    return _as_name(next(filter(None, map(_step_name, reversed(slot.steps))), "text"))


def _step_name(step: Step) -> str | None:
    is_telling = step.attribute in ("class", "id", "data-testid") and not _STYLE.fullmatch(step.value)
    return step.value if is_telling else _TAG_NAMES.get(step.tag)


def _as_name(words: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", words).lower()
    # Marks that combine, as in Devanagari, are no word characters to `re`.
    parts = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in spaced).split()
    return "_".join(parts) or "text"


def _declared_values(document: Document) -> Iterator[tuple[str, str]]:
    """Each value in the page's JSON-LD, with its key. Those nearer the top come later, and so count."""
    pending: list[tuple[str, Any]] = []
    for script in document.root.iter("script"):
        if "ld+json" in script.get("type", ""):
            with suppress(ValueError, RecursionError):
                pending.append(
                    ("", json.loads(script.text or "", strict=False, parse_float=str, parse_int=str))
                )
    for key, value in pending:
        if isinstance(value, dict) and value.get("@type") != "BreadcrumbList":
            # The `name` of an `author` is the author.
            is_thing = key not in ("", "@graph", "mainEntity")
            pending += [
                (key if name == "name" and is_thing else name, inner) for name, inner in value.items()
            ]
        elif isinstance(value, list):
            pending += [(key, inner) for inner in value]
    yield from ((one_line(value), key) for key, value in reversed(pending) if isinstance(value, str))
