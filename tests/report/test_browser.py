import pytest

from pagekin.engine.report import content
from tests.report.browser import CHROMIUM, DRIVER, running_browser
from tests.templates.crawls import CRAWL, cluster, with_classes, write_crawl

pytestmark = pytest.mark.skipif(not (CHROMIUM and DRIVER), reason="needs chromium and chromedriver on PATH")
CARDS = ".card-head .badge"


@pytest.fixture(scope="module")
def browser():
    with running_browser() as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's report; whatever the test then does, nothing may fail or be fetched."""
    path = tmp_path / "report.html"

    def opened(result, **view):
        result.report(path)
        browser.open(path, **view)

    yield opened
    assert browser.errors() == []
    assert browser.requests() == [path.resolve().as_uri()]


def test_overview_cards_search_and_sort(browser, show):
    result = cluster(CRAWL)
    show(result)
    assert browser.texts("h1") == ["7 templates in 100 pages"]
    assert browser.texts(".bar-row b") == ["26", "21", "17", "10", "9", "8", "7"]
    assert len(browser.texts("#map .cell")) == 49
    assert browser.texts("#template-0 h3") == ["/product/{n}/{slug}"]
    assert "div.buy-box" in browser.texts("#template-0 .outline text")
    assert browser.texts("#strays summary") == ["2 unclustered pages"]
    browser.click("option[value=loosest]")
    loosest = result.templates.cohesion.round(3).sort_values(kind="stable").index
    assert browser.texts(CARDS) == [f"#{number}" for number in loosest]
    browser.click("option[value=smallest]")
    browser.type("#search", "FORUM.example")
    assert browser.texts(CARDS) == ["#6", "#3", "#2"]
    browser.type("#search", "shop .gallery")
    assert (browser.texts(CARDS), browser.texts("#matches")) == (["#0"], ["1 of 7"])
    browser.click("#template-0 .near")
    assert browser.value("document.activeElement.id") == "template-4"


def test_it_follows_the_systems_theme_and_the_switch(browser, show):
    def brightness():
        colour = browser.value("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    show(cluster(CRAWL), scheme="dark", width=380)
    assert brightness() < 40
    browser.click("#theme")
    assert brightness() > 220
    assert browser.value("document.documentElement.scrollWidth") <= 380


def test_crawled_text_stays_text(browser, show, tmp_path):
    markup = "</script><!--<script><img/src=x/onerror=window.ran=1>$data"
    urls = ["javascript:window.ran=1", "data:text/html," + markup, f'https://a.example/"{markup}']
    pages = [
        {"id": markup + "\u2028", "url": url, "group": markup, "html": f'<div class="{markup}{kind}"></div>'}
        for kind in "ab"
        for url in urls
    ]
    strays = [pages[0] | {"html": "<p>"}, pages[1] | {"html": "text"}]
    show(cluster(write_crawl(tmp_path / "c.jsonl", pages + strays), measure="style", group_by="group"))
    assert f".{markup}a" in browser.texts(".chips code")
    assert browser.texts("span.page").count(urls[0]) == 3
    assert browser.value("[...document.links].map(link => link.protocol)") == ["https:"] * 2
    assert browser.value("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]


def test_it_says_what_it_leaves_out(browser, show, tmp_path, monkeypatch):
    for name, value in {"CARD_BYTES": 3000, "LINE_BYTES": 400, "STRAYS": 2, "MAPPED": 5}.items():
        monkeypatch.setattr(content, name, value)
    pages = [with_classes(row // 2) for row in range(200)] + [with_classes(name) for name in "xyz"]
    show(cluster(write_crawl(tmp_path / "c.jsonl", pages), measure="style"))
    assert len(browser.texts(CARDS)) == 24
    browser.click("#more")
    cards, listed = len(browser.texts(".card-body")), len(browser.texts(CARDS))
    assert 5 < cards < 24 < listed < 48
    (notice,) = browser.texts("#left-out:not([hidden])")
    assert all(
        text in notice for text in (f"{cards} largest", f"next {listed - cards}", f"smallest {100 - listed}")
    )
    assert "the 5 largest" in browser.texts(".readout")[0]
    assert "100 templates of 1 to 9 pages" in browser.texts(".bar-row .name")
    assert "The first 2 are listed" in browser.texts("#strays p")[0]


@pytest.mark.parametrize("pages", [["<p>"], ["<html></html>"] * 2])
def test_the_smallest_results(browser, show, tmp_path, pages):
    show(cluster(write_crawl(tmp_path / "c.jsonl", pages)))
    assert len(browser.texts(CARDS)) == len(pages) - 1
    assert browser.texts("#map") == ["It takes two templates to compare."]
