"""Lists and records, from examples and from nothing."""

import json

import pandas as pd
import pytest

import pagekin
from pagekin.cli.main import main
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.fields.repeats import find_records
from tests.extraction import shops
from tests.extraction.sites import records

PRODUCTS = [shops.product(number) for number in range(12)]
SHELVES = [shops.listing(page) for page in range(6)]
ALIKE = {"measure": "style", "threshold": 0.8}  # On pages so small, a sale would make a page type.
FIELDS = list(SHELVES[0]["items"][0])


def rows_of(page, places=(0, 1, 2), **more):
    return [{"id": page["id"], **page["items"][place], **more} for place in places]


def items_of(pages):
    return [
        {"id": page["id"], "record": number, **each}
        for page in pages
        for number, each in enumerate(page["items"], 1)
    ]


def taught(names, pages=PRODUCTS[:2]):
    return [{"id": page["id"], **{name: page["values"][name] for name in names}} for page in pages]


@pytest.mark.parametrize("layout", shops.LAYOUTS)
@pytest.mark.parametrize("places", [(0, 1), (4, 2, 0)])
def test_rows_of_one_page_teach_its_records(layout, places):
    pages = [shops.listing(page, layout) for page in range(6)]
    table = pagekin.extract(records(pages), examples=rows_of(pages[0], places))
    assert list(table) == ["id", "url", "cluster", "record", *FIELDS, "status"]
    assert table[["id", "record", *FIELDS]].to_dict("records") == items_of(pages)


def test_a_value_outside_the_records_is_on_each_row_and_other_pages_keep_one_row():
    table = pagekin.extract(records(SHELVES + PRODUCTS), examples=rows_of(SHELVES[1], shelf="Shelf brook"))
    filled = table[table["status"] == "ok"]
    assert filled["shelf"].tolist() == [
        f"Shelf {shops.LATIN[page]}" for page in range(6) for _ in SHELVES[page]["items"]
    ]
    assert table[table["record"].isna()]["status"].tolist() == ["no_rule"] * len(PRODUCTS)


def test_one_listing_is_enough():
    table = pagekin.extract(records(SHELVES[:1]), examples=rows_of(SHELVES[0]))
    assert table[["id", "record", *FIELDS]].to_dict("records") == items_of(SHELVES[:1])


def test_listings_of_another_template_take_the_rule():
    extra = (
        "".join(f"<section class=s{n}><h{n}><i class=t{n}>x</i></h{n}></section>" for n in range(1, 7)) * 3
    )
    pages = [
        *SHELVES[:3],
        *(page | {"html": page["html"].replace("<h1>", extra + "<h1>")} for page in SHELVES[3:]),
    ]
    table = pagekin.extract(records(pages), examples=rows_of(pages[0]), measure="layout", threshold=0.95)
    assert table["cluster"].nunique() == 2
    assert table[["id", "record", *FIELDS]].to_dict("records") == items_of(pages)


@pytest.mark.parametrize(("names", "filled"), [(["price", "photo"], 12), (["price"], 8)])
def test_a_kindred_template_takes_several_fields_that_all_fit(names, filled):
    pages = [page | {"kind": str(bool(page["values"]["was"]))} for page in PRODUCTS]
    crawl = [{key: page.get(key, "") for key in ("id", "url", "html", "kind")} for page in pages + SHELVES]
    table = pagekin.extract(crawl, examples=taught(names), group_by="kind", **ALIKE)
    assert table["cluster"].nunique() == 3
    prices = {page["id"]: page["values"]["price"] for page in PRODUCTS}
    assert sum(prices.get(row.id) == row.price for row in table.itertuples()) == filled
    assert table["status"].value_counts().to_dict() == {"ok": filled, "no_rule": len(crawl) - filled}


