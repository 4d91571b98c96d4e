"""The parts of `bench.gpu`, which runs each in a process of its own: python -m bench.gpu_parts PART"""

import json
import os
import time
from contextlib import nullcontext
from typing import NamedTuple
from unittest import mock

import numpy as np

from bench import gpu_ceilings
from bench.gpu import FIGURE, PARTS
from bench.gpu_pages import SHAPES, arrays_for, made_pages, made_planes, tag_pool
from bench.harness import best_seconds, choose_cache_if_bare, parser
from pagekin.engine.backends import choose
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.backends.cuda.backend import CudaBackend
from pagekin.engine.backends.cuda.batches import block_runs, load_runs
from pagekin.engine.backends.cuda.devices import upload
from pagekin.engine.backends.cuda.grid import Grid
from pagekin.engine.backends.cuda.multiplying import timed
from pagekin.engine.backends.cuda.overlaps import Overlaps, whole_tiles
from pagekin.engine.backends.cuda.window import Window
from pagekin.engine.benchmark.tasks import all_pairs, digest_of, time_tasks, top_k
from pagekin.engine.clustering.dbscan import solve_stream
from pagekin.engine.search.bundles import bundles_of
from pagekin.engine.search.page_arrays import as_tokens
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import offsets_of
from pagekin.kernels.cuda.products import TENSOR_CORES_FROM, multiply_by_popcount, multiply_on_tensor_cores

THRESHOLD = 0.8


class Sizes(NamedTuple):
    parity: int
    repeats: int
    tags: int
    long_tags: int
    lcs_side: int
    jaccard_side: int
    ranked: int
    task_seconds: float
    steps: int
    crawl: int
    commands: int


FULL = Sizes(3000, 5, 1000, 150_000, 2048, 16_384, 100_000, 3, 20_000, 500_000, 6000)
QUICK = Sizes(600, 2, 1000, 20_000, 512, 4096, 10_000, 0.5, 2000, 20_000, 400)
EMULATED = Sizes(70, 1, 40, 3100, 32, 64, 20, 0, 2, 100, 8)


