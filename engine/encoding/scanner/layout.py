"""The parts of a page, noted as the scan meets its elements. `weighing` makes tokens of them."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.encoding.scanner.elements import BLOCK, KIND, TRAITS
from pagekin.engine.encoding.scanner.interning import (
    FULL,
    Empty,
    Table,
    find,
    new_table,
)
from pagekin.engine.encoding.scanner.intrinsics import byte_at, mix, word_at, word_of
from pagekin.engine.encoding.scanner.keys import MULTIPLIER, pair_key, text_key
from pagekin.engine.encoding.scanner.labels import (
    CLASSED,
    DECLARES,
    EDGE,
    ENDS_PAGE,
    FROM_CLASS,
    FROM_DECLARATION,
    FROM_ID,
    INLINE,
    LINK,
    MAIN,
    MARGIN,
    ROLE_BITS,
    ROLES,
    TITLE,
    TYPELESS,
    UNSEEN,
    WHOLE,
    read_label,
)
from pagekin.engine.encoding.scanner.marks import Marks, new_marks, note_classes, note_type
from pagekin.engine.encoding.scanner.references import HASH
from pagekin.engine.encoding.scanner.rules import (
    DECLARATIONS,
    DRAWN_WHOLE,
    SKIP_UNSEEN,
)
from pagekin.engine.encoding.scanner.tokenizer import Span, find_attribute
from pagekin.kernels.arrays import Array, Bytes, Int64s, UInt32s
from pagekin.kernels.compiling import inline

ELEMENT_MASS = 20  # An element counts as this many bytes of text.

# A part is the first element of a page to have its label, its parent's label, and its place in a margin
# or out of one. Part 0 is the body.
PART = np.dtype(
    [
        ("label", np.int64),
        ("roles", np.int32),  # MARGIN is set for all that lies in one.
        ("parent", np.int32),
        ("branches", np.int64),  # The parts with a class whose parent this is.
        ("breadth", np.float64),  # The product of its ancestors' branches.
        ("token", np.int64),
        ("step", np.int64),  # What its label adds to a place; 0 for nothing.
        ("mass", np.int64),  # Of its elements and their own text; once weighed, of the parts in it too.
    ]
)
# What `add_element` last gave for a spelling inside a part. Most elements repeat one just before them, and
# this is small enough for the fastest cache. A clash only costs the look-ups that it would have saved.
RECENT = np.dtype([("key", np.int64), ("part", np.int64)])
RECENT_SLOTS = 512
# The children of an element are *inside* a part. `~part` says that they are not parts, though their
# text counts for that part; `LEFT_OUT` says that nothing of them counts.
BODY, LEFT_OUT = 0, -(1 << 30)
# The cells of `Layout.state`: the parts so far, the linked title, and whether the page has had its main part.
PARTS, TITLE_PART, ENDED = range(3)

_META = KIND["meta"]
# As plain numbers, each would compile its own `find_attribute`.
_HREF, _NAME, _PROPERTY, _REL, _CONTENT = np.array(
    [word_of(name) for name in b"href name property rel content".split()]
)
_OG_TYPE = word_of(b"og:type")
_BODY, _ARROW = np.frombuffer(b"body", np.uint8), np.frombuffer(b" > ", np.uint8)


class Layout(NamedTuple):
    rules: int
    # Labels by name; an element's spelling, noting its label; a pair of labels, noting its part.
    known: Table
    state: Int64s
    parts: Array
    recent: Array
    marks: Marks


def new_layout(rules: int, room: int, empty: Empty, marks: UInt32s) -> Layout:
    parts = empty(room + 1, PART)
    parts[BODY] = (0, 0, BODY, 0, 1.0, 0, 0, 0)
    state, recent = np.zeros(3, np.int64), np.zeros(RECENT_SLOTS, RECENT)
    return Layout(rules, new_table(2 * room, 0, empty), state, parts, recent, new_marks(marks))


class Tag(NamedTuple):
    """A start tag. Its classes are a span of `text`, which is the page unless they had to be decoded."""

    name: Span
    key: int
    kind: int
    own_id: Span
    text: Bytes
    classes: Span


@inline
def add_element(
    layout: Layout, page: Bytes, number: int, tag: Tag, parent: int, in_article: bool, scratch: Bytes
) -> int:
    """Notes a start tag inside the part `parent`, and gives the part that its own children are inside."""
    rules, known, state, parts, recent, marks = layout
    name, key, kind, own_id, text, span = tag
    source, roles = FROM_CLASS, ROLES[kind]
    if roles & DECLARES and rules & DECLARATIONS:
        span = find_attribute(page, name[1], _NAME if kind == _META else _REL)
        if span[0] == span[1] and kind == _META:
            span = find_attribute(page, name[1], _PROPERTY)
        if span[0] == span[1]:
            return parent
        text, source, parent = page, FROM_DECLARATION, BODY
        if len(marks.values) and word_at(page, span[0], span[1]) == _OG_TYPE:
            note_type(marks, page, find_attribute(page, name[1], _CONTENT), rules, scratch)
    elif roles & UNSEEN and rules & SKIP_UNSEEN:
        return parent
    elif own_id[0] and span[0] == span[1] and TRAITS[kind] & BLOCK:
        text, span, source = page, own_id, FROM_ID

    key = ((key >> 2) + source) ^ text_key(text, span[0], span[1])
    key_here = key ^ mix((number << 32 | parent) << 1 | in_article, MULTIPLIER)
    last = recent[key_here >> 16 & RECENT_SLOTS - 1]
    if last["key"] == key_here:
        return int(last["part"])

    spelling, new = find(known, key)
    if new:
        note = read_label(known, page[name[0] : name[1]], kind, text, span, source, rules, scratch)
        known.entries[spelling]["note"] = note
    note = known.entries[spelling]["note"]
    label, roles, above = note >> ROLE_BITS, note & (1 << ROLE_BITS) - 1, parts[parent]["roles"]
    roles |= (above & MARGIN) | (MARGIN if roles & EDGE and not in_article else 0)
    roles &= ~MARGIN if roles & MAIN else -1

    entry, new = find(known, pair_key(parts[parent]["label"], label << 1 | (roles & MARGIN != 0)))
    pair = known.entries[entry]
    if pair["last_page"] != number:
        if state[PARTS] + 1 == len(parts):
            known.state[FULL] = 1
            return LEFT_OUT
        state[PARTS] += 1
        pair["last_page"] = number
        pair["note"] = state[PARTS]
        made = parts[state[PARTS]]
        made["label"] = label
        made["roles"] = roles
        made["parent"] = parent
        made["step"] = 0 if roles & INLINE else known.entries[label]["key"]
        made["branches"] = made["mass"] = 0
        state[ENDED] |= roles & ENDS_PAGE
        parts[parent]["branches"] += roles & CLASSED
    part = int(pair["note"])
    may_state_type = (
        len(marks.values) and not known.state[FULL] and not roles & (TYPELESS | MARGIN | DECLARES)
    )
    if may_state_type and not note_classes(marks, text, span, part, rules, scratch):
        known.entries[spelling]["note"] |= TYPELESS

    if (roles | above) & (LINK | TITLE) == LINK | TITLE and not (state[TITLE_PART] or roles & MARGIN):
        start, stop = find_attribute(page, name[1], _HREF)
        if not roles & TITLE and (start == stop or byte_at(page, start) == HASH):
            return part  # Unremembered, as the next link like it may lead away.
        state[TITLE_PART] = part
    last["key"] = key_here
    last["part"] = ~part if roles & WHOLE and rules & DRAWN_WHOLE else part
    return int(last["part"])


@inline
def add_mass(layout: Layout, inside: int, mass: int) -> None:
    if inside != LEFT_OUT:
        layout.parts[max(inside, ~inside)]["mass"] += mass


@inline
def start_page(layout: Layout) -> None:
    body = layout.parts[BODY]
    layout.state[PARTS] = layout.state[TITLE_PART] = layout.state[ENDED] = body["branches"] = body["mass"] = 0
