"""Profiles of groups of pages: for each part, how many of the pages hold it and how salient it is there.

A named layout token `parent > child` gives two parts: itself, and its label `child`. The label weighs far
more, so an element that has only moved, as one does after an unclosed tag, is hardly new. A part is known by
a 64-bit key, which is odd for a label.
"""

from typing import Any, NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s, UInt32s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.spans import Spans, start_of, stop_of

MOST_TOKENS = 2048  # Of a page, in its own order. Later ones have next to no salience, and tables stay small.
LABEL_WEIGHT = 12
SEEN = 64  # What `seen_level` gives for a part that a group knows well.
SEEN_FROM = 10  # A group knows a part well if one in this many of its pages holds it.
USUAL_FROM = 3  # A part is usual, to a degree, if over one in this many of the pages hold it.
CLASSED, DECLARED = 1, 2  # A token's traits: its element has a class or an id; it is no element.
_SPACE, _ARROW, _DOT, _HASH = b" >.#"
_ODD = np.uint64(0x9E3779B97F4A7C15)


class PageParts(NamedTuple):
    sets: Spans
    hashes: Int64s  # By token. Made even, they are the tokens' keys.
    label_keys: Int64s  # By token; odd, or 0 for a token with no name, which only repeats another.
    traits: Bytes  # By token.


class Profiles(NamedTuple):
    offsets: Int64s  # [groups + 1], into the next three
    keys: Int64s
    holders: Int64s  # The weight of the pages that hold the part.
    salience: Int64s  # Summed over those pages, by their weight.
    weights: Int64s  # [groups]: of all the group's pages.


@inline
def signed(number: Any) -> int:
    """In a kernel, `int` leaves an unsigned number unsigned."""
    return np.int64(number)  # type: ignore[return-value]


@inline
def _times_odd(key: int) -> int:
    """Unsigned, as the compiler takes it that a signed product never overflows."""
    return signed(np.uint64(key) * _ODD)


@inline
def scrambled(key: int) -> int:
    key = _times_odd(key ^ key >> 32 & 0xFFFFFFFF)
    return key ^ key >> 29 & 0x7FFFFFFFF


@inline
def seen_level(holders: int, weight: int) -> int:
    """From 0 for a part that no page of the group holds, to `SEEN`."""
    return min(SEEN, SEEN * SEEN_FROM * holders // weight)


@inline
def usual_salience(holders: int, salience: int, weight: int) -> int:
    """A part's mean salience, scaled from nothing where a third of the pages hold it to all where all do."""
    return int((salience / weight) * (max(0, USUAL_FROM * holders - weight) / weight))


@inline
def slot_of(slots: Int32s, mask: int, keys: Int64s, key: int) -> int:
    """The slot that holds one more than the key's place in `keys`, else the empty slot where it belongs."""
    slot = key >> 8 & mask
    while slots[slot] and keys[slots[slot] - 1] != key:
        slot = slot + 1 & mask
    return slot


@kernel
def find_label_keys(name_offsets: Int64s, names: Bytes, keys: Int64s, traits: Bytes) -> None:
    for token in range(len(keys)):
        key, found = 0, DECLARED
        for at in range(name_offsets[token], name_offsets[token + 1]):
            is_arrow = names[at] == _ARROW and at > name_offsets[token] and names[at - 1] == _SPACE
            key = 0 if is_arrow else _times_odd(key + names[at])
            found = 0 if is_arrow else found | CLASSED * ((names[at] == _DOT) | (names[at] == _HASH))
        traits[token] = found
        keys[token] = scrambled(key) | 1 if name_offsets[token + 1] > name_offsets[token] else 0


@kernel
def digest_pages(
    parts: PageParts,
    starts: Int64s,
    salience: Array,
    mark_starts: Int64s,
    marks: UInt32s,
    rows: Int32s,
    digests: Int64s,
) -> None:
    """A number for each row that depends on its tokens, their salience and its marks, and on no other row."""
    offsets, spans, pool = parts.sets
    for place in range(len(rows)):
        row, digest = rows[place], 0
        named = starts[row]
        for span in spans[offsets[row] : offsets[row + 1]]:
            for token in pool[start_of(span) : stop_of(span)]:
                if parts.label_keys[token] and named < starts[row + 1]:
                    digest += scrambled((parts.hashes[token] & ~1) + salience[named])
                    named += 1
        for mark in marks[mark_starts[row] : mark_starts[row + 1]]:
            digest += scrambled(signed(mark))
        digests[place] = digest


@kernel
def tally_profiles(
    parts: PageParts,
    starts: Int64s,
    salience: Array,
    rows: Int32s,
    weights: Int64s,
    groups: Int64s,
    out: Profiles,
) -> None:
    """Group `g` is `rows[groups[g]:groups[g + 1]]`. `out` is zeroed, with room for two parts a named token.

    Row `r` has its saliences at `salience[starts[r]:starts[r + 1]]`.
    """
    slots, last_holder = np.zeros(4 * len(out.keys) + 2, np.int32), np.zeros(len(out.keys), np.int32)
    (offsets, spans, pool), used = parts.sets, 0
    for group in range(len(groups) - 1):
        named, mask = 0, 1
        for place in range(groups[group], groups[group + 1]):
            named += min(starts[rows[place] + 1] - starts[rows[place]], MOST_TOKENS)
        while mask < 4 * named - 1:
            mask = 2 * mask + 1
        for slot in range(mask + 1):
            slots[slot] = 0
        for place in range(groups[group], groups[group + 1]):
            row, weight = rows[place], weights[place]
            named, stop = starts[row], min(starts[row + 1], starts[row] + MOST_TOKENS)
            out.weights[group] += weight
            for span in spans[offsets[row] : offsets[row + 1]]:
                for token in pool[start_of(span) : stop_of(span)]:
                    if not parts.label_keys[token] or named >= stop:
                        continue
                    for key in (parts.hashes[token] & ~1, parts.label_keys[token]):
                        slot = slot_of(slots, mask, out.keys, key)
                        if not slots[slot]:
                            out.keys[used] = key
                            slots[slot] = used = used + 1
                        part = slots[slot] - 1
                        out.holders[part] += weight * (last_holder[part] != place + 1)
                        out.salience[part] += weight * salience[named] * (LABEL_WEIGHT if key & 1 else 1)
                        last_holder[part] = place + 1
                    named += 1
        out.offsets[group + 1] = used
