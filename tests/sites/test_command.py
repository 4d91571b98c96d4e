import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest

from pagekin import sites
from pagekin.cli.main import main
from pagekin.engine.settings.errors import PagekinError, UsageError
from tests.sites.made_sites import NAMES, crawl, on_a_line, site


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pages = [*crawl(), {"url": "http://dead.test/", "html": ""}]
    (tmp_path / "crawl.jsonl").write_text("\n".join(map(json.dumps, pages)))

    def run(words, status=0):
        assert main(["sites", *words.split()]) == status
        out, err = capsys.readouterr()
        return list(csv.reader(io.StringIO(out))), err

    return run


def texts_in(path):
    return [node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_the_matrix_has_hosts_as_its_header_and_first_column(run):
    (header, *rows), err = run("matrix crawl.jsonl --pages 4")
    assert header == ["site", *NAMES]
    assert [row[0] for row in rows] == NAMES
    apart = np.array([row[1:] for row in rows], float)
    assert (apart == apart.T).all()
    assert apart.diagonal().max() < 0.05 < apart[0, 1] < 0.6 < 0.9 < apart[:3, 3:].min()
    assert "dead.test cannot be used: no usable page" in err
    assert "6 of 6 sites have fewer than 4 pages" in err


def test_text_leaves_the_theme_out(run):
    assert float(run("matrix crawl.jsonl --as text")[0][1][2]) > 0.9


def test_a_saved_matrix_gives_what_the_pages_give(run):
    run("matrix crawl.jsonl -o m.csv")
    for words in ("cluster {}", "cluster {} --clusters 2 --linkage complete"):
        rows = run(words.format("crawl.jsonl"))[0]
        assert [row[1] for row in rows[1:]] == ["0", "0", "0", "1", "1", "1", "-1"]
        assert run(words.format("m.csv"))[0] == rows[:-1]
    words = "screen {} --target a1.test a2.test --unlike b1.test --unlike b2.test"
    rows, err = run(words.format("crawl.jsonl"))
    assert [row[:2] for row in rows[1:]] == [
        ["a3.test", "similar"],
        ["b3.test", "dissimilar"],
        ["dead.test", ""],
    ]
    assert "Similar: 1 of 2 candidates; 1 more could not be used" in err
    assert run(words.format("m.csv"))[0] == rows[:-1]
    assert "the input is a matrix" in run("cluster m.csv --as text", 2)[1]


def test_depth_writes_the_series_its_plot_and_the_check(run, tmp_path):
    rows, err = run("depth crawl.jsonl --plot depth.svg --check check.jsonl")
    assert rows[0] == ["site", "pages", "added", "distance", "novelty", "spike"]
    assert len(rows) == 1 + 2 * len(NAMES)
    assert set(NAMES) <= set(texts_in("depth.svg"))
    assert "depth.svg" not in err
    checks = [json.loads(line)["property"] for line in (tmp_path / "check.jsonl").read_text().splitlines()]
    assert checks == ["idempotence", "monotonicity", "symmetry", "distributivity"]
    assert all(name in err for name in checks)


def test_names_stay_text_in_the_dendrogram(tmp_path, caplog):
    matrix = on_a_line(**{r"$\bad$": 0, "<script>&": 0.1, "bell\x07": 0.8, "网站": 0.9})
    sites.cluster(matrix, clusters=2, plot=tmp_path / "tree.svg")
    labels = [text for text in texts_in(tmp_path / "tree.svg") if text.endswith(")")]
    assert sorted(labels) == [r"$\bad$  (0)", "<script>&  (0)", r"bell\x07  (1)", "网站  (1)"]
    assert not caplog.text
    sites.cluster(matrix, plot=tmp_path / "tree.PNG")
    assert (tmp_path / "tree.PNG").read_bytes().startswith(b"\x89PNG")
    assert "the font lacks some letters" in caplog.text


def test_one_site_is_one_cluster(tmp_path):
    assert list(sites.cluster(site("a.test"), plot=tmp_path / "tree.pdf")["cluster"]) == [0]
    assert (tmp_path / "tree.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("matrix crawl.jsonl --pages 0", "pages must be"),
        ("matrix crawl.jsonl -o m.doc", "must end in"),
        ("matrix crawl.jsonl --group-by shop", "no record has a field 'shop'"),
        ("cluster crawl.jsonl --clusters 7", "only 6 usable sites"),
        ("cluster crawl.jsonl --clusters 2 --threshold 0.5", "not both"),
        ("cluster crawl.jsonl --plot tree.gif", "must end in"),
        ("cluster missing.csv", "missing.csv"),
        ("screen crawl.jsonl --target a1.test", "--unlike"),
        ("depth crawl.jsonl --pages 1", "at least 2"),
    ],
)
def test_wrong_calls(run, words, message):
    assert message in run(words, 2)[1]


def test_python_refuses_other_options_and_a_matrix_too_large():
    with pytest.raises(UsageError, match="unknown option 'measure'"):
        sites.matrix(crawl(), measure="tree")
    with pytest.raises(PagekinError, match="the matrix of 50 sites"):
        sites.matrix([{"url": f"http://s{i}.test/", "html": "<p>"} for i in range(50)], memory="10K")
