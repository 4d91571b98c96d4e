"""Stopping a command on Ctrl-C, a polite kill or a closed terminal."""

import _thread
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from types import FrameType

from pagekin.engine.files.output import discard_unfinished

INTERRUPTED = 130  # The exit status.
REPEAT_SECONDS = 0.05
GRACE_SECONDS = 5.0  # For cleaning up. A thread that is compiling cannot be stopped, and may take far longer.


@contextmanager
def interruptible() -> Iterator[None]:
    """After SIGINT, SIGTERM or SIGHUP the block ends in KeyboardInterrupt, whatever code was running."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    stop = _Stop()
    with ExitStack() as undo:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                undo.callback(signal.signal, number, signal.signal(number, stop.on_signal))
        undo.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        sys.unraisablehook = stop.on_unraisable
        try:
            yield
        finally:
            stop.finish()


class _Stop:
    """Python drops an exception raised in a callback or a finaliser, so the signal repeats until it works."""

    def __init__(self) -> None:
        self._asked = self._finished = False
        self._signals = SimpleQueue[int]()  # Unlike an Event, it is safe in a signal handler.
        self._report_unraisable = sys.unraisablehook
        self._repeater = threading.Thread(target=self._repeat, name="pagekin-signals", daemon=True)
        self._repeater.start()

    def on_signal(self, number: int, frame: FrameType | None) -> None:
        self._asked = True
        self._signals.put(number)
        if not (self._finished or _is_cleaning_up() or _is_inside_llvm(frame)):
            raise KeyboardInterrupt

    def on_unraisable(self, dropped: "sys.UnraisableHookArgs") -> None:
        if not self._asked:
            self._report_unraisable(dropped)

    def finish(self) -> None:
        self._finished = True
        self._signals.put(0)
        self._repeater.join()
        if self._asked:
            raise KeyboardInterrupt  # Also in place of any error that the interruption caused.

    def _repeat(self) -> None:
        number = self._signals.get()
        deadline = time.monotonic() + GRACE_SECONDS
        while not self._finished:
            if time.monotonic() > deadline:
                discard_unfinished()
                with suppress(OSError):
                    os.write(2, b"pagekin: error: interrupted\n")
                os._exit(INTERRUPTED)
            time.sleep(REPEAT_SECONDS)
            if sys.platform == "win32":
                _thread.interrupt_main(signal.Signals(number))
            else:  # A real signal also wakes a thread that is waiting.
                signal.pthread_kill(threading.main_thread().ident or 0, number)


def _is_cleaning_up() -> bool:
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None


def _is_inside_llvm(frame: FrameType | None) -> bool:
    """An exception in one of llvmlite's callbacks would leave the compiler with half a kernel."""
    modules = (caller.f_globals.get("__name__", "") for caller, _ in traceback.walk_stack(frame))
    return any(str(module).startswith("llvmlite.binding") for module in modules)
