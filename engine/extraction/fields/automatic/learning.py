"""From a template's slots to its fields: those that vary on the sample, with their names."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from pagekin.engine.document.links import is_placeholder
from pagekin.engine.document.selectors.matcher import Matcher
from pagekin.engine.document.selectors.matching import NODE, ORIGIN_NODE, SELECTOR
from pagekin.engine.document.selectors.steps import EQUALS, HAS_WORD, Selector
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.fields.automatic.columns import Column, named, unique_name
from pagekin.engine.extraction.fields.automatic.naming import (
    declared_names,
    list_name,
)
from pagekin.engine.extraction.fields.automatic.overlay import is_common
from pagekin.engine.extraction.fields.automatic.slots import IMAGE, LINK, VALUE, Slot, slots_of
from pagekin.engine.extraction.fields.automatic.tree import SlotTree
from pagekin.engine.extraction.fields.cutting import cut
from pagekin.engine.extraction.fields.lines import keep_wanted
from pagekin.engine.extraction.fields.page import is_unseen, texts_of, without_struck
from pagekin.engine.extraction.fields.portable import made_portable
from pagekin.engine.extraction.rules import RECORDS, FieldRule
from pagekin.kernels.threads import PYTHON_TURN

MOST_FIELDS, RECORDS_READ, PAGES_DECLARING, PAGES_CHECKED = 200, 12, 4, 4
NEARLY_ALL, STEPS_TRIED, MOST_ICONS = 0.9, 4, 5
_PAGE_NUMBER = re.compile(r"\W*(?:\d{1,4}|next|prev(?:ious)?|first|last)?\W*", re.IGNORECASE)
_COUNTED = re.compile(r".*\(\d+\)")  # As in a filter: `Red (12)`.
_MARK_BEFORE, _MARK_AFTER = re.compile(r"[:：,|·•]|[–—-](?= )"), re.compile(r"(?:[,;|·•]| [–—-])$")
_log = logging.getLogger("pagekin")


def learn_slots(sample: Sequence[Document], will_save: bool = False) -> tuple[FieldRule, ...]:
    """The page's own fields, then those of each list, from the largest.

    lxml takes far longer than all the rest, so it checks only rules that will be saved.
    """
    sample = [without_struck(document) for document in sample]
    with closing(SlotTree(sample)) as tree, PYTHON_TURN:
        rules = _rules(tree, sample)
    return made_portable(rules, sample, PAGES_CHECKED) if will_save else tuple(rules)


def _rules(tree: SlotTree, sample: Sequence[Document]) -> list[FieldRule]:
    lists = defaultdict(list)
    slots = list(slots_of(tree))
    starts = _records_selectors(tree, sample, {slot.records for slot in slots if slot.records})
    labels = {tree.label(slot.number) for slot in slots}
    for column in _filled(
        [slot for slot in slots if not slot.records or slot.records in starts], starts, sample
    ):
        is_usual = is_common(len({page for page, _ in column.cells}), len(column.cells), len(sample))
        if is_usual and _varies(column, labels):
            lists[column.slot.records].append(column)
    lists = {records: _distinct(own) for records, own in lists.items() if not records or _is_content(own)}  # type: ignore[assignment]
    declared = [declared_names(page) for page in sample[:PAGES_DECLARING]]
    rules, list_names, count = list[FieldRule](), Counter([RECORDS]), 0
    known: dict[tuple[str, ...], dict[str, set[int]]] = defaultdict(dict)
    for records in sorted(lists, key=lambda each: (bool(each), -tree.entry(each).letters)):
        columns = named(tree, lists[records], declared)
        if count + len(columns) > MOST_FIELDS:
            _log.warning("a template keeps only its %d fullest fields; --examples names others", MOST_FIELDS)
            fullest = sorted(columns, key=lambda each: -len(each.cells))[: MOST_FIELDS - count]
            columns = [each for each in columns if each in fullest]
        name = ""
        if records and columns:
            kind = (
                list_name(tree, records, [each.name for each in columns]),
                *(each.name for each in columns[:2]),
            )
            pages = {page for each in columns for page, _ in each.cells}
            # Lists of one kind that are never on one page are one list, under different wrappers.
            name = next((each for each, own in known[kind].items() if own.isdisjoint(pages)), "")
            name = name or unique_name(kind[0], list_names)
            known[kind].setdefault(name, set()).update(pages)
        selector = str(starts[records]) if records else None
        rules += [
            FieldRule(
                column.name, str(way), slot.pattern, selector, name, slot.many, bool(slot.number)
            ).as_learned()
            for column in columns
            for slot in (column.slot, *column.others)
            for way in slot.selectors
        ]
        if (count := count + len(columns)) >= MOST_FIELDS:
            break
    return rules


def _records_selectors(tree: SlotTree, sample: Sequence[Document], lists: set[int]) -> dict[int, Selector]:
    """Each list's shortest, as the likeliest to fit other pages. A list that is part of another has none."""
    paths = {each: path.steps for each in sorted(lists) if (path := tree.records_selector(each))}
    options = [
        (each, Selector((steps[at].anywhere, *steps[at + 1 :])))
        for each, steps in paths.items()
        for at in sorted({0, *range(len(steps))[-STEPS_TRIED:]}, reverse=True)
        if not at or (steps[at].test in (EQUALS, HAS_WORD) and not steps[at].position)
    ]
    matcher = Matcher([selector for _, selector in options])
    found: list[list[set[int]]] = [[] for _ in options]
    for document in sample if options else ():
        matches = matcher.matches(document)
        matches = matches[~is_unseen(document, matches[:, NODE])]
        for own in found:
            own.append(set())
        for number, node in matches[:, [SELECTOR, NODE]].tolist():
            found[number][-1].add(node)
    whole = {each: own for (each, _), own in zip(options, found, strict=True)}
    chosen: dict[int, tuple[Selector, list[set[int]]]] = {}
    for (each, selector), own in zip(options, found, strict=True):
        # On a page that the whole path misses, it may find the list under another wrapper.
        differing = [bool(known) for nodes, known in zip(own, whole[each], strict=True) if nodes != known]
        if each not in chosen and not any(differing):
            chosen[each] = selector, own
    kept: dict[int, Selector] = {}
    for each in sorted(chosen, key=lambda each: (-sum(map(len, chosen[each][1])), -tree.entry(each).seen)):
        selector, own = chosen[each]
        shared = (sum(map(len, map(set.intersection, own, chosen[other][1]))) for other in kept)
        if max(shared, default=0) < NEARLY_ALL * sum(map(len, own)):
            kept[each] = selector
    return kept


