import numpy as np
import pytest

from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import Style, one_line
from pagekin.engine.extraction.rules import TextRule
from pagekin.engine.extraction.text.obeying import obeyed_text, obeyed_title
from pagekin.engine.extraction.text.summary import summarise
from tests.extraction import sites


@pytest.mark.parametrize(
    ("markup", "rule", "words"),
    [
        ("<div>a <i>b</i> <div>c</div></div><div>d</div>", TextRule(("div",), ("i",)), "a c d"),
        ("<p></p><h1>a</h1>", TextRule(("nav", "p", "//h1")), "a"),
        ("<div class=x>a<div class=x>b</div>c</div>", TextRule(("body > div",), (".x",)), "a c"),
        ("<b><p>a</p>b</b>", TextRule(("body > p",)), "a"),  # libxml2 ends the `b` at the `p`.
        ("<p>a<section>b</section></p>", TextRule(("p",)), "a b"),  # A browser ends the `p` first.
        ("<table><tr><td>a<td>b</table>", TextRule(("td",)), "a b"),
        ("<p>long enough</p><noscript>a</noscript><p hidden>b</p>", TextRule(("noscript, [hidden]",)), "a b"),
        ("<p>long enough</p><p class='x sr-only'>a<i hidden>b</i></p>", TextRule((".x",)), "a"),
        ("<p>a</p></html><p>b</p>", TextRule(("p",)), "a b"),
        ("<p>a</p>", TextRule(("//p/text()", "nav")), ""),
        ("", TextRule(("p",)), ""),
    ],
)
def test_selectors_take_what_they_do_in_lxml(markup, rule, words):
    assert obeyed_text(Document(markup.encode()), rule, Style()).split() == words.split()


def test_titles():
    page = Document(b"<title>Site: A &amp; B | Home</title><h1>Head<a>#</a></h1>")
    assert obeyed_title(page, TextRule(("p",), ("a",), "h1")) == "Head"
    assert obeyed_title(page, TextRule(("p",), (), "h2", "Site: ", " | Home")) == "A & B"
    assert obeyed_title(page, TextRule(("p",))) == ""


def quoting(number):
    quote = sites.prose(number, 80)
    page = sites.article(number, more=f"<blockquote>{quote}</blockquote>")
    return page | {"text": f"{page['text']}\n\n{quote}"}


@pytest.mark.parametrize(
    ("made", "expected"),
    [(quoting, (("div.k5",), ("ul.j1", "div.k6"))), (sites.thread, (("div[id^='m_']",), ()))],
)
def test_a_summary_gives_the_kept_text_again(made, expected):
    pages = [made(number) for number in range(8)]
    documents = [Document(page["html"].encode()) for page in pages]
    kept = [
        np.array(
            [
                one_line(document, each) in page["text"].split("\n\n")
                for each in document.blocks["element"].tolist()
            ]
        )
        for document, page in zip(documents, pages, strict=True)
    ]
    content, drop = summarise(documents, kept)
    assert (content, set(drop)) == (expected[0], set(expected[1]))
    for document, page in zip(documents, pages, strict=True):
        assert obeyed_text(document, TextRule(content, drop), Style()).split() == page["text"].split()


def test_nothing_kept_has_no_summary():
    document = Document(b"<p>a</p>")
    assert summarise([document], [np.zeros(1, bool)]) == ((), ())
