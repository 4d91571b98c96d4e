"""No request's credentials reach what `filter` writes."""

import base64
import gzip
import json
import re

import pyarrow.parquet as pq
import pytest

import pagekin
from tests.filtering.test_writing import lines_in, warc_in
from tests.readers.crawls import har, har_entry, http, json_lines, parquet, read, record, save

URL, PAGE = "https://example.com/a", "<!DOCTYPE html><html><body><p>é</p></body></html>"
REQUEST = b"POST /a HTTP/1.1\r\nHost: example.com\r\nCookie: id=SECRET\r\nX-Own: SECRET\r\n\r\npass=SECRET\n"
RESPONSE = http(PAGE)
HEADERS = {"Cookie": "id=SECRET", "Authorization": "Bearer SECRET", "X-Api-Key": "SECRET"}
LISTED = [{"name": name, "value": value} for name, value in HEADERS.items()]
ENTRY = har_entry(URL, text=PAGE)
ENTRY["request"] |= {"headers": LISTED, "cookies": [{"name": "id", "value": "SECRET"}], "postData": "SECRET"}


def base(content):
    return base64.b64encode(content).decode()


def burp(request, response):
    item = f"<item><url>{URL}</url><request>{request}</request><response>{response}</response></item>"
    return f"<?xml version='1.0'?><items>{item}</items>"


RECORDS = {
    "katana": {
        "request": {"endpoint": URL, "raw": REQUEST.decode(), "headers": HEADERS, "body": "SECRET"},
        "response": {"body": PAGE},
    },
    "httpx": {
        "url": URL,
        "request": REQUEST.decode(),
        "response": RESPONSE.decode(),
        "chain": [{"request": REQUEST.decode(), "status_code": 301}],
    },
    "zap": {"url": URL, "requestHeader": "SECRET", "cookieParams": "SECRET", "responseBody": PAGE},
    "har entry": ENTRY,
    "flattened": {"request.url": URL, "request.headers.X-Own": "SECRET", "html": PAGE},
    "headers": {"url": URL, "html": PAGE, "headers": HEADERS, "meta": {"cookies": {"id": "SECRET"}}},
    "listed": {
        "url": URL,
        "html": PAGE,
        "headers": LISTED,
        "header_pairs": [list(each) for each in HEADERS.items()],
    },
    "headers as text": {"url": URL, "html": PAGE, "headers": json.dumps(HEADERS), "header": "Cookie: SECRET"},
    "any name": {"url": URL, "html": PAGE, "sent": base(REQUEST), "via": "https://me:SECRET@example.com/"},
    "exchange": {"response": (REQUEST + RESPONSE).decode()},
    "packed exchange": {"response": {"raw": base(gzip.compress(REQUEST + RESPONSE))}},
}
FILES = {
    **{name: {"a.jsonl": json_lines([fields])} for name, fields in RECORDS.items()},
    "burp": {"a.xml": burp(base(REQUEST), base(RESPONSE))},
    "burp as text": {"a.xml": burp(*(f"<![CDATA[{part.decode()}]]>" for part in (REQUEST, RESPONSE)))},
    "bytes": {"a.parquet": parquet([{"response": REQUEST + RESPONSE, "sent": REQUEST}])},
    "har": {"a.har": har([ENTRY])},
    "katana file": {"a.txt": URL.encode() + b"\n\n\n" + REQUEST + b"\n\n" + RESPONSE},
    "httpx file": {"a.txt": REQUEST + http("", status="301 Moved") + REQUEST + RESPONSE},
    "ffuf file": {"a": REQUEST + "\n---- ↑ Request ---- Response ↓ ----\n\n".encode() + RESPONSE},
    "zap file": {"a.txt": b"==== 1 ==========\n" + REQUEST + RESPONSE},
    "warc": {"a.warc": record(REQUEST, kind="request", url=URL) + record(RESPONSE, url=URL)},
    "scrapy": {
        "s/ab/meta": repr({"url": URL, "status": 200}),
        "s/ab/request_headers": "Cookie: SECRET",
        "s/ab/request_body": "<html>SECRET",
        "s/ab/response_headers": "Content-Type: text/html",
        "s/ab/response_body": PAGE,
    },
}


def with_base64_undone(text):
    hidden = [base64.b64decode(run[: len(run) // 4 * 4]) for run in re.findall(r"[A-Za-z0-9+/]{40,}", text)]
    assert not any(part.startswith(b"\x1f\x8b") for part in hidden)
    return text + repr(hidden)


@pytest.mark.parametrize("name", FILES)
def test_the_page_is_written_and_its_request_is_not(tmp_path, name):
    for path, content in FILES[name].items():
        save(tmp_path, f"crawl/{path}", content)
    for output in (tmp_path / "o.jsonl", tmp_path / "o.parquet", tmp_path / "o.warc"):
        pagekin.filter(tmp_path / "crawl", output, backend="cpu")
        text = repr(pq.read_table(output).to_pylist()) if output.suffix == ".parquet" else output.read_text()
        assert "SECRET" not in with_base64_undone(text)
        assert [(row.url, row.html) for row in read(output)] == [(URL, PAGE)]


def test_keep_names_a_field_that_stays(tmp_path, caplog):
    caplog.set_level("INFO")
    pagekin.filter([RECORDS["katana"]], tmp_path / "a.jsonl", keep=["request.headers"])
    assert lines_in(tmp_path / "a.jsonl")[0]["request"] == {"endpoint": URL, "headers": HEADERS}
    assert "request.raw, request.body (--keep" in caplog.text
    pagekin.filter([RECORDS["katana"]], tmp_path / "b.jsonl", keep=["request"])
    assert lines_in(tmp_path / "b.jsonl")[0]["request"] == RECORDS["katana"]["request"]


def test_other_fields_stay(tmp_path):
    fields = {
        "id": "a",
        "html": "<pre>\nGET / HTTP/1.1\n",
        "request_id": 7,
        "tags": ["cookies", "cake"],
        "e": {},
    }
    fields |= {"text": "Cookie: a small cake", "items": [{"name": "Cookies", "price": 2}], "none": []}
    pagekin.filter([fields], tmp_path / "a.jsonl")
    assert lines_in(tmp_path / "a.jsonl") == [fields]


def test_a_copied_record_names_no_record_that_is_left_behind(tmp_path):
    references = "WARC-Warcinfo-ID: <urn:x:info>", "warc-concurrent-to:\r\n <urn:x:request>", "X-Own: 1"
    info = record(b"wget-arguments: --password SECRET", kind="warcinfo", id="<urn:x:info>")
    pagekin.filter(save(tmp_path, "a.warc", info + record(RESPONSE, *references)), tmp_path / "o.warc")
    assert not re.search("urn:x:(info|request)|SECRET", (tmp_path / "o.warc").read_text())
    assert warc_in(tmp_path / "o.warc")[-1][0]["X-Own"] == "1"
