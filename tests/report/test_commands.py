"""The reports of commands other than `cluster`."""

import lxml.html
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.guard.results import is_result
from tests.report.made_crawl import item, own_layout, shelf
from tests.report.test_looks import CUT_OFF, FAINT_TEXT
from tests.templates.crawls import write_crawl

DAY = "<title>The day</title>" + own_layout("day")


def pages(path, make, count):
    return [{"url": f"https://{path}/{row}", "html": make(row)} for row in range(count)]


@pytest.mark.parametrize("is_saved", [False, True])
def test_an_extraction_shows_each_rule_with_some_values(browser, tmp_path, is_saved):
    crawl = pages("shop.example/item", item, 12) + pages("shop.example/shelf", shelf, 6)
    crawl, path, examples = write_crawl(tmp_path / "c.jsonl", crawl), tmp_path / "r.html", tmp_path / "e.csv"
    examples.write_text("id,<b>price\np1,$1.50\np2,$2.50\n")
    words = ["--examples", examples]
    if is_saved:
        pagekin.extract(crawl, examples=examples, save=tmp_path / "saved")
        words = ["--with", tmp_path / "saved"]
    assert main(list(map(str, ["extract", crawl, "-o", tmp_path / "o.csv", "--report", path, *words]))) == 0
    browser.open(path, width=390)
    assert browser.texts("#template-0 .rule > p") == ["<b>price on 100% of sampled pages"]
    selector, *_ = browser.texts("#template-0 .rule code")
    assert lxml.html.fromstring(item(7)).cssselect(selector)[0].text == "$7.50"
    rows = [link.removeprefix("/item/") for link in browser.texts("#template-0 .rule li a")]
    assert browser.texts("#template-0 .rule li bdi") == [f"${row}.50" for row in rows] and len(set(rows)) == 3
    assert "no rule" in browser.texts("#template-1 > .part")[0]
    assert browser.value(CUT_OFF) == []


def test_a_rule_for_text_says_what_it_is_and_its_values_are_cut_after_a_word(browser, tmp_path):
    path, crawl = tmp_path / "r.html", pages("shop.example/item", item, 8)
    texts = pagekin.extract(crawl, report=path).set_index("url").text
    browser.open(path)
    text, title = browser.texts(".rule > div > .muted")
    assert "only sum up" in text and "metadata" in title
    excerpt, url = (
        browser.texts(".rule li bdi")[0],
        browser.value("document.querySelector('.rule li a').href"),
    )
    assert excerpt.endswith("…") and texts[url].startswith(excerpt[:-1] + " ")
    browser.click("[aria-label='Copy excerpt']")
    assert browser.clipboard() == excerpt
    browser.search_each(["title"])
    assert browser.texts(".rule b") == ["title", "text"] and browser.texts(".rule.match b") == ["title"]


def test_an_update_shows_what_is_new_changed_and_gone(browser, tmp_path):
    saved, path, shelves = (
        tmp_path / "saved",
        tmp_path / "report.html",
        pages("shop.example/shelf", shelf, 12),
    )
    old = [*pages("shop.example/item", item, 30), *pages("news.example/day", lambda _: DAY, 20)]
    (tmp_path / "e.csv").write_text("id,price\np1,$1.50\np2,$2.50\n")
    pagekin.extract(
        write_crawl(tmp_path / "old.jsonl", old + shelves), examples=tmp_path / "e.csv", save=saved
    )
    pagekin.templates.name(saved, 0, "<i>goods")
    new = pages("shop.example/item", lambda row: item(row, "cost"), 20)
    new += pages("news.example/day", lambda _: own_layout("fresh"), 25)
    crawl = write_crawl(tmp_path / "new.jsonl", new + shelves)
    assert main(["update", str(saved), str(crawl), "-o", str(tmp_path / "o.csv"), "--report", str(path)]) == 0
    assert is_result(str(path))
    browser.open(path, width=390)
    assert browser.texts("#changes h2") == ["1 new", "1 changed", "1 gone", "1 rule stopped matching"]
    assert browser.texts("#new-templates .badge") == ["#3", "#1"]
    assert browser.texts("#gone-templates .nameplate") == ["#1 /day/{n} news.example "]
    assert ".price" in browser.texts("#changed-templates .lost code")
    assert ".cost" in browser.texts("#changed-templates .gained code")
    assert browser.texts("a.bar-row .badge") == ["#3", "#0", "#2"]
    assert browser.texts("#template-0 h3") == ["<i>goods"]
    assert browser.texts(".in-family .card-head .badge") == ["#0", "#2"]
    assert browser.value(FAINT_TEXT) == browser.value(CUT_OFF) == []
    queries = ["https://shop.example/shelf/1", "news.example/day/24", "gone", "<i>goods"]
    assert browser.search_each(queries) == [[2], [3], [1], [0]]
    assert browser.search_each(["price", ".price"]) == [[0], [0]]
    assert browser.texts("#template-0 .lost .match")[0] == ".price"
    assert browser.search_each(["news.example"]) == [[3, 1]]
    assert browser.texts(".site > .muted") == ["1 template, 25 pages, and 1 gone"]
    assert browser.texts("#template-1 .page a, #template-1 .page bdi") == ["news.example/day/0", "The day"]
    browser.search_each([""])
    assert browser.texts("#headline, #tab-templates") == [
        "3 templates in 57 pages, and 1 gone",
        "Templates 3, and 1 gone",
    ]
