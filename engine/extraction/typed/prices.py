"""The prices in a line of text, and the ISO code of a currency's sign."""

import re
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import orjson
from price_parser.parser import parse_number

from pagekin.engine.document.nodes import ROOT
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.metadata.dates import country_of

# `lines.py` puts these in a line: before an old price, before what follows one, and before raised cents.
OLD, CURRENT, CENTS = "\1", "\2", "\3"
PRICE_WORDS = (
    r"\b(?:prices?|preise?|prix|precios?|pre[cç]os?|prezz[oi]|prij[sz]e?n?|pris|hinta|cen[ay]|pre[tț]|fiyat[ıi]?"
    r"|harga|giá|цен[аы]|прайс|ціна|стоимость|τιμή|מחיר|السعر)\b|ราคา|[价價][格钱錢]|[售特现現单單][价價]|価格|가격|판매가"
)
LONGEST = 15  # Digits and separators.
_TABLES: Any = orjson.loads(Path(__file__).with_name("currencies.json").read_bytes())
_CODES = frozenset(_TABLES["countries"].values())
_SIGNS: dict[str, list[str]] = _TABLES["signs"] | {
    "元": ["CNY", "HKD", "TWD"],
    "RMB": ["CNY"],
    "円": ["JPY"],
    "원": ["KRW"],
    "руб": ["RUB"],
    "р": ["RUB", "BYN"],
    "грн": ["UAH"],
    "đ": ["VND"],
    "TL": ["TRY"],
    "Fr": ["CHF"],
    "C$": ["CAD", "NIO"],
    "AU$": ["AUD"],
    "S$": ["SGD"],
    "Euro": ["EUR"],
    "US $": ["USD"],
    "C $": ["CAD"],
    "AU $": ["AUD"],
    "CDN$": ["CAD"],
    "lei": ["RON"],
    "лв": ["BGN"],
    "￥": ["CNY", "JPY"],
    "Rs": ["INR", "LKR", "MUR", "NPR", "PKR", "SCR"],
    "Kr": ["DKK", "NOK", "SEK"],
    "Lei": ["RON"],
    "рублей": ["RUB"],
    "Руб": ["RUB"],
    "тг": ["KZT"],
    "дин": ["RSD"],
    "บาท": ["THB"],
    "VNĐ": ["VND"],
    'ש"ח': ["ILS"],
    "Tk": ["BDT"],
    "KSh": ["KES"],
    "SFr": ["CHF"],
    "euros": ["EUR"],
    "zl": ["PLN"],
    "₨": ["PKR", "INR", "LKR", "MUR", "NPR"],
}
_PLAIN_SIGNS = frozenset(
    re.findall(
        r"\w+",
        "AED AUD BRL CAD CHF CNY CZK DKK EUR GBP HUF INR JPY MXN NOK NZD PLN RMB RUB SAR SEK SGD "
        "USD ZAR Euro Fr Ft kr Kr lei Lei RM Rp Rs TL Tk KSh Ksh zl",
    )
)
_RARE_CHARACTERS = frozenset(
    max(sign, key=lambda each: (not each.isascii(), not each.isalpha()))
    for sign in _SIGNS
    if not (sign.isascii() and sign.isalpha())
) - {" ", "."} | {"$"}
# After a number, these make it a sum in the news, and no price.
_MULTIPLIER = r"[MmKkB]n?\b|bn\b| ?(?i:[mb]illi[oóa]|trillion|mio\b|mrd\b|млн|млрд)|[万萬亿億]"

_LATIN_WORD = re.compile("[A-Za-z]+")
_USUAL = {"$": "USD", "£": "GBP", "元": "CNY"}  # Where a page shows no other country; for `$`, in English.
_OF_LANGUAGE = {"zh": "cn", "ja": "jp", "sv": "se", "da": "dk", "nb": "no", "hi": "in", "ko": "kr"}
_STATED = re.compile(rb"""urrency(?:_?[cC]ode)?["']?\s*[:=]\s*(?:\{"active":)?["']([A-Z]{3})["']""")
_PLAIN_NUMBER = re.compile(r"\d{1,12}(?:\.\d+)?", re.ASCII)
_FRACTION = rf"(?:[.,]?{CENTS}\d\d(?! ?%)|[.,]\d\d?(?!\d)|[.,][-–]+)?"
_NUMBER = re.compile(rf"\d+(?:(?:[.,'’ \u202f]|,\d\d,)\d{{3}}(?!\d))*{_FRACTION}")
_LAST_NUMBER = re.compile(rf"[ {OLD}{CURRENT}]+(\d{{1,9}}[.,]\d\d)\W*$")
_BARE = re.compile(
    rf"(?:(?i:{PRICE_WORDS})\W*)?[ {OLD}{CURRENT}]*(?:(?P<sign>[A-Z]) ?)?"
    rf"(?P<number>{_NUMBER.pattern})[ {CURRENT}*]*"
)


