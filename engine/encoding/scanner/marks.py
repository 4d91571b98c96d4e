"""The `marks` of a page: where its text is, and what it calls itself. `kernels/cpu/marks.py` has the form.

They are noted as the scan meets them, in a small table of their own. docs/page-types.md defines them.
"""

import math
from typing import NamedTuple

import numpy as np

from pagekin.engine.encoding.scanner.class_names import write_shape
from pagekin.engine.encoding.scanner.elements import KIND, NAMES
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, mix, other_seeker
from pagekin.engine.encoding.scanner.keys import MULTIPLIER, pair_key, text_key
from pagekin.engine.encoding.scanner.tokenizer import SPACES, Span, next_attribute, seek_space
from pagekin.engine.encoding.scanner.words import STATES_TYPE, meaning_of, next_word
from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s, UInt32s
from pagekin.kernels.compiling import inline, loop
from pagekin.kernels.cpu.marks import (
    AMOUNT_BITS,
    BODY_CLASS,
    CAPTION,
    KEY_BITS,
    KIND_MASK,
    LINKED_PLACE,
    MOST_AMOUNT,
    MOST_MARKS,
    STATED_TYPE,
)

LONGEST_CAPTION = 40  # Bytes.
# A place is a hash of the labels above a text. Its last two bits say what the text is within.
PLACE_MASK, _WITHIN = (1 << 31) - 1, 3
_IN_LINK, _IN_CAPTION = LINKED_PLACE, 2
_WITHIN_BY_KIND = np.zeros(len(NAMES), np.int64)
_WITHIN_BY_KIND[KIND["a"]] = _IN_LINK
_CAPTIONS = "h1 h2 h3 h4 h5 h6 th dt label button caption"
_WITHIN_BY_KIND[[KIND[name] for name in _CAPTIONS.split()]] = _IN_CAPTION

_SLOTS = 4 * MOST_MARKS
_KEY_MASK = (1 << KEY_BITS) - 1
COUNT, USED = range(2)  # The cells of `Marks.state`: the marks of the page at hand, and of those before it.
# For a place, `amount` is its bytes of text. For any other mark, it is the first part that has it.
_NOTED = np.dtype([("key", np.int32), ("slot", np.int32), ("amount", np.int64)])
_seek_text = other_seeker(SPACES)


class Marks(NamedTuple):
    state: Int64s
    slots: Int32s  # Each holds one more than a place in `noted`, or 0.
    noted: Array
    values: UInt32s  # Empty if marks are not wanted.


def new_marks(values: UInt32s) -> Marks:
    return Marks(np.zeros(2, np.int64), np.zeros(_SLOTS, np.int32), np.zeros(MOST_MARKS, _NOTED), values)


@inline
def place_within(place: int, step: int, kind: int) -> int:
    """The place of an element's text, given its parent's. An inline element has no step."""
    if not step:
        return place
    return int(
        mix(place ^ step, MULTIPLIER) & PLACE_MASK & ~_WITHIN | place & _WITHIN | _WITHIN_BY_KIND[kind]
    )


@inline
def _note(marks: Marks, key: int, kind: int, amount: int) -> None:
    state, slots, noted, _ = marks
    key = key & _KEY_MASK & ~KIND_MASK | kind
    slot = key >> 3 & _SLOTS - 1
    while slots[slot] and noted[slots[slot] - 1]["key"] != key:
        slot = slot + 1 & _SLOTS - 1
    if slots[slot]:
        noted[slots[slot] - 1]["amount"] += 0 if kind > LINKED_PLACE else amount
    elif state[COUNT] < MOST_MARKS:
        made = noted[state[COUNT]]
        made["key"], made["slot"], made["amount"] = key, slot, amount
        slots[slot] = state[COUNT] = state[COUNT] + 1


@inline
def note_text(marks: Marks, page: Bytes, start: int, stop: int, place: int) -> None:
    start = _seek_text(page, start)
    if start < stop:
        _note(marks, place, place & _IN_LINK, stop - start)
        if place & _WITHIN == _IN_CAPTION and stop - start <= LONGEST_CAPTION:
            _note(marks, text_key(page, start, stop), CAPTION, ORIGIN)


@loop
def _words_from_type_word(text: Bytes, at: int, stop: int) -> int:
    """How many words a name has from its first such as `type` on: 2 in `node-type-recipe`."""
    words = 0
    while at < stop:
        start, at = next_word(text, at, stop)
        words += start < at and (words > 0 or meaning_of(text, start, at) & STATES_TYPE != 0)
    return words


@loop
def note_classes(marks: Marks, text: Bytes, span: Span, part: int, rules: int, scratch: Bytes) -> int:
    """Notes the classes that state a type, and all of the body's. Gives their number."""
    (start, end), found = span, 0
    while start < end:
        stop = seek_space(text, start, end)
        states_type = _words_from_type_word(text, start, stop) > 1
        if states_type or (stop > start and not part):
            key = text_key(scratch, ORIGIN, write_shape(text, start, stop, rules, scratch, ORIGIN))
            _note(marks, key, STATED_TYPE if states_type else BODY_CLASS, part)
            found += 1
        start = stop + 1
    return found


@loop
def note_type(marks: Marks, page: Bytes, span: Span, rules: int, scratch: Bytes) -> None:
    """Notes an attribute's value as the type of the whole page."""
    if span[1] > span[0]:
        length = write_shape(page, span[0], span[1], rules, scratch, ORIGIN)
        _note(marks, pair_key(ORIGIN, text_key(scratch, ORIGIN, length)), STATED_TYPE, ORIGIN)


@loop
def note_attributes(marks: Marks, page: Bytes, at: int, rules: int, scratch: Bytes) -> None:
    """Notes the values of a tag's attributes such as `data-template`."""
    while True:
        name, name_stop, start, stop, at = next_attribute(page, at)
        if name == name_stop:
            return
        if _words_from_type_word(page, name, name_stop):
            note_type(marks, page, (start, stop), rules, scratch)


@loop
def finish_marks(marks: Marks, parts: Array, is_page: bool) -> None:
    """Writes the page's marks, once the masses of its parts are summed, and clears the table."""
    state, slots, noted, values = marks
    for at in range(state[COUNT]):
        key, amount = noted[at]["key"], noted[at]["amount"]
        slots[noted[at]["slot"]] = 0
        if is_page:
            if key & KIND_MASK > LINKED_PLACE:
                amount = int(MOST_AMOUNT * math.sqrt(parts[amount]["mass"] / max(parts[0]["mass"], 1)))
            values[state[USED]] = key << AMOUNT_BITS | min(amount, MOST_AMOUNT)
            state[USED] += 1
    state[COUNT] = 0
