import json
import math
import pickle
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

from pagekin import PagekinError, UsageError, urls
from pagekin.engine.urls.model import Packed, features_of
from pagekin.engine.urls.settings import Settings
from pagekin.engine.urls.text import UrlText, url_text
from pagekin.kernels import ngrams
from tests.urls.made_urls import labelled

METHODS = ["linear", "ngram"]
SCORES_IN_1_0_0 = {"linear": [0.6971, 0.953, 0.8359], "ngram": [0.8088, 0.9675, 0.4359]}


def paper_scores(training, host, path, n, weight):
    """The n-gram model as its definition reads."""
    alphabet = len({char for fields, _ in training for char in "".join(fields)})
    scores = []
    for wanted in sorted({label for _, label in training}):
        counts = Counter()
        for fields, label in training:
            for text, worth in zip(fields, (1, weight), strict=True):
                for size in (n, n - 1) if label == wanted else ():
                    for start in range(len(text) - size + 1):
                        counts[text[start : start + size]] += worth
        scores.append(
            sum(
                worth * math.log((counts[text[i : i + n]] + 1) / (counts[text[i : i + n - 1]] + alphabet))
                for text, worth in ((host, 1), (path, weight))
                for i in range(len(text) - n + 1)
            )
        )
    return np.array(scores)


@pytest.mark.parametrize(("n", "weight"), [(4, 1.5), (1, 1), (2, 0), (6, 3)])
def test_ngram_scores_are_the_definitions(n, weight):
    rng = random.Random(n)

    def fields():
        return "".join(rng.choices("ab1", k=4)) + ".org", "/" + "".join(
            rng.choices("ab/é2", k=rng.randrange(12))
        )

    training = [(fields(), "xyz"[row % 3]) for row in range(60)]
    rows = [("".join(parts) + "?ignored=1", label) for parts, label in training]
    model = urls.train(rows, method="ngram", n=n, path_weight=weight).model_
    for host, path in (fields() for _ in range(20)):
        ours, theirs = model.sums([url_text(host + path)])[0], paper_scores(training, host, path, n, weight)
        assert ours - ours[0] == pytest.approx(theirs - theirs[0], abs=1e-4)


@pytest.mark.parametrize("path", ["/", "//", "/" * 300, "/a" * 200, "/" + "a" * 300])
@pytest.mark.parametrize("query", ["", "a", "&" * 300])
def test_features_fit_the_room_made_for_them(path, query):
    url = UrlText("a", path, query)
    count = features_of(Packed.of([url]), Settings()).offsets[-1]
    assert 0 < count <= ngrams.MOST_A_CHARACTER * len("".join(url)) + ngrams.MOST_BESIDES


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("classes", [("article", "product"), ("article", "product", "profile")])
def test_paths_carry_over_to_a_new_site(method, classes):
    model = urls.train([row for row in labelled() if row[1] in classes], method=method)
    fresh = [
        (url.replace("site", "other"), label) for url, label in labelled(1500, seed=1) if label in classes
    ]
    result = urls.classify(model, [url for url, _ in fresh], jobs=2)
    right = model.predict([url for url, _ in fresh]) == [label for _, label in fresh]
    assert right.mean() > (0.99 if method == "linear" else 0.8)
    assert (result["status"][right] == "unknown").mean() < (0.02 if method == "linear" else 0.1)
    assert result.equals(urls.classify(model, [url for url, _ in fresh], jobs=1))


@pytest.mark.parametrize("method", METHODS)
def test_a_url_unlike_any_that_was_learned_is_unknown(tmp_path, method):
    # To a language model, a profile's random name is as strange as any other path.
    known, fresh = (
        [row for row in labelled(300, seed) if method == "linear" or row[1] != "profile"] for seed in (0, 1)
    )
    urls.train(known, method=method, output=tmp_path / "model")
    odd = ["site1.example/feed.xml", "elsewhere.org/robots.txt"]
    result = urls.classify(tmp_path / "model", odd + [url for url, _ in fresh])
    assert result["label"][:2].tolist() == result["status"][:2].tolist() == ["unknown"] * 2
    assert result["score"][:2].isna().all() and (result["status"][2:] == "ok").mean() > 0.97
    scored = urls.evaluate([*known[:3], (odd[0], "article")], model=tmp_path / "model")
    assert (scored.unknown, scored.accuracy) == (1, 0.75)


@pytest.mark.parametrize("names", [[0, 1, 2], [0.5, 1.0, 2.5], ["0", "1", "2"], ["007", "1", "2"]])
def test_labels_keep_their_type(tmp_path, names):
    frame = pd.DataFrame({"url": [url for url, _ in labelled()], "label": names * 30})
    assert urls.classify(urls.train(frame), frame)["label"].equals(frame["label"])


