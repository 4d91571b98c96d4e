"""Main text and fields beside trafilatura, Resiliparse and autoscraper: accuracy, speed and memory."""

import csv
import json
import random
import re
import string
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import mean
from typing import Any

import pagekin
from bench.harness import DATA, PAGEKIN, Report, parser, read_pages, run_process

Page = dict[str, Any]

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(f"[{_CJK}]|[^\\W{_CJK}]+")
_NAMES = re.compile(r"""(<[a-zA-Z][^<>]*>)""")
_NAME = re.compile(r"""(\s(?:class|id)\s*=\s*)("[^"]*"|'[^']*'|[^\s"'>]+)""", re.IGNORECASE)
LEAST_WORDS, EXAMPLES = 20, 3
PARTS = ("text", "speed", "memory", "fields")


def words(text: str | None) -> Counter[str]:
    return Counter(_WORD.findall((text or "").lower()))


def answer(markup: str, selector: str) -> Counter[str]:
    from lxml import etree, html

    root = html.document_fromstring(markup.encode(errors="replace"), html.HTMLParser(encoding="utf-8"))
    etree.strip_elements(root, "script", "style", "noscript", etree.Comment, with_tail=False)
    found = root.cssselect(selector)
    outermost = [each for each in found if not set(each.iterancestors()).intersection(found)]
    return words(" ".join(text for each in outermost for text in each.itertext()))


def f1(found: Counter[str], wanted: Counter[str]) -> float:
    return 2 * (found & wanted).total() / (found.total() + wanted.total())


def scrambled(markup: str) -> str:
    letters = "".join(random.Random(0).sample(string.ascii_lowercase, 26))
    cipher = str.maketrans(string.ascii_letters, letters + letters.upper())
    return _NAMES.sub(lambda tag: _NAME.sub(lambda name: name[1] + name[2].translate(cipher), tag[0]), markup)


def by_trafilatura(markup: str) -> str:
    import trafilatura

    return trafilatura.extract(markup, include_comments=False) or ""


def by_resiliparse(markup: str) -> str:
    from resiliparse.extract.html2text import extract_plain_text

    return str(extract_plain_text(markup, main_content=True))


PEERS: dict[str, Callable[[str], str]] = {"trafilatura": by_trafilatura, "resiliparse": by_resiliparse}


def main_text(report: Report, sets: dict[str, list[Page]], key: list[dict[str, str]], quick: bool) -> None:
    selectors = {row["label"]: row["selector"] for row in key}
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for pages in sets.values():
        markup = [page["html"] for page in pages]
        ours, blind = (
            pagekin.extract(each)["text"].tolist() for each in (markup, list(map(scrambled, markup)))
        )
        for page, text, blind_text in zip(pages, ours, blind, strict=True):
            label = page["label"]
            if (
                label in selectors
                and (wanted := answer(page["html"], selectors[label])).total() >= LEAST_WORDS
            ):
                texts = {"ours": text, "blind": blind_text}
                if not quick or len(scores["ours"][label]) < 5:
                    texts |= {name: peer(page["html"]) for name, peer in PEERS.items()}
                for name, found in texts.items():
                    scores[name][label].append(f1(words(found), wanted))
    means = {name: {label: mean(own) for label, own in each.items()} for name, each in scores.items()}
    peers = {name: mean(means[name].values()) for name in PEERS}
    for name, what, target in (
        ("ours", "word F1", 0.98),
        ("blind", "word F1, classes and ids scrambled", 0.97),
    ):
        worst = min(means[name], key=means[name].__getitem__)
        details = {"templates": len(means[name]), "worst": f"{worst} {means[name][worst]:.3f}"}
        report.figure(
            what, mean(means[name].values()), at_least=target, **details, **(peers if name == "ours" else {})
        )


def write_crawl(pages: Iterable[Page], path: Path) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps({"url": page["url"], "html": page["html"]}) + "\n" for page in pages)
    return path


def run_peer(name: str, crawl: str, output: str) -> None:
    import orjson

    with open(crawl, "rb") as lines, open(output, "wb") as file:
        for page in map(orjson.loads, lines):
            file.write(orjson.dumps({"url": page["url"], "text": PEERS[name](page["html"])}) + b"\n")


