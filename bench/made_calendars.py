"""Writes the names of months and the orders of dates that the package ships, from Unicode's CLDR by Babel.

Loading them from Babel at run time would take 10 ms for each language.
"""

import json
import re
from collections import defaultdict

from babel import Locale, localedata

from bench.harness import ROOT

LANGUAGES = """af ar az be bg bn bs ca cs cy da de el en eo es et eu fa fi fil fr ga gl gu he hi hr hu hy id
    is it ka kk kn lt lv mk ml mr ms nb ne nl nn no pa pl pt ro ru sk sl sq sr sv sw ta te th tr uk ur uz"""


def main() -> None:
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
    text = json.dumps({"months": months, "orders": orders}, ensure_ascii=False, separators=(",", ":"))
    (ROOT / "engine/extraction/metadata/calendars.json").write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    main()
