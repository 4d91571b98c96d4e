"""Writing a matrix of distances between sites, and reading one back, perhaps after a spreadsheet had it."""

import itertools
import logging
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from pagekin.engine.files.cells import id_text
from pagekin.engine.files.output import PathLike
from pagekin.engine.files.tables import write_table
from pagekin.engine.readers.lists.header import Row, find_header, header_among
from pagekin.engine.readers.lists.rows import open_table
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.sites.distances import SiteDistances
from pagekin.kernels.arrays import Floats

_SUFFIX = re.compile(r"\.(csv|tsv|txt|jsonl|ndjson|parquet|xlsx)(\.\w+)?$", re.IGNORECASE)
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
    if hasattr(source, "itertuples"):  # The sites are its index, or one of its columns.
        name, readings = "the matrix", [source.reset_index(names="", allow_duplicates=True), source]
    elif (
        isinstance(source, str | os.PathLike) and os.path.isfile(source) and _SUFFIX.search(os.fspath(source))
    ):
        name, readings = os.fspath(source), [source]
    else:
        return None
    for reading in readings:
        with ExitStack() as stack:
            try:
                table = stack.enter_context(open_table(reading, _find_delimiter))
                rows = ([cell.strip() for cell in cells] for _, cells in table.records)
                head = list(itertools.islice(rows, _HEAD_ROWS))
            except Exception:  # Not a matrix, then; the reader of pages says what is wrong with the file.
                return None
            if (header := header_among(head, _naming)) and (
                shape := _shape(header.cells, head[header.row + 1 :])
            ):
                names, matrix = _parse(*shape, itertools.chain(head[header.row + 1 :], rows), name)
                return _as_distances(names, _checked(matrix, names, name))
    return None


def _as_distances(names: list[str], matrix: Floats) -> SiteDistances:
    return SiteDistances(names, {}, lambda left, right: matrix[left, right])


def _find_delimiter(lines: list[str]) -> str | None:
    header = find_header([line for line in lines if line.strip()][:_HEAD_ROWS], _naming)
    return header.delimiter if header else None


def _naming(row: Row, below: Sequence[Row]) -> int:
    """The highest row that can be a header wins, as a 0 in two rows of distances looks like a name too."""
    return len(below) if _shape(row, below) else 0


def _shape(row: Row, below: Sequence[Row]) -> tuple[list[str], int] | None:
    """If the row is a header: its cells, and the column that names each row's site."""
    for later in below[:2] if any(row[1:]) else ():
        # R leaves out the corner cell.
        header = ["", *row] if len(later) > len(row) and later[0] == row[0] else list(row)
        if (column := _name_column(header, later)) is not None:
            return header, column
    return None


def _name_column(header: list[str], row: Row) -> int | None:
    """Where the row names a site of the header, if it is a row of distances."""
    numbers = [_number(cell) is not None for cell in row if cell]
    if 2 * sum(numbers) < len(numbers) - 1 or any("<" in cell for cell in row[1:]):
        return None
    keys = [_key(cell) for cell in header]
    for column, cell in enumerate(row[: len(header)]):
        if (
            cell
            and _key(cell) in keys[:column] + keys[column + 1 :]
            and (id_text(cell).isdigit() or _number(cell) is None)
        ):
            return column
    return None


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", id_text(name.strip())).casefold()


def _number(cell: str) -> float | None:
    try:
        value = float(_key(cell).removesuffix("%").replace(",", "."))
    except ValueError:
        return None
    return value / 100 if cell.endswith("%") else value


def _parse(
    header: list[str], column: int, rows: Iterator[list[str]], source: str
) -> tuple[list[str], Floats]:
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
        _log.warning("%s: the diagonal is not near 0; was the compressor's window too short?", source)
    if (gap := np.abs(matrix - matrix.T).max()) > _ROUNDING:
        _log.warning("%s: the two orders of a pair differ by up to %.3f, and are averaged", source, gap)
    return (matrix + matrix.T) / 2
