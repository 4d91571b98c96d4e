"""The tokens of the `layout` measure. docs/layout.md gives the rules, and what each is worth.

A token's name has one of two forms:

- `parent > child`, with labels such as `div`, `div.post` or `li.item-*`. At the top the parent is `body`.
- `meta[og:type]` or `link[canonical]`, for what a page declares.

A token of weight `w` is in the set under `w` hashes, so the plain Jaccard of two sets is their weighted
Jaccard. The first has the name, and the rest follow it with none. Tokens come in the order that the page
first has them.
"""

import math
from typing import NamedTuple

import numpy as np

from pagekin.engine.encoding.scanner.elements import BLOCK, KIND, TRAITS
from pagekin.engine.encoding.scanner.interning import (
    FULL,
    Table,
    append,
    extend_name,
    find,
    new_table,
    unnamed,
)
from pagekin.engine.encoding.scanner.intrinsics import byte_at, mix, word_of
from pagekin.engine.encoding.scanner.keys import MULTIPLIER, pair_key, text_key
from pagekin.engine.encoding.scanner.labels import (
    CLASSED,
    DECLARES,
    EDGE,
    FROM_CLASS,
    FROM_DECLARATION,
    FROM_ID,
    LINK,
    MAIN,
    MARGIN,
    PROSE,
    ROLE_BITS,
    ROLES,
    TITLE,
    UNSEEN,
    WHOLE,
    read_label,
)
from pagekin.engine.encoding.scanner.references import HASH
from pagekin.engine.encoding.scanner.rules import (
    DECLARATIONS,
    DRAWN_WHOLE,
    LIGHT_MARGINS,
    LIGHT_PROSE,
    LINKED_TITLE,
    SHARED_WEIGHT,
    SKIP_UNSEEN,
)
from pagekin.engine.encoding.scanner.tokenizer import Span, find_attribute
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import inline, loop

FULL_WEIGHT, TITLE_WEIGHT, DECLARATION_WEIGHT = 8, 32, 2
LIGHT = 0.25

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
    ]
)
# What `add_element` last gave for a spelling inside a part. Most elements repeat one just before them, and
# this is small enough for the fastest cache. A clash only costs the look-ups that it would have saved.
RECENT = np.dtype([("key", np.int64), ("part", np.int64)])
RECENT_SLOTS = 512
BODY, HIDDEN = 0, -1
PARTS, TITLE_PART = range(2)  # The cells of `Layout.state`.

_META = KIND["meta"]
# As plain numbers, each would compile its own `find_attribute`.
_HREF, _NAME, _PROPERTY, _REL = np.array([word_of(name) for name in b"href name property rel".split()])
_BODY, _ARROW = np.frombuffer(b"body", np.uint8), np.frombuffer(b" > ", np.uint8)


class Layout(NamedTuple):
    rules: int
    known: (
        Table  # Labels by name; an element's spelling, noting its label; a pair of labels, noting its part.
    )
    state: Int64s
    parts: Array
    recent: Array


def new_layout(rules: int, room: int) -> Layout:
    parts = np.empty(room + 1, PART)
    parts[BODY] = (0, 0, BODY, 0, 1.0, 0)
    return Layout(rules, new_table(2 * room, 0), np.zeros(2, np.int64), parts, np.zeros(RECENT_SLOTS, RECENT))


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
    rules, known, state, parts, recent = layout
    name, key, kind, own_id, text, span = tag
    source, roles = FROM_CLASS, ROLES[kind]
    if roles & DECLARES and rules & DECLARATIONS:
        span = find_attribute(page, name[1], _NAME if kind == _META else _REL)
        if span[0] == span[1] and kind == _META:
            span = find_attribute(page, name[1], _PROPERTY)
        if span[0] == span[1]:
            return parent
        text, source, parent = page, FROM_DECLARATION, BODY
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
            return HIDDEN
        state[PARTS] += 1
        pair["last_page"] = number
        pair["note"] = state[PARTS]
        made = parts[state[PARTS]]
        made["label"] = label
        made["roles"] = roles
        made["parent"] = parent
        made["branches"] = 0
        parts[parent]["branches"] += roles & CLASSED
    part = int(pair["note"])

    if (roles | above) & (LINK | TITLE) == LINK | TITLE and not (state[TITLE_PART] or roles & MARGIN):
        start, stop = find_attribute(page, name[1], _HREF)
        if not roles & TITLE and (start == stop or byte_at(page, start) == HASH):
            return part  # Unremembered, as the next link like it may lead away.
        state[TITLE_PART] = part
    last["key"] = key_here
    last["part"] = HIDDEN if roles & WHOLE and rules & DRAWN_WHOLE else part
    return int(last["part"])


@loop
def finish_page(layout: Layout, tokens: Table) -> None:
    """Weighs the page's parts and adds them to its set."""
    rules, known, state, parts, _ = layout
    labels = known.entries
    for index in range(1, state[PARTS] + 1):
        part = parts[index]
        parent, roles = parts[part["parent"]], part["roles"]
        part["breadth"] = parent["breadth"] * max(parent["branches"], 1)
        share = 1 / math.sqrt(math.sqrt(part["breadth"])) if rules & SHARED_WEIGHT else 1.0
        if roles & PROSE and rules & LIGHT_PROSE:
            share *= LIGHT
        if roles & MARGIN and rules & LIGHT_MARGINS:
            share *= LIGHT
        weight = max(1, int(FULL_WEIGHT * share + 0.5))
        if index == state[TITLE_PART] and rules & LINKED_TITLE:
            weight += TITLE_WEIGHT
        declared = roles & DECLARES and rules & DECLARATIONS
        outer, inner = parent["label"], part["label"]
        entry, new = find(tokens, pair_key(labels[outer]["key"], labels[inner]["key"]))
        if new and inner:
            if not declared:
                parent_name = known.names[labels[max(outer - 1, 0)]["name_end"] : labels[outer]["name_end"]]
                extend_name(tokens, parent_name if outer else _BODY)
                extend_name(tokens, _ARROW)
            extend_name(tokens, known.names[labels[inner - 1]["name_end"] : labels[inner]["name_end"]])
        part["token"] = entry
        token = tokens.entries[entry]  # A part in a margin and one outside it may share a token.
        token["weight"] = max(token["weight"], DECLARATION_WEIGHT if declared else weight)
    for index in range(1, state[PARTS] + 1):
        _add_token(tokens, parts[index]["token"])
    state[PARTS] = state[TITLE_PART] = parts[BODY]["branches"] = 0


@inline
def _add_token(tokens: Table, entry: int) -> None:
    """Adds it once for each unit of its weight, which is then spent."""
    token = tokens.entries[entry]
    key, weight = token["key"], token["weight"]
    token["weight"] = 0
    append(tokens, entry, weight > 0)
    for copy in range(1, weight):
        if not tokens.entries[entry]["note"]:  # Each copy notes the next, so none is looked up.
            tokens.entries[entry]["note"] = unnamed(tokens, key ^ copy)
        entry = tokens.entries[entry]["note"]
        append(tokens, entry, True)
