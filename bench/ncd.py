"""The rate of NCD pairs against each compressor's own, and the clusters that each threshold gives."""

import itertools
import logging
import random

import numpy as np

from bench.harness import DATA, TEMPLATE_SETS, Report, best_in_turns, parser, read_pages
from pagekin.engine.measures.compressors import COMPRESSORS
from pagekin.engine.measures.ncd import NcdScorer
from pagekin.engine.settings.options import Options
from pagekin.kernels.threads import usable_cores

# Pages for each compressor, so that each takes about as long.
PAGES = {"zstd": 30, "zlib": 14, "bzip2": 8, "lzma": 5}
THRESHOLDS = (0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7)
SAMPLE_PAGES, SAMPLE_LABELS = 60, 12


def shuffled(name: str) -> list[dict[str, str]]:
    pages = read_pages(DATA / f"{name}.jsonl.zst")
    random.Random(0).shuffle(pages)
    return pages


def rate(report: Report, compressor: str, pages: list[bytes], repeats: int) -> None:
    """The peer is the bare compressor on one core, on inputs joined beforehand."""
    size_of, cores = COMPRESSORS[compressor].size, usable_cores()
    inputs = pages + [x + y for x, y in itertools.permutations(pages, 2)]
    left, right = np.triu_indices(len(pages), 1)

    def ours(jobs: int) -> object:
        options = Options(measure="ncd", compressor=compressor, jobs=jobs)
        return NcdScorer(pages, [""] * len(pages), options).pairs(left, right)

    runs = [lambda: list(map(size_of, inputs)), lambda: ours(1), lambda: ours(cores)]
    bare, one, every = best_in_turns(runs, repeats)
    own_rate = sum(map(len, inputs)) / bare / 1e6
    report.figure(f"{compressor}, one core, of its own rate", bare / one, at_least=0.8, own_mb_s=own_rate)
    share, pairs = bare / every / cores, round(len(left) / every)
    report.figure(f"{compressor}, {cores} cores, of its own rate a core", share, at_least=0.8, pairs_s=pairs)


def thresholds(report: Report) -> None:
    """DBSCAN with `min_samples` 2 gives the connected components."""
    from scipy.sparse.csgraph import connected_components
    from sklearn.metrics import adjusted_rand_score

    scores = []
    for name in TEMPLATE_SETS:
        pages = shuffled(name)
        kept = list(dict.fromkeys(page["label"] for page in pages))[:SAMPLE_LABELS]
        pages = [page for page in pages if page["label"] in kept][:SAMPLE_PAGES]
        contents = [page["html"].encode(errors="replace") for page in pages]
        matrix, pairs = np.zeros((len(pages), len(pages))), np.triu_indices(len(pages), 1)
        matrix[pairs] = NcdScorer(contents, [""] * len(pages), Options(measure="ncd")).pairs(*pairs)
        found = (connected_components(matrix >= cut, directed=False)[1] for cut in THRESHOLDS)
        scores.append([adjusted_rand_score([page["label"] for page in pages], labels) for labels in found])
    for cut, column in zip(THRESHOLDS, np.transpose(scores), strict=True):
        report.figure(f"mean ARI at {cut}", column.mean(), **dict(zip(TEMPLATE_SETS, column, strict=True)))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--thresholds", action="store_true", help="measure quality, not speed")
    given = arguments.parse_args()
    logging.getLogger("pagekin").setLevel(logging.ERROR)
    if given.thresholds:
        return thresholds(Report("ncd-thresholds"))
    report, pages = Report("ncd"), [page["html"].encode() for page in shuffled("blogs")[: PAGES["zstd"]]]
    for compressor in ["zstd"] if given.quick else PAGES:
        rate(report, compressor, pages[: PAGES[compressor]], repeats=3)


if __name__ == "__main__":
    main()
