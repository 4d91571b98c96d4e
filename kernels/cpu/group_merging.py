"""Merges groups of pages into variants by their distance, and variants into types by the model.

Both steps are average linkage. The model is not asked again about merged variants, as after one wrong merge
a group has seen so much that it would seem to fit all the others.
"""

from typing import Any

import numpy as np

from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s
from pagekin.kernels.compiling import kernel, loop
from pagekin.kernels.cpu.group_comparing import ACROSS, SUMS, describe, fill_likeness
from pagekin.kernels.cpu.group_tables import (
    CELL,
    COLUMN,
    ENTRY,
    GROUP,
    KINDS,
    Listing,
    Sample,
    fill_table,
    list_parts,
)

# Groups nearer than the first distance are one variant. So are those nearer than the second, while there are
# too many variants: the model is slow to ask about many, and unsure of single pages.
NEAR, FAR = 0.02, 0.6
VARIANTS, VARIANTS_A_PAGE = 24, 0.7
SUREST = 6.0  # In log-odds. No one pair outvotes many others.

# What became of a group: the first groups of its variant and of its type; and the merge that ended it, if
# the model made one.
MERGE = np.dtype([("variant", np.int32), ("type", np.int32), ("smaller", np.int64), ("odds", np.float64)])


@kernel
def merge_groups(sample: Sample, model: Floats, merges: Array, asked: Floats) -> int:
    """`model` has a weight for each feature, and then a bias. `merges` gets a `MERGE` for each group.

    For training, `asked` gets a row for each pair of variants while it has room: the features, and the first
    group of each. The result is the number of rows.
    """
    sums, features, noted = np.zeros((2 * len(KINDS), SUMS)), np.zeros((1, ACROSS + 1))[0], 0
    features[ACROSS] = sample.across
    for batch in range(len(sample.batches) - 1):
        first, count = sample.batches[batch], sample.batches[batch + 1] - sample.batches[batch]
        start, stop, room, slots = sample.groups[first], sample.groups[first + count], len(KINDS), 1
        for page in range(start, stop):
            room += sample.sizes[page]
        while slots < 2 * room:
            slots *= 2
        columns, used = np.zeros(room, COLUMN), np.zeros(2, np.int64)
        listing = Listing(
            np.zeros(slots, np.int32), np.zeros(room, np.int64), columns, np.zeros(room, ENTRY), used
        )
        width = list_parts(sample, start, stop, listing)
        ours, group_of = merges[first : first + count], np.zeros(stop - start, np.int32)
        for g in range(count):
            ours[g]["variant"] = ours[g]["type"] = first + g
        for by_model in range(sample.across, 2):
            groups, nearest = np.zeros(count, GROUP), np.zeros(count, np.int64)
            groups = groups[: _gather(sample, first, ours, nearest, group_of, groups)]
            cells, scores = np.zeros((len(groups), width), CELL), np.zeros((len(groups), len(groups)))
            fill_table(sample, start, group_of, listing, cells, groups)
            if by_model:
                noted = _fill_odds(cells, groups, columns, model, sums, features, scores, asked, noted)
            else:
                fill_likeness(cells, groups, columns, scores)
            _link(
                scores,
                groups,
                nearest,
                by_model,
                ours,
                first,
                min(VARIANTS, VARIANTS_A_PAGE * (stop - start)),
            )
    return noted


@loop
def _gather(sample: Sample, first: int, merges: Array, numbers: Int64s, group_of: Int32s, groups: Any) -> int:
    """Numbers the variants so far, and gives how many there are."""
    count, start = 0, sample.groups[first]
    for g in range(len(merges)):
        if merges[g]["variant"] == first + g:
            numbers[g], groups[count]["first"] = count, first + g
            count += 1
        number = numbers[merges[g]["variant"] - first]
        groups[number]["pages"] += sample.pages[first + g]
        for page in range(sample.groups[first + g], sample.groups[first + g + 1]):
            group_of[page - start] = number
            groups[number]["weight"] += sample.weights[page]
    return count


@loop
def _fill_odds(
    cells: Array,
    groups: Any,
    columns: Array,
    model: Floats,
    sums: Floats,
    features: Floats,
    odds: Floats,
    asked: Floats,
    noted: int,
) -> int:
    for a in range(len(groups)):
        for b in range(a):
            describe(cells, groups, columns, a, b, sums, features)
            total = model[len(features)]
            for at in range(len(features)):
                total += model[at] * features[at]
            odds[a, b] = max(-SUREST, min(total, SUREST))
            if noted < len(asked):
                for at in range(len(features)):
                    asked[noted, at] = features[at]
                asked[noted, -2], asked[noted, -1] = groups[a]["first"], groups[b]["first"]
                noted += 1
    return noted


@loop
def _link(
    scores: Floats, groups: Any, nearest: Int64s, by_model: int, merges: Array, first: int, most: float
) -> None:
    """The pair with the highest of `scores[a, b]`, where `b < a`, is next. `nearest[a]` is a row's best."""
    count = len(groups)
    for a in range(count):
        scores[a, a] = -np.inf
        nearest[a] = _best(scores[a], a)
    for left in range(count, 1, -1):
        gone = count - 1
        for a in range(count):
            if scores[a, nearest[a]] > scores[gone, nearest[gone]]:
                gone = a
        kept = nearest[gone]
        score = scores[gone, kept]
        if not score > (0.0 if by_model else -FAR if left > most else -NEAR):
            return
        mine, theirs, name = groups[kept]["pages"], groups[gone]["pages"], groups[gone]["first"]
        groups[kept]["pages"] += theirs
        if by_model:
            merges[name - first]["odds"], merges[name - first]["smaller"] = score, min(mine, theirs)
        for g in range(len(merges)):
            if merges[g]["type"] == name:
                merges[g]["type"] = groups[kept]["first"]
                merges[g]["variant"] = merges[g]["variant"] if by_model else merges[g]["type"]
        for a in range(count):
            row, column = max(a, kept), min(a, kept)
            both = mine * scores[row, column] + theirs * scores[max(a, gone), min(a, gone)]
            scores[row, column] = both / (mine + theirs)
            scores[max(a, gone), min(a, gone)] = -np.inf
        for a in range(kept, count):
            if a in (kept, gone) or nearest[a] in (kept, gone):
                nearest[a] = _best(scores[a], a)


@loop
def _best(scores: Floats, stop: int) -> int:
    best = stop
    for at in range(stop):
        if scores[at] > scores[best]:
            best = at
    return best
