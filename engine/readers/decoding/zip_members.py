"""A zip file's deflated members, unpacked by isal. `zipfile` can only use zlib, at half the speed."""

import struct
import threading
from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from isal.igzip_lib import DECOMP_GZIP_NO_HDR, IgzipDecompressor

from pagekin.engine.readers.decoding.streams import STEP

_LOCAL_HEADER = struct.Struct("<4s22xHH")  # Its signature, and the sizes of the name and the extra field.


class DeflatedMembers:
    """Any number of threads may read members of the one `file`. Entries are `zipfile`'s `ZipInfo`."""

    def __init__(self, file: Any, entries: Iterable[Any]) -> None:
        self.file, self.lock = file, threading.Lock()
        # No member may reach into the next, which is how a small file poses as a vast one.
        in_order = sorted(entries, key=lambda entry: entry.header_offset)
        self.ends = {entry: following.header_offset for entry, following in pairwise(in_order)}

    def read(self, start: int, size: int) -> bytes:
        with self.lock:
            self.file.seek(start)
            return bytes(self.file.read(size))

    def open(self, entry: Any) -> "_Member":
        signature, *sizes = _LOCAL_HEADER.unpack(self.read(entry.header_offset, _LOCAL_HEADER.size))
        start = entry.header_offset + _LOCAL_HEADER.size + sum(sizes)
        end = start + entry.compress_size
        if signature != b"PK\x03\x04" or end > self.ends.get(entry, end):
            raise ValueError("it is not where the zip file's directory says, or it overlaps another member")
        return _Member(self, entry, start, end)


class _Member:
    def __init__(self, members: DeflatedMembers, entry: Any, start: int, end: int) -> None:
        self.members, self.at, self.end = members, start, end
        self.left, self.checksum = entry.file_size, entry.CRC
        self.inflater: Any = IgzipDecompressor(DECOMP_GZIP_NO_HDR)  # Bare deflate, of which it keeps the CRC.

    def readinto(self, buffer: memoryview) -> int:
        while not self.inflater.eof:
            is_hungry = self.inflater.needs_input
            feed = self.members.read(self.at, min(STEP, self.end - self.at)) if is_hungry else b""
            data = self.inflater.decompress(feed, min(len(buffer), STEP))
            self.at, self.left = self.at + len(feed), self.left - len(data)
            if self.left < 0 or (is_hungry and not feed and not data):
                break
            if data:
                buffer[: len(data)] = data
                return len(data)
        if self.left < 0 or self.inflater.crc != self.checksum:
            raise ValueError("it does not have the checksum or the size that the zip file states")
        return 0
