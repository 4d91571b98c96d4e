"""Steps that copy short texts of a page into one buffer, so that Python decodes them all at once."""

from pagekin.engine.document.nodes import RAW, UNSEEN
from pagekin.engine.document.tags import BREAKS, TEXT, TRAITS
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.encoding.scanner.references import decode
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop

ROOM, LONGEST = 16384, 600  # Bytes, of the buffer and of one text.
MOST_TEXTS = 96  # Each ends in a zero, for which room is always kept.
_SPACE, _LINE_BREAK = b" \n"


@loop
def copy_text(page: Bytes, start: int, stop: int, in_attribute: bool, out: Bytes, at: int) -> int:
    """Adds a text to `out`, decoded and with single spaces, if there is room. Gives the new size."""
    if at + 2 * (stop - start) + MOST_TEXTS > ROOM:
        return at
    for source in range(at, at + decode(page, start, stop, in_attribute, out[at:])):
        byte = out[source] + ORIGIN
        if byte == 0xA0 and at and out[at - 1] == 0xC2:  # A no-break space.
            at, byte = at - 1, _SPACE
        if byte == 0xAD and at and out[at - 1] == 0xC2:  # A soft hyphen.
            at -= 1
        elif byte > _SPACE or (at and out[at - 1] > _SPACE):
            out[at], at = max(byte, _SPACE), at + 1
    return at


@loop
def copy_nodes(page: Bytes, nodes: Array, first: int, stop: int, out: Bytes, at: int) -> int:
    """Adds the visible text of some nodes, or nothing if it is long. Gives the new size."""
    start = at
    for node in range(first, stop):
        record = nodes[node]
        if record["tag"] == TEXT and not record["flags"] & (UNSEEN | RAW):
            if record["stop"] - record["start"] > 4 * LONGEST or at - start > LONGEST:
                return start
            at = copy_text(page, record["start"] + ORIGIN, record["stop"] + ORIGIN, node < 0, out, at)
        elif TRAITS[record["tag"]] & BREAKS and start < at < ROOM - MOST_TEXTS:
            at -= out[at - 1] <= _SPACE
            out[at], at = _LINE_BREAK, at + 1
    return at


@inline
def end_text(out: Bytes, at: int) -> int:
    at -= at > 0 and 0 < out[at - 1] <= _SPACE
    out[at] = 0
    return at + 1
