"""The elements that HTML treats specially. Each has a small number, its kind, and a set of traits."""

import numpy as np

from pagekin.engine.encoding.scanner.keys import SLOT_MASK, one_probe_table
from pagekin.kernels.compiling import inline

IMPLIED = 1 << 0  # Parsers supply it when the source does not.
RAW_TEXT = 1 << 1  # Holds text, never tags.
VOID = 1 << 2
BLOCK = 1 << 3  # Ends an open paragraph.
SPECIAL = 1 << 4  # The end tag of an inline element does not reach past it.
SCOPE = 1 << 5  # Only the tags of a table reach past it.
TABLE_PART = 1 << 6
HEADING = 1 << 7
ITEM = 1 << 8
ITEM_PASSES = 1 << 9  # Special, yet a new list item ends the last one through it.
FORMATTING = 1 << 10  # Its end tag counts even when misnested.
FOREIGN = 1 << 11  # Inside it, `/>` closes any element.
ENDS_OWN_KIND = 1 << 12

_HEADINGS = "h1 h2 h3 h4 h5 h6"
_TABLE_PARTS = "caption colgroup tbody td tfoot th thead tr"
_BLOCKS = f"""address article aside blockquote center dd details dialog dir div dl dt fieldset figcaption
    figure footer form header hgroup hr li listing main menu nav ol p plaintext pre search section summary
    table ul xmp {_HEADINGS}"""
_SCOPES = "applet caption marquee object table td template th"
_NAMES = {
    IMPLIED: "html head body",
    RAW_TEXT: "iframe noembed noframes plaintext script style textarea title xmp",
    VOID: """area base basefont bgsound br col embed frame hr img input keygen link meta param source
        track wbr""",
    BLOCK: _BLOCKS,
    SPECIAL: f"{_BLOCKS} {_SCOPES} {_TABLE_PARTS} button frameset noscript select",
    SCOPE: _SCOPES,
    TABLE_PART: _TABLE_PARTS,
    HEADING: _HEADINGS,
    ITEM: "dd dt li",
    ITEM_PASSES: "address div p",
    FORMATTING: "a b big code em font i nobr s small strike strong tt u",
    FOREIGN: "math svg",
    ENDS_OWN_KIND: "a button nobr optgroup option",
    0: "abbr audio cite del ins kbd label mark picture q samp span sub sup time var video",
}

OTHER = 0  # The kind of every element not named above.
NAMES = ("", *sorted({name for names in _NAMES.values() for name in names.split()}))
KIND = {name: kind for kind, name in enumerate(NAMES)}
TRAITS = np.zeros(len(NAMES), np.int64)
for _trait, _names in _NAMES.items():
    TRAITS[[KIND[name] for name in _names.split()]] |= _trait

_KEYS, _SLOTS, _SHIFT = one_probe_table(NAMES)


@inline
def kind_of(key: int) -> int:
    """The kind of the element whose name has this `name_key`."""
    kind = int(_SLOTS[key >> _SHIFT & SLOT_MASK])
    return kind if _KEYS[kind] == key else OTHER
