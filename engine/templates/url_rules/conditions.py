"""What a rule may ask of a URL, and which of some URLs meet each such condition."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

from pagekin.engine.pages.sessions import is_session, path_without_session

DIGITS = "\0"  # Stands for a number in a condition's text.
DEEPEST, FROM_THE_END = 8, 3  # The steps of a path that have conditions.
MOST_NAMES = 50
HEX = r"[0-9a-f-]{12,}(?:\.[a-z]+)?"

_URL = re.compile(r"https?://(?:[^/?#]*@)?(?:www\.)?([^/?#]+)([^?#]*)(?:\?([^#]*))?")
_BETWEEN_PARAMETERS = re.compile("[&;]")
_SPELLED_OUT = re.compile(r"(?:%(?:[89a-fA-F][0-9a-fA-F]|20))+")
_NUMBER, _ESCAPE_OR_NUMBER = re.compile("[0-9]+"), re.compile(r"(%[0-9a-fA-F]{2})|[0-9]+")
_SEPARATOR = re.compile(r"[-_.,:~+@=]|%[2-7][0-9a-fA-F]")
_PLAIN_NAME = re.compile(r"[\w.-]{1,24}=", re.ASCII)
_HEX = re.compile(HEX)


class Part(IntEnum):
    """Where a condition looks. Of two conditions that are equally good, the earlier kind is chosen."""

    STEP = 0  # Of the path, counted from its start.
    PARAMETER = 1
    DEPTH = 2
    LAST_STEP = 3  # Counted from the path's end.
    NO_PARAMETER = 4


class Form(IntEnum):
    ANY = 0
    SHAPE = 1  # All of the text, with any numbers in place of its own.
    PREFIX = 2
    SUFFIX = 3
    HEX = 4
    WORDS = 5  # At least as many hyphens as the text has.
    EXACT = 6


# The part, its place or its parameter's name with the `=`, the form and the text. Plain tuples are quicker.
Condition: TypeAlias = tuple[Part, int | str, Form, str]


class Url(NamedTuple):
    """Without what must not matter: the scheme, `www.`, a last slash, session ids and the query's order."""

    site: str
    steps: tuple[str, ...]
    parameters: tuple[tuple[str, str], ...]  # A name has its `=`. A lone word has an empty name.


def site_in(url: str) -> str | None:
    found = _URL.match(url)
    return found[1] if found else None


def parsed(url: str) -> Url:
    """For a URL that has a site."""
    found = _URL.match(_SPELLED_OUT.sub(_as_letters, url) if "%" in url else url)
    assert found
    path = path_without_session(found[2]).partition(";")[0].removesuffix("/")
    words = (word.partition("=") for word in _BETWEEN_PARAMETERS.split(found[3]) if word) if found[3] else ()
    parameters = [
        (name + sign, value) if sign else ("", name)
        for name, sign, value in words
        if not is_session(name, value)
    ]
    return Url(found[1], tuple(path.split("/")[1:]), tuple(sorted(parameters)))


def _as_letters(escapes: re.Match[str]) -> str:
    with suppress(UnicodeDecodeError):
        return unquote(escapes[0], errors="strict")
    return escapes[0]


class Index:
    """For each condition, the URLs that meet it, as the bits of one number."""

    def __init__(self, urls: Sequence[Url]) -> None:
        self.every = (1 << len(urls)) - 1
        self._bits: dict[Condition, int] = defaultdict(int)
        depths, parameters = defaultdict[int, int](int), defaultdict[tuple[str, str], int](int)
        columns = [defaultdict[str, int](int) for _ in range(DEEPEST + FROM_THE_END)]
        for number, url in enumerate(urls):
            bit = 1 << number
            depths[len(url.steps)] |= bit
            for column, step in zip(columns, url.steps[:DEEPEST], strict=False):
                column[step] |= bit
            for column, step in zip(columns[DEEPEST:], reversed(url.steps), strict=False):
                column[step] |= bit
            for parameter in url.parameters:
                parameters[parameter] |= bit
        self._bits.update(((Part.DEPTH, depth, Form.ANY, ""), bits) for depth, bits in depths.items())
        for place, column in enumerate(columns):
            where = (Part.STEP, place) if place < DEEPEST else (Part.LAST_STEP, place - DEEPEST)
            for step, bits in column.items():
                for form in _forms(step, False) if step else ():
                    self._bits[where + form] |= bits
        sizes = Counter[str]()
        for (name, value), bits in parameters.items():
            sizes[name] += bits.bit_count()
            for form in _forms(value, True)[not name :]:  # A lone word must have some form.
                self._bits[Part.PARAMETER, name, *form] |= bits
        # Of the parameters that a rule may forbid.
        self.names = [name for name, _ in sizes.most_common(MOST_NAMES) if _PLAIN_NAME.fullmatch(name)]

    def meeting(self, condition: Condition) -> int:
        if condition[0] == Part.NO_PARAMETER:
            return self.every & ~self._bits.get((Part.PARAMETER, *condition[1:]), 0)
        return self._bits.get(condition, 0)

    def shared(self) -> list[Condition]:
        """The conditions that several URLs meet."""
        return [condition for condition, bits in self._bits.items() if bits & (bits - 1)]


@lru_cache(maxsize=1 << 14)
def _forms(text: str, is_value: bool) -> tuple[tuple[Form, str], ...]:
    """A query's values have fewer forms, as they are more often free text."""
    shape = _NUMBER.sub(DIGITS, text) if "%" not in text else _ESCAPE_OR_NUMBER.sub(_shaped, text)
    forms = [(Form.ANY, ""), (Form.SHAPE, shape)]
    if shape != text and len(text) < 12:  # A longer one is an id.
        forms.append((Form.EXACT, text))
    if shape != DIGITS and (cuts := [found.span() for found in _SEPARATOR.finditer(shape)]):
        forms += [(Form.PREFIX, shape[:end]) for _, end in cuts[: 1 if is_value else 3]]
        if not is_value:
            forms += [(Form.SUFFIX, shape[start:]) for start, _ in cuts[-3:]]
            forms += [(Form.WORDS, "-" * count) for count in (1, 3) if shape.count("-") >= count]
    if not is_value and _HEX.fullmatch(text):
        forms.append((Form.HEX, ""))
    return tuple(forms)


def _shaped(found: re.Match[str]) -> str:
    return found[1] or DIGITS
