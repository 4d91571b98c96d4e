"""The pages whose main text is known, and how a text is scored against its answer."""

import csv
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from bench.harness import DATA, RESULTS, read_pages
from bench.text_model.made_sites import MadeSite

FOLDS = 4
MADE_SITES, PAGES_OF_MADE_SITES = 900, (1, 2, 3, 1, 12)
LEAST_WORDS = 20  # Of a page whose answer is a selector's.
# The source of each set. Sets of one source share sites, and a policy on captions and bylines.
SOURCES = {
    "wcxb": "wcxb",
    "fundus-tests": "news",
    "fundus-eval": "news",
    "magic-articles": "magic",
    "magic-forums": "magic",
    "harvest-forums": "harvest",
    "trafilatura-eval": "snippets",
    "templates": "templates",
    "made": "made",
}
SOURCES_LEFT_OUT = ("wcxb", "news", "magic", "harvest")
UNANSWERED = "unanswered"
UNANSWERED_SETS = ("page-types", "news", "zh-list-detail", "zyte-products", "recipes", "page-compare")
UNANSWERED_OF_A_KIND = 4  # Pages of one site and label.
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_SENTENCE = re.compile(r"[^.。।\n]{20,200}[.。।]")
_WORD = re.compile(f"[{_CJK}]|[^\\W{_CJK}]+")


class Answered(NamedTuple):
    source: str  # A key of `SOURCES`.
    kind: str  # Of page, or its template.
    site: str
    url: str | None
    html: str
    text: str
    title: str = ""
    wanted: tuple[str, ...] = ()  # Snippets, where the whole text is not known.
    unwanted: tuple[str, ...] = ()


def fold_of(site: str) -> int:
    """By the name before the ending, so that a site's subdomains and editions stay together."""
    names = [name for name in site.split(".")[:-1] if len(name) > 3 and name != "github"]
    return zlib.crc32((names[-1] if names else site).encode()) % FOLDS


def model_path(left_out: int | str) -> Path:
    """Of the model that has not seen a fold of sites, or a source."""
    return RESULTS / f"text-model-without-{left_out}.npz"


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def f1(found: Counter[str], wanted: Counter[str]) -> float:
    total = found.total() + wanted.total()
    return 2 * (found & wanted).total() / total if total else 1.0


def without_digits(words: Iterable[str]) -> Counter[str]:
    return Counter(word for word in words if not word.isdigit())


@cache
def _pages(name: str) -> list[dict[str, Any]]:
    return read_pages(DATA / f"{name}.jsonl.zst")


def answered(name: str) -> Iterator[Answered]:
    if name == "templates":
        yield from (page for pages in templates().values() for page in pages)
        return
    if name == "made":
        yield from _made_pages()
        return
    answers = {row["id"]: row for row in _pages("wcxb-answers")} if name == "wcxb" else {}
    for page in _pages(name):
        row = answers.get(page["id"], page)
        yield Answered(
            *(name, page.get("label") or "", page["site"], page["url"], page["html"]),
            *(row.get("text") or "", row.get("title") or ""),
            *(tuple(row.get("with") or ()), tuple(row.get("without") or ())),
        )


def unanswered() -> Iterator[Answered]:
    """Pages of more sites, whose text is not known."""
    seen = Counter[tuple[str, str]]()
    for page in (page for name in UNANSWERED_SETS for page in _pages(name)):
        site, kind = page["site"], page.get("label") or ""
        seen[site, kind] += 1
        if seen[site, kind] <= UNANSWERED_OF_A_KIND:
            yield Answered(UNANSWERED, kind, site, page["url"], page["html"], "")


def _made_pages() -> Iterator[Answered]:
    """Their sentences are those of news articles."""
    texts = [page["text"] for page in _pages("fundus-tests") if len(page["text"]) > 1500]
    for seed in range(MADE_SITES):
        sentences = [each.strip() for each in _SENTENCE.findall(texts[seed % len(texts)])]
        if len(sentences) > 10:
            site = MadeSite(seed, sentences)
            for number in range(PAGES_OF_MADE_SITES[seed % len(PAGES_OF_MADE_SITES)]):
                yield Answered("made", site.kind, f"made{seed}.example", None, *site.page(number))


def templates(most: int = 40) -> dict[str, list[Answered]]:
    """Pages of each template that has a selector, evenly spaced. The selectors are model-labelled."""
    found = defaultdict(list)
    with (DATA / "main-text.csv").open() as file:
        for row in csv.DictReader(file):
            pages = [page for page in _pages(row["set"]) if page["label"] == row["label"]]
            for page in pages[:: -(-len(pages) // most)]:
                text = _selected_text(page["html"], row["selector"])
                if without_digits(words_of(text)).total() >= LEAST_WORDS:
                    known = Answered("templates", row["label"], page["site"], page["url"], page["html"], text)
                    found[row["label"]].append(known)
    return found


def _selected_text(markup: str, selector: str) -> str:
    from lxml import etree, html

    root = html.document_fromstring(markup.encode(errors="replace"), html.HTMLParser(encoding="utf-8"))
    etree.strip_elements(root, "script", "style", "noscript", etree.Comment, with_tail=False)
    found = root.cssselect(selector)
    outermost = [each for each in found if not set(each.iterancestors()).intersection(found)]
    return "\n".join(text for each in outermost for text in each.itertext())
