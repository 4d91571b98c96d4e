"""URL classification: quality on public lists, the taxonomy on real manuals, speed and memory.

The manuals are Debian's packages python3-doc and rust-doc; PAGEKIN_MANUALS names another folder of them.
"""

import csv
import itertools
import os
import random
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.harness import DATA, Report, best_in_turns, parser, read_pages, run_process
from pagekin import urls

MANUALS = Path(os.environ.get("PAGEKIN_MANUALS", "/usr/share/doc"))
# Name, home URL, table of contents, selector.
SITES = (
    ("Python", "https://docs.python.org/3/", "python3.11/html/contents.html", "li[class^=toctree-l]"),
    (
        "Rust by Example",
        "https://doc.rust-lang.org/rust-by-example/",
        "rust-doc/html/rust-by-example/index.html",
        "li.chapter-item",
    ),
    (
        "Rust Reference",
        "https://doc.rust-lang.org/reference/",
        "rust-doc/html/reference/index.html",
        "li.chapter-item",
    ),
)
PARTS = ("quality", "unknown", "sweeps", "taxonomy", "speed", "memory")


def read(name: str) -> list[dict[str, str]]:
    with (DATA / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def peer():
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import LinearSVC

    return make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(2, 5)), LinearSVC(class_weight="balanced")
    )


def peer_f1(rows, folds, groups=None) -> float:
    from sklearn.metrics import f1_score
    from sklearn.model_selection import cross_val_predict

    labels = [row["label"] for row in rows]
    predicted = cross_val_predict(peer(), [row["url"] for row in rows], labels, cv=folds, groups=groups)
    return f1_score(labels, predicted, average="macro")


def mean_f1(rows, shuffles: int, **settings) -> float:
    return statistics.mean(urls.evaluate(rows, seed=seed, **settings).macro_f1 for seed in range(shuffles))


def quality(report: Report, quick: bool) -> None:
    from sklearn.model_selection import LeaveOneGroupOut, StratifiedKFold

    shuffles = 1 if quick else 3
    targets = [("webkb-4class", 0.81), ("webkb-all", 0.68), ("domains-by-topic", None)]
    for name, target in targets[:1] if quick else targets:
        rows = read(name)
        folds = [StratifiedKFold(4, shuffle=True, random_state=seed) for seed in range(shuffles)]
        tfidf = statistics.mean(peer_f1(rows, fold) for fold in folds)
        report.figure(f"{name}, linear, macro-F1", mean_f1(rows, shuffles), at_least=target, tfidf_svm=tfidf)
        paper = 0.667 if name == "webkb-4class" else None
        report.figure(f"{name}, ngram, macro-F1", mean_f1(rows, shuffles, method="ngram"), at_least=paper)
        if "site" in rows[0]:
            sites = [row["site"] for row in rows]
            by_site = {"group_by": "site", "folds": len(set(sites))}
            report.figure(
                f"{name}, one university left out, linear, macro-F1",
                mean_f1(rows, 1, **by_site),
                at_least=0.68 if name == "webkb-4class" else None,
                ngram=mean_f1(rows, 1, method="ngram", **by_site),
                tfidf_svm=peer_f1(rows, LeaveOneGroupOut(), sites),
            )


