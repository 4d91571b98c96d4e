"""JSON Lines: cut into runs of whole lines, which are parsed in parallel."""

import json
import re
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np
import orjson

from pagekin.engine.readers.batching import BATCH_BYTES, DECODED, Batch, Body, Opened, Task, read_only
from pagekin.engine.readers.charsets import to_utf8
from pagekin.engine.readers.records import RecordReader
from pagekin.engine.readers.statuses import BAD_RECORD, TRUNCATED
from pagekin.engine.readers.streams import STEP, Fault, Stream, fault_of
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.cpu.json_strings import LONG, count_newlines, lift_strings

LONGEST_SKIP = 1 << 30  # Past the limit on a line, how far its end is looked for.
_MARKUP_SOON = re.compile(rb"[^<]{0,255}<")
_WIDE_INTEGER = re.compile(rb"[:,\[]\s*-?\d{19}")  # orjson would make it a float.
_PROBE = 32 << 10


def read_lines(file: Opened) -> Iterator[Task]:
    line = 1
    if file.reopen and not file.codec and file.request.options.threads > 1:
        line = yield from _read_ranges(file)
    yield from _read_stream(file, line)


def _read_ranges(file: Opened) -> Any:
    """Leaves even the reading of a plain file to the tasks. The stream takes over at the last range, or at a
    line that is longer than a batch, and this returns the number of the line there."""
    assert file.reopen
    start, line = file.stream.position, Future[int]()
    line.set_result(1)
    with file.reopen() as raw:
        while end := _line_end(raw, start + BATCH_BYTES - 2 * _PROBE):
            following = Future[int]()
            yield partial(_parse_range, file, start, end, line, following)
            start, line = end, following
    if start != file.stream.position:
        file.stream.seek(start)
    return line.result()


def _line_end(raw: Any, at: int) -> int | None:
    raw.seek(at)
    for start in range(at, at + BATCH_BYTES, _PROBE):
        probe = raw.read(_PROBE)
        if (found := probe.find(b"\n")) >= 0:
            return int(start + found + 1)
        if len(probe) < _PROBE:
            break
    return None


def _parse_range(
    file: Opened, start: int, end: int, line: Future[int], following: Future[int]
) -> Iterator[Batch]:
    assert file.reopen
    count, fault = 0, None
    try:
        buffer = np.empty(end - start, np.uint8)
        with file.reopen() as raw:
            raw.seek(start)
            stream = Stream(raw)
            data, fault = read_only(buffer[: stream.readinto(buffer.data)]), stream.fault
        count = count_newlines(data)[0]
    except OSError as error:
        data, fault = np.frombuffer(b"", np.uint8), fault_of(error)
    finally:
        following.set_result(line.result() + count)
    yield from parse_lines(file, data, count, line.result(), start, fault)


def _read_stream(file: Opened, line: int) -> Iterator[Task]:
    stream, limit = file.stream, file.request.record_limit
    carried = np.empty(0, np.uint8)
    while True:
        offset = stream.position - len(carried)
        buffer = np.empty(max(BATCH_BYTES, min(4 * len(carried), limit + 1)), np.uint8)
        buffer[: len(carried)] = carried
        size = len(carried)
        del carried
        size += stream.readinto(buffer.data[size:])
        data = read_only(buffer[:size])
        count, after = count_newlines(data)
        if size < len(buffer):
            yield partial(parse_lines, file, data, count, line, offset, stream.fault)
            return
        carried = buffer[after:]
        if count:
            yield partial(parse_lines, file, data[:after], count, line, offset, None)
            line += count
        elif size > limit:
            carried = np.empty(0, np.uint8)
            fault, ended = file.request.too_large("the line"), _skip_line(stream)
            if not ended:
                fault = fault._replace(
                    detail=f"{fault.detail}. It has no end in sight, so reading stops here"
                )
            yield file.failure(fault, "line", line)
            if not ended:
                return
            line += 1
        del buffer, data


