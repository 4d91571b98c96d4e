"""The text says what the page says: numbers, formulas, code and lists."""

import re

import pytest

from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import one_line
from tests.document.writing.samples import FORMS, written


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("2<sup>48</sup> calls", "2^48 calls"),
        ("10<sup>-3</sup>m, 5 km<sup>2</sup>", "10^-3 m, 5 km^2"),
        ("x<sup>n+1</sup>+(a)<sup>2</sup>", "x^(n+1)+(a)^2"),
        ("2<sup>2<sup>3</sup></sup>4", "2^2^3 4"),
        ("2<sup> 8 </sup>bits", "2^8 bits"),
        ('2<span style="vertical-align: super">8</span>', "2^8"),
        ("$19<sup>99</sup>, 19<sup>99</sup> €, 19<sup>99€</sup>", "$19.99, 19.99 €, 19.99€"),
        ("<sup>$</sup>1,019<sup>.99</sup> or $5.<sup>50</sup>", "$1,019.99 or $5.50"),
        ("19<span class=cents>99</span>", "19.99"),
        ("41<sup><a href=#n>1</a></sup> or 42<a href=#n><sup>2</sup></a>", "41[1] or 42[2]"),
        ("leaks<sup>1,2</sup> end.<sup>3</sup> 7<sup>[4]</sup>", "leaks[1,2] end.[3] 7[4]"),
        ("1<sup>st</sup> Acme<sup>TM</sup> Acme<sup>®</sup> Na<sup>+</sup>", "1st AcmeTM Acme® Na+"),
        ("1<sup>1</sup>/<sub>2</sub> cups", "1 1/2 cups"),
        ("of <sup>14</sup>C and H<sub>2</sub>O", "of ^14 C and H2O"),
        ("101<sub>2</sub> log<sub>2</sub>8 a<sub>i+1</sub>", "101_2 log2 8 a_(i+1)"),
        (
            "9<sup>1 of the terms and conditions that apply</sup>",
            "9 1 of the terms and conditions that apply",
        ),
        ("Was <del>20</del><ins>15</ins>.", "Was 20 15."),
        ("<s>$20</s>$15 (<del>a</del>)", "$20 $15 (a)"),
        ('<i style="text-decoration:line-through">20</i>15', "20 15"),
        ("1<img src=x>2<button>3</button><button>4</button>", "1 2 3 4"),
        ("<b>1</b><span>2</span>", "12"),
        ("<ruby>天<rp>(</rp><rt>てん</rt><rp>)</rp>気<rt>き</rt></ruby>は", "天気は"),
        ("<ruby><rb>東<rp>(<rt>とう<rp>)<rb>京<rt>きょう</ruby>へ", "東京へ"),
        ("<q>So</q>, co&shy;op&nvlt;", '"So", coop<\u20d2'),
    ],
)
def test_raised_lowered_and_struck_text(page, text):
    document = Document(page.encode())
    assert written(page) == one_line(document, document.body) == text


def test_each_format_keeps_numbers_apart():
    page = "2<sup>4<sup>8</sup></sup> <del>20</del><ins>15</ins> 41<sup><a href=/n>1</a></sup>"
    assert written(page, "markdown") == r"2^4^8 ~~20~~ 15 41[[1](/n)]"
    assert written(page, "html") == (
        '<p>2<sup>4^8</sup> <del>20</del> <ins>15</ins> 41<sup><a href="/n">1</a></sup></p>'
    )


def drawn(name, *parts, height=0):
    inner = "".join(part if "<" in part else f'<path data-c="{ord(part):X}"></path>' for part in parts)
    return f'<g data-mml-node="{name}" transform="translate(5,{height})">{inner}</g>'


def typed(name, character):
    return f'<mjx-{name}><mjx-c class="mjx-c{ord(character):X} TEX-I"></mjx-c></mjx-{name}>'


def contained(*parts):
    return f'<mjx-container class="MathJax"><svg>{drawn("math", *parts)}</svg></mjx-container>'