def _filled(slots: list[Slot], starts: dict[int, Selector], sample: Sequence[Document]) -> list[Column]:
    """What each slot's selectors give on the sample, in the first few records of each page."""
    columns = [Column(slot) for slot in slots]
    owners = [column for column in columns for _ in column.slot.selectors]
    ways = [way for slot in slots for way in slot.selectors]
    matcher, useful = Matcher(ways, [starts.get(each.slot.records) for each in owners]), set()
    skips_unseen = np.array([bool(each.slot.number) for each in owners], np.bool_)
    for page, document in enumerate(sample if owners else ()):
        found = matcher.matches(document)
        found = found[: keep_wanted(document.nodes, found, skips_unseen, np.zeros_like(skips_unseen))]
        found = found[
            np.arange(len(found)) - np.searchsorted(found[:, SELECTOR], found[:, SELECTOR]) < RECORDS_READ
        ]
        cells = zip(
            found[:, SELECTOR].tolist(),
            found[:, ORIGIN_NODE].tolist(),
            texts_of(document, found),
            strict=True,
        )
        for number, origin, text in cells:
            column = owners[number]
            if text and not (column.slot.kind == IMAGE and is_placeholder(text)):
                column.cells.setdefault((page, origin), text)
                useful.add(number)
    for number, column in enumerate(owners):
        if number not in useful:
            column.slot = column.slot._replace(
                selectors=tuple(each for each in column.slot.selectors if each is not ways[number])
            )
    for column in columns:
        _clean(column)
    return columns


