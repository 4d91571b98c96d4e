"""zip and WACZ, read like a folder.

`zipfile` reads the directory. Members go through our own streams, since its bzip2 and LZMA ones have no
bound on what they unpack at once, and since they all share one locked file.
"""

import struct
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from isal import isal_zlib

from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Batch, Opened, Task
from pagekin.engine.readers.decoding.compression import decompressed
from pagekin.engine.readers.decoding.seeking import Window, seekable
from pagekin.engine.readers.decoding.streams import Fault, Stream, StreamError
from pagekin.engine.readers.formats.pages import SMALL_MEMBER, Member, member_of, read_members
from pagekin.engine.readers.opening import read_opened
from pagekin.engine.readers.statuses import DAMAGED, TRUNCATED, UNREADABLE
from pagekin.engine.settings.errors import UsageError

_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_LOCAL_MAGIC = b"PK\x03\x04"
_CODECS = {
    zipfile.ZIP_DEFLATED: "deflate",
    zipfile.ZIP_BZIP2: "bzip2",
    zipfile.ZIP_LZMA: "xz",
    93: "zstd",
    95: "xz",
}
_ENCRYPTED, _SIZES_FOLLOW, _UTF8_NAME = 1, 8, 0x800


def read(file: Opened) -> Iterator[Task]:
    reopen = seekable(file)
    if isinstance(reopen, Fault):
        yield file.failure(reopen)
        return
    with reopen() as raw:
        entries, fault = _directory(raw)
    names = {entry.filename for entry in entries}
    if file.named and ("xl/workbook.xml" in names or {"mimetype", "content.xml"} <= names):
        raise UsageError(f"{file.name} is a spreadsheet or an office document; save its pages as CSV")
    if "datapackage.json" in names and any(name.startswith("archive/") for name in names):
        entries = [
            entry for entry in entries if entry.filename.startswith("archive/")
        ]  # WACZ, less its indexes.
    group: list[zipfile.ZipInfo] = []
    size = 0
    for entry in sorted(entries, key=lambda entry: entry.filename.split("/")):
        is_large = entry.file_size > SMALL_MEMBER
        if group and (is_large or size >= BATCH_BYTES or len(group) >= BATCH_PAGES):
            yield partial(_read_small, file, reopen, group)
            group, size = [], 0
        if is_large:
            yield from _read_large(file, reopen, entry)
        else:
            group.append(entry)
            size += entry.file_size
    if group:
        yield partial(_read_small, file, reopen, group)
    if fault:
        yield file.failure(fault)


def _directory(raw: Any) -> tuple[list[zipfile.ZipInfo], Fault | None]:
    fault = None
    try:
        with zipfile.ZipFile(raw) as archive:
            entries = archive.infolist()
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError, struct.error) as error:
        entries = list(_salvage(raw))
        fault = Fault(TRUNCATED if entries else DAMAGED, f"the zip file's directory is lost: {error}")
    for entry in entries:
        if not entry.flag_bits & _UTF8_NAME:  # Most tools write UTF-8 without saying so.
            entry.filename = _name(entry.filename.encode("cp437", "replace"), entry.filename)
        entry.filename = entry.filename.replace("\\", "/")
    return [entry for entry in entries if not entry.filename.endswith("/")], fault


def _name(raw: bytes, otherwise: str) -> str:
    try:
        return raw.decode() if raw.decode("cp437") == otherwise else otherwise
    except UnicodeDecodeError:
        return otherwise


def _salvage(raw: Any) -> Iterator[zipfile.ZipInfo]:
    """The members that their own headers describe, from the start of the file."""
    offset = 0
    while fields := _local_header(raw, offset):
        flags, method, crc, packed, size, name_size, extra_size = fields
        if flags & _SIZES_FOLLOW:
            return
        entry = zipfile.ZipInfo(
            raw.read(name_size).decode("utf-8" if flags & _UTF8_NAME else "cp437", "replace")
        )
        entry.header_offset, entry.flag_bits, entry.compress_type = offset, flags, method
        entry.CRC, entry.compress_size, entry.file_size = crc, packed, size
        yield entry
        offset += _LOCAL_HEADER.size + name_size + extra_size + packed


def _local_header(raw: Any, offset: int) -> tuple[int, ...] | None:
    if not 0 <= offset < 1 << 48:
        return None
    raw.seek(offset)
    header = raw.read(_LOCAL_HEADER.size)
    is_whole = len(header) == _LOCAL_HEADER.size and header.startswith(_LOCAL_MAGIC)
    return _LOCAL_HEADER.unpack(header)[1:] if is_whole else None


class _Content:
    """A member's bytes, checked against its size and CRC."""

    def __init__(self, raw: Any, entry: zipfile.ZipInfo) -> None:
        self.entry, self.left, self.crc = entry, entry.file_size, 0
        fields = _local_header(raw, entry.header_offset)
        self.start = entry.header_offset + _LOCAL_HEADER.size + sum(fields[-2:]) if fields else 0
        self.stream = Stream(Window(raw, self.start, entry.compress_size))
        self.fault = None if fields else Fault(DAMAGED, "its header is missing")
        if entry.flag_bits & _ENCRYPTED:
            self.fault = Fault(UNREADABLE, "it is encrypted")
        elif entry.compress_type == zipfile.ZIP_LZMA:  # With this header it is an .lzma file.
            self.stream.unread(self.stream.read(9)[4:] + b"\xff" * 8)
        elif entry.compress_type and entry.compress_type not in _CODECS:
            self.fault = Fault(UNREADABLE, f"its compression method, {entry.compress_type}, is not supported")
        if entry.compress_type in _CODECS:
            self.stream = decompressed(self.stream, _CODECS[entry.compress_type])

    def readinto(self, buffer: memoryview) -> int:
        if self.fault:
            raise StreamError(self.fault)
        count = self.stream.readinto(buffer[: self.left])
        self.left, self.crc = self.left - count, isal_zlib.crc32(buffer[:count], self.crc)
        if self.left and not count:
            raise StreamError(self.stream.fault or Fault(TRUNCATED, "the archive ends within this file"))
        if not count and self.crc != self.entry.CRC:
            raise StreamError(Fault(DAMAGED, "its checksum is wrong"))
        return count


def _read_small(
    file: Opened, reopen: Callable[[], Any], entries: Sequence[zipfile.ZipInfo]
) -> Iterator[Batch]:
    def members(raw: Any) -> Iterator[Member]:
        for entry in entries:
            member = member_of(file, entry.filename, Stream(_Content(raw, entry)))
            content = member.stream.read(entry.file_size + 1)
            yield Member(member.name, member.prefix, content, member.stream.fault, root=member.root)

    with reopen() as raw:
        yield from read_members(members(raw), file)


def _read_large(file: Opened, reopen: Callable[[], Any], entry: zipfile.ZipInfo) -> Iterator[Task]:
    with reopen() as raw:
        content = _Content(raw, entry)

        def window() -> Window:
            return Window(reopen(), content.start, entry.file_size, owns=True)

        is_stored = entry.compress_type == zipfile.ZIP_STORED and not content.fault
        # A stored member is a file within a file, and can be read by ranges like any other.
        stream = content.stream if is_stored else Stream(content)
        yield from read_opened(member_of(file, entry.filename, stream, window if is_stored else None))
