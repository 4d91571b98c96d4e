"""Fuzzes the string-lifting kernel against Python's json: `python -m tests.fuzz.json_strings`.

The kernel runs as plain Python, so that its branches guide the fuzzer and every index is checked.
"""

import os
import sys

PADDINGS = (b"", b"x" * 60, b"x" * 250)


def check(data: bytes) -> None:
    from tests.readers.json_oracle import check_lifting

    check_lifting(data)
    for padding in PADDINGS:  # Moves the bytes across block edges and the length at which strings are lifted.
        check_lifting(b'{"html": "<%s%s%s"}\n' % (padding, data, padding * 3))


def use_plain_intrinsics(kernels) -> None:
    def block(array, start):
        assert 0 <= start <= len(array) - kernels.BLOCK
        return array[start : start + kernels.BLOCK]

    def copy_block(source, start, target, at):
        block(target, at)[:] = block(source, start)

    def equal_bits(data, start, byte):
        bits = kernels.np.packbits(block(data, start) == byte, bitorder="little")
        return int.from_bytes(bits, "little")  # Unsigned, or Python would extend the sign past bit 63.

    kernels.copy_block, kernels.equal_bits = copy_block, equal_bits
    kernels.count_bits = lambda bits: bits.bit_count()
    kernels.lowest_bit = lambda bits: (bits & -bits).bit_length() - 1 if bits else 64
    kernels.clear_lowest = lambda bits: bits & (bits - 1)


if __name__ == "__main__":
    import atheris

    os.environ["NUMBA_DISABLE_JIT"] = "1"
    from pagekin.kernels.cpu import json_strings

    use_plain_intrinsics(json_strings)
    for function in vars(json_strings).values():
        if getattr(function, "__module__", None) == json_strings.__name__:
            atheris.instrument_func(function)
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
