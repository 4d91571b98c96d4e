"""The kernel that lays a page out as nodes. It shares the scanner's tokenizer and its rules of nesting."""

from pagekin.engine.document.nodes import BLANK, HEAD, NO_PARENT, RAW, ROOT
from pagekin.engine.document.tags import (
    HEAD_PART,
    HOLDS_HTML,
    KINDS,
    LEAVES_FOREIGN,
    TAG,
    TEXT,
    TRAITS,
    keys_of,
    tag_of,
)
from pagekin.engine.encoding.scanner import elements
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at, other_seeker
from pagekin.engine.encoding.scanner.keys import name_key
from pagekin.engine.encoding.scanner.nesting import (
    close_to,
    depth_after_end,
    depth_for_start,
    open_element,
    stays_open,
)
from pagekin.engine.encoding.scanner.references import AMPERSAND, HASH, read_reference
from pagekin.engine.encoding.scanner.tokenizer import (
    GREATER,
    SLASH,
    SPACES,
    is_letter,
    is_space,
    next_attribute,
    seek_less,
    seek_tag_name_end,
    skip_other_markup,
    skip_raw_text,
)
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import inline, loop

NO_ROOM = -1
_MOST_FOR_A_TAG = 5  # Nodes that one turn of the loop and the page's end may add.
_HTML, _HEAD, _BODY, _P, _BR, _TITLE, _TEXTAREA = (
    TAG[name] for name in ("html", "head", "body", "p", "br", "title", "textarea")
)
_SVG, _MATH, _TABLE, _TEMPLATE = (elements.KIND[name] for name in ("svg", "math", "table", "template"))
_RT, _RP, (_RB,) = TAG["rt"], TAG["rp"], keys_of("rb")
_NESTING = elements.TRAITS
skip_spaces = other_seeker(SPACES)


@loop
def skip_blanks(page: Bytes, at: int) -> int:
    """The index after white space in text, which may be spelled as in `&#13;`."""
    while True:
        at = skip_spaces(page, at)
        if byte_at(page, at) != AMPERSAND or byte_at(page, at + 1) != HASH:
            return at
        after, code, _ = read_reference(page, at, False)
        if code >= 0x80 or not is_space(code):
            return at
        at = after


@inline
def _add(nodes: Array, count: int, parent: int, tag: int, start: int, stop: int, flags: int) -> int:
    """Gives the new count."""
    node = nodes[count]
    node["start"], node["stop"], node["parent"], node["end"] = start, stop, parent, count + 1
    node["attributes"], node["attributes_stop"], node["tag"], node["flags"] = 0, 0, tag, flags
    return count + 1


@inline
def _close(nodes: Array, count: int, inner: int, levels: int) -> int:
    """Ends so many elements, from the innermost. Gives the one that is innermost then."""
    for _ in range(levels):
        nodes[inner]["end"] = count
        inner = nodes[inner]["parent"] + ORIGIN
    return inner


@inline
def _start_body(nodes: Array, count: int) -> int:
    nodes[HEAD]["end"] = count
    return _add(nodes, count, ROOT, _BODY, 0, 0, 0)


