"""Files as crawlers, scanners and saving tools leave them: each page once, with its URL."""

import base64
import gzip
import io
import json
import plistlib

import brotli
import pytest

import pagekin
from pagekin.engine.settings.errors import UsageError
from tests.readers.crawls import har, har_entry, http, json_lines, parquet, read, record, save, tarred, zipped

URL = "https://example.com/a?b=1"
PAGE = "<!DOCTYPE html><html><body><p class='é'>One</p></body></html>"
RESPONSE = http(PAGE, f"Content-Length: {len(PAGE.encode())}", "Set-Cookie: " + "x" * 9000)
REQUEST = b"GET /a?b=1 HTTP/1.1\r\nHost: example.com\r\n\r\n"
MOVED = http("", status="301 Moved")


def pages_of(rows):
    return [(row.url, row.status, row.html) for row in rows]


@pytest.fixture(params=["folder", "zip", "tar"])
def tree(request, tmp_path):
    def write(files):
        if request.param != "folder":
            return save(tmp_path, "packed", (zipped if request.param == "zip" else tarred)(files))
        for name, content in files.items():
            save(tmp_path, name, content)
        return tmp_path

    return write


EXCHANGES = {
    "katana.txt": (URL.encode() + b"\n\n\n" + REQUEST + b"\n\n" + RESPONSE, URL),
    "httpx.txt": (REQUEST + MOVED + REQUEST + RESPONSE + b"\n\n\nhttp://example.com/", "http://example.com/"),
    "ffuf": (REQUEST + "\n---- ↑ Request ---- Response ↓ ----\n\n".encode() + RESPONSE, URL),
    "zap.txt": (b"==== 7 ==========\nGET %s HTTP/1.1\r\n\r\n%s" % (URL.encode(), RESPONSE), URL),
    "wget.html": (RESPONSE, None),
    "curl": (MOVED + RESPONSE.replace(b"HTTP/1.1 200 OK", b"HTTP/2 200"), None),
    "line-feeds.txt": (RESPONSE.replace(b"\r\n", b"\n"), None),
}


@pytest.mark.parametrize("name", EXCHANGES)
def test_a_saved_exchange_in_a_file_or_a_field(tmp_path, name):
    content, url = EXCHANGES[name]
    path = save(tmp_path, name, content)
    assert pages_of(read(path)) == pages_of(read(tmp_path)) == [(url, "ok", PAGE)]
    assert read(path, ["http_status"]).column("http_status") == [200]
    if name != "zap.txt":
        for value in (content, content.decode(), base64.urlsafe_b64encode(content).decode().rstrip("=")):
            assert pages_of(read([{"response": {"raw": value}}])) == [(url, "ok", PAGE)]


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_an_exchange_with_a_byte_order_mark(tmp_path, codec):
    path = save(tmp_path, "a.txt", (REQUEST + RESPONSE).decode().encode(codec))
    assert pages_of(read(path)) == [(URL, "ok", PAGE)]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(("coding", "code"), [("br", brotli.compress), ("gzip", gzip.compress), ("", bytes)])
def test_scrapys_cache(tree, pack, coding, code):
    files = {
        "meta": repr({"url": "https://example.com/", "response_url": URL, "status": 404}).encode(),
        "pickled_meta": b"cos\n_exit\n(I1\ntR.",
        "request_body": PAGE.encode(),
        "response_body": code(PAGE.encode()),
        "response_headers": f"Content-Type: text/html\r\nContent-Encoding: {coding}".encode(),
    }
    rows = read(tree({f"spider/ab/abc/{name}": pack(data) for name, data in files.items()}), ["http_status"])
    assert pages_of(rows) == [(URL, "ok", PAGE)] and rows.column("http_status") == [404]


@pytest.mark.parametrize("start", [b"", b"<!DOCTYPE html><html data-sfz><body hidden><!--"])
def test_singlefile_is_its_index(tmp_path, start):
    manifest = json.dumps({"originalUrl": URL})
    files = {"index.html": PAGE, "manifest.json": manifest, "frames/0/index.html": "<p>", "a.css": ""}
    paths = [save(tmp_path, f"{n}.zip{'.html' if start else ''}", start + zipped(files)) for n in range(9)]
    for given in (paths, tmp_path):
        rows = read(given)
        assert pages_of(rows) == [(URL, "ok", PAGE)] * 9 and len(set(rows.column("id"))) == 9


