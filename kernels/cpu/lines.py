"""A *line* is 512 bits in vector registers, which LLVM makes of AVX-512, AVX2, SSE or NEON.

A stack of lines, the *planes*, holds 512 counters: plane `p` has bit `p` of each.
"""

from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from pagekin.kernels.intrinsics import I32, I64, address, intrinsic

Line: TypeAlias = Any

LINE_WORDS = 8
LINE_BITS = 64 * LINE_WORDS
_VECTOR = ir.VectorType(I64, LINE_WORDS)
_PARITY, _MAJORITY = 0x96, 0xE8  # As truth tables of three bits.


class _LineType(types.Type):  # type: ignore[misc]
    pass


_LINE = _LineType("line")
register_model(_LineType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _line_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first = address(context, builder, signature, arguments, 0, arguments[1])
    return builder.bitcast(first, _VECTOR.as_pointer())


@intrinsic
def load_line(typing: Any, words: Any, first: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_line_address(context, builder, signature, arguments), align=8)

    return _LINE(words, types.int64), build


@intrinsic
def store_line(typing: Any, words: Any, first: Any, line: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _line_address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.void(words, types.int64, _LINE), build


@intrinsic
def line_of_bit(typing: Any, bit: Any) -> Any:
    """All zeros or all ones."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), builder.neg(arguments[0]), I32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(I32, LINE_WORDS)(None))

    return _LINE(types.int64), build


@intrinsic
def used_words(typing: Any, line: Any) -> Any:
    """A bit for each word that is not zero."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        used = builder.icmp_unsigned("!=", arguments[0], _VECTOR(None))
        return builder.zext(builder.bitcast(used, ir.IntType(LINE_WORDS)), I64)

    return types.int64(_LINE), build


@intrinsic
def add_three(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """A full adder at each bit: the sums and the carries."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if "+avx512f" in context.codegen().magic_tuple()[2]:  # LLVM would share a step, and take three.
            kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3 + [I32])
            logic = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512.pternlog.q.512")
            results = [builder.call(logic, [*arguments, I32(table)]) for table in (_PARITY, _MAJORITY)]
        else:
            x, y, z = arguments
            odd = builder.xor(x, y)
            results = [builder.xor(odd, z), builder.or_(builder.and_(x, y), builder.and_(odd, z))]
        return context.make_tuple(builder, signature.return_type, results)

    return types.UniTuple(_LINE, 2)(_LINE, _LINE, _LINE), build


@intrinsic
def read_counters(typing: Any, planes: Any, word: Any, depth: Any, counts: Any) -> Any:
    """The 64 counters in one word of `depth` planes, as int32s."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        numbers, flags = ir.VectorType(I32, 64), ir.VectorType(ir.IntType(1), 64)
        words, (_, word, depth, _) = address(context, builder, signature, arguments, 0), arguments
        total = cgutils.alloca_once(builder, numbers)
        builder.store(numbers(None), total)
        with cgutils.for_range(builder, builder.add(depth, I64(1)), start=I64(1)) as loop:
            at = builder.add(builder.mul(builder.sub(depth, loop.index), I64(LINE_WORDS)), word)
            bits = builder.bitcast(builder.load(builder.gep(words, [at])), flags)
            doubled = builder.shl(builder.load(total), numbers([1] * 64))
            builder.store(builder.select(bits, builder.add(doubled, numbers([1] * 64)), doubled), total)
        target = builder.bitcast(address(context, builder, signature, arguments, 3), numbers.as_pointer())
        builder.store(builder.load(total), target, align=4)
        return context.get_dummy_value()

    return types.void(planes, types.int64, types.int64, counts), build
