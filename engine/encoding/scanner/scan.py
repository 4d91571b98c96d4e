"""The kernel: one pass over each page, which yields every feature that was asked for."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.encoding.scanner.additions import CARRIES, judge_addition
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
from pagekin.engine.encoding.scanner.labels import ROLES, UNSEEN
from pagekin.engine.encoding.scanner.layout import (
    BODY,
    ELEMENT_MASS,
    ENDED,
    LEFT_OUT,
    PARTS,
    Layout,
    Tag,
    add_element,
    add_mass,
    start_page,
)
from pagekin.engine.encoding.scanner.marks import (
    PLACE_MASK,
    USED,
    finish_marks,
    note_attributes,
    note_classes,
    note_text,
    place_within,
)
from pagekin.engine.encoding.scanner.nesting import (
    close_to,
    depth_after_end,
    depth_for_start,
    open_element,
    stays_open,
)
from pagekin.engine.encoding.scanner.references import decode, seek_ampersand
from pagekin.engine.encoding.scanner.rules import ADDED_MARKUP, SHELL_IDENTITY, STREAMED_CONTENT
from pagekin.engine.encoding.scanner.sniffing import NO_TAGS, PAGE, TOO_COMPLEX, sniff
from pagekin.engine.encoding.scanner.streaming import (
    BOUNDARY,
    NO_PLACE,
    PLACE,
    SEGMENT,
    ends_fallback,
    streaming_mark,
    swap_place,
)
from pagekin.engine.encoding.scanner.thin_pages import MOST_PARTS, signs_of_thin
from pagekin.engine.encoding.scanner.tokenizer import (
    GREATER,
    SLASH,
    Span,
    is_letter,
    read_attributes,
    seek_less,
    seek_space,
    seek_tag_name_end,
    skip_other_markup,
    skip_raw_text,
    write_lower,
)
from pagekin.engine.encoding.scanner.weighing import Saliences, add_parts, add_shell_identity
from pagekin.engine.pages.signs import SHELL
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import inline, loop, loop_kernel

# For an open element: its name and a `>` as a word, their length, the part that its children are inside, that
# part again while they are a fallback that is left out, whether they belong in an article, and the place of
# its text.
OPENED = np.dtype(
    [
        ("ending", np.int64),
        ("length", np.int16),
        ("in_article", np.int16),
        ("part", np.int32),
        ("resumed", np.int32),
        ("place", np.int32),
    ]
)
NO_ENDING = 1  # For a name too long for a word: its length is 0, and no empty text is this word.
# What the scan finds of a page. The counts are of the batch's values up to the page's end.
FINDING = np.dtype(
    [
        *(
            (name, np.int64)
            for name in ("tags", "classes", "layout", "salience", "marks", "title_start", "title_stop")
        ),
        ("status", np.uint8),
        ("signs", np.uint8),
    ],
    align=True,
)
# A page past one of these is too complex: its tables would take many times its own size.
MOST_DEPTH, MOST_NAMES = 1 << 20, 1 << 18
LOOKS_A_BYTE = 4  # Looking ahead for added markup stops at this many times the page's size, to stay linear.
_NO_ROOM = 255  # In place of a status, when the stack is too small.
_ARTICLE, _DIV, _SVG, _TEMPLATE, _TITLE = (
    KIND[name] for name in ["article", "div", "svg", "template", "title"]
)


class Outputs(NamedTuple):
    """A table with no room for values stands for a feature that is not wanted."""

    tags: Table
    classes: Table
    layout: Table
    saliences: Saliences


class Workspace(NamedTuple):
    layout: Layout
    stack: Array
    innermost: Int64s
    opened: Array
    decoded: Bytes  # This and the next each hold any one tag of the batch, decoded.
    spelled: Bytes


@loop_kernel
def scan(data: Bytes, starts: Int64s, ends: Int64s, out: Outputs, work: Workspace, findings: Array) -> bool:
    """Fills `out` and `findings[page]`. False if it ran out of room: a table is then `FULL`, or the stack."""
    tags, classes, layout, saliences = out
    for number in range(len(starts)):
        page, found = data[starts[number] : ends[number]], findings[number]
        before = tags.state[VALUES], classes.state[VALUES], layout.state[VALUES]
        status = sniff(page)
        if status == PAGE:
            status, title = _scan_page(page, number, out, work)
            found["title_start"], found["title_stop"] = title
        if status == PAGE and len(layout.values) and add_parts(work.layout, layout, saliences) <= MOST_PARTS:
            found["signs"] = signs_of_thin(page)
            if found["signs"] & SHELL and work.layout.rules & SHELL_IDENTITY:
                title = found["title_start"], found["title_stop"]
                add_shell_identity(page, title, work.layout.rules, layout, saliences, before[2], work.spelled)
        finish_marks(work.layout.marks, work.layout.parts, status == PAGE)
        found["marks"] = work.layout.marks.state[USED]
        if status == TOO_COMPLEX:
            tags.state[VALUES], classes.state[VALUES], layout.state[VALUES] = before
        found["status"], found["salience"] = status, saliences.used[0]
        found["tags"], found["classes"] = tags.state[VALUES], classes.state[VALUES]
        found["layout"] = layout.state[VALUES]
        if status == _NO_ROOM or tags.state[FULL] or classes.state[FULL] or layout.state[FULL]:
            return False
        if work.layout.known.state[FULL]:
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
def _note_opened(opened: Array, page: Bytes, name: int, name_stop: int, part: int, in_article: bool) -> None:
    length = name_stop - name
    fits = length < WORD
    opened["ending"] = word_at(page, name, name_stop) | GREATER << 8 * length if fits else NO_ENDING
    opened["length"] = length + 1 if fits else 0
    opened["part"] = opened["resumed"] = part
    opened["in_article"] = in_article


@loop
def _scan_page(page: Bytes, number: int, out: Outputs, work: Workspace) -> tuple[int, Span]:
    """The page's status, and the text of its first `title`."""
    layout, stack, innermost, opened, decoded, spelled = work
    marks = layout.marks
    want_layout, want_marks = len(out.layout.values) > 0, len(marks.values) > 0
    at = depth = ORIGIN
    status, title = NO_TAGS, (ORIGIN, ORIGIN)
    looks_left = LOOKS_A_BYTE * len(page) if layout.rules & ADDED_MARKUP else 0
    classes_before = out.classes.state[VALUES]
    start_page(layout)
    opened[0]["part"] = BODY
    while True:
        less = seek_less(page, at)
        add_mass(layout, opened[depth]["part"], less - at)
        if want_marks and at < less and opened[depth]["part"] != LEFT_OUT:
            note_text(marks, page, at, less, opened[depth]["place"])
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
            if ends_fallback(page, less):
                opened[depth]["part"] = opened[depth]["resumed"]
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

        status = PAGE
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
        if want_marks and traits & IMPLIED:
            note_classes(marks, text, (start, stop), ORIGIN, layout.rules, spelled)
            note_classes(marks, page, own_id, ORIGIN, layout.rules, spelled)
            note_attributes(marks, page, name_stop, layout.rules, spelled)
        if want_layout and not traits & IMPLIED:
            depth = close_to(stack, innermost, depth, depth_for_start(stack, innermost, depth, kind))
            outer = opened[depth]
            part, place, in_article = int(outer["part"]), int(outer["place"]), outer["in_article"] != 0
            is_part = part >= 0
            mark = streaming_mark(page, own_id) if layout.rules & STREAMED_CONTENT else 0
            if is_part and kind == _TEMPLATE and (mark == BOUNDARY or mark == PLACE):  # noqa: SIM109
                swap_place(layout.known, page, number, own_id, place << 32 | part << 1 | in_article)
                outer["part"] = LEFT_OUT if mark == BOUNDARY else part
                part, is_part = LEFT_OUT, False
            elif mark == SEGMENT:
                held = swap_place(layout.known, page, number, own_id, ORIGIN + NO_PLACE)
                if held != NO_PLACE:
                    part, place, in_article = (held & PLACE_MASK) >> 1, held >> 32, held & 1 != 0
                    is_part = False
            elif is_part and looks_left > 0 and (not depth or (own_id[0] and kind == _DIV)) and CARRIES[kind]:
                after_end = layout.state[ENDED] != 0
                added, looked = judge_addition(page, name_stop, at, key, kind, not depth, after_end)
                looks_left -= looked
                if added:
                    part, is_part = LEFT_OUT, False
            if is_part:
                tag = Tag((name, name_stop), key, kind, own_id, text, (start, stop))
                part = add_element(layout, page, number, tag, part, in_article, spelled)
                add_mass(layout, part, ELEMENT_MASS)
                if want_marks and part != LEFT_OUT and not ROLES[kind] & UNSEEN:
                    place = place_within(place, layout.parts[max(part, ~part)]["step"], kind)
            if stays_open(innermost, traits, self_closing):
                if depth + 1 == len(stack):
                    status = TOO_COMPLEX if depth >= MOST_DEPTH else _NO_ROOM
                    break
                depth = open_element(stack, innermost, depth, key, kind)
                _note_opened(opened[depth], page, name, name_stop, part, in_article or kind == _ARTICLE)
                opened[depth]["place"] = place
        if max(layout.state[PARTS], out.classes.state[VALUES] - classes_before) > MOST_NAMES:
            status = TOO_COMPLEX
            break
        if traits & RAW_TEXT and not self_closing:
            at = skip_raw_text(page, at, kind, name, name_stop)
            if kind == _TITLE and not title[1] and not innermost[_SVG]:
                title = greater + 1, at
    close_to(stack, innermost, depth, ORIGIN)
    return status, title
