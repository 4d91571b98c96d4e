"""The CUDA back end, and how one is opened."""

import importlib.util
from collections.abc import Sequence
from functools import cache

import numpy as np

from pagekin.engine.backends.base import MatrixDbscan
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.backends.cuda.devices import CupyDevice, Device, SimulatedDevice
from pagekin.engine.backends.cuda.fleet import SHARE_OF_FREE, Fleet
from pagekin.engine.backends.cuda.scorers import CudaBlendScorer, CudaVectorScorer
from pagekin.engine.backends.cuda.self_check import check_against_cpu
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Array, Int64s, UInt64s
from pagekin.kernels.cuda.launching import SIMULATED
from pagekin.kernels.pages import PageArrays

CHECK_OPTIONS = Options(jobs=1, memory=1 << 28)


class CudaBackend:
    name = "cuda"

    def __init__(self, devices: Sequence[Device], options: Options) -> None:
        self.devices, self.options = devices, options
        self.jobs, self.memory = options.threads, options.memory_limit
        self.description = "CUDA, " + " + ".join(device.name for device in devices)

    def blend_scorer(self, pages: PageArrays, weight: float) -> CudaBlendScorer:
        return CudaBlendScorer(
            Fleet(self.devices, pages, self.options.memory), weight, self.jobs, self.memory
        )

    def vector_scorer(self, planes: UInt64s) -> CudaVectorScorer:
        return CudaVectorScorer(self.devices, planes, self.options.memory, self.jobs, self.memory)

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
        except (ImportError, RuntimeError, MemoryError) as error:
            raise PagekinError(f"cuML failed ({error}); --solver stream gives the same clusters") from error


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
    return CudaBackend([_checked_device(number) for number in numbers], options)


@cache
def _checked_device(number: int) -> CupyDevice:
    device = CupyDevice(number)
    check_against_cpu(CudaBackend([device], CHECK_OPTIONS), CpuBackend(CHECK_OPTIONS))
    return device