def _skip_line(stream: Stream) -> bool:
    for _ in range(LONGEST_SKIP // STEP):
        _, newline, after = (block := stream.read(STEP)).partition(b"\n")
        if newline or not block:
            stream.unread(after)
            return True
    return False


class LiftedReader(RecordReader):
    """Reads records whose long strings lie in a buffer, as `lift_strings` leaves them."""

    def __init__(self, file: Opened, unit: str, data: Bytes, newlines: int) -> None:
        text, rest = np.empty(len(data), np.uint8), np.empty(len(data), np.uint8)
        spans, lines = np.empty(len(data) // LONG + 1, np.int64), np.empty((newlines + 2, 2), np.int64)
        count, lifted = lift_strings(data, text, rest, spans, lines)
        super().__init__(file.builder(unit, text[: spans[lifted]]), file.prefix)
        self.data, self.text, self.rest = data.data, text.data, rest[: lines[count, 1]].tobytes()
        self.spans: list[int] = spans[: lifted + 1].tolist()
        self.line_starts, self.rest_starts = lines[: count + 1].T.tolist()
        self.wide_integers = _WIDE_INTEGER.search(self.rest) is not None
        self.lifted = True  # Whether the record at hand has stand-ins.

    def parse(self, index: int) -> Any:
        """A line's value, which lasts until the next call; a Fault if it has none; `...` for a blank line."""
        rest = self.rest[self.rest_starts[index] : self.rest_starts[index + 1]]
        try:
            self.lifted = True
            return json.loads(rest) if self.wide_integers else orjson.loads(rest)
        except (ValueError, RecursionError):
            self.lifted = False
        line = bytes(self.data[self.line_starts[index] : self.line_starts[index + 1]])
        line = line.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n\x1e")
        try:
            # Python's own parser takes what Python's own writer gives: NaN, and lone surrogates.
            return json.loads(_decode(line), strict=False) if line else ...
        except (ValueError, RecursionError) as error:
            return Fault(BAD_RECORD, f"it is not JSON: {str(error).replace('line 1 ', '')}")

    def _span(self, value: Any) -> tuple[int, int] | None:
        if self.lifted and type(value) is str and value[:1] == "\0":
            number = int(value[1:])
            return self.spans[number], self.spans[number + 1]
        return None

    def span_of(self, value: Any) -> tuple[Body, str | None] | None:
        span = self._span(value)
        return (span, DECODED) if span and _MARKUP_SOON.match(self.text, *span) else None

    def restore(self, value: Any, depth: int = 0) -> Any:
        if type(value) is str:
            span = self._span(value) if value[:1] == "\0" else None
            return _decode(bytes(self.text[span[0] : span[1]])) if span else value
        if isinstance(value, dict | list) and depth > 200:
            return None
        if isinstance(value, dict):
            return {key: self.restore(item, depth + 1) for key, item in value.items()}
        return [self.restore(item, depth + 1) for item in value] if isinstance(value, list) else value


def _decode(text: bytes) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError:
        return to_utf8(text).decode()


def parse_lines(
    file: Opened, data: Bytes, newlines: int, line: int, offset: int, fault: Fault | None
) -> Iterator[Batch]:
    """`fault` is why the file ended after these lines, if it ended early."""
    reader = LiftedReader(file, "line", data, newlines)
    builder, starts = reader.builder, reader.line_starts
    wants_extent = "offset" in file.request.fields or "length" in file.request.fields
    for index in range(len(starts) - 1):
        record = reader.parse(index)
        extent = None
        if wants_extent:
            extent = {"offset": offset + starts[index], "length": starts[index + 1] - starts[index]}
        if type(record) is Fault:
            if index == newlines and (fault or "Unterminated" in record.detail):
                record, fault = fault or Fault(TRUNCATED, "the file ends within this line"), None
            reader.fail(line + index, record, extent)
        elif record is not ...:
            reader.add(record, line + index, extent)
        if builder.full:
            yield from reader.flush()
    if fault:
        reader.fail(line + len(starts) - 1, fault)
    yield from reader.flush()
