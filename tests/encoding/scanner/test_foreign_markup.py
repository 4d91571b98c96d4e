"""Markup that is not the template's changes nothing."""

import random
import string
from collections import Counter

import pytest

import pagekin
from tests.encoding.scanner.additions import LEADING, TRAILING, UNSIGNED, added_to, panel
from tests.encoding.scanner.batches import names_in, scan

STORY = '<article class="story"><h1>A</h1><header class="by"><a href="/w">W</a></header><p>Text</p></article>'


def site(content, after=""):
    return (
        '<html><body><div class="site"><header><nav><a href="/">Home</a></nav></header>'
        f'<main>{content}</main><footer class="end"><p>Us</p></footer></div>{after}</body></html>'
    )


def weights(page):
    return Counter(names_in(page, "layout"))


@pytest.mark.parametrize("name", [*LEADING, *TRAILING, *UNSIGNED])
def test_added_markup_leaves_layout_and_salience_as_they_were(name):
    found = scan([site(STORY), added_to(site(STORY), name)], ["layout", "salience"])
    for feature in found.values():
        assert feature.row(0).tolist() == feature.row(1).tolist()


def test_a_named_dialog_is_found_inside_an_unclosed_wrapper():
    page = '<body><div class="site"><h1>A</h1></body>'
    assert weights(added_to(page, "onetrust")) == weights(page)


@pytest.mark.parametrize(
    "page",
    [
        f'<div class="cookie-banner-shown">{STORY}</div>',
        '<div id="chat"><h1>Logs</h1><p class="own">Hello</p></div>',
        '<div role="dialog"><h1>Sign in</h1><form class="own"></form></div>',
        '<div style="position:fixed"><nav class="own"></nav></div>',
        '<div class="cookies"><p class="own">Never closed',
        '<div class="post"><div class="cookies"><p class="own">A recipe</p></div></div>',
        f'<h1>A tool</h1><div id="tool"><p class="own">{panel("t")}</div>',
        '<main></main><div id="more"><a class=own href=a>A</a><a href=b>B</a><a href=c>C</a><button></div>',
    ],
)
def test_a_pages_own_parts_stay(page):
    assert any(name.endswith((".own", ".story")) for name in weights(page))


BASE64, BASE36 = string.ascii_letters + string.digits + "-_", string.ascii_lowercase + string.digits
# A class attribute, where `{n}` is the author's name and `{h}` a hash; the hash's alphabet and length.
HASH_STYLES = {
    "styled-components": ("Card__{n}-sc-{h}-0 {h}", BASE36, 7),
    "styled-components, unnamed": ("sc-{h} {h}", string.ascii_letters, 6),
    "Next.js": ("Card_{n}__{h}", BASE64, 5),
    "Turbopack": ("card-module__{h}__{n}", BASE64, 6),
    "Gatsby": ("card-module--{n}--{h}", BASE64, 5),
    "webpack": ("card__{n}___{h}", BASE64, 5),
    "Vite": ("_{n}_{h}_12", BASE36, 5),
    "Docusaurus": ("{n}_{h}", BASE64, 4),
    "vanilla-extract": ("card_{n}__{h}0", BASE36, 6),
    "Emotion": ("css-{h} e{h}0", BASE36, 7),
    "Framer": ("framer-{h}", BASE36, 6),
    "Svelte": ("{n} svelte-{h}", BASE36, 6),
    "Angular": ("ng-tns-c{h}-0 {n}", string.digits, 3),
    "Elementor": ("element-{h}", string.hexdigits[:16], 7),
}


@pytest.mark.parametrize("style", HASH_STYLES)
def test_builds_of_one_page_are_one_template(style):
    pattern, alphabet, length = HASH_STYLES[style]
    rng, names = random.Random(0), [first + second for first in ("top", "side", "body") for second in "aeiou"]

    def build():
        boxes = (pattern.format(n=name, h="".join(rng.choices(alphabet, k=length))) for name in names)
        return "".join(
            f'<div class="{classes}"><span class="part-{name}">x</span></div>'
            for classes, name in zip(boxes, names, strict=True)
        )

    assert pagekin.cluster([build() for _ in range(6)], measure="layout").labels.tolist() == [0] * 6


def test_most_long_bare_hashes_are_hidden():
    """With no name beside it, a hash that happens to spell words cannot be told from one."""
    rng = random.Random(0)
    pages = [f'<p class="{"".join(rng.choices(BASE64, k=20))}">' for _ in range(200)]
    assert sum(list(weights(page)) == ["body > p.*"] for page in pages) >= 170


@pytest.mark.parametrize(
    "name",
    [
        "site_header__title",
        "main_menu",
        "card--wide",
        "navBar",
        "facade",
        "BVRRRatingNormalImage",
        "a_b__title",
    ],
)
def test_names_that_people_write_stay(name):
    assert list(weights(f'<p class="{name}">')) == [f"body > p.{name}"]


@pytest.mark.parametrize(
    ("content", "after"),
    [
        ('<template id="B:0"></template><div class="skeleton"></div>', f'<div hidden id="S:0">{STORY}</div>'),
        ('<template id="P:a"></template>', f'<div hidden id="S:a">{STORY}</div><script>$RS()</script>'),
        (
            '<!--$?--><template id="B:0"></template><p class="wait">Wait</p><!--/$-->',
            '<div hidden id="S:0"><article class="story"><h1>A</h1><template id="P:1"></template><p>Text</p>'
            '</article></div><div hidden id="S:1"><header class="by"><a href="/w">W</a></header></div>',
        ),
    ],
)
def test_streamed_content_is_where_the_browser_puts_it(content, after):
    assert weights(site(content, after)) == weights(site(STORY))


def test_what_follows_a_fallback_stays():
    streamed = '<template id="B:0"></template><i class="wait"></i><!--/$--><p class="more"></p>'
    assert weights(site(streamed, f'<div hidden id="S:0">{STORY}</div>')) == weights(
        site(f'{STORY}<p class="more"></p>')
    )


def shell(title, script):
    return (
        f'<meta name="viewport" content="x"><title>{title}</title><noscript>Turn on JavaScript to run this '
        f'app.</noscript><div id="root">Loading...</div><script src="/static/{script}?v=1"></script>'
    )


def test_shells_are_told_apart_by_their_scripts_and_titles():
    pages = [
        *(shell(title, "main.3fa2b1c9.js") for title in ("Billing", "Invoice 7")),
        shell("Billing", "main.77ab01ef.js"),  # A later build.
        *[shell("Monitor", "main.0c1d2e3f.js")] * 2,
        *[shell("Billing", "entry.js")] * 2,
    ]
    result = pagekin.cluster(pages)
    assert result.labels.tolist() == [0, 0, 0, 1, 1, 2, 2]
    assert result.templates["note"].tolist() == ["shell"] * 3


@pytest.mark.parametrize(
    "content", ["<a href=/a>A</a>", "<form></form>", "Some words, and some more words. " * 2]
)
def test_a_small_page_with_a_script_is_no_shell(content):
    assert not any("script[" in name for name in weights(shell("A", "main.js") + content))
