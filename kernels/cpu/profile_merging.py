"""Merges a family's groups of pages, bottom up, until each differs from every other as page types do.

A group's *own share* against another is the share of its usual salience that lies in parts which the other
has not seen. An optional part gives an own share to one side only, and a page type to both. So the evidence
that two groups are types is the geometric mean of the two shares. Sums are of whole numbers, so the order of
the parts does not change them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, Int64s
from pagekin.kernels.compiling import kernel, loop
from pagekin.kernels.cpu.profiles import SEEN, Profiles, seen_level, slot_of, usual_salience

# One part in one group. `listed` and `usual` are a list of their own: the usual parts outside the frame.
CELL = np.dtype([("holders", np.int64), ("salience", np.int64), ("listed", np.int32), ("usual", np.int32)])
GROUP = np.dtype([(name, np.int64) for name in ("weight", "pages", "listed", "usual")])
ONE_SIDED = 0.01  # Of the larger own share, added to the smaller: a very large one is evidence by itself.


class Evidence(NamedTuple):
    """Groups stay apart from `least * (1 + (few / n) ** 2)`, where the smaller has `n` pages."""

    least: float
    few: float


@loop
def _summarise(cells: Array, seen: Array, group: Any, is_frame: Array) -> None:
    listed = total = 0
    for part in range(len(is_frame)):
        holders = cells[part]["holders"]
        if holders:
            seen[part] = seen_level(holders, group["weight"])
            usual = usual_salience(holders, cells[part]["salience"], group["weight"])
            total += usual
            if usual and not is_frame[part]:
                cells[listed]["listed"], cells[listed]["usual"] = part, usual
                listed += 1
    group["listed"], group["usual"] = listed, total


@loop
def _own_share(cells: Array, group: Any, seen_by_other: Array) -> float:
    own = 0
    for place in range(group["listed"]):
        own += cells[place]["usual"] * (SEEN - seen_by_other[cells[place]["listed"]])
    return float(own / (SEEN * max(group["usual"], 1)))


@loop
def _compare(cells: Array, seen: Array, groups: Any, a: int, b: int, evidence: Evidence) -> float:
    """The evidence that two groups are types; infinite if it is enough to keep them apart."""
    mine, theirs = _own_share(cells[a], groups[a], seen[b]), _own_share(cells[b], groups[b], seen[a])
    doubt = evidence.few / min(groups[a]["pages"], groups[b]["pages"])
    needed = evidence.least * (1 + doubt * doubt)
    larger = max(mine, theirs)
    found = math.sqrt(larger * (min(mine, theirs) + ONE_SIDED * larger))
    return found if found < needed else np.inf


@kernel
def merge_profiles(
    profiles: Profiles, pages: Int64s, families: Int64s, evidence: Evidence, merged: Int32s
) -> None:
    """Family `f` is the profiles `families[f]:families[f + 1]`. `merged` gets the first of each one's type.

    `pages` counts each group's pages, which its weight does not where a sample stands for more.
    """
    for family in range(len(families) - 1):
        first, count = families[family], families[family + 1] - families[family]
        start, stop = profiles.offsets[first], profiles.offsets[first + count]
        mask = 1
        while mask < 2 * (stop - start):
            mask = 2 * mask + 1
        slots, keys = np.zeros(mask + 1, np.int32), np.zeros(stop - start, np.int64)
        knowers, width = np.zeros(stop - start, np.int32), 0
        for at in range(start, stop):
            slot = slot_of(slots, mask, keys, profiles.keys[at])
            if not slots[slot]:
                keys[width] = profiles.keys[at]
                slots[slot] = width = width + 1

        cells, seen = np.zeros((count, width), CELL), np.zeros((count, width), np.int32)
        groups, unlike = np.zeros(count, GROUP), np.zeros((count, count))
        for g in range(count):
            merged[first + g] = first + g
            groups[g]["weight"], groups[g]["pages"] = profiles.weights[first + g], pages[first + g]
            for at in range(profiles.offsets[first + g], profiles.offsets[first + g + 1]):
                part = slots[slot_of(slots, mask, keys, profiles.keys[at])] - 1
                cells[g, part]["holders"], cells[g, part]["salience"] = (
                    profiles.holders[at],
                    profiles.salience[at],
                )
                knowers[part] += seen_level(profiles.holders[at], groups[g]["weight"]) == SEEN
        # The frame, which every group knows well and will after any merge, is nobody's own.
        for part in range(width):
            knowers[part] = knowers[part] == count
        _merge_family(cells, seen, groups, knowers[:width], unlike, evidence, merged[first : first + count])


@loop
def _merge_family(
    cells: Array,
    seen: Array,
    groups: Array,
    is_frame: Array,
    unlike: Array,
    evidence: Evidence,
    merged: Int32s,
) -> None:
    count, first = len(groups), merged[0]
    for a in range(count):
        _summarise(cells[a], seen[a], groups[a], is_frame)
        for b in range(a):
            unlike[a, b] = _compare(cells, seen, groups, a, b, evidence)
    while True:
        least, gone, kept = np.inf, count, count
        for a in range(count):
            for b in range(a if groups[a]["pages"] else 0):
                if unlike[a, b] < least:
                    least, gone, kept = unlike[a, b], a, b
        if gone == count:
            return
        for part in range(len(is_frame)):
            cells[kept, part]["holders"] += cells[gone, part]["holders"]
            cells[kept, part]["salience"] += cells[gone, part]["salience"]
        groups[kept]["weight"] += groups[gone]["weight"]
        groups[kept]["pages"] += groups[gone]["pages"]
        groups[gone]["pages"] = 0
        _summarise(cells[kept], seen[kept], groups[kept], is_frame)
        for other in range(count):
            unlike[other, gone] = np.inf
            if merged[other] == first + gone:
                merged[other] = first + kept
            if groups[other]["pages"] and other != kept:
                a, b = max(other, kept), min(other, kept)
                unlike[a, b] = _compare(cells, seen, groups, a, b, evidence)
