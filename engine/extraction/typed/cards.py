"""The cards of a listing: repeated records that each have a price, a name and a link."""

import re
from bisect import bisect_left
from collections import Counter
from functools import cached_property

import numpy as np

from pagekin.engine.document.links import absolute, image_address
from pagekin.engine.document.nodes import UNSEEN
from pagekin.engine.document.tags import TAG
from pagekin.engine.extraction.fields.repeats import find_records
from pagekin.engine.extraction.typed import lines as marks
from pagekin.engine.extraction.typed.declared_products import Row
from pagekin.engine.extraction.typed.lines import Lines
from pagekin.engine.extraction.typed.offers import (
    BARE,
    Offer,
    availability_shown,
    first_current,
    is_label,
    offers_in,
    priced,
    without_lead,
)
from pagekin.engine.extraction.typed.prices import CURRENT, OLD
from pagekin.kernels.arrays import Array, Bools

MOST_PRICES, MOST_LINES = 6, 40  # Of one card. A larger record is a row or a section.
MOST_WORDS = 8  # Of a price's line. A headline may name a sum too.
ARTICLE = 1500  # Letters of main text outside all cards.
LEAST_NAME = 6  # Letters, of a name that shares its line with a price.
LEAST_LIST = 4  # Cards of another kind than the main list's.
_NO_LINK = ("#", "javascript:", "mailto:")
_ACTIONS = ("add-to-cart", "/cart", "wishlist", "compare")
_WORD = re.compile(r"[^\W_]{2,}")
_COMMAND = re.compile(r"(?i)(?:shop|view|buy|check|see|quick|add|select|choose|read|learn|save)\b")
_CALL = re.compile(
    r"""(?ix)(?:check|see|view|get|shop|buy|learn|read)\ (?:\w+\ )?
    (?:prices?|deals?|offers?|now|at|on|started|details|more)\b"""
)
_OWN_CODE = re.compile(r"(?i)[ ,|–-]+(?:sku|item ?#|art\.?-?nr\.?):? ?(\S*\d\S*)$")
_ICON = re.compile(r"(?i)\.svg(?:$|\?)|[/_-](?:icons?|badges?|logo)[/_.-]")
_OF_OTHERS = re.compile(
    r"""(?:you|customers|people|others)\b.*\b(?:also|like|interested)|(?:related|similar)\b|recently\ viewed
    |frequently\ bought|complete\ (?:the|your)\ look|pairs?\ well|ähnliche|zuletzt\ angesehen
    |.*\ könnten?\ .*auch
    |kunden\ .*auch|vous\ aimerez|produits\ (?:similaires|associés)|productos\ relacionados|también\ te
    |prodotti\ correlati|produtos\ relacionados|gerelateerde|похожие|с\ этим\ товаром|相[关關]|猜你喜
    |関連商品""",
    re.IGNORECASE | re.VERBOSE,
)


