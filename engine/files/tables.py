"""Writing tables, in the format that the extension names."""

import csv
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from types import NoneType, SimpleNamespace
from typing import Any, TextIO, TypeAlias

from pagekin.engine.files.cells import guarded, printable
from pagekin.engine.files.output import PathLike, atomic, check_output, standard_output
from pagekin.engine.settings.redaction import redacted

Columns: TypeAlias = Mapping[str, Any]  # Lists or arrays of one length; a DataFrame is one too.

_ODD_START = re.compile(r"\0['=+@\s-]")
ROWS_AT_ONCE = 8192


def write_table(columns: Columns, path: PathLike | None) -> None:
    write_chunks([columns], path)


def write_chunks(chunks: Iterable[Columns], path: PathLike | None) -> None:
    """Write a table that comes in parts, at least one, all with the same columns."""
    check_output(path)
    suffix = Path(path or "-").suffix.lower()
    if path is None or suffix in ("", ".csv", ".tsv"):
        with _delimited(path) as writer:
            for number, chunk in enumerate(chunks):
                if number == 0:
                    writer.write([writer.cells(list(chunk))])
                columns = [_values(chunk[name]) for name in chunk]
                for start in range(0, len(columns[0]), ROWS_AT_ONCE):
                    writer.write_columns([column[start : start + ROWS_AT_ONCE] for column in columns])
    else:
        with atomic(path) as partial:
            (write_parquet if suffix == ".parquet" else _write_json_lines)(chunks, partial)


def write_grid(corner: str, names: Sequence[str], strips: Iterable[Any], path: PathLike | None) -> None:
    """A square of numbers, which comes in strips of rows, with `names` along both edges."""
    with _delimited(path) as writer:
        writer.write([writer.cells([corner, *map(redacted, names)])])
        for name, row in zip(writer.cells(names), chain.from_iterable(strips), strict=True):
            writer.write([[name, *writer.cells(row)]])


def _values(column: Any) -> list[Any]:
    if hasattr(column, "isna"):
        column = column.astype(object).where(~column.isna(), None)
    return (
        column if isinstance(column, list) else list(column.tolist() if hasattr(column, "tolist") else column)
    )


def _as_json(value: object) -> str:
    import json

    return json.dumps(value, ensure_ascii=False, default=str)


