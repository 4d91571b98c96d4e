"""Typed tables beside extruct: prices, the products of listings, posts, and time over that of `cluster`."""

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import Any

import pagekin
from bench.extraction import LISTINGS
from bench.harness import DATA, PAGEKIN, Report, best_process, parser, read_pages
from bench.metadata import Page, words
from bench.product_model import cases_of, document_of, fits_by_fold, fold_of, product_pages
from pagekin.engine.extraction.typed.products import read_products
from pagekin.engine.extraction.typed.weighing import Signs

Row = dict[str, Any]
SAME_TEXT = 0.8  # The F1 of a post's words at which it is the labelled one.


def table(pages: list[Page], name: str) -> list[list[Row]]:
    """Each page's rows."""
    records = [{key: page[key] for key in ("id", "url", "html")} for page in pages]
    found: dict[str, list[Row]] = {page["id"]: [] for page in pages}
    for row in pagekin.extract(records, type=name).to_dict("records"):
        found[row["id"]] += [row] * (row["status"] == "ok")
    return list(found.values())


def f1(right: int, given: int, wanted: int) -> float:
    return 2 * right / max(given + wanted, 1)


def by_extruct(page: Page) -> Row:
    """The first product with a price, from JSON-LD, microdata or RDFa, and else Open Graph's."""
    import extruct
    from price_parser import Price

    found = extruct.extract(page["html"], page["url"], errors="ignore", uniform=True)
    pending = [*found.get("json-ld", []), *found.get("microdata", []), *found.get("rdfa", [])]
    for value in pending:
        if isinstance(value, dict):
            for key, inner in value.items():
                if re.search(r"(^|/)(price|lowPrice)$", key) and isinstance(inner, str | int | float):
                    text = str(inner)
                    if (
                        price := float(text)
                        if re.fullmatch(r"\d+\.\d+", text)
                        else Price.fromstring(text).amount
                    ):
                        return {"price": float(price)}
            pending += value.values()
        elif isinstance(value, list):
            pending += value
    tags = [
        text
        for each in found.get("opengraph", [])
        for key, text in each.items()
        if key.endswith("price:amount")
    ]
    return {"price": Price.fromstring(tags[0]).amount_float} if tags else {}


def field_f1(name: str, pages: list[Page], rows: Iterable[Row]) -> float:
    def plain(value: Any) -> object:
        return float(value) if name == "price" else str(value).strip().casefold()

    pairs = [(row.get(name), page["fields"].get(name, [])) for page, row in zip(pages, rows, strict=True)]
    given = [(value, wanted) for value, wanted in pairs if value and value == value]
    right = sum(plain(value) in map(plain, wanted) for value, wanted in given)
    return f1(right, len(given), sum(bool(wanted) for _, wanted in pairs))


def report_products(report: Report) -> None:
    pages = read_pages(DATA / "zyte-products.jsonl.zst")
    ours, theirs = [(rows or [{}])[0] for rows in table(pages, "product")], list(map(by_extruct, pages))
    peer = field_f1("price", pages, theirs)
    report.figure("zyte-products: F1 of prices", field_f1("price", pages, ours), at_least=0.85, extruct=peer)
    for name in ("availability", "brand", "sku"):
        report.figure(f"zyte-products: F1 of {name}", field_f1(name, pages, ours))


def report_left_out(report: Report) -> None:
    """A page's weights are fitted without its site. WCXB's answers are its declarations."""
    pages = product_pages()
    fits = fits_by_fold(cases_of(pages))
    for name, declaring in (("zyte", True), ("zyte", False), ("wcxb", False)):
        own = [page for page in pages if page["set"] == name and page["prices"] is not None]
        rows = [
            (read_products(document_of(page, declaring), {}, fits[fold_of(page["site"])]) or [{}])[0]
            for page in own
        ]
        score = field_f1("price", [{"fields": {"price": page["prices"]}} for page in own], rows)
        what = f"{name}, sites left out{'' if declaring else ', declarations removed'}: F1 of prices"
        report.figure(what, score, at_least=0.85 if declaring else None, pages=len(own))
    report_kinds(report, pages, fits)


