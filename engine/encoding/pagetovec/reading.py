"""From a page's bytes to its node table, by the scanner's rules for tags and nesting."""

from typing import NamedTuple, cast

import numpy as np

from pagekin.engine.encoding.pagetovec import nodes as table
from pagekin.engine.encoding.pagetovec.attributes import (
    is_photo,
    is_player_frame,
    is_player_script,
    key,
    read_link,
    value_of,
)
from pagekin.engine.encoding.pagetovec.count_names import Count
from pagekin.engine.encoding.pagetovec.keywords import Keywords, find_keywords
from pagekin.engine.encoding.pagetovec.nodes import ADDRESS, FLAGS, KEY, KIND, LENGTH, PARENT
from pagekin.engine.encoding.pagetovec.text import (
    contains,
    is_page_number,
    length_of,
    stripped,
    trails_off,
    word,
)
from pagekin.engine.encoding.scanner import elements
from pagekin.engine.encoding.scanner.elements import HEADING, IMPLIED, RAW_TEXT, TRAITS, kind_of
from pagekin.engine.encoding.scanner.intrinsics import byte_at, seeker
from pagekin.engine.encoding.scanner.keys import name_key, text_key
from pagekin.engine.encoding.scanner.nesting import (
    close_to,
    depth_after_end,
    depth_for_start,
    open_element,
    stays_open,
)
from pagekin.engine.encoding.scanner.references import decode
from pagekin.engine.encoding.scanner.tokenizer import (
    SLASH,
    finish_tag,
    is_letter,
    seek_less,
    seek_tag_name_end,
    skip_other_markup,
    skip_raw_text,
)
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import inline, loop

TITLE_SEARCHED = 256  # Bytes. Each heading is sought in the title, which must not make the walk quadratic.
TITLE_MATCH = 24  # Text is in the title if this many of its first bytes are, as titles get cut short.


def _by_element(names_of: dict[int, str], otherwise: int) -> Int64s:
    values = np.full(len(elements.NAMES), otherwise, np.int64)
    for value, names in names_of.items():
        values[[elements.KIND[name] for name in names.split()]] = value
    return values


_KINDS = _by_element(
    {
        table.LINK: "a",
        table.H1: "h1",
        table.H2: "h2",
        table.MINOR_HEADING: "h3 h4 h5 h6",
        table.PARAGRAPH: "p pre",
        table.IMAGE: "img",
        table.BREAK: "br",
        table.PLAYER: "audio embed video",
        table.ARTICLE: "article",
        table.SKIPPED: """base footer iframe input link meta nav noembed noframes noscript option script
            select style svg template title""",
    },
    table.OTHER,
)
_FLAGS = _by_element(
    {
        table.HAS_MAIN: "article h1 main",
        table.HAS_IMAGE: "img",
        table.SIDE: "aside",
        table.CODE: "code pre",
        table.TEXT_BOX: "textarea",
    },
    0,
) | np.where(_KINDS == table.SKIPPED, table.NEVER_READ, 0)
_INPUT, _TEXTAREA = elements.KIND["input"], elements.KIND["textarea"]
_A, _BODY, _IFRAME, _IMG, _LINK, _META, _SCRIPT, _SVG, _TITLE = (
    elements.KIND[name] for name in ("a", "body", "iframe", "img", "link", "meta", "script", "svg", "title")
)
_ID, _REL, _PROPERTY, _CONTENT, _TYPE = map(key, ("id", "rel", "property", "content", "type"))
_PASSWORD, _TEXT, _EMAIL = map(word, (b"password", b"text", b"email"))
_NEXT, _OG_TYPE, _PUBLISHED = map(word, (b"next", b"og:type", b"shed_tim"))
# NumPy's scalars, as Numba compiles a step once more for each literal that it is given.
_START, _IN_TEXT = cast(int, np.int64(0)), cast(bool, np.False_)
_seek_ampersand = seeker(b"&")
_COLLECTIONS = np.array([word(name) for name in (b"website", b"blog", b"group")])


class Room(NamedTuple):
    """Working memory, enough for the largest page."""

    nodes: Int64s
    stack: Array
    innermost: Int64s
    open_nodes: Int64s  # The row of each open element, by depth.
    scratch: Bytes


