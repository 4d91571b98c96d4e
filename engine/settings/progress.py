"""Stages of a run: how long each took, and how far it has got for whoever is watching."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Watcher = Callable[[str, int | None], AbstractContextManager[Advance]]

watcher: ContextVar[Watcher] = ContextVar(
    "watcher", default=lambda name, total: nullcontext(lambda done: None)
)
_seconds: ContextVar[dict[str, float] | None] = ContextVar("seconds", default=None)


@contextmanager
def stage(name: str, total: int | None = None) -> Iterator[Advance]:
    """Yields a function to call, from any thread, with the number of items just done."""
    started = time.perf_counter()
    with watcher.get()(name, total) as advance:
        yield advance
    if (seconds := _seconds.get()) is not None:
        seconds[name] = seconds.get(name, 0.0) + time.perf_counter() - started


@contextmanager
def timed_stages() -> Iterator[dict[str, float]]:
    """Collects the seconds of each stage that runs inside."""
    seconds: dict[str, float] = {}
    token = _seconds.set(seconds)
    try:
        yield seconds
    finally:
        _seconds.reset(token)
