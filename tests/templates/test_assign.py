import csv
import io

import numpy as np
import pandas as pd
import pytest

from pagekin import PagekinError, UsageError
from pagekin.cli.main import main
from pagekin.engine.api.assign import assign
from pagekin.engine.settings.measures import MEASURES
from pagekin.engine.templates import assigning, finding, spread
from pagekin.engine.templates.saved.folder import open_templates
from tests.made_pages import as_html, families
from tests.oracles import blend_matrix
from tests.templates.crawls import CRAWL, cluster, cluster_families, example_pages, with_classes, write_crawl


@pytest.fixture
def saved(tmp_path):
    cluster(CRAWL).save(tmp_path / "saved")
    return tmp_path / "saved"


@pytest.mark.parametrize("measure", MEASURES)
def test_a_templates_own_pages_come_back_to_it(tmp_path, monkeypatch, measure):
    monkeypatch.setattr(spread, "CLOSE_EXEMPLARS", 1)  # Only what the cover needs.
    crawl = write_crawl(tmp_path / "c.jsonl", example_pages()[:30] * 2)
    result = cluster(crawl, measure=measure)
    result.save(tmp_path / "saved")
    table = assign(tmp_path / "saved", crawl, backend="cpu")
    assert len(result.sizes) > 1
    assert table[["id", "cluster", "cluster_size"]].equals(result.pages[["id", "cluster", "cluster_size"]])


@pytest.mark.parametrize("close", [1, 32])
@pytest.mark.parametrize("seed", range(3))
def test_exemplars_cover_chains(tmp_path, monkeypatch, seed, close):
    monkeypatch.setattr(spread, "CLOSE_EXEMPLARS", close)
    result, _, _ = cluster_families(tmp_path, seed, measure="blend")
    result.save(tmp_path / "saved")
    assert len(result.sizes) < len(open_templates(tmp_path / "saved").exemplars.corpus) < result.sizes.sum()
    assert assign(tmp_path / "saved", tmp_path / "old.jsonl").cluster.tolist() == result.labels.tolist()


@pytest.mark.parametrize(("measure", "weight"), [("style", 0), ("blend", 0.5), ("structure", 1)])
def test_a_new_page_gets_its_most_similar_exemplar(tmp_path, monkeypatch, measure, weight):
    monkeypatch.setattr(assigning, "LEAST_SHARD", 1)
    sequences, sets = families(5, 200)
    pages = list(map(as_html, sequences, sets))
    result = cluster(write_crawl(tmp_path / "old.jsonl", pages[:100]), measure=measure)
    result.save(tmp_path / "saved")
    stored = open_templates(tmp_path / "saved")

    def numbers(feature, needed):
        rows = range(len(stored.exemplar_clusters))
        return [
            [int(name[1:]) for name in stored.exemplars.corpus.tokens(feature).names(r)] if needed else []
            for r in rows
        ]

    every = sequences[100:] + numbers("tags", weight > 0), sets[100:] + numbers("classes", weight < 1)
    scores = blend_matrix(*every, weight)[:100, 100:]
    files = [write_crawl(tmp_path / f"new{start}.jsonl", pages[start : start + 50]) for start in (100, 150)]
    table = assign(tmp_path / "saved", files, backend="cpu")
    nearest, reaches = (
        stored.exemplar_clusters[scores.argmax(axis=1)],
        scores.max(axis=1) >= result.threshold - 1e-9,
    )
    assert 0 < reaches.sum() < 100
    assert table.score.tolist() == pytest.approx(scores.max(axis=1))
    assert table.nearest.tolist() == nearest.tolist()
    assert table.cluster.tolist() == np.where(reaches, nearest, -1).tolist()


def test_the_index_agrees_with_the_layout_scorer(tmp_path, monkeypatch):
    cluster(write_crawl(tmp_path / "c.jsonl", example_pages()[:20])).save(tmp_path / "saved")
    indexed = assign(tmp_path / "saved", CRAWL)
    monkeypatch.setattr(finding, "SET_OF_MEASURE", {})
    assert indexed.score.nunique() > 5
    assert indexed.equals(assign(tmp_path / "saved", CRAWL, backend="cpu"))


