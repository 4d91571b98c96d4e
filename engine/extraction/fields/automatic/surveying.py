"""The kernels that measure a page's texts, and count the names and labels of its nodes."""

import numpy as np

from pagekin.engine.document.characters import DIGIT, WORDY, class_of, next_character
from pagekin.engine.document.nodes import BLANK, HEAD, UNSEEN, attribute_of
from pagekin.engine.document.parsing import skip_spaces
from pagekin.engine.document.selectors.naming import FARTHEST_LABEL, MOST_CLASSES, NAMING_ATTRIBUTES
from pagekin.engine.document.tags import BREAKS, NAMES, TAG, TEXT, TRAITS, keys_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at, one_of
from pagekin.engine.encoding.scanner.keys import pair_key, text_key
from pagekin.engine.encoding.scanner.tokenizer import is_space, seek_space
from pagekin.engine.extraction.fields.automatic.tallies import count_in, entry_for
from pagekin.engine.extraction.fields.repeats import LAST, LEADER, SIZE, WEIGHT
from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s
from pagekin.kernels.compiling import inline, loop, loop_kernel

# The columns of `sums`, each over all the nodes before a row's. A text counts if it has a letter or a digit.
CONTENT, TEXTS, LETTERS, LINE_BREAKS, COLONS = range(5)
SORT, PREFIX = 5, 6  # These two are a text's own: what sort it is, and the key of its words before a colon.
SUMS = 7
SHORT, ENDS_IN_COLON, HAS_LABEL, AFTER_COLON = 1, 2, 4, 8  # Sorts.
LONGEST_LABEL = 40
# The kinds of name: each of these attributes, then a label before the node, and one within its text.
ATTRIBUTES = (*NAMING_ATTRIBUTES, "class")
CLASS, LABEL, OWN_LABEL = range(len(ATTRIBUTES) - 1, len(ATTRIBUTES) + 2)
MOST_NAMES = MOST_CLASSES + 3  # Of a node. The first is its label.
_KEYS = np.array(keys_of(" ".join(ATTRIBUTES)))
# That a text is a label: it is the first of two; is bold or a row's first cell; or has a colon or a tag.
POSSIBLE, LIKELY, SURE = 1, 2, 3
_SURENESS = SURE * np.isin(NAMES, ("th", "dt", "label")) + LIKELY * np.isin(NAMES, ("b", "strong"))
_A, _TD, _TR, _LI, _META = (TAG[name] for name in ("a", "td", "tr", "li", "meta"))
_COLON, _WIDE_COLON = ord(":"), ord("：")
_is_currency = one_of(b"$")


@inline
def within(sums: Int64s, nodes: Array, node: int, column: int) -> int:
    return sums[nodes[node]["end"], column] - sums[node, column]  # type: ignore[no-any-return]


@loop
def _sort_of(page: Bytes, start: int, stop: int) -> tuple[int, int, bool]:
    """A text's sort, the key of its label, and whether it has a letter or a digit."""
    at, letters, digits, size = start, 0, 0, 0
    while at < stop and (size <= LONGEST_LABEL or not letters + digits):
        before = at
        code, at = next_character(page, at)
        bits = class_of(code)
        if (code == _COLON) | (code == _WIDE_COLON) and 2 * digits <= letters:
            end, is_last = at, True
            while is_last and end < stop:
                following, end = next_character(page, end)
                is_last = not class_of(following)
            if not letters:
                return AFTER_COLON, ORIGIN, not is_last
            if is_last:
                return SHORT | ENDS_IN_COLON, ORIGIN, True
            if code == _WIDE_COLON or not class_of(next_character(page, at)[0]):
                return HAS_LABEL, text_key(page, start, before), True
        digits += bits >> DIGIT & 1
        letters += (bits >> WORDY & 1) - (bits >> DIGIT & 1)
        size += bits & 1
    is_short = (
        at >= stop
        and letters >= 2 * digits
        and stop - start > 2
        and not _is_currency(byte_at(page, stop - 1))
    )
    return SHORT * is_short, ORIGIN, letters + digits > 0


@loop_kernel
def measure_texts(page: Bytes, nodes: Array, sums: Int64s) -> None:
    """`sums` is zeros, with a row more than there are nodes."""
    for node in range(nodes[HEAD]["end"], len(nodes)):
        record = nodes[node]
        for column in range(SORT):
            sums[node + 1, column] = sums[node, column]
        if record["flags"] & (UNSEEN | BLANK):
            continue
        if record["tag"] != TEXT:
            sums[node + 1, LINE_BREAKS] += TRAITS[record["tag"]] & BREAKS != 0
            continue
        start, stop = skip_spaces(page, record["start"]), record["stop"] + ORIGIN
        while is_space(byte_at(page, stop - 1)):
            stop -= 1
        sort, sums[node, PREFIX], is_wordy = _sort_of(page, start, stop)
        sums[node, SORT] = sort
        if is_wordy:
            sums[node + 1, CONTENT] += text_key(page, start, stop)
            sums[node + 1, TEXTS] += 1
            sums[node + 1, LETTERS] += stop - start
            sums[node + 1, COLONS] += sort & (ENDS_IN_COLON | HAS_LABEL) != 0


