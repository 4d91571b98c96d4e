"""Counts of a pruned node table that tell hubs from content. `count_names.py` defines each."""

from pagekin.engine.encoding.pagetovec import nodes as table
from pagekin.engine.encoding.pagetovec.count_names import Count
from pagekin.engine.encoding.pagetovec.nodes import ADDRESS, END, FLAGS, KIND, LENGTH, LINKED, PARENT
from pagekin.kernels.arrays import Int64s
from pagekin.kernels.compiling import inline, loop

# Lengths, in the units of `text.length_of`.
LONG_LINK = 20
SHORTEST_PROSE = 32
RUNNING_TEXT = 48
SENTENCE = 64
LONG_PARAGRAPH = 128
OPENING = 1500
FEWEST_ITEMS = 3

# Columns of `sums`, which has a row for each node.
_OWN_TEXT = 0  # Directly inside the node, and outside links.
_PROSE = 1  # In the node's own paragraphs.
_IS_LEAD = 2
_HOLDS_LEAD = 3  # Or a linked image.
_ITEMS = 4
_ITEM_TEXT = 5
_LARGEST_ITEM = 6
SUMS = 7


@loop
def count_markup(nodes: Int64s, count: int, sums: Int64s, counts: Int64s) -> None:
    _inherit(nodes, count, sums)
    heading = _count_elements(nodes, count, sums, counts)
    largest = _find_lists(nodes, count, sums)
    if largest >= 0:
        counts[Count.LIST_ITEMS.value] = sums[largest, _ITEMS]
        counts[Count.LIST_TEXT.value] = sums[largest, _ITEM_TEXT]
        counts[Count.LIST_LINK_TEXT.value] = nodes[largest, LINKED]
    _count_text(nodes, count, sums, largest, counts)
    _count_opening(nodes, count, sums, heading, counts)


@loop
def _inherit(nodes: Int64s, count: int, sums: Int64s) -> None:
    """Hands `IN_LINK`, `SIDE` and `COMMENT` down the tree, and starts the sums."""
    for node in range(count):
        for column in range(SUMS):
            sums[node, column] = 0
        parent, flags = nodes[node, PARENT], nodes[node, FLAGS]
        if 2 * nodes[node, LENGTH] >= nodes[0, LENGTH]:
            flags &= ~table.SIDE  # Whatever its class says, this is the page.
        if nodes[node, KIND] == table.LINK:
            flags |= table.IN_LINK
        flags |= nodes[parent, FLAGS] & (table.IN_LINK | table.SIDE | table.COMMENT)
        nodes[node, FLAGS] = flags
        if nodes[node, KIND] == table.TEXT and not flags & table.IN_LINK:
            sums[parent, _OWN_TEXT] += nodes[node, LENGTH]


@loop
def _count_elements(nodes: Int64s, count: int, sums: Int64s, counts: Int64s) -> int:
    """Marks the leads too. Returns the main heading: the longest h1, else the text that the title repeats."""
    h1 = in_title = last_address = address_before = 0
    for node in range(count):
        kind, flags, length = nodes[node, KIND], nodes[node, FLAGS], nodes[node, LENGTH]
        if flags & table.SIDE:
            continue
        counts[Count.TEASERS.value] += flags & table.TEASER != 0
        counts[Count.CODE_BLOCKS.value] += flags & table.CODE != 0
        counts[Count.ELLIPSES.value] += flags & table.TRAILS_OFF != 0
        counts[Count.HAS_TEXT_BOX.value] |= flags & table.TEXT_BOX != 0
        counts[Count.ARTICLES.value] += kind == table.ARTICLE
        if flags & table.IN_TITLE and length > counts[Count.TITLE_REPEATED.value]:
            in_title, counts[Count.TITLE_REPEATED.value] = node, length
        if kind == table.IMAGE:
            counts[Count.LINKED_IMAGES.value] += flags & table.IN_LINK != 0
            counts[Count.PHOTOS.value] += not flags & (table.IN_LINK | table.FAILS)
        elif kind == table.LINK and flags & table.LEADS_AWAY:
            in_prose = sums[nodes[node, PARENT], _OWN_TEXT] >= RUNNING_TEXT
            address = nodes[node, ADDRESS]
            sums[node, _IS_LEAD] = length >= LONG_LINK and not in_prose
            sums[node, _HOLDS_LEAD] = flags & table.HAS_IMAGE != 0
            counts[Count.LINKS.value] += 1
            counts[Count.LINK_TEXT.value] += length
            counts[Count.LINKS_IN_PROSE.value] += in_prose
            counts[Count.LONG_LINKS.value] += sums[node, _IS_LEAD]
            counts[Count.REPEATED_LINKS.value] += (address == last_address) | (address == address_before)
            last_address, address_before = address, last_address
        elif table.H1 <= kind <= table.MINOR_HEADING and length:
            if flags & table.IN_LINK or (flags & table.HAS_LINK_AWAY and 2 * nodes[node, LINKED] > length):
                sums[node, _IS_LEAD] = 1
                counts[Count.LINKED_HEADINGS.value] += 1
                counts[Count.LINKED_MAJOR_HEADINGS.value] += kind != table.MINOR_HEADING
                continue
            counts[Count.PLAIN_HEADINGS.value] += 1
            counts[Count.H1S.value] += kind == table.H1
            if kind == table.H1 and length > counts[Count.H1_LENGTH.value]:
                h1, counts[Count.H1_LENGTH.value] = node, length
    return h1 or in_title


