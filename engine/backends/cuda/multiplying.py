"""Which kernel multiplies bit matrices on a card: the one that is faster there.

The tensor cores' one-bit step is a single instruction up to Hopper, and a long routine on Blackwell.
"""

import time

import numpy as np

from pagekin.engine.backends.cuda.devices import Device
from pagekin.kernels.arrays import Array
from pagekin.kernels.cuda.launching import Kernel
from pagekin.kernels.cuda.layout import TILE
from pagekin.kernels.cuda.products import (
    TENSOR_CORES_FROM,
    Product,
    multiply_by_popcount,
    multiply_on_tensor_cores,
)

BLOCK_CELLS = TILE * TILE // 2
COMPARED_CELLS = 1 << 18
ROUNDS = 3  # The first loads the kernel.


def multiply(device: Device, product: Product) -> None:
    """The first product that fills the card is made by both kernels, which settles the choice."""
    fills_the_card = product.steps and 8 * product.height * product.stride >= BLOCK_CELLS * device.blocks
    if device.multiplier is None and device.capability >= TENSOR_CORES_FROM and fills_the_card:
        (seconds, cells), (plain_seconds, plain_cells) = (
            timed(device, kernel, product) for kernel in (multiply_on_tensor_cores, multiply_by_popcount)
        )
        # The self-check has tried only popcounts, so they are the standard.
        wins = seconds < plain_seconds and np.array_equal(cells, plain_cells)
        device.multiplier = multiply_on_tensor_cores if wins else multiply_by_popcount
    else:
        _launch(device, device.multiplier or multiply_by_popcount, product)


def timed(device: Device, kernel: Kernel, product: Product) -> tuple[float, Array]:
    """The kernel's best time, and the first and the last cells that it made."""
    times, cells = [], product.height * product.stride
    for _ in range(ROUNDS):
        started = time.perf_counter()
        _launch(device, kernel, product)
        device.read(product.out[:1])
        times.append(time.perf_counter() - started)
    ends = slice(min(cells, COMPARED_CELLS)), slice(max(0, cells - COMPARED_CELLS), cells)
    return min(times), np.concatenate([device.read(product.out[end]) for end in ends])


def _launch(device: Device, kernel: Kernel, product: Product) -> None:
    across, down = 2 * product.stride // TILE, -(-product.height // TILE)
    device.launch(kernel, across * min(down, -(-device.blocks // across)), product)
