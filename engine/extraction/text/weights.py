"""How much of each run of text in a template's pages is content, and how much is the template."""

import numpy as np

from pagekin.engine.extraction.text.dates import dated
from pagekin.engine.extraction.text.runs import runs_of
from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.tags import CONTROL, LINK, VERBATIM
from pagekin.kernels.arrays import Array, Floats

FULL_LINE = 80  # A shorter block is content only in proportion, as labels and counters are short.
LINK_WORTH = 0.05  # Links that vary are content only on a page that has little else.


class Weights:
    """Each public array has an entry for each run. A block is the runs between two line breaks."""

    def __init__(self, forest: Forest) -> None:
        self.forest, runs = forest, runs_of(forest)
        self.nodes, self.traits, self.keys = (runs[name].copy() for name in ("node", "traits", "key"))
        self.sizes = runs["size"].astype(np.float64)
        self.pages = forest.page_of(self.nodes)
        self._runs_before = np.zeros(len(forest.nodes) + 1, np.int32)
        self._runs_before[self.nodes + 1] = 1
        np.cumsum(self._runs_before, out=self._runs_before)

        opens = np.diff(runs["block"], prepend=-1) > 0
        self.blocks, firsts = np.cumsum(opens) - 1, np.flatnonzero(opens)
        self.block_keys = np.add.reduceat(self.keys, firsts)[self.blocks]
        copies, shares = self.repeats(self.block_keys[firsts], self.pages[firsts])
        self.fixed = (shares >= 0.5)[self.blocks]  # Its block is on most pages.
        self.clickable = self.traits & (LINK | CONTROL) != 0
        block_sizes = self.by_block(self.sizes)
        self.dates = dated(forest, runs, (block_sizes <= 1.5 * FULL_LINE) & ~self.fixed)
        self.in_menu = 2 * self.by_block(self.sizes * self.clickable) > block_sizes
        self.in_byline = self.by_block(self.dates) > 0

        worth = np.where(self.traits & VERBATIM, 1, np.minimum(1, block_sizes / FULL_LINE))
        worth[self.in_menu | self.in_byline] = LINK_WORTH
        self.content: Floats = self.sizes * worth * ~self.fixed / copies[self.blocks]

    def repeats(self, keys: Array, pages: Array) -> tuple[Array, Floats]:
        """For each key: how often it occurs, and the share of the other pages that have it."""
        page_bits = len(self.forest).bit_length()
        marked = keys << page_bits | pages
        order = np.argsort(marked)
        marked = marked[order]
        kinds = np.empty(len(keys), np.int64)
        kinds[order] = np.cumsum(np.diff(marked >> page_bits, prepend=marked[:1] >> page_bits) != 0)
        holders = np.bincount(kinds[order], np.diff(marked, prepend=marked[:1] - 1) != 0)
        return np.bincount(kinds)[kinds], (holders[kinds] - 1) / max(1, len(self.forest) - 1)

    def span(self, elements: Array) -> tuple[Array, Array]:
        """The first run in each element, and the one after its last."""
        return self._runs_before[elements], self._runs_before[self.forest.nodes["end"][elements]]

    def within(self, values: Array, elements: Array) -> Array:
        """The sum of `values` in each element."""
        (starts, stops), sums = self.span(elements), np.zeros(len(values) + 1)
        np.cumsum(values, out=sums[1:])
        return np.subtract(sums[stops], sums[starts])

    def covered(self, starts: Array, stops: Array) -> Array:
        """For each run, whether it is in one of these spans."""
        size = len(self.nodes) + 1
        return np.cumsum(np.bincount(starts, minlength=size) - np.bincount(stops, minlength=size))[:-1] > 0

    def by_block(self, values: Array) -> Floats:
        """For each run, the sum of `values` in its block."""
        return np.bincount(self.blocks, values)[self.blocks].astype(np.float64)  # type: ignore[no-any-return]

    def by_page(self, values: Array) -> Floats:
        return np.bincount(self.pages, values, len(self.forest)).astype(np.float64)
