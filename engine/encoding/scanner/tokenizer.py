"""The steps of the HTML standard's tokenizer, as lxml runs it.

A step takes one page's bytes and an index, and gives a later index, at most `len(page)`. None looks back
more than a few bytes, so a walk made of them is linear.
"""

from pagekin.engine.encoding.scanner.elements import KIND
from pagekin.engine.encoding.scanner.intrinsics import (
    END,
    ORIGIN,
    WORD,
    bounded_seeker,
    byte_at,
    lower_word,
    one_of,
    seeker,
    word_at,
    word_of,
)
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import inline, loop

Span = tuple[int, int]  # A start and a stop.

LESS, GREATER, SLASH, EQUALS, BANG, DASH, QUERY, QUOTE, APOSTROPHE, SPACE = b"<>/=!-?\"' "
SMALL_A, SMALL_Z = b"az"
CASE_BIT = 0x20
SPACES = b" \t\n\f\r"

is_space = one_of(SPACES)
_separates_attributes = one_of(SPACES + b"/")
_ends_tag_name = one_of(SPACES + b"/>")
seek_less = seeker(b"<")
seek_tag_name_end = seeker(SPACES + b"/>")
seek_space = bounded_seeker(SPACES)
_seek_greater = seeker(b">")
_seek_angle = seeker(b"<>")
_seek_quote = seeker(b'"')
_seek_apostrophe = seeker(b"'")
_seek_attribute_name_end = seeker(SPACES + b"/>=")
_seek_bare_value_end = seeker(SPACES + b">")

_SCRIPT, _PLAINTEXT = KIND["script"], KIND["plaintext"]
_COMMENT_OPEN, _DASHES, _DASHES_BANG = word_of(b"<!--"), word_of(b"--"), word_of(b"--!")
_CLASS, _ID = word_of(b"class"), word_of(b"id")
_CLASS_OPENING = word_of(b' class="')


@inline
def is_letter(byte: int) -> bool:
    return SMALL_A <= byte | CASE_BIT <= SMALL_Z


@loop
def skip_other_markup(page: Bytes, less: int) -> int:
    """Past the comment, doctype or the like at a `<` that opens no tag; `less + 1` if it is only text."""
    if word_at(page, less, less + 4) == _COMMENT_OPEN:
        at = _seek_greater(page, less + 4)
        while at < len(page) and word_at(page, at - 2, at) != _DASHES:
            if at >= less + 7 and word_at(page, at - 3, at) == _DASHES_BANG:
                break
            at = _seek_greater(page, at + 1)
        return min(at + 1, len(page))
    byte = byte_at(page, less + 1)
    if byte == BANG or byte == QUERY or byte == SLASH:  # noqa: SIM109
        return min(_seek_greater(page, less + 2) + 1, len(page))
    return less + 1


@inline
def next_attribute(page: Bytes, at: int) -> tuple[int, int, int, int, int]:
    """The attribute at or after `at`: its name's start and stop, its value's, and where to go on from.

    With no attribute left the name is empty, and the last index is the tag's `>`, or `len(page)`.
    """
    while _separates_attributes(byte_at(page, at)):
        at += 1
    if byte_at(page, at) == GREATER or at >= len(page):
        return at, at, at, at, at
    name = at
    at = name_stop = _seek_attribute_name_end(page, at + 1)
    while is_space(byte_at(page, at)):
        at += 1
    if byte_at(page, at) != EQUALS:
        return name, name_stop, at, at, at
    at += 1
    while is_space(byte_at(page, at)):
        at += 1
    if byte_at(page, at) == QUOTE:
        stop = _seek_quote(page, at + 1)
    elif byte_at(page, at) == APOSTROPHE:
        stop = _seek_apostrophe(page, at + 1)
    else:
        stop = _seek_bare_value_end(page, at)
        return name, name_stop, at, stop, stop
    return name, name_stop, at + 1, stop, min(stop + 1, len(page))


@inline
def read_attributes(page: Bytes, at: int) -> tuple[int, Span, Span, bool]:
    """From the end of a tag's name: its `>`, its class, its id, and whether it ends in `/>`.

    A tag that the page's end cuts off does not count, and gives `len(page)` for its `>`.
    """
    classes = own_id = (ORIGIN, ORIGIN)
    if word_at(page, at, at + WORD) == _CLASS_OPENING:  # By far the commonest way for attributes to start.
        classes = (at + WORD, _seek_quote(page, at + WORD))
        at = min(classes[1] + 1, len(page))
    while byte_at(page, at) != GREATER:
        name, name_stop, start, stop, at = next_attribute(page, at)
        if name == name_stop:
            return at, classes, own_id, byte_at(page, at - 1) == SLASH
        word = lower_word(word_at(page, name, name_stop))
        if word == _CLASS and name_stop - name == 5 and not classes[0]:
            classes = (start, stop)
        if word == _ID and name_stop - name == 2 and not own_id[0]:
            own_id = (start, stop)
    return at, classes, own_id, False


@inline
def finish_tag(page: Bytes, at: int) -> tuple[int, int, int, bool]:
    """`read_attributes` for a caller that wants only the class's start and stop."""
    greater, (start, stop), _, self_closing = read_attributes(page, at)
    return greater, start, stop, self_closing


@loop
def find_attribute(page: Bytes, at: int, wanted: int) -> tuple[int, int]:
    """The value of a tag's first attribute whose name is the word `wanted`; empty if it has none."""
    while True:
        name, name_stop, start, stop, at = next_attribute(page, at)
        if name == name_stop or (
            name_stop - name <= WORD and lower_word(word_at(page, name, name_stop)) == wanted
        ):
            return start, stop


@loop
def skip_raw_text(page: Bytes, at: int, kind: int, name: int, name_stop: int) -> int:
    """From inside a raw text element, whose name is `page[name:name_stop]`, to its end tag's `<`.

    In a script, `<!--` then `<script>` hides the next `</script>`, unless `-->` comes first.
    """
    if kind == _PLAINTEXT:
        return len(page)
    length, wanted = name_stop - name, lower_word(word_at(page, name, name_stop))
    in_comment = hidden = False
    while True:
        at = _seek_angle(page, at) if in_comment else seek_less(page, at)
        byte = byte_at(page, at)
        if byte == END:
            return at
        if byte == GREATER:
            if word_at(page, at - 2, at) == _DASHES:
                in_comment = hidden = False
        else:
            closing = byte_at(page, at + 1) == SLASH
            start = at + 2 if closing else at + 1
            stop = start + length
            if lower_word(word_at(page, start, stop)) == wanted and _ends_tag_name(byte_at(page, stop)):
                if closing and not hidden:
                    return at
                hidden = in_comment and not closing
            elif kind == _SCRIPT and word_at(page, at, at + 4) == _COMMENT_OPEN:
                in_comment = True
        at += 1


@loop
def write_lower(name: Bytes, out: Bytes) -> int:
    """Writes a tag's name to `out` in small letters, and gives its length."""
    for at in range(len(name)):
        byte = byte_at(name, at)
        out[at] = byte | CASE_BIT if is_letter(byte) else byte
    return len(name)
