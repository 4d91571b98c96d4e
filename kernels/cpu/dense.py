"""A set's exact overlap with 512 others at once.

The others, or *columns*, lie in tiles. A tile has a line for each common item, with a bit for each column
that holds it. A row's overlaps are the popcounts down the lines of its own items, and carry-save adders
find those in two vector instructions a line. So the cost follows the row's size, whatever the width of the
sets. A rare item has a list of its holders in place of lines.
"""

from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Int32s, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import inline, kernel, loop, step
from pagekin.kernels.cpu.casts import wide
from pagekin.kernels.cpu.lines import (
    LINE_BITS,
    LINE_WORDS,
    Line,
    add_three,
    line_of_bit,
    load_line,
    store_line,
    used_words,
)
from pagekin.kernels.cpu.postings import Sets
from pagekin.kernels.intrinsics import bit_length, popcount
from pagekin.kernels.pages import HEAVIEST

GROUP = 16  # Lines that are added in one go.
LEVELS = HEAVIEST.bit_length()  # An item's line is added at the plane of each bit of its weight.
MOST_PLANES = 32
SMALLEST, LARGEST, FIRST_COLUMN, LAST_COLUMN = range(4)
AT, STOP, WEIGHT = range(3)
SLACK = 1e-6  # Rounding may only ever lower what an overlap must reach.


class Tiles(NamedTuple):
    """A column's place in the tiles is its *slot*. The slots that fill up the last tile have column -1."""

    lines: UInt64s  # [tiles, lines * LINE_WORDS]. Each tile's first line is empty.
    line_of: UInt32s  # [items]: the first word of the item's line; 0 if it has a list
    list_offsets: Int64s  # [items + 1], into holders
    holders: Int32s  # Slots, ascending.
    columns: Int32s  # [slots]
    sizes: Int32s  # [slots]
    extremes: Int32s  # [tiles, 4]: of their columns' sizes and numbers


class Plan(NamedTuple):
    """What to add for each of some rows, which then meet the tiles in ascending order."""

    groups: UInt32s  # [groups, GROUP]: lines, padded with the empty one
    group_offsets: Int64s  # [rows * LEVELS + 1]
    cursors: Int64s  # [lists, 3]: how far the list of each rare item has been read
    cursor_offsets: Int64s  # [rows + 1]
    next_holders: Int64s  # [rows]: no cursor is at an earlier slot
    levels: Int64s  # [rows]: the bits of the heaviest item that has a line
    most: Int64s  # [rows]: the weight of the items that any column has
    planes: UInt64s  # The overlaps of the last row and tile.
    flags: UInt64s  # [LINE_WORDS]: which of those sufficed
    counts: Int32s  # [64]: one word's overlaps


