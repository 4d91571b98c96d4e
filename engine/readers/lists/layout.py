"""Finding, from a list's first rows, its separator, its header and the columns that a command wants."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pagekin.engine.pages.addresses import is_url
from pagekin.engine.readers.lists.files import split_lines
from pagekin.engine.settings.errors import UsageError

SEPARATORS = ("\t", ",", ";", "|", " ")
Grid = Sequence[Sequence[str]]
_log = logging.getLogger("pagekin")


class Column(NamedTuple):
    """A column that a command wants."""

    name: str  # Its key in the rows that are read.
    headers: tuple[str, ...]  # Best first. Case, spaces and punctuation do not count.
    required: bool = True  # One that is not, and is absent, is left out of the rows.
    holds_urls: bool = False  # It can then be found by its cells.
    exact: bool = False  # The user named it, so no other column will do.

    def named(self, header: str | None) -> "Column":
        """The same column under the header that the user gave, if they gave one."""
        return self if header is None else self._replace(headers=(header,), required=True, exact=True)


class Layout(NamedTuple):
    start: int  # The first row of data.
    width: int
    places: dict[str, int]


def _key(header: str) -> str:
    return re.sub(r"[\W_]+", "", header.casefold()) or header


def _by_header(row: Sequence[str], columns: Sequence[Column], below: Grid = ()) -> dict[str, int]:
    cells, keys = [cell.strip() for cell in row], [_key(cell) for cell in row]
    places: dict[str, int] = {}
    for column in columns:
        found = [
            i for header in column.headers for i, cell in enumerate(cells) if cell == header and column.exact
        ]
        found += [i for header in column.headers for i, key in enumerate(keys) if key == _key(header)]
        if not column.exact:
            found = [i for i in found if i not in places.values()]
            if column.holds_urls and (urls := _url_counts(below)):  # "Site" may be a name, beside "Homepage".
                found = [i for i in found if urls[i] or _key(column.headers[0]) == keys[i]]
        if found:
            places[column.name] = found[0]
    return places


def _url_counts(rows: Grid) -> Counter[int]:
    return Counter(i for row in rows for i, cell in enumerate(row) if is_url(cell))


def _filled(row: Sequence[str]) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def _find_header(rows: Grid, columns: Sequence[Column]) -> tuple[int, int]:
    """The row that names most of the columns, and how many it names. Titles may stand above it."""
    best, rows_with_urls = (0, 0, 0), 0
    for number, row in enumerate(rows):
        if any("/" in cell and is_url(cell) for cell in row) or (row and is_url(row[0]) and number):
            rows_with_urls += 1
        elif (named := len(_by_header(row, columns))) and (not rows_with_urls or _filled(row) > 1):
            best = max(best, (named, _filled(row), -number))
        if rows_with_urls > 1:
            break
    return -best[2], best[0]


def find_separator(lines: Sequence[str], columns: Sequence[Column], tabular: bool) -> str | None:
    """None for one entry a line. URLs hold commas too, so a line is split only on evidence."""
    grids = {separator: [cells for _, cells in split_lines(lines, separator)] for separator in SEPARATORS}
    whole = [cells for _, cells in split_lines(lines, None)]
    best, chosen = _find_header(whole, columns)[1], None
    for separator, grid in grids.items():
        header, named = _find_header(grid, columns)
        if named and len(grid[header]) > 1 and (named > best or (named == best and chosen is None)):
            widths = Counter(len(row) for row in grid[header + 1 :] if _filled(row))
            if separator != " " or (named > 1 and widths[len(grid[header])] * 2 >= widths.total()):
                best, chosen = named, separator
    if best:
        return chosen
    several = sum(column.required for column in columns) > 1
    count, whole_urls = sum(map(bool, map(_filled, whole))), _url_counts(whole)[0]
    for separator, grid in grids.items():
        split = [row for row in grid if len(row) > 1]
        urls = max(_url_counts(split).values(), default=0)
        if separator == " " and not several:
            break
        even = len({len(row) for row in split[-20:]}) == 1 and len(split) > max(1, 0.8 * count)
        if urls * 2 >= count > 0 and (
            several or separator == "\t" or urls > whole_urls or (tabular and even)
        ):
            return separator
    return None


def find_layout(rows: Grid, columns: Sequence[Column], name: str, has_header: bool = False) -> Layout:
    """`has_header` says that the first row is known to be the header, as in Parquet."""
    header, named = (0, 1) if has_header else _find_header(rows, columns)
    if named:
        start, width = header + 1, len(rows[header])
        places = _by_header(rows[header], columns, rows[start:])
    else:
        width = Counter(len(row) for row in rows if _filled(row)).most_common(1)[0][0]
        first = next((number for number, row in enumerate(rows) if _url_counts([row])), 0)
        # In a table, rows above the first URL are titles or a header in other words. A plain list keeps all.
        start, places = (first if max(map(_filled, rows)) > 1 else 0), {}
        header = max(start - 1, 0)
    body = rows[start:]
    free = [
        i for i in range(width) if i not in places.values() and any(_filled(row[i : i + 1]) for row in body)
    ]
    urls, several = _url_counts(body), len(free) + len(places) > 1
    for column in sorted(columns, key=lambda column: not column.holds_urls):
        if column.name in places or not column.required:
            continue
        likely = [i for i in free if urls[i] or not (several or named)] if column.holds_urls else free
        if column.exact or not likely or (len(likely) > 1 and not column.holds_urls):
            found = ", ".join(repr(cell.strip()[:40]) for cell in rows[header][:30] if cell.strip())
            has = "its columns are" if named or start else "it has no header, and starts with"
            raise UsageError(f"{name} has no column {column.headers[0]!r}; {has} {found}")
        place = places[column.name] = max(likely, key=lambda i: urls[i])
        free.remove(place)
        if several:
            title = "".join(rows[header][place : place + 1]) if named or start else ""
            which = f"{place + 1} ({title.strip()!r})" if title else str(place + 1)
            _log.warning("%s has no header %r, so column %s is read as that", name, column.headers[0], which)
    return Layout(start, width, places)