@loop
def _value_of(nodes: Array, sums: Int64s, text: int) -> tuple[int, int, int]:
    """The node that a short text is the label of, or 0; a key for the way to it; and how sure that is."""
    branch, way, sureness = text, ORIGIN, SURE * (sums[text, SORT] & ENDS_IN_COLON != 0)
    for _ in range(FARTHEST_LABEL):
        parent = nodes[branch]["parent"] + ORIGIN
        if within(sums, nodes, parent, TEXTS) > 1 or not nodes[parent]["parent"]:
            break
        branch, tag = parent, nodes[parent]["tag"] + ORIGIN
        way = pair_key(way, tag)
        if (tag == _TR) | (tag == _LI) or (tag == _A and not sums[text, SORT] & ENDS_IN_COLON):
            return ORIGIN, ORIGIN, ORIGIN
        sureness = max(sureness, _SURENESS[tag])
    row, own_tag = nodes[branch]["parent"] + ORIGIN, nodes[branch]["tag"]
    if sums[branch, TEXTS] == sums[row, TEXTS]:
        is_pair = branch < text and within(sums, nodes, row, TEXTS) == 2
        sureness = max(sureness, LIKELY if own_tag == _TD else POSSIBLE * is_pair)
    value, across = nodes[branch]["end"] + ORIGIN, 0
    while value < nodes[row]["end"] and across < FARTHEST_LABEL and not within(sums, nodes, value, TEXTS):
        sureness = SURE if sums[value, SORT] == AFTER_COLON else sureness
        across += nodes[value]["tag"] != TEXT
        value = nodes[value]["end"] + ORIGIN
    if value == nodes[row]["end"] or not within(sums, nodes, value, TEXTS):
        return ORIGIN, ORIGIN, ORIGIN
    first, tag = value, nodes[value]["tag"] + ORIGIN
    while sums[first + 1, TEXTS] == sums[value, TEXTS]:
        first += 1
    # If the label's own value is blank, what follows is the next label.
    is_label = sums[first, SORT] & ENDS_IN_COLON or (_SURENESS[tag] and tag == own_tag)
    is_apart = across or tag == own_tag != _TD or sureness < LIKELY
    is_label = is_label or (sums[first, SORT] & HAS_LABEL and is_apart)
    sureness = SURE if sums[first, SORT] == AFTER_COLON else sureness
    return value * (sureness > 0 and not is_label), pair_key(way, 8 * tag + across), sureness


@inline
def _has_name(named: Int32s, node: int, name: int) -> bool:
    found = False
    for place in range(MOST_NAMES):
        found |= named[node, place] == name
    return found


@loop_kernel
def count_names(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    number: int,
    sums: Int64s,
    rows: Int64s,
    named: Int32s,
    names: Array,
    index: Int32s,
) -> None:
    """Counts in `names` those of the page with this `number`, and lists each node's in `named`.

    `rows` is the page's `likeness_of`. A label's `items` are its values that are the first of several links.
    """
    item_end = ORIGIN
    for node in range(nodes[HEAD]["end"] + 1, len(nodes)):
        record = nodes[node]
        tag, parent, is_inside = record["tag"] + ORIGIN, record["parent"] + ORIGIN, node < item_end
        if not rows[node, WEIGHT] and tag != _META:
            continue
        content, count = within(sums, nodes, node, CONTENT), 1
        if tag == TEXT and sums[node, SORT] & (SHORT | HAS_LABEL):
            has_label = sums[node, SORT] == HAS_LABEL
            value, way, sureness = (
                (node + ORIGIN, sums[node, PREFIX], SURE + ORIGIN)
                if has_label
                else _value_of(nodes, sums, node)
            )
            if value and not named[value, 0]:
                key = pair_key(way, nodes[parent]["tag"] + ORIGIN if has_label else content)
                name = named[value, 0] = entry_for(names, index, key)
                if not names[name]["seen"]:
                    names[name]["name"], names[name]["up"] = OWN_LABEL if has_label else LABEL, node
                row, names[name]["sureness"] = nodes[value]["parent"] + ORIGIN, sureness
                count_in(names[name], number, value, row, within(sums, nodes, value, CONTENT))
                names[name]["inside"] += is_inside
                is_one_of_several = nodes[value]["tag"] == _A and rows[value, SIZE] > 1
                names[name]["items"] += is_one_of_several and within(sums, nodes, row, COLONS) <= 1
        if rows[rows[node, LEADER], SIZE] > 1 and within(sums, nodes, node, TEXTS) > 1:
            item_end = max(item_end, record["end"] + ORIGIN)
        for kind in range(len(_KEYS) if record["attributes_stop"] > record["attributes"] else 0):
            start, end = attribute_of(record, attributes, _KEYS[kind])
            for _ in range(MOST_CLASSES):
                start = min(skip_spaces(page, start), end) if kind == CLASS else start
                if start >= end or count == MOST_NAMES:
                    break
                stop = seek_space(page, start, end) if kind == CLASS else end
                name = entry_for(names, index, pair_key(text_key(page, start, stop), 8 * tag + kind))
                if not names[name]["seen"]:
                    names[name]["name"], names[name]["up"], names[name]["scope"] = kind, start, stop
                if not _has_name(named, node, name):
                    count_in(names[name], number, node, parent, content)
                    names[name]["inside"] += is_inside
                    named[node, count] = name
                    count += 1
                start = stop
    for leader in range(len(nodes)):
        for place in range(1, MOST_NAMES if rows[leader, SIZE] > 1 else 0):
            name, holders, sibling = named[leader, place] + ORIGIN, 0, leader + ORIGIN
            while name and sibling <= rows[leader, LAST]:
                holders += rows[sibling, LEADER] == leader and _has_name(named, sibling, name)
                sibling = nodes[sibling]["end"] + ORIGIN
            names[name]["items"] += holders * (holders == rows[leader, SIZE])
