"""Keys that similar pages are likely to share. They only ever propose pairs, and so never change a result."""

import math

import numpy as np

from pagekin.kernels.arrays import Int32s, UInt64s
from pagekin.kernels.compiling import kernel
from pagekin.kernels.cpu.runs import scatter
from pagekin.kernels.pages import PageArrays

LENGTH_STEP = 1.5  # Pages whose lengths differ by this factor never share a key.


@kernel
def minhash_keys(pages: PageArrays, rows: Int32s, seed: int, hashes: int, keys: UInt64s) -> None:
    """Mix into `keys` each page's length, and minhashes of its set or, lacking one, of its tag triples."""
    for i in range(len(rows)):
        items = pages.set_items[pages.set_offsets[rows[i]] : pages.set_offsets[rows[i] + 1]]
        tags = pages.tags[pages.tag_offsets[rows[i]] : pages.tag_offsets[rows[i] + 1]]
        key = keys[i]
        for number in range(hashes):
            salt, least = scatter(seed * 16 + number + 1), np.uint32(0xFFFFFFFF)
            for at in range(len(items)):  # The least of `weight` hashes is about one hash over `weight`.
                drawn = np.float32(np.int32(scatter(items[at] ^ salt) >> 2))
                least = min(least, np.uint32(np.int32(drawn / np.float32(pages.item_weights[items[at]]))))
            for at in range(0 if len(items) else len(tags) - 2):
                least = min(least, scatter((tags[at] << 20 ^ tags[at + 1] << 10 ^ tags[at + 2]) ^ salt))
            key = key * np.uint64(0x9E3779B97F4A7C15) + np.uint64(least)
        band = math.log(len(tags) + 1) / math.log(LENGTH_STEP) + seed * 0.618 % 1
        keys[i] = key * np.uint64(0x9E3779B97F4A7C15) + np.uint64(band)
