import json
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score

import pagekin
from pagekin.cli.main import main
from pagekin.engine.hubs import evaluation, training
from pagekin.engine.hubs.examples import Examples, read_examples
from pagekin.engine.settings.options import Options
from tests.hubs.pages import article, hub, labelled


@pytest.fixture
def brief_training(monkeypatch):
    pytest.importorskip("optax")
    monkeypatch.setattr(training, "STEPS", 60)
    monkeypatch.setattr(training, "BATCH", 8)


def written(records, path):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def test_a_model_learns_the_users_labels(brief_training, tmp_path):
    """They are the opposite of the built-in model's."""
    crawl, model = written(labelled(), tmp_path / "crawl.jsonl"), str(tmp_path / "mine.model")
    assert main(["hubs", "train", crawl, "--hub-label", "Content", "-o", model]) == 0
    pages = [hub(99), article(99, menu="unmarked")]
    assert pagekin.hubs.detect(pages, model=model)["kind"].tolist() == ["content", "hub"]


def test_the_seed_decides_the_model(brief_training):
    first, again, other = (pagekin.hubs.train(labelled(), seed=seed)._weights for seed in (1, 1, 2))
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not np.array_equal(first["hidden"], other["hidden"])


def test_a_model_remembers_its_keywords(brief_training, tmp_path):
    pagekin.hubs.train(labelled(), boilerplate=["promo"]).save(tmp_path / "model.npz")
    pages = [hub(), hub().replace("</body>", f"<p class=promo>{'text ' * 200}</p></body>")]
    assert pagekin.hubs.detect(pages, model=tmp_path / "model.npz")["score"].nunique() == 1
    assert pagekin.hubs.detect(pages, model=tmp_path / "model.npz", boilerplate=["x"])["score"].nunique() == 2


def test_cross_validation_never_trains_on_the_site_that_it_scores(
    brief_training, monkeypatch, tmp_path, capsys
):
    splits, baselines = [], evaluation.baselines

    def watched(known, held_out, *rest):
        splits.append((set(known.sites), set(held_out.sites)))
        return baselines(known, held_out, *rest)

    monkeypatch.setattr(evaluation, "baselines", watched)
    records = labelled()
    records[0]["url"] = records[0]["url"].replace("//", "//www.")
    crawl, scores = written(records, tmp_path / "crawl.jsonl"), tmp_path / "scores.csv"
    assert main(["hubs", "evaluate", crawl, "--folds", "2", "--by", "file", "-o", str(scores)]) == 0
    assert [(len(known), len(held_out), known & held_out) for known, held_out in splits] == [
        (3, 3, set())
    ] * 2
    table = pd.read_csv(scores)
    assert table["method"].tolist() == [
        "network",
        "vector alone",
        "with templates",
        "link density",
        "random forest",
    ]
    assert table["macro_f1"].tolist() == [1] * 5
    assert "Mean macro-F1" in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(20))
def test_every_fold_leaves_both_kinds_to_train_on(seed):
    rng = np.random.default_rng(seed)
    sites = np.r_[rng.permutation(9)[:2], rng.permutation(9)[: rng.integers(3, 9)]]
    examples = Examples(None, None, np.arange(len(sites)) < 2, sites, None)
    for folds in (2, 3):
        fold_of = evaluation.deal_sites(examples, folds, seed)
        assert set(fold_of) == set(range(folds))
        assert all(len(set(examples.is_hub[fold_of != fold])) == 2 for fold in range(folds))


def test_scores_are_scikit_learns():
    records = labelled()
    for record in records[:5]:
        record["kind"] = "content" if record["kind"] == "hub" else "hub"
    truth, verdicts = [r["kind"] == "hub" for r in records], pagekin.hubs.detect(records)["kind"] == "hub"
    row = pagekin.hubs.evaluate([*records, {"html": hub(), "kind": None}, {"html": "", "kind": "hub"}]).iloc[
        0
    ]
    assert row.tolist()[:3] == ["network", 36, 17]
    expected = [score(truth, verdicts) for score in (precision_score, recall_score, accuracy_score)]
    assert row.tolist()[3:] == pytest.approx([f1_score(truth, verdicts, average="macro"), *expected])


def test_a_folder_of_pages_takes_its_labels_from_a_corrected_table(tmp_path, caplog):
    folder, table = tmp_path / "pages", tmp_path / "labels.csv"
    (folder / "news").mkdir(parents=True)
    for name, page in {"-index.html": hub(), "news/1.html": article(), "news/2.html": article(2)}.items():
        (folder / name).write_text(page)
    assert main(["hubs", "detect", str(folder), "-o", str(table)]) == 0
    table.write_text(table.read_text().replace("2.html,,content", "2.html,,HUB") + "gone.html,,hub,,\n")
    assert read_examples(folder, Options(), labels=table).is_hub.tolist() == [True, False, True]
    assert "gone.html" in caplog.text


def test_labels_match_in_any_case_and_unicode_form():
    records = [{"html": hub(), "kind": kind} for kind in ("Cat\u00e9gorie", " cate\u0301gorie", "article")]
    assert read_examples(records, Options(), hub_label=["CAT\u00c9GORIE"]).is_hub.tolist() == [
        True,
        True,
        False,
    ]


def test_labels_may_be_given_by_url_or_as_truth_values():
    records = labelled(1, 1)
    labels = {"URL": [record["url"] for record in records], "Label": [False, 1.0]}
    assert read_examples(records, Options(), labels=labels).is_hub.tolist() == [False, True]
    with pytest.raises(pagekin.UsageError, match="both hub and content"):
        read_examples(records, Options(), labels={"id": ["a", "a"], "kind": ["hub", "content"]})


@pytest.mark.parametrize(
    ("records", "keywords", "message"),
    [
        (labelled(1, 1), {"label_field": "id"}, "'hub-0-0', 'content-0-0'; --hub-label"),
        (labelled(1, 1), {"label_field": "type"}, "no record has a field 'type'"),
        (labelled(1, 1), {"hub_label": ["list"]}, "no page is labelled 'list'"),
        ([{"html": hub(), "kind": " "}], {}, "has a label"),
        (labelled(1, 1), {"folds": 1}, "folds must be"),
        (labelled(1, 1), {"seed": -1, "folds": 2}, "seed must be"),
        (labelled(1, 1), {"folds": 2, "model": "model.npz"}, "not both"),
        (labelled(2, 1), {"folds": 3}, "3 folds need 3 sites"),
        (labelled(2, 1)[1:], {"folds": 2}, "hub pages from two sites"),
    ],
)
def test_a_wrong_call(records, keywords, message, monkeypatch):
    monkeypatch.setattr(training, "require_libraries", lambda: None)
    with pytest.raises(pagekin.UsageError, match=message):
        pagekin.hubs.evaluate(records, **keywords)


def test_training_needs_both_kinds(brief_training):
    with pytest.raises(pagekin.UsageError, match="are hub; training needs both"):
        pagekin.hubs.train(labelled(1, 2)[:2])


def test_training_without_its_libraries_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "optax", None)
    with pytest.raises(pagekin.PagekinError, match=r"\.\[train\]"):
        pagekin.hubs.train(labelled(1, 1))
