"""Inputs past each stated limit, or just within it. Most are small files that unpack to gigabytes."""

import base64
import bz2
import gzip
import io
import json
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import brotli
import zstandard

MIB = 1 << 20
HUGE = 3072  # MiB, which is more than the cap on memory.
START = b"<!doctype html><html><body><p>"
BLOCK = b"x" * MIB


class Case(NamedTuple):
    name: str
    command: str
    says: str  # A pattern.
    files: Callable[[], dict[str, bytes]] = dict
    memory: int = 2048 * MIB  # Its cap, which counts what is reserved and never touched too.
    must_succeed: bool = False  # A refusal may use the same words.


def packed(
    before: bytes, after: bytes = b"", size: int = HUGE, block: bytes = BLOCK, pack=zstandard.compress
):
    """`size` blocks between two ends, each compressed apart."""
    return pack(before) + pack(block) * size + pack(after)


@cache
def gzip_bomb() -> bytes:
    return packed(START, pack=gzip.compress)


def brotli_bomb() -> bytes:
    stream = brotli.Compressor(quality=1, lgwin=24)
    return stream.process(START) + b"".join(stream.process(BLOCK * 16) for _ in range(192)) + stream.finish()


def http_head(coding: str = "identity") -> bytes:
    return f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: {coding}\r\n\r\n".encode()


def warc_head(length: int) -> bytes:
    fields = b"WARC-Type: response\r\nWARC-Target-URI: https://a.example/\r\nContent-Type: application/http"
    return b"WARC/1.1\r\n%s\r\nContent-Length: %d\r\n\r\n" % (fields, length)


def warc(coding: str, body: bytes) -> bytes:
    return warc_head(len(http_head(coding) + body)) + http_head(coding) + body + b"\r\n\r\n"


def zipped(name: str, *parts: bytes) -> bytes:
    with (
        zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w", force_zip64=True) as member,
    ):
        for part in parts:
            member.write(part)
    return content.getvalue()


def tar_bomb() -> bytes:
    (entry := tarfile.TarInfo("a.html")).size = HUGE * MIB
    return packed(entry.tobuf(), bytes(1024))


