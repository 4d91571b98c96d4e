"""PageToVec: its rate beside lxml's bare parsing, its agreement with lxml, and the vector measure."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from lxml import etree
from sklearn.metrics import adjusted_rand_score

import pagekin
from bench.harness import DATA, TEMPLATE_SETS, Report, best_seconds, page_sets, parser, read_pages, require
from pagekin.engine.backends.cpu.vector import CpuVectorScorer
from pagekin.engine.measures.vector import bit_planes
from pagekin.engine.settings.measures import MEASURES
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from pagekin.kernels.threads import usable_cores
from tests.encoding.pagetovec import oracle


def parse_all(pages: list[bytes], jobs: int) -> None:
    def parse(share: int) -> None:
        html = etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False)
        for page in pages[share::jobs]:
            etree.fromstring(page, html)

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(parse, range(jobs)))


def encoding_rate(report: Report, pages: list[bytes]) -> None:
    megabytes = sum(map(len, pages)) / 1e6
    for jobs in sorted({1, usable_cores()}):
        ours = best_seconds(lambda jobs=jobs: pagekin.vectors(pages, jobs=jobs))
        theirs = best_seconds(lambda jobs=jobs: parse_all(pages, jobs), 2)
        rates = {"pagekin_mb_s": megabytes / ours, "lxml_mb_s": megabytes / theirs}
        report.figure(
            f"vectors over lxml's bare parsing, jobs {jobs}", theirs / ours, "x", at_least=1 / 3, **rates
        )


def scoring_rate(report: Report, vectors: np.ndarray) -> None:
    rows = np.arange(2000, dtype=np.int32) % len(vectors)
    scorer = CpuVectorScorer(bit_planes(vectors, np.arange(len(vectors), dtype=np.int32)), 1, 1 << 30)
    cells = vectors[rows]

    def by_matrix_products() -> np.ndarray:
        signs, filled = np.hstack([cells > 0, cells < 0]).astype(np.float32), (cells != 0).astype(np.float32)
        sizes = filled.sum(axis=1)
        either = sizes[:, None] + sizes - filled @ filled.T
        return np.divide(signs @ signs.T, either, out=np.ones_like(either), where=either > 0)

    from threadpoolctl import threadpool_limits

    require(
        np.allclose(scorer.block(rows, rows), by_matrix_products(), atol=1e-6), "both give the same scores"
    )
    ours = best_seconds(lambda: scorer.block(rows, rows))
    with threadpool_limits(1):
        theirs = best_seconds(by_matrix_products)
    report.figure(
        "vector scores over BLAS, 1 core", theirs / ours, "x", million_pairs_s=len(rows) ** 2 / ours / 1e6
    )


def thresholds(report: Report) -> None:
    """The mean adjusted Rand index, each noise page being a cluster of its own."""
    default = MEASURES["vector"].threshold
    indexes: dict[float, list[float]] = {cut: [] for cut in sorted({0.4, 0.5, 0.7, 0.8, default})}
    for name in TEMPLATE_SETS:
        corpus = load_corpus(DATA / f"{name}.jsonl.zst", ("vector",), Options(), ("label",))
        for cut, found in indexes.items():
            pages = pagekin.cluster(corpus, measure="vector", threshold=cut, keep="label").pages
            clusters = np.where(pages["cluster"] < 0, -1 - np.arange(len(pages)), pages["cluster"])
            found.append(adjusted_rand_score(pages["label"], clusters))
    for cut, found in indexes.items():
        report.figure(
            f"mean ARI of vector at {cut}", np.mean(found), **dict(zip(TEMPLATE_SETS, found, strict=True))
        )


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    report = Report("pagetovec")
    sets = (
        [DATA / f"{name}.jsonl.zst" for name in ("news", "page-compare", "zh-list-detail")]
        if quick
        else page_sets()
    )
    pages = [record["html"].encode() for path in sets for record in read_pages(path)]
    pages = random.Random(0).sample(pages, 300 if quick else 2000)
    vectors = pagekin.vectors(pages)
    encoding_rate(report, pages)
    scoring_rate(report, vectors)
    checked = range(10 if quick else 300)
    same = sum(vectors[i].tolist() == oracle.vector(pages[i].decode()) for i in checked)
    report.figure(
        "share of real pages with the vector that lxml's tree gives", same / len(checked), pages=len(checked)
    )
    if not quick:
        thresholds(report)


if __name__ == "__main__":
    main()