def test_clusters_stay_numbers_through_csv_beside_an_unknown_url(tmp_path):
    frame = pd.DataFrame({"url": [url for url, _ in labelled()], "label": [0, 1, 2] * 30})
    frame.to_csv(tmp_path / "clusters.csv")
    model, asked = urls.train(tmp_path / "clusters.csv"), [*frame["url"][:3], "site1.example/feed.xml"]
    urls.classify(model, asked, output=tmp_path / "out.csv")
    for table in (urls.classify(model, asked), pd.read_csv(tmp_path / "out.csv")):
        assert table["label"][:3].tolist() == [0, 1, 2] and pd.isna(table["label"][3])


def test_the_value_of_a_query_parameter_counts():
    rows = [(f"a.org/view?cat={cat}&id={row}", cat) for row in range(20) for cat in ("12", "34")]
    assert list(urls.train(rows).predict(["a.org/view?cat=34&id=99", "a.org/view?cat=12&id=99"])) == [
        "34",
        "12",
    ]


@pytest.mark.parametrize("method", METHODS)
def test_how_a_url_is_typed_changes_nothing(method):
    model = urls.train([*labelled(), ("bücher.example/~café/", "profile")], method=method)
    typed = [
        "bücher.example/~café/",
        " HTTPS://WWW.BÜCHER.EXAMPLE:443/~CAFÉ/#top",
        "xn--bcher-kva.example/%7Ecaf%C3%A9/",
    ]
    assert len(np.unique(model.predict_proba(typed), axis=0)) == 1


@pytest.mark.parametrize("method", METHODS)
def test_scores_are_modest_when_labels_are_random(method):
    rng = random.Random(0)
    model = urls.train([(url, rng.choice("ab")) for url, _ in labelled(600)], method=method)
    assert urls.classify(model, [url for url, _ in labelled(seed=1)])["score"].mean() < 0.62


def test_the_estimator_works_in_scikit_learn():
    X, y = zip(*((url, len(label) + ord(label[3])) for url, label in labelled()), strict=True)
    search = GridSearchCV(urls.UrlClassifier(), {"method": METHODS}, cv=2, error_score="raise").fit(X, y)
    assert search.best_score_ > 0.9
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert best.predict(X).tolist() == list(y)
    assert best.predict_proba(X).sum(axis=1) == pytest.approx(1)
    with pytest.raises(NotFittedError):
        clone(best).predict(X)
    with pytest.raises(UsageError, match="entry 1 is not a URL"):
        best.predict(["a.org", "n/a"])


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_is_the_same_model(tmp_path, method):
    model, fresh = (
        urls.train(labelled(), method=method, output=tmp_path / "a"),
        [u for u, _ in labelled(seed=1)],
    )
    assert (urls.UrlClassifier.load(tmp_path / "a").predict_proba(fresh) == model.predict_proba(fresh)).all()
    urls.train(labelled(), method=method, output=tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("method", METHODS)
def test_a_version_1_file_still_means_what_it_did(method):
    """The fixtures are `urls.train(labelled(6), method=method)`. A changed feature key fails here."""
    stored = urls.UrlClassifier.load(Path(__file__).with_name(f"{method}-1.model"))
    fresh = [url for url, _ in labelled(seed=1)]
    assert set(stored.model_.keys) == set(urls.train(labelled(6), method=method).model_.keys)
    assert stored.predict_proba(fresh[:3]).max(axis=1) == pytest.approx(SCORES_IN_1_0_0[method], abs=1e-4)
    assert set(urls.classify(stored, [*fresh, "other.org/feed.xml"])["status"]) == {"ok"}


def test_damaged_and_newer_files(tmp_path):
    path = tmp_path / "model.npz"
    urls.train(labelled(6), output=path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    newer = json.dumps({**json.loads(arrays["header"].tobytes()), "version": 99}).encode()
    changes = [
        ({"header": np.frombuffer(newer, np.uint8)}, "upgrade"),
        ({"weights": arrays["weights"][:-1]}, "damaged"),
        ({"keys": np.array([object()])}, "damaged"),
    ]
    for change, message in changes:
        np.savez(path, **{**arrays, **change})
        with pytest.raises(PagekinError, match=message):
            urls.classify(path, ["a.org"])
    for content in (whole[:200], whole[:900] + b"????" + whole[904:]):
        path.write_bytes(content)
        with pytest.raises(PagekinError, match="damaged"):
            urls.classify(path, ["a.org"])
