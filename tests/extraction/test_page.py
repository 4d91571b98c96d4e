import json
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest

import pagekin
from tests.extraction import sites

SENTENCES = [
    "The ferry left the harbour an hour late, because the crew was still loading timber.",
    "Nobody on the quay could say when the next one would sail, and the ticket office was shut.",
    "By noon the wind had dropped, so the captain took the shorter route past the lighthouse.",
    "Passengers were offered tea, though most of them preferred to stay on deck.",
    "The company has promised a new timetable, which is expected in the spring.",
]


def paragraphs(start, count=2):
    return [" ".join(SENTENCES[(start + each + step) % 5] for step in (0, 2)) for each in range(count)]


def prose(start, count=2):
    return "".join(f"<p>{each}</p>" for each in paragraphs(start, count))


def page(inner, head=""):
    menu = "".join(f"<li><a href=/{name}>{name}</a>" for name in ("World", "Sport", "Weather", "Contact"))
    return (
        f"<html lang=en><title>A late ferry | The Courier</title>{head}<body><header><nav><ul>{menu}</ul>"
        f"</nav></header><main>{inner}</main><footer><p>© 2024 The Courier. All rights reserved.</footer>"
    )


def article(inner):
    return page(f"<article><h1>A late ferry</h1>{inner}</article>")


def test_a_page_gives_the_columns_of_a_crawl():
    markup, url = article(prose(0, 3)), "https://courier.example/ferry"
    found = pagekin.extract_page(markup, url)
    assert (found["title"], found["text"]) == ("A late ferry", "\n\n".join(paragraphs(0, 3)))
    assert [found] == pagekin.extract([{"url": url, "html": markup}]).iloc[:, 3:].to_dict("records")


@pytest.mark.parametrize(
    "part",
    [
        "<aside class=warning><p>Mind the gap at the ramp.</p></aside>",
        "<div class='admonition note'><p>Note</p><p>Mind the gap at the ramp.</p></div>",
        "<div class=widget><div class=elementor-widget-container><p>Mind the gap at the ramp.</div></div>",
        "<table><tr><th>Deck<th>Advice<tr><td>1<td>Mind the gap at the ramp.</table>",
    ],
)
def test_what_stands_among_the_paragraphs_is_content(part):
    assert "Mind the gap at the ramp." in pagekin.extract_page(article(prose(0) + part + prose(2)))["text"]


def test_footnotes_beside_the_body_are_content():
    notes = "<section class=footnotes><ol><li><p>The figure is from the harbour's log.</p></ol></section>"
    assert (
        "harbour's log"
        in pagekin.extract_page(article(f"<div class=entry>{prose(0, 4)}</div>{notes}"))["text"]
    )


def test_advertisements_between_the_parts_are_not():
    between = "<div class=slot>Advertisement</div>"
    between += "<div class=box><p>Sign up for our newsletter.</p><a href=/j>Go</a></div>"
    parts = between.join(
        f"<div class=row><div class=text>{prose(start, 1)}</div></div>" for start in range(3)
    )
    assert pagekin.extract_page(article(parts))["text"] == "\n\n".join(paragraphs(0, 3))


def test_a_shell_gives_no_text():
    found = pagekin.extract_page(page("<div id=app>Loading…</div><script src=/app.js></script>"))
    assert (found["text"], found["status"]) == ("", "no_text")


def test_a_body_that_is_only_declared_is_taken():
    body = paragraphs(0, 5)
    declared = json.dumps({"@type": "NewsArticle", "articleBody": "\n".join(body)})
    head = f'<script type="application/ld+json">{declared}</script>'
    found = pagekin.extract_page(page(f"<article>{prose(0, 1)}</article>", head))
    assert (found["method"], found["text"].split()) == ("declared", " ".join(body).split())
    assert pagekin.extract_page(page(f"<article>{prose(0, 5)}</article>", head))["method"] == "page"


def test_a_lone_thread_keeps_its_posts_with_their_authors_and_dates():
    posts = "".join(
        f"<div class=post><div class=meta><a class=author href=/u/{name}>{name}</a> "
        f"<time datetime=2021-03-0{day}>{day} March 2021</time></div>"
        f"<div class=text>{prose(day, 1)}</div></div>"
        for day, name in enumerate(("marta", "olaf", "renee"), 1)
    )
    markup = page(f"<h1>A late ferry</h1><div class=thread>{posts}</div>")
    assert pagekin.extract_page(markup)["text"] == "\n\n".join(paragraphs(1, 3))
    text = pagekin.extract_page(markup, format="markdown")["text"]
    places = [
        text.index(each)
        for each in ("marta", "2021-03-01", paragraphs(1)[0], "olaf", paragraphs(2)[0], "renee")
    ]
    assert places == sorted(places)


@pytest.mark.parametrize("markup", ["<p>Hello, world</p>", "<html><body>Hello, world</body></html>"])
def test_a_page_of_one_line_gives_it(markup):
    assert pagekin.extract_page(markup)["text"] == "Hello, world"


def test_thousands_of_unclosed_tags_lose_no_line():
    lines = [f"{number} {sites.prose(number, 9)}." for number in range(3000)]
    text = pagekin.extract_page("<body>" + "".join(f"<font size=2>{line}<br>" for line in lines))["text"]
    assert list(filter(None, text.split("\n"))) == lines


def test_images_come_with_their_captions_and_links_can_be_left_out():
    figure = "<figure><img data-src=/boat.jpg alt=Boat><figcaption>The ferry at dawn</figcaption></figure>"
    markup = article(f"{prose(0)}{figure}<p>{SENTENCES[4]} <a href=/t>See it</a> today.</p>")
    markup = markup.replace("<header>", "<header><img src=/logo.png>")
    plain = pagekin.extract_page(markup, "https://courier.example/a", "markdown")["text"]
    text = pagekin.extract_page(markup, "https://courier.example/a", "markdown", images=True, links=False)[
        "text"
    ]
    assert "![Boat](https://courier.example/boat.jpg)" in text and "The ferry at dawn" in text
    assert "logo" not in text and "See it today" in text
    assert "boat.jpg" not in plain and "[See it](https://courier.example/t)" in plain


@pytest.mark.parametrize(
    "markup", ["", " ", "plain words", "%PDF-1.4\0", b"\x89PNG\r\n\x1a\n\0\0\0\r", "<hr>"]
)
def test_what_is_no_page_has_the_status_that_a_crawl_gives_it(markup):
    in_crawl = pagekin.extract([{"html": markup}, {"html": article(prose(0))}])["status"][0]
    assert pagekin.extract_page(markup)["status"] == in_crawl != "ok"


def test_bytes_are_decoded_as_they_declare():
    markup = f"<meta charset=windows-1251><p>{sites.prose(0, 80, sites.SCRIPTS['cyrillic'])}"
    assert pagekin.extract_page(markup.encode("cp1251")) == pagekin.extract_page(markup)


@pytest.mark.parametrize("arguments", [(None,), ("<p>", 3), ("<p>", None, "pdf")])
def test_wrong_calls(arguments):
    with pytest.raises(pagekin.UsageError):
        pagekin.extract_page(*arguments)


def test_threads_and_daemon_processes_give_the_same():
    pages = [sites.article(number)["html"] for number in range(12)]
    wanted = list(map(pagekin.extract_page, pages))
    with ThreadPoolExecutor(4) as threads, multiprocessing.get_context("spawn").Pool(1) as pool:
        assert list(threads.map(pagekin.extract_page, pages * 5)) == wanted * 5
        assert pool.map(pagekin.extract_page, pages) == wanted
        assert len(pool.apply(pagekin.extract, [pages])) == len(pages)
