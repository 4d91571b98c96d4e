"""Merges groups of pages, bottom up, for as long as the model takes two of them for one type.

Pairs are put to the model nearest first, and merge at once if it is sure, so it is asked about few of them.
The groups that are left merge by average linkage on its log-odds. It is not asked about them again, as after
one wrong merge a group has seen so much that it would seem to fit all the others.
"""

import math
from typing import NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s
from pagekin.kernels.compiling import kernel, loop
from pagekin.kernels.cpu.profile_comparing import (
    ACROSS,
    ALL_SUMS,
    CELL,
    DISTANCE,
    GROUP,
    LEAST_DISTANCE,
    MANY_PAGES,
    PART,
    describe,
    distance,
    summarise,
)
from pagekin.kernels.cpu.profiles import DECLARED, LABEL, SEEN, TRAIT_BITS, Profiles, seen_level, slot_of

SURE = 5.1  # In log-odds.
VARYING_FROM = 10  # A part is wholly outside the frame if one page in this many lacks it.
FULL_WEIGHT = 8  # Of a layout token.
HALVING_RANK = 5  # Earliness halves after this many whole parts outside the frame.
# A pair's turn is its distance, which is under `_ASKED`; once asked about, it is `_EVEN` less its log-odds.
_ASKED = 2.0
_EVEN = _ASKED + SURE
_FRAME_LABELS = 1  # The column after that for the frame's other parts.
_ALIKE = 0.01  # While training, a nearer pair of one type counts as sure.

# What became of a group: the first group of its type, and the merge that ended it, if one did.
MERGE = np.dtype([("first", np.int32), ("smaller", np.int32), ("odds", np.float64)])


class Groups(NamedTuple):
    profiles: Profiles
    details: Int64s  # As `tally_profiles` gives them.
    pages: Int64s  # Each group's pages, which its weight is not where a sample stands for more.
    batches: Int64s  # Groups merge within `batches[n]:batches[n + 1]`.
    across: bool  # Whether a batch's groups are of several families.


class Lesson(NamedTuple):
    """For training. With no `kinds` the model decides, and nothing is noted."""

    kinds: Int32s  # The true type of each group, which then decides.
    pairs: Floats  # A row for each pair that is asked about: features, then each side's kind and pages.
    used: Int64s  # [1]


@kernel
def merge_profiles(given: Groups, model: Floats, lesson: Lesson, merges: Array) -> None:
    """`model` has a weight for each feature, and then a bias. `merges` gets a `MERGE` for each group."""
    profiles, details, pages, batches, across = given
    sums, features = np.zeros((2, ALL_SUMS)), np.zeros((1, ACROSS + 1))[0]  # Each form of `zeros` compiles.
    features[ACROSS] = across
    for batch in range(len(batches) - 1):
        first, count = batches[batch], batches[batch + 1] - batches[batch]
        start, stop = profiles.offsets[first], profiles.offsets[first + count]
        mask = 1
        while mask < 2 * (stop - start):
            mask = 2 * mask + 1
        slots, keys = np.zeros(mask + 1, np.int32), np.zeros(stop - start, np.int64)
        part_of, columns, known = np.zeros(stop - start, np.int32), np.zeros(stop - start, np.int32), 0
        for at in range(start, stop):
            slot = slot_of(slots, mask, keys, profiles.keys[at])
            if not slots[slot]:
                keys[known] = profiles.keys[at]
                slots[slot] = known = known + 1
            part_of[at - start] = slots[slot] - 1
            columns[slots[slot] - 1] += profiles.holders[at]
        width = _fold_frame(profiles, details, first, count, part_of, columns, known)
        cells, seen = np.zeros((count, width), CELL), np.zeros((count, width), np.int32)
        groups, parts = np.zeros(count, GROUP), np.zeros(width, PART)
        _fill(profiles, details, pages, first, part_of, cells, groups, parts)
        turns, nearest = np.zeros((count, count)), np.zeros(count, np.int64)
        _merge(cells, seen, groups, parts, turns, nearest, model, sums, features, lesson, first, merges)


@loop
def _fold_frame(
    profiles: Profiles, details: Int64s, first: int, count: int, part_of: Int32s, columns: Int32s, known: int
) -> int:
    """Gives each part a column, in place of its holders in `columns`. Returns how many there are.

    Most parts are on every page. Only their salience matters, so they share the first two columns.
    """
    everyone, width, start = 0, _FRAME_LABELS + 1, profiles.offsets[first]
    for g in range(count):
        everyone += profiles.weights[first + g]
    for part in range(known):
        columns[part] = width * (columns[part] < everyone)
        width += columns[part] > 0
    for at in range(len(part_of)):
        is_label = details[start + at] & (LABEL | DECLARED) == LABEL
        part_of[at] = columns[part_of[at]] or _FRAME_LABELS * is_label
    return width


