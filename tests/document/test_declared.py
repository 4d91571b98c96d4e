import json

import pytest

from pagekin.engine.document import declared
from pagekin.engine.document.declared import declared_body, json_ld, meta, microdata, text_of, things_in
from pagekin.engine.document.tree import Document


def page(*scripts, body=""):
    head = "".join(f'<script type="application/ld+json">{script}</script>' for script in scripts)
    return Document(f"<head>{head}</head><body>{body}".encode(), "https://shop.example/a/")


@pytest.mark.parametrize(
    "source",
    [
        '{"name": "a, ]"}',
        '/*<![CDATA[*/ {"name": "a, ]"} /*]]>*/',
        '<!-- {"name": "a, ]",} -->',
        '{"name": "a, ]"};',
        "{&quot;name&quot;: &quot;a, ]&quot;}",
    ],
)
def test_json_ld_is_read_as_sites_write_it(source):
    assert json_ld(page(source)) == [{"name": "a, ]"}]


@pytest.mark.parametrize("source", ["{", "[" * 100_000, '{"a": ' * 50_000, '"' * 99_999])
def test_broken_json_ld_holds_no_thing(source):
    assert list(things_in(json_ld(page(source)))) == []


def test_a_lone_surrogate_does_not_reach_a_value():
    assert text_of(json_ld(page('{"name": "a\\ud800"}'))[0]).encode() == b"a?"


def test_every_script_is_found_and_only_those_asked_for_are_parsed():
    document = page(*(json.dumps({"n": number}) for number in range(600)), '{"author": "A"}')
    assert json_ld(document, [b'"author"']) == [{"author": "A"}]
    assert len(document.declared) == 2
    assert len(json_ld(document)) == 601


def test_microdata_and_rdfa_have_the_shape_of_json_ld():
    body = """<div itemscope itemtype="http://schema.org/Product"><h1 itemprop="name">Red <b>cup</b></h1>
        <img itemprop="image" src="1.jpg"><img itemprop="image" src="2.jpg">
        <p itemprop="offers" itemscope itemtype="http://schema.org/Offer"><meta itemprop="price" content="5">
        <span hidden itemprop="priceCurrency">EUR</span></p></div><span itemprop="name">Stray</span>
        <p typeof="Event"><time property="startDate" datetime="2024-05-06">x</time>"""
    product, event = microdata(page(body=body))
    assert product["name"] == "Red cup"
    assert product["image"] == ["https://shop.example/a/1.jpg", "https://shop.example/a/2.jpg"]
    assert (product["offers"]["price"], product["offers"]["priceCurrency"]) == ("5", "EUR")
    assert (event["@type"], event["startDate"]) == (["Event"], "2024-05-06")


def test_meta_takes_the_first_of_each_name():
    body = '<meta property="OG:Title" content=" A &amp; B "><meta name="og:title" content="C"><meta name=x>'
    assert meta(page(body=body)) == {"og:title": "A & B"}


@pytest.mark.parametrize(
    ("thing", "markup"),
    [
        ({"@type": "NewsArticle", "articleBody": "1 < 2\n\nA &amp; B"}, b"<p>1 &lt; 2</p><p>A &amp; B</p>"),
        ({"@graph": [{"@type": "Article", "articleBody": "<p>One</p>"}]}, b"<p>One</p>"),
        ({"@type": "JobPosting", "description": "&lt;p&gt;Work&lt;/p&gt;"}, b"<p>Work</p>"),
        ({"@type": "DiscussionForumPosting", "text": "Hello"}, b"<p>Hello</p>"),
        ({"@type": "Product", "description": "A cup"}, None),
    ],
)
def test_a_declared_body_is_markup(thing, markup):
    assert declared_body(page(json.dumps(thing))) == markup


def test_a_short_declared_body_is_not_parsed(monkeypatch):
    document = page(json.dumps({"@type": "Article", "articleBody": 'a "b" ' * 20, "keywords": "k" * 900}))
    assert declared_body(document, 100)
    document.declared.clear()
    monkeypatch.setattr(declared, "_parsed", None)
    assert declared_body(document, 200) is None
