"""A corpus's sets and sequences, renumbered as the kernels read them."""

import numpy as np

from pagekin.engine.encoding.summaries import summarise
from pagekin.engine.pages.features import Tokens
from pagekin.engine.pages.packed import PackedSets
from pagekin.kernels.arrays import Array, Int32s, Int64s, UInt32s, UInt64s, offsets_of
from pagekin.kernels.cpu.bundling import HOLDERS, NO_ITEM, SIZE, choose_leaders, list_items, split_tokens
from pagekin.kernels.cpu.postings import count_holders
from pagekin.kernels.cpu.runs import copy_renumbered
from pagekin.kernels.pages import HEAVIEST, SET_WORDS, PageArrays
from pagekin.kernels.threads import run_ranges

PAGES_A_PIECE = 2048
RANKING_SAMPLE = 4096  # The order of symbols only affects speed.


def page_arrays(
    sequences: Tokens | None, sets: PackedSets | None, rows: Int32s, jobs: int, *, counts: Array | None = None
) -> PageArrays:
    """`rows` of either part or both. `counts` is the sequences' summary, where that is at hand."""
    rows = np.ascontiguousarray(rows, np.int32)
    return PageArrays(*_set_part(sets, rows, jobs), *_sequence_part(sequences, counts, rows, jobs))


def as_tokens(offsets: Int64s, values: Array) -> Tokens:
    """Runs of numbers, as tokens with no names."""
    count = int(values.max(initial=0)) + 1
    hashes = np.random.default_rng(0).integers(0, 1 << 64, count, np.uint64)
    return Tokens(offsets, values, hashes, np.zeros(count + 1, np.int64), np.zeros(0, np.uint8))


def _set_part(
    sets: PackedSets | None, rows: Int32s, jobs: int
) -> tuple[Int64s, UInt32s, Int32s, Int32s, Int32s, UInt64s]:
    counts, listed = np.zeros((2, len(rows)), np.int32)
    bits, pieces = np.zeros((len(rows), SET_WORDS), np.uint64), {-1: np.zeros(0, np.uint32)}
    if sets is None:
        return offsets_of(counts), pieces[-1], counts[:0], counts, listed, bits
    sizes = _lengths(sets, rows).astype(np.int32)
    item_led, weights = _items(sets, rows, int(sizes.max(initial=0)))

    def list_piece(start: int, stop: int) -> None:
        piece = slice(start, stop)
        items = np.empty(sizes[piece].sum() + 1, np.uint32)
        list_items(
            sets.spans, rows[piece], item_led, weights, items, (counts[piece], listed[piece], bits[piece])
        )
        pieces[start] = items[: counts[piece].sum()].copy()

    run_ranges(list_piece, len(rows), jobs, PAGES_A_PIECE, 4 * PAGES_A_PIECE)
    return offsets_of(counts), _joined(pieces), weights, sizes, listed, bits


def _items(sets: PackedSets, rows: Int32s, longest: int) -> tuple[Int32s, Int32s]:
    """The item that each token leads, if any, and each item's weight."""
    part_of, parts = np.zeros(len(sets.hashes), np.int32), np.zeros((len(sets.hashes) + 1, 4), np.int32)
    parts = parts[: split_tokens(sets.spans, rows, part_of, parts, np.empty(longest + 1, np.int32))]
    shared = np.flatnonzero(parts[:, HOLDERS] > 1)
    shared = shared[np.argsort(parts[shared, HOLDERS], kind="stable")]
    starts, first_items = (
        offsets_of(-(-parts[shared, SIZE] // HEAVIEST)),
        np.full(len(parts), NO_ITEM, np.int32),
    )
    first_items[shared] = starts[:-1]
    weights = np.zeros(starts[-1], np.int32)
    choose_leaders(part_of, first_items, weights)
    return part_of, weights


def _joined(pieces: dict[int, UInt32s]) -> UInt32s:
    """In the order of their keys. Each is freed once it is copied."""
    joined, at = np.empty(sum(map(len, pieces.values())), np.uint32), 0
    for key in sorted(pieces):
        piece = pieces.pop(key)
        joined[at : at + len(piece)] = piece
        at += len(piece)
    return joined


def _sequence_part(
    sequences: Tokens | None, counts: Array | None, rows: Int32s, jobs: int
) -> tuple[Int64s, Array, Array, int]:
    if sequences is None:
        return (
            np.zeros(len(rows) + 1, np.int64),
            np.zeros(0, np.uint16),
            np.zeros((len(rows), 0), np.uint16),
            0,
        )
    symbols = len(sequences.hashes)
    uses = np.zeros(symbols, np.int32)
    count_holders(sequences.offsets, sequences.values, rows[:: len(rows) // RANKING_SAMPLE + 1].copy(), uses)
    ranks = np.empty(symbols, np.uint16 if symbols <= 1 << 16 else np.uint32)
    ranks[np.argsort(-uses, kind="stable")] = np.arange(symbols)
    offsets = offsets_of(_lengths(sequences, rows))
    tags = np.empty(offsets[-1], ranks.dtype)

    def copy(start: int, stop: int) -> None:
        copy_renumbered(sequences.offsets, sequences.values, rows[start:stop], ranks, tags[offsets[start] :])

    run_ranges(copy, len(rows), jobs, PAGES_A_PIECE)
    return (
        offsets,
        tags,
        (summarise("tags", sequences)["tag_counts"] if counts is None else counts)[rows],
        symbols,
    )


def _lengths(tokens: Tokens | PackedSets, rows: Int32s) -> Int64s:
    return tokens.offsets[rows + 1] - tokens.offsets[rows]
