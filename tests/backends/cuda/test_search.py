import numpy as np
import pytest

from bench.gpu_pages import arrays_for, made_pages
from pagekin.engine.backends.cpu.search import Families
from pagekin.engine.backends.cuda.search import CudaSearch
from pagekin.engine.search.passes import Share
from pagekin.kernels.pages import Stars
from tests import oracles
from tests.backends.cuda.cases import (
    backend_on,
    clusters,
    every,
    family_case,
    scorer_on,
    search_without_stars,
    vector_case,
)
from tests.made_pages import mutated

COUNT = 150


@pytest.mark.parametrize(
    ("weight", "threshold", "min_samples"),
    [(0.0, 0.7, 2), (0.0, 0.75, 4), (0.5, 0.8, 5), (0.8, 0.8, 2), (1.0, 0.9, 3)],
)
def test_clusters_equal_the_oracle(device, weight, threshold, min_samples):
    pages, scores = family_case(2, COUNT, weight)
    scorer, expected = (
        scorer_on(backend_on(device), *pages),
        oracles.dbscan(scores, threshold, min_samples).tolist(),
    )
    assert max(expected) > 2 and -1 in expected
    assert clusters(search_without_stars(scorer, threshold), COUNT, min_samples) == expected
    assert clusters(scorer.search(threshold, 0 * every(COUNT)), COUNT, min_samples) == expected


@pytest.mark.parametrize("threshold", [0.0, 0.6, 1.0])
def test_only_pages_of_one_partition_meet(device, threshold):
    pages, scores = family_case(2, COUNT, 0.0)
    groups = np.random.default_rng(0).choice([0, 0, 0, 0, 7, 7, 3, 900], COUNT).astype(np.int32)
    search = search_without_stars(scorer_on(backend_on(device), *pages), threshold, groups)
    assert clusters(search, COUNT, 3) == oracles.dbscan(scores, threshold, 3, groups).tolist()


def test_counts_are_weighted_and_capped(device):
    pages, scores = family_case(2, COUNT, 0.5)
    weights, rows = np.random.default_rng(0).integers(1, 5, COUNT), every(COUNT)[1::2]
    search = scorer_on(backend_on(device), *pages).search(0.8, 0 * every(COUNT))
    true = (scores[rows] >= 0.8 - 1e-9) @ weights
    assert np.array_equal(search.count(rows, weights, 12), np.minimum(true, 12))
    assert np.array_equal(search.count(rows, weights << 32, 10**30), true << 32)


def test_pages_that_are_each_others_pivot_count_once(emulated):
    scorer = scorer_on(backend_on(emulated()), None, [range(10), range(9)], 0.0)
    search = scorer.search_from(Stars(1 - every(2), 0 * every(2) + 9, 0 * every(2)), 0.8, 0 * every(2))
    assert search.count(every(2), np.ones(2, np.int64), 3).tolist() == [2, 2]


@pytest.mark.parametrize(("weight", "sizes"), [(0.0, (9, 10)), (1.0, (9, 11))])
def test_a_score_exactly_at_the_threshold_passes(device, weight, sizes):
    runs = [range(size) for size in sizes]
    scorer = scorer_on(backend_on(device), runs, runs, weight)
    assert clusters(search_without_stars(scorer, 0.9), 2) == [0, 0]
    assert clusters(search_without_stars(scorer, 0.9 + 2e-9), 2) == [-1, -1]


@pytest.mark.parametrize(("threshold", "min_samples"), [(0.8, 2), (0.85, 6)])
def test_vectors(device, threshold, min_samples):
    planes, scores = vector_case(COUNT)
    search = backend_on(device).vector_scorer(planes).search(threshold, 0 * every(COUNT))
    assert clusters(search, COUNT, min_samples) == oracles.dbscan(scores, threshold, min_samples).tolist()


def test_shares_find_every_component_whatever_their_budgets(emulated, tiny_budgets):
    pages, scores = family_case(2, COUNT, 0.0)
    linked = np.eye(COUNT)
    for part, memory in enumerate([None, 100_000, None]):
        search = search_without_stars(scorer_on(backend_on(emulated(), memory=memory), *pages), 0.7)
        linked[every(COUNT), search.join(every(COUNT), Share(part, 3))] = 1
    assert np.array_equal(oracles.dbscan(np.maximum(linked, linked.T), 0.5), oracles.dbscan(scores, 0.7))


