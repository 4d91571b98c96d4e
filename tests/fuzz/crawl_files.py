"""Fuzzes every reader: `python -m tests.fuzz.crawl_files`. A file gives rows or one of our errors.

An input is a valid file or folder of some format, with edits of its bytes, or of the values in its JSON.
"""

import gzip
import json
import logging
import plistlib
import sys
import tempfile
from email.message import EmailMessage
from functools import cache
from pathlib import Path
from xml.sax.saxutils import escape

from tests.fuzz.edits import VALUES, Choices, edited_bytes, edited_json
from tests.fuzz.running import check_bounds

URL, PAGE = "https://example.com/a", "<!doctype html><html><body><p class='é'>One</p></body></html>"
REQUEST = b"GET /a HTTP/1.1\r\nHost: example.com\r\n\r\n"
WORDS = (
    "html",
    "url",
    "id",
    "status",
    "body",
    "base64",
    "HTTP/1.1 200\n\n<p>",
    "b'\\x'",
    "PGh0bWw+",
    206,
    304,
)
FIELDS = ([], ["file", "host", "http_status"], ["\0whole record"])


def saved_by_tools() -> dict[str, dict]:
    from tests.readers.crawls import har_entry, http, record, zipped

    packed = gzip.compress(PAGE.encode(), mtime=0)
    chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(packed), packed)
    response, moved = http(PAGE, "Content-Length: 62"), http("", status="301 Moved")
    coded = http(chunks, "Transfer-Encoding: chunked", "Content-Encoding: gzip")
    archive = {
        "WebResourceURL": URL,
        "WebResourceData": PAGE.encode(),
        "WebResourceTextEncodingName": "utf-8",
    }
    message = EmailMessage()
    message.add_related(PAGE, "html", headers=[f"Content-Location: {URL}"])
    message.set_boundary("part")
    entry = har_entry(URL, _file="a" * 40, size=6, encoding="base64", text="PGh0bWw+")
    entry["response"]["headers"] = [{"name": "Content-Range", "value": "bytes 0-5/6"}]
    headers = {"content_type": "text/html", "content_length": 62}
    revisit = record(http(""), "WARC-Refers-To: r", kind="revisit", url=URL, id="again")
    files = {
        "katana.txt": URL.encode() + b"\n\n\n" + REQUEST + b"\n\n" + coded,
        "httpx.txt": REQUEST + moved + REQUEST + response + b"\n\n\n" + URL.encode(),
        "zap.txt": (b"==== 7 ==========\n" + REQUEST + response) * 2,
        "range.html": b"HTTP/1.1 100\r\n\r\n" + http(PAGE, "Content-Range: bytes 0-61/62", status="206"),
        "feed.xml": f"<items><item><url>{URL}</url><html><value>{escape(PAGE)}</value></html></item></items>",
        "a.webarchive": plistlib.dumps({"WebMainResource": archive}, fmt=plistlib.FMT_BINARY),
        "text.webarchive": plistlib.dumps({"WebMainResource": archive}),
        "a.mhtml": message.as_bytes(),
        "single.zip": zipped({"index.html": PAGE, "manifest.json": json.dumps({"originalUrl": URL})}, 0),
        "mirrored.html": f"<html><!-- Mirrored from example.com/a by HTTrack --><meta charset=gbk>{PAGE}",
        "revisit.warc": record(coded) + revisit,
        "shapes.json": {
            "results": [{"id": 1, "response": {"status": 200, "body": PAGE, "headers": headers}}]
        },
        "record.jsonl": {"data": {"html": [PAGE], "metadata": {"url": URL, "statusCode": 200}}, "mime": ""},
    }
    return {name: {name: content} for name, content in files.items()} | {
        "har": {"a.har": {"log": {"entries": [entry, har_entry(URL, _file="a" * 40)]}}, "a" * 40: PAGE},
        "cache": {
            "meta": repr({"url": URL, "status": 200}),
            "response_body": packed,
            "response_headers": "Content-Type: text/html; charset=utf-8\r\nContent-Encoding: gzip",
        },
    }


@cache
def samples() -> list[dict]:
    """Each is a folder's files, which are bytes, text or a value of JSON."""
    from tests.readers.crawls import WRITERS, make_pages

    pages = [page for page in make_pages() if len(page["html"]) < 200][:3]
    return [*saved_by_tools().values(), *({name: write(pages)} for name, write in WRITERS.items())]


def as_bytes(content) -> bytes:
    if isinstance(content, dict):
        return json.dumps(content).encode()
    return content.encode() if isinstance(content, str) else content


def check(data: bytes) -> None:
    from pagekin.engine.settings.errors import PagekinError
    from tests.readers.crawls import read, save

    choices = Choices(data)
    files, fields = dict(choices.pick(samples())), choices.pick(FIELDS)
    is_named = choices.below(2) and len(files) == 1
    while choices:
        name = choices.pick(files)
        if isinstance(files[name], dict) and choices.below(4):
            edited = edited_json(files[name], choices, (*VALUES, *WORDS))
            files[name] = edited if isinstance(edited, dict) else json.dumps(edited)
        else:
            files[name] = edited_bytes(as_bytes(files[name]), choices)
    with tempfile.TemporaryDirectory() as folder:
        paths = [save(Path(folder), name, as_bytes(content)) for name, content in files.items()]
        try:
            rows = read(paths if is_named else folder, fields, jobs=1, max_page_size="1M")
        except PagekinError:
            assert len(data) > 1
            return
    assert all(row.status == "ok" or not row.html for row in rows)
    assert all(isinstance(row.id, str) and isinstance(row.url, str | None) for row in rows)
    assert len(data) > 1 or set(rows.column("status")) == {"ok"}


if __name__ == "__main__":
    import atheris

    logging.disable()
    check_bounds()
    kernels = Path(__file__).parents[2].glob("kernels/cpu/*.py")  # Numba cannot compile instrumented code.
    compiled = [
        "pagekin.engine.readers.file_reads",
        *(f"pagekin.kernels.cpu.{path.stem}" for path in kernels),
    ]
    with atheris.instrument_imports(include=["pagekin"], exclude=compiled):
        for number in range(len(samples())):
            check(bytes([number]))
    atheris.Setup([sys.argv[0], "-max_len=60", "-len_control=0", *sys.argv[1:]], check)
    atheris.Fuzz()
