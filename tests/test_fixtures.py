"""What 2.0.0 stores must open in every later release, and mean the same. No fixture is made again."""

import json
import pickle
import shutil

import pytest

import pagekin
from tests.extraction import sites
from tests.hubs.test_surroundings import site
from tests.make_fixtures import HERE, MAKERS, digests
from tests.store.crawls import loaded
from tests.urls.made_urls import labelled

CORPUS, RULES = HERE / "store" / "version_1_layout_2", HERE / "extraction" / "version_1"


def test_each_format_has_a_fixture_of_its_present_version():
    assert [name for name in MAKERS if not (HERE / name).exists()] == [], "python -m tests.make_fixtures"


def test_a_corpus_with_version_2_of_layout():
    features = json.loads((CORPUS / "pagekin-corpus.json").read_text())["recipe"]["features"]
    assert features["layout"] == 2 and {"salience", "title", "signs", "pieces"} < set(features)
    values = loaded(CORPUS, list(features), keep="file")
    assert digests(values) == json.loads(CORPUS.with_suffix(".json").read_text())
    assert pagekin.cluster(CORPUS).labels.tolist() == [-1, 0, 0]


def test_a_corpus_with_marks():
    corpus = CORPUS.with_name("marks_1")
    features = json.loads((corpus / "pagekin-corpus.json").read_text())["recipe"]["features"]
    assert features["marks"] == 1
    assert digests(loaded(corpus, list(features), keep="file")) == json.loads(
        corpus.with_suffix(".json").read_text()
    )


@pytest.mark.parametrize("version", [2, 3])
def test_a_saved_merge_is_undone(tmp_path, version):
    folder = shutil.copytree(HERE / "templates" / f"version_{version}_merged", tmp_path / "saved")
    pages = sites.records([sites.article(5), sites.thread(5)])
    assert pagekin.assign(folder, pages)["name"].tolist() == ["article", "article"]
    pagekin.templates.split(folder, 0)
    assert pagekin.assign(folder, pages)["name"].tolist() == ["article", "thread"]


def test_rules_of_main_text():
    for page in (sites.article(20), sites.thread(21)):
        found = pagekin.load(RULES / "text").extract(page["html"])
        assert (found["title"], found["text"], found["method"]) == (page["title"], page["text"], "template")


def test_rules_of_fields_and_records():
    found = pagekin.load(RULES / "fields").extract((page := sites.product(22))["html"])
    assert {name: found[name] for name in page["values"]} == page["values"]
    found = pagekin.load(RULES / "records").extract((page := sites.listing(30))["html"])
    assert [(record["caption"], record["cost"]) for record in found["records"]] == page["items"]


@pytest.mark.parametrize("method", ["types", "layout"])
def test_rules_of_version_1_in_a_merged_template(tmp_path, method):
    """Release 2.0.0 saved articles and threads, merged the first into the second, and pickled them."""
    folder = shutil.copytree(RULES.with_name("version_1_merged") / method, tmp_path / "saved")
    pages = [sites.article(20), sites.thread(21)]
    pages[1]["html"] += '<div class="k5">What the rule of articles would take</div>'

    def extracted(templates):
        return [
            (row["cluster"], row["text"]) for row in map(templates.extract, (page["html"] for page in pages))
        ]

    with open(RULES.with_name("version_1_merged") / f"{method}.pickle", "rb") as file:
        for templates in (pickle.load(file), pagekin.load(folder)):
            assert extracted(templates) == [(1, page["text"]) for page in pages]
    assert pagekin.templates.split(folder, 1) == [1, 2]
    assert extracted(pagekin.load(folder)) == [(2, pages[0]["text"]), (1, pages[1]["text"])]


def test_rules_of_version_2():
    templates = pagekin.load(HERE / "extraction" / "version_2")
    article, product, listing = sites.article(20), sites.product(22), sites.listing(30)
    assert templates.extract(article["html"])["text"] == article["text"]
    assert templates.extract(product["html"], kind="fields").items() >= product["values"].items()
    records = templates.extract(listing["html"], kind="auto")["records"]
    assert [(record["caption"], record["cost"]) for record in records] == listing["items"]


def test_evidence_of_version_1_is_still_known_by_the_pages_of_its_templates():
    templates = pagekin.load(HERE / "extraction" / "evidence_1")
    for page in (sites.article(20), sites.thread(21)):
        found = templates.extract(page["html"])
        assert (found["method"], found["text"]) == ("template", page["text"])


@pytest.mark.parametrize(("version", "hub", "alone"), [(2, 0.997527, 0.929098), (3, 0.995344, 0.794053)])
def test_a_hub_model_of_a_later_version(version, hub, alone):
    model = HERE / "hubs" / f"model-v{version}.npz"
    in_site = pagekin.hubs.detect(site(), model=model)["score"].tolist()
    assert in_site == pytest.approx([0] * 8 + [hub] * 5, abs=1e-5)
    assert pagekin.hubs.detect(site()[:1], model=model)["score"][0] == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize(
    ("method", "scores"), [("linear", [0.9288, 0.9535, 0.9976]), ("ngram", [0.8655, 0.9482, 0.9817])]
)
def test_a_url_model_of_version_2(method, scores):
    """The third URL is on a host that it never saw, and the last is unlike any."""
    urls = [url for url, _ in labelled(2, seed=1)] + [
        "other.example/news/2020/a-b.html",
        "other.org/feed.xml",
    ]
    table = pagekin.urls.classify(HERE / "urls" / f"{method}-2.model", urls)
    assert table["label"].tolist() == ["article", "product", "article", "unknown"]
    assert table["score"][:3].tolist() == pytest.approx(scores, abs=1e-4)
