"""The default job: its first run, its speed beside lxml's bare parse, its memory and its share of the GIL."""

import io
import json
import random
import shutil
import subprocess
import tarfile
import tempfile
import time
import zipfile
from collections import Counter
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import orjson
import zstandard
from isal import igzip

import pagekin
from bench import crawls, peers
from bench.harness import (
    PAGEKIN,
    RESULTS,
    ROOT,
    Report,
    in_turns,
    page_sets,
    parser,
    read_pages,
    require,
    run_process,
)
from bench.reading import warc_records
from pagekin.engine.api import cluster
from pagekin.engine.encoding.packing import PackingSets
from pagekin.engine.files.tables import write_table

PARTS = ("first-run", "speed", "types")
PROFILED_PARTS = ("gil", "cores")  # They need py-spy, and the right to trace a process.
FORMATS = ("warc.gz", "warc.zst", "jsonl", "zip", "tar")
ARCHIVES = ("zip", "tar")
SAMPLES_A_SECOND = 500
CORES_PROJECTED = 16


def command(inputs: list[Path], *flags: object) -> list[object]:
    return [*PAGEKIN, "cluster", *inputs, "--backend", "cpu", "-o", RESULTS / "clusters.csv", *flags]


def first_run(report: Report) -> None:
    for name in ("cluster", "extract"):
        with tempfile.TemporaryDirectory() as folder:
            job = [*PAGEKIN, name, ROOT / "examples" / "crawl.jsonl", "-o", Path(folder, "rows.csv")]
            done = run_process(["env", f"PAGEKIN_CACHE_DIR={folder}", *job])
        report.figure(f"first {name}, on the example crawl", done.seconds, " s", at_most=15)


@cache
def real_pages() -> list[dict[str, Any]]:
    pages = [page | {"url": page["url"] or ""} for each in page_sets() for page in read_pages(each)]
    random.Random(0).shuffle(pages)
    return pages


