"""Quicker stand-ins for parts of Numba that repeat work. They are in place only while a kernel compiles.

Numba compiles one function at a time in a process, so nothing else is compiled with them.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeAlias

from llvmlite.binding import ffi
from numba.core import base, errors, lowering, postproc, targetconfig, transforms, typeinfer

StandIn: TypeAlias = tuple[object, str, object]  # The owner, the attribute's name, and its new value.
_NOTHING = nullcontext()


def _nothing(*arguments: object, **keywords: object) -> nullcontext[None]:
    return _NOTHING


def _lifetimes_on_demand(run: Callable[..., None]) -> Callable[..., None]:
    """Five passes work out when each variable dies, which matters only where references are counted."""

    def lazily(self: Any, emit_dels: bool = False, extend_lifetimes: bool = False) -> None:
        code = self.func_ir
        if code.is_generator or (emit_dels and targetconfig.ConfigStack().top().nrt):
            return run(self, emit_dels, extend_lifetimes)
        code.blocks = transforms.canonicalize_cfg(code.blocks)
        code.variable_lifetime, code.generator_info = postproc.VariableLifetime(code.blocks), None

    return lazily


_STAND_INS: tuple[StandIn, ...] = (
    (postproc.PostProcessor, "run", _lifetimes_on_demand(postproc.PostProcessor.run)),
    (base, "_has_loc", cache(base._has_loc)),
    # These wrap each statement, to add its place to any message.
    (lowering, "new_error_context", _nothing),
    (typeinfer, "new_error_context", _nothing),
    (errors.WarningsFixer, "catch_warnings", _nothing),  # type: ignore[attr-defined]
    (ffi.lib._lock, "_cblist", []),  # They time each call of LLVM.
)


@contextmanager
def shortcuts(*more: StandIn) -> Iterator[None]:
    with ExitStack() as undoing:
        for owner, name, stand_in in (*_STAND_INS, *more):
            undoing.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, stand_in)
        yield