class Cards:
    def __init__(self, lines: Lines) -> None:
        self._lines, self._document = lines, lines.document
        tags, words = self._document.nodes["tag"], self._document.blocks["words"]
        self._links: list[int] = np.flatnonzero(tags == TAG["a"]).tolist()
        self._images: list[int] = np.flatnonzero(tags == TAG["img"]).tolist()
        self._ends = self._document.nodes["end"]
        short = [
            each for each in lines.prices if lines.marks[each] & marks.PRICE or words.item(each) <= MOST_WORDS
        ]
        short += [each for each in lines.prices if self._inline_name(each)]
        self._priced = sorted({offer.block for offer in offers_in(lines, short)})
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
        has_image = self.has_image(node)
        has_name = len(blocks) > prices or has_image or any(map(self._inline_name, blocks))
        is_small = prices <= MOST_PRICES and len(blocks) <= MOST_LINES
        # A script may open a card that has no link.
        return is_small and has_name and bool(self._link(node, node) or (has_image and len(blocks) > prices))

    def has_image(self, node: int) -> bool:
        return bool(self._within(self._images, node))

    def _inline_name(self, block: int) -> str:
        """The words before a price, where a link has both in one line, or a line starts with a link."""
        lines, linked = self._lines, self._document.blocks["linked"].item(block)
        if block not in lines.prices or linked < LEAST_NAME:
            return ""
        before = lines.texts[block][: lines.prices[block][0].start].strip(f" {OLD}{CURRENT}-–:,|")
        before = without_lead(before)
        return before if len(before) >= LEAST_NAME and not is_label(before) else ""

    def lone_card(self, offers: list[Offer], headline: int, kept: Bools) -> tuple[int, range] | None:
        """The small element around the first price that has a linked picture, and not the page's headline."""
        block = offers[0].block if offers else 0
        if not 0 <= headline < block < headline + MOST_LINES // 2 or self._prose(kept).sum() > ARTICLE:
            return None
        for node in self._document.lineage(self._document.blocks["element"].item(block)):
            (blocks,) = self._lines.blocks_in(np.array([node]))
            if headline in blocks or len(blocks) > MOST_LINES // 4:
                break
            if self._lines.said[node] & (marks.ASIDE | marks.SLIDER) or block not in self._priced:
                break
            if any(self._within(self._images, link) for link in self._within(self._links, node)):
                return (
                    (node, blocks)
                    if self._name(node, blocks) is not None and self._link(node, node)
                    else None
                )
        return None

    @cached_property
    def blocks(self) -> set[int]:
        return {block for cards in self.lists for _, blocks in cards for block in blocks}

    def main(self, kept: Bools) -> list[tuple[int, range]]:
        """The cards that the page is for. In a slider or beside an article, they must be its main text."""
        prose, lists, sliders = self._prose(kept), [], []
        is_article = bool(self.lists) and prose.sum() - prose[list(self.blocks)].sum() > ARTICLE
        for cards in self.lists:
            bits, (first, last) = self._lines.said[cards[0][0]], (cards[0][1].start, cards[-1][1].stop)
            is_sliding = self._lines.said[self._document.nodes["parent"][cards[0][0]]] & marks.SLIDER
            is_doubted = is_sliding or (is_article and prose[:first].sum() > ARTICLE)
            if bits & marks.ASIDE or any(map(_OF_OTHERS.match, self._lines.texts[max(first - 2, 0) : first])):
                continue
            if not is_doubted or kept[first:last].any():
                lists.append(cards)
            elif not is_article and len(cards) > 2 * LEAST_LIST > kept[:first].sum():
                sliders.append(cards)
        lists = lists or sliders * (len(self.lists) == 1)
        longest = max(lists, key=len, default=[])
        kinds = {self._kind(node) for node, _ in longest}
        lists = [each for each in lists if len(each) >= LEAST_LIST or self._kind(each[0][0]) in kinds]
        return sorted((card for each in lists for card in each), key=lambda card: card[0])

    def _prose(self, kept: Bools) -> Array:
        return (self._document.blocks["letters"] - self._document.blocks["linked"]) * kept  # type: ignore[no-any-return]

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

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(self._lines.texts[block] for block in self.blocks)

    def _name(self, card: int, blocks: range) -> int | None:
        """The markup may say which line it is. Else its words are those of the link or the picture."""
        lines, linked = self._lines, self._document.blocks["linked"]
        described = [
            self._document.attributes_of(each).get("alt", "") for each in self._within(self._images, card)[:1]
        ]
        known = set(_WORD.findall(" ".join((self._link(card, card), *described)).lower()))
        best, chosen = 0.0, None
        for block in blocks:
            bits, text = lines.marks[block], self._inline_name(block) or lines.texts[block]
            is_price = block in lines.prices and text is lines.texts[block]
            if _CALL.match(text):
                continue
            if len(text) > 1 and (not is_price or (bits & marks.IN_HEADING and len(text) > 20)):
                words = _WORD.findall(text.lower())
                score = (
                    3 * bool(bits & marks.IN_HEADING) + 2 * bool(bits & marks.NAME) + min(len(text), 30) / 20
                )
                score += 2 * bool(linked.item(block)) - 3 * bool(
                    bits & (marks.BRAND | marks.BUY | marks.STOCK)
                )
                score += 2.5 * sum(word in known for word in words) / (len(words) + 1) - 2 * (
                    block in lines.prices
                )
                score -= 3 * (self._uses[text] > max(sum(map(len, self.lists)) / 3, 2))  # As a button's is.
                score += 3 * (text in described) - 3 * (not any(map(str.isalpha, text)))
                score -= 1.5 * bool(_COMMAND.match(text))
                best, chosen = (score, block) if score > best else (best, chosen)
        return chosen

    def _whole_name(self, card: int, block: int) -> str:
        """A name that is cut short may be whole in a tooltip, or in the text of the picture."""
        name = self._inline_name(block) if not self._lines.marks[block] & marks.IN_HEADING else ""
        name = name or self._lines.text(block)
        start = name.removesuffix("...").removesuffix("…").rstrip()
        for node in (
            (*self._within(self._links, card), *self._within(self._images, card)) if start != name else ()
        ):
            given = self._document.attributes_of(node)
            for whole in (" ".join(given.get(key, "").split()) for key in ("title", "alt", "aria-label")):
                if whole.startswith(start) and len(whole) > len(start):
                    return whole
        return name

    def read(self, node: int, blocks: range) -> Row:
        document, lines, name = self._document, self._lines, self._name(node, blocks)
        offers = offers_in(lines, blocks)
        offers = [each for each in offers if each.block != name] or offers
        # A badge may name a sum too, in a sentence.
        bare = (
            each
            for each in offers
            if lines.marks[each.block] & marks.PRICE or len(lines.texts[each.block].split()) <= BARE
        )
        chosen = first_current([each for each in bare if not each.is_former] or offers)
        others = [block for block in blocks if block != name and block not in lines.prices]
        link = self._link(node, node if name is None else document.blocks["first"].item(name))
        row = {
            "name": "" if name is None else self._whole_name(node, name),
            "link": link and absolute(document, link),
            "availability": availability_shown(lines.texts[block] for block in blocks if block != name),
        }
        for column, mark in (("brand", marks.BRAND), ("description", marks.DESCRIPTION)):
            row[column] = next((lines.text(block) for block in others if lines.marks[block] & mark), "")
        row["image"], described = self._picture(node)
        row["name"] = row["name"] or described
        if code := _OWN_CODE.search(row["name"]):
            row["name"], row["sku"] = row["name"][: code.start()], code[1]
        row = {name: value for name, value in row.items() if value}
        return row | priced(lines, offers, chosen)

    def _picture(self, card: int) -> tuple[str, str]:
        """The address and the text of the first that is no icon, and is shown if any is."""
        document, icon = self._document, ("", "")
        images = self._within(self._images, card)
        for image in sorted(images, key=lambda each: document.nodes["flags"].item(each) & UNSEEN):
            if address := image_address(document, image):
                found = address, " ".join(document.attributes_of(image).get("alt", "").split())
                if not _ICON.search(address):
                    return found
                icon = icon if icon[0] else found
        return icon
