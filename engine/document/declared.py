"""What a page declares for machines: JSON-LD, microdata, RDFa, and `<meta>` with Open Graph.

Nothing is read until it is asked for. Microdata and RDFa come out in the shape of JSON-LD.
"""

import html
import json
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import orjson

from pagekin.engine.document.links import absolute, image_address
from pagekin.engine.document.nodes import Record, attribute_of
from pagekin.engine.document.tags import TAG, keys_of
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import one_line
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, WORD, lower_word, seeker, word_at, word_of
from pagekin.engine.encoding.scanner.walking import find_text
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import brief_kernel, inline, loop_kernel

Thing: TypeAlias = dict[str, Any]

NODE_KEY = "@node"  # In a thing from microdata or RDFa, its element.
SCRIPTS_EXPECTED = 256
MOST_NESTED = 16  # Texts of properties within one another. Deeper ones are tags that were left open.
TYPE_BYTES = 160  # From a key to the end of the names of its types.
_SCRIPT, _META = TAG["script"], TAG["meta"]
_TYPE, _PROPERTY, _NAME, _ITEMPROP, _HTTP_EQUIV = keys_of("type property name itemprop http-equiv")
_ITEMSCOPE, _ITEMTYPE, _TYPEOF_KEY = keys_of("itemscope itemtype typeof")
_LD_JSON = word_of(b"ld+json") + ORIGIN
_AT_TYPE, _M_TYPE, _TYPEOF = map(word_of, (b"@type", b"mtype", b"typeof="))
_seek_y = seeker(b"yY")
_WRAPPING = re.compile(r"^(?:\s|/\*|\*/|//|<!--|<!\[CDATA\[)+")
_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[}\]])', re.DOTALL)
_LOOSE = json.JSONDecoder(strict=False)
_ADDRESSED = {"a": "href", "area": "href", "link": "href", "object": "data"}
_ADDRESSED |= dict.fromkeys(("audio", "embed", "iframe", "source", "track", "video"), "src")
_VALUED = {"time": "datetime", "data": "value", "meter": "value", "input": "value"}
_NAMED_BY_TEXT = frozenset(("author", "brand", "category", "creator", "headline", "name", "title"))
_MARKUP = re.compile(r"</(?:p|div|li|h[1-6]|span|a|b|i|strong|em|td)>|<(?:br|p)\s*/?>", re.IGNORECASE)


@inline
def meta_name(node: Record, attributes: Array) -> tuple[int, int]:
    """Where the name of a `<meta>` is, in whichever attribute the page has put it."""
    start = stop = ORIGIN
    for place in range(node["attributes"], node["attributes_stop"]):
        key = attributes[place]["key"]
        if key == _PROPERTY or (start == stop and (key == _NAME) | (key == _ITEMPROP) | (key == _HTTP_EQUIV)):
            start, stop = attributes[place]["start"] + ORIGIN, attributes[place]["stop"] + ORIGIN
    return start, stop


@brief_kernel
def _find_scripts(page: Bytes, nodes: Array, attributes: Array, spans: Array) -> int:
    count = 0
    for node in range(len(nodes) - 1):
        if nodes[node]["tag"] == _SCRIPT and nodes[node]["end"] > node + 1 and count < len(spans):
            start, stop = attribute_of(nodes[node], attributes, _TYPE)
            if find_text(page, start, stop, _LD_JSON) < stop:
                spans[count, 0], spans[count, 1] = nodes[node + 1]["start"], nodes[node + 1]["stop"]
                count += 1
    return count


def scripts_of(document: Document) -> list[list[int]]:
    """Where each text of JSON-LD starts and stops."""
    found: list[list[int]] | None = document.declared.get("scripts")
    if found is None:
        spans = np.empty((SCRIPTS_EXPECTED, 2), np.int32)
        while (count := _find_scripts(document.page, document.nodes, document.attributes, spans)) == len(
            spans
        ):
            spans = np.empty((count * 16, 2), np.int32)
        found = document.declared["scripts"] = spans[:count].tolist() if count else []
    return found


def json_ld(document: Document, mentioning: Sequence[bytes] = (b"",)) -> list[Any]:
    """The value of each script that holds one of these words. The others are not parsed."""
    values = []
    for start, stop in scripts_of(document):
        for word in mentioning:
            if document.markup.find(word, start, stop) >= 0:
                if start not in document.declared:
                    document.declared[start] = _parsed(document.markup[start:stop])
                values.append(document.declared[start])
                break
    return values


