"""Decorators for CUDA code, and how a kernel's arguments reach it.

A kernel's annotations are its signature. Arrays arrive as bare pointers, which spares every access
Numba's test for a negative index, and leaves nothing in a launch that depends on Numba's own layouts.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast, get_args, get_type_hints

import numpy as np

if not hasattr(np, "row_stack"):  # NumPy 2.5 dropped it, and numba-cuda 0.30 cannot compile without it.
    vars(np)["row_stack"] = np.vstack

from numba import cuda
from numba.cuda.core import config

__all__ = ["SIMULATED", "Kernel", "cuda", "element_of", "fields_of", "kernel", "step"]

F = TypeVar("F", bound=Callable[..., Any])

SIMULATED = bool(config.ENABLE_CUDASIM)


@dataclass(frozen=True)
class Kernel:
    function: Callable[..., None]
    threads: int  # In a block; the kernel is written for exactly this many.
    blocks: int  # That a multiprocessor should hold at once, which caps the registers of each.

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def parameters(self) -> tuple[Any, ...]:
        return tuple(hint for name, hint in get_type_hints(self.function).items() if name != "return")

    @cached_property
    def leaves(self) -> tuple[Any, ...]:
        hints = _flatten([list(fields_of(hint).values()) or hint for hint in self.parameters])
        return tuple(hint if hint in (int, float) else element_of(hint) for hint in hints)

    def pack(self, arguments: Sequence[Any], address_of: Callable[[Any], int]) -> tuple[np.generic, ...]:
        """The eight-byte values that the compiled kernel takes."""
        packed: list[np.generic] = []
        for kind, value in zip(self.leaves, _flatten(arguments), strict=True):
            if kind is int or kind is float:
                packed.append(np.int64(value) if kind is int else np.float64(value))
            elif value.dtype == kind:
                packed.append(np.uint64(address_of(value)))
            else:
                raise TypeError(f"{self.name} takes {kind} as its value {len(packed)}, not {value.dtype}")
        return tuple(packed)


def kernel(threads: int, blocks: int = 16) -> Callable[[Callable[..., None]], Kernel]:
    return lambda function: Kernel(function, threads, blocks)


def step(function: F) -> F:
    """A part of a kernel. The simulator gives `cuda` its meaning only in the kernel's own module."""
    return function if SIMULATED else cast(F, cuda.jit(device=True, forceinline=True)(function))


def fields_of(hint: Any) -> dict[str, Any]:
    """The annotations of a named tuple, and none of anything else."""
    return get_type_hints(hint) if hasattr(hint, "_fields") else {}


def element_of(array_hint: Any) -> np.dtype[Any]:
    inner = get_args(array_hint)[-1]  # The scalar type, or a dtype of it, by the version of NumPy.
    element: np.dtype[Any] = np.dtype((get_args(inner) or (inner,))[0])
    return element


def _flatten(values: Sequence[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, tuple | list):
            yield from value
        else:
            yield value
