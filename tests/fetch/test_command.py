import csv
import gzip
import io

import fastwarc.warc
import openpyxl
import pandas as pd
import pytest
import warcio.archiveiterator

from pagekin.cli.main import main
from pagekin.engine.fetch.site_list import addresses_in
from tests.fetch.servers import page, reply

HOME = '<meta charset="cp1251"><p>Дом</p><a href="/packed">a</a><a href="/chunked">b</a>'.encode("cp1251")
BODIES = {"/": HOME, "/packed": b"<p>packed</p>", "/chunked": b"<p>in chunks</p>"}


@pytest.fixture(params=["pages.warc", "pages.warc.gz"])
def saved(request, serve, tmp_path):
    chunks = b"3\r\n<p>\r\nd\r\nin chunks</p>\r\n0\r\n\r\n"
    site = serve(
        {
            "/": reply(HOME),
            "/packed": reply(gzip.compress(BODIES["/packed"]), Content_Encoding="gzip"),
            "/chunked": reply(chunks, Content_Length=None, Transfer_Encoding="chunked"),
        }
    )
    path = tmp_path / request.param
    assert main(["fetch", site.url, "--delay", "0", "-o", str(path)]) == 0
    return path, {site.url + name: body for name, body in BODIES.items()}


def test_warcio_reads_the_file_and_its_digests_hold(saved):
    path, expected = saved
    bodies, kinds = {}, []
    with open(path, "rb") as file:
        for record in warcio.archiveiterator.ArchiveIterator(file, check_digests="raise"):
            body = record.content_stream().read()
            assert record.digest_checker.passed
            kinds.append(record.rec_type)
            if record.rec_type == "response":
                bodies[record.rec_headers["WARC-Target-URI"]] = body
                assert record.http_headers["Content-Length"] == str(len(body))
    assert bodies == expected
    assert kinds == ["warcinfo", *["response", "request"] * 3]


def test_fastwarc_reads_the_file(saved):
    path, expected = saved
    with open(path, "rb") as file:
        responses = fastwarc.warc.WarcRecordType.response
        records = fastwarc.warc.ArchiveIterator(file, record_types=responses, verify_digests=True)
        assert {r.headers["WARC-Target-URI"]: r.reader.read() for r in records} == expected


@pytest.mark.parametrize("name", ["sites.txt", "sites.csv", "sites.xlsx"])
def test_sites_come_from_a_list(serve, dead_site, tmp_path, capsys, name):
    site, path = serve({"/": page()}), tmp_path / name
    rows = [("Name", "Website"), ("Dead", dead_site), ("Live", site.url)]
    if name.endswith(".xlsx"):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    else:
        lines = map(";".join, rows) if name.endswith(".csv") else (dead_site, "", site.url)
        path.write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert main(["fetch", str(path), "--delay", "0", "-o", str(tmp_path / "out.warc")]) == 0
    out, err = capsys.readouterr()
    assert [(row["site"], row["pages"]) for row in csv.DictReader(io.StringIO(out))] == [
        *((dead_site, "0"), (site.url, "1"))
    ]
    assert "from 1 of 2 sites" in err


def test_sites_come_from_python_objects():
    table = pd.DataFrame({"home": ["a.test", None], "mirror": ["b.test", "c.test"]})
    assert addresses_in(table, "mirror") == addresses_in(table["mirror"]) == ["b.test", "c.test"]
    assert (
        addresses_in(table, "home") == addresses_in("a.test") == addresses_in(["a.test", None]) == ["a.test"]
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.csv"], "there is no file missing.csv"),
        (["."], "is a folder"),
        (["--pages", "0"], "pages must be"),
        (["--delay", "nan"], "delay must be"),
        (["--timeout", "0"], "timeout must be"),
        (["--user-agent", "a\nb"], "user_agent must be"),
        (["-o", "out.csv"], "must end in .warc"),
        (["-o", "nowhere/out.warc"], "there is no folder"),
        (["--table", "table.doc"], "must end in"),
    ],
)
def test_a_wrong_call_makes_no_request(serve, tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    site = serve({"/": page()})
    assert main(["fetch", "-o", "out.warc", site.url, *words]) == 2
    assert message in capsys.readouterr().err
    assert site.paths == []
