"""Writing a matrix of distances between sites, and reading one back, perhaps after a spreadsheet had it."""

import itertools
import json
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pagekin.engine.errors import PagekinError
from pagekin.engine.list_files import open_bytes, split_lines, text_lines
from pagekin.engine.lists import cell_text
from pagekin.engine.output import PathLike, spreadsheet_safe, write_table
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
        first = json.loads(file.readline())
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
    """The sites of the header, the column that names each row's site, and the rows after the header."""
    rows = filter(any, ([_unguarded(cell.strip()) for cell in row] for row in grid))
    try:
        head = list(itertools.islice(rows, _HEAD_ROWS))
    except Exception:  # Not a matrix, then; the reader of pages says what is wrong with the file.
        return None
    for at, (header, first) in enumerate(itertools.pairwise(head)):
        for column, site in enumerate(first[:3]):
            # R leaves out the corner cell.
            names = header if header[0] == site and len(header) < len(first) else header[column + 1 :]
            cells = [cell for cell in first[column + 1 :] if cell]
            if site and site in names and (_number(cells[0]) is not None if cells else site == names[0]):
                return list(filter(None, names)), column, itertools.chain(head[at + 1 :], rows)
    return None


def _unguarded(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and spreadsheet_safe(cell[1:]) == cell else cell


def _number(cell: str) -> float | None:
    try:
        value = float(cell.removesuffix("%").replace(",", "."))
    except ValueError:
        return None
    return value / 100 if cell.endswith("%") else value


def _parse(names: list[str], column: int, rows: _Grid, source: str) -> tuple[list[str], Floats]:
    place = {site: i for i, site in enumerate(names)}
    if len(place) < len(names):
        twice = next(site for i, site in enumerate(names) if place[site] != i)
        raise PagekinError(f"{source}: the header names {twice} twice")
    matrix, waiting = np.full((len(names), len(names)), np.nan), dict(place)
    for row in rows:
        site, *cells = row[column:] or [""]
        if site not in place and not waiting and not any(cells):  # A note under the table.
            continue
        if site not in waiting:
            fault = "comes twice" if site in place else "is not in the header"
            raise PagekinError(f"{source}: the row {site!r} {fault}")
        if any(cells[len(names) :]):
            raise PagekinError(f"{source}: the row of {site} has more cells than the header")
        values = matrix[waiting.pop(site)]
        for i, cell in enumerate(cells[: len(names)]):
            if (value := _number(cell)) is not None and 0 <= value < np.inf:
                values[i] = value
            elif cell:
                raise PagekinError(f"{source}: {cell!r}, for {site} and {names[i]}, is not a distance")
    if waiting:
        raise PagekinError(f"{source}: there is no row for {next(iter(waiting))}")
    return names, matrix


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