def parquet(pages: int, size: int) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    column = pa.chunked_array([pa.array([START + BLOCK * size])] * pages)
    settings = {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
    pq.write_table(pa.table({"html": column}), content := io.BytesIO(), write_batch_size=1, **settings)
    return content.getvalue()


def wide_window() -> bytes:
    """A zstd frame that asks for a window of 4 GiB."""
    return b"\x28\xb5\x2f\xfd\0" + bytes([32 - 10 << 3]) + (len(START) << 3 | 1).to_bytes(3, "little") + START


def nested_zips(levels: int) -> bytes:
    return zipped("a.zip", nested_zips(levels - 1)) if levels > 1 else zipped("a.jsonl", b'{"html":"<p>"}')


def numbered(form: bytes, count: int) -> bytes:
    """`#` stands for a word of its own each time, as digits in names may be set aside."""
    letters = bytes.maketrans(b"0123456789", b"ghijklmnop")
    return b"".join(form.replace(b"#", (b"%d" % number).translate(letters)) for number in range(count))


def reading() -> Iterator[Case]:
    items, har = b"<items><item><html>", b'{"log":{"entries":[{"response":{"content":{"text":"<html>'
    too_large = {
        "a.html.gz": gzip_bomb,
        "a.html.zst": partial(packed, START),
        "a.html.bz2": partial(packed, START, pack=bz2.compress),
        "a.html.xz": partial(packed, START, pack=lzma.compress),
        "page.zip": lambda: zipped("a.html", START, *[BLOCK] * 600),
        "page.tar.zst": tar_bomb,
        "record.warc.zst": lambda: packed(
            warc_head(len(http_head()) + HUGE * MIB) + http_head(), b"\r\n\r\n"
        ),
        "gzip-body.warc": lambda: warc("gzip", gzip_bomb()),
        "zstd-body.warc": lambda: warc("zstd", packed(START)),
        "br-body.warc": lambda: warc("br", brotli_bomb()),
        "line.jsonl.zst": partial(packed, b'{"html":"<html>', b'"}\n', 400),
        "endless-line.jsonl.zst": partial(packed, b'{"html":"<html>', size=100_000),
        "packed-field.jsonl": lambda: b'{"html":"%s"}' % base64.b64encode(gzip_bomb()),
        "element.json.zst": partial(packed, b'[{"html":"<html>', b'"}]'),
        "entry.har.zst": partial(packed, har, b'"}}}]}}'),
        "row.csv.zst": partial(packed, b"id,html\n1,<html>", b"\n"),
        "quoted-lines.csv.zst": partial(packed, b'id,html\n1,"<html>', b'"\n', 400, BLOCK[1:] + b"\n"),
        "item.xml.zst": partial(packed, items, b"</html></item></items>"),
        "item-of-parts.xml.zst": partial(
            packed, items, b"</html></item></items>", block=b"<b>%s</b>" % BLOCK
        ),
        "item-of-tags.xml.zst": partial(packed, items, b"</html></item></items>", block=b"<b/>" * (MIB // 4)),
        "a.mhtml.zst": partial(packed, b"Content-Type: multipart/related; boundary=b\n\n--b\n\n"),
        "a.webarchive.zst": partial(packed, b"bplist00WebMainResource"),
        "response.txt.zst": partial(packed, http_head()),
        "held.zip.zst": partial(packed, b"PK\3\4"),
        "held.parquet.zst": partial(packed, b"PAR1"),
        "row-group.parquet": partial(parquet, 30, 80),
    }
    others = {
        "deep.html": ("too_complex", lambda: START + b"<div>" * 1_100_000),
        "classes.html": ("too_complex", lambda: START + numbered(b"<p class=#>", 270_000)),
        "layout.html": ("too_complex", lambda: START + numbered(b"<x-#></x-#>", 270_000)),
        "seven-levels.zip": ("unreadable", partial(nested_zips, 7)),
        "six-levels.zip": (",ok", partial(nested_zips, 6)),
        "headers.warc.zst": ("damaged", partial(packed, b"WARC/1.1\r\nWARC-Type: ")),
        "window.html.zst": ("too much memory", wide_window),
    }
    for name, (says, make) in (
        {name: ("too_large", make) for name, make in too_large.items()} | others
    ).items():
        yield Case(f"reading: {name}", f"cluster {name}", says, lambda name=name, make=make: {name: make()})
    yield Case(
        "reading: Scrapy's cache",
        "cluster cache",
        "too_large",
        lambda: {
            "cache/meta": b"{'url': 'https://a.example/', 'status': 200}",
            "cache/response_headers": b"Content-Type: text/html\r\nContent-Encoding: gzip",
            "cache/response_body": gzip_bomb(),
        },
    )


def lists() -> Iterator[Case]:
    line = b'"https://a.example/%s",\n' % BLOCK
    for name, make in {
        "line.txt.zst": partial(packed, b"https://a.example/"),
        "array.json.zst": partial(packed, b"[\n", b'""]', block=line),
        "a.xlsx.zst": partial(packed, b"PK\3\4"),
        "a.parquet.zst": partial(packed, b"PAR1\x15"),
    }.items():
        command = f"urls train {name} -o a.model"
        yield Case(f"lists: {name}", command, "over 256", lambda name=name, make=make: {name: make()})


def within_limits() -> Iterator[Case]:
    """A page that is allowed must not stop a run, whatever is asked of it."""
    pages = {
        "63 MiB of text": lambda: START + b"Some words. " * (63 * MIB // 12),
        "63 MiB of tags": lambda: START + b"<p class=a>Some <b>words</b>.</p>" * (63 * MIB // 33),
        "a million levels": lambda: START + b"<div>" * 1_000_000 + b"Words",
        "250,000 classes": lambda: START + numbered(b"<p class=#>Words", 250_000),
    }
    for name, make in pages.items():
        for command in ("cluster --report a.html --save saved", "extract", "hubs detect"):
            yield Case(
                f"allowed: {name}, {command.split()[0]}",
                f"{command} large.html pages -o out.csv --strict",
                r"\b4 pages",
                lambda make=make: {"large.html": make()},
                memory=6144 * MIB,
                must_succeed=True,
            )


def methods() -> Iterator[Case]:
    def distinct(count: int) -> dict[str, bytes]:
        return {"a.jsonl": numbered(json.dumps({"html": "<p class=#>"}).encode() + b"\n", count)}

    def large_trees() -> dict[str, bytes]:
        return {"a.html": START + b"<p><b></b></p><i></i>" * 9000, "b.html": START + b"<p><i><b></i>" * 9000}

    deep = {"a.html": START + b"<div>" * 2100}
    by_style = "cluster a.jsonl --measure style --memory 8G --algorithm"
    yield Case("tree: depth", "cluster a.html pages --measure tree", "nested too deeply", lambda: deep)
    yield Case(
        "tree: memory", "matrix a.html b.html --measure tree --memory 1G", "a.html.*b.html", large_trees
    )
    yield Case(
        "tree: memory in compare", "compare a.html b.html --memory 1G", "memory limit is 1", large_trees
    )
    yield Case("snn", f"{by_style} snn", "185,363", partial(distinct, 185_364))
    yield Case("hierarchical", f"{by_style} hierarchical --clusters 2", "26,754", partial(distinct, 26_755))
    yield Case(
        "matrix: 2.3 GB in strips",
        "matrix a.jsonl --measure style --memory 256M -o a.npy",
        "17,000",
        partial(distinct, 17_000),
        must_succeed=True,
    )


def cases() -> list[Case]:
    return [*reading(), *lists(), *within_limits(), *methods()]
