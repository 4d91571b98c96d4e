"""A logistic regression for whether two groups of pages are one type. `bench/type_model.py` trains it."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from pagekin.kernels.arrays import Array, Floats
from pagekin.kernels.cpu.group_comparing import FEATURES
from pagekin.kernels.cpu.group_merging import MERGE, merge_groups
from pagekin.kernels.cpu.group_tables import Sample

SHIPPED = Path(__file__).with_suffix(".json")
WEIGHTS = (*FEATURES, "bias")
PAIR_WIDTH = len(FEATURES) + 2


@cache
def shipped_model() -> Floats:
    """A column of weights for pages with marks, and one for those that were stored without."""
    held = json.loads(SHIPPED.read_text())
    return np.array([held[name] for name in WEIGHTS], float)


def merge_by_model(sample: Sample, model: Floats | None = None) -> Array:
    weights = (shipped_model() if model is None else model)[:, int(not sample.is_marked)]
    return merges_and_pairs(sample, np.ascontiguousarray(weights), 0)[0]


def merges_and_pairs(sample: Sample, weights: Floats, room: int) -> tuple[Array, Floats]:
    """A `MERGE` for each group, and the first `room` of the pairs that were weighed."""
    merges, pairs = np.zeros(len(sample.pages), MERGE), np.empty((room, PAIR_WIDTH))
    return merges, pairs[: merge_groups(sample, weights, merges, pairs)]
