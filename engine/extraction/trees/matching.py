"""The kernel that matches selectors. A selector is a chain of steps, the innermost first."""

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.keys import name_key, text_key
from pagekin.engine.encoding.scanner.references import decode, seek_ampersand
from pagekin.engine.encoding.scanner.tokenizer import next_attribute, seek_space, seek_tag_name_end
from pagekin.engine.extraction.trees.parsing import NO_PARENT, Record
from pagekin.engine.extraction.trees.tags import TEXT
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import inline, kernel, loop

STEP = np.dtype(
    [
        ("key", np.int64),  # Of the element's name; 0 for any.
        ("attribute", np.int64),  # The key of an attribute's name; 0 for none.
        ("test", np.int64),
        ("start", np.int64),  # The value that it is tested against, in `values`.
        ("stop", np.int64),
        ("position", np.int64),  # Among siblings of its name, from 1; 0 for any.
        ("is_parent", np.int64),  # Of the step before, where otherwise any ancestor would do.
    ]
)
EQUALS, HAS_WORD, STARTS_WITH = range(3)
MOST_STEPS = 62


@kernel
def match(
    data: Bytes,
    nodes: Array,
    steps: Array,
    values: Bytes,
    tasks: Int64s,
    scratch: Bytes,
    words: Int64s,
    found: Int64s,
) -> int:
    """A row of `tasks` is a range of nodes and a range of steps. A row of `found` is a task and a node.

    Gives the number of matches, which may be more than `found` has room for. `words` keeps each node's
    `_words_of`, or 0, as the learner tries a hundred selectors on the same elements.
    """
    count = 0
    for task in range(len(tasks)):
        chain = steps[tasks[task, 2] : tasks[task, 3]]
        key = chain[0]["key"]
        for node in range(tasks[task, 0], tasks[task, 1]):
            may_fit = nodes[node]["key"] == key if key else nodes[node]["tag"] != TEXT
            if may_fit and _fits_chain(data, nodes, node, chain, values, scratch, words):
                if count < len(found):
                    found[count, 0], found[count, 1] = task, node
                count += 1
    return count


@inline
def _fits_chain(
    data: Bytes, nodes: Array, node: int, chain: Array, values: Bytes, scratch: Bytes, words: Int64s
) -> bool:
    """One walk to the root, with a bit for each step that the next element may take."""
    due = 1 + ORIGIN
    while due and node != NO_PARENT:
        following = ORIGIN
        for place in range(len(chain)):
            if due >> place & 1:
                if _fits(data, nodes, node, chain[place], values, scratch, words):
                    if place + 1 == len(chain):
                        return True
                    following |= 2 << place
                if place and not chain[place]["is_parent"]:
                    following |= 1 << place
        due, node = following, nodes[node]["parent"]
    return False


@inline
def _fits(
    data: Bytes, nodes: Array, node: int, step: Record, values: Bytes, scratch: Bytes, words: Int64s
) -> bool:
    element = nodes[node]
    if step["key"] and element["key"] != step["key"]:
        return False
    if step["position"]:
        sibling, position = (node if element["parent"] == NO_PARENT else element["parent"] + 1), 1
        while sibling < node and position <= step["position"]:
            position += nodes[sibling]["key"] == element["key"]
            sibling = nodes[sibling]["end"]
        if position != step["position"]:
            return False
    if not step["attribute"]:
        return True
    if step["test"] != STARTS_WITH:
        if not words[node]:
            words[node] = _words_of(data, element)
        if not words[node] >> (text_key(values, step["start"], step["stop"]) & 63) & 1:
            return False
    start, stop = attribute_of(data, element, step["attribute"])
    if seek_ampersand(data, start, stop) < stop:
        return _passes(scratch, ORIGIN, decode(data, start, stop, True, scratch), step, values)
    return _passes(data, start, stop, step, values)


@loop
def _words_of(data: Bytes, element: Record) -> int:
    """A bit for the key of each word in its attributes' values; all bits if one has a reference."""
    bits, at = 1 + ORIGIN, seek_tag_name_end(data, element["start"])
    while at < element["stop"]:
        name, name_stop, start, end, at = next_attribute(data, at)
        if name == name_stop:
            break
        if seek_ampersand(data, start, end) < end:
            return -1
        while start < end:
            stop = seek_space(data, start, end)
            bits |= int(np.int64(1) << (text_key(data, start, stop) & 63))
            start = stop + 1
    return bits


@loop
def attribute_of(data: Bytes, element: Record, wanted: int) -> tuple[int, int]:
    """Where the value is of the element's first attribute whose name has this key; empty if it has none."""
    at = seek_tag_name_end(data, element["start"])
    while at < element["stop"]:
        name, name_stop, start, stop, at = next_attribute(data, at)
        if name == name_stop:
            break
        if name_key(data, name, name_stop) == wanted:
            return start, stop
    return ORIGIN, ORIGIN


@inline
def _passes(text: Bytes, start: int, end: int, step: Record, values: Bytes) -> bool:
    length = step["stop"] - step["start"]
    while start + length <= end:
        stop = seek_space(text, start, end) if step["test"] == HAS_WORD else end
        if stop - start == length or step["test"] == STARTS_WITH:
            same = 0
            while same < length and byte_at(text, start + same) == byte_at(values, step["start"] + same):
                same += 1
            if same == length:
                return True
        start = stop + 1
    return False
