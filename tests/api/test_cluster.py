import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import pagekin
from tests import oracles
from tests.made_pages import as_html, families

SEQUENCES, SETS = families(7, 90, length=12, items=6, noise=0.6)  # Small, so that many pages are equal.
PAGES = [as_html(sequence, classes) for sequence, classes in zip(SEQUENCES, SETS, strict=True)]


@pytest.mark.parametrize("solver", ["auto", "stream", "matrix"])
@pytest.mark.parametrize(
    ("measure", "weight"), [("blend", 0.5), ("blend", 0.3), ("structure", 1), ("style", 0)]
)
@pytest.mark.usefixtures("either_search")
def test_markup_to_labels_equals_the_oracle(solver, measure, weight):
    scores = oracles.blend_matrix(SEQUENCES, SETS, weight)
    options = {"measure": measure, "solver": solver} | ({"weight": weight} if measure == "blend" else {})
    for threshold, min_samples, jobs in ((0.8, 2, 1), (0.7, 6, 3), (0.9, 1, 2), (1.0, 3, 2)):
        result = pagekin.cluster(PAGES, threshold=threshold, min_samples=min_samples, jobs=jobs, **options)
        assert np.array_equal(result.labels, oracles.dbscan(scores, threshold, min_samples))


@pytest.mark.parametrize("solver", ["stream", "matrix"])
@pytest.mark.usefixtures("either_search")
def test_a_border_page_joins_the_cluster_whose_first_core_comes_first(solver):
    one, two = [range(start, start + 10) for start in (0, 0, 0, 1)], [range(s, s + 10) for s in (3, 4, 4, 4)]
    for first, second in ((one, two), (two, one)):
        pages = [as_html([], items) for items in (*first, range(2, 12), *second)]
        result = pagekin.cluster(pages, measure="style", threshold=0.8, min_samples=4, solver=solver)
        assert result.labels.tolist() == [0] * 5 + [1] * 4


@pytest.mark.parametrize("solver", ["stream", "matrix"])
@pytest.mark.parametrize("field", ["host", "batch"])
@pytest.mark.usefixtures("either_search")
def test_groups_are_clustered_apart(solver, field):
    groups = np.random.default_rng(0).integers(3, size=len(PAGES))
    frame = pd.DataFrame(
        {"html": PAGES, "url": [f"https://Site{g}.example:80/a" for g in groups], "batch": groups}
    )
    result = pagekin.cluster(frame, measure="blend", group_by=field, solver=solver)
    assert np.array_equal(
        result.labels, oracles.dbscan(oracles.blend_matrix(SEQUENCES, SETS, 0.5), 0.8, 2, groups)
    )


@pytest.mark.usefixtures("either_search")
def test_unusable_pages_keep_their_rows():
    table = pagekin.cluster(["<p>a</p>", "", "just words", b"\x89PNG\r\n\x1a\n\0\0\0\r", "<p>b</p>"]).pages
    assert list(table) == ["id", "url", "cluster", "cluster_size", "role", "status"]
    assert table["cluster"].tolist() == [0, -1, -1, -1, 0]
    assert table["status"].tolist() == ["ok", "empty", "no_tags", "binary", "ok"]


@pytest.mark.usefixtures("either_search")
def test_one_page_alone():
    assert pagekin.cluster("<p>one</p>").labels.tolist() == [-1]
    assert pagekin.cluster("<p>one</p>", min_samples=1).labels.tolist() == [0]
    assert pagekin.cluster("<p>one</p>", min_samples=5).labels.tolist() == [-1]


@pytest.mark.usefixtures("real_search")
def test_one_template_with_a_class_for_each_page_takes_about_one_comparison_a_page():
    shared = " ".join(f"c{i}" for i in range(20))
    pages = (f'<div class="{shared} own{page}"><p></p></div>' for page in range(100_000))
    result = pagekin.cluster(pages, measure="blend", describe=False)
    assert result.sizes.tolist() == [100_000]
    assert result.work["pairs scored"] < 110_000


def test_a_matrix_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(
        pagekin.UsageError, match=r"needs \d+\.\d KiB for \d+ distinct pages, and has 10.0 KiB"
    ):
        pagekin.cluster(PAGES, measure="blend", solver="matrix", memory="10K")


def test_the_estimator():
    estimator = clone(pagekin.TemplateClusterer(measure="style", threshold=0.6)).set_params(min_samples=3)
    expected = oracles.dbscan(oracles.blend_matrix(SEQUENCES, SETS, 0), 0.6, 3)
    assert np.array_equal(estimator.fit_predict(pd.Series(PAGES)), expected)
    assert np.array_equal(estimator.labels_, estimator.result_.pages["cluster"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"treshold": 0.5}, "did you mean 'threshold'"),
        ({"threshold": 1.5}, "from 0 to 1"),
        ({"threshold": float("nan")}, "from 0 to 1"),
        ({"min_samples": 0}, "at least 1"),
        ({"jobs": 1.5}, "whole number"),
        ({"measure": "cosine"}, "must be one of"),
        ({"weight": 0.2}, "weight applies to"),
        ({"memory": "lots"}, "such as 512M"),
        ({"clusters": 3}, "applies to the algorithm hierarchical"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(pagekin.UsageError, match=message):
        pagekin.cluster(PAGES, **options)


def test_a_crawls_own_status_is_kept_beside_ours():
    records = [{"html": "<p>", "status": status} for status in (200, 404, 200)]
    table = pagekin.cluster(records, keep="status", group_by="status").pages
    assert table["status"].tolist() == ["ok"] * 3
    assert table["input_status"].tolist() == [200, 404, 200]
    assert table["cluster"].tolist() == [0, -1, 0]
