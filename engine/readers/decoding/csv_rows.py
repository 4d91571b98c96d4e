"""The one reader of CSV rows, for crawls and for lists: the `csv` module, and a way back from a stray quote.

That module cannot tell a quote that opens a cell from one that a careless writer left at the start of a cell,
so it joins the rows that follow. Here the caller decides, and the joined lines are read again.
"""

import csv
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum
from functools import partial
from typing import NamedTuple, TypeAlias

Flaw = Enum("Flaw", ["MISQUOTED", "UNCLOSED", "TOO_LONG"])
# Asked of a row that is flawed or has several lines: whether its first line is a whole row, quotes and all.
IsStray: TypeAlias = Callable[[Sequence[str], Flaw | None], bool]

_NO_DELIMITER = "\x1f"


class BadRow(NamedTuple):
    flaw: Flaw
    lines: list[str]  # Up to the flaw.


def read_rows(
    lines: Iterable[str],
    delimiter: str | None,
    is_stray: IsStray,
    *,
    most_characters: int = sys.maxsize,
    most_lines: int = sys.maxsize,
    line_end: str = "",
    first: int = 1,
) -> Iterator[tuple[int, list[str] | BadRow]]:
    """The number of each row's first line, and its cells. With no delimiter, a line is one cell.

    `line_end` is for lines that come without theirs. Spaces may stand around a quoted cell.
    """
    feed = _Feed(iter(lines), delimiter or _NO_DELIMITER, most_characters, most_lines, line_end)
    again, fresh, number = feed.again, feed.fresh, first
    while (line := again.popleft() if again else next(fresh, None)) is not None:
        if '"' not in line and len(line) <= most_characters:
            yield number, plain_cells(line, delimiter)
            number += 1
            continue
        again.appendleft(line)
        row = feed.next_row()
        flaw = row.flaw if isinstance(row, BadRow) else None
        if (flaw or len(feed.row) > 1) and is_stray(feed.row, flaw):
            feed.give_back(1)
            row = plain_cells(line, delimiter)
        yield number, row
        number += len(feed.row)


def plain_cells(line: str, delimiter: str | None) -> list[str]:
    """Quotes are text here. A space as the delimiter stands for any run of white space."""
    if delimiter == " ":
        return line.split()
    line = line.lstrip(" ").rstrip("\r\n")
    if not delimiter:
        return [line]
    cells = line.split(delimiter)
    return [cell.lstrip(" ") for cell in cells] if " " in line and delimiter + " " in line else cells


def loose_cells(lines: Iterable[str], delimiter: str) -> list[str]:
    """One row, with any quote that is out of place read as a spreadsheet would."""
    return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [])


class _TooLong(Exception):
    pass


class _Feed:
    """Gives lines to the `csv` module, and keeps those of the row at hand."""

    def __init__(
        self, fresh: Iterator[str], delimiter: str, most_characters: int, most_lines: int, line_end: str
    ) -> None:
        self.fresh, self.delimiter, self.line_end = fresh, delimiter, line_end
        self.most_characters, self.most_lines = most_characters, most_lines
        self.again: deque[str] = deque()
        self.row: list[str] = []
        self.size, self.ended = 0, False
        self.padding = re.compile(rf'" +(?={re.escape(delimiter)}|\s*$)')
        strict = partial(csv.reader, delimiter=delimiter, skipinitialspace=True, strict=True)
        self.parser, self.unpadded_parser = strict(self), strict(map(partial(self.padding.sub, '"'), self))

    def __iter__(self) -> "_Feed":
        return self

    def __next__(self) -> str:
        line = self.again.popleft() if self.again else next(self.fresh, None)
        if line is None:
            self.ended = True
            raise StopIteration
        self.row.append(line)
        self.size += len(line)
        if self.size > self.most_characters or len(self.row) > self.most_lines:
            raise _TooLong
        return line + self.line_end

    def give_back(self, kept: int) -> None:
        self.again.extendleft(reversed(self.row[kept:]))
        del self.row[kept:]

    def next_row(self) -> list[str] | BadRow:
        row = self._parse(self.parser)
        if isinstance(row, BadRow) and row.flaw is Flaw.MISQUOTED and self.padding.search(self.row[-1]):
            # The module refuses spaces after a closing quote. Taking them out finds the row's end, but it
            # would change text inside quotes too, so the cells come from the lines as they were.
            self.give_back(0)
            if not isinstance(row := self._parse(self.unpadded_parser), BadRow):
                return loose_cells((line + self.line_end for line in self.row), self.delimiter)
        return row

    def _parse(self, parser: Iterator[list[str]]) -> list[str] | BadRow:
        self.row, self.size, self.ended = [], 0, False
        try:
            return next(parser)
        except _TooLong:
            return BadRow(Flaw.TOO_LONG, self.row)
        except csv.Error:
            return BadRow(Flaw.UNCLOSED if self.ended else Flaw.MISQUOTED, self.row)
