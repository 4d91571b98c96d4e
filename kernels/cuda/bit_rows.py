"""A row of the LCS table as one bit a cell, held in registers (Allison and Dix; Hyyrö).

A bit is 0 where the LCS grows by one. Compiled, a row is a tuple of 32-bit words and its sum is one wide
integer addition, which becomes a bare chain of adds with carry. In the simulator it is a Python integer.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba.cuda import cgutils, types

from pagekin.kernels.arrays import UInt32s
from pagekin.kernels.cuda.intrinsics import I32, call, compiled_as, is_constant

WORDS_A_LOAD = 4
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


def _emit_masked(builder: Any, row: Words, table: Any, start: Any) -> Words:
    first = builder.gep(table, [start])
    if len(row) % WORDS_A_LOAD:
        mask = [builder.load(builder.gep(first, [I32(word)])) for word in range(len(row))]
    else:
        vectors = builder.bitcast(first, ir.VectorType(I32, WORDS_A_LOAD).as_pointer())
        loads = [
            builder.load(builder.gep(vectors, [I32(i)]), align=16) for i in range(len(row) // WORDS_A_LOAD)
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


def _advance_eight(typing: Any, row: Any, carries: Any, codes: Any, table: Any, stride: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        packed, incoming, codes, table, stride = values
        row, carries = cgutils.unpack_tuple(builder, packed), I32(0)
        for byte in range(8):
            half = builder.trunc(builder.lshr(codes, codes.type(32 * (byte // 4))), I32)
            code = call(
                builder, "llvm.nvvm.prmt", I32, half, I32(0), I32(0x4440 + byte % 4)
            )  # That byte alone.
            start = builder.mul(builder.zext(code, stride.type), stride)
            matches = _emit_masked(builder, row, table, start)
            row, incoming, carries = _emit_advance(builder, row, matches, incoming, carries)
        return context.make_tuple(builder, signature.return_type, [cgutils.pack_array(builder, row), carries])

    return types.Tuple((row, types.uint32))(row, types.uint32, types.uint64, table, types.int64), emit


@compiled_as(_advance_eight)
def advance_eight(row: Row, carries: Any, codes: Any, table: UInt32s, stride: int) -> tuple[Row, Any]:
    """A step for the table's row that each byte of `codes` names. NVVM would not unroll this itself.

    Only the top byte of `carries` may be set.
    """
    for code in int(codes).to_bytes(8, "little"):
        row, carries = advance(row, masked(row, table, code * stride), carries)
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
