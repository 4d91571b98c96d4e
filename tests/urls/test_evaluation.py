import random

import pytest
from sklearn import metrics

from pagekin import UsageError, urls
from pagekin.engine.urls.evaluation import score
from tests.urls.made_urls import labelled


def test_scores_are_scikit_learns():
    rng = random.Random(0)
    truth, predicted = rng.choices("abcd", k=200), rng.choices("abce", k=200)
    result = score(truth, predicted, 0)
    expected = metrics.precision_recall_fscore_support(truth, predicted, labels=list("abcd"), zero_division=0)
    for name, values in zip(("precision", "recall", "f1", "urls"), expected, strict=True):
        assert result.classes[name].to_numpy() == pytest.approx(values)
    assert result.macro_f1 == pytest.approx(expected[2].mean())
    assert result.accuracy == metrics.accuracy_score(truth, predicted)
    assert (result.confusion.to_numpy() == metrics.confusion_matrix(truth, predicted)[:4]).all()


def test_copies_of_a_url_do_not_leak_between_folds():
    rng = random.Random(0)
    rows = [(url, rng.choice("ab")) for url, _ in labelled(120)]
    assert urls.evaluate(rows + [(url.upper(), label) for url, label in rows] * 3).accuracy < 0.7


def test_groups_are_held_out_whole():
    rng = random.Random(0)
    hosts = ["".join(rng.choices("abcdefghijklmnop", k=9)) for _ in range(40)]
    rows = [
        {"url": f"{h}.org/{i}", "label": "ab"[n % 2], "Site": h}
        for n, h in enumerate(hosts)
        for i in range(6)
    ]
    assert urls.evaluate(rows).accuracy > 0.95
    assert (
        urls.evaluate(rows, group_by="site").accuracy == urls.evaluate(rows, group_by="host").accuracy < 0.75
    )


@pytest.mark.parametrize(
    ("rows", "keywords", "message"),
    [
        (labelled()[::3], {}, "every URL has the class 'article'"),
        ([*labelled(), ("a.org/1", "rare"), ("a.org/2", "rare")], {}, "'rare' has 2.*use 2 folds"),
        ([("n/a", "x")], {}, "no row with both"),
        (labelled(), {"group_by": "host", "folds": 5}, "5 folds need 5 groups, but there are 4"),
        ([("a.org", "x"), ("b.org", "y")], {"group_by": "host"}, "only the class"),
        (labelled(), {"group_by": "shop"}, "no column 'shop'"),
        (labelled(), {"folds": 1}, "at least 2"),
        (labelled(), {"n": 3}, "applies to the method ngram"),
        (labelled(), {"method": "ngram", "path_weight": float("nan")}, "path_weight must be"),
        (labelled(), {"model": "x", "folds": 3}, "folds applies to cross-validation"),
    ],
)
def test_what_cannot_be_evaluated_is_named(rows, keywords, message):
    with pytest.raises(UsageError, match=message):
        urls.evaluate(rows, **keywords)
