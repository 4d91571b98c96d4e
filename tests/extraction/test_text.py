import io
import json
import sys

import pandas as pd
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.extraction import crawl
from pagekin.engine.extraction.text import library
from tests.extraction import sites

ARTICLES = [sites.article(number) for number in range(8)]
THREADS = [sites.thread(number) for number in range(8)]
LONE = "<title>Alone</title><nav><a href=/>Home</a></nav>"
LONE += f"<article><h2>Part</h2><p>{sites.prose(0, 200)}</p></article>"


def assert_right(pages, **options):
    table = pagekin.extract(sites.records(pages), **options)
    assert table["text"].tolist() == [page["text"] for page in pages]
    assert table["title"].tolist() == [page["title"] for page in pages]
    assert set(table["method"]) == {"template"}
    return table


@pytest.mark.parametrize("script", sites.SCRIPTS)
def test_an_article_comes_without_its_comments_share_bar_and_related_links(script):
    assert_right([sites.article(number, sites.SCRIPTS[script], comments=12) for number in range(8)])


def test_comments_are_left_out_though_they_share_the_articles_class():
    assert_right([sites.article(number, comment_class="k5") for number in range(8)])


def test_a_thread_is_all_its_posts():
    assert_right(THREADS)


def test_two_pages_are_enough():
    assert_right(ARTICLES[:2])


def test_rows_are_in_input_order_on_any_number_of_cores(monkeypatch):
    monkeypatch.setattr(crawl, "BATCH_PAGES", 3)
    monkeypatch.setattr(crawl, "UNCOMPRESSED_BYTES", -1)
    mixed = [page for pair in zip(ARTICLES, THREADS, strict=True) for page in pair]
    one, several = assert_right(mixed, jobs=1), assert_right(mixed, jobs=3)
    assert list(one) == ["id", "url", "cluster", "title", "text", "method", "status"]
    assert one.equals(several)


def test_a_formula_comes_once():
    formula = (
        "<p>So <span><span><math><semantics><mi>y</mi><annotation>\\vec y</annotation>"
        "</semantics></math></span>"
        '<span aria-hidden="true">y</span></span> holds</p><p>'
    )
    pages = [sites.article(number, more=formula + sites.prose(number, 30)) for number in range(4)]
    assert all("\n\nSo \\vec y holds\n\n" in text for text in pagekin.extract(sites.records(pages))["text"])


@pytest.mark.parametrize("in_processes", [False, True])
def test_pages_with_no_template_go_to_the_library(monkeypatch, in_processes):
    monkeypatch.setattr(library, "PAGES_BEFORE_PROCESSES", 0 if in_processes else 100)
    table = pagekin.extract([*sites.records(ARTICLES), LONE, "<hr>", "%PDF-1.4\0"], format="markdown", jobs=2)
    assert table["method"].tolist()[7:] == ["template", "trafilatura", "trafilatura", ""]
    assert table["status"].tolist()[8:] == ["ok", "no_text", "binary"]
    assert (table["title"][8], table["text"][8]) == ("Alone", f"## Part\n\n{sites.prose(0, 200)}")


def test_a_frame_keeps_its_index_and_fields():
    frame = pd.DataFrame(ARTICLES, index=range(20, 12, -1))
    table = pagekin.extract(frame, keep=["text"])
    assert table.index.equals(frame.index)
    assert table["text"].equals(table["input_text"])


def test_a_pipe_is_read_once(monkeypatch, capsys):
    lines = "".join(json.dumps(page) + "\n" for page in sites.records(ARTICLES))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    assert main(["extract", "-"]) == 0
    out, err = capsys.readouterr()
    assert pd.read_csv(io.StringIO(out))["text"].tolist() == [page["text"] for page in ARTICLES]
    assert "8 by their template's rule" in err


def test_a_stored_corpus_needs_its_markup(tmp_path):
    source = tmp_path / "crawl.jsonl"
    source.write_text("".join(json.dumps(page) + "\n" for page in sites.records(ARTICLES)))
    pagekin.encode(source, tmp_path / "bare")
    with pytest.raises(pagekin.UsageError, match="--features html"):
        pagekin.extract(tmp_path / "bare")
    pagekin.encode(source, tmp_path / "full", features=["html"])
    assert pagekin.extract(tmp_path / "full").equals(pagekin.extract(source))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "pdf"}, "format must be one of"),
        ({"format": "html", "fields": "auto"}, "is for main text"),
        ({"fields": ["price"]}, "give examples"),
        ({"fields": "auto", "examples": []}, "not both"),
    ],
)
def test_wrong_calls(options, message):
    with pytest.raises(pagekin.UsageError, match=message):
        pagekin.extract([LONE], **options)


def test_no_pages():
    with pytest.raises(pagekin.PagekinError, match="no usable pages"):
        pagekin.extract([])
