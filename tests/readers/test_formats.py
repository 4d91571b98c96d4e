"""What must hold in every format."""

import io
import random
import sys
from functools import cache

import pytest

from pagekin.engine.settings.errors import PagekinError
from tests.readers.crawls import WRITERS, make_pages, read, save

PAGES = make_pages(24)
MARKUP = [page["html"] for page in PAGES]
pytestmark = [pytest.mark.usefixtures("small_batches"), pytest.mark.parametrize("name", WRITERS)]


@cache
def content_of(name):
    content = WRITERS[name](PAGES)
    return content.encode() if isinstance(content, str) else content


@pytest.mark.parametrize("jobs", [1, 3])
def test_the_same_pages_come_out(tmp_path, name, jobs):
    rows = read(save(tmp_path, name, content_of(name)), jobs=jobs)
    assert rows.column("status") == ["ok"] * len(PAGES)
    assert rows.column("html") == MARKUP
    if not name.endswith((".zip", ".tar", ".tar.gz")):
        assert rows.column("url") == [page["url"] for page in PAGES]
    if not any(part in name for part in ("katana", ".arc", ".har", "burp")):
        assert rows.column("id") == [page["id"] for page in PAGES]


def test_the_format_is_found_without_a_name(tmp_path, monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content_of(name))))
    assert read("-").column("html") == MARKUP
    save(tmp_path, "download", content_of(name))
    assert read(tmp_path).column("html") == MARKUP


def test_a_cut_off_file_keeps_its_whole_pages_and_says_so(tmp_path, name, caplog):
    content = content_of(name)
    rows = read(save(tmp_path, name, content[: len(content) * 2 // 3]))
    good = [row.html for row in rows if row.status == "ok"]
    assert len(set(good)) == len(good) and set(good) < set(MARKUP)
    assert "truncated" in rows.column("status")
    assert name in caplog.text
    # These have one block or an index at the end, so a cut takes everything with it.
    assert good or name.endswith((".parquet", ".bz2", "a.jsonl.zst", "nested.tar", ".zip", ".wacz"))


def test_damage_is_never_a_crash_or_a_hang(tmp_path, name):
    chance = random.Random(name)
    for _ in range(3):
        content = bytearray(content_of(name))
        for _ in range(3):
            at = chance.randrange(len(content))
            content[at : at + chance.randrange(9)] = chance.randbytes(chance.randrange(9))
        try:
            rows = read(save(tmp_path, name, content))
        except PagekinError:
            continue
        assert all(row.status == "ok" or not row.html for row in rows)
        assert rows or rows.skipped


def test_an_oversized_page_gets_a_status(tmp_path, name):
    rows = read(save(tmp_path, name, content_of(name)), max_page_size=10_000)
    expected = [html if len(html.encode()) <= 10_000 else "" for html in MARKUP]
    assert "" in expected and rows.column("html") == expected
    assert rows.column("status") == ["ok" if html else "too_large" for html in expected]
