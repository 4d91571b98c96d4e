"""What the report shows, and whether it can be read."""

import pytest

from tests.templates.crawls import cluster, write_crawl

# Each piece of text whose contrast with what is behind it is under 4.5, by WCAG's formula.
FAINT_TEXT = """(() => {
  const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const brightness = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((part) => part / 255)
      .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) => {
    if (element.tagName === "text") return getComputedStyle(element.previousSibling).fill;
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const hasText = (element) => [...element.childNodes].some((node) => node.data?.trim());
  const shown = [...document.querySelectorAll("body *")].filter((e) => hasText(e) && e.checkVisibility());
  return shown.filter((element) => {
    const ink = getComputedStyle(element)[element.tagName === "text" ? "fill" : "color"];
    const ratio = brightness(ink) / brightness(behind(element));
    return Math.max(ratio, 1 / ratio) < 4.5;
  }).map((element) => element.outerHTML);
})()"""
CUT_OFF = """[...document.querySelectorAll("html, header, dialog, .panel, .nameplate, .readout")]
  .filter((element) => element.scrollWidth > element.clientWidth + 1)
  .map((element) => element.textContent.slice(0, 80))"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1280, 390])
def test_all_text_is_whole_and_has_contrast(browser, report, scheme, width):
    browser.open(report, scheme, width)
    cell = browser.value("document.querySelector('.cell').getBoundingClientRect().width")
    assert cell >= (24 if width == 390 else 16)
    for link in ".cell[href='#compare-0-1']", "#close", "#tab-unclustered":
        browser.click(link)
        assert browser.value(FAINT_TEXT) == []
        assert browser.value(CUT_OFF) == []


def test_it_follows_the_systems_theme_and_the_switch(browser, report):
    def brightness():
        colour = browser.value("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").split(",")[0])

    browser.open(report, "dark")
    assert brightness() < 40
    browser.click("#theme")
    assert brightness() > 220
    browser.post("/refresh")
    assert brightness() > 220


def test_copy_buttons_fit_a_finger(browser, report):
    browser.open(report, width=390)
    boxes = browser.value("[...document.querySelectorAll('.copy')].map(e => e.getBoundingClientRect())")
    assert min(min(box["width"], box["height"]) for box in boxes) == 44


def test_templates_come_by_site_and_family_with_their_frame_apart(browser, report, result):
    browser.open(report)
    assert browser.texts("h1") == [f"55 templates in {len(result.labels)} pages"]
    assert browser.texts("a.bar-row .pages") == list(map(str, result.sizes[:12]))
    assert browser.texts(".site h2")[:4] == [
        "shop.example",
        "Across several hosts",
        "lost.example",
        "Pages with no URL",
    ]
    assert browser.texts(".family") == ["Family 0 2 templates that share a frame"]
    assert browser.texts(".in-family .card-head .badge") == ["#0", "#1"]
    assert browser.texts("#template-1 .title") == ["Shelves"]
    assert browser.texts("#template-2 h3, #template-2 .card-title .muted")[:2] == [
        "/topics/{n}",
        "oak.example",
    ]
    assert browser.texts(".card .tag") == ["error page"]
    assert browser.texts("#template-0 text.main") == ["div.story"]
    assert "header.top" in browser.texts("#template-0 text.frame")
    assert browser.texts("#template-0 text.heading") == ["h1.name"]
    drawn, keyed = (
        set(browser.value(f"[...document.querySelectorAll({tag!r})].flatMap(e => [...e.classList])"))
        for tag in ("#template-0 rect", "#template-0 .key i")
    )
    assert drawn - {"holder", "leaf"} == keyed


def test_crawled_text_stays_text(browser, tmp_path):
    markup = "</script><!--<script><img/src=x/onerror=window.ran=1>$data"
    urls = ["javascript:window.ran=1", "data:text/html," + markup, f'https://a.example/"{markup}\ud800']
    title = f"<title>{markup.replace('<', '&lt;')}</title>"
    pages = [
        {"id": markup + "\u2028", "url": url, "group": markup, "html": f'{title}<div class="{markup}{kind}">'}
        for kind in "ab"
        for url in urls
    ]
    strays = [pages[0] | {"html": title + "<p>"}, pages[1] | {"html": "text"}]
    crawl = write_crawl(tmp_path / "c.jsonl", pages + strays)
    cluster(crawl, measure="style", group_by="group").report(tmp_path / "report.html")
    browser.open(tmp_path / "report.html")
    assert f".{markup}a" in browser.texts(".chips code")
    assert browser.texts(".site h2, #template-0 .title") == [markup] * 2
    assert browser.texts(".page span").count(urls[0]) == 2
    for link in ".cell[href='#compare-0-1']", "#close", "#tab-unclustered", "#tab-unusable":
        browser.click(link)
        assert all(
            target.startswith(("#", "https://a.example/"))
            for target in browser.value("[...document.links].map(a => a.getAttribute('href').slice(0, 18))")
        )
        assert browser.value("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 2]


@pytest.mark.parametrize("pages", [["<p>"], ["<html></html>"] * 2])
def test_the_smallest_results(browser, tmp_path, pages):
    cluster(write_crawl(tmp_path / "c.jsonl", pages)).report(tmp_path / "report.html")
    browser.open(tmp_path / "report.html")
    assert (len(browser.texts(".card")), len(browser.texts(".row .page"))) == (len(pages) - 1, 2 - len(pages))
    assert browser.texts("#map") == ["It takes two templates to compare."]
