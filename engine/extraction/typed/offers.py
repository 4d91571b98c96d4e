"""The price and the availability that some lines of a page show."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pagekin.engine.extraction.typed import lines as marks
from pagekin.engine.extraction.typed.declared_products import Row
from pagekin.engine.extraction.typed.lines import Lines
from pagekin.engine.extraction.typed.prices import CURRENT, OLD

NEAR = 4  # Blocks between a price and the one that it replaces.
_FORMER = re.compile(
    r"""\b(?:was|list|regular|original|retail|compare|msrp|rrp|statt|uvp|vorher|avant|conseillé|antes|normal
    |prima)\b|原价|市场价|定价|原價|建議售價""",
    re.VERBOSE,
)
_BEFORE_OTHER = re.compile(
    r"""(?:\b(?:save|savings?|shipping|delivery|postage|over|above|under|spend|orders?|coupon|tax|total|spar\w*
    |versand\w*|économi\w+|livraison|ahorr\w+|env[ií]o|risparmi\w*|spedizione|(?:payments|installments)\ of)\b
    [^\d]{0,16}|[-+(]\ ?|\dx\ ?(?:de\ )?|省|每期|运费\W*)$""",
    re.VERBOSE,
)
_AFTER_OTHER = re.compile(
    r" ?(?:off\b|shipping|delivery|postage|versand|/ ?(?:mo|kg|100|oz|l\b|count)|per month)"
    r"| ?[-–(]? ?\d+ items?\b"
)
_OUT = re.compile(
    r"""out\ of\ stock|sold\ out|(?:currently|temporarily)\ unavailable|(?:no\ longer|not)\ available
    |ausverkauft|nicht\ (?:verfügbar|lieferbar|vorrätig|auf\ lager)|épuisé|rupture\ de\ stock|indisponible
    |agotado|sin\ stock|non?\ disponibi?le|esaurito|esgotado|indisponível|uitverkocht|нет\ в\ наличии
    |缺货|售罄|在庫切れ""",
    re.VERBOSE,
)
_IN = re.compile(
    r"in stock|auf lager|vorrätig|lieferbar|en stock|disponib|op voorraad|em estoque|в наличии"
    r"|有货|有库存|在庫あり"
)


class Offer(NamedTuple):
    block: int
    amount: float
    sign: str
    is_struck: bool
    is_former: bool  # Struck out, or called so. A shop may call its only price regular.


def offers_in(lines: Lines, blocks: Iterable[int]) -> list[Offer]:
    """The prices that are not those of shipping, savings, instalments or units."""
    offers = []
    for block in blocks:
        if block not in lines.prices or lines.marks[block] & (marks.EXTRA | marks.PRICE) == marks.EXTRA:
            continue
        text, at = lines.texts[block], 0
        for amount, sign, start, stop in lines.prices[block]:
            label, at = text[at:start].lower(), stop
            if start <= 1 and block and lines.texts[block - 1].endswith((":", "：")):
                label = lines.texts[block - 1].lower()
            if not amount or _BEFORE_OTHER.search(label) or _AFTER_OTHER.match(text, stop):
                continue
            is_struck = text.rfind(OLD, 0, stop - 1) > text.rfind(CURRENT, 0, stop - 1)
            offers.append(Offer(block, amount, sign, is_struck, is_struck or bool(_FORMER.search(label))))
    return offers


def first_current(offers: list[Offer]) -> Offer | None:
    return min(offers, key=lambda each: (each.is_struck, each.is_former), default=None)


def priced(lines: Lines, offers: list[Offer], chosen: Offer | None) -> Row:
    """The chosen price or a sale price beside it, and the price that it replaces. A range gives its least."""
    if chosen is None:
        return {}
    near = [each for each in offers if abs(each.block - chosen.block) <= NEAR and each.sign == chosen.sign]
    is_range = bool(re.search(r"\d\W{0,4}(?:[-–—~]| to | bis )\W{0,4}\d", lines.texts[chosen.block]))
    for each in near:
        is_sale = (
            each.block == chosen.block or lines.marks[each.block] & ~lines.marks[chosen.block] & marks.SALE
        )
        if (
            is_sale
            and not each.is_former
            and not is_range
            and chosen.amount / 4 < each.amount < chosen.amount
        ):
            return {"price": each.amount, "currency": each.sign, "old_price": chosen.amount}
    former = [each.amount for each in near if each.is_former and each.amount > chosen.amount]
    row = {"price": chosen.amount, "currency": chosen.sign, "old_price": former and former[0]}
    return {name: value for name, value in row.items() if value}


def availability_shown(texts: Iterable[str]) -> str:
    """What the first short line that speaks of it says."""
    for text in texts:
        if 3 < len(text) < 50 or (not text.isascii() and len(text) < 50):
            if _OUT.search(text := text.lower()):
                return "OutOfStock"
            if _IN.search(text):
                return "InStock"
    return ""
