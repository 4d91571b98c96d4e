"""Folders, archives of files, and MHTML."""

import gzip
import os
import pickle
import zipfile

import pytest

from pagekin.engine.readers.pipeline import list_sources
from pagekin.engine.settings.errors import UsageError
from tests.readers.crawls import json_lines, read, save, tarred, zipped

PAGE = "<!DOCTYPE html><html><p>é"
PAGES = {
    "Saved.htm": "<!-- saved from url=(0020)https://example.com/ -->\n" + PAGE,
    "a/b.html": "<p>",
    "a.html": "",
    "example.com/about": PAGE,
    "example.com/item.php?id=1&f=a.css": PAGE,
    "example.com/report.csv?view=html": PAGE,
    "example.com/three.js": PAGE,
    "packed.html.gz": gzip.compress(PAGE.encode()),
    "страница.html": PAGE,
}
ASSETS = {
    "._a.html": b"\0\5\x16\7\0\2",
    "Saved_files/app.js": "document.write('<html><body>')",
    "Saved_files/font": b"wOF2\0\0",
    "Saved_files/logo.png": b"\x89PNG\r\n",
    "Saved_files/logo.svg": "<svg><a>",
    "Saved_files/style.css?v=2": "a{}",
    "clusters.csv": "id,url,cluster\n1,u,0\n",
    "feed": "<?xml version='1.0'?><rss><title>",
    "load.php?modules=site": "html,body,div{margin:0}\na,b,c{}\n",
    "wp-json/oembed?url=x": '{"type": "rich", "html": "<blockquote>"}',
    "manifest.json": '{"name": "x"}',
    "robots.txt": "User-agent: *",
}


@pytest.mark.parametrize("kind", ["folder", "zip", "tar"])
def test_pages_are_told_from_assets(tmp_path, kind):
    files = PAGES | ASSETS
    if kind == "folder":
        for name, content in files.items():
            save(tmp_path, name, content)
    path = tmp_path if kind == "folder" else save(tmp_path, "a", (zipped if kind == "zip" else tarred)(files))
    rows = read(path, ["host"])
    assert rows.column("id") == list(PAGES)
    assert rows.skipped.total() == len(ASSETS)
    assert rows[0].url == "https://example.com/" and rows[3].fields == {"host": "example.com"}
    assert rows[-2].html == PAGE


def test_a_file_for_each_record(tmp_path, caplog):
    for number in range(30):
        save(
            tmp_path, f"{number:02}.json", json_lines([{"n": number, "html": PAGE if number != 7 else None}])
        )
    rows = read(tmp_path, ["n", "file"])
    assert rows.column("n") == list(range(30)) and rows[3].fields["file"] == str(tmp_path / "03.json")
    assert caplog.messages == [f"{tmp_path / '07.json'}, record 1: no_body (its markup is null)"]


def test_links_neither_loop_nor_repeat_pages(tmp_path):
    save(tmp_path, "site/z/a.html", PAGE)
    save(tmp_path, "outside/b.html", PAGE)
    links = {"site/z/up": "..", "site/top": "..", "site/alias": "z", "site/out": "../outside"}
    for name, target in (
        links | {"outside/back": "../site", "site/gone.html": "no", "site/x.png": "no"}
    ).items():
        (tmp_path / name).symlink_to(target)
    os.mkfifo(tmp_path / "site/pipe")
    rows = read(tmp_path / "site")
    expected = [("gone.html", "unreadable"), ("out/b.html", "ok"), ("z/a.html", "ok")]
    assert [(row.id, row.status) for row in rows] == expected


def test_a_name_that_is_not_utf8_gives_an_id_that_is(tmp_path):
    save(tmp_path, os.fsdecode(b"caf\xe9.html"), PAGE)
    assert read(tmp_path).column("id") == ["caf\\xe9.html"]


def test_sources_read_alone_give_the_same_rows(tmp_path):
    for name, content in (PAGES | ASSETS | {"m/a.jsonl": json_lines([{"html": PAGE}] * 2)}).items():
        save(tmp_path, name, content)
    sources = pickle.loads(pickle.dumps(list_sources(tmp_path)))
    whole = read(tmp_path)
    assert [row for source in sources for row in read(source)] == whole
    assert "m/a.jsonl:2" in whole.column("id")
    assert [source.size for source in sources] == [os.path.getsize(source.path) for source in sources]


@pytest.mark.parametrize("count", [4, 40])
def test_a_file_that_changed_since_the_listing_is_read_whole(tmp_path, count):
    paths = [save(tmp_path, f"é{number:02}.html", PAGE) for number in range(count)]
    sources = list_sources(tmp_path)
    paths[0].write_text(PAGE * 2, encoding="utf-8")
    paths[2].unlink()
    assert read(sources).column("html") == [PAGE * 2, PAGE, "", *[PAGE] * (count - 3)]


