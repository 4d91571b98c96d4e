"""What each tag means for the shape of lxml's tree, and for the text that a reader sees."""

import numpy as np

from pagekin.engine.encoding.scanner.keys import SLOT_MASK, one_probe_table
from pagekin.kernels.compiling import inline

VOID = 1 << 0
HEAD_PART = 1 << 1  # Implies a head.
FRAME_PART = 1 << 2  # Implies no body.
UNSEEN = 1 << 3  # Its text is not shown as text.
LINE = 1 << 4  # Starts and ends a line.
PARAGRAPH = 1 << 5  # Has a blank line on each side.
CELL = 1 << 6
HEADING = 1 << 7
LIST = 1 << 8
VERBATIM = 1 << 9  # Its white space counts.
CONTROL = 1 << 10  # Its text is something to click.
TIME = 1 << 11
CODE = 1 << 12
TOP_HEADING = 1 << 13
LINK = 1 << 14  # No tag has it: an `a` needs an address.
BREAKS = LINE | PARAGRAPH | CELL

_HEADINGS = "h1 h2 h3 h4 h5 h6"
_TRAITS = {
    VOID: "area base basefont br col frame hr img input isindex link meta param",
    HEAD_PART: "base link meta script style title",
    FRAME_PART: "frame frameset noframes",
    UNSEEN: "datalist iframe noembed noframes rp script select style svg template textarea title",
    LINE: "body br caption center dd div dt figcaption html legend li option summary tr",
    PARAGRAPH: f"""address article aside blockquote details dialog dir dl fieldset figure footer form header
        hgroup hr listing main menu nav ol p plaintext pre section table ul xmp {_HEADINGS}""",
    CELL: "td th",
    HEADING: _HEADINGS,
    LIST: "dir menu ol ul",
    VERBATIM: "listing plaintext pre xmp",
    CONTROL: "button label nav",
    TOP_HEADING: "h1 h2",
    TIME: "time",
    0: "annotation math semantics",
    CODE: "code kbd samp tt",
}
# lxml builds its tree by libxml2's rules, which are older than a browser's. The innermost open element ends
# when one of these starts.
_ENDED_BY = {
    "a": "a fieldset table td th",
    "address": "dd dl dt form li ul",
    "b i": "center p td th",
    "big s small strike tt": "p",
    "caption": "col colgroup tbody tfoot thead tr",
    "colgroup": "colgroup tbody tfoot thead tr",
    "dd": "dt",
    "dir menu": "dd dl dt form ul",
    "dl": "form li",
    "dt": "dd dl",
    "font": "center td th",
    "form ol": "form",
    _HEADINGS: "fieldset form li p table",
    "head": f"""a abbr acronym address b bdo big blockquote body br center cite code dd dfn dir div dl dt em
        fieldset font form frameset hr i iframe img kbd li listing map menu ol p pre q s samp small span
        strike strong sub sup table tt u ul var xmp {_HEADINGS}""",
    "legend": "fieldset",
    "li": "li",
    "listing pre": "dd dl dt fieldset form li table ul",
    "option": "optgroup option",
    "p": f"""address blockquote body caption center col colgroup dd dir div dl dt fieldset form frameset head
        hr li listing menu ol p pre table tbody td tfoot th title tr ul xmp {_HEADINGS}""",
    "span": "td th",
    "tbody thead": "tbody tfoot",
    "td th": "tbody td tfoot th tr",
    "tfoot": "tbody",
    "tr": "tbody tfoot tr",
    "u": "p td th",
    "ul": "address form menu pre",
}
# An end tag is ignored if it would have to close an element of a later rank.
_RANKS = ("div", "td th", "tr", "tbody tfoot thead", "table", "head body", "html")

TEXT, OTHER = 0, 1  # The tag of a run of text, and of every element not named above.
_NAMED = " ".join([*_TRAITS.values(), *_ENDED_BY, *_ENDED_BY.values(), *_RANKS])
NAMES = ("", "?", *sorted(set(_NAMED.split())))
TAG = {name: tag for tag, name in enumerate(NAMES)}


def _tags(names: str) -> list[int]:
    return [TAG[name] for name in names.split()]


TRAITS, RANKS = np.zeros((2, len(NAMES)), np.int64)
ENDS = np.zeros((len(NAMES), len(NAMES)), np.bool_)  # By the open element, then the one that starts.
for _trait, _names in _TRAITS.items():
    TRAITS[_tags(_names)] |= _trait
for _rank, _names in enumerate(_RANKS, 1):
    RANKS[_tags(_names)] = _rank
for _names, _enders in _ENDED_BY.items():
    ENDS[np.ix_(_tags(_names), _tags(_enders))] = True

KEYS, _SLOTS, _SHIFT = one_probe_table(NAMES)


@inline
def tag_of(key: int) -> int:
    """The tag whose name has this `name_key`."""
    tag = int(_SLOTS[key >> _SHIFT & SLOT_MASK])
    return tag if KEYS[tag] == key else OTHER
