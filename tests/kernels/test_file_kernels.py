import gzip
import json
import random
import re

import numpy as np
import pytest
import zstandard

from pagekin.kernels.arrays import offsets_of
from pagekin.kernels.cpu.json_arrays import find_top_keys
from pagekin.kernels.cpu.page_starts import keep_usual
from pagekin.kernels.cpu.warc_members import SLACK, UNSTATED, find_members

USUAL = re.compile(
    rb"\s*+(?:<!doctype html[^>]*+>\s*+)?<html(?=[\s>])(?:(?!data-sfz|data-scrapbook)[^>])*+>(?!\s*+<!--)",
    re.I,
)


def test_usual_pages_are_those_with_no_room_for_a_note():
    rng = random.Random(0)
    choices = [
        ["", " \n", "x"],
        ["", "<!DOCTYPE html>", "<!doctype html PUBLIC 'a'>\r\n", "<!doctype html", "<!-- saved -->"],
        ["<html", "<HTML", "<htmlx", "<body"],
        ["", " lang=de", " DATA-sfz", " data-scrapbook-source=a", " data-sf"],
        [">", ">\n", ""],
        ["<!--", "<head>", "<!-"],
    ]
    files = [
        "".join(map(rng.choice, choices)).encode()[: rng.choice([99, 99, rng.randrange(40)])]
        for _ in range(5000)
    ]
    usual = np.ones(len(files), bool)
    keep_usual(
        np.frombuffer(b"".join(files), np.uint8).copy(), offsets_of(np.array(list(map(len, files)))), usual
    )
    assert usual.tolist() == [bool(USUAL.match(file)) for file in files]
    assert usual.sum() > 50


def top_keys(text, room=8):
    keys = np.empty((room, 2), np.int64)
    count = find_top_keys(np.frombuffer(text.encode(), np.uint8), keys)
    return None if count < 0 else [json.loads(f'"{text[start:stop]}"') for start, stop in keys[:count]]


def test_top_keys_are_an_objects_own():
    rng = random.Random(0)

    def value(depth, kind=None):
        kind = kind or rng.choice("sn" + "lo" * (depth < 3))
        if kind in "sn":
            return "".join(rng.choices('a"\\{}[],:', k=4)) if kind == "s" else 7
        values = [value(depth + 1) for _ in range(rng.randrange(4))]
        return values if kind == "l" else {value(0, "s"): each for each in values}

    for _ in range(500):
        text = json.dumps(whole := value(0, "o"), indent=rng.choice([None, 1]))
        assert top_keys(text + "\n") == list(whole)
        assert (
            top_keys(text + text)
            is top_keys(f"[{text}]")
            is top_keys(text[: rng.randrange(len(text))])
            is None
        )
    assert top_keys('{"a": 1, "b": 2}', room=1) is None


@pytest.mark.parametrize("codec", ["gzip", "zstd", "zstd without sizes"])
def test_members_are_found_with_the_sizes_that_they_state(codec):
    sizes, states = [0, 1, 255, 256, 300, 65791, 65792, 3 << 20], codec != "zstd without sizes"
    pack = gzip.compress if codec == "gzip" else zstandard.ZstdCompressor(write_content_size=states).compress
    parts = [pack(b"a" * size) for size in sizes]
    packed, members = (
        np.frombuffer(b"".join(parts) + parts[1] * SLACK, np.uint8).copy(),
        np.empty((9, 2), np.int64),
    )
    starts = offsets_of(np.array(list(map(len, parts))))
    assert find_members(packed, int(starts[-1]), codec != "gzip", members) == len(sizes)
    assert members[:, 0].tolist() == starts.tolist()
    assert members[:-1, 1].tolist() == (sizes if states else [UNSTATED] * len(sizes))
    assert find_members(packed, int(starts[-1]), codec != "gzip", members[:-1]) == -1
