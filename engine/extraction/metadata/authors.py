"""The names in a byline."""

import re
from functools import lru_cache

from pagekin.engine.extraction.metadata import clues, marks
from pagekin.engine.extraction.metadata.clues import Clues
from pagekin.engine.extraction.metadata.dates import DateReader

MOST_WORDS, LONGEST = 6, 60
LINES_REMEMBERED = 1024  # A site has few authors. Nothing may change the lists that are given for them.
NEAR = 4  # What a byline gains by standing under the headline.
_OF_AUTHOR = (
    marks.AUTHOR | marks.PROFILE | marks.BY | marks.USER | marks.NUMBERS | clues.NAME_LIKE | clues.PLACED
)
_VERB = r"""(?:written|posted|published|submitted|created|authored|words|story|text|article|reporting|started
    |asked|geschrieben|verfasst|veröffentlicht|erstellt|gespeichert|eine?\ \w+|artikel|beitrag|kommentar|écrit
    |publié|rédigé|posté|escrito|publicado|scritto|pubblicato|geschreven|skrevet|skrivet)"""
_BY = r"(?:by|von|par|por|door|av|af|przez|oleh|di|от)"
_LABEL = r"""(?:authors?(?:\(s\))?|autor(?:in|en|a|e|es|ka)?|auteure?s?|writer|text|tekst|texte|yazar|penulis
    |verfasser(?:in)?|redaktion(?=:)|szerző|авторы?|текст|作者|记者|記者|撰文|著者|筆者|文|기자)"""
_FLAGS = re.IGNORECASE | re.VERBOSE
_LEAD = re.compile(
    rf"\W*(?:{_VERB}\ {_BY}:?|{_BY}(?:\ ?:|\b)|(?:about\ the\ |über\ den\ )?{_LABEL}(?:\ ?[:：/|]|\s))\s?",
    _FLAGS,
)
# Within a line, a bare "by" counts only after a number or a sign, as "von" or "di" may be part of a name.
_BYLINE = re.compile(
    rf"""(?:^\W*|[\d|·•/–—,)-]\ ?|\b[ap]m\ |\buhr\ )(?:{_BY}:?\s|{_LABEL}\ ?[:：]\s?)
    |\b{_VERB}\ {_BY}:?\s?|作者[:：]\ ?|文\ ?/\ ?""",
    _FLAGS,
)
_TAIL = re.compile(
    r"""[\n|·•(（\[»›<:]|\ [-–—/@]|\ (?:on|am|le|el|il|op|in|at|under|from)(?:\ |$)|[\ ,]\d
    |\.?\ (?i:published|updated|posted|last\ |veröffentlicht|aktualisiert|publié|follow|share|reviewed|edited
    |来源|编辑|发布)""",
    re.VERBOSE,
)
_BETWEEN = re.compile(r" ?[;、，] ?|,? (?:and|und|et|y|e|en|och|og|i|и|&) |, ?| ?/ ?")
_NOT_NAME = re.compile(
    r"""https?$|www\.|@|[?!{}=]|^(?:[\W\d]*|admin\w*|autor|by|von|null|none|undefined|unknown|guest|user)$
    |^dat(?:e|um)$|^(?:view|see|read|more|all|alle|mehr|about|follow|share|contact|subscribe|visit|bio|zur?
    |artikel|autoren|log\ ?in|sign)\b|\b(?:posts|articles|comments?|authors?|read|views|release|news)\.?$""",
    _FLAGS,
)
_ROLE = re.compile(
    r"""\b(?:editor|writer|reporter|correspondent|contributor|manager|director|founder|ceo|specialist|analyst
    |redakteur(?:in)?|korrespondent(?:in)?|journalist\w*|head\ of|lead|senior)\b""",
    _FLAGS,
)
_ADDRESS = re.compile(r"(?:https?:)?/|www\.")
_PLAIN = re.compile(r"[^\W\d]{2,}(?: \w\.)?[ -][^\W\d]{2,}")
_OTHER_PART = re.compile(r"(?i)(?:\w+ ){0,2}(?:reviewed|edited|checked|photos?|fotos?|joined|last post)\b")
_WEEKDAY = re.compile(r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:\w*day)?,? $")
_PARTS = re.compile(r" ?[|·•/\n] ?|, | [-–—] |^[-–—] ")
_SUFFIX = re.compile(r"(?:Jr|Sr|Inc|Ltd|LLC|Ph\.?D|[A-Z]{2,5}[-®A-Z]*|[A-Z]\.[A-Z]|M\.?Sc)\.?")


