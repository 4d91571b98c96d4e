"""The kernel that walks the chosen nodes of a page, and makes the stream of events."""

import numpy as np

from pagekin.engine.document import tags
from pagekin.engine.document.nodes import (
    BLANK,
    CODE_BLOCK,
    FORMULA,
    KEEPS_LINES,
    LOWERED,
    OWN_LINE,
    RAISED,
    RAW,
    STRUCK,
    UNSEEN,
    Record,
    attribute_of,
)
from pagekin.engine.document.tags import (
    BREAKS,
    CELL,
    HEADING,
    LIST,
    NAMES,
    PARAGRAPH,
    TAG,
    TEXT,
    TRAITS,
    keys_of,
)
from pagekin.engine.document.writing import raising, stream, tables
from pagekin.engine.document.writing.flow import (
    DIGITS,
    LETTERS,
    MARKED,
    ONE_LINE,
    SHOWS_UNSEEN,
    SPELLED,
    WORDS,
    add_text,
    close_box,
    close_leaf,
    end_code_line,
    open_boxes,
    owe_break,
    owe_gap,
    settle,
)
from pagekin.engine.document.writing.stream import (
    DEEPEST,
    LI,
    LINE_GAP,
    NO_NUMBER,
    OL,
    PARAGRAPH_GAP,
    SPACE,
    TAB_GAP,
    TABLE,
    TR,
    UL,
    P,
    seek_insert_end,
)
from pagekin.engine.document.writing.tables import CAPTION, number_in
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at, one_of
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, loop_kernel

# The first byte of a formula's insert.
IS_TEX, IS_DISPLAYED = 1, 2


def _by_tag(values: dict[int, str]) -> Array:
    table = np.zeros(len(NAMES), np.int64)
    for value, names in values.items():
        table[[TAG[name] for name in names.split()]] = value
    return table


_MARKS = _by_tag(
    {stream.LINK: "a", stream.STRONG: "b strong", stream.EMPHASIS: "em i", stream.INSERTED: "ins"}
    | {stream.CODE: "code kbd samp tt"}
)
_GUARDS = _by_tag({DIGITS: "ins label time", LETTERS: "embed iframe img input select svg", WORDS: "button"})
_HOLDERS = _by_tag({TAG["dl"]: "dd dt", TAG["figure"]: "figcaption", -1: "blockquote dl figure"})
_BR, _HR, _DIV, _IMG, _Q = (TAG[name] for name in ("br", "hr", "div", "img", "q"))
_START, _VALUE, _REVERSED, _TYPE = keys_of("start value reversed type")
_OFF_THE_LINE = 1 << stream.SUPERSCRIPT | 1 << stream.SUBSCRIPT
_is_list_type = one_of(b"aAiI")


@loop
def _push(flow: Record, boxes: Array, tag: int, end: int) -> Record:
    box = boxes[flow["depth"]]
    box["tag"], box["end"], box["own_end"], box["is_open"], box["type"] = tag, end, end, 0, 0
    box["number"], box["step"] = NO_NUMBER, 0
    flow["depth"] += 1
    return box


@loop
def _want(flow: Record, mark: int, end: int, value: int) -> None:
    if flow["options"] & MARKED and (end > flow["mark_ends"][mark]) | (value > 0):
        flow["mark_ends"][mark], flow["mark_values"][mark] = end, value
        flow["mark_owners"][mark] = flow["node"]
        flow["wanted_marks"] |= 1 << mark
        flow["stale_marks"] |= (value > 0) << mark | 1 << mark & _OFF_THE_LINE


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
def _start_in_code(flow: Record, out: Bytes, record: Record) -> None:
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
def _start_block(flow: Record, out: Bytes, boxes: Array, record: Record, is_chosen: bool) -> bool:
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
def _end(flow: Record, out: Bytes, boxes: Array, record: Record, element: int) -> None:
    """`flow["node"]` is the element's last node."""
    tag, flags, node = record["tag"], record["flags"], flow["node"]
    flow["guard"] |= _GUARDS[tag] | WORDS * (flags & STRUCK != 0)
    if flow["wanted_marks"]:
        for mark in range(1, stream.IMAGE + 1):
            is_over = flow["mark_owners"][mark] == element
            flow["wanted_marks"] &= ~(is_over << mark)
    if node < flow["code_end"]:
        if flags & OWN_LINE or (TRAITS[tag] & BREAKS & ~CELL and tag != _BR):
            flow["is_line_ended"] |= flow["is_line_open"] | (flow["line_start"] == flow["length"])
        return
    if tag == _BR or not TRAITS[tag] & BREAKS | flags & (OWN_LINE | CODE_BLOCK):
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


