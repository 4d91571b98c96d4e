"""The kernel that reduces a page's tree to its blocks, the groups that hold them, and their names.

A unit is a block or a group, and the blocks come first. A group is an element that holds two blocks or more,
together with the wrappers that hold the same ones. The first group is the whole page.
"""

from functools import reduce

import numpy as np

from pagekin.engine.document.nodes import FORMULA, HEAD, UNSEEN, Record
from pagekin.engine.document.tags import BREAKS, HEADING, KEYS, OTHER, TAG, TEXT, TRAITS, keys_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at, mix
from pagekin.engine.encoding.scanner.keys import MULTIPLIER, text_key
from pagekin.engine.encoding.scanner.tokenizer import CASE_BIT, SPACE, is_letter
from pagekin.kernels.arrays import Array, Bytes, Int32s
from pagekin.kernels.compiling import inline, loop

UNIT = np.dtype(
    [
        ("path", np.int64),  # Of a block: the tags and first names from the body down, without digits.
        ("ending", np.int64),  # Of a block: its path from the last element that has a name.
        ("first", np.int32),  # Its blocks.
        ("stop", np.int32),
        ("parent", np.int32),  # A unit. The page is its own.
        ("depth", np.int32),
        ("children", np.int32),
        ("tokens", np.int32),
        ("heading", np.int32),  # Of a block: its heading's level, or 0.
        ("images", np.int32),  # Of a block: how many come after the start of the one before, up to its own.
        ("controls", np.int32),
        ("kin", np.int32),  # Of a block: the first that has its path.
        ("alike", np.int32),  # Of a block: the first whose path has the same ending.
        ("step", np.int32),  # Of a block: the last step of its path.
        ("opening", np.int32),  # Of a block: a key of its first words, and one of its path and first word.
        ("label", np.int64),
    ]
)
# An element on the path to a block. The first is the body.
STEP = np.dtype(
    [("path", np.int64), ("ending", np.int64)]
    + [(name, np.int32) for name in ("first", "stop", "parent", "heading")]
)
# What the walk keeps for each node: the blocks that began and ended before it, and its group and step.
PLACE = np.dtype([(name, np.int32) for name in ("begun", "ended", "group", "step")])
MEMO = np.dtype([("key", np.int64), ("path", np.int64), ("first", np.int32), ("stop", np.int32)])
MEMO_SIZE = 512
# A token's lowest two bits give its sort, so that training can hide one sort at a time.
STRUCTURE, NAME, WORD = range(3)
MOST_TOKENS, MOST_IN_A_NAME = 64, 10  # Of a unit, on average; and of one attribute.
DEEPEST = 24  # Levels of groups.
LONGEST_NAME = 160  # Bytes that are read of an attribute.

_CLASS, _ID, _ROLE, _ITEMPROP, _REL, _HREF, _ARIA_HIDDEN, _TEST_ID, _COMPONENT = keys_of(
    "class id role itemprop rel href aria-hidden data-testid data-component"
)
_IMG, _INPUT, _SELECT, _TEXTAREA, _BUTTON, _H1 = (
    TAG[name] for name in ("img", "input", "select", "textarea", "button", "h1")
)
_DIV, _HASH = TAG["div"], ord("#")
_WORD_FACTOR, _TOKEN_BITS = 131, 0x7FFFFFFC
_WITHIN, _ROLE_SALT = 0x51, 0x7700  # An element that holds only a part of a block has tokens of its own.


@inline
def add_token(tokens: Int32s, count: int, unit: int, key: int, sort: int) -> int:
    """A row of `tokens` is a unit and a token. The last row takes what there is no room for."""
    tokens[count, 0], tokens[count, 1] = unit, mix(key + 1, MULTIPLIER) & _TOKEN_BITS | sort
    return min(count + 1, len(tokens) - 1)


