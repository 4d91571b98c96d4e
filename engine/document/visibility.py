"""The kernel that marks how each node appears to a reader at a wide screen, with scripts on."""

import numpy as np

from pagekin.engine.document import hints as hint
from pagekin.engine.document.characters import (
    DIGIT,
    FULL_STOP,
    SEPARATOR,
    VISIBLE,
    WORDY,
    class_of,
    next_character,
)
from pagekin.engine.document.hints import has_word, hints_of, words
from pagekin.engine.document.nodes import (
    BLANK,
    CODE_BLOCK,
    FORMULA,
    HEAD,
    KEEPS_LINES,
    LOWERED,
    OWN_LINE,
    RAISED,
    STRUCK,
    UNSEEN,
    Record,
    attribute_of,
)
from pagekin.engine.document.parsing import skip_spaces
from pagekin.engine.document.tags import (
    BREAKS,
    CODE,
    HEADING,
    NAMES,
    NEVER_SHOWN,
    TAG,
    TEXT,
    TRAITS,
    VERBATIM,
    keys_of,
)
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, bounded_seeker, byte_at, one_of, word_at
from pagekin.engine.encoding.scanner.keys import text_key
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, rare

LEAST_REVEALED = 200  # Bytes of text. A smaller hidden part is a message, and not the page.
LEAST_FOLDED = 100
CONTROL_SLOTS = 1024
NEARBY = 8  # So many nodes are searched for what belongs with an element.
_FLAGS = FORMULA | CODE_BLOCK | OWN_LINE | KEEPS_LINES | RAISED | LOWERED | STRUCK
_FALLBACK, _NO_TEXT, _EXAMINED = 1 << 32, 1 << 33, 1 << 34

_BY_TAG = np.where(TRAITS & NEVER_SHOWN, _NO_TEXT, 0) | np.where(
    TRAITS & VERBATIM, CODE_BLOCK | KEEPS_LINES, 0
)
for _hints, _names in {
    _FALLBACK: "audio canvas noscript object video",
    _EXAMINED: "a button code dialog img td",
    _NO_TEXT | _EXAMINED: "script svg template",
    FORMULA: "math",
    RAISED: "sup",
    LOWERED: "sub",
    STRUCK: "del s strike",
}.items():
    _BY_TAG[[NAMES.index(name) for name in _names.split()]] = _hints

_A, _BR, _BUTTON, _CODE, _DIALOG, _DIV = (
    TAG[name] for name in ("a", "br", "button", "code", "dialog", "div")
)
_IMG, _SCRIPT, _SPAN, _SVG, _TABLE = (TAG[name] for name in ("img", "script", "span", "svg", "table"))
_TD, _TEMPLATE, _DT, _MATH = TAG["td"], TAG["template"], TAG["dt"], TAG["math"]
(_ARIA_HIDDEN,), _TRUE = keys_of("aria-hidden"), words("true")
_ID, _CLASS, _HREF, _TYPE, _ALT, _SRC, _LAZY_SRC = keys_of("id class href type alt src data-src")
_CONTROLS, _TARGET, _BS_TARGET = keys_of("aria-controls data-target data-bs-target")
_SHADOW, _MML_NODE, _LABELLED_BY = keys_of("shadowrootmode data-mml-node aria-labelledby")
_OPENED = words(
    "tab- tab_ tabs tabp tabc tabb pane accordi collaps spoiler faq answer toggle expand more readmore slide "
    "carousel wow animat"
)
_MATH_TYPE, _MATHJAX, _KATEX, _CODE_WORD = map(words, ("math/tex", "mathjax", "katex-", "code"))
_RENDERERS = words("latex? latex.ph tex= mimetex mathtex")
_STREAMED = int.from_bytes(b"S:", "little")  # How React starts the id of what it moves into place.
_HASH, _IN_GUTTER = ord("#"), 1 << DIGIT | 1 << FULL_STOP | 1 << SEPARATOR
_starts_data, _seek_hash, _seek_query = one_of(b"{["), bounded_seeker(b"#"), bounded_seeker(b"?")


@rare
def _says(page: Bytes, node: Record, attributes: Array, key: int, wanted: Array) -> bool:
    start, stop = attribute_of(node, attributes, key)
    return has_word(page, start, stop, wanted)


