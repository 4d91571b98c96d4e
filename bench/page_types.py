"""How well the default finds page types on sites left out of its training, beside `--measure layout`."""

import random
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial

import numpy as np
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from bench import manuals, type_cases
from bench.harness import DATA, TEMPLATE_SETS, Report, page_sets, parser, read_pages
from bench.quality import clusters_of, print_table
from bench.type_cases import WHOLE, Case, Rows, encoded
from bench.type_model import all_pairs, fit
from pagekin.engine.clustering.page_types import DOUBTFUL, PageTypes
from pagekin.engine.clustering.type_model import merge_by_model
from tests.encoding.scanner import additions

METHODS = {"default": {}, "layout": {"measure": "layout"}}
TARGETS = {WHOLE: 0.95, type_cases.DOMINANT: 0.94, type_cases.ALONE: 0.98}
STACK_EXCHANGE = {"forums", "stackoverflow"}
Finder = Callable[..., PageTypes]


def left_out_finder(cases: list[Case]) -> Finder:
    """A site of `page-types` is left out by itself. Other sets go whole, as their sites may share a theme."""
    pairs = [all_pairs(cases, marks) for marks in (True, False)]

    @cache
    def model_without(sites: frozenset[str]) -> np.ndarray:
        return np.column_stack([fit(each.only(~np.isin(each.sites, list(sites)))) for each in pairs])

    def find(case: Case, marks: bool = True) -> PageTypes:
        sources = STACK_EXCHANGE if case.source in STACK_EXCHANGE else {case.source} - {"page-types"}
        sites = frozenset([case.site, *(each.site for each in cases if each.source in sources)])
        model = model_without(sites & {each.site for each in cases})
        return case.types(partial(merge_by_model, model=model), marks)

    return find


def by_site(cases: Iterable[Case], find: Finder) -> dict[str, np.ndarray]:
    """Each site's mean score, by default and by layout."""
    scores = defaultdict(list)
    for case in cases:
        scores[case.site].append([case.score(find(case).labels), case.score(case.families)])
    return {site: np.mean(each, axis=0) for site, each in scores.items()}


def mean_and_worst(report: Report, name: str, scores: dict[str, np.ndarray], target: float | None) -> None:
    (default, layout), worst = np.mean(list(scores.values()), axis=0), min(scores, key=lambda s: scores[s][0])
    report.figure(name, default, at_least=target, layout=layout, **{f"worst, {worst}": scores[worst][0]})


def doubts(report: Report, cases: Iterable[Case], find: Finder) -> None:
    """A cluster is mixed if a second type, not a close one, has three of its pages and a twentieth."""
    found = []
    for case in cases:
        types = find(case)
        for cluster, confidence in enumerate(types.confidence):
            pages = np.sort(np.bincount(case.coarse[case.truth[types.labels == cluster]], minlength=2))
            if pages.sum() >= 6:
                found.append((pages[-2] >= max(3, pages.sum() / 20), confidence))
    is_mixed, confidence = np.array(found).T
    is_named = confidence < DOUBTFUL
    report.figure(
        "confidence: area under the ROC curve for mixed clusters",
        roc_auc_score(is_mixed, -confidence),
        clusters=len(found),
        mixed=int(is_mixed.sum()),
        named=int(is_named.sum()),
        named_and_mixed=int(is_mixed[is_named].sum()),
    )


def with_additions(rows: Rows, name: str) -> list[float]:
    """The agreement with the clean crawl when half the pages have the addition."""
    rng = random.Random(0)
    changed = [{"html": additions.added_to(row["html"], name)} if rng.random() < 0.5 else row for row in rows]
    clean, dirty = encoded(rows), encoded(changed)
    return [
        adjusted_rand_score(clusters_of(clean, **each), clusters_of(dirty, **each))
        for each in METHODS.values()
    ]


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    page_sets()
    report, cases = Report("page_types"), type_cases.training_cases()
    find, typed = left_out_finder(cases), [case for case in cases if case.source == "page-types"]
    sites = by_site((case for case in typed if case.kind == WHOLE), find)
    print_table("each site left out", METHODS, sites)
    report.figure("page-types: the worst site", min(each[0] for each in sites.values()), at_least=0.5)
    for kind in dict.fromkeys(case.kind for case in typed):
        scores = by_site((case for case in typed if case.kind == kind), find)
        mean_and_worst(report, f"page-types: {kind}", scores, TARGETS.get(kind))
    unmarked = by_site((case for case in typed if case.kind == WHOLE), partial(find, marks=False))
    mean_and_worst(report, "page-types: whole, stored without marks", unmarked, None)
    doubts(report, [case for case in typed if case.kind != type_cases.ALONE], find)

    crawls = [
        Case(name, name, WHOLE, read_pages(DATA / f"{name}.jsonl.zst"), set()) for name in TEMPLATE_SETS
    ]
    print_table("each set left out", METHODS, sets := by_site(crawls, find))
    report.figure("forums", sets["forums"][0], at_least=0.97)
    mean_and_worst(
        report, "forums, blogs and recipes", {n: sets[n] for n in ("forums", "blogs", "recipes")}, 0.93
    )
    if quick:
        return

    rows = read_pages(DATA / "page-types.jsonl.zst")
    added = {
        name: with_additions(rows, name)
        for name in additions.LEADING | additions.TRAILING | additions.UNSIGNED
    }
    print_table("against the clean crawl", METHODS, added)
    signed = [scores[0] for name, scores in added.items() if name not in additions.UNSIGNED]
    report.figure("a toolbar or dialog on half the pages, worst kind", min(signed), at_least=0.98)
    if shutil.which("apt-get"):
        pages = {name: manuals.manual_pages(name, rules) for name, rules in manuals.MANUALS.items()}
        scores = by_site((Case("manuals", name, WHOLE, own, set()) for name, own in pages.items()), find)
        print_table("manuals", METHODS, scores)
        mean_and_worst(report, "manuals", scores, None)


if __name__ == "__main__":
    main()
