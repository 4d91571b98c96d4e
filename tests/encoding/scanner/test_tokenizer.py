from html.entities import html5

import pytest

from tests.encoding.scanner import oracle, soup
from tests.encoding.scanner.batches import names_in, scan


@pytest.mark.parametrize("made", [soup.pages, soup.scripts])
def test_tags_and_classes_equal_lxmls(made):
    pages = made(1, 2500)
    found = scan(pages)
    for number, page in enumerate(pages):
        assert found["tags"].names(number) == oracle.lxml_tags(page.encode()), page
        classes = found["classes"].names(number)
        assert sorted(classes) == sorted(oracle.classes(page)), page
        # lxml drops a second <html>, <head> or <body>, and so their classes.
        if not any(f"<{name}" in page for name in oracle.IMPLIED):
            assert set(classes) == oracle.lxml_classes(page.encode()), page


@pytest.mark.parametrize(
    ("page", "tags"),
    [
        ("<html><body>text</body></html>", ""),
        ("<P><BR/><Svg:Path>", "p br svg:path"),
        ("<script/><b></script>", "script b"),
        ("<script src=a/><b></script><i>", "script i"),
        ("<script><!--<script></script><b>--></script><i>", "script i"),
        ("<title><b></titles></TITLE ><i>", "title i"),
        ("<noscript><b></noscript>", "noscript b"),
        ("<plaintext></plaintext><b>", "plaintext"),
        ("<!--><a><!---><b><!-- --!><i><!-- <u>", "a b i"),
        ("<a title='>'><b></b x='><u>'><i class=cut", "a b"),
        ('<?xml version="1.0" encoding="iso-8859-1"?><p>1 < 2 <3', "p"),
        ("</html><p>", "p"),
    ],
)
def test_worked_tags(page, tags):
    assert names_in(page, "tags") == tags.split()


def test_classes_come_from_every_start_tag_once():
    page = "<body class='a B'><p class=b class=c></p class=d><body class='e\ta\u00a0f a'>"
    assert names_in(page, "classes") == ["a", "B", "b", "e", "a\u00a0f"]


def test_every_named_reference_decodes_as_in_lxml():
    pages = [f'<p class="x&{name} y&{name}z &{name}= &{name[:-1]}">' for name in html5]
    found = scan(pages, ["classes"])["classes"]
    for number, page in enumerate(pages):
        assert set(found.names(number)) == oracle.lxml_classes(page.encode()), page


def test_numeric_references_decode_as_in_lxml():
    codes = [
        *range(300),
        0x7FF,
        0x800,
        0xD7FF,
        0xD800,
        0xDFFF,
        0xE000,
        0xFFFF,
        0x10000,
        0x10FFFF,
        0x110000,
        2**70,
    ]
    page = "".join(f'<p class="a{code}&#{code};b &#x{code:X}g">' for code in codes)
    assert set(names_in(page, "classes")) == oracle.lxml_classes(page.encode())


def test_a_value_that_grows_when_decoded_fits():
    assert names_in(f"<p class={'&nGt;' * 5000}>", "classes") == [html5["nGt;"] * 5000]


def test_names_that_lxml_would_mangle_stay_apart():
    long = b"a" * 150
    found = scan([b"<%sx><%sy><a\xff class='\xfe \xff \0'><a\xfe><a\0>" % (long, long)])
    assert len(set(found["tags"].row(0))) == 5
    assert len(found["classes"].row(0)) == 3
