"""Where in a plain file a page was found, so that it can be read again and needs no copy."""

import os
import struct
from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import BinaryIO, NamedTuple

import numpy as np
from isal.isal_zlib import crc32

from pagekin.engine.settings.errors import PagekinError

_NUMBERS = struct.Struct("<qq?I")


class Origin(NamedTuple):
    path: str
    offset: int
    length: int
    is_json: bool = False  # The bytes are a line of JSON, and the page is one of its long strings.


def reference_to(origin: Origin, page: memoryview) -> bytes:
    return _NUMBERS.pack(*origin[1:], crc32(page)) + os.fsencode(os.path.abspath(origin.path))


def read_again(references: Iterable[bytes]) -> list[bytes]:
    """The page of each `reference_to`."""
    pages = []
    for name, some in groupby(references, lambda reference: reference[_NUMBERS.size :]):
        path = os.fsdecode(name)
        try:
            with open(path, "rb") as file:
                pages += [_page(file, *_NUMBERS.unpack_from(reference)) for reference in some]
        except OSError as error:
            raise PagekinError(f"cannot read {path} a second time: {error.strerror}") from error
    return pages


def _page(file: BinaryIO, offset: int, length: int, is_json: bool, checksum: int) -> bytes:
    file.seek(offset)
    content = file.read(length)
    for page in _long_strings(content) if is_json else [content]:
        if crc32(page) == checksum:
            return bytes(page)
    raise PagekinError(f"{file.name} changed while it was in use; run this again when nothing writes to it")


def _long_strings(line: bytes) -> list[bytes | memoryview]:
    from pagekin.kernels.cpu.json_strings import LONG, lift_strings  # Other formats need no Numba to be read.

    if line.find(b"\n", 0, -1) >= 0:  # It is no longer one line.
        return []
    text, rest = np.empty((2, len(line)), np.uint8)
    spans, lines = np.empty(len(line) // LONG + 1, np.int64), np.empty((2, 2), np.int64)
    _, lifted = lift_strings(np.frombuffer(line, np.uint8), text, rest, spans, lines)
    return [text.data[start:stop] for start, stop in pairwise(spans[: lifted + 1].tolist())]
