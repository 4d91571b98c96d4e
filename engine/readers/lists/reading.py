"""Reading the columns that a command wants from a list or a small table, a chunk at a time."""

import itertools
import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from pagekin.engine.files.cells import id_text
from pagekin.engine.pages.addresses import urls_in
from pagekin.engine.readers.lists.header import HEAD_ROWS, filled_width
from pagekin.engine.readers.lists.layout import Column, find_delimiter, find_layout
from pagekin.engine.readers.lists.rows import ListSource, Records, open_table, source_name

__all__ = ["URLS", "Column", "ListRows", "ListSource", "read_list", "source_name", "stream_list"]

_URL_HEADERS = ("url", "urls", "uri", "link", "links", "address", "href", "page url", "web address", "loc")
_SITE_HEADERS = ("website", "websites", "homepage", "site", "sites", "domain", "domains", "host", "page")
URLS = Column("url", _URL_HEADERS + _SITE_HEADERS, holds_urls=True)

CHUNK_ROWS = 50_000
_log = logging.getLogger("pagekin")


@dataclass
class ListRows:
    """Cells are text without the spaces around it; a missing one is empty."""

    columns: dict[str, list[str]]
    lines: list[int]  # Each row's line in the file, from 1, for messages.
    texts: frozenset[str] = frozenset()  # The columns that the source itself types as text.

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, name: str) -> list[str]:
        return self.columns[name]


def read_list(source: ListSource, columns: Sequence[Column] = (URLS,)) -> ListRows:
    """The whole list at once."""
    whole, *rest = stream_list(source, columns)
    for chunk in rest:
        whole.lines += chunk.lines
        for name, cells in whole.columns.items():
            cells += chunk[name]
    return whole


def stream_list(
    source: ListSource, columns: Sequence[Column] = (URLS,), chunk_rows: int = CHUNK_ROWS
) -> Iterator[ListRows]:
    """At least one chunk, in order. Only titles, the header and a file's blank rows are left out."""
    name = source_name(source)
    delimiter_of = partial(find_delimiter, columns=columns, tabular=".csv" in name.lower())
    with open_table(source, delimiter_of, [column.headers[0] for column in columns]) as table:
        head = list(itertools.islice(table.records, HEAD_ROWS))
        if not head:
            yield ListRows({column.name: [] for column in columns if column.required}, [])
            return
        start, width, places = find_layout([cells for _, cells in head], columns, name, table.has_header)
        if not table.has_header and start > 1:
            _log.info("%s: the rows start after line %d", name, head[start - 1][0])
        url_place = next((places[c.name] for c in columns if c.holds_urls and c.name in places), None)
        texts = frozenset(key for key, place in places.items() if place in table.texts)
        records = itertools.chain(head[start:], table.records)
        rows = _fitted(records, width, url_place or 0, table.delimiter, name)
        if url_place is not None and isinstance(source, str | os.PathLike):  # A frame keeps a row a row.
            rows = _one_url_a_row(rows, url_place)
        chunk = list(itertools.islice(rows, chunk_rows))
        while True:
            taken = {key: [cells[place].strip() for _, cells in chunk] for key, place in places.items()}
            taken |= {
                c.name: list(map(id_text, taken[c.name])) for c in columns if c.holds_ids and c.name in taken
            }
            yield ListRows(taken, [number for number, _ in chunk], texts)
            if not (chunk := list(itertools.islice(rows, chunk_rows))):
                return


def _fitted(records: Records, width: int, url_place: int, delimiter: str | None, name: str) -> Records:
    """Pads short rows. A long one is taken to hold a URL with an unquoted delimiter."""
    warned = False
    for number, cells in records:
        if len(cells) > width and delimiter and (extra := filled_width(cells) - width) > 0:
            url = slice(url_place, url_place + extra + 1)
            cells[url] = [delimiter.join(cells[url])]
            if not warned and len(urls_in(cells[url_place])) == 1:
                warned = True
                _log.warning(
                    "%s, line %d: more cells than columns, so the extra %r is read as part of the URL, "
                    "here and in later rows; quote cells that hold one",
                    *(name, number, delimiter),
                )
        yield number, cells if len(cells) >= width else cells + [""] * (width - len(cells))


def _one_url_a_row(records: Records, place: int) -> Records:
    for number, cells in records:
        if len(urls := urls_in(cells[place])) == 1:
            yield number, cells
        else:
            yield from ((number, [*cells[:place], url, *cells[place + 1 :]]) for url in urls)
