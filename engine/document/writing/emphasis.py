"""Puts Markdown's delimiters of emphasis only where CommonMark lets them count.

`**Note:**x` is no emphasis, so a delimiter moves inwards past punctuation, to give `**Note**:x`. Where no
place will do, it is left out. Within other emphasis it takes underscores, so no two runs can be confused.
"""

from pagekin.engine.document.nodes import Record
from pagekin.engine.document.writing.escaping import BLANK, PUNCTUATION, SYMBOL, WORDY, sort_at, start_before
from pagekin.engine.document.writing.stream import (
    CLOSE_MARK,
    CODE,
    DELETED,
    EMPHASIS,
    EVENT,
    EVENT_SIZE,
    LINK,
    OPEN_MARK,
    STRONG,
    put_word,
    read_event,
    seek_event,
)
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at, word_of
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import inline, loop

_STAR, _UNDERSCORE, _TILDES = ord("*"), ord("_"), word_of(b"~~")


@inline
def _is_safe(sort: int) -> bool:
    return (sort == PUNCTUATION) | (sort == BLANK)


@inline
def _sort_after(stream: Bytes, at: int) -> int:
    """That of what is surely written next. Other emphasis may be left out, so it is passed over."""
    while byte_at(stream, at) == EVENT:
        kind, mark, _, _ = read_event(stream, at)
        if (kind != OPEN_MARK) & (kind != CLOSE_MARK) or mark == LINK:
            return BLANK
        if mark == CODE:
            return WORDY
        at += EVENT_SIZE
    return sort_at(stream, at)[0]


@loop
def plan(pen: Record, stream: Bytes, at: int, mark: int, before: int) -> None:
    """Finds the places for the mark whose content starts at `at`, after a character of the sort `before`."""
    last_run = stop = at
    while stop < len(stream):
        stop = seek_event(stream, last_run)
        kind, closed, _, _ = read_event(stream, stop)
        if (kind == CLOSE_MARK) & (closed == mark):
            break
        last_run = stop + EVENT_SIZE
    after = _sort_after(stream, stop + EVENT_SIZE)
    is_inner = (mark != DELETED) & (pen["delimiters"][STRONG] | pen["delimiters"][EMPHASIS] != 0)
    if is_inner and not _is_safe(before) & _is_safe(after):
        return
    while True:
        sort, following = sort_at(stream, at)
        is_event = byte_at(stream, at) == EVENT
        if (sort != BLANK) & (_is_safe(before) | ((sort == WORDY) & (not is_event))):
            break
        if is_event:
            return
        at, before = following, sort
    if byte_at(stream, at) == EVENT and read_event(stream, at)[0] != OPEN_MARK:
        return
    whole = stop
    while True:
        start = start_before(stream, stop)
        sort = sort_at(stream, start)[0] if stop > last_run else SYMBOL
        if (sort != BLANK) & (_is_safe(after) | (sort == WORDY)):
            break
        if stop <= max(last_run, at):
            return
        stop, after = start, sort
    if stop <= at or (stop == last_run < whole and read_event(stream, stop - EVENT_SIZE)[0] != CLOSE_MARK):
        return
    sign = _UNDERSCORE if is_inner else _STAR
    pen["delimiters"][mark] = _TILDES if mark == DELETED else sign | sign * (mark == STRONG) << 8
    pen["openings"][mark], pen["closings"][mark] = at, stop
    pen["planned"] = pen["planned"] << 4 | mark


@inline
def next_place(pen: Record, stop: int) -> int:
    """The index at which a delimiter is next due, or `stop`."""
    mark = pen["planned"] & 15
    return min(stop, pen["openings"][mark] or pen["closings"][mark]) if mark else stop


@loop
def put_due(pen: Record, out: Bytes, at: int) -> None:
    """An inner mark's places lie strictly within those of the mark around it, as an event comes between."""
    mark = pen["planned"] & 15
    delimiter = pen["delimiters"][mark]
    if pen["openings"][mark] == at:
        if (pen["closed_at"] == pen["length"]) & (pen["closed"] == delimiter):
            pen["length"] -= 1 + (delimiter > 0xFF)  # Side by side, the two would be one longer run.
        else:
            put_word(pen, out, delimiter)
        pen["openings"][mark], pen["closed_at"] = ORIGIN, ORIGIN
    elif pen["closings"][mark] == at:
        put_word(pen, out, delimiter)
        pen["closed_at"], pen["closed"] = pen["length"], delimiter
        pen["delimiters"][mark], pen["planned"] = 0, pen["planned"] >> 4
