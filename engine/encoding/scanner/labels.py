"""An element's label, such as `div.post` or `meta[og:type]`, and the roles that its spelling gives it."""

import numpy as np

from pagekin.engine.encoding.scanner import words
from pagekin.engine.encoding.scanner.class_names import naming_class, write_shape
from pagekin.engine.encoding.scanner.elements import KIND, NAMES
from pagekin.engine.encoding.scanner.interning import Table, extend_name, find
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.encoding.scanner.keys import text_key
from pagekin.engine.encoding.scanner.tokenizer import Span, write_lower
from pagekin.engine.encoding.scanner.words import meaning_of_words
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.compiling import loop

ROLE_BITS = 13
CLASSED, PROSE, MARGIN, EDGE, MAIN, UNSEEN, WHOLE, LINK, TITLE, DECLARES = (1 << bit for bit in range(10))
ENDS_PAGE = 1 << 10  # The page has shown its content by the time that this closes.
INLINE = 1 << 11  # Its text is in its parent's place.
TYPELESS = 1 << 12  # Its classes are known to state no type.
_HEADINGS = "h1 h2 h3 h4 h5 h6"
_ELEMENTS = {
    PROSE: f"""a b big blockquote br center code del em figcaption figure font hr i iframe img li ol p pre s
        small span strong sub sup table tbody td th thead tr u ul {_HEADINGS}""",
    MARGIN: "aside form nav",
    EDGE: "footer header",
    MAIN: "main",
    UNSEEN: "base br link meta noscript script style tbody title",
    WHOLE: "math pre select svg",
    LINK: "a",
    TITLE: _HEADINGS,
    DECLARES: "link meta",
    ENDS_PAGE: "article footer main",
    INLINE: "b big code em font i s small span strong sub sup tt u",
}
ROLES = np.zeros(len(NAMES), np.int64)
for _role, _names in _ELEMENTS.items():
    ROLES[[KIND[name] for name in _names.split()]] |= _role

# Where the text that goes with a tag came from.
FROM_CLASS, FROM_ID, FROM_DECLARATION = range(3)
LONGEST_SHOWN = 100  # Bytes of a label in a name. Its hash covers all of it.
_DOT, _OPEN, _CLOSE = b".[]"


@loop
def read_label(
    known: Table, tag: Bytes, kind: int, text: Bytes, span: Span, source: int, rules: int, out: Bytes
) -> int:
    """The label's entry in `known`, shifted left by `ROLE_BITS`, with the element's roles below it."""
    roles, length = int(ROLES[kind]), write_lower(tag, out)
    start, stop = span
    if source == FROM_CLASS:
        start, stop = naming_class(text, start, stop, rules)
    meanings = 0 if source == FROM_DECLARATION else meaning_of_words(text, start, stop)
    roles |= (MARGIN if meanings & words.MARGIN else 0) | (EDGE if meanings & words.EDGE else 0)
    roles |= ENDS_PAGE if meanings & words.FOOT else 0
    if stop > start and source != FROM_ID:
        out[length] = _DOT if source == FROM_CLASS else _OPEN
        length = write_shape(text, start, stop, rules, out, length + 1)
        if source == FROM_CLASS:
            roles = roles & ~PROSE | CLASSED
        else:
            out[length] = _CLOSE
            length += 1
    label, new = find(known, text_key(out, ORIGIN, length))
    if new:
        extend_name(known, out[: min(length, LONGEST_SHOWN)])
    return label << ROLE_BITS | roles
