"""Worked values, each from a fault that users of other tools have met."""

import pytest

import pagekin


def score(a, b, measure, **options):
    forth, back = (
        pagekin.compare(*pair, measure=measure, **options).scores[measure] for pair in ((a, b), (b, a))
    )
    assert forth == back
    return forth


def test_long_repeats_do_not_hide_a_match():
    assert score("<h1></h1>" + "<p></p>" * 300, "<h2></h2>" + "<p></p>" * 300, "structure") == 300 / 301


def test_structure_ignores_nesting_and_tree_does_not():
    pair = "<div></div><p></p>", "<div><p></p></div>"
    assert score(*pair, "structure") == 1
    assert score(*pair, "tree") == 0.75


def test_text_with_an_xml_declaration():
    page = '<?xml version="1.0" encoding="iso-8859-1"?><p class="é">x</p>'
    assert score(page, page, "blend") == 1


def test_pages_with_no_tags_but_the_implied_ones_and_no_classes():
    assert score("<html><body>text</body></html>", "<body>other</body>", "blend") == 1
    assert score("<html><body>text</body></html>", "<p>", "blend") == 0.5


def test_classes_are_case_sensitive_and_decoded():
    assert score('<p class="a&amp;b\tC">', '<p class="a&b c">', "style") == 1 / 3


def test_layout_ignores_how_often_a_thing_repeats():
    short, long = (f'<article class="post"><h1>t</h1>{"<p>x</p>" * count}</article>' for count in (2, 40))
    assert score(short, long, "structure") < 0.2
    assert pagekin.cluster([short, long]).labels.tolist() == [0, 0]


def test_a_score_of_exactly_the_threshold_makes_neighbours():
    pair = ["<p></p>" * 9 + "<a></a>", "<p></p>" * 9 + "<b></b>"]
    assert score(*pair, "structure") == 0.9
    assert pagekin.cluster(pair, measure="structure", threshold=0.9).labels.tolist() == [0, 0]


def test_the_parts_say_what_differs():
    found = pagekin.compare(
        '<ul class="a b"><li><li><li></ul>', '<ul class="a c"><li></ul><hr>', measure="blend"
    )
    assert found.classes == ({"a": 1}, {"b": 1}, {"c": 1})
    assert found.tags == ({"ul": 1, "li": 1}, {"li": 2}, {"hr": 1})


def test_an_option_goes_to_the_measures_that_take_it():
    found = pagekin.compare('<p class="a">', '<p class="b">', measure=["style", "blend"], weight=0.25)
    assert found.scores == {"style": 0, "blend": 0.25}
    with pytest.raises(pagekin.UsageError, match="weight applies"):
        pagekin.compare("<p>", "<p>", measure="style", weight=0.25)


def test_a_measure_that_cannot_score_says_why_and_the_rest_go_on():
    deep = "<div>" * 5000
    found = pagekin.compare(deep, deep)
    assert list(found.unscored) == ["tree"]
    assert found.scores["structure"] == 1
    with pytest.raises(pagekin.PagekinError, match="cannot be encoded"):
        pagekin.compare(deep, deep, measure="tree")


def test_what_is_no_page_gets_no_score():
    with pytest.raises(pagekin.PagekinError, match="not a usable page: no_tags"):
        pagekin.compare(b"words", "<p>")
