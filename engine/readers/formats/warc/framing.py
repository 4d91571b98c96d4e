"""Finds the records of a WARC or ARC stream, and leaves them in place in blocks of a few megabytes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Request
from pagekin.engine.readers.decoding.compression import Members
from pagekin.engine.readers.decoding.streams import Fault, Stream
from pagekin.engine.readers.records.responses import LONGEST_HEADER, header_end
from pagekin.engine.readers.statuses import DAMAGED, TRUNCATED
from pagekin.kernels.arrays import Bytes

ENDS_WITHIN = Fault(TRUNCATED, "the file ends within this record")
_USUAL_HEADER = 1536
_SPARE = 1 << 20  # Room for the record that crosses the end of a block.
_WARC_LINE = rb"WARC/\d+\.\d+\r?\n"
# URL, address, date, type, in version 2 five more, and length. Real URLs and types have spaces.
_ARC_LINE = rb"([\w+.-]{1,32}:[^\n]{0,16384}?) (\S{1,64}) (\d{12,16}) (?:([^\n]{0,4096}) )?(\d{1,18})\r?\n"
_ARC_HEADER = re.compile(_ARC_LINE)
_WARC_START = re.compile(_WARC_LINE)
_NEXT_RECORD = {False: re.compile(rb"\n(?=%s)" % _WARC_LINE), True: re.compile(rb"\n(?=%s)" % _ARC_LINE)}
_BLANK = re.compile(rb"[\r\n\0 \t]*")
_LENGTH = re.compile(rb"\ncontent-length:[ \t]*(\d{1,18})[ \t]*\r?\n")


class Frame(NamedTuple):
    """One record, or with a `fault` and no header, a stretch that holds none."""

    offset: int  # In the stream.
    length: int
    header: bytes  # WARC's named fields. An ARC line is put in the same form.
    lowered: bytes
    start: int  # Of the content, in the block.
    end: int
    fault: Fault | None = None
    oversized: bool = False  # Then the block has only the start of the content.


class Block(NamedTuple):
    data: Bytes
    frames: list[Frame]


def starts_record(head: bytes, is_arc: bool) -> bool:
    return bool((_ARC_HEADER if is_arc else _WARC_START).match(head))


class Framer:
    """Frames the records that start before `stop`. `position` is then where the next one would."""

    def __init__(self, stream: Stream, is_arc: bool, request: Request, stop: float = float("inf")) -> None:
        self.stream, self.is_arc, self.stop = stream, is_arc, stop
        self.limit, self.pool = request.options.max_page_size, request.buffers
        self.buffer = self.pool.take(BATCH_BYTES + _SPARE)
        self.view = self.buffer.data
        self.base = stream.position  # Of the buffer's first byte.
        self.at = self.size = 0
        self.frames: list[Frame] = []
        self.ready: list[Block] = []
        self.lost = False  # Looking for a record, after damage.

    @property
    def position(self) -> int:
        return self.base + self.at

    def prefetch(self, count: int) -> None:
        self.size = self.stream.readinto(self.view[:count])

    def blocks(self) -> Iterator[Block]:
        going = True
        while going:
            going = self._skip_to_record() and self._frame()
            if not going or self.at >= BATCH_BYTES + _SPARE // 2 or len(self.frames) >= 4 * BATCH_PAGES:
                self._renew(0 if going else None)
            while self.ready:
                yield self.ready.pop(0)

    def _have(self, count: int, within_record: bool = False) -> int:
        """Reads until `count` bytes from `at` are in the buffer, and returns how many of them are."""
        if self.at + count > len(self.buffer):
            self._renew(count)
        while (missing := self.at + count - self.size) > 0:
            ahead = int(min(len(self.buffer), self.stop - self.base)) - self.size
            self.size += self.stream.readinto(self.view[self.size : self.size + max(missing, ahead)])
            if self.size < self.at + count and not (within_record and self._resume()):
                return self.size - self.at
        return count

    def _resume(self) -> bool:
        """Goes on for one more compressed member, if reading paused at the end of a range."""
        members = self.stream.file
        if not isinstance(members, Members) or members.boundary < members.stop or self.stream.fault:
            return False
        members.stop = members.boundary + 1
        self.stream.resume()
        return True

    def _renew(self, count: int | None) -> None:
        """Closes the block, and moves what is left to a buffer with room for `count` bytes."""
        if self.frames:
            self.ready.append(Block(self.buffer[: self.at], self.frames))
            self.frames = []
        if count is not None:
            left = self.buffer[self.at : self.size]
            self.buffer = self.pool.take(max(BATCH_BYTES + _SPARE, count + _USUAL_HEADER, len(left)))
            self.buffer[: len(left)] = left
            self.view, self.base, self.at, self.size = self.buffer.data, self.position, 0, len(left)

    def _skip_to_record(self) -> bool:
        while self.base + self.at < self.stop or self.lost:
            if not self._have(1):
                if self.stream.fault:
                    self._fail(self.stream.fault)
                return False
            if self.lost:
                have = self._have(LONGEST_HEADER)
                found = _NEXT_RECORD[self.is_arc].search(self.view, self.at, self.at + have)
                self.at = found.end() if found else self.at + (have // 2 if have == LONGEST_HEADER else have)
                self.lost = not found
            elif blank := _BLANK.match(self.view, self.at, self.size):
                self.at = blank.end()
                if self.at < self.size:
                    return self.base + self.at < self.stop
        return False

    def _fail(self, fault: Fault, header: bytes = b"") -> None:
        self.frames.append(Frame(self.position, 0, header, header.lower(), 0, 0, fault))

    def _header(self) -> tuple[bytes, bytes, int, int] | None:
        """The header at hand, the same in lower case, its size, and the size of its content."""
        wanted = _USUAL_HEADER
        while True:
            have = self._have(wanted)
            head = bytes(self.view[self.at : self.at + have])
            if self.is_arc:
                if line := _ARC_HEADER.match(head):
                    header = _warc_fields(line)
                    return header, header.lower(), line.end(), int(line[5])
                if b"\n" in head:
                    return None
            elif not b"WARC/".startswith(head[:5]):
                return None
            elif size := header_end(head):
                lowered = head[:size].lower()
                length = _LENGTH.search(lowered)
                return (head[:size], lowered, size, int(length[1])) if length else None
            if have == wanted < LONGEST_HEADER:
                wanted = LONGEST_HEADER
            elif have == wanted:
                return None
            elif not self._resume():
                self._fail(self.stream.fault or Fault(TRUNCATED, "the file ends within a record's header"))
                raise EOFError

    def _frame(self) -> bool:
        """False at the end of the file."""
        try:
            parsed = self._header()
        except EOFError:
            return False
        if parsed is None:
            self._fail(Fault(DAMAGED, "no record starts here; reading goes on at the next one"))
            self.lost = True
            return True
        header, lowered, header_size, content_size = parsed
        offset, length = self.base + self.at, header_size + content_size
        oversized = content_size > self.limit + LONGEST_HEADER
        kept = header_size + LONGEST_HEADER if oversized else length
        have = self._have(kept, within_record=True)
        runs_on = have == length and self._runs_into_fault(length)
        start, end = self.at + header_size, self.at + have
        if have < kept and (found := _NEXT_RECORD[self.is_arc].search(self.view, start - 1, end)):
            self._fail(
                Fault(DAMAGED, "the record states a length that runs past the end of the file"), header
            )
            self.at = found.end()
            return True
        if have < kept or runs_on:
            fault = self.stream.fault or ENDS_WITHIN
            self.frames.append(Frame(offset, have, header, lowered, start, end, fault))
            self.at = self.size
            return False
        if not oversized and not self._ends_well(start, end):
            self._fail(Fault(DAMAGED, "the record is shorter than it states"), header)
            self.at, self.lost = start - 1, True
            return True
        self.frames.append(Frame(offset, length, header, lowered, start, end, None, oversized))
        self.at = end
        return not oversized or self._pass_over(length - kept)

    def _runs_into_fault(self, length: int) -> bool:
        """Whether only debris lies between a record and a fault, as when a damaged member runs on."""
        if self.at + length == self.size or self.view[self.at + length] in b"\r\nW" or self.is_arc:
            return False
        have = self._have(length + LONGEST_HEADER)
        if have == length + LONGEST_HEADER or not self.stream.fault:
            return False
        return not _NEXT_RECORD[False].search(self.view, self.at + length, self.size)

    def _ends_well(self, start: int, end: int) -> bool:
        """False if the record has swallowed the start of the next, as when a crawler died and restarted."""
        after = bytes(self.view[end : min(end + 2, self.size)])
        if after == b"\r\n" or self.is_arc or not after.strip() or after == b"WA":
            return True
        return not _NEXT_RECORD[False].search(self.view, start - 1, end - 1)

    def _pass_over(self, count: int) -> bool:
        buffered = min(count, self.size - self.at)
        self.at += buffered
        if count == buffered:
            return True
        self._renew(0)
        left = count - buffered - self.stream.skip(count - buffered)
        while left and self._resume():
            left -= self.stream.skip(left)
        self.base = self.stream.position
        if left:
            self._fail(self.stream.fault or Fault(TRUNCATED, "the file ends within a record"))
        return not left


def _warc_fields(line: re.Match[bytes]) -> bytes:
    url, address, date, kind, _ = line.groups(b"")
    record_type = b"warcinfo" if url.startswith(b"filedesc:") else b"response"
    names = b"WARC-Type", b"WARC-Target-URI", b"WARC-IP-Address", b"WARC-Date", b"Content-Type"
    values = record_type, url, address, date, kind.partition(b" ")[0]
    return b"".join(b"\n%s: %s" % field for field in zip(names, values, strict=True)) + b"\n"
