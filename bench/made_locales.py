"""Writes the months, orders of dates and currencies that the package ships, from Unicode's CLDR by Babel.

Loading them from Babel at run time would take 10 ms for each language.
"""

import json
import re
from collections import defaultdict
from datetime import date

from babel import Locale, localedata
from babel.numbers import get_territory_currencies

from bench.harness import ROOT

LANGUAGES = """af ar az be bg bn bs ca cs cy da de el en eo es et eu fa fi fil fr ga gl gu he hi hr hu hy id
    is it ka kk kn lt lv mk ml mr ms nb ne nl nn no pa pl pt ro ru sk sl sq sr sv sw ta te th tr uk ur uz"""


def calendars() -> dict[str, object]:
    meanings: dict[str, dict[str, int]] = defaultdict(dict)
    orders = {}
    for name in sorted(localedata.locale_identifiers()):
        locale = Locale.parse(name)
        if locale.language in LANGUAGES.split():
            for widths in locale.months.values():
                for number, month in [*widths["wide"].items(), *widths["abbreviated"].items()]:
                    word = re.sub(r"^(de |d’)|\.", "", month.lower())
                    if len(word) > 1 and not re.search(r"[\d\s]", word):
                        meanings[word].setdefault(locale.language, number)
        if locale.language in f"{LANGUAGES} ja ko vi zh".split() and not locale.script and not locale.variant:
            order = "".join(dict.fromkeys(re.findall("[dmy]", locale.date_formats["short"].pattern.lower())))
            if order != orders.get(locale.language):
                orders[name.lower().replace("_", "-")] = order
    # Where languages disagree, as on "listopad", the word has a month for each.
    months = {
        word: each if len(set(each.values())) > 1 else next(iter(each.values()))
        for word, each in sorted(meanings.items())
    }
    return {"months": months, "orders": orders}


def currencies() -> dict[str, object]:
    """Each country's currency, and the currencies that each sign stands for, at home or in English."""
    countries = {
        country: codes[0]
        for country in Locale("en").territories
        if (codes := get_territory_currencies(country, date(2026, 1, 1))) and codes[0] != "XXX"
    }
    signs: dict[str, set[str]] = defaultdict(set)
    for locale in map(Locale.parse, localedata.locale_identifiers()):
        is_read = locale.language in f"{LANGUAGES} ja ko vi zh".split()
        if is_read and (code := countries.get(locale.territory or "")):
            for each in (locale, Locale("en")):
                signs[each.currency_symbols.get(code, code).strip(".\u200f")].add(code)
    return {
        "countries": {country.lower(): code for country, code in sorted(countries.items())},
        "signs": {
            sign: sorted(codes)
            for sign, codes in sorted(signs.items())
            if sign.isprintable() and sign not in codes
        },
    }


def main() -> None:
    for name, table in (("metadata/calendars", calendars()), ("typed/currencies", currencies())):
        text = json.dumps(table, ensure_ascii=False, separators=(",", ":"))
        (ROOT / f"engine/extraction/{name}.json").write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    main()