def report_kinds(report: Report, pages: list[Page], fits: list[dict[str, Signs]]) -> None:
    """How many products each kind of WCXB's pages gives. Some of its shops' pages are empty shells."""
    counts = defaultdict(list)
    for page in pages:
        if page["set"] == "wcxb":
            counts[page["label"]].append(
                len(read_products(document_of(page), {}, fits[fold_of(page["site"])]))
            )
    for wanted, label in enumerate(("article", "product", "collection")):
        share = mean(min(count, 2) == wanted for count in counts[label])
        what = f"wcxb, sites left out: {label} pages that give {('none', 'one', 'several')[wanted]}"
        report.figure(what, share, pages=len(counts[label]))


def labelled_cards(page: Page) -> set[tuple[str, float]]:
    from parsel import Selector
    from price_parser import Price

    cards, name, price, _ = LISTINGS[page["label"]]
    found = set()
    for card in Selector(page["html"]).xpath(cards):
        amount = Price.fromstring(card.xpath(price).xpath("string()").get()).amount_float
        found.add(("".join(words(card.xpath(name).xpath("string()").get())), amount or 0.0))
    return found


def report_listings(report: Report) -> None:
    """A product is right if its name and its price are."""
    pages = [page for page in read_pages(DATA / "page-types.jsonl.zst") if page["label"] in LISTINGS]
    counts: dict[str, Counter[str]] = {label: Counter() for label in LISTINGS}
    for page, rows in zip(pages, table(pages, "product"), strict=True):
        wanted = labelled_cards(page)
        found = [("".join(words(row["name"])), row["price"] if row["price"] > 0 else 0.0) for row in rows]
        counts[page["label"]].update(
            right=len(wanted.intersection(found)), given=len(found), wanted=len(wanted)
        )
    scores = {label: f1(**count) for label, count in counts.items()}
    report.figure("listings: F1 of products", sum(scores.values()) / len(scores), at_least=0.85, **scores)


def is_same_text(first: str, second: str) -> bool:
    ours, theirs = Counter(words(first)), Counter(words(second))
    return f1((ours & theirs).total(), ours.total(), theirs.total()) >= SAME_TEXT


def report_posts(report: Report) -> None:
    """A post is right if it has an author and a labelled post's text, each of which counts once."""
    pages, counts = read_pages(DATA / "harvest-forums.jsonl.zst"), Counter[str]()
    for page, rows in zip(pages, table(pages, "post"), strict=True):
        unused = [post["text"] for post in page["posts"]]
        for row in rows:
            same = next((text for text in unused if is_same_text(row["text"], text)), None)
            if row["author"] and same is not None:
                unused.remove(same)
        counts.update(right=len(page["posts"]) - len(unused), given=len(rows), wanted=len(page["posts"]))
    report.figure("harvest-forums: F1 of posts", f1(**counts), at_least=0.85, posts=counts["wanted"])


def report_speed(report: Report, repeats: int) -> None:
    inputs = [DATA / f"{name}.jsonl.zst" for name in ("page-types", "forums", "blogs", "recipes")]
    with tempfile.TemporaryDirectory() as folder:
        output = ("-o", Path(folder, "out.jsonl"), "--replace")
        base = best_process([*PAGEKIN, "cluster", *inputs, *output], repeats).seconds
        for name in ("product", "post", "Recipe"):
            seconds = best_process([*PAGEKIN, "extract", *inputs, "--type", name, *output], repeats).seconds
            report.figure(f"--type {name}, over cluster", seconds / base, "x", at_most=6, seconds=seconds)


def main() -> None:
    options, report = parser(__doc__).parse_args(), Report("typed")
    report_products(report)
    report_left_out(report)
    report_listings(report)
    report_posts(report)
    report_speed(report, 1 if options.quick else 3)


if __name__ == "__main__":
    main()
