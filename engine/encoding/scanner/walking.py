"""A plain walk from tag to tag, for the rules that look ahead of the scan or back over a small page."""

from pagekin.engine.encoding.scanner.elements import RAW_TEXT, TRAITS, kind_of
from pagekin.engine.encoding.scanner.intrinsics import WORD, byte_at, lower_word, word_at
from pagekin.engine.encoding.scanner.keys import name_key
from pagekin.engine.encoding.scanner.tokenizer import (
    SLASH,
    SPACE,
    is_letter,
    read_attributes,
    seek_less,
    seek_tag_name_end,
    skip_other_markup,
    skip_raw_text,
)
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import loop

NO_TAG, START_TAG, END_TAG = range(3)
MOST_LETTERS = 1024  # No rule needs to know of more.


@loop
def next_tag(page: Bytes, at: int) -> tuple[int, int, int, int, int]:
    """The next tag's role, key and end of name; where to go on from; and the visible bytes before it.

    The walk goes on after the content of an element that holds raw text.
    """
    letters = 0
    while True:
        less = seek_less(page, at)
        while at < less and letters < MOST_LETTERS:
            letters += byte_at(page, at) > SPACE
            at += 1
        if less == len(page):
            return NO_TAG, 0, less, less, letters
        closing = byte_at(page, less + 1) == SLASH
        name = less + 1 + closing
        if is_letter(byte_at(page, name)):
            break
        at = skip_other_markup(page, less)
    name_stop = seek_tag_name_end(page, name)
    greater, _, _, self_closing = read_attributes(page, name_stop)
    if greater == len(page):
        return NO_TAG, 0, greater, greater, letters
    key, at = name_key(page, name, name_stop), greater + 1
    if not closing and not self_closing and TRAITS[kind_of(key)] & RAW_TEXT:
        at = skip_raw_text(page, at, kind_of(key), name, name_stop)
    return END_TAG if closing else START_TAG, key, name_stop, at, letters


@loop
def find_text(page: Bytes, at: int, stop: int, word: int) -> int:
    """Where a word of up to eight bytes first comes in `page[at:stop]`, in any case; else `stop`."""
    length = 1
    while length < WORD and word >> 8 * length:
        length += 1
    while at + length <= stop:
        if lower_word(word_at(page, at, at + length)) == word:
            return at
        at += 1
    return stop
