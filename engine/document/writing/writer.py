"""Writes chosen nodes of a `Document`."""

from collections.abc import Sequence
from typing import NamedTuple

from pagekin.engine.document.nodes import UNSEEN
from pagekin.engine.document.tags import BREAKS, TEXT, TRAITS
from pagekin.engine.document.tree import Document
from pagekin.kernels.arrays import Array


class Style(NamedTuple):
    format: str = "text"
    links: bool = True
    images: bool = False


def write(
    document: Document, spans: Array, style: Style, posts: Sequence[tuple[int, str | None, str | None]] = ()
) -> str:
    """The visible nodes in `spans`: sorted, disjoint ranges `[first, stop)`, as int32 of shape (n, 2)."""
    lines = "\n".join(_lines(document, first, stop) for first, stop in spans.tolist()).split("\n")
    return "\n\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def one_line(document: Document, node: int) -> str:
    """The value of an element or a text node, as a field."""
    return " ".join(_lines(document, node, document.nodes["end"].item(node)).split())


def _lines(document: Document, first: int, stop: int) -> str:
    parts, ends = [], set()
    for node, (start, last, _, end, _, _, tag, flags) in enumerate(
        document.nodes[first:stop].tolist(), first
    ):
        if TRAITS[tag] & BREAKS:
            ends |= {node, end}
        if node in ends:
            parts.append("\n")
        if tag == TEXT and not flags & UNSEEN:
            parts.append(document.decoded(start, last).replace("\n", " "))
    return "".join(parts)
