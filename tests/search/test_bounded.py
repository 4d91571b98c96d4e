import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from pagekin.engine.search import bounded as bounded_search
from pagekin.engine.search.bounded import BoundedSearch
from pagekin.engine.search.passes import Share
from tests.search.table_scorer import TableScorer, scattered_scores

THRESHOLD = 0.9


def same_partition(a, b):
    return np.array_equal(np.equal.outer(a, a), np.equal.outer(b, b))


@pytest.fixture(params=range(24))
def case(request, monkeypatch):
    rng = np.random.default_rng(request.param)
    monkeypatch.setattr(bounded_search, "PACK_PAGES", int(rng.choice([4, 30, 256])))
    monkeypatch.setattr(bounded_search, "COUNTED_COLUMNS", 17)
    size = int(rng.choice([1, 2, 40, 120]))
    scores = scattered_scores(rng, size)
    np.fill_diagonal(scores, 0.1)  # As under a compressor with too short a window.
    partition = rng.integers(rng.choice([1, 1, 3, 12]), size=size).astype(np.int32)
    scorer = TableScorer(scores, cheap=request.param % 2 == 0, memory=int(rng.choice([1, 30_000, 1 << 30])))
    near = (scores >= THRESHOLD - 1e-9) & np.equal.outer(partition, partition) | np.eye(size, dtype=bool)
    rows = np.flatnonzero(rng.random(size) < 0.8).astype(np.int32)
    return rng, BoundedSearch(scorer, THRESHOLD, partition), near, rows


def test_count_sums_the_weights_of_neighbours(case):
    rng, search, near, rows = case
    weights = rng.integers(1, 4, len(near))
    for enough in (3, 9, 1000):
        assert (
            search.count(rows, weights, enough).tolist() == np.minimum(near[rows] @ weights, enough).tolist()
        )


@pytest.mark.parametrize("parts", [1, 3])
def test_shares_together_find_the_components(case, parts):
    _, search, near, rows = case
    links = np.zeros_like(near)
    for part in range(parts):
        links[rows, search.join(rows, Share(part, parts))] = True
    found = connected_components(links, directed=False)[1][rows]
    assert same_partition(found, connected_components(near[np.ix_(rows, rows)])[1])


def test_reach_gives_the_least_label(case):
    rng, search, near, cores = case
    count, components = connected_components(near[np.ix_(cores, cores)])
    labels = rng.permutation(count)[components].astype(np.int32)
    expected = [min(labels[row[cores]], default=-1) for row in near]
    assert search.reach(np.arange(len(near), dtype=np.int32), cores, labels).tolist() == expected


def test_a_costly_measure_scores_about_one_pair_a_page():
    places = np.random.default_rng(0).permutation(600) / 600  # A chain, in which most pairs fail.
    scorer = TableScorer(1 - abs(places[:, None] - places), slack=0.5)
    names = BoundedSearch(scorer, 0.99, np.zeros(600, np.int32)).join(np.arange(600, dtype=np.int32))
    assert len(set(names)) == 1
    assert len(scorer.asked) < 2 * 600


def test_no_pair_is_scored_twice():
    scorer = TableScorer(scattered_scores(np.random.default_rng(1), 150), slack=0.9, memory=100_000)
    BoundedSearch(scorer, 0.95, np.zeros(150, np.int32)).join(np.arange(150, dtype=np.int32))
    assert len({frozenset(pair) for pair in scorer.asked}) == len(scorer.asked) > 1000


def test_one_large_template_takes_a_linear_number_of_cells_in_small_blocks():
    size = 20_000
    scorer = TableScorer(np.broadcast_to(1.0, (size, size)), cheap=True, memory=10 << 20)
    names = BoundedSearch(scorer, 0.8, np.zeros(size, np.int32)).join(np.arange(size, dtype=np.int32))
    assert not names.any()
    assert sum(scorer.blocks) < 10 * size
    assert max(scorer.blocks) * bounded_search.BYTES_A_CELL <= scorer.memory
