"""Parquet: only the columns that are needed, a few megabytes at a time."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from pagekin.engine.readers.batching import BATCH_BYTES, Batch, Opened, Task
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.records.arrow import layout_for, read_records
from pagekin.engine.readers.records.fields import Layout
from pagekin.engine.readers.records.reader import requiring_markup, without_markup
from pagekin.engine.readers.statuses import DAMAGED, TRUNCATED

# The stated sizes are those after dictionary encoding, so they can be far too low.
_MOST_ROWS = 256
_MOST_LOST = 1 << 20  # The footer may be damaged too.
# A dictionary page's header, in Thrift's compact form: kind, two sizes, perhaps a checksum, and count.
_DICTIONARY_HEADER = re.compile(
    rb"\x15\x04\x15(%s)\x15%s(?:\x15%s\x3c|\x4c)\x15(%s)" % ((rb"[\x80-\xff]*[\0-\x7f]",) * 4)
)
# As PyArrow reads a dataset: these are its summaries, logs and checkpoints.
_NOT_DATA = re.compile(r"(?:^|/)[_.][^/=]*(?:/|$)")
_SUMMARIES = ("/_metadata", "/_common_metadata")
_READ_BUFFER = 64 << 10
_ERRORS = (pa.ArrowException, OSError, UnicodeDecodeError)


def read(file: Opened) -> Iterator[Task]:
    if (not file.named and _NOT_DATA.search(file.prefix[file.root :])) or file.name.endswith(_SUMMARIES):
        yield file.skipping("dataset_metadata")
        return
    stored = file.seekable()
    if isinstance(stored, Fault):
        yield file.failure(stored)
        return
    try:
        with stored() as raw:
            parquet = pq.ParquetFile(raw)
            metadata, layout = parquet.metadata, layout_for(parquet.schema_arrow, file.request)
    except _ERRORS as error:
        status = TRUNCATED if "magic bytes" in str(error) and file.stream.peek(4) == b"PAR1" else DAMAGED
        yield file.failure(Fault(status, str(error)))
        return
    if not layout.html:
        yield without_markup(file, layout.names)
        return
    tasks = _RowGroups(file, stored, metadata, layout).shared_out()
    yield from tasks if layout.known else requiring_markup(file, tasks)


@dataclass
class _RowGroups:
    file: Opened
    reopen: Any
    metadata: Any
    layout: Layout

    def shared_out(self) -> Iterator[Task]:
        runs = list(self.runs())
        for numbers, first in runs:
            if len(runs) >= 2 * self.file.request.options.threads:
                yield partial(self.read, numbers, first)
            else:  # Too few to share out, so one thread decodes and the others take its batches.
                yield from self.tasks(numbers, first)

    def runs(self) -> Iterator[tuple[range, int]]:
        """Runs of row groups that fill a batch, each with the number of its first row."""
        start = size = rows = 0
        first = 1
        for number in range(self.metadata.num_row_groups):
            group = self.metadata.row_group(number)
            size, rows = size + group.total_byte_size, rows + group.num_rows
            if size >= BATCH_BYTES or number + 1 == self.metadata.num_row_groups:
                yield range(start, number + 1), first
                start, first, size, rows = number + 1, first + rows, 0, 0

    def read(self, numbers: Sequence[int], first: int) -> Iterator[Batch]:
        for task in self.tasks(numbers, first):
            yield from task()

    def tasks(self, numbers: Sequence[int], first: int) -> Iterator[Task]:
        with self.reopen() as raw, _native(raw) as native:
            parquet = pq.ParquetFile(
                native, metadata=self.metadata, buffer_size=_READ_BUFFER, pre_buffer=False
            )
            for number in numbers:
                yield from self._group_tasks(parquet, raw, number, first)
                first += self.metadata.row_group(number).num_rows

    def _group_tasks(self, parquet: Any, raw: Any, number: int, first: int) -> Iterator[Task]:
        file, group = self.file, self.metadata.row_group(number)
        end = first + group.num_rows
        rows = max(1, min(_MOST_ROWS, 1 + group.num_rows * BATCH_BYTES // max(1, group.total_byte_size)))
        columns = list(dict.fromkeys(".".join(path) for path in self.layout.paths))
        try:
            size, mean = _largest_column(raw, group, columns)
            if size > file.request.held_limit and mean > file.request.options.max_page_size:
                fault = file.request.too_large("the average page of its row group")
                yield partial(self._lost, range(first, min(end, first + _MOST_LOST)), fault)
                return
            rows = min(rows, 1 + BATCH_BYTES // max(1, mean))
            for records in parquet.iter_batches(rows, [number], columns, use_threads=False):
                yield partial(read_records, records, self.layout, file.request, file.name, file.prefix, first)
                first += len(records)
        except MemoryError:
            raise
        except _ERRORS as error:
            yield partial(self._lost, range(first, min(end, first + _MOST_LOST)), Fault(DAMAGED, str(error)))

    def _lost(self, rows: range, fault: Fault) -> Iterator[Batch]:
        """The footer says how many rows there were, so each has its status."""
        builder = self.file.builder("row")
        for row in rows:
            builder.add(row, f"{self.file.prefix}:{row}", None, fault)
            if builder.full or row == rows[-1]:
                yield from builder.flush()


def _largest_column(raw: Any, group: Any, columns: Sequence[str]) -> tuple[int, int]:
    """Its bytes once decompressed, and those of its average value, known without decoding any."""
    if group.total_byte_size * _MOST_ROWS <= 64 * BATCH_BYTES:  # Even one value in every row would fit.
        return 0, 0
    chunks = [group.column(i) for i in range(group.num_columns)]
    wanted = [chunk for chunk in chunks if chunk.path_in_schema in columns] or chunks
    chunk = max(wanted, key=lambda chunk: chunk.total_uncompressed_size)
    mean = chunk.total_uncompressed_size // max(1, chunk.num_values)
    if chunk.has_dictionary_page:  # A value that is stored once may be in every row.
        raw.seek(chunk.dictionary_page_offset)
        if header := _DICTIONARY_HEADER.match(raw.read(32)):
            mean = max(mean, _number(header[1]) // max(1, _number(header[2])))
    return chunk.total_uncompressed_size, mean


def _number(varint: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(varint)) >> 1


def _native(raw: Any) -> Any:
    """Arrow reads its own kind of file without the GIL."""
    return pa.OSFile(raw.name) if isinstance(raw, io.FileIO) else pa.PythonFile(raw, "r")
