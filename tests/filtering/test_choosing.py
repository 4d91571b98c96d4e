import json
from collections import Counter

import pytest

import pagekin
from pagekin import UsageError
from pagekin.cli.main import main
from tests.templates.crawls import CRAWL, cluster, example_pages
from tests.templates.weeks import FIRST, save

PAGES = example_pages()
LONE = {"shop-checkout": 1, "blog-not_found": 1}


@pytest.fixture
def kept(tmp_path):
    def run(pages=PAGES, **options):
        result = pagekin.filter(pages, tmp_path / "o.jsonl", replace=True, backend="cpu", **options)
        written = [json.loads(line) for line in (tmp_path / "o.jsonl").read_text().splitlines()]
        assert written == [page for page, is_kept in zip(pages, result.pages.kept, strict=True) if is_kept]
        assert (result.kept, result.dropped.total()) == (len(written), len(pages) - len(written))
        return written

    return run


def labels(pages):
    return Counter(page["label"] for page in pages)


def test_a_limit_keeps_the_sample_and_every_unclustered_page(kept):
    result = cluster(PAGES)
    expected = {*result.sample(3).id, *result.pages.query("cluster < 0").id}
    assert {page["id"] for page in kept(max_per_template=3)} == expected


@pytest.mark.parametrize("options", [{}, {"measure": "blend", "threshold": 0.6}], ids=str)
def test_saved_templates_by_id_and_name(kept, tmp_path, options):
    ids = save(saved := tmp_path / "saved", FIRST, **options)
    pagekin.templates.name(saved, ids["shop-product"], "product")
    assert labels(kept(templates=saved, max_per_template=2)) == dict.fromkeys(ids, 2) | LONE
    only = ["product", ids["forum-board"]]
    assert labels(kept(templates=saved, only=only, max_per_template=9)) == {
        "shop-product": 9,
        "forum-board": 7,
    }
    assert labels(kept(templates=pagekin.load(saved), only="unclustered")) == LONE
    assert labels(PAGES) - labels(kept(templates=saved, drop="product,-1")) == {"shop-product": 26, **LONE}
    assert kept(templates=saved, only="product", drop="product") == []


@pytest.mark.parametrize("method", ["default", "blend", "saved"])
def test_notes(kept, tmp_path, method):
    blocked = [{"id": f"b{n}", "html": "<title>Just a moment...</title><div class=wait>"} for n in range(3)]
    failed = [PAGES[0] | {"id": "f", "status": 500}, {"id": "g", "html": "<title>404 Not Found</title><h1>"}]
    pages, options = failed + blocked + PAGES[:30], {"measure": "blend"} if method == "blend" else {}
    if method == "saved":
        cluster(pages).save(tmp_path / "saved")
        options = {"templates": tmp_path / "saved"}
    assert kept(pages, only="challenge", **options) == blocked
    assert kept(pages, drop=["challenge", "error"], max_per_template=30, **options) == PAGES[:30]


def test_wrong_calls(kept, tmp_path):
    save(tmp_path / "saved", FIRST)
    for options, reason in (
        ({"only": "prodct"}, "no template 'prodct'"),
        ({"drop": 99}, "no template 99"),
        ({"only": []}, "nothing would be kept"),
        ({"max_per_template": 0}, "at least 1"),
        ({"templates": tmp_path / "saved", "measure": "tree"}, "is fixed when"),
    ):
        with pytest.raises(UsageError, match=reason):
            kept(**options)
    assert not (tmp_path / "o.jsonl").exists()


def test_the_summaries_count_what_is_left_out(tmp_path, capsys):
    (empty := tmp_path / "empty.html").touch()
    words = ["filter", str(CRAWL), str(empty), "-o", str(tmp_path / "o.warc.gz"), "--max-per-template", "2"]
    assert main([*words, "--drop", "0"]) == 0
    said = capsys.readouterr().err
    dropped = "60 past the limit of 2 per template, 26 named by --drop, 1 unusable"
    assert f"Kept 14 of 101 pages; dropped 87: {dropped}" in said
    assert said.count("empty.html") == 1
    assert (main(words), main([*words, "--replace"])) == (2, 0)
    assert main(["cluster", str(CRAWL), "--sample", "2"]) == 0
    assert "leaves out 86, of which 2 are unclustered" in capsys.readouterr().err


def test_an_earlier_output_in_the_input_folder_is_not_read_as_more_pages(tmp_path):
    (tmp_path / "crawl.jsonl").write_bytes(CRAWL.read_bytes())
    pagekin.filter(tmp_path, tmp_path / "kept.jsonl", max_per_template=1)
    with pytest.raises(pagekin.UsageError, match="among the pages"):
        pagekin.filter(tmp_path, tmp_path / "kept.jsonl", max_per_template=1, replace=True)