MATHML = (
    '<math><semantics><mi>x</mi><annotation encoding="application/x-tex">{}</annotation></semantics></math>'
)


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("<math><mfrac><mn>3</mn><mn>17</mn></mfrac></math>", "3/17"),
        ("<math><mn>2</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "2 1/2"),
        ("<math><msup><mn>10</mn><mn>5</mn></msup><mo>=</mo><mn>2</mn><mi>x</mi></math>", "10^5 = 2x"),
        (
            "<math><mfrac><mrow><mi>a<mo>+</mo></mi><mi>b</mi></mrow><msqrt><mn>2</mn></msqrt></mfrac></math>",
            "(a+b)/(√(2))",
        ),
        ("<math><mfrac><mn>1</mn><mrow><mn>2</mn><mi>a</mi></mrow></mfrac></math>", "1/(2a)"),
        ("<math><mroot><mi>x</mi><mn>3</mn></mroot></math>", "x^(1/3)"),
        (
            "<math><mfenced><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr>"
            "<mtr><mtd>3</mtd></mtr></mtable></mfenced></math>",
            "(1, 2; 3)",
        ),
        ('<math alttext="5$"></math>', r"$5\$$"),
        ('<math alttext="x^2"><mi>x</mi></math>', "$x^2$"),
        (
            f'<span class="katex"><span class="katex-mathml">{MATHML.format("x_i")}</span><i>xi</i></span>',
            "$x_i$",
        ),
        (
            '<span class="mwe-math-element"><span style="display: none;">'
            + MATHML.format(r"{\displaystyle N}")
            + '</span><img class="mwe-math-fallback-image-inline" alt="N"></span>',
            "$N$",
        ),
        (
            '<span class="MathJax_Preview">x2</span><span class="MathJax" id="MathJax-Element-1-Frame">'
            '<nobr>x2</nobr></span><script type="math/tex">x^2 &amp; y</script>',
            "$x^2 &amp; y$",
        ),
        (
            '<span class="MathJax" id="MathJax-Element-1-Frame" data-mathml="<math><msup><mn>2</mn><mn>8</mn>'
            '</msup></math>"><nobr>28</nobr></span>',
            "2^8",
        ),
        (contained(drawn("mi", "𝐹")), "F"),
        (contained(drawn("mfrac", drawn("mn", "3"), drawn("mn", "1", "7"), "<rect></rect>")), "3/17"),
        (contained(drawn("mfrac", drawn("mi", "n"), drawn("mn", "2"))), "n; 2"),
        (
            '<span class="katex"><span class="katex-html"><span class="mord">1</span>'
            '<span class="mord">0</span>'
            '<span class="msupsub"><span style="top:-3em"><span class="mfrac"><span style="top:-2em">4</span>'
            '<span class="frac-line"></span>'
            '<span style="top:-3em">3</span></span></span></span></span></span>',
            "10^(3/4)",
        ),
        (
            contained(drawn("msubsup", drawn("mi", "𝑥"), drawn("mn", "2"), drawn("mi", "𝑖", height=-9))),
            "x_i^2",
        ),
        (contained(drawn("msqrt", f"<g>{drawn('mn', '2')}</g>", drawn("mo", "√"))), "√(2)"),
        (
            f"<mjx-container><mjx-math><mjx-msup>{typed('mn', '2')}<mjx-script>{typed('mi', '𝑛')}"
            "</mjx-script></mjx-msup></mjx-math></mjx-container>",
            "2^n",
        ),
        ('<img class="latex" alt="\\pi r^2" src="a.png">', r"$\pi r^2$"),
        ('<img src="https://a.example/latex.php?latex=a%2Bb+c&amp;bg=fff">', "$a+b c$"),
        ('<span data-tex="\\sum_i">drawn</span>', r"$\sum_i$"),
        ('<span class="mathjax">plain <b>words</b></span>', "plain words"),
    ],
)
def test_a_formula_is_given_once(formula, text):
    document = Document(f"<p>So {formula} holds".encode())
    assert written(document.markup) == one_line(document, document.body) == f"So {text} holds"


def test_a_displayed_formula_is_a_paragraph():
    page = 'a<script type="math/tex; mode=display">x_1 * y % why\n+ z</script>b'
    assert written(page, "markdown") == "a\n\n$$x_1 * y + z$$\n\nb"


@pytest.mark.parametrize(
    "tex",
    [
        r"$\alpha_{i} * \frac{a}{b}$",
        r"\(x_1 \le y\)",
        r"\[a_{[i]}\]",
        "$$ a_* $$",
        r"\begin{a*}x_\\ y\end{a*}",
    ],
)
def test_tex_in_the_text_is_not_escaped(tex):
    assert written(f"<p>So {tex}, *a*", "markdown") == rf"So {tex}, \*a\*"


def test_prices_are_not_tex():
    assert written("$5 *or* $6", "markdown") == r"$5 \*or\* $6"


CODE = "def f():\n\n    go(1)"
LINES = ("def f():", "", "    go(1)")


def lines(pattern, between=""):
    return between.join(pattern.format(number=number, line=line) for number, line in enumerate(LINES, 101))


