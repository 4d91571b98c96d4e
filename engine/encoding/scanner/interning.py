"""Tables that give each distinct name of a batch a small id, and collect each page's ids."""

import secrets
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import copy_bytes, mix
from pagekin.engine.encoding.scanner.keys import MULTIPLIER, hashes_of
from pagekin.engine.pages.features import Tokens
from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s, UInt32s
from pagekin.kernels.compiling import inline, loop

# Entry 0 is no name: an empty slot points to it, and it stands in for any name that does not fit.
ENTRY = np.dtype(
    [
        ("key", np.int64),
        ("name_end", np.int64),
        ("note", np.int64),
        ("last_page", np.int32),
        ("findable", np.int16),
        ("weight", np.int16),  # In the page at hand.
    ]
)
# The cells of `Table.state`.
ENTRIES, VALUES, FULL, SALT, MASK, FINDABLE = range(6)
FIRST_SLOTS = 4096
BYTES_A_NAME = 48

Empty = Callable[[int, Any], Array]  # Makes an array, as `np.empty` does.


class Table(NamedTuple):
    """Memory is only touched as it is used: even the slots in use grow from a few, and so stay in cache.

    A table that runs out of room sets `FULL`, and the caller starts again with more.
    """

    state: Int64s
    slots: Int32s
    entries: Array
    names: Bytes
    values: UInt32s


def new_table(names: int, values: int, empty: Empty = np.empty) -> Table:
    # A page cannot aim its names at one slot without knowing the salt. Ids do not depend on it.
    state = np.full(FINDABLE + 1, secrets.randbits(63), np.int64)
    slots, entries = empty(max(FIRST_SLOTS, 8 << names.bit_length()), np.int32), empty(names + 1, ENTRY)
    table = Table(state, slots, entries, empty(names * BYTES_A_NAME, np.uint8), empty(values, np.uint32))
    clear_table(table)
    return table


def clear_table(table: Table) -> None:
    table.state[:] = 0, 0, 0, table.state[SALT], FIRST_SLOTS - 1, 0
    table.slots[:FIRST_SLOTS] = 0
    table.entries[0] = 0


def tokens_of(table: Table, offsets: Int64s) -> Tokens:
    entries = table.entries[: table.state[ENTRIES] + 1]
    name_offsets = entries["name_end"].copy()
    values, names = table.values[: offsets[-1]].copy(), table.names[: name_offsets[-1]].copy()
    return Tokens(offsets, values, hashes_of(entries["key"][1:]), name_offsets, names)


@inline
def _slot_of(state: Int64s, slots: Int32s, entries: Array, key: int) -> int:
    """The slot that holds the key's entry, else the empty one where it belongs."""
    slot = mix(key ^ state[SALT], MULTIPLIER) >> 16 & state[MASK]
    while slots[slot] and entries[slots[slot]]["key"] != key:
        slot = slot + 1 & state[MASK]
    return int(slot)


@inline
def _new_entry(state: Int64s, entries: Array, key: int, findable: bool) -> int:
    entry = state[ENTRIES] + 1
    if entry == len(entries):
        state[FULL] = 1
        return 0
    state[ENTRIES] = entry
    made = entries[entry]
    made["key"] = key
    made["name_end"] = entries[entry - 1]["name_end"]
    made["last_page"] = -1
    made["note"] = 0
    made["findable"] = findable
    made["weight"] = 0
    return int(entry)


@loop
def _insert(state: Int64s, slots: Int32s, entries: Array, key: int, slot: int) -> int:
    entry = slots[slot] = _new_entry(state, entries, key, True)
    state[FINDABLE] += entry > 0
    if 3 * state[FINDABLE] > state[MASK] and state[MASK] + 1 < len(slots):
        mask = state[MASK] = min(4 * state[MASK] + 3, len(slots) - 1)
        for slot in range(mask + 1):
            slots[slot] = 0
        for other in range(1, state[ENTRIES] + 1):
            if entries[other]["findable"]:
                slot = mix(entries[other]["key"] ^ state[SALT], MULTIPLIER) >> 16 & mask
                while slots[slot]:
                    slot = slot + 1 & mask
                slots[slot] = other
    return entry


@inline
def unnamed(table: Table, key: int) -> int:
    """A new entry that takes no slot, so only the caller can find it again."""
    return _new_entry(table.state, table.entries, key, False)


@inline
def find(table: Table, key: int) -> tuple[int, bool]:
    """The key's entry, and whether it is new and so still has an empty name."""
    slot = _slot_of(table.state, table.slots, table.entries, key)
    if table.slots[slot]:
        return int(table.slots[slot]), False
    entry = _insert(table.state, table.slots, table.entries, key, slot)
    return entry, entry > 0


@inline
def extend_name(table: Table, text: Bytes) -> None:
    """Adds to the name of the newest entry."""
    entry = table.entries[table.state[ENTRIES]]
    if copy_bytes(text, table.names, entry["name_end"]):
        entry["name_end"] += len(text)
    else:
        table.state[FULL] = 1


@inline
def append(table: Table, entry: int, wanted: bool) -> None:
    """Adds the entry to the page's run if `wanted`, which costs no branch."""
    count = table.state[VALUES]
    if count == len(table.values):
        table.state[FULL] = 1
    else:
        table.values[count] = (entry - 1) & 0xFFFFFFFF
        table.state[VALUES] = count + wanted


@inline
def add_to_set(table: Table, entry: int, page: int) -> None:
    append(table, entry, table.entries[entry]["last_page"] != page)
    table.entries[entry]["last_page"] = page
