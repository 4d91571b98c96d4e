from itertools import combinations

import numpy as np
import pytest

from pagekin.engine.clustering import snn
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from tests.oracles import by_size, jaccard
from tests.search.table_scorer import collapsed, labels_of, scattered_scores


def slow_snn(scores, groups, threshold, shared):
    near = (scores >= threshold - 1e-9) & np.equal.outer(groups, groups) | np.eye(len(scores), dtype=bool)
    nodes = [{page} for page in range(len(scores))]
    while True:
        around = [set(np.flatnonzero(near[list(node)].any(axis=0)).tolist()) for node in nodes]
        names = list(range(len(nodes)))
        for a, b in combinations(range(len(nodes)), 2):
            if (
                names[a] != names[b]
                and around[a] & nodes[b]
                and jaccard(around[a], around[b]) >= shared - 1e-9
            ):
                names = [names[a] if name == names[b] else name for name in names]
        if len(set(names)) == len(nodes):
            return labels_of(nodes, len(scores))
        nodes = [
            set().union(*(n for n, own in zip(nodes, names, strict=True) if own == name))
            for name in set(names)
        ]


def labels(distinct, **given):
    return by_size(snn.label(distinct, Options(algorithm="snn", **given), None)[distinct.page_of]).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_equals_the_slow_version_on_the_uncollapsed_pages(seed):
    rng = np.random.default_rng(seed)
    size, shared = [1, 9, 64, 65, 140][seed % 5], rng.choice([0, 0.5, 0.6, 0.7, 0.8, 1])
    weights = np.where(rng.random(size) < rng.choice([0, 0.2]), rng.integers(1, 7, size), 1)
    partition = rng.integers(rng.choice([1, 1, 3]), size=size)
    memory = int(rng.choice([10_000, 1 << 30]))
    distinct, scores, groups = collapsed(scattered_scores(rng, size), weights, partition, memory=memory)
    assert labels(distinct, threshold=0.87, shared=shared) == slow_snn(scores, groups, 0.87, shared)


def test_two_cliques_joined_by_one_edge_stay_apart():
    scores = np.kron(np.eye(2), np.ones((5, 5)))
    scores[4, 5] = scores[5, 4] = 0.7
    np.fill_diagonal(scores, 0)  # A page is its own neighbour whatever it scores.
    assert labels(collapsed(scores)[0]) == [0] * 5 + [1] * 5


def test_too_many_pages_are_refused_before_any_is_scored():
    distinct, *_ = collapsed(np.eye(201), memory=10_000)
    with pytest.raises(PagekinError, match="allows 200 distinct pages, not 201"):
        labels(distinct)
    assert not distinct.scorer.blocks


@pytest.mark.parametrize("heaviest", [1, 400])
def test_sketches_change_nothing(monkeypatch, heaviest):
    rng = np.random.default_rng(0)
    distinct, *_ = collapsed(scattered_scores(rng, 400), np.where(rng.random(400) < 0.02, heaviest, 1))
    expected = labels(distinct, threshold=0.9, shared=0.85)
    monkeypatch.setattr(snn, "SKETCH_FROM", 1)
    monkeypatch.setattr(snn, "CELL_PAGES", 2)
    assert max(expected) > 5 and labels(distinct, threshold=0.9, shared=0.85) == expected
