"""The all-pairs tasks of `pagekin bench` on real pages, checked and timed beside their peers."""

import numpy as np
import stringzilla
import stringzillas
from rapidfuzz import process
from rapidfuzz.distance import Indel

from bench import peers
from bench.harness import Report, best_seconds, page_sets, parser
from pagekin.engine.api.bench import in_random_order, scoring_tasks
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from pagekin.kernels.threads import usable_cores


def against_stringzilla(report, corpus, rows, lcs):
    """It has no LCS, but a substitution that costs 2 makes its distance the Indel distance.

    Its fast kernels take bytes, so the rarest tags share one, and only pages without those are compared.
    """
    runs = [corpus.tokens("tags").row(row) for row in rows]
    ranks = np.argsort(np.argsort(-np.bincount(np.concatenate(runs))))
    texts = stringzilla.Strs([np.minimum(ranks[run], 255).astype(np.uint8).tobytes() for run in runs])
    plain, lengths = np.array([ranks[run].max(initial=0) < 255 for run in runs]), np.array([*map(len, runs)])
    cores, sums = stringzillas.DeviceScope(cpu_cores=usable_cores()), lengths[:, None] + lengths
    seconds = best_seconds(lambda: lcs.run(len(rows)))
    for what, substitution in (("Indel distance", 2), ("Levenshtein distance, another measure", 1)):
        engine, found = stringzillas.LevenshteinDistances(mismatch=substitution, capabilities=cores), []
        peer = best_seconds(lambda engine=engine, found=found: found.append(engine(texts, device=cores)), 1)
        if substitution == 2:
            assert np.allclose((1 - lcs.run(len(rows))[1])[plain] * sums[plain], found[0][plain])
        report.figure(
            f"LCS against StringZilla's {what}, all cores", peer / seconds, "x", at_least=1, pages=len(rows)
        )


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    report, corpus = Report("all_pairs"), load_corpus(page_sets(), ("tags", "classes"), Options())

    def task(name, jobs=None):
        return next(t for t in scoring_tasks(corpus, Options(backend="cpu", jobs=jobs)) if name in t.name)

    rows, lcs = in_random_order(corpus)[: 200 if quick else 1000], task("LCS")
    texts = peers.as_strings(corpus.tokens("tags").row(row).tolist() for row in rows)

    def rapidfuzz() -> np.ndarray:
        return process.cdist(texts, texts, scorer=Indel.normalized_similarity, workers=-1, dtype=np.float64)

    cells, scores = lcs.run(len(rows))
    assert np.allclose(scores, rapidfuzz(), rtol=0, atol=1e-12)
    seconds, peer = best_seconds(lambda: lcs.run(len(rows))), best_seconds(rapidfuzz, 2)
    details = {"pages": len(rows), "G_cells_a_second": round(cells / seconds / 1e9)}
    report.figure("LCS against RapidFuzz cdist, all cores", peer / seconds, "x", at_least=3, **details)
    against_stringzilla(report, corpus, rows[: len(rows) // 5], lcs)

    rows = in_random_order(corpus)[: 2000 if quick else None]
    matrix = peers.incidence(corpus.tokens("classes").row(row).tolist() for row in rows)
    assert np.array_equal(task("Jaccard").run(len(rows))[1], peers.sparse_jaccard(matrix))
    product = best_seconds(lambda: matrix @ matrix.T)
    whole = best_seconds(lambda: peers.sparse_jaccard(matrix), 2)
    for jobs, cores in ((1, "one core"), (None, "all cores")):
        jaccard = task("Jaccard", jobs)
        seconds = best_seconds(lambda jaccard=jaccard: jaccard.run(len(rows)))
        report.figure(
            f"Jaccard on {cores} against SciPy's bare sparse product",
            product / seconds,
            "x",
            at_least=3,
            pages=len(rows),
            M_pairs_a_second=round(len(rows) ** 2 / seconds / 1e6),
            against_scipy_with_division=whole / seconds,
        )


if __name__ == "__main__":
    main()
