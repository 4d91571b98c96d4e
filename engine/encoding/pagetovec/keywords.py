"""Keywords, and finding them as whole words in any case."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pagekin.engine.encoding.pagetovec.nodes import BOILERPLATE, CART, COMMENT, MEDIA, PAGER, SIDE, TEASER
from pagekin.engine.encoding.scanner.intrinsics import byte_at
from pagekin.engine.settings.errors import UsageError
from pagekin.kernels.arrays import Bytes, Int64s, offsets_of
from pagekin.kernels.compiling import loop

_DEFAULT_BOILERPLATE = """
    ad ads advert advertisement breadcrumb breadcrumbs consent cookie cookies copyright dropdown footer
    login menu modal nav navbar navigation popup share sidebar signup social submenu
"""
DEFAULT_BOILERPLATE = tuple(_DEFAULT_BOILERPLATE.split())
_OTHER_WORDS = {
    MEDIA: "audio embed video",
    # The vector ignores the rest, which only feed the hub counts and the pieces.
    PAGER: "pagenav pager pagination paginator paging",
    SIDE: "popular recommend recommendations recommended related trending widget",
    COMMENT: "answer comment comments reply",
    TEASER: "card excerpt snippet summary teaser",
    CART: "basket cart checkout",
}

_SMALL = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_CONTINUES = 2
# By first byte, 1 for ASCII letters and digits and for U+00C0 to U+1FFF, the scripts that space their words.
_IN_WORD = np.array([bytes([byte]).isalnum() or 0xC3 <= byte <= 0xE1 for byte in range(256)], np.uint8)
_IN_WORD[0x80:0xC0] = _CONTINUES


class Keywords(NamedTuple):
    """Sorted. Those whose first byte is `b` are numbered from `firsts[b]` up to `firsts[b + 1]`."""

    firsts: Int64s
    offsets: Int64s
    letters: Bytes
    flags: Int64s


def keyword_table(boilerplate: Iterable[str] | None) -> Keywords:
    words = tuple(DEFAULT_BOILERPLATE if boilerplate is None else boilerplate)
    for word in words:
        if not isinstance(word, str) or not word.strip() or not word.isprintable():
            raise UsageError(f"boilerplate must be a list of words, and {word!r} is not one")
    return _table(words)


@lru_cache(8)
def _table(boilerplate: tuple[str, ...]) -> Keywords:
    flags: dict[bytes, int] = {}
    for flag, words in [(BOILERPLATE, boilerplate), *((f, text.split()) for f, text in _OTHER_WORDS.items())]:
        for word in map(str.strip, words):
            # The search folds only ASCII, so other scripts get a keyword for each usual spelling.
            for spelling in (word, word.lower(), word.upper(), word.capitalize(), word.title()):
                letters = spelling.encode().lower()
                flags[letters] = flags.get(letters, 0) | flag
    ordered = sorted(flags)
    return Keywords(
        np.searchsorted([word[0] for word in ordered], np.arange(257)).astype(np.int64),
        offsets_of(np.array([len(word) for word in ordered])),
        np.frombuffer(b"".join(ordered), np.uint8),
        np.array([flags[word] for word in ordered], np.int64),
    )


@loop
def find_keywords(keywords: Keywords, text: Bytes) -> int:
    """The flags of all the keywords in `text`."""
    found = 0
    in_word = False
    for at in range(len(text)):
        role = _IN_WORD[text[at]]
        if role == _CONTINUES:
            continue
        if not (in_word and role):
            first = _SMALL[text[at]]
            for word in range(keywords.firsts[first], keywords.firsts[first + 1]):
                letter, stop, end = keywords.offsets[word] + 1, keywords.offsets[word + 1], at + 1
                while letter < stop and end < len(text) and _SMALL[text[end]] == keywords.letters[letter]:
                    letter += 1
                    end += 1
                if letter == stop and not (role and _IN_WORD[byte_at(text, end) & 0xFF]):
                    found |= keywords.flags[word]
        in_word = role != 0
    return found
