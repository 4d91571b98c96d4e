"""What the start and the end of a block do to the stream: gaps, headings, lists, quotes and listings."""

from pagekin.engine.document.nodes import BLANK, CODE_BLOCK, OWN_LINE, UNSEEN, Record, attribute_of
from pagekin.engine.document.tags import BREAKS, CELL, HEADING, LIST, PARAGRAPH, TAG, TEXT, TRAITS, keys_of
from pagekin.engine.document.writing import tables
from pagekin.engine.document.writing.flow import (
    close_box,
    close_leaf,
    end_code_line,
    open_boxes,
    owe_break,
    owe_gap,
)
from pagekin.engine.document.writing.stream import (
    DEEPEST,
    LI,
    LINE_GAP,
    NO_NUMBER,
    OL,
    PARAGRAPH_GAP,
    TAB_GAP,
    TABLE,
    TR,
    UL,
    P,
    by_tag,
)
from pagekin.engine.document.writing.tables import CAPTION, number_in
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at, one_of
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, rare

_ALONE = -1
# The box that each of these must be straight inside, to be a box itself.
_HOLDERS = by_tag({TAG["dl"]: "dd dt", TAG["figure"]: "figcaption", _ALONE: "blockquote dl figure"})
_BR, _HR, _DIV = TAG["br"], TAG["hr"], TAG["div"]
_START, _VALUE, _REVERSED, _TYPE = keys_of("start value reversed type")
_is_list_type = one_of(b"aAiI")
OPENING_NODES = 200  # So many are searched for an item's first text.


@inline
def is_block(record: Record) -> bool:
    return bool(TRAITS[record["tag"]] & BREAKS | record["flags"] & (OWN_LINE | CODE_BLOCK))


@loop
def _push(flow: Record, boxes: Array, tag: int, end: int) -> Record:
    box = boxes[flow["depth"]]
    box["tag"], box["end"], box["own_end"], box["is_open"], box["type"] = tag, end, end, 0, 0
    box["number"], box["step"] = NO_NUMBER, 0
    flow["depth"] += 1
    return box


@inline
def _start_list(flow: Record, boxes: Array, page: Bytes, nodes: Array, attributes: Array, node: int) -> None:
    record = nodes[node]
    box = _push(flow, boxes, OL if record["tag"] == OL else UL, record["end"] + ORIGIN)
    if record["tag"] == OL:
        box["step"], first, child = 1, 1, node + 1
        if attribute_of(record, attributes, _REVERSED)[0]:
            box["step"], first = -1, 0
            while child < record["end"]:
                first += (nodes[child]["tag"] == LI) & (nodes[child]["flags"] & UNSEEN == 0)
                child = nodes[child]["end"] + ORIGIN
        box["number"] = number_in(page, record, attributes, _START, first)
        letter = byte_at(page, attribute_of(record, attributes, _TYPE)[0])
        box["type"] = letter * _is_list_type(letter)


@inline
def _start_item(flow: Record, out: Bytes, boxes: Array, page: Bytes, nodes: Array, attributes: Array) -> None:
    """An item lasts until the next, so a list that comes straight after it goes under it."""
    node = flow["node"]
    top = boxes[max(flow["depth"] - 1, 0)]
    if (flow["depth"] > 0) & (top["tag"] == LI) & (top["own_end"] <= node):
        close_box(flow, out, boxes)
        top = boxes[flow["depth"] - 1]
    if (flow["depth"] == 0) | ((top["tag"] != UL) & (top["tag"] != OL)):
        if flow["depth"] >= DEEPEST:
            return
        end = node
        while end < nodes[nodes[node]["parent"]]["end"] and (nodes[end]["tag"] == LI) | (
            nodes[end]["flags"] & BLANK
        ):
            end = nodes[end]["end"] + ORIGIN
        top = _push(flow, boxes, UL, end)
    item = _push(flow, boxes, LI, top["end"])
    item["own_end"], item["type"] = nodes[node]["end"], top["type"]
    if top["step"]:
        item["number"] = max(number_in(page, nodes[node], attributes, _VALUE, top["number"]), 0)
        top["number"] = item["number"] + top["step"]


@loop
def _part_lines(flow: Record, boxes: Array, record: Record) -> None:
    """What both the start and the end of a block do."""
    tag = record["tag"]
    if flow["opening"] == LI or (flow["opening"] > 0) & ((tag == P) | (tag == _DIV)):
        return
    is_inner_list = (
        (TRAITS[tag] & LIST != 0) & (flow["depth"] > 0) & (boxes[max(flow["depth"] - 1, 0)]["tag"] == LI)
    )
    is_apart = (TRAITS[tag] & PARAGRAPH | record["flags"] & CODE_BLOCK != 0) & (not is_inner_list)
    owe_gap(flow, PARAGRAPH_GAP if is_apart else TAB_GAP if TRAITS[tag] & CELL else LINE_GAP)


@inline
def start_in_code(flow: Record, out: Bytes, record: Record) -> None:
    """A line may be made by a line end, an element, or both. An empty line's element counts too."""
    tag = record["tag"]
    if tag == _BR:
        end_code_line(flow, out)
    elif record["flags"] & OWN_LINE or TRAITS[tag] & BREAKS & ~CELL:
        if flow["is_line_open"] | flow["is_line_ended"]:
            end_code_line(flow, out)
        if (record["flags"] & OWN_LINE != 0) | (tag == LI) | (tag == TR):
            flow["line_start"] = flow["length"]


