from concurrent.futures import ThreadPoolExecutor

import pytest
from lxml import etree

from pagekin.engine.encoding.dom import CutShortError, parse


@pytest.mark.parametrize(
    ("markup", "body"),
    [
        ('<?xml version="1.0" encoding="iso-8859-1"?><p>é', "<p>é</p>"),
        ("<body><meta charset=gbk>中", '<meta charset="gbk"/>中'),
        ("<p>a<!-- b -->c", "<p>ac</p>"),
        ("<p>a</p></html><div>b</div></html>c<i>", "<p>a</p><div>b</div>c<i/>"),
        ("<html></html><html><head><title>a</title></head><body><p>b", "<title>a</title><p>b</p>"),
    ],
)
def test_the_body_holds_the_whole_page(markup, body):
    assert etree.tostring(parse(markup.encode()).find("body"), encoding=str) == f"<body>{body}</body>"


def test_control_characters_after_the_end_are_kept():
    assert "".join(parse(b"<p>a</p></html>\x01b").itertext()) == "a\x01b"


@pytest.mark.parametrize("markup", [b"", b"<!-- a -->", b"</p>"])
def test_markup_without_elements_is_a_bare_root(markup):
    assert [element.tag for element in parse(markup).iter()] == ["html"]


def test_depth_and_text_past_the_default_limits_are_read():
    assert len(list(parse(b"<div>" * 2000).iter())) == 2002
    assert parse(b"<p>" + b"x" * 11_000_000 + b"<b>").find(".//b") is not None


def test_only_the_pages_that_would_be_cut_short_are_refused():
    def outcome(depth):
        try:
            return len(list(parse(b"</x>" * 200 + b"<div>" * depth).iter()))
        except CutShortError as error:
            return str(error)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(outcome, [3000, 5] * 20)) == ["nested too deeply for lxml", 7] * 20
