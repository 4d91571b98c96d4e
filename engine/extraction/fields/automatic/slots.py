"""Selectors for the slots that hold a value."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pagekin.engine.document.selectors.steps import (
    DESCENDANT,
    UP,
    Selector,
    Step,
    attribute_step,
)
from pagekin.engine.extraction.fields.applying import IMAGE_ATTRIBUTES
from pagekin.engine.extraction.fields.automatic.forms import PROSE, TRAIL, WHOLE, Forms
from pagekin.engine.extraction.fields.automatic.overlay import is_common
from pagekin.engine.extraction.fields.automatic.surveying import ATTRIBUTES, LABEL, OWN_LABEL
from pagekin.engine.extraction.fields.automatic.tallies import NONE
from pagekin.engine.extraction.fields.automatic.tree import SlotTree
from pagekin.engine.extraction.fields.patterns import literal

VALUE, LINK, IMAGE = "text", "link", "image"  # What a slot holds.


class Slot(NamedTuple):
    """A way to a value, and what might name it."""

    number: int
    kind: str
    selectors: tuple[Selector, ...]
    records: int = NONE  # The slot of its list.
    pattern: str | None = None
    many: bool = False
    is_trail: bool = False  # Of breadcrumbs.


def slots_of(tree: SlotTree) -> Iterator[Slot]:
    yield Slot(NONE, VALUE, (Selector((Step("head", axis=DESCENDANT), Step("title"))),))
    forms = Forms(tree)
    for slot in tree.varying:
        entry = tree.entry(slot)
        cover = forms.cover(entry.up)
        has_address = entry.moves and cover not in (PROSE, TRAIL)
        is_value = entry.changes and cover != WHOLE and forms.is_value(slot)
        if (has_address or is_value) and not forms.is_control(slot) and not forms.slides(slot):
            if has_address:
                kind, names = (LINK, ("href",)) if tree.tag(slot) == "a" else (IMAGE, IMAGE_ATTRIBUTES)
                yield from _made(tree, forms, slot, kind, list(map(attribute_step, names)))
            if is_value:
                yield from _made(tree, forms, slot, VALUE)
    yield from _declared(tree)


def _declared(tree: SlotTree) -> Iterator[Slot]:
    """Values that are given only to machines, in `<meta itemprop>`."""
    names = tree.name_entries
    is_own = (names["name"] == ATTRIBUTES.index("itemprop")) & (names["seen"] == names["pages"])
    for name in np.flatnonzero(is_own & is_common(names["pages"], names["seen"], len(tree.pages))).tolist():
        if (step := tree.step_of(name)) and step.tag == "meta":
            yield Slot(NONE, VALUE, (Selector((step.anywhere, attribute_step("content"))),))


def _made(tree: SlotTree, forms: Forms, slot: int, kind: str, endings: Sequence[Step] = ()) -> Iterator[Slot]:
    entry = tree.entry(slot)
    records, many = slot if entry.inside else entry.scope, False
    selector = Selector((), True) if entry.inside else tree.selector(slot)
    # Within a record, a plain list such as its tags is one value, and so is each field of a list of two.
    own = tree.entry(records)
    is_plain = own.texts <= 1.2 * own.seen and own.weight < 2 * own.seen
    if (
        records
        and own.scope
        and (is_plain or (own.longest_run == 2 and own.seen <= 2 * tree.entry(own.scope).seen))
    ):
        start = tree.selector(records)
        if kind == LINK or selector is None or start is None:
            return
        selector, records, many = start.then(*selector.steps), own.scope, True
    elif entry.inside and not entry.scope and forms.cover(entry.up) == TRAIL:
        selector, records, many = tree.selector(slot), NONE, True
    elif selector and kind == VALUE and forms.starts_paragraphs(slot):
        selector, many = selector._replace(steps=(*selector.steps[:-1], Step("p"))), True
    if selector is None or (records and tree.records_selector(records) is None):
        return
    pattern, name = None, tree.name(entry.anchor)
    if entry.anchor and name.name == OWN_LABEL:
        pattern = rf"^{literal(tree.label(slot))}\s*[:：]\s*(.+)"
    elif entry.anchor and name.name == LABEL and name.items and kind == VALUE:
        selector, many = selector._replace(steps=(*selector.steps[:-1], UP, Step("a"))), True
    yield Slot(
        slot,
        kind,
        tuple(map(selector.then, endings)) or (selector,),
        records,
        pattern,
        many,
        forms.cover(slot) == TRAIL,
    )
