"""Fuzzes the files of URL and hub models: `python -m tests.fuzz.models`.

An input edits a valid model's header, arrays or bytes. The model is refused, or gives scores from 0 to 1.
"""

import json
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import pagekin
from tests.fuzz.edits import Choices, edited_arrays, edited_bytes, edited_json, zipped_arrays
from tests.fuzz.running import check_bounds, fuzz, scratch
from tests.hubs import pages
from tests.urls.made_urls import labelled

KINDS = ("linear", "ngram", "hubs")
URLS = [*(url for url, _ in labelled(6, seed=1)), "other.example/feed.xml"]
PAGES = [{"url": f"https://a.example/{n}", "html": (pages.hub, pages.article)[n % 2](n)} for n in range(6)]


@cache
def valid(kind: str) -> Path:
    if kind == "hubs":
        from pagekin.engine.hubs.model import SHIPPED

        return SHIPPED
    pagekin.urls.train(labelled(12), method=kind, output=(path := scratch() / "urls.model"))
    return path


def edited(path: Path, choices: Choices) -> bytes:
    with np.load(path) as file:
        arrays = dict(file)
    header, first = json.loads(arrays.pop("header").tobytes()), choices.below(8)
    if first == 1:
        return edited_bytes(path.read_bytes(), choices)
    while choices and first != 2:
        if choices.below(2):
            arrays = edited_arrays(arrays, choices)
        else:
            header = edited_json(header, choices)
    arrays = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays}
    return zipped_arrays(arrays, choices if first == 2 else None)


def check(data: bytes) -> None:
    choices = Choices(data)
    kind = choices.pick(KINDS)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.model")).write_bytes(edited(valid(kind), choices))
        try:
            if kind == "hubs":
                table = pagekin.hubs.detect(PAGES, model=path, jobs=1)
            else:
                table = pagekin.urls.classify(path, URLS)
                pagekin.urls.evaluate(labelled(6), model=path)
        except pagekin.PagekinError:
            assert len(data) > 1
            return
    assert table["score"][table["status"] == "ok"].between(0, 1).all()


if __name__ == "__main__":
    check_bounds()
    guides = ["files.container", "urls.model_file", "urls.model", "urls.labelling", "hubs.model"]
    fuzz(check, guides, [bytes([kind]) for kind in range(len(KINDS))], 16)
