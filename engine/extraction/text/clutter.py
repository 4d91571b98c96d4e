"""Choosing what to leave out of the elements that hold the main text: share bars, related links, comments.

Losing content is worse than keeping clutter, so a selector must take no prose on any page of the sample.
"""

import re

import numpy as np

from pagekin.engine.extraction.text.containers import Containers
from pagekin.engine.extraction.text.weights import FULL_LINE, Weights
from pagekin.engine.extraction.trees.naming import UNDER_NAMED, Namer
from pagekin.engine.extraction.trees.selectors import Matches, Selectors, outermost
from pagekin.engine.extraction.trees.tags import CELL, CODE, CONTROL, HEADING, TEXT, TRAITS, VERBATIM
from pagekin.kernels.arrays import Array, Bools, Floats, Int64s

MOSTLY = 0.7
LARGEST_BOX = 600  # Any more text, but for menus and comments, is a part of the document.
LONGEST_BUTTON = 12
MOST_NAMED = 12
# With no name of its own, one of these may be the author's on a page outside the sample.
_AUTHORS_TAG = re.compile(
    "a|b|blockquote|code|dl|em|figure|h[1-6]|i|li|ol|p|pre|section|span|strong|table|ul"
)


class ClutterSearch:
    """Each mask has an entry for each run."""

    def __init__(self, weights: Weights, containers: Containers, titles: Int64s) -> None:
        self._weights, self._holders, self._comments = weights, containers.elements, containers.comments
        starts, stops = weights.span(self._holders)
        held = weights.covered(starts, stops)
        own = (weights.by_block(weights.content) >= FULL_LINE / 2) & ~self._comments
        in_prose, _ = self._parts(own)
        says_something = ~weights.fixed & ~weights.in_menu & ~weights.in_byline & ~self._comments
        _, trailing = self._parts(says_something | own)
        is_code = weights.traits & (VERBATIM | CODE) != 0

        self._buttons = self._find_buttons(held & weights.clickable & ~is_code)
        self._protected = (in_prose | weights.covered(*weights.span(titles))) & ~self._buttons
        self._menus = weights.in_menu & (weights.fixed | (weights.traits & CONTROL != 0))
        # Without prose to go by, links and dates may be all that the page has to say.
        has_prose = weights.within(own, self._holders) > 0
        beside_prose = (weights.in_menu | weights.in_byline) & weights.covered(
            starts[has_prose], stops[has_prose]
        )
        # Fixed text is a label or a table's head, unless links or dates come with it or nothing follows it.
        self._evidence = (self._menus | beside_prose | self._comments | weights.fixed & trailing) & ~is_code
        self._suspect = (self._evidence | weights.fixed & ~is_code | self._buttons) & held & ~self._protected

    def _parts(self, marked: Bools) -> tuple[Bools, Bools]:
        """The runs of each holder from its first marked run to its last, and those after that."""
        weights, runs = self._weights, np.flatnonzero(marked)
        starts, stops = weights.span(self._holders)
        first, last = np.searchsorted(runs, starts), np.searchsorted(runs, stops)
        has = first < last
        edges = runs[first[has]], runs[last[has] - 1] + 1, stops[has]
        return weights.covered(*edges[:2]), weights.covered(*edges[1:])

    def _find_buttons(self, clickable: Bools) -> Bools:
        """Runs such as `Copy` and `¶`: at an end of their line, and the same on many pages."""
        weights = self._weights
        at_an_end = (np.diff(weights.blocks, prepend=-1) | np.diff(weights.blocks, append=-1)) != 0
        runs = np.flatnonzero(clickable & at_an_end & (weights.sizes <= LONGEST_BUTTON))
        found = np.zeros_like(clickable)
        found[runs[weights.repeats(weights.keys[runs], weights.pages[runs])[1] >= 1 / 3]] = True
        return found

    def find(self, namer: Namer) -> list[str]:
        weights, forest, holders = self._weights, self._weights.forest, self._holders
        own = {name for holder in holders.tolist()[:: 1 + len(holders) // 4] for name in namer.names(holder)}
        selectors = [
            selector
            for selector in namer.ranked(self._suspects(), UNDER_NAMED)
            for parent, _, step in [selector.rpartition(" > ")]
            if not _AUTHORS_TAG.fullmatch(step) or (parent and parent not in own)
        ]
        if not selectors:
            return []
        owners = forest.page_of(holders)
        places, numbers = np.divmod(np.arange(len(holders) * len(selectors)), len(selectors))
        within = np.array([holders + 1, forest.nodes["end"][holders]])[:, places]
        matches = outermost(forest, Selectors(selectors).find(forest, owners[places], numbers, within))
        matches = matches.take(np.not_equal(*weights.span(matches.nodes)))
        sizes, fit = self._judge(matches, len(selectors), least_pages=max(2, len(set(owners.tolist())) / 3))
        chosen, gone = [], np.zeros(len(weights.nodes), np.bool_)
        for number in np.flatnonzero(fit)[np.argsort(-sizes[fit], kind="stable")].tolist():
            runs = weights.covered(*weights.span(matches.nodes[matches.selectors == number]))
            if (runs & ~gone).any():
                chosen.append(selectors[number])
                gone |= runs
        return chosen

    def _judge(self, matches: Matches, count: int, least_pages: float) -> tuple[Floats, Bools]:
        """For each selector, the size of its text, and whether to drop that."""
        weights = self._weights

        def total(values: Array) -> Floats:
            return np.bincount(matches.selectors, values, count).astype(np.float64)

        def size_of(runs: Bools | bool) -> Floats:
            return total(weights.within(weights.sizes * runs, matches.nodes))

        sizes, (starts, stops) = size_of(True), weights.span(matches.nodes)
        opens_line = np.diff(weights.blocks, prepend=-1, append=-1) != 0
        page_count = len(weights.forest)
        pages = np.bincount(
            np.unique(matches.selectors * page_count + matches.pages) // page_count, minlength=count
        )
        is_box = (
            (total(np.ones(len(starts))) <= 2 * pages)
            & (total(~(opens_line[starts] & opens_line[stops])) == 0)
            & (sizes - size_of(self._menus) <= LARGEST_BOX * pages)
            & (size_of(self._evidence) >= sizes / 4)
            & (size_of(weights.traits & HEADING != 0) < sizes)
        )
        is_button = size_of(self._buttons) == sizes
        is_clutter = (2 * size_of(self._comments) > sizes) | (pages >= least_pages) & (is_box | is_button)
        return sizes, is_clutter & (size_of(self._protected) == 0) & (
            size_of(self._suspect) >= MOSTLY * sizes
        )

    def _suspects(self) -> list[int]:
        """One of each kind of the largest elements that hold little but clutter, and of their children."""
        weights, nodes = self._weights, self._weights.forest.nodes
        spans = zip(self._holders.tolist(), nodes["end"][self._holders].tolist(), strict=True)
        elements = np.concatenate([self._holders[:0], *(np.arange(holder + 1, end) for holder, end in spans)])
        elements = elements[weights.within(self._suspect & (self._evidence | self._buttons), elements) > 0]
        sizes, suspected = (weights.within(weights.sizes * runs, elements) for runs in (True, self._suspect))
        is_clutter = (suspected >= MOSTLY * sizes) & (weights.within(self._protected, elements) == 0)
        is_clutter &= (nodes["tag"][elements] != TEXT) & (TRAITS[nodes["tag"][elements]] & CELL == 0)
        elements, sizes = elements[is_clutter], sizes[is_clutter]
        parents = nodes["parent"][elements]
        is_top = ~np.isin(parents, elements)
        near_top = is_top | np.isin(parents, elements[is_top])
        elements, sizes, found = elements[near_top], sizes[near_top], nodes[elements[near_top]]
        kinds = found["key"] + (found["depth"].astype(np.int64) << 32) + (found["stop"] - found["start"]) // 2
        _, firsts, kind_of = np.unique(kinds, return_index=True, return_inverse=True)
        pages = np.unique(kind_of * len(weights.forest) + weights.forest.page_of(elements)) // len(
            weights.forest
        )
        order = np.lexsort((-np.bincount(kind_of, sizes), -np.bincount(pages)))
        return list(elements[firsts[order[:MOST_NAMED]]].tolist())
