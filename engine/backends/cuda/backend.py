"""The CUDA back end, and how one is opened."""

import importlib.util
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial

import numpy as np

from pagekin.engine.backends.base import MatrixDbscan, first_line
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.backends.cuda.devices import CupyDevice, Device, SimulatedDevice
from pagekin.engine.backends.cuda.fleet import SHARE_OF_FREE, Fleet
from pagekin.engine.backends.cuda.scorers import CudaBlendScorer, CudaVectorScorer, vectors_as_pages
from pagekin.engine.backends.cuda.self_check import JOBS_OF_KIND, check_against_cpu
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Array, Int64s, UInt64s
from pagekin.kernels.cuda.launching import SIMULATED
from pagekin.kernels.pages import PageArrays

CHECK_OPTIONS = Options(jobs=1, memory=1 << 28)

_checking = threading.Lock()
_passed: set[tuple[Device, str, str]] = set()


class CudaBackend:
    name = "cuda"

    def __init__(self, devices: Sequence[Device], options: Options, checks: bool = False) -> None:
        """With `checks`, each device must pass the self-check of a job before it first does it."""
        self.devices, self.options, self.checks = devices, options, checks
        self.jobs, self.memory = options.threads, options.memory_limit
        self.description = "CUDA, " + " + ".join(device.name for device in devices)

    def blend_scorer(self, pages: PageArrays, weight: float) -> CudaBlendScorer:
        check = partial(self._check, "sequences" if weight else "sets")
        return CudaBlendScorer(
            Fleet(self.devices, pages, self.options.memory), weight, self.jobs, self.memory, check
        )

    def vector_scorer(self, planes: UInt64s) -> CudaVectorScorer:
        fleet = Fleet(self.devices, vectors_as_pages(planes), self.options.memory)
        return CudaVectorScorer(fleet, self.jobs, self.memory, partial(self._check, "vectors"))

    def prepare(self, job: str) -> None:
        kind = "sequences" if self.options.sequence_weight else "sets"
        with suppress(PagekinError):
            self._check("vectors" if self.options.measure == "vector" else kind, job)

    def check_every_job(self) -> None:
        for kind, jobs in JOBS_OF_KIND.items():
            for job in jobs:
                self._check(kind, job)

    def _check(self, kind: str, job: str) -> None:
        for device in self.devices if self.checks else ():
            with _checking:
                if (device, kind, job) not in _passed:
                    _check(device, kind, job)
                    _passed.add((device, kind, job))

    def matrix_dbscan(self) -> tuple[str, MatrixDbscan, int]:
        if not isinstance(self.devices[0], CupyDevice) or not importlib.util.find_spec("cuml"):
            return CpuBackend(self.options).matrix_dbscan()
        with self.devices[0].active():
            free = int(SHARE_OF_FREE * self.devices[0].free_bytes())
        return "cuML", self._cuml_dbscan, min(free, self.memory)

    def _cuml_dbscan(self, distances: Array, weights: Int64s, min_samples: int) -> Array:
        import cupy

        try:
            from cuml.cluster import DBSCAN

            with cupy.cuda.Device(getattr(self.devices[0], "number", 0)):
                solver = DBSCAN(
                    eps=0.5, min_samples=min_samples, metric="precomputed", calc_core_sample_indices=False
                )
                # cuML sums weights in float32, and a page's weight past min_samples changes nothing.
                capped = np.minimum(weights, min_samples).astype(np.float32)
                return np.asarray(cupy.asnumpy(solver.fit_predict(distances, sample_weight=capped)))
        except (
            Exception
        ) as error:  # Importing it loads a dozen native libraries, and each fails in its own way.
            message = (
                f"cuML cannot run ({first_line(error)}); --solver stream gives the same clusters without it"
            )
            raise PagekinError(message) from error


def open_devices(options: Options) -> CudaBackend:
    if SIMULATED:  # The self-check would take it minutes.
        return CudaBackend([SimulatedDevice() for _ in dict.fromkeys(options.devices or (0,))], options)
    import cupy

    count = cupy.cuda.runtime.getDeviceCount()
    numbers = dict.fromkeys(options.devices or (0,))
    if not count:
        raise PagekinError("the driver sees no GPU")
    for number in numbers:
        if number not in range(count):
            raise UsageError(f"there is no GPU {number}; the GPUs here are numbered from 0 to {count - 1}")
    return CudaBackend([_device(number) for number in numbers], options, checks=True)


@cache
def _device(number: int) -> CupyDevice:
    return CupyDevice(number)


def _check(device: Device, kind: str, job: str) -> None:
    try:
        check_against_cpu(CudaBackend([device], CHECK_OPTIONS), CpuBackend(CHECK_OPTIONS), kind, job)
    except (PagekinError, InterruptedError):
        raise
    except Exception as error:  # Compilers and their bindings fail in too many ways to list.
        raise PagekinError(
            f"the GPU's kernels cannot run ({first_line(error)}); try --backend cpu"
        ) from error
