"""The names of elements and attributes, and what each element means for the text that a reader sees."""

from typing import cast

import numpy as np

from pagekin.engine.encoding.scanner import elements
from pagekin.engine.encoding.scanner.keys import SLOT_MASK, key_of, one_probe_table
from pagekin.kernels.compiling import inline

HEAD_PART = 1 << 0  # Does not start the body.
NEVER_SHOWN = 1 << 1  # What it holds is not shown as text.
LINE = 1 << 2  # Starts and ends a line.
PARAGRAPH = 1 << 3  # Has a blank line on each side.
CELL = 1 << 4
HEADING = 1 << 5
LIST = 1 << 6
VERBATIM = 1 << 7  # Its white space counts.
CODE = 1 << 8
EMPHASIS = 1 << 9
LEAVES_FOREIGN = 1 << 10  # Ends a drawing or a formula that was left open.
HOLDS_HTML = 1 << 11  # Within a drawing or a formula, it may hold ordinary elements.
BREAKS = LINE | PARAGRAPH | CELL

_HEADINGS = "h1 h2 h3 h4 h5 h6"
_TRAITS = {
    HEAD_PART: "base basefont bgsound link meta noframes noscript script style template title",
    NEVER_SHOWN: """audio canvas datalist head iframe noembed noframes object rp rt script select style svg
        template textarea title video""",
    LINE: "body br caption center dd div dt figcaption html legend li option summary tr",
    PARAGRAPH: f"""address article aside blockquote details dialog dir dl fieldset figure footer form header
        hgroup hr listing main menu nav ol p plaintext pre search section table ul xmp {_HEADINGS}""",
    CELL: "td th",
    HEADING: _HEADINGS,
    LIST: "dir menu ol ul",
    VERBATIM: "listing plaintext pre xmp",
    CODE: "code kbd samp tt",
    EMPHASIS: "b em i strong",
    LEAVES_FOREIGN: f"""b big blockquote br center code dd div dl dt em embed hr i img li listing menu meta
        nobr ol p pre ruby s small span strike strong sub sup table tt u ul var {_HEADINGS}""",
    HOLDS_HTML: "annotation-xml desc foreignobject mi mn mo ms mtext",
    0: "annotation semantics",
}

TEXT, OTHER = 0, 1  # The tag of a run of text, and of every element not named here.
NAMES = ("", "?", *sorted({*" ".join(_TRAITS.values()).split(), *elements.NAMES[1:]}))
TAG = {name: tag for tag, name in enumerate(NAMES)}
TRAITS = np.zeros(len(NAMES), np.int64)
for _trait, _names in _TRAITS.items():
    TRAITS[[TAG[name] for name in _names.split()]] |= _trait
KINDS = np.array([elements.KIND.get(name, elements.OTHER) for name in NAMES])  # For the rules of nesting.

KEYS, _SLOTS, _SHIFT = one_probe_table(NAMES)


def keys_of(names: str) -> list[int]:
    """The keys of attributes' names, as constants for compiled code."""
    return [cast(int, np.int64(key_of(name))) for name in names.split()]


@inline
def tag_of(key: int) -> int:
    """The tag whose name has this `name_key`."""
    tag = int(_SLOTS[key >> _SHIFT & SLOT_MASK])
    return tag if KEYS[tag] == key else OTHER
