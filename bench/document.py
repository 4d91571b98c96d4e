"""A `Document` beside lxml's bare parse; the three writers; and rendered Markdown beside our HTML."""

import sys
import time
from functools import partial

import numpy as np
from lxml import etree

from bench.harness import (
    DATA,
    TEMPLATE_SETS,
    Report,
    best_in_turns,
    page_sets,
    parser,
    read_pages,
    run_process,
)
from bench.made_limits import MIB, START
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import Style, write

FORMS = ("text", "markdown", "html")
PARTS = ("speed", "large", "agreement")
LARGE_MIB = 63


def written(document: Document, form: str, images: bool = False) -> str:
    return write(document, np.array([[0, len(document.nodes)]], np.int32), Style(form, images=images))


def speed(report: Report, step: int) -> None:
    """Whole pages are written, menus and all, so there are far more links than in main text."""
    pages = [
        (page["html"].encode(errors="replace"), page["url"])
        for name in TEMPLATE_SETS
        for page in read_pages(DATA / f"{name}.jsonl.zst")[::step]
    ]
    lxml_parser, documents = etree.HTMLParser(encoding="utf-8"), [Document(*page) for page in pages]

    def by_lxml() -> None:
        for markup, _ in pages:
            etree.fromstring(markup, lxml_parser)

    def parse(form: str | None) -> None:
        for page in pages:
            document = Document(*page)
            if form:
                written(document, form)

    def only_write(form: str) -> None:
        for document in documents:
            document.base = None
            written(document, form)

    works = [
        by_lxml,
        *(partial(parse, form) for form in (None, *FORMS)),
        *(partial(only_write, form) for form in FORMS),
    ]
    peer, built, *rest = (seconds / len(pages) * 1e6 for seconds in best_in_turns(works, 5))
    report.figure("a Document", built, " µs a page")
    report.figure("a Document, beside lxml's bare parse", peer / built, "x", at_least=5)
    for form, whole, alone in zip(FORMS, rest[:3], rest[3:], strict=True):
        report.figure(f"writing {form}", alone, " µs a page")
        if form != "text":
            report.figure(
                f"parsing and writing {form}, beside text", whole / rest[0], "x the time", at_most=1.3
            )
            report.figure(f"writing {form} alone, beside text", alone / rest[3], "x the time")


def write_large_page(form: str, mebibytes: int) -> None:
    written(Document(b"<p>"), form)
    markup = START + b"<p class=a>Some <b>words</b>.</p>" * (mebibytes * MIB // 33)
    started = time.perf_counter()
    written(Document(markup), form)
    print(time.perf_counter() - started)


def large(report: Report, mebibytes: int) -> None:
    for form in FORMS:
        code = "from bench.document import write_large_page; write_large_page({!r}, {})".format
        idle, busy = (run_process([sys.executable, "-c", code(form, size)]) for size in (0, mebibytes))
        report.figure(f"{mebibytes} MiB of tags as {form}", float(busy.output), " s", at_most=2)
        report.figure("and its memory", (busy.peak_bytes - idle.peak_bytes) / (mebibytes * MIB), "x its size")


def agreement(report: Report, step: int) -> None:
    """TeX is left as it is, so a page that has some needs a renderer that knows TeX."""
    from tests.document.writing import oracle

    plain, with_tex, count, differing, needing_tex = oracle.renderer(), oracle.renderer(True), 0, 0, 0
    for path in page_sets():
        for page in read_pages(path)[::step]:
            document = Document(page["html"].encode(errors="replace"), page.get("url"))
            both, count = [written(document, form, images=True) for form in ("html", "markdown")], count + 1
            if oracle.difference(*both, plain):
                is_different = oracle.difference(*both, with_tex) is not None
                differing, needing_tex = differing + is_different, needing_tex + (not is_different)
    report.figure(f"of {count} pages, those whose Markdown differs from their HTML", differing, at_most=0)
    report.figure("those that agree only if TeX is not read as Markdown", needing_tex)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments, report = options.parse_args(), Report("document")
    if "speed" in arguments.only:
        speed(report, 20 if arguments.quick else 4)
    if "large" in arguments.only:
        large(report, 8 if arguments.quick else LARGE_MIB)
    if "agreement" in arguments.only:
        agreement(report, 100 if arguments.quick else 1)


if __name__ == "__main__":
    main()
