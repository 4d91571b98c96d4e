import json
import random

import pandas as pd
import pytest
from parsel import Selector

import pagekin
from pagekin.cli.main import main
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.typed.posts import read_posts
from pagekin.engine.extraction.typed.prices import Currencies, prices_in
from pagekin.engine.extraction.typed.products import read_products
from pagekin.engine.settings.errors import UsageError

COLOURS = (
    "Red",
    "Blue",
    "Green",
    "Amber",
    "Ivory",
    "Olive",
    "Coral",
    "Slate",
    "Peach",
    "Lilac",
    "Umber",
    "Teal",
)
STORY = "The cup is thrown by hand and fired twice, so that its glaze stays bright for many years. "


def page(title, body, declared=None):
    script = f'<script type="application/ld+json">{json.dumps(declared)}</script>' if declared else ""
    return f"""<html lang=en><head><title>{title} | Pots</title>{script}</head><body><header>
        <a href=/>Pots</a><p>Free shipping over $50</p><a href=/cart>$12.00 (2 items)</a></header>
        <main>{body}</main>
        <footer>Pots and more</footer>"""


def card(number, price=None):
    price = price or f"${number + 10}.50"
    return f"""<li class=item><a href="/p/{number}"><img src="/{number}.jpg"></a>
        <h3><a href="/p/{number}">{COLOURS[number]} cup</a></h3><p>{price}</p>
        <button>Add to cart</button></li>"""


def products(body, declared=None):
    document = Document(page("Tall jug", body, declared).encode(), "https://pots.example/jug")
    return read_products(document, {})


def frame(pages):
    return [{"id": str(n), "url": f"https://pots.example/{n}", "html": html} for n, html in enumerate(pages)]


def test_prices_are_read_however_their_digits_are_grouped():
    chance = random.Random(4)
    for _ in range(200):
        amount = chance.randrange(100, 10 ** chance.randrange(3, 10)) / 100
        english = f"{amount:,.2f}"
        german = english.translate(str.maketrans(",.", ".,"))
        french, swiss = german.replace(".", "\u202f"), english.replace(",", "'")
        for text in (f"Now ${english}!", f"{german} €", f"{french} €", f"CHF {swiss}", f"Rs. {english}"):
            assert [each.amount for each in prices_in(text)] == [amount], text


@pytest.mark.parametrize(
    ("sign", "lang", "url", "code"),
    [
        ("€", "", None, "EUR"),
        ("$", "en", "https://a.example.com/", "USD"),
        ("$", "en", "https://a.example.com.au/", "AUD"),
        ("$", "es-MX", None, "MXN"),
        ("$", "es", None, ""),
        ("kr", "sv", None, "SEK"),
        ("kr", "en", None, ""),
        ("¥", "ja", None, "JPY"),
    ],
)
def test_a_sign_needs_evidence_if_several_currencies_have_it(sign, lang, url, code):
    assert Currencies(Document(f'<html lang="{lang}">'.encode(), url)).code_of(sign) == code


@pytest.mark.parametrize(
    ("shown", "price", "old_price"),
    [
        ("$43.50", 43.5, None),
        ("<del>$63.50</del> $43.50", 43.5, 63.5),
        ("$63.50 $43.50", 43.5, 63.5),
        ("Was $63.50</p><p>Now $43.50</p><p>You save $20.00", 43.5, 63.5),
        ("<span>$43</span><sup>50</sup>", 43.5, None),
        ("$43.50 – $63.50", 43.5, None),
        ("Regular price $43.50", 43.5, None),
    ],
)
def test_a_product_page_gives_its_own_product(shown, price, old_price):
    related = f"<h2>More</h2><ul>{''.join(map(card, range(4)))}</ul>"
    body = f"""<h1>Tall jug</h1><p>{shown}</p><p>In stock</p><p>SKU: J-12</p><p>Brand: Kiln</p>
        <button>Add to cart</button><div class=description><p>{STORY}</div>{related}"""
    (row,) = products(body)
    assert (row["name"], row["price"], row["currency"], row.get("old_price")) == (
        "Tall jug",
        price,
        "USD",
        old_price,
    )
    assert (row["availability"], row["sku"], row["brand"]) == ("InStock", "J-12", "Kiln")
    assert (row["link"], row["description"]) == ("https://pots.example/jug", STORY.strip())