@rare
def _survey(page: Bytes, nodes: Array, attributes: Array, before: Array, controlled: Array) -> None:
    """Fills in the bytes of prose `before` each node, and hashes of the ids that controls name."""
    size = skipped_end = ORIGIN
    for node in range(len(nodes)):
        record, before[node] = nodes[node], size
        if node < skipped_end:
            continue
        if record["tag"] == TEXT:
            start = skip_spaces(page, record["start"])
            size += max(record["stop"] - start, 0) * (1 - _starts_data(byte_at(page, start)))
        elif _BY_TAG[record["tag"]] & _NO_TEXT or record["tag"] == _A:
            skipped_end = record["end"] + ORIGIN
    before[len(nodes)] = size
    for slot in range(CONTROL_SLOTS):
        controlled[slot] = 0
    for place in range(len(attributes)):
        key, start = attributes[place]["key"], attributes[place]["start"] + ORIGIN
        has_hash = byte_at(page, start) == _HASH
        if (key == _CONTROLS) | (key == _TARGET) | (key == _BS_TARGET) | ((key == _HREF) & has_hash):
            name = text_key(page, start + has_hash, attributes[place]["stop"] + ORIGIN)
            controlled[name & CONTROL_SLOTS - 1] = name >> 40


@rare
def _is_reached(
    page: Bytes, nodes: Array, attributes: Array, node: int, size: int, controlled: Array
) -> bool:
    """Whether a hidden element is a tab, a fold of an accordion or streamed content."""
    start, stop = attribute_of(nodes[node], attributes, _ID)
    name = text_key(page, start, stop)
    if start < stop and controlled[name & CONTROL_SLOTS - 1] == name >> 40:
        return True
    if word_at(page, start, min(start + 2, stop)) == _STREAMED or has_word(page, start, stop, _OPENED):
        return True
    before = node - 1
    for _ in range(NEARBY):  # A fold follows the heading or the button that opens it.
        tag = nodes[before]["tag"]
        if before <= nodes[node]["parent"]:
            break
        if size >= LEAST_FOLDED and (TRAITS[tag] & HEADING != 0) | (tag == _BUTTON) | (tag == _DT):
            return True
        before -= 1
    parent = nodes[nodes[node]["parent"]]
    if not TRAITS[nodes[node]["tag"]] & BREAKS or parent["stop"] - parent["start"] > LEAST_REVEALED:
        parent = nodes[node]
    return _says(page, nodes[node], attributes, _CLASS, _OPENED) or _says(
        page, parent, attributes, _CLASS, _OPENED
    )


@rare
def _first_with(page: Bytes, nodes: Array, node: int, stop: int, bits: int, unwanted: int) -> int:
    """The first text from `node` with a character whose class has one of `bits`, and none `unwanted`."""
    while node < stop:
        at = nodes[node]["start"] + ORIGIN
        while nodes[node]["tag"] == TEXT and at < nodes[node]["stop"]:
            code, at = next_character(page, at)
            if class_of(code) & bits and not class_of(code) & unwanted:
                return node
        node += 1
    return stop


@loop
def _next_element(nodes: Array, node: int) -> int:
    """The next sibling, if only white space is between them; else 0."""
    following = nodes[node]["end"] + ORIGIN
    following += following < len(nodes) and nodes[following]["flags"] & BLANK != 0
    return (
        following
        if following < len(nodes) and nodes[following]["parent"] == nodes[node]["parent"]
        else ORIGIN
    )


@rare
def _find_near(nodes: Array, node: int, traits: int, tag: int) -> int:
    """One of the first nodes of an element that has a trait or the tag; else 0."""
    for inner in range(node, min(node + NEARBY, nodes[node]["end"])):
        if TRAITS[nodes[inner]["tag"]] & traits or nodes[inner]["tag"] == tag:
            return inner
    return ORIGIN


