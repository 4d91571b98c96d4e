"""The ways in which shops write prices, cards and declarations."""

import pytest

from pagekin.engine.extraction.typed.prices import prices_in
from tests.extraction.test_typed import COLOURS, STORY, card, products

BUTTON = "<button>Add to cart</button>"


@pytest.mark.parametrize(
    ("text", "amounts"),
    [
        ("At $2M, the dearest", []),
        ("They kept $1.8 million", []),
        ("€ 1 299", [1299]),
        ("$5 100 ml", [5]),
        ("statt 4.50 CHF 2.25", [4.5, 2.25]),
        ("1 990 рублей", [1990]),
        ("1 299,- Kč", [1299]),
    ],
)
def test_sums_in_a_line(text, amounts):
    assert [each.amount for each in prices_in(text)] == amounts


@pytest.mark.parametrize(
    ("shown", "price", "old_price"),
    [
        ("<div class=price><div>$</div><div>43</div><div>50</div></div>", 43.5, None),
        ("<div class=price><div>1.043</div><div>,50 €</div></div>", 1043.5, None),
        ("<dl><dt>Preis<dd>43,50</dl>", 43.5, None),
        ("<p class=price>R 43.50</p>", 43.5, None),
        ("<p>$60.00</p><p>$45.00 <b>-25%</b></p>", 45, 60),
        ("<p>$45.00</p><p>$60.00 <b>-25%</b></p>", 45, 60),
        ("<p>$60.00</p><p>Get it for $57.00 (5% off) if it comes monthly</p>", 60, None),
        ("<p><span>$45</span><span>MSRP: $60</span><span>25<!-- -->% off</span></p>", 45, 60),
        ("<p><span class=compare>$45</span> <span>$60</span></p>", 45, 60),
        ("<ul><li><h2>$122.00</h2><li>Ex Tax: $100.00</ul>", 122, None),
        ("<p class=price>$48.00</p><p>or 4 interest-free payments of $12.00</p>", 48, None),
        ("<p class=price>11,90 €</p><p class=price>inkl. 19% MwSt., netto 10,00 €</p>", 11.9, None),
        ("<div class=product-footer><p class=price>$43.50</p></div>", 43.5, None),
        (
            """<div class="price price--on-sale"><div class=price__regular>
            <span class=visually-hidden>Regular price
            </span><span class=price-item>$43.50 USD</span></div><div class=price__sale><s>$63.50 USD</s>
            <span class="price-item price-item--sale">$43.50 USD</span></div></div>""",
            43.5,
            63.5,
        ),
    ],
)
def test_the_price_of_a_page(shown, price, old_price):
    (row,) = products(f"<h1>Tall jug</h1>{shown}{BUTTON}<p>{STORY}")
    assert (row["price"], row.get("old_price")) == (price, old_price)


def test_the_offer_may_be_in_a_side_box_far_above_the_headline():
    box = f"<div class=sidebar><p class=price>$43.50</p>{BUTTON}</div>"
    (row,) = products(f"{box}{'<p>Gift wrap' * 50}<h1>Tall jug</h1><p>{STORY}")
    assert row["price"] == 43.5


def test_a_product_with_no_price_is_not_replaced_by_its_related_items():
    related = f"<h2>You may also like</h2><ul>{''.join(map(card, range(6)))}</ul>"
    (row,) = products(f"<h1>Tall jug</h1><p>Sold out</p><p>SKU: J-12</p>{related}")
    assert (row["name"], row.get("price"), row["availability"]) == ("Tall jug", None, "OutOfStock")


@pytest.mark.parametrize(
    ("offers", "shown", "price"),
    [
        ([{"price": 10}, {"price": 14}], "$14.00", 14),
        ({"price": 1400}, "$14.00", 14),
        ({"price": "14.990"}, "$14.990", 14990),
        ({"price": 10}, "$14.00", 10),
    ],
)
def test_the_page_shows_which_declared_price_is_meant(offers, shown, price):
    declared = {"@type": "Product", "name": "Tall jug | Pots", "brand": "{{ brand }}", "offers": offers}
    (row,) = products(f"<h1>Tall jug</h1><p class=price>{shown}</p>{BUTTON}", declared)
    assert (row["name"], row["price"], row.get("brand")) == ("Tall jug", price, None)


