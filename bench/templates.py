"""Describing, saving, matching, teaching and updating templates, filtering, and the suggested threshold."""

import json
import random
import tempfile
import time
from collections import Counter
from functools import cache, partial
from itertools import chain
from pathlib import Path

import numpy as np

import pagekin
from bench.harness import (
    DATA,
    PAGEKIN,
    TEMPLATE_SETS,
    Report,
    best_in_turns,
    best_process,
    best_seconds,
    parser,
    read_pages,
    require,
)
from bench.made_clustering import made_clustering
from bench.peers import lxml_parser
from bench.weeks import renamed, weeks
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
    result = pagekin.cluster(crawl, backend="cpu")
    require(
        result.sizes.tolist() == [count] and result.summary().distinct == count,
        "the pages differ, in one template",
    )
    result.save(folder / "huge")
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


def many_templates(pages, count):
    """Pairs of real pages, each pair with most of its classes renamed, as another site's would be."""
    dice, small = random.Random(0), [page for page in pages if len(page["html"]) < 40_000]
    for site in range(count):
        page, suffix = dice.choice(small), "".join(chr(97 + int(digit)) for digit in str(site))
        own = cache(lambda name, suffix=suffix: f"{name}-{suffix}" if dice.random() < 0.7 else name)
        yield from [renamed(page, own)["html"]] * 2


def matching_speed(report, folder, quick):
    """One page at a time, on one core. The made templates share much markup with the pages."""
    from lxml import etree

    pages = read_pages(path_of("page-types"))
    others = [page for name in ("wcxb", "blogs", "page-compare") for page in read_pages(path_of(name))]
    bodies = [page["html"].encode() for page in pages[:: 4 if quick else 1]]
    for made in (0,) if quick else (0, 10_500):
        known = chain((page["html"] for page in pages[::2]), many_templates(pages + others, made))
        pagekin.cluster(known, backend="cpu").save(folder / "many")
        loading = best_seconds(partial(pagekin.load, folder / "many"), 2)
        templates, reader = pagekin.load(folder / "many"), lxml_parser()
        works = (
            lambda reader=reader: [etree.fromstring(body, reader) is None for body in bodies],
            lambda templates=templates: list(map(templates.match, bodies)),
        )
        parsing, matching = best_in_turns(works, 3)
        details = {"ms_a_page": 1000 * matching / len(bodies), "load_seconds": loading}
        what = f"match over lxml's parse, {len(templates):,} templates"
        report.figure(
            what, matching / parsing, "x", at_most=0.5, saved_mb=size_of(folder / "many") / 1e6, **details
        )


def teaching(report, folder, quick):
    """Three random examples of each type, all in one folder. The other pages are then assigned."""
    for name in ("page-types",) if quick else ("page-types", "blogs", "forums"):
        pages, shares = read_pages(path_of(name)), []
        for seed in range(1 if quick else 5):
            random.Random(seed).shuffle(pages)
            seen, examples, rest = Counter(), [], []
            for page in pages:
                seen[page["label"]] += 1
                (examples if seen[page["label"]] <= 3 else rest).append(page)
            pagekin.templates.teach(taught := folder / f"{name}{seed}", examples, label_field="label")
            table = assign(taught, rest, keep="label", backend="cpu")
            shares.append(100 * (table.name == table.label).mean())
        target, what = (
            93 if name == "page-types" else None,
            f"{name}: pages given their name from three examples",
        )
        report.figure(
            what, float(np.mean(shares)), "%", at_least=target, worst=min(shares), draws=len(shares)
        )
    strangers = assign(folder / "page-types0", path_of("wcxb"), backend="cpu")
    report.figure(
        "pages of unrelated sites given a taught name", (strangers.cluster >= 0).sum(), pages=len(strangers)
    )


def filtering(report, folder, quick):
    """Memory must follow the number of pages, and not their markup."""
    pages = read_pages(path_of("page-types"))
    crawl = write_pages(pages * (2 if quick else 10), folder / "crawl.jsonl")
    clustering = best_process([*PAGEKIN, "cluster", crawl, "-o", folder / "pages.csv"], 2)
    for name in ("kept.warc.gz", "kept.jsonl", "kept.parquet"):
        run = best_process([*PAGEKIN, "filter", crawl, "-o", folder / name, "--replace"], 1)
        details = {"crawl_mb": crawl.stat().st_size / 1e6, "cluster_mb": clustering.peak_bytes / 1e6}
        report.figure(
            f"filter's peak memory, every page to {name}",
            run.peak_bytes / 1e6,
            " MB",
            seconds=run.seconds,
            **details,
        )


PARTS = {
    part.__name__: part
    for part in (
        held_out,
        assigning_speed,
        huge_template,
        describing,
        suggestions,
        matching_speed,
        teaching,
        weeks,
        filtering,
    )
}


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
