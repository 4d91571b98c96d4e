"""Crawls: one request at a time to each host, and many hosts at once."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from pagekin.engine.fetch.archive import Archive
from pagekin.engine.fetch.client import host_client
from pagekin.engine.fetch.frontier import Frontier
from pagekin.engine.fetch.limits import Limits
from pagekin.engine.fetch.scope import Scope, scope_of
from pagekin.engine.fetch.site import NOT_A_WEB_ADDRESS, start_urls
from pagekin.engine.fetch.site_crawl import SiteCrawl, Visit
from pagekin.engine.settings.progress import Advance


async def crawl(
    visits: list[Visit], limits: Limits, archive: Archive, done: Advance, new_frontier: Callable[[], Frontier]
) -> None:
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
                    site = SiteCrawl(host, scope, entries, archive, new_frontier)
                    for visit in entries:
                        await site.run(visit)
                        done(1)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(limits.parallel, len(hosts))):
                group.create_task(take_hosts())
    except ExceptionGroup as errors:  # Such as a full disk.
        raise errors.exceptions[0] from None
