"""The stream solver on the CPU, against scikit-learn on a brute-force matrix."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pagekin.engine.backends.cpu import near_miss as cpu_near_miss
from pagekin.engine.backends.cpu import search as cpu_search
from pagekin.engine.backends.cpu import whole_groups
from pagekin.engine.clustering.dbscan import solve_stream
from pagekin.engine.search import stars
from pagekin.engine.search.passes import Share
from pagekin.kernels.cpu import prefixes
from tests import oracles
from tests.made_pages import families, in_blocks, mutated
from tests.measures.test_cpu_scores import scorer_for

SHAPES = {
    "few large": {"kinds": 3},
    "many small": {"kinds": 70, "items": 40},
    "tiny pages": {"kinds": 10, "length": 5, "items": 3, "noise": 0.8},
    "loose": {"kinds": 5, "noise": 0.7},
}


@cache
def crawl(shape):
    sequences, sets = families(len(shape), 260, **SHAPES[shape])
    return (
        sequences,
        sets,
        oracles.blend_matrix(sequences, sets, 1.0),
        oracles.blend_matrix(sequences, sets, 0.0),
    )


def stream_labels(scorer, threshold, min_samples, groups=None, weights=None):
    partition = np.zeros(scorer.size, np.int32) if groups is None else groups.astype(np.int32)
    weights = np.ones(scorer.size, np.int64) if weights is None else weights
    return solve_stream(scorer.search(threshold, partition), weights, min_samples)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("weight", [0.0, 0.2, 0.5, 0.9, 1.0])
def test_partition_equals_scikit_learns(shape, weight):
    sequences, sets, structure, style = crawl(shape)
    scores = weight * structure + (1 - weight) * style
    rng = np.random.default_rng(0)
    for threshold in (
        0.0,
        0.3,
        0.5,
        0.65,
        0.75,
        0.8,
        0.9,
        1.0,
        float(np.quantile(scores, 0.97, method="lower")),
    ):
        for min_samples in (rng.choice([1, 2]), rng.choice([3, 4, 20])):
            groups = rng.integers(rng.choice([1, 1, 3, 60]), size=len(sets))
            scorer = scorer_for(sequences, sets, weight, jobs=int(rng.choice([1, 3])))
            labels = oracles.by_size(stream_labels(scorer, threshold, min_samples, groups))
            assert np.array_equal(labels, oracles.dbscan(scores, threshold, min_samples, groups))


@pytest.mark.parametrize("head_from", [60, 10**9])
@pytest.mark.parametrize("weight", [0.0, 0.5])
def test_short_prefixes_miss_no_neighbour(weight, head_from, monkeypatch):
    """As in a large crawl, most items have long lists. With no stars, the index alone finds each link."""
    monkeypatch.setattr(prefixes, "SHORT_LIST", 1)
    monkeypatch.setattr(cpu_search, "HEAD_FROM", head_from)
    rng = np.random.default_rng(2)
    popularity = 1 / np.arange(3, 303)
    bases = [rng.choice(300, rng.integers(1, 60), False, popularity / popularity.sum()) for _ in range(90)]
    sets = [mutated(rng, bases[base].tolist(), 0.25, 300) for base in rng.integers(90, size=300)]
    sequences = [[0] * 5] * len(sets)
    scores = oracles.blend_matrix(sequences, sets, weight)
    scorer = scorer_for(sequences, sets, weight)
    for rounds, jaccard, min_samples in product(((), stars.ROUNDS), (0.2, 0.4, 0.5, 0.6, 0.75), (2, 4)):
        monkeypatch.setattr(stars, "ROUNDS", rounds)
        threshold = weight + (1 - weight) * jaccard
        labels = oracles.by_size(stream_labels(scorer, threshold, min_samples))
        assert np.array_equal(labels, oracles.dbscan(scores, threshold, min_samples))


@pytest.mark.parametrize("min_samples", [2, 3, 9])
def test_a_weight_counts_as_that_many_equal_pages(min_samples):
    sequences, sets, structure, style = crawl("loose")
    weights = np.random.default_rng(1).choice([1, 1, 2, 7], len(sets))
    repeated = np.repeat(np.arange(len(sets)), weights)
    labels = stream_labels(scorer_for(sequences, sets, 0.5), 0.8, min_samples, weights=weights)
    scores = (0.5 * structure + 0.5 * style)[np.ix_(repeated, repeated)]
    assert np.array_equal(oracles.by_size(labels[repeated]), oracles.dbscan(scores, 0.8, min_samples))


def test_shares_together_find_every_component():
    sequences, sets, structure, style = crawl("loose")
    search = scorer_for(sequences, sets, 0.5).search(0.75, np.zeros(len(sets), np.int32))
    pages = np.arange(len(sets), dtype=np.int32)
    roots = np.concatenate([search.join(pages, Share(part, 3)) for part in range(3)])
    links = coo_array((np.ones(len(roots)), (np.tile(pages, 3), roots)), shape=(len(sets),) * 2)
    labels = oracles.by_size(connected_components(links, directed=False)[1])
    assert np.array_equal(labels, oracles.dbscan(0.5 * structure + 0.5 * style, 0.75, 1))


@pytest.mark.parametrize("weight", [0.0, 0.5, 1.0])
@pytest.mark.parametrize(("seed", "sizes"), [(0, (220, 220)), (3, (300, 150)), (2, (150, 300))])
def test_one_link_between_two_large_templates_is_found_and_none_is_invented(weight, seed, sizes, monkeypatch):
    rng = np.random.default_rng(seed)
    first = rng.integers(6, size=150).tolist(), list(range(100))
    second = mutated(rng, first[0], 0.3, 6), list(range(14, 114))
    templates = [first] * sizes[0] + [second] * sizes[1]
    pages = [(mutated(rng, tags, 0.04, 6), mutated(rng, items, 0.03, 130)) for tags, items in templates]
    sequences, sets = zip(*pages, strict=True)
    sets = in_blocks(map(set, sets)) if seed == 2 else sets
    scores = oracles.blend_matrix(sequences, sets, weight)
    closest = scores[: sizes[0], sizes[0] :].max()
    calls = []
    link = cpu_search.link_large_groups
    monkeypatch.setattr(cpu_search, "link_large_groups", lambda *given: calls.append(link(*given)))
    for threshold, more_pivots_from, farthest in product((closest, closest + 1e-6), (0, 10**9), (30, 65535)):
        monkeypatch.setattr(cpu_near_miss, "FARTHEST", farthest)
        monkeypatch.setattr(cpu_near_miss, "MORE_PIVOTS_FROM", more_pivots_from)
        labels = stream_labels(scorer_for(sequences, sets, weight), threshold, 2)
        assert np.array_equal(oracles.by_size(labels), oracles.dbscan(scores, threshold))
    assert calls, "the pages should have been hard enough to need both pivots"


@pytest.mark.parametrize(("head_from", "short_list"), [(8, 32), (40, 1), (10**9, 1)])
@pytest.mark.parametrize("kinds", [2, 60])
def test_items_of_any_weight_miss_no_neighbour(kinds, head_from, short_list, monkeypatch):
    """Blocks of tokens become weighted items, in the head, the lists and the rows of bits."""
    monkeypatch.setattr(prefixes, "SHORT_LIST", short_list)
    monkeypatch.setattr(cpu_search, "HEAD_FROM", head_from)
    monkeypatch.setattr(whole_groups, "PACKED_FROM", 1)
    rng = np.random.default_rng(kinds)
    sizes = rng.choice([1, 2, 5, 9, 30, 64, 70], 120, p=[0.3, 0.2, 0.2, 0.15, 0.09, 0.03, 0.03])
    bases = [rng.choice(120, rng.integers(25, 50), False).tolist() for _ in range(kinds)]
    blocks = [set(mutated(rng, bases[base], 0.1, 120)) for base in rng.integers(kinds, size=200)]
    sets = [[(block, unit) for block in page for unit in range(sizes[block])] for page in blocks]
    scores = oracles.blend_matrix([[]] * len(sets), sets, 0.0)
    scorer, every = scorer_for(None, sets, 0.0), np.arange(len(sets), dtype=np.int32)
    assert scorer.pages.item_weights.max() > 60
    assert np.array_equal(scorer.block(every, every), scores)
    thresholds = np.quantile(scores, [0.45, 0.49, 0.5, 0.9, 0.98, 0.99], method="lower").tolist()
    for rounds, threshold, min_samples in product(((), stars.ROUNDS), thresholds, (2, 5)):
        monkeypatch.setattr(stars, "ROUNDS", rounds)
        labels = oracles.by_size(stream_labels(scorer, threshold, min_samples))
        assert np.array_equal(labels, oracles.dbscan(scores, threshold, min_samples))