@loop
def read_nodes(page: Bytes, keywords: Keywords, room: Room, counts: Int64s) -> int:
    """Fills `room.nodes` and returns their number. Counts of what pruning would remove go to `counts`."""
    nodes, stack, innermost, open_nodes, scratch = room
    at = depth = open_nodes[0] = _START
    count = _add(nodes, at, table.OTHER, 0, 0, 0, 0)
    title = page[:0]
    ampersand = -1  # The next one.
    in_body = False
    while at < len(page):
        less = seek_less(page, at)
        closing = byte_at(page, less + 1) == SLASH
        name = less + 1 + closing
        is_tag = is_letter(byte_at(page, name))
        after = less if is_tag or less == len(page) else skip_other_markup(page, less)
        stop = after if after == less + 1 else less  # A `<` that opens nothing is text.
        text = page[at:stop]
        if ampersand < at:
            ampersand = _seek_ampersand(page, at)
        if ampersand < stop:
            text = scratch[: decode(page, at, stop, _IN_TEXT, scratch)]
        text = text[stripped(text)]
        length = length_of(text)
        if length:
            flags = _text_flags(text, title, keywords, room, depth, counts)
            count = _add(
                nodes, count, table.TEXT, open_nodes[depth], flags, length, text_key(text, _START, len(text))
            )
            in_body |= depth == 0
        if not is_tag:
            at = after
            continue

        name_stop = seek_tag_name_end(page, name)
        greater, class_start, class_stop, self_closing = finish_tag(page, name_stop)
        if greater == len(page):
            break
        at = greater + 1
        tag_key = name_key(page, name, name_stop)
        element = kind_of(tag_key)
        if TRAITS[element] & IMPLIED:
            in_body |= element == _BODY
            continue
        if closing:
            depth = close_to(
                stack, innermost, depth, depth_after_end(stack, innermost, depth, tag_key, element)
            )
            continue
        if TRAITS[element] & RAW_TEXT and not self_closing:
            at = skip_raw_text(page, at, element, name, name_stop)

        depth = close_to(stack, innermost, depth, depth_for_start(stack, innermost, depth, element))
        tag, raw_text = page[name_stop:], page[greater + 1 : at]
        flags = _FLAGS[element] | _named_flags(tag, page[class_start:class_stop], keywords)
        count = _add(nodes, count, _KINDS[element], open_nodes[depth], flags, 0, tag_key)
        in_body |= (depth == 0 and _KINDS[element] != table.SKIPPED) or element == _IFRAME
        _examine(room, count - 1, element, tag, raw_text, in_body, counts)
        if element == _TITLE and not len(title) and not innermost[_SVG]:
            title = raw_text[stripped(raw_text)][:TITLE_SEARCHED]
            counts[Count.TITLE_LENGTH.value] = length_of(title)
        if stays_open(innermost, TRAITS[element], self_closing):
            depth = open_element(stack, innermost, depth, tag_key, element)
            open_nodes[depth] = count - 1
    close_to(stack, innermost, depth, _START)
    return count


@inline
def _add(nodes: Int64s, count: int, kind: int, parent: int, flags: int, length: int, name: int) -> int:
    nodes[count, KIND] = kind
    nodes[count, PARENT] = parent
    nodes[count, FLAGS] = flags
    nodes[count, LENGTH] = length
    nodes[count, ADDRESS] = 0
    nodes[count, KEY] = name
    return count + 1


@inline
def _named_flags(tag: Bytes, classes: Bytes, keywords: Keywords) -> int:
    flags = find_keywords(keywords, classes) | find_keywords(keywords, tag[value_of(tag, _ID)])
    return flags & ~table.BOILERPLATE if flags & table.MEDIA else flags


@loop
def _text_flags(text: Bytes, title: Bytes, keywords: Keywords, room: Room, depth: int, counts: Int64s) -> int:
    flags = table.TRAILS_OFF if trails_off(text) else 0
    if room.innermost[_A]:
        flags |= table.HAS_KEYWORD if find_keywords(keywords, text) & table.BOILERPLATE else 0
        counts[Count.PAGE_NUMBERS.value] += is_page_number(text)
    # A heading may be anywhere in the title. Other text has to open it, or chance matches would abound.
    in_heading = TRAITS[room.stack[room.stack[depth]["special"]]["kind"]] & HEADING
    size = min(len(text), TITLE_MATCH)
    for start in range(min(len(title) - size + 1, len(title) if in_heading else 1)):
        same = 0
        while same < size and title[start + same] == text[same]:
            same += 1
        if same == size:
            return flags | table.IN_TITLE
    return flags


@loop
def _examine(
    room: Room, node: int, element: int, tag: Bytes, raw_text: Bytes, in_body: bool, counts: Int64s
) -> None:
    """Settles what the element's attributes and place decide."""
    nodes = room.nodes
    parent = nodes[node, PARENT]
    if nodes[parent, FLAGS] & table.NO_ADDRESS:
        nodes[parent, KIND] = table.OTHER  # An anchor such as `<a name="top"/>`, which nothing has closed.
    if nodes[node, FLAGS] & table.PAGER:
        counts[Count.HAS_PAGER.value] = 1
    if element == _A:
        flags, nodes[node, ADDRESS] = read_link(tag, room.scratch)
        nodes[node, FLAGS] |= flags
        if room.innermost[_A]:  # Links do not nest, so the outer one lacks its end tag.
            nodes[room.open_nodes[room.innermost[_A]], KIND] = table.OTHER
    elif element == _IMG:
        nodes[node, FLAGS] |= 0 if is_photo(tag) else table.FAILS
    elif element == _IFRAME:
        nodes[node, KIND] = table.PLAYER if is_player_frame(tag) else table.SKIPPED
    elif element == _SCRIPT and in_body:
        nodes[node, KIND] = table.PLAYER if is_player_script(tag, raw_text) else table.SKIPPED
    elif element == _INPUT:
        takes = tag[value_of(tag, _TYPE)]
        if contains(takes, _PASSWORD):
            nodes[node, FLAGS] |= table.FIELD | table.PASSWORD
        elif not len(takes) or contains(takes, _TEXT) or contains(takes, _EMAIL):
            nodes[node, FLAGS] |= table.FIELD
    elif element == _TEXTAREA:
        nodes[node, ADDRESS] = length_of(raw_text[: max(0, len(raw_text) - len("</textarea>"))])
    elif element == _LINK:
        counts[Count.HAS_NEXT_PAGE.value] |= contains(tag[value_of(tag, _REL)], _NEXT)
    elif element == _META:
        counts[Count.HAS_PUBLISHED_TIME.value] |= contains(tag[value_of(tag, _PROPERTY)], _PUBLISHED)
        if contains(tag[value_of(tag, _PROPERTY)], _OG_TYPE):
            counts[Count.CALLS_ITSELF_AN_ITEM.value] = 1
            for number in range(len(_COLLECTIONS)):
                if contains(tag[value_of(tag, _CONTENT)], _COLLECTIONS[number]):
                    counts[Count.CALLS_ITSELF_AN_ITEM.value] = 0
