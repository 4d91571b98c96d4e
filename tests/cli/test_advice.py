"""Calls that mix up two commands' ways, and what they are told."""

from pathlib import Path

import pytest

import pagekin
from pagekin.cli.main import main

CRAWL = str(Path(__file__).parents[2] / "examples" / "crawl.jsonl")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("advice")
    pagekin.cluster(CRAWL).save(folder / "saved")
    pagekin.encode(CRAWL, folder / "corpus")
    (folder / "pages.csv").write_text("id,url,size\na.html,https://a.example/a.html,3\n")
    return folder


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        ("extract saved CRAWL", "give it as --with saved"),
        ("filter saved CRAWL -o out.jsonl", "give it as --with saved"),
        ("update CRAWL saved", "it is a file; give the folder"),
        ("assign saved CRAWL --only 1", "'pagekin assign --help'"),
        ("templates list saved --only 1", "'pagekin templates list --help'"),
        ("extract CRAWL --with saved --measure blend", "is fixed when templates are saved"),
        ("extract CRAWL --fields name,price", "--examples CSV"),
        ("filter CRAWL -o out.jsonl --only product", "Names need --with"),
        ("filter corpus -o out.jsonl", "give the crawl that it was made from"),
        ("cluster pages.csv", "its fields are id, url, size."),
    ],
)
def test_a_wrong_call_is_told_what_to_do(folder, call, advice, capsys, monkeypatch):
    monkeypatch.chdir(folder)
    assert main([CRAWL if word == "CRAWL" else word for word in call.split()]) == 2
    assert advice in capsys.readouterr().err
