"""The kernel: one pass over each page, which yields every feature that was asked for."""

from typing import NamedTuple

from pagekin.engine.scanner.elements import IMPLIED, KIND, RAW_TEXT, TRAITS, kind_of
from pagekin.engine.scanner.interning import FULL, VALUES, Table, add_to_set, append, extend_name, find
from pagekin.engine.scanner.intrinsics import byte_at
from pagekin.engine.scanner.keys import name_key, text_key
from pagekin.engine.scanner.layout import HIDDEN, Layout, add_element, finish_page
from pagekin.engine.scanner.nesting import (
    close_to,
    depth_after_end,
    depth_for_start,
    open_element,
    stays_open,
)
from pagekin.engine.scanner.references import decode, holds_ampersand
from pagekin.engine.scanner.sniffing import NO_TAGS, PAGE, sniff
from pagekin.engine.scanner.tokenizer import (
    SLASH,
    finish_tag,
    is_letter,
    seek_less,
    seek_space,
    seek_tag_name_end,
    skip_other_markup,
    skip_raw_text,
    write_lower,
)
from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s
from pagekin.kernels.compiling import inline, kernel, loop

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
    open_parts: Int32s  # For each depth, the part of the layout that an element there is inside.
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
def _add_classes(table: Table, classes: Bytes, number: int) -> None:
    start = 0
    while start < len(classes):
        stop = seek_space(classes, start)
        if stop > start:
            entry, new = find(table, text_key(classes, start, stop))
            if new:
                extend_name(table, classes[start:stop])
            add_to_set(table, entry, number)
        start = stop + 1


@loop
def _scan_page(page: Bytes, number: int, out: Outputs, work: Workspace) -> bool:
    """Whether the page has a start tag."""
    layout, stack, innermost, open_parts, decoded, spelled = work
    want_layout = len(out.layout.values) > 0
    at = depth = 0
    any_tag = False
    while True:
        less = seek_less(page, at)
        if less == len(page):
            break
        closing = byte_at(page, less + 1) == SLASH
        name = less + 1 + closing
        if not is_letter(byte_at(page, name)):
            at = skip_other_markup(page, less)
            continue
        name_stop = seek_tag_name_end(page, name)
        greater, start, stop, self_closing = finish_tag(page, name_stop)
        if greater == len(page):
            break
        at = greater + 1
        if closing and not want_layout:
            continue
        key = name_key(page, name, name_stop)
        if closing:
            wanted = depth - 1
            if not depth or stack[depth]["key"] != key:
                wanted = depth_after_end(stack, innermost, depth, key, kind_of(key))
            depth = close_to(stack, innermost, depth, wanted)
            continue

        any_tag = True
        kind = kind_of(key)
        traits = TRAITS[kind]
        if len(out.tags.values) and not traits & IMPLIED:
            entry, new = find(out.tags, key)
            if new:
                extend_name(out.tags, spelled[: write_lower(page[name:name_stop], spelled)])
            append(out.tags, entry, True)
        classes = page[start:stop]
        if start < stop and holds_ampersand(page, start, stop):
            classes = decoded[: decode(page, start, stop, True, decoded)]
        if len(out.classes.values):
            _add_classes(out.classes, classes, number)
        if want_layout and not traits & IMPLIED:
            depth = close_to(stack, innermost, depth, depth_for_start(stack, innermost, depth, kind))
            part = int(open_parts[depth])
            if part != HIDDEN:
                in_article = innermost[_ARTICLE] > 0
                span = (name, name_stop)
                part = add_element(layout, page, number, span, key, kind, classes, part, in_article, spelled)
            if stays_open(innermost, traits, self_closing):
                if depth + 1 == len(stack):
                    out.layout.state[FULL] = 1
                    break
                depth = open_element(stack, innermost, depth, key, kind)
                open_parts[depth] = part
        if traits & RAW_TEXT and not self_closing:
            at = skip_raw_text(page, at, kind, name, name_stop)
    close_to(stack, innermost, depth, 0)
    finish_page(layout, out.layout, number)
    return any_tag
