import random

import numpy as np
import pytest
from lxml import html

from pagekin.engine.document.links import absolute, image_address
from pagekin.engine.document.tags import TAG
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import Style, one_line, write
from tests.document.writing import oracle
from tests.document.writing.samples import FORMS, blocks_with, whole, written

PAGE = """<h2>Заголовок</h2>
<p>One <b>bold </b>and <a href="../x y">a link</a>,<br>漢字&nbsp;&amp; <code>a*b</code></p>
<ol><li>first<ul><li><p>inner</p></li></ul></li><li>second</li></ol>
<pre><code class="language-py">if a &lt; b:\r\n\n    go()\n</code></pre><blockquote><p>said</p></blockquote>
<table><tr><th>k</th><th>v|w</th><th>z</th></tr>
<tr><td><p>1</p></td><td></td><td>3</td></tr></table>"""
HOSTILE = """<p onclick="a()">x<script>a()</script><style>p{}</style>
<img src=javascript:a() onerror=a()><svg onload=a()><a>s</a></svg>
<a href=" java&#9;script:a()">one</a><a href="data:text/html,x">two</a>
<a href='/ok"onmouseover="a()'>three</a>
<iframe src=x></iframe><form action=x><button formaction=x>four</button></form>
&lt;script&gt;a()&lt;/script&gt;\x1b[2J\x9b
<table><tr><td colspan='2" onclick="a()'>five</td></tr></table>"""


def test_text_keeps_the_structure():
    assert written(PAGE) == (
        "Заголовок\n\nOne bold and a link,\n漢字 & a*b\n\n1. first\n  - inner\n2. second\n\n"
        "if a < b:\n\n    go()\n\nsaid\n\nk\tv|w\tz\n1\t\t3"
    )


def test_markdown_keeps_the_structure():
    assert written(PAGE, "markdown", "https://a.example/b/c/") == (
        "## Заголовок\n\nOne **bold** and [a link](https://a.example/b/x%20y),  \n漢字\xa0& `a*b`\n\n"
        "1. first\n   - inner\n2. second\n\n```py\nif a < b:\n\n    go()\n```\n\n> said\n\n"
        "| k | v\\|w | z |\n| --- | --- | --- |\n| 1 |  | 3 |"
    )


def test_html_keeps_the_structure():
    page = "<dl><dt>a<dd><p>b<p>c</dl><hr><figure><figcaption>d</figcaption></figure><div><p> </div>"
    assert written(page, "html") == (
        "<dl><dt>a</dt><dd>b<p>c</p></dd></dl>\n<hr>\n<figure><figcaption>d</figcaption></figure>"
    )


@pytest.mark.parametrize(
    ("page", "markdown"),
    [
        ("<span>&lt;</span>img src=x&gt;", r"\<img src=x>"),
        ("!<a href=/a>b</a>", r"\![b](/a)"),
        ("<b>Note:</b>x", "**Note**:x"),
        ("注意<b>「重要」</b>です", "注意「**重要**」です"),
        ("<b>a <i>b</i></b><b> c</b>", "**a _b_ c**"),
        ("[x] a[1] [b]<span>(c)</span>", r"\[x] a[1] [b\](c)"),
        ("<h2>C #</h2>", r"## C \#"),
        ("<b>1</b>. a_b AT&amp;T 1 &lt; 2", "**1**. a_b AT&T 1 < 2"),
        ("<span>1</span>. a", r"1\. a"),
        ("<a href=/a><h3>b</h3><p>c</a>", "### [b](/a)\n\n[c](/a)"),
    ],
)
def test_markdown_has_no_seams_and_few_escapes(page, markdown):
    assert written(page, "markdown") == markdown


