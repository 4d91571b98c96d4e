"""The WARC file of a fetch. It is valid after every page, and a later run adds to it."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from httpx import URL, InvalidURL

from pagekin.engine.fetch import warc
from pagekin.engine.fetch.client import Reply
from pagekin.engine.fetch.scope import Scope, scope_of
from pagekin.engine.files.locking import lock
from pagekin.engine.files.output import PathLike, is_stream
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.settings.errors import PagekinError, UsageError

_CHUNK_BYTES = 1 << 16
_LENGTH = re.compile(rb"^Content-Length: (\d{1,15})\r$", re.MULTILINE)


class Archive:
    """Nothing on disk changes before the first new page."""

    def __init__(self, path: PathLike, replace: bool) -> None:
        self._path, self._compressed = path, os.fspath(path).lower().endswith(".gz")
        self._file: io.FileIO | None = None
        self._earlier: dict[tuple[Scope, bytes], int] = {}  # Where each earlier run's page starts.
        self._urls: dict[Scope, list[str]] = {}
        self._end = 0  # Of the last whole record.
        self._info_id: str | None = None
        self.added = 0
        self.kept = 0  # Pages from earlier runs.
        if os.path.isfile(path):
            with self._closing_on_error():
                self._open("r+b")
                if not replace:
                    self._read_earlier()

    def earlier(self, url: URL) -> Reply | None:
        """The page as an earlier run saved it."""
        if (start := self._earlier.get(_key(url))) is None:
            return None
        with open(self._path, "rb") as file:
            file.seek(start)
            return warc.reply_in(self._next_record(file))

    def earlier_urls(self, scope: Scope) -> list[URL]:
        """Of the site's pages from earlier runs, in their order."""
        return list(map(URL, self._urls.get(scope, ())))

    def add(self, reply: Reply) -> None:
        if _key(reply.url) in self._earlier:
            return
        records = []
        with self._closing_on_error():
            if self._info_id is None:
                self._start()
                self._info_id, info = warc.info_record()
                records.append(info)
            records += warc.page_records(reply, self._info_id)
            # One gzip member a record is what lets readers seek.
            data = b"".join(gzip.compress(record, 6) if self._compressed else record for record in records)
            rest = memoryview(data)
            while rest and self._file:
                rest = rest[self._file.write(rest) or 0 :]
            self._end, self.added = self._end + len(data), self.added + 1

    def close(self) -> None:
        """Takes back a page that was half written."""
        file, self._file = self._file, None
        if file:
            with file, suppress(OSError):  # A pipe cannot.
                if self._info_id:
                    file.truncate(self._end)

    def _start(self) -> None:
        if self._file is None:
            self._open("ab" if is_stream(self._path) else "xb")
        elif self._end:
            self._file.truncate(self._end)
            self._file.seek(self._end)
        else:  # A new file, as another hard link to the old one should keep its pages.
            mode = os.stat(self._path).st_mode
            self.close()
            Path(self._path).resolve().unlink()
            self._open("xb")
            with suppress(OSError):  # Some file systems have no modes.
                os.chmod(self._path, mode)

    def _open(self, mode: str) -> None:
        self._file = io.FileIO(Path(self._path).resolve() if mode == "xb" else self._path, mode)
        try:
            lock(self._file.fileno())
        except (BlockingIOError, PermissionError):
            raise PagekinError(
                f"another pagekin fetch is writing to {self._path}; wait for it to finish"
            ) from None

    def _read_earlier(self) -> None:
        with open(self._path, "rb") as file:
            try:
                is_ours = warc.is_our_info(self._next_record(file))
            except (EOFError, ValueError, zlib.error):
                is_ours = False
            if not is_ours:
                return guard_output(self._path)
            try:
                while True:
                    self._end = file.tell()
                    if url := warc.page_url(self._next_record(file)):
                        self._earlier[key := _key(URL(url))] = self._end
                        self._urls.setdefault(key[0], []).append(url)
                        self.kept += 1
            except EOFError:  # The end, or a record that a kill cut short.
                return
            except (ValueError, InvalidURL, zlib.error):
                raise UsageError(
                    f"cannot add to {self._path}: it is damaged after byte {self._end:,}; "
                    "write elsewhere, or start afresh with --replace"
                ) from None

    def _next_record(self, file: BinaryIO) -> bytes:
        """Raises EOFError if the file ends first. FastWARC would not say where the last whole record ends."""
        if not self._compressed:
            return _plain_record(file)
        inflater, parts = zlib.decompressobj(16 + zlib.MAX_WBITS), []
        while not inflater.eof:
            if not (chunk := file.read(_CHUNK_BYTES)):
                raise EOFError
            parts.append(inflater.decompress(chunk))
        file.seek(-len(inflater.unused_data), os.SEEK_CUR)
        member = io.BytesIO(b"".join(parts))
        with suppress(EOFError):
            if (record := _plain_record(member)) and not member.read(1):
                return record
        raise ValueError("a gzip member is not one record")

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise PagekinError(f"cannot write {self._path}: {error.strerror or error}") from error
            raise


def _key(url: URL) -> tuple[Scope, bytes]:
    return scope_of(url), url.raw_path


def _plain_record(file: BinaryIO) -> bytes:
    head = file.read(5)
    if not b"WARC/".startswith(head):
        raise ValueError("not a record")
    while not head.endswith(b"\r\n\r\n"):
        if not (line := file.readline(_CHUNK_BYTES)):
            raise EOFError
        head += line
    if not (length := _LENGTH.search(head)):
        raise ValueError("no length")
    size = int(length[1]) + 4
    block = file.read(min(size, 1 << 31))
    if len(block) < size and b"\r\n\r\nWARC/1." not in block:
        raise EOFError
    if len(block) < size or not block.endswith(b"\r\n\r\n"):
        raise ValueError("a wrong length")
    return head + block
