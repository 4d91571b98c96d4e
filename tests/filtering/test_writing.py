"""What `filter` writes, read back by other libraries."""

import gzip
import io
import json
import os
import subprocess
import sys
import threading

import pandas as pd
import pyarrow.parquet as pq
import pytest
from warcio.archiveiterator import ArchiveIterator

import pagekin
from pagekin import PagekinError, UsageError
from pagekin.engine.api import filter as filter_api
from tests.readers.crawls import WRITERS, http, json_lines, make_pages, parquet, read, record, save
from tests.templates.crawls import CRAWL, example_pages

PAGES = make_pages(6)


def warc_in(path):
    with open(path, "rb") as file:
        records = ArchiveIterator(file, check_digests="raise")
        return [(r.rec_headers, r.http_headers, r.content_stream().read()) for r in records]


def lines_in(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_comes_back_in_every_output(tmp_path, name):
    source = save(tmp_path, name, WRITERS[name](PAGES))
    before = read(source)
    for output in ("o.warc.gz", "o.jsonl", "o.parquet"):
        assert pagekin.filter(source, tmp_path / output, backend="cpu").kept == len(PAGES)
        after = read(tmp_path / output)
        assert after.column("html") == before.column("html")
        if "warc" not in output or before[0].url:
            assert after.column("url") == before.column("url")
        if "warc" not in output:
            assert after.column("id") == before.column("id")


@pytest.mark.parametrize("name", ["o.warc", "o.jsonl.gz", "o.jsonl.zst", "O.NDJSON"])
def test_other_outputs(tmp_path, name):
    pagekin.filter(PAGES, tmp_path / name)
    assert read(tmp_path / name).column("html") == [page["html"] for page in PAGES]


def test_warc_records_are_copied_byte_for_byte(tmp_path):
    body = gzip.compress("<p>Привет</p>".encode("cp1251"))
    chunked = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    headers = "Content-Encoding: gzip", "Transfer-Encoding: chunked"
    pages = [
        record(http(chunked, *headers, content_type="text/html; charset=cp1251"), "X-Own: 1", id="<urn:x:1>"),
        record(b"<h1>a file</h1>", kind="resource", id="<urn:x:2>", content_type="text/html"),
    ]
    image = record(http(b"GIF89a", content_type="image/gif"))
    source = save(tmp_path, "a.warc.gz", b"".join(map(gzip.compress, [pages[0], image, pages[1]])))
    pagekin.filter(source, tmp_path / "o.warc.gz")
    assert gzip.decompress((tmp_path / "o.warc.gz").read_bytes()).endswith(b"\r\n\r\n" + b"".join(pages))
    assert [fields["WARC-Type"] for fields, _, _ in warc_in(tmp_path / "o.warc.gz")] == [
        "warcinfo",
        "response",
        "resource",
    ]


def test_a_revisit_gets_its_markup_as_its_original_may_be_dropped(tmp_path):
    first = record(http("<p>same</p>"), id="<urn:x:1>")
    again = record(
        http(""), "WARC-Refers-To: <urn:x:1>", kind="revisit", id="<urn:x:2>", url="http://b.test/"
    )
    pagekin.filter(save(tmp_path, "a.warc", first + again), tmp_path / "o.warc")
    fields, _, body = warc_in(tmp_path / "o.warc")[-1]
    assert (fields["WARC-Type"], fields["WARC-Record-ID"], body) == ("response", "<urn:x:2>", b"<p>same</p>")


def test_made_records_are_valid_whatever_the_id_and_url(tmp_path):
    pages = [
        {"id": "a\r\nWARC-Type: x", "url": "https://a.test/\r\n\r\né", "html": "<p>é", "status": 404},
        {"id": "no url", "html": "<meta charset=gbk><p>导航"},
    ]
    pagekin.filter(pages, tmp_path / "o.warc.gz")
    _, (first, reply, body), (second, _, _) = warc_in(tmp_path / "o.warc.gz")
    assert (first["Page-ID"], reply.get_statuscode(), body) == ("a%0D%0AWARC-Type: x", "404", "<p>é".encode())
    assert second["WARC-Target-URI"] == "urn:pagekin:no%20url"
    assert read(tmp_path / "o.warc.gz").column("html") == [page["html"] for page in pages]


def test_records_keep_all_their_fields(tmp_path):
    records = [
        {"id": 1, "link": "https://a.test/", "body": "<p>" + "long " * 99, "meta": {"tags": ["x" * 300]}},
        {"id": 2, "link": None, "body": "<p>b", "big": 10**30},
    ]
    pagekin.filter(save(tmp_path, "a.jsonl", json_lines(records)), tmp_path / "o.jsonl")
    assert lines_in(tmp_path / "o.jsonl") == records


def test_parquet_gets_the_columns_of_all_its_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr("pagekin.engine.filtering.writing.ROW_GROUP_BYTES", 1)
    pagekin.filter([{"id": "a", "html": "<p>"}, {"id": "b", "html": "<p>", "n": 3}], tmp_path / "o.parquet")
    assert pq.read_table(tmp_path / "o.parquet").to_pydict() == {
        "id": ["a", "b"],
        "html": ["<p>", "<p>"],
        "n": [None, 3],
    }


def test_bytes_in_json(tmp_path):
    records = [{"id": "a", "html": "<meta charset=cp1251><p>Я".encode("cp1251"), "icon": b"\xff"}]
    pagekin.filter(save(tmp_path, "a.parquet", parquet(records)), tmp_path / "o.jsonl")
    assert lines_in(tmp_path / "o.jsonl") == [
        {"id": "a", "html": "<meta charset=cp1251><p>Я", "icon": "/w=="}
    ]


def test_inputs_that_can_be_read_only_once(tmp_path):
    pagekin.filter(iter(PAGES), tmp_path / "a.jsonl")
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[json_lines(PAGES)], daemon=True).start()
    pagekin.filter(pipe, tmp_path / "b.jsonl")
    assert lines_in(tmp_path / "a.jsonl") == lines_in(tmp_path / "b.jsonl") == PAGES


