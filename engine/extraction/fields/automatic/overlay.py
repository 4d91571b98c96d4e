"""A template's pages laid over each other, as one tree of slots."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pagekin.engine.document.tags import NAMES, TAG, TEXT
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.fields.automatic.placing import (
    AS_ANCHOR,
    AS_ITEM,
    AS_STEP,
    DRAFT,
    IN_RECORD,
    IS_TRUSTED,
    PLACED_COLUMNS,
    RANK_COLUMNS,
    count_in_records,
    place_nodes,
)
from pagekin.engine.extraction.fields.automatic.surveying import (
    LABEL,
    LIKELY,
    MOST_NAMES,
    SUMS,
    SURE,
    count_names,
    measure_texts,
)
from pagekin.engine.extraction.fields.automatic.tallies import NONE, Table
from pagekin.engine.extraction.fields.repeats import LEADER, likeness_of
from pagekin.kernels.arrays import Array, Bools, Int64s

LEAST_PAGES = 0.2  # The share of the sample that a name or a slot must be on.
LEAST_RECORDS, LEAST_PLAIN_ITEMS, LEAST_REPEATS = 3, 4, 16
MOST_DRAFTS, MOST_PARTS = 3, 8
USUAL_PART = 0.6  # The share of a list's items.
_TIER = 1 << 40
# Alike siblings of these tags are a list, even if each shows only one thing.
_IS_LISTED = np.isin(NAMES, ("li", "a", "img", "tr", "dd", "figure", "article", "label", "button"))
_IS_PROSE = np.isin(NAMES, ("p", "pre", "blockquote"))


def is_common(pages: Any, seen: Any, sample: int) -> Any:
    """Whether what is on so many pages is the template's. What a list repeats needs only two."""
    return (pages >= 2) & ((pages >= LEAST_PAGES * sample) | (seen >= LEAST_REPEATS))


def overlay(sample: Sequence[Document]) -> tuple[Array, Array]:
    """The entries of names, and of slots. A slot comes after its parent."""
    table, counts, pages = Table(), Table(), []
    for number, document in enumerate(sample):
        count, tree = len(document.nodes), (document.page, document.nodes, document.attributes)
        sums, rows = np.zeros((count + 1, SUMS), np.int64), likeness_of(document)
        named, placed = np.zeros((count, MOST_NAMES), np.int32), np.zeros((count, PLACED_COLUMNS), np.int32)
        measure_texts(document.page, document.nodes, sums)
        count_names(*tree, number, sums, rows, named, *table.with_room(2 * count))
        pages.append((*tree, number, sums, rows, named, placed))
    names = table.entries

    def laid(is_list: Bools) -> Array:
        slots, ranks = Table(), _ranks(names, len(sample))
        for page in pages:
            tallies = np.zeros(2 * len(NAMES), np.int64)
            place_nodes(*page, ranks, is_list, *counts.with_room(0), *slots.with_room(len(page[1])), tallies)
        return slots.entries

    for _ in range(MOST_DRAFTS):
        drafts = laid(np.zeros(0, np.bool_))
        drafts["scope"] = _nearest(drafts["up"], 4 * drafts["items"] > drafts["seen"])
        is_list = _lists(drafts)
        # What is in siblings that prove to be no list was mixed up, and is judged again with them apart.
        is_false = (drafts["twins"] > 0) & ~is_list
        is_mixed = is_false[drafts["scope"]] & (drafts["items"] > 0)
        is_false &= np.bincount(drafts["scope"], is_mixed, len(drafts)).astype(bool) & ~is_mixed
        if not is_false.any():
            break
        for *_, rows, _, placed in pages:
            rows[is_false[placed[:, DRAFT]], LEADER] = 0
    names["inside"] = 0
    for _, nodes, _, number, _, _, named, placed in pages:
        count_in_records(nodes, number, named, placed, is_list, names, *counts.with_room(2 * len(nodes)))
    return names, laid(is_list)


def _nearest(parents: Int64s, is_wanted: Bools) -> Int64s:
    """For each slot, the nearest wanted one above it, or `NONE`."""
    above = np.where(np.arange(len(parents)) == NONE, NONE, parents)
    for _ in range(len(parents).bit_length()):
        above = np.where(is_wanted[above], above, above[above])
    return above