def speed(report: Report, pages: list[Page], folder: Path, quick: bool) -> None:
    """With --quick, trafilatura reads every tenth page, and its time after start-up is scaled."""
    crawl, output = write_crawl(pages, folder / "crawl.jsonl"), folder / "text.jsonl"

    def peer(name: str, some: list[Page]) -> float:
        path = crawl if some is pages else write_crawl(some, folder / "part.jsonl")
        return run_process(
            [sys.executable, "-m", "bench.extraction", "--peer", name, path, folder / "peer"], 1
        ).seconds

    ours = min(run_process([*PAGEKIN, "extract", crawl, "-o", output], 1).seconds for _ in range(3))
    if quick:
        start_up = peer("trafilatura", pages[:1])
        slow = start_up + 10 * (peer("trafilatura", pages[::10]) - start_up)
    else:
        slow = peer("trafilatura", pages)
    details = {"pages": len(pages), "seconds": ours, "resiliparse": slow / peer("resiliparse", pages)}
    report.figure(
        "the whole command on one core, against trafilatura", slow / ours, "x", at_least=20, **details
    )


def memory(report: Report, pages: list[Page], folder: Path) -> None:
    crawl, beyond = write_crawl(pages, folder / "crawl.jsonl"), []
    for copies in (1, 10):
        ours, clustering = (
            run_process([*PAGEKIN, command, *[crawl] * copies, "-o", folder / f"{command}.csv"]).peak_bytes
            for command in ("extract", "cluster")
        )
        beyond.append((ours - clustering) / 1e6)
    report.figure(
        "memory beyond clustering's, gained at ten times the pages",
        beyond[1] - beyond[0],
        " MB",
        at_most=25,
        once=beyond[0],
        ten_times=beyond[1],
    )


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


def fields(report: Report, quick: bool) -> None:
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
                taught.append(
                    mean(is_right(value, own[name]) for value, own in zip(table[name], wanted, strict=True))
                )
                if not seed:
                    step = 50 if quick else 5
                    found = by_autoscraper(
                        [(page, answers[page["id"]][name][0]) for page in chosen], pages[::step]
                    )
                    peer.append(
                        mean(
                            is_right(value, own[name])
                            for value, own in zip(found, wanted[::step], strict=True)
                        )
                    )
        firsts = pagekin.extract(pages, fields="auto").drop_duplicates(["id", "field"])
        for name in wanted[0]:
            rows = firsts[["id", "field", "value"]].itertuples(index=False)
            hits = Counter(field for page, field, value in rows if is_right(value, answers[page][name]))
            untaught.append(max(hits.values(), default=0) / len(pages))
    report.figure(
        "values right from three examples",
        mean(taught),
        at_least=0.97,
        worst=min(taught),
        autoscraper=mean(peer),
    )
    report.figure(
        "values right from none, by the best column", mean(untaught), at_least=0.9, worst=min(untaught)
    )


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", choices=PARTS, action="append", help="run only this part; may be repeated")
    options.add_argument(
        "--peer", nargs=3, metavar=("NAME", "CRAWL", "OUTPUT"), help="one timed run of a peer"
    )
    given = options.parse_args()
    if given.peer:
        return run_peer(*given.peer)
    report, parts = Report("extraction"), given.only or PARTS
    key = list(csv.DictReader((DATA / "main-text.csv").read_text().splitlines()))
    names = sorted({row["set"] for row in key}) if set(parts) != {"fields"} else []
    sets = {name: read_pages(DATA / f"{name}.jsonl.zst") for name in names}
    with tempfile.TemporaryDirectory() as folder:
        if "text" in parts:
            main_text(report, sets, key, given.quick)
        if "speed" in parts:
            speed(report, [page for pages in sets.values() for page in pages], Path(folder), given.quick)
        if "memory" in parts:
            memory(report, sets["blogs"], Path(folder))
    if "fields" in parts:
        fields(report, given.quick)


if __name__ == "__main__":
    main()
