"""Puts text into the stream. Spaces, boxes and marks are owed until a character comes, so none is empty."""

import numpy as np

from pagekin.engine.document.characters import read_utf8
from pagekin.engine.document.nodes import Record
from pagekin.engine.document.parsing import skip_spaces
from pagekin.engine.document.writing.stream import (
    BREAK,
    CLOSE_BOX,
    CLOSE_LEAF,
    CLOSE_MARK,
    CODE,
    DEEPEST,
    IMAGE,
    LI,
    LINE_GAP,
    NEWLINE,
    NO_NUMBER,
    OL,
    OPEN_BOX,
    OPEN_LEAF,
    OPEN_MARK,
    PARAGRAPH_GAP,
    PRE,
    RULE,
    SPACE,
    TAB,
    UL,
    P,
    byte_before,
    pen_type,
    put,
    put_event,
    put_many,
)
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.references import AMPERSAND, read_reference
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, rare

# Options. With `SPELLED`, what is raised or lowered gets signs that say so.
ONE_LINE, MARKED, SPELLED, SHOWS_UNSEEN = 1, 2, 4, 8
MOST_COLUMNS = 32  # Spans of cells further to the right are ignored.
FLOW = pen_type(
    # Each `_end` is the node at which something stops. Up to `line_end`, all goes into one leaf.
    "options node line_end line_tag code_node code_end language source_lines_end "
    # What is owed. `space` is a code point, and `guard` says which characters must not touch.
    "gap has_break space guard has_rule wanted_marks stale_marks "
    # What is open. `marks` is a stack with four bits for each. No space comes first in what `is_fresh`.
    "leaf marks depth is_fresh "
    # A listing's first indentation, its length without the white space at its end, and its present line.
    "tabs spaces solid_length is_line_open is_line_ended line_start "
    # `opening` is the tag of an item or a cell that has no text yet.
    "opening has_lines closers table_end row column row_start is_row_filled spanned_rows",
    mark_owners=IMAGE + 1,
    mark_ends=IMAGE + 1,
    mark_values=IMAGE + 1,
    taken_until=MOST_COLUMNS,  # By column, the first row that no cell above reaches.
)
BOX = np.dtype(
    [(name, np.int64) for name in ("tag", "end", "own_end", "is_open", "type", "number", "step", "last")]
)
MOST_BOXES = DEEPEST + 3

