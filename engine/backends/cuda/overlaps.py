"""The sets of some columns on a device, ready to be multiplied with strips of rows."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.backends.cuda.devices import Device, DeviceArray, upload
from pagekin.engine.backends.cuda.multiplying import multiply
from pagekin.engine.search.bundles import commonest, count_bundles, packed, plan_packing
from pagekin.kernels.arrays import Int32s, UInt32s, offsets_of
from pagekin.kernels.cpu.bundles import Bundles
from pagekin.kernels.cpu.tails import fill_tail_holders, list_tails
from pagekin.kernels.cuda.layout import TILE
from pagekin.kernels.cuda.products import (
    STEP_WORDS,
    TAIL_FIELDS,
    Product,
    add_tails,
)

PACKED_SHARE = 64  # A bit is cheaper than atomic additions once one column in this many holds the bundle.
MOST_PACKED = 8192


class Strip(NamedTuple):
    """Some rows on the device."""

    product: Product
    tails: DeviceArray
    tail_count: int


class Overlaps:
    """Pages have the corpus's numbers here. The columns' bits take about `budget` bytes at most."""

    def __init__(self, device: Device, bundles: Bundles, columns: Int32s, budget: int, jobs: int) -> None:
        self.device, self.bundles, self.stride, self.jobs = device, bundles, whole_tiles(len(columns)), jobs
        most = min(MOST_PACKED, 2 * budget // len(columns))  # A bundle takes a few bits.
        counts = count_bundles(bundles, columns)
        head = commonest(counts, max(4, len(columns) // PACKED_SHARE), most)
        self.packing = plan_packing(bundles, head, 2 * STEP_WORDS)
        weights = self.packing.word_weights[:: 2 * STEP_WORDS]
        self.steps = len(weights)
        self._factors = upload(device, np.int32, np.append(weights[:1], weights[:-1]) // weights)
        self._order, self._packed = np.argsort(columns), packed(bundles, self.packing, columns, jobs)
        self._sorted, self._words = columns[self._order], self._upload_words(self._packed)
        counts[head] = 0
        self._starts = offsets_of(counts)
        holders = np.empty(self._starts[-1], np.int32)
        if len(holders):
            fill_tail_holders(bundles, columns, self._starts, self._starts.copy(), holders)
        self._holders = upload(device, np.int32, holders)

    def prepare(self, rows: Int32s, out: DeviceArray) -> Strip:
        """Uploads the rows. `out` is for their overlap with each column, lone items aside, in whole tiles."""
        bundles, tails = self.bundles, np.zeros((0, TAIL_FIELDS), np.int64)
        if self._starts[-1]:
            tails = np.empty(
                ((bundles.offsets[rows + 1] - bundles.offsets[rows]).sum(), TAIL_FIELDS), np.int64
            )
            tails = tails[: list_tails(bundles, rows, self._starts, tails)]
        places = np.minimum(np.searchsorted(self._sorted, rows), len(self._sorted) - 1)
        if np.array_equal(self._sorted[places], rows):  # Rows are mostly columns too, and so are packed.
            words = self._upload_words(self._packed[self._order[places]])
        else:
            words = self._upload_words(packed(bundles, self.packing, rows, self.jobs))
        product = Product(words, self._words, self._factors, self.steps, len(rows), self.stride, out)
        return Strip(product, upload(self.device, np.int64, tails), len(tails))

    def fill(self, strip: Strip) -> None:
        multiply(self.device, strip.product)
        if strip.tail_count:
            self.device.launch(add_tails, min(self.device.blocks, strip.tail_count), *strip, self._holders)

    def _upload_words(self, by_page: UInt32s) -> DeviceArray:
        words = np.zeros((self.steps, whole_tiles(len(by_page)), 2 * STEP_WORDS), np.uint32)
        words[:, : len(by_page)] = by_page.reshape(len(by_page), self.steps, 2 * STEP_WORDS).transpose(
            1, 0, 2
        )
        return upload(self.device, np.uint64, words.view(np.uint64))


def whole_tiles(count: int) -> int:
    return -(-count // TILE) * TILE
