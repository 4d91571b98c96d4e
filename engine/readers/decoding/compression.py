"""Decompression as streams, in bounded steps, with the GIL released by each library."""

import bz2
import lzma
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from isal.igzip_lib import DECOMP_DEFLATE, DECOMP_GZIP, DECOMP_ZLIB, IgzipDecompressor

from pagekin.engine.readers.decoding.streams import STEP, Stream, StreamError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SUFFIXES = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")
MAGIC = {"gzip": b"\x1f\x8b\x08", "zstd": b"\x28\xb5\x2f\xfd"}
# Each makes a decompressor for one member, with the interface of the standard library's.
DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    "gzip": partial(IgzipDecompressor, DECOMP_GZIP),
    "zlib": partial(IgzipDecompressor, DECOMP_ZLIB),
    "deflate": partial(IgzipDecompressor, DECOMP_DEFLATE),
    "zstd": partial(zstd.ZstdDecompressor, options={zstd.DecompressionParameter.window_log_max: 31}),
    "bzip2": bz2.BZ2Decompressor,
    "xz": lzma.LZMADecompressor,
}
_SIGNATURE = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
)
_FEED = 32 << 10
_DICTIONARY_FRAME = b"\x5d\x2a\x4d\x18"  # Where a .warc.zst keeps the dictionary of all its frames.
_LARGEST_DICTIONARY = 32 << 20


def codec_of(head: bytes) -> str | None:
    match = _SIGNATURE.match(head)
    return match.lastgroup if match else None


def decompressed(stream: Stream, codec: str, dictionary: Any = None) -> Stream:
    """`dictionary` is for a zstd stream that is entered after its start."""
    make = DECOMPRESSORS[codec]
    if codec == "zstd" and (dictionary := dictionary or read_dictionary(stream)):
        make = partial(make, dictionary)
    return Stream(Members(stream, make))


def read_dictionary(stream: Stream) -> Any:
    """Takes the dictionary that opens a .warc.zst off the stream, if there is one."""
    head = stream.peek(8)
    size = int.from_bytes(head[4:], "little")
    if not head.startswith(_DICTIONARY_FRAME) or size > _LARGEST_DICTIONARY:
        return None
    content = stream.read(8 + size)[8:]
    try:
        if content.startswith(MAGIC["zstd"]):
            content = DECOMPRESSORS["zstd"]().decompress(content, _LARGEST_DICTIONARY)
        return zstd.ZstdDict(content, is_raw=True)
    except (zstd.ZstdError, ValueError):  # Then every frame that needs it says that it is damaged.
        return None


class Members:
    """Reads compressed members (frames, in zstd) one after another.

    The libraries' own files do not say where a member starts, which sharing a WARC among cores depends on.
    """

    def __init__(self, stream: Stream, make: Callable[[], Any]) -> None:
        self.stream, self.make = stream, make
        self.member: Any = None
        self.unused = b""
        self.produced = 0
        self.boundary = stream.position  # The last seen, in `stream`.
        # Setting these two is for reading by ranges. Reading pauses at the first boundary from `stop` on.
        self.boundaries: dict[int, int] | None = None  # From places in the output to places in `stream`.
        self.stop = float("inf")

    def readinto(self, buffer: memoryview) -> int:
        while True:
            feed, starved = b"", False
            if self.member is None:
                self.boundary = self.stream.position - len(self.unused)
                if self.boundaries is not None:
                    self.boundaries[self.produced] = self.boundary
                if self.boundary >= self.stop:
                    return 0
                feed, self.unused = self.unused or self.stream.read(_FEED), b""
                if not feed:
                    return self._end(whole=True)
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
                return self._end(whole=False)
            if data:
                buffer[: len(data)] = data
                self.produced += len(data)
                return len(data)

    def _end(self, whole: bool) -> int:
        if self.stream.fault:
            raise StreamError(self.stream.fault)
        if not whole:
            raise EOFError("the compressed data ends early")
        return 0
