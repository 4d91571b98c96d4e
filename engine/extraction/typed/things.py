"""The things of one type of schema.org that a page declares, with a column for each property."""

from collections.abc import Iterable
from typing import Any

from pagekin.engine.document.declared import (
    Thing,
    as_markup,
    json_ld,
    listed,
    may_declare,
    microdata,
    text_of,
    things_in,
    type_words,
    types_of,
)
from pagekin.engine.document.links import absolute
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import one_line

RECENT = 8  # The rows among which a copy is sought.
MOST_LEVELS = 3  # Of things within things.
# The kinds that sites declare in place of a wider type. Most others end in its name, as `MusicEvent` does.
_NARROWER = {
    "article": "BlogPosting LiveBlogPosting Report",
    "product": "ProductGroup ProductModel Vehicle Car",
    "event": "Festival Hackathon",
    "organization": "Corporation NGO LocalBusiness Store Restaurant",
    "localbusiness": "Store Restaurant Hotel",
}
_ADDRESSES = frozenset(("url", "image", "logo", "thumbnailUrl", "contentUrl", "embedUrl", "sameAs"))
_STANDING_FOR = ("text", "name", "url", "contentUrl", "@value")


class Type:
    """A type's name in any case, which its narrower types also answer to."""

    def __init__(self, name: str) -> None:
        self._name = name.lower()
        self._narrower = _NARROWER.get(self._name, "").split()
        self._words = type_words([name, *self._narrower])

    def __contains__(self, kind: object) -> bool:
        start = len(str(kind)) - len(self._name)
        is_named = str(kind).lower().endswith(self._name) and (not start or str(kind)[start].isupper())
        return is_named or kind in self._narrower

    def is_declared_in(self, markup: bytes) -> bool:
        return may_declare(markup, self._words)


def read_things(document: Document, kind: Type) -> list[dict[str, Any]]:
    """A value is text, or a list of texts where the page gives several."""
    graph = json_ld(document)
    named = {
        thing["@id"]: thing
        for thing in things_in(graph)
        if isinstance(thing.get("@id"), str) and len(thing) > 2
    }
    rows: list[dict[str, Any]] = []
    for source in (graph, microdata(document)):
        earlier = {str(row.get("name")): row for row in rows}
        for thing in things_in(source, kind):
            row = _flat(document, thing, named, 0)
            # A page may declare one thing in both ways, and a review names the thing that it is of.
            same = earlier.get(str(row.get("name")))
            is_mention = (
                rows and row.keys() <= {"name", "url", "image"} and row.get("name") == rows[0].get("name")
            )
            if same is not None:
                same |= {name: value for name, value in row.items() if name not in same}
            elif row and not is_mention and row not in rows[-RECENT:]:
                rows.append(row)
    return rows


def _flat(document: Document, thing: Thing, named: dict[str, Thing], level: int) -> dict[str, Any]:
    """A thing within it gives its text or its name under the property, and the rest as `property.other`."""
    row: dict[str, list[str]] = {}
    for key, values in thing.items():
        for value in () if key.startswith("@") and key != "@value" else _items(values):
            if not isinstance(value, dict):
                text = plain_text(value)
                row.setdefault(key, []).append(
                    absolute(document, text) if text and key in _ADDRESSES else text
                )
            elif level < MOST_LEVELS:
                is_reference = len(value) < 3 and key not in ("isPartOf", "mainEntityOfPage")
                whole = (named.get(str(value.get("@id")), {}) if is_reference else {}) | value
                if "ImageObject" in types_of(whole):
                    whole = {"url": whole.get("url") or whole.get("contentUrl")}
                inner = _flat(document, whole, named, level + 1)
                own = next((name for name in _STANDING_FOR if name in inner), None)
                for name, found in inner.items():
                    row.setdefault(key if name == own else f"{key}.{name}", []).extend(listed(found))
    return {name: texts if len(texts) > 1 else texts[0] for name, texts in row.items() if any(texts)}


def _items(value: Any) -> Iterable[Any]:
    """The values of a property. A list or a section of steps stands for what it holds."""
    pending = listed(value)[::-1]
    while pending:
        each = pending.pop()
        if isinstance(each, dict) and "itemListElement" in each:
            each = listed(each["itemListElement"])
        if isinstance(each, list):
            pending += each[::-1]
        elif each is not None:
            yield each


def plain_text(value: Any) -> str:
    """A declared text on one line, without the markup that sites leave in it."""
    text = str(value).lower() if isinstance(value, bool) else text_of(value)
    if "<" not in text:
        return text
    part = Document(as_markup(text))
    return " ".join(one_line(part, part.body).split())
