"""The reader of people's lists and small tables, in bounded memory.

A list is one entry a line, CSV with any separator, Excel, Parquet or JSON Lines, perhaps compressed; or,
in Python, a DataFrame, a dict of columns, or an iterable of strings, tuples or dicts.
"""

import io
import itertools
import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, AnyStr, TypeAlias

from pagekin.engine.files.cells import cell_text
from pagekin.engine.pages.addresses import is_url
from pagekin.engine.readers.lists.files import check_held, open_bytes, split_lines, text_lines
from pagekin.engine.readers.lists.layout import Column, find_layout, find_separator
from pagekin.engine.settings.errors import PagekinError, UsageError

__all__ = ["URLS", "Column", "ListRows", "ListSource", "read_list", "source_name", "stream_list"]

ListSource: TypeAlias = str | os.PathLike[str] | Iterable[Any]  # A string is a path; `-` is standard input.
_Records: TypeAlias = Iterator[tuple[int, list[str]]]

_URL_HEADERS = ("url", "urls", "uri", "link", "links", "address", "href", "page url", "web address", "loc")
_SITE_HEADERS = ("website", "websites", "homepage", "site", "sites", "domain", "domains", "host", "page")
URLS = Column("url", _URL_HEADERS + _SITE_HEADERS, holds_urls=True)

CHUNK_ROWS = 50_000
_HEAD_ROWS = 100
_log = logging.getLogger("pagekin")


@dataclass
class ListRows:
    """Cells are text without the spaces around it; a missing one is empty."""

    columns: dict[str, list[str]]
    lines: list[int]  # Each row's line in the file, from 1, for messages.

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, name: str) -> list[str]:
        return self.columns[name]


def source_name(source: ListSource) -> str:
    """What messages call the list."""
    if not isinstance(source, str | os.PathLike):
        return "the list"
    return "standard input" if source == "-" else os.fspath(source)


def read_list(source: ListSource, columns: Sequence[Column] = (URLS,)) -> ListRows:
    """The whole list at once."""
    whole, *rest = stream_list(source, columns)
    for chunk in rest:
        whole.lines += chunk.lines
        for name, cells in whole.columns.items():
            cells += chunk[name]
    return whole


def stream_list(
    source: ListSource, columns: Sequence[Column] = (URLS,), chunk_rows: int = CHUNK_ROWS
) -> Iterator[ListRows]:
    """At least one chunk, in order. Only titles, the header and a file's blank rows are left out."""
    name = source_name(source)
    if not isinstance(source, str | os.PathLike):
        yield from _from_objects(source, columns, name, chunk_rows)
        return
    try:
        with open_bytes(os.fspath(source)) as file:
            yield from _from_file(file, columns, name, chunk_rows)
    except (PagekinError, MemoryError):
        raise
    except Exception as error:  # Each decompressor and format has errors of its own.
        raise PagekinError(f"cannot read {name}: {str(error) or type(error).__name__}") from error


def _from_file(file: Any, columns: Sequence[Column], name: str, size: int) -> Iterator[ListRows]:
    magic = file.peek(8)[:8]
    if magic.startswith(b"\xd0\xcf\x11\xe0"):
        raise UsageError(f"{name} is an old or locked Excel file; save it as .xlsx or CSV, with no password")
    if magic.startswith((b"PK\x03\x04", b"PAR1\x15")):
        on_disk = isinstance(getattr(file, "raw", None), io.FileIO) and file.seekable()
        if not on_disk:
            file = io.BytesIO(b"".join(_held(iter(partial(file.read, 1 << 20), b""), name, "the file")))
        if magic.startswith(b"PAR1"):
            return _chunks(_parquet_records(file), columns, name, size, has_header=True)
        return _chunks(_excel_records(file, name), columns, name, size)
    lines = text_lines(file, name)
    skipped = 0
    for line in lines:
        if line.strip():
            break
        skipped += 1
    else:
        return _chunks(iter(()), columns, name, size)
    head = [line, *itertools.islice(lines, _HEAD_ROWS)]
    if re.match(r'\s*(\{\s*("|$)|\[\s*(["{\]]|$))', line):
        values = _json_values(itertools.chain(head, lines), name, skipped + 1)
        return _from_values(values, columns, name, size)
    if re.match(r"\s*<(\?xml|!doctype|html)", line, re.IGNORECASE):
        raise UsageError(f"{name} is markup, not a list; give one entry a line, CSV or Excel")
    if declared := re.fullmatch(r'"?sep=(.)"?', line):  # Excel's way to name the separator.
        separator, head[0] = declared[1], ""
    else:
        separator = find_separator(head, columns, tabular=".csv" in name.lower())
    records = split_lines(itertools.chain(head, lines), separator, skipped + 1)
    filled = (record for record in records if "".join(record[1]).strip())
    return _chunks(filled, columns, name, size, separator=separator)


def _held(parts: Iterable[AnyStr], name: str, what: str) -> Iterator[AnyStr]:
    size = 0
    for part in parts:
        check_held(size := size + len(part) + 1, name, what)
        yield part


