import base64
import gzip
import io
import json
import os
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

import pandas as pd
import pytest

import pagekin
from pagekin.cli.main import COMMANDS, build_parser, main
from pagekin.engine.files.tables import write_table
from pagekin.engine.guard.contents import holds_pages

EXAMPLE = Path(__file__).parents[2] / "examples" / "crawl.jsonl"
PAGE = "<html><body><p>Some words of a page</p></body></html>"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.jsonl", content)
    return packed.getvalue()


def in_base64(content):
    return lines({"odd": base64.b64encode(content).decode()})


CRAWL = lines(*({"url": f"https://{site}.example/{n}", "html": PAGE} for site in "ab" for n in "12"))
RESULT = dict.fromkeys(("id", "url", "cluster", "cluster_size", "role"), "0") | {"status": "ok"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("a.jsonl").write_bytes(CRAWL)
    Path("b.jsonl").write_bytes(CRAWL)


CRAWLS = {
    "odd field.jsonl": lines({"a": {"odd": PAGE}}),
    "late.jsonl": lines(*[{"html": None}] * 100_000, {"odd": PAGE}),
    "escaped.json": lines([{"odd": PAGE}]).replace(b"<", rb"\u003c"),
    "base64.jsonl": in_base64(PAGE.encode()),
    "base64 of gzip.jsonl": in_base64(gzip.compress(PAGE.encode())),
    "base64 of zlib.jsonl": in_base64(zlib.compress(PAGE.encode())),
    "no tags.jsonl": lines({"html": "words"}),
    "labelled.jsonl": lines({"id": "a", "url": "", "cluster": 0, "status": 200, "html": PAGE}),
    "appended.jsonl": lines(RESULT) + CRAWL,
    "wide.csv": f"url,odd\nu,{PAGE}\n".encode("utf-16"),
    "gzip.jsonl": gzip.compress(CRAWL),
    "no signature": zlib.compress(CRAWL * 9 + bytes(range(256)), wbits=-15),
    "zip.npz": zipped(CRAWL),
    "odd field.parquet": pd.DataFrame({"odd": [{"inner": PAGE}]}).to_parquet(),
    "bytes.parquet": pd.DataFrame({"odd": [gzip.compress(PAGE.encode())]}).to_parquet(),
    "cut.parquet": pd.DataFrame({"html": [PAGE]}).to_parquet()[:-20],
    "page.html": b"<!DOCTYPE html><title>pagekin: a review</title>",
}
OTHERS = {
    "empty.csv": b"",
    "old.csv": b"old",
    "old.jsonl": b"old",
    "old.parquet": b"old",
    "seeds.txt": b"https://a.example/?q=1<2\n",
    "digests.csv": b"id,n\n" + b"0123456789abcdef" * 4 + b",1\n",
    "stats.json": b'{\n "pages": 3\n}\n',
    "scores.parquet": pd.DataFrame({"site": ["a"], "score": [1.0]}).to_parquet(),
    "text.csv": f"id,url,cluster,title,text,method,status\n1,,0,,{PAGE},,ok\n".encode(),
    "fields.jsonl": lines({"id": 1, "url": "", "cluster": 0, "field": "body", "value": PAGE, "status": "ok"}),
}


@pytest.mark.parametrize("name", [*CRAWLS, *OTHERS])
def test_what_holds_pages(name):
    Path(name).write_bytes((CRAWLS | OTHERS)[name])
    assert holds_pages(name) == (name in CRAWLS)


@pytest.mark.parametrize("given", ["**/*.jsonl", "b.jsonl", "~/a.jsonl", "soft.jsonl", "hard.jsonl", "."])
def test_a_crawl_is_replaced_only_on_request(given, capsys):
    os.symlink("a.jsonl", "soft.jsonl")
    os.link("a.jsonl", "hard.jsonl")
    for output in ("a.jsonl", "soft.jsonl", "hard.jsonl"):
        assert main(["cluster", given, "-o", output]) == 2
        assert "--replace" in capsys.readouterr().err
        assert Path(output).read_bytes() == CRAWL
    assert main(["cluster", given, "-o", "a.jsonl", "--replace"]) == 0
    assert "cluster_size" in Path("a.jsonl").read_text()


@pytest.mark.parametrize(
    "command",
    [
        *(f"cluster b.jsonl {flag}" for flag in ("-o", "--templates", "--report", "--stats", "--save")),
        *(f"{name} b.jsonl -o" for name in ("matrix", "neighbors", "sweep", "encode", "assign saved")),
        *(f"hubs {name} b.jsonl -o" for name in ("detect", "train", "evaluate")),
        *(f"urls {name} b.jsonl -o" for name in ("train", "classify model", "evaluate", "taxonomy")),
        *(f"sites {name} b.jsonl -o" for name in ("matrix", "cluster", "depth")),
        "hubs detect b.jsonl --seeds",
        "sites cluster b.jsonl --plot",
        "sites depth b.jsonl --check",
        "fetch no-list.txt -o new.warc --table",
    ],
)
def test_every_output_of_every_command_is_guarded(command, capsys):
    assert main([*command.split(), "a.jsonl"]) == 2
    assert "holds pages" in capsys.readouterr().err
    assert build_parser(list(COMMANDS)).parse_args([*command.split(), "a.jsonl", "--replace"]).replace


@pytest.mark.parametrize("given", [".", "*.*l"])
@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet"])
def test_a_command_runs_again_over_its_own_results(given, suffix):
    flags = f"--keep html -o out.{suffix} --templates t.{suffix} --report r.html --stats s.json".split()
    tables = []
    for _ in range(2):
        assert main(["cluster", given, *flags]) == 0
        tables.append(Path(f"out.{suffix}").read_bytes())
    assert tables[0] == tables[1]


def test_a_result_that_is_now_an_input_is_safe(capsys):
    assert main(["cluster", "a.jsonl", "--keep", "html", "-o", "r.jsonl"]) == 0
    pagekin.encode("r.jsonl", "corpus")
    os.link("r.jsonl", "hard.jsonl")
    for given, message in (("~/r.jsonl", "an input"), ("hard.jsonl", "an input"), ("corpus", "a source")):
        assert main(["cluster", given, "-o", "r.jsonl"]) == 2
        assert message in capsys.readouterr().err
    with open("r.jsonl") as stdin:
        words = [sys.executable, "-m", "pagekin", "cluster", "-", "-o", "r.jsonl"]
        assert "an input" in subprocess.run(words, stdin=stdin, capture_output=True, text=True).stderr
    for file in Path("corpus").iterdir():
        assert main(["hubs", "detect", "a.jsonl", "--seeds", str(file)]) == 2


def test_every_function_is_guarded():
    labelled = pd.read_json(EXAMPLE, lines=True)[["url", "label"]]
    result, model = pagekin.cluster("b.jsonl"), pagekin.urls.train(labelled, method="ngram")
    from pagekin.engine.hubs.model import load_model

    writers = [
        ("a.html", result.report),
        ("a.npz", model.save),
        ("b.npz", load_model(None).save),
        ("c.npz", lambda path, **more: pagekin.urls.train(labelled, method="ngram", output=path, **more)),
        ("a.csv", lambda path, **more: pagekin.urls.classify(model, labelled, output=path, **more)),
        ("a.txt", lambda path, **more: pagekin.hubs.detect("b.jsonl", seeds=path, **more)),
        ("a.svg", lambda path, **more: pagekin.sites.cluster("b.jsonl", plot=path, **more)),
        ("a.png", lambda path, **more: pagekin.sites.depth("b.jsonl", plot=path, **more)),
    ]
    for name, write in writers:
        Path(name).write_bytes(CRAWL)
        with pytest.raises(pagekin.UsageError, match="holds pages"):
            write(name)
        write(name, replace=True)
        assert Path(name).read_bytes() != CRAWL
        write(name)
    for function in (pagekin.hubs.train, pagekin.urls.taxonomy):
        with pytest.raises(pagekin.UsageError, match="holds pages"):
            function("b.jsonl", output="a.jsonl")
    for write in (result.report, result.save, model.save, load_model(None).save):
        for path in (None, 3, ""):
            with pytest.raises(pagekin.UsageError, match="needs a path"):
                write(path)


@pytest.mark.parametrize("damage", [b"", b'{"form', b"[]"])
def test_damaged_templates_can_be_saved_again(damage):
    result = pagekin.cluster("a.jsonl")
    result.save("saved")
    Path("saved/templates.json").write_bytes(damage)
    with pytest.raises(pagekin.PagekinError, match="save them again"):
        pagekin.assign("saved", "a.jsonl")
    result.save("saved")
    assert pagekin.assign("saved", "a.jsonl")["cluster"].tolist() == [0] * 4


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "parquet"])
@pytest.mark.parametrize(
    ("header", "status", "is_ours"),
    [
        ("id,url,cluster,body,status", "ok", True),  # From extract --examples.
        ("id,url,cluster,a_column_to_come,status,html", "ok", True),
        ("id,url,a_column_to_come,score,status,html", "ok", True),
        ("url,label,score,status,html", "ok", True),
        ("id,url,neighbor_id,neighbor_url,score,html", None, True),
        ("cluster,size,titles,a_column_to_come", None, True),
        ("id,url,cluster,title,html,status", "ok", False),
        ("id,url,cluster,status,body", "ok", False),
        ("cluster,url,id,body,status", "ok", False),
        ("id,url,title,body,status", "ok", False),
        ("id,url,cluster,title,status,body", "200", False),
        ("id,url,title,score,status,content", "fetched", False),
        ("id,url,parent_id,score,body", None, False),
        ("cluster,url,odd", None, False),
    ],
)
def test_a_result_is_told_from_a_labelled_crawl_by_its_shape(header, status, is_ours, suffix):
    columns = {name: [PAGE + "\n" * 300 + "x" * 140_000] * 2 for name in header.split(",")}
    write_table(columns | ({"status": ["empty", status]} if status else {}), f"out.{suffix}")
    assert holds_pages(f"out.{suffix}") != is_ours


@pytest.mark.parametrize("name", ["templates.json", "extractors.json"])
def test_saved_templates_are_not_replaced_by_another_output(name):
    pagekin.extract(str(EXAMPLE), save="saved")
    assert main(["cluster", "a.jsonl", "--stats", f"saved/{name}"]) == 2
