import numpy as np
import parsel
import pytest
from lxml.cssselect import CSSSelector

from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.selecting import Selection
from pagekin.engine.extraction.trees.selectors import steps_of
from pagekin.engine.extraction.trees.tags import TEXT
from tests.extraction import oracle

PLAIN = [
    *("p", ".a", "div.c", "#x1", "[id^='x']", "[role='main']", "[class~='b']", "foo .a", "body > .a > b"),
    *("li:nth-of-type(2)", "td.a:nth-of-type(1)", ".a .a > span", "ul>li p"),
]
OTHER = ["p.a.b", "li + li", "div:not(.a)", "h1, h2", "//td[@class]/.."]


def shape(forest, page):
    nodes = [node for node in range(*forest.firsts[page : page + 2]) if forest.nodes["tag"][node] != TEXT]
    return [(forest.name(node), int(forest.nodes["depth"][node])) for node in nodes]


def test_a_vertical_tab_is_not_white_space():
    forest = Forest.of([b"<a\vb c\v=d\ve>"])
    assert (forest.name(2), forest.attributes(2)) == ("a\vb", {"c\v": "d\ve"})


def test_trees_are_those_of_lxml():
    pages = oracle.soup(0, 3000)
    forest = Forest.of(pages)
    for number, page in enumerate(pages):
        assert shape(forest, number) == oracle.shape(page), page


def test_every_pair_of_tags_nests_as_in_lxml():
    tags = oracle.TAGS.split()
    pages = [f"<div><{outer}><{inner}></{outer}><i>".encode() for outer in tags for inner in tags]
    forest = Forest.of(pages)
    assert [shape(forest, number) for number in range(len(pages))] == list(map(oracle.shape, pages))


@pytest.mark.parametrize("selector", PLAIN + OTHER)
def test_selectors_give_the_elements_that_lxml_and_parsel_give(selector):
    assert (steps_of(selector) is not None) == (selector in PLAIN)
    pages = [
        b"<body>" + page.replace(b"</html>", b"").replace(b"/>", b">") for page in oracle.soup(1, 400, 60)
    ]
    pages.append(b"<ul><li class=a><p class='a b'><span></p><li></ul><div class=a><b>")
    forest, matched = Forest.of(pages), 0
    found = Selection([selector]).find(forest, np.arange(len(pages)), np.zeros(len(pages), np.int64))
    places = np.cumsum(forest.nodes["tag"] != TEXT)
    for number, page in enumerate(pages):
        ours = (places[found.nodes[found.pages == number]] - places[forest.firsts[number]]).tolist()
        elements, scraped = oracle.elements(page), parsel.Selector(page.decode())
        is_xpath = selector.startswith("/")
        by_lxml = (
            elements[0].xpath(selector) if is_xpath else CSSSelector(selector, translator="html")(elements[0])
        )
        assert ours == list(map(elements.index, by_lxml)), page
        in_parsel = list(scraped.root.iter("*"))
        assert ours == [
            in_parsel.index(each.root) for each in (scraped.xpath if is_xpath else scraped.css)(selector)
        ]
        matched += len(ours)
    assert matched


def test_dense_and_deep_markup_keeps_its_text():
    from pagekin.engine.extraction.text.applying import written

    page = b"<div><b>" * 20_000 + b"deep" + b"</i>" * 100 + b"<br>x" * 5000
    for form in ("text", "markdown", "html"):
        text = written(page, form, None)
        assert "deep" in text and text.count("x") == 5000


def test_the_learners_take_any_markup():
    from tests.fuzz.extraction import check

    for page in oracle.soup(3, 200, 60):
        check(page)
