"""The one spelling of a URL that the classifiers read, so that how it was typed changes nothing."""

import unicodedata
from typing import NamedTuple
from urllib.parse import unquote

from pagekin.engine.pages.addresses import parse_address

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
    if "xn--" in host:
        host = ".".join(map(_own_letters, host.split(".")))
    return UrlText(host.removeprefix("www."), plain(path), query and plain(query))


def plain(text: str) -> str:
    if "%" not in text and text.isascii():
        return text.lower()
    # Escapes in a legacy charset stay distinct, as lone surrogates.
    return unicodedata.normalize("NFC", unquote(text, errors="surrogateescape").casefold())


def _own_letters(label: str) -> str:
    try:
        return label[4:].encode().decode("punycode") if label.startswith("xn--") else label
    except UnicodeError:
        return label