@pytest.mark.parametrize("options", [{"measure": "style"}, {"measure": "blend", "weight": 0.0}])
def test_a_class_that_only_one_saved_page_had_still_counts(tmp_path, options):
    old = [with_classes(*range(8), "lone"), with_classes(*range(8))]
    cluster(write_crawl(tmp_path / "old.jsonl", old), **options).save(tmp_path / "saved")
    new = write_crawl(tmp_path / "new.jsonl", [with_classes(*range(8), "lone", "new"), with_classes("new")])
    for threshold, labels in (None, [0, -1]), (0.9, [0, -1]), (0.91, [-1, -1]), (0, [0, 0]):
        table = assign(tmp_path / "saved", new, threshold=threshold)
        assert (table.score.tolist(), table.cluster.tolist()) == ([0.9, 0], labels)


@pytest.mark.parametrize("measure", ["layout", "blend"])
def test_pages_stay_in_their_group(tmp_path, measure):
    def crawl(name, hosts):
        pages = [{"html": "<p>" if host != "!" else "", "url": f"https://{host}.example/"} for host in hosts]
        return write_crawl(tmp_path / name, pages)

    cluster(crawl("old.jsonl", "abbab"), group_by="host", measure=measure).save(tmp_path / "saved")
    table = assign(tmp_path / "saved", crawl("new.jsonl", "a!cb"))
    assert table.cluster.tolist() == table.nearest.tolist() == [1, -1, -1, 0]
    assert table.score.isna().tolist() == [False, True, True, False]
    assert table.role.tolist() == ["member", "singleton", "singleton", "member"]
    assert (table.status == "ok").tolist() == [True, False, True, True]


@pytest.mark.parametrize("measure", ["layout", "blend"])
def test_with_no_templates_nothing_is_assigned(tmp_path, measure):
    cluster(write_crawl(tmp_path / "c.jsonl", ["<p>"]), measure=measure).save(tmp_path / "saved")
    assert set(assign(tmp_path / "saved", CRAWL).cluster) == {-1}


@pytest.mark.parametrize("measure", ["layout", "blend"])
def test_a_stored_corpus_is_an_input(tmp_path, measure):
    cluster(CRAWL, measure=measure).save(tmp_path / "saved")
    assert main(["encode", str(CRAWL), "-o", str(tmp_path / "corpus")]) == 0
    assert assign(tmp_path / "saved", tmp_path / "corpus").equals(assign(tmp_path / "saved", CRAWL))


def test_the_command(saved, tmp_path, capsys):
    before = {path: path.read_bytes() for path in saved.iterdir()}
    assert main(["assign", str(saved), str(CRAWL), "--keep", "label"]) == 0
    out, err = capsys.readouterr()
    rows = list(csv.DictReader(io.StringIO(out)))
    assert ",".join(rows[0]) == "id,url,cluster,cluster_size,role,status,label,nearest,score,name"
    assert {row["cluster"] for row in rows if row["label"] == "shop-product"} == {"0"}
    assert "98 of 100 pages assigned" in err
    assert before == {path: path.read_bytes() for path in saved.iterdir()}


def test_a_kept_field_may_change_type_in_parquet(saved, tmp_path):
    files = [write_crawl(tmp_path / f"{n}.jsonl", [{"html": "<p>" * 50_000, "n": n}]) for n in (1, "two")]
    assert (
        main(["assign", str(saved), *map(str, files), "--keep", "n", "-o", str(tmp_path / "o.parquet")]) == 0
    )
    assert pd.read_parquet(tmp_path / "o.parquet").n.tolist() == ["1", "two"]


def test_wrong_calls(saved, tmp_path):
    with pytest.raises(UsageError, match="unknown option 'measure'"):
        assign(saved, CRAWL, measure="blend")
    with pytest.raises(UsageError, match="auto"):
        assign(saved, CRAWL, threshold="auto")
    with pytest.raises(PagekinError, match="no usable pages"):
        assign(saved, write_crawl(tmp_path / "c.jsonl", ["just text"]))
    assert main(["assign", str(saved), str(tmp_path / "c.jsonl"), "-o", str(tmp_path / "o.csv")]) == 1
    assert not (tmp_path / "o.csv").exists()
