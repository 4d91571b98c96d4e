"""What an element's classes and other attributes say that it holds."""

import numpy as np

from pagekin.engine.document.nodes import Record, attribute_of
from pagekin.engine.document.tags import KEYS, TAG, keys_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.keys import pair_key
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop

AUTHOR, NAME, DATE, PUBLISHED, UPDATED, TITLE, ASIDE, CREDIT, PROFILE, USER = (1 << bit for bit in range(10))
# A line has a word such as "by", the numbers of a date, or a word such as "ago".
BY, NUMBERS, AGO, SIGNATURE, QUOTE, COMMENT = (1 << bit for bit in range(10, 16))
# Each is found within any word, and has four to eight letters.
_STEMS = {
    AUTHOR: "author autor auteur byline by-line writer creator ntributo reporter verfass redakt firma yazar",
    NAME: "name",
    DATE: "date datum time fecha",
    PUBLISHED: "publi posted created pubdate",
    UPDATED: "update modif edited lastmod aktualis",
    TITLE: "title headline titel titre titulo subject",
    ASIDE: "comment related sidebar teaser recommen popular",
    CREDIT: "credit caption copyrig photo",
    SIGNATURE: "signat postsig",
    QUOTE: "quote",
    COMMENT: "comment kommenta",
    USER: "user member poster nick profil",
}
_LINK_STEMS = {
    PROFILE: "/author/ /authors /autor/ autoren/ /auteur /by/ /staff/ /writer urnalist /redak author="
}
_LINK_STEMS[USER] = "/user member profil /people/ uid= uid- showuser /home/u"
_LINE_STEMS = {  # A `~` stands for a space.
    BY: """~by~ ~by: ~von~ ~von: ~par~ ~por~ ~door~ ~av~ ~af~ przez oleh ~di~ ~от~ text: tekst: texte autor
        author auteur writer verfass redakt yazar penulis szerz втор екст 作者 撰文 著者 筆者 文/ 기자""",
    AGO: """~ago vor~ hace~ il~y~a há~ trás geleden ~lalu önce sedan siden ~temu азад ому ~전 today terday
        heute gestern aujourd 天前 时前 時前 钟前 月前 年前 日前 分前 周前 前天 昨天 今天""",
}
_SHIFT, _FACTOR, _SLOTS = 52, 0x2545F4914F6CDD1D, 4096
_CLASS, _ID, _ITEMPROP, _REL, _HREF, _PROPERTY, _TEST_ID = keys_of(
    "class id itemprop rel href property data-testid"
)
_TIME = TAG["time"]
_IN_CLASS = np.array([bytes([byte]).isalpha() or byte in b"-_" for byte in range(256)])
_ZERO, _NINE, _HASH, _APOSTROPHE, _COLON, _SLASH, _DASH, _DOT = b"09#':/-."
PLACE_BITS = 48  # JSON holds such a number exactly.


def stem_table(*kinds: dict[int, str]) -> tuple[Array, Array]:
    """Rows of a stem, a mask and a mark; and each row's number, in the next free slot from its hash.

    Each kind has sixteen bits of the marks.
    """
    rows, slots = [(0, 0, 0)], np.zeros(_SLOTS + 16, np.uint8)
    for kind, stems in enumerate(kinds):
        for mark, words in stems.items():
            for word in words.split():
                letters = bytes(byte | 0x20 for byte in word.replace("~", " ").encode())
                stem, mask = int.from_bytes(letters, "big"), (1 << min(8 * len(letters), 63)) - 1
                slot = (stem & 0xFFFFFFFF) * _FACTOR >> _SHIFT & _SLOTS - 1
                slots[slot + np.argmin(slots[slot:] != 0)] = len(rows)
                rows.append((stem & mask, mask, mark << 16 * kind))
    return np.array(rows, np.int64), slots


_ROWS, _SLOT_ROWS = stem_table(_STEMS, _LINK_STEMS, _LINE_STEMS)


