"""Regular expressions that might cut a value out of a longer text, on this page and on others like it."""

import re
from typing import NamedTuple

NUMBER = r"\d(?:[\d.,]*\d)?"
_PARTS = re.compile(rf"({NUMBER})|([^\W\d]+)|.")
_LAST_WORDS = re.compile(r"[^\W\d]+(?: [^\W\d]+)?\W*$")


class Pattern(NamedTuple):
    regex: str | None  # None takes the whole text.
    is_labelled: bool = False  # It holds words of the template, so it cannot take a neighbour's value.
    cost: int = 0  # How easily it goes wrong.

    @property
    def words(self) -> list[str]:
        """Those that it spells out."""
        return re.findall(r"[^\W\d]+", re.sub(r"\\[A-Za-z]", " ", self.regex or ""))


def literal(text: str) -> str:
    return re.sub(r"[.^$*+?{}\[\]\\|()]", r"\\\g<0>", text)


def patterns_for(text: str, start: int, stop: int) -> list[Pattern]:
    """Those that give `text[start:stop]`."""
    before, value, after = text[:start], text[start:stop], text[stop:]
    found = [] if before or after else [Pattern(None)]
    bodies = [(".+?", 0), (r"\S+", 2)]
    if re.search(r"\d", value) and len(value) <= 40:
        bodies.append((_shape(value), 2))
    for left, is_labelled, left_cost in _lefts(before):
        for right, right_cost in _rights(after):
            for body, body_cost in bodies:
                regex = f"{left}({body}){right}"
                if (
                    (body != ".+?" or (left and right))
                    and (match := re.search(regex, text))
                    and match[1].strip() == value
                ):
                    found.append(Pattern(regex, is_labelled, 1 + left_cost + right_cost + body_cost))
    return found


def separating_patterns(text: str, start: int, stop: int) -> list[Pattern]:
    """Those that give each item of a list within one text, if `text[start:stop]` is its first."""
    mark = re.match(r" ?([,;|/·•、，])", text[stop:])
    if not mark:
        return []
    opening = _spaced(text[:start]) if start else ""
    return [
        Pattern(f"(?:^{opening}|{literal(mark[1])})([^{mark[1]}]+)", bool(re.search(r"\w", text[:start])), 1)
    ]


def _shape(value: str) -> str:
    return _PARTS.sub(lambda part: NUMBER if part[1] else r"[^\W\d]+" if part[2] else literal(part[0]), value)


def _lefts(before: str) -> list[tuple[str, bool, int]]:
    if not before:
        return [("^", False, 0), ("", False, 1)]
    found = [("", False, 2)]
    if len(before) <= 60 and not re.search(r"\d\d\d", before):
        has_words = bool(re.search(r"\w", before))
        found += [(f"^{_spaced(before)}", has_words, 0), (f"^(?:{_spaced(before)})?", False, 2)]
    if words := _LAST_WORDS.search(before[-60:]):
        found += [(_spaced(label), True, 1) for label in {words[0], re.sub(r"^\w+ (?=\w)", "", words[0])}]
    if (mark := re.search(r"[^\w\s]+ ?$", before)) is not None:
        separator = _spaced(mark[0])
        skipped = before.count(mark[0])
        found += [
            (f"^(?>.*?{separator}){{{skipped}}}" if skipped > 1 else separator, False, 2),
            (f"^.*{separator}", False, 3),
        ]
    return sorted(set(found))


def _rights(after: str) -> list[tuple[str, int]]:
    if not after:
        return [("$", 1), ("", 0)]
    found = [("", 2)]
    if len(after) <= 60 and not re.search(r"\d", after):
        found.append((f"{literal(after)}$", 0))
    for cost, following in ((1, r" ?[^\w\s]+ ?"), (2, r"\W*[^\W\d]{1,20}"), (3, " ")):
        if mark := re.match(following, after):
            found.append((f"(?:{literal(mark[0])}|$)", cost))
    return found


def _spaced(text: str) -> str:
    return literal(text.rstrip(" ")) + r"\s*" * (text[-1] in " :：")