@rare
def _typeset_hints(page: Bytes, nodes: Array, attributes: Array, node: int) -> int:
    """MathJax 2 puts a preview and a rendering before the script that has the source."""
    following = node
    for _ in range(2):
        following = _next_element(nodes, following)
        if nodes[following]["tag"] == _SCRIPT and _says(
            page, nodes[following], attributes, _TYPE, _MATH_TYPE
        ):
            return _NO_TEXT
        if not following or nodes[following]["tag"] == TEXT:
            break
    if nodes[node]["tag"] != _SPAN or nodes[node]["end"] == node + 1 or nodes[node + 1]["tag"] == TEXT:
        return ORIGIN  # The class only asks for the text to be typeset.
    is_typeset = _says(page, nodes[node], attributes, _ID, _MATHJAX)
    return FORMULA * (is_typeset or _says(page, nodes[node + 1], attributes, _CLASS, _KATEX))


@rare
def _hide_glyphs(page: Bytes, nodes: Array, attributes: Array, wrapper: int, end: int) -> None:
    """Placed characters may follow the wrapper of a formula's MathML, hidden from screen readers."""
    copy = _next_element(nodes, wrapper)
    if copy and nodes[wrapper]["end"] == end and _says(page, nodes[copy], attributes, _ARIA_HIDDEN, _TRUE):
        for inner in range(copy, nodes[copy]["end"]):
            nodes[inner]["flags"] |= UNSEEN


@inline
def _is_formula_image(page: Bytes, node: Record, attributes: Array, hints: int) -> bool:
    start, stop = attribute_of(node, attributes, _ALT)
    if hints & hint.FORMULA_IMAGE and start < stop:
        return True
    start, stop = attribute_of(node, attributes, _LAZY_SRC)
    if start == stop:
        start, stop = attribute_of(node, attributes, _SRC)
    query = _seek_query(page, start, stop)
    return query < stop and has_word(page, max(start, query - 12), min(stop, query + 5), _RENDERERS)


@rare
def _is_drawn_formula(page: Bytes, nodes: Array, attributes: Array, node: int) -> bool:
    for inner in range(node, min(node + NEARBY, nodes[node]["end"])):
        if attribute_of(nodes[inner], attributes, _MML_NODE)[0]:
            return True
    return _says(page, nodes[node], attributes, _LABELLED_BY, _MATHJAX)


@rare
def _is_beside_code(page: Bytes, nodes: Array, attributes: Array, node: int, hints: int) -> bool:
    """A cell with no class of a gutter must be preformatted itself, or its numbers could be data."""
    following = _next_element(nodes, node)
    if not hints & hint.GUTTER:
        return bool(following and _find_near(nodes, following, VERBATIM, -1))
    if not following:  # Some highlighters put the numbers after the code.
        return bool(_find_near(nodes, nodes[node]["parent"] + ORIGIN, VERBATIM, -1))
    has_code = _find_near(nodes, following, VERBATIM | CODE, -1)
    return bool(has_code) or _says(page, nodes[following], attributes, _CLASS, _CODE_WORD)


@inline
def _mark_table_as_code(nodes: Array, cell: int) -> None:
    for _ in range(3):
        cell = max(nodes[cell]["parent"] + ORIGIN, ORIGIN)
        if nodes[cell]["tag"] == _TABLE:
            nodes[cell]["flags"] |= CODE_BLOCK
            return


@inline
def _has_lines(nodes: Array, node: int) -> bool:
    lines = 0
    for inner in range(node, min(node + 4 * NEARBY, nodes[node]["end"])):
        lines += (nodes[inner]["tag"] == _BR) | (nodes[inner]["tag"] == _DIV)
    return lines > 1