def real_crawl(root: Path, name: str) -> Path:
    """All the page sets, shuffled, as one file that is kept for the next run. Archives hold a quarter."""
    if (path := root / name).exists():
        return path
    pages = real_pages()
    files = ((f"{number}.html", page["html"].encode()) for number, page in enumerate(pages[::4]))
    partial_path = path.with_name("partial")
    if name.endswith(".zip"):
        with zipfile.ZipFile(partial_path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for file, content in files:
                archive.writestr(file, content)
    elif name.endswith(".tar"):
        with tarfile.open(partial_path, "w") as tar:
            for file, content in files:
                (entry := tarfile.TarInfo(file)).size = len(content)
                tar.addfile(entry, io.BytesIO(content))
    elif name.endswith(".jsonl"):
        lines = ({key: page[key] for key in ("id", "url", "html")} for page in pages)
        partial_path.write_bytes(b"".join(orjson.dumps(line) + b"\n" for line in lines))
    else:
        pack = igzip.compress if name.endswith(".gz") else zstandard.compress
        partial_path.write_bytes(b"".join(map(pack, warc_records(pages))))
    return partial_path.rename(path)


def against_lxml(report: Report, paths: list[Path], pages: list[bytes], rounds: int) -> None:
    """Each path holds these pages. lxml has them in memory already, and only parses them, on all cores."""
    lxml_seconds = peers.lxml_seconds(pages)  # Once, as it takes longer than all our rounds.
    ours = map(min, in_turns([partial(run_process, command([path])) for path in paths], rounds))
    sizes = {"pages": len(pages), "html_mb": round(sum(map(len, pages)) / 1e6)}
    for path, run in zip(paths, ours, strict=True):
        details = {"seconds": run.seconds, "lxml": lxml_seconds, "peak_mb": round(run.peak_bytes / 1e6)}
        speed = lxml_seconds / run.seconds
        report.figure(f"{path.name}: speed over lxml's bare parse", speed, "x", **details, **sizes)


def speed(report: Report, root: Path, site: list[Path], rounds: int) -> None:
    pages = [page["html"].encode() for page in real_pages()]
    paths = {name: real_crawl(root, f"real.{name}") for name in FORMATS}
    against_lxml(report, [paths[name] for name in FORMATS if name not in ARCHIVES], pages, rounds)
    against_lxml(report, [paths[name] for name in ARCHIVES], pages[::4], rounds)
    for folder in site:
        against_lxml(report, [folder], [path.read_bytes() for path in folder.rglob("*.html")], rounds)


def gil_share(paths: list[Path]) -> float:
    """On one thread, so that none waits. Importing and loading kernels count on neither side."""
    if not (py_spy := shutil.which("py-spy")):
        raise SystemExit("The share of the GIL needs py-spy.")
    with tempfile.TemporaryDirectory() as folder:
        options = "--gil", "--nonblocking", "-r", SAMPLES_A_SECOND, "-f", "raw", "-o", Path(folder, "samples")
        started = time.perf_counter()
        words = [py_spy, "record", *options, "--", *command(paths, "--jobs", 1)]
        done = subprocess.run(list(map(str, words)), capture_output=True, cwd=ROOT)
        total = (time.perf_counter() - started) * SAMPLES_A_SECOND
        require(
            b"Time: " in done.stderr + done.stdout, "the profiled command runs to its end"
        )  # py-spy's status varies.
        lines = Path(folder, "samples").read_text(errors="replace").splitlines()
    stacks = [parts for line in lines if (parts := line.rpartition(" "))[2].isdigit()]
    starting = sum(int(count) for stack, _, count in stacks if "_find_and_load" in stack or "numba/" in stack)
    return (sum(int(count) for _, _, count in stacks) - starting) / (total - starting)


def many_cores(report: Report, name: str, paths: list[Path]) -> None:
    """A projection from the CPU time of a warm job's threads.

    Reading is a pipeline, as slow as its slowest part: the threads that encode, the one that merges,
    the one that pools tokens, or the GIL. After it, all that the calling thread does counts as serial.
    """
    own, every = Counter[str](), Counter[str]()

    def timed(part, call):
        def timing(*arguments, **named):
            started = time.thread_time(), time.process_time()
            result = call(*arguments, **named)
            own[part] += time.thread_time() - started[0]
            every[part] += time.process_time() - started[1]
            return result

        return timing

    def job():
        result = pagekin.cluster(paths, describe=False, backend="cpu", jobs=2)
        write_table(result.columns(), RESULTS / "clusters.csv")
        result.summary()

    job()
    with (
        patch.object(cluster, "load_corpus", timed("read", cluster.load_corpus)),
        patch.object(PackingSets, "_pool", timed("pool", PackingSets._pool)),
    ):
        timed("job", job)()
    parts = {
        "encoding": every["read"] / CORES_PROJECTED,
        "merging": own["read"],
        "pooling": own["pool"],
        "gil": gil_share(paths) * every["read"],
    }
    serial = own["job"] - own["read"]
    seconds = max(parts.values()) + serial + (every["job"] - every["read"] - serial) / CORES_PROJECTED
    details = {**parts, "serial_after": serial, "one_core": every["job"]}
    report.figure(f"{name}: projected gain on 16 cores", every["job"] / seconds, "x", at_least=10, **details)


def page_types(report: Report, root: Path, sizes: list[int]) -> None:
    peaks = []
    run_process(command(crawls.write_crawl(root, "zipf", 20_000)))  # Compiles what only large crawls use.
    for size in sizes:
        paths, stats = crawls.write_crawl(root, "zipf", size), RESULTS / "stats.json"
        flags = ("--measure", "layout"), ("--stats", stats)
        layout, default = (run_process(command(paths, *each)) for each in flags)
        details = {"seconds": default.seconds, **json.loads(stats.read_text())["seconds"]}
        ratio = default.seconds / layout.seconds
        report.figure(f"{size:,} pages: time over --measure layout", ratio, "x", at_most=1.25, **details)
        peaks.append(default.peak_bytes)
    growth = (peaks[-1] - peaks[0]) / (sizes[-1] - sizes[0]) / 1024
    report.figure("peak memory of a further page", growth, " KiB", at_most=3, peak_mb=round(peaks[-1] / 1e6))


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS + PROFILED_PARTS, default=PARTS)
    options.add_argument("--site", type=Path, default=Path("/usr/share/doc/rust-doc/html"), help="a folder")
    options.add_argument("--crawls", type=Path, default=RESULTS / "crawls", help="where crawls are kept")
    options.add_argument("--sizes", type=int, nargs=2, default=[50_000, 200_000], help="of generated crawls")
    given = options.parse_args()
    report, root, rounds = Report("default_job"), given.crawls, 2 if given.quick else 3
    root.mkdir(parents=True, exist_ok=True)
    RESULTS.mkdir(exist_ok=True)
    site = [given.site] if given.site.is_dir() else []
    if "first-run" in given.parts:
        first_run(report)
    if "speed" in given.parts:
        speed(report, root, site, rounds)
    if "gil" in given.parts:
        for path in (real_crawl(root, "real.warc.gz"), real_crawl(root, "real.jsonl"), *site):
            report.figure(f"{path.name}: holding the GIL", 100 * gil_share([path]), "%", at_most=5)
    if "cores" in given.parts:
        generated = crawls.write_crawl(root, "zipf", 10_000 if given.quick else 100_000)
        many_cores(report, "generated", generated)
        for path in (real_crawl(root, "real.warc.gz"), *site):
            many_cores(report, path.name, [path])
    if "types" in given.parts:
        page_types(report, root, [10_000, 50_000] if given.quick else given.sizes)


if __name__ == "__main__":
    main()
