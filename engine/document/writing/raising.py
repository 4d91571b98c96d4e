"""How raised and lowered text is spelled without tags: `2^48`, `leaks[1]`, `$19.99`, `x_i`."""

import numpy as np

from pagekin.engine.document.characters import next_character, read_utf8
from pagekin.engine.document.nodes import CODE_BLOCK, FORMULA, LOWERED, OWN_LINE, UNSEEN, Record
from pagekin.engine.document.tags import BREAKS, TAG, TEXT, TRAITS
from pagekin.engine.document.writing.stream import byte_before
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, word_of
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, rare

AS_IT_IS, APART, QUOTED, NOTE, CENTS, POWER, LONG_POWER, INDEX, LONG_INDEX = range(9)
# For each spelling, the signs before and after the text.
SIGNS = np.array(
    [
        [word_of(side) for side in signs.split(b"x")]
        for signs in (b"x", b"x", b'"x"', b"[x]", b".x", b"^x", b"^(x)", b"_x", b"_(x)")
    ]
)
MOST_NODES, MOST_CHARACTERS = 16, 24  # Anything longer is small print.
SHORTEST_WORD = 4  # Letters before a note mark. Units and variables, such as `km`, have fewer.

_DIGIT, _SMALL, _CAPITAL, _POINT, _MINUS, _MONEY, _SLASH, _BRACKET, _CLOSING, _BLANK, _OTHER = (
    1 << np.arange(11)
).tolist()
_LETTER, _LAST = _SMALL | _CAPITAL, 0x2300
_KINDS = np.full(_LAST + 1, _OTHER, np.int16)
_KINDS[0xC0:0x2000] = _KINDS[ord("a") : ord("z") + 1] = _SMALL
_KINDS[ord("A") : ord("Z") + 1] = _CAPITAL
_KINDS[: ord(" ") + 1] = _BLANK
for _kind, _members in {
    _DIGIT: "0123456789",
    _POINT: ".,",
    _MINUS: "-−–",
    _MONEY: "$¢£¥€₹₽₩₺₪",
    _SLASH: "/⁄",
    _BRACKET: "[",
    _CLOSING: ")]|",
    _BLANK: "\xa0\u2009\u200a\u200b\u202f",
}.items():
    _KINDS[[*map(ord, _members)]] = _kind
_ORDINALS = "st nd rd th e er re ère ème eme o"
_ENDINGS = np.array([word_of(each.encode("latin-1")[::-1]) for each in _ORDINALS.split()])
_TRADE_MARK, _CASE_BIT = word_of(b"mt"), 0x20
_A, _Q, _SUP = TAG["a"], TAG["q"], TAG["sup"]


@inline
def _kind_of(code: int) -> int:
    return int(_KINDS[min(code, _LAST)])


@rare
def _kinds_after(page: Bytes, nodes: Array, node: int) -> tuple[int, int]:
    """Those of the first two characters of the text at or just after a node."""
    for near in range(node, min(node + 2, len(nodes))):
        if nodes[near]["tag"] == TEXT:
            code, at = next_character(page, nodes[near]["start"] + ORIGIN)
            return _kind_of(code), _kind_of(max(next_character(page, at)[0], 0))
    return _BLANK, _BLANK


@rare
def _run_before(flow: Record, out: Bytes, kinds: int) -> tuple[int, int]:
    """How many bytes at the end of the stream have these kinds, and the kind of the character before them."""
    count = ORIGIN
    while count < MOST_CHARACTERS and _kind_of(max(byte_before(flow, out, count), 0)) & kinds:
        count += 1
    back = count
    while back < count + 3 and byte_before(flow, out, back) & 0xC0 == 0x80:
        back += 1
    return count, _kind_of(max(read_utf8(out, flow["length"] - 1 - back)[0], 0))


@rare
def spelling_of(flow: Record, out: Bytes, page: Bytes, nodes: Array, node: int, is_spelled: bool) -> int:
    """For an element that is raised, lowered or a quotation."""
    end = nodes[node]["end"] + ORIGIN
    count = first = kinds = later = word = ORIGIN
    has_blocks = False
    is_linked = (nodes[nodes[node]["parent"]]["tag"] == _A) & (nodes[node]["parent"] == node - 1)
    for inner in range(node, min(end, node + MOST_NODES)):
        record, at = nodes[inner], nodes[inner]["start"] + ORIGIN
        is_linked |= record["tag"] == _A
        has_blocks |= (
            TRAITS[record["tag"]] & BREAKS | record["flags"] & (OWN_LINE | CODE_BLOCK | FORMULA) != 0
        )
        stop = record["stop"] * ((record["tag"] == TEXT) & (record["flags"] & UNSEEN == 0))
        while at < min(stop, record["start"] + 8 * MOST_CHARACTERS):
            code, at = next_character(page, at)
            kind = _kind_of(code)
            if kind != _BLANK:
                later |= kind * (count > 0)
                first, kinds, count = first if count else kind, kinds | kind, count + 1
                word = word << 8 | code & 0xFF | _CASE_BIT
    if nodes[node]["tag"] == _Q:
        return QUOTED * int((first & (_LETTER | _DIGIT) != 0) & (not has_blocks) & (end <= node + MOST_NODES))
    if not is_spelled:
        return AS_IT_IS
    if has_blocks | (end > node + MOST_NODES) | (count >= MOST_CHARACTERS):
        return APART
    _, before = _run_before(flow, out, 0)
    before = _BLANK if flow["space"] | flow["gap"] | flow["has_break"] else before
    after, after_next = _kinds_after(page, nodes, end)
    is_long = later & ~(_DIGIT | _LETTER | _POINT) != 0
    if not kinds & (_DIGIT | _LETTER):
        return AS_IT_IS
    if nodes[node]["flags"] & LOWERED:
        is_plain = (kinds == _DIGIT) & (before != _DIGIT) | (before & (_BLANK | _SLASH) != 0)
        return APART if is_plain else INDEX + int(is_long)
    is_ending = (word == _TRADE_MARK) | (first & (_BRACKET | _MONEY | _POINT) != 0) | (before == _MONEY)
    for ending in _ENDINGS:
        is_ending |= (word == ending) & (before == _DIGIT) & (not is_linked)
    if is_ending:
        return AS_IT_IS
    if is_linked:
        return NOTE
    digits, unit = _run_before(flow, out, _DIGIT | _POINT | _BLANK)
    is_price = (unit | after | after_next * (after == _BLANK) | later) & _MONEY != 0
    is_price |= nodes[node]["tag"] != _SUP
    if (
        is_price
        & (kinds & ~_MONEY == _DIGIT)
        & (count - (kinds != _DIGIT) == 2)
        & (digits > 0)
        & (before != _BLANK)
    ):
        return CENTS if before == _DIGIT else AS_IT_IS
    if (after == _SLASH) & (kinds == _DIGIT) & (nodes[min(end + 1, len(nodes) - 1)]["flags"] & LOWERED != 0):
        return APART
    is_isotope = (before == _BLANK) & (after == _CAPITAL) & (after_next != _SMALL)
    is_after_word = (before & (_LETTER | _DIGIT | _CLOSING) == 0) | (
        _run_before(flow, out, _LETTER)[0] >= SHORTEST_WORD
    )
    if is_after_word & (first == _DIGIT) & (kinds & ~(_DIGIT | _POINT | _MINUS) == 0) & (not is_isotope):
        return NOTE
    return POWER + int(is_long)
