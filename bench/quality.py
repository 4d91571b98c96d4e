"""How well each measure finds the labelled templates, and what each rule of `layout` is worth."""

import random
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

import pagekin
from bench.harness import DATA, TEMPLATE_SETS, Report, page_sets, parser, read_pages
from pagekin.engine.encoding.scanner import rules
from pagekin.engine.encoding.scanner.encode import encode
from pagekin.engine.pages.batch import PageBatch
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from tests.encoding.scanner.batches import batch_of

MANY_SITES = ("wcxb", "news", "zh-list-detail")  # Labelled by site and kind of page, not by template.
MEASURES: dict[str, dict[str, Any]] = {
    "layout": {"measure": "layout"},
    "blend 0.8": {"measure": "blend", "threshold": 0.8},
    "blend 0.9": {"measure": "blend", "threshold": 0.9},
}
THRESHOLDS = (0.6, 0.65, 0.7, 0.75, 0.8, 0.85)
RULES = {
    "unseen elements": rules.SKIP_UNSEEN,
    "drawn whole": rules.DRAWN_WHOLE,
    "generated names": rules.GENERATED_NAMES,
    "utility classes": rules.UTILITY_CLASSES,
    "prose": rules.LIGHT_PROSE,
    "margins": rules.LIGHT_MARGINS,
    "shared weight": rules.SHARED_WEIGHT,
    "linked title": rules.LINKED_TITLE,
    "declarations": rules.DECLARATIONS,
    "build hashes": rules.BUILD_HASHES,
    "added markup": rules.ADDED_MARKUP,
    "every rule": rules.RULES_OF_VERSION[2],
}
FEW_PAGES, DRAWS = 5, 5


def clusters_of(inputs: Any, **options: Any) -> np.ndarray:
    """A page that is in no cluster counts as one of its own."""
    found = pagekin.cluster(inputs, describe=False, **options).pages["cluster"].to_numpy()
    return np.where(found < 0, -1 - np.arange(len(found)), found)


def corpus_without(rule: int, batch: PageBatch) -> Corpus:
    layout = encode(batch, ["layout"], Options(), without=rule)["layout"]
    return Corpus(replace(batch.rows), {"layout": layout})


def few_of_each(rows: list[dict[str, Any]], seed: int) -> list[dict[str, Any]]:
    """In a small sample, no chain of pages can join those that a measure holds apart."""
    groups = defaultdict(list)
    for row in random.Random(seed).sample(rows, len(rows)):
        groups[row["label"]].append(row)
    return [row for group in groups.values() for row in group[:FEW_PAGES]]


def score(rows: list[dict[str, Any]], inputs: Any = None, **options: Any) -> float:
    found = clusters_of([row["html"] for row in rows] if inputs is None else inputs, **options)
    return float(adjusted_rand_score([row["label"] for row in rows], found))


def print_table(title: str, columns: Any, rows: dict[str, Any]) -> None:
    print(f"\n{title:24}" + "".join(f"{column:>11}" for column in columns))
    for name, values in rows.items():
        print(f"{name:24}" + "".join(f"{value:11.3f}" for value in values))
    print(flush=True)


def print_other_sites() -> None:
    """Shares of pairs of pages that are put together: of one site and kind, and of different sites."""
    table = {}
    for name in MANY_SITES:
        rows = read_pages(DATA / f"{name}.jsonl.zst")
        site, kind = (
            np.equal.outer(*[np.array([row[key] for row in rows])] * 2) for key in ("site", "label")
        )
        alike = site & kind & ~np.eye(len(rows), dtype=bool)
        found = [clusters_of([row["html"] for row in rows], **options) for options in MEASURES.values()]
        together = [np.equal.outer(clusters, clusters) for clusters in found]
        table[f"{name}, alike"] = [100 * pairs[alike].mean() for pairs in together]
        table[f"{name}, apart"] = [100 * pairs[~site].mean() for pairs in together]
    print_table("% of pairs joined", MEASURES, table)


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    page_sets()
    report = Report("quality")
    whole, few, by_rule = {}, {}, defaultdict(list)
    for name in TEMPLATE_SETS:
        rows = read_pages(DATA / f"{name}.jsonl.zst")
        whole[name] = [score(rows, **options) for options in MEASURES.values()]
        if quick:
            continue
        samples = [few_of_each(rows, seed) for seed in range(DRAWS)]
        few[name] = [np.mean([score(rows, **options) for rows in samples]) for options in MEASURES.values()]
        batch = batch_of([row["html"] for row in rows])
        for rule, bit in {"nothing": 0, **RULES}.items():
            corpus = corpus_without(bit, batch)
            by_rule[rule].append([score(rows, corpus, threshold=threshold) for threshold in THRESHOLDS])

    scores = np.array(list(whole.values()))
    print_table("adjusted Rand index", MEASURES, {**whole, "mean": scores.mean(axis=0)})
    defaults = {name: values[0] for name, values in whole.items()}
    report.figure("mean by layout", scores[:, 0].mean(), at_least=0.96, **defaults)
    report.figure("lowest by layout", scores[:, 0].min(), at_least=0.88)
    if not quick:
        print_table(
            f"{FEW_PAGES} pages a template", MEASURES, {**few, "mean": np.mean(list(few.values()), axis=0)}
        )
        print_table(
            "mean, leaving out", THRESHOLDS, {rule: np.mean(sets, axis=0) for rule, sets in by_rule.items()}
        )
        print_other_sites()


if __name__ == "__main__":
    main()
