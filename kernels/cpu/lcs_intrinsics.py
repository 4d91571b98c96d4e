"""The two inner loops of bit-parallel LCS, with their state in registers.

Each runs one strip of a pattern against a text, by `v = (v + (v & m)) | (v & ~m)`, where `m` marks the
strip's cells that hold the text's symbol. `carries[j]` passes the addition's carry from strip to strip.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from pagekin.kernels.intrinsics import I64, address, intrinsic

STRIP_WORDS = 4  # As many as x86-64's scalar registers hold.
LANES = 8
LANE_WORDS = 6
LANE_CELLS = 63  # Vectors have no add-with-carry, so a word's top bit catches it.
_BYTE = ir.IntType(8)


@intrinsic
def run_strip(typing: Any, masks: Any, text: Any, carries: Any, start: Any, stop: Any) -> Any:
    """One pattern. `masks` is [symbols, STRIP_WORDS]; the rows `start:stop` of the text are run."""

    def build(context: Any, b: Any, signature: Any, arguments: Any) -> Any:
        masks_at, text_at, carries_at = (address(context, b, signature, arguments, i) for i in range(3))
        strip, wider = ir.IntType(64 * STRIP_WORDS), ir.IntType(64 * STRIP_WORDS + 64)
        state = cgutils.alloca_once_value(b, strip(-1))
        with cgutils.for_range(b, arguments[4], start=arguments[3]) as loop:
            symbol = b.zext(b.load(b.gep(text_at, [loop.index])), I64)
            row = b.bitcast(b.gep(masks_at, [b.mul(symbol, I64(STRIP_WORDS))]), strip.as_pointer())
            carry_at = b.gep(carries_at, [loop.index])
            old = b.load(state)
            hits = b.and_(old, b.load(row, align=8))
            carry = b.zext(b.trunc(b.load(carry_at), ir.IntType(1)), wider)
            total = b.add(b.add(b.zext(old, wider), b.zext(hits, wider)), carry)
            b.store(b.trunc(b.lshr(total, wider(strip.width)), _BYTE), carry_at)
            b.store(b.or_(b.trunc(total, strip), b.xor(old, hits)), state)
        return context.get_dummy_value()

    return types.void(masks, text, carries, types.int64, types.int64), build


@intrinsic
def run_lanes(typing: Any, masks: Any, text: Any, carries: Any, words: Any) -> Any:
    """LANES patterns at once. `masks` is [symbols, LANE_WORDS, LANES], and a carry has one bit a lane.

    The final state goes to `words`, [LANE_WORDS, LANES]: each zero among its cells is one unit of LCS.
    """

    def build(context: Any, b: Any, signature: Any, arguments: Any) -> Any:
        vector, flags = ir.VectorType(I64, LANES), ir.VectorType(ir.IntType(1), LANES)
        masks_at, text_at, carries_at, words_at = (
            address(context, b, signature, arguments, i) for i in range(4)
        )
        masks_at, words_at = (b.bitcast(at, vector.as_pointer()) for at in (masks_at, words_at))
        cells = vector([2**LANE_CELLS - 1] * LANES)
        states = [cgutils.alloca_once_value(b, cells) for _ in range(LANE_WORDS)]
        with cgutils.for_range(b, context.make_array(text)(context, b, arguments[1]).nitems) as loop:
            symbol = b.zext(b.load(b.gep(text_at, [loop.index])), I64)
            row = b.gep(masks_at, [b.mul(symbol, I64(LANE_WORDS))])
            carry_at = b.gep(carries_at, [loop.index])
            carry = b.zext(b.bitcast(b.load(carry_at), flags), vector)
            for word, state in enumerate(states):
                old = b.load(state)
                hits = b.and_(old, b.load(b.gep(row, [I64(word)]), align=8))
                total = b.add(b.add(old, hits), carry)
                carry = b.lshr(total, vector([LANE_CELLS] * LANES))
                b.store(b.and_(b.or_(total, b.xor(old, hits)), cells), state)
            b.store(b.bitcast(b.icmp_signed("<", total, vector([0] * LANES)), _BYTE), carry_at)
        for word, state in enumerate(states):
            b.store(b.load(state), b.gep(words_at, [I64(word)]), align=8)
        return context.get_dummy_value()

    return types.void(masks, text, carries, words), build
