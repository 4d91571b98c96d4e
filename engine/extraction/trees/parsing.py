"""The kernel that lays pages out as nodes in document order, nested as lxml nests them.

Selectors are matched on these nodes and must give what they give in lxml. So this follows libxml2 wherever
that differs from a browser, and from the scanner.
"""

from typing import Any, TypeAlias

import numpy as np

from pagekin.engine.encoding.scanner.elements import RAW_TEXT, kind_of
from pagekin.engine.encoding.scanner.elements import TRAITS as SCANNER_TRAITS
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.keys import name_key
from pagekin.engine.encoding.scanner.tokenizer import (
    SLASH,
    is_letter,
    is_space,
    next_attribute,
    seek_less,
    seek_tag_name_end,
    skip_other_markup,
    skip_raw_text,
)
from pagekin.engine.extraction.trees.tags import (
    ENDS,
    FRAME_PART,
    HEAD_PART,
    KEYS,
    RANKS,
    TAG,
    TEXT,
    TRAITS,
    VOID,
    tag_of,
)
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import inline, kernel, loop

Record: TypeAlias = Any  # One item of an array of records.
NODE = np.dtype(
    [
        ("key", np.int64),  # Of an element's name.
        # For text, its bytes, with references undecoded. For an element, its name and attributes; empty if
        # the element is only implied.
        ("start", np.int64),
        ("stop", np.int64),
        ("parent", np.int32),  # NO_PARENT for a root.
        ("end", np.int32),  # The node after its last descendant.
        ("tag", np.int32),
        ("depth", np.int32),
    ]
)
NO_PARENT = -1
DEEPEST = 2048  # Where lxml stops reading. Here, deeper elements hold nothing and their text goes on.
MOST_FOR_A_TAG = 5  # Nodes that one turn of the loop may add.

_HTML, _HEAD, _BODY, _P = (TAG[name] for name in ("html", "head", "body", "p"))
# The places in `state`. SEEN is the later of the head and the body to have started.
_COUNT, _OPEN, _SEEN, _MISPLACED, _BODY_OR_HEAD = range(5)
STATE_SIZE = 5
_SEEN_HEAD, _SEEN_BODY = 1, 2


@kernel
def parse(data: Bytes, starts: Int64s, ends: Int64s, nodes: Array, firsts: Int64s, state: Int64s) -> bool:
    """Fills `nodes`, where page `i` has `firsts[i]:firsts[i + 1]`. False if it ran out of room."""
    for number in range(len(starts)):
        state[_OPEN], state[_SEEN], state[_MISPLACED] = NO_PARENT, 0, 0
        state[_BODY_OR_HEAD] = NO_PARENT
        if not _parse_page(data[: ends[number]], starts[number], nodes, state):
            return False
        firsts[number + 1] = state[_COUNT]
    return True


@inline
def _add(nodes: Array, state: Int64s, tag: int, key: int, start: int, stop: int) -> None:
    node, parent = nodes[state[_COUNT]], state[_OPEN]
    state[_COUNT] += 1
    node["key"], node["start"], node["stop"], node["tag"] = key, start, stop, tag
    node["parent"], node["end"] = parent, state[_COUNT]
    node["depth"] = 0 if parent == NO_PARENT else nodes[parent]["depth"] + 1


@inline
def _open_last(nodes: Array, state: Int64s) -> None:
    last = state[_OPEN] = state[_COUNT] - 1
    tag = nodes[last]["tag"]
    if RANKS[tag] == RANKS[_BODY]:
        state[_SEEN] = max(state[_SEEN], _SEEN_HEAD if tag == _HEAD else _SEEN_BODY)
        state[_BODY_OR_HEAD] = last


@inline
def _close(nodes: Array, state: Int64s) -> None:
    if state[_OPEN] == state[_BODY_OR_HEAD]:
        state[_BODY_OR_HEAD] = NO_PARENT
    nodes[state[_OPEN]]["end"] = state[_COUNT]
    state[_OPEN] = nodes[state[_OPEN]]["parent"]


