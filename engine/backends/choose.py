"""Pick where kernels run."""

import ctypes
import importlib.util
import os
import sys

from pagekin.engine.backends.base import Backend
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.measures import MEASURES
from pagekin.engine.settings.options import Options

HOW_TO_INSTALL = (
    'It needs an NVIDIA GPU, its driver, and pip install ".[cuda13]" in a clone of pagekin '
    '(".[cuda12]" for a driver older than 580)'
)
PACKAGES = {"numba_cuda": "numba-cuda", "cupy": "CuPy"}


class NoGpuError(PagekinError):
    """Says, in a few words, why no GPU can be used."""


def choose_backend(options: Options) -> Backend:
    if options.backend == "cpu":
        return CpuBackend(options)
    if not MEASURES[options.measure].on_gpu:
        return _cpu(options, f"the measure {options.measure} has no GPU kernel")
    # Naming devices asks for a GPU as plainly as naming the back end does.
    insists = options.backend == "cuda" or options.devices is not None
    if not insists and simulating():
        return _cpu(options, "the CUDA simulator runs only with --backend cuda")
    try:
        return open_gpu(options)
    except NoGpuError as reason:
        if insists:
            raise PagekinError(f"the cuda back end cannot run: {reason}. {HOW_TO_INSTALL}") from reason
        return _cpu(options, f"no GPU: {reason}")


def open_gpu(options: Options) -> Backend:
    """A CUDA back end that has passed its self-check. Without a driver, nothing of CUDA is imported."""
    if not simulating() and not driver_is_installed():
        raise NoGpuError("no NVIDIA driver is installed")
    for module, package in PACKAGES.items():
        if not importlib.util.find_spec(module) and not (simulating() and module == "cupy"):
            raise NoGpuError(f"{package} is not installed")
    try:
        from pagekin.engine.backends.cuda.backend import open_devices

        return open_devices(options)
    except UsageError:
        raise
    except Exception as error:  # Drivers, compilers and their bindings fail in too many ways to list.
        said = str(error).strip().partition("\n")[0].rstrip(".")
        raise NoGpuError(
            said if isinstance(error, PagekinError) else f"{type(error).__name__}: {said}"
        ) from error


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
