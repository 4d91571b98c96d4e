"""Fits the weights of `--type product`, and scores them on sites that each fit has left out.

There are few labelled pages, so each weight is drawn towards a first guess.
"""

import json
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from bench.harness import DATA, parser, read_pages
from bench.metadata import Page
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.typed.declared_products import open_graph_product
from pagekin.engine.extraction.typed.shop import Shop
from pagekin.engine.extraction.typed.weighing import SHIPPED, Signs, best_offer, offer_signs, page_signs

FOLDS, PULL, PAGES_A_LABEL = 5, 0.5, 4
GUESSES: dict[str, Signs] = {
    "offer": {
        "any": 1.5,
        "marked as a price": 2,
        "marked as a sale": 0.7,
        "marked as an extra": -2,
        "labelled as a price": 1.5,
        "struck out": -2,
        "former": -1.5,
        "no currency": -1.5,
        "linked": -1,
        "emphasised": 0.4,
        "in a card or a slider": -1.5,
        "words around it": -1,
        "in the headline": -3,
        "dearer than the one before": -1.5,
        "above the headline": -0.5,
        "distance from the headline": -1,
        "share of the page that holds both": -1,
        "near a button": 1.5,
        "beside a button": 1,
        "in a margin": -2,
        "first below the headline": 1,
        "repeated": 0.5,
        "a price in the code": 1,
        "in the title or summary": 2,
    },
    "page": {
        "any": -3,
        "has an offer": 2,
        "worth of the offer": 2,
        "offer is reduced": 1,
        "offer is in a sentence": -2,
        "offer is in the headline": -2,
        "offer follows cards": -2,
        "button to buy": 2,
        "button by the offer": 1.5,
        "quantity": 1,
        "availability": 1,
        "sold out": 1.5,
        "has a code": 1.5,
        "sorting or filters": -1.5,
        "counts or sorts results": -2,
        "cards": -1.5,
        "cards follow the headline": -2,
        "stated to be a product": 3.5,
        "stated to be an article": -1,
        "declares an article or a recipe": -1.5,
        "path of a product": 2,
        "path of a list": -2,
        "class of a product": 2,
        "main text": -1,
        "headline is in a card": -2,
        "no headline": -0.5,
    },
}
_DECLARATIONS = re.compile(
    r"""<script[^>]*ld\+json.*?</script>|<meta[^>]*(?:price|product|availab)[^>]*>
    |\s(?:itemprop|itemtype|typeof|property)\s*=\s*(?:"[^"]*"|'[^']*'|[^\s>]+)|\sitemscope""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)


class Case(NamedTuple):
    site: str
    shop: Shop  # Of the page without what it declares.
    is_product: bool
    prices: list[float] | None  # The right ones, if they are known.


class Choice(NamedTuple):
    """Options to choose from. The last, which has no signs, is "none"."""

    site: str
    options: Sequence[Signs]
    are_right: Sequence[bool]


def fold_of(site: str) -> int:
    return zlib.crc32(site.encode()) % FOLDS


def document_of(page: Page, declaring: bool = True) -> Document:
    html = page["html"] if declaring else _DECLARATIONS.sub("", page["html"])
    return Document(html.encode(errors="replace"), page["url"])


def declared_prices(page: Page) -> list[float]:
    shop = Shop(document_of(page))
    row = open_graph_product(shop.tags) | shop.own_declared()
    return [each["price"] for each in (row, *row.get("offers", [])) if "price" in each]


def product_pages() -> list[Page]:
    """Pages of every kind, with `is_product`, and with `prices` where a label or a declaration gives them."""
    pages = [
        page
        | {"is_product": True, "prices": list(map(float, page["fields"].get("price", []))), "set": "zyte"}
        for page in read_pages(DATA / "zyte-products.jsonl.zst")
    ]
    for name in ("wcxb", "page-types", "news", "recipes"):
        counts = Counter[tuple[str, str]]()
        for page in read_pages(DATA / f"{name}.jsonl.zst"):
            counts[key := (page["site"], page["label"])] += 1
            # One shop's pages of products have no offers, and are neither.
            if counts[key] <= PAGES_A_LABEL and not page["label"].endswith(("/notebook", "/part")):
                is_product = page["label"].endswith("product")
                prices = (declared_prices(page) if is_product else []) or None
                pages.append(page | {"is_product": is_product, "prices": prices, "set": name})
    return pages


def cases_of(pages: list[Page]) -> list[Case]:
    cases = [
        Case(page["site"], Shop(document_of(page, declaring)), page["is_product"], page["prices"])
        for page in pages
        for declaring in (False, True)
    ]
    return [each for each in cases if each.shop.lines.texts and each.shop.may_sell and not each.shop.declared]


def fit(cases: list[Case]) -> dict[str, Signs]:
    choices = []
    for site, shop, is_product, prices in cases:
        are_right = [each.amount in (prices or ()) and not each.is_struck for each in shop.offers]
        if shop.offers and is_product and prices is not None:
            choices.append(Choice(site, [*offer_signs(shop), {}], [*are_right, not any(are_right)]))
    offer = _fitted(choices, GUESSES["offer"])
    choices = [
        Choice(site, [page_signs(shop, *best_offer(shop, offer)), {}], [is_product, not is_product])
        for site, shop, is_product, _ in cases
    ]
    return {"offer": offer, "page": _fitted(choices, GUESSES["page"])}


def _fitted(choices: list[Choice], guess: Signs) -> Signs:
    """The weights under which the right options are likeliest. Each site counts once."""
    most, sites = max(len(each.options) for each in choices), Counter(each.site for each in choices)
    signs, is_option = np.zeros((len(choices), most, len(guess))), np.zeros((len(choices), most), np.bool_)
    is_right, start = is_option.copy(), np.array(list(guess.values()), np.float64)
    for row, (_, options, are_right) in enumerate(choices):
        signs[row, : len(options)] = [[each.get(name, 0) for name in guess] for each in options]
        is_option[row, : len(options)], is_right[row, : len(options)] = True, are_right
    # Most pages are of no shop. They count for less, as whoever asks for products has crawled shops.
    shares = np.array([(0.3 if each.are_right[-1] else 1) / sites[each.site] for each in choices])

    def loss(weights: np.ndarray) -> float:
        scores = signs @ weights
        surprise = logsumexp(scores, 1, is_option) - logsumexp(scores, 1, is_right)
        return float(shares @ surprise + PULL * ((weights - start) ** 2).sum())

    return dict(zip(guess, minimize(loss, start).x.round(2).tolist(), strict=True))


def fits_by_fold(cases: list[Case]) -> list[dict[str, Signs]]:
    return [fit([each for each in cases if fold_of(each.site) != fold]) for fold in range(FOLDS)]


def main() -> None:
    parser(__doc__).parse_args()
    SHIPPED.write_text(json.dumps(fit(cases_of(product_pages())), indent=1) + "\n")


if __name__ == "__main__":
    main()
