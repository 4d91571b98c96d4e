"""A binary heap in two arrays. Its top has the least key and, among equal keys, the greatest number."""

from pagekin.kernels.arrays import Floats, Int32s
from pagekin.kernels.compiling import inline, loop


@inline
def comes_first(key: float, number: int, other_key: float, other_number: int) -> bool:
    return key < other_key or (key == other_key and number > other_number)


@loop
def push(keys: Floats, numbers: Int32s, size: int, key: float, number: int) -> None:
    at = size
    while at and comes_first(key, number, keys[(at - 1) >> 1], numbers[(at - 1) >> 1]):
        keys[at], numbers[at] = keys[(at - 1) >> 1], numbers[(at - 1) >> 1]
        at = (at - 1) >> 1
    keys[at], numbers[at] = key, number


@loop
def replace_top(keys: Floats, numbers: Int32s, size: int, key: float, number: int) -> None:
    at, child = 0, 1
    while child < size:
        if child + 1 < size and comes_first(keys[child + 1], numbers[child + 1], keys[child], numbers[child]):
            child += 1
        if not comes_first(keys[child], numbers[child], key, number):
            break
        keys[at], numbers[at] = keys[child], numbers[child]
        at, child = child, 2 * child + 1
    keys[at], numbers[at] = key, number
