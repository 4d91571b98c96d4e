"""Single machine operations that Numba has no name for. LLVM lowers each on any CPU."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _untyped_intrinsic

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = _untyped_intrinsic
I32, I64 = ir.IntType(32), ir.IntType(64)


def address(context: Any, builder: Any, signature: Any, arguments: Any, array: int, index: Any = None) -> Any:
    """A pointer into the C-contiguous array that is argument number `array`, at a flat index."""
    data = context.make_array(signature.args[array])(context, builder, arguments[array]).data
    return data if index is None else builder.gep(data, [index])


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = builder.ctpop(arguments[0])
        return count if word.bitwidth == 64 else builder.zext(count, I64)

    return types.int64(word), build


@intrinsic
def bit_length(typing: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(I64(64), builder.ctlz(arguments[0], ir.IntType(1)(0)))

    return types.int64(types.int64), build


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(
            address(context, builder, signature, arguments, 0, arguments[1]), cgutils.voidptr_t
        )
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, I32, I32, I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [pointer, I32(0), I32(3), I32(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), build


@intrinsic
def shared_load(typing: Any, array: Any, index: Any) -> Any:
    """Read an int32 that other threads write."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = address(context, builder, signature, arguments, 0, arguments[1])
        return builder.sext(builder.load_atomic(pointer, "monotonic", 4), I64)

    return types.int64(array, types.int64), build


@intrinsic
def compare_and_swap(typing: Any, array: Any, index: Any, expected: Any, value: Any) -> Any:
    """Set an int32 if it still holds `expected`, and say whether it did."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = address(context, builder, signature, arguments, 0, arguments[1])
        old, new = (builder.trunc(argument, I32) for argument in arguments[2:])
        return builder.extract_value(builder.cmpxchg(pointer, old, new, "acq_rel", "monotonic"), 1)

    return types.boolean(array, types.int64, types.int64, types.int64), build
