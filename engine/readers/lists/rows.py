"""Any table as rows of text, in bounded memory.

A table is one entry a line, CSV with any delimiter, Excel, Parquet or JSON, perhaps compressed; or, in
Python, a DataFrame, a dict of columns, or an iterable of strings, tuples or dicts.
"""

import io
import itertools
import json
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, AnyStr, NamedTuple, TypeAlias

from pagekin.engine.files.cells import cell_text, unguarded
from pagekin.engine.pages.addresses import is_url
from pagekin.engine.readers.lists.files import check_held, open_bytes, split_lines, text_lines
from pagekin.engine.readers.lists.header import HEAD_ROWS, declared_delimiter
from pagekin.engine.settings.errors import PagekinError, UsageError

ListSource: TypeAlias = str | os.PathLike[str] | Iterable[Any]  # A string is a path; `-` is standard input.
Records: TypeAlias = Iterator[tuple[int, list[str]]]  # Each row's line, from 1, and its cells.
FindDelimiter: TypeAlias = Callable[[list[str]], str | None]  # From the first lines; None is one cell a line.

_log = logging.getLogger("pagekin")


class Table(NamedTuple):
    records: Records
    has_header: bool = True  # The first row is known to be one, as in Parquet.
    delimiter: str | None = None
    texts: frozenset[int] = frozenset()  # The columns that the source itself types as text, as CSV cannot.


def source_name(source: ListSource) -> str:
    """What messages call the list."""
    if not isinstance(source, str | os.PathLike):
        return "the list"
    return "standard input" if source == "-" else os.fspath(source)


@contextmanager
def open_table(
    source: ListSource, find_delimiter: FindDelimiter, names: Sequence[str] = ()
) -> Iterator[Table]:
    """`names` are the headers that bare strings and tuples fill, in order."""
    if not isinstance(source, str | os.PathLike):
        yield _from_objects(source, names)
        return
    try:
        with open_bytes(os.fspath(source)) as file:
            yield _from_file(file, source_name(source), find_delimiter, names)
    except (PagekinError, MemoryError):
        raise
    except Exception as error:  # Each decompressor and format has errors of its own.
        reason = str(error) or type(error).__name__
        raise PagekinError(f"cannot read {source_name(source)}: {reason}") from error


def _from_file(file: Any, name: str, find_delimiter: FindDelimiter, names: Sequence[str]) -> Table:
    magic = file.peek(8)[:8]
    if magic.startswith(b"\xd0\xcf\x11\xe0"):
        raise UsageError(f"{name} is an old or locked Excel file; save it as .xlsx or CSV, with no password")
    if magic.startswith((b"PK\x03\x04", b"PAR1\x15")):
        if not (isinstance(getattr(file, "raw", None), io.FileIO) and file.seekable()):
            file = io.BytesIO(b"".join(_held(iter(partial(file.read, 1 << 20), b""), name, "the file")))
        return _from_parquet(file) if magic.startswith(b"PAR1") else _from_excel(file, name)
    lines = text_lines(file, name)
    first, line = next(((number, line) for number, line in enumerate(lines, 1) if line.strip()), (1, ""))
    head = [line, *itertools.islice(lines, HEAD_ROWS)]
    if re.match(r'\s*(\{\s*("|$)|\[\s*(["{\]]|$))', line):
        return _from_values(_json_values(itertools.chain(head, lines), name, first), names)
    if re.match(r"\s*<(\?xml|!doctype|html)", line, re.IGNORECASE):
        raise UsageError(f"{name} is markup, not a list; give one entry a line, CSV or Excel")
    if delimiter := declared_delimiter(head):
        head[0] = ""
    delimiter = delimiter or find_delimiter(head)
    return Table(_as_typed(split_lines(itertools.chain(head, lines), delimiter, first)), False, delimiter)


def _as_typed(records: Records) -> Records:
    """Without blank rows, the fence of a pasted Markdown block, and the guard against formulas."""
    for number, cells in records:
        if (text := "".join(cells).strip()) and not text.startswith("```"):
            yield number, [unguarded(cell) for cell in cells] if "'" in text else cells


