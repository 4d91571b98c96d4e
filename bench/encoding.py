"""The byte scanner on one core, beside lxml's bare parse, and how often their tags are the same."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lxml import etree

from bench.harness import Report, best_seconds, page_sets, parser, read_pages
from bench.peers import lxml_parser
from pagekin.engine.encoding.scanner.encode import encode
from pagekin.engine.pages.batch import PageBatch
from pagekin.engine.readers.batching import BATCH_BYTES
from pagekin.engine.settings.options import Options
from tests.encoding.scanner.batches import batch_of
from tests.encoding.scanner.oracle import lxml_tags

DENSE_PAGES = Path(os.environ.get("PAGEKIN_DENSE_PAGES", "/usr/share/doc/rust-doc/html"))
FEATURE_SETS = {"tags and classes": ("tags", "classes"), "layout": ("layout",)}


def batches_of(pages: list[bytes]) -> Iterator[PageBatch]:
    start = size = 0
    for stop, page in enumerate(pages, 1):
        size += len(page)
        if size >= BATCH_BYTES or stop == len(pages):
            yield batch_of(pages[start:stop])
            start, size = stop, 0


def parse(pages: list[bytes]) -> None:
    for page in pages:
        etree.fromstring(page, lxml_parser())


def compare(report: Report, title: str, pages: list[bytes]) -> None:
    """Times each batch every way in turn, so that a busy moment falls on all alike."""
    seconds = dict.fromkeys(["lxml", *FEATURE_SETS], 0.0)
    for batch in batches_of(pages):
        markup = [batch.markup(page) for page in range(len(batch.rows))]
        seconds["lxml"] += best_seconds(partial(parse, markup), 2)
        for name, features in FEATURE_SETS.items():
            seconds[name] += best_seconds(partial(encode, batch, features, Options()), 2)
    megabytes = sum(map(len, pages)) / 1e6
    for name in FEATURE_SETS:
        speeds = {"MB/s": round(megabytes / seconds[name]), "lxml MB/s": round(megabytes / seconds["lxml"])}
        report.figure(
            f"{title}, {name}, over lxml", seconds["lxml"] / seconds[name], "x", at_least=8, **speeds
        )
    report.figure(
        f"{title}, time of layout over tags and classes", seconds["layout"] / seconds["tags and classes"], "x"
    )


def same_tags(pages: list[bytes]) -> int:
    same = 0
    for batch in batches_of(pages):
        tags = encode(batch, ["tags"], Options())["tags"]
        names = [tags.name(token) for token in range(len(tags.hashes))]
        for page in range(len(batch.rows)):
            same += [names[token] for token in tags.row(page).tolist()] == lxml_tags(batch.markup(page))
    return same


def main() -> None:
    every = 12 if parser(__doc__).parse_args().quick else 1
    report = Report("encoding")
    pages = [row["html"].encode() for path in page_sets() for row in read_pages(path)[::every]]
    encode(batch_of(pages[:1]), (), Options())  # Loads the kernel.
    compare(report, "real pages", pages)
    if dense := sorted(DENSE_PAGES.rglob("*.html"))[:: 10 * every]:
        compare(report, "tag-dense pages", [path.read_bytes() for path in dense])
    else:
        print(f"no tag-dense pages in {DENSE_PAGES}; install rust-doc, or set PAGEKIN_DENSE_PAGES")
    same = same_tags(pages)
    report.figure(
        "pages with lxml's tags", 100 * same / len(pages), "%", at_least=99.9, same=same, of=len(pages)
    )


if __name__ == "__main__":
    main()
