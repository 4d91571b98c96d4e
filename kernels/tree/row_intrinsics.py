"""The tables' innermost step as LLVM vectors. In a plain loop, the running maximum becomes a branch."""

from typing import Any

from llvmlite import ir
from numba import types

from pagekin.kernels.intrinsics import I32, I64, address, intrinsic

LANES = 8


@intrinsic
def next_cells(
    typing: Any, table: Any, rows: Any, gains: Any, gain_row: Any, columns: Any, first: Any, best: Any
) -> Any:
    """With `rows = (before, above, new)`, do this for `LANES` values of `j` from `first`, and return `best`:

    start, column = columns[j]
    best = max(best, table[above + j], table[before + start] + gains[gain_row + column])
    table[new + j] = best
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = ir.IntType(table.dtype.bitwidth)
        vector, order = ir.VectorType(cell, LANES), ir.VectorType(I32, LANES)
        before, above, new = (builder.extract_value(arguments[1], row) for row in range(3))

        def at(array: int, base: Any, offset: Any) -> Any:
            return builder.gep(address(context, builder, signature, arguments, array, base), [offset])

        def lanes_of(row: Any) -> Any:
            return builder.bitcast(at(0, row, arguments[5]), vector.as_pointer())

        def larger(a: Any, b: Any) -> Any:
            return builder.select(builder.icmp_unsigned(">", a, b), a, b)

        cells, zeros = vector(None), vector(None)
        for lane in range(LANES):
            start, column = (
                builder.load(at(4, builder.mul(arguments[5], I64(2)), I64(2 * lane + k))) for k in (0, 1)
            )
            mapped = builder.add(
                builder.load(at(0, before, start)), builder.load(at(2, arguments[3], column))
            )
            cells = builder.insert_element(cells, mapped, I32(lane))
        cells = larger(cells, builder.load(lanes_of(above), align=1))
        for power in range(LANES.bit_length() - 1):
            shifted = order([lane - 2**power if lane >= 2**power else LANES for lane in range(LANES)])
            cells = larger(cells, builder.shuffle_vector(cells, zeros, shifted))
        so_far = builder.insert_element(zeros, builder.trunc(arguments[6], cell), I32(0))
        builder.store(
            larger(cells, builder.shuffle_vector(so_far, zeros, order(None))), lanes_of(new), align=1
        )
        return larger(arguments[6], builder.zext(builder.extract_element(cells, I32(LANES - 1)), I64))

    whole = types.int64
    return whole(table, types.UniTuple(whole, 3), gains, whole, columns, whole, whole), build
