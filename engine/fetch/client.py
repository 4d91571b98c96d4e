"""Single requests to one host: spaced out, bounded in time and size, and retried when the host is busy."""

import asyncio
import os
import socket
import ssl
import time
import zlib
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import wait
from contextlib import asynccontextmanager
from contextvars import copy_context
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeVar

import httpx

from pagekin.engine.fetch.limits import LONGEST_WAIT, RETRIES, Limits
from pagekin.engine.settings.errors import PagekinError
from pagekin.kernels.threads import in_background

T = TypeVar("T")
MostBytes: TypeAlias = Callable[
    [str], int
]  # To read of a body with this content type; 0 if it is not wanted.

BUSY = (429, 503)
FIRST_BACKOFF = 1.0  # Seconds; it doubles with each retry.
UNKNOWN_PEER = "unknown"
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_GZIP_START = b"\x1f\x8b"


class Missed(Exception):
    """One URL gave no page. The message is the reason, short enough to count by."""


class Unreachable(Missed):
    """No answer came."""


class HostBusy(Missed):
    """The host wants to be left alone, so nothing more is asked of it."""


class Reply(NamedTuple):
    url: httpx.URL
    response: httpx.Response  # Closed: only its status, headers and request are of use.
    body: bytes  # Without its content encoding.
    cut_short: bool
    date: datetime
    peer: str | None = None  # The IP address that answered, which may be a proxy's.

    @property
    def content_type(self) -> str:
        return str(self.response.headers.get("content-type", ""))


class HostClient:
    """It makes one request at a time and follows no redirect."""

    def __init__(self, http: httpx.AsyncClient, limits: Limits) -> None:
        self.limits = limits
        self._http = http
        self._delay = limits.delay
        self._last_ended = -float("inf")
        self._refusal: str | None = None

    def slow_to(self, delay: float) -> None:
        self._delay = max(self._delay, delay)

    async def get(self, url: httpx.URL, most: MostBytes, address: str | None = None) -> Reply:
        """Reads as much of a successful reply's body as `most` allows.

        With an IP `address`, the host's name is not looked up.
        """
        wait = 0.0
        for attempt in range(RETRIES + 1):
            if self._refusal:
                break
            await asyncio.sleep(self._last_ended + max(wait, self._delay) - time.monotonic())
            reply = await self._request(url, most, address)
            if (status := reply.response.status_code) not in BUSY:
                return reply
            wait = max(retry_after(reply.response.headers), FIRST_BACKOFF * 2**attempt)
            self.slow_to(FIRST_BACKOFF * 2**attempt)
            if wait > LONGEST_WAIT:
                self._refusal = f"HTTP {status}, asking for a wait of {wait:,.0f} s"
            elif attempt == RETRIES:
                self._refusal = f"HTTP {status} after {RETRIES} retries"
        raise HostBusy(self._refusal)

    async def _request(self, url: httpx.URL, most: MostBytes, address: str | None) -> Reply:
        date = datetime.now(UTC)
        exchange = self._http.stream(
            "GET",
            url.copy_with(host=address) if address else url,
            headers={"Host": url.netloc.decode()} if address else None,
            extensions={"sni_hostname": url.raw_host.decode()} if address else None,
        )
        try:
            # One deadline for the whole exchange: a server that drips bytes never trips a read timeout.
            async with asyncio.timeout(self.limits.timeout), exchange as response:
                peer = _peer_of(response)
                size = most(response.headers.get("content-type", "")) if response.is_success else 0
                body = await _read_body(response, size + 1) if size else b""
                return Reply(url, response, body[:size], len(body) > size, date, peer)
        except TimeoutError:
            raise Unreachable(f"no whole answer in {self.limits.timeout:g} s") from None
        except (httpx.NetworkError, httpx.ProxyError, OSError) as error:
            raise Unreachable(_describe(error)) from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, zlib.error):
            raise Missed("a broken answer") from None
        finally:
            self._last_ended = time.monotonic()


