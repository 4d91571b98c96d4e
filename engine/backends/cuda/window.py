"""The pages that are on a device: the whole corpus if it fits, else one or two ranges of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pagekin.engine.backends.cuda.devices import Device, upload
from pagekin.kernels.arrays import Array, Int32s, Int64s, UInt32s, offsets_of
from pagekin.kernels.cpu.bundling import spell_out
from pagekin.kernels.cuda.layout import BLANK_ROW, DIGIT_BITS, Pages
from pagekin.kernels.cuda.lcs import write_codes
from pagekin.kernels.pages import SET_WORDS, PageArrays

SEARCH_BYTES_A_PAGE = 72  # Its goal, its traits, its place among rows and columns, and its share of tiles.


def page_bytes(pages: PageArrays) -> Int64s:
    """What each page takes on a device."""
    fixed = 8 * SET_WORDS + 2 * pages.tag_counts.shape[1] + 4 + 8 + 8 + 8 + SEARCH_BYTES_A_PAGE
    sizes: Int64s = 4 * pages.set_listed + (pages.tags.itemsize + 1) * np.diff(pages.tag_offsets)
    return np.asarray(sizes + fixed, np.int64)


class Window:
    """Numbers its pages from 0, so that kernels see a small corpus of its own. `spans` are ascending."""

    def __init__(self, device: Device, pages: PageArrays, spans: Sequence[range]) -> None:
        self.device, self.spans = device, spans
        self.kept: Any = None  # What the last request built on the device, and the next may use again.
        self.numbers = np.concatenate([np.arange(span.start, span.stop, dtype=np.int32) for span in spans])

        def each_page(array: Array) -> list[Array]:
            return [array[span.start : span.stop] for span in spans]

        def each_run(offsets: Int64s, values: Array) -> list[Array]:
            return [values[offsets[span.start] : offsets[span.stop]] for span in spans]

        self.sizes = pages.set_sizes[self.numbers].astype(np.int64)
        self.listed = pages.set_listed[self.numbers].astype(np.int64)
        self.lengths = pages.tag_offsets[self.numbers + 1] - pages.tag_offsets[self.numbers]
        self.longest = int(self.lengths.max(initial=0))
        digits = _digits(pages.symbol_count)
        counts = [
            np.ascontiguousarray(part).reshape(-1).view(np.uint32) for part in each_page(pages.tag_counts)
        ]
        tags = [
            np.ascontiguousarray(part).view(np.uint16) for part in each_run(pages.tag_offsets, pages.tags)
        ]
        self.pages = Pages(
            bits=upload(device, np.uint64, *each_page(pages.set_bits)),
            sizes=upload(device, np.int32, self.sizes),
            set_offsets=upload(device, np.int64, offsets_of(self.listed)),
            items=upload(device, np.uint32, *(_tokens(pages, span) for span in spans)),
            tag_offsets=upload(device, np.int64, offsets_of(self.lengths)),
            tags=upload(device, np.uint16, *tags),
            wide_tags=pages.tags.itemsize == 4,
            codes=device.empty(int(self.lengths.sum()) // 8 + len(self.numbers), np.uint64),
            common=BLANK_ROW - (digits << DIGIT_BITS),
            digits=digits,
            counts=upload(device, np.uint32, *counts),
            count_words=pages.tag_counts.shape[1] // 2,
        )
        if self.longest:
            device.launch(write_codes, min(device.blocks, len(self.numbers)), self.pages, len(self.numbers))

    def local(self, pages: Array) -> Int32s:
        first, last = self.spans[0], self.spans[-1]
        shift = np.where(pages < first.stop, first.start, last.start - len(first))
        return np.asarray(pages - shift, np.int32)


def _tokens(pages: PageArrays, span: range) -> UInt32s:
    """A device counts overlaps a token at a time."""
    tokens = np.empty(pages.set_listed[span.start : span.stop].sum(), np.uint32)
    items = pages.set_items[pages.set_offsets[span.start] : pages.set_offsets[span.stop]]
    spell_out(items, offsets_of(pages.item_weights), tokens)
    return tokens


def _digits(symbol_count: int) -> int:
    """None are needed when every symbol can have a row."""
    return 0 if symbol_count <= BLANK_ROW else -(-(int(symbol_count) - 1).bit_length() // DIGIT_BITS)
