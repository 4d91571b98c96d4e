"""From texts to the sets of runs that the search reads."""

import secrets
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from pagekin.engine.duplicates import sharing
from pagekin.engine.duplicates.sharing import BLOCK_TEXTS, FIRST_SHARED, LONE, PARTS
from pagekin.engine.duplicates.words import RUN, character_table, hash_runs
from pagekin.engine.pages.packed import PackedSets
from pagekin.engine.readers.decoding.charsets import encode_text
from pagekin.engine.settings.errors import PagekinError
from pagekin.kernels.arrays import Bools, Bytes, Int32s, Int64s, offsets_of
from pagekin.kernels.cpu.spans import LENGTH_BITS, whole_rows
from pagekin.kernels.pages import TOLERANCE
from pagekin.kernels.threads import run_each

MOST_RUNS = (1 << LENGTH_BITS) - 1  # Of one text.
MOST_SHARED = (1 << 31) - 2
# Words. Fewer are often a notice that many pages show in place of their own text, as behind a password.
SHORT_TEXT = 50
_composed = partial(unicodedata.normalize, "NFC")


class Block(NamedTuple):
    """The runs of some texts, as `sharing` describes them."""

    entries: Int64s
    bounds: Int64s
    too_long: list[int]  # The texts with over `MOST_RUNS`, which have no entries.
    texts: int


class SharedRuns(NamedTuple):
    sizes: Int32s  # For each text, its distinct runs.
    candidates: Int32s  # The texts that share enough of them to have a copy, ascending.
    sets: PackedSets  # For each text, if it is a candidate, those that another text has too.


def blocks_in(data: Bytes, starts: Int64s, ends: Int64s) -> list[Block]:
    """Text `i` is the UTF-8 in `data[starts[i]:ends[i]]`."""
    pieces = (slice(first, first + BLOCK_TEXTS) for first in range(0, len(starts), BLOCK_TEXTS))
    return [_block(data, starts[piece], ends[piece]) for piece in pieces]


def blocks_of(pages: Iterable[tuple[str, str]]) -> Iterator[Block]:
    """Each page is its main text and its title."""
    remaining = ((encode_text(text), hash(_composed(title).casefold())) for text, title in pages)
    while some := list(islice(remaining, BLOCK_TEXTS // 4)):
        texts, titles = zip(*some, strict=True)
        yield _block(*_joined(texts), np.array(titles, np.int64))


def _joined(texts: Sequence[bytes]) -> tuple[Bytes, Int64s, Int64s]:
    offsets = offsets_of(np.array(list(map(len, texts))))
    return np.frombuffer(b"".join(texts), np.uint8), offsets[:-1], offsets[1:]


def _recomposed(data: Bytes, starts: Int64s, ends: Int64s, chosen: Bools) -> list[bytes] | None:
    """All the texts, if any of the chosen changes when its accents are joined to their letters."""
    changed = {}
    for number in np.flatnonzero(chosen).tolist():
        text = str(data[starts[number] : ends[number]].data, errors="surrogateescape")
        if (composed := _composed(text)) != text:
            changed[number] = composed.encode(errors="surrogateescape")
    if not changed:
        return None
    return [
        changed.get(number) or data[starts[number] : ends[number]].tobytes() for number in range(len(starts))
    ]


def _block(data: Bytes, starts: Int64s, ends: Int64s, titles: Int64s | None = None) -> Block:
    """A short text's runs are mixed with the hash of its title, so that only that title's texts share any."""
    runs = np.empty(int((ends - starts).sum()) // 2 + (RUN + 1) * len(starts), np.uint64)
    counts, bounds = np.empty(len(starts), np.int64), np.zeros(PARTS + 1, np.int64)
    hash_runs(data, starts, ends, character_table(), runs, counts, respellable := np.empty(len(starts), bool))
    if texts := _recomposed(data, starts, ends, respellable):
        return _block(*_joined(texts), titles)
    if (is_long := counts > MOST_RUNS).any():
        block = _block(data, starts, np.where(is_long, starts, ends), titles)
        return block._replace(too_long=np.flatnonzero(is_long).tolist())
    entries = np.empty(counts.sum(), np.int64)
    if titles is not None:
        is_short = counts + RUN - 1 < SHORT_TEXT
        salts = np.repeat(titles[is_short].view(np.uint64), counts[is_short])
        runs[: len(entries)][np.repeat(is_short, counts)] ^= salts
    sharing.sort_into_parts(runs[: len(entries)], counts, entries, bounds)
    return Block(entries, bounds, [], len(starts))


def shared_runs(blocks: list[Block], threshold: float, jobs: int) -> SharedRuns:
    """Empties `blocks`, as they hold most of the memory."""
    firsts = offsets_of(np.array(_number_parts(blocks, jobs)))
    if firsts[-1] > MOST_SHARED:
        raise PagekinError(f"the texts share over {MOST_SHARED:,} runs of words; compare fewer at a time")
    rows = offsets_of(np.array([block.texts for block in blocks]))
    counts = np.zeros((rows[-1], 3), np.int32)
    run_each(lambda at: sharing.count_marks(blocks[at].entries, counts[rows[at] :]), len(blocks), jobs)
    shared = counts[:, FIRST_SHARED]
    sizes = shared + counts[:, LONE]
    # A text's Jaccard with any other is at most the share of its runs that are not its alone.
    wanted = (sizes > 0) & (shared / np.maximum(sizes, 1) >= threshold - TOLERANCE)
    offsets = offsets_of(shared * wanted)
    tokens, ends, waiting = np.empty(offsets[-1], np.uint32), offsets.copy(), dict(enumerate(blocks))
    blocks.clear()

    def list_block(at: int) -> None:
        block, own = waiting.pop(at), slice(rows[at], rows[at + 1])
        if wanted[own].any():
            sharing.list_shared(block.entries, block.bounds, firsts, wanted[own], ends[own], tokens)

    run_each(list_block, len(waiting), jobs)
    no_hashes = np.broadcast_to(np.uint64(0), firsts[-1])  # The search asks only for their number.
    sets = PackedSets(offsets, whole_rows(offsets, tokens), no_hashes, [])
    return SharedRuns(sizes, np.flatnonzero(wanted).astype(np.int32), sets)


def _number_parts(blocks: list[Block], jobs: int) -> list[int]:
    bounds = np.stack([block.bounds for block in blocks], axis=1)
    starts, scramble = np.array([block.entries.ctypes.data for block in blocks]), secrets.randbits(63) | 1

    def number(part: int) -> int:
        return sharing.number_part(starts + 8 * bounds[part], bounds[part + 1] - bounds[part], scramble)

    return run_each(number, PARTS, jobs)