def _held(parts: Iterable[AnyStr], name: str, what: str) -> Iterator[AnyStr]:
    size = 0
    for part in parts:
        check_held(size := size + len(part) + 1, name, what)
        yield part


def _as_text(rows: Iterable[tuple[int, Iterable[Any]]]) -> Records:
    return ((number, [cell_text(value) for value in row]) for number, row in rows)


def _typed(header: Iterable[Any], rows: Iterable[tuple[int, Sequence[Any]]]) -> Table:
    rows = iter(rows)
    head = list(itertools.islice(rows, HEAD_ROWS))
    texts = frozenset(i for _, row in head for i, value in enumerate(row) if isinstance(value, str))
    return Table(_as_text(itertools.chain([(0, header)], head, rows)), texts=texts)


def _json_values(lines: Iterator[str], name: str, first: int) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines, first):
        try:
            if number == first and line.lstrip().startswith("["):
                yield from enumerate(json.loads("\n".join([line, *_held(lines, name, "the array")])), 1)
            elif line.strip():
                yield number, json.loads(line)
        except json.JSONDecodeError as error:
            raise PagekinError(f"{name}, line {number + error.lineno - 1}: bad JSON ({error.msg})") from error


def _from_parquet(file: Any) -> Table:
    import pyarrow.parquet as pq

    table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    batches = (zip(*(c.to_pylist() for c in batch.columns), strict=True) for batch in table.iter_batches(512))
    return _typed(table.schema_arrow.names, enumerate(itertools.chain.from_iterable(batches), 1))


def _from_excel(file: Any, name: str) -> Table:
    """The first sheet that holds URLs, as a cover sheet may come before it."""
    import warnings

    import openpyxl

    def records(sheet: Any) -> Records:
        sheet.reset_dimensions()  # Some programs state a size that cuts the sheet short.
        return _as_typed(_as_text(enumerate(sheet.iter_rows(values_only=True), 1)))

    with warnings.catch_warnings(action="ignore"):  # About styles, which are not read.
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    heads = {sheet: [row for _, row in itertools.islice(records(sheet), HEAD_ROWS)] for sheet in sheets}
    with_urls = [sheet for sheet in sheets if any(is_url(cell) for row in heads[sheet] for cell in row)]
    usable = with_urls or [sheet for sheet in sheets if heads[sheet]] or sheets
    if len(usable) > 1:
        _log.warning("%s has %d sheets of data; only %r is read", name, len(usable), usable[0].title)
    return Table(records(usable[0]), False)


def _from_objects(source: Any, names: Sequence[str]) -> Table:
    if isinstance(source, bytes) or not isinstance(source, Iterable):
        raise UsageError(f"expected a path, a table or a list, not {type(source).__name__}")
    table: Any = source.to_pydict() if hasattr(source, "to_pydict") else source
    if not isinstance(table, Mapping) and not hasattr(table, "columns"):
        return _from_values(enumerate(table, 1), names)
    columns = [cells for _, cells in table.items()]
    if any(isinstance(cells, str) for cells in columns) or len(set(map(len, columns))) > 1:
        raise UsageError("a dict must hold columns, all of one length")
    return _typed(table.keys(), enumerate(zip(*columns, strict=True), 1))


def _from_values(values: Iterator[tuple[int, Any]], names: Sequence[str]) -> Table:
    head = list(itertools.islice(values, HEAD_ROWS))
    keys = list({key: None for _, value in head if isinstance(value, Mapping) for key in value})

    def cells(value: Any) -> Sequence[Any]:
        if isinstance(value, Mapping):
            return [value.get(key) for key in keys]
        return list(value) if isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0 else [value]

    width = max((len(cells(value)) for _, value in head), default=len(names))
    rows = ((number, cells(value)) for number, value in itertools.chain(head, values))
    return _typed(keys or names[:width], rows)