def _json_values(lines: Iterator[str], name: str, first: int) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, first):
        try:
            if number == first and line.lstrip().startswith("["):
                yield from enumerate(json.loads("\n".join([line, *_held(lines, name, "the array")])), 1)
            elif line.strip():
                yield number, json.loads(line)
        except json.JSONDecodeError as error:
            raise PagekinError(f"{name}, line {number + error.lineno - 1}: bad JSON ({error.msg})") from error


def _parquet_records(file: Any) -> _Records:
    import pyarrow.parquet as pq

    table = pq.ParquetFile(file)
    yield 0, table.schema_arrow.names
    batches = (
        zip(*(c.to_pylist() for c in batch.columns), strict=True) for batch in table.iter_batches(4096)
    )
    for number, row in enumerate(itertools.chain.from_iterable(batches), 1):
        yield number, [cell_text(value) for value in row]


def _excel_records(file: Any, name: str) -> _Records:
    """The first sheet that holds URLs, as a cover sheet may come before it."""
    import warnings

    import openpyxl

    def records(sheet: Any) -> _Records:
        sheet.reset_dimensions()  # Some programs state a size that cuts the sheet short.
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            if "".join(cells := [cell_text(value) for value in row]).strip():
                yield number, cells

    with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    heads = {sheet: [row for _, row in itertools.islice(records(sheet), _HEAD_ROWS)] for sheet in sheets}
    with_urls = [sheet for sheet in sheets if any(is_url(cell) for row in heads[sheet] for cell in row)]
    usable = with_urls or [sheet for sheet in sheets if heads[sheet]] or sheets
    if len(usable) > 1:
        _log.warning("%s has %d sheets of data; only %r is read", name, len(usable), usable[0].title)
    return records(usable[0])


def _from_objects(source: Any, columns: Sequence[Column], name: str, size: int) -> Iterator[ListRows]:
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise UsageError(f"expected a path, a table or a list, not {type(source).__name__}")
    table: Any = source
    if hasattr(table, "to_pydict"):
        table = table.to_pydict()
    if not isinstance(table, Mapping) and not hasattr(table, "columns"):
        return _from_values(enumerate(table, 1), columns, name, size)
    pairs = list(table.items())
    if any(isinstance(cells, str) for _, cells in pairs) or len({len(cells) for _, cells in pairs}) > 1:
        raise UsageError("a dict must hold columns, all of one length")
    rows = itertools.chain(
        [[header for header, _ in pairs]], zip(*(cells for _, cells in pairs), strict=True)
    )
    return _chunks(
        enumerate([cell_text(v) for v in row] for row in rows), columns, name, size, has_header=True
    )


def _from_values(
    values: Iterator[tuple[int, Any]], columns: Sequence[Column], name: str, size: int
) -> Iterator[ListRows]:
    """Dicts are read by their keys; strings and tuples fill the columns in order."""
    head = list(itertools.islice(values, _HEAD_ROWS))
    keys = list({key: None for _, value in head if isinstance(value, Mapping) for key in value})

    def cells(value: Any) -> list[str]:
        if isinstance(value, Mapping):
            return [cell_text(value.get(key)) for key in keys]
        several = isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0
        return [cell_text(cell) for cell in value] if several else [cell_text(value)]

    width = max((len(cells(value)) for _, value in head), default=len(columns))
    header = [str(key) for key in keys] or [column.headers[0] for column in columns[:width]]
    records = ((number, cells(value)) for number, value in itertools.chain(head, values))
    return _chunks(itertools.chain([(0, header)], records), columns, name, size, has_header=True)


def _chunks(
    records: _Records,
    columns: Sequence[Column],
    name: str,
    size: int,
    *,
    has_header: bool = False,
    separator: str | None = None,
) -> Iterator[ListRows]:
    head = list(itertools.islice(records, _HEAD_ROWS))
    if not head:
        yield ListRows({column.name: [] for column in columns if column.required}, [])
        return
    start, width, places = find_layout([cells for _, cells in head], columns, name, has_header)
    if not has_header and start > 1:
        _log.info("%s: the rows start after line %d", name, head[start - 1][0])
    url_place = next((places[c.name] for c in columns if c.holds_urls and c.name in places), 0)
    records = itertools.chain(head[start:], records)
    mended = False
    while True:
        chunk = list(itertools.islice(records, size))
        for number, cells in chunk:
            if len(cells) != width and _fit(cells, width, url_place, separator) and not mended:
                mended = True
                _log.warning(
                    "%s, line %d: more cells than columns, so the extra %r is read as part of the URL, "
                    "here and in later rows; quote cells that hold one",
                    *(name, number, separator),
                )
        if chunk or head:
            taken = {key: [cells[place].strip() for _, cells in chunk] for key, place in places.items()}
            yield ListRows(taken, [number for number, _ in chunk])
        if len(chunk) < size:
            return
        head = []


def _fit(cells: list[str], width: int, url_place: int, separator: str | None) -> bool:
    """Pads a short row. Says whether a long one had to be mended, as a URL with an unquoted separator."""
    while len(cells) > width and not cells[-1].strip():
        cells.pop()
    extra = len(cells) - width
    if extra > 0 and separator:
        cells[url_place : url_place + extra + 1] = [separator.join(cells[url_place : url_place + extra + 1])]
        return True
    cells += [""] * -extra
    return False
