"""How two groups of pages differ: a quick distance, and the named features that the model weighs.

A group is a row of cells, with one for each part that any group of its batch has. A part is a group's *own*
so far as it is usual there and the other group has not seen it.
"""

import math
from typing import Any

import numpy as np

from pagekin.kernels.arrays import Array, Floats
from pagekin.kernels.compiling import loop
from pagekin.kernels.cpu.profiles import (
    CLASSED,
    DECLARED,
    LABEL,
    LABEL_WEIGHT,
    SEEN,
    SEEN_FROM,
    USUAL_FROM,
    seen_level,
    usual_salience,
)

# `holders`, `salience` and `earliness` are sums over the pages. `listed` and `usual` are a list of their own:
# the usual parts that not every group knows well. So is `held`: all the parts that the group has.
CELL = np.dtype(
    [
        ("salience", np.int64),
        ("holders", np.int32),
        ("earliness", np.float32),
        ("listed", np.int32),
        ("usual", np.int32),
        ("held", np.int32),
    ]
)
GROUP = np.dtype([(name, np.int64) for name in ("weight", "pages", "listed", "usual", "held")])
# `varies` runs from 0 for the frame, which all the pages hold, to 1. `knowers` are groups that know it well.
PART = np.dtype([("varies", np.float64), ("holders", np.int64), ("knowers", np.int32), ("traits", np.int32)])

# What is summed for each side. The model sees the logarithm of the larger sum and of the smaller, each with
# the amount beside it added, which stands for "next to none".
SUMS = {
    "own classes": 0.5,
    "earliness of own classes": 0.2,
    "own declarations": 1.0,
    "salience of own plain elements": 0.03,
    "salience that is commoner here": 0.03,
    "usual salience": 0.1,
    "own share of varying classes": 0.03,
    "own share of varying earliness": 0.03,
}
CLASSES, EARLY, DECLARATIONS, PLAIN, COMMONER, USUAL, CLASS_SHARE, EARLY_SHARE = range(len(SUMS))
_LABELS, _TOKENS, _TOKENS_EARLY, _VARYING_CLASSES, _VARYING_EARLY, _EXCLUSIVE, ALL_SUMS = range(8, 15)
OF_THE_PAIR = (
    *("fewness of the larger group", "fewness of the smaller group"),
    *("tokens that only these two have", "one element renamed", "distance", "across families"),
)
FEATURES = (*(f"{name}, {side}" for name in SUMS for side in ("larger", "smaller")), *OF_THE_PAIR)
LARGER, SMALLER, EXCLUSIVE, RENAMED, DISTANCE, ACROSS = range(2 * len(SUMS), len(FEATURES))
_FLOORS = np.array(list(SUMS.values()))

MANY_PAGES = 40  # More tell the model no more, so a large crawl is judged as a small one is.
# What only two groups have says little until each has so many pages, and the other groups so many in all.
TELLING_PAGES, TELLING_OTHERS = 6, 12
FULL_SALIENCE = 8192
ONE_SIDED = 0.01  # Of the larger own share, added to the smaller: a very large one is a distance by itself.
LEAST_DISTANCE = 0.002


@loop
def summarise(cells: Array, seen: Array, group: Any, parts: Array, groups: int) -> None:
    listed = total = held = 0
    for part in range(len(parts)):
        holders = cells[part]["holders"]
        if holders:
            cells[held]["held"] = part
            held += 1
            seen[part] = seen_level(holders, group["weight"])
            usual = usual_salience(holders, cells[part]["salience"], group["weight"])
            total += usual
            if usual and parts[part]["knowers"] < groups:
                cells[listed]["listed"], cells[listed]["usual"] = part, usual
                listed += 1
    group["listed"], group["usual"], group["held"] = listed, total, held


@loop
def _own_share(cells: Array, group: Any, seen_by_other: Array) -> float:
    own = 0
    for place in range(group["listed"]):
        own += cells[place]["usual"] * (SEEN - seen_by_other[cells[place]["listed"]])
    return float(own / (SEEN * max(group["usual"], 1)))


