"""Assigning, describing and saving templates, and the suggested threshold."""

import json
import random
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

import pagekin
from bench.harness import DATA, TEMPLATE_SETS, Report, best_seconds, parser, read_pages
from bench.made_clustering import made_clustering
from pagekin.engine.api.assign import assign
from pagekin.engine.api.sweep import sweep
from pagekin.engine.measures.distinct import features_of
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus

SMALL_SETS = TEMPLATE_SETS[3:]


def path_of(name):
    return DATA / f"{name}.jsonl.zst"


def write_pages(pages, path):
    with path.open("w") as file:
        file.writelines(json.dumps(page) + "\n" for page in pages)
    return path


def size_of(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


def held_out(report, folder, quick):
    """Templates from a random half of the forums; each stands for its pages' commonest type."""
    pages, shares = read_pages(path_of("forums")), []
    for seed in range(1 if quick else 5):
        random.Random(seed).shuffle(pages)
        half = len(pages) // 2
        result = pagekin.cluster(write_pages(pages[:half], folder / "old.jsonl"), keep="label", backend="cpu")
        result.save(folder / "forums")
        types = result.pages.query("cluster >= 0").groupby("cluster").label
        types = types.agg(lambda labels: Counter(labels).most_common(1)[0][0])
        new = assign(folder / "forums", write_pages(pages[half:], folder / "new.jsonl"), keep="label")
        shares.append(100 * (new.cluster.map(types) == new.label).mean())
    details = {
        "mean": float(np.mean(shares)),
        "halves": len(shares),
        "saved_bytes": size_of(folder / "forums"),
    }
    report.figure(
        "held-out forum pages given their type, worst half", min(shares), "%", at_least=97, **details
    )
    paths = [path_of(name) for name in (SMALL_SETS if quick else TEMPLATE_SETS[1:])]
    others = assign(folder / "forums", paths, keep="site")
    # Stack Overflow runs the same software as one of the forums, android.stackexchange.com.
    related = others.site.str.contains("stackoverflow")
    for which, table in {"unrelated sites": others[~related], "Stack Overflow": others[related]}.items():
        what, matched = f"pages of {which} given a forum template", int((table.cluster >= 0).sum())
        target = None if which == "Stack Overflow" else 0
        report.figure(what, matched, at_most=target, pages=len(table), highest_score=float(table.score.max()))


def assigning_speed(report, folder, quick):
    """On plain JSON Lines, so that decompression hides nothing."""
    pages = [page for name in (SMALL_SETS if quick else TEMPLATE_SETS) for page in read_pages(path_of(name))]
    random.Random(0).shuffle(pages)
    old, crawl = write_pages(pages[::2], folder / "old.jsonl"), write_pages(pages, folder / "all.jsonl")
    for measure in ("layout", "blend"):
        pagekin.cluster(old, measure=measure, backend="cpu").save(folder / measure)
        options = Options(measure=measure)
        encoding = best_seconds(partial(load_corpus, crawl, features_of(options), options))
        assigning = best_seconds(partial(assign, folder / measure, crawl, backend="cpu"))
        details = {"pages": len(pages), "assign_seconds": assigning, "encode_seconds": encoding}
        report.figure(f"assigning time over encoding time, {measure}", assigning / encoding, "x", **details)


def huge_template(report, folder, quick):
    count = 10_000 if quick else 100_000
    frame = "".join(f'<div class="part-{letter}"><p>text</p></div>' for letter in "abcdefghijklmnopqrst")
    own = ("".join(chr(97 + int(digit)) for digit in str(page)) for page in range(count))
    crawl = write_pages(
        ({"html": f'{frame}<div class="{name}"></div>'} for name in own), folder / "huge.jsonl"
    )
    pagekin.cluster(crawl, backend="cpu").save(folder / "huge")
    what = f"saved template of {count:,} pages, each with a class of its own"
    report.figure(what, size_of(folder / "huge") / 1000, " kB")


def describing(report, folder, quick):
    pages = 20_000 if quick else 500_000
    steps = {
        "representatives": lambda result: result.representatives,
        "table of templates": lambda result: result.templates,
        "sample of 5": lambda result: result.sample(5),
        "save": lambda result: result.save(folder / "made"),
    }
    warm, result = made_clustering(1000, 100)(), made_clustering(pages, pages // 10)()
    for name, step in steps.items():
        step(warm)
        started = time.perf_counter()
        step(result)
        seconds = time.perf_counter() - started
        report.figure(f"{name}, {pages:,} pages in {pages // 10:,} templates", seconds, " s")


def suggestions(report, folder, quick):
    for measure in ("layout", "blend") if quick else ("layout", "blend", "style", "structure"):
        default, scores = Options(measure=measure).cut, []
        for name in SMALL_SETS if quick else TEMPLATE_SETS:
            table = sweep(path_of(name), label_field="label", measure=measure, backend="cpu").set_index(
                "threshold"
            )
            suggested = table.suggested.idxmax()
            scores.append((table.ari[suggested], table.ari[default], table.ari.max()))
            details = {"threshold": suggested, "at_default": scores[-1][1], "at_best": scores[-1][2]}
            report.figure(f"{measure}, {name}: ARI at the suggested threshold", scores[-1][0], **details)
        auto, plain, best = np.mean(scores, axis=0)
        report.figure(
            f"{measure}, mean: ARI at the suggested threshold", auto, at_default=plain, at_best=best
        )


PARTS = {part.__name__: part for part in (held_out, assigning_speed, huge_template, describing, suggestions)}


def main():
    options = parser(__doc__)
    options.add_argument("--only", choices=PARTS, action="append", help="run just this part")
    arguments = options.parse_args()
    report = Report("templates")
    for name in arguments.only or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](report, Path(folder), arguments.quick)


if __name__ == "__main__":
    main()
