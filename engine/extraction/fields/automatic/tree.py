"""The tree of a template's slots, and the selector of each."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np

from pagekin.engine.document.selectors.naming import Namer
from pagekin.engine.document.selectors.steps import (
    DESCENDANT,
    EQUALS,
    HAS_WORD,
    OPENS_WITH,
    TEXT,
    Selector,
    Step,
    is_quotable,
)
from pagekin.engine.document.tags import NAMES, OTHER
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.fields.automatic.overlay import is_common, overlay
from pagekin.engine.extraction.fields.automatic.surveying import ATTRIBUTES, CLASS, LABEL
from pagekin.engine.extraction.fields.automatic.tallies import NONE, Entry
from pagekin.engine.extraction.fields.page import line_of

LEAST_RECORDS = 0.1  # The share of a list's records that a slot must be in.
BODY = 1  # The first slot.
MOST_POSITIONS, DEEPEST = 12, 80
MOST_SLOTS = 4000  # Far more than it takes to reach the limit on fields.
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class SlotTree:
    def __init__(self, sample: Sequence[Document]) -> None:
        self.pages = [Namer(document) for document in sample]
        self.name_entries, self.slots = overlay(sample)
        self.entry = cache(lambda slot: Entry._make(self.slots.item(slot)))
        self.name = cache(lambda name: Entry._make(self.name_entries.item(name)))
        self.selector, self.step_of, self.label = (
            cache(self._selector),
            cache(self._step_of),
            cache(self._label),
        )
        self.words, self.tag = cache(self._words_of), cache(self._tag_of)
        slots = self.slots
        in_list = slots["seen"] >= LEAST_RECORDS * slots["seen"][slots["scope"]] * (slots["scope"] != NONE)
        is_usual = (
            is_common(slots["pages"], slots["seen"], len(sample)) & in_list & (slots["depth"] <= DEEPEST)
        )
        is_usual[NONE] = False
        varying = np.flatnonzero(is_usual & (slots["changes"] + slots["moves"] > 0))
        fullest = np.lexsort((slots["depth"][varying], -slots["pages"][varying]))[:MOST_SLOTS]
        self.varying = np.sort(varying[fullest]).tolist()
        self._children = defaultdict(list)
        for slot in np.flatnonzero(is_usual & (slots["changes"][slots["up"]] > 0)).tolist():
            self._children[slots["up"].item(slot)].append(slot)

    def close(self) -> None:
        """Its caches refer to it, so the pages would otherwise wait for the garbage collector."""
        vars(self).clear()

    def children(self, slot: int) -> list[int]:
        """Those that are usual, if its text varies."""
        return self._children.get(slot, [])

    def _tag_of(self, slot: int) -> str:
        entry = self.entry(slot)
        return NAMES[entry.tag] if entry.tag > OTHER else self.pages[entry.page].tag(entry.node)

    def names(self, slot: int) -> list[Step]:
        """All those of the first element that was seen in it."""
        entry = self.entry(slot)
        return self.pages[entry.page].names(entry.node) if entry.tag else []

    def _words_of(self, slot: int) -> str:
        names = self.names(slot)
        return _CAMEL_HUMP.sub(" ", " ".join([step.value for step in names])).lower() if names else ""

    def records_selector(self, slot: int) -> Selector | None:
        """From the page, through any lists that it is in."""
        own, scope = self.selector(slot), self.entry(slot).scope
        if not scope or own is None:
            return own
        start = self.records_selector(scope)
        return start and start.then(*own.steps)

    def _step_of(self, name: int) -> Step | None:
        entry = self.name(name)
        if not name or entry.name >= LABEL:
            return None
        page = self.pages[entry.page]
        value, tag = (
            page.document.markup[entry.up : entry.scope].decode(errors="replace"),
            page.tag(entry.node),
        )
        test = HAS_WORD if entry.name == CLASS else EQUALS
        return Step(tag, test, ATTRIBUTES[entry.name], value) if is_quotable(value) and tag != "*" else None

    def _label(self, slot: int) -> str:
        """The words of its label, if it is found by one."""
        name = self.name(self.entry(slot).anchor)
        if not self.entry(slot).anchor or name.name < LABEL:
            return ""
        return re.split("[:：]", line_of(self.pages[name.page].document, name.up))[0].strip()

    def _selector(self, slot: int) -> Selector | None:
        """From its list's item, or else from the page. None if it cannot be written."""
        entry = self.entry(slot)
        page, is_relative = self.pages[entry.page], bool(entry.scope)
        if not entry.up:
            return Selector((Step("body", axis=DESCENDANT),))
        if entry.anchor and (anchored := self._anchored(slot)):
            return anchored
        step = self.step_of(entry.name) or Step(page.tag(entry.node))
        if entry.position or entry.anchor:
            step = step.at(entry.position if entry.position > 0 else page.counted(entry.node).position)
        start = Selector((), True) if is_relative and entry.up == entry.scope else self.selector(entry.up)
        is_far = step.position > MOST_POSITIONS and not step.test
        return None if start is None or is_far or start.is_relative != is_relative else start.then(step)

    def _anchored(self, slot: int) -> Selector | None:
        entry = self.entry(slot)
        name, is_relative = self.name(entry.anchor), bool(entry.scope)
        if name.name < LABEL:
            step = self.step_of(entry.anchor)
            return step and Selector((step.anywhere,), is_relative)
        page = self.pages[name.page]
        if name.name == LABEL:
            found = page.from_label(name.up, name.node)
        else:
            words = re.match("[^:：]*.", page.wording(name.up) or "")
            holder = Step(page.tag(page.parent(name.up)), axis=DESCENDANT)
            found = words and Selector((holder, Step(TEXT, OPENS_WITH, value=words[0])))
        if (
            found
            and entry.up == entry.scope
            and found.steps[1].tag == TEXT
            and not found.steps[0].test
            and found.steps[0].tag == self.tag(entry.up)
        ):
            return Selector(found.steps[1:], True)
        return Selector(found.steps, is_relative) if found else None
