"""The kernel that walks the chosen nodes of a page, and makes the stream of events."""

from pagekin.engine.document.nodes import BLANK, CODE_BLOCK, FORMULA, KEEPS_LINES, RAW, UNSEEN, Record
from pagekin.engine.document.tags import BREAKS, CELL, NEVER_SHOWN, TAG, TEXT, TRAITS
from pagekin.engine.document.writing import marks, raising, structure, tables
from pagekin.engine.document.writing.flow import LETTERS, MARKED, ONE_LINE, SHOWS_UNSEEN, add_text, close_leaf
from pagekin.engine.document.writing.stream import LI, SPACE, TR
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, loop_kernel

_IMG = TAG["img"]


@inline
def _add_text_node(
    flow: Record, out: Bytes, boxes: Array, page: Bytes, nodes: Array, is_chosen: bool
) -> None:
    node = flow["node"]
    record = nodes[node]
    is_space = (record["flags"] & BLANK != 0) & (node >= flow["source_lines_end"])
    if is_space & (node < flow["code_end"]):  # Between the elements of lines, it only lays out the source.
        following = nodes[min(node + 1, len(nodes) - 1)]
        is_space = TRAITS[following["tag"]] & BREAKS | flow["is_line_ended"] != 0
        is_space |= nodes[record["parent"]]["tag"] == TR
    if is_space | (not is_chosen):
        flow["space"] = SPACE
    elif _has_place(flow):
        add_text(
            flow,
            out,
            boxes,
            page,
            record["start"] + ORIGIN,
            record["stop"] + ORIGIN,
            record["flags"] & RAW != 0,
        )


@inline
def _has_place(flow: Record) -> bool:
    """Between the cells of a table there is none."""
    return bool((flow["node"] < flow["line_end"]) | (flow["node"] >= flow["table_end"]))


@inline
def _is_all_chosen(nodes: Array, node: int, first: int, stop: int) -> bool:
    """Whether a span has all of an element's text. A block's span starts at its text, within the element."""
    end = nodes[node]["end"]
    is_only_text = (first == end - 1) & (first <= node + 2) & (nodes[first]["tag"] == TEXT)
    return bool((stop >= end) & ((first <= node) | (is_only_text & (nodes[first]["flags"] & BLANK == 0))))


@loop_kernel
def make_streams(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    spans: Array,
    roots: Array,
    options: int,
    inserts: Bytes,
    insert_places: Array,
    posts: Array,
    flows: Array,
    boxes: Array,
    out: Bytes,
) -> int:
    """A stream for each root, one after another. Gives their length, and each one's is in its flow.

    With `ONE_LINE`, each root has the span in its own row, and one that is unseen is written too.
    """
    length = ORIGIN
    for number in range(len(roots)):
        root, is_line = roots[number] + ORIGIN, options & ONE_LINE
        own = options | SHOWS_UNSEEN * (is_line and nodes[root]["flags"] & UNSEEN != 0)
        chosen, rest = spans[number : number + 1 if is_line else len(spans)], out[min(length, len(out)) :]
        flow = flows[number:]
        length += _make_stream(
            page, nodes, attributes, chosen, root, own, inserts, insert_places, posts, flow, boxes, rest
        )
    return length


@loop
def _make_stream(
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
    flow["options"], flow["line_end"] = options, (stop + 1) * (options & ONE_LINE)
    flow["line_start"] = flow["code_node"] = -1
    inner = outside = nodes[root]["parent"] + ORIGIN
    span = post = ORIGIN
    while True:
        if (inner != outside) and node >= nodes[inner]["end"]:
            record, flow["node"] = nodes[inner], node - 1
            if inner == flow["code_node"]:
                close_leaf(flow, out)
                flow["code_end"] = 0
            marks.end_marks(flow, out, boxes, record, inner)
            if structure.is_block(record):
                structure.end_block(flow, out, boxes, record)
            inner = record["parent"] + ORIGIN
            continue
        if node >= stop:
            structure.close_all(flow, out, boxes)
            return int(flow["length"])
        while span < len(spans) and spans[span, 1] <= node:
            span += 1
        record, flow["node"] = nodes[node], node
        tag, flags, end = record["tag"] + ORIGIN, record["flags"], record["end"] + ORIGIN
        first = spans[span, 0] + ORIGIN if span < len(spans) else stop
        is_in_table, is_in_code = node < flow["table_end"], node < flow["code_end"]
        while post < len(posts) and posts[post, 0] <= node:
            if not is_in_table | is_in_code:
                structure.close_all(flow, out, boxes)
                posts[post, 1] = flow["length"]
            post += 1
        is_unseen = TRAITS[tag] & NEVER_SHOWN if options & SHOWS_UNSEEN else flags & UNSEEN
        if is_unseen and node != root:
            marks.guard_edge(flow, record)
            flow["guard"] |= LETTERS * (TRAITS[tag] & BREAKS != 0)
            node = end
            continue
        if tag == TEXT:
            _add_text_node(flow, out, boxes, page, nodes, first <= node)
            node = end
            continue

        is_reached, insert = first < end, insert_places[node] + ORIGIN if len(insert_places) else ORIGIN
        marks.guard_edge(flow, record)
        flow["source_lines_end"] = max(flow["source_lines_end"], end * (flags & KEEPS_LINES != 0))
        if structure.is_block(record):
            if is_in_code:
                structure.start_in_code(flow, out, record)
            elif is_in_table & (tag == TR):
                tables.open_row(flow, out)
            elif is_in_table & (TRAITS[tag] & CELL != 0):
                tables.open_cell(flow, out, page, record, attributes)
            elif structure.start_block(flow, out, boxes, record, first <= node):
                is_post = (tag == LI) & (post > 0) and posts[post - 1, 0] == node
                if flags & CODE_BLOCK:
                    structure.start_code(flow, out, record, insert)
                elif not is_post and (post == len(posts) or posts[post, 0] >= end):
                    structure.start_box(flow, out, boxes, page, nodes, attributes, spans, span)
        is_spelled, is_written = marks.is_spelled(flow), is_reached & _has_place(flow)
        if is_reached & (not is_in_code) & (options & MARKED != 0):
            marks.start_marks(flow, record, insert, is_spelled)
        if marks.has_signs(record):
            spelling = raising.AS_IT_IS
            if is_written & (node >= flow["code_end"]) & (node != root):
                spelling = raising.APART
                if _is_all_chosen(nodes, node, first, spans[span, 1] + ORIGIN):
                    spelling = raising.spelling_of(flow, out, page, nodes, node, is_spelled)
            marks.start_signs(flow, out, boxes, spelling)
        is_inserted = (flags & FORMULA != 0) | (tag == _IMG)
        if is_inserted & is_written & (insert > 0):
            marks.add_insert(flow, out, boxes, record, inserts, insert)
        is_entered = (is_reached | is_in_table) & (not is_inserted)
        if not is_entered | is_reached | (end == node + 1):
            flow["space"] = SPACE
        inner, node = node, node + 1 if is_entered else end