@pytest.mark.parametrize(
    "markup",
    [
        '<img src=/{n}.jpg><h3><a href=/p/{n} title="{name}">{short}...</a></h3><p>${n}.50',
        "<a href=/p/{n}><img src=/{n}.jpg></a><h4>${n}.50</h4><h4><a href=/p/{n}>{name}</a></h4>",
        "<a href=/p/{n}><span>{name}</span> <span>From ${n}.50</span></a>",
        "<a href=/p/{n}><span>{colour}</span><span>Cup of stoneware</span></a><p>${n}.50",
        '<a href=/p/{n}><img src=/{n}.jpg alt="{name}"><p>4{n}81<p>{name}<p>${n}.50<p>See the details</a>',
        "<img src=/{n}.jpg><div>{name}</div><div>${n}.50</div>",
    ],
)
def test_the_name_of_a_card(markup):
    names = {n: f"{COLOURS[n]} Cup of stoneware" for n in range(1, 7)}
    cards = (markup.format(n=n, name=name, short=name[:9], colour=COLOURS[n]) for n, name in names.items())
    rows = products(f"<h1>Cups</h1><ul>{''.join(f'<li class=item>{each}' for each in cards)}</ul>")
    assert [(row["name"], row["price"]) for row in rows] == [(name, n + 0.5) for n, name in names.items()]


def test_a_board_of_jobs_has_no_products():
    jobs = "".join(card(n, f"${n + 3}50 - ${n + 4}50 / week") for n in range(6))
    assert products(f"<h1>Jobs</h1><ul>{jobs}</ul>") == []


@pytest.mark.parametrize(
    ("head", "path", "name", "cells", "currency"),
    [
        ("<tr><th>Model<th>Stock<th>Price, EUR", "x", "Cup", "<td>7<td>{}", "EUR"),
        ("", "catalog", "cup of fired stoneware", "<td>{}", ""),
        ("", "catalog", "cups", "<td>{}", None),  # Categories, with their counts.
        ("", "forum", "cup of fired stoneware", "<td>{}", None),
    ],
)
def test_bare_numbers_are_prices_only_where_the_page_shows_it(head, path, name, cells, currency):
    lines = (f"<tr><td><a href=/{path}/{n}>{COLOURS[n]} {name}</a>{cells.format(n + 120)}" for n in range(4))
    rows = products(f"<table>{head}{''.join(lines)}</table>")
    wanted = [(f"{COLOURS[n]} {name}", n + 120, currency) for n in range(4) if currency is not None]
    assert [(row["name"], row["price"], row["currency"]) for row in rows] == wanted


def test_a_filter_of_prices_does_not_make_a_listing_one_product():
    filters = "<p>6 results<p>Price<p class=price>$0 - $50"
    rows = products(f"<h1>Cups</h1>{filters}<ul>{''.join(map(card, range(6)))}</ul>")
    assert [row["price"] for row in rows] == [n + 10.5 for n in range(6)]


@pytest.mark.parametrize(
    "body",
    [
        f"<h1>The jug that sold for $499</h1><p>{STORY * 9}",
        f"<h1>Jugs</h1><div><a href=/ad><img src=/a.jpg>Pay off $10,000 of debt</a></div><p>{STORY * 30}",
    ],
)
def test_a_sum_in_the_news_is_no_product(body):
    assert products(body) == []


def test_a_card_has_its_own_picture_name_and_code_and_a_banner_is_none():
    cards = "".join(
        f"""<li class=item><a href=/p/{n}><img src=/icons/new.svg><img src=/{n}.jpg></a>
        <p>A gift with $200 | CODE<p>{COLOURS[n]} cup SKU: C{n}<p>${n + 1}.50
        <h3><a href=/p/{n}>Check price at shop {n}</a></h3>"""
        for n in range(5)
    )
    banner = "<li class=item><a href=/sale><img src=/sale.jpg></a><p>Spring sale<p>All week<h3>Hurry</h3>"
    rows = products(f"<h1>Cups</h1><ul>{cards}{banner}</ul>")
    assert [(row["name"], row["sku"], row["image"], row["price"]) for row in rows] == [
        (f"{COLOURS[n]} cup", f"C{n}", f"https://pots.example/{n}.jpg", n + 1.5) for n in range(5)
    ]


def test_labels_are_no_part_of_a_name_or_a_description():
    (row,) = products(
        f"""<meta property=og:title content="Tall blue stoneware jug"><meta property=og:brand content=$brand>
        <div itemscope itemtype=https://schema.org/Product>
        <h1 itemprop=name><span>About </span>Tall blue stoneware jug</h1><p class=price>$14.00</p>{BUTTON}
        <div class=description><h2>Product description</h2><p>{STORY}</div></div>"""
    )
    assert (row["name"], row["description"]) == ("Tall blue stoneware jug", STORY.strip())
    assert "brand" not in row
