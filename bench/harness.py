"""What the benchmarks share: data, timers, and a record of each figure beside its target."""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from pagekin.engine.benchmark.hardware import describe_cpu

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("PAGEKIN_DATA", ROOT.parent / "shared" / "data"))
RESULTS = ROOT / "bench" / "results"
TEMPLATE_SETS = (
    *("forums", "blogs", "swde", "recipes"),
    *("stackoverflow", "page-compare", "zh-statsgov", "ru-kinopoisk"),
)
PAGEKIN = (sys.executable, "-m", "pagekin")


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--quick", action="store_true", help="small inputs, for a rough figure in seconds")
    return made


def choose_cache_if_bare() -> None:
    """A GPU machine may have only what the kernels need, which cannot name the user's cache folder."""
    if not importlib.util.find_spec("platformdirs"):
        os.environ.setdefault("PAGEKIN_CACHE_DIR", str(RESULTS / "kernels"))


def page_sets() -> list[Path]:
    paths = sorted(path for path in DATA.glob("*.jsonl.zst") if "-answers." not in path.name)  # No pages.
    if not paths:
        raise SystemExit(f"no page sets in {DATA}; set PAGEKIN_DATA to the folder of evaluation data")
    return paths


def read_pages(path: Path) -> list[dict[str, Any]]:
    import zstandard

    with zstandard.open(path, "rt", encoding="utf-8", newline="\n") as file:
        return [json.loads(line) for line in file]


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of several runs, as noise only ever adds."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def in_turns(works: Sequence[Callable[[], Any]], rounds: int) -> list[tuple[Any, ...]]:
    """Each one's results. They take turns, so that a change in the machine's speed falls on all alike."""
    return list(zip(*([work() for work in works] for _ in range(rounds)), strict=True))


def best_in_turns(works: Iterable[Callable[[], object]], rounds: int) -> list[float]:
    return list(map(min, in_turns([partial(best_seconds, work, 1) for work in works], rounds)))


class Process(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


def run_process(command: Sequence[object], cores: int | None = None) -> Process:
    """Wall time, peak memory and both output streams of one process, which must succeed."""
    import psutil

    # An installed package has its bytecode; under this setting a checkout would compile it on every run.
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, cwd=ROOT, env=settings
        )
        if cores:
            psutil.Process(child.pid).cpu_affinity(psutil.Process().cpu_affinity()[:cores])
        with ThreadPoolExecutor(1) as watcher:
            peak = watcher.submit(peak_bytes, child)
            child.wait()
            seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    if child.returncode:
        raise SystemExit(f"{command} failed:\n{text}")
    return Process(seconds, peak.result(), text)


def peak_bytes(child: "subprocess.Popen[bytes]") -> int:
    """The child's high-water mark, or the most that it held together with its own children.

    Its rusage would count this process's memory at the fork.
    """
    import psutil

    status, peak = Path(f"/proc/{child.pid}/status"), 0
    for tick in takewhile(lambda _: child.returncode is None, count()):
        with suppress(IndexError, OSError, psutil.Error):  # It has just ended.
            if status.exists():
                peak = max(peak, int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024)
            else:
                peak = max(peak, psutil.Process(child.pid).memory_info().rss)
            if tick % 8 == 7 and (helpers := psutil.Process(child.pid).children(recursive=True)):
                held = (each.memory_full_info() for each in (psutil.Process(child.pid), *helpers))
                peak = max(
                    peak, sum(getattr(each, "pss", each.uss) for each in held)
                )  # Shared pages count once.
        time.sleep(0.025)  # More often would take a share of the cores that are being timed.
    return peak


def require(is_so: object, claim: str) -> None:
    """Ends a benchmark whose run was not what its figure would say."""
    if not is_so:
        raise SystemExit(f"the benchmark assumes that {claim}, and that is not so")


def best_process(command: Sequence[object], repeats: int = 3) -> Process:
    return min(run_process(command) for _ in range(repeats))


class Report:
    """Prints figures as they come, and keeps them in bench/results/<name>.json."""

    def __init__(self, name: str, path: Path | None = None) -> None:
        self.path = path or RESULTS / f"{name}.json"
        self.figures: list[dict[str, Any]] = []
        print(f"\n== {name} ({describe_cpu()})", flush=True)

    def figure(
        self,
        what: str,
        value: float,
        unit: str = "",
        *,
        at_least: float | None = None,
        at_most: float | None = None,
        **details: object,
    ) -> None:
        verdict = ""
        if at_least is not None:
            verdict = f"  [at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}]"
        if at_most is not None:
            verdict = f"  [at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}]"
        shown = ", ".join(f"{k} {v:.3g}" if isinstance(v, float) else f"{k} {v}" for k, v in details.items())
        print(f"{what}: {value:.4g}{unit}{verdict}{f'  ({shown})' if shown else ''}", flush=True)
        targets = {"at_least": at_least, "at_most": at_most}
        self.figures.append({"what": what, "value": value, "unit": unit, **targets, **details})
        self.path.parent.mkdir(parents=True, exist_ok=True)
        record = {"hardware": describe_cpu(), "figures": self.figures}
        self.path.write_text(json.dumps(record, indent=1, default=float))
