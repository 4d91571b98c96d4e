"""What a class name says: which of an element's classes names it, and which part of that is generated."""

from pagekin.engine.encoding.scanner.build_hashes import hash_span
from pagekin.engine.encoding.scanner.intrinsics import (
    ORIGIN,
    bounded_seeker,
    byte_at,
    copy_bytes,
    one_of,
    word_at,
    word_of,
)
from pagekin.engine.encoding.scanner.references import is_digit
from pagekin.engine.encoding.scanner.rules import BUILD_HASHES, GENERATED_NAMES, UTILITY_CLASSES
from pagekin.engine.encoding.scanner.tokenizer import DASH, is_letter, seek_space
from pagekin.engine.encoding.scanner.words import (
    GENERATED,
    GENERATOR,
    PAIRED,
    STATE,
    UTILITY,
    is_small,
    meaning_of,
)
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import loop

ANY, _SMALL_E = b"*e"
SHORTEST_HASH, LONGEST_HASH_OF_LETTERS, MODULE_HASH, SHORTEST_HEX = 5, 8, 5, 6
_MODULE_MARK, _STYLED = word_of(b"__"), word_of(b"-sc-")
_seek_dash = bounded_seeker(b"-")
_is_hex_letter = one_of(b"abcdef")
_marks_variant = one_of(b":[")  # As in Tailwind's `md:flex` and `top-[3px]`.


@loop
def naming_class(classes: Bytes, start: int, end: int, rules: int) -> tuple[int, int]:
    """The first class that is no utility, else the first that is more than a state; maybe none."""
    best_start = best_stop = ORIGIN
    weak = STATE | UTILITY | GENERATED | PAIRED | (GENERATOR if rules & BUILD_HASHES else 0)
    before = 0
    while start < end:
        stop = seek_space(classes, start, end)
        if stop > start:
            dash = _seek_dash(classes, start, stop)
            meaning = meaning_of(classes, start, dash) & weak
            for at in range(start, stop):
                meaning |= UTILITY * _marks_variant(byte_at(classes, at))
            paired = before & PAIRED != 0
            if before & GENERATED and rules & BUILD_HASHES:  # Emotion's second class, such as `e1qwerty0`.
                paired |= byte_at(classes, start) == _SMALL_E and is_digit(byte_at(classes, stop - 1)) != 0
            if not rules & UTILITY_CLASSES or not (meaning or paired):
                return start, stop
            if not best_stop and (dash < stop or meaning != STATE):
                best_start, best_stop = start, stop
            before = meaning
        start = stop + 1
    return best_start, best_stop


@loop
def _is_plain(name: Bytes, start: int, end: int) -> bool:
    """Whether it is only small words between single dashes, and no library's. Such a name has no hash."""
    for at in range(start, end):
        if not is_small(byte_at(name, at)):
            word = word_at(name, at, at + 4)
            if byte_at(name, at) != DASH or byte_at(name, at + 1) == DASH or word == _STYLED:
                return False
    return not meaning_of(name, start, _seek_dash(name, start, end)) & (GENERATED | GENERATOR)


@loop
def write_shape(name: Bytes, start: int, end: int, rules: int, out: Bytes, length: int) -> int:
    """Writes `name[start:end]` at `out[length:]` with `*` for each number and hash; gives the new length."""
    if _is_plain(name, start, end) and copy_bytes(name[start:end], out, length):
        return length + end - start
    hide_hashes, hide_builds = rules & GENERATED_NAMES != 0, rules & BUILD_HASHES != 0
    made_up, resume = hash_span(name, start, end) if hide_builds else (end, end)
    if hide_hashes and made_up == end:
        dash, tail = _seek_dash(name, start, end), end - MODULE_HASH
        if dash + 1 < end and meaning_of(name, start, dash) & GENERATED:
            made_up = dash + 1
        elif tail >= start + 2 and word_at(name, tail - 2, tail) == _MODULE_MARK:  # Card_title__x-Kq3
            for at in range(tail, end):
                if not is_small(byte_at(name, at)):
                    made_up = tail
    while start < end:
        if start == made_up:
            out[length] = ANY
            length += 1
            start = resume
            continue
        # A run of letters and digits is a hash if they alternate, or if its capitals make no words.
        stop, kept = start, made_up if start < made_up else end
        smalls = most_smalls = digits = hexes = 0
        inner_capital = letter_after_digit = False
        while stop < kept and (is_letter(byte_at(name, stop)) or is_digit(byte_at(name, stop))):
            byte = byte_at(name, stop)
            smalls = smalls + 1 if is_small(byte) else 0
            most_smalls = max(most_smalls, smalls)
            digits += is_digit(byte)
            hexes += _is_hex_letter(byte)
            if stop > start and is_letter(byte):
                inner_capital |= not smalls
                letter_after_digit |= is_digit(byte_at(name, stop - 1)) != 0
            stop += 1
        wordless = inner_capital and 0 < most_smalls < 3 and stop - start <= LONGEST_HASH_OF_LETTERS
        is_hash = hide_hashes and stop - start >= SHORTEST_HASH and (letter_after_digit or wordless)
        is_hash |= hide_builds and digits > 0 and digits + hexes == stop - start >= SHORTEST_HEX
        stop = max(stop, start + 1)
        for at in range(start, start + 1 if is_hash else stop):
            hidden = is_hash or is_digit(byte_at(name, at)) != 0
            if not (hidden and at > start and is_digit(byte_at(name, at - 1))):
                out[length] = ANY if hidden else byte_at(name, at)
                length += 1
        start = stop
    return length
