"""A product page's own product, or each product of a listing."""

import re
from collections.abc import Mapping
from math import isclose

import numpy as np

from pagekin.engine.document.declared import NODE_KEY, may_declare, type_words
from pagekin.engine.document.links import absolute, image_address
from pagekin.engine.document.tags import TAG
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import one_line
from pagekin.engine.extraction.metadata.clues import PAGE_TITLE, TOP_HEADING
from pagekin.engine.extraction.metadata.notes import note_of
from pagekin.engine.extraction.metadata.reading import metadata_from
from pagekin.engine.extraction.metadata.titles import SEPARATOR
from pagekin.engine.extraction.typed import lines as marks
from pagekin.engine.extraction.typed.cards import LEAST_LIST
from pagekin.engine.extraction.typed.declared_products import (
    IS_RANGE,
    OFFERS,
    Row,
    availability_named,
    open_graph_product,
)
from pagekin.engine.extraction.typed.offers import Offer, availability_shown, labelled_values, priced
from pagekin.engine.extraction.typed.prices import Currencies, amount_of, prices_in
from pagekin.engine.extraction.typed.shop import BELOW, Shop
from pagekin.engine.extraction.typed.weighing import WEIGHTS, Signs, best_offer, page_signs, score
from pagekin.engine.templates.notes import purpose_by_title

COLUMNS = "name price currency old_price availability sku brand image link description"
_JOB = type_words(["JobPosting"])
_CAPTION = re.compile(
    r"(?i)(?:\w+ )?\w*(?:descri|beschreibung|beschrijving|описание|overview|details)\w*(?: \w+){0,2}:?"
)
_SLIPS = (100, 0.001)  # A declared price may be in cents, or have a point between its thousands.


def read_products(document: Document, taught: Row, weights: Mapping[str, Signs] = WEIGHTS) -> list[Row]:
    """`taught` has the texts that the template's rules give, if it has any."""
    shop = Shop(document)
    rows = _rows(shop, taught, weights) if shop.declared or shop.listed or taught or shop.may_sell else []
    currencies = Currencies(document)
    for row in rows:
        row["currency"] = currencies.code_of(row.get("currency", "")) if "price" in row else ""
        if row.get("old_price", 0) <= row.get("price", 0):
            row.pop("old_price", None)
    return rows


def _rows(shop: Shop, taught: Row, weights: Mapping[str, Signs]) -> list[Row]:
    document, own, cards = shop.document, shop.own_declared(), shop.main_cards
    offer, worth = best_offer(shop, weights["offer"])

    def looks_like_one() -> bool:
        return bool(shop.lines.texts) and score(page_signs(shop, offer, worth), weights["page"]) > 0

    # A listing may declare itself as one product, to show its range of prices in search results.
    if own and len(cards) >= LEAST_LIST and "sku" not in own and (IS_RANGE in own or "price" not in own):
        own = own if looks_like_one() else {}
    if len(cards) > 1 and any(
        node <= own.get(NODE_KEY, -1) < document.nodes["end"][node] for node, _ in cards
    ):
        own = own if shop.headline in shop.cards.blocks else {}
    given = _from_rules(taught) | open_graph_product(shop.tags) | own
    if "name" in own or ("price" in given and (not own or looks_like_one())):
        return [_own_row(shop, given, offer)]
    if may_declare(document.markup, _JOB) or note_of(document, shop.kept) in ("cart", "error"):
        return []
    if shop.headline >= 0 and purpose_by_title(shop.lines.text(shop.headline)) == "cart":
        return []
    offers = [each for each in shop.offers if not shop.is_aside(each.block)]
    lone = None if cards else shop.cards.lone_card(offers, shop.headline, shop.kept)
    if not (lone and (offer is None or offer.block in lone[1])) and looks_like_one():
        return [_own_row(shop, given, offer)]
    return _listing(shop, [lone] if lone else cards) or shop.price_list


def _own_row(shop: Shop, given: Row, offer: Offer | None) -> Row:
    """What is declared or taught, and for the rest what the page shows."""
    document, lines, near, tags = shop.document, shop.lines, shop.near_blocks, shop.tags
    if "price" in given:
        given = given | _agreed_price(shop, given, offer)
        offer = next((each for each in shop.offers if each.amount == given["price"]), None)
    facts = metadata_from(document, shop.clues, {})
    heading = lines.text(shop.headline) if shop.headline >= 0 else facts.title
    if heading and (name := given.get("name", "")).lower().startswith(heading.lower()):
        is_named = name == shop.clues.texts[PAGE_TITLE] or name.endswith(tags.get("og:site_name", "\0"))
        is_title = is_named and SEPARATOR.match(name, len(heading))
        given = given | {"name": name[: len(heading)]} if is_title else given
    if given.get("name") == heading and facts.title and heading.endswith(facts.title):
        given = given | {"name": facts.title}  # The heading has a label before the name.
    name = heading if _is_name(shop, heading, facts.title) else facts.title
    row = {"name": name, "link": facts.canonical_url or absolute(document, document.url or "")}
    row["availability"] = availability_shown(lines.texts[block] for block in near)
    row["availability"] = row["availability"] or ("InStock" if shop.buttons else "")
    row |= labelled_values(lines, shop.own_blocks)
    for column, mark in (("sku", marks.SKU), ("brand", marks.BRAND)):
        marked = (lines.text(block) for block in near[:BELOW] if lines.marks[block] & mark)
        short = (text for text in marked if len(text.split()) < 4 and ":" not in text and len(text) > 2)
        row.setdefault(column, next(short, ""))
    if "image" not in given:
        row["image"] = absolute(document, tags["og:image"]) if "og:image" in tags else _image(shop)
    if "description" not in given:
        row["description"] = _description(shop) or tags.get("og:description") or tags.get("description", "")
    return {name: value for name, value in row.items() if value} | priced(lines, shop.offers, offer) | given


