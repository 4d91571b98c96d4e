"""A last resort for a price, whose markup is often another in a sale: the first in an element around it."""

import re
from collections.abc import Iterator
from unicodedata import category

from price_parser.parser import parse_number

from pagekin.engine.document.selectors.steps import TEXT
from pagekin.engine.extraction.fields.candidates import Place, Way
from pagekin.engine.extraction.fields.patterns import NUMBER, Pattern, literal
from pagekin.engine.extraction.fields.scopes import Scope

LEVELS, WAYS_KEPT = 3, 3  # Above the price, and to each of those elements.
DEEPEST_CUT = 4  # A former price is less than this many times the one to pay.
_AMOUNT = re.compile(rf"([^\d\s]{{1,4}}) ?{NUMBER}|{NUMBER} ?([^\d\s]{{1,4}})")


def wider_ways(scope: Scope, place: Place) -> Iterator[tuple[Way, Pattern]]:
    """An element with another amount will not do, unless that may be the former price."""
    page, value = scope.page, place.text[place.start : place.stop]
    if place.attribute or not page.is_shown(place.node) or not (regex := _pattern_of(value)):
        return
    lineage = page.document.lineage(page.parent(place.node) if page.tag(place.node) == TEXT else place.node)
    around = [each for each in lineage if each >= max(scope.root, page.document.body + 1)]
    around, price = around if scope.root else around[: LEVELS + 1], _amount(value)
    amounts = [list(map(_amount, re.findall(regex, page.line(each)))) for each in around]
    if any(price / DEEPEST_CUT < each < price for own in amounts for each in own):
        return  # It may be the former price itself, which most records lack.
    for level, (element, own) in enumerate(zip(around, amounts, strict=True)):
        if all(price <= each < DEEPEST_CUT * price for each in own):
            ways = (each for each in page.ways(element, scope.root) if not each.is_counted)
            for way in sorted(ways, key=lambda way: way.cost)[:WAYS_KEPT]:
                yield Way(way.selector, way.cost + 2 * level, is_last_resort=True), Pattern(regex, cost=1)


def _pattern_of(value: str) -> str:
    """Empty unless it is one number with what may be a currency."""
    if not (found := _AMOUNT.fullmatch(value)):
        return ""
    if before := found[1]:
        return f"({literal(before)} ?{NUMBER})"
    is_currency = "Sc" in map(category, found[2]) or (len(found[2]) == 3 and found[2].isupper())
    return rf"({NUMBER}(?: \d{{3}}(?:[.,]\d+)?)* ?{literal(found[2])})" if is_currency else ""


def _amount(text: str) -> float:
    return float(parse_number("".join(re.findall(NUMBER, text))) or 0)