def test_rows_that_are_not_records_are_refused():
    rows = [{"id": "lamp-1", "name": "Lamp 1", "price": price} for price in ("$41.50", "41.50")]
    with pytest.raises(pagekin.UsageError, match="rows for the page lamp-1 are not of records"):
        pagekin.extract(records(PRODUCTS), examples=rows)


@pytest.mark.parametrize("spell", [json.dumps, list, lambda items: json.dumps(items).replace('"', "”")])
def test_a_list_in_a_cell_teaches_several_values(spell):
    names = ["sizes", "makers", "colours"]
    examples = [row | {name: spell(row[name]) for name in names} for row in taught(names)]
    table = pagekin.extract(records(PRODUCTS + SHELVES[:2]), examples=examples, **ALIKE)
    for name in names:
        assert table[name].tolist() == [*(page["values"][name] for page in PRODUCTS), [], []]


def test_a_value_in_brackets_that_the_page_shows_is_no_list():
    pages = [{"id": n, "html": f"<h1>Paper</h1><p class=n>[{n}]</p>"} for n in "123"]
    assert pagekin.extract(pages, examples=[{"id": "1", "mark": "[1]"}])["mark"].tolist() == [
        "[1]",
        "[2]",
        "[3]",
    ]


@pytest.mark.parametrize(("names", "pages"), [(["price", "photo"], [0, 1]), (["price", "was"], [2, 5])])
def test_struck_and_hidden_values_count_only_if_they_were_taught(names, pages):
    table = pagekin.extract(
        records(PRODUCTS), examples=taught(names, [PRODUCTS[each] for each in pages]), **ALIKE
    )
    for name in names:
        assert table[name].tolist() == [page["values"][name] for page in PRODUCTS]


@pytest.mark.parametrize("is_edited", [False, True])
def test_saved_records_and_lists_give_the_same_in_every_way(tmp_path, is_edited):
    """Without its digest, a rule runs in lxml."""
    crawl, folder = records(SHELVES + PRODUCTS), tmp_path / "saved"
    examples = rows_of(SHELVES[0]) + taught(["price", "sizes"])
    table = pagekin.extract(crawl, examples=pd.DataFrame(examples), save=folder, report=tmp_path / "r.html")
    if is_edited:
        path = folder / "extractors.json"
        path.write_text(path.read_text().replace('"learned": "', '"learned": "x'))
    assert pagekin.extract(crawl, templates=folder)[list(table)].equals(table)
    page = pagekin.load(folder).extract(SHELVES[3]["html"], SHELVES[3]["url"])
    assert page["records"] == [each | {"sizes": []} for each in SHELVES[3]["items"]]
    assert not pagekin.update(folder, crawl).broken_rules
    changed = [each | {"html": each["html"].replace("g6", "g0").replace("<em", "<i")} for each in crawl]
    assert [each.field for each in pagekin.update(folder, changed).broken_rules] == ["note"]


@pytest.mark.parametrize("layout", ["cards", "bare", "table", "grid"])
def test_automatic_records_are_whole_and_without_menus_filters_or_pagers(layout):
    pages = [shops.listing(page, layout) for page in range(8)]
    table = pagekin.extract(records(pages), fields="auto", wide=True)
    own, listed = table[table["list"] == ""], table[table["list"] != ""]
    assert listed["list"].unique().tolist() == ["products"]
    assert own["title"].tolist() == [f"Shelf {word}" for word in shops.LATIN[:8]]
    wanted = pd.DataFrame(items_of(pages))
    columns = [listed[name].tolist() for name in table.columns[5:-1] if listed[name].any()]
    assert sorted(columns) == sorted(wanted[name].tolist() for name in FIELDS)
    for name in ("record", "price", "link", "image"):
        assert listed[name].tolist() == wanted[name].tolist()