def _peer_of(response: httpx.Response) -> str | None:
    stream = response.extensions.get("network_stream")
    try:
        return str(stream.get_extra_info("server_addr")[0]) if stream else None
    except (OSError, TypeError):  # It has hung up already.
        return UNKNOWN_PEER


async def _read_body(response: httpx.Response, most: int) -> bytes:
    """Decodes here, because httpx would inflate each chunk whole, whatever its size."""
    coding = response.headers.get("content-encoding", "").strip().lower()
    if coding not in ("", "identity", "gzip", "x-gzip", "deflate"):
        raise Missed("a content encoding that was not asked for")
    inflater = None if coding in ("", "identity") else zlib.decompressobj(_GZIP_OR_ZLIB)
    body, waiting = bytearray(), b""
    async for chunk in response.aiter_raw():
        if inflater is None:
            body += chunk
        else:
            waiting += chunk
        while inflater and waiting and len(body) < most:
            if inflater.eof:  # Another gzip member may follow. Anything else is padding.
                if not waiting.startswith(_GZIP_START):
                    waiting = waiting[:2]
                    break
                inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
            body += inflater.decompress(waiting, most - len(body))
            waiting = inflater.unused_data
        if len(body) >= most:
            return bytes(body)
    if inflater and response.num_bytes_downloaded and not inflater.eof:
        raise Missed("a broken answer")
    return bytes(body)


def retry_after(headers: httpx.Headers) -> float:
    """The seconds that a `Retry-After` header asks for, as a number or as a date."""
    value = headers.get("retry-after", "").strip()
    try:
        if value[:1].isdigit():
            return float(value)
        date = parsedate_to_datetime(value)
        return (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    except (ValueError, OverflowError):
        return 0.0


def _describe(error: BaseException) -> str:
    """The innermost cause is the one that says what happened."""
    while True:
        if isinstance(error, socket.gaierror):
            return "no such host"
        if isinstance(error, ssl.SSLCertVerificationError):
            return f"a bad certificate ({error.verify_message})"
        if isinstance(error, ssl.SSLError):
            return "TLS failed"
        if isinstance(error, OSError) and error.errno:
            return os.strerror(error.errno).lower()
        inner = error.exceptions[0] if isinstance(error, ExceptionGroup) else None
        if not (inner := inner or error.__cause__ or error.__context__):
            return f"no connection ({error})" if str(error) else "no connection"
        error = inner


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


@asynccontextmanager
async def host_client(limits: Limits) -> AsyncIterator[HostClient]:
    """Each host has connections and cookies of its own, which end with its turn."""
    headers = {
        "User-Agent": limits.user_agent.strip(),
        "Accept": "text/html,application/xhtml+xml,*/*;q=0.1",
        "Accept-Encoding": "gzip",
    }
    try:
        http = httpx.AsyncClient(headers=headers, timeout=None, verify=_tls_context())
    except (ImportError, ValueError, httpx.InvalidURL) as error:
        raise PagekinError(f"cannot use the proxy that the environment names: {error}") from error
    async with http:
        yield HostClient(http, limits)


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine, even where an event loop is already running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _run_in_thread(work)
    with asyncio.Runner() as runner:
        runner.get_loop().set_exception_handler(_unless_interrupted)
        return runner.run(work)


def _unless_interrupted(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """An interrupt that lands inside a task reaches the caller too, and needs no traceback."""
    if not isinstance(context.get("exception"), KeyboardInterrupt):
        loop.default_exception_handler(context)


def _run_in_thread(work: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.new_event_loop()
    task = loop.create_task(work, context=copy_context())
    outcome = in_background(lambda: loop.run_until_complete(task))
    try:
        return outcome.result()
    finally:
        loop.call_soon_threadsafe(task.cancel)  # So that an interrupt stops the requests.
        wait([outcome])
        loop.close()
