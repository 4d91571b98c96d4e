"""Titles, authors and dates beside trafilatura's: accuracy and speed."""

import logging
import re
import time
import unicodedata
import zlib
from collections.abc import Callable
from typing import Any

from bench.harness import DATA, Report, parser, read_pages
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.metadata.notes import note_of
from pagekin.engine.extraction.metadata.reading import read_metadata
from pagekin.engine.extraction.text.scoring import main_blocks

Page = dict[str, Any]
SETS, COLUMNS = ("wcxb", "trafilatura-eval", "fundus-tests"), ("title", "author", "date")


def is_held_out(page: Page) -> bool:
    """Half of the sites. The rules were written without looking at them."""
    return zlib.crc32(str(page["site"]).encode()) % 2 == 1


def labelled(name: str) -> list[Page]:
    pages = read_pages(DATA / f"{name}.jsonl.zst")
    if name == "wcxb":
        answers = {each["id"]: each for each in read_pages(DATA / "wcxb-answers.jsonl.zst")}
        pages = [page | answers[page["id"]] for page in pages]
    return [page for page in pages if "title" in page]


def words(text: object) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKC", str(text or "")).casefold())


def is_right(column: str, found: str | None, wanted: object) -> bool:
    """Case and punctuation do not count, nor do the order of authors and the word between them."""
    if column == "date":
        return (found or "")[:10] == str(wanted)[:10]
    if column == "title":
        return "".join(words(found)) == "".join(words(wanted))
    return set(words(found)) - {"and", "und"} == set(words(wanted)) - {"and", "und"}


def scores(column: str, pages: list[Page], found: list[dict[str, Any]]) -> tuple[float, float]:
    """The share of the known values that are right, and the share of the given values that are.

    Where the answer is that there is none, a value is wrong.
    """
    pairs = [(values[column], page.get(column)) for page, values in zip(pages, found, strict=True)]
    right = sum(is_right(column, value, wanted) for value, wanted in pairs if wanted)
    return right / sum(bool(wanted) for _, wanted in pairs), right / sum(bool(value) for value, _ in pairs)


def by_trafilatura(page: Page) -> dict[str, Any]:
    """What `with_metadata=True` gives, and also on pages where trafilatura finds no text."""
    import trafilatura

    found = trafilatura.extract_metadata(page["html"], page["url"])
    return {column: getattr(found, column) for column in COLUMNS}


def kept_blocks(document: Document) -> Any:
    return main_blocks(document).kept


def parsed(page: Page) -> tuple[Document, Any]:
    document = Document(page["html"].encode(errors="replace"), page["url"])
    return document, kept_blocks(document)


def microseconds(read: Callable[..., object], pages: list[Page]) -> float:
    """The mean over pages of the best of three, each just after the page is parsed, as in `extract`."""
    total = 0.0
    for page in pages:
        times = []
        for _ in range(3):
            document, kept = parsed(page)
            started = time.perf_counter()
            read(document, kept)
            times.append(time.perf_counter() - started)
        total += min(times)
    return total / len(pages) * 1e6


def main() -> None:
    options, report = parser(__doc__).parse_args(), Report("metadata")
    logging.disable(logging.CRITICAL)
    for name in SETS:
        pages = list(filter(is_held_out, labelled(name)))[:: 8 if options.quick else 1]
        documents = list(map(parsed, pages))
        ours, theirs = (
            [read_metadata(*each)._asdict() for each in documents],
            list(map(by_trafilatura, pages)),
        )
        for column in COLUMNS:
            (right, precision), peer = scores(column, pages, ours), scores(column, pages, theirs)
            details = {"precision": precision, "trafilatura's": peer[1], "pages": len(pages)}
            report.figure(f"{name}: {column}s that are right", right, at_least=peer[0], **details)
        report.figure(f"{name}: metadata of a page", microseconds(read_metadata, pages), " µs")
        report.figure(f"{name}: note of a page", microseconds(note_of, pages), " µs")


if __name__ == "__main__":
    main()
