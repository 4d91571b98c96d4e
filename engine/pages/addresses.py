"""URLs as people type them: no scheme, stray spaces, upper case, escapes, international domains.

Ada reads the host. It would refuse the slips around it, and rewrite a path such as `/a/../b`.
"""

import re
import unicodedata
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import quote, unquote

from pagekin.engine.settings.redaction import USER_INFO

_DEFAULT_PORTS = {"http": 80, "https": 443, "ftp": 21}
# Most URLs need no repair, and this one match is all that they cost.
_TIDY = re.compile(
    r"(https?)://((?:[a-z0-9][a-z0-9-]{0,62}\.){1,8}[a-z]{2,24})"
    r"(/[!$&-;=@-\[\]_a-z~]*)?(?:\?([!$&-;=?-\[\]_a-z~]*))?"
)
_SCHEME = re.compile(
    r"(https?|ftp)\s*(?::\s*[/\\]+|//)\s*|([a-z][a-z0-9+-]*)://|//", re.IGNORECASE | re.ASCII
)
_PARTS = re.compile(r"([^/\\?#]*)([^?#]*)(?:\?([^#]*))?")
_AUTHORITY = re.compile(r"(.*@)?(\[[^\]]*\]|[^:]*)(?::([0-9]{0,5}))?")
_NAME = re.compile(r"(?:[a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z0-9_][a-z0-9_-]{0,62}")
_TOP_LEVEL = re.compile(r"[a-z]{2,}|xn--.+")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
_CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})?")
_WRAPPERS = {"<": ">", '"': '"', "'": "'", "“": "”", "‘": "’", "«": "»", "(": ")"}
_BETWEEN_URLS = re.compile(r"[\s,;|]+")
_ANNOUNCED = re.compile(r"""[<"']?(?:https?://|www\.)""", re.IGNORECASE)
_CREDENTIALS = re.compile(
    r"""([\s<"']*(?:(?:https?|ftp):[/\\]+|(?:[a-z][a-z0-9+.:-]*:)?//))"""
    + USER_INFO.format("")
    + r"|(?!mailto:)[^\s/:@]+:[^\s/]+@(?=[\w.:-]+/)",  # With no scheme, only a path shows it to be a URL.
    re.IGNORECASE,
)
# With no scheme, `index.html` is a file's name. None of these is a top-level domain.
_FILE_ENDINGS = re.compile(
    r"s?html?|php|aspx?|jsp|pdf|txt|[ct]sv|xlsx?|docx?|xml|jsonl?|js|css|jpe?g|png|gif"
)


class Address(NamedTuple):
    """A URL's parts in one ASCII spelling, without its user name, password and fragment."""

    scheme: str  # Empty when none was typed.
    host: str  # In lower case, with international names as Punycode and IPv6 in brackets.
    port: int | None  # None for the scheme's own.
    path: str  # Starts with a slash, and keeps its case.
    query: str

    def url(self, default_scheme: str = "https") -> str:
        port = "" if self.port is None else f":{self.port}"
        return (
            f"{self.scheme or default_scheme}://{self.host}{port}{self.path}{self.query and '?'}{self.query}"
        )


def clean_url(text: object, default_scheme: str = "https") -> str | None:
    """The URL as a browser would ask for it, or None if `text` is no URL."""
    address = parse_address(text)
    return None if address is None else address.url(default_scheme)


def without_credentials(url: str) -> str:
    """The URL without its user name and password, and otherwise as it is. Any other text is unchanged."""
    found = _CREDENTIALS.match(url) if "@" in url else None
    return (found[1] or "") + url[found.end() :] if found else url


def group_name(value: str) -> str:
    """A value of `group_by`, as it is compared and shown. Two users of one URL are two groups.

    The password plays no part, since it could be guessed from any digest of it.
    """
    if "@" not in value or not (found := _CREDENTIALS.match(value)):
        return value
    user = value[len(found[1] or "") : found.end() - 1].partition(":")[0]
    digest = blake2b(user.encode(errors="replace"), digest_size=6).hexdigest()
    return f"{without_credentials(value)} (user {digest})"


def is_url(text: object) -> bool:
    return parse_address(text) is not None


