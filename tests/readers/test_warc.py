import gzip
import zlib

import brotli
import pytest
import zstandard

from tests.readers.crawls import arc_records, http, make_pages, read, record, save, warc_records

PAGE = "<html><body><p class='导航'>café</p></body></html>"
BYTES = PAGE.encode()
CHUNKED = "Transfer-Encoding: chunked"


def chunks(body):
    parts = [body[at : at + 20] for at in range(0, len(body), 20)]
    return b"".join(b"%X;ext=1\r\n%s\r\n" % (len(part), part) for part in parts) + b"0\r\nTrailer: x\r\n\r\n"


def coded(name):
    return f"Content-Encoding: {name}"


@pytest.mark.parametrize(
    "response",
    [
        http(chunks(BYTES), CHUNKED),
        http(BYTES, CHUNKED),
        http(gzip.compress(BYTES), coded("gzip")),
        http(gzip.compress(BYTES[:9]) + gzip.compress(BYTES[9:]) + b"\n", coded("x-gzip")),
        http(gzip.compress(BYTES)),
        http(gzip.compress(BYTES)[:-3], coded("x-gzip")),
        http(chunks(gzip.compress(BYTES)), CHUNKED, coded("GZIP")),
        http(zlib.compress(BYTES), coded("deflate")),
        http(zlib.compress(BYTES)[2:-4], coded("deflate")),
        http(brotli.compress(BYTES), coded("br")),
        http(zstandard.compress(BYTES), coded("zstd")),
        http(zstandard.compress(BYTES[:9]) + zstandard.compress(BYTES[9:]), coded("zstd")),
        *(http(zstandard.compress(BYTES) + rest, coded("zstd")) for rest in (b"\n", b"<!-- served at 9 -->")),
        http(brotli.compress(gzip.compress(BYTES)), coded("gzip, br")),
        *(http(BYTES, coded(name)) for name in ("gzip", "deflate", "br", "zstd", "identity", "UTF-8")),
        http(BYTES, content_type=None),
        http(BYTES, status="404 Not Found"),
        http(BYTES, "Set-Cookie: " + "x" * 9000),
        http(BYTES).replace(b"\r\n", b"\n"),
        b"HTTP/1.1 100 Continue\r\n\r\n" + http(BYTES),
        http(PAGE.encode("gb18030"), content_type="text/html;\r\n charset=GBK"),
        BYTES,
    ],
    ids=range(28),
)
def test_bodies_as_servers_send_them(tmp_path, response):
    assert read(save(tmp_path, "a.warc", record(response))).column("html") == [PAGE]


@pytest.mark.parametrize(
    ("content", "status"),
    [
        (record(http(b"")), "no_body"),
        (record(http(gzip.compress(BYTES)[:30], coded("gzip"))), "truncated"),
        *((record(http(b"\0\1\2 garbage", coded(name))), "bad_encoding") for name in ("gzip", "zstd")),
        (record(http(zstandard.compress(BYTES)[:-3], coded("zstd"))), "truncated"),
        (record(http((zstandard.compress(BYTES) * 2)[:-3], coded("zstd"))), "truncated"),
        (record(http(chunks(BYTES)[:40], CHUNKED)), "truncated"),
        (record(http(BYTES), "WARC-Truncated: length"), "truncated"),
        (record(http(chunks(BYTES).partition(b"0\r\nTrailer")[0], CHUNKED)), "truncated"),
        (record(b"nonsense"), "bad_record"),
        (record(http(bytes(2 << 20))), "too_large"),
        (record(http(gzip.compress(bytes(8 << 20)), coded("gzip"))), "too_large"),
        (record(http(brotli.compress(bytes(8 << 20), quality=1), coded("br"))), "too_large"),
        (record(http(zstandard.compress(bytes(8 << 20)), coded("zstd"))), "too_large"),
        (b"junk\r\n" * 99, "damaged"),
        (record(http(BYTES * 9))[:-100] + b"\n", "damaged"),
        (record(http(BYTES)).replace(b"Content-Length: ", b"Content-Length: 9999999"), "damaged"),
    ],
    ids=range(17),
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_bad_record_costs_only_itself(tmp_path, content, status, pack):
    good = record(http(BYTES * 4))
    rows = read(save(tmp_path, "a.warc", pack(good) + pack(content) + pack(good)), max_page_size="1M")
    assert rows.column("status") == ["ok", status, "ok"]


def test_records_that_are_not_pages_are_counted(tmp_path):
    records = [
        record(b"GET /", kind="request"),
        record(http(b""), kind="revisit"),
        record(http(BYTES, status="301 Moved")),
        record(http(b"\x89PNG", content_type="image/png")),
        record(http(b"User-agent: *", content_type="text/plain")),
        record(http(bytes(3 << 20), content_type="video/mp4")),
        record(BYTES, kind="resource", content_type="text/html", url="<https://example.com/a b>"),
    ]
    rows = read(save(tmp_path, "a.warc", b"".join(records)), max_page_size="1M")
    assert [(row.url, row.html) for row in rows] == [("https://example.com/a b", PAGE)]
    assert rows.skipped == {"request": 1, "revisit": 1, "redirect": 1, "not_html": 3}


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstandard.compress])
@pytest.mark.parametrize(("name", "records_of"), [("a.warc", warc_records), ("a.arc", arc_records)])
def test_offset_and_length_cut_the_record_out(tmp_path, small_batches, pack, name, records_of):
    pages = make_pages()
    packed = [pack(one) for one in records_of(pages)]
    path = save(tmp_path, name, content := b"".join(packed))
    rows = read(path, ["file", "offset", "length", "http_status", "warc-target-uri", "http.content-type"])
    expected = packed[2::2] if name == "a.warc" else packed[1:]
    for row, stored, page in zip(rows, expected, pages, strict=True):
        file, offset, length, *others = row.fields.values()
        assert content[offset : offset + length] == (stored.rstrip(b"\r\n") if pack is bytes else stored)
        assert [file, *others] == [str(path), 200, page["url"], "text/html"]


def stored(data):
    return gzip.compress(data, 0)


@pytest.mark.parametrize("pack", [bytes, stored])
def test_an_archive_inside_a_record_is_not_taken_for_records(tmp_path, small_batches, pack):
    pages = make_pages(30)
    inner = b"".join(map(pack, warc_records(make_pages(20, seed=1))))
    records = warc_records(pages)
    records.insert(9, record(http(inner, content_type="application/warc")))
    rows = read(save(tmp_path, "a.warc", b"".join(map(pack, records))))
    assert rows.column("html") == [page["html"] for page in pages]


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("victim", range(2, 20, 2))
# A damaged member can inflate on into the next one's header. With the second time there, one runs on.
@pytest.mark.parametrize("time", [0, 1798531032])
def test_reading_goes_on_after_a_damaged_member(tmp_path, small_batches, victim, jobs, time):
    pages = make_pages(12)
    members = [bytearray(gzip.compress(one, mtime=time)) for one in warc_records(pages)]
    members[victim][-20] ^= 0xFF
    rows = read(save(tmp_path, "a.warc.gz", b"".join(members)), jobs=jobs)
    assert rows.column("html") == [page["html"] * (2 * i + 2 != victim) for i, page in enumerate(pages)]
