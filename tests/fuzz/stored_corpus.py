"""Fuzzes the stored corpus: `python -m tests.fuzz.stored_corpus`.

An input edits the manifest, or a shard's index, columns or arrays, and the checksums are made right again.
Each use of the corpus gives a result or one of our errors.
"""

import json
import shutil
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

import pagekin
from tests.extraction.sites import article, listing, product, records
from tests.fuzz.edits import VALUES, Choices, edited_arrays, edited_json
from tests.fuzz.running import check_bounds, fuzz, scratch
from tests.store.crawls import write_lines

MANIFEST = "pagekin-corpus.json"
COLUMNS = ("id", "url", "status", "skipped", "http_status", "field:kind", "field:host")
TAGGED = ({"date": "x"}, {"decimal": "x"}, {"tuple": [1]}, {"dict": [[1, 2]]}, {"bytes": "ff"}, "ok")
PAGES = records([kind(number) for kind in (article, product, listing) for number in range(3)])
PAGES += records([{"html": "words"}])


@cache
def valid(shards: int) -> Path:
    folder = scratch()
    for part in range(shards):
        write_lines(folder / f"{part}.jsonl", [page | {"kind": "a"} for page in PAGES])
        features = ["vectors", "trees", "html", "text"]
        pagekin.encode(folder / f"{part}.jsonl", folder / "corpus", features=features, keep="kind", jobs=1)
    return folder / "corpus"


def blocks_of(content: bytes, shard: dict) -> dict:
    return {
        name: np.frombuffer(content[block["start"] : block["stop"]], block["type"]).reshape(block["shape"])
        for name, block in json.loads(content[shard["index"] :]).items()
    }


def laid_out(blocks: dict) -> tuple[bytes, dict]:
    content, index = b"pagekin shard\n", {}
    for name, array in blocks.items():
        content += bytes(-len(content) % 64)
        data = array.tobytes()
        index[name] = {"type": array.dtype.str, "shape": list(array.shape), "checksum": zlib.crc32(data)}
        index[name] |= {"start": len(content), "stop": len(content) + len(data)}
        content += data
    return content, index


def edit(folder: Path, choices: Choices) -> None:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    del manifest["checksum"]
    shard = manifest["parts"][-1]["shards"][0]
    blocks, kind = blocks_of((folder / shard["file"]).read_bytes(), shard), choices.below(8)
    if kind == 1:
        name = choices.pick(COLUMNS)
        column = edited_json(json.loads(blocks[name].tobytes()), choices, (*VALUES, *TAGGED))
        blocks[name] = np.frombuffer(json.dumps(column).encode(), np.uint8)
    while choices and kind > 4:
        blocks = edited_arrays(blocks, choices)
    content, index = laid_out(blocks)
    text = json.dumps(edited_json(index, choices) if kind == 2 else index).encode()
    (folder / shard["file"]).write_bytes(content + text)
    shard.update(index=len(content), size=len(content) + len(text), checksum=zlib.crc32(text))
    if kind in (3, 4) and isinstance(manifest := edited_json(manifest, choices), dict):
        manifest.pop("checksum", None)
    if isinstance(manifest, dict):
        values = json.dumps(manifest, sort_keys=True, separators=(",", ":"))
        manifest["checksum"] = zlib.crc32(values.encode())
    (folder / MANIFEST).write_text(json.dumps(manifest))


def describe(folder: Path) -> None:
    result = pagekin.cluster(folder, keep="kind", jobs=1)
    result.report(folder.parent / "report.html")
    result.save(folder.parent / "saved")
    pagekin.assign(folder.parent / "saved", folder, jobs=1)


def grow(folder: Path) -> None:
    repr(pagekin.encode(write_lines(folder.parent / "more.jsonl", PAGES[:1]), folder, jobs=1))


USES = (
    describe,
    grow,
    *(
        lambda folder, measure=measure: (
            pagekin.cluster(folder, measure=measure, group_by="site", jobs=1).pages
        )
        for measure in ("blend", "tree", "vector", "ncd")
    ),
    lambda folder: pagekin.neighbors([folder, PAGES[0]], top=2, jobs=1),
    lambda folder: pagekin.hubs.detect(folder, jobs=1),
    lambda folder: pagekin.extract(folder, jobs=1),
    lambda folder: pagekin.sites.depth(folder, content="text", jobs=1),
)


def check(data: bytes) -> None:
    choices = Choices(data)
    with tempfile.TemporaryDirectory() as parent:
        folder = shutil.copytree(valid(1 + choices.below(2)), Path(parent, "corpus"))
        use = choices.pick(USES)
        edit(folder, choices)
        with suppress(*[pagekin.PagekinError] * (len(data) > 2)):
            use(folder)


if __name__ == "__main__":
    check_bounds()
    names = ("manifest", "shard", "reading", "columns", "origins", "joining", "keeping", "loading")
    seeds = [bytes([shards, use]) for shards in range(2) for use in range(len(USES))]
    fuzz(check, [f"store.{name}" for name in names], seeds, 12)
