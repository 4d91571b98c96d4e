import pytest
from lxml import html
from markdown_it import MarkdownIt

from pagekin.engine.extraction.text.applying import written
from tests.extraction import oracle

PAGE = """<h2>Заголовок</h2>
<p>One <b>bold </b>and <a href="../x y">a link</a>,<br>漢字&nbsp;&amp; <code>a*b</code></p>
<ol><li>first<ul><li><p>inner</p></li></ul></li><li>second</li></ol>
<pre><code class="language-py">if a &lt; b:\r\n\n    go()\n</code></pre><blockquote><p>said</p></blockquote>
<table><tr><th>k</th><th>v|w</th><th>z</th></tr>
<tr><td><p>1</p></td><td></td><td>3</td></tr></table>""".encode()
HOSTILE = b"""<p onclick="a()">x<script>a()</script><style>p{}</style>
<img src=x onerror=a()><svg onload=a()><a>s</a></svg>
<a href=" java&#9;script:a()">one</a><a href="data:text/html,x">two</a>
<a href='/ok"onmouseover="a()'>three</a>
<iframe src=x></iframe><form action=x><button formaction=x>four</button></form>
&lt;script&gt;a()&lt;/script&gt;\x1b[2J
<table><tr><td colspan='2" onclick="a()'>five</td></tr></table>"""


def test_text_keeps_the_structure():
    assert written(PAGE, "text", None) == (
        "Заголовок\n\nOne bold and a link,\n漢字 & a*b\n\n1. first\n  - inner\n2. second\n\n"
        "if a < b:\n\n    go()\n\nsaid\n\nk\tv|w\tz\n1\t\t3"
    )


def test_markdown_keeps_the_structure():
    assert written(PAGE, "markdown", "https://a.example/b/c/") == (
        "## Заголовок\n\nOne **bold** and [a link](https://a.example/b/x%20y),  \n漢字\xa0& `a*b`\n\n"
        "1. first\n   - inner\n2. second\n\n```py\nif a < b:\n\n    go()\n```\n\n> said\n\n"
        "| k | v\\|w | z |\n| --- | --- | --- |\n| 1 |  | 3 |"
    )


@pytest.mark.parametrize(
    "text",
    [
        "# a",
        "1. a",
        "- a",
        "> a",
        "a *b* _c_ `d`",
        "[a](b)",
        "<script>a</script>",
        "&amp; \\*",
        "---",
        "~~a~~",
        "a_b_c",
    ],
)
def test_text_does_not_become_markdown(text):
    page = "<p>" + text.replace("&", "&amp;").replace("<", "&lt;")
    shown = html.fromstring(
        MarkdownIt().enable("strikethrough").render(written(page.encode(), "markdown", None))
    )
    assert (shown.tag, len(shown), shown.text) == ("p", 0, text)


@pytest.mark.parametrize("form", ["html", "markdown"])
def test_nothing_that_could_run_is_kept(form):
    text = written(HOSTILE, form, None)
    root = html.fromstring(f"<div>{text if form == 'html' else MarkdownIt().render(text)}</div>")
    assert {each.tag for each in root.iter()} <= {"div", "p", "a", "table", "tr", "td"}
    assert [(name, value[:3]) for each in root.iter() for name, value in each.items()] == [("href", "/ok")]
    assert all(word in root.text_content() for word in ("one", "two", "three", "four", "five", "<script>a()"))
    assert "\x1b" not in text + written(HOSTILE, "text", None)


def test_every_form_has_all_the_visible_text():
    for page in oracle.soup(2, 500):
        page = page.replace(b"x1", b"").replace(b"x2", b"").replace(b"textarea", b"q")
        unseen = ("script", "title")
        visible = [
            each
            for top in oracle.elements(page)
            if top.getparent() is None
            for each in top.xpath(".//text()")
        ]
        wanted = sum(
            each.count("x") for each in visible if each.is_tail or each.getparent().tag not in unseen
        )
        assert [written(page, form, None).count("x") for form in ("text", "markdown", "html")] == [
            wanted
        ] * 3, page
