"""Requests within one site. Every URL, and every hop of a redirect, passes the scope and robots.txt here."""

from collections.abc import Callable, Container

from httpx import URL

from pagekin.engine.fetch.client import HostBusy, HostClient, Missed, MostBytes, Reply, Unreachable
from pagekin.engine.fetch.elsewhere import Elsewhere
from pagekin.engine.fetch.limits import LONGEST_WAIT, MOST_REDIRECTS
from pagekin.engine.fetch.robots import Rules
from pagekin.engine.fetch.scope import Scope, scope_of, twin_of, web_url
from pagekin.engine.pages.addresses import parse_address
from pagekin.engine.settings.options import format_size

ROBOTS_SIZE = 512 << 10  # RFC 9309 asks crawlers to read at least 500 KiB.
FORBIDDEN = "forbidden by robots.txt"
ALREADY_SAVED = "already saved"
NOT_A_WEB_ADDRESS = "not a web address"


class AlreadySaved(Missed):
    def __init__(self, path: bytes) -> None:
        super().__init__(ALREADY_SAVED)
        self.path = path


def start_urls(address: str) -> list[URL]:
    """The URLs to try in turn for an address. Without a scheme that is HTTPS, HTTP, then the twin's."""
    if (parts := parse_address(address)) is None:
        return []
    if parts.scheme:
        return [url] if (url := web_url(parts.url())) else []
    urls = [url for scheme in ("https", "http") if (url := web_url(parts.url(scheme)))]
    return urls + [twin for url in urls if (twin := twin_of(url))]


class SiteClient:
    """`earlier` gives a page that an earlier run saved, which is not asked for again."""

    def __init__(
        self, host: HostClient, scope: Scope, earlier: Callable[[URL], Reply | None] = lambda url: None
    ) -> None:
        self._earlier = earlier
        self._host = host
        self._scope = scope
        self._rules: dict[URL, Rules | Missed] = {}  # By the URL of each origin's robots.txt.

    async def first_that_answers(self, urls: list[URL]) -> URL:
        if self._earlier(urls[0]):
            return urls[0]
        failures = []
        for url in urls:
            try:
                await self._rules_for(url)
                return url
            except Unreachable as failure:
                failures.append(failure)
        raise failures[0]

    async def get(self, url: URL, most: MostBytes, saved: Container[bytes] = ()) -> Reply:
        """A whole, successful reply. A path in `saved` is not asked for again."""
        for _ in range(MOST_REDIRECTS + 1):
            if url.raw_path in saved:
                raise AlreadySaved(url.raw_path)
            page = self._earlier(url)
            if not await self._may_use(url, is_saved=page is not None):
                raise Missed(FORBIDDEN)
            if page:
                return page
            reply = await self._host.get(url, most)
            if reply.response.has_redirect_location:
                url = _redirect_of(reply)
                if scope_of(url) != self._scope:
                    raise Missed(f"redirects to another site, {url.netloc.decode()}")
            elif not reply.response.is_success:
                raise Missed(f"HTTP {reply.response.status_code}")
            elif reply.cut_short:
                raise Missed(f"larger than {format_size(len(reply.body))}")
            else:
                return reply
        raise Missed("too many redirects")

    async def named_sitemaps(self, url: URL) -> list[str]:
        return (await self._rules_for(url)).sitemaps

    async def _may_use(self, url: URL, is_saved: bool) -> bool:
        try:
            return (await self._rules_for(url)).allow(str(url))
        except Missed:
            if is_saved:  # It still counts when its site no longer answers.
                return True
            raise

    async def _rules_for(self, url: URL) -> Rules:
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

    async def _read_rules(self, url: URL) -> Rules:
        """As in RFC 9309, a missing file allows everything, and one that cannot be read allows nothing."""
        reply, has_left = None, False
        async with Elsewhere(self._host.limits) as elsewhere:
            for _ in range(MOST_REDIRECTS + 1):
                has_left = has_left or scope_of(url) != self._scope
                if reply and has_left:
                    reply = await elsewhere.get(url, ROBOTS_SIZE, reply)
                else:
                    reply = await self._host.get(url, lambda content_type: ROBOTS_SIZE)
                if reply.response.is_server_error:
                    raise Missed(f"HTTP {reply.response.status_code}")
                if not reply.response.has_redirect_location:
                    return self._parse_rules(reply)
                url = _redirect_of(reply)
        return Rules("", self._host.limits.user_agent)  # The RFC counts endless redirects as a missing file.

    def _parse_rules(self, reply: Reply) -> Rules:
        encoding = "utf-16" if reply.body[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        text = reply.body.decode(encoding, errors="replace")
        if reply.cut_short:  # Half a rule is another rule.
            text = text[: max(text.rfind("\n"), text.rfind("\r"), 0)]
        rules = Rules(text, self._host.limits.user_agent)
        if rules.delay > max(LONGEST_WAIT, self._host.limits.delay):
            raise Missed(f"asks for {rules.delay:,.0f} s between requests")
        self._host.slow_to(rules.delay)
        return rules


def _redirect_of(reply: Reply) -> URL:
    target = web_url(reply.response.headers["location"], reply.url)
    if target is None:
        raise Missed("redirects to something that is not a web address")
    return target