def _clean(column: Column) -> None:
    """Leaves out what is no value: a label, a separator beside every value, and a placeholder."""
    slot, cells = column.slot, column.cells
    if slot.kind != VALUE:
        column.cells = {
            place: value for place, value in cells.items() if not value.startswith(("#", "javascript:"))
        }
        return
    if not slot.pattern and cells:
        first = next(iter(cells.values()))
        before, after = _MARK_BEFORE.match(first), _MARK_AFTER.search(first)
        start = before[0] if before and all(each.startswith(before[0]) for each in cells.values()) else ""
        end = after[0] if after and all(each.endswith(after[0]) for each in cells.values()) else ""
        if start or end:
            pattern = "^" + f"[{start}]?" * bool(start) + "(.*?)" + f"[{end.strip()}]?" * bool(end) + "$"
            slot = column.slot = slot._replace(pattern=pattern)
    if slot.pattern:
        column.cells = {
            place: part for place, text in cells.items() for part in cut(slot.pattern, text) if part
        }


def _varies(column: Column, labels: set[str]) -> bool:
    values = set(column.cells.values())
    if 2 * sum(each.rstrip(":： ") in labels for each in values) >= len(values):
        return False
    if column.slot.kind == IMAGE and len(values) <= min(MOST_ICONS, len(column.cells) / 3):
        return False
    return len({each.lower().rstrip("s") for each in values}) > 1 and any(map(str.isalnum, "".join(values)))


def _by_page(column: Column) -> list[tuple[str, ...]]:
    pages = defaultdict(list)
    for (page, _), value in column.cells.items():
        pages[page].append(value)
    return list(map(tuple, pages.values()))


def _is_content(columns: list[Column]) -> bool:
    """Whether a list is no menu, filter or pager. A menu differs from item to item, but not between pages."""
    texts = [each for each in columns if each.slot.kind == VALUE]
    main = max(texts or columns, key=lambda each: sum(map(len, set(each.cells.values()))))
    by_page, values = _by_page(main), list(main.cells.values())
    if main.slot.kind == LINK or len(set(values)) < 4 < len(values) / 3:
        return False
    if all(max(Counter(own).values()) > NEARLY_ALL * len(own) for own in map(_by_page, texts or columns)):
        return False
    if not any(each.slot.kind == LINK for each in columns) or any(
        each.slot.kind == IMAGE for each in columns
    ):
        return True
    is_plain = len(texts) == 1 or all(
        each is main or all(map(_PAGE_NUMBER.fullmatch, each.cells.values())) for each in texts
    )
    is_control = max(
        sum(map(bool, map(shape.fullmatch, values))) for shape in (_PAGE_NUMBER, _COUNTED)
    ) > 0.6 * len(values)
    pages_with = Counter(value for own in by_page for value in set(own))
    recurs = (
        sum(count for count in pages_with.values() if count > 0.6 * len(by_page)) > 0.6 * pages_with.total()
    )
    return not (is_plain and (is_control or recurs))


def _distinct(columns: list[Column]) -> list[Column]:
    """Of those that say the same, the fullest stays."""
    kept: list[Column] = []
    holders: dict[tuple[tuple[int, int], str], list[Column]] = defaultdict(list)
    for column in sorted(columns, key=lambda each: (-len(each.cells), not each.slot.number)):
        cells = column.cells.items()
        if not any(cells <= other.cells.items() for other in holders[next(iter(cells))]):
            kept.append(column)
            for cell in cells:
                holders[cell].append(column)
    return sorted(kept, key=lambda each: each.slot.number)
