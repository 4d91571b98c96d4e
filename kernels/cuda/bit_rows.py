"""A row of the LCS table as one bit a cell, held in registers (Allison and Dix; Hyyrö).

A bit is 0 where the LCS grows by one. Compiled, a row is a tuple of 32-bit words and its sum is one wide
integer addition, which becomes a bare chain of adds with carry. In the simulator it is a Python integer.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir
from numba.cuda import cgutils, types

from pagekin.kernels.arrays import UInt32s
from pagekin.kernels.cuda.intrinsics import I32, call, compiled_as, is_constant
from pagekin.kernels.cuda.layout import WARP

WORDS_A_LOAD = 4
# A table by digits has a row for each low digit of a code, and then one for each high digit.
LOW_DIGITS = 8
LANE_WORDS = 8
DIGIT_ROW_WORDS = WARP * LANE_WORDS
Words = list[Any]  # LLVM values.


class Row(NamedTuple):
    bits: int
    words: int


def _fresh_row(typing: Any, words: Any) -> Any:
    if not is_constant(words):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, [I32(-1)] * words.literal_value)

    return types.UniTuple(types.uint32, words.literal_value)(words), emit


@compiled_as(_fresh_row)
def fresh_row(words: int) -> Row:
    return Row((1 << 32 * words) - 1, words)


def _emit_masked(builder: Any, row: Words, table: Any, start: Any, gap: int = 1) -> Words:
    first = builder.gep(table, [start])
    if len(row) % WORDS_A_LOAD:
        mask = [builder.load(builder.gep(first, [I32(word)])) for word in range(len(row))]
    else:
        vectors = builder.bitcast(first, ir.VectorType(I32, WORDS_A_LOAD).as_pointer())
        loads = [
            builder.load(builder.gep(vectors, [I32(i * gap)]), align=16)
            for i in range(len(row) // WORDS_A_LOAD)
        ]
        mask = [builder.extract_element(load, I32(i)) for load in loads for i in range(WORDS_A_LOAD)]
    return list(map(builder.and_, row, mask))


def _masked(typing: Any, row: Any, table: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.pack_array(
            builder, _emit_masked(builder, cgutils.unpack_tuple(builder, values[0]), *values[1:])
        )

    return row(row, table, types.int64), emit


@compiled_as(_masked)
def masked(row: Row, table: UInt32s, start: int) -> Row:
    """`row & table[start:]`. For a row of several words, `start` is a multiple of four."""
    return Row(row.bits & int.from_bytes(table[start : start + row.words].tobytes(), "little"), row.words)


def _emit_advance(
    builder: Any, row: Words, matches: Words, incoming: Any, outgoing: Any
) -> tuple[Words, Any, Any]:
    wide = ir.IntType(64 * ((len(row) + 3) // 2))

    def joined(words: Words) -> Any:
        # Doubling a word below the row carries its top bit in; doubling one above takes the carry out.
        whole = wide(0)
        for place, word in enumerate([incoming, *words, outgoing]):
            whole = builder.or_(whole, builder.shl(builder.zext(word, wide), wide(32 * place)))
        return whole

    total = builder.add(joined(row), joined(matches))
    below, *sums, above = (builder.trunc(builder.lshr(total, wide(32 * i)), I32) for i in range(len(row) + 2))
    return list(map(builder.or_, sums, map(builder.xor, row, matches))), below, above


def _advance(typing: Any, row: Any, matches: Any, carries: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        old, matched = (cgutils.unpack_tuple(builder, value) for value in values[:2])
        new, _, carried = _emit_advance(builder, old, matched, values[2], values[2])
        return context.make_tuple(builder, signature.return_type, [cgutils.pack_array(builder, new), carried])

    return types.Tuple((row, types.uint32))(row, matches, types.uint32), emit


@compiled_as(_advance)
def advance(row: Row, matches: Row, carries: Any) -> tuple[Row, Any]:
    """The next row. `carries` is a queue of 32: the carry in leaves its top; the one out joins its foot."""
    carry, total = divmod(row.bits + matches.bits + (int(carries) >> 31), 1 << 32 * row.words)
    return Row(total | (row.bits ^ matches.bits), row.words), (2 * int(carries) + carry) % (1 << 32)


def _emit_eight(
    context: Any, builder: Any, signature: Any, values: Any, matched: Callable[[Words, int], Words]
) -> Any:
    row, incoming, carries = cgutils.unpack_tuple(builder, values[0]), values[1], I32(0)
    for byte in range(8):
        row, incoming, carries = _emit_advance(builder, row, matched(row, byte), incoming, carries)
    return context.make_tuple(builder, signature.return_type, [cgutils.pack_array(builder, row), carries])


def _emit_byte(builder: Any, codes: Any, byte: int) -> Any:
    half = builder.trunc(builder.lshr(codes, codes.type(32 * (byte // 4))), I32)
    return builder.zext(
        call(builder, "llvm.nvvm.prmt", I32, half, I32(0), I32(0x4440 + byte % 4)), codes.type
    )


def _advance_eight(typing: Any, row: Any, carries: Any, codes: Any, table: Any, stride: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        codes, table, stride = values[2:]

        def matched(row: Words, byte: int) -> Words:
            return _emit_masked(builder, row, table, builder.mul(_emit_byte(builder, codes, byte), stride))

        return _emit_eight(context, builder, signature, values, matched)

    return types.Tuple((row, types.uint32))(row, types.uint32, types.uint64, table, types.int64), emit


@compiled_as(_advance_eight)
def advance_eight(row: Row, carries: Any, codes: Any, table: UInt32s, stride: int) -> tuple[Row, Any]:
    """A step for the table's row that each byte of `codes` names. NVVM would not unroll this itself.

    Only the top byte of `carries` may be set.
    """
    for code in int(codes).to_bytes(8, "little"):
        row, carries = advance(row, masked(row, table, code * stride), carries)
    return row, carries


def _emit_masked_by_digit(builder: Any, row: Words, table: Any, digit_row: Any) -> Words:
    return _emit_masked(builder, row, table, builder.mul(digit_row, digit_row.type(DIGIT_ROW_WORDS)), WARP)


def _masked_by_digit(typing: Any, row: Any, table: Any, digit_row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = cgutils.unpack_tuple(builder, values[0])
        return cgutils.pack_array(builder, _emit_masked_by_digit(builder, words, *values[1:]))

    return row(row, table, types.int64), emit


@compiled_as(_masked_by_digit)
def masked_by_digit(row: Row, table: UInt32s, digit_row: int) -> Row:
    """`masked` in a table by digits, where the other lanes' words lie between a lane's two loads."""
    starts = range(digit_row * DIGIT_ROW_WORDS, (digit_row + 1) * DIGIT_ROW_WORDS, WARP * WORDS_A_LOAD)
    mask = b"".join(table[start : start + WORDS_A_LOAD].tobytes() for start in starts)
    return Row(row.bits & int.from_bytes(mask, "little"), row.words)


def _advance_eight_by_digits(typing: Any, row: Any, carries: Any, codes: Any, table: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        codes, table = values[2:]
        each_byte = 0x0101010101010101
        low = builder.and_(codes, codes.type(0x07 * each_byte))
        high = builder.and_(builder.lshr(codes, codes.type(3)), codes.type(0x0F * each_byte))
        high_table = builder.gep(table, [I32(LOW_DIGITS * DIGIT_ROW_WORDS)])

        def matched(row: Words, byte: int) -> Words:
            row = _emit_masked_by_digit(builder, row, table, _emit_byte(builder, low, byte))
            return _emit_masked_by_digit(builder, row, high_table, _emit_byte(builder, high, byte))

        return _emit_eight(context, builder, signature, values, matched)

    return types.Tuple((row, types.uint32))(row, types.uint32, types.uint64, table), emit


@compiled_as(_advance_eight_by_digits)
def advance_eight_by_digits(row: Row, carries: Any, codes: Any, table: UInt32s) -> tuple[Row, Any]:
    """`advance_eight` in a table by digits."""
    for code in int(codes).to_bytes(8, "little"):
        high, low = divmod(code, LOW_DIGITS)
        matches = masked_by_digit(masked_by_digit(row, table, low), table, LOW_DIGITS + high)
        row, carries = advance(row, matches, carries)
    return row, carries


def _zeros(typing: Any, row: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total = I32(32 * row.count)
        for word in cgutils.unpack_tuple(builder, values[0]):
            total = builder.sub(total, builder.ctpop(word))
        return total

    return types.int32(row), emit


@compiled_as(_zeros)
def zeros(row: Row) -> int:
    return 32 * row.words - row.bits.bit_count()
