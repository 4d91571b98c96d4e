"""The posts that a page holds only as JSON, for its script to show."""

from typing import Any, NamedTuple

import numpy as np
import orjson

from pagekin.engine.document.declared import as_markup, text_of
from pagekin.engine.document.links import base_of
from pagekin.engine.document.tags import TAG
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.metadata.dates import DateReader

MOST_SHOWN = 400  # Letters of main text. A page with more shows its own posts.
LEAST_JSON = 200  # Bytes.
# Keys in small letters and without underscores, the likeliest first.
_BODIES = ("cooked", "bodyhtml", "contenthtml", "htmlbody", "messagehtml", "body", "content", "message")
_AUTHORS = ("username", "authorname", "author", "user", "creator")
_NAMES = ("username", "login", "displayname", "name")
_DATES = ("createdat", "created", "postedat", "publishedat", "date")


class Preloaded(NamedTuple):
    """The posts as a page of their own, and the first node, the author and the date of each."""

    document: Document
    posts: list[tuple[int, str, str]]


def preloaded_posts(document: Document) -> Preloaded | None:
    """Those of the list with the most text whose items have a body, an author and a date, and no title."""
    lists: list[list[tuple[str, str, str]]] = [[]]
    pending: list[Any] = _long_json(document)
    for value in pending:
        if isinstance(value, str) and len(value) >= LEAST_JSON and value[0] in "{[":
            pending.append(_parsed(value))  # It may be JSON within JSON.
        elif isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, list):
            lists.append([post for each in value if isinstance(each, dict) and (post := _post(each))])
            pending += value
    found = max(lists, key=lambda posts: sum(len(body) for _, _, body in posts))
    if not found:
        return None
    parts = [as_markup(body) for _, _, body in found]
    page = Document(b"".join(b"<article>%b</article>" % part for part in parts), base_of(document) or None)
    # Each is known by its place in the markup, as a post may leave tags open.
    places = np.cumsum([1, *(len(b"<article></article>") + len(part) for part in parts)])
    articles = np.flatnonzero(page.nodes["tag"] == TAG["article"])
    nodes = dict(zip(page.nodes["start"][articles].tolist(), articles.tolist(), strict=True))
    reader = DateReader("", document.url, b"")
    posts = zip(places.tolist(), found, strict=False)
    return Preloaded(
        page, [(nodes[at], name, reader.declared(date)) for at, (name, date, _) in posts if at in nodes]
    )


def _long_json(document: Document) -> list[str]:
    """The values of attributes and the scripts that start as JSON does."""
    attributes, nodes, markup = document.attributes, document.nodes, document.markup
    places = np.flatnonzero(attributes["stop"] - attributes["start"] >= LEAST_JSON).tolist()
    texts = [document.value_at(each) for each in places if markup[attributes["start"].item(each)] in b"{["]
    scripts = nodes[1:][
        (nodes["tag"][:-1] == TAG["script"]) & (nodes["stop"] - nodes["start"] >= LEAST_JSON)[1:]
    ]
    sources = (markup[start:stop].strip() for start, stop in scripts[["start", "stop"]].tolist())
    return texts + [each.decode(errors="replace") for each in sources if each.startswith((b"{", b"["))]


def _parsed(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None


def _post(item: dict[str, Any]) -> tuple[str, str, str] | None:
    body, author, date = (_first(item, keys) for keys in (_BODIES, _AUTHORS, _DATES))
    author = _first(author, _NAMES) if isinstance(author, dict) else author
    is_whole = all(isinstance(each, str) for each in (author, date, body))
    return (text_of(author), date, body) if is_whole and not item.get("title") else None


def _first(item: dict[str, Any], keys: tuple[str, ...]) -> Any:
    plain = {key.replace("_", "").lower(): value for key, value in item.items() if value}
    return next((plain[key] for key in keys if key in plain), None)
