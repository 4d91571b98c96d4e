"""The trees of several pages, in one array."""

import html
import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from pagekin.engine.encoding.scanner.references import decoded_size
from pagekin.engine.encoding.scanner.tokenizer import SPACES
from pagekin.engine.extraction.trees.parsing import NO_PARENT, NODE, STATE_SIZE, parse
from pagekin.engine.extraction.trees.tags import NAMES, OTHER
from pagekin.kernels.arrays import Array, Bytes, Int64s, offsets_of

BYTES_A_NODE, LEAST_NODES, GROWTH = 12, 64, 3  # Real pages fit the first guess at the room needed.
_SPACE = {b"s": SPACES}  # HTML's white space has no vertical tab, as Python's does.
_NAME = re.compile(rb"[^%(s)s/>]*" % _SPACE)
_ATTRIBUTE = re.compile(
    rb"""[%(s)s/]*([^%(s)s/][^%(s)s/=]*)(?:[%(s)s]*=[%(s)s]*(?:"([^"]*)"|'([^']*)'|([^%(s)s]*)))?""" % _SPACE
)
# In an attribute, `&copy=1` is not a reference.
_REFERENCE = re.compile(r"&(?:#\w+;?|\w+;)")


class Forest:
    """Page `i` is the UTF-8 from `offsets[i]` in `markup`, and has the `nodes` from `firsts[i]`."""

    def __init__(self, markup: bytes, offsets: Int64s) -> None:
        self.markup, self.offsets = markup, offsets
        self.data: Bytes = np.frombuffer(markup, np.uint8)
        self.firsts = np.zeros(len(offsets), np.int64)
        room = len(markup) // BYTES_A_NODE + LEAST_NODES
        while True:
            nodes, state = np.empty(room, NODE), np.zeros(STATE_SIZE, np.int64)
            if parse(self.data, offsets[:-1], offsets[1:], nodes, self.firsts, state):
                break
            room *= GROWTH
        self.nodes: Array = nodes[: self.firsts[-1]]

    @classmethod
    def of(cls, pages: Sequence[bytes]) -> "Forest":
        return cls(b"".join(pages), offsets_of(np.fromiter(map(len, pages), np.int64, len(pages))))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def page(self, number: int) -> bytes:
        return self.markup[self.offsets[number] : self.offsets[number + 1]]

    def page_of(self, nodes: Array) -> Int64s:
        return np.searchsorted(self.firsts, nodes, "right") - 1

    @cached_property
    def scratch(self) -> Bytes:
        """Room for any one text or attribute, decoded."""
        return np.empty(decoded_size(int(np.diff(self.offsets).max(initial=0))), np.uint8)

    @cached_property
    def words(self) -> Int64s:
        """What the matching kernel remembers of each node."""
        return np.zeros(len(self.nodes), np.int64)

    def lineage(self, node: int) -> list[int]:
        """The node, then its ancestors."""
        parents, found = self.nodes["parent"], []
        while node != NO_PARENT:
            found.append(node)
            node = parents.item(node)
        return found

    def source(self, node: int) -> bytes:
        _, start, stop, *_ = self.nodes.item(node)
        return self.markup[start:stop]

    def name(self, element: int) -> str:
        tag = self.nodes["tag"].item(element)
        if tag != OTHER:
            return NAMES[tag]  # type: ignore[no-any-return]
        return str(_NAME.findall(self.source(element))[0].lower(), "utf-8", "replace")

    def attributes(self, element: int) -> dict[str, str]:
        found: dict[str, str] = {}
        for name, *values in _ATTRIBUTE.findall(_NAME.sub(b"", self.source(element), 1)):
            value = b"".join(values).decode(errors="replace")
            if "&" in value:
                value = _REFERENCE.sub(lambda match: html.unescape(match[0]), value)
            found.setdefault(name.lower().decode(errors="replace"), value)
        return found
