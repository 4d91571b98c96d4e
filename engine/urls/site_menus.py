"""From a list of sites and their navigation pages, and perhaps a crawl, to a category table."""

import itertools
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cssselect import HTMLTranslator, SelectorError

from pagekin.engine.encoding.dom import CutShortError, parse
from pagekin.engine.pages.addresses import clean_url
from pagekin.engine.pages.hosts import host_of
from pagekin.engine.readers.decoding.charsets import to_utf8
from pagekin.engine.readers.lists.reading import Column, ListSource, read_list, source_name
from pagekin.engine.readers.pipeline import read_inputs
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.urls.categories import CATEGORY, HEADER, PAGE, ROOT, keywords_of, read_categories
from pagekin.engine.urls.listings import Crawl, breadcrumb_trees, key_of, placed_pages
from pagekin.engine.urls.navigation import Link, categories_in, without_repeats
from pagekin.engine.urls.taxonomy import Taxonomy
from pagekin.engine.urls.text import url_text

_NAVIGATION_HEADERS = (
    "navigation url",
    "navigation",
    "navigation page",
    "nav url",
    "nav",
    "nav page",
    "sitemap",
)
_COLUMNS = (
    Column(
        "home", ("home url", "home", "homepage", "homepage url", "url", "site url", "site"), holds_urls=True
    ),
    Column("selector", ("selector", "css selector", "css", "block selector", "category selector", "blocks")),
    Column("id", ("id", "site id"), holds_ids=True, required=False),
    Column("name", ("name", "site name", "site", "title", "label"), required=False),
    Column("navigation", _NAVIGATION_HEADERS, required=False),
    Column("file", ("file", "saved", "saved page", "navigation file", "nav file", "path"), required=False),
)
_log = logging.getLogger("pagekin")


def category_table(sites: ListSource | None, inputs: Any, options: Options) -> dict[str, list[Any]]:
    """`sites` is a list of sites or a category table. With none, breadcrumbs give the categories."""
    if sites is None:
        crawl = Crawl(inputs, options, set())
        fresh = itertools.count(1)
        rows = [row for root in breadcrumb_trees(crawl) for row in _rows(root, next(fresh), ROOT, fresh)]
        if not rows:
            raise PagekinError(
                "the crawl has no breadcrumbs; give a list of sites, with their menus' selectors"
            )
        return _with_pages(_columns(rows), crawl)
    if inputs is not None and _is_category_table(sites):
        table = {
            key: list(map(_as_id, cells)) if key in HEADER[:2] else cells
            for key, cells in read_categories(sites).columns.items()
        }
        return _with_pages(table, Crawl(inputs, options, set()))
    return _from_menus(sites, inputs, options)


def _is_category_table(sites: ListSource) -> bool:
    if source_name(sites) == "standard input" or isinstance(sites, Iterator):  # It can be read only once.
        return False
    return "pid" in read_list(sites, [Column("pid", ("pid", "parent id"), required=False)]).columns


def _with_pages(table: dict[str, list[Any]], crawl: Crawl) -> dict[str, list[Any]]:
    placed = list(placed_pages(Taxonomy(read_categories(table)), crawl))
    if not placed:
        _log.warning("the crawl has no category's page, and no breadcrumbs that name one")
    rows = [(None, table["id"][place], url, None, None, None) for url, place in placed]
    pages = _columns(rows)
    kinds = [CATEGORY] * len(table["id"]) + [PAGE] * len(placed)
    return {key: table[key] + pages[key] for key in HEADER} | {"kind": kinds}


def _columns(rows: list[tuple[Any, ...]]) -> dict[str, list[Any]]:
    return {key: [row[place] for row in rows] for place, key in enumerate(HEADER)}


def _as_id(cell: str) -> int | str:
    return int(cell) if re.fullmatch("0|-?[1-9][0-9]{0,17}", cell) else cell


