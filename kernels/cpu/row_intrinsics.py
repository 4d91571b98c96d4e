"""Whole rows of fixed-width arrays as LLVM vectors, which become AVX-512, AVX2, SSE or NEON."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from pagekin.kernels.intrinsics import I32, I64, address, intrinsic
from pagekin.kernels.pages import COUNT_BUCKETS, SET_WORDS

PIVOTS = 32
CELLS_A_ROW = 128


def _call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    vector = operands[0].type
    kind = ir.FunctionType(result, [vector] * len(operands))
    suffix = f"v{vector.count}i{vector.element.width}"
    return builder.call(
        cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.{suffix}"), operands
    )


def _of_two_rows(vector: Any, total: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """An intrinsic `(array, row, other array, other row) -> int64`."""

    def typer(typing: Any, left: Any, i: Any, right: Any, j: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            rows = []
            for array in (0, 2):
                first = builder.mul(arguments[array + 1], I64(vector.count))
                pointer = address(context, builder, signature, arguments, array, first)
                rows.append(builder.load(builder.bitcast(pointer, vector.as_pointer()), align=1))
            return total(builder, *rows)

        return types.int64(left, types.int64, right, types.int64), build

    return intrinsic(typer)


def _count_bits(builder: Any, words: Any) -> Any:
    return _call(builder, "vector.reduce.add", I64, _call(builder, "ctpop", words.type, words))


def _sum_counts(builder: Any, counts: Any) -> Any:
    wide = builder.zext(counts, ir.VectorType(I32, COUNT_BUCKETS))
    return builder.zext(_call(builder, "vector.reduce.add", I32, wide), I64)


def _excess(builder: Any, a: Any, b: Any) -> Any:
    return _call(builder, "usub.sat", a.type, a, b)


def _widest_gap(builder: Any, a: Any, b: Any) -> Any:
    gaps = builder.or_(_excess(builder, a, b), _excess(builder, b, a))
    return builder.zext(_call(builder, "vector.reduce.umax", gaps.type.element, gaps), I64)


def _sum_gaps(builder: Any, a: Any, b: Any) -> Any:
    """In the form that LLVM turns into sums of absolute differences of bytes."""
    wide = ir.VectorType(I32, a.type.count)
    gaps = builder.sub(builder.zext(a, wide), builder.zext(b, wide))
    gaps = builder.select(builder.icmp_signed("<", gaps, wide(None)), builder.sub(wide(None), gaps), gaps)
    return builder.zext(_call(builder, "vector.reduce.add", I32, gaps), I64)


_BITS, _COUNTS = ir.VectorType(I64, SET_WORDS), ir.VectorType(ir.IntType(16), COUNT_BUCKETS)

widest_gap = _of_two_rows(ir.VectorType(ir.IntType(16), PIVOTS), _widest_gap)
byte_distance = _of_two_rows(ir.VectorType(ir.IntType(8), CELLS_A_ROW), _sum_gaps)
differing_bits = _of_two_rows(_BITS, lambda builder, a, b: _count_bits(builder, builder.xor(a, b)))
common_bits = _of_two_rows(_BITS, lambda builder, a, b: _count_bits(builder, builder.and_(a, b)))
count_excess = _of_two_rows(_COUNTS, lambda builder, a, b: _sum_counts(builder, _excess(builder, a, b)))
count_distance = _of_two_rows(
    _COUNTS,
    lambda builder, a, b: _sum_counts(builder, builder.or_(_excess(builder, a, b), _excess(builder, b, a))),
)