@pytest.mark.parametrize(
    "page",
    [
        f'<pre class="language-py">\r\n{CODE}\n\n</pre>',
        f'<pre><code class="hljs py">{CODE}</code><button>Copy</button></pre>',
        f'<pre class="brush: py; gutter: true">{CODE}</pre>',
        '<div class="highlight-py notranslate"><div class="highlight"><pre>'  # Pygments
        + lines('<span class="linenos">{number}</span>{line}\n'),
        '<div class="language-py"><pre><code><table class="rouge-table"><tr><td class="rouge-gutter gl">'
        f'<pre class="lineno">1\n2\n3</pre></td><td class="rouge-code"><pre>{CODE}</pre></td></tr></table>',
        '<figure class="highlight py"><table><tr><td class="gutter"><pre>'  # Hexo
        + lines('<span class="line">{number}</span><br>')
        + '</pre></td><td class="code"><pre>'
        + lines('<span class="line">{line}</span><br>'),
        '<table><tr><td><pre>1\n2\n3</pre></td><td><pre><code data-lang="py">' + CODE,
        '<pre class="chroma"><code class="language-py">'
        + lines('<span class="line"><span class="ln">{number}</span><span class="cl">{line}\n</span></span>'),
        '<pre data-language="py">' + lines('<span style="user-select:none">{number}</span>{line}\n'),
        '<pre data-lang="py">' + lines('<span style="padding-right: 5px">{number}:</span>{line}\n'),
        '<pre class="shiki" data-language="py"><code>' + lines('<span class="line">{line}</span>', "\n"),
        '<pre class="shiki" data-language="py"><code>' + lines('<span class="line">{line}</span>'),
        '<pre class="prism-code language-py">' + lines('<div class="token-line">{line}</div>'),
        '<pre class="prism-code language-py">' + lines('<span class="token-line">{line}<br></span>'),
        f'<pre class="line-numbers language-py">{CODE}<span class="line-numbers-rows"><span></span></span>',
        '<pre><code class="language-py"><table class="hljs-ln">'
        + lines(
            '<tr><td class="hljs-ln-numbers"><div>{number}</div><td class="hljs-ln-code"><div>{line}</div>'
        ),
        '<div class="syntaxhighlighter  py"><table><tr><td class="gutter">'
        + lines('<div class="line">{number}</div>')
        + '</td><td class="code">'
        + lines('<div class="line"><code>{line}</code></div>\n').replace("    ", "&nbsp;" * 4),
        '<div class="CodeMirror-code" data-lang="py">'
        + lines(
            '<div><div class="CodeMirror-linenumber">{number}</div>'
            '<pre class="CodeMirror-line">{line}</pre></div>'
        ),
        '<table data-lang="py">'  # GitHub
        + lines('\n <tr>\n  <td class="blob-num"></td>\n  <td class="blob-code">{line}</td>\n </tr>'),
        '<code class="lang-py">' + lines("{line}<br>\n"),
    ],
)
def test_code_has_its_lines_and_language_and_no_numbers(page):
    assert [re.sub("</?figure>", "", written(page, form)) for form in FORMS] == [
        CODE,
        f"```py\n{CODE}\n```",
        f'<pre><code class="language-py">{CODE}</code></pre>',
    ]


def test_numbers_that_are_not_beside_code_stay():
    assert (
        written('<div class="gutter">2024</div><p>a<pre class="line-numbers">1\n2</pre>')
        == "2024\n\na\n\n1\n2"
    )


def test_the_signs_of_a_diff_stay():
    assert (
        written('<pre><span class="select-none">+</span>a\n<span class="select-none">-</span>b') == "+a\n-b"
    )


def test_a_style_may_keep_the_lines_of_prose():
    assert written('<p style="white-space: pre-line">a\nb\n\nc</p>d\ne') == "a\nb\n\nc\n\nd e"


@pytest.mark.parametrize(
    ("page", "text", "markdown"),
    [
        ("<ul><li>a</li><ul><li>b</ul><li>c</ul>", "- a\n  - b\n- c", None),
        ("<ul><ul><li>a</ul></ul>", "- a", None),
        ("<ol start=4><li>a<li hidden>x<li>b</ol>", "4. a\n5. b", None),
        ("<ol><li>a<li value=7>b<li>c</ol>", "1. a\n7. b\n8. c", "1. a\n\n7) b\n8) c"),
        ("<ol reversed><li>a<li>b</ol>", "2. a\n1. b", "2. a\n\n1) b"),
        ("<ol type=a><li>x<li>y</ol><ol type=I start=4><li>z", "a. x\nb. y\n\nIV. z", "1. x\n2. y\n\n4) z"),
        ("<ul><li>a</ul><ul><li>b</ul>", "- a\n\n- b", "- a\n\n* b"),
        ("<li>a</li> <li>b</li>c", "- a\n- b\nc", "- a\n- b\n\nc"),
        ("<ul><li><li><p>a<p>b</ul>", "- a\n\nb", "- a\n\n  b"),
    ],
)
def test_lists_are_as_a_browser_shows_them(page, text, markdown):
    assert (written(page), written(page, "markdown")) == (text, markdown or text)


def test_cells_stay_in_their_columns():
    page = "<table><caption>T</caption><tr><td rowspan=2>a<td colspan=2>b<tr><td>c<br>d<td>e<tr><td> </table>"
    assert written(page) == "T\na\tb\n\tc d\te"
    assert written(page, "markdown") == "T\n\n| a | b |  |\n| --- | --- | --- |\n|  | c d | e |"


@pytest.mark.parametrize(
    "page",
    [
        "<table><tr><td>a<td>b</table>",
        "<table><tr><td>a<tr><td>b</table>",
        "<table role=presentation><tr><td>a<td>b<tr><td>c<td>d</table>",
        "<table><tr><td>a<td><h2>b</h2><tr><td>c<td>d</table>",
        "<table><tr><td>a<td><table><tr><td>b</table><tr><td>c<td>d</table>",
        f"<table><tr><td>a<td>{'<p>Some words of a long story, and more.' * 20}<tr><td>c<td>d</table>",
    ],
)
def test_a_table_for_layout_is_no_table(page):
    assert "|" not in written(page, "markdown") and "<t" not in written(page, "html")