def _parsed(source: bytes) -> Any:
    try:
        return orjson.loads(source)
    except orjson.JSONDecodeError:
        # Sites wrap it in comments, break lines within strings, and leave a last comma or semicolon.
        text = _WRAPPING.sub("", source.decode(errors="replace"))
    text = html.unescape(text) if '"' not in text else text  # All of it was escaped.
    try:
        value = _LOOSE.raw_decode(_LAST_COMMA.sub(r"\1", text))[0]
        return orjson.loads(
            json.dumps(value, ensure_ascii=False).encode(errors="replace")
        )  # No lone surrogate.
    except (ValueError, RecursionError):
        return None


def may_declare(markup: bytes, words: Int64s) -> bool:
    """False only if the page surely has no thing of these types. It needs no `Document`, and is far quicker.

    `words` are from `type_words`.
    """
    return _has_type(np.frombuffer(markup, np.uint8), words)


def type_words(names: Iterable[str]) -> Int64s:
    return np.array([word_of(name.lower().encode()[-WORD:]) for name in names], np.int64)


@loop_kernel
def _has_type(page: Bytes, words: Int64s) -> bool:
    """Looks for the words after each `@type`, `itemtype` and `typeof=`, all of which have a `y`."""
    at = _seek_y(page, ORIGIN)
    while at < len(page):
        before = lower_word(word_at(page, at - 2, at + 3))
        if before in (_AT_TYPE, _M_TYPE) or lower_word(word_at(page, at - 1, at + 6)) == _TYPEOF:
            for word in words:
                if find_text(page, at, at + TYPE_BYTES, word) < at + TYPE_BYTES:
                    return True
        at = _seek_y(page, at + 1)
    return False


def microdata(document: Document) -> list[Thing]:
    """The outermost things of microdata and RDFa. A property that is repeated has a list."""
    if "microdata" not in document.declared:
        document.declared["microdata"] = _read_items(document)
    return document.declared["microdata"]  # type: ignore[no-any-return]


def _read_items(document: Document) -> list[Thing]:
    keys = document.attributes["key"]
    is_scope = (keys == _ITEMSCOPE) | (keys == _ITEMTYPE) | (keys == _TYPEOF_KEY)
    if not is_scope.any():
        return []
    places = np.flatnonzero(is_scope | (keys == _ITEMPROP) | (keys == _PROPERTY))
    nodes, outermost = document.nodes, list[Thing]()
    owners = np.flatnonzero(nodes["attributes_stop"] > nodes["attributes"])
    owners = owners[np.argsort(nodes["attributes"][owners], kind="stable")]
    marked = np.unique(owners[np.searchsorted(nodes["attributes"][owners], places, "right") - 1])
    around: list[tuple[int, Thing]] = []
    open_ends: list[int] = []
    for node, end in zip(marked.tolist(), nodes["end"][marked].tolist(), strict=True):
        while around and around[-1][0] <= node:
            around.pop()
        given = document.attributes_of(node)
        kind = given.get("itemtype") or given.get("typeof", "")
        # Open Graph also uses `property`, always with a prefix.
        names = given.get("itemprop", "").split() or [
            name for name in given.get("property", "").split() if ":" not in name or "schema" in name
        ]
        names = [_last_part(name) for name in names] if around else []
        value: Any = None
        if kind or "itemscope" in given:
            value = {"@type": [_last_part(each) for each in kind.split()], NODE_KEY: node}
            outermost += [] if names else [value]
        elif names:
            open_ends = [each for each in open_ends if each > node]
            if len(open_ends) == MOST_NESTED:
                continue
            value, open_ends = _item_value(document, node, given, names[0]), [*open_ends, end]
        for name in names:
            known = around[-1][1].setdefault(name, value)
            if isinstance(known, list):
                known.append(value)
            elif known is not value and name != NODE_KEY:
                around[-1][1][name] = [known, value]
        if isinstance(value, dict):
            around.append((end, value))
    return outermost


def _item_value(document: Document, node: int, given: dict[str, str], name: str) -> str:
    tag = document.name(node)
    if given.get("content"):
        return given["content"].strip()
    if tag == "img":
        return given.get("alt", "") if name in _NAMED_BY_TEXT else image_address(document, node)
    if _ADDRESSED.get(tag) in given and not (tag == "a" and name in _NAMED_BY_TEXT):
        return absolute(document, given[_ADDRESSED[tag]])
    return given.get(_VALUED.get(tag, ""), "").strip() or one_line(document, node) or _unseen(document, node)


