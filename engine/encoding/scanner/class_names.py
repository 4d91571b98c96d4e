"""What a class name says: which of an element's classes names it, and which part of that is generated."""

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import (
    ORIGIN,
    bounded_seeker,
    byte_at,
    one_of,
    word_at,
    word_of,
)
from pagekin.engine.encoding.scanner.keys import SLOT_MASK, name_key, one_probe_table
from pagekin.engine.encoding.scanner.references import is_digit
from pagekin.engine.encoding.scanner.tokenizer import CASE_BIT, is_letter, seek_space
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import inline, loop

STATE, UTILITY, GENERATED, PAIRED, MARGIN, EDGE = (1 << bit for bit in range(6))
_SPACING = " ".join(box + side for box in "mp" for side in ("", *"trblxyse"))
_WORDS = {
    STATE: "active alt current disabled even first has hidden is last no odd open selected",
    UTILITY: f"""absolute bg block clearfix col d flex float font gap grid h items justify max min pull
        relative text u w {_SPACING}""",
    GENERATED: "astro css jsx sc svelte",  # Prefixes that CSS-in-JS libraries put before a hash.
    PAIRED: "sc",  # styled-components follows its class with a bare hash.
    MARGIN: "ad ads comment comments masthead menu modal nav navbar navigation popup related respond review "
    "reviews share sidebar social topbar widget",
    EDGE: "footer header",  # A margin of the page, unless it belongs to an article.
}
_NAMES = ("", *sorted({word for words in _WORDS.values() for word in words.split()}))
_MEANINGS = np.array([sum(bit for bit, words in _WORDS.items() if name in words.split()) for name in _NAMES])
_KEYS, _SLOTS, _SHIFT = one_probe_table(_NAMES)

ANY = ord("*")
SHORTEST_HASH, LONGEST_HASH_OF_LETTERS, MODULE_HASH = 5, 8, 5
_MODULE_MARK = word_of(b"__")
_seek_dash = bounded_seeker(b"-")
_marks_variant = one_of(b":[")  # As in Tailwind's `md:flex` and `top-[3px]`.


@loop
def meaning_of(text: Bytes, start: int, stop: int) -> int:
    key = name_key(text, start, stop)
    word = _SLOTS[key >> _SHIFT & SLOT_MASK]
    return int(_MEANINGS[word]) if _KEYS[word] == key else 0


@inline
def _is_small(byte: int) -> bool:
    return is_letter(byte) and byte & CASE_BIT != 0


@loop
def meaning_of_words(text: Bytes, at: int, stop: int) -> int:
    """The meanings of all the words in a name such as `site-header` or `BVReviewList`, together."""
    meanings = 0
    while at < stop:
        start = at
        at += 1
        if is_letter(byte_at(text, start)):
            while at < stop and is_letter(byte_at(text, at)):
                if at + 1 < stop and not _is_small(byte_at(text, at)) and _is_small(byte_at(text, at + 1)):
                    break
                at += 1
            meanings |= meaning_of(text, start, at)
    return meanings


@loop
def naming_class(classes: Bytes, start: int, end: int, choosy: bool) -> tuple[int, int]:
    """The first class that is no utility, else the first that is more than a state; maybe none."""
    best_start = best_stop = ORIGIN
    skip = False
    while start < end:
        stop = seek_space(classes, start, end)
        if stop > start:
            dash = _seek_dash(classes, start, stop)
            meaning = meaning_of(classes, start, dash) & (STATE | UTILITY | GENERATED | PAIRED)
            for at in range(start, stop):
                meaning |= UTILITY * _marks_variant(byte_at(classes, at))
            if not choosy or not (meaning or skip):
                return start, stop
            if not best_stop and (dash < stop or meaning != STATE):
                best_start, best_stop = start, stop
            skip = meaning & PAIRED != 0
        start = stop + 1
    return best_start, best_stop


@loop
def write_shape(name: Bytes, start: int, end: int, hide_hashes: bool, out: Bytes, length: int) -> int:
    """Writes `name[start:end]` at `out[length:]` with `*` for each number and hash; gives the new length."""
    kept = end
    if hide_hashes:
        dash, tail = _seek_dash(name, start, end), end - MODULE_HASH
        if dash + 1 < end and meaning_of(name, start, dash) & GENERATED:
            kept = dash + 1
        elif (
            tail >= start + 2 and word_at(name, tail - 2, tail) == _MODULE_MARK
        ):  # As in `Card_title__x-Kq3`.
            for at in range(tail, end):
                if not _is_small(byte_at(name, at)):
                    kept = tail
    while start < kept:
        # A run of letters and digits is a hash if they alternate, or if its capitals make no words.
        stop = start
        smalls = most_smalls = 0
        inner_capital = letter_after_digit = False
        while stop < kept and (is_letter(byte_at(name, stop)) or is_digit(byte_at(name, stop))):
            byte = byte_at(name, stop)
            smalls = smalls + 1 if _is_small(byte) else 0
            most_smalls = max(most_smalls, smalls)
            if stop > start and is_letter(byte):
                inner_capital |= not smalls
                letter_after_digit |= is_digit(byte_at(name, stop - 1)) != 0
            stop += 1
        wordless = inner_capital and 0 < most_smalls < 3 and stop - start <= LONGEST_HASH_OF_LETTERS
        is_hash = hide_hashes and stop - start >= SHORTEST_HASH and (letter_after_digit or wordless)
        stop = max(stop, start + 1)
        for at in range(start, start + 1 if is_hash else stop):
            hidden = is_hash or is_digit(byte_at(name, at)) != 0
            if not (hidden and at > start and is_digit(byte_at(name, at - 1))):
                out[length] = ANY if hidden else byte_at(name, at)
                length += 1
        start = stop
    if kept < end:
        out[length] = ANY
        length += 1
    return length
