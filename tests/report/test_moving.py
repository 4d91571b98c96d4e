"""The address, the keyboard, and what is in view."""

import pytest

import pagekin
from tests.framed_pages import doubtful_site
from tests.report.browser import DOWN, ENTER, ESCAPE, RIGHT, SHIFT, TAB

WIDTHS = pytest.mark.parametrize("width", [1280, 390])


def is_seen(browser, element):
    """Its start is on the screen, and not under the toolbar."""
    return browser.value(
        f"""((element, box = element.getClientRects()[0]) =>
        element.contains(document.elementFromPoint(box.left + Math.min(15, box.width / 2), box.top + 8))
        )({element})"""
    )


def first(selector):
    return f"document.querySelector({selector!r})"


@WIDTHS
def test_the_address_keeps_the_place_search_and_sort(browser, report, width):
    browser.open(report, width=width)
    browser.click(".bar-row[href='#template-2']")
    assert browser.value("location.hash") == "#template-2"
    assert is_seen(browser, first("#template-2 h3"))
    browser.post("/back")
    assert browser.value("[location.hash, document.activeElement.hash]") == ["", "#template-2"]
    assert is_seen(browser, "document.activeElement")

    browser.type("#search", "oak")
    browser.click("option[value=smallest]")
    cards = browser.texts(".card-head .badge")
    browser.value("scrollBy(0, 700)")
    browser.wait_for("history.state.scrolled === scrollY")
    state = "[location.hash, scrollY, ...[...document.querySelectorAll('#search, #sort')].map(e => e.value)]"
    before = browser.value(state)
    browser.post("/refresh")
    assert browser.value(state) == before
    assert (before[0], browser.texts(".card-head .badge")) == ("#templates?q=oak&sort=smallest", cards)
    browser.post("/back")
    assert browser.value(state)[2:] == ["oak", "site"]
    browser.post("/back")
    assert browser.value(state)[2:] == ["", "site"]

    browser.open(report, width=width, place="#template-52")
    assert is_seen(browser, first("#template-52 h3"))
    browser.value(first("#found .more") + ".focus()")
    browser.press(ENTER)
    assert browser.value("document.activeElement.id") == "template-47"
    browser.open(report, width=width, place="#template-999?sort=constructor")
    assert browser.texts("#answer") == ["This report has no such template."]


@WIDTHS
def test_a_search_or_sort_shows_its_first_result(browser, report, result, width):
    browser.open(report, width=width, place="#template-20")
    browser.click("option[value=loosest]")
    assert is_seen(browser, first(".card h3"))
    loosest = result.templates.cohesion.round(3).sort_values(kind="stable").index[:24]
    assert browser.texts(".card-head .badge") == [f"#{number}" for number in loosest]
    browser.value("scrollBy(0, 3000)")
    browser.press("/", "e", "x")
    assert browser.value(first("#search") + ".value") == "ex"
    assert is_seen(browser, first(".card h3"))


@WIDTHS
def test_two_templates_stand_side_by_side(browser, report, width):
    browser.open(report, width=width)
    for link in ".cell[href='#compare-0-1']", "#template-0 .near":
        browser.click(link)
        assert browser.value("location.hash") == "#compare-0-1"
        items, shelves = (set(browser.texts(f".side:nth-child({side}) .chips code")) for side in (1, 2))
        assert items == {"h1.name", "b.price", "div.story", "div.story > p"}
        assert shelves == {"h2.aisle", "ul.goods", "li.good", "img.thumb", "a.to-item"}
        left, right = browser.value(
            "[...document.querySelectorAll('.side')].map(e => e.getBoundingClientRect())"
        )
        assert left["top"] == right["top"] and left["right"] <= right["left"] < right["right"] <= width
        browser.press(ESCAPE)
        browser.wait_for("!location.hash && !document.querySelector('dialog').open")
        assert browser.value(f"document.activeElement === {first(link)}")


