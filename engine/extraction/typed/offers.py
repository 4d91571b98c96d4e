"""The price, the availability and the labelled values that some lines of a page show."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pagekin.engine.extraction.typed import lines as marks
from pagekin.engine.extraction.typed.declared_products import Row
from pagekin.engine.extraction.typed.lines import Lines
from pagekin.engine.extraction.typed.prices import CURRENT, OLD, PRICE_WORDS

NEAR = 4  # Blocks between a price and the one that it replaces.
BARE = 5  # Words of a line that has prices, and no condition for them.
_FORMER = re.compile(
    r"""\b(?:was|list|regular|original|retail|compare|msrp|rrp|statt|uvp|vorher|avant|conseillé|antes|normal
    |prima|originally|previously|reg|mrp|ehemaliger|ursprünglicher|adviesprijs|pvp|listino|старая)\b|原价
    |市场价|定价|原價|建議售價""",
    re.VERBOSE,
)
_BEFORE_OTHER = re.compile(
    r"""(?:\b(?:save|savings?|salary|deposit|gift\ card\ of|shipping|delivery|postage|over|above|under|spend
    |orders?|coupon|tax|total|spar\w*
    |versand\w*|grundpreis|économi\w+|livraison|éco-?part\w*|korting|доставка|экономия|ahorr\w+|env[ií]o
    |risparmi\w*|spedizione|(?:payments|installments)\ of)\b
    [^\d]{0,16}|[+(]\ ?|-|^-\ |\dx\ ?(?:de\ )?|省|每期|运费\W*)$""",
    re.VERBOSE,
)
_AFTER_OTHER = re.compile(
    r" ?(?:off\b|shipping|delivery|postage|versand|/ ?(?:mo|kg|100|oz|l\b|count)|per month)"
    r"|(?: ?[-–] ?\D{0,3}[\d.,]+)?(?: ?/ ?| per | an? )(?:hour|hr|month|week|wk|year|yr|annum)\b"
    r"| ?[-–(]? ?\d+ items?\b"
)
_LEAD = re.compile(rf"{PRICE_WORDS}|\b(?:from|at|as|only|now|sale|for|buy|to|ab|de|dès|desde|da|vanaf|от)$")
_FROM = re.compile(r"(?i) (?:(?:starting )?(?:from|at)|ab|dès|desde|vanaf|от)$")
_RANGE = re.compile(r"\d\W{0,4}(?:[-–—~]| to | bis )\W{0,4}\d")
_DISCOUNT = re.compile(r"(\d\d?) ?%")
_CONDITION = re.compile(
    r"(?i)\b(?:vat|tax|gst|mwst|ust|tva|iva|btw|moms|netto|ht|ндс|subscri\w+|members?|code)\b"
)
_AFTER_FORMER = re.compile(r"(?i) ?(?:msrp|rrp|uvp|list)\W*$")
_OUT = re.compile(
    r"""out\ of\ stock|sold\ out|(?:currently|temporarily)\ unavailable|(?:no\ longer|not)\ available
    |ausverkauft|nicht\ (?:verfügbar|lieferbar|vorrätig|auf\ lager)|épuisé|rupture\ de\ stock|indisponible
    |niedostępny|slut\ i\ lager|udsolgt|utsolgt|vyprodáno|tükendi|stokta\ yok|hết\ hàng|품절|売り切れ
    |agotado|sin\ stock|non?\ disponibi?le|esaurito|esgotado|indisponível|uitverkocht|нет\ в\ наличии
    |缺货|售罄|在庫切れ""",
    re.VERBOSE,
)
_IN = re.compile(
    r"in stock|auf lager|vorrätig|lieferbar|en stock|disponib|op voorraad|em estoque|в наличии"
    r"|i lager|på lager|skladem|dostępny|stokta|în stoc|còn hàng|в наявності|ready to ship|auf vorrat"
    r"|有货|有库存|在庫あり"
)
_LABELLED = re.compile(
    r"""(?im)^[^\w\n]?(?:(?P<sku>sku|(?:item|product|article|art\.?)[ -]?(?:code|number|no\.?|nr\.?|id|\#)
    |artikelnummer|art\.?-?nr\.?|artikel-nr\.?|style(?:\ (?:no\.?|\#))?|part\ (?:number|no\.?)|asin|codice
    |kod\ produktu
    |réf(?:érence|\.)?|ref\.|código|артикул|код\ товара|商品[编編][号號]|货号)
    |brand|manufacturer|marke|hersteller|marque|marca|merk|marka|производитель|бренд|品牌)
    (?:[\ \u200e\u200f]*[:：\#]+[\s\u200e]*|\n|(?(sku)\ (?=\S*\d)|(?!)))(?P<value>[^\n:]{1,40})$""",
    re.VERBOSE,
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
        if not lines.prices[block][0].amount and _RANGE.search(text):  # A filter, as no price starts at 0.
            continue
        for amount, sign, start, stop in lines.prices[block]:
            label, at = text[at:start].lower(), stop
            above = lines.texts[block - 1] if start <= 1 and block else ""
            if above.endswith((":", "：")) or (above and lines.is_labelled(block)):
                label = above.lower()
            if not amount or _BEFORE_OTHER.search(label) or _AFTER_OTHER.match(text[stop:].lower()):
                continue
            is_struck = text.rfind(OLD, 0, stop - 1) > text.rfind(CURRENT, 0, stop - 1)
            is_former = is_struck or bool(_FORMER.search(label) or _AFTER_FORMER.match(text, stop))
            offers.append(Offer(block, amount, sign, is_struck, is_former))
    return offers


def is_label(text: str) -> bool:
    """Whether some words before a number say what kind of price it is."""
    text = text.lower()
    return len(text) < 24 and bool(_LEAD.search(text) or _FORMER.search(text) or _BEFORE_OTHER.search(text))


def without_lead(text: str) -> str:
    return _FROM.sub("", text)


def first_current(offers: list[Offer]) -> Offer | None:
    return min(offers, key=lambda each: (each.is_struck, each.is_former), default=None)


def priced(lines: Lines, offers: list[Offer], chosen: Offer | None) -> Row:
    """The chosen price or a sale price beside it, and the price that it replaces. A range gives its least."""
    if chosen is None:
        return {}
    near = [each for each in offers if abs(each.block - chosen.block) <= NEAR and each.sign == chosen.sign]
    is_range = bool(_RANGE.search(lines.texts[chosen.block]))
    around = " ".join(lines.texts[max(chosen.block - 2, 0) : chosen.block + 3])
    for percent in map(int, _DISCOUNT.findall(around)) if len(near) > 1 else ():
        for each in near:  # A discount that the page states shows which two prices belong together.
            low, high = sorted((each.amount, chosen.amount))
            is_cut = (
                abs(100 * (1 - low / high) - percent) < 1 < percent and abs(each.block - chosen.block) < 3
            )
            is_bare = max(len(lines.texts[one.block].split()) for one in (each, chosen)) <= BARE
            if is_cut and is_bare and not _CONDITION.search(around):
                return {"price": low, "currency": chosen.sign, "old_price": high}
    for each in near:
        is_sale = (
            each.block == chosen.block or lines.marks[each.block] & ~lines.marks[chosen.block] & marks.SALE
        )
        if (
            is_sale
            and (not each.is_former or (each.block == chosen.block and not chosen.is_former))
            and not is_range
            and chosen.amount / 4 < each.amount < chosen.amount
        ):
            return {"price": each.amount, "currency": each.sign, "old_price": chosen.amount}
    former = [each.amount for each in near if each.is_former and each.amount > chosen.amount]
    row = {"price": chosen.amount, "currency": chosen.sign, "old_price": former and former[0]}
    return {name: value for name, value in row.items() if value}


def labelled_values(lines: Lines, blocks: Iterable[int]) -> Row:
    """The `sku` and the `brand`, where a label names them."""
    row: Row = {}
    for found in _LABELLED.finditer("\n".join(lines.text(block) for block in sorted(blocks))):
        value = found["value"].strip(" \u200e\u200f").rstrip("〉】]")
        if not found["sku"] or any(map(str.isdigit, value)) or "-" in value:
            row.setdefault("sku" if found["sku"] else "brand", value)
    return row


def availability_shown(texts: Iterable[str]) -> str:
    """What the first short line that speaks of it says."""
    for text in texts:
        if 3 < len(text) < 50 or (not text.isascii() and len(text) < 50):
            if _OUT.search(text := text.lower()):
                return "OutOfStock"
            if _IN.search(text):
                return "InStock"
    return ""
