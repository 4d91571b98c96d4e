"""What the pages of a template show together: the site's name, and where title, author and date stand."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.metadata import clues, marks
from pagekin.engine.extraction.metadata.authors import declared_names, marked_names
from pagekin.engine.extraction.metadata.clues import Clues
from pagekin.engine.extraction.metadata.dates import DateReader, order_shown
from pagekin.engine.extraction.metadata.titles import SEPARATOR

LEAST_PAGES = 3  # Fewer may share a date, or a part of their titles, by chance.
MOST, NEARLY_ALL = 0.6, 0.8
LINES_READ = 12  # Of a page's lines with digits. A thread may have hundreds.


def _usual(places: Iterable[int], pages: int) -> int:
    return next((place for place, count in Counter(places).most_common(1) if count >= MOST * pages), 0)


def site_names_of(found: list[Clues]) -> list[str]:
    """The ends that nearly all titles have, and a heading or a title that is on every page."""
    names, titles = Counter[str](), {each.texts[clues.PAGE_TITLE] for each in found}
    for parts in map(SEPARATOR.split, titles):
        starts, ends = accumulate(parts[:-1]), accumulate(parts[:0:-1], lambda end, part: part + end)
        names.update({*list(starts)[::2], *list(ends)[::2]})
    shared = {name for name, count in names.items() if count >= max(NEARLY_ALL * len(titles), LEAST_PAGES)}
    for role in (clues.PAGE_TITLE, clues.SHARED_TITLE, clues.TOP_HEADING):
        if len(texts := {each.texts[role] for each in found}) == 1:
            shared |= texts
    return sorted(shared - {""})


def order_of(found: list[Clues]) -> str:
    return order_shown("\n".join(each.texts).encode() for each in found)


def dates_of(document: Document, found: Clues, order: str | None) -> dict[int, list[str]]:
    reader, dates = DateReader(found.texts[clues.LANGUAGE], document.url, b"", order), defaultdict(list)
    lines = [
        at for at in range(clues.FIXED, len(found.texts)) if found.marks[at] & (marks.NUMBERS | clues.STAMP)
    ]
    for at in lines[:LINES_READ]:
        text = found.texts[at]
        if date := reader.declared(text) if found.marks[at] & clues.STAMP else reader.find(text)[0]:
            dates[found.places[at]].append(date)
    return dates


def clocks_of(dates: list[dict[int, list[str]]], found: list[Clues]) -> list[int]:
    """A date that every page has is the day of the crawl. In a byline, it may be a busy day's."""
    bylines = {
        place
        for each in found
        for place, bits in zip(each.places[clues.FIXED :], each.marks[clues.FIXED :], strict=True)
        if bits & marks.PUBLISHED or not bits & clues.OUTSIDE
    }
    same = {place for place, first in dates[0].items() if all(each.get(place) == first for each in dates)}
    return sorted(same - bylines)


def title_place_of(found: list[Clues], read: list[str]) -> int:
    """Where the titles were found; or if they are alike, the place of a heading that is each page's own."""
    least = NEARLY_ALL * len(found)
    pairs = zip(found, read, strict=True)
    if len(set(read)) * 2 > len(read):
        roles = clues.HEADLINE, clues.TOP_HEADING
        shown = [
            {each.places[role] for role in roles if each.texts[role].replace("\n", " ").endswith(title)}
            for each, title in pairs
        ]
        return _usual((place for places in shown for place in places), len(found))
    headings: dict[int, set[str]] = defaultdict(set)
    for each in found:
        firsts: dict[int, str] = {}
        for at in range(clues.FIXED, len(each.texts)):
            if each.marks[at] & clues.HEADING_LIKE:
                firsts.setdefault(each.places[at], each.texts[at])
        for place, text in firsts.items():
            headings[place].add(text)
    return next((place for place, texts in headings.items() if len(texts) >= least), 0)


def author_place_of(found: list[Clues], read: list[str]) -> int:
    places = []
    for each, author in zip(found, read, strict=True):
        first = author.partition(";")[0]
        lines = (at for at in range(clues.FIXED, len(each.texts)) if first and first in each.texts[at])
        named = (at for at in lines if first in marked_names(each.texts[at]) + declared_names(each.texts[at]))
        places += [each.places[at] for at in named][:1]
    return _usual(places, max(len(places), len(found) // 2))


def date_place_of(dates: list[dict[int, list[str]]], read: list[str]) -> int:
    """The place that agrees with the dates that were read, or else the only one where dates differ."""
    known = [(each, date) for each, date in zip(dates, read, strict=True) if date]
    if len(known) * 2 >= len(read):
        return _usual((place for each, date in known for place in each if each[place][0] == date), len(known))
    single: dict[int, set[str]] = defaultdict(set)
    for each in dates:
        for place, found in each.items():
            single[place] |= set(found) if len(set(found)) == 1 else set()
    own = [place for place, found in single.items() if len(found) >= MOST * len(dates)]
    return own[0] if len(own) == 1 and known else 0
