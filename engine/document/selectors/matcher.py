"""Many selectors, ready to be matched on any `Document` in one call."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest

import numpy as np

from pagekin.engine.document import tags
from pagekin.engine.document.nodes import ROOT
from pagekin.engine.document.parsing import NO_ROOM
from pagekin.engine.document.selectors.matching import (
    ANY_TAG,
    NODE,
    ORIGIN_NODE,
    PLACE,
    RECORD,
    SELECTOR,
    SELF_OR_DESCENDANT,
    START,
    STEP,
    match,
    word_bit,
    work_size,
)
from pagekin.engine.document.selectors.steps import ANY, EQUALS, HAS_WORD, TEXT, Selector, Step
from pagekin.engine.document.tree import GROWTH, Document
from pagekin.engine.encoding.scanner.keys import key_of
from pagekin.kernels.arrays import Int32s

_key_of = lru_cache(1 << 12)(key_of)
_TAGS = {**tags.TAG, ANY: ANY_TAG, TEXT: tags.TEXT}


class Matcher:
    """Safe to call from many threads."""

    def __init__(self, selectors: Iterable[Selector], records: Sequence[Selector | None] = ()) -> None:
        """A selector that has one of `records` starts from each element that this gives."""
        self._numbers: dict[tuple[int, Step], int] = {}
        starts = {
            each: self._add(self._chain(START, each), Step(axis=RECORD)) for each in set(records) if each
        }
        ends = [
            self._chain(starts[own] if own else START, selector)
            for selector, own in zip_longest(selectors, records)
        ]
        rows, codes = [], list[int]()
        for before, (tag, test, attribute, value, position, axis) in self._numbers:
            is_word = (attribute, test) in (("class", HAS_WORD), ("id", EQUALS))
            bit = word_bit(value.encode()) if is_word and value else -1
            named = (_TAGS.get(tag, tags.OTHER), _key_of(tag), test, _key_of(attribute))
            rows.append((before, axis, *named, len(codes), len(codes) + len(value), bit, position))
            codes += map(ord, value)
        self._steps, self._codes = np.array(rows, STEP), np.array(codes, np.int32)
        self._ends = np.array(ends, np.int64)

    def _chain(self, before: int, selector: Selector) -> int:
        for place, step in enumerate(selector.steps):
            tries_self = not place and (selector.is_css or not selector.is_relative)
            before = self._add(before, Step(*step[:5], SELF_OR_DESCENDANT) if tries_self else step)
        return before

    def _add(self, before: int, step: Step) -> int:
        return self._numbers.setdefault((before, step), len(self._numbers))

    def matches(self, document: Document, origins: Sequence[int] = (ROOT,)) -> Int32s:
        """A row for each, with the columns that `matching.py` names: by selector, then origin, then node."""
        size, room = len(document.nodes), 2 * len(document.nodes) + len(origins)
        while True:
            found, work = np.empty((room, 4), np.int32), np.zeros(work_size(size, len(self._steps)), np.int64)
            found[: len(origins), ORIGIN_NODE] = found[: len(origins), NODE] = origins
            found[: len(origins), PLACE] = -1
            tree = (document.page, document.nodes, document.attributes)
            first, stop = match(*tree, self._steps, self._codes, self._ends, work, found, len(origins))
            if first != NO_ROOM:
                return found[first:stop]
            room *= GROWTH

    def each(self, document: Document, origins: Sequence[int] = (ROOT,)) -> list[Int32s]:
        """The `matches` of each selector."""
        found = self.matches(document, origins)
        bounds = np.searchsorted(found[:, SELECTOR], np.arange(len(self._ends) + 1)).tolist()
        return [found[first:stop] for first, stop in pairwise(bounds)]