@loop
def _add_signs(flow: Record, out: Bytes, boxes: Array, spelling: int, is_closing: bool) -> None:
    """A closing sign goes before any space that is owed."""
    space, flow["space"] = flow["space"] * is_closing, flow["space"] * (not is_closing)
    signs = raising.SIGNS[spelling, 0 + is_closing]
    if signs:
        flow["guard"] *= not is_closing
        settle(flow, out, boxes, signs & 0xFF)
        stream.put_word(flow, out, signs)
        flow["is_fresh"] = not is_closing
    flow["space"] |= space
    flow["guard"] |= DIGITS * (spelling == raising.APART) | LETTERS * (
        is_closing & (spelling >= raising.CENTS)
    )


@inline
def _add_insert(flow: Record, out: Bytes, boxes: Array, record: Record, inserts: Bytes, at: int) -> None:
    """A formula is a byte that says its kind and then its text. An image is its address and then its text."""
    stop, kind = seek_insert_end(inserts, at), byte_at(inserts, at) * (record["flags"] & FORMULA != 0)
    is_code = flow["node"] < flow["code_end"]
    flow["guard"] |= LETTERS
    if kind & IS_DISPLAYED:
        owe_gap(flow, PARAGRAPH_GAP * (not is_code))
    if kind & IS_TEX:
        _want(flow, stream.TEX, record["end"] + ORIGIN, 1)
    elif not kind:
        if is_code:
            return
        _want(flow, stream.IMAGE, record["end"] + ORIGIN, at)
        settle(flow, out, boxes, 0)
        at, stop = stop, seek_insert_end(inserts, stop + 1)
    add_text(flow, out, boxes, inserts, at + 1, stop, True)
    flow["guard"] |= LETTERS
    if kind & IS_DISPLAYED:
        owe_gap(flow, PARAGRAPH_GAP * (not is_code))


@inline
def _start_marks(flow: Record, record: Record, insert: int, is_spelled: bool) -> None:
    mark, flags, end = _MARKS[record["tag"]], record["flags"], record["end"] + ORIGIN
    if mark == stream.LINK:
        if insert:
            _want(flow, mark, end, insert)
    elif mark and flow["node"] >= flow["mark_ends"][stream.CODE]:
        _want(flow, mark, end, 0)
    if flags & STRUCK:
        _want(flow, stream.DELETED, end, 0)
    if flags & (RAISED | LOWERED) and not is_spelled:
        _want(flow, stream.SUPERSCRIPT + (flags & RAISED == 0), end, 0)


