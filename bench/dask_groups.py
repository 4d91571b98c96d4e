"""`cluster` or `extract` by host on a local Dask cluster, with a worker killed midway, beside one process."""

import subprocess
import tempfile
import threading
from pathlib import Path

import pandas as pd
import psutil
from distributed import Client, LocalCluster

from bench import crawls
from bench.harness import PAGEKIN, RESULTS, Report, parser, run_process
from tests.distributed.worker import start_worker

WORKERS = 3  # Of one thread each.


def usage_of(pid: int) -> tuple[int, float]:
    """Peak bytes and CPU seconds so far. Linux only."""
    peak = int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    return peak, sum(psutil.Process(pid).cpu_times()[:2])


class Watcher(threading.Thread):
    """Kills a worker once half of the files are shuffled, and notes how large the shuffle gets."""

    def __init__(self, folder: Path, files: int, victim: "subprocess.Popen[bytes]") -> None:
        super().__init__(daemon=True)
        self.folder, self.files, self.victim = folder, files, victim
        self.ended, self.shuffled = threading.Event(), 0
        self.usage: tuple[int, float] | None = None

    def run(self) -> None:
        while not self.ended.wait(0.2):
            try:
                sizes = [path.stat().st_size for path in self.folder.glob(".*/*.shuffle")]
            except FileNotFoundError:
                return
            self.shuffled = max(self.shuffled, sum(sizes))
            if not self.usage and 2 * sum(size > 100 for size in sizes) >= self.files:
                self.usage = usage_of(self.victim.pid)
                self.victim.kill()


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--inputs", type=Path, nargs="+", help="crawl files (default: generated ones)")
    options.add_argument("--command", choices=("cluster", "extract"), default="cluster")
    options.add_argument("--pages", type=int, default=200_000, help="of the generated crawl")
    given = options.parse_args()
    paths = given.inputs or crawls.write_crawl(
        RESULTS / "crawls", "zipf", 50_000 if given.quick else given.pages
    )
    report, job = (
        Report(f"dask_{given.command}"),
        [*PAGEKIN, given.command, *paths, "--group-by", "host", "--backend", "cpu"],
    )
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(n_workers=0, scheduler_port=0, silence_logs=50, **loopback) as cluster,
        Client(cluster) as client,
    ):
        folder, address = Path(scratch), cluster.scheduler_address
        workers = [start_worker(address) for _ in range(WORKERS)]
        try:
            client.wait_for_workers(WORKERS, timeout=120)
            alone = run_process([*job, "-o", folder / "alone.parquet"])
            (watcher := Watcher(folder, len(paths), workers[0])).start()
            together = run_process([*job, "-o", folder / "dataset", "--scheduler", address])
            watcher.ended.set()
            if not watcher.usage:
                raise SystemExit("the run ended before a worker was killed")
            peaks, seconds = zip(
                watcher.usage, *(usage_of(worker.pid) for worker in workers[1:]), strict=True
            )
        finally:
            for worker in workers:
                worker.kill()
        scheduler = usage_of(psutil.Process().pid)[0]
        rows, expected = pd.read_parquet(folder / "dataset"), pd.read_parquet(folder / "alone.parquet")
    report.figure(
        "rows equal one process's, with a worker killed", rows.equals(expected), at_least=1, pages=len(rows)
    )
    sizes = {
        "alone": alone.peak_bytes,
        "worker": max(peaks),
        "client": together.peak_bytes,
        "scheduler": scheduler,
    }
    share = max(*peaks, together.peak_bytes, scheduler) / alone.peak_bytes
    megabytes = {f"{name}_mb": round(size / 1e6) for name, size in sizes.items()}
    report.figure("largest peak of any process, over one process's", share, "x", at_most=0.5, **megabytes)
    times = {"seconds": together.seconds, "alone": alone.seconds}
    report.figure("workers' CPU time a page", 1e3 * sum(seconds) / len(rows), " ms", **times)
    report.figure("shuffle on disk, a page", watcher.shuffled / len(rows) / 1e3, " kB")


if __name__ == "__main__":
    main()
