"""Pages, and the same pages as each kind of crawl file. Nothing here uses the product but `read`."""

import base64
import bz2
import csv
import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile
import zlib
from collections import Counter
from typing import NamedTuple

import zstandard

from pagekin.engine.readers.pipeline import read_inputs
from pagekin.engine.settings.options import Options


class Row(NamedTuple):
    id: str
    url: str | None
    status: str
    html: str
    fields: dict


class Rows(list):
    skipped: Counter

    def column(self, name):
        return [getattr(row, name) if name in Row._fields else row.fields[name] for row in self]


def read(inputs, fields=(), **options):
    rows = Rows()
    rows.skipped = Counter()
    for batch in list(read_inputs(inputs, Options(**{"jobs": 3, **options}), lambda batch: batch, fields)):
        assert batch.data.flags.c_contiguous and not batch.data.flags.writeable
        rows.skipped += batch.rows.skipped
        for i, known in enumerate(zip(batch.rows.ids, batch.rows.urls, batch.rows.statuses, strict=True)):
            rows.append(
                Row(*known, batch.markup(i).decode(), {k: v[i] for k, v in batch.rows.fields.items()})
            )
    return rows


def save(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def make_pages(count=40, seed=0):
    chance = random.Random(seed)
    bits = [
        '<p class="a b">',
        "</p>\n",
        "café ",
        "导航",
        "😀",
        "\\",
        '"',
        ",",
        ";",
        "\t",
        "\r\n",
        "{",
        "]",
        "</a>",
    ]
    pages = []
    for number in range(count):
        words = chance.choices(bits, k=chance.choice([3, 60, 60, 300, 2500]))
        body = "".join(word + f"{chance.random():.3f}" for word in words)
        html = f"<!doctype html><html><body>{body}</body></html>"
        pages.append({"id": f"{number:03}.html", "url": f"https://example.com/{number}", "html": html})
    return pages


def json_lines(records, **style):
    return "".join(json.dumps(record, **style) + "\n" for record in records).encode()


def http(body, *headers, status="200 OK", content_type="text/html"):
    lines = [f"HTTP/1.1 {status}", *([f"Content-Type: {content_type}"] if content_type else []), *headers]
    return "\r\n".join([*lines, "", ""]).encode() + (body.encode() if isinstance(body, str) else body)


def record(content, *headers, kind="response", id="r", url="https://example.com/", content_type=None):
    lines = [f"WARC-Type: {kind}", f"WARC-Record-ID: {id}", f"WARC-Target-URI: {url}", *headers]
    lines += [f"Content-Type: {content_type or 'application/http'}", f"Content-Length: {len(content)}"]
    return "\r\n".join(["WARC/1.1", *lines, "", ""]).encode() + content + b"\r\n\r\n"


def warc_records(pages):
    records = [record(b"software: test\r\n", kind="warcinfo")]
    for page in pages:
        records.append(record(b"GET / HTTP/1.1\r\n\r\n", kind="request"))
        records.append(record(http(page["html"]), id=page["id"], url=page["url"]))
    return records


def arc_records(pages):
    contents = [("filedesc://a.arc", b"1 0 test\n"), *((page["url"], http(page["html"])) for page in pages)]
    return [
        b"%s 0.0.0.0 20250101000000 text/html %d\n%s\n" % (url.encode(), len(c), c) for url, c in contents
    ]


def warc_with_dictionary(pages):
    content = pages[0]["html"].encode() + b"WARC-Target-URI: https://example.com/"
    compressor = zstandard.ZstdCompressor(dict_data=zstandard.ZstdCompressionDict(content))
    packed = zstandard.compress(content)
    frames = map(compressor.compress, warc_records(pages))
    return b"\x5d\x2a\x4d\x18" + len(packed).to_bytes(4, "little") + packed + b"".join(frames)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            data = data.encode() if isinstance(data, str) else data
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return content.getvalue()


def delimited(pages, delimiter=","):
    writer = csv.DictWriter(text := io.StringIO(), list(pages[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(pages)
    return text.getvalue()


def parquet(records, **settings):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.Table.from_pylist(records), content := io.BytesIO(), **settings)
    return content.getvalue()


def har(entries):
    return json.dumps({"log": {"pages": [{"id": "1"}], "entries": entries, "comment": ["x"]}}, indent=2)


def har_entry(url, status=200, **content):
    return {
        "request": {"url": url},
        "response": {"status": status, "content": {"mimeType": "text/html", **content}},
    }


def long_window(data):
    settings = zstandard.ZstdCompressionParameters(window_log=28, write_checksum=True)
    stream = zstandard.ZstdCompressor(compression_params=settings).compressobj()
    return stream.compress(data) + stream.flush()


def in_blocks(data, compress, size=700):
    return b"".join(compress(data[at : at + size]) for at in range(0, len(data), size))


def files_of(pages):
    return {page["id"]: page["html"] for page in pages}


def with_body(pages, name, convert):
    return [{"id": page["id"], "url": page["url"], name: convert(page["html"].encode())} for page in pages]


def katana(pages):
    return [{"request": {"endpoint": page["url"]}, "response": {"body": page["html"]}} for page in pages]


def warc_gz(pages):
    return b"".join(map(gzip.compress, warc_records(pages)))


def wacz(pages):
    files = {
        "datapackage.json": "{}",
        "pages/pages.jsonl": '{"url": "x"}\n',
        "archive/a.warc.gz": warc_gz(pages),
    }
    return zipped(files, zipfile.ZIP_STORED)


def burp(pages):
    def item(page):
        response = base64.b64encode(http(page["html"])).decode()
        return (
            f'<item><url><![CDATA[{page["url"]}]]></url><response base64="true">{response}</response></item>'
        )

    prologue = '<?xml version="1.0"?>\n<!DOCTYPE items [\n<!ELEMENT items (item*)>\n]>\n'
    return f'{prologue}<items burpVersion="1">{"".join(map(item, pages))}</items>'


def nested(pages):
    return [{"data": {"id": p["id"], "html": p["html"], "metadata": {"sourceURL": p["url"]}}} for p in pages]


WRITERS = {
    "burp.xml": burp,
    "nested.jsonl": lambda pages: json_lines(nested(pages)),
    "nested.parquet": lambda pages: parquet(nested(pages)),
    "loaders.jsonl": lambda pages: json_lines({key: [value] for key, value in p.items()} for p in pages),
    "responses.jsonl": lambda pages: json_lines(with_body(pages, "response", lambda b: http(b).decode())),
    "repr.csv": lambda pages: delimited(with_body(pages, "body", str)),
    "a.jsonl": json_lines,
    "raw.jsonl": lambda pages: json_lines(pages, ensure_ascii=False).rstrip(),
    "windows.jsonl": lambda pages: b"\xef\xbb\xbf" + json_lines(pages).replace(b"\n", b"\r\n\r\n"),
    "utf16.jsonl": lambda pages: json_lines(pages, ensure_ascii=False).decode().encode("utf-16"),
    "a.jsonl.gz": lambda pages: gzip.compress(json_lines(pages)),
    "blocks.jsonl.gz": lambda pages: in_blocks(json_lines(pages), gzip.compress) + bytes(100),
    "a.jsonl.zst": lambda pages: long_window(json_lines(pages)),
    "frames.jsonl.zst": lambda pages: in_blocks(json_lines(pages), zstandard.compress),
    "a.jsonl.bz2": lambda pages: bz2.compress(json_lines(pages)),
    "a.jsonl.xz": lambda pages: lzma.compress(json_lines(pages), preset=0),
    "katana.jsonl": lambda pages: json_lines(katana(pages)),
    "httpx.jsonl": lambda pages: json_lines(with_body(pages, "body", lambda b: base64.b64encode(b).decode())),
    "array.json": json.dumps,
    "indented.json": lambda pages: json.dumps(pages, indent=1),
    "objects.json": lambda pages: "\n".join(json.dumps(page, indent=1) for page in pages),
    "wrapped.json": lambda pages: json.dumps({"tags": ["a"], "data": {"items": pages}, "after": [1]}),
    "a.har": lambda pages: har([har_entry(page["url"], text=page["html"]) for page in pages]),
    "a.csv": delimited,
    "a.tsv": lambda pages: delimited(pages, "\t"),
    "excel.csv": lambda pages: "\ufeffMy crawl;;\r\n;;\r\n" + delimited(pages, ";") + ";;\r\n",
    "unicode.txt": lambda pages: delimited(pages, "\t").encode("utf-16"),
    "a.csv.gz": lambda pages: gzip.compress(delimited(pages).encode()),
    "a.parquet": parquet,
    "groups.parquet": lambda pages: parquet(pages, row_group_size=2),
    "katana.parquet": lambda pages: parquet(katana(pages)),
    "bytes.parquet": lambda pages: parquet(with_body(pages, "Content", bytes)),
    "zlib.parquet": lambda pages: parquet(with_body(pages, "html_zlib", zlib.compress)),
    "a.warc": lambda pages: b"".join(warc_records(pages)),
    "a.warc.gz": warc_gz,
    "stream.warc.gz": lambda pages: gzip.compress(b"".join(warc_records(pages))),
    "blocks.warc.gz": lambda pages: in_blocks(b"".join(warc_records(pages)), gzip.compress),
    "a.warc.zst": lambda pages: b"".join(map(zstandard.compress, warc_records(pages))),
    "blocks.warc.zst": lambda pages: in_blocks(b"".join(warc_records(pages)), zstandard.compress),
    "dictionary.warc.zst": warc_with_dictionary,
    "a.arc": lambda pages: b"".join(arc_records(pages)),
    "a.arc.gz": lambda pages: b"".join(map(gzip.compress, arc_records(pages))),
    "a.wacz": wacz,
    "a.zip": lambda pages: zipped(files_of(pages[::-1])),
    "bzip2.zip": lambda pages: zipped(files_of(pages), zipfile.ZIP_BZIP2),
    "lzma.zip": lambda pages: zipped(files_of(pages), zipfile.ZIP_LZMA),
    "a.tar": lambda pages: tarred(files_of(pages)),
    "a.tar.gz": lambda pages: gzip.compress(tarred(files_of(pages))),
    "nested.tar": lambda pages: tarred({"a.zip": zipped({"a.jsonl.gz": gzip.compress(json_lines(pages))})}),
}
