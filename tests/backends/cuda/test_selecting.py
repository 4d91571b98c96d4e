from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from pagekin.kernels.cuda.products import multiply_by_popcount, multiply_on_tensor_cores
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
    assert np.array_equal(scorer.matrix(SHUFFLED[:75]), true[np.ix_(SHUFFLED[:75], SHUFFLED[:75])])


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


@pytest.mark.parametrize(
    "kernel", [multiply_on_tensor_cores, multiply_by_popcount], ids=lambda each: each.name
)
def test_products_of_many_steps_and_tails_are_exact(racing, monkeypatch, kernel):
    monkeypatch.setattr(racing, "multiplier", kernel)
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


@pytest.mark.parametrize("fault", ["slow popcounts", "slow tensor cores", "wrong tensor cores"])
def test_the_card_keeps_the_faster_of_the_products_that_are_right(emulated, monkeypatch, fault):
    device, clock, (pages, true) = emulated(), [0.0], case(0.0)
    device.multiplier, launch = None, device.launch
    slow = multiply_on_tensor_cores if fault == "slow tensor cores" else multiply_by_popcount

    def faulty(kernel, *arguments):
        clock[0] += 1 + (kernel is slow)
        if not (kernel is multiply_on_tensor_cores and fault == "wrong tensor cores"):
            launch(kernel, *arguments)

    monkeypatch.setattr(device, "launch", faulty)
    monkeypatch.setattr(
        "pagekin.engine.backends.cuda.multiplying.time", SimpleNamespace(perf_counter=lambda: clock[0])
    )
    scorer = scorer_on(backend_on(device), *pages)
    for _ in range(2):
        device.launches.clear()
        assert np.array_equal(scorer.block(every(40), every(COUNT)), true[:40])
    kept = multiply_on_tensor_cores if fault == "slow popcounts" else multiply_by_popcount
    assert [name for name in device.launches if "multiply" in name] == [kept.name]


def test_a_blend_matrix_uploads_its_columns_once_and_aligns_half_of_its_pairs(emulated, monkeypatch):
    monkeypatch.setattr("pagekin.engine.backends.cuda.spreading.STAGED_CELLS", 10 * COUNT)
    pages, true = case(0.5)
    scorer = scorer_on(backend_on(emulated()), *pages)
    assert np.array_equal(scorer.matrix(every(COUNT)), true)
    assert scorer.work["pairs scored"] == COUNT * (COUNT + 10) // 2
    scorer.nearest(every(2), every(COUNT), 1)
    assert scorer.work["columns uploaded"] == COUNT


def test_rows_wider_than_a_block_of_threads_reads_at_once(racing):
    sets = [[page % 1031, -1] for page in range(8300)]
    scorer = scorer_on(backend_on(racing), None, sets, 0.0)
    row, column, _ = next(scorer.pairs_above(np.array([3, 40]), every(8300), 0.5))
    assert column.tolist() == [*range(3, 8300, 1031), *range(40, 8300, 1031)] and row.sum() == 9