def test_rendered_markdown_gives_what_the_html_does():
    renderer, chance = oracle.renderer(), random.Random(0)
    for page in oracle.pages(0, 400):
        document = Document(page.encode(), "https://a.example/b/")
        cuts = sorted(chance.sample(range(len(document.nodes) + 1), 4))
        for spans in (whole(document), np.array(cuts, np.int32).reshape(2, 2)):
            both = [write(document, spans, Style(form, images=True)) for form in ("html", "markdown")]
            assert oracle.difference(*both, renderer) is None, page


def test_tex_cannot_carry_markup():
    pieces = [
        "$",
        "$$",
        r"\(",
        r"\)",
        "\\",
        "&lt;",
        "b>",
        "1@a.b>",
        "[",
        "]",
        "(",
        ")",
        "!",
        "`",
        " ",
        "<br>",
        ":",
    ]
    renderer, chance = oracle.renderer(), random.Random(0)
    for _ in range(1500):
        text = "".join(chance.choices(pieces, k=9))
        for page in (text, f"${text}$", f'<span data-tex="{text}"></span>'):
            assert oracle.Reading(renderer.render(written(page, "markdown"))).tags <= {"p", "br"}, page


@pytest.mark.parametrize("form", ["html", "markdown"])
def test_nothing_that_could_run_is_kept(form):
    text = written(HOSTILE, form, images=True)
    root = html.fromstring(f"<div>{text if form == 'html' else oracle.renderer().render(text)}</div>")
    assert {each.tag for each in root.iter()} <= {"div", "p", "a"}
    assert [(name, value[:3]) for each in root.iter() for name, value in each.items()] == [("href", "/ok")]
    assert all(word in root.text_content() for word in ("one", "two", "three", "four", "five", "<script>a()"))
    assert not {"\x1b", "\x9b"} & {*text, *written(HOSTILE)}


def test_every_form_has_all_the_visible_text():
    for page in oracle.pages(1, 300):
        page = page.replace(" hidden", "")
        assert [written(page, form).count("word") for form in FORMS] == [page.count("word")] * 3, page


@pytest.mark.parametrize(
    "tag", ["div", "blockquote", "ul><li", "b", "sup", "table><tr><td", "math><mrow", "pre"]
)
def test_depth_loses_nothing(tag):
    page = f"<{tag}>x " * 3000
    assert [written(page, form).count("x") for form in ("text", "html")] == [3000] * 2
    assert oracle.renderer().render(written(page, "markdown")).count("x") == 3000


def test_spans_keep_the_structure_around_them():
    page = b"<p>no<ol><li>no<li>one<li>no<li><blockquote>two<br>no<br>three</ol><h2><b>four</b></h2><p>no"
    document = Document(page)
    spans = blocks_with(document, "one", "two", "three", "four")
    assert write(document, spans, Style("markdown")) == "2. one\n\n4) > two\n   >\n   > three\n\n## **four**"
    assert write(document, spans[:0], Style()) == ""


def test_an_item_or_a_cell_that_holds_everything_is_not_shown():
    document = Document(b"<table><tr><td>no<td>no<tr><td>no<td><ul><li><p>one<p>two</table>")
    assert write(document, blocks_with(document, "one", "two"), Style("markdown")) == "one\n\ntwo"


def test_a_formula_is_text_of_its_block():
    document = Document(b'<p><img class=tex alt="a"> one <img class=tex alt="b"><p><img class=tex alt="one">')
    assert write(document, blocks_with(document, "one"), Style()) == "$a$ one $b$\n\n$one$"


def test_images_come_with_their_lines():
    document = Document(
        b'<p><img src=no.png>no<p><img src=a.png alt="A [1]">one<a href=b><img src=# data-src=b.png></a>'
        b"<div><b><img srcset='s.png 1x, c.png 2x'></b>two</div>"
        b"<p><img src=no.png><p>three<img src=no.gif width=1>",
        "http://a.example/",
    )
    spans = blocks_with(document, "one", "two", "three")
    assert write(document, spans, Style("markdown", links=False, images=True)) == (
        "![A \\[1\\]](http://a.example/a.png)one![](http://a.example/b.png)\n\n"
        "![](http://a.example/c.png)two\n\nthree"
    )
    assert "img" not in write(document, spans, Style("html"))


