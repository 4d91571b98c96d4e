"""All-pairs LCS and Jaccard on real pages, beside RapidFuzz and SciPy. Each result is checked."""

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from bench import peers
from bench.harness import Report, best_seconds, page_sets, parser
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.measures.distinct import make_scorer
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    report, corpus = Report("all_pairs"), load_corpus(page_sets(), ("tags", "classes"), Options())
    shuffled = np.random.default_rng(0).permutation(corpus.usable)

    def ours(measure: str, rows: np.ndarray, jobs: int | None) -> np.ndarray:
        options = Options(measure=measure, jobs=jobs)
        scorer = make_scorer(corpus, rows, options, CpuBackend(options))
        return scorer.matrix(np.arange(len(rows), dtype=np.int32))

    rows = shuffled[: 200 if quick else 1000]
    texts = peers.as_strings(corpus.tokens("tags").row(row).tolist() for row in rows)

    def rapidfuzz() -> np.ndarray:
        return process.cdist(texts, texts, scorer=Indel.normalized_similarity, workers=-1, dtype=np.float64)

    assert np.allclose(ours("structure", rows, None), rapidfuzz(), rtol=0, atol=1e-12)
    seconds, peer = best_seconds(lambda: ours("structure", rows, None)), best_seconds(rapidfuzz, 2)
    rate = sum(map(len, texts)) ** 2 / 2 / seconds / 1e9
    report.figure(
        "LCS against RapidFuzz cdist, all cores",
        peer / seconds,
        "x",
        at_least=3,
        pages=len(rows),
        G_cells_a_second=round(rate),
    )

    rows = shuffled[: 2000 if quick else None]
    matrix = peers.incidence(corpus.tokens("classes").row(row).tolist() for row in rows)
    assert np.array_equal(ours("style", rows, 1), peers.sparse_jaccard(matrix))
    product, whole = (
        best_seconds(lambda: matrix @ matrix.T),
        best_seconds(lambda: peers.sparse_jaccard(matrix), 2),
    )
    for jobs, cores in ((1, "one core"), (None, "all cores")):
        seconds = best_seconds(lambda jobs=jobs: ours("style", rows, jobs))
        report.figure(
            f"Jaccard on {cores} against SciPy's bare sparse product",
            product / seconds,
            "x",
            at_least=None if jobs else 3,
            pages=len(rows),
            M_pairs_a_second=round(len(rows) ** 2 / seconds / 1e6),
            against_scipy_with_division=whole / seconds,
        )


if __name__ == "__main__":
    main()
