"""Pick where kernels run."""

import ctypes
import os
import sys

from pagekin.engine.backends.base import Backend
from pagekin.engine.errors import PagekinError
from pagekin.engine.measures.table import MEASURES
from pagekin.engine.options import Options

HOW_TO_INSTALL = 'in a clone of pagekin, run: pip install ".[cuda13]" (or ".[cuda12]" for a driver before 580)'


class NoGpuError(PagekinError):
    """Says, in a few words, why no GPU can be used."""


def choose_backend(options: Options) -> Backend:
    if options.backend == "cpu":
        return _cpu(options, None)
    # Naming devices asks for a GPU as plainly as naming the back end does.
    needs_gpu = options.backend == "cuda" or options.devices is not None
    on_gpu = MEASURES[options.measure].on_gpu
    try:
        if needs_gpu or on_gpu:
            gpu = open_gpu(options)
            if on_gpu:
                return gpu
    except NoGpuError as reason:
        if needs_gpu:
            advice = f"it needs an NVIDIA GPU, its driver and the CUDA packages; {HOW_TO_INSTALL}"
            raise PagekinError(f"the cuda back end cannot run: {reason}. It{advice[2:]}") from None
        return _cpu(options, f"no GPU: {reason}")
    return _cpu(options, f"the measure {options.measure} has no GPU kernel")


def open_gpu(options: Options) -> Backend:
    """A CUDA back end that has passed its self-check. Without a driver, nothing of CUDA is imported."""
    if not simulating() and not driver_is_installed():
        raise NoGpuError("no NVIDIA driver is installed")
    raise NoGpuError("the CUDA kernels are not built yet")


def simulating() -> bool:
    return os.environ.get("NUMBA_ENABLE_CUDASIM", "0").strip() not in ("", "0")


def driver_is_installed() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def _cpu(options: Options, why: str | None) -> Backend:
    from pagekin.engine.backends.cpu import CpuBackend

    cores = f"{options.threads} core{'s' * (options.threads != 1)}"
    return CpuBackend(options, why and f"CPU, {cores} ({why})")
