"""The LCS of every pair in a block, several patterns at a time in vector lanes."""

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, Int64s, UInt64s
from pagekin.kernels.compiling import kernel, step
from pagekin.kernels.cpu.lcs_intrinsics import LANE_CELLS, LANE_WORDS, LANES, run_lanes
from pagekin.kernels.intrinsics import popcount

STRIP = LANE_WORDS * LANE_CELLS
CACHE_LINE = 64


def new_masks(symbols: int) -> UInt64s:
    """Aligned, as a vector that straddles two cache lines loads at half the speed."""
    size = symbols * LANE_WORDS * LANES
    words = np.zeros(size + CACHE_LINE // 8, np.uint64)
    skip = -words.ctypes.data % CACHE_LINE // 8
    return words[skip : skip + size].reshape(symbols, LANE_WORDS, LANES)


@kernel
def lcs_lanes(offsets: Int64s, tags: Array, patterns: Int32s, texts: Int32s, masks: UInt64s) -> Int32s:
    return align_lanes(offsets, tags, patterns, texts, masks)


@step
def align_lanes(offsets: Int64s, tags: Array, patterns: Int32s, texts: Int32s, masks: UInt64s) -> Int32s:
    """[LANES, texts] lengths for up to LANES `patterns`, best of like length. `masks` is left all zero."""
    longest = text_total = 0
    for page in patterns:
        longest = max(longest, offsets[page + 1] - offsets[page])
    for page in texts:
        text_total += offsets[page + 1] - offsets[page]
    carries = np.zeros(text_total, np.uint8)
    words = np.empty((LANE_WORDS, LANES), np.uint64)
    lengths = np.zeros((LANES, len(texts)), np.int32)
    for first in range(0, longest, STRIP):
        for setting in (True, False):
            for lane in range(len(patterns)):
                strip = tags[offsets[patterns[lane]] : offsets[patterns[lane] + 1]][first : first + STRIP]
                for i in range(len(strip)):
                    masks[strip[i], i // LANE_CELLS, lane] ^= np.uint64(1) << np.uint64(i % LANE_CELLS)
            at = 0
            for column in range(len(texts) if setting else 0):
                text = tags[offsets[texts[column]] : offsets[texts[column] + 1]]
                run_lanes(masks, text, carries[at:], words)
                at += len(text)
                for lane in range(LANES):
                    unmatched = 0
                    for word in range(LANE_WORDS):
                        unmatched += popcount(words[word, lane])
                    lengths[lane, column] += STRIP - unmatched
    return lengths