@loop
def _fill(
    profiles: Profiles,
    details: Int64s,
    pages: Int64s,
    first: int,
    part_of: Int32s,
    cells: Array,
    groups: Array,
    parts: Array,
) -> None:
    """Finds the frame in these groups, and with it how early each other part comes."""
    start, voices = profiles.offsets[first], 0
    for g in range(len(groups)):
        weight, voice = profiles.weights[first + g], min(pages[first + g], MANY_PAGES)
        groups[g]["weight"], groups[g]["pages"] = weight, pages[first + g]
        voices += voice
        for at in range(profiles.offsets[first + g], profiles.offsets[first + g + 1]):
            cell, part = cells[g, part_of[at - start]], parts[part_of[at - start]]
            cell["salience"] += profiles.salience[at]
            if cell["holders"]:  # A further part of the frame.
                continue
            cell["holders"] = profiles.holders[at]
            is_frame = part_of[at - start] <= _FRAME_LABELS
            part["traits"] = details[at] & (LABEL | DECLARED if is_frame else (1 << TRAIT_BITS) - 1)
            part["knowers"] += seen_level(profiles.holders[at], weight) == SEEN
            part["holders"] += profiles.holders[at]
            part["varies"] += voice * profiles.holders[at] / weight
    for at in range(len(parts)):
        parts[at]["varies"] = min(1.0, VARYING_FROM * (1 - parts[at]["varies"] / voices))
    for g in range(len(groups)):
        rank = 0.0
        for at in range(profiles.offsets[first + g], profiles.offsets[first + g + 1]):
            part = parts[part_of[at - start]]
            size = min((details[at] >> TRAIT_BITS) / FULL_WEIGHT, float(profiles.holders[at]))
            cells[g, part_of[at - start]]["earliness"] = size * HALVING_RANK / (HALVING_RANK + rank)
            if not part["traits"] & (LABEL | DECLARED):
                rank += part["varies"] * size / groups[g]["weight"]


@loop
def _merge(
    cells: Array,
    seen: Array,
    groups: Array,
    parts: Array,
    turns: Floats,
    nearest: Int64s,
    model: Floats,
    sums: Floats,
    features: Floats,
    lesson: Lesson,
    first: int,
    merges: Array,
) -> None:
    """The pair with the least of `turns[a, b]`, where `b < a`, is next. `nearest[a]` is a row's least."""
    count = len(groups)
    for a in range(count):
        merges[first + a]["first"] = first + a
        summarise(cells[a], seen[a], groups[a], parts, count)
        for b in range(a):
            turns[a, b] = distance(cells, seen, groups, a, b)
        turns[a, a] = np.inf
        nearest[a] = _least(turns[a], a)
    while True:
        gone = count - 1
        for a in range(count):
            if turns[a, nearest[a]] < turns[gone, nearest[gone]]:
                gone = a
        kept = nearest[gone]
        turn = turns[gone, kept]
        if turn >= _EVEN:
            return
        odds = _EVEN - turn
        if turn < _ASKED:
            describe(cells, groups, parts, gone, kept, sums, features)
            features[DISTANCE] = math.log(turn + LEAST_DISTANCE)
            odds = model[len(features)]
            for at in range(len(features)):
                odds += model[at] * features[at]
            if len(lesson.kinds):
                odds = _note(lesson, features, groups, first, gone, kept, turn)
            if odds < SURE:
                turns[gone, kept] = _EVEN - odds
                nearest[gone] = _least(turns[gone], gone)
                continue
        mine, theirs = groups[kept]["pages"], groups[gone]["pages"]
        merges[first + gone]["odds"], merges[first + gone]["smaller"] = odds, min(mine, theirs)
        groups[kept]["weight"] += groups[gone]["weight"]
        groups[kept]["pages"] += theirs
        groups[gone]["weight"] = groups[gone]["pages"] = 0
        for part in range(len(parts)):
            cell, other = cells[kept, part], cells[gone, part]
            cell["holders"] += other["holders"]
            cell["salience"] += other["salience"]
            cell["earliness"] += other["earliness"]
        summarise(cells[kept], seen[kept], groups[kept], parts, count)
        for a in range(count):
            if merges[first + a]["first"] == first + gone:
                merges[first + a]["first"] = first + kept
            if groups[a]["pages"] and a != kept:
                row, column = max(a, kept), min(a, kept)
                if turn < _ASKED:
                    turns[row, column] = distance(cells, seen, groups, a, kept)
                else:
                    both = mine * turns[row, column] + theirs * turns[max(a, gone), min(a, gone)]
                    turns[row, column] = both / (mine + theirs)
            turns[max(a, gone), min(a, gone)] = np.inf
        for a in range(kept, count):
            if groups[a]["pages"]:
                nearest[a] = _least(turns[a], a)


@loop
def _least(turns: Floats, stop: int) -> int:
    least = stop
    for at in range(stop):
        if turns[at] < turns[least]:
            least = at
    return least


@loop
def _note(lesson: Lesson, features: Floats, groups: Array, first: int, a: int, b: int, apart: float) -> float:
    """Notes a pair, while there is room, and gives log-odds that agree with the truth."""
    if lesson.used[0] < len(lesson.pairs):
        row, width = lesson.pairs[lesson.used[0]], len(features)
        lesson.used[0] += 1
        for at in range(width):
            row[at] = features[at]
        row[width], row[width + 1] = lesson.kinds[first + a], lesson.kinds[first + b]
        row[width + 2], row[width + 3] = groups[a]["pages"], groups[b]["pages"]
    if lesson.kinds[first + a] != lesson.kinds[first + b]:
        return -SURE
    return SURE if apart < _ALIKE else SURE / 2
