"""What the attributes of links, images, frames and scripts say.

`tag` is the page from the end of a start tag's name, as reads far from an array's end are the quick ones.
"""

from typing import cast

import numpy as np

from pagekin.engine.encoding.pagetovec.nodes import FAILS, HAS_LINK_AWAY, LEADS_AWAY, NO_ADDRESS
from pagekin.engine.encoding.pagetovec.text import contains, has_at, stripped, word
from pagekin.engine.encoding.scanner.intrinsics import byte_at, one_of, seeker
from pagekin.engine.encoding.scanner.keys import key_of, name_key, text_key
from pagekin.engine.encoding.scanner.references import ZERO, decode, is_digit
from pagekin.engine.encoding.scanner.tokenizer import SPACES, is_space, next_attribute
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import inline, loop

LONGEST_ADDRESS = 256
SMALLEST_SIDE = 180


def key(name: str) -> int:
    """A NumPy integer, as Numba compiles a step anew for each literal."""
    return cast(int, np.int64(key_of(name)))


_HREF, _SRC, _STYLE, _WIDTH, _HEIGHT = map(key, ("href", "src", "style", "width", "height"))
# Lazy loaders keep the real address in one of the last three.
_SOURCES = np.array([key(name) for name in ("src", "data-src", "data-original", "data-lazy-src")])
_FRAME_NAMES = np.array([key(name) for name in ("src", "data-src", "id", "class")])
_FORMATS = np.array([word(name) for name in (b"jpg", b"jpeg", b"png", b"webp", b"avif")])
_FRAME_WORDS = np.array([word(name) for name in b"player video audio embed youtube vimeo".split()])
_NOT_PAGES = np.array([word(start) for start in (b"#", b"javascri", b"mailto:", b"tel:")])
_PLAYER, _VIDEOJS, _DATA, _IMAGE, _PIXELS = map(word, (b"player", b"videojs", b"data:", b"image/", b"px"))
_WIDTH_WORD, _HEIGHT_WORD = word(b"width"), word(b"height")
_IN_ATTRIBUTE = cast(bool, np.True_)
_DOT, _PERCENT = b".%"
_seek_query, _seek_fragment, _seek_call, _seek_colon = seeker(b"?#"), seeker(b"#"), seeker(b"("), seeker(b":")
_opens_property = one_of(SPACES + b";")


@loop
def value_of(tag: Bytes, wanted: int) -> slice:
    """Where the first value of that name is. It starts at 0 if there is none."""
    at = 0
    while True:
        name, name_stop, start, stop, at = next_attribute(tag, at)
        if name == name_stop:
            return slice(0, 0)
        if name_key(tag, name, name_stop) == wanted:
            return slice(start, stop)


@loop
def read_link(tag: Bytes, scratch: Bytes) -> tuple[int, int]:
    """A link's flags, and a hash of the page that it leads to."""
    place = value_of(tag, _HREF)
    if not place.start:
        return FAILS | NO_ADDRESS, 0
    address = tag[place]
    flags = LEADS_AWAY | HAS_LINK_AWAY if len(address) else 0
    for opening in range(len(_NOT_PAGES)):
        if has_at(address, 0, _NOT_PAGES[opening]):
            flags = 0
    if len(address) > LONGEST_ADDRESS:
        characters = 0
        for at in range(decode(tag, place.start, place.stop, _IN_ATTRIBUTE, scratch)):
            characters += scratch[at] & 0xC0 != 0x80
        flags |= FAILS if characters > LONGEST_ADDRESS else 0
    return flags, text_key(address, 0, _seek_fragment(address, 0))


@loop
def is_photo(tag: Bytes) -> bool:
    """Whether an image is a JPEG, PNG, WebP or AVIF with no small side."""
    for name in range(len(_SOURCES)):
        source = tag[value_of(tag, _SOURCES[name])]
        if len(source) and _names_photo(source[stripped(source)]):
            small = _is_small(tag[value_of(tag, _WIDTH)], False) or _is_small(
                tag[value_of(tag, _HEIGHT)], False
            )
            return not small and not _is_styled_small(tag[value_of(tag, _STYLE)])
    return False


@inline
def _names_photo(source: Bytes) -> bool:
    inline_data = has_at(source, 0, _DATA) and has_at(source[5:], 0, _IMAGE)
    stop = len(source) if inline_data else _seek_query(source, 0)
    for number in range(len(_FORMATS)):
        size = 4 if _FORMATS[number] >> 24 else 3
        at = 11 if inline_data else stop - size
        if has_at(source, at, _FORMATS[number]) and (inline_data or byte_at(source, at - 1) == _DOT):
            return True
    return False


@loop
def _is_small(side: Bytes, needs_unit: bool) -> bool:
    """Whether `side` opens with a number of pixels that is under the least."""
    at = pixels = 0
    while is_space(byte_at(side, at)):
        at += 1
    if not is_digit(byte_at(side, at)):
        return False
    while is_digit(byte_at(side, at)):
        pixels = min(10 * pixels + byte_at(side, at) - ZERO, SMALLEST_SIDE)
        at += 1
    while is_digit(byte_at(side, at)) or byte_at(side, at) == _DOT:
        at += 1
    return pixels < SMALLEST_SIDE and (
        has_at(side, at, _PIXELS) if needs_unit else byte_at(side, at) != _PERCENT
    )


@inline
def _is_styled_small(style: Bytes) -> bool:
    colon = _seek_colon(style, 0)
    while colon < len(style):
        stop = colon
        while is_space(byte_at(style, stop - 1)):
            stop -= 1
        size = (
            5 if has_at(style, stop - 5, _WIDTH_WORD) else 6 if has_at(style, stop - 6, _HEIGHT_WORD) else 0
        )
        is_side = size > 0 and (stop == size or _opens_property(byte_at(style, stop - size - 1)) != 0)
        if is_side and _is_small(style[colon + 1 :], is_side):
            return True
        colon = _seek_colon(style, colon + 1)
    return False


@loop
def is_player_frame(tag: Bytes) -> bool:
    for name in range(len(_FRAME_NAMES)):
        value = tag[value_of(tag, _FRAME_NAMES[name])]
        for number in range(len(_FRAME_WORDS)):
            if contains(value, _FRAME_WORDS[number]):
                return True
    return False


@loop
def is_player_script(tag: Bytes, code: Bytes) -> bool:
    """Whether it loads a player, or calls `videojs` or a function whose name ends in `player`."""
    call = _seek_call(code, 0)
    while call < len(code):
        if has_at(code, call - 6, _PLAYER) or has_at(code, call - 7, _VIDEOJS):
            return True
        call = _seek_call(code, call + 1)
    return contains(tag[value_of(tag, _SRC)], _PLAYER)
