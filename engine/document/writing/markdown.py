"""The stream as CommonMark, with GitHub's tables and strikethrough. It never holds HTML."""

from pagekin.engine.document.nodes import Record
from pagekin.engine.document.tags import HEADING, TRAITS
from pagekin.engine.document.writing import emphasis, escaping
from pagekin.engine.document.writing.escaping import BACKSLASH, BACKTICK, BAR, DOLLAR, HASH
from pagekin.engine.document.writing.flow import MOST_BOXES, MOST_COLUMNS
from pagekin.engine.document.writing.stream import (
    BREAK,
    CLOSE_BOX,
    CLOSE_LEAF,
    CLOSE_MARK,
    CODE,
    DELETED,
    EVENT,
    EVENT_SIZE,
    H1,
    IMAGE,
    LI,
    LINK,
    NEWLINE,
    OL,
    OPEN_BOX,
    OPEN_LEAF,
    OPEN_MARK,
    PRE,
    QUOTE,
    RULE,
    SPACE,
    STRONG,
    TABLE,
    TD,
    TEX,
    TH,
    TR,
    UL,
    pen_type,
    put,
    put_bytes,
    put_many,
    put_number,
    put_word,
    read_event,
    seek_event,
    seek_insert_end,
)
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, bounded_seeker, byte_at, word_of
from pagekin.engine.encoding.scanner.references import is_digit
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, loop_kernel

PEN = pen_type(
    # `lines` are owed before the next block. `ended_list` is the sign of a list that has only just ended.
    "depth lines ended_list is_after_text is_heading is_cell rows cells width "
    # Up to `number_end`, the line that starts at `line_start` has only digits.
    "line_start number_end text_start before link is_image code_end searched planned closed closed_at",
    indents=MOST_BOXES + 1,  # By depth, the width of an item's mark, or `_QUOTED`.
    signs=MOST_BOXES,
    delimiters=DELETED + 1,
    openings=DELETED + 1,
    closings=DELETED + 1,
)
_QUOTED, _GREATER = -1, ord(">")
_DASH, _STAR, _DOT, _ROUND = b"-*.)"
_HARD_BREAK, _RULE, _CELL_END, _RULE_CELL = map(word_of, (b"  ", b"---", b" |", b" --- |"))
_LINK_START, _IMAGE_START, _LINK_MIDDLE = map(word_of, (b"[", b"![", b"]("))
_seek_newline, _seek_backtick, _seek_bar = bounded_seeker(b"\n"), bounded_seeker(b"`"), bounded_seeker(b"|")


@loop
def _new_line(pen: Record, out: Bytes, is_blank: bool) -> None:
    put(pen, out, NEWLINE)
    solid = pen["length"]
    for depth in range(pen["depth"]):
        if pen["indents"][depth] == _QUOTED:
            put(pen, out, _GREATER)
            solid = pen["length"]
        put_many(pen, out, SPACE, abs(pen["indents"][depth]))
    if is_blank:
        pen["length"] = solid


@loop
def _start_block(pen: Record, out: Bytes) -> None:
    for line in range(pen["lines"], 0, -1):
        _new_line(pen, out, line > 1)
    pen["lines"] = pen["ended_list"] = 0


@loop
def _fence_for(stream: Bytes, at: int, stop: int) -> int:
    """One more backtick than the longest run of them."""
    longest = ORIGIN
    while at < stop:
        start = at = _seek_backtick(stream, at, stop)
        while byte_at(stream, at) == BACKTICK:
            at += 1
        longest = max(longest, at - start)
    return longest + 1


@inline
def _put_listing(pen: Record, out: Bytes, stream: Bytes, at: int, inserts: Bytes, language: int) -> int:
    stop = seek_event(stream, at)
    fence = max(_fence_for(stream, at, stop), 3)
    put_many(pen, out, BACKTICK, fence)
    if language:
        put_bytes(pen, out, inserts, language, seek_insert_end(inserts, language))
    while at < stop:
        end = _seek_newline(stream, at, stop)
        _new_line(pen, out, end == at)
        put_bytes(pen, out, stream, at, end)
        at = end + 1
    _new_line(pen, out, False)
    put_many(pen, out, BACKTICK, fence)
    return stop


