"""CSV and TSV, as programs write them and as spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pagekin.engine.files.cells import id_text, unguarded
from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Batch, Opened, Task
from pagekin.engine.readers.decoding.charsets import decode_text, text_codec
from pagekin.engine.readers.decoding.csv_rows import BadRow, Flaw, loose_cells, plain_cells, read_rows
from pagekin.engine.readers.decoding.streams import AsFile, Fault
from pagekin.engine.readers.lists.header import HEAD_ROWS, Header, Row, find_header
from pagekin.engine.readers.records.fields import Layout
from pagekin.engine.readers.records.reader import RecordReader, requiring_markup, without_markup
from pagekin.engine.readers.statuses import BAD_RECORD, TRUNCATED

_SAMPLE = 256 << 10
_LONGEST_SKIP = 1 << 30
_UNDECODED = re.compile("[\udc80-\udcff]")


def read(file: Opened) -> Iterator[Task]:
    sample = file.stream.peek(_SAMPLE)
    codec = text_codec(sample)
    errors = "surrogateescape" if codec.startswith("utf-8") else "replace"
    # The limit is the process's, so it is only ever raised; `read_rows` applies our own.
    csv.field_size_limit(max(csv.field_size_limit(), min(file.request.record_limit + 1, 2**31 - 1)))
    header, layout = _find_header(file, sample.decode(codec, "replace"))
    if not layout.html:
        if any(header.cells) or not file.named:
            yield without_markup(file, filter(None, header.cells))
        elif file.stream.fault:
            yield file.failure(file.stream.fault)
        return
    tasks = _tasks(
        file,
        io.TextIOWrapper(io.BufferedReader(AsFile(file.stream), _SAMPLE), codec, errors, newline=""),
        header,
        layout,
    )
    yield from tasks if layout.known else requiring_markup(file, tasks)


def _tasks(file: Opened, text: io.TextIOWrapper, header: Header, layout: Layout) -> Iterator[Task]:
    for _ in range(header.row + 1):
        text.readline(_SAMPLE)
    group: list[Any] = []
    size, first = 0, 1
    for row in _rows(file, text, header, header.cells.index(layout.html[0][0])):
        group.append(row)
        size += sum(map(len, row))
        if size >= BATCH_BYTES or len(group) >= BATCH_PAGES:
            yield partial(_parse, file, header.cells, layout, group, first)
            group, size, first = [], 0, first + len(group)
    yield partial(_parse, file, header.cells, layout, group, first)


def _find_header(file: Opened, sample: str) -> tuple[Header, Layout]:
    """The row that names the most of markup, URL and id; failing that, the first row."""
    lines = list(itertools.islice(io.StringIO(sample, newline=""), HEAD_ROWS))
    reader = RecordReader(file.builder(), None)

    def layout_of(row: Row) -> Layout:
        return reader.layout((cell.strip(),) for cell in row[:2000] if cell.strip())

    def naming(row: Row, below: Sequence[Row]) -> int | None:
        if any("<" in cell for cell in row):
            return None
        layout = layout_of(row)
        if not layout.known and any(cell.startswith(("http://", "https://")) for cell in row):
            return None  # An address that ends in .html names no column.
        return 8 * bool(layout.html) + 2 * bool(layout.url) + 2 * bool(layout.id) + any(row)

    header = find_header(lines, naming) or Header(0, [], 0)
    return header, layout_of(header.cells)


def _rows(file: Opened, text: io.TextIOWrapper, header: Header, markup: int) -> Iterator[list[str] | Fault]:
    limit, width = file.request.record_limit, len(header.cells)
    lines, is_stray = iter(partial(text.readline, limit + 1), ""), partial(_is_stray, header, markup)
    ignored = header.cells, ["```"]  # Joined files repeat their header, and a pasted one ends in a fence.
    for _, row in read_rows(lines, header.delimiter, is_stray, most_characters=limit):
        if isinstance(row, BadRow) and row.flaw is Flaw.MISQUOTED and len(row.lines) == 1:
            row = loose_cells(row.lines, header.delimiter)
        if not isinstance(row, BadRow):
            if any(cell.strip() for cell in row[width:]):
                yield Fault(BAD_RECORD, f"it has {len(row)} cells, and the header {width}")
            elif any(map(str.strip, row)) and [cell[:200].strip(" \ufeff") for cell in row] not in ignored:
                yield row
        elif row.flaw is Flaw.MISQUOTED:
            yield Fault(
                BAD_RECORD, f"a stray quote joins {len(row.lines):,} lines from {row.lines[0][:60]!r}"
            )
        elif row.flaw is Flaw.UNCLOSED:
            yield file.stream.fault or Fault(TRUNCATED, "the file ends within a quoted cell")
            return
        elif _skip_row(text, row.lines):
            yield file.request.too_large("the row")
        else:
            yield file.request.too_large("the row").without_end()
            return
    if file.stream.fault:
        yield file.stream.fault


def _skip_row(text: io.TextIOWrapper, start: list[str]) -> bool:
    """Passes over the rest of a row. False if its end is not in sight."""
    line, quotes, size = start[-1], sum(line.count('"') for line in start), 0
    while line and not (line[-1] in "\r\n" and quotes % 2 == 0):
        if size > _LONGEST_SKIP:
            return False
        line = text.readline(_SAMPLE)
        size, quotes = size + len(line), quotes + line.count('"')
    return True


def _is_stray(header: Header, markup: int, lines: Sequence[str], flaw: Flaw | None) -> bool:
    """Whether a cell of the first line opens with a quote although the writer quotes nothing."""

    def whole_row(line: str) -> list[str]:
        cells = plain_cells(line, header.delimiter)
        is_whole = len(cells) == len(header.cells) and "<" in cells[markup] and cells[markup][0] != '"'
        return cells if is_whole else []

    if flaw is Flaw.TOO_LONG and len(lines) == 1:
        return False
    cells = whole_row(lines[0])
    quoted = [i for i, cell in enumerate(cells) if cell.startswith('"') and not cell[1:].endswith('"')]
    # A quote after the markup may open a cell of several lines, unless the next line is a row too.
    return bool(quoted and (quoted[0] < markup or len(lines) == 1 or whole_row(lines[1])))


def _parse(file: Opened, header: list[str], layout: Layout, rows: list[Any], first: int) -> Iterator[Batch]:
    reader = RecordReader(file.builder("record"), file.prefix)
    columns = {path[0]: header.index(path[0]) for path in layout.paths}
    markup = {path[0] for path in layout.html}
    for position, row in enumerate(rows, first):
        if isinstance(row, Fault):
            reader.fail(position, row)
            continue
        cells = {name: row[index] if index < len(row) else None for name, index in columns.items()}
        record = {name: _cell(cell, name in markup) for name, cell in cells.items()}
        record |= {name: id_text(cell) for (name,) in layout.id if isinstance(cell := record[name], str)}
        reader.add_as(layout, record, position)
        if reader.builder.full:
            yield from reader.flush(layout)
    yield from reader.flush(layout)


def _cell(text: str | None, is_markup: bool) -> str | bytes | None:
    text = text and unguarded(text)
    if text and not text.isascii() and _UNDECODED.search(text):
        raw = text.encode(errors="surrogateescape")
        return raw if is_markup else decode_text(raw)
    return text if is_markup or text is None else text.strip() or None
