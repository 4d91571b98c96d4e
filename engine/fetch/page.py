"""Downloading a single page, under the same rules as a crawl."""

from typing import NamedTuple

from pagekin.engine.fetch.client import Missed, Reply, host_client, run_to_end
from pagekin.engine.fetch.limits import Limits
from pagekin.engine.fetch.scope import scope_of
from pagekin.engine.fetch.site import NOT_A_WEB_ADDRESS, SiteClient, start_urls
from pagekin.engine.settings.errors import PagekinError


class Page(NamedTuple):
    url: str  # After any redirects.
    body: bytes
    content_type: str


def fetch_page(url: str, limits: Limits | None = None) -> Page:
    """Raises `PagekinError`, with the reason, when the URL gives no page."""
    try:
        reply = run_to_end(_download(url, limits or Limits()))
    except Missed as reason:
        raise PagekinError(f"cannot fetch {url}: {reason}") from None
    return Page(str(reply.url), reply.body, reply.content_type)


async def _download(address: str, limits: Limits) -> Reply:
    if not (urls := start_urls(address)):
        raise Missed(NOT_A_WEB_ADDRESS)
    async with host_client(limits) as host:
        site = SiteClient(host, scope_of(urls[0]))
        return await site.get(await site.first_that_answers(urls), lambda content_type: limits.max_page_size)
