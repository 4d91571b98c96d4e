"""A page's title, without the name of its site."""

import re
from collections.abc import Sequence
from functools import lru_cache

from pagekin.engine.extraction.metadata.clues import ALIKE, HEADLINE, TOP_HEADING, Clues

SOMEWHAT_ALIKE = 30  # A percentage of a heading that the declared titles have.
MOST_OF_TITLE = 0.8
_BEFORE_SITE = frozenset("|-–—·")
SEPARATOR = re.compile(
    r"( [-–—‒»«›·•/>~*]+ | ?(?:\|+|::|[｜ㅣ│]) ?|(?<=[^\x00-\u2e7f])[-_—]+|[-_]+(?=[^\x00-\u2e7f])| _ )"
)
_NOT_WORD = re.compile(r"[\W_]+")
_PERMALINK = "¶§🔗 \u200b"
_FOLDS = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "é": "e", "è": "e", "á": "a", "í": "i", "ó": "o"}
)


def squeezed(text: str) -> str:
    """Equal for texts that differ only in case, spaces and signs."""
    return _NOT_WORD.sub("", text).casefold()


class Site:
    """The names that a page's site goes by."""

    def __init__(self, names: Sequence[str], host: str) -> None:
        self.names = sorted(filter(None, names), key=len, reverse=True)
        labels = host.lower().replace("-", "").removeprefix("www.").split(".")
        self._squeezed = {*map(squeezed, names), "".join(labels), *labels[-3:-1]} - {""}
        self._longest = max(map(len, self._squeezed), default=0) * 1.5 + len("the ")

    def is_called(self, text: str) -> bool:
        if len(text) > self._longest:
            return text in self.names
        name = squeezed(text)
        plain = name if name.isascii() else name.translate(_FOLDS)
        return name in self._squeezed or plain.removeprefix("the") in self._squeezed


site_of = lru_cache(1024)(Site)


def choose_title(declared: Sequence[str], found: Clues, site: Site) -> str:
    """`declared` are the titles for machines, the best first."""
    headline, top, share = found.texts[HEADLINE], found.texts[TOP_HEADING], found.marks[TOP_HEADING]
    if found.marks[HEADLINE] and headline:
        return _without_kicker(headline, declared)
    if (
        top
        and (top == headline or share >= ALIKE)
        and not site.is_called(top)
        and not _ends(top, declared[-1])
    ):
        return _without_kicker(top, declared)
    titles = [
        without_site(title, site, title == declared[-1])
        for title in declared
        if title and not site.is_called(title)
    ]
    is_whole = len(headline) >= min(map(len, titles), default=0) * MOST_OF_TITLE
    is_whole |= declared[-1].startswith(headline) and SEPARATOR.match(declared[-1], len(headline)) is not None
    if headline and is_whole and not site.is_called(headline) and not _ends(headline, declared[-1]):
        return _without_kicker(headline, declared)
    if top and not site.is_called(top) and (not titles or (share >= SOMEWHAT_ALIKE and top != headline)):
        return _without_kicker(top, declared)
    return next(filter(None, (*titles, top, *declared)), "")


def _ends(heading: str, title: str) -> bool:
    """Whether a heading is the part of a title that would name the site."""
    return title.endswith(heading) and title[: -len(heading)].rstrip()[-1:] in _BEFORE_SITE


def _without_kicker(heading: str, declared: Sequence[str]) -> str:
    """A heading may have a label before the title that the page declares, and a link to itself after."""
    heading = heading.replace("\n", " ").rstrip(_PERMALINK).removesuffix(" #")
    for title in declared[:-1]:
        if 2 * len(title) > len(heading) and heading.endswith(title):
            return title
    return heading


def without_site(title: str, site: Site, is_named: bool = True) -> str:
    """If `is_named`, the title is taken to name its site, and so a short last part goes, whatever it says."""
    parts = SEPARATOR.split(title)
    if len(parts) == 1:
        return title
    for name in site.names:  # A name may hold a separator.
        if title.endswith(name) and (found := SEPARATOR.split(title[: -len(name)]))[-1] == "" != found[0]:
            return without_site("".join(found[:-2]), site, False)
        if title.startswith(name) and (lead := SEPARATOR.match(title, len(name))):
            return without_site(title[lead.end() :], site, False) or title
    if site.is_called(parts[0]):
        return "".join(parts[2:]) or title
    for at in range(2, len(parts), 2):
        if site.is_called(parts[at]):
            return "".join(parts[: at - 1])
    return "".join(parts[:-2]) if is_named and len(parts[-1]) < len(title) / 2 else title
