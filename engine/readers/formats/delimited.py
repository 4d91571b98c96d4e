"""CSV and TSV, as programs write them and as spreadsheets save them."""

import csv
import io
import itertools
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Batch, Opened, Task
from pagekin.engine.readers.decoding.charsets import decode_text, text_codec
from pagekin.engine.readers.decoding.streams import AsFile, Fault
from pagekin.engine.readers.records.reader import Layout, RecordReader, without_markup
from pagekin.engine.readers.statuses import BAD_RECORD, TRUNCATED

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50  # Lines.
_SAMPLE = 256 << 10
_LONGEST_SKIP = 1 << 30
_UNDECODED = re.compile("[\udc80-\udcff]")


class _TooLong(Exception):
    pass


class _Lines:
    """Feeds the csv module, and stops it when one row grows past the limit."""

    def __init__(self, text: io.TextIOWrapper, limit: int) -> None:
        self.text, self.limit = text, limit
        self.row_size = self.quotes = 0
        self.ended = False

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.text.readline(self.limit + 1 - self.row_size)
        if not line:
            self.ended = True
            raise StopIteration
        self.row_size += len(line)
        self.quotes += line.count('"')
        if self.row_size > self.limit:
            raise _TooLong
        return line

    def skip_row(self) -> bool:
        """Passes over the rest of the row at hand. False if its end is not in sight."""
        while self.row_size < self.limit + _LONGEST_SKIP:
            line = self.text.readline(_SAMPLE)
            self.row_size, self.quotes = self.row_size + len(line), self.quotes + line.count('"')
            if not line or (line[-1] in "\r\n" and self.quotes % 2 == 0):
                return True
        return False


def read(file: Opened) -> Iterator[Task]:
    sample = file.stream.peek(_SAMPLE)
    codec = text_codec(sample)
    errors = "surrogateescape" if codec.startswith("utf-8") else "replace"
    # The limit is the process's, so it is only ever raised; _Lines applies our own.
    csv.field_size_limit(max(csv.field_size_limit(), min(file.request.record_limit + 1, 2**31 - 1)))
    delimiter, header_line, header, layout = _find_header(file, sample.decode(codec, "replace"))
    if not layout.html:
        if any(header) or not file.named:
            yield without_markup(file, filter(None, header))
        elif file.stream.fault:
            yield file.failure(file.stream.fault)
        return
    text = io.TextIOWrapper(io.BufferedReader(AsFile(file.stream), _SAMPLE), codec, errors, newline="")
    for _ in range(header_line):
        text.readline(_SAMPLE)
    group: list[Any] = []
    size, first = 0, 1
    for row in _rows(file, _Lines(text, file.request.record_limit), delimiter, header):
        group.append(row)
        size += sum(map(len, row))
        if size >= BATCH_BYTES or len(group) >= BATCH_PAGES:
            yield partial(_parse, file, header, layout, group, first)
            group, size, first = [], 0, first + len(group)
    yield partial(_parse, file, header, layout, group, first)


def _find_header(file: Opened, sample: str) -> tuple[str, int, list[str], Layout]:
    """The delimiter and row that name the most of markup, URL and id; of those, the first with most cells."""
    lines = list(itertools.islice(io.StringIO(sample, newline=""), HEADER_WITHIN))
    reader = RecordReader(file.builder(), None)
    best, best_score = (",", 0, [""], reader.layout(())), (False, 0, False)
    for number, line in enumerate(lines, 1):
        if "<" in line and best[3].html:  # The pages have begun.
            break
        for delimiter in DELIMITERS:
            cells = [
                cell.strip()
                for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            ]
            layout = reader.layout((cell,) for cell in cells[:2000] if cell)
            roles = sum(map(bool, (layout.html, layout.url, layout.id)))
            score = bool(layout.html) and "<" not in line, roles, len(layout.names) > 1
            if score > best_score or (best[1] == 0 and any(cells)):
                best, best_score = (delimiter, number, cells, layout), score
    return best


def _rows(file: Opened, lines: _Lines, delimiter: str, header: list[str]) -> Iterator[list[str] | Fault]:
    parser = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    while True:
        lines.row_size = lines.quotes = 0
        try:
            row = next(parser, None)
        except (_TooLong, csv.Error):
            fault, ended = file.request.too_large("the row"), lines.skip_row()
            yield fault if ended else fault.without_end()
            if not ended:
                return
            continue
        if row is None or lines.ended:
            if row or file.stream.fault:
                yield file.stream.fault or Fault(TRUNCATED, "the file ends within a quoted cell")
            return
        if any(cell.strip() for cell in row[len(header) :]):
            yield Fault(BAD_RECORD, f"it has {len(row)} cells, and the header {len(header)}")
        # Files that were joined repeat their header.
        elif any(map(str.strip, row)) and [cell[:200].strip(" \ufeff") for cell in row] != header:
            yield row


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
        reader.add_as(layout, record, position)
        if reader.builder.full:
            yield from reader.flush(layout)
    yield from reader.flush(layout)


def _cell(text: str | None, is_markup: bool) -> str | bytes | None:
    if text and not text.isascii() and _UNDECODED.search(text):
        raw = text.encode(errors="surrogateescape")
        return raw if is_markup else decode_text(raw)
    return text if is_markup or text is None else text.strip() or None
