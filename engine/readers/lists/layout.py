"""Finding, from a list's first rows, its delimiter, its header and the columns that a command wants."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pagekin.engine.pages.addresses import is_url, urls_in
from pagekin.engine.readers.lists.files import split_lines
from pagekin.engine.readers.lists.header import DELIMITERS, Row, filled_width, find_header, header_among
from pagekin.engine.settings.errors import UsageError

Grid = Sequence[Sequence[str]]
_log = logging.getLogger("pagekin")


class Column(NamedTuple):
    """A column that a command wants."""

    name: str  # Its key in the rows that are read.
    headers: tuple[str, ...]  # Best first. Case, spaces and punctuation do not count.
    required: bool = True  # One that is not, and is absent, is left out of the rows.
    holds_urls: bool = False  # It can then be found by its cells.
    holds_ids: bool = False  # Ids or labels, so `1.0` is `1`.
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


def _naming(columns: Sequence[Column], row: Row, below: Grid) -> int | None:
    # A header may name a site, but it holds no URL with a path.
    if any("/" in cell and is_url(cell) for cell in row) or (row and is_url(row[0])):
        return None
    return len(_by_header(row, columns))


def find_delimiter(lines: Sequence[str], columns: Sequence[Column], tabular: bool) -> str | None:
    """None for one entry a line. URLs hold commas too, so a line is split only on evidence."""
    naming, several = partial(_naming, columns), sum(column.required for column in columns) > 1
    grids = {
        d: [cells for _, cells in split_lines(lines, d) if filled_width(cells)]
        for d in (*DELIMITERS, " ", None)
    }
    whole, spaced = grids.pop(None), grids[" "]
    header, by_spaces = find_header(lines, naming), header_among(spaced, naming)
    if by_spaces and by_spaces.named > max(1, header.named if header else 0):
        below = [len(row) == len(by_spaces.cells) for row in spaced[by_spaces.row + 1 :]]
        if 2 * sum(below) >= len(below):  # Or it is a title, with words such as "URL" and "label".
            return " "
    if header:
        return header.delimiter if len(header.cells) > 1 else None
    if (
        not several
        and all(is_url(url) for row in whole[:1] for url in urls_in(row[0]))
        and any(len(urls_in(row[0])) > 1 for row in whole)
    ):
        return None  # Lines of several URLs, and no table.
    for delimiter, grid in grids.items():
        split = [row for row in grid if len(row) > 1]
        urls = max(_url_counts(split).values(), default=0)
        even = len({len(row) for row in split[-20:]}) == 1 and len(split) > max(1, 0.8 * len(whole))
        likely = delimiter == "\t" or urls > _url_counts(whole)[0] or (tabular and even)
        if urls * 2 >= len(whole) > 0 and (several or (likely and delimiter != " ")):
            return delimiter
    return None


def find_layout(rows: Grid, columns: Sequence[Column], name: str, has_header: bool = False) -> Layout:
    """`has_header` says that the first row is known to be the header, as in Parquet."""
    found = None if has_header else header_among(rows, partial(_naming, columns))
    header, named = found.row if found else 0, has_header or found is not None
    if named:
        start, width = header + 1, len(rows[header])
        places = _by_header(rows[header], columns, rows[start:])
    else:
        width = Counter(len(row) for row in rows if filled_width(row)).most_common(1)[0][0]
        first = next((number for number, row in enumerate(rows) if _url_counts([row])), 0)
        # In a table, rows above the first URL are titles or a header in other words. A plain list keeps all.
        start, places = (first if max(map(filled_width, rows)) > 1 else 0), {}
        header = max(start - 1, 0)
    body = rows[start:]
    free = [
        i
        for i in range(width)
        if i not in places.values() and any(filled_width(row[i : i + 1]) for row in body)
    ]
    urls, several = _url_counts(body), len(free) + len(places) > 1
    for column in sorted(columns, key=lambda column: not column.holds_urls):
        if column.name in places or not column.required:
            continue
        likely = [i for i in free if urls[i] or not (several or named)] if column.holds_urls else free
        if column.exact or not likely or (len(likely) > 1 and not column.holds_urls):
            cells = ", ".join(repr(cell.strip()[:40]) for cell in rows[header][:30] if cell.strip())
            has = "its columns are" if named or start else "it has no header, and starts with"
            raise UsageError(f"{name} has no column {column.headers[0]!r}; {has} {cells}")
        place = places[column.name] = max(likely, key=lambda i: urls[i])
        free.remove(place)
        if several:
            title = "".join(rows[header][place : place + 1]) if named or start else ""
            which = f"{place + 1} ({title.strip()!r})" if title else str(place + 1)
            _log.warning("%s has no header %r, so column %s is read as that", name, column.headers[0], which)
    return Layout(start, width, places)