@inline
def _put_code(pen: Record, out: Bytes, stream: Bytes, at: int) -> int:
    stop = seek_event(stream, at)
    fence = _fence_for(stream, at, stop)
    put_many(pen, out, BACKTICK, fence)
    put_many(pen, out, SPACE, min(fence - 1, 1))
    while at < stop:
        bar = _seek_bar(stream, at, stop) if pen["is_cell"] else stop
        put_bytes(pen, out, stream, at, bar)
        put_word(pen, out, (BACKSLASH | BAR << 8) * (bar < stop))
        at = bar + 1
    put_many(pen, out, SPACE, min(fence - 1, 1))
    put_many(pen, out, BACKTICK, fence)
    pen["code_end"], pen["before"] = pen["length"], escaping.PUNCTUATION
    return stop


@inline
def _put_text(pen: Record, out: Bytes, stream: Bytes, at: int) -> int:
    """Writes up to the next event that is not within TeX, and gives where that is."""
    pen["text_start"] = start = at
    while True:
        if pen["planned"] and emphasis.next_place(pen, at + 1) == at:
            emphasis.put_due(pen, out, at)
            pen["text_start"] = at
            continue
        stop, byte = emphasis.next_place(pen, len(stream)), byte_at(stream, at)
        if at >= len(stream) or byte == EVENT:
            if at > start:
                pen["before"] = escaping.sort_at(stream, escaping.start_before(stream, at))[0]
            return at
        if pen["length"] == pen["number_end"]:
            if is_digit(byte):
                put(pen, out, byte)
                at, pen["number_end"] = at + 1, pen["length"]
                continue
            if escaping.starts_block(pen, stream, at):
                put_word(pen, out, BACKSLASH | byte << 8)
                at += 1
                continue
        special = escaping.seek_special(stream, at, stop)
        if special > at:
            put_bytes(pen, out, stream, at, special)
            at = special
            continue
        end = (
            escaping.tex_end(pen, stream, at)
            if ((byte == DOLLAR) | (byte == BACKSLASH)) & (not pen["is_image"])
            else 0
        )
        if at < end <= stop:
            escaping.put_tex(pen, out, stream, at, end)
            at = end
        else:
            put_word(pen, out, BACKSLASH | byte << 8 if escaping.needs_escape(pen, out, stream, at) else byte)
            at += 1


@inline
def _open_mark(pen: Record, out: Bytes, stream: Bytes, at: int, mark: int) -> int:
    if mark == CODE and pen["code_end"] != pen["length"]:  # Side by side, two fences would be one.
        return _put_code(pen, out, stream, at)
    if mark == TEX:
        stop = seek_event(stream, at)
        escaping.put_tex(pen, out, stream, at, stop)
        pen["before"] = escaping.PUNCTUATION
        return stop
    if STRONG <= mark <= DELETED:
        emphasis.plan(pen, stream, at, mark, pen["before"])
    return at


@inline
def _width_of(stream: Bytes, at: int) -> int:
    """The columns of the table that starts here."""
    width = cells = ORIGIN
    while at < len(stream):
        at = seek_event(stream, at)
        kind, tag, detail, _ = read_event(stream, at)
        if (kind == CLOSE_BOX) & (tag == TABLE):
            break
        cells = (cells + (detail + 1) * ((kind == OPEN_LEAF) & ((tag == TD) | (tag == TH)))) * (
            kind != OPEN_BOX
        )
        width, at = max(width, cells), at + EVENT_SIZE
    return width


@loop
def _put_cells(pen: Record, out: Bytes, word: int, count: int) -> None:
    for _ in range(count):
        put_word(pen, out, word)


@inline
def _open_box(pen: Record, out: Bytes, stream: Bytes, at: int, tag: int, number: int) -> None:
    depth, indent = pen["depth"], ORIGIN
    if (tag == UL) | (tag == OL):  # A list straight after another takes the other sign, or they would merge.
        usual, other = (_DASH, _STAR) if tag == UL else (_DOT, _ROUND)
        pen["signs"][depth] = other if pen["ended_list"] == usual else usual
        if (
            (depth > 0)
            & (pen["indents"][max(depth - 1, 0)] > 0)
            & ((tag == UL) | (number == 1))
            & (pen["is_after_text"] > 0)
        ):
            pen["lines"] = min(pen["lines"], 1)
    elif tag == TABLE:
        pen["width"], pen["rows"] = _width_of(stream, at), 0
    elif (tag == LI) | (tag == QUOTE) | (tag == TR):
        _start_block(pen, out)
        start = pen["length"]
        if tag == LI:
            if number >= 0:
                put_number(pen, out, number)
            put_word(pen, out, pen["signs"][depth - 1] | SPACE << 8)
            indent = pen["length"] - start
        elif tag == QUOTE:
            put_word(pen, out, _GREATER | SPACE << 8)
            indent = _QUOTED
        else:
            put(pen, out, BAR)
            pen["cells"] = 0
    pen["indents"][depth], pen["depth"] = indent, depth + 1


