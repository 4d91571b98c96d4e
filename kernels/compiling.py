"""Decorators for compiled CPU code."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from pagekin._kernel_compiler import Kernel, Step

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """A function that Python calls: compiled on first use, cached on disk, run without the GIL."""
    return _compiled(Kernel, function, nogil=True)


def loop_kernel(function: F) -> F:
    """A kernel that cannot allocate. With no references to count, a large one compiles much sooner."""
    return _compiled(Kernel, function, nogil=True, _nrt=False)


def brief_kernel(function: F) -> F:
    """A `loop_kernel` that keeps the GIL, as it takes less time than handing that to another thread does."""
    return _compiled(Kernel, function, nogil=False, _nrt=False)


def step(function: F) -> F:
    """A part of a kernel, which only compiled code calls."""
    return _compiled(Step, function)


def inline(function: F) -> F:
    """A small step for hot loops: always inlined, and unable to allocate, so it counts no references."""
    return _compiled(Step, function, forceinline=True, _nrt=False)


def loop(function: F) -> F:
    """A larger step that cannot allocate, and so pays for no atomic reference counts on its arrays."""
    return _compiled(Step, function, _nrt=False)


def rare(function: F) -> F:
    """A `loop` that takes little of the time. It is never inlined, so LLVM works on it only once."""
    return _compiled(Step, function, rare=True, forceinline=False, _nrt=False)


def _compiled(kind: type, function: F, **options: bool) -> F:
    return function if numba.config.DISABLE_JIT else cast(F, kind(function, error_model="numpy", **options))
