from functools import cache

import numpy as np
import pytest

from tests import oracles
from tests.backends.cuda.cases import backend_on, every, scorer_on, vector_case
from tests.made_pages import families, in_blocks
from tests.search.selections import check_near_bits, check_nearest, check_pairs_above

COUNT = 100
SHUFFLED = np.random.default_rng(0).permutation(every(COUNT))


@cache
def case(weight, count=COUNT):
    """Small pages, so that scores tie."""
    sequences, sets = families(5, count, length=10, items=6)
    sets = in_blocks(sets)
    return (sequences, sets, weight), oracles.blend_matrix(sequences, sets, weight)


def check_selections(scorer, true):
    for top, cutoff in ((1, 0.0), (4, 0.0), (5, 0.7)):
        check_nearest(scorer, true, every(9), SHUFFLED[20:], top, cutoff)
    check_nearest(scorer, true, every(2), SHUFFLED[:7], 9, 0.0)
    check_pairs_above(scorer, true, every(9)[::-1], SHUFFLED[20:], 0.0)
    check_pairs_above(scorer, true, every(COUNT)[::3], every(COUNT), 0.75, later_only=True)
    check_near_bits(scorer, true, SHUFFLED[:70], 0.6)
    assert np.array_equal(
        scorer.block(SHUFFLED[:33], SHUFFLED[::2]), true[np.ix_(SHUFFLED[:33], SHUFFLED[::2])]
    )


@pytest.mark.parametrize("weight", [0.0, 0.5, 1.0])
def test_selections_equal_sorting_the_oracle(racing, weight):
    pages, true = case(weight)
    check_selections(scorer_on(backend_on(racing), *pages), true)


def test_selections_of_vectors(racing):
    planes, true = vector_case(COUNT)
    check_selections(backend_on(racing).vector_scorer(planes), true)


@pytest.mark.parametrize("weight", [0.0, 0.5])
def test_selections_in_slabs_on_two_devices(emulated, tiny_budgets, weight):
    pages, true = case(weight)
    scorer = scorer_on(
        backend_on(emulated("forward"), emulated("backward"), memory=50_000 + int(90_000 * weight)), *pages
    )
    assert len(scorer.fleet.slabs) > 2
    check_selections(scorer, true)


def test_two_devices_share_the_rows(emulated):
    pages, true = case(0.0)
    check_selections(scorer_on(backend_on(emulated(), emulated("backward")), *pages), true)


def test_a_thread_that_holds_several_of_the_best(device):
    """Columns 256 apart are one thread's."""
    sets = [range(40 - page // 256 if page % 256 == 5 else 9) for page in range(1100)]
    found, _ = scorer_on(backend_on(device), None, sets, 0.0).nearest(np.array([5]), every(1100), 7)
    assert found.tolist() == [[5, 261, 517, 773, 1029, 0, 1]]


@pytest.mark.parametrize("tensor_cores", [True, False])
def test_products_of_many_steps_and_tails_are_exact(racing, monkeypatch, tensor_cores):
    if not tensor_cores:
        monkeypatch.setattr("pagekin.engine.backends.cuda.overlaps.TENSOR_CORES_FROM", (99, 0))
    monkeypatch.setattr("pagekin.engine.backends.cuda.overlaps.MOST_PACKED", 600)
    held = np.random.default_rng(0).random((135, 700)) < np.linspace(0.02, 0.9, 700)
    weights = np.append(1 + np.arange(699) % 5, 2500)  # Past what half precision counts exactly.
    sets = [np.flatnonzero(np.repeat(row, weights)) for row in held]
    overlaps = (held * weights) @ held.T
    true = overlaps / (overlaps.diagonal()[:, None] + overlaps.diagonal() - overlaps)
    assert np.array_equal(
        scorer_on(backend_on(racing), None, sets, 0.0).block(every(70), every(135)), true[:70]
    )


def test_a_part_with_too_many_pairs_is_done_again_in_smaller_ones(emulated):
    sets = [[page] for page in range(30)] + [[-1]] * 70
    scorer = scorer_on(backend_on(emulated()), None, sets, 0.0)
    scorer.memory = 128 * 200
    assert max(len(part[0]) for part in scorer.pairs_above(every(100), every(100), 0.5)) <= 200
    true = np.array([[oracles.jaccard(a, b) for b in sets] for a in sets])
    check_pairs_above(scorer, true, every(100), every(100), 0.5)


@pytest.mark.parametrize("weight", [0.0, 0.5])
def test_bytes_copied_back_grow_with_the_result_and_not_with_the_columns(emulated, weight):
    copied = []
    for count in (64, 640):
        runs = [[page // 2, -1 - page // 2] for page in range(count)]
        scorer, rows = scorer_on(backend_on(emulated()), runs, runs, weight), every(8)
        assert (scorer.nearest(rows, every(count), 2)[0] // 2 == rows[:, None] // 2).all()
        assert sum(len(part[0]) for part in scorer.pairs_above(rows, every(count), 0.9)) == 16
        copied.append(scorer.work["bytes copied back"])
    assert copied[0] == copied[1] < 2000
    scorer.work.clear()
    scorer.mark_near(every(200), 0.9, np.zeros((200, 32), np.uint8), int)
    assert scorer.work["bytes copied back"] < 200 * 8 + 200
