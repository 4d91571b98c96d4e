import gzip
import json
from contextlib import closing

import numpy as np
import pytest

from pagekin.engine.extraction import crawl as crawling
from pagekin.engine.extraction.crawl import Crawl
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import Inputs, load_corpus

PAGES = [f'<html><body><p class="n{number}">{f"Grüße {number}, " * 900}\n</p></body>' for number in range(10)]


def write_lines(path, encoding="utf-8", end="\n", **dumping):
    records = [
        {"note": "<long> " * 99, "html": page, "url": f"http://a.example/{page[24]}"} for page in PAGES
    ]
    records[3]["html"] = "<p>Too short to be lifted"
    records[4]["html"] = "\ufeff" + records[4]["html"]
    lines = [json.dumps(record, **dumping) for record in records]
    lines[6:6] = ["", "not JSON", '{"html": "<p>cut off' + lines[0]]
    path.write_bytes(end.join(lines).encode(encoding))
    return path


def write_folder(folder):
    folder.mkdir()
    for number, page in enumerate(PAGES):
        (folder / f"{number}.html").write_text(page, {2: "utf-8-sig", 5: "cp1252"}.get(number, "utf-8"))
    (folder / "packed.html.gz").write_bytes(gzip.compress(PAGES[0].encode()))
    (folder / "empty.html").touch()
    write_lines(folder / "lines.jsonl")
    return folder


def write_packed(path):
    path.write_bytes(gzip.compress(write_lines(path).read_bytes()))
    return path


def opened(path, jobs=1):
    return closing(Crawl(Inputs([path]), ("layout",), Options(jobs=jobs)))


@pytest.mark.parametrize("uncompressed", [1 << 30, -1])
@pytest.mark.parametrize(
    "write",
    [
        write_lines,
        lambda path: write_lines(path, "utf-8-sig", "\r\n", ensure_ascii=False),
        lambda path: write_lines(path, "utf-16"),
        write_packed,
        write_folder,
    ],
)
def test_pages_come_back_as_they_were_first_read(tmp_path, monkeypatch, write, uncompressed):
    monkeypatch.setattr(crawling, "UNCOMPRESSED_BYTES", uncompressed)
    path = write(tmp_path / "crawl.jsonl")
    first = load_corpus([path], ("html",), Options()).ragged("html")
    for jobs in (1, 2):
        with opened(path, jobs) as crawl:
            rows = np.arange(len(crawl.sizes))[::-1]
            assert crawl.pages(rows) == [first.row(row).tobytes() for row in rows]
            assert crawl.sizes.tolist() == np.diff(first.offsets).tolist()


def test_the_pages_of_plain_files_are_not_copied(tmp_path):
    for path in (write_lines(tmp_path / "crawl.jsonl"), write_folder(tmp_path / "pages")):
        with opened(path) as crawl:
            assert crawl._length < crawl.sizes.sum() / 3


def test_a_file_may_grow_but_not_change(tmp_path):
    path = write_lines(tmp_path / "crawl.jsonl")
    with opened(path) as crawl:
        path.write_text(path.read_text() + "\n{}")
        assert crawl.pages(np.array([1])) == [PAGES[1].encode()]
        path.write_text(path.read_text().replace("n1", "n2"))
        with pytest.raises(PagekinError, match=r"crawl\.jsonl changed"):
            crawl.pages(np.array([1]))
        path.unlink()
        with pytest.raises(PagekinError, match="a second time"):
            crawl.pages(np.array([1]))
