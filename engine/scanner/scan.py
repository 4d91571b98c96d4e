"""The kernel: one pass over each page, which yields every feature that was asked for."""

from pagekin.engine.scanner.elements import IMPLIED, RAW_TEXT, TRAITS, kind_of
from pagekin.engine.scanner.interning import FULL, VALUES, Table, add_to_set, append, extend_name, find
from pagekin.engine.scanner.intrinsics import byte_at, seeker
from pagekin.engine.scanner.keys import name_key, text_key
from pagekin.engine.scanner.layout import add_edge, label_of
from pagekin.engine.scanner.nesting import (
    close_to,
    depth_after_end,
    depth_for_start,
    open_element,
    stays_open,
)
from pagekin.engine.scanner.references import decode
from pagekin.engine.scanner.sniffing import NO_TAGS, PAGE, sniff
from pagekin.engine.scanner.tokenizer import (
    SLASH,
    SPACES,
    finish_tag,
    is_letter,
    seek_less,
    seek_tag_name_end,
    skip_other_markup,
    skip_raw_text,
)
from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s
from pagekin.kernels.compiling import kernel, loop

_seek_space = seeker(SPACES)
_seek_ampersand = seeker(b"&")


@loop
def scan_page(
    page,
    number,
    want_tags,
    want_classes,
    want_layout,
    tags,
    classes,
    layout,
    labels,
    stack,
    innermost,
    open_labels,
    scratch,
):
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
        if want_tags and not traits & IMPLIED:
            entry, new = find(tags, key)
            if new:
                extend_name(tags, page, name, name_stop, True)
            append(tags, entry, True)
        text = page[start:stop]
        if start < stop and _seek_ampersand(page[start:stop], 0) < stop - start:
            text = scratch[: decode(page, start, stop, True, scratch)]
        if want_classes:
            first = 0
            while first < len(text):
                last = _seek_space(text, first)
                if last > first:
                    entry, new = find(classes, text_key(text, first, last))
                    if new:
                        extend_name(classes, text, first, last, False)
                    add_to_set(classes, entry, number)
                first = last + 1
        if want_layout and not traits & IMPLIED:
            depth = close_to(stack, innermost, depth, depth_for_start(stack, innermost, depth, kind))
            label = label_of(labels, page, name, name_stop, key, text, 0, len(text))
            add_edge(layout, labels, open_labels[depth], label, number)
            if stays_open(innermost, traits, self_closing):
                if depth + 1 == len(stack):
                    layout.state[FULL] = 1
                    break
                depth = open_element(stack, innermost, depth, key, kind)
                open_labels[depth] = label
        if traits & RAW_TEXT and not self_closing:
            at = skip_raw_text(page, at, kind, name, name_stop)
    close_to(stack, innermost, depth, 0)
    return any_tag


@kernel
def scan(
    data,
    starts,
    ends,
    want_tags,
    want_classes,
    want_layout,
    tags,
    classes,
    layout,
    labels,
    stack,
    innermost,
    open_labels,
    scratch,
    offsets,
    statuses,
):
    for number in range(len(starts)):
        page = data[starts[number] : ends[number]]
        status = sniff(page)
        if status == PAGE and not scan_page(
            page,
            number,
            want_tags,
            want_classes,
            want_layout,
            tags,
            classes,
            layout,
            labels,
            stack,
            innermost,
            open_labels,
            scratch,
        ):
            status = NO_TAGS
        statuses[number] = status
        offsets[0, number + 1] = tags.state[VALUES]
        offsets[1, number + 1] = classes.state[VALUES]
        offsets[2, number + 1] = layout.state[VALUES]
        if tags.state[FULL] | classes.state[FULL] | layout.state[FULL] | labels.state[FULL]:
            return False
    return True