def test_an_overflowing_batch_neither_loses_nor_repeats_a_pair(device):
    sets = [[*range(20), 100 + page // 2] for page in range(200)]
    scorer = scorer_on(backend_on(device, memory=1), None, sets, 0.0)
    counts = search_without_stars(scorer, 0.8).count(every(200), np.ones(200, np.int64), 1000)
    assert counts.tolist() == [200] * 200 and scorer.work["pairs scored"] == 200 * 199


def test_every_pair_is_accounted_for(device):
    scorer = scorer_on(backend_on(device), *family_case(2, COUNT, 0.5)[0])
    one_family = Families(0 * every(COUNT), np.zeros(COUNT, bool), 0)
    search = CudaSearch(scorer.fleet, scorer.method(0.85), every(COUNT), one_family)
    search.count(every(COUNT), np.ones(COUNT, np.int64), COUNT)
    ruled_out = {name: pairs for name, pairs in scorer.work.items() if name.startswith("ruled out")}
    assert len(ruled_out) >= 3 and min(ruled_out.values()) > 0
    # A page against itself may go uncounted.
    assert COUNT * (COUNT - 1) <= sum(ruled_out.values()) + scorer.work["pairs scored"] <= COUNT**2


def one_template(count):
    return None, [[*range(20), 100 + page] for page in range(count)], 0.0


@pytest.mark.parametrize("min_samples", [2, 20])
def test_work_on_one_template_grows_linearly(emulated, min_samples):
    work = []
    for count in (640, 1920):
        scorer = scorer_on(backend_on(emulated(blocks=1)), *one_template(count))
        assert clusters(scorer.search(0.8, 0 * every(count)), count, min_samples) == [0] * count
        work.append(scorer.work["pairs sifted"] + scorer.work["pairs scored"])
    assert work[1] < 3.5 * work[0]


def two_templates(count, moved, noise):
    """The second has a stretch of the first moved, so sizes, lengths and tag counts tell nothing."""
    rng = np.random.default_rng(0)
    first = rng.integers(30, size=60).tolist()
    templates = first, first[moved:] + first[:moved]
    sequences = [*templates, *(mutated(rng, templates[page % 2], noise, 30) for page in range(count - 2))]
    return sequences, Stars(every(count) % 2, None, None)


def test_one_link_spares_the_other_pairs_of_two_components(emulated):
    sequences, stars = two_templates(400, moved=3, noise=0.02)
    scorer = scorer_on(backend_on(emulated()), sequences, None, 1.0)
    assert clusters(scorer.search_from(stars, 0.9, 0 * every(400)), 400) == [0] * 400
    assert scorer.work["pairs aligned"] <= 64


@pytest.mark.parametrize("bridged", [False, True])
def test_pivots_separate_templates_that_just_miss(device, bridged):
    sequences, stars = two_templates(640, moved=10, noise=0.01)
    if bridged:  # The longest page, so that it is met last: a neighbour of both templates.
        sequences[-1] = sequences[0] + sequences[0][:10]
    scorer = scorer_on(backend_on(device), sequences, None, 1.0)
    assert oracles.structure(*sequences[:2]) < 0.85 < oracles.structure(sequences[1], sequences[-1])
    assert max(clusters(scorer.search_from(stars, 0.9, 0 * every(640)), 640)) == 1 - bridged
    if device.name == "emulator":  # A GPU takes this many pairs in its first round.
        assert scorer.work["pairs aligned"] < 320 * 320 / 5
        assert (
            bridged
            or scorer.work["ruled out by group"] + scorer.work["ruled out by pivot"] > 320 * 320 * 4 / 5
        )


@pytest.mark.parametrize(("weight", "threshold"), [(0.0, 0.6), (0.5, 0.75), (1.0, 0.85)])
def test_pivots_never_rule_out_a_neighbour(emulated, monkeypatch, weight, threshold):
    monkeypatch.setattr("pagekin.engine.backends.cuda.sweep.PIVOT_PATIENCE", 0)
    monkeypatch.setattr("pagekin.engine.backends.cuda.sweep.LEAST_GROUP", 3)
    pages, scores = family_case(2, COUNT, weight)
    scorer = scorer_on(backend_on(emulated()), *pages)
    counts = scorer.search(threshold, 0 * every(COUNT)).count(every(COUNT), np.ones(COUNT, np.int64), COUNT)
    assert np.array_equal(counts, (scores >= threshold - 1e-9).sum(axis=1))
    assert scorer.work["ruled out by pivot"] or not weight


@pytest.mark.parametrize(
    ("weight", "threshold", "min_samples"), [(0.0, 0.7, 2), (0.0, 0.75, 4), (0.5, 0.8, 5)]
)
def test_dense_families_are_multiplied(racing, monkeypatch, weight, threshold, min_samples):
    monkeypatch.setattr("pagekin.engine.backends.cpu.search.DENSE_FROM", 20)
    pages, scores = family_case(2, COUNT, weight)
    scorer, groups = scorer_on(backend_on(racing), *pages), every(COUNT) // 120
    expected = oracles.dbscan(scores, threshold, min_samples, groups).tolist()
    assert clusters(search_without_stars(scorer, threshold, groups), COUNT, min_samples) == expected
    assert scorer.work["pairs multiplied"]


@pytest.mark.parametrize("shape", ["sites", "zipf"])
def test_pairs_sifted_a_page_hardly_grow(emulated, shape):
    sifted = []
    for count in (300, 3000):
        scorer = backend_on(emulated()).blend_scorer(arrays_for(0.0, *made_pages(shape, count, 8)), 0.0)
        assert max(clusters(scorer.search(0.7, 0 * every(count)), count)) > 10
        sifted.append((scorer.work["pairs sifted"] + scorer.work["pairs multiplied"]) / count)
    assert 0 < sifted[1] <= 1.5 * sifted[0]
