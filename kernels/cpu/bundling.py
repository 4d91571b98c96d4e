"""Tokens that always occur together, made one item with a weight.

A block of markup brings all of its tokens at once, so a page has several times fewer items than tokens.
"""

import numpy as np

from pagekin.kernels.arrays import Int32s, Int64s, UInt32s, UInt64s
from pagekin.kernels.compiling import kernel
from pagekin.kernels.cpu.runs import scatter
from pagekin.kernels.cpu.spans import Spans, start_of, stop_of
from pagekin.kernels.pages import HEAVIEST, SET_WORDS

# A part is the tokens that the same pages hold. Part 0 has those that no page has yet.
SIZE, HOLDERS, HITS, MOVES_TO = range(4)
NO_ITEM = -1


@kernel
def split_tokens(sets: Spans, rows: Int32s, part_of: Int32s, parts: Int32s, touched: Int32s) -> int:
    """Partition refinement: each row splits every part into the tokens that it has and the rest.

    `part_of` and `parts` start at zero, and `touched` is as long as the longest row. Gives the parts' number.
    """
    count = 1
    for row in rows:
        spans, kinds, splits = sets.spans[sets.offsets[row] : sets.offsets[row + 1]], 0, False
        for span in spans:
            for token in sets.pool[start_of(span) : stop_of(span)]:
                part = np.uint32(part_of[token])
                touched[np.uint32(kinds)] = part
                kinds += parts[part, HITS] == 0
                parts[part, HITS] += 1
        for old in touched[:kinds]:
            new = old
            if parts[old, HITS] != parts[old, SIZE]:
                new, count, splits = count, count + 1, True
                parts[new, SIZE] = parts[old, HITS]
                parts[old, SIZE] -= parts[old, HITS] if old else 0
            parts[new, HOLDERS] = parts[old, HOLDERS] + 1
            parts[old, HITS], parts[old, MOVES_TO] = 0, new
        for span in spans[: len(spans) * splits]:
            for token in sets.pool[start_of(span) : stop_of(span)]:
                part_of[token] = parts[np.uint32(part_of[token]), MOVES_TO]
    return count


@kernel
def choose_leaders(part_of: Int32s, first_items: Int32s, weights: Int32s) -> None:
    """Turns each token's part into the item that it leads, or `NO_ITEM`, and sums the items' `weights`.

    A part has the items from its entry in `first_items` on, unless that is `NO_ITEM`.
    """
    for token in range(len(part_of)):
        part = part_of[token]
        item = first_items[part]
        part_of[token] = NO_ITEM
        if item != NO_ITEM:
            part_of[token] = NO_ITEM if weights[item] else item
            weights[item] += 1
            first_items[part] += weights[item] == HEAVIEST


@kernel
def list_items(
    sets: Spans,
    rows: Int32s,
    item_led: Int32s,
    weights: Int32s,
    items: UInt32s,
    out: tuple[Int32s, Int32s, UInt64s],
) -> None:
    """Lays the rows' items end to end, with room for one more. `out` gets their number, weight and bits."""
    counts, listed, bits = out
    end = 0
    for i in range(len(rows)):
        first = end
        for span in sets.spans[sets.offsets[rows[i]] : sets.offsets[rows[i] + 1]]:
            for token in sets.pool[start_of(span) : stop_of(span)]:
                items[np.uint64(end)] = item_led[token]
                end += item_led[token] != NO_ITEM
        counts[i] = end - first
        for item in items[first:end]:
            listed[i] += weights[item]
            for unit in range(weights[item]):
                bit = np.uint64(scatter(item * HEAVIEST + unit + 1) % (64 * SET_WORDS))
                bits[i, bit >> np.uint64(6)] ^= np.uint64(1) << (bit & np.uint64(63))


@kernel
def spell_out(items: UInt32s, first_tokens: Int64s, tokens: UInt32s) -> None:
    """Each item as the tokens from its entry in `first_tokens` up to the next item's."""
    end = 0
    for item in items:
        for token in range(first_tokens[item], first_tokens[item + 1]):
            tokens[end] = token
            end += 1
