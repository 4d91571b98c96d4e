"""The scorer's weights, and running them on a page."""

import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.scorer.conventions import apply_conventions
from pagekin.engine.extraction.scorer.evidence import Scored
from pagekin.engine.extraction.scorer.lanes import LANES
from pagekin.engine.extraction.scorer.layout import Layout, layout_of
from pagekin.engine.extraction.scorer.menus import joined_blocks
from pagekin.engine.extraction.scorer.network import run_network
from pagekin.engine.extraction.scorer.weighing import correct
from pagekin.kernels.arrays import FLOAT32, Array, Int32s

SHIPPED = Path(__file__).with_name("model.npz")
_CACHE_LINE = 64


class Model:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        """`tokens` names the rows of `embeddings`, and `weighing` has the layers of `correct`.

        The rest has the network's weights, as `run_network` takes them.
        """
        self.arrays, embeddings = arrays, np.pad(arrays["embeddings"].astype(np.float32), ((1, 0), (0, 0)))
        table = vocabulary_table(arrays["tokens"])
        weights = embeddings, arrays["entries"], arrays["matrices"], arrays["biases"]
        embeddings, entries, matrices, biases = (
            np.positive(each, out=_aligned(each.shape)) for each in weights
        )
        self._weights = table, embeddings, entries, matrices, biases

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(dict(arrays))

    def logits(self, layout: Layout, blocks: int) -> Array:
        """The network's log-odds that each block is main text."""
        units = len(layout.units)
        logits = np.empty(units, np.float32)
        run_network(*layout[:3], *self._weights, _aligned((3, units, LANES)), logits)
        return logits[:blocks]

    def score(self, document: Document) -> Scored | None:
        """By the page alone. None if it shows no text."""
        if not len(document.blocks):
            return None
        blocks, sizes = joined_blocks(document)
        layout = layout_of(document, blocks)
        logits = self.logits(layout, len(blocks))
        apply_conventions(blocks, layout.units, layout.tokens, logits)
        return Scored(blocks, sizes, layout, logits)

    def weighed(self, page: Scored, clues: Array) -> Array:
        """The log-odds in the light of the template's other pages."""
        logits = page.logits.copy()
        correct(clues, self.arrays["weighing"], np.empty((2, len(clues), LANES), np.float32), logits)
        apply_conventions(page.blocks, page.layout.units, page.layout.tokens, logits)
        return logits


def _aligned(shape: tuple[int, ...]) -> Array:
    """Empty, and starting on a cache line, so that no vector of the network is split between two."""
    room = np.empty(4 * math.prod(shape) + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, FLOAT32, room, -room.ctypes.data % _CACHE_LINE)


@cache
def shipped_model() -> Model:
    return Model.load(SHIPPED)


def vocabulary_table(tokens: Int32s) -> Int32s:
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
