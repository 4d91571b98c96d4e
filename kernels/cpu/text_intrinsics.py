"""Vector loads and stores for the text kernels. LLVM lowers them to whatever the CPU has."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

BLOCK = 64

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(ir.IntType(8), BLOCK)


def _block_at(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    first = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(first, [index]), _VECTOR.as_pointer())


def _equal_bits(typing: Any, data: Any, start: Any, byte: Any) -> Any:
    """Bit i is whether `data[start + i] == byte`. The whole block must lie inside the array."""
    return _comparison(data, "==")


def _at_least_bits(typing: Any, data: Any, start: Any, byte: Any) -> Any:
    return _comparison(data, ">=")


def _comparison(data: Any, operator: str) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = builder.load(_block_at(context, builder, signature.args[0], *arguments[:2]), align=1)
        narrow = builder.trunc(arguments[2], ir.IntType(8))
        one = builder.insert_element(_VECTOR(ir.Undefined), narrow, _I32(0))
        wanted = builder.shuffle_vector(one, one, ir.VectorType(_I32, BLOCK)([0] * BLOCK))
        return builder.bitcast(builder.icmp_unsigned(operator, block, wanted), _I64)

    return types.int64(data, types.int64, types.int64), build


def _copy_block(typing: Any, source: Any, start: Any, target: Any, at: Any) -> Any:
    """Copies one block, which must lie inside both arrays."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = builder.load(_block_at(context, builder, signature.args[0], *arguments[:2]), align=1)
        builder.store(block, _block_at(context, builder, signature.args[2], *arguments[2:]), align=1)
        return context.get_dummy_value()

    return types.void(source, types.int64, target, types.int64), build


def _lowest_bit(typing: Any, bits: Any) -> Any:
    """The index of the lowest set bit; 64 for none."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), build


def _count_bits(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), build


def _clear_lowest(typing: Any, bits: Any) -> Any:
    """`bits & (bits - 1)`, with the wrap-around that Numba leaves undefined."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.and_(arguments[0], builder.sub(arguments[0], _I64(1)))

    return types.int64(types.int64), build


def _high_bits(typing: Any, data: Any, start: Any) -> Any:
    """Bit i is whether `data[start + i]` is outside ASCII. The whole block must lie inside the array."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = builder.load(_block_at(context, builder, signature.args[0], *arguments), align=1)
        return builder.bitcast(builder.icmp_signed("<", block, _VECTOR([0] * BLOCK)), _I64)

    return types.int64(data, types.int64), build


equal_bits = intrinsic(_equal_bits)
at_least_bits = intrinsic(_at_least_bits)
high_bits = intrinsic(_high_bits)
copy_block = intrinsic(_copy_block)
lowest_bit = intrinsic(_lowest_bit)
count_bits = intrinsic(_count_bits)
clear_lowest = intrinsic(_clear_lowest)
