"""Every release must open the first format and find the values stored there, whatever its own rules are."""

import json
from pathlib import Path

import pytest

import pagekin
from pagekin import PagekinError
from pagekin.engine.encoding.summaries import stored_bits
from pagekin.engine.encoding.versions import VERSIONS
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from tests.encoding.scanner.additions import added_to
from tests.make_fixtures import digests
from tests.store.crawls import values_of, write_lines

HERE = Path(__file__).parent
FEATURES = ("tags", "classes", "layout", "vector", "hub_counts", "tree", "tree_sizes", "html", "text")
STORE, TEMPLATES = HERE / "version_1", HERE.parent / "templates" / "version_1" / "layout"
PRODUCT = (Path(__file__).parents[2] / "examples" / "pages" / "product-1.html").read_text()
# Version 2 of layout scores this 1 against the product.
ARCHIVED = added_to(PRODUCT, "wayback")


def test_it_holds_what_was_stored():
    corpus = load_corpus(STORE, FEATURES, Options(keep="file"))
    values = values_of(Corpus(corpus.rows, {**corpus.features, **stored_bits(corpus)}))
    assert values["ids"] == ["article.html", "product-1.html", "product-2.html"]
    assert values["tags"][0][0][:2] == ["meta", "title"]
    assert digests(values) == json.loads((HERE / "version_1.json").read_text())


@pytest.mark.parametrize("options", [{}, {"measure": "blend", "threshold": 0.7}, {"threshold": "auto"}])
def test_it_clusters(options):
    result = pagekin.cluster(STORE, **options)
    assert result.labels.tolist() == [-1, 0, 0]
    assert result.templates["size"].tolist() == [2]


def test_pages_that_are_compared_with_it_are_encoded_by_its_rules(tmp_path):
    crawl = write_lines(tmp_path / "crawl.jsonl", [{"id": "archived", "html": ARCHIVED}])
    assert pagekin.matrix([PRODUCT, ARCHIVED]).iloc[0, 1] == 1
    score = pagekin.matrix([STORE, crawl]).loc["archived", "product-1.html"]
    assert score < 0.9
    assert pagekin.neighbors(STORE, query=crawl, top=1)["score"].tolist() == [score]
    assert pagekin.neighbors(crawl, query=STORE, top=1)["score"][1] == score
    newer = pagekin.encode(crawl, tmp_path / "newer")
    assert pagekin.matrix([STORE, newer]).loc["archived", "product-1.html"] == score

    pagekin.cluster(STORE, threshold=0.3).save(tmp_path / "saved")
    assert pagekin.assign(tmp_path / "saved", crawl)["score"][0] < 0.9


def test_old_templates_read_a_new_corpus_from_its_files(tmp_path):
    crawl = write_lines(tmp_path / "crawl.jsonl", [{"html": ARCHIVED}, {"html": PRODUCT}])
    expected, newer = pagekin.assign(TEMPLATES, crawl), pagekin.encode(crawl, tmp_path / "newer")
    assert expected["score"][0] < expected["score"][1]
    assert pagekin.assign(TEMPLATES, newer).equals(expected)
    write_lines(crawl, [{"html": PRODUCT}])
    with pytest.raises(PagekinError, match="holds version 2 of layout"):
        pagekin.assign(TEMPLATES, newer)


def test_a_corpus_keeps_its_rules_as_it_grows_until_it_is_replaced(tmp_path):
    first, second = (
        write_lines(tmp_path / f"{name}.jsonl", [{"id": name, "html": html}])
        for name, html in {"own": PRODUCT, "archived": ARCHIVED}.items()
    )
    store = tmp_path / "store"
    with (
        pytest.MonkeyPatch.context() as patch
    ):  # The fixture cannot grow: its files' times are not theirs now.
        patch.setitem(VERSIONS, "layout", 1)
        pagekin.encode(first, store)
    assert pagekin.encode(second, store).reused == 1
    assert pagekin.matrix(store).loc["archived", "own"] < 0.9
    assert pagekin.matrix(pagekin.encode([first, second], store, replace=True)).loc["archived", "own"] == 1
