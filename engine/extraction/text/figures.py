"""The images that belong to the main text, with their captions. The scorer judges only text."""

import numpy as np

from pagekin.engine.document.nodes import UNSEEN
from pagekin.engine.document.tags import TAG
from pagekin.engine.document.tree import Document
from pagekin.kernels.arrays import Bools, Int32s

LEAST_KEPT_SHARE = 0.7  # Of the text in the element where an image meets the main text.
LONGEST_CAPTION, MOST_WRAPPERS = 600, 12


def with_figures(document: Document, kept: Bools, spans: Int32s) -> Int32s:
    """`spans`, and the figures that stand among the kept blocks."""
    nodes, blocks = document.nodes, document.blocks
    ends, parents, tags = nodes["end"], np.maximum(nodes["parent"], 0), nodes["tag"]

    def within(places: Int32s, weights: Int32s | None = None) -> Int32s:
        before = np.append(0, np.bincount(places, weights, len(nodes)).cumsum())
        return before[ends] - before[:-1]  # type: ignore[no-any-return]

    letters, linked = within(blocks["first"], blocks["letters"]), within(blocks["first"], blocks["linked"])
    taken = within(blocks["first"], blocks["letters"] * kept)
    figures = np.flatnonzero((tags == TAG["img"]) & (nodes["flags"] & UNSEEN == 0))
    for _ in range(MOST_WRAPPERS):
        figures = np.where(taken[parents[figures]] > 0, figures, parents[figures])
    holders = parents[figures]
    is_among_text = (taken[holders] > 0) & (taken[holders] >= LEAST_KEPT_SHARE * letters[holders])
    is_short = (letters[figures] <= LONGEST_CAPTION) & (2 * linked[figures] <= letters[figures])
    is_taken = np.zeros(len(nodes) + 2, np.bool_)
    for figure in np.unique(figures[is_among_text & is_short]).tolist():
        if not letters[figure] or _has_caption(document, figure):
            is_taken[figure + 1 : ends[figure] + 1] = True
    for start, stop in spans.tolist():
        is_taken[start + 1 : stop + 1] = True
    return np.flatnonzero(np.diff(is_taken)).astype(np.int32).reshape(-1, 2)


def _has_caption(document: Document, element: int) -> bool:
    """Other text beside an image is an advertisement's, or a teaser's."""
    nodes = document.nodes[element : document.nodes["end"][element]]
    names = document.markup[nodes["start"][0] : nodes["stop"].max()].lower()
    return b"caption" in names or b"credit" in names or TAG["figure"] in nodes["tag"]
