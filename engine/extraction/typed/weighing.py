"""Two fitted scores: which offer is the page's own, and whether the page is one product's.

Each is a sum of named signs times the weights in `weights.json`, which `python -m bench.product_model` fits.
"""

import re
from collections import Counter
from collections.abc import Mapping
from math import log1p
from pathlib import Path
from typing import TypeAlias

import orjson

from pagekin.engine.document.declared import may_declare, type_words
from pagekin.engine.extraction.metadata import clues
from pagekin.engine.extraction.typed import lines as marks
from pagekin.engine.extraction.typed.cards import LEAST_LIST
from pagekin.engine.extraction.typed.offers import BARE, Offer, availability_shown, labelled_values, priced
from pagekin.engine.extraction.typed.prices import prices_in
from pagekin.engine.extraction.typed.shop import BELOW, CLOSE, Shop

Signs: TypeAlias = Mapping[str, float]

SHIPPED = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, Signs] = orjson.loads(SHIPPED.read_bytes())
_IN_CODE = re.compile(rb"""rice(?:[-_]?[aA]mount)?\\?["']?\s?[:=]\s?\\?["']?(\d{1,9}(?:\.\d\d?)?)""")
_PRODUCT_PATH = re.compile(
    r"(?i)/(?:produ[ckt]t?[os]?|produit|prodotto|prod|p|pd|dp|ip|item|itm|goods|tovar|artikel|listing)[/-]"
    r"(?![ck]ategor|tag/|brand/)."
    r"|[?&](?:product_?id|products_id|pid|sku|item_?id|variant)=|-p-?\d{3}"
)
_LIST_PATH = re.compile(
    r"(?i)/(?:collections?|(?:product-)?[ck]ategor\w+|c|search|browse|brands?|tag)(?:[/?.]|$)|[?&](?:q|page|sort)="
    r"|^\w+://[^/]+/?(?:\?|$)"
)
_WRITTEN = type_words(["NewsArticle", "BlogPosting", '"Article"', '"Recipe"', "/Recipe"])
_OF_RESULTS = re.compile(
    r"""(?ix)(?:showing\ .{0,20})?\(?\d+\ (?:results|products|items|artikel|produkte|ergebnisse|produits
    |résultats|productos|resultados|prodotti|produtos|producten|товаров)\)?(?:\ found)?$
    |sort\ by|sortieren|sortierung|trier\ par|ordenar\ por|ordina\ per|sorteer|sortuj|сортиров"""
)
_PRODUCT_BODY = re.compile(
    r"(?i)single-product|template-+product|product-?(?:view|page|detail)|page-product\b|pdp"
)


def score(signs: Signs, weights: Signs) -> float:
    return sum(value * weights[name] for name, value in signs.items())


def offer_signs(shop: Shop) -> list[Signs]:
    """For each of `shop.offers`. An offer whose score is under 0 is less likely than none."""
    if not shop.offers:
        return []
    lines, blocks, start = shop.lines, shop.document.blocks, shop.start
    uses = Counter(each.amount for each in shop.offers)
    in_code = set(map(float, _IN_CODE.findall(shop.document.markup)))
    summaries = (
        shop.clues.texts[clues.PAGE_TITLE],
        shop.tags.get("description", ""),
        shop.tags.get("twitter:data1", ""),
    )
    summarised = {price.amount for text in summaries for price in prices_in(text[:300])}
    below = (each for each in shop.offers if each.block >= start and not shop.is_aside(each.block))
    first = next((each for each in below if not each.is_former), None)
    around = set(shop.document.lineage(blocks["element"].item(start)))

    def signs(offer: Offer, before: Offer) -> Signs:
        bits, distance = lines.marks[offer.block], offer.block - start
        lineage = shop.document.lineage(blocks["element"].item(offer.block))
        common = next(node for node in lineage if node in around)
        to_button = min((abs(offer.block - each) for each in shop.buttons), default=BELOW)
        return {
            "any": 1,
            "marked as a price": bool(bits & marks.PRICE),
            "marked as a sale": bool(bits & marks.SALE),
            "marked as an extra": bool(bits & marks.EXTRA and len(lines.prices[offer.block]) == 1),
            "labelled as a price": lines.is_labelled(offer.block),
            "struck out": offer.is_struck,
            "former": offer.is_former,
            "no currency": not offer.sign,
            "linked": blocks["linked"].item(offer.block) > 0,
            "emphasised": bool(bits & marks.IN_HEADING or blocks["emphasised"].item(offer.block)),
            "in a card or a slider": bool(bits & marks.SLIDER or offer.block in shop.cards.blocks),
            "words around it": log1p(
                max(blocks["words"].item(offer.block) - 3 * len(lines.prices[offer.block]), 0)
            ),
            "in the headline": offer.block == shop.headline,
            "dearer than the one before": before.block >= offer.block - 1 >= before.block - 1
            and offer.amount / 4 < before.amount < offer.amount,
            "above the headline": distance < 0,
            "distance from the headline": log1p(abs(distance)) - 2,
            "share of the page that holds both": (shop.document.nodes["end"].item(common) - common)
            / len(lines.said),
            "near a button": 1 - log1p(min(to_button, BELOW)) / log1p(BELOW),
            "beside a button": to_button <= 6,
            "in a margin": shop.is_aside(offer.block),
            "first below the headline": offer is first,
            "repeated": uses[offer.amount] > 1,
            "a price in the code": offer.amount in in_code or round(offer.amount * 100) in in_code,
            "in the title or summary": offer.amount in summarised,
        }

    return list(map(signs, shop.offers, [shop.offers[0], *shop.offers]))