def tokens_of(words: str) -> tuple[int, ...]:
    """What `_add_words` gives for these words in a class, an id or a role."""
    keys = [reduce(lambda key, byte: key * _WORD_FACTOR + byte, word, 0) for word in words.encode().split()]
    places = ((0, NAME), (_ROLE_SALT, STRUCTURE))
    return tuple(
        mix(key + salt + 1, MULTIPLIER) & _TOKEN_BITS | sort for key in keys for salt, sort in places
    )


@loop
def _add_words(
    page: Bytes, at: int, stop: int, salt: int, sort: int, unit: int, tokens: Int32s, count: int
) -> tuple[int, int]:
    """Adds each word of `site-header` or `siteHeader`. Gives the count, and a key of the first name."""
    limit, stop = count + MOST_IN_A_NAME, min(stop, at + LONGEST_NAME)
    key = length = path = ORIGIN
    is_first, was_small = True, False
    while at <= stop and count < limit:
        byte = byte_at(page, at) if at < stop else SPACE
        is_part, is_small = is_letter(byte), byte & CASE_BIT != 0
        if length and (not is_part or (was_small and not is_small)):
            if length > 1:
                count = add_token(tokens, count, unit, key + salt, sort)
                path = path * 31 + key if is_first else path
            key = length = ORIGIN
        if is_part:
            key, length = key * _WORD_FACTOR + (byte | CASE_BIT), length + 1
        is_first &= byte > SPACE or not path
        was_small, at = is_small, at + 1
    return count, path


@loop
def _add_element(
    page: Bytes,
    node: Record,
    attributes: Array,
    salt: int,
    unit: int,
    memo: Array,
    tokens: Int32s,
    count: int,
) -> tuple[int, int]:
    """Gives the count of tokens, and the element's step in a path."""
    count, step = add_token(tokens, count, unit, KEYS[node["tag"]] + salt, STRUCTURE), ORIGIN
    for place in range(node["attributes"], node["attributes_stop"]):
        key, start, stop = attributes[place]["key"], attributes[place]["start"], attributes[place]["stop"]
        if key == _CLASS:  # A page repeats its classes, so each is read once.
            whole = text_key(page, start, min(stop, start + LONGEST_NAME)) + salt
            known = memo[whole & MEMO_SIZE - 1]
            if known["key"] != whole:
                known["key"], known["first"] = whole, count
                count, known["path"] = _add_words(page, start, stop, salt, NAME, unit, tokens, count)
                known["stop"] = count
            else:
                for row in range(known["first"], known["stop"]):
                    tokens[count, 0], tokens[count, 1] = unit, tokens[row, 1]
                    count = min(count + 1, len(tokens) - 1)
            step = known["path"]
        elif key in (_ID, _TEST_ID, _COMPONENT):
            count, name = _add_words(page, start, stop, salt, NAME, unit, tokens, count)
            step = name if key == _ID and not step and node["tag"] == _DIV else step
        elif key in (_ROLE, _ITEMPROP, _REL, _ARIA_HIDDEN):
            count, _ = _add_words(page, start, stop, salt + _ROLE_SALT, STRUCTURE, unit, tokens, count)
        elif key == _HREF and byte_at(page, start) == _HASH:
            count = add_token(tokens, count, unit, key + salt, STRUCTURE)
    return count, step + KEYS[node["tag"]]


@inline
def _set_step(step: Record, path: int, first: int, stop: int, parent: int, heading: int) -> None:
    step["path"], step["first"], step["stop"], step["parent"], step["heading"] = (
        path,
        first,
        stop,
        parent,
        heading,
    )


