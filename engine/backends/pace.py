"""Cuts a stage's rows into slices, times them, and says where the next should run."""

import numpy as np

from pagekin.kernels.arrays import Int64s

LONG_SECONDS = 10.0  # A stage that would take the CPU longer starts the GPU.
SLICE_SECONDS = 0.5
WINDOW_SECONDS = 0.2  # Shorter times are added up, as they are mostly overhead and noise.
WINDOWS = 3  # Before a rate is believed.
GROWTH = 4
FIRST_PAIRS = 1 << 16


class Meter:
    """The rate of one back end, in pairs a second."""

    def __init__(self) -> None:
        self.slice_pairs = float(FIRST_PAIRS)
        self._rates: list[float] = []
        self._pairs = self._seconds = 0.0

    @property
    def rate(self) -> float | None:
        """The better of the last two windows, as any one may have compiled, uploaded or built an index."""
        return max(self._rates[-2:]) if len(self._rates) >= WINDOWS else None

    def add(self, pairs: int, seconds: float) -> None:
        self._pairs, self._seconds = self._pairs + pairs, self._seconds + seconds
        if self._seconds >= WINDOW_SECONDS:
            self._rates = [*self._rates[-WINDOWS:], self._pairs / self._seconds]
            self._pairs = self._seconds = 0.0
        if seconds > SLICE_SECONDS or pairs >= self.slice_pairs:  # A stage's last slice may be any size.
            self.slice_pairs = pairs * min(GROWTH, SLICE_SECONDS / max(seconds, 1e-9))


class Pace:
    """One kind of stage. Its calls add up, so that many short ones count as one that is long."""

    def __init__(self) -> None:
        self.cpu, self.gpu, self.pairs = Meter(), Meter(), 0

    def is_long(self, pairs_left: int) -> bool:
        return self.cpu.rate is not None and self.pairs + pairs_left > LONG_SECONDS * self.cpu.rate

    @property
    def gain(self) -> float | None:
        """The GPU's rate over the CPU's, once both are known."""
        return None if self.cpu.rate is None or self.gpu.rate is None else self.gpu.rate / self.cpu.rate


def slice_end(ends: Int64s, start: int, meter: Meter, least_rows: int) -> int:
    """`ends` has the pairs before each row, and then all of them."""
    stop = int(np.searchsorted(ends, ends[start] + meter.slice_pairs))
    return min(len(ends) - 1, max(stop, start + least_rows))
