import io
import json
import re
import sys

import pandas as pd
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.extraction import crawl
from tests.extraction import sites

ARTICLES = [sites.article(number) for number in range(8)]
THREADS = [sites.thread(number) for number in range(8)]
METADATA = ("author", "date", "language", "canonical_url", "note")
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


def undated(page):
    html = re.sub(r'<span class="k0">.*?</span>', "", page["html"])
    return page | {"html": html.replace('class="k7"', 'class="k7 comment"')}


@pytest.mark.parametrize("dates", [True, False])
def test_a_thread_has_its_replies_though_its_first_post_has_other_markup(dates):
    pages = [sites.question(number) for number in range(8)]
    assert_right(pages if dates else list(map(undated, pages)))


@pytest.mark.parametrize("opening", [20, 110])
def test_only_the_body_of_the_first_post_has_other_markup(opening):
    pages = []
    for number, page in enumerate(THREADS):
        first, own = page["text"].partition("\n")[0], sites.prose((number, "f"), opening)
        html = page["html"].replace(f'<div id="m_{number}0">{first}', f'<div class="m5">{own}')
        pages.append(page | {"html": html, "text": page["text"].replace(first, own)})
    assert_right(pages)


def test_a_box_above_an_article_is_no_first_post():
    pages = [sites.article(number, comments=12, comment_class="k5") for number in range(8)]
    for number, page in enumerate(pages):
        page["html"] = page["html"].replace("<h1>", f"<aside>{sites.prose(number, 20)}</aside><h1>")
    for number, text in enumerate(pagekin.extract(sites.records(pages))["text"]):
        assert pages[number]["text"] in text and sites.prose((number, 0, "c"), 30) not in text


def test_comments_with_no_date_are_left_out_if_they_are_called_comments():
    assert_right([undated(sites.article(number, comments=12)) for number in range(8)])


def test_comments_in_code_and_commentaries_are_content():
    def more(number):
        said = [sites.prose((number, each), 20) for each in range(4)]
        code = "".join(f'<span class="comment">{each}</span>' for each in said[:2])
        return f"<pre>{code}</pre>" + "".join(f'<p class="commentary">{each}</p>' for each in said[2:])

    texts = pagekin.extract(sites.records(sites.article(each, more=more(each)) for each in range(8)))["text"]
    assert all(sites.prose((number, each), 20) in texts[number] for number in range(8) for each in range(4))


def test_two_pages_are_enough():
    assert_right(ARTICLES[:2])


def test_rows_are_in_input_order_on_any_number_of_cores(monkeypatch):
    monkeypatch.setattr(crawl, "BATCH_PAGES", 3)
    monkeypatch.setattr(crawl, "UNCOMPRESSED_BYTES", -1)
    mixed = [page for pair in zip(ARTICLES, THREADS, strict=True) for page in pair]
    one, several = assert_right(mixed, jobs=1), assert_right(mixed, jobs=3)
    assert list(one) == ["id", "url", "cluster", "title", "text", "method", "status", *METADATA]
    assert one.equals(several)


def test_a_formula_comes_once():
    formula = (
        "<p>So <span><span><math><semantics><mi>y</mi><annotation>\\vec y</annotation>"
        "</semantics></math></span>"
        '<span aria-hidden="true">y</span></span> holds</p><p>'
    )
    pages = [sites.article(number, more=formula + sites.prose(number, 30)) for number in range(4)]
    assert all("\n\nSo $\\vec y$ holds\n\n" in text for text in pagekin.extract(sites.records(pages))["text"])


def test_a_page_with_no_template_is_read_alone():
    table = pagekin.extract([*sites.records(ARTICLES), LONE, "<hr>", "%PDF-1.4\0"], format="markdown", jobs=2)
    assert table["method"].tolist()[7:] == ["template", "page", "", ""]
    assert table["status"].tolist()[8:] == ["ok", "no_text", "binary"]
    assert (table["title"][8], table["text"][8]) == ("Alone", f"## Part\n\n{sites.prose(0, 200)}")


@pytest.mark.parametrize("line", ["", "<p>Well done! There are 45 posts in all, so keep on posting.</p>"])
def test_an_index_of_nothing_but_links_gives_them(line):
    rows = [[f"{number}0{each} {sites.prose((number, each), 1)}" for each in range(9)] for number in range(5)]
    rows.append(rows[0][:2] + rows[1][:2])  # As a month's archive lists what its year's does.
    tables = ("".join(f"<tr><td><a href=/x>{row}</a>" for row in own) for own in rows)
    texts = pagekin.extract(
        [sites.framed("Codes", f"{line}<table class=j2>{each}</table>") for each in tables]
    )["text"]
    assert all(row in text for own, text in zip(rows, texts, strict=True) for row in own)


def capture(page, line):
    return page | {"html": page["html"].replace("</body>", f"<p class=z1>{line}</p></body>")}


def test_a_page_that_was_crawled_twice_keeps_its_article():
    twice = [capture(ARTICLES[0], f"Made in {time} ms") for time in (31, 57)]
    assert pagekin.extract(sites.records(twice))["text"].tolist() == [ARTICLES[0]["text"]] * 2


@pytest.mark.parametrize(("url", "lines"), [(None, 1), ("https://a.example/", 5)])
def test_a_thin_page_that_was_crawled_twice_does_not_become_what_differs(url, lines):
    thin = {
        "html": sites.framed(
            "Hours",
            "<h1>Hours</h1><p>We open at nine on weekdays, and close at five. On Sundays we are shut.</p>",
        )
    }
    boxes = ("<p>".join(sites.prose((number, line), 3) for line in range(lines)) for number in range(2))
    pages = [capture(thin, box)["html"] for box in boxes]
    texts = pagekin.extract([{"url": url, "html": page} for page in pages])["text"].tolist()
    assert texts == [pagekin.extract_page(page)["text"] for page in pages]
    assert all("We open at nine" in text for text in texts)


def test_many_captures_of_one_page_do_not_decide_for_its_template():
    pages = ARTICLES + [capture(ARTICLES[0], sites.prose(number, 5 + number)) for number in range(60)]
    texts = pagekin.extract(sites.records(pages))["text"]
    assert all(page["text"] in text for page, text in zip(pages, texts, strict=True))


def test_pages_that_share_a_body_keep_it():
    first = ARTICLES[0]
    pages = [first["html"].replace(first["title"], page["title"]) for page in ARTICLES]
    assert set(pagekin.extract(pages)["text"]) == {first["text"]}


def test_a_body_in_a_block_that_the_sample_lacks_is_kept(tmp_path):
    pagekin.extract(sites.records(ARTICLES), save=tmp_path)
    rare = sites.article(9, body_class="j7")
    assert pagekin.load(tmp_path).extract(rare["html"])["text"] == rare["text"]


def test_saved_evidence_gives_the_text_of_the_run_that_saved_it(tmp_path):
    crawl = sites.records([*ARTICLES, *THREADS])
    first = pagekin.extract(crawl, save=tmp_path)
    assert pagekin.extract(crawl, templates=tmp_path).drop(columns="template_name").equals(first)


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
    assert "8 with their template's help" in err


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
        ({"images": True}, "plain text has no links or images"),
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


def test_a_page_of_the_sample_gets_the_text_that_scoring_it_again_gives(tmp_path):
    pages = sites.records([*THREADS, *map(sites.question, range(8))])
    remembered = pagekin.extract(pages, save=tmp_path)
    scored = pagekin.extract(pages, templates=tmp_path)
    assert set(remembered["method"]) == {"template"}
    assert remembered[["text", "method"]].equals(scored[["text", "method"]])
