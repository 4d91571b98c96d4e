"""What the pages of a template show together: the site's name, and where title, author and date stand."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.metadata import clues, marks
from pagekin.engine.extraction.metadata.clues import Clues
from pagekin.engine.extraction.metadata.dates import DateReader, order_shown
from pagekin.engine.extraction.metadata.titles import SEPARATOR

LEAST_PAGES = 3  # Fewer may share a date, or a part of their titles, by chance.
MANY, NEARLY_ALL = 0.4, 0.8
LINES_READ = 12  # Of a page's lines with digits. A thread may have hundreds.


def _usual(places: Iterable[int], pages: int) -> int:
    return next(
        (place for place, count in Counter(places).most_common(1) if count >= max(MANY * pages, 2)), 0
    )


def site_names_of(found: list[Clues]) -> list[str]:
    """The ends that nearly all titles have, and a heading that every page has, and every title."""
    names, titles = Counter[str](), {each.texts[clues.PAGE_TITLE] for each in found}
    for parts in map(SEPARATOR.split, titles):
        starts, ends = accumulate(parts[:-1]), accumulate(parts[:0:-1], lambda end, part: part + end)
        names.update({*list(starts)[::2], *list(ends)[::2]})
    shared = {name for name, count in names.items() if count >= max(NEARLY_ALL * len(titles), LEAST_PAGES)}
    for role in (clues.SHARED_TITLE, clues.TOP_HEADING) if len(titles) >= LEAST_PAGES else ():
        if len(texts := {each.texts[role] for each in found}) == 1 and all(
            min(texts) in each for each in titles
        ):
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
    """If the pages all declare one title, the place of a heading that each page has once, and as its own."""
    if len(set(read)) > 1:
        return 0
    headings: dict[int, set[str]] = defaultdict(set)
    for each in found:
        for place, at in _single(each, clues.HEADING_LIKE).items():
            headings[place].add(each.texts[at])
    return next((place for place, texts in headings.items() if len(texts) >= NEARLY_ALL * len(found)), 0)


def _single(found: Clues, bits: int) -> dict[int, int]:
    """The clue at each place that has only one with these bits. A list's items share their places."""
    numbers = [at for at in range(clues.FIXED, len(found.texts)) if found.marks[at] & bits]
    counts = Counter(found.places[at] for at in numbers)
    return {found.places[at]: at for at in numbers if counts[found.places[at]] == 1}


def author_place_of(found: list[Clues], read: list[str]) -> int:
    """The place of the line that shows the author who was read."""
    places = []
    for each, author in zip(found, read, strict=True):
        if first := author.partition(";")[0]:
            places += [place for place, at in _single(each, clues.LINE).items() if first in each.texts[at]]
    return _usual(places, len(found))


def date_place_of(dates: list[dict[int, list[str]]], read: list[str]) -> int:
    """The place that shows the date that was read, and no other."""
    pages = zip(dates, read, strict=True)
    return _usual((place for each, date in pages for place in each if set(each[place]) == {date}), len(read))