# Guards. A space comes between two characters if both have one of the guard's bits.
DIGITS, LETTERS, WORDS = 1, 2, 4
_BEFORE, _AFTER = np.full(257, WORDS), np.full(257, WORDS)
for _sides in (_BEFORE, _AFTER):
    _sides[[*b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"]] |= LETTERS
    _sides[[*b"0123456789"]] |= LETTERS | DIGITS
_BEFORE[[*b"\0 ([\"'", 256]] = _AFTER[[*b".,;:!?)]\"'"]] = 0
_BEFORE[ord(")")] |= LETTERS

_RETURN, _DELETE, _NO_BREAK_SPACE, _ZERO_WIDTH_SPACE = 0x0D, 0x7F, 0xA0, 0x200B
_LAST_SPACE, _BYTE_ORDER_MARK, _SOFT_HYPHEN = 0x3000, 0xFEFF, 0xAD
_SPACES = np.zeros(_LAST_SPACE + 2, np.int16)  # What each kind of white space is written as.
_SPACES[[*range(SPACE + 1), *range(_DELETE, _NO_BREAK_SPACE), 0x2028, 0x2029]] = SPACE
_WIDTHS = [_NO_BREAK_SPACE, 0x1680, *range(0x2000, 0x200C), 0x202F, 0x205F, _LAST_SPACE]
_SPACES[_WIDTHS] = _WIDTHS


@loop
def _put_character(flow: Record, out: Bytes, code: int) -> None:
    extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    put(flow, out, (0xFF80 >> extra & 0xFF) * (extra > 0) | code >> 6 * extra)
    while extra:
        extra -= 1
        put(flow, out, 0x80 | code >> 6 * extra & 0x3F)


@loop
def owe_gap(flow: Record, gap: int) -> None:
    if flow["node"] < flow["line_end"]:
        flow["has_break"] = 1
    else:
        flow["gap"] = max(flow["gap"], gap)


@loop
def owe_break(flow: Record) -> None:
    """A second one in a row starts a paragraph."""
    if not flow["opening"] and (flow["has_break"] or flow["gap"] >= LINE_GAP):
        owe_gap(flow, PARAGRAPH_GAP)
    flow["has_break"] = 1


@rare
def close_marks(flow: Record, out: Bytes, kept: int) -> int:
    """Closes those that are not `kept`, with all inside them. Gives the bits of the rest."""
    while True:
        bits, rest = ORIGIN, flow["marks"]
        while rest:
            bits, rest = bits | 1 << (rest & 15), rest >> 4
        if not bits & ~kept:
            return bits
        put_event(flow, out, CLOSE_MARK, flow["marks"] & 15, 0, 0)
        flow["marks"] >>= 4


@rare
def close_leaf(flow: Record, out: Bytes) -> None:
    if flow["leaf"]:
        if flow["leaf"] == PRE:
            flow["length"] = flow["solid_length"]
        close_marks(flow, out, 0)
        put_event(flow, out, CLOSE_LEAF, flow["leaf"], 0, 0)
        flow["leaf"] = 0


@rare
def close_box(flow: Record, out: Bytes, boxes: Array) -> None:
    flow["depth"] -= 1
    if boxes[flow["depth"]]["is_open"]:
        close_leaf(flow, out)
        put_event(flow, out, CLOSE_BOX, boxes[flow["depth"]]["tag"], 0, 0)


@rare
def open_boxes(flow: Record, out: Bytes, boxes: Array) -> None:
    """A list is open only around an item. Where its numbers jump, it starts again, as Markdown's must."""
    close_leaf(flow, out)
    if flow["has_rule"] & (flow["length"] > 0):
        put_event(flow, out, RULE, 0, 0, 0)
    flow["has_rule"] = 0
    for depth in range(flow["depth"]):
        box, inner = boxes[depth], boxes[depth + 1]
        is_wanted, number = True, box["number"]
        if (box["tag"] == UL) | (box["tag"] == OL):
            is_wanted, number = (depth + 1 < flow["depth"]) & (inner["tag"] == LI), inner["number"]
            jumps = (inner["is_open"] == 0) & (number != NO_NUMBER) & (number != box["last"] + 1)
            if box["is_open"] and (jumps or not is_wanted):
                put_event(flow, out, CLOSE_BOX, box["tag"], 0, 0)
                box["is_open"] = 0
            box["last"] = number
        if is_wanted and not box["is_open"]:
            put_event(flow, out, OPEN_BOX, box["tag"], box["type"], number)
            box["is_open"] = 1


@rare
def _open_marks(flow: Record, out: Bytes, missing: int) -> None:
    """The one that started first goes outside."""
    owners = flow["mark_owners"]
    while missing:
        best = ORIGIN
        for mark in range(1, IMAGE + 1):
            if missing >> mark & 1 and (best == 0) | ((mark < CODE) & (owners[mark] < owners[best])):
                best = mark
        put_event(flow, out, OPEN_MARK, best, 0, flow["mark_values"][best])
        flow["marks"] = flow["marks"] << 4 | best
        missing ^= 1 << best


@loop
def settle(flow: Record, out: Bytes, boxes: Array, code: int) -> None:
    """Writes all that is owed before a character."""
    space, has_break, options = flow["space"], flow["has_break"], flow["options"]
    if _BEFORE[byte_before(flow, out, 0)] & _AFTER[min(code, 255)] & flow["guard"]:
        space = SPACE
    if options & ONE_LINE:
        space, has_break = (
            SPACE * ((space > 0) | has_break) * (flow["length"] > 0) * (not flow["is_fresh"]),
            0,
        )
    elif flow["gap"] or not flow["leaf"]:
        open_boxes(flow, out, boxes)
        is_code = flow["node"] < flow["code_end"]
        flow["leaf"] = PRE if is_code else flow["line_tag"] if flow["node"] < flow["line_end"] else P
        put_event(flow, out, OPEN_LEAF, flow["leaf"], flow["gap"], flow["language"] * is_code)
        flow["has_lines"] |= flow["opening"] == 0
        space = has_break = 0
    elif flow["is_fresh"]:
        space = has_break = 0
    wanted, opened = flow["wanted_marks"], ORIGIN
    if wanted | flow["marks"]:
        wanted &= ~((wanted >> CODE + 1 > 0) << CODE)
        opened = close_marks(flow, out, wanted & ~flow["stale_marks"])
        if has_break or wanted & ~opened:
            opened = close_marks(flow, out, (1 << CODE) - 1)
    if has_break:
        put_event(flow, out, BREAK, 0, 0, 0)
        flow["has_lines"] = 1
    elif space:
        _put_character(flow, out, SPACE if space == _NO_BREAK_SPACE and not options & MARKED else space)
    if wanted:
        _open_marks(flow, out, wanted & ~opened)
    flow["gap"] = flow["has_break"] = flow["space"] = flow["guard"] = flow["stale_marks"] = flow[
        "opening"
    ] = 0
    flow["is_row_filled"], flow["is_fresh"] = 1, 0


@loop
def end_code_line(flow: Record, out: Bytes) -> None:
    if flow["leaf"] == PRE:
        put(flow, out, NEWLINE)
    flow["tabs"] = flow["spaces"] = flow["is_line_open"] = flow["is_line_ended"] = 0


@rare
def _add_to_code(flow: Record, out: Bytes, boxes: Array, code: int, space: int) -> None:
    if flow["is_line_ended"]:
        end_code_line(flow, out)
    flow["is_line_open"] = 1
    if flow["leaf"] != PRE:
        if space:
            flow["tabs"] += code == TAB
            flow["spaces"] += code != TAB
            return
        flow["wanted_marks"], wanted = 0, flow["wanted_marks"]
        settle(flow, out, boxes, code)
        flow["wanted_marks"] = wanted
        put_many(flow, out, TAB, flow["tabs"])
        put_many(flow, out, SPACE, flow["spaces"])
    _put_character(flow, out, SPACE if (code != TAB) & (0 < space <= _NO_BREAK_SPACE) else code)
    if not space:
        flow["solid_length"] = flow["length"]


@inline
def _is_plain(byte: int) -> bool:
    return (byte > SPACE) & (byte < _DELETE) & (byte != AMPERSAND)


@loop
def add_text(flow: Record, out: Bytes, boxes: Array, text: Bytes, at: int, stop: int, is_raw: bool) -> None:
    """Control characters count as white space, so none reaches the output."""
    is_code, keeps_lines = flow["node"] < flow["code_end"], flow["node"] < flow["source_lines_end"]
    is_settled, second = False, ORIGIN
    while at < stop or second:
        code = byte_at(text, at)
        if second:
            code, second = second, ORIGIN
        elif (code != AMPERSAND) | is_raw:
            code, at = read_utf8(text, at)
        else:
            at, code, second = read_reference(text, at, False)
        space = _SPACES[min(code, _LAST_SPACE + 1)] + ORIGIN
        if (code == NEWLINE) | (code == _RETURN) and keeps_lines | is_code:
            at += (code == _RETURN) & (byte_at(text, at) == NEWLINE) & (at < stop)
            if not is_code:
                owe_break(flow)
                is_settled = False
            elif keeps_lines:
                end_code_line(flow, out)
            elif flow["is_line_open"] & (at < stop):
                second = SPACE + ORIGIN
        elif (code == _SOFT_HYPHEN) | (code == _BYTE_ORDER_MARK) | (is_code & (code == _ZERO_WIDTH_SPACE)):
            continue
        elif is_code:
            _add_to_code(flow, out, boxes, code, space)
        elif space:
            is_first = (flow["space"] == 0) | (flow["space"] == _ZERO_WIDTH_SPACE) | (space == SPACE)
            flow["space"], is_settled = space if is_first else flow["space"], False
            if (space == SPACE) & (not keeps_lines):
                at = min(skip_spaces(text, at), stop)
        else:
            if not is_settled:
                settle(flow, out, boxes, code)
            _put_character(flow, out, code)
            is_settled, length = True, flow["length"]
            last = min(stop, at + len(out) - length) * (second == 0)
            while at < last:  # The plain words that follow.
                code = byte_at(text, at)
                if not _is_plain(code) | (
                    (code == SPACE) & _is_plain(byte_at(text, at + 1)) & (at + 1 < last)
                ):
                    break
                out[np.uint64(length)] = code
                length, at = length + 1, at + 1
            flow["length"] = length
