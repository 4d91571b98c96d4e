"""A logistic regression for whether two groups of pages are one type. `bench/type_model.py` trains it."""

import json
import math
from functools import cache
from pathlib import Path

import numpy as np

from pagekin.kernels.arrays import Array, Floats, Int32s
from pagekin.kernels.cpu.profile_comparing import DISTANCE, FEATURES, LEAST_DISTANCE
from pagekin.kernels.cpu.profile_merging import MERGE, Groups, Lesson, merge_profiles
from pagekin.kernels.cpu.profiles import Profiles

SHIPPED = Path(__file__).with_suffix(".json")
WEIGHTS = (*FEATURES, "bias")
PAIR_WIDTH = len(FEATURES) + 4


@cache
def shipped_model() -> Floats:
    held = json.loads(SHIPPED.read_text())
    return np.array([held[name] for name in WEIGHTS], float)


def merge_by_model(groups: Groups, rows: Int32s, model: Floats | None = None) -> Array:
    return _merged(groups, shipped_model() if model is None else model, rows[:0], 0)[0]


def merge_by_truth(groups: Groups, kinds: Int32s, room: int) -> tuple[Array, Floats]:
    """Also gives the first `room` of the pairs that the model would have been asked about."""
    return _merged(groups, np.zeros(len(WEIGHTS)), kinds, room)


def distance_between(pair: Profiles) -> float:
    groups = Groups(pair, np.zeros(len(pair.keys), np.int64), pair.weights, np.array([0, 2]), False)
    _, asked = merge_by_truth(groups, np.arange(2, dtype=np.int32), 1)
    return math.exp(asked[0, DISTANCE]) - LEAST_DISTANCE


def _merged(groups: Groups, model: Floats, kinds: Int32s, room: int) -> tuple[Array, Floats]:
    merges = np.zeros(len(groups.pages), MERGE)
    lesson = Lesson(kinds, np.empty((room, PAIR_WIDTH)), np.zeros(1, np.int64))
    merge_profiles(groups, model, lesson, merges)
    return merges, lesson.pairs[: lesson.used[0]]
