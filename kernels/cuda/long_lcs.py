"""The LCS of a long pair, by a warp whose lanes hold 256 cells each.

A row of masks for each symbol would not fit in shared memory at that width. So a tag's code is spelled in
two digits, with a row for each value of each, and stands wherever both do. Rare symbols share their codes,
so their few matches are checked one by one.
"""

from typing import Any

import numpy as np

from pagekin.kernels.arrays import Bytes, UInt32s
from pagekin.kernels.cuda.aligning import (
    ANY_RARE,
    TOP_BYTE,
    code_at,
    first_word,
    next_job,
    pattern_first,
    read_single,
    record,
    symbol_at,
    takes_single,
    word_count,
)
from pagekin.kernels.cuda.bit_rows import (
    DIGIT_ROW_WORDS,
    LANE_WORDS,
    LOW_DIGITS,
    WORDS_A_LOAD,
    Row,
    advance,
    advance_eight_by_digits,
    fresh_row,
    masked_by_digit,
    zeros,
)
from pagekin.kernels.cuda.bounds import length_of
from pagekin.kernels.cuda.goals import tally
from pagekin.kernels.cuda.intrinsics import as_int, atomic_add, from_lane_below, popcount, shared, skip
from pagekin.kernels.cuda.launching import cuda, kernel, step
from pagekin.kernels.cuda.layout import (
    ALIGNED,
    CELLS,
    NEXT_LONG_SINGLE,
    RARE,
    SINGLES,
    TABLE_ROWS,
    WARP,
    Batch,
    Goal,
    Pages,
)

LANE_CELLS = 32 * LANE_WORDS
LONG_STRIP = WARP * LANE_CELLS
CHECKED_ROW = LOW_DIGITS + TABLE_ROWS // LOW_DIGITS  # After the digits' rows: the matches of one rare tag.
TABLE_WORDS = (CHECKED_ROW + 1) * DIGIT_ROW_WORDS


@step
def _place(row: int, word: int) -> int:
    """In a lane's part of the table. Each load is beside the other lanes', so that no banks clash."""
    return row * DIGIT_ROW_WORDS + word // WORDS_A_LOAD * (WARP * WORDS_A_LOAD) + word % WORDS_A_LOAD


@step
def _digit_rows(code: int) -> tuple[int, int]:
    return code % LOW_DIGITS, LOW_DIGITS + (code & (RARE - 1)) // LOW_DIGITS


@step
def _fill(pages: Pages, pattern: int, start: int, table: UInt32s) -> None:
    for row in range(CHECKED_ROW):
        for word in range(LANE_WORDS):
            table[_place(row, word)] = 0
    for cell in range(min(LANE_CELLS, length_of(pages, pattern) - start)):
        low, high = _digit_rows(
            code_at(pages.codes[first_word(pages, pattern) + ((start + cell) >> 3)], cell & 7)
        )
        table[_place(low, cell >> 5)] |= np.uint32(1 << (cell & 31))
        table[_place(high, cell >> 5)] |= np.uint32(1 << (cell & 31))


@step
def _check_matches(pages: Pages, symbol: int, first_tag: int, low: int, high: int, table: UInt32s) -> None:
    for word in range(LANE_WORDS):
        matches = rest = as_int(table[_place(low, word)] & table[_place(high, word)])
        while rest:
            lowest = rest & -rest
            rest ^= lowest
            if symbol_at(pages, first_tag + 32 * word + popcount(lowest - 1)) != symbol:
                matches ^= lowest
        table[_place(CHECKED_ROW, word)] = matches


@step
def _take_rare_word(
    pages: Pages, tags: tuple[int, int], codes: Any, row: Row, carries: Any, table: UInt32s
) -> tuple[Row, Any]:
    """`tags` are the first of this lane's part of the pattern, and the first of the word."""
    for byte in range(8):
        low, high = _digit_rows(code_at(codes, byte))
        if code_at(codes, byte) & RARE:
            _check_matches(pages, symbol_at(pages, tags[1] + byte), tags[0], low, high, table)
            low = high = CHECKED_ROW
        row, carries = advance(row, masked_by_digit(masked_by_digit(row, table, low), table, high), carries)
    return row, carries


@step
def _share_strip(pages: Pages, pattern: int, text: int, done: int, table: UInt32s, carries: Bytes) -> int:
    """What this lane adds to the LCS. It runs one word of the text behind the lane below."""
    lane, left = cuda.threadIdx.x, length_of(pages, pattern) - done
    start, lanes = done + lane * LANE_CELLS, min(WARP, (left + LANE_CELLS - 1) // LANE_CELLS)
    _fill(pages, pattern, start, table)  # No other lane reads these columns.
    text_codes, words = skip(pages.codes, first_word(pages, text)), np.int32(word_count(pages, text))
    own_words = words if lane < lanes else np.int32(0)
    reads, writes = lane == 0 and done > 0, lane == WARP - 1 and left > LONG_STRIP
    row, carried, word, coming = fresh_row(LANE_WORDS), np.uint32(0), np.int32(-lane), text_codes[0]
    for _ in range(np.int32(words + lanes - 1)):
        carried = from_lane_below(carried)
        if 0 <= word < own_words:
            codes, coming = coming, text_codes[min(np.int32(word + 1), np.int32(words - 1))]
            if lane == 0:
                carried = np.uint32(carries[word]) if reads else np.uint32(0)
            carried = np.uint32(carried * TOP_BYTE)
            if codes & ANY_RARE:
                tags = pages.tag_offsets[pattern] + start, pages.tag_offsets[text] + 8 * word
                row, carried = _take_rare_word(pages, tags, codes, row, carried, table)
            else:
                row, carried = advance_eight_by_digits(row, carried, codes, table)
            if writes:
                carries[word] = carried & 0xFF
        word = np.int32(word + 1)
    return zeros(row)


@kernel(threads=WARP, blocks=10)
def align_long(pages: Pages, goal: Goal, batch: Batch, carries: Bytes, text_words: int) -> None:
    """A warp takes each of the batch's singles that is long. `carries` is [blocks, text_words]."""
    table, ticket, total = shared(np.uint32, TABLE_WORDS), shared(np.int64, 1), shared(np.int32, 1)
    own_table, own_carries = (
        skip(table, cuda.threadIdx.x * WORDS_A_LOAD),
        skip(carries, cuda.blockIdx.x * text_words),
    )
    aligned = cells = 0
    while True:
        job = next_job(batch, NEXT_LONG_SINGLE, ticket)
        if job >= batch.counters[SINGLES]:
            break
        a, b, target = read_single(batch, job)
        if not takes_single(pages, goal, a, b, True, total):
            continue
        pattern, text = pattern_first(pages, a, b, LONG_STRIP)
        for done in range(0, length_of(pages, pattern), LONG_STRIP):
            atomic_add(total, 0, _share_strip(pages, pattern, text, done, own_table, own_carries))
            cuda.syncthreads()
        if cuda.threadIdx.x == 0:
            aligned, cells = aligned + 1, cells + record(pages, goal, batch, a, b, target, as_int(total[0]))
    tally(batch, ALIGNED, aligned)
    tally(batch, CELLS, cells)
