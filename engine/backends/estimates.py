"""What a stage would take on the CPU and on a GPU.

The CPU's rates are on the fast side of what one recent core does. The GPU's are not measured: they are a
fifth of the aims for an H100, or less, so that `auto` stays on the CPU wherever the gain is in doubt.
"""

from collections.abc import Mapping
from typing import NamedTuple

CPU_CELLS = 2.5e11  # Of LCS, a second on one thread; and so on.
CPU_ALIGNED = 2e6
CPU_PAIRS = 5e8
GPU_CELLS = 1e13
GPU_SET_PAIRS = 2e10
GPU_BOUNDED_PAIRS = 2e9  # Where tags are counted too.
GPU_BYTES = 1e9  # Copied either way, and handled by the host.
GPU_START_SECONDS = 30.0  # Imports, compiling on a first run, and the self-check.
LEAST_GAIN = 2
LEAST_SECONDS = 0.1  # A stage that cannot gain more is not worth estimating.
ROWS_A_SAMPLED = 128  # So that an estimate adds under 1% to a stage.


class Estimate(NamedTuple):
    cpu_seconds: float
    gpu_seconds: float

    @property
    def gain(self) -> float:
        """The seconds that a running GPU would save, even if it took `LEAST_GAIN` times as long."""
        return self.cpu_seconds - LEAST_GAIN * self.gpu_seconds


def cpu_seconds(work: Mapping[str, float], threads: int) -> float:
    """For the counters of a scorer."""
    free = "ruled out by index", "cells aligned"
    pairs = sum(count for name, count in work.items() if name not in free)
    aligning = max(work.get("cells aligned", 0) / CPU_CELLS, work.get("pairs aligned", 0) / CPU_ALIGNED)
    return (pairs / CPU_PAIRS + aligning) / threads


def gpu_seconds(pairs: float, cells: float, copied_bytes: float) -> float:
    """A GPU multiplies every pair of a block, and aligns those that their bounds leave."""
    return (
        pairs / (GPU_BOUNDED_PAIRS if cells else GPU_SET_PAIRS) + cells / GPU_CELLS + copied_bytes / GPU_BYTES
    )
