"""Compressed sizes, for the normalised compression distance.

Every compressor here releases the GIL. Settings do not depend on which other inputs there are, so a
pair's distance is the same in any corpus.
"""

import bz2
import lzma
import threading
import zlib
from collections.abc import Callable
from typing import NamedTuple

import zstandard

_LZMA_WINDOW = 1 << 30
_per_thread = threading.local()


class Compressor(NamedTuple):
    size: Callable[[bytes], int]
    window: int  # The bytes that it can see at once.
    memory: int  # The bytes that a call takes for each byte of input, with the input and output.


def zstd_compressor() -> zstandard.ZstdCompressor:
    """Level 3 alone forgets what lies megabytes back, even inside its window; long matching does not."""
    settings = zstandard.ZstdCompressionParameters.from_level(
        3,
        window_log=zstandard.WINDOWLOG_MAX,  # It shrinks to fit each input.
        enable_ldm=True,
        format=zstandard.FORMAT_ZSTD1_MAGICLESS,  # A header would count as something that inputs share.
        write_content_size=False,
    )
    return zstandard.ZstdCompressor(compression_params=settings)


def _zstd_size(data: bytes) -> int:
    if not hasattr(_per_thread, "zstd"):
        _per_thread.zstd = zstd_compressor()
    return len(_per_thread.zstd.compress(data))


def _lzma_size(data: bytes) -> int:
    window = min(max(len(data), 4096), _LZMA_WINDOW)  # No larger, as each call must clear its tables.
    return len(lzma.compress(data, lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2, "dict_size": window}]))


COMPRESSORS = {
    "zstd": Compressor(_zstd_size, 1 << zstandard.WINDOWLOG_MAX, memory=3),
    "lzma": Compressor(_lzma_size, _LZMA_WINDOW, memory=14),
    "bzip2": Compressor(lambda data: len(bz2.compress(data)), 900_000, memory=3),
    "zlib": Compressor(lambda data: len(zlib.compress(data)), 32 << 10, memory=3),
}
