"""Fingerprints of URLs and hosts, by which the report finds the template of a page that it does not list.

A fingerprint is ten characters. Eight stand for the address however it is spelled, and two for its exact
spelling, as `http://` and `https://` may be different pages. `assets/lookup.js` makes the same ones.
"""

import re
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote_to_bytes
from zlib import crc32

import ada_url

from pagekin.engine.pages.addresses import without_credentials
from pagekin.engine.pages.batch import Rows
from pagekin.engine.pages.hosts import host_of, site_name

# A fragment is dropped, unless it is a script's route.
_ADDRESS = re.compile(
    r"(?:(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//)?(?:[^/?#]*@)?([^/?#]*?)\.?(:[0-9]+)?((?:[/?][^#]*)?(?:#[/!].*)?)(?:#.*)?",
    re.DOTALL,
)


def fingerprints(rows: Rows, chosen: Sequence[int]) -> str:
    """Those of the chosen rows' pages and hosts, end to end. A page with no URL goes by its id."""
    pages = dict.fromkeys(without_credentials(rows.urls[row] or rows.ids[row]).strip() for row in chosen)
    hosts = dict.fromkeys(filter(None, (host_of(rows.urls[row]) for row in chosen)))
    of_pages = (_fingerprint(_plain_address(page), page) for page in pages)
    return "".join([*of_pages, *(_fingerprint(_bytes("@" + _plain_host(host)), host) for host in hosts)])


def _plain_address(url: str) -> bytes:
    """With no scheme, user, `www.`, usual port, escapes, capitals or slash at the end."""
    match = _ADDRESS.fullmatch(url)
    assert match
    port = match[2] if match[2] not in (None, ":80", ":443") else ""
    return unquote_to_bytes(_bytes(_plain_host(match[1]) + port + match[3])).lower().rstrip(b"/")


@lru_cache(maxsize=1 << 12)
def _plain_host(host: str) -> str:
    """In ASCII, as a browser's script cannot decode an international name."""
    return _in_ascii(site_name(_in_ascii(host)))


def _in_ascii(host: str) -> str:
    if not host.isascii():
        with suppress(ValueError):
            host = ada_url.URL(f"http://{host}/").hostname
    return host.lower()


def _fingerprint(plain: bytes, exact: str) -> str:
    """By CRC-32, which is quick here and a few lines in a browser. Run backwards too, it gives 48 bits."""
    bits = crc32(plain) << 32 | crc32(plain[::-1]) & 0xFFFF0000 | crc32(_bytes(exact)) & 0xFFFF
    return b64encode(bits.to_bytes(8))[:10].decode()


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
