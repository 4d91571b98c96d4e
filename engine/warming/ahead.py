"""A first run's compiling, shared among processes, as Numba compiles one kernel at a time in each.

They are plain commands. `multiprocessing` would run a script with no main guard again, and refuses to start
in a Dask worker. A kernel that they fail to compile is compiled when it is called, as any other is.
"""

import hashlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name

from pagekin._kernel_cache import announce_compiling, cache_root, fingerprint, read_entry, write_entry
from pagekin.engine.settings.progress import stage
from pagekin.engine.warming.kernel_list import kernels_of

MOST_HELPERS = 4  # The scanner alone takes as long as all the rest would on this many.


def compile_ahead(parts: Iterable[str], jobs: int, check: Callable[[], object]) -> None:
    """`parts` are keys of kernel_list.json. `check` raises what would end the job, before the wait."""
    marks = {part: _mark(part) for part in parts}
    missing = [part for part, mark in marks.items() if read_entry(mark) is None]
    # Without file locks each helper would compile everything, and an embedding program is no interpreter.
    is_python = os.path.basename(sys.executable or "").lower().startswith("python")
    if not missing or sys.platform == "win32" or not is_python or numba.config.DISABLE_JIT:
        return
    check()
    announce_compiling()
    with stage("compile", len(kernels_of(missing))) as advance, suppress(OSError):
        _run_helpers(missing, min(jobs, MOST_HELPERS), advance)
    for part in missing:
        write_entry(marks[part], b"")


def _mark(part: str) -> str:
    """Names an entry that says that the part, as its sources now are, needs no more compiling."""
    modules = dict.fromkeys(kernel.module for kernel in kernels_of([part]))
    sources = " ".join([*map(fingerprint, modules), sys.implementation.cache_tag, get_host_cpu_name()])
    return f"ready/{part}-{hashlib.sha256(sources.encode()).hexdigest()[:16]}"


def _run_helpers(parts: list[str], count: int, advance: Callable[[int], None]) -> None:
    settings = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PAGEKIN_CACHE_DIR": str(cache_root())}
    settings["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads would spin.
    command = [sys.executable, "-P", "-m", "pagekin.engine.warming.helper", *parts]
    reading, writing = os.pipe()
    with ExitStack() as stack, open(reading) as reports:
        with open(writing, "w") as sink:
            for _ in range(count):
                # A helper ends when its input does, and so with this process, however that ends.
                streams: dict[str, Any] = {
                    "stdin": subprocess.PIPE,
                    "stdout": sink,
                    "stderr": subprocess.DEVNULL,
                }
                helper = subprocess.Popen(command, env=settings, start_new_session=True, **streams)
                stack.enter_context(helper)
                stack.callback(helper.kill)
        done = set()
        for name in reports:
            advance(name not in done)
            done.add(name)
