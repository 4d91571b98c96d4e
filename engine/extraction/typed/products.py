"""A product page's own product, or each product of a listing."""

import re
from functools import cached_property

import numpy as np

from pagekin.engine.document.declared import NODE_KEY, meta
from pagekin.engine.document.links import absolute, image_address
from pagekin.engine.document.nodes import UNSEEN
from pagekin.engine.document.tags import TAG
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import one_line
from pagekin.engine.extraction.metadata import clues
from pagekin.engine.extraction.metadata.notes import note_of
from pagekin.engine.extraction.metadata.reading import metadata_from
from pagekin.engine.extraction.metadata.titles import squeezed
from pagekin.engine.extraction.text.scoring import main_blocks
from pagekin.engine.extraction.typed import lines as marks
from pagekin.engine.extraction.typed.cards import LEAST_LIST, Cards
from pagekin.engine.extraction.typed.declared_products import (
    IS_RANGE,
    Row,
    availability_named,
    declared_products,
    open_graph_product,
)
from pagekin.engine.extraction.typed.lines import Lines
from pagekin.engine.extraction.typed.offers import Offer, availability_shown, offers_in, priced
from pagekin.engine.extraction.typed.prices import Currencies, amount_of, prices_in
from pagekin.kernels.arrays import Bools

COLUMNS = "name price currency old_price availability sku brand image link description"
CLOSE, ABOVE, BELOW = 25, 40, 60  # The blocks around the headline in which a product's offer may be.
_BUY = re.compile(
    r"""add\ to\ (?:\w+\ )?(?:cart|bag|basket|trolley)|buy\ (?:it\ )?now|in\ den\ (?:warenkorb|einkaufswagen)
    |ajouter\ au\ panier|añadir\ a\w?\ (?:la\ )?(?:carr|cesta)|agregar\ al|comprar$|aggiungi\ al|adicionar\ ao
    |in\ winkelwagen|do\ koszyka|в\ корзину|купить$
    |加入[购購]物[车車]|立即[购購][买買]|カートに|장바구니\ 담기""",
    re.IGNORECASE | re.VERBOSE,
)
_LABELLED = re.compile(
    r"""(?im)^(?:(?P<sku>sku|(?:item|product|article|art\.?)[ -]?(?:code|number|no\.?|nr\.?|id|\#)
    |artikelnummer|réf(?:érence|\.)?|ref\.|código|артикул|商品[编編][号號]|货号)
    |brand|manufacturer|marke|hersteller|marque|marca|бренд|品牌)
    (?:\ ?[:：\#]+\s*|\n|(?(sku)\ (?=\S*\d)|(?!)))(?P<value>[^\n:]{1,40})$""",
    re.VERBOSE,
)


def read_products(document: Document, taught: Row) -> list[Row]:
    """`taught` has the texts that the template's rules give, if it has any."""
    shop = Shop(document)
    rows = shop.rows(taught) if shop.declared or shop.listed or taught or shop.may_sell else []
    currencies = Currencies(document)
    for row in rows:
        row["currency"] = currencies.code_of(row.get("currency", "")) if "price" in row else ""
        if row.get("old_price", 0) <= row.get("price", 0):
            row.pop("old_price", None)
    return rows


