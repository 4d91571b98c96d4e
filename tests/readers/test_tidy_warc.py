"""The quick way through a compressed WARC gives what the general way gives."""

import gzip
import random

import pytest
import zstandard

from pagekin.engine.readers.formats.warc import ranges
from pagekin.engine.readers.pipeline import read_inputs
from pagekin.engine.settings.options import Options

STATUS = [b"HTTP/1.1 200 OK"] * 9 + [b"HTTP/1.0 200 ", b"http/1.1 200 OK", b"HTTP/2 200", b"HTTP/1.1 404 No"]
MEDIA = [b"text/html"] * 9 + [b" TEXT/HTML; charset=koi8-r ", b"image/png", b"", b"application/http; html"]
HTTP_EXTRA = [b""] * 12 + [
    b"Content-Length: 9999\r\n",
    b"Content-Length:  5\r\n",
    b"Content-Encoding: gzip\r\n",
    b"X-Crawler-Content-Encoding: gzip\r\n",
    b"transfer-encoding: chunked\r\n",
    b"Content-Type: text/css\r\n",
    b" ; charset=koi8-r\r\n",
    b"Odd: end\n",
]
WARC_EXTRA = [b""] * 9 + [b"WARC-Truncated: length\r\n", b"warc-segment-number: 1\r\n", b"WARC-Type: x\r\n"]
BODIES = [b"<html><p>caf\xc3\xa9"] * 6 + [
    b"",
    b"\xef\xbb\xbf<p>",
    b"\n<p>\xe9",
    gzip.compress(b"<p>", mtime=0),
]


def record(rng, number):
    body = rng.choice(BODIES)
    length = b"Content-Length: %d\r\n" % len(body) * rng.randrange(2)
    head = b"%s\r\nContent-Type:%s\r\n%s%s" % (*map(rng.choice, (STATUS, MEDIA, HTTP_EXTRA)), length)
    content = head + b"\r\n" + body
    kind = rng.choice([b"response"] * 6 + [b"request", b"Response", b"responses", b"resource", b"metadata"])
    own_id = b"WARC-Record-ID: <urn:%d>\r\n" % number * (rng.random() < 0.9)
    url = rng.choice([b"https://a.test/%d", b"<https://a.test/%d>", b" https://a.test/\xff%d\t"]) % number
    fields = b"WARC-Type: %s\r\n%sWARC-Target-URI: %s\r\n%s" % (kind, own_id, url, rng.choice(WARC_EXTRA))
    return b"WARC/1.1\r\n%sContent-Length: %d\r\n\r\n%s\r\n\r\n" % (fields, len(content), content)


def read(path, fields):
    def pages(batch):
        rows = batch.rows
        columns = (
            rows.ids,
            rows.urls,
            rows.statuses,
            rows.http_statuses,
            batch.positions,
            *rows.fields.values(),
        )
        return [(*row, batch.markup(at)) for at, row in enumerate(zip(*columns, strict=True))], rows.skipped

    found = list(read_inputs(path, Options(jobs=2), pages, fields))
    return [row for rows, _ in found for row in rows], sorted(
        k for _, skips in found for k in skips.elements()
    )


@pytest.mark.parametrize("fields", [(), ("offset", "length")])
@pytest.mark.parametrize("flaw", [None, "cut", "flipped", "joined", "split", "end"])
@pytest.mark.parametrize(("suffix", "pack"), [("gz", gzip.compress), ("zst", zstandard.compress)])
def test_both_ways_agree(tmp_path, monkeypatch, suffix, pack, flaw, fields):
    rng = random.Random(f"{suffix} {flaw}")
    records = [record(rng, number) for number in range(1500)]
    members = list(map(pack, records))
    for at in rng.sample(range(1499), 6):
        if flaw == "cut":
            members[at] = members[at][:-30]
        elif flaw == "flipped":
            members[at] = members[at][:-2] + bytes([members[at][-2] ^ 1]) + members[at][-1:]
        elif flaw == "joined":
            members[at : at + 2] = pack(records[at] + records[at + 1][:9]), pack(records[at + 1][9:])
        elif flaw == "split":
            members[at] = pack(records[at][:50]) + pack(records[at][50:])
    (path := tmp_path / f"a.warc.{suffix}").write_bytes(b"".join(members)[: -9 if flaw == "end" else None])
    monkeypatch.setattr("pagekin.engine.readers.pipeline._SMALL_CONTAINER", 0)
    monkeypatch.setattr(ranges, "BATCH_BYTES", 16_000)
    taken, read_tidy = [], ranges.read_tidy
    monkeypatch.setattr(ranges, "read_tidy", lambda *given: taken.append(1) or read_tidy(*given))
    quick = read(path, fields)
    monkeypatch.setattr(ranges, "unpack_range", lambda *_: None)
    assert quick == read(path, fields) and len(quick[0]) > 700 and len(taken) > 5
