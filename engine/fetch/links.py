"""The pages that a page links to."""

import re
from collections.abc import Mapping

from httpx import URL
from lxml import etree

from pagekin.engine.fetch.client import Reply
from pagekin.engine.fetch.scope import web_url
from pagekin.engine.readers.decoding.charsets import to_utf8

_SOURCES = {"a": "href", "area": "href", "frame": "src", "iframe": "src"}
_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_NOFOLLOW = re.compile(r"\b(nofollow|none)\b(?<!:none)(?<!: none)", re.IGNORECASE)
_NOT_A_PAGE = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|css|js|json|xml|rss|atom|txt|csv|pdf|rtf|docx?|xlsx?|pptx?"
    r"|od[tsp]|epub|zip|gz|tgz|bz2|xz|zst|7z|rar|tar|exe|msi|dmg|apk|iso|mp[34]|m4a|wav|ogg|avi|mov|webm|woff2?)$",
    re.IGNORECASE,
)


class _Collector:
    """A parser target: with no tree, there is no limit on depth."""

    def __init__(self) -> None:
        self.references: dict[str, None] = {}
        self.base: str | None = None
        self.follow = True

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in _SOURCES:
            if "nofollow" not in attributes.get("rel", "").lower():
                self.references[attributes.get(_SOURCES[tag], "")] = None
        elif tag == "base" and self.base is None:
            self.base = attributes.get("href")
        elif tag == "meta":
            content = attributes.get("content", "")
            if attributes.get("name", "").lower() == "robots" and _NOFOLLOW.search(content):
                self.follow = False
            if attributes.get("http-equiv", "").lower() == "refresh" and (target := _REFRESH.match(content)):
                self.references[target[1]] = None

    def close(self) -> None:
        pass


def links_of(reply: Reply) -> list[URL]:
    """In source order, without those marked `nofollow` or named like files."""
    if _NOFOLLOW.search(reply.response.headers.get("x-robots-tag", "")):
        return []
    found = _Collector()
    markup = to_utf8(reply.body, reply.content_type)
    etree.fromstring(markup, etree.HTMLParser(target=found, encoding="utf-8", huge_tree=True))
    base = web_url(found.base or "", reply.url) or reply.url
    urls = (web_url(reference, base) for reference in found.references if reference and found.follow)
    return [url for url in urls if url and not is_named_like_a_file(url.path)]


def is_named_like_a_file(path: str) -> bool:
    return bool(_NOT_A_PAGE.search(path))
