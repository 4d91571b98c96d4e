"""`pagekin bench`."""

import logging
import math
import platform
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import orjson
import psutil

from pagekin.engine.api.cluster import cluster
from pagekin.engine.api.doctor import versions
from pagekin.engine.api.result import DESCRIBING_FEATURES
from pagekin.engine.backends.choose import choose_backend, open_gpu
from pagekin.engine.benchmark import crawls
from pagekin.engine.benchmark.dense import held_items, pages_of
from pagekin.engine.benchmark.hardware import describe_cpu
from pagekin.engine.benchmark.tasks import TOP, Task, all_pairs, digest_of, time_tasks, top_k
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.encoding.run import encode_batch
from pagekin.engine.files.output import is_stream
from pagekin.engine.measures.distinct import features_of, make_scorer
from pagekin.engine.pages.batch import PageBatch
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.readers.pipeline import read_inputs
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import READING, Options, check_count
from pagekin.engine.settings.progress import stage, watcher
from pagekin.engine.settings.tally import tallied
from pagekin.engine.store.inputs import is_store
from pagekin.engine.store.loading import load_corpus
from pagekin.kernels.arrays import Array
from pagekin.kernels.pages import PageArrays
from pagekin.kernels.threads import run_each

T = TypeVar("T")

OPTIONS = (*(name for name in READING if name != "keep"), "devices", "memory")
MOST_BYTES = 1 << 30  # Of markup, which is held in memory.
DENSE_PAGES_A_PAGE, MOST_DENSE_PAGES = 4, 200_000


class Figure(NamedTuple):
    task: str
    backend: str
    threads: int
    rate: float  # Units a second.
    unit: str
    speedup: float  # Over one thread of the CPU.
    equal: bool  # To the result of one thread of the CPU.
    amount: int
    seconds: float


class Bench:
    """Times each task on the inputs' first `pages`, or on generated ones, in about `seconds` in all."""

    def __init__(self, inputs: list[str], options: Options, pages: int, seconds: float) -> None:
        check_count("pages", pages, 2)
        if not 0 < seconds < math.inf:
            raise UsageError(f"seconds must be a number above 0, not {seconds}")
        for path in inputs:
            if path == "-" or is_store(path) or is_stream(path):
                raise UsageError(
                    f"bench reads its pages' markup many times, so it needs crawl files, not {path}"
                )
        self.inputs, self.options, self.pages, self.seconds = inputs, options, pages, seconds
        powers = [1 << power for power in range(options.threads.bit_length())]
        self.setups = [
            options.replace(backend="cpu", devices=None, jobs=threads)
            for threads in dict.fromkeys([*powers, options.threads])
        ]
        self.gpu = self._try_gpu()

    def run(self) -> dict[str, Any]:
        with ExitStack() as undo:
            inputs = self.inputs or [self._generate(Path(undo.enter_context(tempfile.TemporaryDirectory())))]
            batches = self._read(inputs, self.options, lambda batch: batch)
            features = tuple(dict.fromkeys([*features_of(self.options), *DESCRIBING_FEATURES]))
            corpus = merge_corpora(encode_batch(batch, features, self.options) for batch in batches)
            corpus = load_corpus(corpus, features, self.options)
            if len(corpus.usable) < 2:
                raise PagekinError("bench needs at least two usable pages")
            figures = list(self._figures(inputs, batches, corpus))
        memory = psutil.virtual_memory().total
        return {
            "versions": versions(),
            "hardware": {
                "cpu": describe_cpu(),
                "memory_bytes": memory,
                "gpu": self.gpu,
                "system": platform.platform(),
            },
            "input": {
                "generated": not self.inputs,
                "pages": len(corpus.usable),
                "bytes": sum(map(_bytes, batches)),
            },
            "figures": [figure._asdict() for figure in figures],
        }

    def _try_gpu(self) -> str:
        """Adds a setup for the GPU if it works, and says which it is or why there is none."""
        try:
            gpu = open_gpu(self.options)
            gpu.check_every_job()
        except PagekinError as reason:
            if self.options.devices is not None:
                raise
            return f"none ({reason})"
        self.setups.append(self.options.replace(backend="cuda"))
        return gpu.description

    def _generate(self, folder: Path) -> str:
        path = folder / "generated.jsonl"
        with stage("generate", self.pages) as advance, path.open("wb") as file:
            for record in crawls.pages("zipf", self.pages, range(self.pages)):
                file.write(orjson.dumps(record) + b"\n")
                advance(1)
        return str(path)

    def _read(self, inputs: list[str], options: Options, keep: Callable[[PageBatch], T]) -> list[T]:
        """Whole batches, until there are enough pages."""
        kept, pages, size = [], 0, 0
        for rows, markup, result in read_inputs(inputs, options, lambda b: (len(b.rows), _bytes(b), keep(b))):
            kept.append(result)
            pages, size = pages + rows, size + markup
            if pages >= self.pages or size >= MOST_BYTES:
                break
        return kept

    def _figures(self, inputs: list[str], batches: list[PageBatch], corpus: Corpus) -> Iterator[Figure]:
        setups = [options for options in self.setups if options.backend == "cpu"]
        dense = pages_of(
            held_items(min(MOST_DENSE_PAGES, DENSE_PAGES_A_PAGE * self.pages)), self.options.threads
        )
        on_cpu = [
            [
                *self._loading_tasks(inputs, batches, options),
                *scoring_tasks(corpus, options),
                dense_task(dense, options),
            ]
            for options in setups
        ]
        on_gpu = {
            task.name: task
            for options in self.setups[len(setups) :]
            for task in (*scoring_tasks(corpus, options), dense_task(dense, options))
        }
        seconds = self.seconds / (sum(map(len, on_cpu)) + len(on_gpu))
        with stage("measure", len(on_cpu[0])) as advance:
            for tasks in zip(*on_cpu, strict=True):
                with _quietly():
                    timings = time_tasks(tasks, seconds)
                    if task := on_gpu.get(tasks[0].name):  # It may need far more work to show its speed.
                        digest = digest_of(task.run(timings[0].amount)[1])
                        timings.append(time_tasks([task], seconds)[0]._replace(digest=digest))
                base = timings[0]
                for options, timing in zip(self.setups, timings, strict=False):
                    rate = timing.rate, tasks[0].unit, timing.rate / base.rate if base.rate else 1.0
                    checked = timing.digest == base.digest, timing.amount, timing.seconds
                    yield Figure(tasks[0].name, options.backend, options.threads, *rate, *checked)
                advance(1)

    def _loading_tasks(self, inputs: list[str], batches: list[PageBatch], options: Options) -> list[Task]:
        def read(_: int) -> tuple[float, Array]:
            lengths = np.concatenate(self._read(inputs, options, lambda batch: batch.ends - batch.starts))
            return float(lengths.sum()), lengths[: self.pages]

        def encode(amount: int) -> tuple[float, Array]:
            def one(number: int) -> Corpus:
                return encode_batch(batches[number], ["layout"], options)

            sets = [shard.tokens("layout") for shard in run_each(one, amount, options.threads)]
            return sum(map(_bytes, batches[:amount])), np.array(
                [each.hashes[each.values].sum() for each in sets]
            )

        return [
            Task("reading", "bytes", read, self.pages, self.pages),
            Task("encoding", "bytes", encode, len(batches), len(batches)),
        ]


