"""Which images go with the chosen text. Text is chosen by its blocks, and an image is in none."""

import numpy as np

from pagekin.engine.document.nodes import BLANK, FORMULA, UNSEEN
from pagekin.engine.document.tags import BREAKS, TAG, TEXT, TRAITS
from pagekin.engine.document.tree import Document
from pagekin.kernels.arrays import Array, Bools


def are_within(spans: Array, nodes: Array) -> Bools:
    return (np.searchsorted(spans.ravel(), nodes, "right") & 1).astype(np.bool_)


def with_images(document: Document, spans: Array) -> tuple[Array, Array]:
    """The spans with the images at the edges of their lines; and all their images.

    An image between two chosen texts of one line was left out on purpose.
    """
    nodes = document.nodes
    tags, flags, ends = nodes["tag"], nodes["flags"], nodes["end"]
    is_plain = flags & (UNSEEN | BLANK | FORMULA) == 0
    images = np.flatnonzero(is_plain & (tags == TAG["img"]))
    texts = np.flatnonzero(is_plain & (tags == TEXT))
    is_chosen = are_within(spans, images)
    if len(texts) and not is_chosen.all():
        others = images[~is_chosen]
        breaks = np.flatnonzero((TRAITS[tags] & BREAKS != 0) & is_plain)
        edges = np.sort(np.concatenate([breaks, ends[breaks]]))
        sides = texts[np.clip(np.searchsorted(texts, others) + np.array([[-1], [0]]), 0, len(texts) - 1)]
        is_kept = are_within(spans, sides)
        is_in_line = np.searchsorted(edges, sides, "right") == np.searchsorted(edges, others, "right")
        is_added = (is_kept & is_in_line).sum(0) == 1
        is_added |= (sides[0] == sides[1]) & (is_kept & is_in_line)[0]
        added = others[is_added]
        spans = np.sort(np.concatenate([spans, np.stack([added, added + 1], 1)]), 0).astype(np.int32)
        is_chosen = are_within(spans, images)
    return spans, images[is_chosen]
