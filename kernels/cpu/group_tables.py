"""A table of some pages' parts and marks, with a row for each group of pages and a column for each part.

Most parts are on every page. They are the frame, and each kind of them shares one column.
"""

from typing import Any, NamedTuple

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, Int64s, UInt32s
from pagekin.kernels.compiling import inline, loop
from pagekin.kernels.cpu import profiles
from pagekin.kernels.cpu.marks import AMOUNT_BITS, KIND_MASK, LINKED_PLACE, MOST_AMOUNT
from pagekin.kernels.cpu.profiles import MOST_TOKENS, PageParts, scrambled, signed, slot_of
from pagekin.kernels.cpu.spans import start_of, stop_of

KINDS = (
    *("classed tokens", "plain tokens", "declarations", "classes", "fixed texts"),
    *("places", "linked places", "body classes", "stated types", "captions"),  # The kinds of mark, in order.
)
CLASSED, PLAIN, DECLARED, CLASSES, FIXED, PLACES, LINKED, BODY_CLASSES, STATED_TYPES, CAPTIONS = range(
    len(KINDS)
)
FULL_WEIGHT, MOST_VALUE = 8, 2.0  # A layout token's value is its weight over the first, up to the second.
FIXED_FROM = 0.3  # Text is the frame's if over this share of the pages have as much in the same place.
LONGEST_FIXED = 100  # Bytes. Shorter text is fixed if another page has as much in the same place.
LEAST_TEXT = 20  # Bytes, added to a page's varying text so that a few letters are a small share of it.
ENTRIES_A_MARK = 3  # One for it, one for its fixed text, and one to count the pages that have it whole.
_FIXED_KEYS = 1 << 32  # Past those of marks.

ENTRY = np.dtype([("column", np.int32), ("page", np.int32), ("value", np.float64)])
# `pages` are those that hold it, each once, and `copies` counts their copies too. `last` is one more than its
# last entry. `share` is that of the pages that hold it, and `value` is its mean there.
COLUMN = np.dtype(
    [
        *((name, np.int32) for name in ("kind", "pages", "last", "copies")),
        *((name, np.float64) for name in ("share", "value")),
    ]
)
# Over a group's pages: the share that hold the part, and its mean value. `held` is a list of its own, of the
# columns that the group has.
CELL = np.dtype([("share", np.float32), ("value", np.float32), ("held", np.int32)])
GROUP = np.dtype([(name, np.int64) for name in ("weight", "pages", "held", "first")])
MANY_PAGES = 40  # More count for no more, so a large crawl is judged as a small one is.


class Sample(NamedTuple):
    """Groups of pages. Group `g` is the places `groups[g]:groups[g + 1]` of the arrays that are by page."""

    parts: PageParts
    is_marked: bool  # False of pages that were stored without marks.
    mark_offsets: Int64s  # By row.
    marks: UInt32s
    rows: Int32s
    sizes: Int64s  # The most entries that each page can have.
    weights: Int64s
    copies: Int64s
    groups: Int64s
    pages: Int64s  # By group: all its pages, of which those given may be a few.
    batches: Int64s  # Groups merge within `batches[n]:batches[n + 1]`.
    across: bool  # Whether a batch's groups are types of several families.


class Listing(NamedTuple):
    slots: Int32s  # A power of two of them, over twice the room in the others.
    keys: Int64s
    columns: Array
    entries: Array
    used: Int64s  # Columns and entries.


@inline
def _column_of(listing: Listing, key: int) -> int:
    slots, keys, _, _, used = listing
    slot = slot_of(slots, len(slots) - 1, keys, key)
    if not slots[slot]:
        keys[used[0]] = key
        slots[slot] = used[0] = used[0] + 1
    return int(slots[slot] - 1)


@loop
def _enter(listing: Listing, page: int, key: int, kind: int) -> int:
    """The page's entry for a part."""
    at, used = _column_of(listing, key), listing.used
    column = listing.columns[at]
    if not column["last"] or listing.entries[column["last"] - 1]["page"] != page:
        listing.entries[used[1]]["column"], listing.entries[used[1]]["page"] = at, page
        column["kind"], column["pages"] = kind, column["pages"] + 1
        column["last"] = used[1] = used[1] + 1
    return int(column["last"] - 1)


@loop
def list_parts(sample: Sample, start: int, stop: int, listing: Listing) -> int:
    """Enters the parts of these pages, and gives the number of columns. The first are those of the frame."""
    for row in sample.rows[start:stop]:
        for mark in sample.marks[sample.mark_offsets[row] : sample.mark_offsets[row + 1]]:
            listing.columns[_column_of(listing, scrambled(~signed(mark)))]["copies"] += 1
    for page in range(start, stop):
        _enter_tokens(listing, page, sample.parts, sample.rows[page])
        _enter_marks(listing, page, sample, max(1.0, FIXED_FROM * (stop - start)))
    return _fold_frame(listing, stop - start)


