import gzip
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from pagekin import PagekinError, UsageError, urls

MENU = """<meta charset="windows-1251"><a href="/login">Log in</a>
<div class="cat"><a href="/sport/">Спорт</a> <a href="/sport/football/"><img src="ball.png"></a>
  <a href="/sport/football/">Football</a> <a href="/sport/tennis/index.html">-Tennis</a>
  <a href="javascript:more()">More</a> <a href="/sport/#top">Top</a></div>
<div class="cat"><a href="http://money.portal.example/">Money</a>
  <a href="http://money.portal.example/stocks/2024/">Stocks</a>
  <a href="http://social.example/us">Follow</a></div>
<div class="cat"><a href="#">Forums</a>
  <a href="forum.php?f=1">Cars</a> <a href="forum.php?f=2">Bikes</a></div>
"""
HEADER = "id,pid,url,host,keywords,label\n"


def site_list(tmp_path, markup=MENU, selector="div.cat"):
    (tmp_path / "menu.html").write_bytes(markup.encode("cp1251"))
    rows = f"ID;Name;Home URL;Navigation URL;CSS selector\n2;Portal;www.portal.example;menu.html;{selector}\n"
    (tmp_path / "sites.csv").write_text(rows)
    return tmp_path / "sites.csv"


@pytest.fixture
def table(tmp_path):
    urls.taxonomy(site_list(tmp_path), output=tmp_path / "table.csv")
    return tmp_path / "table.csv"


def test_the_table(tmp_path):
    made = urls.taxonomy(site_list(tmp_path))
    assert list(made) == HEADER.strip().split(",")
    assert made[["id", "pid", "keywords", "label"]].to_numpy().tolist() == [
        [2, -1, "", "Portal"],
        [1, 2, "sport", "Спорт"],
        [3, 1, "sport football", "Football"],
        [4, 1, "sport tennis", "-Tennis"],
        [5, 2, "", "Money"],
        [6, 5, "stocks", "Stocks"],
        [7, 5, "us", "Follow"],
        [8, 2, "", "Forums"],
        [9, 8, "forum", "Cars"],
        [10, 8, "forum", "Bikes"],
    ]


@pytest.mark.parametrize(
    ("url", "path", "points", "out_of_scope"),
    [
        ("portal.example/sport/football/", "Portal > Спорт > Football", 140, False),
        ("PORTAL.example/Sport/Tennis/2024/final.html", "Portal > Спорт > -Tennis", 40, False),
        ("portal.example/sport/footballers/1", "Portal > Спорт > Football", 35, False),
        ("portal.example/sport/chess/1", "Portal > Спорт", 30, False),
        ("portal.example/about", "Portal", 20, False),
        ("money.portal.example/bonds", "Portal > Money", 20, False),
        ("m.portal.example/stocks/9", "Portal > Money > Stocks", 10, False),
        ("portal.example/forum.php?f=2&page=3", "Portal > Forums > Bikes", 30, False),
        ("portal.example/forum.php?f=7", "Portal > Forums", 30, False),
        ("notportal.example/live/football-scores", "Portal > Спорт > Football", 1, True),
        ("social.example/someone", None, 0, True),
    ],
)
def test_where_a_url_lands(table, url, path, points, out_of_scope):
    row = urls.classify(table, [url]).iloc[0]
    assert (row["path"], row["score"], row["out_of_scope"]) == (path, points, out_of_scope)
    assert row["label"] == (path or "unknown").split(" > ")[-1]


def test_label_and_parent_accuracy(table):
    truth = [
        ("portal.example/sport/football/1", "football"),  # Right.
        ("portal.example/sport/tennis/1", "Football"),  # A sibling.
        ("portal.example/sport/1", "Спорт > Football"),  # The parent itself.
        ("portal.example/sport/2", "Money"),  # Sharing the site earns nothing.
        ("other.example/x", "Stocks"),
    ]
    result = urls.evaluate(truth, model=table)
    assert (result.accuracy, result.parent_accuracy) == (0.2, 0.6)


@pytest.mark.parametrize(
    ("markup", "selector"),
    [
        (
            "<ul><li><a href=a>A</a><ul><li><a href=b>B</a>"
            "<ul><li><a href=c>C</a></ul></ul><li><a href=d>D</a>",
            "li",
        ),
        (
            "<ol><li class=c><a href=a>A</a><li><ol><li class=c><a href=b>B</a>"
            "<li><ol><li class=c><a href=c>C</a></ol></ol><li class=c><a href=d>D</a>",
            ".c",
        ),
    ],
)
def test_nested_menus(tmp_path, markup, selector):
    made = urls.taxonomy(site_list(tmp_path, markup, selector))
    paths = urls.classify(made, made["url"])["path"].tolist()
    assert paths == ["Portal", "Portal > A", "Portal > A > B", "Portal > A > B > C", "Portal > D"]


def test_a_fetched_page_beside_one_that_fails(tmp_path, caplog):
    site_list(tmp_path)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        home = f"http://127.0.0.1:{server.server_port}/"
        sites = [
            {"home": home, "navigation": home + page, "selector": ".cat"} for page in ("gone", "menu.html")
        ]
        try:
            made = urls.taxonomy(sites)
        finally:
            server.shutdown()
    assert made.iloc[2][["url", "label"]].tolist() == [home + "sport/", "Спорт"]
    assert "line 1: cannot fetch" in caplog.text


@pytest.mark.parametrize(("selector", "message"), [("div[", "not a CSS selector"), ("nav", "finds nothing")])
def test_a_bad_selector_is_named(tmp_path, selector, message):
    with pytest.raises((PagekinError, UsageError), match=f"line 2: .*{message}"):
        urls.taxonomy(site_list(tmp_path, selector=selector))


def test_an_edited_table(tmp_path):
    (tmp_path / "t.csv").write_text(HEADER + "x,s,,,Jobs careers,Work\ns,-1,a.org,,,Site\n")
    assert urls.classify(tmp_path / "t.csv", ["a.org/en/careers"])["path"][0] == "Site > Work"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,-1,a.org,,,A\n1,1,,,,B\n", "line 3: the id '1' is empty or used twice"),
        (HEADER + "1,7,a.org,,,A\n", "no row has the id '7'"),
        (HEADER + "1,2,a.org,,,A\n2,1,a.org,,,B\n", "its own ancestor"),
        (HEADER + "1,-1,,,,A\n", "host is missing"),
        ("url,label\na.org,x\n", "expected a URL model or a category table"),
    ],
)
def test_a_badly_edited_table(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(UsageError, match=message):
        urls.classify(tmp_path / "t.csv", ["a.org"])


def test_a_list_that_is_packed_or_holds_a_tag_is_no_crawl(tmp_path):
    expected = urls.taxonomy(plain := site_list(tmp_path))["url"].tolist()
    pd.read_csv(plain, sep=";").to_excel(tmp_path / "sites.xlsx", index=False)
    (tmp_path / "sites.csv.gz").write_bytes(gzip.compress(plain.read_bytes()))
    (tmp_path / "tagged.csv").write_text(plain.read_text().replace("Portal;", "<b>Portal</b>;"))
    for name in ("sites.xlsx", "sites.csv.gz", "tagged.csv"):
        assert urls.taxonomy(tmp_path / name)["url"].tolist() == expected