@loop_kernel
def make_stream(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    spans: Array,
    root: int,
    options: int,
    inserts: Bytes,
    insert_places: Array,
    posts: Array,
    flows: Array,
    boxes: Array,
    out: Bytes,
) -> int:
    """Gives the stream's length, which is more than that of `out` if it did not fit.

    The walk starts at `root`, and steps over the elements that no span reaches. `inserts` has lines of text
    for the nodes that need them, at `insert_places[node]` if that array is not empty. Each row of `posts`
    has a post's first node, and is given the place in the stream at which the post starts.
    """
    flow, node, stop = flows[0], root, nodes[root]["end"] + ORIGIN
    flow["options"], flow["line_end"], flow["line_start"] = options, (stop + 1) * (options & ONE_LINE), -1
    inner = outside = nodes[root]["parent"] + ORIGIN
    span, post, code_node = ORIGIN, ORIGIN, ORIGIN - 1
    while True:
        if inner != outside and node >= nodes[inner]["end"]:
            record, flow["node"] = nodes[inner], node - 1
            if inner == code_node:
                close_leaf(flow, out)
                flow["code_end"] = 0
            if (record["flags"] & (RAISED | LOWERED) != 0) | (record["tag"] == _Q):
                _add_signs(flow, out, boxes, flow["closers"] & 15, True)
                flow["closers"] = flow["closers"] >> 4 & (1 << 60) - 1
            _end(flow, out, boxes, record, inner)
            inner = record["parent"] + ORIGIN
            continue
        while span < len(spans) and spans[span, 1] <= node:
            span += 1
        if node >= stop:
            break
        record, flow["node"] = nodes[node], node
        tag, flags, end = record["tag"] + ORIGIN, record["flags"], record["end"] + ORIGIN
        first = spans[span, 0] + ORIGIN if span < len(spans) else stop
        is_in_table, is_in_code = node < flow["table_end"], node < flow["code_end"]
        while post < len(posts) and posts[post, 0] <= node:
            if not is_in_table | is_in_code:
                close_leaf(flow, out)
                while flow["depth"]:
                    close_box(flow, out, boxes)
                flow["gap"], flow["has_rule"], flow["line_end"], flow["opening"] = PARAGRAPH_GAP, 0, 0, P
                posts[post, 1] = flow["length"]
            post += 1
        is_unseen = TRAITS[tag] & tags.NEVER_SHOWN if options & SHOWS_UNSEEN else flags & UNSEEN
        if is_unseen and node != root:
            flow["guard"] |= _GUARDS[tag] | LETTERS * (TRAITS[tag] & BREAKS != 0)
            node = end
            continue
        is_placed = (node < flow["line_end"]) | (not is_in_table)
        if (flags == BLANK) & (not is_in_code) & (node >= flow["source_lines_end"]):
            flow["space"], node = SPACE, end
            continue
        if tag == TEXT:
            is_between_lines = is_in_code & (flags & BLANK != 0) & (node >= flow["source_lines_end"])
            if is_between_lines:
                is_between_lines = (
                    TRAITS[nodes[min(end, stop - 1)]["tag"]] & BREAKS | flow["is_line_ended"] != 0
                )
                is_between_lines |= nodes[inner]["tag"] == TR
            if first > node:
                flow["space"] = SPACE
            elif is_placed & (not is_between_lines):
                add_text(
                    flow,
                    out,
                    boxes,
                    page,
                    record["start"] + ORIGIN,
                    record["stop"] + ORIGIN,
                    flags & RAW != 0,
                )
            node = end
            continue

        is_reached, insert = first < end, insert_places[node] + ORIGIN if len(insert_places) else ORIGIN
        is_inserted = (flags & FORMULA != 0) | (tag == _IMG)
        flow["guard"] |= _GUARDS[tag] | WORDS * (flags & STRUCK != 0)
        if flags & KEEPS_LINES:
            flow["source_lines_end"] = max(flow["source_lines_end"], end)
        if is_in_code:
            _start_in_code(flow, out, record)
        elif is_in_table & (tag == TR):
            tables.open_row(flow, out)
        elif is_in_table & (TRAITS[tag] & CELL != 0):
            tables.open_cell(flow, out, page, record, attributes)
        elif not TRAITS[tag] & BREAKS | flags & (OWN_LINE | CODE_BLOCK):
            pass
        elif _start_block(flow, out, boxes, record, first <= node):
            has_post = post < len(posts) and posts[post, 0] < end
            is_everything = (node < first) & (span == 0) & is_reached and end >= spans[len(spans) - 1, 1]
            holder = _HOLDERS[tag]
            if flags & CODE_BLOCK:
                close_leaf(flow, out)
                code_node, flow["code_end"], flow["language"] = node, end, insert
                end_code_line(flow, out)
            elif has_post or (post > 0 and posts[post - 1, 0] == node) & (tag == LI):
                pass
            elif tag == LI:
                if not is_everything:
                    _start_item(flow, out, boxes, page, nodes, attributes)
            elif (flow["depth"] >= DEEPEST) | (not is_reached):
                pass
            elif TRAITS[tag] & LIST:
                _start_list(flow, boxes, page, nodes, attributes, node)
            elif tag == TABLE:
                if tables.holds_data(page, nodes, attributes, node, spans, span):
                    _push(flow, boxes, TABLE, end)
                    open_boxes(flow, out, boxes)
                    flow["table_end"], flow["opening"] = end, 0
                    flow["row"] += tables.TALLEST_SPAN
            elif holder < 0 or (holder > 0) & (flow["depth"] > 0) & (
                boxes[flow["depth"] - 1]["tag"] == holder
            ):
                _push(flow, boxes, tag, end)
        is_spelled = options & SPELLED | flow["wanted_marks"] & _OFF_THE_LINE != 0  # A mark cannot nest.
        if is_reached & (not is_in_code) & (options & MARKED != 0):
            _start_marks(flow, record, insert, is_spelled)
        if (flags & (RAISED | LOWERED) != 0) | (tag == _Q):
            spelling = raising.AS_IT_IS
            if is_reached & is_placed & (node >= flow["code_end"]) & (node != root):
                spelling = raising.APART
                if (spans[span, 1] >= end) & (
                    (first <= node)
                    | (first == end - 1)
                    & (first <= node + 2)
                    & (nodes[first]["flags"] & BLANK == 0)
                    & (nodes[first]["tag"] == TEXT)
                ):
                    spelling = raising.spelling_of(flow, out, page, nodes, node, is_spelled)
            flow["closers"] = flow["closers"] << 4 | spelling
            _add_signs(flow, out, boxes, spelling, False)
        if is_inserted & is_reached & is_placed & (insert > 0):
            _add_insert(flow, out, boxes, record, inserts, insert)
        is_entered = (is_reached | is_in_table) & (not is_inserted)
        if not is_entered | is_reached | (end == node + 1):
            flow["space"] = SPACE
        inner, node = node, node + 1 if is_entered else end
    close_leaf(flow, out)
    while flow["depth"]:
        close_box(flow, out, boxes)
    return int(flow["length"])
