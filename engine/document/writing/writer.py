"""Writes chosen nodes of a `Document` as text, Markdown or HTML."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pagekin.engine.document.nodes import ROOT, UNSEEN
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing import plain, stream
from pagekin.engine.document.writing.flow import (
    BOX,
    FLOW,
    MARKED,
    MOST_BOXES,
    ONE_LINE,
    SHOWS_UNSEEN,
    SPELLED,
)
from pagekin.engine.document.writing.images import with_images
from pagekin.engine.document.writing.inserts import NO_INSERTS, Inserts, find_inserts, tidy
from pagekin.engine.document.writing.stream import event
from pagekin.engine.document.writing.walking import make_stream
from pagekin.kernels.arrays import Array, Bytes

Post = tuple[int, str | None, str | None]  # Its first node, its author and its date.
_OPTIONS = {"text": SPELLED, "markdown": SPELLED | MARKED, "html": MARKED}
_NO_POSTS = np.zeros((0, 2), np.int64)
_SPARE_ROOM = 1024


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
    events = _stream(document, spans, ROOT, options, inserts, starts, len(document.markup))
    if posts and is_marked:
        events = _with_bylines(events, posts, starts[:, 1].tolist())
    kernel, pen = _writer(style.format)
    room = len(events) + (len(events) // 2 + len(inserts.lines)) * is_marked + _SPARE_ROOM
    while (length := kernel(events, inserts.lines, np.zeros(1, pen), out := np.empty(room, np.uint8))) > room:
        room = length + _SPARE_ROOM
    return str(out.data[:length], "utf-8", "replace")


def one_line(document: Document, node: int) -> str:
    """The value of an element or a text node, as a field. One that a reader does not see has a value too."""
    return one_lines(document, [node])[0]


def one_lines(document: Document, nodes: Sequence[int]) -> list[str]:
    """The `one_line` of each. They share the kernel's arrays, which take longer to make than a line does."""
    arrays, lines = (document.page, document.nodes, document.attributes), []
    flows, boxes, out = (
        np.zeros((len(nodes), 1), FLOW),
        np.zeros(MOST_BOXES, BOX),
        np.empty(8 * _SPARE_ROOM, np.uint8),
    )
    spans = np.empty((1, 2), np.int32)
    for node, flow in zip(nodes, flows, strict=True):
        _, _, _, end, _, _, _, flags = document.nodes.item(node)
        spans[0, 0], spans[0, 1] = node, end
        options = ONE_LINE | SPELLED | SHOWS_UNSEEN * bool(flags & UNSEEN)
        inserts = find_inserts(document, spans, False, False, []) if document.formula_count else NO_INSERTS
        length = make_stream(*arrays, spans, node, options, *inserts, _NO_POSTS, flow, boxes, out)
        if length > len(out):
            out = _stream(document, spans, node, options, inserts, _NO_POSTS, length)
        lines.append(str(out.data[:length], "utf-8", "replace"))
    return lines


def _stream(
    document: Document, spans: Array, root: int, options: int, inserts: Inserts, posts: Array, size: int
) -> Bytes:
    arrays, room = (document.page, document.nodes, document.attributes), size + size // 2 + _SPARE_ROOM
    while True:
        flows, boxes, out = np.zeros(1, FLOW), np.zeros(MOST_BOXES, BOX), np.empty(room, np.uint8)
        length = make_stream(*arrays, spans, root, options, *inserts, posts, flows, boxes, out)
        if length <= room:
            return out[:length]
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
