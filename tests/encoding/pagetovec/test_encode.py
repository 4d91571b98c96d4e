import random

import numpy as np
import pytest

import pagekin
from pagekin.engine.encoding.pagetovec.count_names import Count
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus
from tests.encoding.pagetovec import oracle

TEXTS = [
    "",
    " ",
    "ab",
    "word " * 3,
    "Share it now",
    "汉字" * 3,
    "é&amp;&#x4e2d;&nbsp; < ",
    "я" * 30,
    "text " * 40,
]
NAMES = ["", "", "", "", " class=post", " class='a nav'", " id=AD-2", " class='ad video'", " class=navy"]
LEAVES = [
    "<br>",
    "<br/>",
    "<!-- <p> -->",
    "<img src=a.jpg>",
    "<img src='a.png' WIDTH='20'>",
    "<img src=a.gif>",
    "<input>",
    "<video></video>",
    "<script>if (a<b) f('<p>')</script>",
    "<script>videojs('v')</script>",
    "<iframe src=//player.example></iframe>",
    "<textarea><p>a draft</textarea>",
]


def inline(rng, depth, in_link=False):
    choice = rng.random()
    if choice < 0.5 or depth == 0:
        return rng.choice(TEXTS if choice < 0.35 else LEAVES)
    tag = rng.choice(["span", "b"] + ["a", "a"] * (not in_link))
    address = rng.choice([" href=x"] * 4 + ["", f" href={'x' * 300}"]) if tag == "a" else ""
    inner = "".join(inline(rng, depth - 1, in_link or tag == "a") for _ in range(rng.randrange(3)))
    return f"<{tag}{address}{rng.choice(NAMES)}>{inner}</{tag}>"


def block(rng, depth):
    tag = rng.choice(["p", "p", "h1", "h2", "h3", "pre", "", "div", "div", "div", "article", "main", "nav"])
    nests = depth and tag in ("div", "article", "main", "nav")
    inner = "".join(block(rng, depth - 1) if nests else inline(rng, 2) for _ in range(rng.randrange(5)))
    return f"<{tag}{rng.choice(NAMES)}>{inner}</{tag}>" if tag else inner


def made_page(seed):
    rng = random.Random(seed)
    links = "<a href=x></a>" * rng.choice([0, 0, 2, 9])
    return (
        f"<html><body>{links.join(block(rng, 3) for _ in range(rng.choice([1, 3, 10, 150])))}</body></html>"
    )


def test_vectors_are_the_oracles():
    pages = [made_page(seed) for seed in range(120)]
    vectors = pagekin.vectors(pages)
    assert 10 < np.count_nonzero(vectors[:, -1]) < 100  # Some were shrunk, and some padded.
    for seed, page in enumerate(pages):
        assert vectors[seed].tolist() == oracle.vector(page), seed


def test_a_page_is_encoded_alike_in_any_company():
    """Cut and spliced pages leave elements open, which must not reach the next page."""
    rng = random.Random(0)
    whole = [made_page(seed).encode() for seed in range(60)]
    pages = [
        b"<p>" + a[: rng.randrange(len(a))] + b[rng.randrange(len(b)) :][:99]
        for a in whole
        for b in whole[:3]
    ]
    forward, backward = (
        load_corpus(given, ("vector", "hub_counts"), Options(jobs=jobs))
        for given, jobs in ((pages, 1), (pages[::-1], 3))
    )
    for name in ("vector", "hub_counts"):
        assert np.array_equal(forward.array(name), backward.array(name)[::-1])


@pytest.mark.parametrize(
    ("piece", "cell"),
    [
        ("<div>", 0),
        ("<embed>", 1),
        ("1<", 1),
        ("<a href=x><p>", -1),
        ("<h1>a", 0),
        ("<b>" + "字" * 16, 1),
        ("<i>x<br>", 0),
    ],
)
def test_huge_and_deep_pages_fit_their_buffers(piece, cell):
    vector = pagekin.vectors(["<body>" + piece * 100_000 + "<div><div></div></div>"])[0]
    assert np.median(vector) == cell


def test_counts_of_a_worked_page():
    card = (
        "<li class=card><a href=/{0}><img src=a.jpg></a><h2><a href=/{0}#top>{1}</a></h2><p>{2}...</p></li>"
    )
    page = f"""<head><title>Site: Local news</title><link rel=next href=2>
        <meta property=og:type content=article><meta property=article:published_time content=2020></head>
        <article><h1>Local news</h1><p>{"i" * 130} <a href=/more>more</a></p><img src=b.jpg>
        <pre>x</pre></article>
        <ul>{"".join(card.format(n, "h" * 20, "e" * 37) for n in range(3))}</ul>
        <div class=comments>{"c" * 10}<textarea></textarea></div>
        <aside><h2><a href=/other>{"s" * 30}</a></h2></aside>
        <nav class=pagination><a href=/p2>2</a><a href=/p3>3</a></nav>"""
    counts = load_corpus([page], ("hub_counts",), Options()).array("hub_counts")[0]
    assert {count.name: counts[count] for count in Count} == {
        **dict.fromkeys(("CALLS_ITSELF_AN_ITEM", "HAS_PUBLISHED_TIME", "HAS_NEXT_PAGE", "HAS_PAGER"), 1),
        **dict.fromkeys(("LINKS_IN_PROSE", "PLAIN_HEADINGS", "H1S", "LONG_PARAGRAPHS", "PHOTOS"), 1),
        **dict.fromkeys(("ARTICLES", "CODE_BLOCKS", "HAS_TEXT_BOX"), 1),
        **dict.fromkeys(("TEASERS", "REPEATED_LINKS", "LONG_LINKS", "LINKED_HEADINGS", "ELLIPSES"), 3),
        **dict.fromkeys(("LINKED_MAJOR_HEADINGS", "LINKED_IMAGES", "LIST_ITEMS"), 3),
        **dict.fromkeys(("TITLE_REPEATED", "H1_LENGTH"), 9),
        **dict.fromkeys(("LARGEST_BODY", "UNLISTED_PROSE"), 131),
        **dict.fromkeys(("LONGEST_STRETCH", "TEXT_BEFORE_LIST"), 140),
        **dict.fromkeys(("LINK_TEXT", "OPENING_LINK_TEXT"), 64),
        **dict.fromkeys(("LEADS_AFTER_STRETCH", "OPENING_LEADS"), 6),
        "TITLE_LENGTH": 14,
        "COMMENT_TEXT": 10,
        "TEXT": 270,
        "LINKS": 7,
        "PAGE_NUMBERS": 2,
        "LEADS_BEFORE_STRETCH": 0,
        "LIST_TEXT": 180,
        "LIST_LINK_TEXT": 60,
        "LISTED_TEXT": 120,
        "OPENING_PROSE": 130,
    }