def test_each_list_has_its_own_numbers_in_both_shapes_and_when_saved(tmp_path):
    tags = '<ul class="tags">{}</ul><main>'.format
    pages = [
        page
        | {"html": page["html"].replace("<main>", tags("".join(f"<li>t{n}{each}</li>" for each in range(3))))}
        for n, page in enumerate(SHELVES)
    ]
    pd.DataFrame(records(pages)).to_json(crawl := tmp_path / "crawl.jsonl", orient="records", lines=True)
    long = pagekin.extract(crawl, fields="auto", save=tmp_path / "saved")
    first = long[long["id"] == "shelf-0"]
    assert first.groupby("list")["record"].max().dropna().to_dict() == {"products": 5, "tags": 3}
    assert (
        main(["extract", str(crawl), "--with", f"{tmp_path}/saved", "--wide", "-o", f"{tmp_path}/o.csv"]) == 0
    )
    wide = pd.read_csv(tmp_path / "o.csv").drop(columns=["template_name", "status"])
    cells = wide.melt(["id", "url", "cluster", "list", "record"]).dropna(subset="value")
    assert sorted(zip(cells["variable"], cells["value"], strict=True)) == sorted(
        zip(long["field"], long["value"], strict=True)
    )
    page = pagekin.load(tmp_path / "saved").extract(pages[0]["html"], pages[0]["url"])
    assert {name: len(own) for name, own in page["lists"].items()} == {"products": 5, "tags": 3}
    assert page["records"][0]["link"] == "https://shop.example/p/0"


def test_wide_is_only_for_automatic_fields():
    with pytest.raises(pagekin.UsageError, match="wide is for automatic fields"):
        pagekin.extract(records(SHELVES), wide=True)


@pytest.mark.parametrize("layout", ["cards", "bare", "table", "grid"])
def test_one_pages_records_are_found(layout):
    page = shops.listing(2, layout)
    document = Document(page["html"].encode())
    links = [
        node for node in range(len(document.nodes)) if "/p/" in document.attributes_of(node).get("href", "")
    ]
    largest = find_records(document)[0].tolist()
    assert len(largest) == len(links) == len(page["items"])
    assert all(record in document.lineage(link) for record, link in zip(largest, links, strict=True))


def test_a_name_of_two_words_is_not_cut_to_the_shape_of_the_examples():
    names = ["Ada", "Bo", "Cy", "Di Lee", "Eve", "Flo", "Gus", "Hal", "Ivy", "Jo Ann"]
    rows = "".join(
        f"""<div class=row><h3>Seal {n}</h3><div class=by><{tag} class=user>{name}</{tag}>
        <time>{n + 1} May</time></div></div>"""
        for n, name in enumerate(names)
        for tag in ["span" if n in (5, 9) else "a"]
    )
    examples = [{"id": "a", "title": f"Seal {n}", "by": names[n]} for n in range(3)]
    table = pagekin.extract([{"id": "a", "html": f"<main>{rows}</main>"}], examples=examples)
    assert table["by"].tolist() == names


@pytest.mark.parametrize("taught", [(0, 2, 4), (1, 3, 5)])
def test_prices_in_and_out_of_a_sale_teach_each_other_and_fill_no_other_field(taught):
    def card(n):
        sale = f"<p class=deal><i>Now</i> <b class=new>${n}9.50</b> <i>was ${n}9.90</i></p>"
        price = (
            "<p>Sold out</p>" if n == 8 else sale if n % 2 else f"<p><span class=plain>${n}9.50</span></p>"
        )
        return f"<li class=card><h3>Cup {n}</h3><div class=box>{price}</div></li>"

    examples = [
        {"id": "a", "name": f"Cup {n}", "price": f"${n}9.50"} | ({"was": f"${n}9.90"} if n % 2 else {})
        for n in taught
    ]
    table = pagekin.extract(
        [{"id": "a", "html": f"<ul>{''.join(map(card, range(10)))}</ul>"}], examples=examples
    )
    assert table["price"].tolist() == [f"${n}9.50" * (n != 8) for n in range(10)]
    assert "was" not in table or table["was"].tolist() == [f"${n}9.90" * (n % 2) for n in range(10)]
