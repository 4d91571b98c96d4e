"""Arrow record batches, whose markup is used where it lies."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from pagekin.engine.readers.batching import (
    BATCH_BYTES,
    BATCH_PAGES,
    DECODED,
    Batch,
    BatchBuilder,
    Request,
    Task,
)
from pagekin.engine.readers.decoding.charsets import decode_text
from pagekin.engine.readers.records.fields import Layout, Path
from pagekin.engine.readers.records.reader import NOT_WRAPPED, OPENS_WITH_TAG, RecordReader, no_markup
from pagekin.engine.readers.records.responses import Content
from pagekin.kernels.arrays import Int64s

_MARKUP_FIRST = re.compile(NOT_WRAPPED + rb"(?:\xef\xbb\xbf)?[\t\n\r -~]{0,255}?<")
_TEXT = {pa.string(): np.int32, pa.large_string(): np.int64}
_OFFSETS = {**_TEXT, pa.binary(): np.int32, pa.large_binary(): np.int64}


def schema_paths(fields: Any, above: Path = ()) -> list[Path]:
    paths = []
    for field in fields:
        paths.append((*above, field.name))
        if pa.types.is_struct(field.type):
            paths += schema_paths(field.type, (*above, field.name))
    return paths


def layout_for(schema: Any, request: Request) -> Layout:
    return RecordReader(BatchBuilder(request, ""), None).layout(schema_paths(schema))


def read_arrow(table: Any, request: Request) -> Iterator[Task]:
    """A table or a column in memory. A row's number, from 0, is its id unless a column gives one."""
    if not isinstance(table, pa.Table):
        column = table if isinstance(table, pa.Array) else pa.chunked_array(table)
        if pa.types.is_struct(column.type):
            table = pa.Table.from_struct_array(column)
        else:
            table = pa.table({request.options.html_field or "html": column})
    layout = layout_for(table.schema, request)
    if not layout.html:
        raise no_markup("the table", request.options, layout.names)
    first = 0
    try:
        size = table.nbytes
    except TypeError:  # Older releases of PyArrow cannot measure the string views that Polars gives.
        size = table.get_total_buffer_size()
    step = min(BATCH_PAGES, 1 + len(table) * BATCH_BYTES // (size + 1))
    for start in range(0, len(table), step):
        part = table.slice(start, step)
        yield partial(_read_slice, part, layout, request, first)
        first += len(part)


def _read_slice(table: Any, layout: Layout, request: Request, first: int) -> Iterator[Batch]:
    for records in table.combine_chunks().to_batches():
        yield from read_records(records, layout, request, "", None, first)
        first += len(records)


def _column(records: Any, path: Path) -> Any:
    column = records.column(records.schema.names.index(path[0]))
    for name in path[1:]:
        column = column.flatten()[column.type.get_field_index(name)]
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_string_view(column.type) or pa.types.is_binary_view(column.type):
        column = column.cast(pa.large_string() if pa.types.is_string_view(column.type) else pa.large_binary())
    return column


def _values(column: Any) -> list[Any]:
    try:
        values: list[Any] = column.to_pylist()
    except UnicodeDecodeError:
        values = [value and decode_text(value) for value in column.cast(pa.large_binary()).to_pylist()]
    return values


class _ColumnReader(RecordReader):
    """A `slice` of the builder's buffer stands in for each page."""

    def __init__(self, builder: BatchBuilder, prefix: str | None, is_text: bool) -> None:
        super().__init__(builder, prefix)
        self.view, self.is_text = builder.buffer.data, is_text

    def span_of(self, value: Any) -> Content | None:
        if type(value) is slice and (
            self.holds_text or _MARKUP_FIRST.match(self.view, value.start, value.stop)
        ):
            return Content((value.start, value.stop), DECODED if self.is_text else "")
        return None

    def restore(self, value: Any) -> Any:
        if type(value) is not slice:
            return value
        return decode_text(bytes(self.view[value])) if self.is_text else bytes(self.view[value])


def read_records(
    records: Any, layout: Layout, request: Request, source: str, prefix: str | None, first: int
) -> Iterator[Batch]:
    if not len(records):
        return
    markup, buffer = _column(records, layout.html[0]), None
    columns: dict[Path, list[Any]] = {}
    if markup.type in _OFFSETS:
        _, raw_offsets, raw_data = markup.buffers()
        offsets: Int64s = np.frombuffer(raw_offsets, _OFFSETS[markup.type], markup.offset + len(markup) + 1)
        offsets = offsets[markup.offset :]
        buffer = np.frombuffer(raw_data or b"", np.uint8)[offsets[0] : offsets[-1]]
        ends = (offsets - offsets[0]).tolist()
        absent = markup.is_null().to_pylist() if markup.null_count else [False] * len(markup)
        spans = zip(ends, ends[1:], absent, strict=False)
        columns[layout.html[0]] = [None if null else slice(a, b) if b > a else "" for a, b, null in spans]
        pages = (
            page and OPENS_WITH_TAG.match(buffer.data, page.start, page.stop)
            for page in columns[layout.html[0]]
        )
        if len(layout.html) > 1 and layout.known and all(pages):  # No row falls back on another column.
            layout = layout._replace(html=layout.html[:1], known=1)
    columns |= {path: _values(_column(records, path)) for path in layout.paths if path not in columns}
    reader = _ColumnReader(BatchBuilder(request, source, "row", buffer), prefix, markup.type in _TEXT)
    yield from reader.add_columns(layout, columns, range(first, first + len(records)))
