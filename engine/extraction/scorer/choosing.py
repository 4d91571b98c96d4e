"""The kernels that go from the blocks' scores to the nodes that are written."""

import numpy as np

from pagekin.engine.document.nodes import HEAD, Record
from pagekin.engine.document.tags import CELL, NAMES, TRAITS
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.extraction.scorer.measures import is_in_listing
from pagekin.kernels.arrays import Array, Bools, Int32s
from pagekin.kernels.compiling import brief_kernel, inline, loop

LEAST_CHANCE, LEAST_IN_A_GAP, LEAST_FOR_STRUCTURE = 0.1, 0.15, 0.02
_IS_PROSE = np.isin(NAMES, ("blockquote", "code", "dd", "dt", "li", "ol", "p", "td", "th", "ul"))
LONGEST_DATUM, MOST_WRAPPERS = 200, 4  # Letters of a block in a table of data, and elements around it.


@inline
def _row_of(nodes: Array, element: int) -> int:
    """The row whose cell holds the element directly, or through a few wrappers; else 0."""
    for _ in range(MOST_WRAPPERS):
        parent = max(nodes[element]["parent"] + ORIGIN, ORIGIN)
        if TRAITS[nodes[element]["tag"]] & CELL:
            return parent
        element = parent
    return ORIGIN


@loop
def _keep_rows_whole(nodes: Array, blocks: Array, kept: Bools) -> None:
    """A row of data that is mostly kept would say something else with a cell missing.

    In a row of data, no block is long and no cell has two. Other rows may be the page's layout.
    """
    first = ORIGIN
    while first < len(blocks):
        row, stop = _row_of(nodes, blocks[first]["element"] + ORIGIN), first
        balance, cell, is_data = 0, row + 1, True
        while row and stop < len(blocks) and _row_of(nodes, blocks[stop]["element"] + ORIGIN) == row:
            is_data &= blocks[stop]["first"] >= cell and blocks[stop]["letters"] < LONGEST_DATUM
            while cell <= blocks[stop]["first"]:
                cell = nodes[cell]["end"] + ORIGIN
            balance += blocks[stop]["letters"] * (2 * kept[stop] - 1)
            stop += 1
        for block in range(first, stop if is_data and balance > 0 else first):
            kept[block] = True
        first = max(stop, first + 1)


@loop
def _fill_gaps(nodes: Array, blocks: Array, units: Array, chances: Array, kept: Bools) -> None:
    """A heading, a listing, an item or a short paragraph between kept paragraphs needs less of a chance.

    It has few words, so the F1 hardly counts it, but a reader would miss it.
    """
    before = -1 + ORIGIN
    for after in range(len(blocks)):
        if not kept[after]:
            continue
        if before >= 0 and after > before + 1:
            first, second = units[before]["parent"], units[after]["parent"]
            if units[first]["stop"] > after or units[second]["first"] <= before:  # One is right in the body.
                for block in range(before + 1, after):
                    opens_part = units[block]["heading"] > 1 and block + 1 == after
                    if opens_part or is_in_listing(nodes, blocks[block]):
                        kept[block] = chances[block] > LEAST_FOR_STRUCTURE
                    elif _IS_PROSE[nodes[blocks[block]["element"]]["tag"]]:
                        kept[block] = chances[block] > LEAST_IN_A_GAP
        before = after


@inline
def _chance_of(logit: float) -> float:
    return float(np.float32(1) / (np.float32(1) + np.exp(-logit)))


@brief_kernel
def choose(nodes: Array, blocks: Array, units: Array, logits: Array, chances: Array, kept: Bools) -> int:
    """Keeps the blocks that give the best expected F1, and gives their letters.

    That is those whose chance is over half of that F1, which a few turns find.
    """
    expected = 0.0
    for block in range(len(blocks)):
        chances[block] = _chance_of(logits[block])
        expected += chances[block] * blocks[block]["words"]
    least = 0.5
    for _ in range(3):
        right, taken = 0.0, 0
        for block in range(len(blocks)):
            words = blocks[block]["words"] * (chances[block] > least)
            right, taken = right + chances[block] * words, taken + words
        least = max(LEAST_CHANCE, right / (taken + expected + 1e-9))
    for block in range(len(blocks)):
        kept[block] = chances[block] > least
    _fill_gaps(nodes, blocks, units, chances, kept)
    _keep_rows_whole(nodes, blocks, kept)
    letters = 0
    for block in range(len(blocks)):
        letters += blocks[block]["letters"] * kept[block]
    return letters


@loop
def _widened(nodes: Array, block: Record, low: int, high: int) -> tuple[int, int]:
    """The nodes of the largest element within `low:high` that holds the block; or else the block's own."""
    start, stop, element = block["first"] + ORIGIN, block["stop"] + ORIGIN, block["element"] + ORIGIN
    while element >= low and nodes[element]["end"] <= high:
        start, stop, element = element, nodes[element]["end"] + ORIGIN, nodes[element]["parent"] + ORIGIN
    return start, stop


@brief_kernel
def find_spans(nodes: Array, blocks: Array, kept: Bools, spans: Int32s) -> int:
    """A range of nodes for each run of kept blocks, with the elements that hold no others. Gives a count."""
    count = block = ORIGIN
    while block < len(blocks):
        first = block
        while block < len(blocks) and kept[block]:
            block += 1
        if block > first:
            low = blocks[first - 1]["stop"] + ORIGIN if first else nodes[HEAD]["end"] + ORIGIN
            high = blocks[block]["first"] + ORIGIN if block < len(blocks) else len(nodes)
            spans[count, 0], _ = _widened(nodes, blocks[first], low, high)
            _, spans[count, 1] = _widened(nodes, blocks[block - 1], low, high)
            count += 1
        block += 1
    return count
