"""Decompression as streams, in bounded steps, with the GIL released by each library."""

import bz2
import lzma
import re
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

from isal.igzip_lib import DECOMP_DEFLATE, DECOMP_GZIP, DECOMP_ZLIB, IgzipDecompressor

from pagekin.engine.readers.decoding.streams import STEP, Stream, StreamError

SUFFIXES = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")
MAGIC = {"gzip": b"\x1f\x8b\x08", "zstd": b"\x28\xb5\x2f\xfd"}
# Each makes a decompressor for one member, with the interface of the standard library's.
DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    "gzip": partial(IgzipDecompressor, DECOMP_GZIP),
    "zlib": partial(IgzipDecompressor, DECOMP_ZLIB),
    "deflate": partial(IgzipDecompressor, DECOMP_DEFLATE),
    "bzip2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
}
_SIGNATURE = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
)
_FEED = 32 << 10
_ZSTD_FEED = 128 << 10
_LONGEST_FRAME_HEADER = 18
_ZSTD_STEP = 1 << 20
_LARGEST_WINDOW = 1 << 31
_DICTIONARY_FRAME = b"\x5d\x2a\x4d\x18"  # Where a .warc.zst keeps the dictionary of all its frames.
_LARGEST_DICTIONARY = 32 << 20


def codec_of(head: bytes) -> str | None:
    match = _SIGNATURE.match(head)
    return match.lastgroup if match else None


def decompressed(stream: Stream, codec: str, contexts: list[Any] | None = None) -> Stream:
    """`contexts` is a pool of zstd contexts: fresh memory for a large window costs as much as decoding."""
    if codec == "zstd":
        return Stream(ZstdMembers(stream, [] if contexts is None else contexts))
    return Stream(PlainMembers(stream, DECOMPRESSORS[codec]))


class Members:
    """Reads compressed members (frames, in zstd) one after another.

    The libraries' own files do not say where a member starts, which sharing a WARC among cores depends on.
    """

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.produced = 0
        self.boundary = stream.position  # The last seen, in `stream`.
        # Setting these two is for reading by ranges. Reading pauses at the first boundary from `stop` on.
        self.boundaries: dict[int, int] | None = None  # From places in the output to places in `stream`.
        self.stop = float("inf")

    def _pauses_at(self, position: int) -> bool:
        self.boundary = position
        if self.boundaries is not None:
            self.boundaries[self.produced] = position
        return position >= self.stop

    def _check_end(self, whole: bool) -> None:
        if self.stream.fault:
            raise StreamError(self.stream.fault)
        if not whole:
            raise EOFError("the compressed data ends early")


class PlainMembers(Members):
    """For decompressors with the interface of the standard library's `BZ2Decompressor`."""

    def __init__(self, stream: Stream, make: Callable[[], Any]) -> None:
        super().__init__(stream)
        self.make = make
        self.member: Any = None
        self.unused = b""

    def readinto(self, buffer: memoryview) -> int:
        while True:
            feed, starved = b"", False
            if self.member is None:
                if self._pauses_at(self.stream.position - len(self.unused)):
                    return 0
                feed, self.unused = self.unused or self.stream.read(_FEED), b""
                if not feed:
                    self._check_end(whole=True)
                    return 0
                if self.produced and feed[0] == 0 and not any(feed[:8]):  # Tapes and some tools pad.
                    self.unused = feed.lstrip(b"\0")
                    continue
                self.member = self.make()
            elif self.member.needs_input:
                feed = self.stream.read(_FEED)
                starved = not feed
            data = self.member.decompress(feed, min(len(buffer), STEP))
            if self.member.eof:
                self.member, self.unused = None, self.member.unused_data
            elif starved and not data:
                self._check_end(whole=False)
            if data:
                buffer[: len(data)] = data
                self.produced += len(data)
                return len(data)


class ZstdMembers(Members):
    """Follows the frames of what it feeds zstandard, which is silent about one that is cut off.

    That library alone decodes straight into a buffer, and reuses a context. The standard library's would need
    none of this, but it copies twice with the GIL held, and is slow to start a frame.
    """

    def __init__(self, stream: Stream, contexts: list[Any]) -> None:
        super().__init__(stream)
        self.contexts = contexts
        self.context: Any = None
        self.reader: Any = None
        self.input, self.at = b"", 0
        self.owed = 0  # Bytes still to feed of the header or block at hand.
        self.in_frame = False
        self.checksum_size = 0

    def readinto(self, buffer: memoryview) -> int:
        if self.reader is None:
            self._open()
        count: int = self.reader.readinto1(buffer[:_ZSTD_STEP])
        self.produced += count
        if count == 0:
            self.contexts.append(self.context)
            self.reader = self.context = None
            self._check_end(whole=not (self.owed or self.in_frame))
        return count

    def _open(self) -> None:
        if not self.input and (dictionary := read_dictionary(self.stream)):
            self.contexts = [zstd_context(dictionary)]
        try:
            self.context = self.contexts.pop()
        except IndexError:
            self.context = zstd_context(None)
        # The collector cannot see a cycle through the library's reader, so one left unfinished would leak.
        self.reader = self.context.stream_reader(weakref.proxy(self), read_across_frames=True, closefd=False)

    def read(self, size: int) -> bytes:
        """What the library calls for compressed bytes. It gets those of one frame at a time."""
        if len(self.input) - self.at < _LONGEST_FRAME_HEADER:
            self.input, self.at = self.input[self.at :] + self.stream.read(_ZSTD_FEED), 0
        data, start = self.input, self.at
        if not (self.owed or self.in_frame):
            if self._pauses_at(self.stream.position - len(data) + start):
                return b""
            self._start_frame(data[start : start + _LONGEST_FRAME_HEADER])
        while self.in_frame and start + self.owed + 3 <= len(data):
            header = int.from_bytes(data[start + self.owed : start + self.owed + 3], "little")
            is_last, is_run = header & 1, header >> 1 & 3 == 1
            self.in_frame = not is_last
            self.owed += 3 + (1 if is_run else header >> 3) + is_last * self.checksum_size
        data = data[start : start + min(size, self.owed)]
        self.at, self.owed = start + len(data), self.owed - len(data)
        return data

    def _start_frame(self, head: bytes) -> None:
        if head.startswith(MAGIC["zstd"]) and len(head) > 4:
            import zstandard

            self.owed = zstandard.frame_header_size(head)
            self.in_frame, self.checksum_size = True, head[4] & 4
        elif head[1:4] == _DICTIONARY_FRAME[1:]:  # Any skippable frame.
            self.owed = 8 + int.from_bytes(head[4:8], "little")
        elif head:
            self.owed = max(len(head), 5)  # For the library to refuse.


def zstd_context(dictionary: Any) -> Any:
    import zstandard

    return zstandard.ZstdDecompressor(dictionary, max_window_size=_LARGEST_WINDOW)


def read_dictionary(stream: Stream) -> Any:
    """Takes the dictionary that opens a .warc.zst off the stream, if there is one."""
    import zstandard

    head = stream.peek(8)
    size = int.from_bytes(head[4:], "little")
    if not head.startswith(_DICTIONARY_FRAME) or size > _LARGEST_DICTIONARY:
        return None
    content = stream.read(8 + size)[8:]
    if content.startswith(MAGIC["zstd"]):
        # If it is damaged, so is every frame that needs it, and those say so.
        content = Stream(zstd_context(None).stream_reader(content)).read(_LARGEST_DICTIONARY)
    return zstandard.ZstdCompressionDict(content) if content else None