@inline
def stems_in(page: Bytes, start: int, stop: int, rows: Array, slots: Bytes) -> int:
    """The marks of the stems of a `stem_table` that a text has."""
    marks, recent = 0, 0x20
    for at in range(start, stop):
        recent = recent << 8 | byte_at(page, at) | 0x20
        slot = (recent & 0xFFFFFFFF) * _FACTOR >> _SHIFT & _SLOTS - 1
        while slots[slot] > 0:
            row = slots[slot]
            marks |= rows[row, 2] if recent & rows[row, 1] == rows[row, 0] else 0
            slot += 1
    return marks


@loop
def _marks_in(page: Bytes, start: int, stop: int) -> int:
    return stems_in(page, start, stop, _ROWS, _SLOT_ROWS)


@loop
def numbers_in(text: Bytes, start: int, stop: int) -> tuple[int, bool, bool]:
    """How many numbers a text has, whether they may be a date with its year, and whether a time of day."""
    numbers = digits = value = 0
    has_year = is_chained = is_timed = False
    for at in range(start, stop + 1):
        byte = byte_at(text, at) if at < stop else 0
        if _ZERO <= byte <= _NINE:
            digits, value = digits + 1, value * 10 + byte - _ZERO
        elif digits:
            before = byte_at(text, at - digits - 1)
            if before != _HASH:  # As in `&#8211;`.
                numbers += 1
                has_year |= digits == 4 and (1900 <= value < 2100 or 2540 <= value < 2600)
                has_year |= digits == 2 and (
                    before == _APOSTROPHE or (before == _DASH and byte_at(text, at - 4) > _COLON)
                )
                is_timed |= digits == 2 and before == _COLON and _ZERO <= byte_at(text, at - 4) <= _NINE
                # One digit between dots is a version, such as 1.0.0, unless a year follows.
                is_chained |= digits <= 2 and byte == before and before in (_SLASH, _DASH)
                is_chained |= digits == 2 and byte == before == _DOT
            digits = value = 0
    return numbers, numbers > 1 and (has_year or is_chained), is_timed


@inline
def marks_of_line(text: Bytes, start: int, stop: int) -> int:
    return _marks_in(text, start, stop) >> 32


@loop
def marks_of(page: Bytes, node: Record, attributes: Array) -> int:
    marks = DATE if node["tag"] == _TIME else 0
    for place in range(node["attributes"], node["attributes_stop"]):
        key, start, stop = (
            attributes[place]["key"],
            attributes[place]["start"] + ORIGIN,
            attributes[place]["stop"] + ORIGIN,
        )
        is_name = (key == _CLASS) | (key == _ID) | (key == _ITEMPROP) | (key == _REL) | (key == _PROPERTY)
        if is_name or key == _TEST_ID:
            marks |= _marks_in(page, start, min(stop, start + 200)) & 0xFFFF
        elif key == _HREF:
            marks |= _marks_in(page, start, min(stop, start + 100)) >> 16 & 0xFFFF
    return marks


@inline
def kind_of(page: Bytes, node: Record, attributes: Array) -> int:
    """A hash of an element's tag and its first class, up to any digit."""
    at, stop = attribute_of(node, attributes, _CLASS)
    kind = KEYS[node["tag"]] + ORIGIN
    while at < stop and _IN_CLASS[page[at]]:
        kind, at = kind * 31 + page[at], at + 1
    return int(kind)


@loop
def place_of(page: Bytes, nodes: Array, attributes: Array, node: int) -> int:
    """A hash of the kinds of an element and the two around it. Saved templates hold it."""
    place = ORIGIN
    for _ in range(3):
        place = pair_key(place, kind_of(page, nodes[node], attributes))
        node = max(nodes[node]["parent"] + ORIGIN, ORIGIN)
    return place & (1 << PLACE_BITS) - 1
