"""Breadth-first crawls: one request at a time to each host, and many hosts at once."""

import asyncio
import hashlib
import re
from collections import Counter, defaultdict, deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from httpx import URL

from pagekin.engine.fetch.archive import Archive
from pagekin.engine.fetch.client import HostBusy, HostClient, Missed, Reply, Unreachable, host_client
from pagekin.engine.fetch.limits import Limits
from pagekin.engine.fetch.links import links_of
from pagekin.engine.fetch.scope import Scope, scope_of
from pagekin.engine.fetch.site import ALREADY_SAVED, FORBIDDEN, NOT_A_WEB_ADDRESS, SiteClient, start_urls
from pagekin.engine.pages.batch import OK
from pagekin.engine.settings.progress import Advance

MOST_UNANSWERED = 3  # In a row, after which a site counts as down.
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

    @property
    def status(self) -> str:
        return OK if self.pages else self.stopped or next(iter(self.missed))

    @property
    def notes(self) -> str:
        notes = [f"stopped: {self.stopped}"] if self.stopped else []
        notes += [f"{reason}: {count}" for reason, count in self.missed.most_common()]
        return "; ".join(notes) if self.pages else ""


async def crawl(visits: list[Visit], limits: Limits, archive: Archive, done: Advance) -> None:
    """Fills in each visit, and adds each page to the archive as it arrives."""
    hosts: dict[str, dict[Scope, list[Visit]]] = defaultdict(lambda: defaultdict(list))
    for visit in visits:
        if urls := start_urls(visit.address):
            scope = scope_of(urls[0])
            hosts[scope.host][scope].append(visit)
        else:
            visit.stopped = NOT_A_WEB_ADDRESS
            done(1)
    pending = iter(hosts.values())
    # Names are looked up in threads. With too few, dead domains would use up the time of live ones.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(4 * limits.parallel))

    async def take_hosts() -> None:
        for sites in pending:
            async with host_client(limits) as host:
                for scope, entries in sites.items():
                    site = _SiteCrawl(host, scope, entries, archive)
                    for visit in entries:
                        await site.run(visit)
                        done(1)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(limits.parallel, len(hosts))):
                group.create_task(take_hosts())
    except ExceptionGroup as errors:  # Such as a full disk.
        raise errors.exceptions[0] from None


def _may_be_page(content_type: str) -> bool:
    return content_type.partition(";")[0].partition(",")[0].strip().lower() in ("", *_PAGE_TYPES)


class _SiteCrawl:
    """The entries of one site share this, so that no page is saved twice. Pages are known by their paths."""

    def __init__(self, host: HostClient, scope: Scope, visits: list[Visit], archive: Archive):
        self._client = SiteClient(host, scope, archive.earlier)
        self._limits = host.limits
        self._scope = scope
        self._save = archive.add
        self._tried = {start_urls(visit.address)[0].raw_path for visit in visits}
        self._saved: set[bytes] = set()
        self._contents: set[tuple[bytes, bytes]] = set()

    async def run(self, visit: Visit) -> None:
        try:
            async with asyncio.timeout(self._limits.site_timeout):
                start = await self._client.first_that_answers(start_urls(visit.address))
                await self._follow_links(start, visit)
        except TimeoutError:
            visit.stopped = f"the site's {self._limits.site_timeout:g} s ran out"
        except Missed as reason:
            visit.stopped = str(reason)

    async def _follow_links(self, start: URL, visit: Visit) -> None:
        queue, queued = deque([start]), set()
        attempts = unanswered = 0
        while queue and visit.pages < self._limits.pages:
            if attempts == self._limits.attempts:
                raise Missed(f"{attempts} URLs tried")
            url = queue.popleft()
            self._tried.add(url.raw_path)
            try:
                reply = await self._page_at(url)
            except HostBusy:
                raise
            except Missed as reason:
                visit.missed[str(reason)] += 1
                attempts += str(reason) != FORBIDDEN  # That cost no request.
                unanswered = unanswered + 1 if isinstance(reason, Unreachable) else 0
                if unanswered == MOST_UNANSWERED:
                    raise Missed("the site no longer answers") from None
                continue
            self._save(reply)
            visit.url = visit.url or str(reply.url)
            visit.pages += 1
            attempts, unanswered = attempts + 1, 0
            if visit.pages < self._limits.pages:
                for link in await asyncio.to_thread(links_of, reply):
                    path = link.raw_path
                    is_new = not (path in queued or path in self._tried or path in self._saved)
                    if is_new and scope_of(link) == self._scope:
                        queued.add(path)
                        queue.append(link)

    async def _page_at(self, url: URL) -> Reply:
        reply = await self._client.get(url, _may_be_page, self._saved)
        if not _may_be_page(reply.content_type) or not (reply.content_type or _MARKUP.match(reply.body)):
            raise Missed("not HTML")
        if not reply.body.strip():
            raise Missed("an empty page")
        self._saved.add(reply.url.raw_path)
        # `/` and `/index.html` are one page when they hold the same bytes.
        content = _INDEX_NAME.sub(b"", reply.url.raw_path), hashlib.sha256(reply.body).digest()
        if content in self._contents:
            raise Missed(ALREADY_SAVED)
        self._contents.add(content)
        return reply
