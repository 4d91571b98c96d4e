"""The arrays that the set and sequence kernels read, on the host and on a device."""

from typing import NamedTuple

from pagekin.kernels.arrays import Array, Int32s, Int64s, UInt32s, UInt64s

TOLERANCE = 1e-9  # Neighbours score at least `threshold - TOLERANCE`.
SET_WORDS = 16
COUNT_BUCKETS = 64
RULED_OUT = -1
HEAVIEST = 64  # Tokens in an item, so that its bits span two words at most.


class PageArrays(NamedTuple):
    """A set and a sequence for each of n pages; a part that the measure ignores is empty on every page.

    A pair scores `weight * 2 lcs / (len(a) + len(b)) + (1 - weight) * overlap / union`, each ratio being 1
    when it is 0 / 0. Sizes and overlaps count tokens. An *item* is some tokens that the same pages have. A
    token that only one page has is *lone*: it counts in `set_sizes` and nowhere else, so a page's overlap
    with itself is its size, not its listed weight.
    """

    set_offsets: Int64s  # [n + 1], into set_items
    set_items: UInt32s  # In no order within a page. The rarest have the lowest numbers.
    item_weights: Int32s  # [items]: the tokens in each
    set_sizes: Int32s  # [n]
    set_listed: Int32s  # [n]: the weight of the page's items
    # [n, SET_WORDS]. Each listed token flips one bit, so popcount(a ^ b), plus both pages' lone tokens,
    # never exceeds the sets' symmetric difference.
    set_bits: UInt64s
    tag_offsets: Int64s  # [n + 1], into tags
    tags: Array  # uint16, or uint32 past 65,536 symbols; below symbol_count, the commonest first
    # [n, COUNT_BUCKETS] uint16, saturating; [n, 0] without sequences. The L1 distance of two rows never
    # exceeds len(a) + len(b) - 2 lcs.
    tag_counts: Array
    symbol_count: int


class Stars(NamedTuple):
    """A cheap first grouping, which only ever affects speed: each page is a neighbour of its pivot."""

    pivot: Int32s  # [n]; the page itself when it has none. A pivot may have a pivot of its own.
    overlap: Int32s  # [n], with the pivot
    lcs: Int32s  # [n], with the pivot