def test_posts_have_their_authors_and_dates():
    document = Document(b"<ol><li>one<li> <li>two<ul><li>three</ul></ol>")
    first, empty, second, _ = np.flatnonzero(document.nodes["tag"] == TAG["li"]).tolist()
    posts = [(first, "*Ann*", "2020-01-02"), (empty, "Nobody", None), (second, None, "<May>")]
    assert [write(document, whole(document), Style(form), posts) for form in FORMS] == [
        "one\n\ntwo\n\n- three",
        "**\\*Ann\\***, 2020-01-02\n\none\n\n---\n\n\\<May>\n\ntwo\n\n- three",
        "<p><strong>*Ann*</strong>, 2020-01-02</p>\n<p>one</p>\n<hr>\n<p>&lt;May&gt;</p>\n<p>two</p>\n"
        "<ul><li>three</li></ul>",
    ]


def test_a_field_is_one_line_even_if_it_is_hidden():
    document = Document(
        b"<title>a\n&amp; b</title><div><p>c&nbsp;<i hidden>d<style>e</style></i><pre>f\n g</pre>"
    )
    title, div, hidden = (document.nodes["tag"].tolist().index(TAG[name]) for name in ("title", "div", "i"))
    assert [one_line(document, node) for node in (title, title + 1, div, hidden)] == [
        "a & b",
        "a & b",
        "c f g",
        "d",
    ]


@pytest.mark.parametrize(
    ("url", "base", "resolved"),
    [
        ("https://ann:secret@a.example/b/c", "", "https://a.example/b/x"),
        (
            "https://ann:secret@a.example/b/c",
            "<base target=_top><base href=/v/><base href=/w/>",
            "https://a.example/v/x",
        ),
        (None, "<base href=https://b.example/d/>", "https://b.example/d/x"),
        ("https://a.example", "<base href=javascript:a()>", "https://a.example/x"),
        (None, "", "x"),
    ],
)
def test_links_start_from_the_base(url, base, resolved):
    assert written(f"{base}<a href=x>y</a>", "markdown", url) == f"[y]({resolved})"


def test_the_quick_way_to_resolve_a_link_agrees_with_ada():
    starts = ["", "", "/", "//", "http://", "https://", "https://a.b", "//a.b/", "../", "#", "?", "HTTP://"]
    pieces = [
        *"//..aB1?#:@%' é\\-|\n",
        "../",
        "./",
        "%2e",
        "%2E",
        "xn--",
        "0x",
        "&amp;",
        "&copy",
        "&#47;",
        "com",
    ]
    chance = random.Random(0)
    for url in ("https://a.example/b/c/d?e/f#g", "http://a.example:81", "ftp://a.example/b", None):
        links = [
            chance.choice(starts) + "".join(chance.choices(pieces, k=chance.randrange(6)))
            for _ in range(1500)
        ]
        for link in links:
            document = Document(f'<a href="{link}">x</a>'.encode(), url)
            found = html.fromstring(write(document, whole(document), Style("html"))).xpath("//@href")
            wanted = absolute(document, document.attributes_of(document.body + 1)["href"])
            assert found == [wanted] or (not found and (":" in link or not link.strip())), link


@pytest.mark.parametrize(
    "page",
    [
        "<img src=/blank.gif data-lazy-src=a.png>",
        "<img data-srcset='s.png 100w,a.png 900w'>",
        "<picture><source srcset=a.png><img></picture>",
        "<img src='data:image/gif;base64,AA'> <noscript><img src=a.png></noscript>",
    ],
)
def test_a_lazy_image_has_its_real_address(page):
    document = Document(page.encode(), "https://a.example/")
    assert (
        image_address(document, document.nodes["tag"].tolist().index(TAG["img"])) == "https://a.example/a.png"
    )
