"""What an element's attributes say of its appearance. Well-known classes stand in for style sheets."""

from itertools import product

import numpy as np

from pagekin.engine.document.nodes import (
    CODE_BLOCK,
    FORMULA,
    KEEPS_LINES,
    LOWERED,
    OWN_LINE,
    RAISED,
    STRUCK,
    Record,
)
from pagekin.engine.document.parsing import skip_spaces
from pagekin.engine.document.tags import OTHER, keys_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, bounded_seeker, byte_at, lower_word, word_at
from pagekin.engine.encoding.scanner.keys import key_of, name_key
from pagekin.engine.encoding.scanner.tokenizer import SPACES, is_letter, seek_tag_name_end
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop, rare

# The low bits of a hint are a node's flags.
HIDDEN = 1 << 16  # Until a script shows it.
HIDDEN_BY_CLASS = 1 << 17  # Another class may show it on a wide screen.
SHOWN_WHEN_WIDE = 1 << 18
NEVER_REACHED = 1 << 19  # It is for phones or for screen readers, or it is a fallback.
REACHABLE = 1 << 20  # A reader opens it, as with a tab.
POP_UP = 1 << 21
GUTTER = 1 << 22  # It holds line numbers, if it holds only numbers and is in or beside code.
CODE_LINE = 1 << 23
PERMALINK = 1 << 24
TYPESET = 1 << 25  # A rendering of a formula, which may have its source in it or after it.
FORMULA_IMAGE = 1 << 26
MONOSPACE = 1 << 27
OPEN = 1 << 28
PADDED = 1 << 29  # On its right, as a line number is.

_WIDE = ("sm", "md", "lg", "xl")
_DISPLAYS = (
    "block",
    "flex",
    "grid",
    "inline",
    "inline-block",
    "inline-flex",
    "table",
    "table-cell",
    "contents",
)


def _each(pattern: str, *choices: tuple[str, ...]) -> str:
    return " ".join(pattern.format(*choice) for choice in product(*choices))


# These are classes, but for `<name`, which is a tag, and `=value`, which is a role.
_NAMES = {
    HIDDEN_BY_CLASS: "hidden hide d-none is-hidden u-hidden tw-hidden hidden-xs-up",
    SHOWN_WHEN_WIDE: f"""{_each("{0}:{1} {0}:!{1} d-{0}-{1} {0}:tw-{1} {0}:d-{1}", _WIDE, _DISPLAYS)}
        show active open""",
    NEVER_REACHED: f"""{_each("{0}:hidden {0}:tw-hidden d-{0}-none hidden-{0}-up", _WIDE)} hidden-lg
        visible-xs visible-xs-block visible-xs-inline visible-phone show-for-small-only hide-for-medium
        {_each("{0}-only only-{0} show-on-{0}-only", ("mobile", "phone", "print"))} visible-print
        {_each("hide{0}desktop hidden{0}desktop desktop{0}hidden desktop{0}hide", ("-", "_", "-on-", "--"))}
        elementor-hidden-desktop vc_hidden-lg uk-hidden@m large-up-hide hide-for-large is-hidden-desktop
        sr-only sr-only-focusable visually-hidden visually-hidden-focusable visuallyhidden u-visually-hidden
        screen-reader-text screen-reader-only screenreader-only screenreader show-for-sr is-sr-only
        element-invisible assistive-text a-offscreen ui-helper-hidden-accessible govuk-visually-hidden
        usa-sr-only mw-editsection <progress <meter <rtc""",
    REACHABLE: "=tabpanel =region",
    POP_UP: "modal popup tooltip lightbox =dialog =alertdialog =tooltip =alert =menu",
    GUTTER: """gutter gl ln lnt lineno linenos linenodiv linenum linenumber line-number line-numbers line-num
        line_numbers line-numbers-rows line-numbers-wrapper rouge-gutter hljs-ln-numbers hljs-ln-n blob-num
        codemirror-gutter-wrapper codemirror-linenumber codemirror-gutters cm-gutters crayon-nums
        urvanov-syntax-highlighter-nums react-syntax-highlighter-line-number code-line-number select-none
        code-snippet__line-index pre-numbering""",
    CODE_LINE: "line code-line token-line ec-line cm-line codemirror-line highlight-line code-snippet_outer",
    CODE_BLOCK: """syntaxhighlighter codemirror-code cm-content crayon-pre urvanov-syntax-highlighter-pre
        js-file-line-container view-lines enlighter-raw""",
    PERMALINK: "headerlink anchor header-anchor heading-anchor anchor-link anchorjs-link hash-link permalink",
    FORMULA: "mwe-math-element <mjx-container",
    TYPESET: """katex mathjax mathjax_preview mathjax_display mathjax_svg mathjax_svg_display mathjax_chtml
        mathjax_mathml mjx-chtml mjxc-display""",
    FORMULA_IMAGE: """latex tex math tex-img equation equation_image ql-img-inline-formula
        ql-img-displayed-equation mwe-math-fallback-image-inline mwe-math-fallback-image-display""",
    OWN_LINE: "d-block",
    RAISED: "cents price-cents price__cents superscript",
    LOWERED: "subscript",
    STRUCK: """line-through strikethrough text-decoration-line-through strike a-text-strike old-price
        price-old oldprice was-price price-was price--was price--compare compare-at-price
        price--old price__old price__was price__compare price-compare compare-price strike-through
        strikeout""",
}
_SALTS = {"<": 1, "=": 2}
_SLOT_MASK = 4095
# Each name's key and hints, in the first free slot from its own.
_TABLE = np.zeros((_SLOT_MASK + 1, 2), np.int64)
for _hint, _names in _NAMES.items():
    for _name in _names.split():
        _slot = _key = key_of(_name.lstrip("<=")) + _SALTS.get(_name[0], 0)
        while _TABLE[_slot & _SLOT_MASK, 1]:
            _slot += 1
        _TABLE[_slot & _SLOT_MASK] = _key, _hint