@inline
def start_block(flow: Record, out: Bytes, boxes: Array, record: Record, is_chosen: bool) -> bool:
    """Gives whether the element may start a box."""
    tag, node = record["tag"] + ORIGIN, flow["node"]
    is_heading_over = (
        (TRAITS[flow["leaf"]] & HEADING != 0) & (TRAITS[tag] & PARAGRAPH != 0) & (flow["gap"] == 0)
    )
    if is_heading_over:  # Its end tag is missing.
        flow["line_end"] = 0
    if tag == _BR:
        owe_break(flow)
        return False
    _part_lines(flow, boxes, record)
    if node < flow["line_end"]:
        return False
    if TRAITS[tag] & HEADING or (tag == CAPTION) & (node < flow["table_end"]):
        flow["line_end"], flow["line_tag"] = record["end"], tag
    elif (tag == LI) | (TRAITS[tag] & CELL != 0):
        flow["opening"], flow["has_lines"] = tag, flow["has_lines"] * (tag == LI)
    elif tag == _HR:
        flow["has_rule"] |= is_chosen & (flow["depth"] == 0)
    return bool(node >= flow["table_end"])


@inline
def start_code(flow: Record, out: Bytes, record: Record, language: int) -> None:
    close_leaf(flow, out)
    flow["code_node"], flow["code_end"], flow["language"] = flow["node"], record["end"], language
    end_code_line(flow, out)


@inline
def _opens_unchosen(nodes: Array, item: int, spans: Array, span: int) -> bool:
    """Whether an item is written without its first text, as a post is without its author."""
    if span < len(spans) and spans[span, 0] < nodes[item]["end"]:
        for node in range(item + 1, min(spans[span, 0], item + OPENING_NODES)):
            if nodes[node]["tag"] == TEXT and not nodes[node]["flags"] & (BLANK | UNSEEN):
                return True
    return False


@rare
def start_box(
    flow: Record,
    out: Bytes,
    boxes: Array,
    page: Bytes,
    nodes: Array,
    attributes: Array,
    spans: Array,
    span: int,
) -> None:
    """`span` is the first that does not stop before the element. An item in no span still counts."""
    node, depth = flow["node"], flow["depth"]
    tag, end = nodes[node]["tag"] + ORIGIN, nodes[node]["end"] + ORIGIN
    if tag == LI:
        holds_everything = (node < spans[0, 0]) & (end >= spans[len(spans) - 1, 1])
        if _opens_unchosen(nodes, node, spans, span):
            flow["opening"] = 0
        elif not holds_everything:
            _start_item(flow, out, boxes, page, nodes, attributes)
    elif depth >= DEEPEST or span == len(spans) or spans[span, 0] >= end:
        return
    elif TRAITS[tag] & LIST:
        _start_list(flow, boxes, page, nodes, attributes, node)
    elif tag == TABLE:
        if tables.holds_data(page, nodes, attributes, node, spans, span):
            _push(flow, boxes, TABLE, end)
            open_boxes(flow, out, boxes)
            flow["table_end"], flow["opening"] = end, 0
            flow["row"] += tables.TALLEST_SPAN  # No cell of the last table reaches this one.
    elif (_HOLDERS[tag] == _ALONE) | ((depth > 0) & (boxes[max(depth - 1, 0)]["tag"] == _HOLDERS[tag])):
        _push(flow, boxes, tag, end)


@inline
def end_block(flow: Record, out: Bytes, boxes: Array, record: Record) -> None:
    """`flow["node"]` is the element's last node."""
    tag, node = record["tag"], flow["node"]
    if tag == _BR:
        return
    if node < flow["code_end"]:
        if not TRAITS[tag] & CELL:
            flow["is_line_ended"] |= flow["is_line_open"] | (flow["line_start"] == flow["length"])
        return
    if node < flow["table_end"] and (TRAITS[tag] & CELL != 0) | (tag == TR):
        close_leaf(flow, out)
        if tag == TR:
            tables.close_row(flow, out)
        return
    flow["table_end"] *= tag != TABLE
    while (flow["depth"] > 0) & (node >= flow["table_end"]):
        box = boxes[flow["depth"] - 1]
        is_spent = (box["tag"] == LI) & (box["own_end"] <= node + 1) & (box["is_open"] == 0)
        if (box["end"] > node + 1) & (not is_spent):
            break
        close_box(flow, out, boxes)
    flow["node"] = node + 1
    if (node + 1 >= flow["line_end"]) & ((tag == LI) | (TRAITS[tag] & CELL != 0)):
        if not flow["opening"]:
            flow["gap"] = LINE_GAP if tag == LI else PARAGRAPH_GAP if flow["has_lines"] else TAB_GAP
        flow["opening"] = 0
    else:
        flow["has_lines"] |= tag == TABLE
        _part_lines(flow, boxes, record)
    flow["node"] = node


@rare
def close_all(flow: Record, out: Bytes, boxes: Array) -> None:
    """What comes next starts afresh, after a blank line."""
    close_leaf(flow, out)
    while flow["depth"]:
        close_box(flow, out, boxes)
    flow["gap"], flow["has_rule"], flow["line_end"], flow["opening"] = PARAGRAPH_GAP, 0, 0, 0