@loop
def parse(page: Bytes, nodes: Array, attributes: Array, stack: Array, innermost: Int64s) -> tuple[int, int]:
    """Gives the numbers of nodes and attributes, or `NO_ROOM`.

    `stack` and `innermost` are new, and the stack is as long as `nodes`. `inner` is the node of the element
    at `depth` in the stack, which at depth 0 is the head or the body.
    """
    count = _add(nodes, _add(nodes, ROOT, NO_PARENT, _HTML, 0, 0, 0), ROOT, _HEAD, 0, 0, 0)
    inner, text_flags = HEAD + ORIGIN, ORIGIN
    body = used = depth = ORIGIN
    at = text = 3 if byte_at(page, 0) == 0xEF and byte_at(page, 1) == 0xBB else ORIGIN  # A byte order mark.
    while True:
        if count + _MOST_FOR_A_TAG > len(nodes):
            return NO_ROOM, NO_ROOM
        less = seek_less(page, at)
        closing = byte_at(page, less + 1) == SLASH
        name = less + 1 + closing
        is_tag = is_letter(byte_at(page, name))
        if not is_tag and less < len(page):
            at = skip_other_markup(page, less)
            if at == less + 1:
                continue
        if text < less:
            filled = skip_spaces(page, text)
            if byte_at(page, filled) == AMPERSAND and not text_flags & RAW:
                filled = skip_blanks(page, filled)
            is_blank = filled >= less
            if not body and not depth and not is_blank:
                inner = body = count
                count = _start_body(nodes, count)
            count = _add(nodes, count, inner, TEXT, text, less, text_flags | BLANK * is_blank)
        text, text_flags = at, ORIGIN
        if less == len(page):
            break
        if not is_tag:
            continue

        at = name_stop = seek_tag_name_end(page, name)
        first, self_closing = used, False
        while byte_at(page, at) != GREATER:
            attribute, attribute_stop, start, stop, at = next_attribute(page, at)
            if attribute == attribute_stop:
                self_closing = byte_at(page, at - 1) == SLASH
                break
            if used == len(attributes):
                return NO_ROOM, NO_ROOM
            entry = attributes[used]
            entry["key"], entry["start"], entry["stop"] = (
                name_key(page, attribute, attribute_stop),
                start,
                stop,
            )
            entry["name"], entry["name_stop"] = attribute, attribute_stop
            used += 1
        if at == len(page):
            break
        greater, key = at, name_key(page, name, name_stop)
        text = at = at + 1
        tag = tag_of(key)
        kind, traits = KINDS[tag], TRAITS[tag]
        nesting = _NESTING[kind]
        if closing:
            is_inner = stack[depth]["key"] == key
            wanted = depth - 1 if is_inner else depth_after_end(stack, innermost, depth, key, kind)
            if body and wanted == depth and (tag == _P or tag == _BR):  # noqa: SIM109
                count = _add(nodes, count, inner, tag, 0, 0, 0)  # Browsers make an element of a stray one.
            remaining = close_to(stack, innermost, depth, wanted)
            inner, depth, used = _close(nodes, count, inner, depth - remaining), remaining, first
            continue

        if not body and (tag == _BODY or not (depth or traits & HEAD_PART or nesting & elements.IMPLIED)):
            _close(nodes, count, inner, depth)
            depth = close_to(stack, innermost, depth, ORIGIN)
            inner = body = count
            count = _start_body(nodes, count)
        if nesting & elements.IMPLIED:
            node = nodes[ROOT if tag == _HTML else HEAD if tag == _HEAD else body]
            if node["attributes"] == node["attributes_stop"]:
                node["start"], node["stop"] = name, greater
                node["attributes"], node["attributes_stop"] = first, used
            continue
        if nesting & elements.TABLE_PART and not innermost[_TABLE] and not innermost[_TEMPLATE]:
            nesting = elements.VOID  # Outside a table it holds nothing, but still parts the words around it.
        wanted = depth_for_start(stack, innermost, depth, kind)
        is_reading = (nodes[inner]["tag"] == _RT) | (nodes[inner]["tag"] == _RP)
        if is_reading & ((tag == _RT) | (tag == _RP) | (key == _RB)):  # A ruby's end tags may be left out.
            wanted = min(wanted, depth - 1)
        foreign = max(innermost[_SVG], innermost[_MATH])
        if foreign and traits & LEAVES_FOREIGN and not TRAITS[nodes[inner]["tag"]] & HOLDS_HTML:
            is_among_html = stack[depth]["special"] > foreign or stack[depth]["kind"] not in (0, _SVG, _MATH)
            wanted = wanted if is_among_html else min(wanted, foreign - 1)
        remaining = close_to(stack, innermost, depth, wanted)
        inner, depth = _close(nodes, count, inner, depth - remaining), remaining
        count = _add(nodes, count, inner, tag, name, greater, 0)
        nodes[count - 1]["attributes"], nodes[count - 1]["attributes_stop"] = first, used
        if stays_open(innermost, nesting, self_closing):
            inner, depth = count - 1, open_element(stack, innermost, depth, key, kind)
            if nesting & elements.RAW_TEXT:
                at = skip_raw_text(page, at, kind, name, name_stop)
                text_flags = ORIGIN if tag == _TITLE or tag == _TEXTAREA else RAW  # noqa: SIM109
    _close(nodes, count, inner, depth + 1)
    if not body:
        count = _start_body(nodes, count)
    nodes[ROOT]["end"] = count
    return count, used
