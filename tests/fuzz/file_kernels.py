"""Fuzzes the kernels that look at a file's raw bytes: `python -m tests.fuzz.file_kernels`.

An input is a valid sample with edits, as no branch of a compiled kernel guides the fuzzer.
"""

import gzip
import json

import numpy as np
import zstandard

from tests.fuzz.edits import Choices, edited_bytes
from tests.fuzz.running import check_bounds, fuzz

SEEDS = [
    "aé导😀\ud7ff\U0010ffff".encode() * 12,
    b"<!DOCTYPE html>\n<html lang=de data-sfz> <!-- saved -->",
    rb'{"a": [1, {"b": "\"}"}], "c\\": null}',
    gzip.compress(b"<p>", mtime=0) * 3,
    zstandard.compress(b"<p>" * 99) * 3,
]


def check(edits: bytes) -> None:
    choices = Choices(edits)
    data = choices.pick(SEEDS)
    while choices:
        data = edited_bytes(data, choices)
    array = np.frombuffer(data, np.uint8)
    check_text(data, array)
    check_page_start(data, array)
    check_top_keys(data, array)
    check_members(data)


def check_text(data, array):
    from pagekin.kernels.cpu.utf8 import OTHER, classify_text

    starts = np.arange(min(len(data), 5))
    classify_text(array, starts, np.full(len(starts), len(data)), kinds := np.empty(len(starts), np.uint8))
    for start, kind in enumerate(kinds):
        text = data[start:]
        is_wide = text.isascii() and (0 in text or 27 in text)
        assert (kind == OTHER) == (is_wide or text.decode(errors="ignore").encode() != text)


def check_page_start(data, array):
    from pagekin.kernels.cpu.page_starts import keep_usual
    from tests.kernels.test_file_kernels import USUAL

    keep_usual(array.copy(), np.array([0, len(data)]), usual := np.ones(1, bool))
    assert usual[0] == bool(USUAL.match(data))


def check_top_keys(data, array):
    from pagekin.kernels.cpu.json_arrays import find_top_keys

    count = find_top_keys(array, keys := np.empty((len(data), 2), np.int64))
    try:
        whole = json.loads(data.decode(), object_pairs_hook=tuple)
    except ValueError:
        return
    found = [json.loads(f'"{data[start:stop].decode()}"') for start, stop in keys[: max(count, 0)]]
    assert (count, found) == ((len(whole), [key for key, _ in whole]) if type(whole) is tuple else (-1, []))


def check_members(data):
    """A whole member is found, whatever comes before and after it."""
    from pagekin.kernels.cpu.warc_members import SLACK, find_members

    for is_zstd, member in enumerate((gzip.compress(data, mtime=0), zstandard.compress(data))):
        stretch = data + member + data
        packed = np.frombuffer(stretch + b"\xff" * SLACK, np.uint8).copy()
        count = find_members(
            packed, len(stretch), bool(is_zstd), rows := np.empty((len(stretch), 2), np.int64)
        )
        assert len(data) in rows[:count, 0]
        assert (np.diff(rows[: count + 1, 0]) > 0).all()


if __name__ == "__main__":
    check_bounds()
    fuzz(check, [], [bytes([seed]) for seed in range(len(SEEDS))], 16)