class Price(NamedTuple):
    amount: float
    sign: str  # As the page has it.
    start: int
    stop: int

    @property
    def is_plain(self) -> bool:
        """Whether it is a price wherever it stands, as `TOP 10` and `Le 5` are not."""
        return not (self.sign.isascii() and self.sign.isalpha()) or self.sign in _PLAIN_SIGNS


@cache
def _price() -> re.Pattern[str]:
    # A bare letter, such as the R of the rand, is more often a part of a model's name.
    signs = [sign for sign in _SIGNS if len(sign) > 1 or not sign.isalpha() or sign in "元円원рđ"]
    sign = "|".join([*map(re.escape, sorted(signs, key=len, reverse=True)), "[A-Z]{3}"])
    return re.compile(
        rf"(?P<before>(?<![A-Za-zа-я])(?:{sign})|[$€£¥￥])\.?[ {OLD}{CURRENT}]{{0,2}}"
        rf"(?P<number>(?>\d+(?:(?:[.,'’\u202f]|,\d\d,)\d{{3}}(?!\d))*"
        rf"(?:(?: \d{{3}})+(?=[.,][-–\d]|{CENTS}|\W*$| ?[{OLD}{CURRENT}]))?{_FRACTION}))(?! ?%|{_MULTIPLIER})"
        rf"|(?<![\d.,])(?P<first>{_NUMBER.pattern})[ {OLD}{CURRENT}]{{0,2}}(?P<after>{sign})"
        rf"(?:(?<=€){CENTS}?(?P<cents>\d\d)(?![\d.,%])|(?![A-Za-zа-я\d]))"
    )


def is_sign(text: str) -> bool:
    return text in _SIGNS or text in _PLAIN_SIGNS


def sign_in(label: str) -> str:
    """The currency in a label such as `Price, EUR`, or nothing."""
    return next(filter(is_sign, re.findall(r"[^\s,.()\[\]/]+", label)), "")


def has_sign(line: str) -> bool:
    """A quick test, which every line with a plain price passes."""
    return not _RARE_CHARACTERS.isdisjoint(line) or not _PLAIN_SIGNS.isdisjoint(_LATIN_WORD.findall(line))


@lru_cache(4096)
def prices_in(line: str) -> tuple[Price, ...]:
    """Each number that stands beside a currency's sign or code."""
    found, at = [], 0
    while match := _price().search(line, at):
        sign, number = match["before"] or match["after"], match["number"] or match["first"]
        amount = amount_of(f"{number}{CENTS}{match['cents']}" if match["cents"] else number)
        is_price = amount is not None and (sign in _SIGNS or sign in _CODES)
        found += [Price(amount, sign, *match.span())] if is_price and amount is not None else []
        at = match.end() if is_price else match.start() + len(match["before"] or number)
        if is_price and match["after"] and (last := _LAST_NUMBER.match(line, at)):  # They share the sign.
            found.append(Price(amount_of(last[1]) or 0, sign, *last.span(1)))
    return tuple(found)


def amount_of(text: str) -> float | None:
    """The first number in a text, however its digits are grouped."""
    if not (found := _NUMBER.search(text)) or len(found[0]) > LONGEST:
        return None
    whole, _, cents = found[0].rstrip("-–").partition(CENTS)
    amount = parse_number(re.sub(r"['’ \u202f]", "", whole).rstrip(".,"))
    return None if amount is None else float(f"{int(amount)}.{cents}" if cents else amount)


def bare_price(line: str) -> Price | None:
    """The price of a line that is one number, or one after a label or a letter, as in `R 199`."""
    if not (found := _BARE.fullmatch(line)) or not (amount := amount_of(found["number"])):
        return None
    sign = found["sign"] if found["sign"] in _SIGNS else ""
    return Price(amount, sign, found.start("sign" if sign else "number"), found.end("number"))


def declared_amount(text: str) -> float | None:
    """In declared data a lone point is a decimal point."""
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else amount_of(text)


class Currencies:
    """Tells what a sign means on one page."""

    def __init__(self, document: Document) -> None:
        self._document = document

    def code_of(self, sign: str) -> str:
        """Empty if several currencies have the sign, and the page does not show which."""
        codes = [sign.upper()] if sign.upper() in _CODES else _SIGNS.get(sign.rstrip("."), [])
        if len(codes) < 2:
            return "".join(codes)
        usual = _USUAL.get(sign, "") if sign != "$" or self._language[:2] in ("", "en") else ""
        return next((code for code in self._shown if code in codes), usual)

    @cached_property
    def _language(self) -> str:
        return self._document.attributes_of(ROOT).get("lang", "").lower().replace("_", "-")

    @cached_property
    def _shown(self) -> list[str]:
        """The currency that its scripts state, then those of its domain and its language."""
        stated = set(_STATED.findall(self._document.markup))
        language, _, region = self._language.partition("-")
        places = (
            country_of(self._document.url).replace("uk", "gb"),
            region,
            _OF_LANGUAGE.get(language, language),
        )
        local = [_TABLES["countries"].get(place, "") for place in places]
        return [stated.pop().decode(), *local] if len(stated) == 1 else local
