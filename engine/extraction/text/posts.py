"""Where the posts of a thread start, and who wrote each, and when."""

import numpy as np

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.threads.bylines import are_plausible, read_bylines
from pagekin.engine.extraction.threads.signs import has_dates_alike
from pagekin.engine.extraction.threads.splitting import Signs, Thread
from pagekin.kernels.arrays import Bools

LEAST_IN_POSTS = 0.4  # Of the main text. The opening post may have markup of its own.


def find_posts(document: Document, kept: Bools) -> list[tuple[int, str, str]]:
    """The first node, the author and the date of each post that has main text. Empty if it is no thread."""
    if not has_dates_alike(document.page, document.nodes, document.attributes, document.blocks, kept):
        return []
    thread, blocks = Thread(Signs(document), kept), document.blocks[kept]
    before = np.concatenate(([0], np.cumsum(blocks["letters"])))
    sizes = before[np.searchsorted(blocks["first"], thread.stops)]
    sizes -= before[np.searchsorted(blocks["first"], thread.starts)]
    if not sizes.any() or sizes.sum() < LEAST_IN_POSTS * before[-1] or not thread.is_conversation():
        return []
    bylines = read_bylines(thread)
    rows = zip(thread.starts.tolist(), bylines, sizes.tolist(), strict=True)
    posts = [(start, byline.author, byline.date) for start, byline, size in rows if size]
    return posts if len(posts) > 1 and are_plausible(thread, bylines) else []
