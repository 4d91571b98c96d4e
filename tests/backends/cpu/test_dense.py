"""The dense kernel over several tiles, with weights, lists and ties, beside a product of matrices."""

from functools import cache

import numpy as np
import pytest

from pagekin.engine.backends.cpu.blend import CpuBlendScorer
from pagekin.engine.benchmark.dense import held_items, pages_of
from pagekin.engine.search import costs, dense_sets
from tests.search.selections import check_near_bits, check_nearest, check_pairs_above

COUNT = 1300
EVERY = np.arange(COUNT, dtype=np.int32)


@cache
def case(shape):
    random = np.random.default_rng(0)
    if shape == "ties":
        held = random.random((COUNT, 24)) < 0.06
    else:  # Items from rare to common, in runs that are always together, on pages from empty to full.
        held = random.random((COUNT, 300)) < np.geomspace(0.001, 1, 300) * 2 * random.random((COUNT, 1))
        held = np.repeat(held, random.choice([1, 1, 2, 7, 64, 100], 300), axis=1)
    held[[3, 600, 1299]] = False
    held = np.hstack([held, np.eye(COUNT, 20, dtype=bool)[::-1] & (EVERY[:, None] < 1299)])
    overlaps = (held.astype(np.float32) @ held.T.astype(np.float32)).astype(np.int64)
    unions = overlaps.diagonal()[:, None] + overlaps.diagonal() - overlaps
    return pages_of(held, 1), np.where(unions, overlaps / np.maximum(unions, 1), 1.0)


@pytest.mark.parametrize("shape", ["ties", "weights"])
@pytest.mark.parametrize("lined_share", [1, 20, 1 << 20], ids=["lists", "both", "lines"])
@pytest.mark.parametrize("method", ["dense", "scan"])
def test_every_job_equals_the_product(monkeypatch, shape, lined_share, method):
    monkeypatch.setattr(costs, "INDEXED_ENTRY", np.inf if method == "dense" else 0)
    monkeypatch.setattr(costs, "WALKED_ENTRY", 0)
    monkeypatch.setattr(dense_sets, "LINED_SHARE", lined_share)
    monkeypatch.setattr(dense_sets, "SORTED_TILES", 2)
    pages, true = case(shape)
    scorer, shuffled = CpuBlendScorer(pages, 0.0, 2, 1 << 21), np.random.default_rng(1).permutation(EVERY)
    rows = np.append(EVERY[::25], EVERY[-8:])
    for top, cutoff in ((1, 0.0), (10, 0.0), (400, 0.0), (5, 0.6)):
        check_nearest(scorer, true, rows, shuffled[30:], top, cutoff)
    for cutoff in (0.0, 0.5, 1.0):
        check_pairs_above(scorer, true, rows, EVERY, cutoff, later_only=True)
    assert bool(scorer.work["pairs multiplied"]) == (method == "dense")
    if method == "dense":
        check_pairs_above(scorer, true, rows[::-1], shuffled, 1 / 3)
        for cutoff in (0.0, 0.5):
            check_near_bits(scorer, true, shuffled[:1100], cutoff)
        twice = np.append(shuffled, rows)
        assert np.array_equal(scorer.block(rows, twice), true[np.ix_(rows, twice)])


def test_the_method_is_chosen_from_the_data(monkeypatch):
    monkeypatch.setattr(costs, "INDEXED_ENTRY", 0)  # As for far more pages.

    def multiplied(held):
        scorer, every = (
            CpuBlendScorer(pages_of(held, 1), 0.0, 1, 1 << 30),
            np.arange(len(held), dtype=np.int32),
        )
        scorer.nearest(every, every, 2)
        return scorer.work["pairs multiplied"] / len(held) ** 2

    held = held_items(20_000, 256, 0.3)
    assert multiplied(held) == 1
    held[1::2] = held[::2]  # Each page now finds its copy at once, and that rules out all the others.
    rare = np.zeros((len(held), 1500), bool)
    rare[np.arange(len(held)), np.arange(len(held)) // 20] = True
    assert multiplied(np.hstack([held, rare])) == 0
