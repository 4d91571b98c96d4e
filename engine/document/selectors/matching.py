"""The kernel that matches selectors. They form a tree of steps, so a shared start is matched once."""

import numpy as np

from pagekin.engine.document.characters import next_character
from pagekin.engine.document.nodes import BLANK, NO_PARENT, ROOT, Record, attribute_of
from pagekin.engine.document.parsing import NO_ROOM, skip_blanks
from pagekin.engine.document.selectors.steps import (
    ATTRIBUTE,
    CHILD,
    DESCENDANT,
    EQUALS,
    HAS_WORD,
    NEXT,
    OPENS_WITH,
    PARENT,
    SAYS,
    STARTS_WITH,
)
from pagekin.engine.document.tags import NAMES, OTHER, TEXT, keys_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.keys import name_key
from pagekin.engine.encoding.scanner.references import seek_ampersand
from pagekin.engine.encoding.scanner.tokenizer import SPACE, is_space, seek_space, seek_tag_name_end
from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s
from pagekin.kernels.compiling import inline, loop, loop_kernel

STEP = np.dtype(
    [
        (name, np.int64)
        for name in (
            "before",  # The step that it goes on from, or START.
            "axis",
            "tag",  # Or ANY_TAG.
            "key",  # Of the tag's name.
            "test",
            "attribute",  # The key of its name.
            "first",  # Its value's code points, in `codes`.
            "last",
            "bit",  # The `word_bit` of a class or an id that it asks for, else -1.
            "position",
        )
    ]
)
START, ANY_TAG = -1, -1
# Two more axes. RECORD stays where it is, and makes each element the origin of what is found from it.
SELF_OR_DESCENDANT, RECORD = ATTRIBUTE + 1, ATTRIBUTE + 2
# The columns of a match. PLACE is that of its attribute in `attributes`, or -1.
SELECTOR, ORIGIN_NODE, NODE, PLACE = range(4)
_CLASS, _ID = keys_of("class id")
_TAGS = len(NAMES)