@inline
def _close_box(pen: Record, out: Bytes, tag: int) -> None:
    pen["depth"] -= 1
    if tag == TR:  # Renderers fill short rows, so a very wide table need not grow.
        is_filled = (pen["rows"] == 0) | (pen["width"] <= MOST_COLUMNS)
        _put_cells(pen, out, SPACE | _CELL_END << 8, (pen["width"] - pen["cells"]) * is_filled)
        if not pen["rows"]:
            _new_line(pen, out, False)
            put(pen, out, BAR)
            _put_cells(pen, out, _RULE_CELL, pen["width"])
        pen["rows"] += 1
    if (tag == UL) | (tag == OL):
        pen["ended_list"] = pen["signs"][pen["depth"]]
    elif (tag == LI) | (tag == QUOTE):
        pen["ended_list"] = 0
    pen["lines"], pen["is_after_text"] = 1 if (tag == LI) | (tag == TR) else 2, 0


@loop_kernel
def write_markdown(stream: Bytes, inserts: Bytes, pens: Array, out: Bytes) -> int:
    """Gives the length, which is more than that of `out` if it did not fit."""
    pen, at, image = pens[0], ORIGIN, ORIGIN
    pen["code_end"] = pen["closed_at"] = -1
    while at < len(stream):
        kind, tag, detail, value = read_event(stream, at)
        at += EVENT_SIZE
        if kind == OPEN_MARK:
            if (tag == LINK) | (tag == IMAGE):
                put_word(pen, out, _LINK_START if tag == LINK else _IMAGE_START)
                pen["before"], pen["is_image"] = escaping.PUNCTUATION, tag == IMAGE
                pen["link"], image = (value, image) if tag == LINK else (pen["link"], value)
            else:
                at = _open_mark(pen, out, stream, at, tag)
        elif kind == CLOSE_MARK:
            if (tag == LINK) | (tag == IMAGE):
                put_word(pen, out, _LINK_MIDDLE)
                escaping.put_address(pen, out, inserts, pen["link"] if tag == LINK else image)
                put(pen, out, _ROUND)
                pen["before"], pen["is_image"], pen["link"] = (
                    escaping.PUNCTUATION,
                    0,
                    pen["link"] * (tag != LINK),
                )
        elif kind == OPEN_LEAF:
            pen["is_heading"], pen["is_cell"] = TRAITS[tag] & HEADING, (tag == TD) | (tag == TH)
            pen["before"], pen["number_end"] = escaping.BLANK, -1
            _start_block(pen, out)
            if pen["is_cell"]:
                _put_cells(pen, out, SPACE | _CELL_END << 8, detail)
                put(pen, out, SPACE)
                pen["cells"] += detail + 1
            elif pen["is_heading"]:
                put_many(pen, out, HASH, tag - H1 + 1)
                put(pen, out, SPACE)
            elif tag == PRE:
                at = _put_listing(pen, out, stream, at, inserts, value)
            else:
                pen["line_start"] = pen["number_end"] = pen["length"]
        elif kind == CLOSE_LEAF:
            put_word(pen, out, _CELL_END * pen["is_cell"])
            pen["lines"], pen["is_after_text"] = 2 * (not pen["is_cell"]), 1
        elif kind == BREAK:
            pen["before"] = escaping.BLANK
            if pen["is_heading"] | pen["is_cell"]:
                put(pen, out, SPACE)
            else:
                put_word(pen, out, _HARD_BREAK)
                _new_line(pen, out, False)
                pen["line_start"] = pen["number_end"] = pen["length"]
        elif kind == OPEN_BOX:
            _open_box(pen, out, stream, at, tag, value)
        elif kind == RULE:
            _start_block(pen, out)
            put_word(pen, out, _RULE)
            pen["lines"] = 2
        else:
            _close_box(pen, out, tag)
        at = _put_text(pen, out, stream, at)
    return int(pen["length"])
