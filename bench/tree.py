"""Tree edit distance against `x-ted` and `apted`, and clustering by it against scoring every pair."""

import importlib.util
import time

import numpy as np

from bench.harness import DATA, Report, best_seconds, parser
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.measures.distinct import distinct_pages, features_of
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from pagekin.kernels.arrays import Array, Int32s
from pagekin.kernels.tree.apted import edit_distance
from tests.measures.tree.trees import apted_distance, xted_distance, zigzag
from tests.oracles import by_size, dbscan

OPTIONS = Options(measure="tree", threshold=0.9, solver="stream", jobs=1)
Tree = tuple[Int32s, Int32s]


def trees_of(corpus: Corpus) -> list[Tree]:
    labels, sizes = corpus.tokens("tree"), corpus.ragged("tree_sizes")
    return [(labels.row(row).astype(np.int32), sizes.row(row)) for row in corpus.usable]


def distance(a: Tree, b: Tree) -> int:
    """APTED alone, with no bound and no limit."""
    return edit_distance(*a, *b, len(a[0]) + len(b[0]))


def draw_pairs(trees: list[Tree], count: int) -> list[tuple[Tree, Tree]]:
    rng = np.random.default_rng(0)
    return [(trees[i], trees[j]) for i, j in (rng.choice(len(trees), 2, replace=False) for _ in range(count))]


def against_peers(report: Report, trees: list[Tree], quick: bool) -> None:
    pairs = draw_pairs([tree for tree in trees if 800 <= len(tree[0]) <= 1200], 8 if quick else 40)
    # `apted` takes up to a minute for such a pair, so the quick run gives it small pages.
    slow_pairs = draw_pairs([tree for tree in trees if len(tree[0]) <= 250], 1) if quick else pairs[:1]
    for name, peer, sample, target in (
        ("x-ted", xted_distance, pairs, 1.5),
        ("apted", apted_distance, slow_pairs, 300),
    ):
        if name == "x-ted" and not importlib.util.find_spec("xted"):
            print("x-ted is not installed (it needs Python under 3.13), so it is left out")
            continue
        started = time.perf_counter()
        expected = [peer(*pair) for pair in sample]
        theirs = time.perf_counter() - started
        if [distance(*pair) for pair in sample] != expected:
            raise SystemExit(f"the distances differ from those of {name}")
        ours = best_seconds(lambda sample=sample: [distance(*pair) for pair in sample], 2)
        report.figure(
            f"APTED against {name}, one core",
            theirs / ours,
            "x",
            at_least=target,
            pairs=len(sample),
            nodes=int(np.mean([len(tree[0]) for pair in sample for tree in pair])),
            ms_a_pair=1000 * ours / len(sample),
            peer_ms_a_pair=1000 * theirs / len(sample),
        )


def on_zigzags(report: Report) -> None:
    rng = np.random.default_rng(0)
    pairs = [(zigzag(rng, steps), zigzag(rng, steps)) for steps in (150, 300)]
    small, large = (best_seconds(lambda pair=pair: distance(*pair), 2) for pair in pairs)
    report.figure(
        "Time for zigzags of twice the size (cubic is 8, quartic 16)", large / small, "x", at_most=12
    )


def cluster(corpus: Corpus) -> tuple[Array, dict[str, int]]:
    backend = CpuBackend(OPTIONS)
    distinct = distinct_pages(corpus, OPTIONS, backend)
    return label_pages(distinct, OPTIONS, backend)[0], dict(distinct.scorer.work)


def against_all_pairs(report: Report, corpus: Corpus, quick: bool) -> None:
    trees = trees_of(corpus)
    # Adjacent pages often share a template, so runs of them hold pairs on both sides of the threshold.
    starts = np.linspace(0, len(trees) - 10, 3 if quick else 6).astype(int)
    rows = np.add.outer(starts, np.arange(4 if quick else 8)).ravel()
    scores = np.ones((len(rows), len(rows)))
    for i, j in zip(*np.triu_indices(len(rows), 1), strict=True):
        a, b = trees[rows[i]], trees[rows[j]]
        scores[i, j] = scores[j, i] = 1 - distance(a, b) / (len(a[0]) + len(b[0]))
    subset = Corpus(corpus.rows, corpus.features)
    subset.usable = corpus.usable[rows]
    expected = dbscan(scores, OPTIONS.cut)
    wrong = np.count_nonzero(by_size(cluster(subset)[0][subset.usable]) != expected)
    report.figure(
        "Labels that differ from brute force",
        wrong,
        at_most=0,
        pages=len(rows),
        clusters=int(expected.max()) + 1,
    )

    sample = draw_pairs(trees, 40 if quick else 400)
    a_pair = best_seconds(lambda: [distance(*pair) for pair in sample], 1) / len(sample)
    all_pairs = a_pair * len(trees) * (len(trees) - 1) / 2
    started = time.perf_counter()
    _, work = cluster(corpus)
    seconds = time.perf_counter() - started
    report.figure(
        "Clustering the encoded forums at 0.9 against all their pairs, one core",
        all_pairs / seconds,
        "x",
        at_least=100,
        seconds=seconds,
        estimated_seconds=round(all_pairs),
        **work,
    )


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    report = Report("tree")
    names = ("forums",) if quick else ("forums", "blogs", "swde")
    corpora = [load_corpus([DATA / f"{name}.jsonl.zst"], features_of(OPTIONS), OPTIONS) for name in names]
    trees = [tree for corpus in corpora for tree in trees_of(corpus)]
    distance(trees[0], trees[0])
    against_peers(report, trees, quick)
    on_zigzags(report)
    against_all_pairs(report, corpora[0], quick)


if __name__ == "__main__":
    main()
