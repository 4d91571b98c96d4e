import logging

import numpy as np
import pytest

from pagekin import PagekinError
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

COUNT = 150


def check_everything(scorer, scores):
    rows = every(COUNT)[::13]
    assert np.array_equal(scorer.block(rows, every(COUNT)[::-2]), scores[rows, ::-2])
    assert np.array_equal(scorer.pairs(every(COUNT), every(COUNT)[::-1]), np.fliplr(scores).diagonal())
    assert clusters(search_without_stars(scorer, 0.8), COUNT, 5) == oracles.dbscan(scores, 0.8, 5).tolist()


def test_a_corpus_in_slabs_gives_the_same_results(device, tiny_budgets):
    pages, scores = family_case(2, COUNT, 0.5)
    scorer = scorer_on(backend_on(device, memory=150_000), *pages)
    assert len(scorer.fleet.slabs) > 3
    check_everything(scorer, scores)


def test_pages_larger_than_the_budget(emulated, tiny_budgets):
    pages, scores = family_case(3, 9, 0.5)
    scorer, groups = scorer_on(backend_on(emulated(), memory=1), *pages), every(9) // 7
    assert len(scorer.fleet.slabs) == 9
    assert (
        clusters(search_without_stars(scorer, 0.4, groups), 9)
        == oracles.dbscan(scores, 0.4, 2, groups).tolist()
    )


def test_vectors_in_slabs(emulated, tiny_budgets):
    planes, scores = vector_case(COUNT)
    scorer = backend_on(emulated(), memory=60_000).vector_scorer(planes)
    assert len(scorer.fleet.slabs) > 3
    assert clusters(scorer.search(0.8, 0 * every(COUNT)), COUNT, 4) == oracles.dbscan(scores, 0.8, 4).tolist()


@pytest.mark.parametrize("memory", [None, 150_000])
def test_devices_share_the_work(emulated, tiny_budgets, memory):
    pages, scores = family_case(2, COUNT, 0.5)
    devices = emulated("forward"), emulated("backward")
    check_everything(scorer_on(backend_on(*devices, memory=memory), *pages), scores)
    assert all({"sift", "screen"} <= set(device.launches) for device in devices)


def large_pages():
    """Ten templates in 2.6 MB."""
    return None, [[*range(page // 16 * 4000, page // 16 * 4000 + 4000 - page)] for page in range(160)], 0.0


def large_clusters(scorer):
    return clusters(scorer.search(0.8, every(160) // 32), 160)


def test_the_device_stays_within_the_budget(emulated):
    device = emulated()
    assert large_clusters(scorer_on(backend_on(device, memory=1 << 20), *large_pages())) == [
        *every(160) // 16
    ]
    assert 1 << 18 < device.peak <= 1 << 20


def test_running_out_of_memory_shrinks_the_tiles_and_goes_on(emulated, caplog):
    device = emulated(capacity=1_200_000, claimed=20_000_000)
    with caplog.at_level(logging.INFO, "pagekin"):
        assert large_clusters(scorer_on(backend_on(device), *large_pages())) == [*every(160) // 16]
    assert device.refusals and "ran out of memory" in caplog.text


def test_a_count_that_is_cut_short_starts_again(emulated, monkeypatch):
    pages, scores = family_case(2, COUNT, 0.0)
    devices = emulated(), emulated()
    search = search_without_stars(scorer_on(backend_on(*devices), *pages), 0.7)
    read = devices[1].read

    def fail_once(source):
        monkeypatch.setattr(devices[1], "read", read)
        raise MemoryError

    monkeypatch.setattr(devices[1], "read", fail_once)
    counts = search.count(every(COUNT), np.ones(COUNT, np.int64), COUNT)
    assert np.array_equal(counts, (scores >= 0.7 - 1e-9).sum(axis=1)) and devices[1].read == read


def test_a_full_device_is_a_plain_error(emulated):
    scorer = scorer_on(backend_on(emulated(capacity=100, claimed=1 << 24)), [[1], [2]], None, 1.0)
    with pytest.raises(PagekinError, match="out of memory, even for the smallest tiles"):
        scorer.pairs([0], [1])
