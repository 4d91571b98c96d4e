"""Categories learnt from a crawl, for a shop whose paths do not follow its menu."""

import json

import pandas as pd
import pytest

from pagekin import PagekinError, urls
from pagekin.cli.main import main

HOME = "https://shop.example"
MENU = """<nav><div><a href="/c/wear">Wear</a> <a href="/c/shoes">Shoes</a> <a href="/c/hats">Hats</a></div>
<div><a href="/c/books">Books</a></div></nav><aside><a href="/item/99">Offer</a></aside>"""
SITES = [{"home": HOME, "name": "Shop", "selector": "nav div"}]


def page(path, body="", **fields):
    return {"url": HOME + path, "html": MENU + body, **fields}


def listing(*paths):
    return "<ul>" + "".join(f'<li><a href="{path}">An item</a>' for path in paths) + "</ul>"


def labels(table, *paths):
    return urls.classify(table, [HOME + path for path in paths])["label"].tolist()


def test_a_page_falls_under_the_category_that_lists_it(tmp_path):
    mention = '<p>Whoever walks far in these will want to read <a href="/item/7">this</a> in the evening.</p>'
    crawl = [
        page("/"),
        page("/c/wear", listing("/item/1", "/item/2", "/item/4", "/item/5")),
        page("/c/shoes", listing("/item/1", "/item/2") + mention),
        page("/c/shoes?page=2", listing("/item/3")),
        page("/c/hats", listing("/item/4", "/item/8", "/item/9"), status=404),
        page("/c/books", listing("/isbn/1", "/isbn/2", "/isbn/3")),
    ]
    table = urls.taxonomy(SITES, crawl, output=tmp_path / "table.csv")
    for model in (table, tmp_path / "table.csv", pd.read_csv(tmp_path / "table.csv")):
        assert labels(model, "/item/1", "/item/3", "/item/4") == ["Shoes", "Shoes", "Wear"]
        assert labels(model, "/isbn/44", "/about") == ["Books", "Shop"]
    assert not {HOME + "/item/7", HOME + "/item/99", HOME + "/item/8"} & set(table["url"])
    assert urls.taxonomy(tmp_path / "table.csv", crawl).equals(table)


CRUMBS = [("Home", "/"), ("Wear", "/c/wear"), ("Hats", "/c/hats")]
ITEMS = [{"position": i, "name": name, "item": HOME + path} for i, (name, path) in enumerate(CRUMBS)]
LINKS = [f'<a href="{path}">{name}</a>' for name, path in CRUMBS]
DECLARED = json.dumps({"@graph": [{"@type": "BreadcrumbList", "itemListElement": ITEMS[::-1]}]})


@pytest.mark.parametrize(
    "trail",
    [
        f'<script type="application/ld+json">{DECLARED}</script>',
        f'<ol aria-label="Breadcrumb"><li>{"<li>".join(LINKS)}</ol>',
        f"<div>{' » '.join(LINKS)} » A hat</div>",
    ],
    ids=["declared", "marked", "arrows"],
)
def test_breadcrumbs_outrank_a_list_and_need_no_menu(tmp_path, trail):
    crawl = [page("/"), page("/item/1", trail), page("/c/books", listing("/item/1", "/item/2", "/item/3"))]
    assert labels(urls.taxonomy(SITES, crawl), "/item/1", "/item/2") == ["Hats", "Books"]
    (tmp_path / "crawl.jsonl").write_text("".join(json.dumps(record) + "\n" for record in crawl))
    assert main(["urls", "taxonomy", str(tmp_path / "crawl.jsonl"), "-o", str(tmp_path / "t.csv")]) == 0
    assert urls.classify(tmp_path / "t.csv", [HOME + "/item/1"])["path"][0] == "shop.example > Wear > Hats"


def test_a_crawl_alone_needs_breadcrumbs():
    with pytest.raises(PagekinError, match="no breadcrumbs"):
        urls.taxonomy(crawl=[page("/")])