def test_safaris_web_archive(tmp_path):
    page = {"WebResourceURL": URL, "WebResourceData": PAGE.encode("mac-roman")}
    content = {"WebMainResource": page | {"WebResourceTextEncodingName": "macintosh"}}
    save(tmp_path, "a.webarchive", plistlib.dumps(content, fmt=plistlib.FMT_BINARY))
    assert pages_of(read(tmp_path)) == [(URL, "ok", PAGE)]


@pytest.mark.parametrize(
    ("name", "content", "called"),
    [
        ("sitemap.xml", "<urlset><url><loc>a</loc></url></urlset>", "<urlset>"),
        ("feed", "<?xml version='1.0'?><rss><![CDATA[<html><body>]]></rss>", "<rss>"),
        ("dump", "<mediawiki xmlns='x'><page>", "<mediawiki>"),
        ("crawl.db", b"SQLite format 3\0<html><body>", "SQLite"),
        ("flows", "2851:4:type;4:http;<html><body>", "mitmproxy"),
        ("crawl.7z", b"7z\xbc\xaf<p>", "7z"),
    ],
)
def test_another_wrapper_is_refused_by_name(tmp_path, caplog, name, content, called):
    assert read(save(tmp_path, name, content)).column("status") == ["unknown_format"]
    assert called in caplog.text and read(tmp_path) == []


def test_xhtml_is_still_a_page(tmp_path):
    save(tmp_path, "a.xml", "<?xml version='1.0'?>" + PAGE)
    save(tmp_path, "b.html", "<?xml version='1.0'?><div xmlns='x'>")
    assert read(tmp_path).column("status") == ["ok", "ok"]


@pytest.mark.parametrize(
    "start",
    [
        "<html>\n<!-- Mirrored from example.com/a?b=1 by HTTrack Website Copier/3.x -->",
        f"<!DOCTYPE html> <html lang=en><!--\n Page saved with SingleFile \n url: {URL} \n-->",
        f"<!-- Saved from {URL} at 2024-01-01T00:00:00Z using monolith v2 --><html>",
        f'<!DOCTYPE html><html lang="en" data-scrapbook-source="{URL}">',
    ],
)
def test_the_url_in_a_saving_tools_note(tmp_path, start):
    assert read(save(tmp_path, "a.html", start + "<body>")).column("url") == [URL]


def test_a_mirror_gives_each_page_once(tree):
    files = {
        "example.com/a.html": PAGE,
        "example.com/a.orig": PAGE,
        "example.com/old.html": '<HTML>\n<!-- Created by HTTrack -->\n<META HTTP-EQUIV="Refresh">',
        "hts-cache/new.zip": zipped({URL: PAGE}),
        "index.html": "<html><h1>Mirrors</h1>",
    }
    rows = read(tree(files))
    assert rows.column("id") == ["example.com/a.html"] and rows.skipped == {"redirect": 1}


def test_a_hars_bodies_may_be_files_beside_it(tmp_path, tree):
    body, other = "a" * 40 + ".html", "b" * 40 + ".html"
    entries = [har_entry(URL, _file=body), har_entry("up", _file=f"../{other}")]
    rows = read(tree({f"x/{body}": PAGE, f"x/{other}": "<p>", "x/har.har": har(entries), other: "<a>"}))
    expected = {(URL, "ok", PAGE), ("up", "no_body", ""), (None, "ok", "<p>"), (None, "ok", "<a>")}
    assert len(rows) == 4 and set(pages_of(rows)) == expected


def test_a_parquet_dataset(tree):
    part = parquet([{"html": PAGE}])
    names = ["_metadata", "_temporary/0/p.parquet", "_delta_log/0.checkpoint.parquet"]
    names += ["site=a%20b/year=2024/p.parquet", "site=__HIVE_DEFAULT_PARTITION__/year=2025/p.parquet"]
    rows = read(tree(dict.fromkeys(names, part)), ["site", "year"])
    assert sorted(zip(rows.column("year"), rows.column("site"), strict=True)) == [(2024, "a b"), (2025, None)]


def test_a_pattern_leaves_out_scratch_files_unless_it_names_them(tmp_path):
    for name in ("p.parquet", "_temporary/p.parquet"):
        save(tmp_path, name, parquet([{"html": PAGE}]))
    assert len(read(f"{tmp_path}/**/*.parquet")) == len(read(f"{tmp_path}/_temporary/*")) == 1


