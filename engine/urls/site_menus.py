"""From a list of sites and their navigation pages to a category table."""

import itertools
import logging
import os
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
from pagekin.engine.urls.categories import HEADER, ROOT, keywords_of
from pagekin.engine.urls.navigation import Link, categories_in, without_repeats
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
    Column("id", ("id", "site id"), required=False),
    Column("name", ("name", "site name", "site", "title", "label"), required=False),
    Column("navigation", _NAVIGATION_HEADERS, required=False),
    Column("file", ("file", "saved", "saved page", "navigation file", "nav file", "path"), required=False),
)
_log = logging.getLogger("pagekin")


def category_table(sites: ListSource, strict: bool) -> dict[str, list[Any]]:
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
    fresh = (number for number in itertools.count(1) if str(number) not in taken)
    table: list[tuple[Any, ...]] = []
    failures = []
    with stage("read menus", len(listed)) as advance:
        for site, line in zip(listed, rows.lines, strict=True):
            home = clean_url(site["home"]) or ""
            root = Link(site["name"] or host_of(home) or "", home)
            try:
                root.children = _menu(site, root, folder)
            except (PagekinError, CutShortError, OSError) as error:
                failures.append(f"{name}, line {line}: {error}")
                if strict or len(failures) == len(listed):
                    raise PagekinError(failures[-1]) from error
                _log.warning("%s; the site has no categories", failures[-1])
            given = site["id"]
            identifier = (
                int(given) if given.isdecimal() and given == str(int(given)) else given or next(fresh)
            )
            table += _rows(root, identifier, ROOT, fresh)
            advance(1)
    return dict(zip(HEADER, map(list, zip(*table, strict=True)), strict=True))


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


def _menu(site: dict[str, str], root: Link, folder: Path) -> list[Link]:
    from lxml.etree import XPathError

    base, markup = _navigation_page(site, root.url, folder)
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


def _navigation_page(site: dict[str, str], home: str, folder: Path) -> tuple[str, bytes]:
    """The URL that its links are relative to, and its markup."""
    navigation = site["navigation"]
    named_file = navigation.removeprefix("file://")
    if navigation and not site["file"] and (_saved(named_file, folder) or not clean_url(navigation)):
        site["file"], navigation = named_file, ""
    if site["file"]:
        if (path := _saved(site["file"], folder)) is None:
            raise PagekinError(f"there is no saved page {site['file']!r}")
        return clean_url(navigation) or home, _saved_markup(path)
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
