"""The kernel that marks what a reader does not see."""

from pagekin.engine.document.nodes import BLANK, HEAD, UNSEEN, Record
from pagekin.engine.document.tags import NEVER_SHOWN, TAG, TEXT, TRAITS, keys_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at, word_of
from pagekin.engine.encoding.scanner.tokenizer import SPACE
from pagekin.engine.encoding.scanner.walking import find_text
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, loop_kernel

LEAST_REVEALED = 200  # Bytes of text. A smaller hidden part is a message, and not the page.
_HIDDEN, _STYLE, _OPEN = keys_of("hidden style open")
_NOSCRIPT, _DIALOG = TAG["noscript"], TAG["dialog"]
_DISPLAY, _NONE = word_of(b"display"), word_of(b"none")
_COLON = ord(":")


@inline
def _is_hidden(page: Bytes, node: Record, attributes: Array) -> bool:
    is_hidden = node["tag"] == _NOSCRIPT or node["tag"] == _DIALOG
    for place in range(node["attributes"], node["attributes_stop"]):
        key, stop = attributes[place]["key"], attributes[place]["stop"] + ORIGIN
        if key == _HIDDEN:
            return True
        if key == _OPEN:
            is_hidden = False
        elif key == _STYLE:
            at = find_text(page, attributes[place]["start"] + ORIGIN, stop, _DISPLAY) + 7
            while byte_at(page, at) == _COLON or byte_at(page, at) == SPACE:
                at += 1
            if at < stop and find_text(page, at, min(at + 4, stop), _NONE) == at:
                return True
    return bool(is_hidden)


@loop
def _text_within(nodes: Array, node: int) -> int:
    size, end = 0, nodes[node]["end"]
    while node < end:
        if nodes[node]["tag"] == TEXT and not nodes[node]["flags"] & BLANK:
            size += nodes[node]["stop"] - nodes[node]["start"]
        node = nodes[node]["end"] if TRAITS[nodes[node]["tag"]] & NEVER_SHOWN else node + 1
    return size


@loop_kernel
def mark_unseen(page: Bytes, nodes: Array, attributes: Array) -> None:
    """A hidden element that holds most of the page's text is one that a script reveals."""
    whole = _text_within(nodes, nodes[HEAD]["end"] + ORIGIN)
    node = HEAD + ORIGIN
    while node < len(nodes):
        is_unseen = TRAITS[nodes[node]["tag"]] & NEVER_SHOWN != 0
        if not is_unseen and _is_hidden(page, nodes[node], attributes):
            is_unseen = _text_within(nodes, node) < max(whole // 2, LEAST_REVEALED)
        end = nodes[node]["end"] if is_unseen else node + 1
        for inner in range(node, end):
            nodes[inner]["flags"] |= UNSEEN * is_unseen
        node = end
