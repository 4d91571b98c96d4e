"""Sitemaps, in the forms that sitemaps.org allows: XML, an index, a feed or text, perhaps in gzip."""

import asyncio
import gzip
import io
import re
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter, deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from httpx import URL
from lxml import etree

from pagekin.engine.fetch.client import HostBusy, Missed, Reply
from pagekin.engine.fetch.links import is_named_like_a_file
from pagekin.engine.fetch.scope import Scope, scope_of, web_url
from pagekin.engine.fetch.site import SiteClient
from pagekin.engine.settings.options import format_size
from pagekin.engine.templates.url_patterns import in_turns_by_series

MOST_BYTES, MOST_URLS = 50 << 20, 50_000  # The protocol's limits for one file, unpacked.
_MEDIA_TYPE = re.compile(r"(?:text|application)/(?:(?:\w+\+)?xml|plain|(?:x-)?gzip)\b", re.IGNORECASE)
_XML = re.compile(
    r"\s*(?:(?><!--.*?-->|<[?!][^>]*>)\s*)*<(?:\w+:)?(?:urlset|sitemapindex|rss|feed)[\s/>]", re.DOTALL
)
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_TEXT = re.compile(r"\s*https?://\S+\s*?(?:[\r\n]|$)")
_ORIGIN = re.compile(r"https?://[^/?#\\]*(?=/)", re.IGNORECASE)
_LONE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#x?[0-9a-fA-F]+);)")
_ESCAPED_AMPERSAND = re.compile("&(?:amp|#38);")  # Escaped twice, in CDATA, or in an attribute.
_PAGES, _SITEMAPS = (["url", "loc"], ["item", "link"]), ["sitemap", "loc"]


class Sitemap(NamedTuple):
    pages: list[str]
    sitemaps: list[str]


def may_be_sitemap(url: URL, content_type: str) -> bool:
    return bool(_MEDIA_TYPE.match(content_type)) or url.path.endswith((".xml", ".xml.gz", ".txt.gz"))


def sitemap_in(body: bytes) -> Sitemap | None:
    """None for anything else. One with too many URLs gives one more than the limit."""
    if body.startswith(b"\x1f\x8b"):
        body = _unpacked(body)
    if body.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) and len(body) <= MOST_BYTES:
        body = _DECLARATION.sub("", body.decode("utf-16", "replace"), 1).encode()
    head = body[:4096].decode("utf-8-sig", "replace")
    if not (is_xml := _XML.match(head)) and not _TEXT.match(head):
        return None
    if len(body) > MOST_BYTES:
        raise Missed(f"larger than {format_size(MOST_BYTES)}")
    if not is_xml:
        return Sitemap(body.decode("utf-8-sig", "replace").split(maxsplit=MOST_URLS + 1)[: MOST_URLS + 1], [])
    found = _Collector()
    parser = etree.XMLParser(target=found, recover=True, resolve_entities=False, no_network=True)
    with suppress(etree.XMLSyntaxError):  # What came before the damage stands.
        etree.fromstring(_LONE_AMPERSAND.sub(b"&amp;", body[body.index(b"<") :]), parser)
    return found.sitemap


def _unpacked(packed: bytes) -> bytes:
    """Of all its gzip members, up to any damage, and to a little past the limit."""
    body = bytearray()
    with suppress(OSError, EOFError, zlib.error), gzip.open(io.BytesIO(packed)) as file:
        while len(body) <= MOST_BYTES and (part := file.read1()):
            body += part
    return bytes(body)


class _Collector:
    """A parser target, so that no tree is held."""

    def __init__(self) -> None:
        self.sitemap = Sitemap([], [])
        self._open: list[str] = []
        self._text: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._open.append(tag.rpartition("}")[2])
        self._text = []
        if self._open[-2:] == ["entry", "link"] and attributes.get("rel", "alternate") == "alternate":
            self._add(self.sitemap.pages, attributes.get("href", ""))

    def data(self, text: str) -> None:
        self._text.append(text)

    def end(self, tag: str) -> None:
        if (path := self._open[-2:]) in _PAGES or path == _SITEMAPS:
            self._add(self.sitemap.sitemaps if path == _SITEMAPS else self.sitemap.pages, "".join(self._text))
        del self._open[-1:]

    def close(self) -> None:
        pass

    def _add(self, urls: list[str], url: str) -> None:
        if url.strip() and len(urls) <= MOST_URLS:
            urls.append(_ESCAPED_AMPERSAND.sub("&", url.strip()))


class Sitemaps:
    """Reads one site's sitemaps, at most `most` files. `missed` counts what went wrong, by reason."""

    def __init__(
        self, client: SiteClient, scope: Scope, most: int, missed: Counter[str], varied: bool
    ) -> None:
        self._client, self._scope, self._left, self._missed, self._varied = (
            client,
            scope,
            most,
            missed,
            varied,
        )
        self._waiting: deque[URL] = deque()
        self._known: set[bytes] = set()
        self._guess: URL | None = None
        self._in_scope: dict[str, bool] = {}

    async def look_for(self, start: URL) -> None:
        """Those that robots.txt names, or else the usual one."""
        self._add(await self._client.named_sitemaps(start), start)
        if not self._known:
            self._guess = start.join("/sitemap.xml")
            self._add([str(self._guess)], start)

    async def next_pages(self) -> list[str] | None:
        """The pages of the next file, or None if there is none."""
        if self._waiting and not self._left:
            self._missed["sitemaps left unread"] += len(self._waiting)
            self._waiting.clear()
        if not self._waiting:
            return None
        url, self._left = self._waiting.popleft(), self._left - 1
        try:
            reply = await self._client.get(url, lambda content_type: MOST_BYTES)
            if (sitemap := await asyncio.to_thread(sitemap_in, reply.body)) is None:
                raise Missed("not a sitemap")
        except HostBusy:
            raise
        except Missed as reason:
            if url != self._guess or not str(reason).startswith(("HTTP 4", "not a", "forbidden")):
                self._missed[f"sitemap: {reason}"] += 1
            return []
        return self.pages_of(reply, sitemap)

    def pages_of(self, reply: Reply, sitemap: Sitemap) -> list[str]:
        """Those within the site. The sitemaps that it names wait their turn."""
        self._known.add(reply.url.raw_path)
        if max(map(len, sitemap)) > MOST_URLS:
            self._missed[f"sitemap: read only to URL {MOST_URLS:,}"] += 1
        self._add(sitemap.sitemaps[:MOST_URLS], reply.url)
        urls = self._within_site(sitemap.pages[:MOST_URLS], reply.url, "sitemap: URLs of another site")
        return [url for url in urls if not is_named_like_a_file(url.partition("?")[0])]

    def _add(self, references: Iterable[str], base: URL) -> None:
        texts = self._within_site(references, base, "sitemaps on another site")
        # A site's types of page often have a series of sitemaps each.
        for text in in_turns_by_series(texts) if self._varied else texts:
            if (url := web_url(text)) and url.raw_path not in self._known:
                self._known.add(url.raw_path)
                self._waiting.append(url)

    def _within_site(self, references: Iterable[str], base: URL, reason: str) -> list[str]:
        """As text, with each origin parsed once: parsing every URL of a large site would take minutes."""
        urls = []
        for text in references:
            if not _ORIGIN.match(text):
                text = str(web_url(text, base) or "")
            origin = found[0] if (found := _ORIGIN.match(text)) else text
            if origin not in self._in_scope:
                self._in_scope[origin] = (url := web_url(origin)) is not None and scope_of(url) == self._scope
            if self._in_scope[origin]:
                urls.append(text)
            else:
                self._missed[reason] += 1
        return urls
