from collections import Counter

import pytest

from pagekin.engine.settings.measures import MEASURES
from tests.encoding.scanner import layout_oracle as oracle
from tests.encoding.scanner import soup
from tests.encoding.scanner.batches import names_in, scan
from tests.oracles import jaccard

THRESHOLD = MEASURES["layout"].threshold


def weights(page):
    return Counter(names_in(page, "layout"))


def score(first, second):
    tokens = scan([first, second], ["layout"])["layout"]
    return jaccard(tokens.row(0), tokens.row(1))


@pytest.mark.parametrize("version", [1, 2])
def test_layout_equals_the_oracles(version):
    pages = soup.pages(version, 1200) + soup.blocks(version, 600)
    found = scan(pages, ["layout"], version)["layout"]
    for number, page in enumerate(pages):
        assert Counter(found.names(number)) == oracle.layout(page, version), page


def test_salience_equals_the_oracles():
    pages = soup.pages(8, 300) + soup.blocks(8, 200)
    found = scan(pages, ["salience"])["salience"]
    for number, page in enumerate(pages):
        assert list(found.row(number) / 8192) == pytest.approx(oracle.salience(page), abs=1e-4), page


def test_a_token_is_named_once_whatever_its_weight():
    """`div.a > b.c` comes first in a margin, where it is light, and again outside it."""
    twice = "<div class=a><b class=c></b></div>"
    page = f"<nav>{twice}</nav><hr>{twice}"
    tokens = scan([page], ["layout"])["layout"]
    assert Counter(tokens.names(0)) == oracle.layout(page)
    assert [name for name in map(tokens.name, tokens.row(0)) if name] == list(dict.fromkeys(tokens.names(0)))


@pytest.mark.parametrize(
    ("loose", "closed"),
    [
        ("<p>a<p>b<div></div>", "<p>a</p><p>b</p><div></div>"),
        (
            "<ul><li><b>a<li><ol><li>b</ul><i>",
            "<ul><li><b>a</b></li><li><ol><li>b</li></ol></li></ul><i></i>",
        ),
        ("<dl><dt>a<dd>b<dt>c</dl>", "<dl><dt>a</dt><dd>b</dd></dl>"),
        (
            "<table><tr><td><div><td><tr><th></table><p>",
            "<table><tbody><tr><td><div></div></td><th></th></tr></tbody></table><p>",
        ),
        ("<div><table><tr><td></div><b>", "<div><table><tr><td><b></b></td></tr></table></div>"),
        ("<img><input><p>", "<img/><input/><p></p>"),
        ("<div/><p>", "<div><p></p></div>"),
        ("<svg><path/><g/></svg><svg/><p>", "<svg></svg><p></p>"),
        ("<h1>a</h2><p>", "<h1>a</h1><p></p>"),
        ("<a>a<a>b</a><i>", "<a>a</a><i></i>"),
        ("<font><div></font></div><p>", "<font><div></div></font><p></p>"),
        ("<span><div></span><p>", "<span><div><p></p></div></span>"),
        ("<x-a><x-b></x-a><p>", "<x-a><x-b></x-b></x-a><p></p>"),
    ],
)
def test_elements_nest_as_in_a_browser(loose, closed):
    assert weights(loose) == weights(closed)


@pytest.mark.parametrize(
    ("classes", "label"),
    [
        ("post-123 post", "div.post-*"),
        ("Card_title__x-Kq3", "div.Card_title__*"),
        ("card__title", "div.card__title"),
        ("block-3fa2b1c", "div.block-*"),
        ("css-qwerty", "div.css-*"),
        ("sc-bdVaJa kxyzab", "div.sc-*"),
        ("css-1x2y3z teaser", "div.teaser"),
        ("mt-2 md:flex active teaser", "div.teaser"),
        ("active col-md-6", "div.col-md-*"),
        ("odd", "div"),
        ("navBar", "div.navBar"),
    ],
)
def test_labels(classes, label):
    assert list(weights(f'<div class="{classes}">')) == [f"body > {label}"]


def test_worked_weights():
    page = """<meta property=og:type content=article><title>A</title><script></script>
        <header><ul class=links></ul></header>
        <article class=post><header></header><h2><a href=/a>A</a></h2>
        <pre><span class=word></span></pre></article>"""
    assert weights(page) == {
        "meta[og:type]": 2,
        "body > header": 2,
        "header > ul.links": 2,
        "body > article.post": 8,
        "article.post > header": 8,
        "article.post > h2": 2,
        "h2 > a": 34,
        "article.post > pre": 2,
    }


def test_only_a_link_to_another_page_makes_a_title():
    assert weights("<h2><a href=#part>")["h2 > a"] == weights("<h2><a name=part>")["h2 > a"] == 2
    assert weights("<a href=/a><h2>")["a > h2"] == 34


def test_main_is_no_margin_even_inside_one():
    assert weights("<div class=content-sidebar-wrap><main><div class=post>")["main > div.post"] == 8


def site(content):
    items = "".join(
        f"<li class={word}><a class=to-{word}></a></li>" for word in ["ab", "cd", "ef", "gh", "ij", "kl"]
    )
    return (
        f"<header><ul>{items}</ul></header><div class=page>{content}</div><footer><ol>{items}</ol></footer>"
    )


def article(body):
    parts = "<h1 class=title></h1><div class=byline><time class=date></time><a class=author></a></div>"
    return site(f"<article class=post>{parts}<div class=text>{body}</div></article>")


def test_how_often_a_thing_repeats_is_ignored():
    assert score(article("<p>a</p>" * 2), article("<p>a</p>" * 40)) == 1


def test_an_authors_markup_does_not_split_a_template():
    rich = (
        "<h2>a</h2><p><em>b</em><a href=/c>c</a></p><ul><li>d</ul><pre><i class=x></i><i class=y></i></pre>"
    )
    assert score(article("<p>a</p>"), article(rich)) >= THRESHOLD


def test_a_shared_header_and_footer_do_not_join_templates():
    listing = site("<div class=teaser><h2><a href=/a></a></h2><p class=summary></p></div>")
    assert score(article("<p>a</p>"), listing) < THRESHOLD


def test_a_shared_head_and_select_do_not_join_near_empty_pages():
    shared = "<title></title><meta charset=utf-8><style></style><script></script><select>" + "<option>" * 200
    assert score(f"{shared}</select><div class=gone>", f"{shared}</select><p class=wait>") < THRESHOLD
