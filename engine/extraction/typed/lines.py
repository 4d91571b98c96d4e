"""A shop's page as lines of text, each with what its markup says that it is."""

import re
from functools import cached_property

import numpy as np

from pagekin.engine.document.nodes import RAISED, STRUCK, UNSEEN, Record
from pagekin.engine.document.tags import HEADING, TAG, TEXT, TRAITS, keys_of
from pagekin.engine.document.tree import Document
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.extraction.metadata.copying import ROOM, copy_text, end_text
from pagekin.engine.extraction.metadata.marks import stem_table, stems_in
from pagekin.engine.extraction.typed import prices
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import inline, loop_kernel

PRICE, FORMER, SALE, NAME, BUY, SKU, BRAND, STOCK, DESCRIPTION, PHOTO, EXTRA, ASIDE, IN_HEADING, SLIDER = (
    1 << bit for bit in range(14)
)
QUANTITY, SORTING, FOOT = (1 << bit for bit in range(14, 17))
_ROWS, _SLOTS = stem_table(
    {
        PRICE: "price preis prix precio prezzo prijs cena amount money",
        FORMER: """oldpric old-pric old_pric rice-old rice_old ice--old waspric was-pric rice-was ice--was
            compare strike crossed listpric list-pri list_pri riginal msrp previous""",
        SALE: "sale special current ourprice our_pric final deal",
        NAME: "name title",
        BUY: "to-cart to_cart tocart o-basket o_basket tobasket to-bag tobag buy-now buynow buybox add-cart",
        SKU: "~sku -sku _sku tsku sku~ sku- sku_",
        BRAND: "brand vendor manufact",
        STOCK: "stock availab sold-out soldout",
        DESCRIPTION: "descri",
        PHOTO: "image gallery photo zoom",
        EXTRA: "shipping deliver saving instal financ unit-pri unitpri coupon postage filter salary",
        QUANTITY: "quantity ~qty -qty _qty qty~ qty- qty_",
        SORTING: "sort-by sortby sort_by orderby order-by sorting sorter facet paginat",
        FOOT: "footer",
        SLIDER: "swiper carousel slick slider splide featured",
        ASIDE: """related upsell up-sell rosssell oss-sell recommen similar viewed sidebar minicart ini-cart
            ini_cart enu-cart der-cart widget_ megamenu mega-men sponsor drawer""",
    }
)
LONGEST_LINE = 250  # Letters. A longer block has no text here.
SMALL = 40  # Nodes. A larger element does not say what each of its lines is.
_CLASS, _ID, _ITEMPROP, _NAME, _TEST_ID = keys_of("class id itemprop name data-testid")
_IS_ASIDE = np.isin(np.arange(len(TRAITS)), [TAG[name] for name in ("aside", "nav")])
_FOOTER, _H1 = TAG["footer"], TAG["h1"]
_PERCENT = ord("%")
_OLD, _CURRENT, _CENTS = (prices.OLD + prices.CURRENT + prices.CENTS).encode()
_UNMARKED = str.maketrans({prices.OLD: " ", prices.CURRENT: " ", prices.CENTS: ""})
_INHERITED = PRICE | FORMER | SALE | NAME | SKU | BRAND | STOCK | DESCRIPTION | PHOTO | EXTRA | BUY
_LABEL = re.compile(rf"(?i)(?:\w+ |[^\0-\u2e7f]{{1,6}})?(?:{prices.PRICE_WORDS})(?: \w+)?\W*(?:\d|$|[^\w ])")
_WHOLE = re.compile(r"\D{0,6}\d[\d.,' ]*")
_FRACTION = re.compile(r"[.,]?(\d\d(?: ?[^\d%]{1,3})?)")


class Lines:
    """`texts` and `marks` have an item for each block, and `said` the marks of each node."""

    def __init__(self, document: Document) -> None:
        self.document, blocks = document, document.blocks
        self.said, marks = np.empty(len(document.nodes), np.int64), np.empty(len(blocks), np.int64)
        out = np.empty(2 * len(document.page) + 4 * len(document.nodes) + ROOM, np.uint8)
        size = _write_lines(document.page, document.nodes, document.attributes, blocks, self.said, marks, out)
        self.texts: list[str] = str(out.data[:size], "utf-8", "replace").split("\0")[:-1]
        self.marks: list[int] = marks.tolist()
        self._numeric = np.flatnonzero((blocks["digits"] > 0) & (blocks["words"] < 24)).tolist()

    def text(self, block: int) -> str:
        text = self.texts[block]
        return text if text.isprintable() else " ".join(text.translate(_UNMARKED).split())

    def is_labelled(self, block: int) -> bool:
        """Whether a word for price starts it, or is the line above."""
        above = self.texts[block - 1] if block else ""
        return bool(_LABEL.match(self.texts[block]) or (len(above) < 20 and _LABEL.fullmatch(above)))

    @cached_property
    def prices(self) -> dict[int, tuple[prices.Price, ...]]:
        """By block. A bare number is a price where the markup or a label says so."""
        found = {}
        for block in self._numeric:
            text, is_marked = self.texts[block], self.marks[block] & PRICE
            if is_marked or prices.has_sign(text):
                text = self._with_pieces(block)
                if own := tuple(each for each in prices.prices_in(text) if is_marked or each.is_plain):
                    found[block] = own
                    continue
            if (
                len(text) < 24
                and (bare := prices.bare_price(text))
                and (is_marked or self.is_labelled(block))
            ):
                found[block] = (bare,)
        return found

    def _with_pieces(self, block: int) -> str:
        """Joins a number to its cents and its sign, where a style puts their blocks on one line."""
        texts, elements, nodes = self.texts, self.document.blocks["element"], self.document.nodes
        if not _WHOLE.fullmatch(texts[block]):
            return texts[block]
        around = nodes["parent"].item(elements.item(block))
        if nodes["end"].item(around) - around < SMALL // 2:
            own = self.blocks_in(np.array([around]))[0]
            for other in range(block + 1, min(own.stop, block + 3)):
                if (cents := _FRACTION.fullmatch(texts[other])) and not re.search(
                    r"\D\d\d$", texts[block][1:]
                ):
                    texts[block], texts[other] = f"{texts[block]}{prices.CENTS}{cents[1]}", ""
                elif prices.is_sign(texts[other]):
                    texts[block], texts[other] = f"{texts[block]} {texts[other]}", ""
            if block > own.start and prices.is_sign(texts[block - 1]):
                texts[block], texts[block - 1] = texts[block - 1] + texts[block], ""
        return texts[block]

    def blocks_in(self, elements: Array) -> list[range]:
        firsts, ends = self.document.blocks["first"], self.document.nodes["end"][elements]
        return list(map(range, firsts.searchsorted(elements).tolist(), firsts.searchsorted(ends).tolist()))


