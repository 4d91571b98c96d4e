"""Reading and encoding each format, against the best library's bare iteration plus encoding from memory."""

import io
import os
import random
import stat
import sys
import tempfile
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet as pq
import zstandard
from isal import igzip
from lxml import etree

from bench.harness import (
    Report,
    best_in_turns,
    best_seconds,
    page_sets,
    parser,
    read_pages,
    require,
    run_process,
)
from bench.peers import lxml_parser
from pagekin.engine.encoding.run import encode_batch
from pagekin.engine.measures.distinct import features_of
from pagekin.engine.pages.batch import OK, PageBatch, Rows
from pagekin.engine.readers import sources
from pagekin.engine.readers.batching import BATCH_BYTES
from pagekin.engine.readers.decoding import compression
from pagekin.engine.readers.decoding.streams import Stream
from pagekin.engine.readers.formats import pages as page_files
from pagekin.engine.readers.formats import zips
from pagekin.engine.readers.formats.warc import ranges
from pagekin.engine.readers.pipeline import read_inputs
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import offsets_of
from pagekin.kernels.threads import usable_cores

FEATURES = features_of(Options())
SMALL_PAGE, SHORT_PAGE = 40_000, 12_000
PEAK_SCRIPT = """
import sys
from pagekin.engine.settings.options import Options
from pagekin.engine.readers.pipeline import read_inputs
print(sum(read_inputs(sys.argv[1:], Options(), lambda batch: len(batch.rows))))
"""


def sample_pages(quick: bool) -> list[dict]:
    paths = [path for path in page_sets() if not quick or path.stat().st_size < 2_500_000]
    pages = [page for path in paths for page in read_pages(path)]
    pages = [page for page in pages if len(orjson.dumps(page)) < 1_000_000]  # PyArrow refuses longer lines.
    random.Random(0).shuffle(pages)
    return [{"id": page["id"], "url": page["url"] or "", "html": page["html"]} for page in pages[:2000]]


def warc_records(pages: list[dict]) -> list[bytes]:
    """A request and a response for each page, as crawlers write them."""
    records = []
    for number, page in enumerate(pages):
        body = page["html"].encode()
        response = b"HTTP/1.1 200 OK\r\nServer: nginx\r\nContent-Type: text/html; charset=utf-8\r\n"
        response += b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
        for kind, content in (("request", b"GET / HTTP/1.1\r\nAccept: */*\r\n\r\n"), ("response", response)):
            header = (
                f"WARC/1.1\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:{kind}:{number:032}>\r\n"
                f"WARC-Date: 2025-01-01T00:00:00Z\r\nWARC-Target-URI: {page['url']}\r\n"
                f"Content-Type: application/http; msgtype={kind}\r\nContent-Length: {len(content)}\r\n\r\n"
            )
            records.append(header.encode() + content + b"\r\n\r\n")
    return records


def write_files(pages: list[dict], folder: Path) -> None:
    lines = b"".join(orjson.dumps(page) + b"\n" for page in pages)
    (folder / "pages.jsonl").write_bytes(lines)
    (folder / "pages.jsonl.gz").write_bytes(igzip.compress(lines))
    (folder / "pages.jsonl.zst").write_bytes(zstandard.compress(lines))
    (folder / "pages.json").write_bytes(orjson.dumps(pages))
    records = warc_records(pages)
    (folder / "pages.warc").write_bytes(b"".join(records))
    (folder / "pages.warc.gz").write_bytes(b"".join(map(igzip.compress, records)))
    (folder / "pages.warc.zst").write_bytes(b"".join(map(zstandard.compress, records)))
    pq.write_table(pa.Table.from_pylist(pages), folder / "pages.parquet", row_group_size=100)


def iterate_json(path: Path) -> None:
    opener = {".gz": igzip.open, ".zst": zstandard.open}.get(path.suffix, open)
    with opener(path, "rb") as file:
        for line in io.BufferedReader(file, 1 << 20):
            orjson.loads(line)


def iterate_arrow_json(path: Path) -> None:
    pyarrow.json.read_json(path, pyarrow.json.ReadOptions(use_threads=False, block_size=8 << 20))


def iterate_ijson(path: Path) -> None:
    import ijson

    with path.open("rb") as file:
        for _ in ijson.items(file, "item", buf_size=1 << 20):
            pass


def iterate_fastwarc(path: Path) -> None:
    from fastwarc.warc import ArchiveIterator, WarcRecordType

    for record in ArchiveIterator(str(path), record_types=WarcRecordType.response):
        record.reader.read()