@kernel
def fill_lines(sets: Sets, tiles: Tiles, first_tile: int, last_tile: int) -> None:
    for slot in range(first_tile * LINE_BITS, min(len(sets.chosen), last_tile * LINE_BITS)):
        number, lines = sets.chosen[slot], tiles.lines[slot // LINE_BITS]
        word, bit = slot % LINE_BITS >> 6, np.uint64(1) << np.uint64(slot & 63)
        for item in sets.items[sets.offsets[number] : sets.offsets[number + 1]]:
            if tiles.line_of[item]:
                lines[tiles.line_of[item] + word] |= bit


@kernel
def fill_holders(sets: Sets, tiles: Tiles, ends: Int64s) -> None:
    for slot in range(len(sets.chosen)):
        for item in sets.items[sets.offsets[sets.chosen[slot]] : sets.offsets[sets.chosen[slot] + 1]]:
            if not tiles.line_of[item]:
                tiles.holders[ends[item]] = slot
                ends[item] += 1


@inline
def lowest_bit(word: np.uint64) -> int:
    return wide(popcount(~word & (word - np.uint64(1))))


@step
def plan_rows(rows: Sets, tiles: Tiles) -> Plan:
    count = len(rows.chosen)
    ends, cursor_offsets = np.zeros(count * LEVELS + 1, np.int64), np.zeros(count + 1, np.int64)
    group_offsets, levels, most = np.zeros_like(ends), np.zeros(count, np.int64), np.zeros(count, np.int64)
    for row in range(count):
        cursor_offsets[row + 1] = cursor_offsets[row]
        for item in rows.items[rows.offsets[rows.chosen[row]] : rows.offsets[rows.chosen[row] + 1]]:
            weight = wide(rows.weights[item])
            if tiles.line_of[item]:
                most[row] += weight
                for level in range(bit_length(weight)):
                    ends[row * LEVELS + level] += weight >> level & 1
            elif tiles.list_offsets[item] < tiles.list_offsets[item + 1]:
                most[row] += weight
                cursor_offsets[row + 1] += 1
        for at in range(row * LEVELS, (row + 1) * LEVELS):
            levels[row] = at - row * LEVELS + 1 if ends[at] else levels[row]
            group_offsets[at + 1] = group_offsets[at] + (ends[at] + GROUP - 1) // GROUP
            ends[at] = group_offsets[at] * GROUP
    spare = np.empty((MOST_PLANES + 2) * LINE_WORDS, np.uint64)
    planes = spare[(-wide(spare.ctypes.data) >> 3) % LINE_WORDS :]  # No line then spans two cache lines.
    plan = Plan(
        np.zeros((group_offsets[-1], GROUP), np.uint32),
        group_offsets,
        np.empty((cursor_offsets[-1], 3), np.int64),
        cursor_offsets,
        np.zeros(count, np.int64),
        levels,
        most,
        planes,
        planes[MOST_PLANES * LINE_WORDS :],
        np.empty(64, np.int32),
    )
    _fill_plan(rows, tiles, plan, ends)
    return plan


@loop
def _fill_plan(rows: Sets, tiles: Tiles, plan: Plan, ends: Int64s) -> None:
    cursors, at = plan.cursors, 0
    for row in range(len(rows.chosen)):
        for item in rows.items[rows.offsets[rows.chosen[row]] : rows.offsets[rows.chosen[row] + 1]]:
            weight = wide(rows.weights[item])
            if tiles.line_of[item]:
                for level in range(bit_length(weight)):
                    if weight >> level & 1:
                        end = ends[row * LEVELS + level]
                        plan.groups[end // GROUP, end % GROUP] = tiles.line_of[item]
                        ends[row * LEVELS + level] = end + 1
            elif tiles.list_offsets[item] < tiles.list_offsets[item + 1]:
                cursors[at, AT], cursors[at, STOP] = tiles.list_offsets[item], tiles.list_offsets[item + 1]
                cursors[at, WEIGHT] = weight
                at += 1


@inline
def _add_seven(lines: UInt64s, group: UInt32s, at: int) -> tuple[Line, Line, Line]:
    """The ones, twos and fours of the sum of seven lines."""
    a, carry_a = add_three(
        load_line(lines, group[at]), load_line(lines, group[at + 1]), load_line(lines, group[at + 2])
    )
    b, carry_b = add_three(
        load_line(lines, group[at + 3]), load_line(lines, group[at + 4]), load_line(lines, group[at + 5])
    )
    ones, carry = add_three(a, b, load_line(lines, group[at + 6]))
    twos, fours = add_three(carry_a, carry_b, carry)
    return ones, twos, fours


@inline
def _add_groups(lines: UInt64s, plan: Plan, start: int, stop: int, level: int, depth: int) -> None:
    """The four planes from `level` on stay in registers, and only their overflow goes to memory."""
    planes, low, nothing = plan.planes, level * LINE_WORDS, line_of_bit(0)
    ones, twos = load_line(planes, low), load_line(planes, low + LINE_WORDS)
    fours, eights = load_line(planes, low + 2 * LINE_WORDS), load_line(planes, low + 3 * LINE_WORDS)
    for number in range(start, stop):
        group = plan.groups[np.uint64(number)]
        left, right = _add_seven(lines, group, 0), _add_seven(lines, group, 7)
        new_ones, carry = add_three(left[0], right[0], load_line(lines, group[14]))
        new_twos, carry = add_three(left[1], right[1], carry)
        new_fours, new_eights = add_three(left[2], right[2], carry)
        ones, carry = add_three(ones, new_ones, load_line(lines, group[15]))
        twos, carry = add_three(twos, new_twos, carry)
        fours, carry = add_three(fours, new_fours, carry)
        eights, carry = add_three(eights, new_eights, carry)
        for plane in range(level + 4, depth):
            total, carry = add_three(load_line(planes, plane * LINE_WORDS), carry, nothing)
            store_line(planes, plane * LINE_WORDS, total)
    store_line(planes, low, ones)
    store_line(planes, low + LINE_WORDS, twos)
    store_line(planes, low + 2 * LINE_WORDS, fours)
    store_line(planes, low + 3 * LINE_WORDS, eights)


@inline
def _add_holders(tiles: Tiles, tile: int, plan: Plan, row: int) -> None:
    first, planes, following = tile * LINE_BITS, plan.planes, len(tiles.columns)
    for number in range(plan.cursor_offsets[row], plan.cursor_offsets[row + 1]):
        cursor = plan.cursors[np.uint64(number)]
        while cursor[AT] < cursor[STOP]:
            lane = wide(tiles.holders[np.uint64(cursor[AT])]) - first
            if lane >= LINE_BITS:
                following = min(following, first + lane)
                break
            cursor[AT] += 1
            word, shift, rest = lane >> 6, np.uint64(lane & 63), np.uint64(cursor[WEIGHT] * (lane >= 0))
            while rest:
                old = planes[np.uint64(word)]
                planes[np.uint64(word)] = old ^ (rest & np.uint64(1)) << shift
                word, rest = word + LINE_WORDS, (rest + (old >> shift & np.uint64(1))) >> np.uint64(1)
    plan.next_holders[row] = following


@inline
def count_tile(tiles: Tiles, tile: int, plan: Plan, row: int) -> int:
    """Leaves the row's overlaps in the planes, and returns how many planes they take."""
    depth, nothing, lines = wide(bit_length(plan.most[row])), line_of_bit(0), tiles.lines[tile]
    for plane in range(8):  # A count that is not a constant would become a slower call of memset.
        store_line(plan.planes, plane * LINE_WORDS, nothing)
    for plane in range(8, depth):
        store_line(plan.planes, plane * LINE_WORDS, nothing)
    for level in range(plan.levels[row]):
        at = row * LEVELS + level
        _add_groups(lines, plan, plan.group_offsets[at], plan.group_offsets[at + 1], level, depth)
    if plan.next_holders[row] < (tile + 1) * LINE_BITS:
        _add_holders(tiles, tile, plan, row)
    return depth


@inline
def share_for(jaccard: float) -> float:
    """The share of their two sizes that sets overlap by, at this Jaccard."""
    return max(0.0, jaccard / (1 + jaccard))


@inline
def least_overlap(tiles: Tiles, tile: int, size: int, share: float) -> int:
    return wide(share * (size + tiles.extremes[tile, SMALLEST]) + (1 - SLACK))


@inline
def flag_tile(tiles: Tiles, tile: int, plan: Plan, row: int, needed: int) -> tuple[np.uint64, int]:
    """Flags the overlaps that reach `needed`. Returns a bit for each word that has any, and the depth."""
    if needed > min(plan.most[row], tiles.extremes[tile, LARGEST]):
        return np.uint64(0), 0
    depth, carry = count_tile(tiles, tile, plan, row), line_of_bit(1)
    for plane in range(depth):  # Subtracting `needed` borrows nothing where the overlap suffices.
        _, carry = add_three(
            load_line(plan.planes, plane * LINE_WORDS), line_of_bit(~needed >> plane & 1), carry
        )
    store_line(plan.flags, 0, carry)
    return np.uint64(used_words(carry)), depth
