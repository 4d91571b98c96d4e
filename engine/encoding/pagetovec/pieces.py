"""From a node table, before it is pruned, to the pieces that `piece_bits.py` defines."""

from pagekin.engine.encoding.pagetovec import nodes as table
from pagekin.engine.encoding.pagetovec import piece_bits as bits
from pagekin.engine.encoding.pagetovec.nodes import ADDRESS, FLAGS, KEY, KIND, LENGTH, PARENT
from pagekin.engine.encoding.scanner.keys import pair_key
from pagekin.kernels.arrays import Int64s
from pagekin.kernels.compiling import inline, loop

# Columns of `sums`, handed down the tree.
_PLACE, _FLAGS, _LINK = 0, 1, 2
_UNSEEN = 1 << 20


@loop
def write_pieces(nodes: Int64s, count: int, sums: Int64s, pieces: Int64s, done: int) -> int:
    """Appends the page's pieces at `done`, and returns the new end. Boilerplate must be marked already."""
    sums[0, _PLACE] = sums[0, _FLAGS] = sums[0, _LINK] = 0
    for node in range(1, count):
        kind, own, parent = nodes[node, KIND], nodes[node, FLAGS], nodes[node, PARENT]
        place, flags = sums[parent, _PLACE], sums[parent, _FLAGS]
        is_seen, key, length = not flags & _UNSEEN, nodes[node, KEY], nodes[node, LENGTH]
        if kind == table.TEXT:
            flags |= bits.NAMES_PAGE if own & table.IN_TITLE else 0
        else:
            flags |= _flags_of(kind, own)
            sums[node, _PLACE], sums[node, _FLAGS] = pair_key(place, key), flags
            sums[node, _LINK] = nodes[node, ADDRESS] if own & table.LEADS_AWAY else sums[parent, _LINK]
            if own & (table.FIELD | table.TEXT_BOX):
                flags |= bits.IS_FIELD | (bits.IS_PASSWORD if own & table.PASSWORD else 0)
                flags |= bits.IS_TEXT_BOX if own & table.TEXT_BOX else 0
                key, length = pair_key(key, own & table.PASSWORD), nodes[node, ADDRESS]
            elif kind == table.IMAGE and flags & bits.IN_LINK:
                key, length, flags = sums[parent, _LINK], 0, flags | bits.IS_IMAGE
            else:
                continue
        if is_seen:
            piece = key & (1 << bits.TEXT_BITS) - 1 | (place & (1 << bits.PLACE_BITS) - 1) << bits.TEXT_BITS
            piece |= min(length, (1 << bits.LENGTH_BITS) - 1) << bits.LENGTH_SHIFT
            pieces[done] = piece | (flags & ~_UNSEEN) << bits.FLAGS_SHIFT
            done += 1
    return done


@inline
def _flags_of(kind: int, own: int) -> int:
    flags = bits.IN_LINK if own & table.LEADS_AWAY else 0
    flags |= bits.IN_HEADING if table.H1 <= kind <= table.MINOR_HEADING else 0
    flags |= bits.NAMES_PAGE if kind == table.H1 else 0
    flags |= bits.IN_CODE if own & table.CODE else 0
    flags |= bits.IN_CART if own & table.CART else 0
    flags |= bits.IN_MARGIN if own & table.SIDE else 0
    if kind == table.SKIPPED:
        flags |= _UNSEEN if own & table.NEVER_READ else bits.IN_MARGIN
    return flags