class Shop:
    """One page, which may be a product's or a listing."""

    def __init__(self, document: Document) -> None:
        self.document, self.lines = document, Lines(document)
        self.declared, self.listed = declared_products(document)

    @property
    def may_sell(self) -> bool:
        return bool(
            self.lines.prices
            or (self.lines.said & (marks.BUY | marks.STOCK)).any()
            or b":price:" in self.document.markup
        )

    @cached_property
    def _clues(self) -> clues.Clues:
        return clues.clues_of(self.document, self.kept)

    @cached_property
    def kept(self) -> Bools:
        return main_blocks(self.document).kept

    @cached_property
    def _cards(self) -> Cards:
        return Cards(self.lines)

    @cached_property
    def _headline(self) -> int:
        """Its block, or -1."""
        blocks, share = self._clues.blocks, self._clues.marks[clues.TOP_HEADING]
        is_top = blocks[clues.HEADLINE] < 0 or (
            share >= clues.ALIKE
            and len(self._clues.texts[clues.TOP_HEADING]) >= len(self._clues.texts[clues.HEADLINE])
        )
        return blocks[clues.TOP_HEADING if is_top else clues.HEADLINE]

    @cached_property
    def _own_blocks(self) -> list[int]:
        """Those around the headline that are in no card and no margin; the ones below it first."""
        headline, said = max(self._headline, 0), self.lines.marks
        below = range(headline + 1, len(said))
        blocks = (*below, *range(headline - 1, max(headline - ABOVE, -1), -1))
        aside = marks.ASIDE & ~said[headline] if said else 0
        cards = self._cards.blocks if headline not in self._cards.blocks else ()
        return [block for block in blocks if block not in cards and not said[block] & aside]

    def near_blocks(self) -> list[int]:
        return [block for block in self._own_blocks if block <= self._headline + BELOW]

    def own_offers(self) -> list[Offer]:
        return offers_in(self.lines, self._own_blocks)

    def own_declared(self) -> Row:
        """The declared product that the page is about. Several things may each tell a part of it."""
        names = {squeezed(row["name"]) for row in self.declared if "name" in row}
        own = self.declared
        if len(names) > 1 or (len(own) > 1 and not names):
            titles = [squeezed(self._clues.texts[role]) for role in (clues.TOP_HEADING, clues.PAGE_TITLE)]
            named = [name for name in names if name and any(name in title for title in titles)]
            name = max(named, key=len, default=None)
            own = [row for row in own if squeezed(row.get("name", "")) == name]
        merged: Row = {}
        for row in sorted(own, key=lambda row: "price" in row):
            merged |= row
        return merged

    def rows(self, taught: Row) -> list[Row]:
        own, tags, cards = self.own_declared(), meta(self.document), self._cards.main(self.kept)
        # A listing may declare itself as one product, to show its range of prices in search results.
        if len(cards) >= LEAST_LIST and "sku" not in own and (IS_RANGE in own or "price" not in own):
            own = own if self._can_buy() else {}
        if len(cards) > 1 and any(
            node <= own.get(NODE_KEY, -1) < self.document.nodes["end"][node] for node, _ in cards
        ):
            own = own if self._headline in self._cards.blocks else {}
        stated, ruled = open_graph_product(tags), _from_rules(taught)
        offers = self.own_offers()
        starts = [blocks.start for _, blocks in cards if blocks.start > self._headline]
        stop = starts[0] if len(starts) >= LEAST_LIST else len(self.lines.texts)
        offer = self._own_offer([each for each in offers if each.block < stop] or offers)
        if own or "price" in stated or "price" in ruled:
            return [self._own_row(ruled | stated | own, tags, offers, offer)]
        if offer and not cards and (card := self._cards.lone_card(offer.block, self._headline)):
            return self._listing([card])
        is_stated = tags.get("og:type", "").removeprefix("og:").partition(".")[0] == "product"
        if self._headline >= 0 and self._is_offered(offer, bool(cards), stop, is_stated):
            return [self._own_row(ruled | stated, tags, offers, offer)]
        return [] if note_of(self.document, self.kept) in ("cart", "error") else self._listing(cards)

    def _is_offered(self, offer: Offer | None, has_cards: bool, stop: int, is_stated: bool) -> bool:
        """Whether the headline is that of something for sale. Its offer comes before the block `stop`."""
        close = [
            block for block in self._own_blocks if self._headline < block < min(stop, self._headline + CLOSE)
        ]
        availability = availability_shown(self.lines.texts[block] for block in close)
        if offer is None or offer.block > stop:
            is_sold_out = availability == "OutOfStock" and not any(
                self.lines.texts[block].endswith(")") for block in close
            )
            return is_sold_out or (not has_cards and is_stated)
        is_marked = self.lines.marks[offer.block] & (marks.PRICE | marks.EXTRA) == marks.PRICE
        is_reduced = "old_price" in priced(self.lines, self.own_offers(), offer)
        is_apart = not has_cards or (stop < len(self.lines.texts) and stop - offer.block > CLOSE)
        is_plain = offer.block in close and bool(is_reduced or (is_apart and (is_marked or availability)))
        return is_stated or is_plain or self._can_buy()

    def _can_buy(self) -> bool:
        """Whether there is a button for it near the headline, outside all cards."""
        near, firsts = self.near_blocks(), self.document.blocks["first"]
        if any(_BUY.match(self.lines.texts[block]) for block in near):
            return True
        buttons = np.flatnonzero(
            (self.lines.said & marks.BUY != 0) & (self.document.nodes["flags"] & UNSEEN == 0)
        )
        return bool(
            set(near)
            & {*firsts.searchsorted(buttons).tolist()}
            & {*(firsts.searchsorted(buttons) - 1).tolist()}
        )

    def _own_offer(self, offers: list[Offer]) -> Offer | None:
        """The nearest to the headline, of those that look most like the price of one thing."""

        def score(offer: Offer) -> float:
            bits, distance = self.lines.marks[offer.block], offer.block - self._headline
            words = len(self.lines.texts[offer.block].split())
            worth = (
                3.0 * bool(bits & marks.PRICE)
                + bool(bits & marks.SALE)
                - 6 * bool(bits & marks.EXTRA and len(self.lines.prices[offer.block]) == 1)
            )
            worth -= (
                3 * offer.is_struck + offer.is_former + min(max(words - 5, 0) / 3, 4) + 2 * (not offer.sign)
            )
            worth -= self.document.blocks["linked"].item(offer.block) > 0
            return float(worth - (distance / 10 if distance > 0 else 0.5 - distance / 8))

        best = max(offers, key=score, default=None)
        return best if best and score(best) > -3 else None

    def _own_row(self, given: Row, tags: dict[str, str], offers: list[Offer], offer: Offer | None) -> Row:
        """What is declared or taught, and for the rest what the page shows."""
        document, lines, near = self.document, self.lines, self.near_blocks()
        if "price" in given:
            best, offer = offer, next((each for each in offers if each.amount == given["price"]), None)
            # Some shops go on declaring the full price, which they show just after the one to pay.
            is_cut = best and offer and 0 <= offer.block - best.block <= 1 and best.amount < offer.amount
            if best and offer and is_cut and not best.is_former and lines.marks[best.block] & marks.PRICE:
                given = given | {"price": best.amount, "old_price": offer.amount}
        shown = priced(lines, offers, offer)
        facts = metadata_from(document, self._clues, {})
        row = {"name": facts.title, "link": facts.canonical_url or absolute(document, document.url or "")}
        row["availability"] = availability_shown(lines.texts[block] for block in near)
        row["availability"] = row["availability"] or ("InStock" if self._can_buy() else "")
        for found in _LABELLED.finditer("\n".join(lines.text(block) for block in sorted(self._own_blocks))):
            if not found["sku"] or any(map(str.isdigit, found["value"])) or "-" in found["value"]:
                row.setdefault("sku" if found["sku"] else "brand", found["value"].strip())
        for column, mark in (("sku", marks.SKU), ("brand", marks.BRAND)):
            marked = (lines.text(block) for block in near[:BELOW] if lines.marks[block] & mark)
            row.setdefault(
                column,
                next(
                    (text for text in marked if len(text.split()) < 4 and ":" not in text and len(text) > 2),
                    "",
                ),
            )
        if "image" not in given:
            row["image"] = absolute(document, tags["og:image"]) if "og:image" in tags else self._image()
        if "description" not in given:
            row["description"] = (
                self._description() or tags.get("og:description") or tags.get("description", "")
            )
        return {name: value for name, value in row.items() if value} | shown | given

    def _image(self) -> str:
        said, nodes = self.lines.said, self.document.nodes
        images = np.flatnonzero(
            (nodes["tag"] == TAG["img"]) & (said & (marks.PHOTO | marks.ASIDE) == marks.PHOTO)
        )
        distances = np.abs(images - self.document.blocks["first"][self._headline]) if len(images) else images
        nearest = images[distances < len(nodes) / 4][:4].tolist()
        return next(filter(None, (image_address(self.document, node) for node in nearest)), "")

    def _description(self) -> str:
        """The first element that is called so and holds a sentence."""
        said, nodes = self.lines.said, self.document.nodes
        called = np.flatnonzero(said & (marks.DESCRIPTION | marks.ASIDE) == marks.DESCRIPTION)
        called = called[(said[nodes["parent"][called]] & marks.DESCRIPTION == 0)]
        own, words = set(self._own_blocks), self.document.blocks["words"]
        for node, blocks in zip(called.tolist(), self.lines.blocks_in(called), strict=True):
            if own.issuperset(blocks) and words[blocks.start : blocks.stop].max(initial=0) > 7:
                return one_line(self.document, node)
        return ""

    def _listing(self, cards: list[tuple[int, range]]) -> list[Row]:
        """A slider repeats its cards, so each link counts once."""
        declared = [*self.listed, *self.declared] if cards or len(self.declared) > 1 or self.listed else []
        rows = [self._cards.read(*card) for card in cards]
        if not rows:
            rows = [row for row in declared if not self.lines.said[row.get(NODE_KEY, 0)] & marks.ASIDE]
        known = {row[key]: row for key in ("name", "link") for row in declared if key in row}
        found: dict[object, Row] = {}
        for row in rows:
            if "name" in row:
                same = known.get(row.get("link")) or known.get(row["name"], {})
                same = same if same.get("link", row.get("link")) == row.get("link") else {}
                found.setdefault((row.get("link"), row["name"]), row | same)
        return list(found.values())


def _from_rules(taught: Row) -> Row:
    row = dict(taught)
    if text := row.pop("price", ""):
        shown = prices_in(text)
        row |= {"price": shown[0].amount, "currency": shown[0].sign} if shown else {"price": amount_of(text)}
    if text := row.pop("availability", ""):
        row["availability"] = availability_named(text) or availability_shown([text])
    return {name: value for name, value in row.items() if value}