@loop
def outline(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    blocks: Array,
    places: Array,
    memo: Array,
    units: Array,
    steps: Array,
    tokens: Int32s,
) -> tuple[int, int, int]:
    """Fills `units`, which is zeroed like `memo`, and `steps` and `tokens`. Gives the number of each."""
    begun = ended = ORIGIN
    for node in range(len(nodes) + 1):
        ended += ended < len(blocks) and blocks[ended]["stop"] <= node
        places[node]["begun"], places[node]["ended"] = begun, ended
        if begun < len(blocks):
            tag = nodes[node]["tag"]
            if not nodes[nodes[node]["parent"]]["flags"] & UNSEEN:
                units[begun]["images"] += tag == _IMG
                units[begun]["controls"] += tag in (_INPUT, _SELECT, _TEXTAREA, _BUTTON)
            begun += blocks[begun]["first"] == node

    whole, body = len(blocks), nodes[HEAD]["end"] + ORIGIN
    units[whole]["stop"], units[whole]["parent"] = len(blocks), whole
    places[body]["group"], places[body]["step"] = whole, 0
    _set_step(steps[0], ORIGIN, ORIGIN, whole, ORIGIN, ORIGIN)
    steps[0]["ending"] = 0
    count, _ = _add_element(page, nodes[body], attributes, ORIGIN, whole, memo, tokens, ORIGIN)
    used, taken, node = whole + 1, ORIGIN + 1, body + 1
    while node < len(nodes):
        record, place = nodes[node], places[node]
        above, end = places[record["parent"]], record["end"] + ORIGIN
        first, stop, group = place["begun"] + ORIGIN, places[end]["ended"] + ORIGIN, above["group"] + ORIGIN
        outer = steps[above["step"]]
        if record["tag"] == TEXT or record["flags"] & FORMULA:
            if places[node + 1]["begun"] > first:
                block = units[first]
                block["first"], block["stop"], block["parent"] = first, first + 1, group
                block["path"], block["heading"], block["step"] = (
                    outer["path"],
                    outer["heading"],
                    above["step"],
                )
                block["ending"] = outer["ending"]
                block["depth"] = units[group]["depth"] + 1
                units[group]["children"] += 1
            node = end
            continue
        is_spare = places[end]["begun"] == first and units[place["ended"]]["tokens"] >= MOST_TOKENS // 4
        if record["flags"] & UNSEEN or places[end]["begun"] == place["ended"] or is_spare:
            node = end
            continue
        unit, salt = (first, ORIGIN) if stop > first else (place["ended"] + ORIGIN, _WITHIN + ORIGIN)
        # Old pages leave thousands of inline tags open, each of which would nest all that follows.
        traits, is_last = TRAITS[record["tag"]], stop == units[group]["stop"]
        is_box = traits & BREAKS != 0 or record["tag"] == OTHER or not is_last
        if stop - first > 1:
            if (
                is_box
                and units[group]["depth"] < DEEPEST
                and stop - first < units[group]["stop"] - units[group]["first"]
            ):
                units[used]["first"], units[used]["stop"], units[used]["parent"] = first, stop, group
                units[used]["depth"] = units[group]["depth"] + 1
                units[group]["children"] += 1
                group, used = used, used + 1
            unit = group
        before, step = count, ORIGIN
        if (is_box or unit != group) and units[unit]["tokens"] < (
            MOST_TOKENS // 4 if salt else 2 * MOST_TOKENS
        ):
            count, step = _add_element(page, record, attributes, salt, unit, memo, tokens, count)
            units[unit]["tokens"] += count - before
        place["group"], place["step"] = group, above["step"]
        if stop > first and (traits & BREAKS or unit == group) and is_box and units[group]["depth"] < DEEPEST:
            heading = record["tag"] - _H1 + 1 if traits & HEADING else outer["heading"] + ORIGIN
            _set_step(
                steps[taken], mix(outer["path"] ^ step, MULTIPLIER), first, stop, above["step"], heading
            )
            is_named = step != KEYS[record["tag"]]
            steps[taken]["ending"] = mix(step if is_named else outer["ending"] ^ step, MULTIPLIER)
            place["step"], taken = taken, taken + 1
        node += 1
    return used, taken, count
