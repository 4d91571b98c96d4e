"""Where bundlers and CSS libraries put the hash in a class name.

A hash is told here by its place, since one that happens to look like a word would otherwise part two builds.
"""

from pagekin.engine.encoding.scanner.intrinsics import byte_at, word_at, word_of
from pagekin.engine.encoding.scanner.references import is_digit
from pagekin.engine.encoding.scanner.tokenizer import DASH, Span, is_letter
from pagekin.engine.encoding.scanner.words import GENERATOR, is_small, meaning_of
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import loop

UNDERSCORE = ord("_")
SHORTEST_BARE, LONGEST_BARE = 16, 24
WORD_RUN = 4  # So many small letters in a row are likely a word.
_STYLED, _TRIPLE, _DOUBLE = word_of(b"-sc-"), word_of(b"___"), word_of(b"__")
_GATSBY, _TURBOPACK, _DASHES = word_of(b"module--"), word_of(b"module__"), word_of(b"--")


@loop
def _census(name: Bytes, start: int, stop: int) -> tuple[int, int, int, int]:
    """Its digits, its small letters, its capitals that start no word, and its small letters in words."""
    digits = smalls = strays = run = wordy = 0
    for at in range(start, stop):
        byte = byte_at(name, at)
        run = run + 1 if is_small(byte) else 0
        wordy += WORD_RUN if run == WORD_RUN else run > WORD_RUN
        digits += is_digit(byte)
        smalls += run > 0
        if is_letter(byte) and not run:
            strays += not (
                at + 2 < stop and is_small(byte_at(name, at + 1)) and is_small(byte_at(name, at + 2))
            )
    return digits, smalls, strays, wordy


@loop
def hash_span(name: Bytes, start: int, end: int) -> Span:
    """The part of `name[start:end]` that a build made up; empty if there is none."""
    dash = underscore = first_underscore = double = end
    for at in range(start, end):
        byte = byte_at(name, at)
        if byte == DASH:
            dash = min(dash, at)
            if word_at(name, at, min(at + 4, end)) == _STYLED:  # Card__Title-sc-pbpr6zv-0
                return at + 4, end
        elif byte == UNDERSCORE:
            if word_at(name, at, min(at + 3, end)) == _TRIPLE and at + 8 <= end:  # card__title___x-Kq3
                return at + 3, end
            if word_at(name, at, min(at + 2, end)) == _DOUBLE:
                double = at
            first_underscore, underscore = min(first_underscore, at), at
        elif at + 15 <= end:
            word = word_at(name, at, end)
            if word == _GATSBY and word_at(name, end - 7, end - 5) == _DASHES:  # card-module--title--x-Kq3
                return end - 5, end
            if word == _TURBOPACK and word_at(name, at + 14, min(at + 16, end)) == _DOUBLE:
                return at + 8, at + 14  # card-module__x-Kq3a__title
    if dash + 1 < end and meaning_of(name, start, dash) & GENERATOR:  # framer-qwerty
        return dash + 1, end
    if first_underscore == start and start + 7 < underscore < end - 1:  # _title_qwert_12
        is_line = _census(name, underscore + 1, end)[0] == end - underscore - 1
        if is_line and byte_at(name, underscore - 6) == UNDERSCORE:
            return underscore - 5, end
    if start < first_underscore < double and 7 <= end - double <= 10:  # Card_title__qwert, card_root__hiof570
        capital = is_letter(byte_at(name, start)) and not is_small(byte_at(name, start))
        if capital or _census(name, double + 2, end)[0]:
            return double + 2, end
    if start < first_underscore == end - 5:  # codeBlock_bY9V
        digits, smalls, _, _ = _census(name, end - 3, end)
        if smalls < 3 and digits < 3:
            return end - 4, end
    if SHORTEST_BARE <= end - start <= LONGEST_BARE:  # _23_aKvs-b8bW2Vg3fwHozO
        _, smalls, strays, wordy = _census(name, start, end)
        if smalls >= 2 and strays >= 3 and 5 * wordy <= 2 * (end - start):
            return start, end
    return end, end
