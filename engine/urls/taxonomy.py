"""Placing a URL in a category table."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from pagekin.engine.urls.categories import ROOT, Category, CategoryTable, keywords_of
from pagekin.engine.urls.text import UrlText
from pagekin.kernels.arrays import Int64s

K = TypeVar("K")

UNKNOWN = "unknown"
PATH_SEPARATOR = " > "
SAME_URL, SAME_HOST, LEADING_KEYWORD, LEADING_SUBSTRING, OTHER_KEYWORD = 100, 20, 10, 5, 1
_SHORTEST_SUBSTRING = 3
_FEWEST_IN_A_FOLDER = 3
_PAGE_ENDING = re.compile(r"(?:/(?:index|default))?\.(?:[sx]?html?|php|aspx?|jsp|cfm)$|/+$")


class Match(NamedTuple):
    category: int | None
    points: int
    out_of_scope: bool


def _index(pairs: Iterable[tuple[K, int]]) -> dict[K, Int64s]:
    lists = defaultdict(set)
    for key, place in pairs:
        lists[key].add(place)
    return {key: np.array(sorted(places), np.int64) for key, places in lists.items()}


def page_key(url: UrlText) -> UrlText:
    """`/a`, `/a/`, `/a.html` and `/a/index.html` all name the section `/a`."""
    return UrlText(url.host, _PAGE_ENDING.sub("", url.path), url.query)


def _folders(page: UrlText) -> list[UrlText]:
    """The page's own path, and then each folder above it."""
    return [
        UrlText(page.host, page.path[: slash.start()], "") for slash in re.finditer("/", page.path + "/")
    ][::-1]


def _shared(lines: list[tuple[int, ...]]) -> list[int]:
    return [above for above, other in zip(min(lines), max(lines), strict=False) if above == other]


def _belongs(host: str, home: str) -> bool:
    """Whether a host in a site's menu is the site's own, as `sport.a.org` is for `news.a.org`."""
    domain = home.partition(".")[2]
    return host == home or ("." in domain and f".{host}".endswith(f".{domain}"))


class Taxonomy:
    def __init__(self, table: CategoryTable) -> None:
        self.categories = categories = table.categories
        self.paths = [PATH_SEPARATOR.join(categories[above].label for above in c.line) for c in categories]
        numbered = list(enumerate(categories))
        self._is_site = np.array([category.parent == ROOT for category in categories])
        self._members = _index((c.line[0], i) for i, c in numbered)
        self._keyword_counts = np.array([len(category.keywords) for category in categories])
        self._by_page = _index((page_key(c.url), i) for i, c in numbered if c.url)
        self._by_host = _index((c.host, i) for i, c in numbered)
        self._by_keyword = _index((word, i) for i, c in numbered for word in c.keywords)
        self._by_lead = _index((c.keywords[: n + 1], i) for i, c in numbered for n in range(len(c.keywords)))
        self._next_words: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for lead in self._by_lead:
            if len(lead[-1]) >= _SHORTEST_SUBSTRING:
                self._next_words[lead[:-1]].append(lead[-1])
        self._homes = _index((c.host, i) for i, c in numbered if c.parent == ROOT)
        self._menu_hosts = _index((c.host, c.line[0]) for _, c in numbered if _belongs(c.host, self._home(c)))
        self._listed = {page_key(url): place for url, place in table.pages}
        under = defaultdict(list)
        for page, place in self._listed.items():
            for folder in _folders(page)[1:]:
                under[folder].append(categories[place].line)
        # The category above all the pages of a folder.
        self._by_folder = {
            folder: shared[-1]
            for folder, lines in under.items()
            if len(lines) >= _FEWEST_IN_A_FOLDER and (shared := _shared(lines))
        }

    def _home(self, category: Category) -> str:
        return self.categories[category.line[0]].host

    def match(self, url: UrlText) -> Match:
        """A page that the table lists is under its category, and so is a new one among such pages."""
        page = page_key(url)
        if page in self._listed:
            return Match(self._listed[page], SAME_URL + SAME_HOST, False)
        found = self._match_path(url)
        if self._by_folder and found.points < SAME_URL:
            place = next((self._by_folder[f] for f in _folders(page)[1:2] if f in self._by_folder), None)
            if place is not None and found.category in self.categories[place].line:
                return found._replace(category=place)
        return found

    def _match_path(self, url: UrlText) -> Match:
        """A branch fits as well as the best category in it, so the descent ends at the best of all."""
        page, sites = page_key(url), self._sites_of(url.host)
        points = self._keyword_points(keywords_of(url.path))
        if not sites:
            points[self._is_site] = 0
            best = self._most_general(np.flatnonzero(points == points.max()))[0]
            return Match(int(best), int(points[best]), True) if points[best] else Match(None, 0, True)
        if url.host in self._by_host:
            points[self._by_host[url.host]] += SAME_HOST
        if page in self._by_page:
            points[self._by_page[page]] += SAME_URL
        members = np.concatenate([self._members[site] for site in sites])
        most = int(points[members].max())
        tied = members[points[members] == most]
        return Match(self._settle(tied, url, page) if len(tied) > 1 else int(tied[0]), most, False)

    def _sites_of(self, host: str) -> list[int]:
        if host in self._menu_hosts:
            return list(self._menu_hosts[host])
        while host and host not in self._homes:
            host = host.partition(".")[2]
        return list(self._homes.get(host, ()))

    def _keyword_points(self, keywords: tuple[str, ...]) -> Int64s:
        points = np.zeros(len(self.categories), np.int64)
        for word in {*keywords, *(part for keyword in keywords for part in re.split("[-_+]", keyword))}:
            if word in self._by_keyword:
                points[self._by_keyword[word]] += OTHER_KEYWORD
        for depth, word in enumerate(keywords):
            lead = keywords[:depth]
            for other in self._next_words.get(lead, ()) if len(word) >= _SHORTEST_SUBSTRING else ():
                if (other in word or word in other) and other != word:
                    points[self._by_lead[(*lead, other)]] += LEADING_SUBSTRING
            if (*lead, word) not in self._by_lead:
                break
            points[self._by_lead[(*lead, word)]] += LEADING_KEYWORD - OTHER_KEYWORD
        return points

    def _most_general(self, tied: Int64s) -> Int64s:
        counts = self._keyword_counts[tied]
        general: Int64s = tied[counts == counts.min()]
        return general

    def _settle(self, tied: Int64s, url: UrlText, page: UrlText) -> int:
        """Among equals: the nearest section that holds the URL, else the category above them all."""
        equals = set(tied.tolist())
        with_parameter = [UrlText(page.host, page.path, parameter) for parameter in page.query.split("&")]
        for section in (page, *with_parameter, *_folders(page)):
            if holders := [int(place) for place in self._by_page.get(section, ()) if place in equals]:
                return min(holders, key=lambda place: self.categories[place].url != url)
        lines = [self.categories[int(place)].line for place in self._most_general(tied)]
        shared = _shared(lines)
        return shared[-1] if shared else lines[0][0]

    def section(self, place: int) -> int:
        """The parent, except that a category straight under its site stands for itself."""
        line = self.categories[place].line
        return line[-2] if len(line) > 2 else place

    def names(self, place: int) -> set[str]:
        """What a list of true labels may call a category: its label, or its path with or without the site."""
        labels = [self.categories[above].label.casefold() for above in self.categories[place].line]
        return {PATH_SEPARATOR.join(labels[start:]) for start in range(len(labels))}
