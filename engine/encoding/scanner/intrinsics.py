"""Machine-level steps for compiled code, each beside the plain Python that defines it.

Every read of a page goes through here, and none touches memory outside the array, whatever the index.
Numbers are signed 64-bit throughout, since Numba turns a mix of signs into floats.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from pagekin.kernels.arrays import Bytes

F = TypeVar("F", bound=Callable[..., int])

END = -1  # What `byte_at` gives outside the page.
WORD = 8
# Zero. Given a literal 0, Numba compiles a step twice: once for that value, and once for any.
ORIGIN = cast(int, np.int64(0))
_BLOCK = 32
_I1, _I8, _I32, _I64, _I128 = (ir.IntType(bits) for bits in (1, 8, 32, 64, 128))
_VECTOR = ir.VectorType(_I8, _BLOCK)
_EACH_BYTE = 0x0101010101010101


def _compiled_as(build: Callable[..., Any]) -> Callable[[F], F]:
    """Compiled code runs `build(builder, *arguments)` in place of the function.

    An array arrives as two arguments, its address and length. Unlike a jitted function, this costs no
    compilation of its own.
    """

    def register(function: F) -> F:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = []
            for kind, value in zip(signature.args, values, strict=True):
                if isinstance(kind, types.Array):
                    array = context.make_array(kind)(context, builder, value)
                    arguments += [array.data, array.nitems]
                else:
                    arguments.append(context.cast(builder, value, kind, types.int64))
            return build(builder, *arguments)

        def result(first: Any, second: Any = None, third: Any = None) -> Any:
            return types.int64

        type_callable(function)(lambda context: result)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return register


def _either(b: Any, usual: Any, fast: Callable[[], Any], slow: Callable[[], Any]) -> Any:
    with b.if_else(usual, likely=True) as (then, otherwise):
        with then:
            first = fast(), b.block
        with otherwise:
            second = slow(), b.block
    result = b.phi(first[0].type)
    result.add_incoming(*first)
    result.add_incoming(*second)
    return result


def _least(b: Any, x: Any, y: Any) -> Any:
    return b.select(b.icmp_signed("<", x, y), x, y)


def _copy_tail(module: Any) -> Any:
    """A function that fills a block with what is left of an array from an index, then zeros."""
    pointer = _I8.as_pointer()
    signature = ir.FunctionType(ir.VoidType(), [pointer, pointer, _I64, _I64])
    function = cgutils.get_or_insert_function(module, signature, "pagekin_copy_tail")
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("noinline")
        function.attributes.add("cold")
        b = ir.IRBuilder(function.append_basic_block())
        block, data, size, at = function.args
        cgutils.memset(b, block, _I64(_BLOCK), 0)
        with b.if_then(b.icmp_unsigned("<", at, size)):
            cgutils.raw_memcpy(b, block, b.gep(data, [at]), _least(b, b.sub(size, at), _I64(_BLOCK)), 1)
        b.ret_void()
    return function


def _load(b: Any, data: Any, size: Any, at: Any, kind: Any) -> Any:
    """Up to a block of bytes as one value, with zeros in place of those outside the array."""

    def padded() -> Any:
        block = b.bitcast(cgutils.alloca_once(b, ir.ArrayType(_I8, _BLOCK)), _I8.as_pointer())
        b.call(_copy_tail(b.module), [block, data, size, at])
        return block

    whole_blocks_end = b.sub(size, _least(b, size, _I64(_BLOCK)))
    address = _either(b, b.icmp_unsigned("<", at, whole_blocks_end), lambda: b.gep(data, [at]), padded)
    return b.load(b.bitcast(address, kind.as_pointer()), align=1)


def _build_byte_at(b: Any, data: Any, size: Any, at: Any) -> Any:
    inside = b.icmp_unsigned("<", at, size)
    return _either(b, inside, lambda: b.zext(b.load(b.gep(data, [at])), _I64), lambda: _I64(END))


@_compiled_as(_build_byte_at)
def byte_at(page: Bytes, at: int) -> int:
    return int(page[at]) if 0 <= at < len(page) else END


def _build_word_at(b: Any, data: Any, size: Any, at: Any, stop: Any) -> Any:
    count = _least(b, b.sub(stop, at), _I64(WORD))
    half = b.shl(b.select(b.icmp_signed("<", count, _I64(0)), _I64(0), count), _I64(2))
    unwanted = b.shl(b.shl(_I64(-1), half), half)  # In two steps, as a shift by 64 is undefined.
    return b.and_(_load(b, data, size, at, _I64), b.not_(unwanted))


@_compiled_as(_build_word_at)
def word_at(page: Bytes, at: int, stop: int) -> int:
    """The first eight bytes of `page[at:stop]` as a little-endian number, padded with zeros."""
    return word_of(page[at : min(stop, at + WORD)].tobytes())


def word_of(text: bytes) -> int:
    return int.from_bytes(text.ljust(WORD, b"\0"), "little", signed=True)


def _build_copy_bytes(b: Any, source: Any, size: Any, target: Any, room: Any, at: Any) -> Any:
    fits = b.and_(b.icmp_unsigned("<=", at, room), b.icmp_unsigned("<=", size, b.sub(room, at)))
    with b.if_then(fits, likely=True):
        cgutils.raw_memmove(b, b.gep(target, [at]), source, size, 1)
    return b.zext(fits, _I64)


@_compiled_as(_build_copy_bytes)
def copy_bytes(source: Bytes, target: Bytes, at: int) -> int:
    """Copies all of `source` to `target[at:]` and gives 1, or gives 0 if it does not fit."""
    if not 0 <= at <= len(target) - len(source):
        return 0
    target[at : at + len(source)] = source
    return 1


def _build_lower_word(b: Any, word: Any) -> Any:
    low = b.and_(word, _I64(0x7F * _EACH_BYTE))
    from_a, past_z = (b.add(low, _I64((0x80 - byte) * _EACH_BYTE)) for byte in b"A[")
    capitals = b.and_(b.xor(from_a, past_z), b.not_(word))
    return b.or_(word, b.and_(b.lshr(capitals, _I64(2)), _I64(0x20 * _EACH_BYTE)))


@_compiled_as(_build_lower_word)
def lower_word(word: int) -> int:
    """Eight bytes with their ASCII capitals made small."""
    return word_of(int(word).to_bytes(WORD, "little", signed=True).lower())


def _build_mix(b: Any, x: Any, y: Any) -> Any:
    product = b.mul(b.zext(x, _I128), b.zext(y, _I128))
    return b.xor(b.trunc(product, _I64), b.trunc(b.lshr(product, _I128(64)), _I64))


@_compiled_as(_build_mix)
def mix(x: int, y: int) -> int:
    """The two halves of the unsigned 128-bit product, xored."""
    high, low = divmod((int(x) % 2**64) * (int(y) % 2**64), 2**64)
    return ((high ^ low) + 2**63) % 2**64 - 2**63


def _search(b: Any, data: Any, size: Any, start: Any, stop: Any, wanted: bytes, other: bool = False) -> Any:
    """The first index from `start` of a byte in `wanted`, or of any `other`; else at least `stop`."""
    assert 0 not in wanted, "zero stands for the bytes past the end"
    before, search, onward, done = b.block, *(b.append_basic_block() for _ in range(3))
    b.branch(search)
    b.position_at_end(search)
    at = b.phi(_I64)
    block = _load(b, data, size, at, _VECTOR)
    hits = ir.VectorType(_I1, _BLOCK)(None)
    for byte in wanted:
        hits = b.or_(hits, b.icmp_unsigned("==", block, _VECTOR([byte] * _BLOCK)))
    hits = b.bitcast(hits, _I32)
    hits = b.not_(hits) if other else hits
    found = b.add(at, b.zext(b.cttz(hits, _I1(0)), _I64)), b.block
    b.cbranch(b.icmp_unsigned("!=", hits, _I32(0)), done, onward)
    b.position_at_end(onward)
    following = b.add(at, _I64(_BLOCK))
    at.add_incoming(start, before)
    at.add_incoming(following, onward)
    b.cbranch(b.icmp_signed("<", following, stop), search, done)
    b.position_at_end(done)
    result = b.phi(_I64)
    result.add_incoming(*found)
    result.add_incoming(stop, onward)
    return result


def seeker(wanted: bytes) -> Callable[[Bytes, int], int]:
    """A step `(page, at)` that gives the first index from `at` of a byte in `wanted`, else `len(page)`."""

    def build(b: Any, data: Any, size: Any, start: Any) -> Any:
        return _search(b, data, size, start, size, wanted)

    def seek(page: Bytes, at: int) -> int:
        return next((i for i in range(at, len(page)) if int(page[i]) in wanted), len(page))

    return _compiled_as(build)(seek)


def other_seeker(skipped: bytes) -> Callable[[Bytes, int], int]:
    """A `seeker` of any byte that is not in `skipped`."""

    def build(b: Any, data: Any, size: Any, start: Any) -> Any:
        return _search(b, data, size, start, size, skipped, other=True)

    def seek(page: Bytes, at: int) -> int:
        return next((i for i in range(at, len(page)) if int(page[i]) not in skipped), len(page))

    return _compiled_as(build)(seek)


def bounded_seeker(wanted: bytes) -> Callable[[Bytes, int, int], int]:
    """A step `(page, at, stop)` like a `seeker`, which gives up at `stop`.

    It is faster than seeking in a slice, since the last block of any array is read the slow way.
    """

    def build(b: Any, data: Any, size: Any, start: Any, stop: Any) -> Any:
        return _least(b, _search(b, data, size, start, stop, wanted), stop)

    def seek(page: Bytes, at: int, stop: int) -> int:
        return next((i for i in range(at, stop) if int(page[i]) in wanted), stop)

    return _compiled_as(build)(seek)


def one_of(members: bytes) -> Callable[[int], int]:
    """A step that gives 1 for a byte in `members`, else 0."""

    def build(b: Any, byte: Any) -> Any:
        found = _I1(0)
        for member in members:
            found = b.or_(found, b.icmp_signed("==", byte, _I64(member)))
        return b.zext(found, _I64)

    def test(byte: int) -> int:
        return int(byte != END and byte in members)

    return _compiled_as(build)(test)
