"""The order in which a site's URLs are asked for."""

from collections import deque
from collections.abc import Iterable
from typing import Protocol

from httpx import URL

from pagekin.engine.fetch.client import Reply
from pagekin.engine.fetch.scope import web_url


class Frontier(Protocol):
    """It is given only URLs of the site. Its methods may take long, so they are called in a thread."""

    def add_listed(self, urls: list[str]) -> None:
        """Those of a sitemap."""

    def add_page(self, asked: URL, reply: Reply, links: list[URL]) -> None: ...

    def add_miss(self, asked: URL, saved_as: bytes | None) -> None:
        """`saved_as` is the path of the page that it led to, if that was saved before."""

    def has_listed(self) -> bool:
        """Whether the next sitemap can wait."""

    def next_url(self) -> URL | None: ...

    def notes(self) -> list[str]: ...


class BreadthFirst:
    """A sitemap's URLs come before any page's links."""

    def __init__(self) -> None:
        self._listed, self._linked = deque[str](), deque[URL]()
        self._queued: set[bytes] = set()

    def add_listed(self, urls: Iterable[str]) -> None:
        self._listed += urls

    def add_page(self, asked: URL, reply: Reply, links: list[URL]) -> None:
        for link in links:
            if link.raw_path not in self._queued:
                self._queued.add(link.raw_path)
                self._linked.append(link)

    def add_miss(self, asked: URL, saved_as: bytes | None) -> None:
        pass

    def has_listed(self) -> bool:
        return bool(self._listed)

    def next_url(self) -> URL | None:
        while self._listed:
            if url := web_url(self._listed.popleft()):
                return url
        return self._linked.popleft() if self._linked else None

    def notes(self) -> list[str]:
        return []
