"""The quick way through the usual compressed WARC: sound, and with a member for each record.

A whole range is unpacked in one call and framed by a kernel, so threads hardly wait for the GIL. A range that
is anything else is left to the `Framer`, and a record that is not a plain page to `read_frame`.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import zstandard
from isal.igzip import _GzipReader  # type: ignore[attr-defined]  # Alone in unpacking straight into a buffer.

from pagekin.engine.readers.batching import Batch, Opened, read_only
from pagekin.engine.readers.decoding.compression import MAGIC, zstd_context
from pagekin.engine.readers.decoding.streams import Stream
from pagekin.engine.readers.formats.table import is_asset_type, says_html
from pagekin.engine.readers.formats.warc.framing import Frame
from pagekin.engine.readers.formats.warc.records import bare, read_frame
from pagekin.kernels.arrays import Bytes, Int64s
from pagekin.kernels.cpu.warc_records import COLUMNS, FIELDS, OFFSET, PLAIN, REQUEST, find_records

# zstandard is silent about a frame that is cut off, so one more follows, whose text must then arrive.
_LAST_TEXT = b"the end of the range"
_LAST_FRAME = zstandard.compress(_LAST_TEXT)
_GZIP_SIZE = np.arange(-4, 0)  # Where a member states how much it holds, from its end.


class Tidy(NamedTuple):
    data: Bytes
    records: Int64s
    members: dict[int, int]  # From places in `data` to places in the file.


def unpack_range(file: Opened, raw: Stream, size: int, dictionary: Any) -> Tidy | None:
    """The next `size` bytes of `raw`, if they are tidy."""
    start, pool = raw.position, file.request.buffers
    last = _LAST_FRAME if file.codec == "zstd" else b""
    if not 0 < size <= pool.capacity - len(last):
        return None
    packed, data = file.request.scraps.take(pool.capacity)[: size + len(last)], pool.take(pool.capacity)
    if raw.readinto(packed.data[:size]) < size:
        return None
    packed.data[size:] = last
    reader = zstd_context(dictionary).stream_reader(packed.data, read_across_frames=True) if last else None
    stream = Stream(reader or _GzipReader(packed.data))  # type: ignore[arg-type]
    data = data[: stream.readinto(data.data)]
    if stream.fault or len(data) == pool.capacity or (last and data[-len(_LAST_TEXT) :].data != _LAST_TEXT):
        return None
    data = read_only(data[: -len(_LAST_TEXT)] if last else data)
    members = _member_starts(packed[:size], file.codec or "")
    records, scratch = np.zeros((len(members) - 1, COLUMNS), np.int64), np.empty((FIELDS, 2), np.int64)
    if find_records(data, file.request.options.max_page_size, records, scratch) != len(records) or members[0]:
        return None
    offsets = np.append(records[:, OFFSET], len(data))
    if last:
        try:
            stated = np.array(
                [zstandard.frame_content_size(packed.data[at:]) for at in members[:-1].tolist()]
            )
        except zstandard.ZstdError:
            return None
    else:
        stated = packed[members[1:, None] + _GZIP_SIZE].view("<u4")[:, 0]
    if np.any((stated != np.diff(offsets)) & (stated >= 0)):
        return None
    return Tidy(data, records, dict(zip(offsets.tolist(), (start + members).tolist(), strict=True)))


def _member_starts(packed: Bytes, codec: str) -> Int64s:
    """Every place that looks like one, and then the end. The records' sizes show whether they are."""
    first, *others = MAGIC[codec]
    places = np.flatnonzero(packed[:-8] == first)
    for step, byte in enumerate(others, 1):
        places = places[packed[places + step] == byte]
    if codec == "gzip":  # Its reserved flags are clear, and few values describe the compression.
        places = places[(packed[places + 3] < 32) & (packed[places + 8] <= 4)]
    return np.append(places, len(packed))


def read_tidy(file: Opened, tidy: Tidy) -> Iterator[Batch]:
    builder, view, members = file.builder("byte", tidy.data), tidy.data.data, tidy.members
    is_brief = not file.request.wants_fields

    def text(start: int, stop: int) -> str:
        return str(view[start:stop], "utf-8", "backslashreplace").strip()

    for kind, offset, content, body, end, *spans in tidy.records.tolist():
        if kind == REQUEST:
            builder.rows.skipped["request"] += 1
            continue
        media = text(*spans[4:]) if kind == PLAIN and is_brief else ""
        if says_html(media) and not is_asset_type(media) and not media.startswith("application/http"):
            position, url = members[offset], bare(text(*spans[2:4]))
            page_id = text(*spans[:2]) or f"{file.prefix}:{position}"
            builder.add(position, page_id, url or None, (body, end), media, None, 200)
        else:
            header = bytes(view[offset:content])
            frame = Frame(offset, end - offset, header, header.lower(), content, end)
            read_frame(file, builder, view, frame, members)
        if builder.full:
            yield from builder.flush()
    yield from builder.flush()
