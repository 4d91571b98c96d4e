"""A corpus's sets and sequences, renumbered as the kernels read them."""

import numpy as np

from pagekin.engine.encoding.summaries import summarise
from pagekin.engine.pages.features import Tokens
from pagekin.kernels.arrays import Array, Int32s, Int64s, UInt32s, UInt64s, offsets_of
from pagekin.kernels.cpu.postings import count_holders
from pagekin.kernels.cpu.runs import copy_renumbered, copy_shared, count_shared
from pagekin.kernels.pages import SET_WORDS, PageArrays
from pagekin.kernels.threads import run_ranges

PAGES_A_PIECE = 2048
RANKING_SAMPLE = 4096  # The order of symbols only affects speed.


def page_arrays(
    sequences: Tokens | None,
    sets: Tokens | None,
    rows: Int32s,
    jobs: int,
    *,
    counts: Array | None = None,
    bits: UInt64s | None = None,
) -> PageArrays:
    """`rows` of either part or both. `counts` and `bits` are their summaries, where those are at hand."""
    rows = np.ascontiguousarray(rows, np.int32)
    return PageArrays(*_set_part(sets, bits, rows, jobs), *_sequence_part(sequences, counts, rows, jobs))


def _set_part(
    sets: Tokens | None, bits: UInt64s | None, rows: Int32s, jobs: int
) -> tuple[Int64s, UInt32s, Int32s, UInt64s, int]:
    sizes = np.zeros(len(rows), np.int32)
    if sets is None:
        return (
            offsets_of(sizes),
            np.zeros(0, np.uint32),
            sizes,
            np.zeros((len(rows), SET_WORDS), np.uint64),
            0,
        )
    holders = np.zeros(len(sets.hashes), np.int32)
    count_holders(sets.offsets, sets.values, rows, holders)
    is_shared = holders > 1
    new_ids = np.cumsum(is_shared, dtype=np.int32, out=holders)
    new_ids *= is_shared
    new_ids -= 1

    def count(start: int, stop: int) -> None:
        count_shared(sets.offsets, sets.values, rows[start:stop], is_shared, sizes[start:stop])

    run_ranges(count, len(rows), jobs, PAGES_A_PIECE)
    offsets = offsets_of(sizes)
    items = np.empty(offsets[-1], np.uint32)
    bitsets = (summarise("classes", sets)["class_bits"] if bits is None else bits)[rows]

    def copy(start: int, stop: int) -> None:
        source = sets.offsets, sets.values, sets.hashes
        copy_shared(source, rows[start:stop], new_ids, items[offsets[start] :], bitsets[start:stop])

    run_ranges(copy, len(rows), jobs, PAGES_A_PIECE)
    return offsets, items, _lengths(sets, rows).astype(np.int32), bitsets, int(is_shared.sum())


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


def _lengths(tokens: Tokens, rows: Int32s) -> Int64s:
    return tokens.offsets[rows + 1] - tokens.offsets[rows]
