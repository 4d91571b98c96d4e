"""The first pages of each site in a crawl. Only those are held, however large the crawl is."""

import bisect
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from pagekin.engine.encoding.content import visible_text
from pagekin.engine.encoding.dom import CutShortError
from pagekin.engine.files.cells import cell_text
from pagekin.engine.pages.addresses import without_credentials
from pagekin.engine.pages.batch import OK
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.hosts import host_of, port_of, site_name
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import Inputs
from pagekin.kernels.threads import run_each

_ORIGIN = re.compile(r"(?:[a-zA-Z][\w+.-]*:)?(?://)?[^/?#]*?(?=[/?#]|$)")
_FOLDER_PAGE = re.compile(r"(|[^?]*/)(?:(?:index|default)\.\w+)?", re.IGNORECASE)
_log = logging.getLogger("pagekin")


class SitePage(NamedTuple):
    name: str  # Its URL, else its id.
    content: bytes


SiteKey: TypeAlias = tuple[str, str]  # Its name, and any unusual port.


class Site(NamedTuple):
    name: str
    pages: list[SitePage]
    key: SiteKey | None = None

    def joined(self, count: int | None = None) -> bytes:
        return b"\n".join(page.content for page in self.pages[:count])


class Sites(NamedTuple):
    usable: list[Site]  # Sorted by name.
    unusable: dict[str, str]  # Why, by name.


class _Held(NamedTuple):
    order: tuple[bool, str, int]  # By URL; then those with none, in input order.
    host: str
    page: SitePage


class _FirstPages:
    """The home page, then the rest by URL. Of several captures of a URL, the first counts.

    Error pages are never offered, so that is the first successful one.

    The home page is the index of a folder that holds all the site's pages, which need not be the root.
    """

    def __init__(self, most: int) -> None:
        self.unusable: Counter[str] = Counter()
        self.host = ""
        self._most = most
        self._first: list[_Held] = []
        self._home: tuple[tuple[int, tuple[bool, str, int]], str, _Held] | None = None
        self._path_range: list[str] = []  # A folder that holds the least and the greatest holds them all.

    def offer(self, url: str | None, page_id: str, position: int, host: str, content: Any) -> None:
        order = (False, url, 0) if url else (True, "", position)
        path = _path_of(url) if url else page_id
        self._path_range = [min([path, *self._path_range]), max([path, *self._path_range])]
        place = bisect.bisect_left(self._first, order, key=lambda held: held.order)
        if place < len(self._first) and self._first[place].order == order:
            return
        folder = _FOLDER_PAGE.fullmatch(path)
        is_home = folder and (self._home is None or (len(folder[1]), order) < self._home[0])
        if place < self._most or is_home:
            held = _Held(order, host, SitePage(without_credentials(url or page_id), content.tobytes()))
            self._first.insert(place, held)
            del self._first[self._most :]
            if folder and is_home:
                self._home = (len(folder[1]), order), folder[1], held

    def chosen(self) -> list[_Held]:
        if self._home is None or not all(path.startswith(self._home[1]) for path in self._path_range):
            return self._first
        home = self._home[2]
        return [home, *(held for held in self._first if held.order != home.order)][: self._most]


def _path_of(url: str) -> str:
    origin = _ORIGIN.match(url)
    path = url[origin.end() if origin else 0 :].partition("#")[0]
    return path if path.startswith("/") else "/" + path


def gather_sites(inputs: Any, pages: int, options: Options, feature: str | None = None) -> Sites:
    """Warns of each site that cannot be used, and of pages that belong to none.

    With `feature`, the inputs are shards that hold it.
    """
    parts: Iterable[Corpus]
    if feature:
        parts = inputs
    elif isinstance(inputs, Corpus):
        parts = [inputs]
        feature = options.content if options.content in inputs.features else "html"
    else:
        given = Inputs(inputs)
        # From markup, text is taken only for the few pages that are chosen.
        feature = (
            "html" if all("html" in store.recipe.features for store in given.stores) else options.content
        )
        parts = given.each_shard([feature], options, ["host"], lambda shard: shard)
    found = _select(parts, feature, pages, options.group_by or "host")

    sites = Sites([], {})
    ports = Counter(host for host, _ in found)
    for (host, port), first in found.items():
        chosen = first.chosen()
        name = (chosen[0].host if chosen else first.host) + (port if ports[host] > 1 else "")
        if chosen:
            sites.usable.append(Site(name, [held.page for held in chosen], (host, port)))
        else:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in first.unusable.most_common())
            sites.unusable[name] = f"no usable page ({reasons})"
    sites.usable.sort(key=lambda site: site.name)
    if feature != options.content:
        run_each(lambda i: _keep_text(sites.usable[i]), len(sites.usable), options.threads)
    for site in sites.usable:
        if not any(page.content for page in site.pages):
            sites.unusable[site.name] = "no visible text"
    for name, reason in sorted(sites.unusable.items()):
        _log.warning("%s cannot be used: %s", name, reason)
    return Sites([site for site in sites.usable if site.name not in sites.unusable], sites.unusable)


def site_keys(part: Corpus, field: str) -> list[SiteKey | None]:
    names = (cell_text(value).strip() for value in part.field(field))
    if field != "host":
        return [(name, "") if name else None for name in names]
    return [
        (site_name(name), port_of(url) if name == host_of(url) else "") if name else None
        for name, url in zip(names, part.rows.urls, strict=True)
    ]


def _select(
    parts: Iterable[Corpus], feature: str, pages: int, field: str
) -> dict[tuple[str, str], _FirstPages]:
    found: dict[tuple[str, str], _FirstPages] = defaultdict(partial(_FirstPages, pages))
    position = siteless = 0
    for part in parts:
        contents, rows = part.ragged(feature), part.rows
        rows.tally()
        for row, (value, key) in enumerate(zip(part.field(field), site_keys(part, field), strict=True)):
            position += 1
            if key is None:
                siteless += 1
                continue
            name, url, first = cell_text(value).strip(), rows.urls[row], found[key]
            first.host = first.host or name
            if part.error_pages[row]:
                first.unusable[f"HTTP {rows.http_statuses[row]}"] += 1
            elif rows.statuses[row] == OK:
                first.offer(url, rows.ids[row], position, name, contents.row(row))
            else:
                first.unusable[rows.statuses[row]] += 1
    lack = "no URL to take a host from; --group-by names another field" if field == "host" else f"no {field}"
    if not found:
        raise PagekinError(
            f"no sites in the input: its pages have {lack}" if position else "no pages in the input"
        )
    if siteless:
        _log.warning("%s of %s pages are in no site, as they have %s", f"{siteless:,}", f"{position:,}", lack)
    return found


def _keep_text(site: Site) -> None:
    texts = []
    for page in site.pages:
        try:
            texts.append(SitePage(page.name, visible_text(page.content)))
        except CutShortError as error:
            _log.warning("%s is left out of %s: %s", page.name, site.name, error)
    site.pages[:] = texts
