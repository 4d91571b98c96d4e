"""The category table of a taxonomy: `id,pid,url,host,keywords,label`, which users may edit."""

import re
from itertools import compress
from typing import NamedTuple

from pagekin.engine.readers.lists.reading import URLS, Column, ListSource, read_list, source_name
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.urls.text import UrlText, plain, url_text

HEADER = ("id", "pid", "url", "host", "keywords", "label")
ROOT = -1
CATEGORY, PAGE = "category", "page"  # In the column `kind`, which a table that was learnt from a crawl has.

_STOP_WORDS = frozenset(
    {
        "index",
        "default",
        "www",
        "cgi-bin",
        "htm",
        "html",
        "shtml",
        "xhtml",
        "php",
        "asp",
        "aspx",
        "jsp",
        "cgi",
        "cfm",
    }
)
_DIGIT = re.compile(r"\d")
_COLUMNS = (
    Column("id", ("id",), holds_ids=True, exact=True),
    Column("pid", ("pid", "parent id"), holds_ids=True, exact=True),
    Column("label", ("label", "name", "category"), exact=True),
    URLS._replace(headers=("url",), required=False),
    Column("host", ("host",), required=False),
    Column("keywords", ("keywords",), required=False),
    Column("kind", ("kind",), required=False),
)


class Category(NamedTuple):
    parent: int  # A position in the table, or ROOT.
    label: str
    url: UrlText | None
    host: str
    keywords: tuple[str, ...]
    line: tuple[int, ...] = ()  # Positions from its site down to itself.


def keywords_of(path: str) -> tuple[str, ...]:
    tokens = re.split(r"[/.\s,;]+", path)
    return tuple(token for token in tokens if token and token not in _STOP_WORDS and not _DIGIT.search(token))


class CategoryTable(NamedTuple):
    categories: list[Category]
    pages: list[tuple[UrlText, int]]  # Each with the position of the category that it is under.
    columns: dict[str, list[str]]  # The categories' rows, as they were read.


def read_categories(source: ListSource) -> CategoryTable:
    """An empty host or keywords cell is filled from the row's URL; with no URL, the host is the parent's."""
    name = source_name(source)
    try:
        rows = read_list(source, _COLUMNS)
    except UsageError as error:
        raise UsageError(f"expected a URL model or a category table ({','.join(HEADER)}): {error}") from None
    if not rows:
        raise UsageError(f"{name} is neither a URL model nor a category table: it is empty")
    is_page = [kind.casefold() == PAGE for kind in rows.columns.get("kind", [""] * len(rows))]
    cells = {key: rows.columns.get(key, [""] * len(rows)) for key in HEADER}
    listed = list(compress(zip(cells["url"], cells["pid"], rows.lines, strict=True), is_page))
    is_category = [not page for page in is_page]
    cells = {key: list(compress(column, is_category)) for key, column in cells.items()}
    lines = list(compress(rows.lines, is_category))
    ids, pids, urls, hosts, words, labels = cells.values()
    places = {identifier: place for place, identifier in reversed(list(enumerate(ids)))}
    categories = []
    for row, line in enumerate(lines):
        url, is_site = url_text(urls[row]), pids[row] in ("", str(ROOT))
        host = url_text(f"http://{hosts[row].rpartition('//')[2]}") if hosts[row] else url
        faults = {
            f"the id {ids[row]!r} is empty or used twice": not ids[row] or places[ids[row]] != row,
            f"no row has the id {pids[row]!r}, which is this row's pid": not is_site
            and pids[row] not in places,
            "the label is empty": not labels[row],
            f"{urls[row]!r} is not a URL": urls[row] and not url,
            "the host is missing or is no host name": not host and (is_site or hosts[row]),
        }
        if fault := next((fault for fault, found in faults.items() if found), None):
            raise UsageError(f"{name}, line {line}: {fault}")
        keywords = tuple(filter(None, re.split(r"[/.\s,;|]+", plain(words[row]))))
        keywords = keywords or (keywords_of(url.path) if url else ())
        parent = ROOT if is_site else places[pids[row]]
        categories.append(Category(parent, labels[row], url, host.host if host else "", keywords))
    for row, category in enumerate(categories):
        ancestors = [row]
        while (parent := categories[ancestors[-1]].parent) != ROOT:
            if parent in ancestors:
                raise UsageError(f"{name}, line {lines[parent]}: the id {ids[parent]!r} is its own ancestor")
            ancestors.append(parent)
        inherited = next(categories[above].host for above in ancestors if categories[above].host)
        categories[row] = category._replace(host=inherited, line=tuple(reversed(ancestors)))
    pages = []
    for address, pid, line in listed:
        if (page := url_text(address)) is None or pid not in places:
            raise UsageError(f"{name}, line {line}: a page needs a URL, and a category's id as its pid")
        pages.append((page, places[pid]))
    return CategoryTable(categories, pages, cells)
