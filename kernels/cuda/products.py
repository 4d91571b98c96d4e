"""The exact overlaps of a block of sets: a product of bit matrices, plus lists for the rarer items.

Tensor cores AND and count 256 bits a step into 32-bit integers, so nothing is rounded.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.cuda import cgutils, types
from numba.cuda.extending import intrinsic

from pagekin.kernels.arrays import Int32s, Int64s, UInt64s
from pagekin.kernels.cuda.intrinsics import I32, atomic_add, compiled_as, popcount, registers, skip
from pagekin.kernels.cuda.launching import cuda, kernel, step
from pagekin.kernels.cuda.layout import TILE, WARP

TENSOR_CORES_FROM = (8, 0)  # The first compute capability that has this instruction.
INSTRUCTION = "mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc"
STEP_WORDS = 4
WARP_ROWS, WARP_COLUMNS = 16, 8  # Of one instruction.
THREADS = TILE // WARP_ROWS * WARP
HELD_ROWS = 8
TAIL_ROW, TAIL_START, TAIL_STOP, TAIL_WEIGHT, TAIL_FIELDS = range(5)


class Product(NamedTuple):
    """Before each step the sums are multiplied by its factor, which gives earlier steps their weight."""

    rows: UInt64s  # [steps, height in whole tiles, STEP_WORDS]
    columns: UInt64s  # [steps, stride, STEP_WORDS]
    factors: Int32s
    steps: int
    height: int
    stride: int  # Whole tiles.
    out: Int32s  # [height, stride]


@intrinsic  # type: ignore[untyped-decorator]
def _multiply_add(typing: Any, sums: Any, upper: Any, lower: Any, column: Any) -> Any:
    """A whole warp's step. Lane `4 g + t` gives word `t` of rows `g` and `g + 8`, and of column `g`.

    Its four sums are those two rows, in turn, against columns `2 t` and `2 t + 1`.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        low = [builder.trunc(word, I32) for word in values[1:]]
        high = [builder.trunc(builder.lshr(word, word.type(32)), I32) for word in values[1:]]
        operands = [*low[:2], *high[:2], low[2], high[2], *cgutils.unpack_tuple(builder, values[0])]
        kind = ir.FunctionType(ir.LiteralStructType([I32] * 4), [I32] * len(operands))
        text = INSTRUCTION + " {$0,$1,$2,$3}, {$4,$5,$6,$7}, {$8,$9}, {$10,$11,$12,$13};"
        code = ir.InlineAsm(kind, text, ",".join(["=r"] * 4 + ["r"] * len(operands)), side_effect=True)
        result = builder.call(code, operands, attrs=("convergent",))
        return cgutils.pack_array(builder, [builder.extract_value(result, i) for i in range(4)])

    return sums(sums, types.uint64, types.uint64, types.uint64), emit