@loop
def _enter_tokens(listing: Listing, page: int, parts: PageParts, row: int) -> None:
    """A token with no name adds to the weight of the one before it."""
    (offsets, spans, pool), hashes, label_keys, traits = parts
    named, entry, label = 0, -1, -1
    for span in spans[offsets[row] : offsets[row + 1]]:
        for token in pool[start_of(span) : stop_of(span)]:
            if label_keys[token]:
                named, entry, label, trait = named + 1, -1, -1, traits[token]
                if named > MOST_TOKENS:
                    return
                kind = DECLARED if trait & profiles.DECLARED else CLASSED if trait else PLAIN
                entry = _enter(listing, page, hashes[token] & ~1, kind)
                if kind == CLASSED:
                    label = _enter(listing, page, label_keys[token], CLASSES)
            if entry >= 0:
                listing.entries[entry]["value"] += 1 / FULL_WEIGHT
            if label >= 0:
                listing.entries[label]["value"] += 1 / FULL_WEIGHT


@loop
def _enter_marks(listing: Listing, page: int, sample: Sample, most_alike: float) -> None:
    """A place's value is its share of the page's varying text. Any other mark's is its amount, up to 1."""
    _, _, columns, entries, used = listing
    row, first, text = sample.rows[page], used[1], LEAST_TEXT
    for mark in sample.marks[sample.mark_offsets[row] : sample.mark_offsets[row + 1]]:
        whole = signed(mark)
        key, amount = whole >> AMOUNT_BITS, whole & MOST_AMOUNT
        if key & KIND_MASK <= LINKED_PLACE:
            alike = columns[_column_of(listing, scrambled(~whole))]["copies"]
            if alike > 1 and amount < LONGEST_FIXED:
                entries[_enter(listing, page, scrambled(whole + _FIXED_KEYS), FIXED)]["value"] = MOST_AMOUNT
            amount *= amount == MOST_AMOUNT or alike <= most_alike
            text += amount
        entries[_enter(listing, page, scrambled(key), PLACES + (key & KIND_MASK))]["value"] = amount
    for at in range(first, used[1]):
        is_place = PLACES <= columns[entries[at]["column"]]["kind"] <= LINKED
        entries[at]["value"] /= text if is_place else MOST_AMOUNT


@loop
def _fold_frame(listing: Listing, pages: int) -> int:
    """Numbers the columns anew. `keys` then has the kind of each."""
    _, kinds, columns, entries, used = listing
    width = len(KINDS)
    for kind in range(width):
        kinds[kind] = kind
    for at in range(used[0]):
        column = columns[at]
        column["last"] = column["kind"]
        if 0 < column["pages"] < pages:
            column["last"], kinds[width] = width, column["kind"]
            width += 1
    for at in range(used[1]):
        entries[at]["column"] = columns[entries[at]["column"]]["last"]
        entries[at]["value"] = min(entries[at]["value"], MOST_VALUE)
    return width


@loop
def fill_table(
    sample: Sample, start: int, group_of: Int32s, listing: Listing, cells: Array, groups: Any
) -> None:
    """Page `start + n` is in group `group_of[n]`. `cells` is zeroed, and `groups` has its counts."""
    _, kinds, columns, entries, used = listing
    width, voices = cells.shape[1], 0
    for at in range(width):
        column = columns[at]
        column["kind"], column["copies"], column["share"], column["value"] = kinds[at], 0, 0.0, 0.0
    for at in range(used[1]):
        page, part = entries[at]["page"], entries[at]["column"]
        cell = cells[group_of[page - start], part]
        cell["share"] += sample.weights[page]
        cell["value"] += sample.weights[page] * entries[at]["value"]
        columns[part]["copies"] += sample.copies[page]
    for g in range(len(groups)):
        voices += min(groups[g]["pages"], MANY_PAGES)
    for g in range(len(groups)):
        voice, held = min(groups[g]["pages"], MANY_PAGES) / voices, 0
        for at in range(width):
            cell = cells[g, at]
            if cell["share"]:
                cell["share"] = min(1.0, cell["share"] / groups[g]["weight"])
                cell["value"] /= groups[g]["weight"]
                columns[at]["share"] += voice * cell["share"]
                columns[at]["value"] += voice * cell["value"]
                cells[g, held]["held"] = at
                held += 1
        groups[g]["held"] = held
    for at in range(width):
        columns[at]["value"] /= max(columns[at]["share"], 1e-9)
