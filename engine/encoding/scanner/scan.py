"""The kernel: one pass over each page, which yields every feature that was asked for."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.encoding.scanner.elements import IMPLIED, KIND, RAW_TEXT, TRAITS, kind_of
from pagekin.engine.encoding.scanner.interning import (
    FULL,
    VALUES,
    Table,
    add_to_set,
    append,
    extend_name,
    find,
)
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, WORD, byte_at, word_at
from pagekin.engine.encoding.scanner.keys import name_key, text_key
from pagekin.engine.encoding.scanner.layout import HIDDEN, Layout, Tag, add_element, finish_page
from pagekin.engine.encoding.scanner.nesting import (
    close_to,
    depth_after_end,
    depth_for_start,
    open_element,
    stays_open,
)
from pagekin.engine.encoding.scanner.references import decode, seek_ampersand
from pagekin.engine.encoding.scanner.sniffing import NO_TAGS, PAGE, sniff
from pagekin.engine.encoding.scanner.tokenizer import (
    GREATER,
    SLASH,
    is_letter,
    read_attributes,
    seek_less,
    seek_space,
    seek_tag_name_end,
    skip_other_markup,
    skip_raw_text,
    write_lower,
)
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import inline, kernel, loop

# For an open element: its name and a `>` as a word, their length, and the part that its children are in.
OPENED = np.dtype([("ending", np.int64), ("length", np.int32), ("part", np.int32)])
NO_ENDING = 1  # For a name too long for a word: its length is 0, and no empty text is this word.
_ARTICLE = KIND["article"]


class Outputs(NamedTuple):
    """A table with no room for values stands for a feature that is not wanted."""

    tags: Table
    classes: Table
    layout: Table


class Workspace(NamedTuple):
    layout: Layout
    stack: Array
    innermost: Int64s
    opened: Array
    decoded: Bytes  # This and the next each hold any one tag of the batch, decoded.
    spelled: Bytes


@kernel
def scan(
    data: Bytes, starts: Int64s, ends: Int64s, out: Outputs, work: Workspace, offsets: Int64s, statuses: Bytes
) -> bool:
    """Fills `out`, `offsets[feature, page + 1]` and `statuses[page]`. False if it ran out of room."""
    for number in range(len(starts)):
        page = data[starts[number] : ends[number]]
        status = sniff(page)
        if status == PAGE and not _scan_page(page, number, out, work):
            status = NO_TAGS
        statuses[number] = status
        for feature, table in enumerate(out):
            offsets[feature, number + 1] = table.state[VALUES]
            if table.state[FULL] or work.layout.known.state[FULL]:
                return False
    return True


@inline
def _add_classes(table: Table, text: Bytes, start: int, end: int, number: int) -> None:
    while start < end:
        stop = seek_space(text, start, end)
        if stop > start:
            entry, new = find(table, text_key(text, start, stop))
            if new:
                extend_name(table, text[start:stop])
            add_to_set(table, entry, number)
        start = stop + 1


@inline
def _note_opened(opened: Array, page: Bytes, name: int, name_stop: int, part: int) -> None:
    length = name_stop - name
    fits = length < WORD
    opened["ending"] = word_at(page, name, name_stop) | GREATER << 8 * length if fits else NO_ENDING
    opened["length"] = length + 1 if fits else 0
    opened["part"] = part


@loop
def _scan_page(page: Bytes, number: int, out: Outputs, work: Workspace) -> bool:
    """Whether the page has a start tag."""
    layout, stack, innermost, opened, decoded, spelled = work
    want_layout = len(out.layout.values) > 0
    at = depth = ORIGIN
    any_tag = False
    while True:
        less = seek_less(page, at)
        if less == len(page):
            break
        closing = byte_at(page, less + 1) == SLASH
        name = less + 1 + closing
        if closing and depth:  # Most end tags spell the innermost element's name as its start tag did.
            inner = opened[depth]
            if word_at(page, name, name + inner["length"]) == inner["ending"]:
                at = name + inner["length"]
                depth = close_to(stack, innermost, depth, depth - 1)
                continue
        if not is_letter(byte_at(page, name)):
            at = skip_other_markup(page, less)
            continue
        name_stop = seek_tag_name_end(page, name)
        greater, (start, stop), own_id, self_closing = read_attributes(page, name_stop)
        if greater == len(page):
            break
        at = greater + 1
        if closing and not want_layout:
            continue
        key = name_key(page, name, name_stop)
        kind = kind_of(key)
        if closing:
            depth = close_to(stack, innermost, depth, depth_after_end(stack, innermost, depth, key, kind))
            continue

        any_tag = True
        traits = TRAITS[kind]
        if len(out.tags.values) and not traits & IMPLIED:
            entry, new = find(out.tags, key)
            if new:
                extend_name(out.tags, spelled[: write_lower(page[name:name_stop], spelled)])
            append(out.tags, entry, True)
        text = page
        if seek_ampersand(page, start, stop) < stop:
            text, start, stop = decoded, ORIGIN, decode(page, start, stop, True, decoded)
        if len(out.classes.values):
            _add_classes(out.classes, text, start, stop, number)
        if want_layout and not traits & IMPLIED:
            depth = close_to(stack, innermost, depth, depth_for_start(stack, innermost, depth, kind))
            part = int(opened[depth]["part"])
            if part != HIDDEN:
                tag = Tag((name, name_stop), key, kind, own_id, text, (start, stop))
                part = add_element(layout, page, number, tag, part, innermost[_ARTICLE] > 0, spelled)
            if stays_open(innermost, traits, self_closing):
                if depth + 1 == len(stack):
                    out.layout.state[FULL] = 1
                    break
                depth = open_element(stack, innermost, depth, key, kind)
                _note_opened(opened[depth], page, name, name_stop, part)
        if traits & RAW_TEXT and not self_closing:
            at = skip_raw_text(page, at, kind, name, name_stop)
    close_to(stack, innermost, depth, ORIGIN)
    finish_page(layout, out.layout)
    return any_tag