@loop
def _prepare_for(nodes: Array, state: Int64s, tag: int) -> None:
    """Closes the elements that this one ends, and opens those that it implies."""
    while state[_OPEN] != NO_PARENT and ENDS[nodes[state[_OPEN]]["tag"], tag]:
        _close(nodes, state)
    while tag != _HTML:
        if state[_OPEN] == NO_PARENT:
            implied = _HTML
        elif state[_SEEN] == _SEEN_BODY or RANKS[tag] == RANKS[_BODY] or TRAITS[tag] & FRAME_PART:
            break
        elif TRAITS[tag] & HEAD_PART and not nodes[state[_OPEN]]["depth"]:
            if state[_SEEN]:
                break
            implied = _HEAD
        elif state[_BODY_OR_HEAD] == NO_PARENT:
            implied = _BODY
        else:
            break
        _add(nodes, state, implied, KEYS[implied], ORIGIN, ORIGIN)
        _open_last(nodes, state)


@inline
def _is_misplaced(nodes: Array, state: Int64s, tag: int) -> bool:
    if tag == _HTML:
        return bool(state[_OPEN] != NO_PARENT)
    if tag == _HEAD:
        return bool(nodes[state[_OPEN]]["depth"] > 0)
    return tag == _BODY and state[_BODY_OR_HEAD] != NO_PARENT and nodes[state[_BODY_OR_HEAD]]["tag"] == _BODY


@inline
def _end_element(nodes: Array, state: Int64s, tag: int, key: int) -> None:
    if state[_MISPLACED] and RANKS[tag] >= RANKS[_BODY]:
        state[_MISPLACED] -= 1
        return
    found = state[_OPEN]
    while found != NO_PARENT and nodes[found]["key"] != key:
        if RANKS[nodes[found]["tag"]] > RANKS[tag]:
            return
        found = nodes[found]["parent"]
    while found != NO_PARENT and state[_OPEN] >= found:
        _close(nodes, state)


@loop
def _add_text(page: Bytes, start: int, stop: int, nodes: Array, state: Int64s) -> None:
    outside = state[_OPEN] == NO_PARENT
    if outside or state[_SEEN] != _SEEN_BODY or nodes[state[_OPEN]]["tag"] == _HEAD:
        at = start
        while at < stop and is_space(byte_at(page, at)):
            at += 1
        if at < stop and (outside or RANKS[nodes[state[_OPEN]]["tag"]] >= RANKS[_HEAD]):
            _prepare_for(nodes, state, _P + ORIGIN)
        elif outside:
            return
    _add(nodes, state, TEXT + ORIGIN, ORIGIN, start, stop)


@loop
def _parse_page(page: Bytes, at: int, nodes: Array, state: Int64s) -> bool:
    """`page` ends where the page does, which starts at `at`."""
    text = at
    while True:
        if state[_COUNT] + 2 * MOST_FOR_A_TAG > len(nodes):
            return False
        less = seek_less(page, at)
        closing = byte_at(page, less + 1) == SLASH
        name = less + 1 + closing
        is_tag = is_letter(byte_at(page, name))
        if not is_tag and less < len(page):
            at = skip_other_markup(page, less)
            if at == less + 1:
                continue
        if text < less:
            _add_text(page, text, less, nodes, state)
        if less == len(page):
            break
        if is_tag:
            at = name_stop = seek_tag_name_end(page, name)
            while True:
                before = at
                attribute, attribute_stop, _, _, at = next_attribute(page, at)
                if attribute == attribute_stop:
                    break
            if at == len(page):
                break
            self_closing = at > before and byte_at(page, at - 1) == SLASH
            key = name_key(page, name, name_stop)
            tag, stop = tag_of(key), at
            at += 1
            if closing:
                _end_element(nodes, state, tag, key)
            else:
                _prepare_for(nodes, state, tag)
                if _is_misplaced(nodes, state, tag):
                    state[_MISPLACED] += 1
                    if self_closing:
                        _close(nodes, state)
                else:
                    _add(nodes, state, tag, key, name, stop)
                    kind = kind_of(key)
                    is_raw = SCANNER_TRAITS[kind] & RAW_TEXT != 0
                    has_room = is_raw or nodes[state[_COUNT] - 1]["depth"] < DEEPEST
                    _open_last(nodes, state)
                    if self_closing or TRAITS[tag] & VOID or not has_room:
                        _close(nodes, state)
                    elif is_raw:
                        text, at = at, skip_raw_text(page, at, kind, name, name_stop)
                        continue
        text = at
    while state[_OPEN] != NO_PARENT:
        _close(nodes, state)
    return True
