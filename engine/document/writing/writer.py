"""Writes chosen nodes of a `Document` as text, Markdown or HTML."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from pagekin.engine.document.nodes import ROOT
from pagekin.engine.document.tags import TAG, TEXT
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing import plain, stream
from pagekin.engine.document.writing.flow import (
    BOX,
    FLOW,
    MARKED,
    MOST_BOXES,
    ONE_LINE,
    SPELLED,
)
from pagekin.engine.document.writing.images import with_images
from pagekin.engine.document.writing.inserts import NO_INSERTS, Inserts, find_inserts, tidy
from pagekin.engine.document.writing.stream import event
from pagekin.engine.document.writing.walking import make_streams
from pagekin.kernels.arrays import Array, Bytes, zeroed

Post = tuple[int, str | None, str | None]  # Its first node, its author and its date.
_OPTIONS = {"text": SPELLED, "markdown": SPELLED | MARKED, "html": MARKED}
_WHOLE_PAGE = np.array([ROOT], np.int32)
_NO_POSTS = np.zeros((0, 2), np.int64)
_SPARE_ROOM, _LINE_ROOM = 1024, 256
_QUOTE = TAG["q"]


class Style(NamedTuple):
    format: str = "text"
    links: bool = True
    images: bool = False


def write(document: Document, spans: Array, style: Style, posts: Sequence[Post] = ()) -> str:
    """The visible nodes in `spans`, within the lists, tables and so on that their ancestors make.

    `spans` has sorted, disjoint ranges of nodes `[first, stop)`, in the shape (n, 2).
    """
    if not len(spans):
        return ""
    spans, options, images = np.ascontiguousarray(spans, np.int32), _OPTIONS[style.format], []
    is_marked = bool(options & MARKED)
    if style.images and is_marked:
        spans, found = with_images(document, spans)
        images = found.tolist()
    inserts = NO_INSERTS
    if is_marked or document.formula_count:
        inserts = find_inserts(document, spans, is_marked, style.links, images)
    starts = _NO_POSTS
    if posts:
        posts = sorted(posts, key=lambda post: post[0])
        starts = np.array([(post[0], -1) for post in posts], np.int64)
    events, _ = _streams(document, spans, _WHOLE_PAGE, options, inserts, starts, len(document.markup))
    if posts and is_marked:
        events = _with_bylines(events, posts, starts[:, 1].tolist())
    kernel, pen = _writer(style.format)
    room = len(events) + (len(events) // 2 + len(inserts.lines)) * is_marked + _SPARE_ROOM
    while (length := kernel(events, inserts.lines, np.zeros(1, pen), out := np.empty(room, np.uint8))) > room:
        room = length + _SPARE_ROOM
    return str(out.data[:length], "utf-8", "replace")


def one_line(document: Document, node: int) -> str:
    """The value of an element or a text node, as a field. One that a reader does not see has a value too."""
    start, stop, _, end, _, _, tag, flags = document.nodes.item(node)
    if end == node + 2 and tag != _QUOTE and not flags:
        start, stop, _, _, _, _, tag, flags = document.nodes.item(node + 1)
    if tag == TEXT and not flags and b"&" not in (text := document.markup[start:stop]):
        line = b" ".join(text.split()).decode(errors="replace")
        if line.isprintable():  # Most values are one plain text, which takes less time than a kernel's call.
            return line
    return one_lines(document, [node])[0]


def one_lines(document: Document, nodes: Sequence[int]) -> list[str]:
    """The `one_line` of each, from one call of the kernel."""
    if document.formula_count and len(nodes) > 1:  # Inserts are found for spans that do not overlap.
        return [one_lines(document, [node])[0] for node in nodes]
    roots, spans = np.array(nodes, np.int32), np.empty((len(nodes), 2), np.int32)
    spans[:, 0], spans[:, 1] = roots, document.nodes["end"][roots]
    inserts = find_inserts(document, spans, False, False, []) if document.formula_count else NO_INSERTS
    size = _LINE_ROOM * (len(nodes) + 16)
    out, flows = _streams(document, spans, roots, ONE_LINE | SPELLED, inserts, _NO_POSTS, size)
    text, stops = out.tobytes(), accumulate(flows["length"].tolist(), initial=0)
    return [text[start:stop].decode(errors="replace") for start, stop in pairwise(stops)]


def _streams(
    document: Document, spans: Array, roots: Array, options: int, inserts: Inserts, posts: Array, size: int
) -> tuple[Bytes, Array]:
    arrays, room = (document.page, document.nodes, document.attributes), size + size // 2 + _SPARE_ROOM
    while True:
        flows, boxes, out = np.zeros(len(roots), FLOW), zeroed(MOST_BOXES, BOX), np.empty(room, np.uint8)
        length = make_streams(*arrays, spans, roots, options, *inserts, posts, flows, boxes, out)
        if length <= room:
            return out[:length], flows
        room = length + _SPARE_ROOM


@cache
def _writer(form: str) -> tuple[Callable[[Bytes, Bytes, Array, Bytes], int], np.dtype[np.void]]:
    if form == "text":
        return plain.write_plain, plain.PEN
    from pagekin.engine.document.writing import html, markdown  # Their tables take a while to build.

    return (html.write_html, html.PEN) if form == "html" else (markdown.write_markdown, markdown.PEN)


def _with_bylines(events: Bytes, posts: Sequence[Post], places: list[int]) -> Bytes:
    """Each post that has any text starts with its author and date, and a rule comes between two."""
    placed = [(post, place) for post, place in zip(posts, places, strict=True) if place >= 0]
    stops = [*(place for _, place in placed), len(events)]
    pieces = [events[: stops[0]].tobytes()]
    for ((_, author, date), start), stop in zip(placed, stops[1:], strict=True):
        if start < stop:
            name, day = (tidy(each or "").encode(errors="replace") for each in (author, date))
            if name:
                name = event(stream.OPEN_MARK, stream.STRONG) + name + event(stream.CLOSE_MARK, stream.STRONG)
            pieces.append(event(stream.RULE) * (start > 0))
            if byline := b", ".join(filter(None, (name, day))):
                pieces += event(stream.OPEN_LEAF, stream.P), byline, event(stream.CLOSE_LEAF, stream.P)
            pieces.append(events[start:stop].tobytes())
    return np.frombuffer(bytearray().join(pieces), np.uint8)