def test_a_file_named_twice_is_read_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, "crawl/a.jsonl", json_lines([{"html": PAGE}]))
    (tmp_path / "crawl/latest.jsonl").symlink_to("a.jsonl")
    for given in ("crawl", "crawl/*", ["crawl/a.jsonl", "./crawl/a.jsonl"], ["crawl", "crawl/latest.jsonl"]):
        assert len(read(given)) == 1


def revisit(url, *headers):
    return record(http(""), *headers, kind="revisit", url=url, id=url)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_revisit_at_another_url_is_its_original(tmp_path, jobs):
    digest, refers = "WARC-Payload-Digest: sha1:A", f"WARC-Refers-To-Target-URI: {URL}"
    revisits = [
        revisit("by-digest", digest),
        revisit("by-date", refers, "WARC-Refers-To-Date: 2024"),
        revisit("by-id", "WARC-Refers-To: <first>"),
        revisit(URL, digest),
        revisit(URL, digest, refers),
        revisit("orphan", "WARC-Refers-To-Target-URI: https://gone.example/"),
    ]
    save(tmp_path, "a.warc", b"".join(revisits))
    save(
        tmp_path,
        "b.warc.gz",
        gzip.compress(record(RESPONSE, digest, "WARC-Date: 2024", url=URL, id="<first>")),
    )
    for given in (tmp_path, iter(sorted(tmp_path.iterdir()))):
        rows = read(given, jobs=jobs)
        found = [(url, "ok", PAGE) for url in ("by-digest", "by-date", "by-id")]
        assert pages_of(rows) == [*found, ("orphan", "no_body", ""), (URL, "ok", PAGE)]
        assert rows.skipped == {"revisit": 2}


def test_a_piped_revisit_says_that_its_original_is_out_of_reach(monkeypatch, caplog):
    crawl = record(RESPONSE, url=URL, id="<first>") + revisit("again", "WARC-Refers-To: <first>")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(crawl)))
    assert pages_of(read("-")) == [(URL, "ok", PAGE), ("again", "no_body", "")]
    assert "in a pipe" in caplog.text


def test_a_stored_revisit_finds_its_original_in_another_part(tmp_path, monkeypatch):
    monkeypatch.setattr("pagekin.engine.store.planning.PART_FILES", 1)
    save(tmp_path, "crawl/a.warc", record(RESPONSE, url=URL, id="<first>"))
    save(tmp_path, "crawl/b.warc", revisit("again", "WARC-Refers-To: <first>"))
    pagekin.encode(tmp_path / "crawl", tmp_path / "corpus")
    assert pagekin.cluster(tmp_path / "corpus").labels.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("stopped", "statuses"),
    [
        ("[", []),
        ("[\n", []),
        ('[\n{"url": "a", "html": "<a>"}', ["ok"]),
        ('[\n{"url": "a", "html": "<a>"},\n', ["ok"]),
        ('[\n{"url": "a", "html": "<a>"},\n{"url": "b", "html": "<b', ["ok", "bad_record"]),
    ],
)
def test_a_json_feed_that_was_stopped_and_appended_to(tmp_path, caplog, stopped, statuses):
    again = "[\n" + ",\n".join([json.dumps({"url": URL, "html": PAGE})] * 2) + "\n]"
    rows = read(save(tmp_path, "a.json", stopped + again))
    assert rows.column("status") == [*statuses, "ok", "ok"] and rows.column("html")[-2:] == [PAGE] * 2
    assert "never closes" in caplog.text or "bad_record" in statuses


@pytest.mark.parametrize(("stopped", "status"), [('{"html": "<b', "truncated"), ('{"html": "<b>"}', "ok")])
def test_json_lines_that_were_stopped_and_appended_to(tmp_path, stopped, status):
    rows = read(save(tmp_path, "a.jsonl", stopped.encode() + json_lines([{"html": PAGE}] * 2)))
    assert rows.column("status") == [status, "ok", "ok"] and len(set(rows.column("id"))) == 3


@pytest.mark.parametrize("delimiter", "\t,")
@pytest.mark.parametrize("later", ["Three", 'A 27" screen', 'It is 27"'])
@pytest.mark.parametrize("order", [(0, 1, 2), (0, 2, 1)])
def test_a_stray_quote_swallows_no_row(tmp_path, delimiter, later, order):
    titles = ['"We won', "Two", later, '"Last']
    table = [("url", "title", "html"), *((f"u{n}", title, f"<p>{n}") for n, title in enumerate(titles))]
    text = "".join(delimiter.join(row[i] for i in order) + "\n" for row in table)
    rows = read(save(tmp_path, "a.csv", text), ["title"], strict=True)
    assert [(row.url, row.fields["title"], row.html) for row in rows] == table[1:]


