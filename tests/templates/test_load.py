import gzip
import pickle
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import pagekin
from pagekin import UsageError
from pagekin.engine.settings.measures import MEASURES
from tests.templates.crawls import CRAWL, EXAMPLES, cluster
from tests.templates.weeks import FIRST, SECOND, save, without

ODD = ["", " \n", "just text", str(CRAWL), "<p>", "<p>\ud800", b"\0\1\2\3", None, "<p>Я".encode("utf-16")]


def agree(templates, table, pages):
    for page, row in zip(pages, table.itertuples(), strict=True):
        score, name = (None if pd.isna(value) else value for value in (row.score, row.name))
        assert templates.match(page["html"], page.get("url")) == (row.cluster, name, score, row.status)


@pytest.mark.parametrize(
    "options", [{}, {"group_by": "site"}, *({"measure": name} for name in MEASURES)], ids=str
)
def test_match_agrees_with_assign(tmp_path, options):
    save(tmp_path, without("forum-board", FIRST), **options)
    pagekin.templates.name(tmp_path, 0, "largest")
    pages = SECOND[:: 5 if "measure" in options else 1]
    pages = pages + [{"html": html, "url": "https://shop.example/"} for html in ODD]
    table = pagekin.assign(tmp_path, pages, backend="cpu")
    assert "largest" in set(table.name)
    agree(pagekin.load(tmp_path), table, pages)


@pytest.mark.parametrize("measure", ["layout", "blend", "tree", "vector", "ncd"])
def test_version_1_matches_and_pickles(measure):
    folder = Path(__file__).parent / "version_1" / measure
    pages = [{"html": path.read_bytes()} for path in sorted((EXAMPLES / "pages").iterdir())]
    agree(
        pickle.loads(pickle.dumps(pagekin.load(folder))), pagekin.assign(folder, pages, backend="cpu"), pages
    )


def test_what_is_not_markup_gets_a_status():
    templates = cluster(FIRST).matcher()
    statuses = {
        "": "empty",
        "words": "no_tags",
        str(CRAWL): "no_tags",
        gzip.compress(b"<p>", mtime=0): "binary",
    }
    for body, status in statuses.items():
        assert templates.match(body) == (-1, None, None, status)
    with pytest.raises(UsageError, match="markup"):
        templates.match(CRAWL)


def test_groups():
    page = SECOND[0]
    by_host, by_label = (cluster(FIRST, group_by=field).matcher() for field in ("host", "label"))
    assert by_host.match(page["html"]) == (-1, None, None, "no_url")
    assert by_host.match(page["html"], "https://other.example/") == (-1, None, None, "ok")
    assert by_label.match(page["html"], page["url"]).status == "no_group"
    assert by_label.match(page["html"], group=page["label"]).cluster >= 0


@pytest.mark.parametrize("options", [{}, {"measure": "blend"}], ids=str)
def test_threads_pickles_and_clusterings_give_the_same(tmp_path, options):
    (result := cluster(FIRST, **options)).save(tmp_path / "saved")
    loaded, pages = pagekin.load(tmp_path / "saved"), [page["html"] for page in SECOND]
    shutil.rmtree(tmp_path / "saved")
    expected = list(map(loaded.match, pages))
    assert len({match.cluster for match in expected}) > 5
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(loaded.match, pages * 4)) == expected * 4
    for other in (pickle.loads(pickle.dumps(loaded)), pagekin.load(result), result.matcher()):
        assert list(map(other.match, pages)) == expected


def test_the_estimator_predicts_before_and_after_a_pickle():
    fitted, new = pagekin.TemplateClusterer(backend="cpu").fit(FIRST), pd.DataFrame(SECOND)
    ids = {page["label"]: label for page, label in zip(FIRST, fitted.labels_, strict=True)}
    for estimator in (fitted, pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(fitted))))):
        assert estimator.predict(new).tolist() == new.label.map(ids).tolist()
        assert estimator.predict([""]).tolist() == [-1]
    assert set(fitted.fit(FIRST[:4]).predict(new)) == {0, -1}
    with pytest.raises(NotFittedError):
        clone(fitted).predict(new)
    cut = pagekin.TemplateClusterer(algorithm="hierarchical", clusters=3, backend="cpu").fit(FIRST)
    with pytest.raises(UsageError, match="need a threshold"):
        pickle.loads(pickle.dumps(cut)).predict(new)


@pytest.mark.parametrize("options", [{}, {"measure": "style"}], ids=str)
def test_no_page_leaves_a_trace_in_the_next_ones_match(tmp_path, monkeypatch, options):
    monkeypatch.setattr("pagekin.engine.encoding.scanner.single.ENTRIES", 256)  # So that some do not fit.
    dice = random.Random(0)
    tags = [
        "<div>",
        "<svg>",
        "<p>",
        "</div>",
        "<table>",
        "<script src=a.js></script>",
        "<template id=B:0>",
        "é",
    ]
    soups = [
        "".join(dice.choice([*tags, f"<b class=c{'x' * dice.randrange(size)}>"]) for _ in range(size))
        for size in dice.choices([2, 30, 3000], k=len(SECOND))
    ]
    pages = [
        {"html": html} for soup, page in zip(soups, SECOND, strict=True) for html in (soup, page["html"])
    ]
    cluster(FIRST + soups[:20] * 2, **options).save(tmp_path)
    agree(pagekin.load(tmp_path), pagekin.assign(tmp_path, pages, backend="cpu"), pages)
