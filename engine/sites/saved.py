"""Writing a matrix of distances between sites, and reading one back, perhaps after a spreadsheet had it."""

import itertools
import json
import logging
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pagekin.engine.files.cells import cell_text, unguarded
from pagekin.engine.files.output import PathLike
from pagekin.engine.files.tables import write_table
from pagekin.engine.readers.lists.files import MOST_HELD, open_bytes, split_lines, text_lines
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.sites.distances import SiteDistances
from pagekin.kernels.arrays import Floats

_Grid = Iterator[list[str]]

_HEAD_ROWS = 12  # Titles and notes may come before the header.
_ROUNDING = 0.0011  # Of a matrix saved with three decimals.
_log = logging.getLogger("pagekin")


def write_matrix(matrix: Any, path: PathLike | None) -> None:
    """Writes a DataFrame with the sites as its header and first column."""
    corner = "" if "site" in matrix.columns else "site"
    write_table({corner: list(matrix.index), **dict(matrix.items())}, path)


def saved_distances(inputs: Any) -> SiteDistances | None:
    """None unless `inputs` is one table whose header and first column name the same sites."""
    source = inputs[0] if isinstance(inputs, list | tuple) and len(inputs) == 1 else inputs
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the matrix"
    for grid in _readings(source):
        if found := _from_header(grid):
            names, matrix = _parse(*found, name)
            return _as_distances(names, _checked(matrix, names, name))
    return None


def _as_distances(names: list[str], matrix: Floats) -> SiteDistances:
    return SiteDistances(names, {}, lambda left, right: matrix[left, right])


def _readings(source: Any) -> Iterator[_Grid]:
    """Each way to read the source as rows of text. A crawl costs only its first rows."""
    if hasattr(source, "itertuples") and hasattr(source, "columns"):
        yield _frame_rows(source, index=True)
        yield _frame_rows(source, index=False)
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):
        return
    path = os.fspath(source)
    suffixes = {suffix.lower() for suffix in Path(path).suffixes[-2:]}
    if suffixes & {".csv", ".tsv", ".txt"}:
        yield from (_text_rows(path, separator) for separator in ",;\t|")
    elif suffixes & {".jsonl", ".ndjson"}:
        yield _json_rows(path)
    elif ".parquet" in suffixes:
        yield _parquet_rows(path)
    elif ".xlsx" in suffixes:
        yield _excel_rows(path)


def _frame_rows(frame: Any, index: bool) -> _Grid:
    rows = itertools.chain([[""] * index + list(frame.columns)], frame.itertuples(index=index, name=None))
    return ([cell_text(cell) for cell in row] for row in rows)


def _text_rows(path: str, separator: str) -> _Grid:
    with open_bytes(path) as file:
        yield from (cells for _, cells in split_lines(text_lines(file, path), separator))


def _json_rows(path: str) -> _Grid:
    with open_bytes(path) as file:
        first = json.loads(file.readline(MOST_HELD))
        if all(isinstance(value, int | float) for value in list(first.values())[1:]):
            yield list(first)
            for record in itertools.chain([first], map(json.loads, filter(bytes.strip, file))):
                yield [cell_text(record.get(key)) for key in first]


def _parquet_rows(path: str) -> _Grid:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if sum(not pa.types.is_floating(kind) for kind in pq.read_schema(path).types) == 1:
        frame = pq.read_table(path).to_pandas()
        yield from _frame_rows(frame, index=frame.shape[0] == frame.shape[1])


