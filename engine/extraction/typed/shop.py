"""What one page shows of the things that it sells: its headline, its offers, its cards and its buttons."""

import re
from functools import cached_property

import numpy as np

from pagekin.engine.document.declared import meta
from pagekin.engine.document.nodes import UNSEEN
from pagekin.engine.document.tags import TAG
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.metadata import clues
from pagekin.engine.extraction.metadata.titles import squeezed
from pagekin.engine.extraction.text.scoring import main_blocks
from pagekin.engine.extraction.typed import lines as marks
from pagekin.engine.extraction.typed.cards import Cards
from pagekin.engine.extraction.typed.declared_products import OFFERS, Row, declared_products
from pagekin.engine.extraction.typed.lines import Lines
from pagekin.engine.extraction.typed.offers import Offer, offers_in
from pagekin.engine.extraction.typed.price_lists import price_list
from pagekin.kernels.arrays import Bools

CLOSE, ABOVE, BELOW = 25, 100, 60  # The blocks around the headline in which a product's offer may be.
MOST_OFFERS = 40
_BUY = re.compile(
    r"""\W*(?:add\ to\ (?:\w+\ )?(?:cart|bag|basket|trolley)|buy(?:\ it)?\ now|buy$|pre-?order(?:\ now)?$
    |in\ den\ (?:warenkorb|einkaufswagen)|jetzt\ kaufen|ajouter\ au\ panier|acheter$
    |añadir\ a\w?\ (?:la\ )?(?:carr|cesta)|agregar\ al|comprar(?:\ a[hg]ora)?$|aggiungi\ al|acquista
    |adicionar\ ao
    |in\ (?:de\ )?winkel(?:wagen|mand)|toevoegen\ aan\ winkel|(?:dodaj\ )?do\ koszyka|(?:přidat\ )?do\ košíku
    |l[äæe]gg?\ (?:till\ )?i\ (?:varukorg|kundvagn|handlekurv|kurv)|lisää\ ostoskoriin|kosárba
    |adaug[aă]\ [iî]n\ co
    |sepete\ ekle|προσθήκη\ στο\ καλάθι|(?:добавить\ )?в\ корзину|купит[ьи]$|הוס\w+\ לסל|أضف\ (?:إلى\ ال
    |لل)سلة
    |thêm\ vào\ giỏ|mua\ ngay|(?:加入|放入)[购購]物[车車]|立即[购購][买買]|カートに|장바구니\ 담기)""",
    re.IGNORECASE | re.VERBOSE,
)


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
            or self.price_list
        )

    @cached_property
    def price_list(self) -> list[Row]:
        return price_list(self.lines)

    @cached_property
    def tags(self) -> dict[str, str]:
        return meta(self.document)

    @cached_property
    def clues(self) -> clues.Clues:
        return clues.clues_of(self.document, self.kept)

    @cached_property
    def kept(self) -> Bools:
        return main_blocks(self.document).kept

    @cached_property
    def cards(self) -> Cards:
        return Cards(self.lines)

    @cached_property
    def main_cards(self) -> list[tuple[int, range]]:
        return self.cards.main(self.kept)

    @cached_property
    def headline(self) -> int:
        """Its block, or -1."""
        blocks, share = self.clues.blocks, self.clues.marks[clues.TOP_HEADING]
        is_top = blocks[clues.HEADLINE] < 0 or (
            share >= clues.ALIKE
            and len(self.clues.texts[clues.TOP_HEADING]) >= len(self.clues.texts[clues.HEADLINE])
        )
        return blocks[clues.TOP_HEADING if is_top else clues.HEADLINE]

    @cached_property
    def start(self) -> int:
        """The block where the page's own part starts: the headline, or else the main text."""
        return self.headline if self.headline >= 0 else int(self.kept.argmax()) if len(self.kept) else 0

    @cached_property
    def _around(self) -> list[int]:
        """The blocks around the headline that are in no other product's card; the ones below it first.

        Cards with no picture, just below the headline, are choices of size or format.
        """
        start = self.start
        first = max(start - ABOVE, -1) if self.headline >= 0 else -1
        blocks = (*range(start, len(self.lines.texts)), *range(start - 1, first, -1))
        others = {
            block
            for cards in self.cards.lists
            for node, own in cards
            if self.cards.has_image(node) or not 0 < cards[-1][1].start - start < CLOSE
            for block in own
        }
        others = others if self.headline not in others else set()
        return [block for block in blocks if block not in others]

    def is_aside(self, block: int) -> bool:
        return bool(self.lines.marks[block] & marks.ASIDE & ~self.lines.marks[self.start])

    @cached_property
    def own_blocks(self) -> list[int]:
        """Those of `_around` that are in no margin."""
        return [block for block in self._around if block > self.start - CLOSE and not self.is_aside(block)]

    @cached_property
    def near_blocks(self) -> list[int]:
        return [block for block in self.own_blocks if block <= self.start + BELOW and block != self.headline]

    @cached_property
    def offers(self) -> list[Offer]:
        """The page's own, those below the headline first."""
        found = offers_in(self.lines, self._around)
        below = sum(each.block >= self.start for each in found)
        return found[: min(below, MOST_OFFERS)] + found[below : below + MOST_OFFERS]

    @cached_property
    def buttons(self) -> list[int]:
        """The blocks near the headline, and outside all cards, that have or follow a button to buy."""
        document = self.document
        near = {block for block in self._around if block <= self.start + ABOVE} - self.cards.blocks
        found = {block for block in near if _BUY.match(self.lines.texts[block])}
        is_shown, firsts = document.nodes["flags"] & UNSEEN == 0, document.blocks["first"]
        is_marked = self.lines.said & marks.BUY != 0
        nodes = np.flatnonzero(is_shown & (is_marked | (document.nodes["tag"] == TAG["input"])))
        for node, block in zip(nodes.tolist(), firsts.searchsorted(nodes).tolist(), strict=True):
            if block in near and block - 1 in near and block not in found:
                given = {} if is_marked[node] else document.attributes_of(node)
                found |= (
                    {block} if not given or _BUY.match(given.get("value") or given.get("alt", "")) else set()
                )
        return sorted(found)

    def own_declared(self) -> Row:
        """The declared product that the page is about. Several things may each tell a part of it."""
        names = {squeezed(row["name"]) for row in self.declared if "name" in row}
        own = self.declared
        if len(names) > 1 or sum("price" in row for row in own if "name" not in row) > 1:
            titles = [squeezed(self.clues.texts[role]) for role in (clues.TOP_HEADING, clues.PAGE_TITLE)]
            named = {name for name in names if name and any(name in title for title in titles)}
            longest = max(named, key=len, default="")
            own = [row for row in own if (name := squeezed(row.get("name", ""))) in named and name in longest]
            own.sort(key=lambda row: len(row["name"]))
        merged: Row = {}
        for row in sorted(own, key=lambda row: ("price" in row, "name" in row)):
            merged |= row | {OFFERS: row.get(OFFERS, []) + merged.get(OFFERS, [])}
        return merged
