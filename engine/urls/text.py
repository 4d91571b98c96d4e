"""The one spelling of a URL that the classifiers read, so that how it was typed changes nothing."""

import unicodedata
from typing import NamedTuple
from urllib.parse import unquote

from pagekin.engine.pages.addresses import parse_address
from pagekin.engine.pages.hosts import site_name

NOT_A_URL = "not a URL"


class UrlText(NamedTuple):
    """In lower case and unescaped, with no scheme, port or leading `www.`."""

    host: str
    path: str
    query: str


def url_text(url: object) -> UrlText | None:
    address = parse_address(url)
    if address is None:
        return None
    _, host, _, path, query = address
    return UrlText(site_name(host), plain(path), query and plain(query))


def plain(text: str) -> str:
    if "%" not in text and text.isascii():
        return text.lower()
    # Escapes in a legacy charset stay distinct, as lone surrogates.
    return unicodedata.normalize("NFC", unquote(text, errors="surrogateescape").casefold())
