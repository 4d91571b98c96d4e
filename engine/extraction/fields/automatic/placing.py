"""The kernels that lay a template's pages over each other: each node that shows something gets a slot."""

import numpy as np

from pagekin.engine.document.links import LAZY_ATTRIBUTES
from pagekin.engine.document.nodes import BLANK, HEAD, Record
from pagekin.engine.document.tags import NAMES, TAG, TEXT, keys_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.encoding.scanner.keys import pair_key, text_key
from pagekin.engine.extraction.fields.automatic.surveying import (
    CONTENT,
    HAS_LABEL,
    LETTERS,
    LINE_BREAKS,
    MOST_NAMES,
    SORT,
    TEXTS,
    within,
)
from pagekin.engine.extraction.fields.automatic.tallies import count_in, entry_for
from pagekin.engine.extraction.fields.repeats import CLASSES, LEADER, SIZE, WEIGHT
from pagekin.kernels.arrays import Array, Bools, Bytes, Int32s, Int64s
from pagekin.kernels.compiling import inline, loop, loop_kernel

# The columns of `placed`. DRAFT is the slot from the first laying. RECORD is the innermost item of a
# list around a node.
SLOT, DRAFT, RECORD, POSITION, PLACED_COLUMNS = range(5)
# The columns of `ranks`, by name. A rank of 0 rules a name out.
AS_STEP, AS_ITEM, AS_ANCHOR, IN_RECORD, IS_TRUSTED, RANK_COLUMNS = range(6)
LEAST_PROSE = 60  # Bytes of one text or paragraph.
GIANT, LEAST_GIANT = 4, 24  # Times the mean of its siblings; and texts and images.
LISTS_AROUND = 4  # So many levels of lists are looked through.
_ADDRESSES = np.array(keys_of(" ".join(("href", "src", *LAZY_ATTRIBUTES))))
_IS_PARAGRAPH = np.isin(NAMES, ("p", "pre", "blockquote"))
_A, _IMG, _TAGS = TAG["a"], TAG["img"], len(NAMES)


@loop
def _best_name(named: Int32s, node: int, ranks: Int64s, column: int, first: int) -> int:
    best = ORIGIN
    for place in range(first, MOST_NAMES):
        if ranks[named[node, place], column] > ranks[best, column]:
            best = named[node, place] + ORIGIN
    return best


@inline
def _address(page: Bytes, node: Record, attributes: Array) -> int:
    key = ORIGIN
    for place in range(node["attributes"], node["attributes_stop"]):
        for wanted in _ADDRESSES:
            if attributes[place]["key"] == wanted:
                key += text_key(page, attributes[place]["start"] + ORIGIN, attributes[place]["stop"] + ORIGIN)
    return key


@loop_kernel
def count_in_records(
    nodes: Array,
    number: int,
    named: Int32s,
    placed: Int32s,
    is_list: Bools,
    names: Array,
    counts: Array,
    index: Int32s,
) -> None:
    """Finds each node's record, now that the lists are known, and counts each name in each list.

    The name 0 counts the records themselves. The names' `inside` is counted again, from zero.
    """
    for node in range(nodes[HEAD]["end"] + 1, len(nodes)):
        record = placed[nodes[node]["parent"], RECORD] + ORIGIN
        is_item = is_list[placed[node, DRAFT]]
        placed[node, RECORD] = node if is_item else record
        counts[entry_for(counts, index, pair_key(placed[node, DRAFT] * is_item + ORIGIN, ORIGIN))][
            "seen"
        ] += 1
        level = 0
        while record and level < LISTS_AROUND:
            for place in range(MOST_NAMES):
                name = named[node, place] + ORIGIN
                if name:
                    key = pair_key(placed[record, DRAFT] + ORIGIN, name)
                    count_in(counts[entry_for(counts, index, key)], number, node, record, ORIGIN)
                    names[name]["inside"] += not level
            record, level = placed[nodes[record]["parent"], RECORD] + ORIGIN, level + 1


@inline
def _anchor_in_record(
    named: Int32s, node: int, draft: int, ranks: Int64s, counts: Array, index: Int32s
) -> int:
    """The commonest of its names that hardly any record of its list has twice. A label must not be rare."""
    best = most = ORIGIN
    for place in range(MOST_NAMES):
        name = named[node, place] + ORIGIN
        if ranks[name, IN_RECORD]:
            entry = counts[entry_for(counts, index, pair_key(draft, name))]
            records = counts[entry_for(counts, index, pair_key(draft, ORIGIN))]["seen"]
            least = most if place else records // 6 if ranks[name, IS_TRUSTED] else 2 * records // 3
            if 20 * entry["twins"] <= entry["seen"] and entry["seen"] > least:
                best, most = name, entry["seen"]
    return best


@inline
def _count_label(nodes: Array, node: int, label: int, sums: Int64s, placed: Int32s, slots: Array) -> None:
    """In the elements that open with this node's label. Rows that have different labels are no records."""
    row = nodes[node]["parent"] + ORIGIN
    before = sums[node, TEXTS] - (sums[node, SORT] != HAS_LABEL)
    for _ in range(LISTS_AROUND):
        if sums[row, TEXTS] < before or not row:
            break
        entry = slots[placed[row, SLOT]]
        entry["relabelled"] += (entry["label"] != label) & (entry["label"] != 0)
        entry["label"], row = label, nodes[row]["parent"] + ORIGIN


