"""How fast main text is extracted, and in how much memory, beside Resiliparse on the same pages."""

import json
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pagekin
from bench.harness import DATA, PAGEKIN, TEMPLATE_SETS, Report, best_in_turns, parser, read_pages, run_process
from bench.made_limits import MIB
from bench.text_peers import PEERS

Page = dict[str, Any]
PARTS = ("command", "page", "cores", "memory", "largest")


def pages_of(names: Iterable[str]) -> list[Page]:
    return [page for name in names for page in read_pages(DATA / f"{name}.jsonl.zst")]


def write_crawl(pages: Iterable[Page], path: Path) -> Path:
    with path.open("w") as file:
        for page in pages:
            print(json.dumps({"url": page["url"], "html": page["html"]}, ensure_ascii=False), file=file)
    return path


def extracting(crawl: Path, cores: int, *options: str) -> Any:
    return lambda: run_process(
        [*PAGEKIN, "extract", crawl, "-o", crawl.with_name("text.jsonl"), *options], cores
    )


def loop(extract: Any, pages: list[Page]) -> Any:
    return lambda: [extract(page["html"], page["url"]) for page in pages]


def command(report: Report, crawls: dict[str, list[Page]], folder: Path, rounds: int) -> None:
    """The peer's pages are in memory already, and it writes nothing."""
    for name, pages in crawls.items():
        crawl = write_crawl(pages, folder / "crawl.jsonl")
        own, peer = best_in_turns([extracting(crawl, 1), loop(PEERS["resiliparse"](), pages)], rounds)
        details = {"pages": len(pages), "seconds": own, "resiliparse": peer}
        report.figure(f"The command on one core, {name}", peer / own, "x", at_least=2, **details)


def one_page(report: Report, rounds: int) -> None:
    for name in ("wcxb", "fundus-tests", "blogs"):
        pages = pages_of([name])
        own, peer = best_in_turns(
            [loop(each, pages) for each in (pagekin.extract_page, PEERS["resiliparse"]())], rounds + 1
        )
        details = {"milliseconds": 1e3 * own / len(pages), "resiliparse": 1e3 * peer / len(pages)}
        report.figure(f"extract_page on {name}", peer / own, "x", at_least=2, **details)


def cores(report: Report, pages: list[Page], folder: Path, rounds: int) -> None:
    crawl, few = (
        write_crawl(pages, folder / "crawl.jsonl"),
        write_crawl(pages[:: len(pages) // 4], folder / "few.jsonl"),
    )
    one, two, start_up = best_in_turns(
        [extracting(crawl, 1), extracting(crawl, 2), extracting(few, 1)], rounds
    )
    gain = (one - start_up) / (two - start_up)
    report.figure(
        "Two cores against one, start-up aside", gain, "x", at_least=1.8, one=one, two=two, start_up=start_up
    )


def memory(report: Report, folder: Path) -> None:
    pages, extra = pages_of(["blogs"]), []
    for copies in (1, 10):
        many = ({**page, "html": f"{page['html']}<p>{copy}"} for copy in range(copies) for page in pages)
        crawl = write_crawl(many, folder / "crawl.jsonl")
        clustering = run_process([*PAGEKIN, "cluster", crawl, "-o", folder / "clusters.csv"], 2).peak_bytes
        extra.append((extracting(crawl, 2)().peak_bytes - clustering) / 1e6)
    report.figure(
        "Memory beyond clustering's, at ten times the pages",
        extra[1],
        " MB",
        at_most=1.5 * extra[0],
        once=extra[0],
    )


def largest(report: Report, folder: Path) -> None:
    page = folder / "page.html"
    page.write_bytes(b"<p class=a>Some <b>words</b>.</p>" * (63 * MIB // 33))
    done = extracting(page, 2)()
    report.figure("63 MiB of tags", done.seconds, " s", at_most=3, times_its_size=done.peak_bytes / 63 / MIB)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--only", choices=PARTS, action="append")
    arguments, report = options.parse_args(), Report("text_speed")
    parts, rounds = arguments.only or PARTS, 1 if arguments.quick else 3
    with tempfile.TemporaryDirectory() as scratch:
        folder, sites = Path(scratch), pages_of(TEMPLATE_SETS) if {"command", "cores"} & set(parts) else []
        if "command" in parts:
            lone = pages_of(["wcxb", "trafilatura-eval", "fundus-tests", "magic-articles", "magic-forums"])
            command(report, {"many sites": sites + pages_of(["wcxb"]), "lone pages": lone}, folder, rounds)
        if "page" in parts:
            one_page(report, rounds)
        if "cores" in parts:
            cores(report, sites, folder, rounds)
        if "memory" in parts:
            memory(report, folder)
        if "largest" in parts:
            largest(report, folder)
