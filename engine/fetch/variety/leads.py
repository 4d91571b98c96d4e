"""The URLs that are known on one site, by pattern, and the pages that they gave."""

from collections import defaultdict
from dataclasses import dataclass, field
from zlib import crc32

from pagekin.engine.fetch.variety.parameters import Parameters
from pagekin.engine.pages.addresses import clean_url
from pagekin.engine.templates.url_patterns import FINE, path_and_query, pattern_of_each

# Grouping all URLs again takes time, so new ones wait until they are many, or until enough pages have come.
URLS_A_PAGE, GROWTH = 500, 1.1


@dataclass(slots=True, eq=False)
class Lead:
    """One URL, whether it has been asked for or not."""

    url: str
    path: str  # With its query, in the plain spelling.
    maker: int | None = None  # The first page that linked to it.
    is_listed: bool = False  # In a sitemap.
    is_vouched: bool = False  # Listed, given, or linked from a page with new content.
    is_on_hub: bool = False
    links: int = 0
    was_asked: bool = False
    was_missed: bool = False
    page: int | None = None

    @property
    def doubted_maker(self) -> int | None:
        """Its maker, if only pages with no new content link to it."""
        return None if self.is_vouched else self.maker


@dataclass(eq=False)
class Pattern:
    name: str
    family: str  # A wider pattern, such as the table of templates would give.
    leads: list[Lead] = field(default_factory=list)


class Leads:
    """Of a long sitemap, a sample is kept: `least` URLs of each pattern, or its share of `most`."""

    def __init__(self, least: int, most: int) -> None:
        self.parameters = Parameters()
        self._least, self._most = least, most
        self._by_path: dict[str, Lead] = {}
        self._idle = self.parameters.idle
        self._patterns: list[Pattern] = []
        self._grouped = self._waited = 0

    def at(self, url: str, maker: int | None = None) -> Lead:
        """The lead of this URL, which is added if it is new."""
        self.parameters.see(path := spelled(url))
        if (path := self.parameters.plain(path)) not in self._by_path:
            self._by_path[path] = Lead(url, path, maker)
        return self._by_path[path]

    def add_listed(self, urls: list[str]) -> None:
        by_pattern = defaultdict(list)
        for url, pattern in zip(urls, pattern_of_each(urls, FINE), strict=True):
            by_pattern[pattern].append(url)
        for alike in by_pattern.values():
            if len(alike) > (most := max(self._least, self._most * len(alike) // len(urls))):
                # Short ones are often the few fixed pages among many posts.
                alike = (
                    sorted(alike, key=len)[: most // 2]
                    + sorted(alike, key=lambda url: shuffled(url.split("/", 3)[-1]))[: most // 2]
                )
            for url in alike:
                lead = self.at(url)
                lead.is_listed = lead.is_vouched = True

    def patterns(self, at_once: bool = False) -> list[Pattern]:
        if self._idle != self.parameters.idle:
            self._merge_equals()
        self._waited += 1
        count = len(self._by_path)
        is_due = count >= GROWTH * self._grouped or self._waited * URLS_A_PAGE >= count
        if count != self._grouped and (is_due or at_once):
            paths, patterns = list(self._by_path), dict[str, Pattern]()
            for path, name, family in zip(
                paths, pattern_of_each(paths, FINE), pattern_of_each(paths), strict=True
            ):
                patterns.setdefault(name, Pattern(name, family)).leads.append(self._by_path[path])
            self._patterns, self._grouped, self._waited = list(patterns.values()), count, 0
        return self._patterns

    def _merge_equals(self) -> None:
        """URLs that differ only in what has proved to change nothing are one lead."""
        leads = sorted(self._by_path.values(), key=lambda lead: (lead.page is None, len(lead.url)))
        self._by_path, self._idle, self._grouped = {}, self.parameters.idle, 0
        for lead in leads:
            lead.path = self.parameters.plain(spelled(lead.url))
            self._by_path.setdefault(lead.path, lead)


def spelled(url: str) -> str:
    """Its path and query, with one way to escape each letter."""
    return path_and_query(clean_url(url) or url)


def shuffled(path: str) -> int:
    """A key for an order that looks random, and is the same in every run."""
    return crc32(path.encode(errors="replace"))
