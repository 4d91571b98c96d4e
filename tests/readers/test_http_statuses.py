"""Error pages and repeated captures, from the readers to the commands."""

import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.hubs.examples import read_examples
from pagekin.engine.settings.options import Options
from pagekin.engine.sites.gather import gather_sites
from pagekin.engine.store.loading import load_corpus
from tests.readers.crawls import delimited, har, har_entry, http, json_lines, parquet, read, record, save

PAGE, ERROR = "<html><body><ul><li><a href=/a>A</a></ul>", "<html><body><h1>Busy</h1>"
CAPTURES = [("a.org/", 503), ("a.org/", 200), ("a.org/x", 404), ("b.org/", 404), ("c.org/", 200)]


@pytest.fixture
def crawl(tmp_path):
    records = [
        record(
            http(PAGE if code == 200 else ERROR, status=str(code)), id=f"r{min(n, 3)}", url=f"http://{url}"
        )
        for n, (url, code) in enumerate(CAPTURES)
    ]
    return save(tmp_path, "a.warc", b"".join(records))


def test_a_stored_corpus_knows_the_statuses(tmp_path, crawl):
    pagekin.encode(crawl, tmp_path / "corpus")
    for given in (crawl, tmp_path / "corpus"):
        corpus = load_corpus(given, (), Options())
        assert corpus.rows.http_statuses == [code for _, code in CAPTURES]
        assert corpus.error_pages.tolist() == [True, False, True, True, False]


def test_the_summary_counts_error_pages_and_repeats(tmp_path, crawl, capsys):
    assert main(["cluster", str(crawl), "-o", str(tmp_path / "out.csv")]) == 0
    said = capsys.readouterr().err
    assert "3 error pages: 2 with HTTP 404, 1 with HTTP 503" in said
    assert "1 repeated URL and 1 repeated id" in said
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 1 + len(CAPTURES)


def test_a_site_is_its_successful_captures(crawl):
    sites = gather_sites(crawl, 5, Options(content="html"))
    assert {site.name: site.joined().decode() for site in sites.usable} == {"a.org": PAGE, "c.org": PAGE}
    assert sites.unusable == {"b.org": "no usable page (1 HTTP 404)"}


def test_error_pages_are_neither_seeds_nor_examples(tmp_path, crawl):
    pagekin.hubs.detect(crawl, threshold=0, seeds=tmp_path / "seeds.txt")
    assert sorted((tmp_path / "seeds.txt").read_text().split()) == ["http://a.org/", "http://c.org/"]
    labels = save(tmp_path, "l.csv", "url,kind\n" + "".join(f"http://{url},hub\n" for url, _ in CAPTURES))
    assert len(read_examples(crawl, Options(), labels).is_hub) == 2


def listed(headers):
    return [f"{name}: {value}" for name, value in headers.items()]


def as_har(code, headers, body):
    entry = har_entry("u", code, text=body)
    entry["response"]["headers"] = [{"name": name, "value": value} for name, value in headers.items()]
    return har([entry])


def as_record(code, headers, body):
    return [{"status": code, "headers": {"Server": "x", **headers}, "html": body}]


FORMATS = {
    "a.warc": lambda code, headers, body: record(http(body, *listed(headers), status=str(code))),
    "a.txt": lambda code, headers, body: http(body, *listed(headers), status=str(code)),
    "a.har": as_har,
    "a.jsonl": lambda *response: json_lines(as_record(*response)),
    "a.parquet": lambda *response: parquet(as_record(*response)),
    "a.csv": lambda code, headers, body: delimited(
        [{"Status Code": code, **{f"headers.{name}": value for name, value in headers.items()}, "html": body}]
    ),
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("code", "headers", "expected"),
    [
        (200, {"Content-Length": len(PAGE)}, "ok"),
        (404, {}, "ok"),
        (301, {}, "redirect"),
        (304, {}, "not_modified"),
        (200, {"Content-Length": len(PAGE) + 1}, "truncated"),
        (206, {"Content-Range": f"bytes 0-{len(PAGE) - 1}/999"}, "truncated"),
        (206, {"Content-Range": f"bytes 0-{len(PAGE) - 1}/{len(PAGE)}"}, "ok"),
    ],
)
def test_one_rule_holds_in_every_format(tmp_path, name, code, headers, expected):
    rows = read(save(tmp_path, name, FORMATS[name](code, headers, PAGE)), ["http_status"])
    assert [*rows.column("status"), *rows.skipped] == [expected]
    assert rows.column("http_status") == [code] * len(rows)


def test_a_whole_document_that_a_browser_rewrote_is_not_short(tmp_path):
    content = FORMATS["a.jsonl"](200, {"Content-Length": 999}, PAGE + "</html>")
    assert read(save(tmp_path, "a.jsonl", content)).column("status") == ["ok"]


def test_statuses_in_a_uniform_batch_and_the_fields_used(tmp_path, capsys):
    records = [{"link": "u", "status": status, "content": PAGE * 9} for status in (200, "done", 404, 1)]
    path = save(tmp_path, "a.jsonl", json_lines(records))
    assert read(path, ["http_status"]).column("http_status") == [200, None, 404, None]
    assert main(["cluster", str(path), "-o", str(tmp_path / "out.csv")]) == 0
    assert (
        "Fields used: markup from content; URL from link; HTTP status from status" in capsys.readouterr().err
    )
