"""Rules as one regular expression, in what Python's `re` and RE2 have in common: it has no look-around."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import permutations
from urllib.parse import quote

from pagekin.engine.pages.sessions import COOKIELESS
from pagekin.engine.templates.url_rules.conditions import DIGITS, HEX, Form, Part
from pagekin.engine.templates.url_rules.learning import Rule

_IN_STEP, _IN_PARAMETER = "[^/;?#]", "[^&;#]"
_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|]")
_HAS_TWO_SPELLINGS = re.compile(r"[^\0-\x1f!-\x7f]+")


def expression(sites: Iterable[str], rules: Sequence[Rule], examples: Sequence[str]) -> str:
    """It allows for a user name, a session before the path, or `//` only if one of the `examples` has it."""
    every = " ".join(examples)
    user = "(?:[^/?#]*@)?" * ("@" in every and any("@" in url.split("/", 3)[2] for url in examples))
    session = f"(?:{COOKIELESS})?" * ("/(" in every)
    has_empty_steps = every.count("//") > len(examples)
    paths = defaultdict(list)
    for rule in rules:
        paths[_query(rule)].append(_path(rule, has_empty_steps))
    ends = [_either(each) + query for query, each in paths.items()]
    return rf"^https?://{user}(?:www\.)?{_either(map(_literal, sites))}{session}{_either(ends)}$"


def _either(choices: Iterable[str]) -> str:
    first, *rest = dict.fromkeys(choices)
    return f"(?:{'|'.join([first, *rest])})" if rest else first


def _path(rule: Rule, has_empty_steps: bool) -> str:
    def steps(part: Part, least: int = 0) -> list[str]:
        fixed = {int(place): _text(form, text, _IN_STEP) for kind, place, form, text in rule if kind == part}
        final = least - 1 if part == Part.STEP else 0
        return [
            f"/{fixed.get(place) or _IN_STEP + ('+' if place in fixed or place == final else repeat)}"
            for place in range(max(least, max(fixed, default=-1) + 1))
        ]

    repeat, ending = ("*", "/*") if has_empty_steps else ("+", "/?")
    if depths := [int(place) for part, place, _, _ in rule if part == Part.DEPTH]:
        return "".join(steps(Part.STEP, depths[0])) + ending
    last = steps(Part.LAST_STEP)[::-1]
    return "".join([*steps(Part.STEP), "(?:/[^;?#]*)?", *last, ending * bool(last)])


def _query(rule: Rule) -> str:
    """All that follows the path, where `;jsessionid=` may come first."""
    wanted = [
        _literal(str(name)) + (_text(form, text, _IN_PARAMETER) if form else f"{_IN_PARAMETER}*")
        for part, name, form, text in rule
        if part == Part.PARAMETER
    ]
    absent = [str(name) for part, name, _, _ in rule if part == Part.NO_PARAMETER]
    if not wanted and not absent:
        return "(?:[;?#].*)?"
    if not absent:
        orders = ("[&;](?:[^#]*[&;])?".join(order) for order in permutations(wanted))
        return rf"(?:;[^?#]*)?\?(?:[^#]*[&;])?{_either(orders)}(?:[&;#].*)?"
    other = _any_parameter_but(absent)
    query = (
        rf"\?(?:{other}[&;])*{wanted[0]}(?:[&;]{other})*"
        if wanted
        else rf"(?:\?(?:{other}(?:[&;]+|$|#.*))*)?"
    )
    return f"(?:;[^?#]*)?{query}(?:#.*)?"


def _any_parameter_but(names: Sequence[str]) -> str:
    """One that departs from each of the names at some letter."""
    following: dict[str, set[str]] = defaultdict(set)
    for name in names:
        for place, letter in enumerate(name):
            following[name[:place]].add(letter)
    departures = (
        f"{_literal(start)}[^{''.join(map(re.escape, sorted(letters)))}&;#]"
        for start, letters in following.items()
    )
    return f"(?:{_either(departures)}{_IN_PARAMETER}*)?"


def _text(form: Form, text: str, letter: str) -> str:
    match form:
        case Form.ANY:
            return ""
        case Form.PREFIX:
            return f"{_literal(text)}{letter}*"
        case Form.SUFFIX:
            return f"{letter}*{_literal(text)}"
        case Form.HEX:
            return HEX
        case Form.WORDS:
            return f"(?:{letter[:-1]}-]*-){{{len(text)}}}{letter}*"
    return _literal(text)


@lru_cache(maxsize=1 << 10)
def _literal(text: str) -> str:
    """Some tools escape spaces and letters beyond ASCII, and some do not."""
    text = _SPECIAL.sub(r"\\\g<0>", text).replace(DIGITS, r"\d+")
    return _HAS_TWO_SPELLINGS.sub(
        lambda found: f"(?:{found[0]}|(?i:{quote(found[0], errors='replace')}))", text
    )
