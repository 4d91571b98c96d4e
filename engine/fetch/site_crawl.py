"""The crawl of one site: it asks for the URLs that its frontier gives, and saves the pages."""

import asyncio
import hashlib
import re
from collections import Counter
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, TypeVar

from httpx import URL

from pagekin.engine.fetch.archive import Archive
from pagekin.engine.fetch.client import HostBusy, HostClient, Missed, Reply, Unreachable
from pagekin.engine.fetch.frontier import Frontier
from pagekin.engine.fetch.links import links_of
from pagekin.engine.fetch.scope import Scope, scope_of
from pagekin.engine.fetch.site import FORBIDDEN, AlreadySaved, SiteClient, start_urls
from pagekin.engine.fetch.sitemaps import MOST_BYTES, Sitemaps, may_be_sitemap, sitemap_in
from pagekin.engine.pages.batch import OK

T = TypeVar("T")

MOST_UNANSWERED = 3  # In a row, after which a site counts as down.
NO_PAGE_LISTED = "the sitemap lists no page of the site"
_PAGE_TYPES = ("text/html", "application/xhtml+xml")
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|!--|html|head|body)", re.IGNORECASE)
_INDEX_NAME = re.compile(rb"(?<=/)(?:index|default)\.\w+(?=$|\?)", re.IGNORECASE)


@dataclass
class Visit:
    """One entry of the list, and what came of it."""

    address: str
    url: str | None = None  # Of the first page saved.
    pages: int = 0
    stopped: str | None = None  # Why it ended with links still to follow.
    missed: Counter[str] = field(default_factory=Counter)  # URLs that gave no page, by reason.
    findings: list[str] = field(default_factory=list)  # Such as traps.

    @property
    def status(self) -> str:
        return OK if self.pages else self.stopped or next(iter(self.missed), NO_PAGE_LISTED)

    @property
    def notes(self) -> str:
        notes = [f"stopped: {self.stopped}"] if self.stopped else []
        notes += self.findings
        notes += [f"{reason}: {count}" for reason, count in self.missed.most_common()]
        return "; ".join(notes) if self.pages else ""


def _may_be_page(content_type: str) -> bool:
    return content_type.partition(";")[0].partition(",")[0].strip().lower() in ("", *_PAGE_TYPES)


class SiteCrawl:
    """The entries of one site share this, so that no page is saved twice. Pages are known by their paths."""

    def __init__(
        self,
        host: HostClient,
        scope: Scope,
        visits: list[Visit],
        archive: Archive,
        new_frontier: Callable[[], Frontier],
    ) -> None:
        self._client = SiteClient(host, scope, archive.earlier)
        self._limits, self._scope, self._archive = host.limits, scope, archive
        self._is_varied = self._limits.per_template is not None
        self._new_frontier = (
            cache(new_frontier) if self._is_varied else new_frontier
        )  # Templates are the site's.
        self._has_sitemaps = False
        self._tried = {start_urls(visit.address)[0].raw_path for visit in visits}
        self._saved: set[bytes] = set()
        self._contents: dict[tuple[bytes, bytes], bytes] = {}

    async def run(self, visit: Visit) -> None:
        self._visit, self._frontier = visit, self._new_frontier()
        self._sitemaps = Sitemaps(
            self._client, self._scope, self._limits.sitemaps, visit.missed, self._is_varied
        )
        # One thread, as a step may still be at work when the site's time runs out.
        with ThreadPoolExecutor(1) as self._thread:
            try:
                async with asyncio.timeout(self._limits.site_timeout):
                    await self._fetch_from(await self._client.first_that_answers(start_urls(visit.address)))
            except TimeoutError:
                visit.stopped = f"the site's {self._limits.site_timeout:g} s ran out"
            except Missed as reason:
                visit.stopped = str(reason)
            visit.findings = await self._aside(self._frontier.notes)

    async def _fetch_from(self, start: URL) -> None:
        visit, attempts, unanswered = self._visit, 0, 0
        async with aclosing(self._urls(start)) as urls:
            async for url in urls:
                if attempts == self._limits.attempts:
                    raise Missed(f"{attempts} URLs tried")
                self._tried.add(url.raw_path)
                try:
                    await self._fetch(url, url is start)
                except HostBusy:
                    raise
                except Missed as reason:
                    visit.missed[str(reason)] += 1
                    attempts += str(reason) != FORBIDDEN  # That cost no request.
                    unanswered = unanswered + 1 if isinstance(reason, Unreachable) else 0
                    if unanswered == MOST_UNANSWERED:
                        raise Missed("the site no longer answers") from None
                    saved_as = reason.path if isinstance(reason, AlreadySaved) else None
                    await self._aside(self._frontier.add_miss, url, saved_as)
                else:
                    attempts, unanswered = attempts + 1, 0
                if visit.pages == self._limits.pages:
                    return

    async def _urls(self, start: URL) -> AsyncGenerator[URL, None]:
        yield start
        if self._is_varied:
            # What an earlier run chose depended on what it knew, so its pages are all taken up first.
            for saved in self._archive.earlier_urls(self._scope):
                if saved.raw_path not in self._tried and saved.raw_path not in self._saved:
                    yield saved
            if not self._has_sitemaps:
                self._has_sitemaps = True
                await self._sitemaps.look_for(start)
        while True:
            while (
                not self._frontier.has_listed() and (listed := await self._sitemaps.next_pages()) is not None
            ):
                await self._aside(self._frontier.add_listed, listed)
            if (url := await self._aside(self._frontier.next_url)) is None:
                return
            if url.raw_path in self._tried:
                await self._aside(self._frontier.add_miss, url, url.raw_path)
            else:
                yield url

    async def _fetch(self, url: URL, is_address: bool) -> None:
        """Saves the page. Only an address may be a sitemap instead."""
        reply = await self._client.get(
            url, partial(self._most_bytes, url if is_address else None), self._saved
        )
        if is_address and (sitemap := await self._aside(sitemap_in, reply.body)):
            self._has_sitemaps = True
            await self._aside(self._frontier.add_listed, self._sitemaps.pages_of(reply, sitemap))
            return
        self._check(reply)
        self._archive.add(reply)
        self._visit.url = self._visit.url or str(reply.url)
        self._visit.pages += 1
        if self._is_varied or self._visit.pages < self._limits.pages:
            links = [link for link in await self._aside(links_of, reply) if self._is_new(link)]
            await self._aside(self._frontier.add_page, url, reply, links)

    def _most_bytes(self, address: URL | None, content_type: str) -> int:
        if _may_be_page(content_type):
            return self._limits.max_page_size
        return MOST_BYTES if address and may_be_sitemap(address, content_type) else 0

    def _check(self, reply: Reply) -> None:
        if not _may_be_page(reply.content_type) or not (reply.content_type or _MARKUP.match(reply.body)):
            raise Missed("not HTML")
        if not reply.body.strip():
            raise Missed("an empty page")
        self._saved.add(path := reply.url.raw_path)
        # `/` and `/index.html` are one page when they hold the same bytes.
        content = _INDEX_NAME.sub(b"", path), hashlib.sha256(reply.body).digest()
        if content in self._contents:
            raise AlreadySaved(self._contents[content])
        self._contents[content] = path

    def _is_new(self, link: URL) -> bool:
        return (
            link.raw_path not in self._tried
            and link.raw_path not in self._saved
            and scope_of(link) == self._scope
        )

    async def _aside(self, work: Callable[..., T], *arguments: Any) -> T:
        """So that other hosts do not wait. The thread has no progress bar or tally of the caller's."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)
