"""Steps that find a page's headline: the line that is most like the titles that the page declares."""

from pagekin.engine.document.tags import HEADING, TAG, TRAITS
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.encoding.scanner.keys import MULTIPLIER
from pagekin.engine.extraction.metadata.copying import ROOM, copy_nodes
from pagekin.engine.extraction.metadata.marks import place_of
from pagekin.kernels.arrays import Array, Bytes
from pagekin.kernels.compiling import inline, loop

SIEVE = 4096  # Bytes after the buffer's `ROOM`, one for each hash of a run of letters in a declared title.
LONGEST_TITLE = 250
ABOVE, BELOW = (
    30,
    3,
)  # Blocks around the text's opening in which a line that is no heading may be the headline.
NEARLY_ALL = 0.9
_H1 = TAG["h1"]


@loop
def sift(out: Bytes, start: int, stop: int, adds: bool) -> tuple[int, int]:
    """Of the runs of four bytes in a text's words, how many are in the sieve, and how many there are."""
    recent = known = count = 0
    for at in range(start, stop):
        if out[at] >= 0x30 and out[at] != 0xE2 and out[at - 1] != 0xE2 and out[at - 2] != 0xE2:  # No sign.
            recent = (recent << 8 | out[at] | 0x20) & 0xFFFFFFFF
            slot = ROOM + (recent * MULTIPLIER >> 40 & SIEVE - 1)
            known, count = known + (out[slot] | (count < 3)), count + 1
            out[slot] |= adds
    return known, count


@inline
def heading_around(nodes: Array, node: int) -> int:
    """The heading that an element is or is in, or else the element."""
    outer = node
    for _ in range(4):
        if TRAITS[nodes[outer]["tag"]] & HEADING:
            return outer
        outer = max(nodes[outer]["parent"] + ORIGIN, ORIGIN)
    return node


@loop
def find_headlines(
    page: Bytes, nodes: Array, attributes: Array, blocks: Array, opening: int, place: int, out: Bytes, at: int
) -> tuple[int, int, int, bool]:
    """The block that is most like the declared titles, and the best `h1`, or -1 for either.

    Then the percentage of that `h1` that the titles have, and whether the first block is at `place`.
    """
    headline = top = -1
    best, best_top, share = 0.0, -1e9, 0
    for number in range(len(blocks)):
        block = blocks[number]
        if block["letters"] > LONGEST_TITLE or (top >= 0 and number > opening + 2 * ABOVE):
            continue
        element = heading_around(nodes, block["element"] + ORIGIN)
        tag, distance = nodes[element]["tag"], opening - number
        is_heading = TRAITS[tag] & HEADING != 0
        if distance < -2 * ABOVE and tag != _H1:
            continue
        is_placed = place != 0 and place_of(page, nodes, attributes, element) == place
        is_near = -BELOW < distance < ABOVE and block["letters"] > 3 and share < 100 * NEARLY_ALL
        is_near &= block["linked"] < block["letters"] or block["words"] > 3  # Not an item of a menu.
        if not (is_heading or is_placed or is_near):
            continue
        stop = copy_nodes(page, nodes, block["first"] + ORIGIN, block["stop"] + ORIGIN, out, at)
        known, count = sift(out, at, stop, number < 0)
        nearness = (0.6 if distance < -BELOW else 1 - min(distance, 100) / 400) * (
            0.8 if block["links"] else 1
        )
        if tag == _H1 and (known + 5) * nearness > best_top:
            top, best_top, share = number, (known + 5) * nearness, 100 * known // max(count, 1)
        score = (3.0 * known - 2 * count - 3) * (2.0 if tag == _H1 else 1.4 if is_heading else 1.0) * nearness
        score = (
            1e6 + max(score, 0) if is_placed else score if is_heading or known >= NEARLY_ALL * count else 0
        )
        if score > best:
            headline, best = number, score
    return headline, top, share, best >= 1e6
