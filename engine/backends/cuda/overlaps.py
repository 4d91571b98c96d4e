"""The sets of some columns on a device, ready to be multiplied with strips of rows."""

import numpy as np
from scipy.sparse import csr_array

from pagekin.engine.backends.cuda.devices import Device, DeviceArray, upload
from pagekin.engine.search.bundles import commonest, count_bundles, packed, plan_packing
from pagekin.kernels.arrays import Int32s, offsets_of
from pagekin.kernels.cpu.bundles import Bundles
from pagekin.kernels.cuda.layout import TILE
from pagekin.kernels.cuda.products import (
    STEP_WORDS,
    TENSOR_CORES_FROM,
    Product,
    add_tails,
    multiply_by_popcount,
    multiply_on_tensor_cores,
)

PACKED_SHARE = 64  # A bit is cheaper than atomic additions once one column in this many holds the bundle.
MOST_PACKED = 8192


class Overlaps:
    """Pages have the corpus's numbers here. The columns' bits take about `budget` bytes at most."""

    def __init__(self, device: Device, bundles: Bundles, columns: Int32s, budget: int, jobs: int) -> None:
        self.device, self.bundles, self.columns, self.jobs = device, bundles, columns, jobs
        most = min(MOST_PACKED, 2 * budget // len(columns))  # A bundle takes a few bits.
        head = commonest(count_bundles(bundles, columns), max(4, len(columns) // PACKED_SHARE), most)
        self.packing = plan_packing(bundles, head, 2 * STEP_WORDS)
        weights = self.packing.word_weights[:: 2 * STEP_WORDS]
        self.steps = len(weights)
        self._factors = upload(device, np.int32, np.append(weights[:1], weights[:-1]) // weights)
        self._words = self._upload_words(columns)
        column, bundle = self._tails(columns)
        lists = csr_array(
            (np.ones(len(column), bool), (bundle, column)), (len(bundles.weights), len(columns))
        )
        self._list_offsets, self._holders = lists.indptr, upload(device, np.int32, lists.indices)

    def prepare(self, rows: Int32s, out: DeviceArray) -> Product:
        stride = whole_tiles(len(self.columns))
        return Product(
            self._upload_words(rows), self._words, self._factors, self.steps, len(rows), stride, out
        )

    def multiply(self, product: Product) -> None:
        device = self.device
        kernel = multiply_on_tensor_cores if device.capability >= TENSOR_CORES_FROM else multiply_by_popcount
        across, down = 2 * product.stride // TILE, whole_tiles(product.height) // TILE
        device.launch(kernel, across * min(down, -(-device.blocks // across)), product)

    def fill(self, rows: Int32s, out: DeviceArray) -> None:
        """Writes the overlap of each row with each column, lone items aside, in rows of whole tiles."""
        self.multiply(product := self.prepare(rows, out))
        row, bundle = self._tails(rows)
        starts, stops = self._list_offsets[bundle], self._list_offsets[bundle + 1]
        tails = np.stack([row, starts, stops, self.bundles.weights[bundle]], axis=1)[starts < stops]
        if len(tails):
            on_device, blocks = upload(self.device, np.int64, tails), min(self.device.blocks, len(tails))
            self.device.launch(add_tails, blocks, product, on_device, len(tails), self._holders)

    def _upload_words(self, pages: Int32s) -> DeviceArray:
        words = np.zeros((self.steps, whole_tiles(len(pages)), STEP_WORDS), np.uint64)
        if self.steps:
            by_page = packed(self.bundles, self.packing, pages, self.jobs).view(np.uint64)
            words[:, : len(pages)] = by_page.reshape(len(pages), self.steps, STEP_WORDS).transpose(1, 0, 2)
        return upload(self.device, np.uint64, words)

    def _tails(self, pages: Int32s) -> tuple[Int32s, Int32s]:
        """Each bundle of these pages that has no bits: its page's place among them, and its number."""
        starts = self.bundles.offsets[pages]
        counts = self.bundles.offsets[pages + 1] - starts
        place = np.repeat(np.arange(len(pages), dtype=np.int32), counts)
        bundle = self.bundles.members[np.arange(len(place)) + (starts - offsets_of(counts)[:-1])[place]]
        is_tail = self.packing.offsets[bundle] == self.packing.offsets[bundle + 1]
        return place[is_tail], bundle[is_tail].astype(np.int32)


def whole_tiles(count: int) -> int:
    return -(-count // TILE) * TILE
