"""Fields and records beside autoscraper and extruct: accuracy, speed and memory."""

import json
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import mean
from typing import Any
from urllib.parse import urljoin

import pagekin
from bench.harness import (
    DATA,
    PAGEKIN,
    TEMPLATE_SETS,
    Report,
    in_turns,
    parser,
    read_pages,
    require,
    run_process,
)

Page = dict[str, Any]
Product = tuple[str, str, str]  # Its page's id, its name and its price.

EXAMPLES = 3
PARTS = ("values", "listings", "speed", "memory")
# Model-labelled. For each shop's listings in `page-types`: a card, and within it the name, price and link.
LISTINGS = {
    "miners/category": (
        "//ul[@class='products']/li",
        ".//h2",
        "(.//span[contains(@class, 'amount')])[last()]",
        "a",
    ),
    "freshbao/category": (
        "//div[contains(@class, 'product-listing')]/div/div",
        ".//div[@class='product-name']",
        ".//div[@class='price-new']",
        ".//div[@class='product-name']/a",
    ),
    "collagen/collection": (
        "//section/ol[contains(@class, 'grid')]/li[.//h3]",
        ".//h3",
        "(.//div/span[contains(., 'AUD')][not(contains(@class, 'line-through'))])[1]",
        ".//a",
    ),
    "nb-service/prices": ("//tr[td/a[@class='atxt']][td/font[@class='txt']]", "td/a", "td/font", "td/a"),
}


def is_right(value: str, accepted: list[str]) -> bool:
    return " ".join(value.split()) in {" ".join(each.split()) for each in accepted}


def by_autoscraper(examples: list[tuple[Page, str]], pages: list[Page]) -> list[str]:
    """Rules from every example; of their results for a page, the commonest."""
    from autoscraper import AutoScraper

    scraper = AutoScraper()
    for page, value in examples:
        scraper.build(html=page["html"], wanted_list=[value], update=True)
    found = (Counter(scraper.get_result_exact(html=page["html"], unique=False)) for page in pages)
    return [max(each, key=each.__getitem__, default="") for each in found]


def values(report: Report, quick: bool) -> None:
    answers = {
        row.pop("id"): row for row in map(json.loads, (DATA / "swde-fields.jsonl").read_text().splitlines())
    }
    sites = defaultdict(list)
    for page in read_pages(DATA / "swde.jsonl.zst"):
        if page["id"] in answers:
            sites[page["label"]].append({"id": page["id"], "html": page["html"]})
    taught, peer, untaught = [], [], []
    for pages in sites.values():
        wanted = [answers[page["id"]] for page in pages]
        for seed in range(1 if quick else 5):
            chosen = random.Random(seed).sample(pages, EXAMPLES)
            examples = [
                {"id": page["id"]} | {name: own[0] for name, own in answers[page["id"]].items()}
                for page in chosen
            ]
            table = pagekin.extract(pages, examples=examples)
            for name in wanted[0]:
                taught.append(mean(map(is_right, table[name], (own[name] for own in wanted))))
                if not seed:
                    step = 50 if quick else 5
                    found = by_autoscraper(
                        [(page, answers[page["id"]][name][0]) for page in chosen], pages[::step]
                    )
                    peer.append(mean(map(is_right, found, (own[name] for own in wanted[::step]))))
        firsts = pagekin.extract(pages, fields="auto").drop_duplicates(["id", "list", "field"])
        for name in wanted[0]:
            rows = firsts[["id", "list", "field", "value"]].to_numpy().tolist()
            hits = Counter(
                (own, field) for page, own, field, value in rows if is_right(value, answers[page][name])
            )
            untaught.append(max(hits.values(), default=0) / len(pages))
    report.figure(
        "values right from three examples",
        mean(taught),
        at_least=0.98,
        worst=min(taught),
        autoscraper=mean(peer),
    )
    report.figure(
        "values right from none, by the best column", mean(untaught), at_least=0.98, worst=min(untaught)
    )