def best_offer(shop: Shop, weights: Signs) -> tuple[Offer | None, float]:
    """The offer that is most likely the page's own, if any is likelier than none; and its score."""
    scores = [score(each, weights) for each in offer_signs(shop)]
    best = max(scores, default=0.0)
    return (shop.offers[scores.index(best)], best) if best > 0 else (None, 0.0)


def page_signs(shop: Shop, offer: Offer | None, worth: float) -> Signs:
    """`worth` is the offer's score. A page whose score is over 0 is one product's."""
    document, lines, cards, start = shop.document, shop.lines, shop.main_cards, shop.start
    stop = next((blocks.start for _, blocks in cards if blocks.start > start), len(lines.texts))
    close = [block for block in shop.near_blocks if start < block < min(stop, start + CLOSE)]
    availability = availability_shown(lines.texts[block] for block in close if lines.texts[block][-1:] != ")")
    kind, url = shop.tags.get("og:type", "").removeprefix("og:"), document.url or ""
    firsts = document.blocks["first"][[start, min(start + BELOW, stop, len(lines.texts) - 1)]].tolist()
    said = lines.said[firsts[0] : firsts[1]]
    is_product_path = bool(_PRODUCT_PATH.search(url))
    return {
        "any": 1,
        "has an offer": offer is not None,
        "worth of the offer": min(worth, 6) / 3,
        "offer is reduced": "old_price" in priced(lines, shop.offers, offer),
        "offer is in a sentence": bool(
            offer
            and len(lines.texts[offer.block].split())
            > BARE - 2 * (document.blocks["linked"][offer.block] > 0)
            and not lines.marks[offer.block] & marks.PRICE
        ),
        "offer is in the headline": bool(offer and offer.block == shop.headline),
        "offer follows cards": bool(offer and offer.block >= stop),
        "button to buy": not set(shop.near_blocks).isdisjoint(shop.buttons),
        "button by the offer": bool(
            offer and any(abs(each - offer.block) < CLOSE / 2 for each in shop.buttons)
        ),
        "quantity": bool((said & marks.QUANTITY).any()),
        "availability": bool(availability),
        "sold out": availability == "OutOfStock",
        "has a code": "sku" in labelled_values(lines, shop.near_blocks) or bool((said & marks.SKU).any()),
        "sorting or filters": bool((said & marks.SORTING).any()),
        "counts or sorts results": any(map(_OF_RESULTS.match, lines.texts[start : min(stop, start + BELOW)])),
        "cards": log1p(len(cards)) / 3,
        "cards follow the headline": len(cards) >= LEAST_LIST and stop - start < CLOSE / 2,
        "stated to be a product": kind in ("product", "product.item"),
        "stated to be an article": kind == "article",
        "declares an article or a recipe": may_declare(document.markup, _WRITTEN),
        "path of a product": is_product_path,
        "path of a list": not is_product_path and bool(_LIST_PATH.search(url)),
        "class of a product": bool(
            _PRODUCT_BODY.search(document.attributes_of(document.body).get("class", ""))
        ),
        "main text": max(log1p(int(document.blocks["letters"] @ shop.kept) / 2000) - 0.5, 0),
        "headline is in a card": shop.headline in shop.cards.blocks,
        "no headline": shop.headline < 0,
    }
