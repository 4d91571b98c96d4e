from urllib.parse import urlsplit

import pytest

from pagekin.engine.report import content

ITEMS, SHELVES, BOARDS, ERRORS, FILED = range(5)


@pytest.mark.parametrize("room", [None, 14_000])
def test_every_url_and_host_finds_its_cluster(browser, result, tmp_path, monkeypatch, room):
    if room:  # Most templates then have no card, and no page of theirs is listed.
        monkeypatch.setattr(content, "TOTAL_BYTES", 0)
        monkeypatch.setattr(content, "LEAST_BYTES", room)
    result.report(tmp_path / "report.html")
    browser.open(tmp_path / "report.html")
    table = result.columns()
    pages, hosts = {}, {}
    for name, url, label in zip(table["id"], table["url"], result.labels.tolist(), strict=True):
        pages[url or name] = [label] * (label >= 0)
        if url and "//" in url:
            host = urlsplit(url).netloc.rpartition("@")[2]
            hosts.setdefault(host, set()).update(pages[url])
    hosts["www.shop.example:8443"] = hosts["www.shop.example"]
    assert dict(zip(pages, browser.search_each(list(pages)), strict=True)) == pages
    assert dict(zip(hosts, map(set, browser.search_each(list(hosts))), strict=True)) == hosts


def test_a_url_is_found_however_it_is_spelled(browser, report):
    browser.open(report)
    spellings = {
        "https://www.shop.example/item/0": [ITEMS],
        "http://www.shop.example/item/0": [SHELVES],
        "shop.example/item/0": [ITEMS, SHELVES],
        " HTTP://Shop.Example:80/item/3/#reviews ": [ITEMS],
        '"https://www.shop.example/shelf/3",': [SHELVES],
        "https://www.shop.example/item/café": [ITEMS],
        "https://www.shop.example/item/%E8%8C%B6?b=2&a=1": [ITEMS],
        "https://www.shop.example/item/with%20a%20space": [ITEMS],
        "https://xn--bcher-kva.example/item/1": [ITEMS],
        "https://shop.example/": [ITEMS, SHELVES],
        "alpha.example": [BOARDS],
        "https://www.shop.example/shelf/": [SHELVES],
        "SHOP .story": [ITEMS],
        "for sale": [ITEMS],
        "error page": [ERRORS],
        "#2": [BOARDS],
    }
    assert dict(zip(spellings, browser.search_each(list(spellings)), strict=True)) == spellings


def test_a_search_answers_in_words(browser, report):
    browser.open(report)
    for query, answer in {
        "http://www.shop.example/shelf/2": "This page is in template #1.",
        "https://lone.example/near": "This page is unclustered.",
        "https://bad.example/text": "This page is unusable: The body is plain text",
        "https://shop.example/never": "No crawled page has this URL. These are all of shop.example.",
        "https://lost.example/": "This page is in template #3.",
        "https://oak.example/": "This page is unclustered.",
        "http://oak.example": "This page, under another spelling of its URL, is unclustered.",
        "oak.example": "The home page of oak.example is unclustered.",
        "zebra": "Nothing matches “zebra”",
    }.items():
        browser.search_each([query])
        assert browser.texts("#answer")[0].startswith(answer)


def test_a_host_heads_its_own_part_of_a_template(browser, report):
    browser.open(report)
    assert "Across several hosts" in browser.texts(".site h2")
    assert browser.texts("#template-2 h3") == ["/topics/{n}"]
    browser.search_each(["help.alpha.example"])
    assert browser.texts(".site > :not(.chips)") == ["help.alpha.example", "1 template, 3 pages"]
    assert browser.texts("#template-2 h3") == ["/t/{n}"]
    assert browser.texts("#template-2 .figure")[0] == "3 of 11 pages are here"
    browser.search_each(["fig.example"])
    assert browser.texts(".site > :not(.chips)") == ["fig.example", "1 template, 1 page"]
    assert browser.texts("#template-2 .card-title .muted") == ["fig.example", "and 8 other hosts"]


def test_a_class_in_the_drawing_is_found(browser, report):
    browser.open(report)
    assert browser.search_each(["div.shop-end-oak", ".shop-end-oak"]) == [[ITEMS, SHELVES]] * 2
    assert browser.texts("#template-0 > .part .match") == ["div.shop-end-oak", "div.shop-end-oak > span"]


def test_unclustered_pages_are_sorted(browser, report):
    browser.open(report, place="#unclustered")
    browser.click("option[value=nearest]")
    assert browser.texts("#found .page a")[0] == "lone.example/near"
    browser.click("option[value=address]")
    urls = browser.texts("#found .page > .value > a")
    assert urls == sorted(urls) and urls[0] == "lone.example/ashloneash"


def test_pages_in_no_template_are_all_there_with_their_reasons(browser, report, result):
    browser.open(report)
    browser.click("#figures [href='#unclustered']")
    browser.click("#found .more:not([hidden])")
    assert len(browser.texts("#found .page")) == result.summary().unclustered == 61
    browser.type("#search", "example/near")
    assert browser.texts("#tabs [aria-current]") == ["Unclustered 1 of 61"]
    (nearest,) = browser.texts("#found .near")
    assert nearest.startswith("#2 /topics/{n} oak.example")
    assert 0.4 < float(nearest.split()[-1]) < 0.6
    browser.click("#figures [href='#unusable']")
    assert [text.split(" (")[0] for text in browser.texts("#found .row > p")] == [
        "The page is empty, or only white space",
        "The body is plain text, with no HTML tag",
    ]
    browser.click("#tab-skipped")
    assert browser.texts("#found .reason") == ["1Redirects to another address (redirect)"]


def test_it_says_what_it_leaves_out(browser, result, tmp_path, monkeypatch):
    monkeypatch.setattr(content, "TOTAL_BYTES", 0)
    monkeypatch.setattr(content, "LEAST_BYTES", 6000)
    result.report(tmp_path / "report.html")
    browser.open(tmp_path / "report.html")
    while browser.texts("#found .more:not([hidden])"):
        browser.click("#found .more:not([hidden])")
    whole, named = len(browser.texts(".card-body")), len(browser.texts(".card-title .label"))
    assert whole < named < len(browser.texts(".card")) == 55
    (notice,) = browser.texts("#left-out")
    assert all(
        text in notice for text in (f"The {whole} largest", f"next {named - whole}", f"smallest {55 - named}")
    )
    monkeypatch.setattr(content, "LEAST_BYTES", 2000)
    result.report(tmp_path / "report.html")
    browser.open(tmp_path / "report.html")
    browser.search_each(["https://lone.example/near"])
    assert browser.texts("#answer") == ["This page is unclustered."]
    browser.click("#figures [href='#unclustered']")
    assert " of 61 are listed" in browser.texts("#found .notice")[0]
