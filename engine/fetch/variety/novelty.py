"""Whether a page says anything that other pages do not."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import Style, write
from pagekin.kernels.arrays import Int64s

# A calendar's next page has a month's name that is new, and may put it beside each day of the week.
LEAST_NEW_WORDS, LEAST_WORDS_IN_NEW_LINES = 3, 16
# Numbers are not words, as a trap counts for ever. In scripts without spaces, each letter is one.
_WORD = re.compile(r"[\u2e80-\u9fff\u0e00-\u0eff]|[^\W\d_\u2e80-\u9fff\u0e00-\u0eff]+")
_MOST_LETTERS = 1 << 18


class Content(NamedTuple):
    """Hashes of a page's words, and of the line that each is in."""

    words: Int64s
    lines: Int64s
    digest: bytes  # Of its text and its tags. Links may differ, as they may hold a session's id.

    def is_new_beside(self, others: Sequence["Content"]) -> bool:
        if not others:
            return True
        fresh = np.unique(self.words[~np.isin(self.lines, np.concatenate([each.lines for each in others]))])
        if len(fresh) >= LEAST_WORDS_IN_NEW_LINES:
            return True
        return len(np.setdiff1d(fresh, np.concatenate([each.words for each in others]))) >= LEAST_NEW_WORDS


def content_of(markup: bytes) -> Content:
    document = Document(markup)
    text = write(document, np.array([[0, len(document.nodes)]], np.int32), Style())
    lines = {tuple(_WORD.findall(line)) for line in text[:_MOST_LETTERS].lower().splitlines()}
    pairs = [
        (hash(word), key) for line, key in zip(lines, map(hash, lines), strict=True) for word in set(line)
    ]
    words, keys = np.array(pairs, np.int64).reshape(-1, 2).T
    return Content(words, keys, hashlib.sha256(text.encode() + document.nodes["tag"].tobytes()).digest())