def _unseen(document: Document, node: int) -> str:
    """The text of an element that is there for machines alone."""
    inner = document.nodes[node : document.nodes["end"].item(node)]
    spans = inner[inner["tag"] == TAG[""]][["start", "stop"]].tolist()
    return " ".join("".join(document.decoded(start, stop) for start, stop in spans).split())


def meta(document: Document) -> dict[str, str]:
    """The first content of each name of a `<meta>`, such as `og:title`. Names are in small letters."""
    found: dict[str, str] = {}
    for node in np.flatnonzero(document.nodes["tag"] == _META).tolist():
        given = document.attributes_of(node)
        name = next(
            (given[key] for key in ("property", "name", "itemprop", "http-equiv") if key in given), ""
        )
        if content := given.get("content", "").strip():
            found.setdefault(name.strip().lower(), content)
    return found


def _last_part(name: str) -> str:
    """`Product`, of `https://schema.org/Product` or `schema:Product`."""
    return name.rstrip("/").rpartition("/")[2].rpartition(":")[2].rpartition("#")[2]


def types_of(thing: Thing) -> list[str]:
    kind = thing.get("@type")
    if isinstance(kind, str):
        return [kind if kind.isalnum() else _last_part(kind)]
    return [_last_part(each) for each in listed(kind) if isinstance(each, str)]


def listed(value: Any) -> list[Any]:
    """Any property may have one value or several."""
    return value if isinstance(value, list) else [] if value is None else [value]


def things_in(values: list[Any], types: Container[str] | None = None) -> Iterator[Thing]:
    """The things among the values at any depth, the outer first. If `types` is given, those of one."""
    pending = list(values)
    for value in pending:
        if isinstance(value, dict):
            if types is None or any(kind in types for kind in types_of(value)):
                yield value
            pending += [inner for inner in value.values() if isinstance(inner, dict | list)]
        elif isinstance(value, list):
            pending += value


def text_of(value: Any) -> str:
    """A property as one line: its first value, or a thing's name. Sites escape JSON as if it were HTML."""
    while isinstance(value, list | dict):
        value = next(iter(value), None) if isinstance(value, list) else value.get("name", value.get("@value"))
    text = "" if value is None else str(value)
    return " ".join((html.unescape(html.unescape(text)) if "&" in text else text).split())


def declared_body(document: Document, longer_than: int = 0) -> bytes | None:
    """The markup of the article or posting in the page's JSON-LD, if its source has over so many bytes.

    A script that has no room for such a body is not parsed.
    """
    markup, best = document.markup, ""
    for start, stop in scripts_of(document):
        if stop - start <= longer_than:
            continue
        for key, sign in (("articleBody", b""), ("text", b'Posting"'), ("description", b'JobPosting"')):
            word = b'"%b"' % key.encode()
            if (at := markup.find(word, start, stop - longer_than)) < 0 or markup.find(sign, start, stop) < 0:
                continue
            if (
                markup.find(word, at + 1, stop) < 0
                and _string_size(markup, at + len(word), stop) <= longer_than
            ):
                continue
            kind = sign.decode().rstrip('"')
            bodies = [
                thing[key]
                for thing in things_in(json_ld(document, [word]))
                if isinstance(thing.get(key), str) and any(each.endswith(kind) for each in types_of(thing))
            ]
            best = max([best, *bodies[:1]], key=len)
    return as_markup(best) if len(best.strip().encode()) > longer_than else None


def _string_size(markup: bytes, at: int, stop: int) -> int:
    """The bytes in the source of the next string of JSON."""
    start = at = markup.find(b'"', at, stop)
    while (at := markup.find(b'"', at + 1, stop)) > 0 and markup[at - 1] == ord("\\"):
        pass
    return (at if at > 0 else stop) - start


def as_markup(text: str) -> bytes:
    """A declared text, which may be markup, escaped markup or plain lines."""
    if not _MARKUP.search(text):
        text = html.unescape(text)
    if not _MARKUP.search(text):
        text = "".join(f"<p>{html.escape(line, False)}</p>" for line in text.splitlines() if line.strip())
    return text.encode()