def _excel_rows(path: str) -> _Grid:
    import openpyxl

    with open(path, "rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets[0]
        sheet.reset_dimensions()
        yield from ([cell_text(cell) for cell in row] for row in sheet.iter_rows(values_only=True))


def _from_header(grid: _Grid) -> tuple[list[str], int, _Grid] | None:
    """The header, the column that names each row's site, and the rows after the header."""
    rows = filter(any, ([unguarded(cell.strip()) for cell in row] for row in grid))
    try:
        head = list(itertools.islice(rows, _HEAD_ROWS))
    except Exception:  # Not a matrix, then; the reader of pages says what is wrong with the file.
        return None
    wide = [at for at, row in enumerate(head) if len(row) > 1 and any(row[1:])]
    for at in wide:
        for row in head[at + 1 : at + 3]:
            # R leaves out the corner cell.
            header = ["", *head[at]] if len(row) > len(head[at]) and row[0] == head[at][0] else head[at]
            # Lower down, a number that is in two rows is a distance, not a name.
            if (column := _name_column(header, row, may_be_number=at == wide[0])) is not None:
                return header, column, itertools.chain(head[at + 1 :], rows)
    return None


def _name_column(header: list[str], row: list[str], may_be_number: bool) -> int | None:
    """Where the row names a site of the header, if it is a row of distances."""
    numbers = [_number(cell) is not None for cell in row if cell]
    if 2 * sum(numbers) < len(numbers) - 1 or any("<" in cell for cell in row[1:]):
        return None
    keys = [_key(cell) for cell in header]
    for column, cell in enumerate(row[: len(header)]):
        if (
            cell
            and _key(cell) in keys[:column] + keys[column + 1 :]
            and (may_be_number or _number(cell) is None)
        ):
            return column
    return None


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _number(cell: str) -> float | None:
    try:
        value = float(_key(cell).removesuffix("%").replace(",", "."))
    except ValueError:
        return None
    return value / 100 if cell.endswith("%") else value


def _parse(header: list[str], column: int, rows: _Grid, source: str) -> tuple[list[str], Floats]:
    """Rows and columns are matched by name, so either may be in any order."""
    places = [place for place, name in enumerate(header) if name and place != column]
    exact = {header[place]: place for place in places}
    loose = {_key(name): place for name, place in exact.items()}
    if twice := [header[place] for place in places if exact[header[place]] != place]:
        raise PagekinError(f"{source}: the header names {twice[0]} twice")
    found: dict[int, tuple[str, Floats]] = {}
    faults: dict[int, str] = {}
    for row in rows:
        row += [""] * (len(header) - len(row))
        site, cells = row[column], [row[place] for place in places]
        values = np.array([_number(cell) for cell in cells], float)
        own = exact.get(site, loose.get(_key(site)))
        if own is None and np.isnan(values).all():  # A note.
            continue
        if own is None or own in found:
            raise PagekinError(
                f"{source}: the row {site!r} {'comes twice' if own in found else 'is not in the header'}"
            )
        if any(row[len(header) :]):
            raise PagekinError(f"{source}: the row of {site} has more cells than the header")
        found[own] = site, values
        for i in np.flatnonzero(~((values >= 0) & (values < np.inf))).tolist():
            if cells[i]:
                faults.setdefault(
                    places[i], f"{cells[i]!r}, for {site} and {header[places[i]]}, is not a distance"
                )

    sites, kept = sorted(found), np.isin(places, list(found))
    matrix = np.array([found[place][1] for place in sites])
    for i, place in enumerate(places):
        if place in found and place in faults:
            raise PagekinError(f"{source}: {faults[place]}")
        if place not in found and not (place in faults and np.isnan(matrix[:, i]).all()):  # Not remarks.
            raise PagekinError(f"{source}: there is no row for {header[place]}")
    return [found[place][0] for place in sites], matrix[:, kept]


def _checked(matrix: Floats, names: list[str], source: str) -> Floats:
    """One triangle is enough. Two that differ are averaged, as the two orders of a pair are."""
    diagonal = np.nan_to_num(matrix.diagonal())
    np.fill_diagonal(matrix, diagonal)
    matrix = np.where(np.isnan(matrix), matrix.T, matrix)
    if len(missing := np.argwhere(np.isnan(matrix))):
        raise PagekinError(f"{source}: there is no distance for {' and '.join(names[i] for i in missing[0])}")
    if np.all(diagonal == 1) and np.any(matrix < 1):
        raise PagekinError(f"{source} holds similarities, as its diagonal is 1; sites need distances")
    if np.median(diagonal) > 0.5:
        _log.warning("%s: sites are far from themselves; was the compressor's window too short?", source)
    if (gap := np.abs(matrix - matrix.T).max()) > _ROUNDING:
        _log.warning("%s: the two orders of a pair differ by up to %.3f, and are averaged", source, gap)
    return (matrix + matrix.T) / 2
