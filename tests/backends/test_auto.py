"""The choice between the CPU and a GPU, on a made-up clock. A second CPU back end stands in for the GPU."""

import threading
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from pagekin import PagekinError
from pagekin.engine.backends import dispatcher, pace
from pagekin.engine.backends.auto import AutoBackend
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.clustering.dbscan import solve_stream
from pagekin.engine.settings.options import Options
from pagekin.kernels.threads import stop_if_asked
from tests import oracles
from tests.made_pages import families
from tests.page_arrays import page_arrays
from tests.search.selections import check_near_bits, check_nearest, check_pairs_above

OPTIONS = Options(jobs=1)
PAIRS_A_ROW = 1000


class StandIn(CpuBackend):
    name = "cuda"

    def prepare(self, job):
        pass


@pytest.fixture
def clock(monkeypatch):
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(dispatcher, "time", SimpleNamespace(perf_counter=lambda: now.seconds))
    monkeypatch.setattr(dispatcher.Dispatcher, "_beside", lambda self, work, ended: work())
    return now


def run_stages(clock, stages, rows, rates, first_slice_seconds=0.0):
    """The rows that each back end did, whether the GPU was opened, and the summary."""
    opened, done, delays = [], Counter(), {"cpu": first_slice_seconds, "cuda": first_slice_seconds}
    auto = AutoBackend(OPTIONS, lambda: opened.append(1) or StandIn(OPTIONS, "CUDA"))

    def work(backend, some):
        clock.seconds += (
            delays.pop(backend.name, 0) + (some.stop - some.start) * PAIRS_A_ROW / rates[backend.name]
        )
        done[backend.name] += some.stop - some.start
        return [some]

    for _ in range(stages):
        slices = list(auto.in_slices("nearest", PAIRS_A_ROW * np.arange(rows + 1), 1, work))
        assert [0, *(some.stop for some in slices)] == [*(some.start for some in slices), rows]
    return done, bool(opened), auto.description


def test_a_short_stage_never_opens_the_gpu_though_it_first_compiles(clock):
    _, opened, said = run_stages(clock, 1, 8000, {"cpu": 1e6}, first_slice_seconds=20)
    assert not opened and said.endswith("(too little work to start a GPU)")


@pytest.mark.parametrize(("stages", "rows"), [(1, 1_000_000), (5000, 200)])
@pytest.mark.parametrize("gain", [0.1, 5])
def test_a_long_stage_or_many_short_ones_go_on_with_the_faster(clock, stages, rows, gain):
    done, _, said = run_stages(clock, stages, rows, {"cpu": 1e6, "cuda": gain * 1e6}, first_slice_seconds=3)
    assert done["cuda" if gain > 1 else "cpu"] > 0.98 * stages * rows and min(done.values()) > 0
    assert said.startswith("CUDA" if gain > 1 else "CPU") and f"at {gain} times the CPU's rate" in said


def test_the_cpu_goes_on_while_the_gpu_starts():
    may_open, auto = threading.Event(), AutoBackend(OPTIONS, lambda: may_open.wait() and StandIn(OPTIONS))
    auto._paces["near"].is_long = lambda pairs_left: True
    try:
        places = set(auto.in_slices("near", 10**6 * np.arange(9), 1, lambda backend, some: [backend.name]))
    finally:
        may_open.set()
    assert places == {"cpu"} and "before the GPU was ready" in auto.description


@pytest.mark.parametrize("winner", ["cpu", "cuda"])
def test_a_long_pass_is_raced_and_the_loser_stops(monkeypatch, winner):
    monkeypatch.setattr(dispatcher, "LONG_PASS_SECONDS", 0)
    auto, both, stopped = (
        AutoBackend(OPTIONS, lambda: StandIn(OPTIONS, "CUDA")),
        threading.Barrier(2),
        threading.Event(),
    )

    def work(backend):
        both.wait(30)
        try:
            while backend.name != winner and not stopped.wait(0.001):
                stop_if_asked()
        except InterruptedError:
            stopped.set()
            raise
        return backend.name

    try:
        assert auto.first_to_end("search", work) == winner and stopped.wait(30)
    finally:
        stopped.set()
    assert auto.description.startswith(winner.upper())


@pytest.mark.parametrize("weight", [0.0, 0.5])
@pytest.mark.parametrize("fails", [False, True])
def test_results_are_whole_when_a_stage_changes_sides(clock, monkeypatch, weight, fails):
    monkeypatch.setattr(pace, "FIRST_PAIRS", 1)
    monkeypatch.setattr(pace.Pace, "is_long", lambda self, pairs_left: self.pairs > 0)
    monkeypatch.setattr(dispatcher, "LONG_PASS_SECONDS", 0)
    sequences, sets = families(5, 150, length=10, items=6)
    true, every = oracles.blend_matrix(sequences, sets, weight), np.arange(150, dtype=np.int32)
    pages, gpu = page_arrays(sequences if weight else None, sets), StandIn(OPTIONS, "CUDA")
    if fails:
        failing = gpu.blend_scorer(pages, weight)
        whole, gpu.blend_scorer = failing.pairs_above, lambda *_: failing

        def one_part(*arguments):
            yield next(whole(*arguments))
            raise PagekinError("it fell off the bus")

        failing.pairs_above = one_part

    auto = AutoBackend(OPTIONS, lambda: gpu)
    scorer = auto.blend_scorer(pages, weight)
    check_pairs_above(scorer, true, every, every, 0.3, later_only=True)
    assert ("fell off the bus" in auto.description) == fails != auto.description.startswith("CUDA")
    check_nearest(scorer, true, every[::-1], every, 3, 0.0)
    check_near_bits(scorer, true, every[::-1], 0.6)
    assert np.array_equal(scorer.matrix(every), true) and np.array_equal(scorer.block(every, every), true)
    labels = solve_stream(scorer.search(0.7, 0 * every), np.ones(150, np.int64), 3)
    assert oracles.by_size(labels).tolist() == oracles.dbscan(true, 0.7, 3).tolist()