@inline
def _own_marks(page: Bytes, node: Record, attributes: Array) -> int:
    marks = FOOT * (node["tag"] == _FOOTER) | IN_HEADING * (TRAITS[node["tag"]] & HEADING != 0)
    for place in range(node["attributes"], node["attributes_stop"]):
        key, start = attributes[place]["key"], attributes[place]["start"] + ORIGIN
        if (key == _CLASS) | (key == _ID) | (key == _ITEMPROP) | (key == _NAME) | (key == _TEST_ID):
            marks |= stems_in(page, start, min(attributes[place]["stop"], start + 160), _ROWS, _SLOTS)
    return int(marks)


@inline
def _is_new_word(before: int, page: Bytes, start: int, stop: int) -> bool:
    """Whether a style must part a text from the one before: a capital or a percentage starts it."""
    is_digit = 0x30 <= before <= 0x39
    if 0x41 <= page[start] <= 0x5A:
        is_after_capitals = 0x41 <= before <= 0x5A and stop - start > 2 and page[start + 1] >= 0x61
        return is_digit or 0x61 <= before <= 0x7A or is_after_capitals
    return is_digit and stop - start > 2 and (page[start + 1] == _PERCENT or page[start + 2] == _PERCENT)


@loop_kernel
def _write_lines(
    page: Bytes, nodes: Array, attributes: Array, blocks: Array, said: Int64s, marks: Int64s, out: Bytes
) -> int:
    """A node has its own marks and those of small elements around it.

    An aside may be half a page, but does not hold its first heading, as a wrapper that "has-sidebar" does.
    """
    said[0] = top = 0
    while top < len(nodes) and (nodes[top]["tag"] != _H1 or nodes[top]["flags"] & UNSEEN):
        top += 1
    for node in range(1, len(nodes)):
        record, parent = nodes[node], nodes[node]["parent"]
        size, own = record["end"] - node, _own_marks(page, record, attributes)
        own |= ASIDE * (own & FOOT != 0 and size > SMALL)  # A card may have a footer too.
        own &= ~((ASIDE | SLIDER) * (node < top < record["end"]) | FORMER * (size > SMALL // 4))
        own |= ASIDE * _IS_ASIDE[record["tag"]]
        own &= ~((ASIDE | SLIDER) * (2 * size > len(nodes)))
        is_small = nodes[parent]["end"] - parent < SMALL
        said[node] = own | said[parent] & (ASIDE | SLIDER | IN_HEADING | _INHERITED * is_small)
    size = ORIGIN
    for number in range(len(blocks)):
        line, at, was_old = out[size:], ORIGIN, False
        marks[number] = 0
        for node in range(blocks[number]["first"], blocks[number]["stop"]):
            record = nodes[node]
            if record["tag"] != TEXT or record["flags"] & UNSEEN:
                continue
            marks[number] |= said[node]
            if blocks[number]["letters"] > LONGEST_LINE or at > ROOM // 2:
                continue
            outer, is_raised, is_old = record["parent"] + ORIGIN, False, said[node] & FORMER != 0
            for _ in range(4):
                is_old |= nodes[outer]["flags"] & STRUCK != 0
                is_raised |= nodes[outer]["flags"] & RAISED != 0
                outer = max(nodes[outer]["parent"] + ORIGIN, ORIGIN)
            start, stop = record["start"] + ORIGIN, record["stop"] + ORIGIN
            if is_old != was_old:
                line[at], at, was_old = _OLD if is_old else _CURRENT, at + 1, is_old
            elif stop - start == 2 and 0x30 <= page[start] <= 0x39 and 0x30 <= page[start + 1] <= 0x39:
                at -= is_raised and at > 1 and line[at - 1] == 0x20
                if at and 0x30 <= line[at - 1] <= 0x39:
                    line[at], at = _CENTS, at + 1
            elif at and _is_new_word(line[at - 1] + ORIGIN, page, start, stop):
                line[at], at = 0x20, at + 1
            at = copy_text(page, start, stop, node < 0, line, at)
        size += end_text(line, at)
    return size