def test_patterns_and_urls(tmp_path):
    fsspec = pytest.importorskip("fsspec")
    paths = [save(tmp_path, name, PAGE) for name in ("a/1.html", "b/[2].html")]
    assert read(f"{tmp_path}/**/*.html").column("id") == list(map(str, paths))
    assert read(str(paths[1])).column("html") == [PAGE]
    assert read(tmp_path.as_uri()) == read(tmp_path)
    folder = f"memory://{tmp_path.name}"
    fsspec.filesystem("memory").pipe(f"{folder}/x/a.jsonl", json_lines([{"html": PAGE}]))
    assert read(folder) == [("x/a.jsonl:1", None, "ok", PAGE, {})]
    assert read(f"{folder}/*/*.jsonl").column("html") == [PAGE]


def test_wrong_inputs_say_what_to_do(tmp_path):
    save(tmp_path, "crawl/stored/pagekin-corpus.json", "{}")
    wrong = {
        "https://example.com/": "pagekin fetch",
        f"{tmp_path}/*.warc": "No such file",
        tmp_path / "crawl": "stored corpus",
        save(tmp_path, "a.xlsx", zipped({"xl/workbook.xml": ""})): "save its pages as CSV",
        3: "not int",
    }
    for given, message in wrong.items():
        with pytest.raises(UsageError, match=message):
            read(given)


def test_bombs_are_refused(tmp_path):
    bomb, nested = "<p>" + " " * (4 << 20), PAGE.encode()
    for _ in range(12):
        nested = gzip.compress(nested)
    save(tmp_path, "a.zip", zipped({"a.html": bomb, "b.html": PAGE}))
    save(tmp_path, "b.html.gz", gzip.compress(bomb.encode()))
    save(tmp_path, "c.gz", nested)
    rows = read(tmp_path, max_page_size="1M")
    assert rows.column("status") == ["too_large", "ok", "too_large", "unreadable"]
    assert rows.column("id")[:2] == ["a.zip/a.html", "a.zip/b.html"]


@pytest.mark.parametrize(
    ("field", "change", "status"),
    [
        (8, 1, "unreadable"),  # Encrypted.
        (16, 1, "damaged"),  # The checksum.
        (20, 40, "damaged"),  # The packed size, which now reaches into the next member.
        (20, -4, "damaged"),
        (24, -1, "damaged"),  # The size.
        (42, 1, "damaged"),  # The offset.
    ],
)
def test_a_deflated_member_that_belies_the_directory_costs_only_itself(tmp_path, field, change, status):
    content = bytearray(zipped({"a.html": "<p>first" * 9, "b.html": "<p>second"}, zipfile.ZIP_DEFLATED))
    place = content.index(b"PK\x01\x02") + field
    content[place] = (content[place] + change) % 256
    assert read(save(tmp_path, "a.zip", bytes(content))).column("status") == [status, "ok"]


def test_a_zip_member_with_a_wrong_checksum(tmp_path):
    content = zipped({"a.html": "<p>first", "b.html": "<p>second"}, zipfile.ZIP_STORED)
    assert read(save(tmp_path, "a.zip", content.replace(b"first", b"worst"))).column("status") == [
        "damaged",
        "ok",
    ]


MHTML = """From: <Saved by Blink>
MIME-Version: 1.0
Content-Type: multipart/related;
\ttype="text/html";
\tboundary="B"

--B
Content-Type: text/html; charset=windows-1251
Content-Transfer-Encoding: quoted-printable
Content-Location: https://example.com/

<html><p class=3D"=EC=E5=
=ED=FE">
--B
Content-Type: text/html

<p>a frame
--B
Content-Type: text/css

a{}
--B--
""".replace("\n", "\r\n")


def test_mhtml_is_its_root_part(tmp_path):
    save(tmp_path, "a", MHTML)
    rows = read(tmp_path)
    assert rows == [("a", "https://example.com/", "ok", '<html><p class="меню">', {})]
    assert rows.skipped == {"frame": 1, "not_html": 1}
    assert read(save(tmp_path, "a.mht", MHTML[: MHTML.index("=ED")])).column("status") == ["truncated"]


def test_a_large_folder_is_listed_as_a_small_one_is(tmp_path, monkeypatch):
    from pagekin.engine.files.output import earlier_results
    from pagekin.engine.readers import sources

    (folder := tmp_path / "site").mkdir()
    for name in (*(f"{number}.html" for number in range(40)), "é.html", ".a.html", "1.html.orig", "out.csv"):
        (folder / name).write_text("<p>" * len(name))
    os.utime(folder / "2.html", ns=(0, -1_500_000_001))
    (folder / "inner").mkdir()
    (folder / "inner" / "a.html").touch()
    (tmp_path / "outside.html").write_text("<p>")
    for name, target in {"again.html": "3.html", "lost.html": "none", "far.html": "../outside.html"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    with earlier_results([folder / "out.csv"]):
        in_bulk = sources.list_sources(folder)
        monkeypatch.setattr(sources, "_MANY_FILES", 1000)
        assert in_bulk == sources.list_sources(folder) and len(in_bulk) == 45
