"""Tables that kernels fill with what they count over a template's pages: an entry for each key."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.document.nodes import Record
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.kernels.arrays import Array, Int32s
from pagekin.kernels.compiling import inline, loop, loop_kernel

MOST_ENTRIES = 1 << 19
NONE = 0  # The entry of all that a full table has no room for. Its `key` is the number of entries.


class Entry(NamedTuple):
    """Of a name or a slot. All but the first few are sums over the nodes that have it."""

    key: int
    page: int  # Where it was first seen.
    node: int
    up: int  # A slot's parent. For a name: where its value starts, or its label's text.
    scope: int  # The list that a slot is in. For a name: where its value stops.
    name: int  # A slot's. For a name: its kind.
    anchor: int  # A name by which a slot is found anywhere in its scope.
    tag: int
    depth: int
    position: int  # Among siblings of its tag. It is -1 for the first of several, and 0 for an only one.
    seen: int
    pages: int
    last_page: int
    last_holder: int  # The parent, or the record, of the last node.
    content: int  # A hash of the last node's text.
    changes: int  # From one node's text to the next's.
    repeats: int  # Such changes within one page.
    twins: int  # Nodes with the same holder as the one before.
    items: int  # Nodes that have siblings like them. For a name: and all of those have it.
    inside: int  # Nodes within an item that shows several things. For a slot: 1 if it is a list.
    run: int  # Twins in a row, so far.
    longest_run: int
    weight: int
    texts: int
    letters: int
    breaks: int
    own_texts: int
    prose: int  # Letters in long texts of its own, and in long paragraphs with no class.
    paragraphs: int
    others: int  # Later siblings of its name that are not like it.
    giants: int  # Items that show far more than the others do.
    sureness: int  # That a name is a label.
    label: int  # The one that the last node opens with.
    relabelled: int  # Changes of that.
    address: int  # A hash of the last node's link or image.
    moves: int  # Changes of that.


ENTRY = np.dtype([(name, np.int64) for name in Entry._fields])
_EMPTY = np.zeros(1, ENTRY)


class Table:
    def __init__(self) -> None:
        self._entries, self._index = np.zeros(1, ENTRY), np.zeros(4, np.int32)

    @property
    def entries(self) -> Array:
        return self._entries[: self._entries["key"].item(NONE) + 1]

    def with_room(self, more: int) -> tuple[Array, Int32s]:
        """For `entry_for`: the array of entries, and the index that finds them by key."""
        used = self.entries
        if len(used) + more > len(self._entries) < MOST_ENTRIES:
            room = min(2 * len(used) + 3 * more // 2, MOST_ENTRIES)
            # Fresh memory is dear, so only the entries that are made are ever touched.
            self._entries, self._index = np.empty(room, ENTRY), np.zeros(2 << room.bit_length(), np.int32)
            self._entries[: len(used)].view(np.int64)[:] = used.view(np.int64)
            _fill_index(self.entries, self._index)
        return self._entries, self._index


@inline
def _place_of(entries: Array, index: Int32s, key: int) -> int:
    place = key & len(index) - 1
    while index[place] and entries[index[place]]["key"] != key:
        place = place + 1 & len(index) - 1
    return place


@loop_kernel
def _fill_index(entries: Array, index: Int32s) -> None:
    for entry in range(NONE + 1, len(entries)):
        index[_place_of(entries, index, entries[entry]["key"])] = entry


@loop
def entry_for(entries: Array, index: Int32s, key: int) -> int:
    """It is made if it is new."""
    place = _place_of(entries, index, key)
    if not index[place] and entries[NONE]["key"] + 1 < len(entries):
        entries[NONE]["key"] += 1
        index[place] = entries[NONE]["key"]
        entries[index[place]] = _EMPTY[0]
        entries[index[place]]["key"] = key
    return index[place] + ORIGIN  # type: ignore[no-any-return]


@inline
def count_in(entry: Record, page: int, node: int, holder: int, content: int) -> None:
    if not entry["seen"]:
        entry["page"], entry["node"], entry["content"], entry["last_page"] = page, node, content, -1
    is_same_page = entry["last_page"] == page
    is_twin = is_same_page & (entry["last_holder"] == holder)
    entry["seen"] += 1
    entry["pages"] += not is_same_page
    entry["changes"] += entry["content"] != content
    entry["repeats"] += is_same_page & (entry["content"] != content)
    entry["twins"] += is_twin
    entry["run"] = entry["run"] * is_twin + 1
    entry["longest_run"] = max(entry["longest_run"], entry["run"])
    entry["last_page"], entry["last_holder"], entry["content"] = page, holder, content
