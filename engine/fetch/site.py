"""Requests within one site. Every URL, and every hop of a redirect, passes the scope and robots.txt here."""

from collections.abc import Callable, Container

from httpx import URL
from protego import Protego

from pagekin.engine.fetch.client import HostBusy, HostClient, Missed, Reply, Unreachable
from pagekin.engine.fetch.limits import LONGEST_WAIT, MOST_REDIRECTS
from pagekin.engine.fetch.scope import Scope, scope_of, twin_of, web_url
from pagekin.engine.pages.addresses import parse_address
from pagekin.engine.settings.options import format_size

ROBOTS_SIZE = 512 << 10  # RFC 9309 asks crawlers to read at least 500 KiB.
FORBIDDEN = "forbidden by robots.txt"
ALREADY_SAVED = "already saved"
NOT_A_WEB_ADDRESS = "not a web address"


def start_urls(address: str) -> list[URL]:
    """The URLs to try in turn for an address. Without a scheme that is HTTPS, HTTP, then the twin's."""
    if (parts := parse_address(address)) is None:
        return []
    if parts.scheme:
        return [url] if (url := web_url(parts.url())) else []
    urls = [url for scheme in ("https", "http") if (url := web_url(parts.url(scheme)))]
    return urls + [twin for url in urls if (twin := twin_of(url))]


class SiteClient:
    def __init__(self, host: HostClient, scope: Scope) -> None:
        self._host = host
        self._scope = scope
        self._rules: dict[URL, Protego | Missed] = {}  # By the URL of each origin's robots.txt.

    async def first_that_answers(self, urls: list[URL]) -> URL:
        failures = []
        for url in urls:
            try:
                await self._rules_for(url)
                return url
            except Unreachable as failure:
                failures.append(failure)
        raise failures[0]

    async def get(self, url: URL, wanted: Callable[[str], bool], saved: Container[bytes] = ()) -> Reply:
        """A whole, successful reply. A path in `saved` is not asked for again."""
        most = self._host.limits.max_page_size
        for _ in range(MOST_REDIRECTS + 1):
            if url.raw_path in saved:
                raise Missed(ALREADY_SAVED)
            if not (await self._rules_for(url)).can_fetch(str(url), self._host.limits.user_agent):
                raise Missed(FORBIDDEN)
            reply = await self._host.get(url, most, wanted)
            if reply.response.has_redirect_location:
                url = self._redirect_of(reply)
            elif not reply.response.is_success:
                raise Missed(f"HTTP {reply.response.status_code}")
            elif reply.cut_short:
                raise Missed(f"larger than {format_size(most)}")
            else:
                return reply
        raise Missed("too many redirects")

    def _redirect_of(self, reply: Reply) -> URL:
        target = web_url(reply.response.headers["location"], reply.url)
        if target is None:
            raise Missed("redirects to something that is not a web address")
        if scope_of(target) != self._scope:
            raise Missed(f"redirects to another site, {target.netloc.decode()}")
        return target

    async def _rules_for(self, url: URL) -> Protego:
        robots = url.join("/robots.txt")
        if robots not in self._rules:
            try:
                self._rules[robots] = await self._read_rules(robots)
            except (Unreachable, HostBusy) as failure:
                self._rules[robots] = failure
            except Missed as failure:
                self._rules[robots] = Missed(f"robots.txt: {failure}")
        if isinstance(rules := self._rules[robots], Missed):
            raise rules
        return rules

    async def _read_rules(self, url: URL) -> Protego:
        """As in RFC 9309, a missing file allows everything, and one that cannot be read allows nothing."""
        for _ in range(MOST_REDIRECTS + 1):
            reply = await self._host.get(url, ROBOTS_SIZE, lambda content_type: True)
            if reply.response.is_server_error:
                raise Missed(f"HTTP {reply.response.status_code}")
            if not reply.response.has_redirect_location:
                return self._parse_rules(reply)
            url = self._redirect_of(reply)
        return Protego.parse("")  # The RFC counts endless redirects as a missing file.

    def _parse_rules(self, reply: Reply) -> Protego:
        body = (
            reply.body.rpartition(b"\n")[0] if reply.cut_short else reply.body
        )  # Half a rule is another rule.
        encoding = "utf-16" if body[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        rules = Protego.parse(body.decode(encoding, errors="replace"))
        agent = self._host.limits.user_agent
        rate = rules.request_rate(agent)
        delay = max(rules.crawl_delay(agent) or 0, rate.seconds / max(rate.requests, 1) if rate else 0)
        if delay > max(LONGEST_WAIT, self._host.limits.delay):
            raise Missed(f"asks for {delay:,.0f} s between requests")
        self._host.slow_to(delay)
        return rules
