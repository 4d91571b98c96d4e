"""The connection to a Dask scheduler. Whatever goes wrong with it ends in one clear error, never a hang."""

import logging
import secrets
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, wait
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle, repeat
from typing import Any, TypeVar

from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.version import __version__
from pagekin.kernels.threads import in_background

T = TypeVar("T")

SECONDS_TO_CONNECT = 10.0  # To the scheduler, and then for a first worker.
SECONDS_WITHOUT_WORKERS = 60.0  # In mid-run, when one may be restarting.
_log = logging.getLogger("pagekin")


class Workers:
    def __init__(self, client: Any) -> None:
        self._client = client
        self.address = str(client.scheduler.address)
        deadline = time.monotonic() + SECONDS_TO_CONNECT
        while not (threads := self.alive()):
            if time.monotonic() > deadline:
                raise PagekinError(
                    f"the Dask scheduler at {self.address} has no workers; start one with: "
                    f"dask worker {self.address}"
                )
            time.sleep(0.1)
        self.threads = sum(threads.values())

    def alive(self) -> dict[str, int]:
        """The threads of each worker, by address."""
        with self._reporting():
            return dict(self._client.nthreads())

    def hold(self, value: object) -> Any:
        """A future of `value`, which the scheduler keeps. Scattered data would die with its workers."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._submit(partial(_same, value), (), None)

    def run(self, tasks: Sequence[Callable[..., T]], *held: Any, places: Sequence[str] = ()) -> Iterator[T]:
        """Each task's result, in order. Tasks are dealt round `places`, but may move if a worker dies."""
        futures = deque(
            self._submit(partial(_perform, __version__, task), held, place)
            for task, place in zip(tasks, cycle(places) if places else repeat(None), strict=False)
        )
        try:
            while futures:
                result, messages = self._wait(futures[0].result)
                futures.popleft()
                for level, message in messages:
                    _log.log(level, "%s", message)
                yield result
        finally:
            for future in futures:
                future.release()

    def everywhere(self, task: Callable[[], object]) -> None:
        """A courtesy, such as freeing memory: a worker that has gone needs none."""
        with suppress(PagekinError):
            self._wait(partial(self._client.run, task, on_error="ignore"))

    def _submit(self, call: "partial[Any]", held: Sequence[Any], place: str | None) -> Any:
        """Inside a partial, arguments are safe from Dask's search for keys and futures."""
        where = {"workers": [place], "allow_other_workers": True} if place else {}
        with self._reporting():
            return self._client.submit(call, *held, key=f"pagekin-{secrets.token_hex(16)}", **where)

    def _wait(self, call: Callable[[], T]) -> T:
        """Dask waits for ever when no worker is left, so it waits on a thread while this one watches."""
        outcome = in_background(call)
        last_seen = time.monotonic()
        while not wait([outcome], 0.5).done:
            if self.alive():
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > SECONDS_WITHOUT_WORKERS:
                raise PagekinError(f"the Dask scheduler at {self.address} has lost all its workers")
        with self._reporting():
            return outcome.result()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except PagekinError:
            raise
        except KilledWorker as error:
            raise PagekinError("one task killed several Dask workers; they may need more memory") from error
        except CancelledError as error:
            raise PagekinError(
                f"the Dask scheduler at {self.address} went away or cancelled the run"
            ) from error
        except Exception as error:  # Dask passes on whatever a worker or a socket raised.
            said = str(error).strip().partition("\n")[0]
            raise PagekinError(f"the run on {self.address} failed: {type(error).__name__}: {said}") from error


@contextmanager
def connected(scheduler: Any) -> Iterator[Workers | None]:
    """`scheduler` is an address, a `Client`, which is left open, or None for this machine alone."""
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError('--scheduler needs Dask: pip install ".[dask]" in a clone of pagekin') from error
    if isinstance(scheduler, Client):
        if scheduler.status != "running" or scheduler.asynchronous:
            raise UsageError("the Dask client must be running, and not asynchronous")
        yield Workers(scheduler)
        return
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise UsageError(f"scheduler must be an address or a distributed.Client, not {scheduler!r}")
    # Dask logs the traceback of a broken connection, which is reported here in one line.
    dask_log = logging.getLogger("distributed.client")
    was_disabled, dask_log.disabled = dask_log.disabled, True
    try:
        client = _connect(scheduler)
        try:
            yield Workers(client)
        finally:
            with suppress(OSError):
                client.close()
    finally:
        dask_log.disabled = was_disabled


def _connect(address: str) -> Any:
    from distributed import Client
    from distributed.comm import get_address_host_port

    try:
        get_address_host_port(address)  # A client that fails on its address takes long to close.
    except ValueError as error:
        raise UsageError(f"{address} is not an address such as tcp://host:8786: {error}") from error
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, RuntimeError, ValueError, TypeError) as error:
        raise PagekinError(f"cannot reach a Dask scheduler at {address}: {error}") from error


def worker_threads() -> int:
    from distributed import get_worker

    return int(get_worker().state.nthreads)


def _same(value: T) -> T:
    return value


def _perform(version: str, task: Callable[..., T], *held: Any) -> tuple[T, list[tuple[int, str]]]:
    """On a worker: the task's result, and the warnings that the user would have seen."""
    if version != __version__:
        raise PagekinError(f"a Dask worker has pagekin {__version__}, and this is {version}")
    messages, thread = [], threading.get_ident()

    def divert(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            messages.append((record.levelno, record.getMessage()))
        return record.thread != thread

    _log.addFilter(divert)
    try:
        return task(*held), messages
    finally:
        _log.removeFilter(divert)
