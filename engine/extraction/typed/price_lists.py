"""Tables of linked names beside bare numbers, where the page shows that the numbers are prices."""

import re
from statistics import median

import numpy as np

from pagekin.engine.document.links import absolute
from pagekin.engine.document.tags import TAG
from pagekin.engine.extraction.metadata.reading import page_title
from pagekin.engine.extraction.typed import lines as marks
from pagekin.engine.extraction.typed.declared_products import Row
from pagekin.engine.extraction.typed.lines import Lines
from pagekin.engine.extraction.typed.prices import PRICE_WORDS, bare_price, sign_in

LEAST_WORDS = 3  # Of a product's name. A shorter one may be a category's, beside its count.
_PRICE_WORD = re.compile(PRICE_WORDS, re.IGNORECASE)
_OF_SHOP = re.compile(r"(?i)/(?:products?|catalog(?:ue)?|katalog|shop|store|goods|tovar)\b")
_YEARS = range(1900, 2040)


def price_list(lines: Lines) -> list[Row]:
    """A column's heading may call its numbers prices.

    A row that has only one number needs no heading if the page's title does so, or it links into a shop.
    """
    document, blocks, nodes = lines.document, lines.document.blocks, lines.document.nodes
    is_number = (blocks["digits"] > 0) & (blocks["letters"] - blocks["digits"] < 3) & (blocks["linked"] == 0)
    rows = np.flatnonzero(nodes["tag"] == TAG["tr"]) if is_number.any() else np.empty(0, np.int64)
    if not len(rows):
        return []
    rows = rows[np.append(rows[1:], len(nodes)) >= nodes["end"][rows]]  # Those that hold no table.
    anchors = np.flatnonzero(nodes["tag"] == TAG["a"])
    is_titled = bool(_PRICE_WORD.search(page_title(document)))
    numeric, linked, words = is_number.tolist(), blocks["linked"].tolist(), blocks["words"].tolist()
    headed: list[Row] = []
    unheaded: list[Row] = []
    table_end, column, sign = 0, 0, ""
    for row, own in zip(rows.tolist(), lines.blocks_in(rows), strict=True):
        numbers = [block for block in own if numeric[block]]
        if not numbers:
            for block in own if 1 < len(own) < 12 else ():
                if words[block] < 5 and _PRICE_WORD.search(lines.texts[block]):
                    table = next(
                        each for each in document.lineage(row) if each == 0 or document.name(each) == "table"
                    )
                    table_end, column = nodes["end"].item(table), _column(lines, row, block)
                    sign = sign_in(lines.texts[block])
                    break
            continue
        name = max(own, key=linked.__getitem__)
        if row < table_end:
            numbers = [block for block in numbers if _column(lines, row, block) == column]
        elif len(numbers) > 1 or numbers[0] != own[-1]:
            continue
        if not numbers or not linked[name] or lines.marks[name] & marks.ASIDE:
            continue
        link = anchors[anchors.searchsorted(blocks["first"][name]) - 1]
        address = absolute(document, document.attributes_of(link).get("href", ""))
        if (row < table_end or is_titled or _OF_SHOP.search(address)) and (
            price := bare_price(lines.texts[numbers[0]])
        ):
            found = {"name": lines.text(name), "price": price.amount, "link": address}
            (headed if row < table_end else unheaded).append(found | {"currency": sign * (row < table_end)})
    return headed or unheaded * _are_products(unheaded)


def _column(lines: Lines, row: int, block: int) -> int:
    """The number of cells from the row's start to a block."""
    inner = lines.document.nodes["tag"][row : lines.document.blocks["first"][block]]
    return int(np.count_nonzero((inner == TAG["td"]) | (inner == TAG["th"])))


def _are_products(rows: list[Row]) -> bool:
    if all(row["price"] in _YEARS for row in rows):
        return False
    return median(len(row["name"].split()) for row in rows) >= LEAST_WORDS
