"""The products that a page declares, in JSON-LD, microdata or Open Graph."""

import re
from typing import Any, TypeAlias

from pagekin.engine.document.declared import (
    NODE_KEY,
    Thing,
    json_ld,
    listed,
    may_declare,
    microdata,
    text_of,
    type_words,
    types_of,
)
from pagekin.engine.document.links import absolute
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.typed.prices import declared_amount, prices_in
from pagekin.engine.extraction.typed.things import plain_text

Row: TypeAlias = dict[str, Any]  # By column. A value that is unknown is missing.

_PRODUCTS = frozenset(("Product", "ProductGroup", "ProductModel", "IndividualProduct", "Vehicle", "Car"))
_SOMETIMES_SOLD = frozenset(("Book", "VideoGame", "MusicAlbum", "Movie", "Course", "Drug", "Motorcycle"))
_WORDS = type_words([*_PRODUCTS - {"Car"}, '"Car"', "/Car", "Offer"])
_PLACEHOLDER = re.compile(r"\$[A-Za-z{]\S*$|\{\{|%\w+%$|(?i:null|none|undefined|n/a|unknown)$")
_HOLDERS, _LISTS = ("@graph", "mainEntity", "mainContentOfPage", "item", "itemOffered"), ("itemListElement",)
_AVAILABILITY = """BackOrder Discontinued InStock InStoreOnly LimitedAvailability MadeToOrder OnlineOnly
    OutOfStock PreOrder PreSale Reserved SoldOut"""
_BY_LETTERS = {name.lower(): name for name in _AVAILABILITY.split()} | {"oos": "OutOfStock"}
_FORMER_PRICES = ("ListPrice", "StrikethroughPrice", "MSRP", "SRP")
_META = {
    "price": (
        "product:sale_price:amount",
        "product:price:amount",
        "og:price:amount",
        "og:product:price:amount",
    ),
    "currency": ("product:price:currency", "og:price:currency", "og:product:price:currency", "pricecurrency"),
    "old_price": ("product:original_price:amount", "og:price:standard_amount"),
    "availability": ("product:availability", "og:availability"),
    "sku": ("product:retailer_item_id", "product:retailer_part_no"),
    "brand": ("product:brand", "og:brand"),
}
IS_RANGE = "is_range"  # Not a column: the price is the lowest of many offers.
OFFERS = "offers"  # Nor is this: the row of each offer that has a price.


def declared_products(document: Document) -> tuple[list[Row], list[Row]]:
    """Those that stand alone, and those in lists. What a product calls related is in neither."""
    found: tuple[list[Row], list[Row]] = [], []
    if not may_declare(document.markup, _WORDS):
        return found
    pending = [
        (each, False) for each in (*json_ld(document, (b"Product", b'"offers"')), *microdata(document))
    ]
    for value, in_list in pending:
        if isinstance(value, list):
            pending += [(each, in_list) for each in value]
        elif isinstance(value, dict):
            if _is_product(value):
                found[in_list].append(_row(document, value))
            elif "Offer" in types_of(value) and isinstance(sold := value.get("itemOffered", {}), dict):
                if not sold or _is_product(sold):
                    found[in_list].append(
                        _row(document, {"offers": value, NODE_KEY: value.get(NODE_KEY)} | sold)
                    )
            else:
                pending += [
                    (value[key], in_list or key in _LISTS) for key in (*_HOLDERS, *_LISTS) if key in value
                ]
    return found


def _is_product(thing: Thing) -> bool:
    types = types_of(thing)
    is_sold = "offers" in thing and not _SOMETIMES_SOLD.isdisjoint(types)
    return is_sold or not _PRODUCTS.isdisjoint(types) or "product" in types


def _row(document: Document, product: Thing) -> Row:
    variants = [each for each in listed(product.get("hasVariant")) if isinstance(each, dict)]
    product = (variants[0] if variants else {}) | product
    offers = [
        each for each in listed(product.get("offers") or product.get("Offers")) if isinstance(each, dict)
    ]
    inner = [each for offer in offers for each in listed(offer.get("offers")) if isinstance(each, dict)]
    inner += [
        each for other in variants[1:] for each in listed(other.get("offers")) if isinstance(each, dict)
    ]
    read = [_offer(each) for each in (*offers, *inner, product)]
    priced = [each for each in read if "price" in each]
    # A shop shows the first variant that it has.
    offer = next((each for each in priced if each.get("availability") == "InStock"), (priced or read)[0])
    image = next(iter(listed(product.get("image"))), None)
    image = text_of(image.get("url") or image.get("contentUrl") if isinstance(image, dict) else image)
    link = text_of(product.get("url") or next((each.get("url") for each in offers), None))
    row = {
        "name": text_of(product.get("name")),
        "sku": text_of(product.get("sku") or next((each.get("sku") for each in offers), None)),
        "brand": text_of(product.get("brand") or product.get("manufacturer")),
        "image": image and absolute(document, image),
        "link": link and absolute(document, link),
        "description": plain_text(product.get("description")),
        NODE_KEY: product.get(NODE_KEY),
        OFFERS: priced,
    }
    return (
        read[0] | offer | {name: value for name, value in row.items() if value and not _is_placeholder(value)}
    )


def _is_placeholder(value: object) -> bool:
    """Whether a template left a variable's name where the value should be."""
    return isinstance(value, str) and _PLACEHOLDER.match(value) is not None


def _offer(offer: Thing) -> Row:
    terms = [each for each in listed(offer.get("priceSpecification")) if isinstance(each, dict)]
    former = [each for each in terms if text_of(each.get("priceType")).endswith(_FORMER_PRICES)]
    offer = next((each for each in terms if each not in former), {}) | offer
    price = text_of(offer.get("price")) or text_of(offer.get("lowPrice"))
    row = {
        "price": declared_amount(price),
        "currency": text_of(offer.get("priceCurrency"))
        or "".join(each.sign for each in prices_in(price)[:1]),
        "old_price": declared_amount(text_of(former[0].get("price"))) if former else None,
        "availability": availability_named(text_of(offer.get("availability"))),
        IS_RANGE: "highPrice" in offer and "price" not in offer,
    }
    return {name: value for name, value in row.items() if value}


def availability_named(text: str) -> str:
    return _BY_LETTERS.get("".join(filter(str.isalpha, text.rstrip("/").rpartition("/")[2])).lower(), "")


def open_graph_product(meta: dict[str, str]) -> Row:
    row: Row = {name: next((meta[key] for key in keys if key in meta), "") for name, keys in _META.items()}
    row["price"], row["old_price"] = declared_amount(row["price"]), declared_amount(row["old_price"])
    row["availability"] = availability_named(row["availability"])
    return {name: value for name, value in row.items() if value and not _is_placeholder(value)}
