from functools import cache

import numpy as np
import pytest

from pagekin.engine.backends.cpu.blend import CpuBlendScorer
from pagekin.engine.clustering.dbscan import solve_stream
from pagekin.engine.search import costs
from pagekin.engine.search.bundles import packed, plan_packing
from tests import oracles
from tests.made_pages import families, in_blocks
from tests.page_arrays import page_arrays
from tests.search.selections import check_near_bits, check_nearest, check_pairs_above

COUNT = 400
EVERY = np.arange(COUNT, dtype=np.int32)


def scorer_for(sequences, sets, weight, memory=1 << 30):
    pages = page_arrays(sequences if weight else None, sets if weight < 1 else None)
    return CpuBlendScorer(pages, weight, 2, memory)


@cache
def case(kinds, weight):
    """Small pages, so that scores tie. With many kinds the lists settle most rows, and with few a scan."""
    sequences, sets = families(5, COUNT, kinds, length=10, items=6)
    sets = in_blocks(
        [
            [*items, *range(1000 + 4 * (page % kinds), 1004 + 4 * (page % kinds))]
            for page, items in enumerate(sets)
        ]
    )
    sets[7] = sets[8] = []
    sets[9] = [-1]
    return (sequences, sets, weight), oracles.blend_matrix(sequences, sets, weight)


@pytest.fixture(params=["blocks", "index", "dense"])
def method(request, monkeypatch):
    monkeypatch.setattr(
        "pagekin.engine.backends.cpu.blend.INDEX_FROM", 1e9 if request.param == "blocks" else 1
    )
    choose(monkeypatch, request.param)


def choose(monkeypatch, method):
    monkeypatch.setattr(costs, "INDEXED_ENTRY", 0 if method == "index" else np.inf)
    monkeypatch.setattr(costs, "WALKED_ENTRY", 0)


@pytest.mark.parametrize("kinds", [3, 100])
@pytest.mark.parametrize("weight", [0.0, 0.5, 1.0])
def test_selections_equal_sorting_the_oracle(method, kinds, weight):
    pages, true = case(kinds, weight)
    scorer, shuffled = scorer_for(*pages, memory=500_000), np.random.default_rng(0).permutation(EVERY)
    for top, cutoff in ((1, 0.0), (4, 0.0), (5, 0.7), (COUNT + 1, 0.3)):
        check_nearest(scorer, true, EVERY[:60], shuffled[20:], top, cutoff)
    for cutoff in (0.0, 0.5, 0.75, 1.0):
        check_pairs_above(scorer, true, EVERY[30::-1], shuffled[20:], cutoff)
        check_pairs_above(scorer, true, EVERY[::9], EVERY, cutoff, later_only=True)
        check_near_bits(scorer, true, shuffled[:130], cutoff)


def test_long_pages_under_a_low_floor_are_aligned_in_lanes(method):
    sequences, sets = families(1, 70, kinds=40, length=700)
    true = oracles.blend_matrix(sequences, sets, 0.8)
    check_nearest(scorer_for(sequences, sets, 0.8), true, EVERY[:10], EVERY[10:70], 3, 0.0)


def small_sites(count):
    """Four pages a site: blocks that all have, blocks of a framework, and the site's own."""
    sites = [np.random.default_rng(site).choice(50, 8, replace=False) for site in range(count // 4)]
    own = 100 + 4 * (np.arange(count)[:, None] // 4) + np.arange(4)
    return [[-1, -2, -3, -4, *sites[page // 4], *own[page], 50 + page % 47] for page in range(count)]


def test_the_index_tries_as_many_pairs_a_page_for_ten_times_the_pages(monkeypatch):
    choose(monkeypatch, "index")
    tried = []
    for count in (1000, 10_000):
        scorer, pages = scorer_for(None, small_sites(count), 0.0), np.arange(count, dtype=np.int32)
        assert sum(len(part[0]) for part in scorer.pairs_above(pages, pages, 0.7, True)) == 6 * count // 4
        assert (scorer.nearest(pages, pages, 3)[0] // 4 == pages[:, None] // 4).all()
        tried.append((scorer.work.total() - scorer.work["ruled out by index"]) / count)
    assert tried[1] < 1.5 * tried[0] < 20


@pytest.mark.parametrize("words_a_step", [1, 8])
def test_packed_bundles_give_every_overlap(words_a_step):
    (_, sets, _), _ = case(3, 0.0)
    bundles = scorer_for(None, sets, 0.0).bundles
    packing = plan_packing(bundles, np.arange(len(bundles.weights)), words_a_step)
    words = packed(bundles, packing, EVERY[:50], 1)
    overlaps = np.bitwise_count(words[:, None] & words) @ packing.word_weights
    assert len(bundles.members) < sum(map(len, sets)) / 3
    assert all(overlaps[a, b] == len({*sets[a]} & {*sets[b]}) for a in range(50) for b in range(a))


@pytest.mark.parametrize(
    ("weight", "threshold", "min_samples"), [(0.0, 0.7, 2), (0.0, 0.6, 4), (0.3, 0.65, 3)]
)
def test_optional_blocks_cluster_through_packed_heads(monkeypatch, weight, threshold, min_samples):
    monkeypatch.setattr("pagekin.engine.backends.cpu.whole_groups.PACKED_FROM", 1)
    random = np.random.default_rng(0)
    sets = in_blocks(
        [[-1, -2, *np.flatnonzero(random.random(24) < 0.3), 100 + page // 3] for page in range(300)]
    )
    sequences = random.integers(2, size=(300, 6)).tolist()
    search = scorer_for(sequences, sets, weight).search(threshold, np.zeros(300, np.int32))
    expected = oracles.dbscan(oracles.blend_matrix(sequences, sets, weight), threshold, min_samples)
    assert expected.max() > 0 and expected.min() < 0
    assert (
        oracles.by_size(solve_stream(search, np.ones(300, np.int64), min_samples)).tolist()
        == expected.tolist()
    )
