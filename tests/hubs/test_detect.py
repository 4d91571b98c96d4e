import csv
import io
import itertools
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.hubs import network
from pagekin.engine.hubs.model import SHIPPED, load_model
from tests.hubs.pages import ITEMS, MENUS, article, hub

BOTH = (False, True)
FIRST_VERSION = Path(__file__).with_name("model-v1.npz")


@pytest.fixture
def crawl(tmp_path):
    records = [
        {"id": "story", "url": "https://a.example/story", "html": article()},
        {"id": "cards", "url": "https://a.example/cards", "html": hub(item="cards")},
        {"id": "empty", "url": "https://a.example/empty", "html": ""},
        {"id": "list", "url": "https://a.example/new\nline", "html": hub()},
        {"id": "again", "url": "https://a.example/cards", "html": hub(item="cards")},
        {"id": "nameless", "url": None, "html": hub(item="headings")},
    ]
    path = tmp_path / "crawl.jsonl"
    path.write_text("".join(json.dumps({**record, "kind": "given"}) + "\n" for record in records))
    return path


def test_headline_links_are_a_hub_and_paragraphs_are_content():
    hubs = [hub(seed, *dress) for seed, dress in enumerate(itertools.product(ITEMS, MENUS, BOTH, BOTH))]
    dresses = itertools.product(MENUS, BOTH, BOTH, (40, 70, 150))
    articles = [article(seed, *dress) for seed, dress in enumerate(dresses)]
    apart = [{"url": f"https://s{n}.example/", "html": page} for n, page in enumerate(hubs + articles)]
    assert pagekin.hubs.detect(apart)["kind"].tolist() == ["hub"] * len(hubs) + ["content"] * len(articles)


def test_a_page_with_no_links_is_no_hub():
    table = pagekin.hubs.detect(["<h1>Hello</h1>", "<div id=app></div>"])
    assert table[["kind", "score"]].to_numpy().tolist() == [["content", 0.0]] * 2


def test_a_score_ignores_scripts_body_classes_and_other_sites():
    page = hub()
    dressed = page.replace("<body>", '<body class="single single-post has-sidebar"><script>f("<p>")</script>')
    scores = pagekin.hubs.detect([page, *map(article, range(40)), dressed], jobs=3)["score"]
    assert scores.iloc[0] == scores.iloc[-1] == pagekin.hubs.detect([page])["score"][0]


def test_every_page_has_a_row(crawl, capsys):
    assert main(["hubs", "detect", str(crawl), "--keep", "kind"]) == 0
    out, err = capsys.readouterr()
    rows = list(csv.DictReader(io.StringIO(out)))
    assert list(rows[0]) == ["id", "url", "kind", "score", "status", "input_kind"]
    assert [row["kind"] for row in rows] == ["content", "hub", "", "hub", "hub", "hub"]
    assert rows[2]["score"] == "" and rows[2]["status"] != "ok"
    assert "4 hubs among 5 pages\n" in err and "1 unusable page" in err


def test_the_threshold_is_inclusive():
    score = pagekin.hubs.detect([hub()])["score"][0]
    kinds = [pagekin.hubs.detect([hub()], threshold=cut)["kind"][0] for cut in (score, score + 1e-6)]
    assert kinds == ["hub", "content"]


def test_seeds_are_one_a_line_and_each_once(crawl, tmp_path, capsys):
    pagekin.hubs.detect(crawl, seeds=tmp_path / "seeds.txt")
    expected = (tmp_path / "seeds.txt").read_text()
    assert sorted(expected.splitlines()) == [
        "https://a.example/cards",
        "https://a.example/new%0Aline",
        "nameless",
    ]
    assert main(["hubs", "detect", str(crawl), "--seeds", "-"]) == 0
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--threshold", "2"], "from 0 to 1"),
        (["--seeds-per-host", "2"], "applies to the seed list"),
        (["--model", "absent.npz"], "no model file"),
        (["--seeds", "absent/seeds.txt"], "no folder"),
        (["--seeds", "-", "-o", "-"], "another output"),
    ],
)
def test_a_wrong_call(crawl, capsys, flags, message):
    assert main(["hubs", "detect", str(crawl), *flags]) == 2
    assert message in capsys.readouterr().err


def test_detecting_loads_no_training_library(crawl):
    code = (
        "import sys, pagekin; pagekin.hubs.detect(sys.argv[1]); print({'jax', 'sklearn'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", code, crawl], capture_output=True, text=True).stdout
        == "set()\n"
    )
    assert SHIPPED.stat().st_size < 1_000_000


def test_the_convolutions_are_the_textbooks():
    weights = load_model(None)._weights
    vector = np.random.default_rng(0).integers(-1, 2, 512)
    signal, pooled = np.stack([vector == 1, vector == -1], axis=1), []
    for layer in range(3):
        filters, bias = weights[f"convolution{layer}"], weights[f"convolution{layer}_bias"]
        padded = np.pad(signal, ((0, 4), (0, 0)))
        signal = np.array(
            [padded[at : at + 8].ravel() @ filters + bias for at in range(0, len(signal), 4)]
        ).clip(0)
        pooled += [signal.mean(axis=0), signal.max(axis=0)] * (layer > 0)
    expected = np.concatenate([*pooled, signal[0]]) @ weights["vector"] + weights["vector_bias"]
    assert network.vector_logits(np, weights, vector[None]) == pytest.approx(expected, abs=1e-4)


def test_a_model_of_the_first_version_scores_as_it_did():
    scores = pagekin.hubs.detect([hub(), article(menu="unmarked")], model=FIRST_VERSION)["score"]
    assert scores.tolist() == pytest.approx([0.939279, 0.079002], abs=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"header": np.frombuffer(b'{"format": "pagekin hub model", "version": 99}', np.uint8)}, "upgrade"),
        ({"header": np.frombuffer(b'{"format": "pagekin URL model", "version": 1}', np.uint8)}, "URL model"),
        ({"hidden": np.zeros(3)}, "does not fit"),
        ({"output_bias": np.array([np.nan])}, "does not fit"),
        ({"output_bias": np.array([{}])}, "damaged"),
    ],
)
def test_a_bad_model_is_refused(tmp_path, change, message):
    np.savez(tmp_path / "bad.npz", **{**np.load(FIRST_VERSION), **change})
    with pytest.raises(pagekin.PagekinError, match=message):
        pagekin.hubs.detect([hub()], model=tmp_path / "bad.npz")


def test_a_cut_or_altered_file_is_refused(tmp_path):
    whole = FIRST_VERSION.read_bytes()
    middle = len(whole) // 2
    for damaged in (b"", whole[:middle], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        (tmp_path / "bad.npz").write_bytes(damaged)
        with pytest.raises(pagekin.PagekinError, match="damaged"):
            load_model(tmp_path / "bad.npz")
