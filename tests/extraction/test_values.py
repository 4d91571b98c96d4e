"""The kernel for plain values against the writer, and rules against lxml."""

import json
import random

import numpy as np
import parsel
import pytest

import pagekin
from pagekin.engine.document.links import absolute
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import one_line, one_lines
from pagekin.engine.extraction.fields.applying import FieldReader
from pagekin.engine.extraction.fields.page import texts_of
from pagekin.engine.extraction.rules import FieldRule

PIECES = [
    *(
        "a",
        "é",
        "山",
        "😀",
        "1",
        " ",
        "\n",
        "\x01",
        "\xa0",
        "\xad",
        "\u200b",
        "\u3000",
        "&amp;",
        "&nbsp;",
        "&#10;",
    ),
    *(
        "&copy",
        "&",
        "&nGt;",
        "<b>",
        "</b>",
        "<br>",
        "<sup>",
        "</sup>",
        "<q>",
        "<p>",
        "<pre>",
        "<table><td>",
        "\t",
        "<i hidden>",
        "</i>",
    ),
    *(
        "<a href='../x?a=1&copy=2'>",
        "<a href=' /é b'>",
        "<a href=//B.example>",
        "<img src=y alt='z&lt; '>",
        "<li>",
    ),
]


def test_a_long_value_is_whole():
    for count in (1600, 1700, 5000):
        document = Document(b"<body><div>" + b"<b>word</b> " * count + b"end!</div>")
        assert one_line(document, document.body) == "word " * count + "end!"


def test_values_read_together_are_those_of_the_writer():
    chance = random.Random(0)
    for _ in range(300):
        markup = "<body>" + "".join(chance.choices(PIECES, k=chance.randint(1, 14)))
        document = Document(markup.encode(), "https://a.example/b/c")
        nodes = range(document.body, len(document.nodes))
        matches = np.array([(0, 0, node, -1) for node in nodes], np.int32)
        written = one_lines(document, nodes)
        assert written == [" ".join(one_line(document, node).split()) for node in nodes], markup
        assert written == [one_line(document, node) for node in nodes] == texts_of(document, matches), markup
        matches = np.array([(0, 0, 0, place) for place in range(len(document.attributes))], np.int32).reshape(
            -1, 4
        )
        given = [document.decoded(start, stop, True) for _, start, stop, _, _ in document.attributes.tolist()]
        assert texts_of(document, matches) == [" ".join(each.split()) for each in given]
        addresses = [each and absolute(document, each) for each in given]
        assert texts_of(document, matches, np.ones(len(matches), bool)) == addresses


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        (FieldRule("x", "body > p"), "one"),  # libxml2 ends the `b` at the `p`, and a browser does not.
        (FieldRule("x", "body > p").as_learned(), "two"),
        (FieldRule("x", "del"), "old"),
        (FieldRule("x", "i"), "secret"),
        (FieldRule("x", "i", shown=True), "seen"),
        (FieldRule("x", "//i/text()", shown=True), "seen"),
        (FieldRule("x", "i", many=True), ["secret", "seen"]),
        (FieldRule("x", "(count(//p))"), "2"),
        (FieldRule("x", "//a/@href"), "https://a.example/p/12"),
        (FieldRule("x", "//a/@href", r"^/p/(\d+)"), "12"),
    ],
)
def test_rules_that_people_wrote_select_what_lxml_does(rule, value):
    markup = b"<b><p>one</p></b><p>two</p><del>old</del><u hidden><i>secret</i></u><i>seen</i><a href=/p/12>"
    assert FieldReader([rule]).read(Document(markup, "https://a.example/")) == {"": [{"x": value}]}


@pytest.mark.parametrize("options", [{"examples": [{"id": "1", "name": "Lamp 1"}]}, {"fields": "auto"}])
def test_a_saved_selector_holds_in_parsel_where_lxml_nests_otherwise(tmp_path, options):
    markup = "<h1>Shop</h1><div class=box><b class=wrap><p>Lamp {}</p></b></div><p>End</p>".format
    pages = [{"id": n, "html": markup(n)} for n in "123"]
    pagekin.extract(pages, save=tmp_path / "saved", **options)
    (entry,) = json.loads((tmp_path / "saved" / "extractors.json").read_text())["templates"].values()
    (rule,) = entry.get("fields") or entry["auto_fields"]
    assert parsel.Selector(markup(7)).css(rule["selector"]).xpath("string()").get() == "Lamp 7"
