import bz2
import csv
import json
import random
import zlib

import numpy as np
import pytest

from pagekin.cli.main import main
from pagekin.engine.measures.compressors import COMPRESSORS
from pagekin.engine.measures.ncd import NcdScorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options


def noise(size, seed=0):
    return random.Random(seed).randbytes(size // 2).hex().encode()


def scorer(contents, **options):
    return NcdScorer(contents, [f"page{i}" for i in range(len(contents))], Options(measure="ncd", **options))


def scores(contents, **options):
    pages = np.arange(len(contents), dtype=np.int32)
    return scorer(contents, **options).block(pages, pages)


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.parametrize(("name", "compress"), [("zlib", zlib.compress), ("bzip2", bz2.compress)])
def test_scores_follow_the_definition(name, compress, jobs):
    def score(x, y):
        cx, cy = len(compress(x)), len(compress(y))
        orders = [(len(compress(both)) - min(cx, cy)) / max(cx, cy) for both in (x + y, y + x)]
        return min(1, max(0, 1 - sum(orders) / 2))

    chance, parts = random.Random(1), [noise(200, seed) for seed in range(8)]
    contents = [b"".join(chance.choices(parts, k=chance.randrange(1, 7))) for _ in range(7)]
    contents += [b"", contents[2], b"a"]
    expected = [[score(x, y) for y in contents] for x in contents]
    assert scores(contents, compressor=name, jobs=jobs) == pytest.approx(np.array(expected), abs=1e-12)


@pytest.mark.parametrize(("name", "size"), [("zstd", 78_000), ("lzma", 78_000), ("zstd", 5_000_000)])
def test_the_window_spans_both_inputs(name, size, caplog):
    matrix = scores([noise(size), noise(1000, 1)], compressor=name)
    assert matrix[0, 0] > 0.9
    assert matrix[0, 1] == matrix[1, 0] < 0.1
    assert not caplog.text


def test_a_short_window_is_warned_of(caplog):
    scorer([noise(16_000)] * 2, compressor="zlib")
    assert not caplog.text
    assert scores([noise(78_000), b"<p>"], compressor="zlib")[0, 0] < 0.1
    assert "window of zlib is 32.0 KiB" in caplog.text
    assert "1 of 2 pages" in caplog.text


def test_a_score_does_not_depend_on_other_pages():
    pair = [noise(3000) + noise(500, 1), noise(3000) + noise(900, 2)]
    assert scores(pair)[0, 1] == scores([noise(300_000, 3), *pair], jobs=1)[1, 2]


def test_nothing_is_compressed_twice(monkeypatch):
    seen = []
    counting = COMPRESSORS["zstd"]._replace(size=lambda data: seen.append(data) or len(data))
    monkeypatch.setitem(COMPRESSORS, "zstd", counting)
    scores([b"a", b"b", b"a"])
    assert sorted(seen) == [b"a", b"aa", b"ab", b"b", b"ba", b"bb"]


def test_memory_limits_the_threads_and_names_a_page_that_cannot_fit():
    contents = [b"<p>", noise(100_000)]
    assert scorer(contents, memory="1M", jobs=4).jobs == 1
    with pytest.raises(PagekinError, match="a pair with page1"):
        scorer(contents, memory="100K")


def test_no_pairs_give_no_scores():
    none = np.empty(0, np.int32)
    assert scorer([]).pairs(none, none).shape == scorer([b"a"]).pairs(none, none).shape == (0,)


@pytest.mark.parametrize(("content", "clusters"), [("html", "0011"), ("text", "0101")])
def test_cluster_reads_markup_or_text(tmp_path, content, clusters):
    pages = [
        f"<script>{noise(9000, template).decode()}</script><p>{noise(900, 9 + words).decode()}</p>"
        for template in range(2)
        for words in range(2)
    ]
    crawl, out = tmp_path / "crawl.jsonl", tmp_path / "out.csv"
    crawl.write_text("\n".join(json.dumps({"html": page}) for page in pages))
    assert main(["cluster", str(crawl), "--measure", "ncd", "--as", content, "-o", str(out)]) == 0
    assert "".join(row["cluster"] for row in csv.DictReader(out.read_text().splitlines())) == clusters
