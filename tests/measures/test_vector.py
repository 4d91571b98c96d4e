import numpy as np
import pytest

import pagekin
from pagekin.engine.backends.cpu import vector as cpu_vector
from pagekin.engine.measures import vector
from tests import oracles
from tests.encoding.pagetovec import oracle


@pytest.mark.parametrize("jobs", [1, 3])
def test_pairs_and_blocks_are_the_oracles(jobs, monkeypatch):
    monkeypatch.setattr(cpu_vector, "PAIRS_A_PIECE", 50)
    monkeypatch.setattr(vector, "PAGES_A_STEP", 7)
    rng = np.random.default_rng(0)
    cells = (rng.integers(-1, 2, (20, 512)) * (rng.random((20, 512)) < rng.random((20, 1)))).astype(np.int8)
    cells[:3], cells[3], cells[4] = 0, 1, -1
    cells[2, 511] = -1
    expected = np.array([[oracle.similarity(a, b) for b in cells.tolist()] for a in cells.tolist()])
    order = rng.permutation(20).astype(np.int32)
    scorer = cpu_vector.CpuVectorScorer(vector.bit_planes(cells, order), jobs, 1 << 20)
    rows, columns = rng.integers(20, size=(2, 400), dtype=np.int32)
    assert np.array_equal(scorer.pairs(rows, columns), expected[order[rows], order[columns]])
    assert np.array_equal(
        scorer.block(rows[::3], columns), expected[np.ix_(order[rows[::3]], order[columns])]
    )
    assert scorer.block(rows, columns[:0]).shape == (400, 0)


@pytest.mark.parametrize("solver", ["stream", "matrix"])
@pytest.mark.usefixtures("either_search")
def test_clusters_are_dbscans(solver):
    rng = np.random.default_rng(1)
    pieces = np.array(["<a href=x></a>", "<p></p>", f"<p>{'a' * 40}</p>"])
    families = rng.integers(3, size=(5, 30))[rng.integers(5, size=50)]
    families = np.where(rng.random(families.shape) < 0.1, rng.integers(3, size=families.shape), families)
    pages = ["".join(pieces[row]) for row in families] + ["<p></p>", "<div></div>"]
    vectors = [oracle.vector(page) for page in pages]
    scores = np.array([[oracle.similarity(a[:30], b[:30]) for b in vectors] for a in vectors])
    expected = oracles.dbscan(scores, 0.85, 2)
    assert expected.min() == -1 and expected.max() > 3
    result = pagekin.cluster(pages, measure="vector", threshold=0.85, solver=solver, backend="cpu")
    assert result.pages["cluster"].tolist() == expected.tolist()
