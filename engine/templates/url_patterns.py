"""Patterns such as `/day/{n}` that sum up a template's URLs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple
from urllib.parse import unquote

from pagekin.engine.pages.hosts import host_of, port_of


class Shares(NamedTuple):
    """A word is part of the pattern when it repeats in such a share of the URLs."""

    of_few: float
    of_many: (
        float  # Where many words take one place, as names of categories do, a popular one is just a value.
    )
    of_ends: float  # For a prefix or a suffix at a hyphen.


USUAL = Shares(0.1, 0.4, 0.8)  # For the URLs of one template.
FINE = Shares(0.02, 0.02, 0.1)  # For those of a whole site, whose templates are not known.
MANY_WORDS = 8

_PATH_AND_QUERY = re.compile(r"\s*(?:(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//[^/?#]*)?([^?#]*)(?:\?([^#]*))?")
_NUMBER = re.compile(r"\d+")
_IDENTIFIER = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{12,}", re.I
)
_EXTENSION = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp|cfm|cgi|xml|do)$", re.I)
_PREFIX, _SUFFIX = re.compile(r"[^-_.:]+[-_.:](?=.)"), re.compile(r"(?<=.)[-_.][^-_.]+$")

Words = Sequence[str]


def url_patterns(urls: Iterable[str | None]) -> list[tuple[str, int]]:
    """Each pattern of path and query with its number of URLs, the commonest first."""
    counts = Counter(pattern_of_each([url for url in urls if url]))
    return sorted(counts.items(), key=lambda entry: (-entry[1], entry[0]))


def commonest_host(urls: Iterable[str | None]) -> tuple[str, list[str]]:
    """With any unusual port; and its URLs. Either may be empty."""
    by_host, by_start = defaultdict(list), dict[str, str]()
    for url in filter(None, urls):
        # Nothing after a third slash can be the host's, so each start is parsed once.
        start = "/".join(url.split("/", 3)[:3])
        if start not in by_start:
            by_start[start] = (host_of(url) or "") + port_of(url)
        by_host[by_start[start]].append(url)
    return max(by_host.items(), key=lambda entry: (bool(entry[0]), len(entry[1])), default=("", []))


def in_turns_by_series(urls: Sequence[str]) -> list[str]:
    """URLs that differ only in numbers are a series. Series take turns, each spread over its whole length."""
    by_series = defaultdict(list)
    for url in urls:
        by_series[_shape(url)].append(url)
    spread = (
        [alike[place] for place in sorted(range(len(alike)), key=_mirrored)] for alike in by_series.values()
    )
    return list(filter(None, chain.from_iterable(zip_longest(*spread))))


def _mirrored(place: int) -> str:
    """Its bits in reverse, which orders 0 to 7 as 0, 4, 2, 6, 1, 5, 3, 7."""
    return f"{place:032b}"[::-1]


def pattern_of_each(urls: Sequence[str], shares: Shares = USUAL) -> list[str]:
    by_depth: dict[int, list[tuple[int, Words, str | None]]] = defaultdict(list)
    for place, url in enumerate(urls):
        if match := _PATH_AND_QUERY.match(url):
            segments = (match[1] or "/").split("/")
            by_depth[len(segments)].append((place, segments, match[2]))
    patterns = [""] * len(urls)
    for entries in by_depth.values():
        places, paths, queries = zip(*entries, strict=True)
        for words, members in _generalise(list(paths), "{slug}", shares):
            path, ends = "/".join(words), _query_patterns([queries[member] for member in members], shares)
            for member, query in zip(members, ends, strict=True):
                patterns[places[member]] = path + query
    return patterns


def path_and_query(url: str) -> str:
    match = _PATH_AND_QUERY.match(url)
    path, query = match.groups() if match else ("", "")
    if not path.startswith("/"):  # A bare host, or nothing.
        path = "/" + path.partition("/")[2]
    return "/" + path.lstrip("/") + (f"?{query}" if query else "")


def _query_patterns(queries: list[str | None], shares: Shares) -> list[str]:
    patterns = [""] * len(queries)
    by_keys: dict[tuple[str, ...], dict[int, Words]] = defaultdict(dict)
    for place, query in enumerate(queries):
        if not query:
            continue
        pairs = sorted(pair.partition("=") for pair in query.split("&") if pair)
        # With no `=`, the whole word is a value: `?1234`.
        keys = tuple(key + sign if sign else "" for key, sign, _ in pairs)
        by_keys[keys][place] = [value if sign else key for key, sign, value in pairs]
    for keys, values in by_keys.items():
        places = list(values)
        for words, members in _generalise(list(values.values()), "{value}", shares):
            pattern = "?" * bool(keys) + "&".join(map(str.__add__, keys, words))
            for member in members:
                patterns[places[member]] = pattern
    return patterns


def _generalise(lines: list[Words], wildcard: str, shares: Shares) -> list[tuple[Words, Sequence[int]]]:
    """Splits lines of equal length by their words from left to right; gives each pattern and its lines."""
    groups: list[tuple[list[str], Sequence[int]]] = [([], range(len(lines)))]
    for column in zip(*lines, strict=True):
        split = []
        for pattern, members in groups:
            words = column if len(groups) == 1 else [column[member] for member in members]
            names = _names(words, wildcard, shares)
            if len(distinct := set(names.values())) == 1:
                pattern.append(distinct.pop())
                split.append((pattern, members))
                continue
            by_name = defaultdict(list)
            for member, word in zip(members, words, strict=True):
                by_name[names[word]].append(member)
            split += [([*pattern, name], named) for name, named in by_name.items()]
        groups = split
    return list(groups)


def _names(words: Words, wildcard: str, shares: Shares) -> dict[str, str]:
    """What stands in the pattern for each of the words found at one place."""
    if words.count(words[0]) == len(words):
        shape = _shape(words[0])
        return {words[0]: shape if _is_code(shape) else unquote(words[0])}
    if all(map(str.isdecimal, words)):
        return dict.fromkeys(words, "{n}")
    shapes = {word: "{n}" if word.isdecimal() else _shape(word) for word in set(words)}
    counts, variety = Counter(map(shapes.__getitem__, words)), Counter(shapes.values())
    least = max(2, len(words) * (shares.of_many if len(counts) > MANY_WORDS else shares.of_few))
    rare = {shape for shape, count in counts.items() if count < least and shape and not _is_code(shape)}
    # Digits that never vary belong to the word: `v2`.
    varying = _with_fixed_ends(rare, wildcard, shares) if len(rare) > 1 else {}
    return {
        word: varying.get(shape) or (shape if variety[shape] > 1 or _is_code(shape) else unquote(word))
        for word, shape in shapes.items()
    }


def _with_fixed_ends(words: set[str], wildcard: str, shares: Shares) -> dict[str, str]:
    """The wildcard for each word, between any prefix and suffix that recur: `struct.{slug}.html`."""
    pieces = {word: _ends(word) for word in words}
    prefixes, suffixes = (_recurring([found[end] for found in pieces.values()], shares) for end in (0, 1))
    patterns = {}
    for word, (prefix, suffix, extension) in pieces.items():
        prefix, suffix = prefix * (prefix in prefixes), suffix * (suffix in suffixes)
        if len(prefix + suffix + extension) >= len(word):  # Something must be left to vary.
            suffix = ""
        patterns[word] = prefix + wildcard + suffix + extension
    return patterns


def _recurring(ends: list[str], shares: Shares) -> set[str]:
    if len(set(ends)) == len(ends):
        return set()
    # Titles often start alike, as in `how-to-`, so a hyphen must be on nearly all to count.
    of_label, of_other = max(2, shares.of_few * len(ends)), max(3, shares.of_ends * len(ends))
    counts = Counter(ends).items()
    return {end for end, count in counts if count >= (of_label if "." in end or ":" in end else of_other)}


def _ends(word: str) -> tuple[str, str, str]:
    """Its prefix, its suffix and its extension, any of which may be empty."""
    stem = _EXTENSION.sub("", word)
    prefix = match[0] if (match := _PREFIX.match(stem)) else ""
    suffix = match[0] if (match := _SUFFIX.search(stem)) else ""
    return prefix, suffix, word[len(stem) :]


def _is_code(shape: str) -> bool:
    return shape in ("{n}", "{id}") or shape.startswith(("{n}.", "{id}."))


@lru_cache(maxsize=1 << 12)
def _shape(word: str) -> str:
    word = unquote(word)
    return _NUMBER.sub("{n}", _IDENTIFIER.sub("{id}", word)) if _NUMBER.search(word) else word
