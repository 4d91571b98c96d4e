"""Writing results: whole or not at all, in the format that the extension names."""

import csv
import os
import secrets
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO, TypeAlias

from pagekin.engine.errors import PagekinError, UsageError

PathLike: TypeAlias = str | os.PathLike[str]
Columns: TypeAlias = Mapping[str, Any]  # Lists or arrays of one length; a DataFrame is one too.

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_output(path: PathLike | None, suffixes: Collection[str] | None = TABLE_SUFFIXES) -> None:
    """Refuse, before any work, a file that could not be written. None and `-` are standard output."""
    if path is None or path == "-":
        return
    target = Path(path)
    if target.is_dir():
        raise UsageError(f"cannot write {target}: it is a folder")
    if suffixes is not None and target.suffix.lower() not in suffixes:
        raise UsageError(f"cannot write {target}: its name must end in one of {', '.join(suffixes)}")
    check_parent(target)


def check_parent(target: Path) -> None:
    if not target.absolute().parent.is_dir():
        raise UsageError(f"cannot write {target}: there is no folder {target.parent}")
    try:
        probe = _beside(target)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise UsageError(f"cannot write {target}: {error.strerror}") from error


def _beside(target: Path) -> Path:
    return target.resolve().with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a path at which to make a file or a folder, which takes the name `path` only on success."""
    target = Path(path).resolve()
    partial = _beside(target)
    try:
        yield partial
        if partial.is_dir() and target.is_dir():
            former = target.rename(_beside(target))
            partial.rename(target)
            shutil.rmtree(former)
        else:
            partial.replace(target)
    except OSError as error:
        raise PagekinError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if partial.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)


def write_table(columns: Columns, path: PathLike | None) -> None:
    write_chunks([columns], path)


def write_chunks(chunks: Iterable[Columns], path: PathLike | None) -> None:
    """Write a table that comes in parts, at least one, all with the same columns."""
    if path is None or path == "-":
        return _write_delimited(chunks, sys.stdout, ",")
    check_output(path)
    suffix = Path(path).suffix.lower()
    with atomic(path) as partial:
        if suffix == ".parquet":
            _write_parquet(chunks, partial)
        elif suffix in (".csv", ".tsv"):
            with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                _write_delimited(chunks, file, "," if suffix == ".csv" else "\t")
        else:
            _write_json_lines(chunks, partial)


def spreadsheet_safe(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    return "'" + text if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith("=") else text


def _values(column: Any) -> list[Any]:
    if hasattr(column, "isna"):
        column = column.astype(object).where(~column.isna(), None)
    return list(column.tolist() if hasattr(column, "tolist") else column)


def _as_json(value: object) -> str:
    import json

    return json.dumps(value, ensure_ascii=False, default=str)


def _write_delimited(chunks: Iterable[Columns], file: TextIO, delimiter: str) -> None:
    on_terminal = file.isatty()

    def cell(value: Any) -> Any:
        if not isinstance(value, str | list | dict):
            return None if value != value else value
        text = spreadsheet_safe(value if isinstance(value, str) else _as_json(value))
        return text if not on_terminal or text.isprintable() else ascii(text)[1:-1]

    writer = csv.writer(file, delimiter=delimiter, lineterminator="\r\n")
    for number, chunk in enumerate(chunks):
        if number == 0:
            writer.writerow(map(cell, chunk))
        writer.writerows(zip(*(map(cell, _values(chunk[name])) for name in chunk), strict=True))


def _write_json_lines(chunks: Iterable[Columns], path: Path) -> None:
    import orjson

    with path.open("wb") as file:
        for chunk in chunks:
            for values in zip(*(_values(chunk[name]) for name in chunk), strict=True):
                row = dict(zip(chunk, values, strict=True))
                try:
                    file.write(orjson.dumps(row, default=str) + b"\n")
                except TypeError:  # A lone surrogate or a huge integer.
                    file.write(_as_json(row).encode(errors="backslashreplace") + b"\n")


def _write_parquet(chunks: Iterable[Columns], path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def array(column: Any) -> Any:
        try:
            made = pa.array(column)
        except (pa.ArrowException, OverflowError, UnicodeError):  # Mixed types have only text in common.
            texts = (v if v is None or isinstance(v, str) else _as_json(v) for v in _values(column))
            made = pa.array([text and text.encode(errors="backslashreplace").decode() for text in texts])
        return made.cast(pa.string()) if pa.types.is_null(made.type) else made

    writer = None
    try:
        for chunk in chunks:
            table = pa.table({name: array(chunk[name]) for name in chunk})
            writer = writer or pq.ParquetWriter(path, table.schema, compression="zstd")
            writer.write_table(table.cast(writer.schema))
    finally:
        if writer:
            writer.close()
