"""Which URLs belong to a site."""

import re
from typing import NamedTuple

from httpx import URL, InvalidURL

from pagekin.engine.pages.hosts import site_name

_WEB_PORTS = (None, 80, 443)
_ADDRESS = re.compile(r"[\d.]+|.*:.*|(.*\.)?localhost")
_LINE_BREAKS = re.compile(r"[\t\r\n]")


class Scope(NamedTuple):
    """What the URLs of one site have in common, over HTTP or HTTPS and with or without `www.`."""

    host: str
    port: int | None  # None for the two usual ones.


def scope_of(url: URL) -> Scope:
    host = url.raw_host.decode().lower().rstrip(".")
    bare = site_name(host)
    return Scope(bare if _has_twin(bare) else host, None if url.port in _WEB_PORTS else url.port)


def twin_of(url: URL) -> URL | None:
    """The same URL with `www.` added or removed. An IP address or a one-word host has none."""
    if not _has_twin(scope_of(url).host):
        return None
    first, _, rest = (host := url.raw_host.decode().rstrip(".")).partition(".")
    return url.copy_with(host=rest if first == "www" else f"www.{host}")


def _has_twin(bare: str) -> bool:
    return "." in bare and not _ADDRESS.fullmatch(bare)


def web_url(reference: str, base: URL | None = None) -> URL | None:
    """An absolute HTTP or HTTPS URL with no fragment and no credentials, or None if there is none."""
    path, mark, query = _LINE_BREAKS.sub("", reference.strip()).partition("#")[0].partition("?")
    reference = path.replace("\\", "/") + mark + query  # As browsers read it.
    try:
        url = base.join(reference) if base else URL(reference)
        if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 80) < 1 << 16:
            return None
        return url.copy_with(userinfo=b"", raw_path=url.raw_path)
    except (InvalidURL, ValueError):
        return None
