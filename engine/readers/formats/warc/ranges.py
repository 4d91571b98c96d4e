"""WARC and ARC: how one file is shared among cores.

A file on disk is read by byte ranges, unless it is compressed as one stream. Each range's task learns from
the one before where its first record starts, so the records are those that reading in order would find.
"""

import io
import itertools
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pagekin.engine.readers.batching import BATCH_BYTES, Batch, Opened, Task
from pagekin.engine.readers.decoding.compression import MAGIC, decompressed, read_dictionary, zstd_context
from pagekin.engine.readers.decoding.streams import Stream
from pagekin.engine.readers.formats.warc.framing import Block, Framer, starts_record
from pagekin.engine.readers.formats.warc.records import read_block
from pagekin.engine.readers.formats.warc.tidy import Tidy, read_tidy, unpack_range

_SAMPLE = 1 << 20
_BLOCKS_ON_TRUST = 4  # Decompressed from a guessed start before the guess is confirmed.
_UNTIDY_TRIES = 4
_FINISHED = 1 << 62
_SEARCHING = -1  # In place of a start, after damage: the next member that opens a record.


def read(file: Opened) -> Iterator[Task]:
    is_arc = file.stream.peek(16).lstrip().startswith(b"filedesc:") or (
        ".arc" in file.name[-8:].lower() and not file.stream.peek(16).lstrip().startswith(b"WARC/")
    )
    if file.reopen and not file.codec:
        return _by_ranges(_PlainRanges(file, is_arc), 0, BATCH_BYTES)
    if file.reopen and file.codec in MAGIC:
        ranges = _MemberRanges(file, is_arc)
        if layout := ranges.survey():
            return _by_ranges(ranges, *layout)
    blocks = Framer(file.stream, is_arc, file.request).blocks()
    return (partial(read_block, file, block, {} if file.codec else None) for block in blocks)


def _by_ranges(ranges: "_PlainRanges | _MemberRanges", first: int, step: int) -> Iterator[Task]:
    assert ranges.file.reopen
    with ranges.file.reopen() as raw:
        size = raw.seek(0, io.SEEK_END)
    before = Future[int]()
    before.set_result(first)
    for start in range(first, max(size, 1), step):
        after = Future[int]()
        yield partial(_read_range, ranges, start, start + step, before, after)
        before = after


def _read_range(
    ranges: Any, start: int, stop: int, before: Future[int], after: Future[int]
) -> Iterator[Batch]:
    try:
        with ranges.file.reopen() as raw:
            yield from ranges.read(raw, start, stop, before, after)
    finally:
        if not after.done():  # The run is failing; the next task must not wait for ever.
            after.set_result(_FINISHED)


def _stream_at(raw: Any, position: int) -> Stream:
    stream = Stream(raw)
    stream.seek(position)
    return stream


@dataclass
class _PlainRanges:
    file: Opened
    is_arc: bool

    def read(
        self, raw: Any, start: int, stop: int, before: Future[int], after: Future[int]
    ) -> Iterator[Batch]:
        framer = Framer(_stream_at(raw, start), self.is_arc, self.file.request, stop)
        framer.prefetch(stop - start)
        if before.result() >= start + framer.size:
            after.set_result(before.result())
            return
        framer.at = before.result() - start
        blocks = list(framer.blocks())
        after.set_result(framer.position if framer.position >= stop else _FINISHED)
        for block in blocks:
            yield from read_block(self.file, block, None)


@dataclass
class _MemberRanges:
    """A file with a gzip member, or a zstd frame, for each record."""

    file: Opened
    is_arc: bool
    dictionary: Any = None
    contexts: list[Any] = field(default_factory=list)
    untidy: int = 0  # Ranges that were not tidy, less those that were. Trying one unpacks it twice.

    def survey(self) -> tuple[int, int] | None:
        """Where the members start, and the bytes of them that fill a batch. None for one long stream."""
        assert self.file.reopen
        with self.file.reopen() as raw:
            outer = Stream(raw)
            self.dictionary = read_dictionary(outer) if self.file.codec == "zstd" else None
            first = outer.position
            stream = self._open(raw, first, _FINISHED)
            sample = stream.read(_SAMPLE)
            places = sorted(stream.file.boundaries.items())[1:]
        if len(sample) == _SAMPLE and not any(
            starts_record(sample[at:], self.is_arc) for at, _ in places[:4]
        ):
            return None
        produced, consumed = places[-1] if places else (1, first + 1)
        return first, min(BATCH_BYTES, max(4096, BATCH_BYTES * (consumed - first) // produced))

    def _open(self, raw: Any, start: int, stop: int) -> Stream:
        contexts = [zstd_context(self.dictionary)] if self.dictionary else self.contexts
        stream = decompressed(_stream_at(raw, start), self.file.codec or "", contexts)
        stream.file.boundaries, stream.file.stop = {0: start}, stop
        return stream

    def _find_start(self, raw: Any, start: int, stop: int) -> int | None:
        magic, step = MAGIC[self.file.codec or ""], 64 << 10
        for base in range(start, stop, step):
            data, at = _stream_at(raw, base).read(min(step, stop - base) + len(magic) - 1), -1
            while (at := data.find(magic, at + 1)) >= 0:
                if starts_record(self._open(raw, base + at, base + at + 1).read(4096), self.is_arc):
                    return base + at
        return None

    def _tidy(self, raw: Any, start: int, stop: int) -> tuple[Tidy, int] | None:
        """The range up to the first record from `stop` on, and where the next range is to start."""
        if self.untidy > _UNTIDY_TRIES:
            return None
        size = raw.seek(0, io.SEEK_END)
        end = self._find_start(raw, stop, min(size, stop + BATCH_BYTES)) or size
        tidy = unpack_range(self.file, _stream_at(raw, start), end - start, self.dictionary)
        self.untidy += -1 if tidy else 1
        return tidy and (tidy, end if end < size else _FINISHED)

    def _blocks(self, raw: Any, start: int | None, stop: int, end: list[int]) -> Iterator[tuple[Block, Any]]:
        """Each block with its members' places. Appends to `end` where the next range is to start."""
        while start is not None:
            stream = self._open(raw, start, stop)
            for block in Framer(stream, self.is_arc, self.file.request).blocks():
                yield block, stream.file.boundaries
            if not stream.fault:
                end.append(stream.file.boundary if stream.file.boundary >= stop else _FINISHED)
                return
            # Damage can also look like an early end, when the decoder runs on through the later members.
            start = self._find_start(raw, stream.file.boundary + 1, stop)
        end.append(_SEARCHING)

    def read(
        self, raw: Any, start: int, stop: int, before: Future[int], after: Future[int]
    ) -> Iterator[Batch]:
        known = before.result() if before.done() else _SEARCHING
        guess = self._find_start(raw, start, stop) if known == _SEARCHING else known
        if guess is not None and guess < stop and not self.is_arc and (found := self._tidy(raw, guess, stop)):
            if (known := before.result()) in (guess, _SEARCHING):
                after.set_result(found[1])
                yield from read_tidy(self.file, found[0])
                return
            del found
        end: list[int] = []
        blocks = self._blocks(raw, guess if known < stop else None, stop, end)
        held = list(itertools.islice(blocks, _BLOCKS_ON_TRUST))
        if (known := before.result()) >= stop:
            after.set_result(known)
            return
        if known not in (guess, _SEARCHING):
            end = []
            blocks, held = self._blocks(raw, known, stop, end), []
        if end:
            after.set_result(end[0])
        for block, places in itertools.chain(held, blocks):
            yield from read_block(self.file, block, places)
        if not after.done():
            after.set_result(end[0])
