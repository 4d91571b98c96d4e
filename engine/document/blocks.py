"""The kernel that divides a page's visible text into blocks, each of which starts on a line of its own."""

import numpy as np

from pagekin.engine.document.characters import (
    CAPITAL,
    COMMA,
    DIGIT,
    FULL_STOP,
    IDEOGRAPH,
    SEPARATOR,
    WORDY,
    class_of,
    next_character,
)
from pagekin.engine.document.nodes import (
    BLANK,
    CODE_BLOCK,
    FORMULA,
    HEAD,
    OWN_LINE,
    UNSEEN,
    Record,
    attribute_of,
)
from pagekin.engine.document.parsing import skip_spaces
from pagekin.engine.document.tags import BREAKS, EMPHASIS, HEADING, TAG, TEXT, TRAITS, keys_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.keys import text_key
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop_kernel

BLOCK = np.dtype(
    [
        ("key", np.int64),  # Equal for equal words, whatever the markup, spaces and signs between them.
        ("first", np.int32),  # The node of its first text or formula.
        ("stop", np.int32),  # The node after its last.
        ("element", np.int32),  # The smallest that holds all of its text.
        ("letters", np.int32),  # Characters, without white space.
        ("words", np.int32),  # A Chinese or Japanese character is one.
        ("linked", np.int32),  # Letters in links.
        ("emphasised", np.int32),
        ("links", np.int32),
        ("capitals", np.int32),
        ("digits", np.int32),
        ("commas", np.int32),
        ("full_stops", np.int32),
        ("separators", np.int32),
        ("last", np.int32),  # The code point of its last character.
    ]
)
# On a page with more nodes than this, neighbouring blocks are joined, so that it has no more blocks either.
MOST_BLOCKS = 1 << 17
_EMPTY = np.zeros(1, BLOCK)
_KEY_FACTOR = 0x100000001B3
FORMULA_LETTERS = 8  # A formula counts as one word of this length.
_A, _BUTTON = TAG["a"], TAG["button"]
_HASH = ord("#")
(_HREF,) = keys_of("href")


@inline
def _count(page: Bytes, at: int, stop: int, block: Record, in_word: int) -> tuple[int, int]:
    """Adds a text to a block. Gives its letters, and whether it ends within a word."""
    key, last = block["key"], block["last"] + ORIGIN
    letters = words = capitals = digits = commas = full_stops = separators = 0
    while at < stop:
        code, at = next_character(page, at)
        bits = class_of(code)
        wordy = bits >> WORDY & 1
        letters += bits & 1
        words += wordy & (~in_word | bits >> IDEOGRAPH)
        capitals += bits >> CAPITAL & 1
        digits += bits >> DIGIT & 1
        commas += bits >> COMMA & 1
        full_stops += bits >> FULL_STOP & 1
        separators += bits >> SEPARATOR
        key = (key ^ code) * _KEY_FACTOR if wordy else key
        last, in_word = code if bits else last, wordy
    block["key"], block["last"] = key, last
    block["letters"] += letters
    block["words"] += words
    block["capitals"] += capitals
    block["digits"] += digits
    block["commas"] += commas
    block["full_stops"] += full_stops
    block["separators"] += separators
    return letters, in_word


@inline
def _count_formula(page: Bytes, nodes: Array, node: int, block: Record) -> tuple[int, int]:
    stop = max(nodes[node]["stop"], nodes[nodes[node]["end"] - 1]["stop"]) + ORIGIN
    block["key"] = (block["key"] ^ text_key(page, nodes[node]["start"] + ORIGIN, stop)) * _KEY_FACTOR
    block["letters"] += FORMULA_LETTERS
    block["words"] += 1
    return FORMULA_LETTERS + ORIGIN, ORIGIN


@inline
def _parts_lines(node: Record) -> bool:
    return (
        bool(TRAITS[node["tag"]] & BREAKS | node["flags"] & (CODE_BLOCK | OWN_LINE)) or node["tag"] == _BUTTON
    )


@loop_kernel
def find_blocks(page: Bytes, nodes: Array, attributes: Array, blocks: Array) -> int:
    """Fills `blocks`, which has room for one more than there can be. Gives their number.

    A listing is never divided. Each `_end` is the node at which something stops.
    """
    least_nodes = len(nodes) // MOST_BLOCKS + 1
    count = in_word = link_end = counted_link_end = emphasis_end = heading_end = undivided_end = ORIGIN
    node = previous = nodes[HEAD]["end"] + ORIGIN
    is_parted, blocks[0] = False, _EMPTY[0]
    while node < len(nodes):
        record = nodes[node]
        while previous > record["parent"]:  # The elements that end here.
            if node >= undivided_end:
                is_parted |= _parts_lines(nodes[previous])
            previous = nodes[previous]["parent"] + ORIGIN
        if record["flags"] & UNSEEN:
            node = record["end"] + ORIGIN
            continue
        tag = record["tag"]
        if tag != TEXT and not record["flags"] & FORMULA:
            traits, end, previous = TRAITS[tag], record["end"] + ORIGIN, node
            if _parts_lines(record):
                is_parted |= node >= undivided_end
                in_word = ORIGIN
            if record["flags"] & CODE_BLOCK:
                undivided_end = max(undivided_end, end)
            elif traits & EMPHASIS:
                emphasis_end = max(emphasis_end, end)
            elif traits & HEADING:
                heading_end = end
            elif tag == _A:  # A heading's link to itself leads nowhere.
                address, _ = attribute_of(record, attributes, _HREF)
                if address and not (node < heading_end and byte_at(page, address) == _HASH):
                    link_end = end
        elif record["flags"] & BLANK:
            in_word = ORIGIN
        else:
            if is_parted:
                if blocks[count]["letters"] and node - blocks[count]["first"] >= least_nodes:
                    count += 1
                    blocks[count] = _EMPTY[0]
                is_parted, in_word = False, ORIGIN
            block, start = blocks[count], skip_spaces(page, record["start"])
            in_word = in_word if start == record["start"] else ORIGIN
            if tag == TEXT:
                letters, in_word = _count(page, start, record["stop"] + ORIGIN, block, in_word)
            else:
                letters, in_word = _count_formula(page, nodes, node, block)
            if letters:
                if not block["first"]:
                    block["first"], block["element"] = node, record["parent"]
                block["stop"] = record["end"]
                while nodes[block["element"]]["end"] <= node:
                    block["element"] = nodes[block["element"]]["parent"]
                block["emphasised"] += letters * (node < emphasis_end)
                if node < link_end:
                    block["linked"] += letters
                    block["links"] += link_end != counted_link_end
                    counted_link_end = link_end
        node += 1
    return count + int(blocks[count]["letters"] > 0)
