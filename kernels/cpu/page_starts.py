"""Tells the files that are plainly one page each, so that only the others need a closer look."""

import numpy as np

from pagekin.kernels.arrays import Bools, Bytes, Int64s
from pagekin.kernels.compiling import loop, loop_kernel

_WORDS = b"<!doctype html", b"<html", b"data-sfz", b"data-scrapbook", b"<!--"
_DOCTYPE, _HTML, _SINGLE_FILE, _SCRAPBOOK, _COMMENT = range(len(_WORDS))
_TEXT = np.frombuffer(b"".join(_WORDS), np.uint8)
_STARTS = np.cumsum([0, *map(len, _WORDS)])
_TAB, _CR, _SPACE, _CLOSE, _A, _Z, _D = b"\t\r >AZd"


@loop_kernel
def keep_usual(data: Bytes, offsets: Int64s, usual: Bools) -> None:
    """Clears `usual` for each file but the documents with no note of where they were saved from.

    Such a note would come before, in or straight after the `html` tag.
    """
    for file in range(len(usual)):
        end = offsets[file + 1]
        at = _past_space(data, offsets[file], end)
        if _has(data, at, end, _DOCTYPE):
            while at < end and data[at] != _CLOSE:
                at += 1
            at = _past_space(data, at + 1, end)
        is_usual = usual[file] and _has(data, at, end, _HTML)
        at += _STARTS[_HTML + 1] - _STARTS[_HTML]
        is_usual = is_usual and at < end and (data[at] == _CLOSE or _past_space(data, at, end) > at)
        while is_usual and at < end and data[at] != _CLOSE:
            if data[at] | 32 == _D:
                is_usual = not (_has(data, at, end, _SINGLE_FILE) or _has(data, at, end, _SCRAPBOOK))
            at += 1
        usual[file] = is_usual and at < end and not _has(data, _past_space(data, at + 1, end), end, _COMMENT)


@loop
def _past_space(data: Bytes, at: int, end: int) -> int:
    while at < end and (data[at] == _SPACE or _TAB <= data[at] <= _CR):
        at += 1
    return at


@loop
def _has(data: Bytes, at: int, end: int, word: int) -> bool:
    """Whether one of `_WORDS` is at `at`, in any case."""
    for place in range(_STARTS[word], _STARTS[word + 1]):
        if at >= end or data[at] + 32 * (_A <= data[at] <= _Z) != _TEXT[place]:
            return False
        at += 1
    return True
