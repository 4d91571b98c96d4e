"""What the network reads of a page."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.scorer.lanes import LANES
from pagekin.engine.extraction.scorer.measures import COUNTS, MARKS, ROWS, SUMMARY_WORDS, measure
from pagekin.engine.extraction.scorer.outline import MEMO, MEMO_SIZE, MOST_TOKENS, PLACE, STEP, UNIT, outline
from pagekin.kernels.arrays import BYTE, FLOAT32, FLOAT64, INT64, Array, Int32s, zeroed


class Layout(NamedTuple):
    units: Array  # The blocks, and then the groups.
    inputs: Array  # For each unit.
    tokens: Int32s  # Rows of a unit and a token.
    steps: Array


def layout_of(document: Document, blocks: Array) -> Layout:
    """As if the page had only these of its blocks, of which there must be one."""
    count, page = len(blocks), (document.page, document.nodes, document.attributes, blocks)
    units, tokens = zeroed(2 * count + 1, UNIT), np.empty(((count + 4) * MOST_TOKENS, 2), np.int32)
    places, steps = np.empty(len(document.nodes) + 1, PLACE), np.empty(len(document.nodes), STEP)
    used, taken, named = outline(*page, places, zeroed(MEMO_SIZE, MEMO), units, steps, tokens)
    units, inputs = units[:used], zeroed(used, FLOAT32, ROWS * LANES)
    words, table = np.empty(SUMMARY_WORDS, np.int64), zeroed(1 << (6 * count).bit_length(), INT64, 2)
    marks, sums = zeroed(MARKS, BYTE), zeroed(count + 1, FLOAT64, COUNTS)
    named = measure(*page, units, words, table, marks, sums, tokens, named, inputs)
    return Layout(units, inputs, tokens[:named], steps[:taken])