def test_from_standard_input_to_standard_output():
    command = [sys.executable, "-m", "pagekin", "filter", "-", "-o", "-", "--backend", "cpu"]
    done = subprocess.run(command, input=CRAWL.read_bytes(), capture_output=True, check=True)
    assert list(map(json.loads, io.BytesIO(done.stdout))) == example_pages()


def test_a_frame_keeps_its_index_and_columns(tmp_path):
    frame = pd.DataFrame(PAGES, index=range(10, 16)).assign(n=range(6))
    assert pagekin.filter(frame, tmp_path / "o.parquet").pages.index.equals(frame.index)
    assert pd.read_parquet(tmp_path / "o.parquet").equals(frame.reset_index(drop=True))


def test_an_input_that_changes_meanwhile_writes_nothing(tmp_path, monkeypatch):
    source, write = save(tmp_path, "a.jsonl", json_lines(PAGES)), filter_api.write_crawl

    def shorten(*arguments):
        source.write_bytes(json_lines(PAGES[:3]))
        return write(*arguments)

    monkeypatch.setattr(filter_api, "write_crawl", shorten)
    with pytest.raises(PagekinError, match="changed"):
        pagekin.filter(source, tmp_path / "o.jsonl")
    assert list(tmp_path.iterdir()) == [source]


def test_outputs_and_inputs_that_are_refused(tmp_path):
    pagekin.filter(PAGES, output := tmp_path / "o.jsonl")
    with pytest.raises(UsageError, match="holds pages"):
        pagekin.filter(PAGES[:1], output)
    assert pagekin.filter(output, output, replace=True).kept == len(lines_in(output)) == len(PAGES)
    with pytest.raises(UsageError, match=r"must end in one of \.warc\.gz"):
        pagekin.filter(PAGES, tmp_path / "o.csv")
    pagekin.encode(output, tmp_path / "corpus")
    with pytest.raises(UsageError, match="give the crawl"):
        pagekin.filter(tmp_path / "corpus", tmp_path / "p.jsonl")
