"""Pick where kernels run."""

import ctypes
import importlib.util
import os
import sys
import threading
from collections.abc import Callable

from pagekin.engine.backends.base import Backend, GpuBackend, first_line
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.measures import MEASURES
from pagekin.engine.settings.options import Options

HOW_TO_INSTALL = (
    'It needs an NVIDIA GPU, its driver, and pip install ".[cuda13]" in a clone of pagekin '
    '(".[cuda12]" for a driver older than 580)'
)
PACKAGES = {"numba_cuda": "numba-cuda", "cupy": "CuPy"}
JOB_OF_ALGORITHM = {"dbscan": "search", "snn": "near", "hierarchical": "scores"}
FORCED_START_SECONDS = 0.5  # By then a mistake in the inputs has ended the run.


class NoGpuError(PagekinError):
    """Says, in a few words, why no GPU can be used."""


def choose_backend(options: Options, job: str | None = None) -> Backend:
    """`job` is what will be asked of the scorer, if not what `options` cluster by.

    Call this before reading the pages: a GPU that was asked for gets ready meanwhile.
    """
    if options.backend == "cpu":
        return CpuBackend(options)
    if not MEASURES[options.measure].on_gpu:
        return _cpu(options, f"the measure {options.measure} has no GPU kernel")
    # Naming devices asks for a GPU as plainly as naming the back end does.
    if options.backend == "cuda" or options.devices is not None:
        try:
            gpu = open_gpu(options)
        except NoGpuError as reason:
            raise PagekinError(f"the cuda back end cannot run: {reason}. {HOW_TO_INSTALL}") from reason
        _after(FORCED_START_SECONDS, lambda: gpu.prepare(job or JOB_OF_ALGORITHM[options.algorithm]))
        return gpu
    if simulating():
        return _cpu(options, "the CUDA simulator runs only with --backend cuda")
    if missing := _missing_part():
        return _cpu(options, f"no GPU: {missing}")
    from pagekin.engine.backends.auto import AutoBackend

    return AutoBackend(options, lambda: open_gpu(options))


def open_gpu(options: Options) -> GpuBackend:
    """A CUDA back end, which checks each job before it first does it."""
    if missing := _missing_part():
        raise NoGpuError(missing)
    try:
        from pagekin.engine.backends.cuda.backend import open_devices

        return open_devices(options)
    except UsageError:
        raise
    except Exception as error:  # Drivers, compilers and their bindings fail in too many ways to list.
        raise NoGpuError(first_line(error)) from error


def _missing_part() -> str | None:
    """Imports nothing of CUDA."""
    if not simulating() and not driver_is_installed():
        return "no NVIDIA driver is installed"
    for module, package in PACKAGES.items():
        if not importlib.util.find_spec(module) and not (simulating() and module == "cupy"):
            return f"{package} is not installed"
    return None


def _after(seconds: float, work: Callable[[], object]) -> None:
    """On a thread of its own. Once begun it is waited for, as ending while it compiles may crash."""

    def begin() -> None:
        if threading.main_thread().is_alive():
            threading.Thread(target=work, name="pagekin", daemon=False).start()

    timer = threading.Timer(seconds, begin)
    timer.daemon = True
    timer.start()


def simulating() -> bool:
    return os.environ.get("NUMBA_ENABLE_CUDASIM", "").strip().lstrip("0").isdigit()


def driver_is_installed() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _cpu(options: Options, why: str) -> Backend:
    backend = CpuBackend(options)
    backend.description += f" ({why})"
    return backend
