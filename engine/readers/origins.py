"""Where in a plain file a page was found, so that it can be read again and needs no copy."""

import os
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np
from isal.isal_zlib import crc32

from pagekin.engine.settings.errors import PagekinError

RUN_BYTES = 1 << 19  # What is read at once then stays in the cache.
_NUMBERS = struct.Struct("<qq?I")


class Origin(NamedTuple):
    path: str
    offset: int
    length: int
    is_json: bool = False  # The bytes are a line of JSON, and the page is one of its long strings.


@dataclass
class _Run:
    start: int
    stop: int
    is_json: bool
    checksums: list[int]


def reference_to(origin: Origin, page: memoryview) -> bytes:
    return _NUMBERS.pack(*origin[1:], crc32(page)) + os.fsencode(os.path.abspath(origin.path))


def read_again(references: Iterable[bytes]) -> list[bytes]:
    """The page of each `reference_to`."""
    pages: list[bytes] = []
    for name, some in groupby(references, lambda reference: reference[_NUMBERS.size :]):
        path = os.fsdecode(name)
        try:
            with open(path, "rb") as file:
                for run in _runs(map(_NUMBERS.unpack_from, some)):
                    pages += _pages(file, run)
        except OSError as error:
            raise PagekinError(f"cannot read {path} a second time: {error.strerror}") from error
    return pages


def _runs(places: Iterable[tuple[int, int, bool, int]]) -> list[_Run]:
    """Lines of JSON that follow one another are read as one."""
    runs: list[_Run] = []
    for offset, length, is_json, checksum in places:
        if not (is_json and runs and runs[-1].stop == offset and offset - runs[-1].start < RUN_BYTES):
            runs.append(_Run(offset, offset, is_json, []))
        runs[-1].stop += length
        runs[-1].checksums.append(checksum)
    return runs


def _pages(file: BinaryIO, run: _Run) -> Iterator[bytes]:
    file.seek(run.start)
    content = file.read(run.stop - run.start)
    found = iter(_long_strings(content) if run.is_json else [content])
    for checksum in run.checksums:
        if (page := next((each for each in found if crc32(each) == checksum), None)) is None:
            raise PagekinError(
                f"{file.name} changed while it was in use; run this again when nothing writes to it"
            )
        yield bytes(page)


def _long_strings(lines: bytes) -> list[bytes | memoryview]:
    from pagekin.kernels.cpu.json_strings import (
        LONG,
        count_newlines,
        lift_strings,
    )  # Other formats need no Numba.

    data, (text, rest) = np.frombuffer(lines, np.uint8), np.empty((2, len(lines)), np.uint8)
    spans, starts = (
        np.empty(len(data) // LONG + 1, np.int64),
        np.empty((count_newlines(data)[0] + 2, 2), np.int64),
    )
    _, lifted = lift_strings(data, text, rest, spans, starts)
    return [text.data[start:stop] for start, stop in pairwise(spans[: lifted + 1].tolist())]