def test_ids_come_back_from_a_spreadsheet(tmp_path):
    rows = read(save(tmp_path, "a.csv", "id,html,note\n1.0,<p>,1.0\n'-Ab3,<p>,'=1\n1.50,<p>,'a\n"), ["note"])
    assert rows.column("id") == ["1", "-Ab3", "1.50"] and rows.column("note") == ["1.0", "=1", "'a"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
@pytest.mark.parametrize(
    "text", ["Use a <b> tag", "<info@a.example> wrote", "Words. " * 5 + "<b>" + "x" * 300]
)
def test_markup_outranks_plain_text(tmp_path, name, text):
    records = [{"body": text, "content": "<div>" + "x" * 300}] * 3
    path = save(tmp_path, name, (parquet if name == "a.parquet" else json_lines)(records))
    assert read(path).column("html") == [records[0]["content"]] * 3


def test_only_the_pages_own_url_is_taken_from_below():
    below = {"author": {"url": "no", "id": "no"}, "metadata": {"sourceURL": URL}}
    assert read([{"html": PAGE, **below}])[0][:2] == ("0", URL)
    assert read([{"results": [{"content": PAGE, "url": URL}]}])[0][1:4] == (URL, "ok", PAGE)
    with pytest.raises(UsageError, match="its fields are response"):
        read([{"response": "An answer"}])


def test_base64_with_no_mark_in_a_har(tmp_path):
    entry = har_entry(URL, text=base64.b64encode(PAGE.encode()).decode())
    assert pages_of(read(save(tmp_path, "a.har", har([entry])))) == [(URL, "ok", PAGE)]


def feed(*pages):
    items = (f"<item><url>{URL}</url><html><![CDATA[{page}]]></html></item>\n" for page in pages)
    return f'<?xml version="1.0" encoding="iso-8859-1"?>\n<items>\n{"".join(items)}</items>\n'.encode(
        "latin-1"
    )


@pytest.mark.parametrize("step", [7, 1 << 18])
@pytest.mark.parametrize(
    ("odd", "status"),
    [("<p>\b", "damaged"), ("]]><b><![CDATA[", "damaged"), ("]]>&bad;<![CDATA[", "damaged")],
)
def test_an_item_that_is_not_xml_costs_only_its_own_row(tmp_path, monkeypatch, step, odd, status):
    monkeypatch.setattr("pagekin.engine.readers.formats.xml_items.STEP", step)
    rows = read(save(tmp_path, "a.xml", feed(PAGE, odd, PAGE + "</item>", odd)))
    assert rows.column("status") == ["ok", status, "ok", status]
    assert rows[2].html == PAGE + "</item>"


@pytest.mark.parametrize("large", ["x" * (2 << 20), f"]]>{'<b/>' * 100_000}<![CDATA["], ids=["text", "tags"])
def test_an_item_past_the_limit_is_passed_over(tmp_path, large):
    rows = read(save(tmp_path, "a.xml", feed(PAGE, large, PAGE)), max_page_size="1K")
    assert pages_of(rows) == [(URL, "ok", PAGE), (None, "too_large", ""), (URL, "ok", PAGE)]


def test_a_feed_that_was_appended_to_or_cut_off(tmp_path):
    rows = read(save(tmp_path, "a.xml", feed(PAGE) + feed(PAGE, PAGE)[:-40]))
    assert rows.column("status") == ["ok", "ok", "truncated"]


def test_a_feed_with_a_broken_declaration(tmp_path):
    with pytest.raises(pagekin.PagekinError, match="damaged"):
        pagekin.cluster(save(tmp_path, "a.xml", feed(PAGE, PAGE).replace(b"version", b"v")))


@pytest.mark.parametrize(
    "content",
    [REQUEST + RESPONSE + b"\r\n" * 3 + URL.encode(), b"==== 1 ========== \r\n" + REQUEST + RESPONSE],
    ids=["httpx", "zap"],
)
def test_an_exchange_that_an_editor_saved(tmp_path, content):
    assert pages_of(read(save(tmp_path, "a.txt", content))) == [(URL, "ok", PAGE)]