def _from_menus(sites: ListSource, inputs: Any, options: Options) -> dict[str, list[Any]]:
    """A site whose page gives no category keeps its own row, with a warning, unless `strict`."""
    rows, name = read_list(sites, _COLUMNS), source_name(sites)
    if not rows:
        raise UsageError(f"{name} lists no site")
    folder = Path(sites).parent if isinstance(sites, str | os.PathLike) else Path()
    listed = [{column.name: "" for column in _COLUMNS} for _ in rows.lines]
    taken: set[str] = set()
    for row, site in enumerate(listed):  # Checked before anything is downloaded.
        site.update({key: cells[row] for key, cells in rows.columns.items()})
        _check(site, taken, f"{name}, line {rows.lines[row]}")
    menus = {site["navigation"] or site["home"] for site in listed}
    crawl = None if inputs is None else Crawl(inputs, options, menus)
    fresh = (number for number in itertools.count(1) if str(number) not in taken)
    table: list[tuple[Any, ...]] = []
    failures = []
    with stage("read menus", len(listed)) as advance:
        for site, line in zip(listed, rows.lines, strict=True):
            home = clean_url(site["home"]) or ""
            root = Link(site["name"] or host_of(home) or "", home)
            try:
                root.children = _menu(site, root, folder, crawl)
            except (PagekinError, CutShortError, OSError) as error:
                failures.append(f"{name}, line {line}: {error}")
                if options.strict or len(failures) == len(listed):
                    raise PagekinError(failures[-1]) from error
                _log.warning("%s; the site has no categories", failures[-1])
            identifier = _as_id(site["id"]) if site["id"] else next(fresh)
            table += _rows(root, identifier, ROOT, fresh)
            advance(1)
    return _with_pages(_columns(table), crawl) if crawl else _columns(table)


def _check(site: dict[str, str], taken: set[str], where: str) -> None:
    if clean_url(site["home"]) is None:
        raise UsageError(f"{where}: the home URL {site['home']!r} is not a URL")
    if site["id"] and (site["id"] in taken or site["id"] == str(ROOT)):
        raise UsageError(f"{where}: the id {site['id']!r} is taken")
    taken.add(site["id"])
    try:
        site["xpath"] = HTMLTranslator().css_to_xpath(site["selector"])
    except SelectorError as error:
        raise UsageError(f"{where}: {site['selector']!r} is not a CSS selector ({error})") from error


def _menu(site: dict[str, str], root: Link, folder: Path, crawl: Crawl | None) -> list[Link]:
    from lxml.etree import XPathError

    base, markup = _navigation_page(site, root.url, folder, crawl)
    page = parse(markup)
    try:
        blocks = page.xpath(site["xpath"])
    except XPathError as error:
        raise PagekinError(f"cannot use the selector {site['selector']!r}: {error}") from error
    links = without_repeats(categories_in(page, blocks, base), root)
    if not links:
        found = "no link to another page" if blocks else "nothing"
        raise PagekinError(f"the selector {site['selector']!r} finds {found} in {site['file'] or base}")
    return links


def _navigation_page(site: dict[str, str], home: str, folder: Path, crawl: Crawl | None) -> tuple[str, bytes]:
    """The URL that its links are relative to, and its markup."""
    navigation = site["navigation"]
    named_file = navigation.removeprefix("file://")
    if navigation and not site["file"] and (_saved(named_file, folder) or not clean_url(navigation)):
        site["file"], navigation = named_file, ""
    if site["file"]:
        if (path := _saved(site["file"], folder)) is None:
            raise PagekinError(f"there is no saved page {site['file']!r}")
        return clean_url(navigation) or home, _saved_markup(path)
    if crawl and (crawled := crawl.markup.get(key_of(navigation or home))):
        return crawled
    from pagekin.engine.fetch.page import fetch_page

    url, body, content_type = fetch_page(navigation or site["home"])
    return url, to_utf8(body, content_type)


def _saved_markup(path: Path) -> bytes:
    """As any command reads it: a page that was saved as UTF-8 keeps its old `meta` tag."""
    pages = read_inputs(path, Options(jobs=1), lambda batch: batch.markup(0) if batch.rows else b"")
    return next(filter(None, pages), b"")


def _saved(name: str, folder: Path) -> Path | None:
    return next((path for path in (folder / name, Path(name)) if os.path.isfile(path)), None)


def _rows(link: Link, identifier: object, parent: object, fresh: Iterator[int]) -> Iterator[tuple[Any, ...]]:
    text = url_text(link.url)
    words = keywords_of(text.path) if text else ()
    keywords = " ".join(
        word if word.isprintable() else quote(word, errors="surrogateescape") for word in words
    )
    yield identifier, parent, link.url, host_of(link.url) or "", keywords, link.label or keywords or link.url
    for child in link.children:
        yield from _rows(child, next(fresh), identifier, fresh)
