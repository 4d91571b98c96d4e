"""Decompression as streams, in bounded steps, with the GIL released by each library."""

import re
from collections.abc import Callable
from typing import Any

from pagekin.engine.readers.streams import STEP, Stream, StreamError

SUFFIXES = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")
GZIP_MAGIC = b"\x1f\x8b\x08"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
SIGNATURE = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
)
_FEED = 64 << 10
_LARGEST_WINDOW = 1 << 31
_DICTIONARY_FRAME = b"\x5d\x2a\x4d\x18"  # Where a .warc.zst keeps the dictionary of all its frames.
_LARGEST_DICTIONARY = 32 << 20


def codec_of(head: bytes) -> str | None:
    match = SIGNATURE.match(head)
    return match.lastgroup if match else None


def decompressed(stream: Stream, codec: str, contexts: list[Any] | None = None) -> Stream:
    """`contexts` is a pool of zstd contexts: fresh memory for a large window costs as much as decoding."""
    if codec == "zstd":
        return Stream(_ZstdReader(stream, [] if contexts is None else contexts))
    return Stream(_MemberReader(stream, decompressor_for(codec)))


def decompressor_for(codec: str) -> Callable[[], Any]:
    if codec == "bzip2":
        import bz2

        return bz2.BZ2Decompressor
    if codec == "xz":
        import lzma

        return lzma.LZMADecompressor
    from isal import igzip_lib

    return lambda: igzip_lib.IgzipDecompressor(flag=igzip_lib.DECOMP_GZIP)


def _ended_early(stream: Stream) -> Exception:
    return StreamError(stream.fault) if stream.fault else EOFError("the compressed data ends early")


class _MemberReader:
    """gzip, bzip2 or xz members, one after another."""

    def __init__(self, stream: Stream, make: Callable[[], Any]) -> None:
        self.stream, self.make = stream, make
        self.member = make()

    def readinto(self, buffer: memoryview) -> int:
        while True:
            feed = b""
            if self.member.eof:
                feed = self.member.unused_data.lstrip(b"\0")  # Tapes and some tools pad with zeros.
                while not feed and (more := self.stream.read(_FEED)):
                    feed = more.lstrip(b"\0")
                if not feed and self.stream.fault:
                    raise StreamError(self.stream.fault)
                if not feed:
                    return 0
                self.member = self.make()
            elif self.member.needs_input:
                feed = self.stream.read(_FEED)
            starved = not feed and self.member.needs_input
            if data := self.member.decompress(feed, min(len(buffer), STEP)):
                buffer[: len(data)] = data
                return len(data)
            if starved and not self.member.eof:
                raise _ended_early(self.stream)


class _ZstdFeed:
    """Hands over compressed bytes while following their frames, as the library is silent on a cut-off one."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.owed = 0  # Bytes still to come of the header or block at hand.
        self.in_frame = False
        self.checksum_size = 0

    def read(self, size: int) -> bytes:
        if not self.owed:
            self.owed = self._next_block() if self.in_frame else self._next_frame()
        data = self.stream.read(min(size, self.owed))
        self.owed -= len(data)
        return data

    def _next_frame(self) -> int:
        import zstandard

        head = self.stream.peek(18)
        if head[1:4] == _DICTIONARY_FRAME[1:]:
            return 8 + int.from_bytes(head[4:8], "little")
        if not head.startswith(ZSTD_MAGIC) or len(head) < 5:
            return max(len(head), 5) if head else 0
        self.in_frame, self.checksum_size = True, head[4] & 4
        return zstandard.frame_header_size(head)

    def _next_block(self) -> int:
        header = int.from_bytes(self.stream.peek(3), "little")
        is_last, is_run = header & 1, header >> 1 & 3 == 1
        self.in_frame = not is_last
        return 3 + (1 if is_run else header >> 3) + is_last * self.checksum_size


class _ZstdReader:
    def __init__(self, stream: Stream, contexts: list[Any]) -> None:
        self.feed, self.contexts = _ZstdFeed(stream), contexts
        self.context: Any = None
        self.reader: Any = None

    def _open(self) -> None:
        import zstandard

        if dictionary := read_dictionary(self.feed.stream):
            self.contexts = []
        try:
            self.context = self.contexts.pop()
        except IndexError:
            self.context = zstandard.ZstdDecompressor(dictionary, max_window_size=_LARGEST_WINDOW)
        self.reader = self.context.stream_reader(self.feed, read_across_frames=True, closefd=False)

    def readinto(self, buffer: memoryview) -> int:
        if self.reader is None:
            self._open()
        count: int = self.reader.readinto(buffer[:STEP])
        if count == 0:
            self.contexts.append(self.context)
            if self.feed.owed or self.feed.in_frame or self.feed.stream.fault:
                raise _ended_early(self.feed.stream)
        return count


def read_dictionary(stream: Stream) -> Any:
    """Takes the dictionary that opens a .warc.zst off the stream, if there is one."""
    import zstandard

    head = stream.peek(8)
    size = int.from_bytes(head[4:], "little")
    if not head.startswith(_DICTIONARY_FRAME) or size > _LARGEST_DICTIONARY:
        return None
    content = stream.read(8 + size)[8:]
    if content.startswith(ZSTD_MAGIC):
        content = zstandard.ZstdDecompressor().stream_reader(content).read(_LARGEST_DICTIONARY)
    return zstandard.ZstdCompressionDict(content)
