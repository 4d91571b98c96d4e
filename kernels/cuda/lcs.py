"""Bit-parallel LCS, for pages of any length over any alphabet.

One page, the *pattern*, is cut into strips. For each strip a table in shared memory holds the places of
each symbol, and the other page, the *text*, is run over it; one carry for each tag of the text goes on to
the next strip. The commonest symbols have a row of the table each. A rarer one is spelled in digits, with
a row for each value of each digit: it stands wherever all of its digits do.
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
from pagekin.kernels.cuda.bit_rows import Row, advance, advance_eight, fresh_row, masked, zeros
from pagekin.kernels.cuda.bounds import length_of
from pagekin.kernels.cuda.goals import is_wanted, read_run, tally
from pagekin.kernels.cuda.intrinsics import as_int, atomic_add, count_in_block, from_lane_below, shared, skip
from pagekin.kernels.cuda.launching import cuda, kernel, step
from pagekin.kernels.cuda.layout import (
    ALIGNED,
    BLANK_ROW,
    CELLS,
    CROWDED_RUNS,
    DIGIT_BITS,
    NEXT_CROWDED_RUN,
    NEXT_SINGLE,
    RARE,
    SINGLES,
    STRIP,
    TABLE_ROWS,
    TILE,
    WARP,
    Batch,
    Goal,
    Pages,
)
from pagekin.kernels.cuda.screen import PENDING

STRIP_WORDS = STRIP // 32
# Threads that read different rows at once would all meet in the same banks without the padding.
PADDED_WORDS = STRIP_WORDS + 4
PADDED_TABLE, PLAIN_TABLE = TABLE_ROWS * PADDED_WORDS, TABLE_ROWS * STRIP_WORDS


@step
def _digit_row(pages: Pages, symbol: int, digit: int) -> int:
    return pages.common + (digit << DIGIT_BITS) + ((symbol >> (DIGIT_BITS * digit)) & ((1 << DIGIT_BITS) - 1))


@kernel(threads=WARP)
def write_codes(pages: Pages, count: int) -> None:
    """Fills `pages.codes`."""
    for page in range(cuda.blockIdx.x, count, cuda.gridDim.x):
        for word in range(cuda.threadIdx.x, word_count(pages, page), WARP):
            codes = np.uint64(0)
            for byte in range(8):
                code = BLANK_ROW
                if word * 8 + byte < length_of(pages, page):
                    symbol = symbol_at(pages, pages.tag_offsets[page] + word * 8 + byte)
                    code = symbol if symbol < pages.common else RARE | _digit_row(pages, symbol, 0)
                codes |= np.uint64(code) << np.uint64(8 * byte)
            pages.codes[first_word(pages, page) + word] = codes


@step
def _fill_column(pages: Pages, pattern: int, first: int, table: UInt32s, stride: int, column: int) -> None:
    """Word `column` of every row, for the strip that starts at tag `first`."""
    for row in range(TABLE_ROWS):
        table[row * stride + column] = 0
    start = first + 32 * column
    for bit in range(min(32, length_of(pages, pattern) - start)):
        code = code_at(pages.codes[first_word(pages, pattern) + ((start + bit) >> 3)], bit & 7)
        table[(code & (RARE - 1)) * stride + column] |= np.uint32(1 << bit)
        if code & RARE:
            symbol = symbol_at(pages, pages.tag_offsets[pattern] + start + bit)
            for digit in range(1, pages.digits):
                table[_digit_row(pages, symbol, digit) * stride + column] |= np.uint32(1 << bit)


@step
def _take_word(
    pages: Pages, text: int, word: Any, codes: Any, row: Row, carries: Any, table: UInt32s, stride: int
) -> tuple[Row, Any]:
    """Advances a row by eight tags of the text. Their carries come in a top byte, and go out in a low one."""
    if codes & ANY_RARE:
        for byte in range(8):
            matches = masked(row, table, (code_at(codes, byte) & (RARE - 1)) * stride)
            if code_at(codes, byte) & RARE:
                symbol = symbol_at(pages, pages.tag_offsets[text] + word * 8 + byte)
                for digit in range(1, pages.digits):
                    matches = masked(matches, table, _digit_row(pages, symbol, digit) * stride)
            row, carries = advance(row, matches, carries)
    else:
        row, carries = advance_eight(row, carries, codes, table, stride)
    return row, np.uint32(carries & 0xFF)


@step
def _run_text(
    pages: Pages, text: int, row: Row, table: UInt32s, carries: Bytes, first: bool, last: bool
) -> int:
    """What one strip adds to the LCS, by one thread."""
    codes, word, words = (
        skip(pages.codes, first_word(pages, text)),
        np.int32(0),
        np.int32(word_count(pages, text)),
    )
    to_top = np.uint32(0 if first else TOP_BYTE)  # Cheaper than a branch round the first strip's load.
    while word < words:
        carried = np.uint32(carries[0] * to_top)
        row, carried = _take_word(pages, text, word, codes[0], row, carried, table, PADDED_WORDS)
        if not last:
            carries[0] = carried
        word, codes, carries = np.int32(word + 1), skip(codes, 1), skip(carries, TILE)
    return zeros(row)


@kernel(threads=TILE, blocks=8)
def align_runs(pages: Pages, goal: Goal, batch: Batch, carries: Bytes, text_words: int) -> None:
    """A block takes a run, whose left page is the pattern; a thread takes a text, and holds a whole strip.

    `carries` is [blocks, text_words, TILE].
    """
    ticket, table = shared(np.int64, 1), shared(np.uint32, PADDED_TABLE)
    thread = cuda.threadIdx.x
    own_carries = skip(carries, cuda.blockIdx.x * text_words * TILE + thread)
    aligned = cells = 0
    while True:
        job = next_job(batch, NEXT_CROWDED_RUN, ticket)
        if job >= batch.counters[CROWDED_RUNS]:
            break
        a, source, count, target = read_run(batch, as_int(batch.crowded_runs[job]))
        b = as_int(batch.right[source + thread]) if thread < count else a
        active = thread < count and batch.lcs[target + thread] == PENDING and is_wanted(goal, a, b)
        length = length_of(pages, a) if count_in_block(active) else 0
        lcs = 0
        for done in range(0, length, STRIP):
            if thread < STRIP_WORDS:
                _fill_column(pages, a, done, table, PADDED_WORDS, thread)
            cuda.syncthreads()
            if active:  # The last strip is only as wide as it needs to be, to the next quarter.
                left, first = length - done, done == 0
                if left > 3 * STRIP // 4:
                    lcs += _run_text(pages, b, fresh_row(32), table, own_carries, first, left <= STRIP)
                elif left > STRIP // 2:
                    lcs += _run_text(pages, b, fresh_row(24), table, own_carries, first, True)
                elif left > STRIP // 4:
                    lcs += _run_text(pages, b, fresh_row(16), table, own_carries, first, True)
                else:
                    lcs += _run_text(pages, b, fresh_row(8), table, own_carries, first, True)
            cuda.syncthreads()
        if active:
            aligned, cells = aligned + 1, cells + record(pages, goal, batch, a, b, target + thread, lcs)
    tally(batch, ALIGNED, aligned)
    tally(batch, CELLS, cells)


@step
def _share_strip(
    pages: Pages, pattern: int, text: int, done: int, table: UInt32s, carries: Bytes, start: int
) -> int:
    """What this lane's word of one strip adds to the LCS.

    Each lane runs one word of the text behind the lane below, whose carries it needs.
    """
    lane = cuda.threadIdx.x
    words, left = word_count(pages, text), length_of(pages, pattern) - done
    lanes = min(WARP, (left + 31) >> 5)
    _fill_column(pages, pattern, done, table, STRIP_WORDS, lane)  # No other lane reads this column.
    row, carried = fresh_row(1), np.uint32(0)
    for time in range(words + lanes - 1):
        carried = from_lane_below(carried)
        word = time - lane
        if 0 <= word < words and lane < lanes:
            if lane == 0:
                carried = np.uint32(carries[start + word]) if done else np.uint32(0)
            codes = pages.codes[first_word(pages, text) + word]
            carried = np.uint32(carried * TOP_BYTE)
            row, carried = _take_word(pages, text, word, codes, row, carried, skip(table, lane), STRIP_WORDS)
            if lane == WARP - 1 and left > STRIP:
                carries[start + word] = carried
    return zeros(row)


@kernel(threads=WARP)
def align_singles(pages: Pages, goal: Goal, batch: Batch, carries: Bytes, text_words: int) -> None:
    """A warp takes each of the batch's singles that is not long. `carries` is [blocks, text_words]."""
    table, ticket, total = shared(np.uint32, PLAIN_TABLE), shared(np.int64, 1), shared(np.int32, 1)
    lane = cuda.threadIdx.x
    aligned = cells = 0
    while True:
        job = next_job(batch, NEXT_SINGLE, ticket)
        if job >= batch.counters[SINGLES]:
            break
        a, b, target = read_single(batch, job)
        if not takes_single(pages, goal, a, b, False, total):
            continue
        pattern, text = pattern_first(pages, a, b, STRIP)
        for done in range(0, length_of(pages, pattern), STRIP):
            gain = _share_strip(pages, pattern, text, done, table, carries, cuda.blockIdx.x * text_words)
            atomic_add(total, 0, gain)
            cuda.syncthreads()
        if lane == 0:
            aligned, cells = aligned + 1, cells + record(pages, goal, batch, a, b, target, as_int(total[0]))
    tally(batch, ALIGNED, aligned)
    tally(batch, CELLS, cells)
