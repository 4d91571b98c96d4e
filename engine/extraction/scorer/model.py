"""The scorer's weights, and running them on a page."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.scorer.choosing import expected_f1, pool_chances
from pagekin.engine.extraction.scorer.conventions import apply_conventions
from pagekin.engine.extraction.scorer.evidence import Evidence, Scored, clues_of
from pagekin.engine.extraction.scorer.lanes import LANES
from pagekin.engine.extraction.scorer.layout import Layout, layout_of
from pagekin.engine.extraction.scorer.network import run_network
from pagekin.engine.extraction.scorer.weighing import FAMILIARITY, correct
from pagekin.kernels.arrays import Array, Int32s

SHIPPED = Path(__file__).with_name("model.npz")
LEAST_FAMILIARITY = 0.3
SURE = 0.92  # The first network decides alone if it expects this F1.


class Model:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        """`tokens` names the rows of `embeddings`, and `weighing` has the layers of `correct`.

        The rest has the weights of several networks, as `run_network` takes them.
        """
        self.arrays, vocabulary = arrays, _vocabulary(arrays["tokens"])
        embeddings = np.pad(arrays["embeddings"].astype(np.float32), ((0, 0), (1, 0), (0, 0)))
        self._members = [
            (vocabulary, own, arrays["entries"][member], arrays["matrices"][member], arrays["biases"][member])
            for member, own in enumerate(embeddings)
        ]

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(dict(arrays))

    def logits(self, layout: Layout, blocks: int, member: int) -> Array:
        """One network's log-odds that each block is main text."""
        units = len(layout.units)
        logits = np.empty(units, np.float32)
        run_network(*layout[:3], *self._members[member], np.empty((3, units, LANES), np.float32), logits)
        return logits[:blocks]

    def score(self, document: Document) -> Scored | None:
        """By the page alone. None if it shows no text."""
        if not len(blocks := document.blocks):
            return None
        layout = layout_of(document, blocks)
        logits = self.logits(layout, len(blocks), 0)
        if expected_f1(blocks, logits) < SURE:
            others = (self.logits(layout, len(blocks), member) for member in range(1, len(self._members)))
            pool_chances(np.array([logits, *others]), logits)
        apply_conventions(blocks, layout.units, layout.tokens, logits)
        return Scored(blocks, layout, logits)

    def weighed(self, page: Scored, evidence: Evidence) -> Array | None:
        """The log-odds in the light of the template's other pages. None if it is laid out unlike them."""
        clues, logits = clues_of(page, evidence), page.logits.copy()
        if clues[0, FAMILIARITY] < LEAST_FAMILIARITY:
            return None
        correct(clues, self.arrays["weighing"], np.empty(LANES, np.float32), logits)
        apply_conventions(page.blocks, page.layout.units, page.layout.tokens, logits)
        return logits


@cache
def shipped_model() -> Model:
    return Model.load(SHIPPED)


def _vocabulary(tokens: Int32s) -> Int32s:
    """A hash table that is at most a quarter full."""
    table = np.zeros((4 << len(tokens).bit_length(), 2), np.int32)
    waiting, slots = np.arange(len(tokens)), tokens >> 2
    while len(waiting):
        slots = slots % len(table)
        is_free = table[slots, 1] == 0
        table[slots[is_free]] = np.column_stack([tokens[waiting[is_free]], waiting[is_free] + 1])
        is_left = table[slots, 1] != waiting + 1
        waiting, slots = waiting[is_left], slots[is_left] + 1
    return table
