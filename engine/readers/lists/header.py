"""Finding a table's delimiter and header, below any titles. Each caller says which columns it wants."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from pagekin.engine.readers.decoding.csv_rows import loose_cells

DELIMITERS = ("\t", ",", ";", "|")
HEAD_ROWS = 100  # A header is looked for in so many.

Row: TypeAlias = Sequence[str]
# How many of the wanted columns a row names, given the rows below it; None for a row that is surely data.
Naming: TypeAlias = Callable[[Row, Sequence[Row]], int | None]


class Header(NamedTuple):
    row: int  # Counted from 0.
    cells: list[str]
    named: int
    delimiter: str = ","


def header_among(rows: Sequence[Row], naming: Naming) -> Header | None:
    """The row that names most; of those, the first with most cells. None if no row names anything."""
    best, best_rank, data_rows = None, (0, 0), 0
    for number, row in enumerate(rows):
        named = naming(row, rows[number + 1 :])
        if named is None:
            data_rows += 1
            if data_rows > 1:  # One may be a title that holds a link.
                break
        elif named and (not data_rows or filled_width(row) > 1) and (named, filled_width(row)) > best_rank:
            best, best_rank = (
                Header(number, [cell.strip() for cell in row], named),
                (named, filled_width(row)),
            )
    return best


def find_header(
    lines: Sequence[str], naming: Naming, delimiters: Iterable[str] = DELIMITERS
) -> Header | None:
    """The same among a text file's first lines, with the delimiter that splits it best."""
    lines = [line.rstrip("\r\n") for line in lines[:HEAD_ROWS]]
    found = []
    for delimiter in declared_delimiter(lines) or delimiters:
        if header := header_among([_cells(line, delimiter) for line in lines], naming):
            found.append(header._replace(delimiter=delimiter))
    # A header of one column reads the same by any delimiter, and the comma is the usual one.
    return max(found, key=lambda h: (h.named, len(h.cells), h.delimiter == ","), default=None)


def declared_delimiter(lines: Sequence[str]) -> str | None:
    """Excel takes it from a first line such as `sep=;`."""
    declared = re.fullmatch(r'"?sep=([^"\r\n])"?\s*', lines[0]) if lines else None
    return declared[1] if declared else None


def filled_width(row: Row) -> int:
    """The number of cells, less the empty ones at the end."""
    return next((len(row) - i for i, cell in enumerate(reversed(row)) if cell.strip()), 0)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return loose_cells([line], delimiter)
    except csv.Error:  # A cell too long for the module, and so for a header.
        return [line]
