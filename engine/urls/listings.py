"""Learning from a crawl which category each page is under, where its path does not say."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from pagekin.engine.pages.addresses import clean_url
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.hosts import site_of
from pagekin.engine.pages.series import series_of
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import Inputs
from pagekin.engine.urls.categories import ROOT
from pagekin.engine.urls.navigation import Link
from pagekin.engine.urls.page_links import Listed, PageLinks, list_lengths, page_links
from pagekin.engine.urls.taxonomy import Taxonomy, page_key
from pagekin.engine.urls.text import url_text

_FRAME_SAMPLE = 1000  # Pages of a site.
_FEWEST_FOR_FRAME = 3
_SHORTEST_LIST = 3  # Fewer links may be "previous" and "next".


class Crawl:
    """The links of a crawl's pages, and the markup of those that `wanted` names."""

    def __init__(self, inputs: Any, options: Options, wanted: set[str]) -> None:
        self.pages: list[PageLinks] = []
        self.markup: dict[Any, tuple[str, bytes]] = {}
        self._sampled = Counter[str | None]()
        self._seen_on = Counter[tuple[str | None, Listed]]()
        keys = {key_of(url) for url in wanted}
        for rows, found in Inputs(inputs).each_shard(["html"], options, ["host"], partial(_read, keys)):
            rows.tally()
            for page, markup in found:
                self.pages.append(page)
                if markup:
                    self.markup.setdefault(key_of(page.url), (page.url, markup))
                if self._sampled[site := site_of(page.url)] < _FRAME_SAMPLE:
                    self._sampled[site] += 1
                    self._seen_on.update((site, entry) for entry in page.listed)
        if not self.pages:
            raise PagekinError("the crawl has no usable page with a URL; name its field with --url-field")

    def own_lists(self, page: PageLinks) -> dict[str, int]:
        """`list_lengths` without the site's frame: the links that most pages have in the same place."""
        site = site_of(page.url)
        most = max(self._sampled[site] / 2, _FEWEST_FOR_FRAME - 1)
        return list_lengths([entry for entry in page.listed if self._seen_on[site, entry] <= most])


@lru_cache(1 << 16)
def key_of(url: str) -> Any:
    text = url_text(url)
    return text and page_key(text)


def _read(wanted: set[Any], shard: Corpus) -> tuple[Any, list[tuple[PageLinks, bytes]]]:
    found = []
    hosts = shard.field("host")
    for row in shard.usable[~shard.error_pages[shard.usable]].tolist():
        name, markup = shard.rows.ids[row], shard.ragged("html").row(row).tobytes()
        # A mirror's files have no URLs, but lie in a folder that is named for the host.
        mirrored = name[name.find(str(hosts[row])) :] if hosts[row] and str(hosts[row]) in name else None
        if url := clean_url(shard.rows.urls[row] or mirrored):
            found.append((page_links(markup, url), markup if wanted and key_of(url) in wanted else b""))
    return shard.rows, found


def breadcrumb_trees(crawl: Crawl) -> list[Link]:
    """A tree for each site, of the pages that others name in their breadcrumbs."""
    parents: dict[Any, Counter[Any]] = defaultdict(Counter)
    links: dict[Any, Link] = {}
    for page in crawl.pages:
        site = above = site_of(page.url)
        trail = [
            link for link in page.trail if site_of(link.url) == site and key_of(link.url) != key_of(page.url)
        ]
        for link in trail:
            if (key := key_of(link.url)).path or key.query:
                links.setdefault(site, Link(site or "", "/".join(page.url.split("/")[:3]) + "/"))
                links.setdefault(key, Link(link.label, link.url))
                parents[key][above] += 1
                above = key
    placed = {key for key in links if key not in parents}
    for key, votes in parents.items():  # In order of first sight, so some parent is placed and no loop forms.
        parent = next(above for above, _ in votes.most_common() if above in placed)
        links[parent].children.append(links[key])
        placed.add(key)
    return [link for key, link in links.items() if key not in parents]


def placed_pages(taxonomy: Taxonomy, crawl: Crawl) -> Iterator[tuple[str, int]]:
    """Each URL that breadcrumbs or a category's page put under a category, and that category."""
    place_of = {
        page_key(category.url): place
        for place, category in reversed(list(enumerate(taxonomy.categories)))
        if category.url and category.parent != ROOT
    }
    spelling: dict[Any, str] = {}
    crumbs: dict[Any, int] = {}
    listers: dict[Any, dict[int, int]] = defaultdict(dict)
    for page in crawl.pages:
        own = place_of.get(key_of(page.url), place_of.get(key_of(series_of(page.url)[0])))
        if own is not None:
            for url, length in crawl.own_lists(page).items():
                spelling.setdefault(key := key_of(url), url)
                listers[key][own] = max(length, listers[key].get(own, 0))
        named = [place_of[key] for link in page.trail if (key := key_of(link.url)) in place_of]
        if named or own is not None:
            spelling[key_of(page.url)] = page.url
            crumbs[key_of(page.url)] = named[-1] if own is None else own

    def within(inner: int, outer: int) -> bool:
        return outer in taxonomy.categories[inner].line

    for key, url in spelling.items():
        if key in place_of or (text := url_text(url)) is None:
            continue
        by_path = taxonomy.match(text)
        if by_path.category is not None and not by_path.out_of_scope:
            place = _best_place(by_path.category, crumbs.get(key), listers[key], within)
            if place is not None:
                yield url, place


def _best_place(
    by_path: int, by_crumbs: int | None, listers: dict[int, int], within: Callable[[int, int], bool]
) -> int | None:
    """A page's breadcrumbs say where it is, and a list may narrow that. A long list outranks its path too."""
    start = by_path if by_crumbs is None or within(by_path, by_crumbs) else by_crumbs
    fitting = [place for place in listers if within(place, start) and (listers[place] or place == start)]
    if not fitting and by_crumbs is None:
        fitting = [p for p, length in listers.items() if length >= _SHORTEST_LIST and not within(start, p)]
    # A section's page lists what its subsections' pages do.
    inmost = [p for p in fitting if not any(other != p and within(other, p) for other in fitting)]
    return max(inmost, key=listers.__getitem__, default=None if by_crumbs is None else start)
