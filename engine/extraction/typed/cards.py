"""The cards of a listing: repeated records that each have a price, a name and a link."""

from bisect import bisect_left
from functools import cached_property

import numpy as np

from pagekin.engine.document.links import absolute, image_address
from pagekin.engine.document.nodes import UNSEEN
from pagekin.engine.document.tags import TAG
from pagekin.engine.extraction.fields.repeats import find_records
from pagekin.engine.extraction.typed import lines as marks
from pagekin.engine.extraction.typed.declared_products import Row
from pagekin.engine.extraction.typed.lines import Lines
from pagekin.engine.extraction.typed.offers import availability_shown, first_current, offers_in, priced
from pagekin.kernels.arrays import Bools

MOST_PRICES, MOST_LINES = 6, 40  # Of one card. A larger record is a row or a section.
MOST_WORDS = 8  # Of a price's line. A headline may name a sum too.
ARTICLE = 1500  # Letters of main text outside all cards.
LEAST_LIST = 4  # Cards of another kind than the main list's.
_NO_LINK = ("#", "javascript:", "mailto:")
_ACTIONS = ("add-to-cart", "/cart", "wishlist", "compare")


class Cards:
    def __init__(self, lines: Lines) -> None:
        self._lines, self._document = lines, lines.document
        tags, words = self._document.nodes["tag"], self._document.blocks["words"]
        self._links: list[int] = np.flatnonzero(tags == TAG["a"]).tolist()
        self._images: list[int] = np.flatnonzero(tags == TAG["img"]).tolist()
        self._ends, self._priced = (
            self._document.nodes["end"],
            [
                block
                for block in lines.prices
                if lines.marks[block] & marks.PRICE or words.item(block) <= MOST_WORDS
            ],
        )
        self.lists: list[list[tuple[int, range]]] = self._find() if len(self._priced) > 1 else []

    def _find(self) -> list[list[tuple[int, range]]]:
        """Each card's element and blocks. Where cards are within cards, the inner ones are taken."""
        groups, firsts = [], self._document.blocks["first"][self._priced]
        for items in find_records(self._document):
            counts = firsts.searchsorted(self._ends[items]) - firsts.searchsorted(items)
            if 2 * np.count_nonzero(counts) >= len(items) and np.count_nonzero(counts) > 1:
                found = zip(items.tolist(), self._lines.blocks_in(items), counts.tolist(), strict=True)
                cards = [each[:2] for each in found if self._is_card(*each)]
                groups += [cards] if 2 * len(cards) >= len(items) and len(cards) > 1 else []
        starts = sorted(node for cards in groups for node, _ in cards)
        return [
            cards
            for cards in groups
            if 2 * sum(len(self._within(starts, node)) > 1 for node, _ in cards) < len(cards)
        ]

    def _within(self, nodes: list[int], element: int) -> list[int]:
        return nodes[bisect_left(nodes, element) : bisect_left(nodes, self._ends.item(element))]

    def _is_card(self, node: int, blocks: range, prices: int) -> bool:
        has_name = len(blocks) > prices or bool(self._within(self._images, node))
        is_small = prices <= MOST_PRICES and len(blocks) <= MOST_LINES
        return is_small and has_name and bool(self._link(node, node))

    def lone_card(self, block: int, headline: int) -> tuple[int, range] | None:
        """The small element around a price that has a linked picture, and not the page's headline."""
        for node in self._document.lineage(self._document.blocks["element"].item(block)):
            (blocks,) = self._lines.blocks_in(np.array([node]))
            if headline in blocks or len(blocks) > MOST_LINES // 4:
                break
            if self._lines.said[node] & (marks.ASIDE | marks.SLIDER) or block not in self._priced:
                break
            if any(self._within(self._images, link) for link in self._within(self._links, node)):
                return (node, blocks) if self._name(blocks) is not None and self._link(node, node) else None
        return None

    @cached_property
    def blocks(self) -> set[int]:
        return {block for cards in self.lists for _, blocks in cards for block in blocks}

    def main(self, kept: Bools) -> list[tuple[int, range]]:
        """The cards that the page is for. In a slider or beside an article, they must be its main text."""
        blocks, lists = self._document.blocks, []
        prose = (blocks["letters"] - blocks["linked"]) * kept
        is_article = bool(self.lists) and prose.sum() - prose[list(self.blocks)].sum() > ARTICLE
        for cards in self.lists:
            bits, (first, last) = self._lines.said[cards[0][0]], (cards[0][1].start, cards[-1][1].stop)
            is_sliding = self._lines.said[self._document.nodes["parent"][cards[0][0]]] & marks.SLIDER
            is_doubted = is_sliding or (is_article and prose[:first].sum() > ARTICLE)
            if not bits & marks.ASIDE and (not is_doubted or kept[first:last].any()):
                lists.append(cards)
        longest = max(lists, key=len, default=[])
        kinds = {self._kind(node) for node, _ in longest}
        lists = [each for each in lists if len(each) >= LEAST_LIST or self._kind(each[0][0]) in kinds]
        return sorted((card for each in lists for card in each), key=lambda card: card[0])

    def _kind(self, node: int) -> str:
        return self._document.attributes_of(node).get("class", "").partition(" ")[0]

    def _link(self, card: int, near: int) -> str:
        """The address of the link that holds a node, or else of the card's first that is no button."""
        links = self._within(self._links, card)
        for link in sorted(links, key=lambda link: not link <= near < self._ends.item(link)):
            address = self._document.attributes_of(link).get("href", "").strip()
            if address and not address.startswith(_NO_LINK) and not any(word in address for word in _ACTIONS):
                return address
        return ""

    def _name(self, blocks: range) -> int | None:
        lines, linked = self._lines, self._document.blocks["linked"]
        best, chosen = 0.0, None
        for block in blocks:
            bits, text = lines.marks[block], lines.texts[block]
            if len(text) > 1 and (block not in lines.prices or bits & marks.IN_HEADING):
                score = (
                    3 * bool(bits & marks.IN_HEADING) + 2 * bool(bits & marks.NAME) + min(len(text), 30) / 20
                )
                score += 2 * bool(linked.item(block)) - 3 * bool(
                    bits & (marks.BRAND | marks.BUY | marks.STOCK)
                )
                best, chosen = (score, block) if score > best else (best, chosen)
        return chosen

    def read(self, node: int, blocks: range) -> Row:
        document, lines, name = self._document, self._lines, self._name(blocks)
        offers = offers_in(lines, blocks)
        others = [block for block in blocks if block != name and block not in lines.prices]
        link = self._link(node, node if name is None else document.blocks["first"].item(name))
        row = {
            "name": "" if name is None else lines.text(name),
            "link": absolute(document, link),
            "availability": availability_shown(lines.texts[block] for block in blocks if block != name),
        }
        for column, mark in (("brand", marks.BRAND), ("description", marks.DESCRIPTION)):
            row[column] = next((lines.text(block) for block in others if lines.marks[block] & mark), "")
        images = sorted(
            self._within(self._images, node), key=lambda each: document.nodes["flags"].item(each) & UNSEEN
        )
        for image in images:
            if address := image_address(document, image):
                row["image"], row["name"] = (
                    address,
                    row["name"] or document.attributes_of(image).get("alt", ""),
                )
                break
        return {name: value for name, value in row.items() if value} | priced(
            lines, offers, first_current(offers)
        )
