"""Tells markup that others add to a page: archives' banners, consent and chat widgets, extensions' elements.

An element is judged as it opens, by its own tag and by a look at what it holds. docs/layout.md has the rules.
"""

import numpy as np

from pagekin.engine.encoding.scanner.elements import KIND, NAMES, OTHER, kind_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at, lower_word, word_at, word_of
from pagekin.engine.encoding.scanner.references import is_digit
from pagekin.engine.encoding.scanner.tokenizer import is_letter, next_attribute, seek_space
from pagekin.engine.encoding.scanner.walking import END_TAG, NO_TAG, find_text, next_tag
from pagekin.engine.encoding.scanner.words import FURNITURE, SERVICE, TOPIC, VENDOR, meaning_of_words
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import loop

# What a start tag says of its element.
DIALOG, NAMED, SUSPECT, HAS_ID = (1 << bit for bit in range(4))
# What an element holds, outside any dialog in it.
CONTENT, HEADING, MENU, FORM, MEDIA, CONTROL, LINK, TEXT, A_DIALOG = (1 << bit for bit in range(9))
_HOLDINGS = np.zeros(len(NAMES), np.int64)
for _holding, _names in {
    CONTENT: "article main",
    HEADING: "h1",
    MENU: "footer header nav",
    FORM: "form",
    MEDIA: "img pre table video",
    CONTROL: "button iframe",
    LINK: "a",
}.items():
    _HOLDINGS[[KIND[name] for name in _names.split()]] = _holding

# The elements in which added markup comes. OTHER stands for custom elements.
CARRIES = np.isin(NAMES, (NAMES[OTHER], "aside", "button", "dialog", "div", "iframe", "section", "span"))

MOST_LINKS, TOPMOST_DIGITS = 2, 5  # In a widget that has no other sign; in the z-index of an overlay.
_DIALOG = KIND["dialog"]
_ID, _CLASS, _ROLE, _STYLE, _ARIA = map(word_of, (b"id", b"class", b"role", b"style", b"aria-mod"))
_DIALOG_ROLE, _ALERT_ROLE, _TRUE = map(word_of, (b"dialog", b"alertdia", b"true"))
# As plain numbers, each would compile its own `find_text`.
_POSITION, _FIXED, _Z_INDEX = np.array([word_of(word) for word in (b"position", b"fixed", b"z-index")])


@loop
def _floats_above(page: Bytes, start: int, stop: int) -> bool:
    """Whether an inline style fixes its element to the window, or lifts it over all else."""
    at = find_text(page, start, stop, _POSITION) + 8
    if find_text(page, at, min(at + 8, stop), _FIXED) < min(at + 8, stop):
        return True
    at, digits = find_text(page, start, stop, _Z_INDEX) + 7, 0
    while at < stop and not is_letter(byte_at(page, at)):
        digits += is_digit(byte_at(page, at))
        at += 1
    return digits >= TOPMOST_DIGITS


@loop
def _signs_of(page: Bytes, at: int, kind: int) -> int:
    """What a start tag says, read from the end of its name."""
    signs, meanings = DIALOG if kind == _DIALOG else 0, 0
    while True:
        name, name_stop, start, stop, at = next_attribute(page, at)
        if name == name_stop:
            break
        attribute, value = lower_word(word_at(page, name, name_stop)), lower_word(word_at(page, start, stop))
        if attribute == _ID or attribute == _CLASS:  # noqa: SIM109
            said = meaning_of_words(page, start, seek_space(page, start, stop))
            meanings |= said & SERVICE
            signs |= NAMED if said & VENDOR or (said & (SERVICE | TOPIC) and said & FURNITURE) else 0
            signs |= HAS_ID if attribute == _ID and stop > start else 0
        elif attribute == _ROLE:
            signs |= DIALOG if value == _DIALOG_ROLE or value == _ALERT_ROLE else 0  # noqa: SIM109
        elif attribute == _ARIA:
            signs |= DIALOG if value == _TRUE else 0
        elif attribute == _STYLE:
            signs |= SUSPECT if _floats_above(page, start, stop) else 0
    return signs | (SUSPECT if meanings else 0)


@loop
def _survey(page: Bytes, at: int, key: int, decisive: int, most_links: int) -> tuple[int, int]:
    """What the element holds whose content starts at `at`, and where the look ended.

    It holds `CONTENT` if it is never closed, or has too many links. The look ends at anything `decisive`.
    """
    held = links = dialog_key = open_dialogs = 0
    still_open = 1
    while not held & decisive:
        role, inner, name_stop, at, letters = next_tag(page, at)
        held |= TEXT if letters and not open_dialogs else 0
        if role == NO_TAG:
            return held | CONTENT, at
        step = -1 if role == END_TAG else 1
        still_open += step if inner == key else 0
        if not still_open:
            break
        kind = kind_of(inner)
        if open_dialogs:
            open_dialogs += step if inner == dialog_key else 0
        elif role != END_TAG:
            held |= _HOLDINGS[kind]
            links += _HOLDINGS[kind] == LINK
            held |= CONTENT if links > most_links else 0
            if CARRIES[kind] and not held & (TEXT | LINK) and _signs_of(page, name_stop, kind) & DIALOG:
                held, dialog_key, open_dialogs = held | A_DIALOG, inner, 1
    return held, at


@loop
def judge_addition(
    page: Bytes, name_stop: int, content: int, key: int, kind: int, on_top: bool, after_end: bool
) -> tuple[bool, int]:
    """Whether an element is added markup, and how many bytes were looked at.

    `content` is where its start tag ends, `on_top` says that its parent is the body, and `after_end` that the
    page has had its main part or its footer.
    """
    signs = _signs_of(page, name_stop, kind)
    if signs & (DIALOG | NAMED):
        held, end = _survey(page, content, key, ORIGIN + CONTENT, len(page))
        return not held & CONTENT and held & (HEADING | FORM) != HEADING | FORM, end - content
    if not on_top:
        return False, 0
    decisive, most_links = CONTENT | HEADING | MENU, len(page)
    loose = after_end and (signs & HAS_ID != 0 or kind == OTHER or _HOLDINGS[kind] == CONTROL)
    if not signs & SUSPECT:
        decisive, most_links = decisive | (FORM if loose else FORM | TEXT), MOST_LINKS if loose else 0
    held, end = _survey(page, content, key, decisive, most_links)
    held |= _HOLDINGS[kind]
    wraps_dialog = held & (A_DIALOG | TEXT | LINK) == A_DIALOG
    is_widget = loose and (held & CONTROL != 0 or not held & (TEXT | LINK | MEDIA))
    return not held & decisive and (signs & SUSPECT != 0 or wraps_dialog or is_widget), end - content