def _is_name(shop: Shop, heading: str, title: str) -> bool:
    """Whether a heading is a better name than a title that is worded for search engines, or is a slogan."""
    texts, words = shop.clues.texts, heading.lower().split()
    stated = texts[PAGE_TITLE].lower().split()
    is_shown = title == texts[TOP_HEADING] and not set(stated).isdisjoint(title.lower().split())
    is_stated = words[:1] == stated[:1] or (words == stated[1 : 1 + len(words)] and not heading[:1].islower())
    return not is_shown and len(words) > 1 and is_stated


def _agreed_price(shop: Shop, given: Row, best: Offer | None) -> Row:
    """What to change in a declared price, where the page's best offer is another."""
    if best is None or best.is_former or best.amount == given["price"]:
        return {}
    if variant := next((each for each in given.get(OFFERS, []) if each["price"] == best.amount), None):
        return dict(variant)
    if any(isclose(best.amount * slip, given["price"]) for slip in _SLIPS):
        return {"price": best.amount}
    # Some shops go on declaring the full price, which they show beside the one to pay.
    for full in shop.offers if shop.lines.marks[best.block] & marks.PRICE else ():
        is_beside = 0 <= full.block - best.block <= 1 or (full.is_struck and abs(full.block - best.block) < 3)
        if is_beside and best.amount < full.amount == given["price"]:
            return {"price": best.amount, "old_price": full.amount}
    return {}


def _image(shop: Shop) -> str:
    said, nodes, firsts = shop.lines.said, shop.document.nodes, shop.document.blocks["first"]
    images = np.flatnonzero(
        (nodes["tag"] == TAG["img"]) & (said & (marks.PHOTO | marks.ASIDE) == marks.PHOTO)
    )
    nearest = images[np.abs(images - firsts[shop.start]) < len(nodes) / 4] if len(firsts) else images
    return next(filter(None, (image_address(shop.document, node) for node in nearest[:4].tolist())), "")


def _description(shop: Shop) -> str:
    """The first element that is called so and holds a sentence."""
    said, nodes = shop.lines.said, shop.document.nodes
    called = np.flatnonzero(said & (marks.DESCRIPTION | marks.ASIDE) == marks.DESCRIPTION)
    called = called[(said[nodes["parent"][called]] & marks.DESCRIPTION == 0)]
    own, words = set(shop.own_blocks) - {shop.headline}, shop.document.blocks["words"]
    for node, blocks in zip(called.tolist(), shop.lines.blocks_in(called), strict=True):
        if own.issuperset(blocks) and words[blocks.start : blocks.stop].max(initial=0) > 7:
            caption = shop.lines.text(blocks.start)
            return one_line(shop.document, node).removeprefix(
                f"{caption} " * bool(_CAPTION.fullmatch(caption))
            )
    return ""


def _listing(shop: Shop, cards: list[tuple[int, range]]) -> list[Row]:
    """A slider repeats its cards, so each link counts once."""
    declared = [*shop.listed, *shop.declared] if cards or len(shop.declared) > 1 or shop.listed else []
    rows = [shop.cards.read(*card) for card in cards]
    rows = _without_strays(rows)
    if not cards:
        rows = [row for row in declared if not shop.lines.said[row.get(NODE_KEY, 0)] & marks.ASIDE]
    known = {row[key]: row for key in ("name", "link") for row in declared if key in row}
    found: dict[object, Row] = {}
    for row in rows:
        if "name" in row:
            same = known.get(row.get("link")) or known.get(row["name"], {})
            same = same if same.get("link", row.get("link")) == row.get("link") else {}
            # A card shows the price to pay, where its shop may declare the full one.
            is_cut = "old_price" in row and same.get("price") == row["old_price"]
            found.setdefault(
                (row.get("link"), row["name"]), row | same | ({"price": row["price"]} if is_cut else {})
            )
    return list(found.values())


def _without_strays(rows: list[Row]) -> list[Row]:
    """A card with no price may be a banner. A product has a stock, or a picture and a link like the rest."""

    def form(row: Row) -> tuple[int, bool]:
        return row.get("link", "").partition("?")[0].rstrip("/").count("/"), "image" in row

    forms = {form(row) for row in rows if "price" in row and "image" in row}
    return [row for row in rows if "price" in row or "availability" in row or form(row) in forms]


def _from_rules(taught: Row) -> Row:
    row = dict(taught)
    if text := row.pop("price", ""):
        shown = prices_in(text)
        row |= {"price": shown[0].amount, "currency": shown[0].sign} if shown else {"price": amount_of(text)}
    if text := row.pop("availability", ""):
        row["availability"] = availability_named(text) or availability_shown([text])
    return {name: value for name, value in row.items() if value}
