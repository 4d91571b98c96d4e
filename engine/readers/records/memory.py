"""Inputs that are in memory already: markup, records and tables."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Batch, BatchBuilder, Request, Task
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.payloads import unpack
from pagekin.engine.readers.records.fields import paths_of, value_at
from pagekin.engine.readers.records.reader import RecordReader, no_markup
from pagekin.engine.readers.sources import InMemory
from pagekin.engine.readers.statuses import NO_BODY


def size_of(value: Any) -> int:
    if isinstance(value, Mapping):
        return sum(map(size_of, value.values()))
    return len(value) if isinstance(value, str | bytes | bytearray | memoryview) else 0


def read_values(items: Sequence[InMemory], request: Request) -> Iterator[Batch]:
    """Markup and records. Each one's place among the inputs is its id, unless it has its own."""
    builder = BatchBuilder(request, "", "input")
    reader = RecordReader(builder, None)
    for item in items:
        value, page_id = item.value, str(item.index)
        if isinstance(value, Mapping):
            reader.add(dict(value), item.index)
        elif isinstance(value, str):
            builder.add(item.index, page_id, None, value)
        elif isinstance(value, bytes | bytearray | memoryview):
            builder.add(item.index, page_id, None, unpack(bytes(value), request))
        else:
            builder.add(item.index, page_id, None, Fault(NO_BODY, f"it is {value}"))
        reader.has_markup |= not isinstance(value, Mapping)
        if builder.full:
            yield from reader.flush()
    yield from reader.flush()


def read_table(table: Any, request: Request) -> Iterator[Task]:
    if hasattr(table, "iloc"):
        return _read_frame(table, request)
    from pagekin.engine.readers.records.arrow import read_arrow

    return read_arrow(table, request)


def _read_frame(frame: Any, request: Request) -> Iterator[Task]:
    """A pandas DataFrame, or one's row or column. The index gives the ids, unless a column does."""
    if frame.ndim == 1:
        field = request.options.html_field or "html"
        frame = frame.to_frame().T if field in frame.index else frame.to_frame(field)
    reader = RecordReader(BatchBuilder(request, ""), None)
    names = list(frame.columns)
    levels = [name for name in frame.index.names if name is not None and name not in names]
    # A column of dicts is read when any field inside it may be wanted, which its first value shows.
    sample = {name: _first_dict(frame.iloc[:, names.index(name)]) for name in names}
    layout = reader.layout([*paths_of(sample), *((name,) for name in levels)])
    if not layout.html:
        raise no_markup("the DataFrame", request.options, layout.names)
    start, step = 0, 16
    while start < len(frame):
        part, columns = frame.iloc[start : start + step], {}
        for path in layout.paths:
            name = path[0]
            column = part.index.get_level_values(name) if name in levels else part.iloc[:, names.index(name)]
            columns[path] = [value_at(value, path[1:]) for value in _values(column)]
        reader = RecordReader(BatchBuilder(request, "", "row"), None)
        yield partial(reader.add_columns, layout, columns, list(map(str, part.index)))
        size = sum(size_of(value) for path in layout.html for value in columns[path])
        start, step = start + step, max(1, min(BATCH_PAGES, 4 * step, step * BATCH_BYTES // (size + 1)))


def _first_dict(column: Any) -> Any:
    if column.dtype != object:
        return None
    return next((value for value in column.iloc[:1000] if isinstance(value, dict)), None)


def _values(column: Any) -> list[Any]:
    return [None if absent else value for value, absent in zip(column.tolist(), column.isna(), strict=True)]
