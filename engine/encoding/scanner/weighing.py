"""From a page's parts to its `layout` tokens and their salience. docs/layout.md gives the rules.

A token's name has one of three forms:

- `parent > child`, with labels such as `div`, `div.post` or `li.item-*`. At the top the parent is `body`.
- `meta[og:type]` or `link[canonical]`, for what a page declares.
- `script[main.*.js]`, `script[files]` or `title[text]`, for what tells one shell from another.

A token of weight `w` is in the set under `w` hashes, so the plain Jaccard of two sets is their weighted
Jaccard. The first has the name, and the rest follow it with none. Tokens come in the order that the page
first has them, and each named one has a salience.
"""

import math
from typing import NamedTuple

import numpy as np

from pagekin.engine.encoding.scanner.class_names import write_shape
from pagekin.engine.encoding.scanner.interning import FULL, VALUES, Table, append, extend_name, find, unnamed
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.encoding.scanner.keys import pair_key, text_key
from pagekin.engine.encoding.scanner.labels import DECLARES, LONGEST_SHOWN, MARGIN, PROSE
from pagekin.engine.encoding.scanner.layout import BODY, PARTS, TITLE_PART, Layout
from pagekin.engine.encoding.scanner.rules import (
    DECLARATIONS,
    LIGHT_MARGINS,
    LIGHT_PROSE,
    LINKED_TITLE,
    SHARED_WEIGHT,
)
from pagekin.engine.encoding.scanner.thin_pages import next_script
from pagekin.engine.encoding.scanner.tokenizer import Span
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import loop, rare

FULL_WEIGHT, TITLE_WEIGHT, DECLARATION_WEIGHT = 8, 32, 2
LIGHT = 0.25
FULL_SALIENCE, DECLARATION_SALIENCE = 8192, 4096
HALVING_RANK = 10  # Salience halves after this many parts outside the margins.
SHELL_SCRIPTS, SCRIPT_WEIGHT, MOST_WEIGHT = 8, 16, 1000
# The files and the title each weigh a sixth of the rest: shells stay neighbours unless they differ in both.
IDENTITY_SHARE = 6

_BODY, _ARROW, _SCRIPT, _CLOSE, _FILES, _TITLE = (
    np.frombuffer(text, np.uint8)
    for text in (b"body", b" > ", b"script[", b"]", b"script[files]", b"title[text]")
)


class Saliences(NamedTuple):
    used: Int64s  # [1]
    values: Array  # uint16, with as much room as the layout's values.


@loop
def add_parts(layout: Layout, tokens: Table, saliences: Saliences) -> int:
    """Weighs the page's parts and adds them to its set. Gives how many are elements."""
    rules, known, state, parts, _, _ = layout
    labels, elements = known.entries, 0
    for index in range(state[PARTS], 0, -1):
        parts[parts[index]["parent"]]["mass"] += parts[index]["mass"]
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
    rank = 0
    for index in range(1, state[PARTS] + 1):
        part, salience = parts[index], DECLARATION_SALIENCE
        if not part["roles"] & DECLARES:
            elements += 1
            rank += not part["roles"] & MARGIN
            share = math.sqrt(math.sqrt(part["mass"] / (parts[BODY]["mass"] * part["breadth"])))
            salience = int(FULL_SALIENCE * share * HALVING_RANK / (HALVING_RANK + rank) + 0.5)
        _add_token(tokens, part["token"], saliences, salience)
    return elements


@rare
def add_shell_identity(
    page: Bytes, title: Span, rules: int, tokens: Table, saliences: Saliences, first: int, scratch: Bytes
) -> None:
    """Tokens for a shell's scripts and title. Its other tokens start at `tokens.values[first]`."""
    at = files = ORIGIN
    entries = tokens.entries
    for _ in range(SHELL_SCRIPTS):
        (start, stop), at = next_script(page, at)
        if start == stop:
            break
        files = pair_key(files, text_key(page, start, stop))
        length = write_shape(page, start, stop, rules, scratch, ORIGIN)
        entry, new = find(tokens, text_key(scratch, ORIGIN, length))
        if new:
            extend_name(tokens, _SCRIPT)
            extend_name(tokens, scratch[: min(length, LONGEST_SHOWN)])
            extend_name(tokens, _CLOSE)
        if entries[entry]["last_page"] != first:  # `first` is the page's own, as its number is.
            entries[entry]["last_page"] = first
            entries[entry]["weight"] = SCRIPT_WEIGHT
            _add_token(tokens, entry, saliences, ORIGIN)
    weight = min(MOST_WEIGHT, (tokens.state[VALUES] - first) // IDENTITY_SHARE)
    for key, name in ((files, _FILES), (pair_key(ORIGIN, text_key(page, title[0], title[1])), _TITLE)):
        if weight:
            entry, new = find(tokens, key)
            if new:
                extend_name(tokens, name)
            entries[entry]["weight"] = weight
            _add_token(tokens, entry, saliences, ORIGIN)


@loop
def _add_token(tokens: Table, entry: int, saliences: Saliences, salience: int) -> None:
    """Adds it once for each unit of its weight, which is then spent."""
    token = tokens.entries[entry]
    key, weight = token["key"], token["weight"]
    token["weight"] = 0
    append(tokens, entry, weight > 0)
    if weight and not tokens.state[FULL]:
        saliences.values[saliences.used[0]] = salience
        saliences.used[0] += 1
    for copy in range(1, weight):
        if not tokens.entries[entry]["note"]:  # Each copy notes the next, so none is looked up.
            tokens.entries[entry]["note"] = unnamed(tokens, key ^ copy)
        entry = tokens.entries[entry]["note"]
        append(tokens, entry, True)