_CLASS, _STYLE, _ROLE, _HIDDEN, _OPEN, _POPOVER = keys_of("class style role hidden open popover")
_TEX, _LATEX, _EEIMG, _SHOW, _COLLAPSE = keys_of("data-tex data-latex eeimg x-show x-collapse")
_DISPLAY, _VISIBILITY, _WHITE_SPACE, _ALIGN = keys_of("display visibility white-space vertical-align")
_DECORATION, _DECORATION_LINE, _FONT = keys_of("text-decoration text-decoration-line font-family")
_SELECT, _WEBKIT_SELECT = keys_of("user-select -webkit-user-select")
_ANIMATION, _PADDING = keys_of("animation-name padding-right")
seek_space, _seek_colon, _seek_semicolon = bounded_seeker(SPACES), bounded_seeker(b":"), bounded_seeker(b";")
_CASE_BIT = 0x20


def words(text: str) -> Array:
    """Words of up to eight small letters, for `has_word`."""
    return np.frombuffer(b"".join(word.encode().ljust(8, b"\0") for word in text.split()), np.int64).copy()


_NONE, _BLOCK, _INVISIBLE, _SUPER, _SUB, _THROUGH, _UNTIL, _PRE = words(
    "none block hidden super sub line-thr until-fo pre"
)
_FIXED_FONTS = words("mono consolas courier menlo")


@rare
def has_word(page: Bytes, at: int, stop: int, wanted: Array) -> bool:
    """Whether a word of the text starts with one of those wanted. A capital starts a word, as in `myTab`."""
    before = ORIGIN
    while at < stop:
        byte = byte_at(page, at)
        if not is_letter(before) or before & ~byte & _CASE_BIT:
            found = lower_word(word_at(page, at, stop))
            for word in wanted:
                if _starts_with(found, word):
                    return True
        before, at = byte, at + 1
    return False


@inline
def _starts_with(found: int, word: int) -> bool:
    used = (word | word >> 1) >> 5 & 0x0101010101010101  # Each printable byte has one of these bits.
    return found & used * 0xFF == word


@inline
def _look_up(key: int) -> int:
    slot = key & _SLOT_MASK
    while _TABLE[slot, 1] and _TABLE[slot, 0] != key:
        slot = slot + 1 & _SLOT_MASK
    return int(_TABLE[slot, 1])


@loop
def _style_hints(page: Bytes, at: int, stop: int) -> int:
    hints = ORIGIN
    while at < stop:
        name, end = skip_spaces(page, at), _seek_semicolon(page, at, stop)
        colon, at = _seek_colon(page, at, end), end + 1
        if colon == end:
            continue
        key, start = name_key(page, name, seek_space(page, name, colon)), skip_spaces(page, colon + 1)
        value = lower_word(word_at(page, start, end))
        if key == _DISPLAY:
            hints &= ~(HIDDEN | OWN_LINE)
            hints |= HIDDEN if _starts_with(value, _NONE) else SHOWN_WHEN_WIDE
            hints |= OWN_LINE * _starts_with(value, _BLOCK)
        elif key == _VISIBILITY:
            hints |= HIDDEN * _starts_with(value, _INVISIBLE)
        elif (key == _ANIMATION) | (key == _PADDING):
            hints |= REACHABLE if key == _ANIMATION else PADDED
        elif key == _WHITE_SPACE:
            hints |= KEEPS_LINES * _starts_with(value, _PRE)
        elif key == _ALIGN:
            hints |= RAISED * _starts_with(value, _SUPER) | LOWERED * _starts_with(value, _SUB)
        elif (key == _DECORATION) | (key == _DECORATION_LINE):
            hints |= STRUCK * (value == _THROUGH)
        elif (key == _SELECT) | (key == _WEBKIT_SELECT):
            hints |= GUTTER * _starts_with(value, _NONE)
        elif key == _FONT:
            hints |= MONOSPACE * has_word(page, start, end, _FIXED_FONTS)
    return hints


@inline
def hints_of(page: Bytes, node: Record, attributes: Array) -> int:
    hints = ORIGIN
    if node["tag"] == OTHER:
        hints = _look_up(name_key(page, node["start"] + ORIGIN, seek_tag_name_end(page, node["start"])) + 1)
    for place in range(node["attributes"], node["attributes_stop"]):
        attribute = attributes[place]
        key, at, stop = attribute["key"], attribute["start"] + ORIGIN, attribute["stop"] + ORIGIN
        if (key == _CLASS) | (key == _ROLE):
            while at < stop:
                end = seek_space(page, at, stop)
                hints |= _look_up(name_key(page, at, end) + 2 * (key == _ROLE))
                at = end + 1
        elif key == _STYLE:
            hints |= _style_hints(page, at, stop)
        elif key == _HIDDEN:
            hints |= HIDDEN * (lower_word(word_at(page, at, stop)) != _UNTIL)
        elif key == _OPEN:
            hints |= OPEN
        elif key == _POPOVER:
            hints |= HIDDEN | POP_UP
        elif (key == _SHOW) | (key == _COLLAPSE):
            hints |= REACHABLE
        elif key == _EEIMG:
            hints |= FORMULA_IMAGE
        elif ((key == _TEX) | (key == _LATEX)) and at < stop:
            hints |= FORMULA
    if hints & (HIDDEN_BY_CLASS | SHOWN_WHEN_WIDE) == HIDDEN_BY_CLASS:
        hints |= HIDDEN
    return hints