@inline
def _is_list(sums: Int64s, node: int) -> bool:
    """Columns of a layout hold leads too, but one of them has most of the text."""
    return bool(
        sums[node, _ITEMS] >= FEWEST_ITEMS and 2 * sums[node, _LARGEST_ITEM] <= sums[node, _ITEM_TEXT]
    )


@inline
def _is_item(nodes: Int64s, sums: Int64s, node: int) -> bool:
    """A paragraph that holds a link is still prose, unless it is little else."""
    is_prose = nodes[node, KIND] == table.PARAGRAPH and 2 * nodes[node, LINKED] <= nodes[node, LENGTH]
    return bool(sums[node, _HOLDS_LEAD] | sums[node, _IS_LEAD]) and not is_prose


@loop
def _find_lists(nodes: Int64s, count: int, sums: Int64s) -> int:
    """Returns the list with the most text, or -1."""
    largest = -1
    for node in range(count - 1, -1, -1):
        if _is_list(sums, node) and (largest < 0 or sums[node, _ITEM_TEXT] >= sums[largest, _ITEM_TEXT]):
            largest = node
        parent = nodes[node, PARENT]
        sums[parent, _HOLDS_LEAD] |= sums[node, _HOLDS_LEAD] | sums[node, _IS_LEAD]
        if node and _is_item(nodes, sums, node):
            sums[parent, _ITEMS] += 1
            sums[parent, _ITEM_TEXT] += nodes[node, LENGTH]
            sums[parent, _LARGEST_ITEM] = max(sums[parent, _LARGEST_ITEM], nodes[node, LENGTH])
    return largest


@loop
def _count_text(nodes: Int64s, count: int, sums: Int64s, largest_list: int, counts: Int64s) -> None:
    listed_until = paragraph_until = stretch = leads = 0
    for node in range(1, count):
        kind, flags, parent = nodes[node, KIND], nodes[node, FLAGS], nodes[node, PARENT]
        length = nodes[node, LENGTH] - nodes[node, LINKED]
        if _is_item(nodes, sums, node) and _is_list(sums, parent):
            listed_until = max(listed_until, nodes[node, END])
        if sums[node, _IS_LEAD]:
            stretch, leads = 0, leads + 1
        if flags & (table.SIDE | table.IN_LINK):
            continue
        if node >= paragraph_until and (
            kind == table.PARAGRAPH or (kind == table.TEXT and length >= SHORTEST_PROSE)
        ):
            paragraph_until = nodes[node, END]
            sums[parent, _PROSE] += length
            counts[Count.LARGEST_BODY.value] = max(counts[Count.LARGEST_BODY.value], sums[parent, _PROSE])
            counts[Count.LONG_PARAGRAPHS.value] += length >= LONG_PARAGRAPH
            counts[Count.UNLISTED_PROSE.value] += length if node >= listed_until else 0
        if kind == table.TEXT:
            counts[Count.TEXT.value] += length
            counts[Count.COMMENT_TEXT.value] += length if flags & table.COMMENT else 0
            counts[Count.LISTED_TEXT.value] += length if node < listed_until else 0
            counts[Count.TEXT_BEFORE_LIST.value] += length if largest_list < 0 or node < largest_list else 0
            stretch += length
            if stretch > counts[Count.LONGEST_STRETCH.value]:
                counts[Count.LONGEST_STRETCH.value], counts[Count.LEADS_BEFORE_STRETCH.value] = stretch, leads
    counts[Count.LEADS_AFTER_STRETCH.value] = leads - counts[Count.LEADS_BEFORE_STRETCH.value]


@loop
def _count_opening(nodes: Int64s, count: int, sums: Int64s, heading: int, counts: Int64s) -> None:
    node, seen = nodes[heading, END] if heading else 0, 0
    while node < count and seen < OPENING:
        flags, length = nodes[node, FLAGS], nodes[node, LENGTH]
        counts[Count.OPENING_LEADS.value] += sums[node, _IS_LEAD]
        if nodes[node, KIND] == table.TEXT and not flags & table.SIDE:
            seen += length
            if flags & table.IN_LINK:
                counts[Count.OPENING_LINK_TEXT.value] += length
            elif length >= SENTENCE:
                counts[Count.OPENING_PROSE.value] += length
        node += 1
