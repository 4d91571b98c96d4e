"""Tells tables of data from those for layout, and puts their rows and cells into the stream."""

from pagekin.engine.document.characters import class_of, next_character
from pagekin.engine.document.hints import has_word, words
from pagekin.engine.document.nodes import BLANK, CODE_BLOCK, FORMULA, UNSEEN, Record, attribute_of
from pagekin.engine.document.parsing import skip_spaces
from pagekin.engine.document.tags import BREAKS, CELL, TAG, TEXT, TRAITS, keys_of
from pagekin.engine.document.writing.flow import MOST_COLUMNS, close_leaf
from pagekin.engine.document.writing.stream import (
    CLOSE_BOX,
    H1,
    OPEN_BOX,
    OPEN_LEAF,
    QUOTE,
    TABLE,
    TH,
    TR,
    ZERO,
    put_event,
)
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.references import is_digit
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, rare

# In a table with no header, a cell that has both this many lines and this many bytes is a part of the page.
LAYOUT_LINES, LAYOUT_BYTES = 3, 500
TALLEST_SPAN, LARGEST_NUMBER = 250, 99_999_999
CAPTION = TAG["caption"]
_ROLE, _COLSPAN, _ROWSPAN = keys_of("role colspan rowspan")
_FOR_LAYOUT = words("presenta none")


@rare
def number_in(page: Bytes, node: Record, attributes: Array, key: int, default: int) -> int:
    """An attribute's value, if it starts with a digit."""
    at, stop = attribute_of(node, attributes, key)
    at, number = skip_spaces(page, at), ORIGIN
    first = at
    while at < stop and is_digit(byte_at(page, at)):
        number, at = min(number * 10 + byte_at(page, at) - ZERO, LARGEST_NUMBER), at + 1
    return number if at > first else default


@inline
def _has_letters(page: Bytes, text: Record) -> bool:
    at, bits = text["start"] + ORIGIN, text["flags"] & FORMULA
    while (text["tag"] == TEXT) & (at < text["stop"]) & (bits == 0):
        code, at = next_character(page, at)
        bits = class_of(code)
    return bool(bits)


@rare
def holds_data(page: Bytes, nodes: Array, attributes: Array, table: int, spans: Array, span: int) -> bool:
    """Whether the chosen text of a table fills two rows and two columns, in cells that fit on a line.

    It stops at an inner table, so no node is read for more than one.
    """
    start, stop = attribute_of(nodes[table], attributes, _ROLE)
    rows = widest = filled = cell_end = row_end = caption_end = size = lines = has_line = ORIGIN
    has_header = is_long = False
    for node in range(table + 1, nodes[table]["end"]):
        record, tag = nodes[node], nodes[node]["tag"]
        while span < len(spans) and spans[span, 1] <= node:
            span += 1
        if record["flags"] & (UNSEEN | BLANK):
            continue
        if (tag == TABLE) | (tag == QUOTE) | (H1 <= tag < H1 + 3) | (record["flags"] & CODE_BLOCK != 0):
            return False
        if (tag == TR) | (tag == CAPTION):
            if (node < max(row_end, caption_end)) | ((tag == CAPTION) & (row_end + caption_end > 0)):
                return False
            filled, caption_end = ORIGIN, record["end"] * (tag == CAPTION) + ORIGIN
            row_end = record["end"] * (tag == TR) + ORIGIN
        elif TRAITS[tag] & CELL:
            if (node >= row_end) | (node < cell_end):
                return False
            cell_end, size, lines, has_line = record["end"] + ORIGIN, ORIGIN, ORIGIN, ORIGIN
            has_header |= tag == TH
        elif TRAITS[tag] & BREAKS:
            has_line = ORIGIN
        elif (
            (node >= caption_end) & (span < len(spans))
            and spans[span, 0] <= node
            and _has_letters(page, record)
        ):
            if node >= cell_end:
                return False
            rows, filled = rows + (filled == 0), filled + (size == 0)
            size, lines, has_line = size + 1 + record["stop"] - record["start"], lines + 1 - has_line, 1
            widest, is_long = (
                max(widest, filled),
                is_long | ((lines >= LAYOUT_LINES) & (size >= LAYOUT_BYTES)),
            )
    return (rows > 1) & (widest > 1) & (has_header | (not is_long)) and not has_word(
        page, start, stop, _FOR_LAYOUT
    )


@rare
def open_row(flow: Record, out: Bytes) -> None:
    close_leaf(flow, out)
    flow["row"] += 1
    flow["row_start"], flow["column"], flow["is_row_filled"] = flow["length"], 0, 0
    put_event(flow, out, OPEN_BOX, TR, 0, 0)


@rare
def close_row(flow: Record, out: Bytes) -> None:
    """An empty row goes, unless a cell spans it."""
    put_event(flow, out, CLOSE_BOX, TR, 0, 0)
    if (flow["is_row_filled"] == 0) & (flow["row"] >= flow["spanned_rows"]):
        flow["length"] = flow["row_start"]
    flow["is_fresh"] = 0


@rare
def open_cell(flow: Record, out: Bytes, page: Bytes, cell: Record, attributes: Array) -> None:
    taken_until, column, row = flow["taken_until"], flow["column"], flow["row"]
    while column < MOST_COLUMNS and taken_until[column] > row:
        column += 1
    width = max(min(number_in(page, cell, attributes, _COLSPAN, 1), MOST_COLUMNS - column), 1)
    height = max(min(number_in(page, cell, attributes, _ROWSPAN, 1), TALLEST_SPAN), 1)
    for covered in range(column, min(column + width, MOST_COLUMNS)):
        taken_until[covered] = max(taken_until[covered], row + height)
    flow["spanned_rows"] = max(flow["spanned_rows"], (row + height) * (height > 1))
    put_event(flow, out, OPEN_LEAF, cell["tag"] + ORIGIN, column - flow["column"], width | height << 8)
    flow["column"], flow["leaf"], flow["line_end"], flow["gap"] = column + 1, cell["tag"], cell["end"], 0
    flow["is_fresh"] = 1
