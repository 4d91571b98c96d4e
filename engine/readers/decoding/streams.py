"""Byte streams that can be peeked at, and that remember why they ended instead of raising."""

import io
import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pagekin.engine.readers.statuses import DAMAGED, TRUNCATED, UNREADABLE

STEP = 256 << 10  # Bytes decompressed at a time, and so the most that damage takes with it.
_NO_MEMORY = re.compile(r"^\[Errno 12\]|Allocation error : not enough memory")


class Fault(NamedTuple):
    status: str
    detail: str

    def without_end(self) -> "Fault":
        return Fault(
            self.status, f"{self.detail}. It has no end in sight, so the rest of the file is not read"
        )


Contents: TypeAlias = Callable[[str], bytes | Fault | None]  # A file's bytes by its name; None if absent.


def no_contents(name: str) -> None:
    return None


def within(folder: str, contents: Contents, name: str) -> bytes | Fault | None:
    return contents(posixpath.join(folder, name))


class Stream:
    """Reads return all that is asked for, until the end. If that came early, `fault` says why."""

    def __init__(self, file: Any) -> None:
        self.file = file
        self.position = 0
        self.fault: Fault | None = None
        self._ahead = memoryview(b"")
        self._ended = False

    @classmethod
    def failed(cls, fault: Fault) -> "Stream":
        stream = cls(io.BytesIO())
        stream.fault = fault
        return stream

    def peek(self, size: int) -> bytes:
        if len(self._ahead) < size:
            self.unread(self.read(size))
        return bytes(self._ahead[:size])

    def seek(self, position: int) -> None:
        """Only for a stream straight on a seekable file."""
        self.file.seek(position)
        self.position, self._ahead, self._ended = position, memoryview(b""), False

    def unread(self, data: bytes) -> None:
        self._ahead = memoryview(data + self._ahead)
        self.position -= len(data)

    def resume(self) -> None:
        """Goes on after an end that was only a pause."""
        self._ended = False

    def read(self, size: int) -> bytes:
        if size <= len(self._ahead):
            data, self._ahead = bytes(self._ahead[:size]), self._ahead[size:]
            self.position += size
            return data
        parts = []
        while size > 0:  # In steps, as the size may be a damaged header's, or just a limit.
            buffer = np.empty(min(size, STEP), np.uint8).data
            count = self.readinto(buffer)
            parts.append(buffer[:count])
            size = size - count if count == len(buffer) else 0
        return b"".join(parts)

    def skip(self, size: int) -> int:
        buffer, left = memoryview(bytearray(min(size, STEP))), size
        while left and (count := self.readinto(buffer[:left])):
            left -= count
        return size - left

    def readinto(self, buffer: memoryview) -> int:
        filled = min(len(buffer), len(self._ahead))
        if filled:
            buffer[:filled], self._ahead = self._ahead[:filled], self._ahead[filled:]
        while filled < len(buffer) and not self._ended:
            try:
                count = self.file.readinto(buffer[filled:])
            except Exception as error:  # Each codec, archive and file system has errors of its own.
                self.fault, count = fault_of(error), 0
            filled += count
            self._ended = count == 0
        self.position += filled
        return filled


class StreamError(Exception):
    """Carries a fault from an inner stream to the one that wraps it."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.detail)
        self.fault = fault


def fault_of(error: Exception) -> Fault:
    """Running out of memory is no fault of the file, however a library words it, so that is raised."""
    if isinstance(error, MemoryError) or _NO_MEMORY.search(str(error)):
        raise MemoryError(str(error)) from error
    if isinstance(error, StreamError):
        return error.fault
    if isinstance(error, EOFError) or "unexpected end of data" in str(error):
        return Fault(TRUNCATED, str(error) or "the file ends early")
    if isinstance(error, OSError) and error.strerror:
        return Fault(UNREADABLE, error.strerror)
    return Fault(DAMAGED, str(error) or type(error).__name__)


class AsFile(io.RawIOBase):
    """A stream as a file, for libraries."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self.stream.readinto(memoryview(buffer))
