"""How well the default finds page types, beside `--measure layout`. docs/page-types.md has the figures."""

import random
import shutil
from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from unittest.mock import patch

import numpy as np
from sklearn.metrics import adjusted_rand_score

from bench import manuals
from bench.harness import DATA, TEMPLATE_SETS, Report, page_sets, parser, read_pages
from bench.quality import clusters_of, print_table
from pagekin.engine.clustering import page_types
from pagekin.engine.encoding.table import LAYOUT_COMPANIONS
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from tests.encoding.scanner import additions

Rows = list[dict[str, Any]]
METHODS: dict[str, dict[str, Any]] = {"default": {}, "layout": {"measure": "layout"}}
LEAST_EVIDENCES = (0.007, 0.009, 0.011, 0.013, 0.015, 0.018, 0.022, 0.027, 0.033)
OTHERS_PAGES, LEAST_TO_REPEAT = 5, 20


def by(field: str, rows: Rows) -> dict[str, Rows]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[field]].append(row)
    return groups


def encoded(rows: Rows) -> Corpus:
    return load_corpus([row["html"] for row in rows], ("layout", *LAYOUT_COMPANIONS), Options())


def agreement(rows: Rows, found: Any) -> float:
    return float(adjusted_rand_score([row["label"] for row in rows], found))


def by_method(rows: Rows) -> list[float]:
    corpus = encoded(rows)
    return [agreement(rows, clusters_of(corpus, **options)) for options in METHODS.values()]


def mean(scores: Iterable[list[float]]) -> Any:
    return np.mean(list(scores), axis=0)


def in_one_crawl(rows: Rows) -> list[float]:
    corpus, sites = encoded(rows), np.array([row["site"] for row in rows])
    found = [clusters_of(corpus, **options) for options in METHODS.values()]
    return list(
        mean(
            [agreement(own, each[sites == site]) for each in found] for site, own in by("site", rows).items()
        )
    )


def largest_share(rows: Rows) -> list[float]:
    corpus = encoded(rows)
    sizes = (np.unique(clusters_of(corpus, **options), return_counts=True)[1] for options in METHODS.values())
    return [each.max() / len(rows) for each in sizes]


def skewed(site: Rows, label: str) -> Rows:
    """Nine tenths are of one type, whose pages repeat as they must."""
    types = by("label", site)
    others = [row for name, rows in types.items() if name != label for row in rows[:OTHERS_PAGES]]
    return (types[label] * 9 * len(others))[: 9 * len(others)] + others


def with_additions(rows: Rows, name: str) -> list[float]:
    """The agreement with the clean crawl when half the pages have the addition."""
    rng = random.Random(0)
    changed = [{"html": additions.added_to(row["html"], name)} if rng.random() < 0.5 else row for row in rows]
    clean, dirty = encoded(rows), encoded(changed)
    return [
        adjusted_rand_score(clusters_of(clean, **each), clusters_of(dirty, **each))
        for each in METHODS.values()
    ]


def with_each_site_left_out(sites: dict[str, Rows]) -> dict[str, float]:
    """Each site's score under the least evidence that is best on all the others."""
    corpora, scores = {name: encoded(rows) for name, rows in sites.items()}, {}
    for least in LEAST_EVIDENCES:
        with patch.object(page_types, "EVIDENCE", page_types.EVIDENCE._replace(least=least)):
            scores[least] = {name: agreement(sites[name], clusters_of(corpora[name])) for name in sites}

    def best_without(site: str) -> float:
        return max(scores, key=lambda least: sum(scores[least].values()) - scores[least][site])

    return {site: scores[best_without(site)][site] for site in sites}


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    page_sets()
    report, rows = Report("page_types"), read_pages(DATA / "page-types.jsonl.zst")
    sites, types = by("site", rows), by("label", rows)
    sets = {name: read_pages(DATA / f"{name}.jsonl.zst") for name in TEMPLATE_SETS}
    by_set = {name: by_method(pages) for name, pages in sets.items()}
    print_table("adjusted Rand index", METHODS, by_set)
    figures = {
        "page-types, each site alone": (mean(map(by_method, sites.values())), 0.92),
        "page-types, in one crawl": (in_one_crawl(rows), 0.92),
        "template sets but ru-kinopoisk": (
            mean(v for name, v in by_set.items() if name != "ru-kinopoisk"),
            0.96,
        ),
        "forums": (by_set["forums"], 0.97),
        "swde": (by_set["swde"], 0.97),
        "one type alone, share in one cluster": (mean(map(largest_share, types.values())), 0.95),
        "one type at 90%": (
            mean(
                by_method(skewed(sites[pages[0]["site"]], name))
                for name, pages in types.items()
                if len(pages) >= LEAST_TO_REPEAT
            ),
            0.85,
        ),
    }
    for name, ((default, layout), target) in figures.items():
        report.figure(name, default, at_least=target, layout=layout)
    every_type = mean(by_method(skewed(sites[pages[0]["site"]], name)) for name, pages in types.items())
    print(f"one type at 90%, small types too: {every_type[0]:.3f} (layout {every_type[1]:.3f})")
    if quick:
        return

    added = {
        name: with_additions(rows, name)
        for name in additions.LEADING | additions.TRAILING | additions.UNSIGNED
    }
    print_table("against the clean crawl", METHODS, added)
    signed = [scores[0] for name, scores in added.items() if name not in additions.UNSIGNED]
    report.figure("a toolbar or dialog on half the pages, worst kind", min(signed), at_least=0.98)

    blogs = by("site", sets["blogs"])
    others = {name: sets[name] for name in ("forums", "swde", "recipes", "stackoverflow")}
    left_out = with_each_site_left_out(sites | blogs | others)
    report.figure(
        "page-types, each site left out", np.mean([left_out[name] for name in sites]), at_least=0.90
    )
    print(
        f"left out: blogs {np.mean([left_out[name] for name in blogs]):.3f}",
        *(f"{n} {left_out[n]:.3f}" for n in others),
    )
    for title, packages in (("seen", manuals.SEEN), ("unseen", manuals.UNSEEN)) * bool(
        shutil.which("apt-get")
    ):
        scores = {name: by_method(manuals.manual_pages(name, rules)) for name, rules in packages.items()}
        print_table(f"manuals, {title}", METHODS, {**scores, "mean": mean(scores.values())})


if __name__ == "__main__":
    main()
