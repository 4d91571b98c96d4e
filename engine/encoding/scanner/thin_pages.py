"""Pages with next to nothing in them: shells that scripts fill in, and stubs that redirect."""

import numpy as np

from pagekin.engine.encoding.scanner.elements import KIND, NAMES, kind_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at, lower_word, one_of, word_at, word_of
from pagekin.engine.encoding.scanner.references import is_digit
from pagekin.engine.encoding.scanner.tokenizer import EQUALS, SLASH, SPACE, Span, find_attribute
from pagekin.engine.encoding.scanner.walking import END_TAG, NO_TAG, find_text, next_tag
from pagekin.engine.pages.signs import REDIRECTS, SHELL, THIN
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import rare

MOST_PARTS = 24  # A page with more is not looked at.
THIN_LETTERS, SHELL_LETTERS = 600, 40  # A shell may say "Loading...".
LONGEST_REDIRECT = 300  # Bytes of a script that does nothing else.
_SCRIPT, _META, _NOSCRIPT = KIND["script"], KIND["meta"], KIND["noscript"]
_SHOWS_CONTENT = np.isin(NAMES, ("a", "form", "frame", "h1", "iframe", "input", "pre", "video"))
# As plain numbers, each would compile its own `find_attribute` or `find_text`.
_SRC, _CONTENT, _URL, _LOCATION = np.array([word_of(word) for word in b"src content url= location".split()])
_HREF, _REPLACE, _ASSIGN = map(word_of, (b".href", b".repl", b".assi"))
_ends_path = one_of(b"?#")


@rare
def signs_of_thin(page: Bytes) -> int:
    """`THIN`, `SHELL` and `REDIRECTS`, for a page of few parts."""
    at = ORIGIN
    letters = signs = 0
    in_noscript = loads_script = shows_content = False
    while letters <= THIN_LETTERS:
        role, key, name_stop, at, more = next_tag(page, at)
        letters += 0 if in_noscript else more
        kind = kind_of(key)
        if role == NO_TAG:
            break
        if kind == _NOSCRIPT:
            in_noscript = role != END_TAG
        if role == END_TAG or in_noscript:
            continue
        shows_content |= _SHOWS_CONTENT[kind]
        if kind == _META:
            start, stop = find_attribute(page, name_stop, _CONTENT)
            is_refresh = is_digit(byte_at(page, start)) and find_text(page, start, stop, _URL) < stop
            signs |= REDIRECTS if is_refresh else 0
        elif kind == _SCRIPT:
            start, stop = find_attribute(page, name_stop, _SRC)
            loads_script |= stop > start
            if at - name_stop <= LONGEST_REDIRECT and _sets_location(page, name_stop, at):
                signs |= REDIRECTS
    if letters > THIN_LETTERS:
        return 0
    is_shell = loads_script and letters <= SHELL_LETTERS and not shows_content and not signs
    return THIN | signs | (SHELL if is_shell else 0)


@rare
def _sets_location(page: Bytes, start: int, stop: int) -> bool:
    """Whether a script has `location.replace(`, `location.assign(`, `location.href =` or `location =`."""
    at = find_text(page, start, stop, _LOCATION) + 8
    member = lower_word(word_at(page, at, min(at + 5, stop)))
    at += 5 if member == _HREF else 0
    at += byte_at(page, at) == SPACE
    assigns = at < stop and byte_at(page, at) == EQUALS and byte_at(page, at + 1) != EQUALS
    return assigns | (member == _REPLACE) | (member == _ASSIGN)


@rare
def next_script(page: Bytes, at: int) -> tuple[Span, int]:
    """The file name of the next script that is loaded, and where to go on from; empty at the page's end."""
    while True:
        role, key, name_stop, at, _ = next_tag(page, at)
        if role == NO_TAG:
            return (at, at), at
        if role != END_TAG and kind_of(key) == _SCRIPT:
            name, stop = find_attribute(page, name_stop, _SRC)
            end = name
            while end < stop and not _ends_path(byte_at(page, end)):
                name = end + 1 if byte_at(page, end) == SLASH else name
                end += 1
            if end > name:
                return (name, end), at