class Bench:
    def __init__(self, gpu, sizes, report):
        self.gpu, self.cpu, self.sizes, self.report = gpu, CpuBackend(gpu.options), sizes, report
        self.device = gpu.devices[0]

    def agree(self, what, differences, **details):
        self.report.figure(f"{what}: results that differ", differences, at_most=0, **details)

    def card(self):
        details = {
            "card": self.gpu.description,
            "capability": self.device.capability,
            "cpu_threads": self.cpu.jobs,
        }
        if cupy := getattr(self.device, "cupy", None):
            details |= {
                "driver": cupy.cuda.runtime.driverGetVersion(),
                "runtime": cupy.cuda.runtime.runtimeGetVersion(),
            }
        self.report.figure("devices", len(self.gpu.devices), **details)

    def commands(self):
        """The seconds include reading, and compiling on a first run."""
        from bench.gpu_rows import compare_rows, sample_pages

        count = self.sizes.commands
        for name, differ, rows, seconds in compare_rows(
            sample_pages(count), count // 2, self.gpu.options.devices
        ):
            self.agree(name, int(differ), rows=rows, **seconds)

    def lcs(self):
        self.lcs_rates()
        self.long_lcs_rate()

    def parity(self):
        """Repeated, as a race may show only now and then."""
        count, repeats = self.sizes.parity, self.sizes.repeats
        made, some = (
            made_pages("zipf", count, self.sizes.tags, noise=0.2),
            np.arange(min(count, 400), dtype=np.int32),
        )
        every = np.arange(count, dtype=np.int32)
        in_tiles = CudaBackend(self.gpu.devices, self.gpu.options.replace(memory=2048 * count))

        def results(scorer):
            bits, few = np.zeros((len(some), 8 * -(-len(some) // 64)), np.uint8), some[::8]
            scorer.mark_near(some, THRESHOLD, bits, lambda done: None)
            pairs = np.hstack([np.stack(part) for part in scorer.pairs_above(few, every, THRESHOLD)])
            return [
                scorer.block(some, some),
                *scorer.nearest(few, every, 5),
                bits,
                pairs,
                *(labels(scorer, min_samples) for min_samples in (2, 6)),
            ]

        for weight in (0.0, 0.5, 1.0, None):
            data = made_planes(count) if weight is None else arrays_for(weight, *made)

            def scorer(backend, weight=weight, data=data):
                return backend.vector_scorer(data) if weight is None else backend.blend_scorer(data, weight)

            expected, runs = results(scorer(self.cpu)), [self.gpu] * repeats + [in_tiles] * (repeats // 2)
            wrong = sum(
                int((a != b).sum()) if a.shape == b.shape else b.size
                for run in runs
                for a, b in zip(results(scorer(run)), expected, strict=True)
            )
            self.agree("vector" if weight is None else f"weight {weight}", wrong, runs=len(runs))

        lengths, random = self.sizes.long_tags // np.array([1, 1, 3, 17, 100]), np.random.default_rng(0)
        long = arrays_for(1.0, as_tokens(offsets_of(lengths), tag_pool(random, lengths.sum())), None)
        ours, theirs = (
            side.blend_scorer(long, 1.0).block(some[:5], some[:5]) for side in (self.gpu, self.cpu)
        )
        self.agree(f"pages of up to {lengths[0]:,} tags", int((ours != theirs).sum()))

    def cuml(self):
        library, dbscan, _ = self.gpu.matrix_dbscan()
        if library != "cuML":
            print("cuML: not installed, so not run")
            return
        count = self.sizes.parity
        scorer = self.gpu.blend_scorer(arrays_for(0.5, *made_pages("zipf", count, self.sizes.tags)), 0.5)
        apart = (scorer.matrix(np.arange(count, dtype=np.int32)) < THRESHOLD - 1e-9).astype(np.float32)
        found, expected = dbscan(apart, np.ones(count, np.int64), 2), labels(scorer, 2)
        seconds = best_seconds(lambda: dbscan(apart, np.ones(count, np.int64), 2))
        wrong = np.equal.outer(found, found) != np.equal.outer(expected, expected)
        self.agree("cuML", int(wrong.sum()), pages=count, seconds=seconds)

    def lcs_rates(self):
        """Pages and pairs are already on the device, and the results stay there."""
        side, random = self.sizes.lcs_side, np.random.default_rng(0)
        offsets = np.arange(2 * side + 1) * self.sizes.tags
        pages = arrays_for(1.0, as_tokens(offsets, tag_pool(random, offsets[-1])), None)
        rows, columns = np.arange(2 * side, dtype=np.int32).reshape(2, side)
        on_cpu, few = self.cpu.blend_scorer(pages, 1.0), rows[: 16 * self.cpu.jobs]
        cpu = len(few) * side * self.sizes.tags**2 / best_seconds(lambda: on_cpu.block(few, columns))
        ceiling = self.ceiling(gpu_ceilings.lcs_arithmetic, np.uint32) * 32 * gpu_ceilings.ROW_WORDS
        method, places = self.gpu.blend_scorer(pages, 1.0).method(0)(), np.arange(side * side // 8)
        alone = np.stack([places % side, places // side, np.ones_like(places), places], axis=1)
        for what, runs, target in (
            ("all pairs", block_runs(rows, side), 50),
            ("scattered pairs", alone, None),
        ):
            pairs = int(runs[:, 2].sum())
            with self.device.active():
                window = Window(self.device, pages, [range(2 * side)])
                space, goal = load_runs(window, method, runs, columns, pairs)
                seconds = best_seconds(
                    lambda space=space, goal=goal: (space.begin(space.runs), space.score(goal)), 5
                )
            rate = pairs * self.sizes.tags**2 / seconds
            details = {"of_measured_ceiling": rate / ceiling, "times_all_cpu_cores": rate / cpu}
            self.report.figure(f"LCS, {what}", rate / 1e12, " T cells/s", at_least=target, **details)

    def long_lcs_rate(self):
        """As many long pairs as fill the device, from page numbers on the host to scores on the host."""
        count, length, random = (
            min(self.device.blocks, 2048),
            self.sizes.long_tags // 9,
            np.random.default_rng(0),
        )
        offsets, left = np.arange(count + 1) * length, np.arange(count, dtype=np.int32)
        scorer = self.gpu.blend_scorer(
            arrays_for(1.0, as_tokens(offsets, tag_pool(random, offsets[-1])), None), 1.0
        )
        seconds = best_seconds(lambda: scorer.pairs(left, np.roll(left, 1)))
        self.report.figure(f"LCS, pairs of {length:,} tags", count * length**2 / seconds / 1e12, " T cells/s")

    def jaccard(self):
        """Random halves of 1,024 items. Bits are already on the device, and the overlaps stay there."""
        side, device = self.sizes.jaccard_side, self.device
        held = np.random.default_rng(0).random((side, 1024)) < 0.5
        sets = as_tokens(offsets_of(held.sum(axis=1)), np.nonzero(held)[1].astype(np.uint32))
        pages, every = arrays_for(0.0, None, sets), np.arange(side, dtype=np.int32)
        on_cpu, few = self.cpu.blend_scorer(pages, 0.0), every[: 16 * self.cpu.jobs]
        cpu = len(few) * side / best_seconds(lambda: on_cpu.block(few, every))
        ceiling = self.ceiling(gpu_ceilings.popcount_arithmetic, np.uint64) * 64 * gpu_ceilings.CHAINS / 1024
        scorer = self.gpu.blend_scorer(pages, 0.0)
        with device.active():
            overlaps = Overlaps(device, bundles_of(pages), every, 1 << 30, self.cpu.jobs)
            rates = {}
            for kernel in (multiply_by_popcount, multiply_on_tensor_cores)[
                : 1 + (device.capability >= TENSOR_CORES_FROM)
            ]:
                product = overlaps.prepare(
                    every, upload(device, np.int32, np.zeros(side * whole_tiles(side), np.int32))
                ).product
                rates[kernel] = side**2 / timed(device, kernel, product)[0]
                last = device.read(product.out[(side - 1) * product.stride :])[:side]
                self.agree(kernel.name, int((last != (held & held[-1]).sum(axis=1)).sum()))
                details = {
                    "times_popcount_ceiling": rates[kernel] / ceiling,
                    "times_all_cpu_cores": rates[kernel] / cpu,
                }
                self.report.figure(kernel.name, rates[kernel], " pairs/s", **details)
            grid = Grid(Window(device, pages, [range(side)]), scorer.method(THRESHOLD)(), every, side)
            listing = best_seconds(lambda: list(grid.pairs_above(every, False)))
        chosen = device.multiplier or multiply_by_popcount
        self.report.figure(
            "exact overlaps of 1,024 items", rates[chosen], " pairs/s", at_least=2e11, by=chosen.name
        )
        self.report.figure("the same, with scores and selection", side**2 / listing, " pairs/s")

    def tasks(self):
        """Those of `pagekin bench`, copies included."""
        count = self.sizes.ranked
        made = made_pages("giant", count, self.sizes.tags)
        sets, sequences, both = (arrays_for(weight, *made) for weight in (0.0, 1.0, 0.5))

        def tasks_on(backend):
            side, lengths = min(count, self.sizes.jaccard_side), np.diff(sequences.tag_offsets)
            return [
                all_pairs("all-pairs Jaccard", lambda _: backend.blend_scorer(sets, 0.0), side),
                all_pairs("all-pairs LCS", lambda _: backend.blend_scorer(sequences, 1.0), side, lengths),
                top_k("top K of sets", lambda _: backend.blend_scorer(sets, 0.0), count),
                top_k("top K by blend", lambda _: backend.blend_scorer(both, 0.5), count),
            ]

        for on_gpu, on_cpu in zip(tasks_on(self.gpu), tasks_on(self.cpu), strict=True):
            ours, theirs = (time_tasks([task], self.sizes.task_seconds)[0] for task in (on_gpu, on_cpu))
            self.agree(on_gpu.name, int(digest_of(on_gpu.run(theirs.amount)[1]) != theirs.digest))
            self.report.figure(
                on_gpu.name, ours.rate, f" {on_gpu.unit}/s", times_all_cpu_cores=ours.rate / theirs.rate
            )

    def ceiling(self, kernel, kind):
        """Steps a second, over all threads."""
        device, random = self.device, np.random.default_rng(0)
        with device.active():
            words = upload(device, kind, random.integers(np.iinfo(kind).max, size=1 << 13, dtype=kind))
            out = upload(device, np.int32, np.zeros(1))

            def run():
                device.launch(kernel, device.blocks, words, self.sizes.steps, out)
                device.read(out)

            return device.blocks * kernel.threads * self.sizes.steps / best_seconds(run, 5)

    def crawls(self):
        """From arrays on the host to labels on the host, transfers included."""
        for shape in SHAPES:
            made = made_pages(shape, self.sizes.crawl, self.sizes.tags)
            for name, weight in (("sets alone", 0.0), ("blend", 0.5)):
                pages, what = arrays_for(weight, *made), f"{self.sizes.crawl:,} pages, {shape}, {name}"
                if shape == SHAPES[0]:  # Compiling and the self-check are not timed.
                    few = arrays_for(
                        weight, *made_pages("near-miss", min(2000, self.sizes.crawl), self.sizes.tags)
                    )
                    for backend in (self.gpu, self.cpu):
                        timed_clustering(backend, few, weight)
                seconds, found, work = timed_clustering(self.gpu, pages, weight)
                self.report.figure(
                    what, seconds, " s", at_most=5, clusters=len(np.unique(found[found >= 0])), **work
                )
                cpu_seconds, expected, _ = timed_clustering(self.cpu, pages, weight)
                self.agree(
                    what,
                    int((found != expected).sum()),
                    cpu_seconds=cpu_seconds,
                    speedup=cpu_seconds / seconds,
                )


def labels(scorer, min_samples):
    search = scorer.search(THRESHOLD, np.zeros(scorer.size, np.int32))
    return solve_stream(search, np.ones(scorer.size, np.int64), min_samples)


def timed_clustering(backend, pages, weight):
    started = time.perf_counter()
    scorer = backend.blend_scorer(pages, weight)
    found = labels(scorer, 2)
    return time.perf_counter() - started, found, dict(scorer.work)


class ToRunner:
    """An emulator's timings say nothing of a GPU, so they are left out."""

    def __init__(self, emulated):
        self.emulated = emulated

    def figure(self, what, value, unit="", **details):
        if self.emulated:
            details = {
                name: each for name, each in details.items() if not name.endswith(("seconds", "speedup"))
            }
        if not (self.emulated and unit):
            print(
                FIGURE + json.dumps({"what": what, "value": value, "unit": unit, **details}, default=float),
                flush=True,
            )


def main(words=None):
    arguments = parser(__doc__)
    arguments.add_argument("part", choices=PARTS)
    arguments.add_argument("--devices", type=lambda text: [*map(int, text.split(","))])
    arguments.add_argument("--emulate", action="store_true")
    given, memory = arguments.parse_args(words), os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    options, opening = Options(backend="cuda", devices=given.devices, memory=memory), nullcontext()
    if given.emulate:
        from tests.backends.cuda.emulator import EmulatedDevice

        opening = mock.patch.object(
            choose, "open_gpu", lambda options: CudaBackend([EmulatedDevice()], options)
        )
    with opening:
        try:
            gpu = choose.open_gpu(options)
        except choose.NoGpuError as reason:
            raise SystemExit(f"nothing was measured: {reason}") from None
        sizes = EMULATED if given.emulate else QUICK if given.quick else FULL
        getattr(Bench(gpu, sizes, ToRunner(given.emulate)), given.part)()


if __name__ == "__main__":
    choose_cache_if_bare()
    main()
