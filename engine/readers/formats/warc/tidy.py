"""The quick way through the usual compressed WARC: sound, and with a member for each record.

A whole range is unpacked in large steps and framed by a kernel, so threads hardly wait for the GIL.
A range that is anything else is left to the `Framer`, and a record that is not a plain page to `read_frame`.
"""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import zstandard
from isal.igzip import IGzipFile

from pagekin.engine.readers.batching import BATCH_PAGES, Batch, Opened, read_only
from pagekin.engine.readers.decoding.compression import zstd_context
from pagekin.engine.readers.decoding.streams import Stream
from pagekin.engine.readers.format_table import is_asset_type, says_html
from pagekin.engine.readers.formats.warc.framing import Frame
from pagekin.engine.readers.formats.warc.records import bare, read_frame
from pagekin.kernels.arrays import Bytes, Int64s
from pagekin.kernels.cpu.warc_members import SLACK, START, STATED, UNSTATED, find_members
from pagekin.kernels.cpu.warc_records import (
    BODY,
    COLUMNS,
    END,
    FIELDS,
    ID,
    KIND,
    OFFSET,
    REQUEST,
    copy_values,
    find_records,
)

# zstandard is silent about a frame that is cut off, so one more follows, whose text must then arrive.
_LAST_TEXT = b"the end of the range"
_LAST_FRAME = zstandard.compress(_LAST_TEXT)
_SHORTEST_RECORD = 32
_GZIP_STEP = 256 << 10  # Small enough to be copied while it is still in the cache.


class Tidy(NamedTuple):
    data: Bytes
    records: Int64s
    offsets: Int64s  # Where each record starts in `data`, and the last ends.
    members: Int64s  # The same places in the file.


class _Gunzipped:
    """isal unpacks only into bytes of its own. NumPy copies those without the GIL."""

    def __init__(self, packed: Bytes) -> None:
        self.file = IGzipFile(fileobj=io.BytesIO(packed.data))  # type: ignore[no-untyped-call]

    def readinto(self, buffer: memoryview) -> int:
        part = np.frombuffer(self.file.read1(min(len(buffer), _GZIP_STEP)), np.uint8)
        np.frombuffer(buffer, np.uint8)[: len(part)] = part
        return len(part)


def unpack_range(file: Opened, raw: Stream, size: int, dictionary: Any) -> Tidy | None:
    """The next `size` bytes of `raw`, if they are tidy."""
    start, pool = raw.position, file.request.buffers
    last = _LAST_FRAME if file.codec == "zstd" else b""
    if not 0 < size <= pool.capacity - SLACK:
        return None
    room, data = file.request.scraps.take(pool.capacity), pool.take(pool.capacity)
    packed = room[: size + len(last)]
    if raw.readinto(packed.data[:size]) < size:
        return None
    packed.data[size:] = last
    reader = zstd_context(dictionary).stream_reader(packed.data, read_across_frames=True) if last else None
    stream = Stream(reader or _Gunzipped(packed))
    data = data[: stream.readinto(data.data)]
    if stream.fault or len(data) == pool.capacity or (last and data[-len(_LAST_TEXT) :].data != _LAST_TEXT):
        return None
    data = read_only(data[: -len(_LAST_TEXT)] if last else data)
    members = np.empty((len(data) // _SHORTEST_RECORD + 2, 2), np.int64)
    count = find_members(room, size, bool(last), members)
    if count <= 0 or members[0, START]:
        return None
    records, scratch = np.zeros((count, COLUMNS), np.int64), np.empty((FIELDS, 2), np.int64)
    if find_records(data, file.request.options.max_page_size, records, scratch) != count:
        return None
    offsets, stated = np.append(records[:, OFFSET], len(data)), members[:count, STATED]
    if np.any((stated != offsets[1:] - offsets[:-1]) & (stated != UNSTATED)):
        return None
    return Tidy(data, records, offsets, start + members[: count + 1, START])


def read_tidy(file: Opened, tidy: Tidy) -> Iterator[Batch]:
    builder, view = file.builder("byte", tidy.data), tidy.data.data
    kept = tidy.records[:, KIND] != REQUEST
    records, positions = tidy.records[kept], tidy.members[:-1][kept].tolist()
    if len(records) < len(kept):
        builder.rows.skipped["request"] += len(kept) - len(records)
    ids, urls, medias = _values(tidy.data, records)
    usual = set() if file.request.wants_fields else set(filter(_is_page_type, set(medias)))
    is_usual = np.fromiter(map(usual.__contains__, medias), bool, len(medias)) & np.fromiter(
        map(bool, ids), bool, len(ids)
    )
    spans = list(zip(records[:, BODY].tolist(), records[:, END].tolist(), strict=True))
    start, members = 0, dict[int, int]()
    for stop in [*np.flatnonzero(~is_usual).tolist(), len(records)]:
        while start < stop:
            run = slice(start, start := min(stop, start + BATCH_PAGES))
            statuses: list[int | None] = [200] * (run.stop - run.start)
            builder.add_all(positions[run], ids[run], urls[run], spans[run], medias[run], {}, statuses)
            if builder.full:
                yield from builder.flush()
        if stop < len(records):
            members = members or dict(zip(tidy.offsets.tolist(), tidy.members.tolist(), strict=True))
            _, offset, content, _, end = records[stop, : END + 1].tolist()
            header = bytes(view[offset:content])
            frame = Frame(offset, end - offset, header, header.lower(), content, end)
            read_frame(file, builder, view, frame, members)
            if builder.full:
                yield from builder.flush()
        start = stop + 1
    yield from builder.flush()


def _is_page_type(media: str) -> bool:
    return says_html(media) and not is_asset_type(media) and not media.startswith("application/http")


def _values(data: Bytes, records: Int64s) -> tuple[list[str], list[Any], list[str]]:
    """Each record's id, URL and media type. They are empty unless it is `PLAIN`."""
    lines = np.empty((records[:, ID + 1 :: 2] - records[:, ID::2]).sum() + 3 * len(records), np.uint8)
    text = str(lines[: copy_values(data, records, lines)].data, "utf-8", "backslashreplace")
    values = list(map(str.strip, text.split("\n")[:-1]))
    return values[::3], [bare(url) or None for url in values[1::3]], values[2::3]
