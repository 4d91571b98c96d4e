"""tar, in one pass, so that it may come compressed or through a pipe."""

import tarfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Opened, Task
from pagekin.engine.readers.decoding.streams import Fault, Stream, StreamError
from pagekin.engine.readers.formats.pages import SMALL_MEMBER, Member, member_of, read_members
from pagekin.engine.readers.opening import read_opened
from pagekin.engine.readers.statuses import DAMAGED, TRUNCATED

_LONGEST_HEADER = 1 << 20
_CUT_OFF = Fault(TRUNCATED, "the archive ends early")


class _Headers:
    """The stream as `tarfile` needs it, for headers alone. It only ever moves forward."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.last = b""

    def tell(self) -> int:
        return self.stream.position

    def seek(self, position: int) -> None:
        if position >= self.stream.position:
            self.stream.skip(position - self.stream.position)
        else:  # It steps back one byte to see whether the last member was whole.
            self.stream.unread(b"\0")

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LONGEST_HEADER:
            raise tarfile.ReadError("a header is too long")
        self.last = self.stream.read(size)
        return self.last


class _Content:
    def __init__(self, stream: Stream, size: int) -> None:
        self.stream, self.left = stream, size

    def readinto(self, buffer: memoryview) -> int:
        count = self.stream.readinto(buffer[: self.left])
        self.left -= count
        if self.left and not count:
            raise StreamError(self.stream.fault or _CUT_OFF)
        return count


def _entries(stream: Stream) -> Iterator[tarfile.TarInfo | Fault]:
    headers: Any = _Headers(stream)
    try:
        with tarfile.TarFile(fileobj=headers, encoding="utf-8", errors="backslashreplace") as archive:
            while entry := archive.next():
                if entry.size < 0:
                    raise tarfile.ReadError("a member's size is negative")
                archive.members.clear()  # type: ignore[attr-defined]
                yield entry
    except (tarfile.TarError, ValueError, IndexError, RecursionError) as error:
        yield stream.fault or (Fault(DAMAGED, str(error)) if stream.peek(1) else _CUT_OFF)
        return
    # The library stops as quietly at a bad or missing header as at the block of zeros that marks the end.
    if len(headers.last) < tarfile.BLOCKSIZE:
        yield stream.fault or _CUT_OFF
    elif any(headers.last):
        yield Fault(DAMAGED, "a member's header is damaged, and the rest of the archive cannot be found")
    elif stream.skip(_LONGEST_HEADER) and stream.fault:  # The compression's checksum comes last.
        yield stream.fault


def read(file: Opened) -> Iterator[Task]:
    group: list[Member] = []
    size, fault = 0, None
    for entry in _entries(file.stream):
        if isinstance(entry, Fault):
            fault = entry
            break
        if entry.islnk() or entry.issym() or entry.issparse():
            group.append(
                Member(entry.name, entry.name, b"", skipped="sparse" if entry.issparse() else "link")
            )
            continue
        if not entry.isreg():
            continue
        member = member_of(file, entry.name, Stream(_Content(file.stream, entry.size)))
        if group and (entry.size > SMALL_MEMBER or size >= BATCH_BYTES or len(group) >= BATCH_PAGES):
            yield partial(read_members, group, file)
            group, size = [], 0
        if entry.size > SMALL_MEMBER:
            yield from read_opened(member)
            continue
        content = member.stream.read(entry.size)
        group.append(Member(member.name, member.prefix, content, member.stream.fault, root=member.root))
        size += entry.size
        if member.stream.fault:
            break
    if group:
        yield partial(read_members, group, file)
    if fault:
        yield file.failure(fault, "byte", file.stream.position)
