from itertools import combinations

import numpy as np
import pytest

from pagekin.engine.clustering import hierarchical
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from tests.oracles import by_size
from tests.search.table_scorer import collapsed, labels_of, scattered_scores

LINKAGES = {"single": np.max, "complete": np.min, "average": np.mean}


def slow_hierarchy(scores, groups, linkage, threshold=0, clusters=1):
    found = []
    for group in set(groups):
        nodes = [(page,) for page in np.flatnonzero(groups == group)]
        links = {}
        while len(nodes) > clusters:
            for pair in combinations(nodes, 2):
                if pair not in links:
                    links[pair] = LINKAGES[linkage](scores[np.ix_(*pair)])
            a, b = max(combinations(nodes, 2), key=links.get)
            if links[a, b] < threshold - 1e-9:
                break
            nodes = [node for node in nodes if node not in (a, b)] + [a + b]
        found += nodes
    return labels_of(found, len(scores))


def labels(distinct, **given):
    found = hierarchical.label(distinct, Options(algorithm="hierarchical", **given), None)
    return by_size(found[distinct.page_of]).tolist()


@pytest.mark.parametrize("cut", [{"threshold": 0.85}, {"threshold": 0.7}, {"clusters": 4}])
@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("seed", range(6))
def test_equals_the_slow_version_on_the_uncollapsed_pages(seed, linkage, cut):
    rng = np.random.default_rng(seed)
    weights = np.where(rng.random(40) < 0.2 * (seed % 2), rng.integers(2, 7, 40), 1)
    partition = np.arange(40) % (3 if seed > 3 else 1)
    distinct, scores, groups = collapsed(scattered_scores(rng, 40, decimals=14), weights, partition)
    assert labels(distinct, linkage=linkage, **cut) == slow_hierarchy(scores, groups, linkage, **cut)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_ties_still_give_as_many_clusters_as_were_asked_for(linkage):
    distinct, *_ = collapsed(np.full((9, 9), 0.3) + 0.7 * np.eye(9), np.arange(2, 11))
    assert [len(set(labels(distinct, linkage=linkage, clusters=k))) for k in range(1, 10)] == list(
        range(1, 10)
    )


@pytest.mark.parametrize("linkage", LINKAGES)
def test_scores_on_the_threshold_merge(linkage):
    distinct, *_ = collapsed(np.full((3, 3), 0.9) + 0.1 * np.eye(3), np.array([1, 2, 1]))
    assert labels(distinct, linkage=linkage, threshold=0.9) == [0] * 4


def test_equal_pages_are_never_parted(caplog):
    assert labels(collapsed(np.eye(2), np.array([3, 1]))[0], clusters=3) == [0, 0, 0, -1]
    assert "fewer than 3 distinct pages" in caplog.text


def test_too_many_pages_are_refused_before_any_is_scored():
    distinct, *_ = collapsed(np.eye(101), memory=120_000)
    with pytest.raises(PagekinError, match="allows 100 distinct pages in one hierarchy, not 101"):
        labels(distinct, clusters=2)
    assert not distinct.scorer.blocks + distinct.scorer.asked


def test_a_threshold_needs_memory_for_one_component_only():
    distinct, *_ = collapsed(np.kron(np.eye(5), np.ones((100, 100))), memory=120_000)
    assert labels(distinct, threshold=0.5) == np.repeat(range(5), 100).tolist()