def cards_of(page: Page, paths: tuple[str, ...]) -> list[dict[str, str]]:
    from lxml import html

    root = html.document_fromstring(page["html"].encode(errors="replace"), html.HTMLParser(encoding="utf-8"))
    cards = []
    for card in root.xpath(paths[0]):
        name, price = (" ".join(card.xpath(f"string({path})").split()) for path in paths[1:3])
        link = urljoin(page["url"], card.xpath(f"string({paths[3]}/@href)"))
        cards.append({"id": page["id"], "name": name, "price": price, "link": link})
    return cards


def f1(found: Iterable[Product], wanted: Iterable[Product]) -> float:
    """A product is right if its name and price are, whatever their spaces."""
    ours, theirs = (
        Counter(tuple("".join(part.split()) for part in each) for each in side) for side in (found, wanted)
    )
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def products_by_autoscraper(page: Page, examples: list[dict[str, str]], pages: list[Page]) -> list[Product]:
    """It has no records, so each name rule's values are paired in order with each price rule's."""
    from autoscraper import AutoScraper

    scrapers = {name: AutoScraper() for name in ("name", "price")}
    for name, scraper in scrapers.items():
        scraper.build(html=page["html"], wanted_list=[each[name] for each in examples])
    found = []
    for each in pages:
        names, prices = (
            scraper.get_result_similar(html=each["html"], grouped=True, unique=False, keep_blank=True)
            for scraper in scrapers.values()
        )
        pairs = [(one, other) for one in names.values() for other in prices.values()]
        best = min(
            pairs, key=lambda pair: (abs(len(pair[0]) - len(pair[1])), -len(pair[0])), default=([], [])
        )
        found += [(each["id"], name or "", price or "") for name, price in zip(*best, strict=False)]
    return found


def products_by_extruct(pages: list[Page]) -> list[Product]:
    import extruct

    found = []
    for page in pages:
        declared = extruct.extract(
            page["html"], syntaxes=["json-ld", "microdata"], uniform=True, errors="ignore"
        )
        pending = list(declared.values())
        for thing in pending:
            pending += thing if isinstance(thing, list) else thing.values() if isinstance(thing, dict) else []
            if isinstance(thing, dict) and thing.get("@type") == "Product":
                offer = thing.get("offers") or {}
                offer = offer[0] if isinstance(offer, list) else offer
                found.append((page["id"], str(thing.get("name", "")), str(offer.get("price", ""))))
    return found


def as_numbers(products: Iterable[Product]) -> list[Product]:
    return [(page, name, re.sub(r"[^\d.]|\.00\b", "", price)) for page, name, price in products]


def best_columns(table: Any, wanted: list[Product]) -> list[Product]:
    """Of each template, the list and the two columns that hold the most right names and prices."""
    found: list[Product] = []
    for _, rows in table[table["list"] != ""].groupby("cluster"):
        options = []
        for _, own in rows.groupby("list"):
            columns = [name for name in own.columns[5:-1] if own[name].any()]
            name, price = (
                max(
                    columns,
                    key=lambda name: f1(
                        zip(own["id"], own[name], own["id"], strict=True),
                        [(each[0], each[part], each[0]) for each in wanted],
                    ),
                )
                for part in (1, 2)
            )
            options.append(list(zip(own["id"], own[name], own[price], strict=True)))
        best = max(options, key=lambda each: f1(each, wanted))
        found += best if f1(best, wanted) else []
    return found


