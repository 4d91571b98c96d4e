"""The table of examples, and the pages that its rows name."""

import ast
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from pagekin.engine.extraction.fields.page import flattened
from pagekin.engine.extraction.tables import OWN_COLUMNS
from pagekin.engine.files.cells import id_text
from pagekin.engine.pages.batch import OK, Rows
from pagekin.engine.pages.hosts import site_of
from pagekin.engine.readers.lists.header import HEAD_ROWS, find_header, header_among
from pagekin.engine.readers.lists.rows import ListSource, open_table, source_name
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.templates.url_patterns import path_and_query

MOST_EXAMPLES = 200


class Given(NamedTuple):
    """One row of the table."""

    id: str
    url: str
    values: dict[str, str]


def read_examples(source: ListSource) -> list[Given]:
    name = source_name(source) if isinstance(source, str | os.PathLike) else "the table of examples"

    def naming(row: Sequence[str], below: object = ()) -> int:
        return len({cell.strip().lower() for cell in row} & {"id", "url"})

    with open_table(source, lambda lines: getattr(find_header(lines, naming), "delimiter", ",")) as table:
        records = list(islice(table.records, HEAD_ROWS + MOST_EXAMPLES + 1))
    header = header_among([cells for _, cells in records[: 1 if table.has_header else HEAD_ROWS]], naming)
    if header is None:
        raise UsageError(f"{name} needs a column named id or url, and a column for each field")
    # The other columns of our own output are passed over, so that its corrected rows can be the examples.
    names = [cell.lower() if cell.lower() in OWN_COLUMNS[:2] else cell for cell in header.cells]
    passed_over = (*OWN_COLUMNS, "record") if "cluster" in names else OWN_COLUMNS
    fields = [each for each in names if each and each not in passed_over]
    if twice := [each for each in names if each and names.count(each) > 1]:
        raise UsageError(f"{name} has two columns named {twice[0]!r}; rename one")
    if "status" in names and "cluster" not in names:
        raise UsageError(f"{name} has a field named 'status', as a column of the output is; rename it")
    examples = []
    for line, cells in records[header.row + 1 :]:
        if any(cell.strip() for cell in cells[len(names) :]):
            raise UsageError(
                f"{name}, line {line}: more cells than columns; quote values that hold {table.delimiter!r}"
            )
        row = dict(zip(names, map(flattened, cells), strict=False))
        if any(row.values()):
            examples.append(
                Given(row.get("id", ""), row.get("url", ""), {each: row.get(each, "") for each in fields})
            )
    if not fields or not examples:
        raise UsageError(f"{name} has no {'examples under its header' if fields else 'column for a field'}")
    if len(examples) > MOST_EXAMPLES:
        raise UsageError(f"{name} has over {MOST_EXAMPLES} examples; two or three for each template will do")
    if empty := [each for each in fields if not any(example.values[each] for example in examples)]:
        raise UsageError(f"{name} has no value for the field {empty[0]!r}; fill one in, or remove its column")
    return examples


def items_of(cell: str) -> tuple[str, ...] | None:
    """Those of a list in JSON, or as Python and pandas write one. None for any other cell."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    # A spreadsheet may have curled the quotation marks. Numbers keep their spelling, as in `1.50`.
    for spelling in (cell, cell.replace("“", '"').replace("”", '"')):
        for read in (partial(json.loads, parse_float=str, parse_int=str), ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                items = read(spelling)
                if isinstance(items, list) and all(isinstance(each, str | int | float) for each in items):
                    return tuple(filter(None, (flattened(str(each)) for each in items)))
    return None


def places_of_examples(given: Sequence[Given], rows: Rows) -> dict[tuple[str, str], int]:
    """The first row, and if possible a usable one, under each name that an example may go by."""
    places: dict[tuple[str, str], int] = {}
    ids, urls = (
        {key for each in given for key in (each.id, id_text(each.id))},
        {_plain(each.url or each.id) for each in given},
    )
    exact = {each.url for each in given}
    for row in sorted(range(len(rows)), key=lambda row: rows.statuses[row] != OK):
        if rows.ids[row] in ids:
            places.setdefault(("id", rows.ids[row]), row)
        if (url := rows.urls[row]) and (url in exact or _plain(url) in urls):
            places.setdefault(("url", url), row)
            places.setdefault(("plain", _plain(url)), row)
    return places


def rows_of(given: Sequence[Given], rows: Rows) -> list[int]:
    """By the id, else by the URL, which may differ as it does when copied from a browser."""
    places, found = places_of_examples(given, rows), []
    for each in given:
        keys = [
            ("id", each.id),
            ("id", id_text(each.id)),
            ("url", each.url),
            ("plain", _plain(each.url or each.id)),
        ]
        row = next((places[key] for key in keys if key[1] and key in places), -1)
        if row < 0:
            page = each.id or each.url or "with no id or url"
            raise UsageError(
                f"the example {page} is not in the input, whose first page is {rows.ids[0]}; "
                "to use examples on another crawl, give --save on theirs and --with on the other"
            )
        if rows.statuses[row] != OK:
            raise UsageError(
                f"the example {each.id or each.url} is not a usable page: {rows.statuses[row]}; take another"
            )
        found.append(row)
    return found


def _plain(url: str) -> str:
    site = site_of(url)
    return unquote(site + path_and_query(url) if site else url.partition("#")[0]).rstrip("/")
