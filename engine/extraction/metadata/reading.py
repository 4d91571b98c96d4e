"""A page's title, author, date, language and canonical URL."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pagekin.engine.document.declared import Thing, json_ld, listed, text_of, types_of
from pagekin.engine.document.links import absolute
from pagekin.engine.document.tree import Document
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.extraction.metadata import clues
from pagekin.engine.extraction.metadata import slots as learning
from pagekin.engine.extraction.metadata.authors import NEAR, declared_names, shown_authors
from pagekin.engine.extraction.metadata.clues import NO_PLACES, Clues, clues_of, is_title
from pagekin.engine.extraction.metadata.dates import DateReader, date_in_url, shown_date
from pagekin.engine.extraction.metadata.titles import choose_title, site_of
from pagekin.engine.pages.addresses import without_credentials
from pagekin.kernels.arrays import Array, Bools
from pagekin.kernels.compiling import brief_kernel

_WORK_WORDS = (
    b'"datePublished"',
    b'"author"',
    b'"headline"',
    b'"dateCreated"',
    b'"uploadDate"',
    b'"datePosted"',
)
_NOT_THE_PAGE = frozenset(
    ("Comment", "Review", "ImageObject", "WebSite", "Organization", "Person", "Product")
)
_HOST = re.compile(r"//(?:[^/@]*@)?([^/:?#]+)")
# A browser would leave such an address as it is.
_PLAIN_URL = re.compile(
    r"https?://[a-z0-9.-]+\.[a-z]+(?:/(?![.%])[\w.~%+,=-]*)+(?:\?[\w.~%+,=&-]+)?", re.ASCII
)
_SCRIPTED_DATE = re.compile(
    rb"Published(?:At|Date)?(?:\\?\"|'|&quot;)?\s*:\s*(?:\\?\"|'|&quot;)(\d{4}-\d\d-\d\d)"
)
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*(?![\w{])")

Slots: TypeAlias = dict[str, Any]


class Metadata(NamedTuple):
    """What is unknown is empty."""

    title: str
    author: str
    date: str
    language: str
    canonical_url: str


def page_title(document: Document) -> str:
    """The text of `<title>`."""
    return " ".join(document.decoded(*_find_title(document.nodes)).split())


@brief_kernel
def _find_title(nodes: Array) -> tuple[int, int]:
    for node in range(len(nodes)):
        if is_title(nodes, node):
            return nodes[node + 1]["start"] + ORIGIN, nodes[node + 1]["stop"] + ORIGIN
    return ORIGIN, ORIGIN


def read_metadata(document: Document, kept: Bools, slots: Slots | None = None) -> Metadata:
    """`kept` says of each block whether it is main text. `slots` is from `learn_slots`."""
    slots = slots or {}
    places = np.array(slots["places"], np.int64) if "places" in slots else NO_PLACES
    return metadata_from(document, clues_of(document, kept, places), slots)


def learn_slots(documents: Sequence[Document], kepts: Sequence[Bools]) -> Slots:
    """What different pages of one template show. The result is small, and can be saved as JSON.

    `site` has the site's names; `places` the places of title, author and date, or 0; `not_dates` the places
    of dates that are the same on every page; and `order` says how 01/02/2024 is meant.
    """
    if len(documents) < learning.LEAST_PAGES:
        return {}
    found = [clues_of(*page, everywhere=True) for page in zip(documents, kepts, strict=True)]
    pages, order = list(zip(documents, found, strict=True)), learning.order_of(found)
    dates = [learning.dates_of(*page, order or None) for page in pages]
    slots: Slots = {"site": learning.site_names_of(found), "not_dates": learning.clocks_of(dates, found)}
    slots |= {"order": order} if order else {}
    read = [metadata_from(*page, slots) for page in pages]
    places = [
        learning.title_place_of(found, [each.title for each in read]),
        learning.author_place_of(found, [each.author for each in read]),
        learning.date_place_of(dates, [each.date for each in read]),
    ]
    return {name: value for name, value in (slots | {"places": places}).items() if any(value)}


def metadata_from(document: Document, found: Clues, slots: Slots) -> Metadata:
    texts = found.texts
    works, graph = _works(document)
    language = _language(texts[clues.LANGUAGE] or _first(works, "inLanguage"))
    canonical = _canonical(document, texts[clues.CANONICAL])
    url = document.url or canonical
    site = site_of(
        (texts[clues.SITE], *slots.get("site", ())), host[1] if (host := _HOST.search(url)) else ""
    )
    title = choose_title(
        [_first(works, "headline"), texts[clues.SHARED_TITLE], texts[clues.PAGE_TITLE]], found, site
    )

    reader = DateReader(language, url, document.markup, slots.get("order"))
    stamp = _first(works, "datePublished", "dateCreated", "uploadDate", "datePosted")
    date = reader.declared(stamp) or reader.declared(texts[clues.DATE])
    date = date or shown_date(found, reader, slots.get("not_dates", ()))
    date = date or date_in_url(url) or reader.declared(texts[clues.SOME_DATE])
    if not date and texts[clues.KIND] == "article":
        date = reader.declared(_scripted_date(document.markup))

    names = _declared_authors(works, graph)
    if not names or site.is_called(names[0]):
        others = declared_names(texts[clues.AUTHOR])
        names = others if others and not (names and site.is_called(others[0])) else names
        is_site = bool(names) and site.is_called(names[0])
        if not names or is_site or not any(names[0] in text for text in texts[clues.FIXED :]):
            shown, score = shown_authors(found, reader)
            if shown and (not names or score > NEAR + 1 or (score > 1 and is_site)):
                names = shown
            elif is_site and not date:
                names = []
    return Metadata(title, "; ".join(dict.fromkeys(names)), date, language, canonical)


def _works(document: Document) -> tuple[list[Thing], list[Any]]:
    """The things in JSON-LD that may be the page itself, articles first; and all of the outermost things."""
    graph: list[Any] = json_ld(document, _WORK_WORDS)
    works: list[Thing] = []
    for thing in graph:
        if isinstance(thing, list):
            graph += thing
        elif isinstance(thing, dict):
            graph += [thing[key] for key in ("@graph", "mainEntity") if key in thing]
            if _NOT_THE_PAGE.isdisjoint(types_of(thing)):
                works.append(thing)
    if len(works) > 1:
        works.sort(key=lambda thing: "headline" not in thing)
    return works, graph


def _first(works: list[Thing], *keys: str) -> str:
    for key in keys:
        for work in works:
            if key in work and (text := text_of(work[key])):
                return text
    return ""


def _declared_authors(works: list[Thing], graph: list[Any]) -> list[str]:
    for work in works:
        names = []
        for author in listed(work.get("author")):
            if isinstance(author, dict) and "name" not in author and (reference := author.get("@id")):
                named = (each for each in graph if isinstance(each, dict) and each.get("@id") == reference)
                author = next(named, None)
            names += declared_names(text_of(author))
        if names:
            return names
    return []


def _scripted_date(markup: bytes) -> str:
    """The date of publication in a script's data, or in JSON-LD that is broken, if there is just one."""
    dates = {found[:10] for found in _SCRIPTED_DATE.findall(markup)}
    return dates.pop().decode() if len(dates) == 1 else ""


def _language(text: str) -> str:
    found = _LANGUAGE.match(text)
    return found[0].replace("_", "-") if found else ""


def _canonical(document: Document, address: str) -> str:
    if not address or _PLAIN_URL.fullmatch(address):
        return address
    address = without_credentials(absolute(document, address))
    return address if address.startswith(("http://", "https://")) else ""