@contextmanager
def _delimited(path: PathLike | None) -> Iterator["_DelimitedWriter"]:
    if path is None or path == "-":
        yield _DelimitedWriter(standard_output(), ",")
        return
    with (
        atomic(path) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        yield _DelimitedWriter(file, "\t" if partial.suffix.lower() == ".tsv" else ",")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


class _DelimitedWriter:
    def __init__(self, file: TextIO, delimiter: str) -> None:
        self._file, self._delimiter, self._on_terminal = file, delimiter, file.isatty()

    def cells(self, column: Any) -> list[Any]:
        values = _values(column)
        kinds = set(map(type, values))
        if kinds <= {int, bool}:
            return values
        # One search of a whole column is far quicker than one for each cell.
        is_text = kinds <= {str, NoneType} and not self._on_terminal
        if is_text and not _ODD_START.search("\0" + "\0".join(filter(None, values))):
            return values
        return list(map(self._cell, values))

    def _cell(self, value: Any) -> Any:
        if not isinstance(value, str | list | dict):
            return None if value != value else value
        text = guarded(value if isinstance(value, str) else _as_json(value))
        return printable(text) if self._on_terminal else text

    def write_columns(self, columns: list[list[Any]]) -> None:
        """Joining the usual cells takes a third of the time that `csv` does."""
        texts = [text for column in columns if (text := self._as_written(column))]
        if len(texts) == len(columns) > 1:
            self._file.write("\n".join(map(self._delimiter.join, zip(*texts, strict=True))) + "\n")
        else:
            self.write(zip(*map(self.cells, columns), strict=True))

    def _as_written(self, column: list[Any]) -> list[str] | None:
        """None unless the column is numbers or text."""
        kinds = set(map(type, column))
        if int in kinds and kinds <= {int, NoneType}:
            return list(
                map({value: "" if value is None else str(value) for value in set(column)}.__getitem__, column)
            )
        if float in kinds and kinds <= {float, NoneType}:
            return ["" if value is None or value != value else repr(value) for value in column]
        if self._on_terminal or not kinds <= {str, NoneType}:
            return None
        texts = [text or "" for text in column] if NoneType in kinds else column
        joined, delimiter = "\0" + "\0".join(texts), self._delimiter
        if _ODD_START.search(joined):
            texts = [guarded(text) if text[:1] in "'=+@-" or text[0].isspace() else text for text in texts]
        if "\r" in joined or "\n" in joined:
            return [
                _quoted(text) if '"' in text or delimiter in text or "\n" in text or "\r" in text else text
                for text in texts
            ]
        if '"' in joined or delimiter in joined:
            return [_quoted(text) if '"' in text or delimiter in text else text for text in texts]
        return texts

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        # Before Python 3.13, a carriage return is quoted only if lines end in one.
        lines: list[str] = []
        csv.writer(SimpleNamespace(write=lines.append), delimiter=self._delimiter).writerows(rows)
        self._file.write("".join([line[:-2] + "\n" for line in lines]))


def json_line(row: Mapping[str, Any]) -> bytes:
    import orjson

    try:
        return orjson.dumps(row, default=str) + b"\n"
    except TypeError:  # A lone surrogate or a huge integer.
        return _as_json(row).encode(errors="backslashreplace") + b"\n"


def _write_json_lines(chunks: Iterable[Columns], path: Path) -> None:
    with path.open("wb") as file:
        for chunk in chunks:
            for values in zip(*(_values(chunk[name]) for name in chunk), strict=True):
                file.write(json_line(dict(zip(chunk, values, strict=True))))


def write_parquet(chunks: Iterable[Columns], path: Path) -> None:
    """Parts wait in a temporary file, as the columns and their types are known only at the end."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with tempfile.TemporaryFile(dir=path.parent) as spool:
        schemas = []
        for table in map(arrow_table, chunks):
            schemas.append(table.schema)
            with pa.ipc.new_stream(spool, table.schema) as stream:
                stream.write_table(table)
        schema = common_schema(schemas)
        spool.seek(0)
        with pq.ParquetWriter(path, schema, compression="zstd") as writer:
            for _ in schemas:
                writer.write_table(with_schema(pa.ipc.open_stream(spool).read_all(), schema))


def arrow_table(columns: Columns) -> Any:
    import pyarrow as pa

    def array(column: Any) -> Any:
        try:
            made = pa.array(column)
        except (pa.ArrowException, OverflowError, UnicodeError):  # Mixed types have only text in common.
            return _as_text(column)
        return _as_text(column) if "struct<>" in str(made.type) else made  # Parquet has no empty record.

    return pa.table({name: array(columns[name]) for name in columns})


def common_schema(schemas: Sequence[Any]) -> Any:
    """Every column of any part, in a type that holds its values in all."""
    import pyarrow as pa

    def widest(name: str) -> Any:
        fields = [pa.schema([part.field(name)]) for part in schemas if name in part.names]
        try:
            kind = pa.unify_schemas(fields, promote_options="permissive").types[0]
        except pa.ArrowException:
            return pa.string()
        return pa.string() if pa.types.is_null(kind) else kind

    names = dict.fromkeys(name for part in schemas for name in part.names)
    return pa.schema([(name, widest(name)) for name in names])


def with_schema(part: Any, schema: Any) -> Any:
    import pyarrow as pa

    found = (part[name] if name in part.column_names else pa.nulls(len(part)) for name in schema.names)
    arrays = [
        _as_text(column.to_pylist()) if kind == pa.string() != column.type else column.cast(kind)
        for column, kind in zip(found, schema.types, strict=True)
    ]
    return pa.table(arrays, schema=schema)


def _as_text(column: Any) -> Any:
    import pyarrow as pa

    texts = (v if v is None or isinstance(v, str) else _as_json(v) for v in _values(column))
    return pa.array([text and text.encode(errors="backslashreplace").decode() for text in texts], pa.string())
