from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from pagekin import UsageError
from pagekin.cli.main import main
from pagekin.engine.settings.measures import MEASURES
from pagekin.engine.templates import representatives
from tests.made_pages import as_html
from tests.oracles import blend_matrix
from tests.templates.crawls import CRAWL, cluster, cluster_families, example_pages, with_classes, write_crawl


def test_pages_has_a_row_for_every_input_page(tmp_path):
    pages = [
        {"html": with_classes(*range(9)), "url": "https://a.example/1", "cluster": "theirs"},
        {"html": "no tag at all"},
        {"html": with_classes(*range(10))},
        {"html": with_classes(77)},
    ]
    result = cluster(write_crawl(tmp_path / "c.jsonl", pages), measure="style", keep=["cluster", "url"])
    table = result.pages
    assert list(table) == ["id", "url", "cluster", "cluster_size", "role", "status", "input_cluster"]
    assert table.cluster.tolist() == [0, -1, 0, -1]
    assert table.cluster_size.tolist() == [2, 1, 2, 1]
    assert table.role.tolist() == ["member", "singleton", "representative", "singleton"]
    assert (table.status == "ok").tolist() == [True, False, True, True]
    assert table.input_cluster[0] == "theirs"
    assert repr(result) == "<Clustering: 4 pages, 1 template, 1 unclustered, 1 unusable>"


@pytest.mark.parametrize("seed", range(4))
def test_a_representative_covers_the_others_best(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(representatives, "_PAGES_A_THREAD", 10)
    result, _, sets = cluster_families(tmp_path, seed, measure="style", threshold=0.7, jobs=1 + seed)
    assert len(result.sizes) > 3
    for number, chosen in enumerate(result.representatives):
        members = {row: set(sets[row]) for row in np.flatnonzero(result.labels == number)}
        covers = {
            row: sum(Fraction(len(own & other), len(other)) for other in members.values() if other)
            for row, own in members.items()
        }
        assert chosen == min(members, key=lambda row: (-covers[row], len(members[row]), row))


def test_a_sequence_is_covered_by_its_pairs_of_tags(tmp_path):
    frame = list(range(10, 50))
    ends = [[1, 2], [2, 1, 4, 3], [1, 2, 3, 4], [1, 2, 3]]
    crawl = write_crawl(tmp_path / "c.jsonl", [as_html(frame + end, []) for end in ends])
    assert cluster(crawl, measure="structure").representatives.tolist() == [2]


@pytest.mark.parametrize("measure", MEASURES)
def test_every_measure_is_described_and_sampled(tmp_path, measure):
    result = cluster(write_crawl(tmp_path / "c.jsonl", example_pages()[:12] * 2), measure=measure)
    numbers = list(range(len(result.sizes)))
    assert len(numbers) > 1
    assert result.labels[result.representatives].tolist() == numbers
    assert result.templates.cohesion.between(0.3, 1).all()
    assert result.sample(2).cluster.tolist() == sorted(numbers * 2)


def test_no_templates_is_an_empty_result(tmp_path):
    result = cluster(write_crawl(tmp_path / "c.jsonl", ["<p>", "<table><tr><td><b class=x>"]))
    assert len(result.representatives) == len(result.templates) == len(result.sample(3)) == 0
    assert "url_patterns" in result.templates


def test_each_sampled_page_is_the_least_like_those_before(tmp_path):
    result, sequences, sets = cluster_families(tmp_path, 1, measure="blend")
    scores, sample = blend_matrix(sequences, sets, 0.5), result.sample(4)
    assert sample.index.is_unique
    assert sample.groupby("cluster").size().tolist() == np.minimum(result.sizes, 4).tolist()
    for number, picked in sample.groupby("cluster"):
        rows, members = picked.index.tolist(), np.flatnonzero(result.labels == number)
        assert rows[0] == result.representatives[number]
        for count in range(1, len(rows)):
            closeness = scores[:, rows[:count]].max(axis=1)
            assert closeness[rows[count]] == pytest.approx(closeness[members].min())


def test_a_sample_of_equal_pages_is_spread_over_the_crawl(tmp_path):
    result = cluster(write_crawl(tmp_path / "c.jsonl", ["<p>same</p>"] * 10))
    assert result.sample(4).index.tolist() == [0, 3, 6, 9]
    assert result.sample(10**30).index.tolist() == list(range(10))


def test_a_sample_is_the_same_on_each_run():
    assert cluster(CRAWL, jobs=1).sample(3).equals(cluster(CRAWL, jobs=3).sample(3))


@pytest.mark.parametrize("size", [0, -1, 1.5, "3", None])
def test_a_sample_needs_a_count(size):
    with pytest.raises(UsageError, match="sample"):
        cluster(CRAWL).sample(size)


def test_the_command_writes_all_that_is_asked_for(tmp_path):
    names = {"-o": "sample.csv", "--templates": "templates.parquet", "--save": "saved", "--report": "r.html"}
    flags = [word for flag, name in names.items() for word in (flag, str(tmp_path / name))]
    assert main(["cluster", str(CRAWL), "--backend", "cpu", "--sample", "2", *flags]) == 0
    result = cluster(CRAWL)
    assert pd.read_csv(tmp_path / "sample.csv").id.tolist() == result.sample(2).id.tolist()
    assert list(map(list, pd.read_parquet(tmp_path / "templates.parquet").classes)) == list(
        result.templates.classes
    )
    assert {path.name for path in tmp_path.iterdir()} == set(names.values())
