"""Every measure, algorithm and kind of input works with every flag, or is refused with the reason."""

import csv
import io
import json

import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.settings.options import CHOICES

WORDS = "so that the line is long enough to count as the text of a page"
BODIES = (
    f'<article class="story"><h1>A heading of some length</h1>{f"<p>A story, {WORDS}.</p>" * 12}</article>',
    '<ul class="list">' + '<li class="item"><a href="/next">Where the link leads</a></li>' * 12 + "</ul>",
)
PAGES = [
    {
        "id": f"{site}-{kind}-{n}",
        "url": f"https://{site}.example/{kind}/{n}",
        "html": f"<body>{body}<hr id={site}{n}>",
        "kind": kind,
    }
    for site in "ab"
    for kind, body in zip(("content", "hub"), BODIES, strict=True)
    for n in range(3)
]
TOGETHER = [0, 0, 0, 1, 1, 1] * 2 + [-1]
BY_HOST = [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, -1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("combinations")
    records = [*PAGES, {"id": "empty", "url": "https://a.example/empty", "html": "", "kind": "hub"}]
    (folder / "raw.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    (folder / "page.html").write_text(BODIES[0])
    pagekin.encode(folder / "raw.jsonl", folder / "stored", features="vectors,trees,html", keep="kind")
    pagekin.encode(folder / "raw.jsonl", folder / "bare")
    pagekin.cluster(folder / "raw.jsonl").save(folder / "layouts")
    pagekin.cluster(folder / "raw.jsonl", measure="ncd").save(folder / "compressed")
    pagekin.sites.matrix(folder / "raw.jsonl").to_csv(folder / "distances.csv")
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)

    def run(line, status=0):
        returned = main(line.split())
        out, err = capsys.readouterr()
        assert returned == status, err
        return list(csv.DictReader(io.StringIO(out))), err

    return run


def clusters(rows):
    return [int(row["cluster"]) for row in rows]


@pytest.mark.parametrize("source", ["raw.jsonl", "stored"])
@pytest.mark.parametrize(
    "algorithm", ["dbscan --solver stream", "dbscan --solver matrix", "snn", "hierarchical"]
)
@pytest.mark.parametrize("measure", CHOICES["measure"])
def test_cluster(run, folder, measure, algorithm, source):
    command = f"cluster {source} --measure {measure} --algorithm {algorithm} --backend cpu"
    assert clusters(run(command)[0]) == TOGETHER
    extras = "--group-by host --threshold auto --sample 2 --templates t.csv --report r.html --save saved"
    assert clusters(run(f"{command} {extras}")[0]) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert (folder / "t.csv").read_text().count("\n") == 5
    assert "b.example/hub" in (folder / "r.html").read_text()
    assert clusters(run(f"assign saved {source}")[0]) == BY_HOST


@pytest.mark.parametrize("measure", CHOICES["measure"])
@pytest.mark.parametrize(
    ("command", "rows"),
    [
        ("matrix", 13),
        ("neighbors", 30),
        ("neighbors --top 2", 24),
        ("neighbors --query page.html", 10),
        ("sweep --thresholds 0.5,0.7 --label-field kind", 2),
        ("cluster --algorithm hierarchical --clusters 2 --sample 1 --templates t.csv --report r.html", 2),
    ],
)
def test_a_stored_corpus_gives_what_its_pages_do(run, command, rows, measure):
    raw, stored = (run(f"{command} --measure {measure} {source}")[0] for source in ("raw.jsonl", "stored"))
    assert raw == stored and len(raw) == rows


@pytest.mark.parametrize("source", ["raw.jsonl", "stored"])
@pytest.mark.parametrize(
    "command",
    [
        "cluster",
        "matrix",
        "neighbors",
        "assign layouts",
        "assign compressed",
        "sweep",
        "hubs detect",
        "hubs evaluate",
        "sites matrix",
        "sites cluster",
        "sites depth",
    ],
)
def test_every_summary_counts_unusable_pages_alike(run, command, source):
    assert run(f"{command} {source}")[1].splitlines()[-1] == "1 unusable page: 1 empty"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("cluster raw.jsonl --boilerplate nav", "boilerplate applies to the measure vector, not to layout"),
        ("matrix raw.jsonl --compressor zstd", "compressor applies to the measure ncd"),
        ("neighbors raw.jsonl --as html", "applies to the measure ncd"),
        ("sweep raw.jsonl --weight 0.5", "weight applies to the measures blend and tree"),
        ("compare page.html page.html --measure blend --boilerplate nav", "applies to the measure vector"),
        ("cluster raw.jsonl --linkage average", "linkage applies to the algorithm hierarchical"),
        ("cluster raw.jsonl --shared 0.8", "shared applies to the algorithm snn"),
        ("cluster raw.jsonl --algorithm snn --min-samples 2", "applies to the algorithm dbscan"),
        ("cluster raw.jsonl --algorithm hierarchical --solver auto", "applies to the algorithm dbscan"),
        ("cluster raw.jsonl --algorithm hierarchical --clusters 2 --threshold auto", "not both"),
        ("cluster raw.jsonl --algorithm hierarchical --clusters 2 --save s", "need a threshold"),
        ("cluster raw.jsonl --measure tree --backend cuda", "tree has no GPU kernel"),
        ("matrix raw.jsonl --measure ncd --devices 0", "ncd has no GPU kernel"),
        ("assign compressed raw.jsonl --backend cuda", "ncd has no GPU kernel"),
        ("cluster raw.jsonl --backend cpu --devices 0", "does not go with the cpu"),
        ("neighbors raw.jsonl --threshold auto", "clustering only"),
        ("assign layouts raw.jsonl --threshold auto", "clustering only"),
        ("cluster bare --measure tree", "--features trees"),
        ("cluster bare --group-by kind", "--keep kind"),
        ("cluster bare --html-field body", "encoded already"),
        ("hubs evaluate raw.jsonl --seed 1", "applies to cross-validation"),
        ("sites cluster distances.csv --strict", "the input is a matrix"),
        ("hubs detect raw.jsonl --seeds raw.jsonl", "also an input"),
        ("hubs evaluate raw.jsonl --label-file distances.csv -o distances.csv", "also an input"),
        ("neighbors stored --query raw.jsonl -o raw.jsonl", "also an input"),
        ("sites depth raw.jsonl --check raw.jsonl", "also an input"),
        ("sites depth stored --check -", "also another output"),
        ("cluster raw.jsonl --save layouts -o layouts/pages.csv", "inside another output"),
    ],
)
def test_what_cannot_work_or_would_do_nothing_is_refused(run, line, reason):
    rows, err = run(line, 2)
    assert not rows and reason in err