def in_random_order(corpus: Corpus) -> Array:
    """So that any number of first pages is a fair sample."""
    return np.random.default_rng(0).permutation(corpus.usable)


def scoring_tasks(corpus: Corpus, options: Options) -> list[Task]:
    """For a corpus with every feature that describes templates."""
    rows, backend = in_random_order(corpus), choose_backend(options, "scores")
    side = max(2, min(len(rows), math.isqrt(options.memory_limit // 32)))

    def by(measure: str) -> Callable[[int], Scorer]:
        return lambda count: make_scorer(corpus, rows[:count], options.replace(measure=measure), backend)

    def clustering(_: int) -> tuple[float, Array]:
        where: dict[str, Any] = {"backend": options.backend, "devices": options.devices, "jobs": options.jobs}
        return len(rows), cluster(corpus, describe=False, **where).labels

    return [
        all_pairs("all-pairs Jaccard", by("style"), side),
        all_pairs("all-pairs LCS", by("structure"), side, np.diff(corpus.tokens("tags").offsets)[rows]),
        top_k(f"top {TOP}", by("layout"), len(rows)),
        Task("clustering", "pages", clustering, len(rows), len(rows)),
    ]


def dense_task(pages: PageArrays, options: Options) -> Task:
    """Generated sets, which no index can prune."""
    backend = choose_backend(options, "nearest")
    return top_k(f"dense top {TOP}", lambda _: backend.blend_scorer(pages, 0.0), len(pages.set_sizes))


def _bytes(batch: PageBatch) -> int:
    return int((batch.ends - batch.starts).sum())


@contextmanager
def _quietly() -> Iterator[None]:
    """The first reading has warned of the pages and counted them, and progress bars would take time."""
    log, token = logging.getLogger("pagekin"), watcher.set(lambda name, total: nullcontext(lambda done: None))
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with tallied():
            yield
    finally:
        log.setLevel(level)
        watcher.reset(token)