@loop_kernel
def place_nodes(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    number: int,
    sums: Int64s,
    rows: Int64s,
    named: Int32s,
    placed: Int32s,
    ranks: Int64s,
    is_list: Bools,
    counts: Array,
    counts_index: Int32s,
    slots: Array,
    index: Int32s,
    tallies: Int64s,
) -> None:
    """Counts in `slots` the nodes of the page with this `number`.

    A node's slot follows from an anchor, if it has one, or else from its parent's slot and its name or
    position. Items of a list share one. `is_list` is by draft, and is empty in the first laying, when
    alike siblings are taken for a list. `tallies` is zeros, two for each tag.
    """
    body, is_draft = nodes[HEAD]["end"] + ORIGIN, not len(is_list)
    for node in range(body, len(nodes)):
        record = nodes[node]
        tag, parent, texts = (
            record["tag"] + ORIGIN,
            record["parent"] + ORIGIN,
            within(sums, nodes, node, TEXTS),
        )
        if not rows[node, WEIGHT] or (tag == TEXT and not texts):
            continue
        child = node + 1
        while child < record["end"]:
            child_tag = nodes[child]["tag"] + ORIGIN
            if child_tag != TEXT or not nodes[child]["flags"] & BLANK:
                tallies[child_tag] = tallies[child_tag] * (tallies[_TAGS + child_tag] == node) + 1
                placed[child, POSITION], tallies[_TAGS + child_tag] = tallies[child_tag], node
            child = nodes[child]["end"] + ORIGIN

        up, holder = placed[parent, SLOT] + ORIGIN, placed[parent, RECORD] + ORIGIN
        is_alike = rows[rows[node, LEADER], SIZE] > 1
        is_item = is_alike if is_draft else placed[node, RECORD] == node
        name = _best_name(named, node, ranks, AS_ITEM if is_alike and is_item else AS_STEP, 1 + ORIGIN)
        anchor, scope = ORIGIN, placed[holder, SLOT] + ORIGIN
        if not is_item and holder:
            draft = placed[holder, DRAFT] + ORIGIN
            anchor = _anchor_in_record(named, node, draft, ranks, counts, counts_index)
        elif not is_item and not (is_draft and ranks[name, AS_ITEM]):  # It may be a list's only item.
            anchor = _best_name(named, node, ranks, AS_ANCHOR, ORIGIN)
        is_apart = is_item and not is_draft  # In the draft, a list's slot is also that of an only item.
        slot = entry_for(
            slots,
            index,
            pair_key(-scope - 1, anchor) if anchor else pair_key(2 * up + is_apart, name or -tag - 1),
        )
        if is_draft:
            placed[node, DRAFT] = slot
        if ranks[named[node, 0], IS_TRUSTED] or (named[node, 0] and not is_draft):
            _count_label(nodes, node, named[node, 0] + ORIGIN, sums, placed, slots)
        is_later = slots[slot]["last_page"] == number and slots[slot]["last_holder"] == parent
        position = placed[node, POSITION] + ORIGIN
        if not anchor and not is_item and (is_later if name else position > 1):
            slots[slot]["position"] = slots[slot]["position"] or -1
            slots[slot]["others"] += 1
            slot = entry_for(slots, index, pair_key(slots[slot]["key"], position))
            slots[slot]["position"] = position
        entry, placed[node, SLOT] = slots[slot], slot
        if not entry["seen"]:
            entry["up"], entry["scope"], entry["name"], entry["anchor"] = up, scope, name, anchor
            entry["inside"], entry["tag"], entry["depth"] = is_item, tag, slots[up]["depth"] + 1
        count_in(entry, number, node, parent, within(sums, nodes, node, CONTENT))
        letters = within(sums, nodes, node, LETTERS)
        entry["items"] += is_alike
        rest, others = rows[parent, WEIGHT] - rows[node, WEIGHT], rows[rows[node, LEADER], SIZE] - 1
        entry["giants"] += is_alike and rows[node, WEIGHT] * others > max(GIANT * rest, LEAST_GIANT * others)
        entry["weight"] += rows[node, WEIGHT]
        entry["texts"] += texts
        entry["letters"] += letters
        entry["breaks"] += within(sums, nodes, node, LINE_BREAKS) - (
            sums[node + 1, LINE_BREAKS] - sums[node, LINE_BREAKS]
        )
        slots[up]["own_texts"] += tag == TEXT
        if letters >= LEAST_PROSE and (tag == TEXT or (_IS_PARAGRAPH[tag] and not rows[node, CLASSES])):
            slots[up]["prose"] += letters
            slots[up]["paragraphs"] += tag != TEXT
        if (tag == _A) | (tag == _IMG):
            address = _address(page, record, attributes)
            entry["moves"] += entry["seen"] > 1 and entry["address"] != address
            entry["address"] = address