@loop
def mark_appearance(page: Bytes, nodes: Array, attributes: Array, scratch: Array) -> int:
    """Sets the nodes' flags, and gives the number of formulas.

    `scratch` is int32, and longer than `nodes` by `CONTROL_SLOTS` and one. A hidden element that holds most
    of the page's prose is one that a script reveals. Each `_end` is the node at which something stops.
    """
    controlled, before = scratch[:CONTROL_SLOTS], scratch[CONTROL_SLOTS:]
    body, is_surveyed = nodes[HEAD]["end"] + ORIGIN, False
    for node in range(HEAD, body):
        nodes[node]["flags"] |= UNSEEN
    formulas = code_end = heading_end = next_word = next_letter = ORIGIN
    node = body + 1
    while node < len(nodes):
        record = nodes[node]
        tag, end = record["tag"], record["end"] + ORIGIN
        if tag == TEXT:
            node += 1
            continue
        hints = _BY_TAG[tag] | hints_of(page, record, attributes)
        if TRAITS[tag] & HEADING:
            heading_end = end
        if not hints:
            node += 1
            continue

        if tag == _A:
            if node < heading_end or hints & hint.PERMALINK:
                start, stop = attribute_of(record, attributes, _HREF)
                if next_word <= node:
                    next_word = _first_with(page, nodes, node, len(nodes), 1 << WORDY, ORIGIN)
                if next_word >= end and _seek_hash(page, start, stop) < stop:
                    hints |= _NO_TEXT * (not _find_near(nodes, node, ORIGIN, _IMG))
        elif tag == _IMG:
            hints |= FORMULA * _is_formula_image(page, record, attributes, hints)
        elif tag == _SCRIPT:
            hints = FORMULA if _says(page, record, attributes, _TYPE, _MATH_TYPE) else _NO_TEXT
        elif tag == _SVG:
            hints = FORMULA if _is_drawn_formula(page, nodes, attributes, node) else _NO_TEXT
        elif tag == _TEMPLATE:
            hints = ORIGIN if attribute_of(record, attributes, _SHADOW)[0] else _NO_TEXT
        elif tag == _MATH:
            _hide_glyphs(page, nodes, attributes, record["parent"] + ORIGIN, end)
        elif tag == _DIALOG and not hints & hint.OPEN:
            hints |= hint.NEVER_REACHED
        elif tag == _BUTTON and node < code_end:
            hints |= _NO_TEXT
        elif tag == _CODE and node >= code_end:
            hints |= CODE_BLOCK * _has_lines(nodes, node)
        if hints & hint.TYPESET and not hints & FORMULA:
            hints |= _typeset_hints(page, nodes, attributes, node)
        hints |= hint.GUTTER * ((hints & hint.PADDED != 0) & (node < code_end) & (tag == _SPAN))
        if hints & hint.GUTTER or (tag == _TD and _find_near(nodes, node, VERBATIM, -1)):
            if next_letter <= node:
                next_letter = _first_with(page, nodes, node, len(nodes), 1 << VISIBLE, _IN_GUTTER)
            is_in_code = node < code_end and hints & hint.GUTTER
            if (
                next_letter >= end
                and not hints & CODE_BLOCK * (tag != _TD)
                and (is_in_code or _is_beside_code(page, nodes, attributes, node, hints))
            ):
                hints |= _NO_TEXT
                if tag == _TD:
                    _mark_table_as_code(nodes, node)
                    code_end = max(code_end, nodes[record["parent"]]["end"] + ORIGIN)

        is_unseen = hints & _NO_TEXT != 0
        if not is_unseen and hints & (hint.HIDDEN | hint.NEVER_REACHED | _FALLBACK):
            is_unseen = True
            if end > node + 1:
                if not is_surveyed:
                    _survey(page, nodes, attributes, before, controlled)
                    is_surveyed = True
                size, whole = before[end] - before[node], before[len(nodes)]
                is_unseen = size < LEAST_REVEALED or size <= whole // 2
                if is_unseen and not hints & (hint.NEVER_REACHED | hint.POP_UP | _FALLBACK):
                    is_page = size > 0 and size == whole and end - node > len(nodes) // 2
                    is_unseen = not (
                        is_page
                        or hints & hint.REACHABLE
                        or _is_reached(page, nodes, attributes, node, size, controlled)
                    )
        if is_unseen or hints & FORMULA:
            record["flags"] |= UNSEEN if is_unseen else FORMULA
            formulas += not is_unseen
            for inner in range(node + 1, end):
                nodes[inner]["flags"] |= UNSEEN
            node = end
            continue

        if hints & hint.MONOSPACE and hints & KEEPS_LINES and tag == _DIV:
            hints |= CODE_BLOCK
        if node < code_end:
            hints |= OWN_LINE * (hints & hint.CODE_LINE != 0)
        elif hints & CODE_BLOCK:
            code_end = end
        record["flags"] |= hints & _FLAGS
        node += 1
    return formulas
