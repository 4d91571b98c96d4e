"""Spread calls to kernels over cores.

Kernels release the GIL, so plain threads do. Unlike Numba's own thread pool they balance uneven work,
let Ctrl-C through between pieces, and are safe to use from several callers at once.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

PIECES_A_THREAD = 32


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_ranges(
    work: Callable[[int, int], object], count: int, jobs: int, least: int = 1, most: int = 1 << 18
) -> None:
    """Call `work(start, stop)` on pieces that cover `range(count)`, of `least` to `most` items each."""
    size = max(least, min(most, -(-count // (jobs * PIECES_A_THREAD))))
    run_each(lambda piece: work(piece * size, min(count, (piece + 1) * size)), -(-count // size), jobs)


def run_each(work: Callable[[int], object], count: int, jobs: int) -> None:
    """Call `work(i)` for each `i` in `range(count)`, starting them in order."""
    pending, stopped = iter(range(count)), threading.Event()

    def drain() -> None:
        try:
            for index in pending:
                if stopped.is_set():
                    return
                work(index)
        except BaseException:
            stopped.set()
            raise

    if min(jobs, count) <= 1:
        return drain()
    with ThreadPoolExecutor(min(jobs, count), "pagekin") as pool:
        try:
            try:
                threads = [pool.submit(drain) for _ in range(min(jobs, count))]
            except RuntimeError as error:  # How Python says that a thread's stack did not fit.
                raise MemoryError(str(error)) from error
            for thread in threads:
                thread.result()
        finally:
            stopped.set()