def unknown(report: Report, quick: bool) -> None:
    """Each quarter of the page types is kept from training in turn, with a quarter of the others' URLs."""
    for name in ("page-types", "forums", "blogs")[: 1 if quick else None]:
        pages = [(page["url"], page["label"]) for page in read_pages(DATA / f"{name}.jsonl.zst")]
        random.Random(0).shuffle(pages)
        types = sorted({label for _, label in pages})
        novel, familiar = [], []
        for fold in range(4):
            known = [page for page in pages if page[1] not in types[fold::4]]
            model = urls.train(known[len(known) // 4 :])
            familiar += list(model.is_unknown([url for url, _ in known[: len(known) // 4]]))
            novel += list(model.is_unknown([url for url, label in pages if label in types[fold::4]]))
        share = statistics.fmean
        report.figure(
            f"{name}, URLs of unlearnt types called unknown", share(novel), of_learnt_types=share(familiar)
        )


def sweeps(report: Report, quick: bool) -> None:
    rows, shuffles = read("webkb-4class"), 1 if quick else 3
    for n in range(3, 7):
        weighted, plain = (mean_f1(rows, shuffles, method="ngram", n=n, path_weight=w) for w in (1.5, 1))
        report.figure(f"ngram, n = {n}, macro-F1", weighted, unweighted=plain)
    for weight in (0.5, 1, 1.5, 2, 3, 5):
        f1 = mean_f1(rows, shuffles, method="ngram", path_weight=weight)
        report.figure(f"ngram, path weight {weight}, macro-F1", f1)


def taxonomy(report: Report, quick: bool) -> None:
    """The table keeps two levels of the contents. Each deeper page must find the entry above it."""
    for name, home, contents, selector in SITES:
        if not (MANUALS / contents).exists():
            print(f"{name}: skipped, as there is no {MANUALS / contents}")
            continue
        rows = urls.taxonomy([{"name": name, "home": home, "file": MANUALS / contents, "selector": selector}])
        lines: dict[int, list] = {-1: []}
        for row in rows.itertuples():
            lines[row.id] = [*lines[row.pid], row]
        table = rows[[len(lines[identifier]) <= 3 for identifier in rows["id"]]]
        known = set(table["url"])
        unseen = {
            line[-1].url: f"{line[1].label} > {line[2].label}"
            for line in lines.values()
            if len(line) > 3 and line[-1].url not in known
        }
        # The contents hold the answers, so they are no part of the crawl.
        folder = (MANUALS / contents).parent
        crawl = [
            {"url": home + file.relative_to(folder).as_posix(), "html": file.read_bytes()}
            for file in sorted(folder.rglob("*.html"))
            if file.name not in ("contents.html", "print.html")
        ]
        by_paths, result = (
            urls.evaluate(list(unseen.items()), model=model) for model in (table, urls.taxonomy(table, crawl))
        )
        details = {"without_crawl": by_paths.accuracy, "urls": len(unseen), "categories": len(table) - 1}
        report.figure(
            f"taxonomy of {name}, label accuracy",
            result.accuracy,
            at_least=max(0.9, by_paths.accuracy),
            **details,
        )


def distinct_urls(count: int):
    pool = itertools.cycle(row["url"] for row in read("webkb-all") if row["url"].count("/") > 2)
    return (f"{url}{number}" for number, url in zip(range(count), pool, strict=False))


def speed(report: Report, quick: bool) -> None:
    rows, batch = read("webkb-all")[:: 8 if quick else 1], list(distinct_urls(10_000 if quick else 40_000))
    pipeline = peer().fit([row["url"] for row in rows], [row["label"] for row in rows])
    methods = ("linear", "ngram")
    runs = [partial(urls.classify, urls.train(rows, method=method), batch, jobs=1) for method in methods]
    theirs, *times = best_in_turns([partial(pipeline.predict, batch), *runs], 4)
    for method, ours in zip(methods, times, strict=True):
        rates = {"urls_a_second": round(len(batch) / ours), "peer": round(len(batch) / theirs)}
        report.figure(f"{method} against TF-IDF and SVM, one core", theirs / ours, "x", at_least=5, **rates)


def memory(report: Report, quick: bool) -> None:
    with tempfile.TemporaryDirectory() as name:
        model, listed, result = (Path(name, file) for file in ("model", "urls.txt", "labels.csv"))
        urls.train(read("webkb-all")[:: 8 if quick else 1], output=model)
        peaks = []
        for count in (150_000, 400_000 if quick else 10_000_000):
            with listed.open("w", encoding="utf-8") as file:
                file.writelines(f"{url}\n" for url in distinct_urls(count))
            run = run_process(
                [sys.executable, "-m", "pagekin", "urls", "classify", model, listed, "-o", result]
            )
            with result.open("rb") as file:
                if sum(1 for _ in file) != count + 1:
                    raise SystemExit("the result has not one row for each URL")
            peaks.append(run.peak_bytes)
            report.figure(
                f"peak memory for {count:,} URLs", run.peak_bytes / 2**20, " MiB", seconds=run.seconds
            )
        report.figure("peak memory, the long list over the short", peaks[1] / peaks[0], "x", at_most=1.25)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", choices=PARTS, action="append", help="run this part; may be repeated")
    arguments = options.parse_args()
    report = Report("urls")
    for part in (quality, unknown, sweeps, taxonomy, speed, memory):
        if part.__name__ in (arguments.only or PARTS):
            part(report, arguments.quick)


if __name__ == "__main__":
    main()
