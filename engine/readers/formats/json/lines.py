"""JSON Lines: cut into runs of whole lines, which are parsed in parallel."""

from collections.abc import Generator, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np

from pagekin.engine.readers.batching import BATCH_BYTES, Batch, Opened, Task, read_only
from pagekin.engine.readers.decoding.streams import STEP, Stream, fault_of
from pagekin.engine.readers.formats.json.records import LineReader
from pagekin.kernels.cpu.json_strings import count_newlines

LONGEST_SKIP = 1 << 30  # Past the limit on a line, how far its end is looked for.
_PROBE = 32 << 10


def read_lines(file: Opened, reader: type[LineReader]) -> Iterator[Task]:
    line = 1
    if file.reopen and not file.codec and file.request.options.threads > 1:
        line = yield from _read_ranges(file)
    yield from _read_stream(file, line, reader)


def _read_ranges(file: Opened) -> Generator[Task, None, int]:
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
        buffer = file.request.buffers.take(end - start)
        with file.reopen() as raw:
            raw.seek(start)
            stream = Stream(raw)
            data, fault = read_only(buffer[: stream.readinto(buffer.data)]), stream.fault
        count = count_newlines(data)[0]
    except OSError as error:
        data, fault = np.frombuffer(b"", np.uint8), fault_of(error)
    finally:
        following.set_result(line.result() + count)
    yield from LineReader.read(file, data, count, line.result(), start, fault)


def _read_stream(file: Opened, line: int, reader: type[LineReader]) -> Iterator[Task]:
    stream, limit = file.stream, file.request.record_limit
    carried = np.empty(0, np.uint8)
    while True:
        offset = stream.position - len(carried)
        buffer = file.request.buffers.take(max(BATCH_BYTES, min(4 * len(carried), limit + 1)))
        buffer[: len(carried)] = carried
        size = len(carried)
        del carried
        size += stream.readinto(buffer.data[size:])
        data = read_only(buffer[:size])
        count, after = count_newlines(data)
        if size < len(buffer):
            yield partial(reader.read, file, data, count, line, offset, stream.fault)
            return
        carried = buffer[after:]
        if count:
            yield partial(reader.read, file, data[:after], count, line, offset, None)
            line += count
        elif size > limit:
            carried = np.empty(0, np.uint8)
            fault, ended = file.request.too_large("the line"), _skip_line(stream)
            yield file.failure(fault if ended else fault.without_end(), reader.unit, line)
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
