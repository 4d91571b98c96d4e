"""Every release must open the first format and find the values stored there, whatever its own rules are."""

import json

import pytest

import pagekin
from pagekin.engine.encoding.versions import VERSIONS
from tests.store.crawls import loaded
from tests.store.make_fixture import HERE, digests

FEATURES = ("tags", "classes", "layout", "vector", "hub_counts", "tree", "tree_sizes", "html", "text")


@pytest.fixture
def store(monkeypatch):
    for name in FEATURES:
        monkeypatch.setitem(VERSIONS, name, 1)
    return HERE / "version_1"


def test_it_holds_what_was_stored(store):
    values = loaded(store, FEATURES, keep="file")
    assert values["ids"] == ["article.html", "product-1.html", "product-2.html"]
    assert values["tags"][0][0][:2] == ["meta", "title"]
    assert digests(values) == json.loads((HERE / "version_1.json").read_text())


def test_it_clusters(store):
    assert pagekin.cluster(store, measure="blend", threshold=0.7).labels.tolist() == [-1, 0, 0]
