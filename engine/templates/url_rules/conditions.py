"""What a rule may ask of a URL, and which of some URLs meet each such condition."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from functools import cached_property, lru_cache, reduce
from operator import or_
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
# A part and a place in it, for the forms past `SHAPE` if the flag is set, or else for the first two.
Place: TypeAlias = tuple[Part, int | str, bool]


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
    path = path_without_session(found[2]).partition(";")[0].rstrip("/")
    return Url(found[1], tuple(path.split("/")[1:]), _parameters(found[3]) if found[3] else ())


@lru_cache(maxsize=1 << 10)
def _parameters(query: str) -> tuple[tuple[str, str], ...]:
    words = (word.partition("=") for word in _BETWEEN_PARAMETERS.split(query) if word)
    parameters = (
        (name + sign, value) if sign else ("", name)
        for name, sign, value in words
        if not is_session(name, value)
    )
    return tuple(sorted(parameters))


def _as_letters(escapes: re.Match[str]) -> str:
    with suppress(UnicodeDecodeError):
        return unquote(escapes[0], errors="strict")
    return escapes[0]


class Index:
    """For each condition, the URLs that meet it, as the bits of one number.

    A place is read when it is first asked about, as the first step of the path settles most templates.
    """

    def __init__(self, urls: Sequence[Url]) -> None:
        self.every = (1 << len(urls)) - 1
        self._urls = urls
        self._tables: dict[Place, dict[Condition, int]] = {}

    def meeting(self, condition: Condition) -> int:
        return self.at((condition[0], condition[1], condition[2] > Form.SHAPE)).get(condition, 0)

    def at(self, place: Place) -> dict[Condition, int]:
        if (table := self._tables.get(place)) is None:
            table = self._tables[place] = self._read(*place)
        return table

    def _read(self, part: Part, place: int | str, is_fine: bool) -> dict[Condition, int]:
        table: dict[Condition, int] = {}
        if part is Part.DEPTH:
            bits = sum(1 << number for number, url in enumerate(self._urls) if len(url.steps) == place)
            return {(part, place, Form.ANY, ""): bits}
        if part is Part.NO_PARAMETER:
            bits = self.meeting((Part.PARAMETER, place, Form.ANY, ""))
            return {(part, place, Form.ANY, ""): self.every & ~bits}
        texts = self.parameters.get(place, {}) if isinstance(place, str) else self._steps(part, place)
        if is_fine:
            for text, bits in texts.items():
                for form in _fine_forms(text, part is Part.PARAMETER):
                    key = (part, place, *form)
                    table[key] = table.get(key, 0) | bits
            return table
        shape = Form.SHAPE
        for text, bits in texts.items():
            key = (part, place, shape, _shape(text))
            table[key] = table.get(key, 0) | bits
        if place != "":  # A lone word must have some form.
            table[part, place, Form.ANY, ""] = reduce(or_, table.values(), 0)
        return table

    def _steps(self, part: Part, place: int) -> dict[str, int]:
        found, at, bit = dict[str, int](), place if part is Part.STEP else ~place, 1
        for _, steps, _ in self._urls if place < DEEPEST else ():
            if len(steps) > place and (step := steps[at]):
                found[step] = found.get(step, 0) | bit
            bit <<= 1
        return found

    @cached_property
    def parameters(self) -> dict[str, dict[str, int]]:
        """By name, and then by value."""
        found: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
        for number, url in enumerate(self._urls):
            for name, value in url.parameters:
                found[name][value] |= 1 << number
        return found

    @cached_property
    def names(self) -> list[str]:
        """Of the parameters that a rule may forbid."""
        sizes = Counter({name: sum(map(int.bit_count, of.values())) for name, of in self.parameters.items()})
        return sorted(name for name, _ in sizes.most_common(MOST_NAMES) if _PLAIN_NAME.fullmatch(name))


def _shape(text: str) -> str:
    if text.isalpha():
        return text
    if text.isdigit() and text.isascii():
        return DIGITS
    return _NUMBER.sub(DIGITS, text) if "%" not in text else _ESCAPE_OR_NUMBER.sub(_shaped, text)


@lru_cache(maxsize=1 << 14)
def _fine_forms(text: str, is_value: bool) -> tuple[tuple[Form, str], ...]:
    """A query's values have fewer forms, as they are more often free text."""
    shape, forms = _shape(text), []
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