def listings(report: Report, quick: bool) -> None:
    """Each shop is crawled whole, and every row from it counts, as from a product's related items."""
    everything, scores = read_pages(DATA / "page-types.jsonl.zst"), defaultdict(lambda: defaultdict(list))
    for label, paths in LISTINGS.items():
        site = [page for page in everything if page["site"] == label.split("/")[0]]
        crawl = [{key: page[key] for key in ("id", "url", "html")} for page in site]
        pages = [page for page in site if page["label"] == label]
        cards = [cards_of(page, paths) for page in pages]
        wanted = [(each["id"], each["name"], each["price"]) for own in cards for each in own]
        long = [(page, own) for page, own in zip(pages, cards, strict=True) if len(own) >= EXAMPLES]
        for seed in range(1 if quick else 5):
            page, own = random.Random(seed).choice(long)
            examples = own[:EXAMPLES] if seed % 2 == 0 else random.Random(seed).sample(own, EXAMPLES)
            table = pagekin.extract(crawl, examples=examples).query("status == 'ok'")
            scores["taught"][label].append(f1(table[["id", "name", "price"]].to_numpy().tolist(), wanted))
            if not seed:
                scores["autoscraper"][label].append(
                    f1(products_by_autoscraper(page, examples, pages), wanted)
                )
        table = pagekin.extract(crawl, fields="auto", wide=True)
        scores["untaught"][label].append(
            f1(best_columns(table[table["id"].isin([page["id"] for page in pages])], wanted), wanted)
        )
        scores["extruct"][label].append(f1(as_numbers(products_by_extruct(pages)), as_numbers(wanted)))
    means = {
        name: {label.split("/")[0]: mean(own) for label, own in each.items()} for name, each in scores.items()
    }
    for what, ours, peer, target in (
        ("three rows", "taught", "autoscraper", 0.95),
        ("none", "untaught", "extruct", 0.85),
    ):
        details = means[ours] | {peer: mean(means[peer].values())}
        report.figure(
            f"F1 of listed products from {what}", mean(means[ours].values()), at_least=target, **details
        )


def write_crawl(pages: Iterable[Page], path: Path) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps({"url": page["url"], "html": page["html"]}) + "\n" for page in pages)
    return path


def speed(report: Report, folder: Path, quick: bool) -> None:
    pages = [page for name in TEMPLATE_SETS for page in read_pages(DATA / f"{name}.jsonl.zst")]
    crawl = write_crawl(pages, folder / "crawl.jsonl")
    commands = [
        [*PAGEKIN, *start, crawl, "-o", folder / f"{start[0]}.csv"]
        for start in (["cluster"], ["extract", "--fields", "auto"])
    ]
    runs = in_turns([lambda each=each: run_process(each).seconds for each in commands], 2 if quick else 4)
    clustering, ours = map(min, runs)
    report.figure(
        "automatic fields, over the time of cluster",
        ours / clustering,
        "x",
        at_most=6,
        pages=len(pages),
        seconds=ours,
    )


def memory(report: Report, folder: Path) -> None:
    """The copies are written out, as a file that is named twice is read once."""
    pages, beyond = read_pages(DATA / "blogs.jsonl.zst"), defaultdict(list)
    for copies in (1, 10):
        crawl = write_crawl(pages * copies, folder / "crawl.jsonl")
        clustering = run_process([*PAGEKIN, "cluster", crawl, "-o", folder / "out.csv"]).peak_bytes
        for name, options in (("main text", []), ("automatic fields", ["--fields", "auto"])):
            command = [*PAGEKIN, "extract", crawl, *options, "-o", folder / "out.csv"]
            run = [run_process(command) for _ in range(1 + (copies == 1))][-1]  # The first may compile.
            require(f"{len(pages) * copies:,} pages" in run.output, "every copy of a page is read")
            beyond[name].append((run.peak_bytes - clustering) / 1e6)
    for name, (once, ten_times) in beyond.items():
        what = f"{name}: memory beyond clustering's, gained at ten times the pages"
        report.figure(what, ten_times - once, " MB", at_most=25, once=once, ten_times=ten_times)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", choices=PARTS, action="append", help="run only this part; may be repeated")
    given = options.parse_args()
    report, parts = Report("extraction"), given.only or PARTS
    if "values" in parts:
        values(report, given.quick)
    if "listings" in parts:
        listings(report, given.quick)
    with tempfile.TemporaryDirectory() as folder:
        if "speed" in parts:
            speed(report, Path(folder), given.quick)
        if "memory" in parts:
            memory(report, Path(folder))


if __name__ == "__main__":
    main()
