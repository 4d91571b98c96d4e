"""`Document`, the one parse of a page that every extractor reads."""

from typing import Any

import numpy as np

from pagekin.engine.document.blocks import BLOCK, MOST_BLOCKS, find_blocks
from pagekin.engine.document.nodes import ATTRIBUTE, HEAD, NO_PARENT, NODE
from pagekin.engine.document.parsing import NO_ROOM, parse
from pagekin.engine.document.tags import NAMES, OTHER
from pagekin.engine.document.visibility import CONTROL_SLOTS, mark_appearance
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.encoding.scanner.nesting import new_stack
from pagekin.engine.encoding.scanner.references import decode, decoded_size
from pagekin.engine.encoding.scanner.tokenizer import seek_tag_name_end
from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s
from pagekin.kernels.compiling import brief_kernel, loop_kernel

BYTES_A_NODE, LEAST_NODES, GROWTH = 16, 64, 3  # Nearly all real pages fit the first guess at the room needed.


class Document:
    """`markup` is UTF-8. `nodes.py` describes the arrays, and `blocks.py` the blocks."""

    def __init__(self, markup: bytes, url: str | None = None) -> None:
        self.markup, self.url = markup, url
        self.page: Bytes = np.frombuffer(markup, np.uint8)
        room, count = len(markup) // BYTES_A_NODE + LEAST_NODES, NO_ROOM
        while count == NO_ROOM:
            nodes, attributes = np.empty(room, NODE), np.empty(room, ATTRIBUTE)
            scratch = np.empty(room + 1 + CONTROL_SLOTS, np.int32)
            count, used, self.formula_count = _build(self.page, nodes, attributes, *new_stack(room), scratch)
            room *= GROWTH
        self.nodes: Array = nodes[:count]
        self.attributes: Array = attributes[:used]
        self._blocks: Array | None = None
        self.base: str | None = None  # Kept here by `links.base_of`.
        self.lxml: object = None  # Kept here by `queries.lxml_root`.
        self.declared: dict[object, Any] = {}  # What `declared.py` has read so far.

    @property
    def body(self) -> int:
        return int(self.nodes["end"][HEAD])

    @property
    def blocks(self) -> Array:
        if self._blocks is None:  # Not `cached_property`, which until Python 3.12 has one lock for all pages.
            blocks = np.empty(min(len(self.nodes) // 2, MOST_BLOCKS) + 2, BLOCK)
            self._blocks = blocks[: find_blocks(self.page, self.nodes, self.attributes, blocks)]
        return self._blocks

    def lineage(self, node: int) -> list[int]:
        """The node, then its ancestors."""
        parents, found = self.nodes["parent"], []
        while node != NO_PARENT:
            found.append(node)
            node = parents.item(node)
        return found

    def name(self, element: int) -> str:
        start, stop, _, _, _, _, tag, _ = self.nodes.item(element)
        if tag != OTHER:
            return NAMES[tag]  # type: ignore[no-any-return]
        return self._lowered(start, seek_tag_name_end(self.page[:stop], start))

    def attributes_of(self, element: int) -> dict[str, str]:
        _, _, _, _, first, last, _, _ = self.nodes.item(element)
        found: dict[str, str] = {}
        for _, start, stop, name, name_stop in self.attributes[first:last].tolist():
            found.setdefault(self._lowered(name, name_stop), self.decoded(start, stop, in_attribute=True))
        return found

    def value_at(self, place: int) -> str:
        """That of the attribute with this index."""
        _, start, stop, _, _ = self.attributes.item(place)
        return self.decoded(start, stop, in_attribute=True)

    def decoded(self, start: int, stop: int, in_attribute: bool = False) -> str:
        """A whole text or value of the markup, with its references decoded."""
        text = self.markup[start:stop]
        if b"&" in text:
            out = np.empty(decoded_size(len(text)), np.uint8)
            text = out[: _decode(self.page[start:stop], in_attribute, out)].tobytes()
        return text.decode(errors="replace")

    def _lowered(self, start: int, stop: int) -> str:
        return self.markup[start:stop].lower().decode(errors="replace")


@loop_kernel
def _build(
    page: Bytes, nodes: Array, attributes: Array, stack: Array, innermost: Int64s, scratch: Int32s
) -> tuple[int, int, int]:
    """The numbers of nodes, attributes and formulas. One kernel does it, so the GIL is handed over once."""
    count, used = parse(page, nodes, attributes, stack, innermost)
    if count == NO_ROOM:
        return count, used, 0
    return (
        count,
        used,
        mark_appearance(page, nodes[:count], attributes[:used], scratch[: count + 1 + CONTROL_SLOTS]),
    )


@brief_kernel
def _decode(text: Bytes, in_attribute: bool, out: Bytes) -> int:
    return decode(text, ORIGIN, len(text), in_attribute, out)
