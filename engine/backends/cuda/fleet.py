"""Spreads work over devices, and over slabs of the corpus when it does not fit one."""

import gc
import logging
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from pagekin.engine.backends.cuda.devices import Device
from pagekin.engine.backends.cuda.window import Window, page_bytes
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import format_size
from pagekin.kernels.arrays import Array, offsets_of
from pagekin.kernels.pages import PageArrays
from pagekin.kernels.threads import in_background, run_each

T = TypeVar("T")

LEAST_BUDGET = 1 << 20  # Under this, the number of pairs of slabs would explode.
SHARE_OF_FREE = 0.8


class Job(NamedTuple):
    """The work between two slabs (`first <= second`), or one of `parts` shares of it."""

    first: int
    second: int
    part: int = 0
    parts: int = 1


class Fleet:
    """Half of each device's budget holds pages: all of them, or two slabs in use and two on their way."""

    def __init__(self, devices: Sequence[Device], pages: PageArrays, memory: int | None) -> None:
        self.devices, self.pages = devices, pages
        self._ends = offsets_of(page_bytes(pages))
        self._busy = threading.Lock()
        self._resident: list[Future[Window]] = []
        self._plan(min(memory or 1 << 62, self._free_bytes()))

    def slab_of(self, pages: Array) -> Array:
        return np.searchsorted(self._cuts, pages, "right") - 1

    def split(self, pages: Array) -> list[Array]:
        """For each slab, the places in `pages` that fall in it, in order."""
        if len(self.slabs) == 1:
            return [np.arange(len(pages))]
        slabs = self.slab_of(pages)
        order = np.argsort(slabs, kind="stable")
        return np.split(order, np.searchsorted(slabs[order], np.arange(1, len(self.slabs))))

    def shrinking(self, attempt: Callable[[], T]) -> T:
        """Calls `attempt`, which visits slabs, again with half the budget whenever memory runs out."""
        with self._busy:
            while True:
                try:
                    return attempt()
                except MemoryError:
                    if self.budget <= LEAST_BUDGET:
                        message = "the GPU is out of memory, even for the smallest tiles; try --backend cpu"
                        raise PagekinError(message) from None
                # Outside the handler, whose traceback keeps the attempt's arrays alive.
                wait(self._resident)
                self._resident = []
                gc.collect()  # A failed upload and its traceback hold each other.
                self._plan(min(self.budget // 2, self._free_bytes()))
                message = "The GPU ran out of memory; going on within %s."
                logging.getLogger("pagekin").info(message, format_size(self.budget))

    def visit(self, slab_pairs: Iterable[tuple[int, int]], work: Callable[[Window, Job], None]) -> None:
        """Calls `work` for each pair of slabs, on a thread for each device. Pairs are drawn as needed."""
        count, pending, drawing = len(self.devices), iter(slab_pairs), threading.Lock()
        if self._resident:
            if next(pending, None) is not None:
                run_each(lambda part: _run(work, self._resident[part], Job(0, 0, part, count)), count, count)
            return
        failed = threading.Event()

        def serve(number: int) -> None:
            """The next pair is uploaded while the device works on this one."""
            current: tuple[Future[Window], Job] | None = None
            upload = None
            try:
                while not failed.is_set():
                    with drawing:
                        pair = next(pending, None)
                    if pair is not None:
                        upload = in_background(partial(self._upload, self.devices[number], *pair), upload)
                    if current:
                        _run(work, *current)
                    if pair is None or upload is None:
                        return
                    current = upload, Job(*pair)
            except BaseException:
                failed.set()
                raise
            finally:
                wait([upload] if upload else [])

        run_each(serve, count, count)

    def _plan(self, budget: int) -> None:
        self.budget = max(budget, LEAST_BUDGET)
        size = len(self._ends) - 1
        room = self.budget // (2 if self._ends[-1] <= self.budget // 2 else 8)
        cuts = [0]
        while cuts[-1] < size:
            fitting = int(np.searchsorted(self._ends, self._ends[cuts[-1]] + room, "right")) - 1
            cuts.append(max(fitting, cuts[-1] + 1))
        self._cuts = np.array(cuts)
        self.slabs = [range(start, stop) for start, stop in pairwise(cuts)]
        if len(self.slabs) == 1:  # It stays on the devices, and starts on its way while the host prepares.
            self._resident = [in_background(partial(self._upload, device, 0, 0)) for device in self.devices]

    def _upload(self, device: Device, first: int, second: int) -> Window:
        with device.active(uploading=True):
            return Window(device, self.pages, [self.slabs[slab] for slab in sorted({first, second})])

    def _free_bytes(self) -> int:
        def free(device: Device) -> int:
            with device.active():
                return device.free_bytes()

        return int(SHARE_OF_FREE * min(map(free, self.devices)))


def _run(work: Callable[[Window, Job], None], upload: Future[Window], job: Job) -> None:
    window = upload.result()
    with window.device.active():
        work(window, job)