def test_declared_values_come_first_and_related_products_are_left_out():
    offer = {"price": "1299.000", "priceCurrency": "eur", "availability": "https://schema.org/PreOrder"}
    own = {"@type": "Product", "name": "Tall jug", "offers": [offer], "image": {"url": "/j.jpg"}}
    other = {"@type": "Product", "name": "Red cup", "offers": {"price": 5}}
    (row,) = products("<h1>Tall jug</h1><p class=price>$7</p>", [other, own | {"isRelatedTo": other}])
    assert (row["price"], row["currency"], row["availability"]) == (1299, "EUR", "PreOrder")
    assert row["image"] == "https://pots.example/j.jpg"


@pytest.mark.parametrize("count", [1, 2, 9])
def test_a_listing_gives_each_card_and_none_of_its_margin(count):
    margin = f"<aside><ul>{card(10)}{card(11)}</ul></aside>"
    rows = products(f"<h1>Tall jug</h1><ul>{''.join(map(card, range(count)))}</ul>{margin}")
    assert [(row["name"], row["price"], row["link"], row["image"]) for row in rows] == [
        (f"{COLOURS[n]} cup", n + 10.5, f"https://pots.example/p/{n}", f"https://pots.example/{n}.jpg")
        for n in range(count)
    ]


def test_a_card_without_a_price_has_not_its_neighbours():
    rows = products(f"<h1>Cups</h1><ul>{card(0)}{card(1, 'Sold out')}{card(2)}</ul>")
    assert [(row.get("price"), row.get("availability")) for row in rows] == [
        (10.5, None),
        (None, "OutOfStock"),
        (12.5, None),
    ]


def test_an_article_that_names_a_sum_has_no_product():
    assert products(f"<h1>Tall jug</h1><p>It sold for $4,000 at auction. {STORY * 4}</p>") == []


def shop(declaring):
    pages = []
    for n, colour in enumerate(COLOURS):
        values = {"name": f"{colour} jug", "sku": f"J{n}X", "brand": f"Kiln {colour}"}
        body = f"""<div class=top><h1>{colour} jug</h1><span class=a>J{n}X</span>
            <div class=b>Kiln {colour}</div>
            <div class=c>${n + 90}.00</div><div class=d>${n + 20}.00</div></div><p>{STORY * (n + 1)}</p>"""
        declared = {"@type": "Product", **values, "offers": {"price": n + 20, "priceCurrency": "USD"}}
        pages.append(page(f"{colour} jug", body, declared if n < declaring else None))
    return frame(pages)


def test_declaring_pages_teach_the_rest_and_the_rules_are_saved(tmp_path):
    wanted = [[f"{colour} jug", n + 20, f"J{n}X", f"Kiln {colour}"] for n, colour in enumerate(COLOURS)]
    columns, folder = ["name", "price", "sku", "brand"], tmp_path / "saved"
    table = pagekin.extract(shop(4), type="product")
    assert list(table.columns[:6]) == ["id", "url", "cluster", "record", "name", "price"]
    assert table[columns].to_numpy().tolist() == wanted

    pagekin.extract(shop(12), type="product", save=folder, report=tmp_path / "report.html")
    assert pagekin.extract(shop(0), templates=folder)[columns].to_numpy().tolist() == wanted
    one = pagekin.load(folder).extract(shop(0)[3]["html"], type="product")
    assert [one["records"][0][name] for name in columns] == wanted[3]
    (entry,) = json.loads((folder / "extractors.json").read_text())["templates"].values()
    rule = next(each for each in entry["type:product"] if each["name"] == "sku")
    assert Selector(shop(0)[5]["html"]).css(rule["selector"]).xpath("string()").get() == "J5X"
    assert rule["selector"] in (tmp_path / "report.html").read_text()

    changed = [
        each | {"html": each["html"].replace("<span class=a>", "<span class=a hidden>")} for each in shop(0)
    ]
    assert [each.field for each in pagekin.update(folder, changed).broken_rules] == ["sku"]


