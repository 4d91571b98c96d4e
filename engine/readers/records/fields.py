"""Which field of a record is what: its markup, URL, id, and what HTTP said of it."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from pagekin.engine.pages.batch import WHOLE_RECORD

Path: TypeAlias = tuple[Any, ...]  # The keys that lead to a field.
Paths: TypeAlias = tuple[Path, ...]

# In order of preference. Letter case, spaces, hyphens and underscores do not count.
HTML_NAMES = (
    *("html", "raw_html", "html_content", "html_zlib", "page_source", "markup", "response.body", "body"),
    *("response_body", "http_response_body", "browser_html", "raw_content", "response.content.text"),
    "content",
)
RESPONSE_NAMES = ("response", "response.raw", "raw_response", "http_response")
URL_NAMES = (
    *("url", "request.endpoint", "request.url", "response.url", "page_url", "final_url", "uri", "target_uri"),
    *("warc_target_uri", "address", "link", "source_url", "loaded_url", "request_url"),
)
ID_NAMES = ("id", "record_id", "page_id", "doc_id", "warc_record_id", "_id")
TYPE_NAMES = ("content_type", "response.headers.content_type", "headers.content_type", "mime_type", "mime")
# Crawl4AI's `status_code` is that of the first hop, and the first name here that of the page.
STATUS_NAMES = (
    *("redirected_status_code", "http_status", "http_status_code", "status_code", "response_status"),
    *("response_code", "http_code", "fetch_status", "status"),
)
_HEADER_HOLDERS = ("response.headers", "response_headers", "headers", "header")
# Objects that describe the page itself, unlike an `author` or an `image` with its own `url`.
_ABOUT_THE_PAGE = {"metadata", "meta", "request", "response", "crawl", "page", "result", "data", "info"}
_DEEPEST_FIELD = 4
_STATUS = re.compile(r"\s*([1-5]\d\d)(?:\.0|\s.*)?", re.ASCII)


class Layout(NamedTuple):
    """Where records of one shape keep what. A role's fields are in order of preference."""

    html: Paths
    url: Paths
    id: Paths
    content_type: Paths
    status: Paths
    length: Paths  # The header Content-Length.
    range: Paths  # The header Content-Range.
    whole: Paths  # Every field at the top, if the whole record is asked for.
    kept: tuple[tuple[str, Path], ...]
    names: dict[str, None]
    known: int  # So many of `html` are known to be markup by their names; the rest have to show it.

    @property
    def roles(self) -> tuple[Paths, ...]:
        return self[:8]

    @property
    def paths(self) -> list[Path]:
        kept = (path for _, path in self.kept)
        return list(dict.fromkeys((*(path for role in self.roles for path in role), *kept)))

    def flattened(self) -> "Layout":
        """For records that have each path as a key."""
        roles: Any = (tuple((path,) for path in role) for role in self.roles)
        return Layout._make([*roles, tuple((name, (path,)) for name, path in self.kept), *self[9:]])


def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def name_of(path: Path) -> str:
    return ".".join(name_of(key) if type(key) is tuple else str(key) for key in path)


@lru_cache(maxsize=1024)
def layout_of(paths: Paths, overrides: tuple[str | None, ...], kept: tuple[str, ...]) -> Layout:
    """`overrides` are the user's names for the markup, the URL and the id."""
    exact: dict[str, Path] = {}
    loose: dict[str, Path] = {}
    for path in paths:
        exact.setdefault(name := name_of(path), path)
        loose.setdefault(plain_name(name), path)

    def find(names: Iterable[str]) -> Paths:
        found = (exact.get(name) or loose.get(plain_name(name)) for name in names)
        return tuple(dict.fromkeys(path for path in found if path))

    chosen_html, chosen_url, chosen_id = overrides
    known, guessed, holders = find([chosen_html] if chosen_html else HTML_NAMES), [], {p[:-1] for p in paths}
    if not chosen_html:
        guessed = [*RESPONSE_NAMES, *(name for name in _nested(loose, HTML_NAMES) if "request." not in name)]
    html = tuple(dict.fromkeys([*known, *(path for path in find(guessed) if path not in holders)]))
    beside = set(plain_name(name_of(html[0])).split(".")[:-1]) if html and not known else set()
    near, urls = _ABOUT_THE_PAGE | beside, [name for name in URL_NAMES if name.endswith(("url", "uri"))]
    return Layout(
        html,
        find([chosen_url] if chosen_url else [*URL_NAMES, *_nested(loose, urls, near)]),
        find([chosen_id] if chosen_id else [*ID_NAMES, *_nested(loose, ID_NAMES, beside)]),
        find([*TYPE_NAMES, *_nested(loose, TYPE_NAMES, beside)]),
        find([*STATUS_NAMES, *_nested(loose, STATUS_NAMES, near)]),
        find(f"{holder}.content_length" for holder in _HEADER_HOLDERS),
        find(f"{holder}.content_range" for holder in _HEADER_HOLDERS),
        tuple(path for path in paths if len(path) == 1) if WHOLE_RECORD in kept else (),
        tuple((name, path) for name in kept for path in find([name])),
        dict.fromkeys([*exact, *(name for name in overrides if name and find([name]))]),
        len(known),
    )


def _nested(
    present: Iterable[str], names: Iterable[str], within: Collection[str] | None = None
) -> Iterator[str]:
    """Those of the plain names `present` that are one of `names`, a level or two down."""
    dotted = [name for name in present if "." in name] if within is None or within else []
    for ending in (f".{plain_name(name)}" for name in names if dotted):
        for name in dotted:
            above = name.removesuffix(ending).split(".") if name.endswith(ending) else []
            if 0 < len(above) <= 2 and (within is None or all(part in within for part in above)):
                yield name


def unwrapped(value: Any) -> Any:
    """Scrapy's item loaders, and many APIs, put a lone value in a list."""
    return value[0] if type(value) is list and len(value) == 1 else value


def paths_of(record: Mapping[Any, Any], above: Path = ()) -> list[Path]:
    paths = []
    for key, value in record.items():
        paths.append((*above, key))
        if isinstance(value := unwrapped(value), dict) and len(above) < _DEEPEST_FIELD:
            paths += paths_of(value, (*above, key))
    return paths


def value_at(record: Any, path: Path) -> Any:
    for key in path:
        record = unwrapped(record)
        record = record.get(key) if isinstance(record, dict) else None
    return record


def as_http_status(value: Any) -> int | None:
    """404, from that or from "404 Not Found". A field named `status` may as well hold "done" or 1."""
    if type(value) is int:
        return value if 100 <= value < 600 else None
    match = _STATUS.fullmatch(str(unwrapped(value)))
    return int(match[1]) if match else None