def iterate_warcio(path: Path) -> None:
    from warcio import ArchiveIterator

    with path.open("rb") as file:
        for record in ArchiveIterator(file):
            record.content_stream().read()


def iterate_parquet(path: Path) -> None:
    for _ in pq.ParquetFile(path).iter_batches(32, use_threads=False):
        pass


JSON_PEERS = {
    "orjson": iterate_json,
    "pyarrow": iterate_arrow_json,
}
WARC_PEERS = {"fastwarc": iterate_fastwarc, "warcio": iterate_warcio}
PEERS = {
    "pages.jsonl": JSON_PEERS,
    "pages.jsonl.gz": JSON_PEERS,
    "pages.jsonl.zst": JSON_PEERS,
    "pages.json": {"ijson": iterate_ijson},
    "pages.warc": WARC_PEERS,
    "pages.warc.gz": WARC_PEERS,
    "pages.warc.zst": {"fastwarc": iterate_fastwarc},
    "pages.parquet": {"pyarrow": iterate_parquet},
}


def ready_batches(pages: list[dict]) -> list[PageBatch]:
    """The pages as UTF-8 in batches, so that encoding them involves no reader."""
    bodies = [page["html"].encode() for page in pages]
    offsets, data = offsets_of(np.array(list(map(len, bodies)))), np.frombuffer(b"".join(bodies), np.uint8)
    cuts = [*np.unique(offsets[:-1] // BATCH_BYTES, return_index=True)[1], len(pages)]
    batches = []
    for start, stop in pairwise(cuts):
        rows = Rows([""] * (stop - start), [None] * (stop - start), [OK] * (stop - start))
        batches.append(PageBatch(rows, data, offsets[start:stop], offsets[start + 1 : stop + 1], "", []))
    return batches


def read_and_encode(path: Path, jobs: int, count: int) -> None:
    options = Options(jobs=jobs)
    found = sum(map(len, read_inputs(path, options, lambda batch: encode_batch(batch, FEATURES, options))))
    if found != count:
        raise SystemExit(f"{path.name} gave {found} pages, not {count}")


def read_only(path: Path) -> None:
    sum(read_inputs(path, Options(), lambda batch: len(batch.rows)))


def compare_formats(report: Report, pages: list[dict], folder: Path) -> None:
    batches, cores = ready_batches(pages), usable_cores()
    megabytes = len(batches[0].data) / 1e6
    for name, peers in PEERS.items():
        path = folder / name
        works = [
            *(partial(iterate, path) for iterate in peers.values()),
            lambda: [len(encode_batch(batch, FEATURES, Options())) for batch in batches],
            *(partial(read_and_encode, path, jobs, len(pages)) for jobs in (1, cores)),
        ]
        *iterating, encoding, one, every = best_in_turns(works, 6)
        bare = dict(zip(peers, iterating, strict=True))
        speeds = {f"{peer} MB/s": round(megabytes / seconds) for peer, seconds in bare.items()}
        speeds |= {"encoding MB/s": round(megabytes / encoding), "ours MB/s": round(megabytes / one)}
        ratio = one / (min(bare.values()) + encoding)
        report.figure(
            f"{name}, one core, over bare iteration plus encoding", ratio, "x", at_most=1.3, **speeds
        )
        report.figure(f"{name}, speed-up on {cores} cores", one / every, "x")
    with ThreadPoolExecutor(2) as pool:
        both = best_seconds(lambda: list(pool.map(iterate_fastwarc, [folder / "pages.warc.gz"] * 2)), 2)
    alone = best_seconds(partial(iterate_fastwarc, folder / "pages.warc.gz"), 2)
    report.figure("FastWARC on two files, speed-up on two threads", 2 * alone / both, "x")


def compare_small_pages(report: Report, pages: list[dict], folder: Path, count: int) -> None:
    bodies = [page["html"].encode()[:SMALL_PAGE].decode(errors="ignore") for page in pages]
    bodies = [body for body in bodies if len(body) > SMALL_PAGE // 2]
    with (folder / "small.jsonl").open("wb") as lines:
        for number in range(count):
            path = folder / "small" / f"{number // 500}" / f"{number}.html"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(body := bodies[number % len(bodies)], encoding="utf-8")
            lines.write(
                orjson.dumps({"id": number, "url": f"https://example.com/{number}", "html": body}) + b"\n"
            )
    sample, html = [body.encode() for body in bodies], lxml_parser()
    parsing = best_seconds(lambda: [etree.fromstring(body, html) is None for body in sample], 2) / len(sample)
    for name in ("small.jsonl", "small"):
        one = best_seconds(partial(read_and_encode, folder / name, 1, count), 2) / count
        every = best_seconds(partial(read_and_encode, folder / name, usable_cores(), count), 2) / count
        what = f"{count:,} pages of 40 KB as {'files' if name == 'small' else 'JSON Lines'}"
        details = {"microseconds a page": one * 1e6, "speed-up on all cores": one / every}
        report.figure(
            f"{what}, one core, against lxml's bare parse", parsing / one, "x", at_least=3, **details
        )


def compare_shortcuts(report: Report, pages: list[dict], folder: Path) -> None:
    """Each piece of plumbing that is ours, against the plain way. One that gains nothing is to be deleted."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    short = [page | {"html": page["html"][:SHORT_PAGE]} for page in pages] * 4
    (folder / "short.warc.gz").write_bytes(b"".join(map(igzip.compress, warc_records(short))))
    (folder / "short.warc.zst").write_bytes(b"".join(map(zstandard.compress, warc_records(short))))
    with zipfile.ZipFile(folder / "pages.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for number, page in enumerate(pages):
            archive.writestr(f"{number}.html", page["html"])
    for number, page in enumerate(short * 3):
        (path := folder / "short" / f"{number // 500}" / f"{number}.html").parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(page["html"], encoding="utf-8")
    counts = {"short": 3 * len(short), "short.warc.gz": len(short), "short.warc.zst": len(short)}

    def stat_each(folder: str, names: list[str]) -> tuple[list[int], list[int]]:
        facts = [os.lstat(f"{folder}/{name}") for name in names]
        sizes = [each.st_size if stat.S_ISREG(each.st_mode) else -1 for each in facts]
        return sizes, [each.st_mtime_ns for each in facts]

    def frames(stream: Stream, _: object) -> compression.Members:
        return compression.PlainMembers(stream, zstd.ZstdDecompressor)

    one_framer = patch.object(ranges, "_UNTIDY_TRIES", -1)
    standard_zstd = patch.object(compression, "ZstdMembers", frames)
    plain_ways = [
        ("the general framer alone", "pages.warc.gz", [one_framer]),
        ("the general framer alone", "short.warc.gz", [one_framer]),
        ("the standard library's zstd", "pages.jsonl.zst", [standard_zstd]),
        ("the standard library's zstd", "short.warc.zst", [standard_zstd, one_framer]),
        ("os.lstat", "short", [patch.object(sources, "_plain_files", stat_each)]),
        ("Python's open", "short", [patch.object(page_files, "os", SimpleNamespace(name="other"))]),
        ("zipfile's own inflating", "pages.zip", [patch.object(zips, "ZIP_DEFLATED", None)]),
    ]

    def patched(patches: list, work: Callable[[], None]) -> None:
        with ExitStack() as stack:
            for each in patches:
                stack.enter_context(each)
            work()

    for way, name, patches in plain_ways:
        work = partial(read_and_encode, folder / name, usable_cores(), counts.get(name, len(pages)))
        works = work, partial(read_only, folder / name)
        ours, alone, plain, plain_alone = best_in_turns(
            [*works, *(partial(patched, patches, each) for each in works)], 6
        )
        what, details = f"{name}, all cores, the time with {way}", {"without encoding": plain_alone / alone}
        report.figure(what, plain / ours, "x", at_least=1, **details)


def measure_memory(report: Report, folder: Path, quick: bool) -> None:
    def read(*paths: Path) -> tuple[int, float]:
        """The pages, and the peak in megabytes."""
        done = run_process([sys.executable, "-c", PEAK_SCRIPT, *paths])
        return int(done.output.split()[-1]), done.peak_bytes / 1e6

    (folder / "one.jsonl").write_text('{"html": "<p>"}\n')
    base, path = read(folder / "one.jsonl")[1], folder / "pages.warc.gz"
    copies = [folder / f"copy-{number}.warc.gz" for number in range(10)]
    for copy in copies:
        os.link(path, copy)
    (few, once), (many, often) = read(path), read(*copies)
    require(many == 10 * few, "each copy is read")
    report.figure("peak memory, reading ten times as much WARC", often / once, "x", at_most=1.3)
    if not quick:
        report.figure("reader memory on every page set", read(*page_sets())[1] - base, " MB")


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    report, pages = Report("reading"), sample_pages(quick)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_files(pages, folder)
        compare_formats(report, pages, folder)
        compare_small_pages(report, pages, folder, 3000 if quick else 50_000)
        compare_shortcuts(report, pages, folder)
        measure_memory(report, folder, quick)


if __name__ == "__main__":
    main()
