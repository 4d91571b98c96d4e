"""Each group's rarest items, which are all that the index needs to hold.

Items have levels, from the rarest up, and a group's *prefix* is its items up to some level. Of two groups,
take the one whose prefix ends first. Whatever they share is either in both prefixes or in the rest of that
one, and the prefix is long enough that its rest cannot make two pages neighbours.
"""

import math

import numpy as np

from pagekin.kernels.arrays import Array, Bytes, Int32s
from pagekin.kernels.compiling import inline, kernel
from pagekin.kernels.cpu.groups import Groups
from pagekin.kernels.cpu.pairs import Rule
from pagekin.kernels.cpu.postings import IN_TAIL
from pagekin.kernels.pages import PageArrays

# A prefix is a row of: its last level; the least that a member shares with a neighbour in it; and the most
# tokens that a member has past it, leaving out the head's.
LAST_LEVEL, LEAST_HITS, MOST_PAST = range(3)
HEAD_LEVEL = 255  # A prefix that reaches it is the whole set, and promises no hit.
SHORT_LIST = 32  # Lists up to this long have level 0, and so are in every prefix.
MARGIN = 0.04  # Of a page: a prefix is this much longer than needed, so that stray hits do not suffice.
LARGEST_PREFIXED = 64  # Larger groups are few, so they can afford to be whole.


def item_levels(holder_counts: Int32s, head_bit: Array) -> Bytes:
    """Each level between 0 and the head has as many entries in its lists as any other."""
    levels = np.where(head_bit == IN_TAIL, np.uint8(0), np.uint8(HEAD_LEVEL))
    common = np.flatnonzero((holder_counts > SHORT_LIST) & (head_bit == IN_TAIL))
    common = common[np.argsort(holder_counts[common], kind="stable")]
    entries = np.cumsum(holder_counts[common], dtype=np.int64)
    levels[common] = 1 + (HEAD_LEVEL - 2) * entries // entries.max(initial=1)
    return levels


@inline
def _overlap_needed(pages: PageArrays, page: int, rule: Rule) -> int:
    if rule.floor <= rule.weight:
        return 0
    size: int = pages.set_sizes[page]
    return math.ceil((rule.floor - rule.weight) / (1 - rule.weight) * size - 1e-4)


@inline
def _last_level(pages: PageArrays, page: int, levels: Bytes, rule: Rule, by_level: Int32s) -> int:
    needed = _overlap_needed(pages, page, rule)
    for level in range(HEAD_LEVEL + 1):
        by_level[level] = 0
    for item in pages.set_items[pages.set_offsets[page] : pages.set_offsets[page + 1]]:
        by_level[levels[item]] += pages.item_weights[item]
    if by_level[HEAD_LEVEL] >= needed:
        return HEAD_LEVEL
    room = needed - 1 - int(MARGIN * pages.set_sizes[page]) - by_level[HEAD_LEVEL]
    level = HEAD_LEVEL - 1
    while level and by_level[level] <= room:
        room -= by_level[level]
        level -= 1
    return level


@kernel
def find_prefixes(
    pages: PageArrays, groups: Groups, first: int, levels: Bytes, rule: Rule, out: Int32s
) -> None:
    """Row `i` of `out` becomes the prefix of group `first + i`."""
    by_level = np.empty(HEAD_LEVEL + 1, np.int32)
    for row in range(len(out)):
        members = groups.members[groups.offsets[first + row] : groups.offsets[first + row + 1]]
        last = HEAD_LEVEL if len(members) > LARGEST_PREFIXED else 0
        for page in members:
            if last < HEAD_LEVEL:
                last = max(last, _last_level(pages, page, levels, rule, by_level))
        least_hits = most_past = 0
        for at in range(len(members) if last < HEAD_LEVEL else 0):
            page, past, in_head = members[at], 0, 0
            for item in pages.set_items[pages.set_offsets[page] : pages.set_offsets[page + 1]]:
                past += pages.item_weights[item] * (levels[item] > last)
                in_head += pages.item_weights[item] * (levels[item] == HEAD_LEVEL)
            hits = _overlap_needed(pages, page, rule) - past
            least_hits, most_past = min(least_hits, hits) if at else hits, max(most_past, past - in_head)
        out[row, LAST_LEVEL], out[row, LEAST_HITS], out[row, MOST_PAST] = last, least_hits, most_past
