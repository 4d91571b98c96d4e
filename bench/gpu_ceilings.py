"""Kernels that do only the arithmetic of the inner loops, in registers: what the card can do at best."""

import numpy as np

from pagekin.kernels.arrays import Int32s, UInt32s, UInt64s
from pagekin.kernels.cuda.bit_rows import advance, fresh_row, masked, zeros
from pagekin.kernels.cuda.intrinsics import atomic_add, popcount, registers
from pagekin.kernels.cuda.launching import cuda, kernel

THREADS = 128
ROW_WORDS = 32
CHAINS = 8


@kernel(threads=THREADS, blocks=4)
def lcs_arithmetic(masks: UInt32s, steps: int, out: Int32s) -> None:
    """A step is `32 * ROW_WORDS` cells. The mask never changes, so it is loaded once."""
    row, carries = fresh_row(ROW_WORDS), np.uint32(cuda.threadIdx.x)
    for _ in range(steps):
        row, carries = advance(row, masked(row, masks, cuda.threadIdx.x * ROW_WORDS), carries)
    atomic_add(out, 0, zeros(row) + carries)


@kernel(threads=THREADS, blocks=4)
def popcount_arithmetic(words: UInt64s, steps: int, out: Int32s) -> None:
    """A step counts `64 * CHAINS` bits."""
    totals = registers(np.int32, CHAINS)
    for chain in range(CHAINS):
        totals[chain] = 0
    changing = words[cuda.threadIdx.x]
    for _ in range(steps):
        changing += words[0]
        for chain in range(CHAINS):
            totals[chain] += popcount(changing ^ words[cuda.threadIdx.x + chain])
    for chain in range(CHAINS):
        atomic_add(out, 0, totals[chain])
