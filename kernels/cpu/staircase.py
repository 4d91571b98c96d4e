"""The kernels for two large groups that nearly match."""

from typing import NamedTuple

from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.casts import flag, wide
from pagekin.kernels.cpu.pairs import BY_PIVOT, Rule, Scratch, overlap_bound, overlap_of, score, settle
from pagekin.kernels.cpu.row_intrinsics import widest_gap
from pagekin.kernels.cpu.union_find import find, unite
from pagekin.kernels.pages import RULED_OUT, PageArrays

TILE = 1024  # Columns that stay in the cache while the rows pass over them.


class Side(NamedTuple):
    """Pages that are already connected, with what is known of their distance from the other side's."""

    pages: Int32s
    sizes: Int32s
    lengths: Int32s
    set_margins: Floats
    tag_margins: Floats
    distances: Array  # uint16 [pages, PIVOTS]: insertions and deletions from each pivot


@kernel
def sum_signs(pages: PageArrays, rows: Int32s, signs: Array, sums: Floats) -> None:
    for i in range(len(rows)):
        total = 0
        for item in pages.set_items[pages.set_offsets[rows[i]] : pages.set_offsets[rows[i] + 1]]:
            total += signs[item] * pages.item_weights[item]
        sums[i] = total


@inline
def _survives(
    pages: PageArrays, rows: Side, i: int, columns: Side, j: int, rule: Rule, scratch: Scratch
) -> bool:
    """The pivots' bound on the LCS, with ever closer bounds on the overlap."""
    sizes, lengths = rows.sizes[i] + columns.sizes[j], rows.lengths[i] + columns.lengths[j]
    lcs = (lengths - widest_gap(rows.distances, i, columns.distances, j)) >> 1
    overlap = (sizes - max(0, int(rows.set_margins[i] + columns.set_margins[j]))) >> 1
    a, b = wide(rows.pages[i]), wide(columns.pages[j])
    return (
        score(rule.weight, overlap, sizes, lcs, lengths) >= rule.floor
        and score(rule.weight, overlap_bound(pages, a, b), sizes, lcs, lengths) >= rule.floor
        and score(rule.weight, overlap_of(pages, a, b, scratch.marks), sizes, lcs, lengths) >= rule.floor
    )


@kernel
def link_staircase(
    pages: PageArrays,
    rows: Side,
    widths: Int64s,
    columns: Side,
    span: tuple[int, int],
    rule: Rule,
    parents: Int32s,
    scratch: Scratch,
) -> None:
    """Look for one link, trying each row `i` in `span` against the first `widths[i]` columns. Widths fall."""
    for first in range(0, widths[span[0]], TILE):
        for i in range(span[0], span[1]):
            a = wide(rows.pages[i])
            if find(parents, a) == find(parents, wide(columns.pages[0])):
                return
            for j in range(first, min(first + TILE, widths[i])):
                b = wide(columns.pages[j])
                if not _survives(pages, rows, i, columns, j, rule, scratch):
                    scratch.work[BY_PIVOT] += 1
                elif settle(pages, a, b, rule, flag(False), scratch)[0] != RULED_OUT:
                    unite(parents, a, b)
                    return