def recipes():
    pages = []
    for n, colour in enumerate(COLOURS):
        items = [f"{n + 1} {colour} beans", f"{n + 2} cups of water"][: 1 + (n != 1)]
        body = f"""<h1>{colour} soup</h1><b class=serves>{n + 2} bowls</b>
            <ul class=needs>{"".join(f"<li>{item}" for item in items)}</ul><p>{STORY * (n + 1)}"""
        declared = {
            "@type": "Recipe",
            "name": f"{colour} soup",
            "recipeYield": f"{n + 2} bowls",
            "url": "/soup",
        }
        declared |= {"recipeIngredient": items, "author": {"@type": "Person", "name": "Ada", "url": "/ada"}}
        declared |= {"recipeInstructions": [{"@type": "HowToStep", "text": "<p>Boil &amp; stir</p>"}]}
        pages.append(page(f"{colour} soup", body, declared if n < 8 else None))
    return frame([*pages, "<html><table><tr><td>Nothing here</table>"])


def test_any_type_gives_a_column_for_each_property(tmp_path):
    pd.DataFrame(recipes()).to_json(tmp_path / "in.jsonl", orient="records", lines=True)
    assert (
        main(["extract", str(tmp_path / "in.jsonl"), "--type", "recipe", "-o", str(tmp_path / "out.jsonl")])
        == 0
    )
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert (rows[1]["recipeIngredient"], rows[1]["recipeInstructions"]) == (["2 Blue beans"], "Boil & stir")
    assert (rows[1]["author"], rows[1]["author.url"]) == ("Ada", "https://pots.example/ada")
    assert (rows[1]["url"], rows[1]["recipe_url"]) == ("https://pots.example/1", "https://pots.example/soup")
    assert (rows[10]["name"], rows[10]["recipeYield"]) == ("Umber soup", "12 bowls")
    assert rows[10]["recipeIngredient"] == ["11 Umber beans", "12 cups of water"]
    assert (rows[12]["record"], rows[12]["status"]) == (None, "no_match")


def post(n, kind="post"):
    return f"""<div class={kind} id="p{n}00"><a class=username href=/u/{n}>{COLOURS[n]}</a>
        <div class=when>March {n + 1}, 2020</div><div class=body><p>{COLOURS[n]} says: {STORY * 2}</p>
        <div class=signature>Sent from my kiln, with love</div></div></div>"""


def test_threads_give_their_posts_and_teach_a_thread_of_one():
    threads = [
        page(f"Topic {n}", f"<h1>Topic {n}</h1>" + "".join(map(post, range(n, 12)))) for n in range(12)
    ]
    table = pagekin.extract(frame(threads), type="post")
    assert len(table) == sum(range(13))
    assert table.iloc[1, 3:8].tolist() == [
        2,
        "Blue",
        "2020-03-02",
        f"Blue says: {STORY * 2}".strip(),
        "https://pots.example/0#p100",
    ]
    assert table.iloc[-1, 3:6].tolist() == [1, "Teal", "2020-03-12"]


@pytest.mark.parametrize("count", [0, 1, 3])
def test_an_article_gives_its_comments_and_not_itself(count):
    comments = "".join(post(n, "comment") for n in range(count))
    body = f"""<article><h1>Jugs</h1><a rel=author>Ada King</a> May 5, 2019
        {f"<p>{STORY * 5}</p>" * 6}</article><section id=comments><h2>Comments</h2>{comments}</section>"""
    assert [row["author"] for row in read_posts(Document(page("Jugs", body).encode()))] == list(
        COLOURS[:count]
    )


@pytest.mark.parametrize(
    "options",
    [
        {"type": "a b"},
        {"type": 3},
        {"type": "products"},
        {"type": "post", "fields": "auto"},
        {"type": "post", "format": "html"},
    ],
)
def test_a_wrong_type_is_refused(options):
    with pytest.raises(UsageError, match=r"type|format"):
        pagekin.extract(shop(0), **options)