def word_bit(word: bytes) -> int:
    return (len(word) * 11 + word[0] * 7 + word[len(word) // 2] * 3 + word[-1]) % 63


def work_size(nodes: int, steps: int) -> int:
    return 3 * nodes + _TAGS + steps + 2


@loop
def _word_bits(page: Bytes, node: Record, attributes: Array) -> int:
    """The `word_bit` of each of an element's classes and of its id, and the top bit, so that it is not 0."""
    bits = -(1 << 63) + ORIGIN
    for place in range(node["attributes"], node["attributes_stop"]):
        if attributes[place]["key"] == _CLASS or attributes[place]["key"] == _ID:
            start, end = attributes[place]["start"] + ORIGIN, attributes[place]["stop"] + ORIGIN
            if seek_ampersand(page, start, end) < end:  # Its bytes do not show which words it spells.
                return ORIGIN - 1
            while start < end:
                stop = seek_space(page, start, end)
                size = stop - start
                ends = (
                    byte_at(page, start) * 7 + byte_at(page, start + size // 2) * 3 + byte_at(page, stop - 1)
                )
                bits |= 1 << (size * 11 + ends) % 63
                start = stop + 1
    return bits


@inline
def _past_value(page: Bytes, at: int, stop: int, step: Record, codes: Int32s) -> int:
    """The index after the step's value, if the text opens with it; else -1. Texts' spaces are collapsed."""
    for place in range(step["first"], step["last"]):
        if at >= stop:
            return -1
        code, at = next_character(page, at)
        if step["test"] >= SAYS and code < 0x80 and is_space(code):
            code, at = SPACE, skip_blanks(page, at)
        if code != codes[place]:
            return -1
    return at


@inline
def _has_tag(page: Bytes, node: Record, step: Record) -> bool:
    if node["tag"] == TEXT:
        return bool(step["tag"] == TEXT and not node["flags"] & BLANK)
    if node["tag"] != step["tag"] or node["tag"] != OTHER:
        return bool(node["tag"] == step["tag"] or step["tag"] == ANY_TAG)
    start = node["start"] + ORIGIN
    return bool(name_key(page, start, seek_tag_name_end(page, start)) == step["key"])


@inline
def _word_end(page: Bytes, at: int, end: int) -> int:
    stop = seek_space(page, at, end)
    at = seek_ampersand(page, at, stop)
    while at < stop and skip_blanks(page, at) == at:
        at = seek_ampersand(page, at + 1, stop)
    return min(at, stop)


@loop
def _passes(page: Bytes, nodes: Array, attributes: Array, node: int, step: Record, codes: Int32s) -> bool:
    test = step["test"]
    if test >= SAYS:
        text, end = node + (nodes[node]["tag"] != TEXT), nodes[node]["end"]
        while text < end and nodes[text]["tag"] != TEXT:
            text = nodes[text]["end"] + ORIGIN
        if text >= end:
            return False
        start, end = skip_blanks(page, nodes[text]["start"] + ORIGIN), nodes[text]["stop"] + ORIGIN
    else:
        start, end = attribute_of(nodes[node], attributes, step["attribute"])
    while start < end:
        stop = _word_end(page, start, end) if test == HAS_WORD else end
        past = _past_value(page, start, stop, step, codes)
        if past >= 0 and (past == stop or test == STARTS_WITH or test == OPENS_WITH):  # noqa: SIM109
            return True
        if past >= 0 and test != EQUALS and test != HAS_WORD:
            return skip_blanks(page, past) >= stop
        start = max(skip_blanks(page, stop), stop + 1)
    return False


@inline
def _candidates(nodes: Array, context: int, step: Record) -> tuple[int, int]:
    """The first node that a step may take, and the node before which the last one is."""
    axis, parent, end = step["axis"], nodes[context]["parent"] + ORIGIN, nodes[context]["end"] + ORIGIN
    if axis == PARENT:
        return max(parent, ROOT), parent + 1
    if axis == NEXT:
        stop = ORIGIN if parent == NO_PARENT else nodes[parent]["end"] + ORIGIN
        return end, min(stop, end + 1) if step["tag"] == TEXT else stop
    if axis == ATTRIBUTE or axis == RECORD:  # noqa: SIM109
        return context, context + 1
    return context + (axis == CHILD or axis == DESCENDANT), end  # noqa: SIM109


@inline
def _put_in_order(found: Int32s, first: int, stop: int, marks: Int64s) -> int:
    """Sorts the nodes of these matches, which have one origin, and drops repeats. Gives the new stop."""
    least, most = len(marks), ORIGIN
    for row in range(first, stop):
        marks[found[row, NODE]] = 1
        least, most = min(least, found[row, NODE]), max(most, found[row, NODE])
    for node in range(least, most + 1):
        if marks[node]:
            marks[node], found[first, NODE] = 0, node
            first += 1
    return first


@loop_kernel
def match(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    steps: Array,
    codes: Int32s,
    ends: Int64s,
    work: Int64s,
    found: Int32s,
    count: int,
) -> tuple[int, int]:
    """Gives the range of the matches in `found`: by selector, then origin, then node. Or `NO_ROOM`.

    The first `count` rows of `found` are where matching starts. `ends` has each selector's last step, and
    `work` is `work_size` zeros. Step `i` leaves its matches in `found[bounds[i + 1] : bounds[i + 2]]`.
    """
    size = len(nodes)
    alike, words, marks = work[:size], work[size : 2 * size], work[2 * size : 3 * size]
    firsts, bounds = work[3 * size : 3 * size + _TAGS], work[3 * size + _TAGS :]
    for tag in range(_TAGS):
        firsts[tag] = size
    for node in range(size - 1, -1, -1):  # Links each node to the next of its tag.
        alike[node], firsts[nodes[node]["tag"]] = firsts[nodes[node]["tag"]], node
    bounds[1] = count
    for number in range(len(steps)):
        step = steps[number]
        axis, group, is_sorted, searched = step["axis"], count, True, ORIGIN
        is_deep = (axis == DESCENDANT) | (axis == SELF_OR_DESCENDANT)
        is_linked, cursor, passed = is_deep & (step["tag"] != ANY_TAG), ORIGIN, size
        last_row = bounds[step["before"] + 2]
        for row in range(bounds[step["before"] + 1], last_row):
            origin, context = found[row, ORIGIN_NODE], found[row, NODE] + ORIGIN
            node, stop = _candidates(nodes, context, step)
            if is_deep:
                node, searched = max(node, searched), max(searched, stop)
            if is_linked:  # Contexts go forward, but for a record within another.
                cursor, passed = firsts[step["tag"]] if node < passed else cursor, node
                while cursor < node:
                    cursor = alike[cursor]
                node = cursor
            position = ORIGIN
            while node < stop and (position < step["position"] or not step["position"]):
                has_tag = _has_tag(page, nodes[node], step)
                position += nodes[node]["tag"] != TEXT if axis == NEXT else has_tag
                fits = has_tag and (not step["position"] or position == step["position"])
                if fits and step["bit"] >= 0:
                    words[node] = words[node] or _word_bits(page, nodes[node], attributes)
                    fits = words[node] >> step["bit"] & 1 != 0
                place = -1
                if axis == ATTRIBUTE:
                    for each in range(nodes[node]["attributes_stop"] - 1, nodes[node]["attributes"] - 1, -1):
                        place = each if attributes[each]["key"] == step["attribute"] else place
                    fits = place >= 0
                if fits and (not step["test"] or _passes(page, nodes, attributes, node, step, codes)):
                    if count == len(found):
                        return NO_ROOM, NO_ROOM
                    is_sorted &= count == group or found[count - 1, NODE] < node
                    found[count, ORIGIN_NODE] = node if axis == RECORD else origin
                    found[count, NODE], found[count, PLACE] = node, place
                    count += 1
                node = alike[node] if is_linked else node + 1 if is_deep else nodes[node]["end"] + ORIGIN
            if row + 1 == last_row or found[row + 1, ORIGIN_NODE] != origin:
                count = count if is_sorted else _put_in_order(found, group, count, marks)
                group, is_sorted, searched = count, True, ORIGIN
        bounds[number + 2] = count
    first = count
    for selector in range(len(ends)):
        for row in range(bounds[ends[selector] + 1], bounds[ends[selector] + 2]):
            if count == len(found):
                return NO_ROOM, NO_ROOM
            found[count, SELECTOR], found[count, ORIGIN_NODE] = selector, found[row, ORIGIN_NODE]
            found[count, NODE], found[count, PLACE] = found[row, NODE], found[row, PLACE]
            count += 1
    return first, count
