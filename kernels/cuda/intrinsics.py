"""Memory, atomics and warp operations on bare pointers.

Each is written twice: as LLVM for the compiler, then as Python, for Numba's simulator and for the reader.
"""

import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba.cuda import cgutils, types
from numba.cuda.extending import intrinsic

from pagekin.kernels.arrays import Array
from pagekin.kernels.cuda.launching import SIMULATED
from pagekin.kernels.cuda.layout import WARP

F = TypeVar("F", bound=Callable[..., Any])

I32 = ir.IntType(32)
SHARED_SPACE = 3

_simulated_memory: dict[object, Array] = {}
_simulated_atomic = threading.Lock()
_simulated_lanes = [0] * WARP
_simulated_votes: dict[int, bool] = {}


def compiled_as(lowering: Callable[..., Any]) -> Callable[[F], F]:
    """`lowering` takes the arguments' types, and returns a signature and a function that emits the code."""

    def choose(plain: F) -> F:
        return plain if SIMULATED else cast(F, intrinsic(lowering))

    return choose


def is_constant(kind: Any) -> bool:
    """Numba offers a constant's type first, and its value only if that is turned down."""
    return isinstance(kind, types.IntegerLiteral)


def call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _as_int(typing: Any, value: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: values[0]


@compiled_as(_as_int)
def as_int(value: Any) -> int:
    """Signed and 64 bits wide, so that no index overflows and no mix of signs turns into a float."""
    return int(value)


def _shared(typing: Any, kind: Any, count: Any) -> Any:
    if not is_constant(count):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = context.get_data_type(kind.dtype)
        whole = ir.ArrayType(element, count.literal_value)
        memory = cgutils.add_global_variable(builder.module, whole, "shared", SHARED_SPACE)
        memory.linkage, memory.align, memory.initializer = "internal", 16, whole(ir.Undefined)
        return builder.addrspacecast(memory, element.as_pointer())

    return types.CPointer(kind.dtype)(kind, count), emit


@compiled_as(_shared)
def shared(kind: type, count: int) -> Array:
    """Memory that a block's threads share, one piece for each call in the source. `count` is a constant."""
    caller = sys._getframe(1)
    return _simulated_memory.setdefault((caller.f_code, caller.f_lasti), np.empty(count, kind))


def _registers(typing: Any, kind: Any, count: Any) -> Any:
    if not is_constant(count):
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = context.get_data_type(kind.dtype)
        memory = cgutils.alloca_once(builder, ir.ArrayType(element, count.literal_value))
        return builder.bitcast(memory, element.as_pointer())

    return types.CPointer(kind.dtype)(kind, count), emit


@compiled_as(_registers)
def registers(kind: type, count: int) -> Array:
    """A thread's own array. It stays in registers only if every index is a constant once loops unroll."""
    return np.empty(count, kind)


def _skip(typing: Any, array: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(values[0], [values[1]], name="skipped")

    return array(array, types.int64), emit


@compiled_as(_skip)
def skip(array: Array, count: int) -> Array:
    return array[count:]


def _atomic(operation: str) -> Callable[..., Any]:
    def lowering(typing: Any, array: Any, index: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.atomic_rmw(operation, builder.gep(values[0], [values[1]]), values[2], "monotonic")

        return array.dtype(array, types.int64, array.dtype), emit

    return lowering


@compiled_as(_atomic("add"))
def atomic_add(array: Array, index: Any, value: Any) -> int:
    """Like every atomic, returns the value before."""
    with _simulated_atomic:
        before = int(array[index])
        array[index] = before + int(value)
    return before


@compiled_as(_atomic("min"))
def atomic_min(array: Array, index: Any, value: Any) -> int:
    with _simulated_atomic:
        before = int(array[index])
        array[index] = min(before, value)
    return before


def _swap(typing: Any, array: Any, index: Any, expected: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.gep(values[0], [values[1]])
        return builder.extract_value(builder.cmpxchg(place, *values[2:], "monotonic", "monotonic"), 0)

    return array.dtype(array, types.int64, array.dtype, array.dtype), emit


@compiled_as(_swap)
def compare_and_swap(array: Array, index: Any, expected: Any, value: Any) -> int:
    with _simulated_atomic:
        before = int(array[index])
        if before == expected:
            array[index] = value
    return before


def _popcount(typing: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.trunc(builder.ctpop(values[0]), I32)

    return types.int32(types.uint64), emit


@compiled_as(_popcount)
def popcount(word: Any) -> int:
    return int(word).bit_count()


def _product(typing: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, "llvm.nvvm.mul.rn.d", ir.DoubleType(), *values)

    return types.float64(types.float64, types.float64), emit


@compiled_as(_product)
def rounded_product(a: float, b: float) -> float:
    """A product that is never fused with a following sum, so that scores equal the host's to the last bit."""
    return a * b


def _from_lane_below(typing: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        every_lane, upwards, distance, lowest_lane = I32(-1), I32(1), I32(1), I32(0)
        result = ir.LiteralStructType((I32, ir.IntType(1)))
        arguments = every_lane, upwards, values[0], distance, lowest_lane
        return builder.extract_value(call(builder, "llvm.nvvm.shfl.sync.i32", result, *arguments), 0)

    return types.uint32(types.uint32), emit


@compiled_as(_from_lane_below)
def from_lane_below(value: Any) -> Any:
    """Lane 0 keeps its own. For blocks of one warp, all of whose lanes must call it together."""
    thread: Any = threading.current_thread()
    _simulated_lanes[thread.thread_id] = value
    thread.syncthreads()
    value = _simulated_lanes[max(thread.thread_id - 1, 0)]
    thread.syncthreads()
    return value


def _ballot(typing: Any, condition: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        every_lane, as_bits, result = I32(-1), I32(3), ir.LiteralStructType((I32, ir.IntType(1)))
        return builder.extract_value(
            call(builder, "llvm.nvvm.vote.sync", result, every_lane, as_bits, *values), 0
        )

    return types.uint32(types.boolean), emit


@compiled_as(_ballot)
def ballot(condition: Any) -> int:
    """A bit for each lane of the warp for which the condition holds. The whole block calls it together."""
    thread: Any = threading.current_thread()
    _simulated_votes[thread.thread_id] = bool(condition)
    thread.syncthreads()
    votes = sum(_simulated_votes[(thread.thread_id & -WARP) + lane] << lane for lane in range(WARP))
    thread.syncthreads()
    return votes


def _barrier_count(typing: Any, condition: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, "llvm.nvvm.barrier0.popc", I32, builder.zext(values[0], I32))

    return types.int32(types.boolean), emit


@compiled_as(_barrier_count)
def count_in_block(condition: Any) -> int:
    """A barrier that tells every thread of the block for how many the condition holds."""
    thread: Any = threading.current_thread()
    return int(thread.syncthreads_count(bool(condition)))


def _thread_index(typing: Any) -> Any:
    return types.int32(), lambda context, builder, *_: call(builder, "llvm.nvvm.read.ptx.sreg.tid.x", I32)


@compiled_as(_thread_index)
def thread_index() -> int:
    """`cuda.threadIdx.x`, for a step outside its kernel's module."""
    thread: Any = threading.current_thread()
    return int(thread.thread_id)
