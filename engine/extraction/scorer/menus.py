"""The kernel that makes one block of each list of short links. Most of a page's blocks are in such lists."""

import numpy as np

from pagekin.engine.document.nodes import Record
from pagekin.engine.document.tags import TAG
from pagekin.engine.document.tree import Document
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, mix
from pagekin.engine.encoding.scanner.keys import MULTIPLIER
from pagekin.kernels.arrays import Array, Int32s
from pagekin.kernels.compiling import brief_kernel, inline

LEAST_ITEMS, MOST_ITEMS = 3, 1000
LONGEST_ITEM = 45  # Letters.
LEAST_LINKED = 0.8
_H1 = TAG["h1"]


def joined_blocks(document: Document) -> tuple[Array, Int32s]:
    """The blocks that are scored, and how many of the document's each stands for."""
    blocks = document.blocks
    joined, sizes = np.empty_like(blocks), np.empty(len(blocks), np.int32)
    count = join_menus(document.nodes, blocks, joined, sizes)
    return joined[:count], sizes[:count]


@inline
def _list_at(nodes: Array, blocks: Array, first: int) -> tuple[int, int]:
    """The largest list that starts with a block: its element, and the block after it."""
    element, low = blocks[first]["element"] + ORIGIN, blocks[first - 1]["stop"] + ORIGIN if first else ORIGIN
    found, stop, letters, linked = (element, first + 1), first, 0, 0
    while element >= low:
        while stop < len(blocks) and blocks[stop]["first"] < nodes[element]["end"]:
            block = blocks[stop]
            is_item = block["letters"] <= LONGEST_ITEM and nodes[block["element"]]["tag"] != _H1
            if not is_item or block["stop"] > nodes[element]["end"] or stop - first == MOST_ITEMS:
                return found
            stop, letters, linked = stop + 1, letters + block["letters"], linked + block["linked"]
        if stop - first >= LEAST_ITEMS and stop > found[1] and linked >= LEAST_LINKED * letters:
            found = element, stop
        element = nodes[element]["parent"] + ORIGIN
    return found


@inline
def _absorb(whole: Record, part: Record) -> None:
    whole["key"], whole["stop"], whole["last"] = (
        mix(whole["key"], MULTIPLIER) ^ part["key"],
        part["stop"],
        part["last"],
    )
    whole["letters"] += part["letters"]
    whole["words"] += part["words"]
    whole["linked"] += part["linked"]
    whole["emphasised"] += part["emphasised"]
    whole["links"] += part["links"]
    whole["capitals"] += part["capitals"]
    whole["digits"] += part["digits"]
    whole["commas"] += part["commas"]
    whole["full_stops"] += part["full_stops"]
    whole["separators"] += part["separators"]


@brief_kernel
def join_menus(nodes: Array, blocks: Array, joined: Array, sizes: Int32s) -> int:
    """Fills `joined`, and `sizes` with the number of blocks that each stands for. Gives their number."""
    count = first = ORIGIN
    while first < len(blocks):
        joined[count] = blocks[first]
        joined[count]["element"], stop = _list_at(nodes, blocks, first)
        for number in range(first + 1, stop):
            _absorb(joined[count], blocks[number])
        sizes[count], count, first = stop - first, count + 1, stop
    return count