@loop
def distance(cells: Array, seen: Array, groups: Any, a: int, b: int) -> float:
    """The geometric mean of each group's own share of its usual salience.

    An optional part gives an own share to one side only, and a page type to both.
    """
    mine, theirs = _own_share(cells[a], groups[a], seen[b]), _own_share(cells[b], groups[b], seen[a])
    larger = max(mine, theirs)
    return math.sqrt(larger * (min(mine, theirs) + ONE_SIDED * larger))


@loop
def _sum_side(cells: Array, groups: Any, parts: Array, a: int, b: int, rest: int, sums: Floats) -> None:
    """For group `a` against group `b`. The other groups weigh `rest` in all."""
    for at in range(ALL_SUMS):
        sums[at] = 0
    each, each_other, each_else = 1 / groups[a]["weight"], 1 / groups[b]["weight"], 1 / (rest / SEEN_FROM + 1)
    for place in range(groups[a]["held"]):
        part = cells[a, place]["held"]
        cell, traits = cells[a, part], parts[part]["traits"]
        share, other_share = cell["holders"] * each, cells[b, part]["holders"] * each_other
        usual = max(0.0, (USUAL_FROM * share - 1) / (USUAL_FROM - 1))
        own = usual * max(0.0, 1 - SEEN_FROM * other_share)
        varies = max(own, parts[part]["varies"])
        salience, earliness = cell["salience"] * each / FULL_SALIENCE, cell["earliness"] * each
        if traits & DECLARED:
            sums[DECLARATIONS] += own * share * (traits & LABEL)
        elif traits & LABEL:
            salience *= 1 / LABEL_WEIGHT
            sums[USUAL] += usual * salience
            sums[_LABELS] += own * share
            if share > other_share:
                sums[COMMONER] += (share - other_share) * (1 - other_share / share) * salience
            if traits & CLASSED:
                sums[CLASSES] += own * share
                sums[EARLY] += own * earliness
                sums[_VARYING_CLASSES] += varies * share
        else:
            sums[_TOKENS] += own * share
            sums[_TOKENS_EARLY] += own * earliness
            sums[_VARYING_EARLY] += varies * earliness
            if traits & CLASSED:
                common = min(share, other_share)
                elsewhere = parts[part]["holders"] - cell["holders"] - cells[b, part]["holders"]
                sums[_EXCLUSIVE] += common * common * max(0.0, 1 - elsewhere * each_else)
            else:
                sums[PLAIN] += own * salience
    sums[CLASS_SHARE] = sums[CLASSES] / (sums[_VARYING_CLASSES] + 2)
    sums[EARLY_SHARE] = sums[_TOKENS_EARLY] / (sums[_VARYING_EARLY] + 0.5)


@loop
def describe(cells: Array, groups: Any, parts: Array, a: int, b: int, sums: Floats, features: Floats) -> None:
    """Fills the features before `DISTANCE`. `sums` is scratch, of shape [2, ALL_SUMS]."""
    rest = -groups[a]["weight"] - groups[b]["weight"]
    for g in range(len(groups)):
        rest += groups[g]["weight"]
    for side in range(2):
        _sum_side(cells, groups, parts, a, b, rest, sums[side])
        a, b = b, a
    # If one element is renamed, each side has one label of its own, in as many tokens as the other. That is
    # hardly a difference, however much the element holds.
    unlike = abs(sums[0, _LABELS] - 1) + abs(sums[1, _LABELS] - 1)
    unlike += abs(sums[0, _TOKENS] - sums[1, _TOKENS]) / 2
    features[RENAMED] = math.exp(-unlike * unlike)
    for at in range(len(_FLOORS)):
        left = 1.0 if at in (USUAL, DECLARATIONS) else 1 - features[RENAMED]
        features[2 * at] = math.log(left * max(sums[0, at], sums[1, at]) + _FLOORS[at])
        features[2 * at + 1] = math.log(left * min(sums[0, at], sums[1, at]) + _FLOORS[at])
    mine, theirs = min(groups[a]["pages"], MANY_PAGES), min(groups[b]["pages"], MANY_PAGES)
    features[LARGER], features[SMALLER] = 1 / math.sqrt(max(mine, theirs)), 1 / math.sqrt(min(mine, theirs))
    trust = min(1.0, rest / TELLING_OTHERS) * min(1.0, min(mine, theirs) / TELLING_PAGES)
    features[EXCLUSIVE] = math.log(1 + trust * sums[0, _EXCLUSIVE])
