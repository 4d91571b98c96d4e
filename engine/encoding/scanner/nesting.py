"""Which elements are open, as browsers see it, in constant time a tag.

`stack[1 : depth + 1]` holds the open elements, and `stack[0]` stands for the body. `innermost[kind]` is the
depth of the innermost open element of a kind, or 0. For a start tag, call `close_to(depth_for_start(...))`,
then `open_element` if `stays_open`; for an end tag, `close_to(depth_after_end(...))`. Skip the tags of
implied elements. Where browsers move or copy elements (stray content in a table, formatting that spans
blocks), these rules leave them where the source has them.
"""

import numpy as np

from pagekin.engine.encoding.scanner.elements import (
    BLOCK,
    ENDS_OWN_KIND,
    FOREIGN,
    FORMATTING,
    HEADING,
    ITEM,
    ITEM_PASSES,
    KIND,
    NAMES,
    OTHER,
    RAW_TEXT,
    SCOPE,
    SPECIAL,
    TABLE_PART,
    TRAITS,
    VOID,
)
from pagekin.kernels.arrays import INT64, Array, Int64s, zeroed
from pagekin.kernels.compiling import inline, loop

FRAME = np.dtype(
    [
        ("key", np.int64),
        ("kind", np.int32),
        ("outer", np.int32),  # The depth of the next open element of this kind.
        ("special", np.int32),  # The depth of the innermost special element, this one included.
        ("scope", np.int32),  # Likewise, of an element that bounds a scope.
        ("item_bound", np.int32),  # Likewise, of one that a new list item does not pass.
        ("ended", np.int32),  # Its end tag came early, so it closes with the block that it holds.
    ]
)
OTHERS_SEARCHED = 16  # An unknown element's end tag looks through this many open unknown elements.

_P, _LI, _UL, _OL, _BUTTON, _FORM = (KIND[name] for name in ("p", "li", "ul", "ol", "button", "form"))
_TABLE, _TBODY, _THEAD, _TFOOT = (KIND[name] for name in ("table", "tbody", "thead", "tfoot"))
_TR, _TD, _TH, _TEMPLATE = (KIND[name] for name in ("tr", "td", "th", "template"))
_OPTION, _OPTGROUP, _SVG, _MATH, _H1 = (KIND[name] for name in ("option", "optgroup", "svg", "math", "h1"))


def new_stack(capacity: int) -> tuple[Array, Int64s]:
    """`stack` and `innermost`, with nothing open. The caller keeps `depth` below `capacity`."""
    stack = np.empty(capacity, FRAME)
    stack[0] = 0
    return stack, zeroed(len(NAMES), INT64)


@inline
def stays_open(innermost: Int64s, traits: int, self_closing: bool) -> bool:
    if self_closing and (traits & (RAW_TEXT | FOREIGN) or innermost[_SVG] or innermost[_MATH]):
        return False
    return not traits & VOID


@inline
def open_element(stack: Array, innermost: Int64s, depth: int, key: int, kind: int) -> int:
    """Gives the new depth."""
    parent, frame, traits = stack[depth], stack[depth + 1], TRAITS[kind]
    depth += 1
    frame["key"] = key
    frame["kind"] = kind
    frame["outer"] = innermost[kind]
    frame["special"] = depth if traits & SPECIAL else parent["special"]
    frame["scope"] = depth if traits & SCOPE else parent["scope"]
    frame["item_bound"] = depth if traits & (SPECIAL | ITEM_PASSES) == SPECIAL else parent["item_bound"]
    frame["ended"] = 0
    innermost[kind] = depth
    return depth


@inline
def close_to(stack: Array, innermost: Int64s, depth: int, wanted: int) -> int:
    """Closes elements until at most `wanted` are open, and gives the new depth."""
    while depth > wanted or stack[depth]["ended"]:
        innermost[stack[depth]["kind"]] = stack[depth]["outer"]
        depth -= 1
    return depth


@inline
def depth_for_start(stack: Array, innermost: Int64s, depth: int, kind: int) -> int:
    """How many elements stay open when one of this kind starts."""
    traits = TRAITS[kind]
    if traits & TABLE_PART:
        holder = max(innermost[_TABLE], innermost[_TEMPLATE])
        if not holder:
            return depth
        if kind == _TR or kind == _TD or kind == _TH:  # noqa: SIM109
            holder = max(holder, innermost[_TBODY], innermost[_THEAD], innermost[_TFOOT])
            if kind != _TR:
                holder = max(holder, innermost[_TR])
        return int(holder)
    if traits & ITEM:
        bound = int(stack[depth]["item_bound"])
        open_kind = stack[bound]["kind"]
        if TRAITS[open_kind] & ITEM and (open_kind == _LI) == (kind == _LI):
            depth = bound - 1
    if traits & BLOCK:
        paragraph = int(innermost[_P])
        if depth >= paragraph > max(stack[depth]["scope"], innermost[_BUTTON]):
            depth = paragraph - 1
        if traits & TRAITS[stack[depth]["kind"]] & HEADING:
            depth -= 1
    elif traits & ENDS_OWN_KIND:
        own = int(innermost[kind] or (innermost[_OPTION] if kind == _OPTGROUP else 0))
        if own > (stack[depth]["scope"] if traits & SPECIAL else stack[depth]["special"]):
            depth = own - 1
    return depth


@loop
def depth_after_end(stack: Array, innermost: Int64s, depth: int, key: int, kind: int) -> int:
    """How many elements stay open after an end tag. It is `depth - 1` when the key is the innermost's."""
    traits, top, found = TRAITS[kind], stack[depth], int(innermost[kind])
    if kind == OTHER:
        searched = 1
        while found and stack[found]["key"] != key:
            found = int(stack[found]["outer"]) if searched < OTHERS_SEARCHED else 0
            searched += 1
    elif traits & HEADING:
        for level in range(6):
            found = max(found, int(innermost[_H1 + level]))

    if kind == _TEMPLATE:
        bound = 0
    elif traits & TABLE_PART or kind == _TABLE:
        bound = max(innermost[_TABLE], innermost[_TEMPLATE])
    elif kind == _LI:
        bound = max(top["scope"], innermost[_UL], innermost[_OL])
    elif kind == _P:
        bound = max(top["scope"], innermost[_BUTTON])
    elif traits & (SPECIAL | FORMATTING):
        bound = top["scope"]
    else:
        bound = top["special"]
    if not found or found < bound:
        return depth
    if (traits & FORMATTING or kind == _FORM) and found < top["special"]:
        stack[found]["ended"] = 1
        return depth
    return found - 1