def urls_in(text: str) -> list[str]:
    """The URLs of a cell or a line that lists several. Any other text comes back whole."""
    if not _BETWEEN_URLS.search(text):
        return [text]
    urls: list[str] = []
    gaps = ["", *_BETWEEN_URLS.findall(text)]
    for gap, piece in zip(gaps, _BETWEEN_URLS.split(text), strict=True):
        if not urls or not urls[-1] or _starts_another(urls[-1], gap, piece):
            urls.append(piece)
        elif piece:
            urls[-1] += gap + piece
    urls = [url for url in urls if url]
    return urls if len(urls) > 1 and all(map(is_url, urls)) else [text]


def _starts_another(before: str, gap: str, piece: str) -> bool:
    """Paths and queries hold commas and spaces too, and a query may hold a list of URLs."""
    spaced, announced = gap.strip() != gap, _ANNOUNCED.match(piece)
    place, in_query, query = before[:2000].replace("://", "", 1).partition("?")
    if in_query and not spaced and (not announced or re.search("http|www", query)):
        return False
    # After a path, `Report.pptx` is the rest of a file's name.
    plain = announced or "/" not in place.rstrip("/") or "/" in piece or (spaced and gap.strip())
    return bool(plain or piece.endswith((".com", ".org", ".net", ".edu", ".gov"))) and is_url(piece)


def parse_address(text: object) -> Address | None:
    """The parts of a URL of any scheme that names a host, or None if `text` is no such URL."""
    if not isinstance(text, str):
        return None
    if tidy := _TIDY.fullmatch(text):
        return Address(tidy[1], tidy[2], None, tidy[3] or "/", tidy[4] or "")
    text = _unwrapped(text)
    start = _SCHEME.match(text)
    scheme = (start[1] or start[2] or "").lower() if start else ""
    parts = _PARTS.match(text, start.end() if start else 0)
    authority = parts and _AUTHORITY.fullmatch(parts[1].rstrip())
    if not parts or not authority or _CONTROL.search(text):
        return None
    if authority[1] and not scheme:  # An e-mail address.
        return None
    port = int(authority[3]) if authority[3] else None
    host = _host(authority[2], declared=bool(scheme))
    if host is None or (port or 0) > 65535:
        return None
    port = None if port == _DEFAULT_PORTS.get(scheme) else port
    return Address(scheme, host, port, _escaped(parts[2].replace("\\", "/")) or "/", _escaped(parts[3] or ""))


def _unwrapped(text: str) -> str:
    text = _INVISIBLE.sub("", text).strip()
    if len(text) > 2 and _WRAPPERS.get(text[0]) == text[-1]:
        text = text[1:-1].strip()
    if text[:1] in "ｈＨ":  # Typed in full-width letters.
        text = unicodedata.normalize("NFKC", text)
    return unquote(text) if text[:14].lower().startswith(("http%3a%2f%2f", "https%3a%2f%2f")) else text


def _host(typed: str, declared: bool) -> str | None:
    """With no scheme to declare it a URL, a name must look like one on the public internet."""
    import ada_url

    try:
        url = ada_url.URL(f"http://{typed}/")
    except ValueError:
        return None
    host = url.hostname.removesuffix(".")
    if url.host_type != ada_url.HostType.DEFAULT:  # A browser takes even `3.14` for an IP address.
        return host if host.startswith("[") or typed.rstrip(".").count(".") == 3 else None
    if len(host) > 253 or not _NAME.fullmatch(host):
        return None
    ending = host.rpartition(".")[2]
    public = "." in host and _TOP_LEVEL.fullmatch(ending) and not _FILE_ENDINGS.fullmatch(ending)
    return host if declared or public or host == "localhost" else None


def _escaped(text: str) -> str:
    """Escapes what must be escaped, and no more (RFC 3986, section 6.2.2)."""
    if "%" in text:
        text = _ESCAPE.sub(_tidy_escape, text)
    return quote(text, safe="%/?:@!$&'()*+,;=[]")


def _tidy_escape(match: re.Match[str]) -> str:
    return "%25" if match[1] is None else quote(bytes.fromhex(match[1]), safe="")
