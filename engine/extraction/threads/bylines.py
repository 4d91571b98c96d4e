"""The author and the date of each post of a thread."""

import re
from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from pagekin.engine.document.nodes import ROOT
from pagekin.engine.document.tags import TEXT
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import one_line
from pagekin.engine.extraction.metadata.dates import DateReader, is_other_date
from pagekin.engine.extraction.threads.signs import MARKED_NAME
from pagekin.engine.extraction.threads.splitting import Sign, Thread

LONGEST_SHOWN = 36
_LEAD = re.compile(
    r"(?i)^(?:(?:posted |written )?(?:by|von|par|por|door)|author|from):? |^(?:\(?@|[-–] )"
    r"| (?:says|said|wrote):?$"
)
_NOT_NAME = re.compile(
    r"""[\W\d]*$|[\d,.k]+\ |cc\ by|comment\W*\d|re:|(?:reply|quote|report|share|profile|pm|e-?mail|website
    |posts?|joined|offline|online|member|antworten|zitieren|permalink|name
    |like|follow|edit|\w+\ (?:author|starter)|(?:view|send|find|read|improve|show)\ .*)\W*$""",
    re.IGNORECASE | re.VERBOSE,
)
_OTHER_LABEL = re.compile(r"(?i)(?:\b(?:title|subject|topic|forum|titel|titre|tags?)\s*:|\b(?:in|under))\s*$")
# What a date may be that names no day for certain: "3 weeks ago", "Today, 10:15", "March 27", "2y".
_LOOSE_DATE = re.compile(r"(?:\S+ ){0,3}\S{0,4}\d\S{0,9}(?: \S+){0,5}|\w+(?: \w+){0,3}")
_WHOLE = re.compile(r"\d\d?[-/]\d\d?[-/]\d\d|\d:\d\d ?[ap]m|\d \w+ ago", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_AROUND_DATE = re.compile(r"(?i)^\W*(?:(?:posted|asked|answered|on|am|le|发表于)\b\W*)*|\W+$")


class Byline(NamedTuple):
    """The nodes are 0 where there is no value."""

    author: str
    date: str
    author_node: int
    date_node: int


def read_bylines(thread: Thread) -> list[Byline]:
    document, posts = thread.document, thread.signs_by_post(thread.starts, thread.stops)
    reader = DateReader(document.attributes_of(ROOT).get("lang", ""), document.url, document.markup)
    counts = Counter(place for signs in posts for place in {sign.place for sign in signs if sign.as_date})
    shares = {place: count / len(posts) for place, count in counts.items()}
    dates, edits = zip(*(_dated(document, signs, shares) for signs in posts), strict=True)
    read = [_date(document, sign, reader) if sign else "" for sign in dates]
    if reader.order and not all(date[4:5] == "-" for date in read):  # A later date has shown the order.
        reader = DateReader(reader.language, reader.url, b"", reader.order)
        read = [_date(document, sign, reader) if sign else "" for sign in dates]
    # An editor's name follows the date of the edit, in the same markup as the author's.
    posts = [
        [sign for sign in signs if sign.block not in near] for signs, near in zip(posts, edits, strict=True)
    ]
    rows = zip(_authors(document, posts), read, dates, strict=True)
    return [Byline(name, date, node, sign.node if sign else 0) for (name, node), date, sign in rows]


def are_plausible(thread: Thread, bylines: list[Byline]) -> bool:
    """Most need an author and a date: a whole one, if no markup says that the names are names."""
    is_marked = thread.has_marked_names()
    whole = sum(
        bool(each.author and (each.date if is_marked else _WHOLE.search(each.date))) for each in bylines
    )
    return 2 * whole > len(bylines)


def _authors(document: Document, posts: list[list[Sign]]) -> list[tuple[str, int]]:
    """A name stands at one place in most posts, and differs between them, as a rank or a button does not."""
    keys = defaultdict(list)
    for signs in posts:
        for place, key in {sign.place: sign.key for sign in reversed(signs) if sign.as_name}.items():
            keys[place].append(key)
    worth = {
        place: 4 * len(found) / len(posts) + (3 * min(len(set(found)) - 1, 2) / 2 if len(found) > 1 else 0)
        for place, found in keys.items()
    }
    authors = []
    for signs in posts:
        named = [sign for sign in signs if sign.as_name]
        ranked = sorted(
            (0.3 * min(at, 8) - sign.as_name - worth[sign.place], sign.node, sign.as_name)
            for at, sign in enumerate(named)
        )
        names = (
            (_name(one_line(document, node)), node)
            for _, node, as_name in ranked[:4]
            if as_name >= MARKED_NAME or not _OTHER_LABEL.search(_before(document, node))
        )
        authors.append(next((each for each in names if not _NOT_NAME.match(each[0])), ("", 0)))
    return authors


def _before(document: Document, text: int) -> str:
    """The text just before a text's element."""
    start, stop, *_, tag, _ = document.nodes.item(text - 2)
    return document.decoded(start, stop) if tag == TEXT and stop - start < LONGEST_SHOWN else ""


@lru_cache(1024)
def _name(text: str) -> str:
    return _LEAD.sub("", text[:-1] if text.startswith("(@") else text).strip(" ,:")


def _dated(document: Document, signs: list[Sign], shares: dict[int, float]) -> tuple[Sign | None, list[int]]:
    """A post's date: the one at the most usual place that is not the day of joining or of an edit.

    Also the blocks that may name an editor.
    """
    dated = [sign for sign in signs if sign.as_date]
    for sign in sorted(dated, key=lambda sign: -sign.as_date - 4 * shares[sign.place]):
        if not is_other_date(_label(document, sign)):
            edits = [each for each in dated if each.block < sign.block and "edited" in _label(document, each)]
            return sign, [block for each in edits[:1] for block in range(each.block, sign.block)]
    return None, []


def _label(document: Document, sign: Sign) -> str:
    """The words before a date, in its line or in a label that has the line above."""
    blocks = document.blocks
    first, words = blocks["first"].item(sign.block), list[str]()
    if sign.block and blocks["words"].item(sign.block - 1) <= 2 and sign.node <= first:
        first = blocks["first"].item(sign.block - 1)
    for start, stop, *_, tag, flags in document.nodes[max(first, sign.node - 4) : sign.node + 1].tolist():
        words += [document.decoded(start, stop)] if tag == TEXT and not flags else []
    words[-1:] = [_DIGIT.split(each, 1)[0] for each in words[-1:]]
    return " ".join(" ".join(words).split())


def _date(document: Document, sign: Sign, reader: DateReader) -> str:
    """In ISO 8601 where that is certain, and else as the page shows it."""
    node = sign.node
    if document.nodes["tag"].item(node) != TEXT:
        given = document.attributes_of(node)
        stamp = given.get("datetime") or given.get("title", "")
        return reader.declared(stamp) or " ".join(stamp.split())
    text = one_line(document, node)
    date, start, stop = reader.find(text)
    if not stop:
        parent = document.nodes["parent"].item(node)
        for outer in (parent, document.nodes["parent"].item(parent)):
            is_small = document.nodes["end"].item(outer) - outer <= 6
            if is_small and len(text) < 12 and len(line := one_line(document, outer)) <= LONGEST_SHOWN:
                text = line
        date, start, stop = reader.find(text)
    shown = _AROUND_DATE.sub("", text[start:])
    return date or (shown if len(shown) <= LONGEST_SHOWN and _LOOSE_DATE.fullmatch(shown) else "")
