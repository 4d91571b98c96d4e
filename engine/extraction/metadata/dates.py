"""Reading a date as people and machines write it, in any language. What is not certain is not read."""

import datetime
import re
from collections.abc import Container, Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import orjson

from pagekin.engine.extraction.metadata import clues, marks
from pagekin.engine.extraction.metadata.clues import Clues

FIRST_YEAR, LAST_YEAR = 1900, 2099
_BUDDHIST_ERA = 543  # Thai years are so much higher.
_NOT_DATES = ("1900-01-01", "1969-12-31", "1970-01-01")  # What programs write for none.
_YEAR, _MONTH = r"(?:19|20|25)\d\d", r"[^\W\d_][^\s\d,/'’()|:-]{1,13}"
_DAY = r"\d\d?(?:st|nd|rd|th|er|º|°|-?го)?+"
# Each form starts at a digit, which lets the search skip quickly. A month before it is looked for afterwards.
_DATE = re.compile(
    rf"""(?=\d)(?<!\d)(?:
      (?P<ymd>{_YEAR}(?:[-/.]\ ?|\ ?[年년]\ ?)\d\d?(?:[-/.]\ ?|\ ?[月월]\ ?)\d\d?)
    | (?P<numbers>\d\d?(?P<sign>[-/]|\.\ ?|\ /\ )\d\d?(?P=sign)(?:{_YEAR}|\d\d(?![.:/-]\d)))
    | (?P<vietnamese>\d\d?,?\ (?:tháng|thg|th)\ ?\d\d?,?\ (?:năm\ )?{_YEAR})
    | (?P<dmy>{_DAY}[./-]?\ ?(?:(?:de|of|di)\ |d[’'])?(?P<month>{_MONTH})
        (?:[,/-]?\ ?(?:(?:del?|พ\.ศ\.|,)\ )?{_YEAR}|,?\ ?['’]\d\d|[-/]\d\d))
    | (?P<hungarian>{_YEAR}(?:\.\ |[ /-])(?P<middle>{_MONTH})[ /-]\d\d?(?![:.]\d))
    | (?P<mdy>{_DAY}(?:\ ?[,./-]\ ?|\ |\ \d\d:\d\d:\d\d\ (?:\S+\ )?)(?:{_YEAR}|['’]\d\d))
    )(?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_MONTH_BEFORE = re.compile(rf"({_MONTH})[ ,/-]{{0,2}}$")
_NUMBER = re.compile(r"\d+")
_STAMP = re.compile(r"((?:19|20)\d\d)-?(\d\d)-?(\d\d)(?:$|\D|\d{4}$|\d{6}$)")
_IN_URL = re.compile(r"[/_-]((?:19|20)\d\d)([/_-]?)(\d\d)([/_-]?)(\d\d)(?![^/_.-])")
_LAST_YEARS = [re.compile(sign + rb"(?:19|20)\d\d(?![\w/-])") for sign in (b"/", b"-")]
_DAY_AND_MONTH = re.compile(rb"(?<![\w/-])(\d\d?)[/-](\d\d?)$")
_COUNTRY = re.compile(r"//[^/?#]*\.([a-z]{2})(?:[:/?#]|$)")
_NOT_PUBLISHED = re.compile(
    r"updat|modif|edited|revised|reviewed|aktualis|geändert|bearbeitet|mis à jour|actualiz|aggiorn|atualiz"
    r"|bijgewerkt|обновл|更新|修改|수정|join|regist|since|seit|注册|retrieved|accessed|born|last "
    r"|inscri|mitglied|anmeld"
)
_DAY_FIRST_COUNTRIES = ("au", "ie", "in", "ng", "nz", "pk", "sg", "uk")


@cache
def _calendars() -> Any:
    return orjson.loads(Path(__file__).with_name("calendars.json").read_bytes())


class DateReader:
    """Reads the dates of one page. `order` is `dmy` or `mdy`, if other pages have shown which."""

    def __init__(self, language: str, url: str | None, markup: bytes, order: str | None = None) -> None:
        self.language, self.url, self.markup, self.order = language.lower(), url, markup, order
        self._found: dict[str, tuple[str, int, int]] = {}

    def declared(self, text: str) -> str:
        """A value that is meant for machines."""
        if not text:
            return ""
        if found := _STAMP.match(text):
            return _iso(int(found[1]), int(found[2]), int(found[3]))
        if text.isascii() and text.isdigit() and len(text) in (10, 13):  # Seconds or milliseconds since 1970.
            moment = datetime.datetime.fromtimestamp(int(text[:10]), datetime.UTC)
            return _iso(moment.year, moment.month, moment.day)
        return self.find(" ".join(text[:100].split()))[0]

    def find(self, text: str) -> tuple[str, int, int]:
        """The first date in a line, in ISO 8601 or empty if it is ambiguous, and where it starts and stops.

        Both are 0 if there is none.
        """
        if text not in self._found:
            self._found[text] = self._find(text)
        return self._found[text]

    def _find(self, text: str) -> tuple[str, int, int]:
        at = 0
        while found := _DATE.search(text, at):
            form, start, at = found.lastgroup, found.start(), found.start() + 1
            numbers = list(map(int, _NUMBER.findall(found[0])))
            day, month, year = numbers[0], 0, numbers[-1]
            if form == "ymd":
                year, month, day = numbers
            elif form == "vietnamese":
                month = numbers[1]
            elif form == "dmy":
                month = self._month(found["month"])
            elif form == "hungarian":
                year, month, day = day, self._month(found["middle"]), year
            elif form == "mdy":
                if before := _MONTH_BEFORE.search(text, max(start - 16, 0), start):
                    month, start = self._month(before[1]), before.start()
            else:
                readings = self._readings(found[0], numbers, found["sign"])
                if readings:
                    return readings[0] if len(readings) == 1 else "", start, found.end()
            if date := _iso(year, month, day):
                return date, start, found.end()
        return "", 0, 0

    def _month(self, word: str) -> int:
        month = _calendars()["months"].get(word.replace(".", "").replace("İ", "i").lower(), 0)
        if isinstance(month, dict):
            return int(month.get(self.language.partition("-")[0]) or month.get("en", 0))
        return int(month)

    def _readings(self, shown: str, numbers: list[int], sign: str) -> list[str]:
        """The dates that three numbers may be."""
        (first, second, third), last_digits = numbers, len(shown.rpartition(sign)[2])
        dates = {"dmy": _iso(third, second, first), "mdy": _iso(third, first, second)}
        if last_digits == 2 and sign == "." and max(first, second) < 10 and "0" not in shown[:4]:
            return []  # A version, such as 1.2.10.
        if last_digits == 2 and self._usual_order() == "ymd":
            return [date] if (date := _iso(first, second, third)) else []
        possible = list({date for date in dates.values() if date})
        if len(possible) < 2:
            if possible and first != second and not sign.startswith("."):
                self.order = self.order or ("dmy" if dates["dmy"] else "mdy")
            return possible
        if sign.startswith(".") and not self.language.startswith("en"):
            return [dates["dmy"]]
        if named := [date for date in possible if f"/{date[:4]}/{date[5:7]}/" in (self.url or "")]:
            return named
        if self.order is None:
            self.order = order_shown([self.markup]) or self._usual_order()
        return [dates[self.order]] if self.order in dates else possible

    def _usual_order(self) -> str:
        """English is written both ways, and `en-US` is what many programs declare anywhere."""
        orders, language = _calendars()["orders"], self.language.partition("-")[0]
        if language == "en" and (self.language == "en" or self.language not in orders):
            if country_of(self.url) in _DAY_FIRST_COUNTRIES:
                return "dmy"
            return "mdy" if self.language == "en-us" else ""
        return str(orders.get(self.language) or orders.get(language, ""))


def shown_date(found: Clues, reader: DateReader, ignored: Container[int]) -> str:
    """The date on the page that is likeliest to be that of publication."""
    best, chosen = 0, ""
    for number in range(clues.FIXED, len(found.texts)):
        bits = found.marks[number]
        if not bits & (clues.STAMP | marks.NUMBERS) or bits & clues.FAR or found.places[number] in ignored:
            continue
        score = 4 + 2 * bool(bits & marks.PUBLISHED) + bool(bits & marks.DATE)
        score += 3 * (not bits & clues.OUTSIDE) + bool(bits & clues.PLACED)
        # Many themes give their one date the class `updated`, so only a label rules a date out.
        score -= 4 * (bits & (marks.UPDATED | marks.PUBLISHED) == marks.UPDATED)
        if score <= best:
            continue
        text = found.texts[number].replace("\n", " ")
        date, start, stop = (reader.declared(text), 0, len(text)) if bits & clues.STAMP else reader.find(text)
        if bits & clues.STAMP:  # Its label is in its line.
            line = max(
                at for at in range(number, len(found.texts)) if found.blocks[at] == found.blocks[number]
            )
            label = _NUMBER.split(found.texts[line], 1)[0]
        else:
            label = text[max(start - 30, 0) : start]
        if not date or is_other_date(label) or (bits & clues.OPENING and len(text[:start].split()) > 1):
            continue
        if not bits & (marks.DATE | marks.PUBLISHED | marks.AUTHOR | marks.BY):
            score -= (len(text) - stop + start) // 15
        if score > best:
            best, chosen = score, date
    return chosen


@lru_cache(1024)
def is_other_date(label: str) -> bool:
    """Whether a date's label says that it is not that of publication."""
    return _NOT_PUBLISHED.search(label.lower()) is not None


def order_shown(markups: Iterable[bytes]) -> str:
    """`dmy` or `mdy`, if the pages have dates such as 25/12/2020 that can be read only so."""
    orders = set()
    for markup in markups:
        for year in (year for pattern in _LAST_YEARS for year in pattern.finditer(markup)):
            if found := _DAY_AND_MONTH.search(markup, max(year.start() - 5, 0), year.start()):
                first, second = int(found[1]), int(found[2])
                if min(first, second) <= 12 < max(first, second) <= 31:
                    orders.add("dmy" if first > second else "mdy")
    return orders.pop() if len(orders) == 1 else ""


def country_of(url: str | None) -> str:
    """The two letters that end its host, if any do."""
    return found[1] if (found := _COUNTRY.search(url or "")) else ""


def date_in_url(url: str) -> str:
    found = _IN_URL.search(url)
    return _iso(int(found[1]), int(found[3]), int(found[5])) if found and found[2] == found[4] != "" else ""


def _iso(year: int, month: int, day: int) -> str:
    if year < 100:
        year += 2000 if year < 70 else 1900
    year -= _BUDDHIST_ERA * (year > LAST_YEAR)
    try:
        date = datetime.date(year, month, day).isoformat()
    except ValueError:
        return ""
    return date if year >= FIRST_YEAR and date not in _NOT_DATES else ""