@intrinsic  # type: ignore[untyped-decorator]
def _store_two(typing: Any, array: Any, index: Any, first: Any, second: Any) -> Any:
    """One store, at an even index."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        both = ir.VectorType(I32, 2)(None)
        for place in range(2):
            both = builder.insert_element(both, values[2 + place], I32(place))
        builder.store(both, builder.bitcast(builder.gep(values[0], [values[1]]), both.type.as_pointer()), 8)
        return context.get_dummy_value()

    return types.void(array, types.int64, types.int32, types.int32), emit


@step
def _scaled(sums: Any, by: int) -> Any:
    return np.int32(sums[0] * by), np.int32(sums[1] * by), np.int32(sums[2] * by), np.int32(sums[3] * by)


@step
def _store(product: Product, row: int, column: int, sums: Any) -> None:
    if row < product.height:
        _store_two(product.out, row * product.stride + column, sums[0], sums[1])
    if row + WARP_ROWS // 2 < product.height:
        _store_two(product.out, (row + WARP_ROWS // 2) * product.stride + column, sums[2], sums[3])


@step
def _share(product: Product) -> tuple[int, int, int]:
    """This block's half tile of columns, its first tile of rows, and the rows from each of those to the next.

    The grid is a multiple of the half tiles in the stride.
    """
    across = product.stride // (TILE // 2)
    return (
        cuda.blockIdx.x % across * (TILE // 2),
        cuda.blockIdx.x // across * TILE,
        cuda.gridDim.x // across * TILE,
    )


@kernel(threads=THREADS, blocks=4)
def multiply_on_tensor_cores(product: Product) -> None:
    """A warp takes 16 rows of each tile, and its loads are contiguous."""
    warp, lane = cuda.threadIdx.x // WARP, cuda.threadIdx.x % WARP
    padded, zero, gap = (product.height + TILE - 1) & -TILE, np.int32(0), WARP_COLUMNS * STEP_WORDS
    left, first_row, jump = _share(product)
    for tile in range(first_row, padded, jump):
        top = tile + warp * WARP_ROWS
        ours, theirs = (
            skip(product.rows, top * STEP_WORDS + lane),
            skip(product.columns, left * STEP_WORDS + lane),
        )
        a = b = c = d = (zero, zero, zero, zero)
        for turn in range(product.steps):
            by = product.factors[turn]
            if by != 1:
                a, b, c, d = _scaled(a, by), _scaled(b, by), _scaled(c, by), _scaled(d, by)
            upper, lower = ours[0], ours[WARP]
            first, second, third, fourth = theirs[0], theirs[gap], theirs[2 * gap], theirs[3 * gap]
            a, b = _multiply_add(a, upper, lower, first), _multiply_add(b, upper, lower, second)
            c, d = _multiply_add(c, upper, lower, third), _multiply_add(d, upper, lower, fourth)
            ours, theirs = skip(ours, padded * STEP_WORDS), skip(theirs, product.stride * STEP_WORDS)
        row, column = top + lane // 4, left + 2 * (lane % 4)
        _store(product, row, column, a)
        _store(product, row, column + WARP_COLUMNS, b)
        _store(product, row, column + 2 * WARP_COLUMNS, c)
        _store(product, row, column + 3 * WARP_COLUMNS, d)


def _two_loads(typing: Any, words: Any, first: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pair, start = ir.VectorType(ir.IntType(64), 2), builder.gep(values[0], [values[1]])
        halves = builder.bitcast(start, pair.as_pointer())
        loaded = [builder.load(builder.gep(halves, [I32(half)]), align=16) for half in range(2)]
        return cgutils.pack_array(
            builder, [builder.extract_element(h, I32(i)) for h in loaded for i in range(2)]
        )

    return types.UniTuple(types.uint64, STEP_WORDS)(words, types.int64), emit


@compiled_as(_two_loads)
def _load_step(words: UInt64s, first: int) -> UInt64s:
    return words[first : first + STEP_WORDS]


@kernel(threads=TILE // 2 * (TILE // HELD_ROWS), blocks=2)
def multiply_by_popcount(product: Product) -> None:
    """The same product without tensor cores. A thread keeps the sums of one column and a few rows."""
    padded, sums = (product.height + TILE - 1) & -TILE, registers(np.int32, HELD_ROWS)
    left, first_row, jump = _share(product)
    column = left + cuda.threadIdx.x % (TILE // 2)
    for tile in range(first_row, padded, jump):
        top = tile + cuda.threadIdx.x // (TILE // 2) * HELD_ROWS
        ours, theirs = skip(product.rows, top * STEP_WORDS), skip(product.columns, column * STEP_WORDS)
        for row in range(HELD_ROWS):
            sums[row] = 0
        for turn in range(product.steps):
            by, b = product.factors[turn], _load_step(theirs, 0)
            for row in range(HELD_ROWS):
                a = _load_step(ours, row * STEP_WORDS)
                common = (
                    popcount(a[0] & b[0])
                    + popcount(a[1] & b[1])
                    + popcount(a[2] & b[2])
                    + popcount(a[3] & b[3])
                )
                sums[row] = sums[row] * by + common
            ours, theirs = skip(ours, padded * STEP_WORDS), skip(theirs, product.stride * STEP_WORDS)
        for row in range(HELD_ROWS):
            if top + row < product.height:
                product.out[(top + row) * product.stride + column] = sums[row]


@kernel(threads=WARP)
def add_tails(product: Product, tails: Int64s, count: int, holders: Int32s) -> None:
    """Each of `tails` is a row's bundle that has no bits, with its columns' place in `holders`."""
    for tail in range(cuda.blockIdx.x, count, cuda.gridDim.x):
        fields = skip(tails, tail * TAIL_FIELDS)
        for at in range(fields[TAIL_START] + cuda.threadIdx.x, fields[TAIL_STOP], WARP):
            atomic_add(product.out, fields[TAIL_ROW] * product.stride + holders[at], fields[TAIL_WEIGHT])
