import gc
import io
import weakref

import pytest
import zstandard

from pagekin.engine.readers.decoding.compression import decompressed
from pagekin.engine.readers.decoding.streams import Stream

FRAME = zstandard.compress(b"<p>page</p>" * 1_000_000)


@pytest.mark.parametrize("data", [FRAME, FRAME[:30] + b"\xff" * 500], ids=["abandoned", "damaged"])
def test_an_unfinished_zstd_stream_is_freed(data):
    source = io.BytesIO(data)
    alive = weakref.ref(source)
    decompressed(Stream(source), "zstd").read(10)
    del source
    gc.collect()
    assert alive() is None
