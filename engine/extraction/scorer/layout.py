"""What the network reads of a page."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.scorer.lanes import LANES
from pagekin.engine.extraction.scorer.measures import COUNTS, MARKS, ROWS, SUMMARY_WORDS, measure
from pagekin.engine.extraction.scorer.outline import MEMO, MEMO_SIZE, MOST_TOKENS, PLACE, STEP, UNIT, outline
from pagekin.kernels.arrays import BYTE, FLOAT64, INT64, Array, Bytes, Int32s, Int64s, zeroed
from pagekin.kernels.compiling import loop_kernel


class Layout(NamedTuple):
    units: Array  # The blocks, and then the groups.
    inputs: Array  # For each unit.
    tokens: Int32s  # Rows of a unit and a token.
    steps: Array


def layout_of(document: Document, blocks: Array) -> Layout:
    """As if the page had only these of its blocks, of which there must be one."""
    count, nodes = len(blocks), document.nodes
    units, tokens = zeroed(2 * count + 1, UNIT), np.empty(((count + 4) * MOST_TOKENS, 2), np.int32)
    steps, inputs = np.empty(len(nodes), STEP), np.empty((len(units), ROWS * LANES), np.float32)
    places, memo = np.empty(len(nodes) + 1, PLACE), zeroed(MEMO_SIZE, MEMO)
    words, table = np.empty(SUMMARY_WORDS, np.int64), zeroed(1 << (6 * count).bit_length(), INT64, 2)
    marks, sums = zeroed(MARKS, BYTE), zeroed(count + 1, FLOAT64, COUNTS)
    page = document.page, nodes, document.attributes, blocks
    used, named, taken = _lay_out(
        *page, units, inputs, tokens, steps, places, memo, words, table, marks, sums
    )
    return Layout(units[:used], inputs[:used], tokens[:named], steps[:taken])


@loop_kernel
def _lay_out(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    blocks: Array,
    units: Array,
    inputs: Array,
    tokens: Int32s,
    steps: Array,
    places: Array,
    memo: Array,
    words: Int64s,
    table: Int64s,
    marks: Bytes,
    sums: Array,
) -> tuple[int, int, int]:
    """The numbers of units, tokens and steps. One kernel does it, so the GIL is handed over once."""
    used, taken, named = outline(page, nodes, attributes, blocks, places, memo, units, steps, tokens)
    for unit in range(used):
        for column in range(ROWS * LANES):
            inputs[unit, column] = 0
    own = units[:used]
    named = measure(
        page, nodes, attributes, blocks, own, words, table, marks, sums, tokens, named, inputs[:used]
    )
    return used, named, taken
