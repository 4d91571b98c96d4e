import json

import numpy as np
import pytest

from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.measures.distinct import distinct_pages, features_of, make_scorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from tests import oracles
from tests.measures.tree.trees import apted_distance, markup_of, mutated, random_tree


@pytest.fixture
def load(tmp_path):
    def load(pages, **given):
        path, options = tmp_path / "pages.jsonl", Options(measure="tree", **given)
        path.write_text(
            "".join(json.dumps({"id": f"p{i}", "html": html}) + "\n" for i, html in enumerate(pages))
        )
        corpus = load_corpus([path], features_of(options), options)
        return corpus, options, make_scorer(corpus, corpus.usable, options, CpuBackend(options))

    return load


@pytest.fixture(scope="module")
def family():
    """Pages, and their tree and style scores by the oracles."""
    rng = np.random.default_rng(0)
    templates = [random_tree(rng, size) for size in (10, 12, 14)]
    trees = [mutated(rng, templates[page % 3], rng.integers(5)) for page in range(21)]
    classes = [rng.choice(list("abc"), rng.integers(4)).tolist() for _ in trees]
    whole = [([8, 9, *labels], [len(sizes) + 2, len(sizes) + 1, *sizes]) for labels, sizes in trees]
    shape = np.ones((len(trees), len(trees)))
    for i, j in zip(*np.triu_indices(len(trees), 1), strict=True):
        shape[i, j] = shape[j, i] = 1 - apted_distance(whole[i], whole[j]) / (whole[i][1][0] + whole[j][1][0])
    style = np.array([[oracles.jaccard(a, b) for b in classes] for a in classes])
    return list(map(markup_of, trees, classes)), shape, style


def test_worked_value(load):
    *_, scorer = load(["<div></div><p></p>", "<div><p></p></div>"])
    assert scorer.matrix(np.arange(2, dtype=np.int32)).tolist() == [[1, 0.75], [0.75, 1]]


def test_features_are_the_elements_in_preorder(load):
    corpus, *_ = load(["no tag", "<UL><!-- x --><li>a<li><b>c</b></UL></html><naïve>", "<div>" * 3000, "<p>"])
    assert corpus.tokens("tree").names(1) == ["html", "body", "ul", "li", "li", "b", "naïve"]
    assert [corpus.ragged("tree_sizes").row(row).tolist() for row in range(4)] == [
        [],
        [7, 6, 4, 1, 2, 1, 1],
        [],
        [3, 2, 1],
    ]
    assert corpus.rows.statuses[1:] == ["ok", "nested too deeply for lxml", "ok"]


@pytest.mark.parametrize("weight", [1, 0.5, 0.1, 0])
def test_scores_bounds_and_cutoffs_agree_with_the_oracle(load, family, weight):
    pages, shape, style = family
    expected, everyone = weight * shape + (1 - weight) * style, np.arange(len(pages), dtype=np.int32)
    *_, scorer = load(pages, weight=weight, jobs=2)
    exact = scorer.matrix(everyone)
    np.testing.assert_allclose(exact, expected, atol=1e-12)
    assert (scorer.bounds(everyone, everyone) >= exact).all()
    np.testing.assert_array_equal(scorer.nearest(everyone, everyone, 4)[1], -np.sort(-exact)[:, :4])
    for cutoff in np.unique(expected)[::7]:
        scores, passing = scorer.block(everyone, everyone, cutoff), expected >= cutoff - 1e-9
        np.testing.assert_array_equal(scores[passing], exact[passing])
        assert ((scores == -1) | (scores == exact)).all()


@pytest.mark.parametrize("weight", [1, 0.5])
@pytest.mark.parametrize(("threshold", "min_samples"), [(0.9, 2), (0.9, 4), (0.75, 3)])
def test_clusters_equal_brute_force(load, family, weight, threshold, min_samples):
    pages, shape, style = family
    corpus, options, _ = load(
        pages, weight=weight, threshold=threshold, min_samples=min_samples, solver="stream"
    )
    backend = CpuBackend(options)
    labels, _ = label_pages(distinct_pages(corpus, options, backend), options, backend)
    expected = oracles.dbscan(weight * shape + (1 - weight) * style, threshold, min_samples)
    assert labels.tolist() == expected.tolist()


def test_a_pair_too_large_is_named_before_any_is_scored(load):
    *_, scorer = load(["<p>", "<i>", "<br>" * 2000, "<hr>" + "<br>" * 2000], memory="20M")
    everyone, together = np.arange(4, dtype=np.int32), np.zeros(4, np.int32)
    for work in (
        lambda: scorer.matrix(everyone),
        lambda: scorer.block(everyone[:1], everyone),
        lambda: scorer.search(0.9, together),
        lambda: scorer.pairs(everyone[:3], everyone[1:]),
    ):
        with pytest.raises(PagekinError, match=r"p[23] \(2,00. nodes\) and p[23] .* limit is 20.0 MiB"):
            work()
    assert not scorer.work["scored by APTED"] + scorer.work["settled by a top-down mapping"]


def test_large_pages_that_need_no_comparing_are_no_obstacle(load):
    *_, scorer = load(["<p>", "<br>" * 2000, "<hr>" * 2000, "<br>" * 2001], memory="20M")
    search = scorer.search(0.9, np.array([0, 0, 0, 1], np.int32))
    assert search.join(np.arange(4, dtype=np.int32)).tolist() == [0, 1, 2, 3]


def test_damaged_sizes_are_refused(load):
    corpus, options, _ = load(["<p>", "<i>"])
    corpus.ragged("tree_sizes").values[1] = 99
    with pytest.raises(PagekinError, match="damaged"):
        make_scorer(corpus, corpus.usable, options, CpuBackend(options))