def _ranks(names: Array, pages: int) -> Int64s:
    seen, is_label = names["seen"], names["name"] >= LABEL
    # Words before a value that never changes may be any recurring item's.
    is_shared = is_common(names["pages"], seen, pages) & (
        ~is_label | (names["changes"] > 0) | (names["pages"] > 0.8 * pages)
    )
    is_shared[NONE] = False
    is_of_items = is_shared & ~is_label & (4 * names["items"] >= seen)
    # A name that only one item of a list has, such as `first`, is unique by chance.
    is_once = names["repeats"] <= is_label * names["pages"] // 8
    is_unique = is_once & (2 * names["inside"] < seen)
    # An author's name also stands before a text, but not on most pages, or else several times on some.
    is_usual = (names["sureness"] == LIKELY) | (names["pages"] >= USUAL_PART * pages)
    is_trusted = is_shared & (~is_label | (names["sureness"] == SURE) | (is_once & is_usual))
    ranks = np.zeros((len(names), RANK_COLUMNS), np.int64)
    ranks[:, AS_ITEM] = is_of_items * seen
    ranks[:, AS_STEP] = is_shared * (seen + _TIER * (2 * is_of_items + (10 * names["twins"] <= seen)))
    ranks[:, AS_ANCHOR] = (is_trusted & is_unique & ~is_of_items) * (
        names["pages"] * (2 + is_label) + is_label
    )
    ranks[:, IN_RECORD], ranks[:, IS_TRUSTED] = is_shared, is_trusted
    return ranks


def _lists(drafts: Array) -> Bools:
    """Alike siblings are a list if they are many or their number varies, and most have the same parts."""
    seen, longest, tags, scopes = (drafts[name] for name in ("seen", "longest_run", "tag", "scope"))
    groups = seen - drafts["twins"]
    varies, is_rich = longest * groups > seen, drafts["weight"] >= 1.5 * seen
    is_plain_list = _IS_LISTED[tags] | ((drafts["name"] > 0) & varies & (longest >= LEAST_PLAIN_ITEMS))
    is_list = (
        (np.where(is_rich & (drafts["name"] > 0), 4, 2) * drafts["items"] >= seen + drafts["others"])
        & (longest > 1)
        & (varies | (longest >= LEAST_RECORDS))
    )
    is_list &= (is_rich | is_plain_list) & ~(_IS_PROSE[tags] & (drafts["name"] == 0))
    is_list &= (tags != TAG["td"]) | (drafts["weight"] >= 2.5 * seen)
    # Rows that each open with another label are one thing's facts. Cards may open with a brand.
    pictures = np.bincount(scopes, (tags == TAG["img"]) * drafts["moves"], len(drafts))
    is_card = (2 * pictures > seen) | ((drafts["weight"] > 4 * seen) & (longest > MOST_PARTS))
    is_list &= (2 * drafts["relabelled"] < seen) | is_card
    # The parts of a page, such as its tabs, may look alike, but they do not hold values in the same places.
    is_list &= (drafts["giants"] < USUAL_PART * groups) | (longest > MOST_PARTS)
    scopes = _nearest(scopes, is_list)
    is_usual = groups >= USUAL_PART * drafts["items"][scopes]
    is_value = ((tags == TEXT) & (drafts["repeats"] > 0)) | (drafts["moves"] > 0) | (drafts["prose"] > 0)
    parts = np.bincount(scopes, is_usual * (is_value + 2 * (is_list & is_rich)), len(drafts)) + (
        drafts["moves"] > 0
    )
    leaves = seen * ((tags == TEXT) | (tags == TAG["img"]) | (is_list & is_rich))
    is_regular = 4 * np.bincount(scopes, leaves * is_usual, len(drafts)) >= np.bincount(
        scopes, leaves, len(drafts)
    )
    is_list &= ~is_rich | (parts >= np.where(is_regular, 1 + (drafts["weight"] >= 4 * seen), 4))
    is_list[NONE] = False
    return is_list  # type: ignore[no-any-return]
