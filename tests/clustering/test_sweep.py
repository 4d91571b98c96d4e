import io
from unittest.mock import ANY

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from pagekin import UsageError
from pagekin.cli.main import main
from pagekin.engine.api.sweep import sweep
from tests.made_pages import as_html, families
from tests.oracles import blend_matrix, dbscan
from tests.templates.crawls import CRAWL, cluster, with_classes, write_crawl


def apart(labels):
    return [label if label >= 0 else -1 - row for row, label in enumerate(labels)]


def slow_silhouette(scores, labels):
    labels, total = labels.tolist(), 0
    for row, label in enumerate(labels):
        own = [other for other, its in enumerate(labels) if its == label]
        if label >= 0 and len(own) > 1:
            a = 1 - scores[row, own[(own.index(row) + len(own) // 2) % len(own)]]
            outside = [
                o for o, its in enumerate(labels) if its != label and (its < 0 or labels.index(its) == o)
            ]
            b = 1 - max(scores[row, outside], default=0)
            total += (b - a) / max(a, b)
    return total / len(labels)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.usefixtures("either_search")
def test_each_row_is_what_dbscan_gives(tmp_path, seed):
    sequences, sets = families(seed, 90)
    truth = [str(len(sequence) // 10) for sequence in sequences]
    pages = [{"html": html, "truth": t} for html, t in zip(map(as_html, sequences, sets), truth, strict=True)]
    crawl = write_crawl(tmp_path / "c.jsonl", [*pages, "unusable"])
    table = sweep(crawl, label_field="truth", measure="blend", min_samples=3, backend="cpu")
    assert table.threshold.tolist() == [step / 20 for step in range(10, 20)]
    scores = blend_matrix(sequences, sets, 0.5)
    found = [dbscan(scores, threshold, 3) for threshold in table.threshold]
    for row, labels in zip(table.itertuples(), found, strict=True):
        assert (row.clusters, row.unclustered) == (labels.max() + 1, (labels < 0).sum())
        assert row.largest == (labels == 0).sum()
        assert row.ari == pytest.approx(adjusted_rand_score(truth, apart(labels)), abs=1e-6)
        assert row.silhouette == pytest.approx(slow_silhouette(scores, labels), abs=1e-6)
    merits = table.silhouette - 2 * (table.threshold - 0.8).abs()
    assert table.index[table.suggested].tolist() == [merits.idxmax()]


def test_auto_finds_templates_that_are_looser_than_the_default(tmp_path):
    pages = [
        with_classes(*(f"{kind}{part}" for part in range(16)), *(f"{kind}-{page}-{own}" for own in range(3)))
        for kind in "ab"
        for page in range(5)
    ]  # Two of a kind score 16 / 22.
    crawl = write_crawl(tmp_path / "c.jsonl", pages)
    table = sweep(crawl, measure="style")
    result = cluster(crawl, measure="style", threshold="auto")
    assert result.threshold == table.threshold[table.suggested].item() == 0.7
    assert result.sizes.tolist() == [5, 5]
    assert len(cluster(crawl, measure="style").sizes) == 0


def test_the_same_template_in_another_group_does_not_spoil_the_silhouette(tmp_path):
    crawl = write_crawl(tmp_path / "c.jsonl", [{"html": "<p>", "site": site} for site in "aabb"])
    assert sweep(crawl, group_by="site", thresholds=[0.8]).silhouette.tolist() == [1]


def test_pages_without_a_label_are_counted_and_not_scored(tmp_path, caplog):
    pages = [{"html": "<p>", "kind": kind} for kind in ("a", "a", None, "")] + [{"html": "<b><i>", "kind": 1}]
    table = sweep(write_crawl(tmp_path / "c.jsonl", pages), label_field="kind", thresholds=[0.9])
    assert table.ari.tolist() == [1]
    assert "leave out 2 of 5 pages" in caplog.text


def test_the_command(capsys):
    assert main(["sweep", str(CRAWL), "--label-field", "label", "--thresholds", "1,0,0.7"]) == 0
    out, err = capsys.readouterr()
    table = pd.read_csv(io.StringIO(out))
    assert table.threshold.tolist() == [0, 0.7, 1]
    assert table.clusters.tolist()[:2] == [1, 7]
    assert "Suggested threshold" in err
    assert "Best against the labels: 0.7, with an adjusted Rand index of 1.000" in err


def test_a_terminal_gets_aligned_columns(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert main(["sweep", str(CRAWL), "--thresholds", "0.7"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split() == ["0.700", "7", "2", "26", ANY, "<--"]


@pytest.mark.parametrize(
    "call",
    [
        {"thresholds": []},
        {"thresholds": [2]},
        {"thresholds": "0.5"},
        {"threshold": 0.5},
        {"labels": "absent"},
    ],
)
def test_wrong_calls(call):
    with pytest.raises(UsageError):
        sweep(CRAWL, **call)