def test_the_keyboard_reaches_everything_and_the_focus_stays_in_view(browser, report):
    browser.open(report, height=500)
    browser.value(first(".bar-row[href='#template-11']") + ".focus()")
    browser.press(TAB, DOWN, RIGHT)
    _, row, column = browser.value("document.activeElement.hash").split("-")
    assert (
        browser.texts(".readout .badge")
        == [f"#{row}", f"#{column}"]
        == [f"#{number}" for number in browser.texts(".axis.top")[1:3]]
    )
    browser.press(ENTER)
    assert browser.texts("#compared") == [f"#{row} beside #{column}"]
    browser.press(ENTER)
    browser.wait_for("!location.hash")
    browser.press(TAB)
    assert browser.value("document.activeElement.id") == "tab-templates"
    browser.value(first("#found .more:not([hidden])") + ".focus()")
    browser.press(ENTER)
    assert browser.value("document.activeElement === document.querySelectorAll('.card')[24]")
    for _ in range(16):
        assert is_seen(browser, "document.activeElement")
        browser.press(SHIFT + TAB)


def test_values_are_copied_whole_and_rarer_patterns_open(browser, report, result):
    browser.open(report, place="#template-1")
    row = result.pages.iloc[result.representatives[1]]
    for what, value in {
        "URL": row.url,
        "id": row.id,
        "pattern": "/shelf/{n}",
        "regular expression": result.templates.url_regex[1],
    }.items():
        browser.click(f"#template-1 [aria-label='Copy {what}']")
        assert browser.clipboard() == value
    browser.click("#template-1 summary")
    browser.wait_for("document.querySelectorAll('#template-1 .counted').length > 5")
    assert sum(map(int, browser.texts("#template-1 .counted > span"))) == result.sizes[1]


def test_a_template_in_doubt_is_named_and_its_card_has_the_command(browser, tmp_path):
    pagekin.cluster(doubtful_site()[0]).report(tmp_path / "report.html")
    browser.open(tmp_path / "report.html")
    assert browser.texts("#doubts .badge") == browser.texts("#template-0 .card-head .badge")
    browser.click("#doubts a")
    assert browser.value("location.hash") == "#template-0"
    assert browser.texts(".card .notice code") == ["pagekin templates split DIR 0 CRAWL"]


def test_opened_lists_stay_open_after_a_reload_and_after_back(browser, report):
    browser.open(report, place="#template-0")
    browser.click("#template-0 .page ~ details summary")
    browser.wait_for("document.querySelectorAll('#template-0 details .page').length === 29")
    browser.value("scrollBy(0, 500)")
    browser.wait_for("history.state.scrolled === scrollY")
    place = f"[scrollY, {first('#template-1')}.getBoundingClientRect().top]"
    before = browser.value(place)
    browser.post("/refresh")
    assert browser.value(place) == before
    browser.press("/", "a", "l", "e")
    browser.click("#template-0 details[open] summary")
    browser.post("/back")
    assert browser.value(place) == before


def test_enter_goes_to_the_first_result_and_each_search_has_its_own_entry(browser, report):
    browser.open(report)
    browser.press("/", *"shelves", ENTER)
    assert browser.value("document.activeElement.id") == "template-1"
    browser.press("/", *"e/near", ENTER)
    assert browser.value("document.activeElement.textContent").startswith("lone.example/near")
    browser.search_each(["oak.example", "elm.example"])
    for query in "oak.example", "e/near", "shelves", "":
        browser.post("/back")
        assert browser.value(first("#search") + ".value") == query


def test_any_two_templates_can_be_compared(browser, report):
    browser.open(report, place="#template-52")
    browser.click("#template-52 .action")
    browser.press(*"lost.example/2", ENTER)
    assert browser.value("location.hash") == "#compare-52-3"
    assert "h1" in "".join(browser.texts(".side:nth-child(2) .chips code"))
    browser.press(ESCAPE)
    browser.wait_for("location.hash === '#template-52'")
    assert is_seen(browser, first("#template-52 h3"))
