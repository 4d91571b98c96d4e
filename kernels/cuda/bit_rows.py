"""A row of the LCS table as one bit a cell, held in registers (Allison and Dix; Hyyrö).

A bit is 0 where the LCS grows by one. Compiled, a row is a tuple of 32-bit words and its sum is one wide
integer addition, which becomes a bare chain of adds with carry. In the simulator it is a Python integer.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba.cuda import cgutils, types

from pagekin.kernels.arrays import UInt32s
from pagekin.kernels.cuda.intrinsics import I32, compiled_as, is_constant

WORDS_A_LOAD = 4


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


def _masked(typing: Any, row: Any, table: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.gep(values[1], [values[2]])
        if row.count % WORDS_A_LOAD:
            mask = [builder.load(builder.gep(first, [I32(word)])) for word in range(row.count)]
        else:
            vectors = builder.bitcast(first, ir.VectorType(I32, WORDS_A_LOAD).as_pointer())
            loads = [builder.load(builder.gep(vectors, [I32(i)]), align=16) for i in range(row.count // 4)]
            mask = [builder.extract_element(load, I32(i)) for load in loads for i in range(WORDS_A_LOAD)]
        words = cgutils.unpack_tuple(builder, values[0])
        return cgutils.pack_array(builder, list(map(builder.and_, words, mask)))

    return row(row, table, types.int64), emit


@compiled_as(_masked)
def masked(row: Row, table: UInt32s, start: int) -> Row:
    """`row & table[start:]`. For a row of several words, `start` is a multiple of four."""
    return Row(row.bits & int.from_bytes(table[start : start + row.words].tobytes(), "little"), row.words)


def _advance(typing: Any, row: Any, matches: Any, carries: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        old, matched = (cgutils.unpack_tuple(builder, value) for value in values[:2])
        wide = ir.IntType(64 * ((row.count + 3) // 2))

        def joined(words: list[Any]) -> Any:
            # Doubling `carries` below the row carries its top bit in; doubling it above takes the carry out.
            whole = wide(0)
            for place, word in enumerate([values[2], *words, values[2]]):
                whole = builder.or_(whole, builder.shl(builder.zext(word, wide), wide(32 * place)))
            return whole

        total = builder.add(joined(old), joined(matched))
        *sums, carried = (
            builder.trunc(builder.lshr(total, wide(32 * i)), I32) for i in range(1, len(old) + 2)
        )
        new = list(map(builder.or_, sums, map(builder.xor, old, matched)))
        return context.make_tuple(builder, signature.return_type, [cgutils.pack_array(builder, new), carried])

    return types.Tuple((row, types.uint32))(row, matches, types.uint32), emit


@compiled_as(_advance)
def advance(row: Row, matches: Row, carries: Any) -> tuple[Row, Any]:
    """The next row. `carries` is a queue of 32: the carry in leaves its top; the one out joins its foot."""
    carry, total = divmod(row.bits + matches.bits + (int(carries) >> 31), 1 << 32 * row.words)
    return Row(total | (row.bits ^ matches.bits), row.words), (2 * int(carries) + carry) % (1 << 32)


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