def declared_names(text: str) -> list[str]:
    """The names in a value that is declared to be the author."""
    if not text or ("/" in text and _ADDRESS.match(text)):
        return []
    if _PLAIN.fullmatch(text) and not _NOT_NAME.match(text):
        return [text[lead.end() :] if (lead := _LEAD.match(text)) else text]
    return _names(text[lead.end() :] if (lead := _LEAD.match(text)) else text, False)


@lru_cache(LINES_REMEMBERED)
def bare_names(line: str) -> list[str]:
    """The part of a line that has the shape of a person's name."""
    parts = _PARTS.split(line)
    return [each for each in parts if _PLAIN.fullmatch(each) and each.istitle() and _is_name(each)][:1]


def _is_name(text: str) -> bool:
    return not _NOT_NAME.search(text) and not _ROLE.search(text)


@lru_cache(LINES_REMEMBERED)
def marked_names(text: str) -> list[str]:
    """The names in an element whose markup says that it holds the author."""
    if _OTHER_PART.match(text):
        return []
    lead = _LEAD.match(text) or _BYLINE.search(text)
    return _names(text[lead.end() :].lstrip() if lead else text, True)


@lru_cache(LINES_REMEMBERED)
def byline_names(line: str, is_dated: bool) -> list[str]:
    """The names in any line, if its words say that they are the authors'."""
    lead = _BYLINE.search(line)
    names = _names(line[lead.end() :].lstrip(), True) if lead and not _OTHER_PART.match(line) else []
    return names if names and (is_dated or not names[0][0].islower()) else []


def _names(text: str, is_shown: bool) -> list[str]:
    if tail := _TAIL.search(text, 1):
        text = text[: tail.start()]
    names: list[str] = []
    for part in _BETWEEN.split(text):
        name = part.strip(" ,;-–—:|/")
        if names and _SUFFIX.fullmatch(name):
            names[-1] += f", {name}"
            continue
        words = name.split()
        if len(words) > MOST_WORDS or len(name) > LONGEST or _NOT_NAME.search(name):
            break
        is_sentence = is_shown and len(words) > 2 and 2 * sum(map(str.islower, words)) >= len(words)
        if is_sentence or (names and _ROLE.search(name)):
            break
        names.append(name)
    return names


def shown_authors(found: Clues, reader: DateReader) -> tuple[list[str], int]:
    """The names in the best byline, and its score."""
    best, names, chosen, last = 0, list[str](), (0, 0), 0
    for number in range(clues.FIXED, len(found.texts)):
        bits = found.marks[number]
        if not bits & _OF_AUTHOR or bits & (clues.STAMP | clues.OPENING | clues.FAR):
            continue
        is_marked = bits & (marks.AUTHOR | marks.PROFILE) or not bits & clues.LINE
        score = 1 + bool(bits & marks.BY) + bool(is_marked)
        if not bits & clues.LINE:
            score = 4 + bool(bits & (marks.NAME | marks.PROFILE | clues.LINKED))
            score = score if bits & (marks.AUTHOR | marks.PROFILE) else 2
        score += NEAR * (score > 1 and not bits & clues.OUTSIDE)
        score -= 6 * bool(bits & marks.CREDIT and not bits & marks.AUTHOR)
        is_peer = (bits, found.places[number]) == chosen and found.blocks[number] <= last + 1
        if score <= best and not (is_peer and not bits & (clues.LINE | marks.USER)):
            continue
        text, stop = found.texts[number], 0
        if bits & marks.NUMBERS and (stop := (date := reader.find(text))[2]):
            text = f"{_WEEKDAY.sub('', text[: date[1]]).rstrip()} | {text[stop:].lstrip()}".strip(" |")
        if is_marked:
            read = marked_names(text)
        else:
            read = byline_names(text, stop > 0) if bits & marks.BY else []
            is_near = (
                not read and not bits & clues.OUTSIDE and (stop or _is_beside_date(found, number, reader))
            )
            if is_near or (not read and bits & clues.PLACED):
                read, score = bare_names(text), 1
        if read and (is_peer or score > best):
            names, last = names + read if is_peer else read, found.blocks[number]
            best, chosen = score, (bits, found.places[number])
    return names, best


def _is_beside_date(found: Clues, number: int, reader: DateReader) -> bool:
    if not found.marks[number] & clues.NAME_LIKE or found.marks[number] & clues.LINKED:
        return False
    return any(
        found.marks[other] & marks.NUMBERS
        and abs(found.blocks[other] - found.blocks[number]) <= 2
        and len(found.texts[other]) < LONGEST
        and reader.find(found.texts[other])[2]
        for other in range(max(number - 3, clues.FIXED), min(number + 4, len(found.texts)))
    )
