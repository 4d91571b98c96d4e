"""Rows of 32 numbers as single values in compiled code, so that the network's sums stay in registers.

Each step stands beside the NumPy that defines it. LLVM splits a row over the vectors that the CPU has.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from pagekin.kernels.arrays import Array

F = TypeVar("F", bound=Callable[..., Any])
Row: TypeAlias = Any

LANES = 32
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


class _RowType(types.Type):  # type: ignore[misc]
    pass


_ROW = _RowType("pagekin_row")
register_model(_RowType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _compiled_as(build: Callable[..., Any], result: Any = _ROW) -> Callable[[F], F]:
    """An array arrives as the address of its first row, and a real number as a row that repeats it."""

    def argument(context: Any, b: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):
            return b.bitcast(context.make_array(kind)(context, b, value).data, _VECTOR.as_pointer())
        if isinstance(kind, types.Float):
            first = b.insert_element(_VECTOR(None), context.cast(b, value, kind, types.float32), _INDEX(0))
            return b.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))
        return value

    def register(function: F) -> F:
        def lower(context: Any, b: Any, signature: Any, values: Any) -> Any:
            built = build(
                b, *(argument(context, b, *each) for each in zip(signature.args, values, strict=True))
            )
            return context.get_dummy_value() if result is types.none else built

        type_callable(function)(lambda context: lambda first, second=None, third=None: result)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _multiply_add(b: Any, *terms: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
    return b.call(cgutils.get_or_insert_function(b.module, kind, f"llvm.fmuladd.v{LANES}f32"), terms)


def _choose(operator: str) -> Callable[..., Any]:
    return lambda b, x, y: b.select(b.fcmp_ordered(operator, x, y), x, y)


def _build_rough_log(b: Any, row: Any) -> Any:
    bits = b.sitofp(b.bitcast(row, ir.VectorType(_INDEX, LANES)), _VECTOR)
    return _multiply_add(b, bits, _VECTOR([2.0**-23] * LANES), _VECTOR([-127.0] * LANES))


@_compiled_as(lambda b, rows, at: b.load(b.gep(rows, [at]), align=4))
def load(rows: Array, at: int) -> Row:
    """`rows` is a contiguous array of float32, of any shape. The index is not checked."""
    return rows.reshape(-1, LANES)[at].copy()


@_compiled_as(lambda b, rows, at, row: b.store(row, b.gep(rows, [at]), align=4), types.none)
def store(rows: Array, at: int, row: Row) -> None:
    rows.reshape(-1, LANES)[at] = row


@_compiled_as(lambda b, number: number)
def filled(number: float) -> Row:
    return np.full(LANES, number, np.float32)


@_compiled_as(lambda b, x, y: b.fadd(x, y))
def plus(x: Row, y: Row) -> Row:
    return x + y


@_compiled_as(lambda b, x, y: b.fmul(x, y))
def times(x: Row, y: Row) -> Row:
    return x * y


@_compiled_as(lambda b, x, y: b.fdiv(x, y))
def over(x: Row, y: Row) -> Row:
    return x / y


@_compiled_as(_multiply_add)
def times_plus(x: Row, y: Row, z: Row) -> Row:
    return x * y + z


@_compiled_as(_choose(">"))
def greater(x: Row, y: Row) -> Row:
    return np.maximum(x, y)


@_compiled_as(_build_rough_log)
def rough_log(row: Row) -> Row:
    """Base 2, exact at powers of two and straight between them."""
    return (row.astype(np.float32).view(np.int32) * 2.0**-23 - 127).astype(np.float32)
