import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from pagekin.cli.main import COMMANDS, main

EXAMPLES = Path(__file__).parents[2] / "examples"
CRAWL = str(EXAMPLES / "crawl.jsonl")


def python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done


def test_cluster_prints_rows_and_a_summary(capsys):
    assert main(["cluster", CRAWL, "--keep", "label"]) == 0
    out, err = capsys.readouterr()
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [row["id"] for row in rows] == [
        json.loads(line)["id"] for line in Path(CRAWL).read_text().splitlines()
    ]
    clustered = {(row["cluster"], row["label"]) for row in rows if row["cluster"] != "-1"}
    assert (
        len(clustered) == len({cluster for cluster, _ in clustered}) == len({label for _, label in clustered})
    )
    assert all(part in err for part in ("100 pages", "https://shop.example/", "Back end:", "read and encode"))


def test_cluster_writes_everything_it_is_asked_for(tmp_path):
    names = {
        "-o": "o.jsonl",
        "--templates": "t.csv",
        "--report": "r.html",
        "--save": "saved",
        "--stats": "s.json",
    }
    flags = [word for flag, name in names.items() for word in (flag, str(tmp_path / name))]
    assert main(["cluster", CRAWL, "--sample", "2", *flags]) == 0
    assert {path.name for path in tmp_path.iterdir()} == set(names.values())
    clusters = json.loads((tmp_path / "s.json").read_text())["clusters"]
    assert len((tmp_path / "o.jsonl").read_text().splitlines()) == 2 * clusters


def test_compare(capsys):
    pages = [str(EXAMPLES / "pages" / name) for name in ("product-1.html", "article.html")]
    assert main(["compare", *pages, "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)["scores"]
    assert main(["compare", *pages]) == 0
    lines = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert len(scores) == 7
    assert all([name, f"{score:.3f}"] in lines for name, score in scores.items())


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["cluster", "no-such-file"], 2, "no-such-file"),
        (["cluster", CRAWL, "--threshold", "2"], 2, "from 0 to 1"),
        (["cluster", CRAWL, "--thresh", "0.5"], 2, "did you mean --threshold?"),
        (["cluster", CRAWL, "--outptu=a.csv"], 2, "did you mean --output?"),
        (["extract", CRAWL, "--templates", "saved"], 2, "did you mean --with?"),
        (["assign", CRAWL, "--with", "saved"], 2, "'pagekin assign DIR INPUT'"),
        (["cluster", CRAWL, "-o", "no/such/folder.csv"], 2, "no folder"),
        (["cluster", CRAWL, "-o", CRAWL], 2, "also an input"),
        (["cluster", "."], 1, "no usable pages"),
        (["compare", CRAWL, CRAWL], 2, "several pages"),
        (["neighbors", CRAWL, "--top", "0"], 2, "at least 1"),
        (["frobnicate"], 2, "invalid choice"),
    ],
)
def test_a_mistake_gets_one_line(words, status, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(words) == status
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_crawled_text_cannot_drive_the_terminal(tmp_path, capsys):
    crawl = tmp_path / "crawl.jsonl"
    crawl.write_text(2 * (json.dumps({"url": "http://a.example/\x1b[2J[red]", "html": "<p>"}) + "\n"))
    assert main(["cluster", str(crawl), "-o", str(tmp_path / "o.csv")]) == 0
    assert "http://a.example/\\x1b[2J[red]" in capsys.readouterr().err


def test_help_imports_nothing_heavy():
    code = f"""
import contextlib, sys
from pagekin.cli.main import main
for command in {[[], *([name] for name in COMMANDS)]}:
    with contextlib.suppress(SystemExit):
        main([*command, "--help"])
assert not {{"numpy", "numba", "pandas", "lxml", "rich"}} & set(sys.modules)
"""
    assert python(code).stdout.count("usage:") == len(COMMANDS) + 1


def test_a_progress_bar_shows_on_a_terminal(tmp_path, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    assert main(["cluster", CRAWL, "-o", str(tmp_path / "o.csv")]) == 0
    assert "━" in screen.getvalue()


def test_compiling_is_announced_once_and_survives_a_damaged_or_unwritable_cache(tmp_path):
    code = """
import logging, numpy
from pagekin.kernels.cpu.union_find import roots_of
logging.basicConfig(level=logging.INFO)
assert roots_of(*numpy.array([[0, 0], [0, 1]], numpy.int32)).tolist() == [0, 0]
"""
    (tmp_path / "file").touch()
    places = {"PAGEKIN_CACHE_DIR": str(tmp_path / "file" / "cache"), "TMPDIR": str(tmp_path)}
    assert "Compiling" in python(code, **places).stderr
    assert "Compiling" not in python(code, **places).stderr
    for path in tmp_path.rglob("roots_of-*"):
        path.write_bytes(path.read_bytes()[:50])
    assert "Compiling" not in python(code, **places).stderr
    assert all(path.stat().st_size > 50 for path in tmp_path.rglob("roots_of-*"))


def test_cached_kernels_run_in_a_process_that_has_compiled_nothing(tmp_path):
    words = ["cluster", CRAWL, "--measure", "blend", "--backend", "cpu", "-o", str(tmp_path / "o.csv")]
    assert main(words) == 0
    code = f"import sys; from pagekin.cli.main import main; assert main({words}) == 0; print(*sys.modules)"
    assert not {"pandas", "scipy.linalg", "sklearn"} & set(python(code).stdout.split())


def test_help_starts_with_the_commands_own_options(capsys):
    with pytest.raises(SystemExit):
        main(["extract", "--help"])
    text = capsys.readouterr().out
    assert text.startswith("usage: pagekin extract INPUT [INPUT ...] [options]\n")
    assert text.index("--examples") < text.index("--with") < text.index("--linkage")
