"""How two groups of pages differ: a quick distance, and the named features that the model weighs.

A part is a group's *own* so far as it is usual there and the other group has not seen it.
"""

import math
from typing import Any

import numpy as np

from pagekin.kernels.arrays import Array, Floats
from pagekin.kernels.compiling import inline, loop
from pagekin.kernels.cpu.group_tables import BODY_CLASSES, CAPTIONS, CLASSES, DECLARED, KINDS, LINKED, PLAIN
from pagekin.kernels.cpu.profiles import SEEN_FROM, USUAL_FROM

# By kind of part: its worth in the distance, and the amount that stands for "next to none" in a feature.
_WORTHS = np.array([0.3, 0.5, 1.2, 1.0, 0, 4.0, 4.0, 0.5, 2.0, 0])
_FLOORS = np.array([0.2, 0.2, 0.125, 0.2, 0.3, 0.03, 0.03, 0.25, 0.03, 0.3])
# In those amounts: what two groups share counts for no less and no more, so no frame can hide a difference.
LEAST_SHARED, MOST_SHARED = 4, 100
LEAST_SHARE = 0.02
FEW_PAGES = 16  # In fewer, an optional part can look usual.

# The model sees the larger side's own share and the smaller's: an optional part gives one to one side only,
# and a page type to both.
OF_A_KIND = ("own share of {}, larger", "own share of {}, smaller", "difference in {}", "rare {} of both")
OF_THE_PAIR = (
    *("lack of declarations", "lack of linked places"),  # Groups that have none are not alike in them.
    *(
        "fewness of the larger group",
        "fewness of the smaller group",
        "one element renamed",
        "across families",
    ),
)
FEATURES = (*(name.format(kind) for kind in KINDS for name in OF_A_KIND), *OF_THE_PAIR)
UNDECLARED, UNLINKED, LARGER, SMALLER, RENAMED, ACROSS = range(len(KINDS) * len(OF_A_KIND), len(FEATURES))
_OWN, _USUAL, _RARE, _COUNT, _ALL, _COMMON, SUMS = range(7)
_KINDS, _WIDTH = len(KINDS), len(OF_A_KIND)


@loop
def fill_likeness(cells: Array, groups: Any, columns: Array, likeness: Floats) -> None:
    """Minus the distance of each pair: what only one has, over what each has. It ignores the frame."""
    for a in range(len(groups)):
        for place in range(groups[a]["held"]):
            part = cells[a, place]["held"]
            if part >= _KINDS and columns[part]["copies"] > 1:
                worth, share = (
                    _WORTHS[columns[part]["kind"]] * columns[part]["value"],
                    cells[a, part]["share"],
                )
                for b in range(a + 1):
                    likeness[a, b] += worth * min(share, cells[b, part]["share"])
    for a in range(len(groups)):
        for b in range(a):
            each = likeness[a, a] + likeness[b, b]
            likeness[a, b] = (2 * likeness[a, b] - each) / (each + 1)


@inline
def _usual(share: float) -> float:
    return max(0.0, (USUAL_FROM * share - 1) / (USUAL_FROM - 1))


@loop
def _sum_side(mine: Array, theirs: Array, held: int, columns: Array, sums: Floats) -> None:
    for kind in range(_KINDS):
        for at in range(SUMS):
            sums[kind, at] = 0
    for place in range(held):
        part = mine[place]["held"]
        cell, other, kind = mine[part], theirs[part], columns[part]["kind"]
        sums[kind, _ALL] += cell["value"]
        sums[kind, _COMMON] += min(cell["value"], other["value"])
        # The heading of a single page is its content, and no caption.
        if USUAL_FROM * cell["share"] > 1 and (columns[part]["copies"] > 1 or kind != CAPTIONS):
            usual, unseen = _usual(cell["share"]), max(0.0, 1 - SEEN_FROM * other["share"])
            value, rarity = usual * cell["value"], max(0.0, 1 - columns[part]["share"])
            sums[kind, _OWN] += value * unseen
            sums[kind, _USUAL] += value
            sums[kind, _RARE] += value * rarity * _usual(other["share"])
            sums[kind, _COUNT] += usual * unseen * cell["share"]


@inline
def _share(own: float, usual: float, floor: float) -> float:
    shared, most = usual - own, MOST_SHARED * floor
    return own / (own + shared * most / (shared + most) + LEAST_SHARED * floor)


@loop
def describe(
    cells: Array, groups: Any, columns: Array, a: int, b: int, sums: Floats, features: Floats
) -> None:
    """Fills the features before `ACROSS`. `sums` is scratch, of shape [2 * kinds, SUMS]."""
    mine, theirs = sums[:_KINDS], sums[_KINDS:]
    _sum_side(cells[a], cells[b], groups[a]["held"], columns, mine)
    _sum_side(cells[b], cells[a], groups[b]["held"], columns, theirs)
    # If one element is renamed, each side has one class of its own, in as many tokens as the other, and as
    # much of its text is links. That is hardly a difference, however much the element holds.
    unlike, tokens = abs(mine[CLASSES, _COUNT] - 1) + abs(theirs[CLASSES, _COUNT] - 1), 0.0
    for kind in range(PLAIN + 1):
        tokens += mine[kind, _COUNT] - theirs[kind, _COUNT]
    unlike += abs(tokens) / 2 + 2 * abs(mine[LINKED, _ALL] - theirs[LINKED, _ALL])
    features[RENAMED] = math.exp(-unlike * unlike)
    for kind in range(_KINDS):
        left = 1.0 if kind == DECLARED or kind >= BODY_CLASSES else 1 - features[RENAMED]
        x, y, floor, at = mine[kind], theirs[kind], _FLOORS[kind], kind * _WIDTH
        one, other = _share(left * x[_OWN], x[_USUAL], floor), _share(left * y[_OWN], y[_USUAL], floor)
        each = x[_ALL] + y[_ALL]
        features[at] = math.log(max(one, other) + LEAST_SHARE)
        features[at + 1] = math.log(min(one, other) + LEAST_SHARE)
        features[at + 2] = math.log(
            left * (each - 2 * x[_COMMON]) / (each + LEAST_SHARED * floor) + LEAST_SHARE
        )
        features[at + 3] = math.log(min(x[_RARE], y[_RARE]) + floor)
        if kind in (DECLARED, LINKED):
            features[UNDECLARED if kind == DECLARED else UNLINKED] = floor / (each + floor)
    few, many = min(groups[a]["pages"], groups[b]["pages"]), max(groups[a]["pages"], groups[b]["pages"])
    features[LARGER], features[SMALLER] = min(many, FEW_PAGES) ** -0.5, min(few, FEW_PAGES) ** -0.5
