"""Decorators for compiled CPU code."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from pagekin._kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

_STEP = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """A function that Python calls: compiled on first use, cached on disk, run without the GIL."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    if not numba.config.DISABLE_JIT:
        compiled._cache = KernelCache(function)
    return cast(F, compiled)


def step(function: F) -> F:
    """A part of a kernel, which only compiled code calls."""
    return cast(F, numba.njit(**_STEP)(function))


def inline(function: F) -> F:
    """A small step for hot loops: always inlined, and unable to allocate, so it counts no references."""
    return cast(F, numba.njit(forceinline=True, _nrt=False, **_STEP)(function))


def loop(function: F) -> F:
    """A larger step that cannot allocate, and so pays for no atomic reference counts on its arrays."""
    return cast(F, numba.njit(_nrt=False, **_STEP)(function))
