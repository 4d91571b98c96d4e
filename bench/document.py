"""A `Document` beside lxml's bare parse; the three writers; and rendered Markdown beside our HTML."""

import sys
import time
from collections.abc import Callable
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
from pagekin.kernels.arrays import Array

FORMS = ("text", "markdown", "html")
PARTS = ("speed", "large", "agreement")
LARGE_MIB = 63


def written(document: Document, form: str, images: bool = False) -> str:
    return write(document, everything(document), Style(form, images=images))


def prose(document: Document) -> Array:
    """The spans of the blocks that are mostly not links, which stand in for main text."""
    blocks = document.blocks
    kept = blocks[2 * blocks["linked"] < blocks["letters"]]
    return np.stack([kept["first"], kept["stop"]], 1)


def everything(document: Document) -> Array:
    return np.array([[0, len(document.nodes)]], np.int32)


def speed(report: Report, step: int) -> None:
    pages = [
        (page["html"].encode(errors="replace"), page["url"])
        for name in TEMPLATE_SETS
        for page in read_pages(DATA / f"{name}.jsonl.zst")[::step]
    ]
    lxml_parser, documents = etree.HTMLParser(encoding="utf-8"), [Document(*page) for page in pages]

    def microseconds(*works: Callable[[], None]) -> list[float]:
        return [seconds / len(pages) * 1e6 for seconds in best_in_turns(works, 5)]

    def parse_each(parse: Callable[[bytes], object]) -> None:
        for markup, _ in pages:
            parse(markup)

    def write_each(chosen: list[Array], style: Style, parses: bool) -> None:
        for page, document, spans in zip(pages, documents, chosen, strict=True):
            document.base = None
            write(Document(*page) if parses else document, spans, style)

    peer, ours = microseconds(
        *(partial(parse_each, way) for way in (partial(etree.fromstring, parser=lxml_parser), Document))
    )
    report.figure("a Document, beside lxml's bare parse", peer / ours, "x", at_least=5, microseconds=ours)
    for choose in (prose, everything):
        chosen = list(map(choose, documents))
        for parses in (True, False):
            times = microseconds(*(partial(write_each, chosen, Style(form), parses) for form in FORMS))
            for form, time_taken in zip(FORMS[1:], times[1:], strict=True):
                report.figure(
                    f"{'parsing and ' * parses}writing {choose.__name__} as {form}",
                    time_taken / times[0],
                    "x the time of text",
                    at_most=1.3 if parses else None,
                    microseconds=time_taken,
                )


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
