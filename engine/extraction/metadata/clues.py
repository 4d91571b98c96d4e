"""The kernel that copies out the few texts of a page that may be its title, its author or its date."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.document.declared import meta_name
from pagekin.engine.document.nodes import ROOT, attribute_of
from pagekin.engine.document.tags import HEADING, TAG, TRAITS, keys_of
from pagekin.engine.document.tree import Document
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.encoding.scanner.keys import key_of, name_key
from pagekin.engine.extraction.metadata import marks
from pagekin.engine.extraction.metadata.copying import (
    LONGEST,
    MOST_TEXTS,
    ROOM,
    copy_nodes,
    copy_text,
    end_text,
)
from pagekin.engine.extraction.metadata.headlines import SIEVE, find_headlines, heading_around, sift
from pagekin.engine.extraction.metadata.marks import marks_of, marks_of_line, numbers_in, place_of
from pagekin.kernels.arrays import INT64, Array, Bools, Bytes, Int64s, zeroed
from pagekin.kernels.compiling import inline, loop, loop_kernel

# The first texts, one for each of these. Of the names of `<meta>` for one, the earlier is the better.
PAGE_TITLE, SHARED_TITLE, SITE, AUTHOR, DATE, SOME_DATE, LANGUAGE, CANONICAL, KIND = range(9)
HEADLINE, TOP_HEADING, FIXED = range(9, 12)
_META_NAMES = {
    SHARED_TITLE: "og:title twitter:title dc.title dcterms.title citation_title parsely-title sailthru.title",
    SITE: "og:site_name application-name apple-mobile-web-app-title",
    AUTHOR: """author citation_author dc.creator dcterms.creator parsely-author sailthru.author byl
        article:author og:article:author article:author_name authors dc.author cxenseparse:author""",
    DATE: """article:published_time og:article:published_time datepublished og:published_time published_time
        article:published article.published citation_publication_date citation_date dc.date.issued
        dcterms.issued parsely-pub-date sailthru.date pubdate publishdate publish-date publish_date
        publication_date published-date published_date published_at og:pubdate og:release_date
        cxenseparse:recs:publishtime cxenseparse:publishtime bytedance:published_time uploaddate dateposted
        datecreated dc.date.created dcterms.created""",
    SOME_DATE: "dc.date dcterms.date date",
    LANGUAGE: "content-language og:locale dc.language dcterms.language language inlanguage",
    CANONICAL: "og:url",
    KIND: "og:type",
}
_NAMED = sorted(
    (key_of(name), role, rank)
    for role, names in _META_NAMES.items()
    for rank, name in enumerate(names.split(), 1)
)
_META_KEYS, _META_ROLES, _META_RANKS = (np.array(column) for column in zip(*_NAMED, strict=True))
_UNRANKED, _REMEMBERED = 99, 64

# A clue is a whole line, an attribute's stamp of time, or else an element. It has these bits, and marks.
LINE, STAMP, OUTSIDE, PLACED, LINKED, NAME_LIKE, OPENING, HEADING_LIKE, FAR = (
    1 << bit for bit in range(16, 25)
)
LONGEST_LINE, PROSE, DATELINE = 140, 100, 48  # Letters.
ABOVE, BELOW, FARTHEST = 5, 14, 40  # Blocks around the headline and the text's ends where a byline may be.
ALIKE = 50  # The percentage of a heading that a declared title must have.
SMALL, LARGE = 40, 300  # Nodes of an element.

_META, _LINK, _TITLE, _SVG, _ABBR, _A = map(TAG.get, ("meta", "link", "title", "svg", "abbr", "a"))
_CONTENT, _REL, _HREF, _LANG, _XML_LANG = keys_of("content rel href lang xml:lang")
_DATETIME, _TOOLTIP = keys_of("datetime title")
_CANONICAL = key_of("canonical")
_OF_AUTHOR, _OF_DATE = marks.AUTHOR | marks.PROFILE, marks.DATE | marks.PUBLISHED
NO_PLACES = np.zeros(3, np.int64)


class Clues(NamedTuple):
    """`texts` has the `FIXED` ones, then those near the headline and the ends of the main text.

    The mark of `HEADLINE` says whether it is at the template's place, and that of `TOP_HEADING` is the
    percentage of it that is in the declared titles.
    """

    texts: list[str]
    marks: list[int]
    places: list[int]
    blocks: list[int]


def clues_of(document: Document, kept: Bools, places: Int64s = NO_PLACES, everywhere: bool = False) -> Clues:
    """`places` are those at which a template has its title, its author and its date."""
    out, table = np.empty(ROOM + SIEVE, np.uint8), zeroed(4, INT64, MOST_TEXTS)
    arrays = document.page, document.nodes, document.attributes, document.blocks
    count, size = _find_clues(*arrays, kept, places, everywhere, out, table)
    return Clues(str(out.data[: size - 1], "utf-8", "replace").split("\0"), *table[:3, :count].tolist())


@inline
def is_title(nodes: Array, node: int) -> bool:
    """Whether a node is a `<title>` with text, and not a drawing's."""
    record = nodes[node]
    return bool(
        record["tag"] == _TITLE and record["end"] > node + 1 and nodes[record["parent"]]["tag"] != _SVG
    )


@loop
def _find_declared(page: Bytes, nodes: Array, attributes: Array, table: Array) -> None:
    """For each role, `table` gets its rank, then where its value starts and stops."""
    for role in range(HEADLINE):
        table[0, role], table[1, role], table[2, role] = _UNRANKED, 0, 0
    for node in range(len(nodes)):
        record, role, rank, start, stop = nodes[node], -1, 0, ORIGIN, ORIGIN
        if record["tag"] == _META:
            start, stop = meta_name(record, attributes)
            key, low, high = name_key(page, start, stop), 0, len(_META_KEYS) - 1
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if _META_KEYS[middle] < key else (low, middle)
            if _META_KEYS[low] == key:
                role, rank = _META_ROLES[low], _META_RANKS[low]
                start, stop = attribute_of(record, attributes, _CONTENT)
        elif record["tag"] == _LINK:
            start, stop = attribute_of(record, attributes, _REL)
            if name_key(page, start, stop) == _CANONICAL:
                role, (start, stop) = CANONICAL, attribute_of(record, attributes, _HREF)
        elif is_title(nodes, node):
            role, start, stop = (
                PAGE_TITLE,
                nodes[node + 1]["start"] + ORIGIN,
                nodes[node + 1]["stop"] + ORIGIN,
            )
        elif node == ROOT:
            role, (start, stop) = LANGUAGE, attribute_of(record, attributes, _LANG)
            if start == stop:
                start, stop = attribute_of(record, attributes, _XML_LANG)
        if role >= 0 and 0 < stop - start < 4 * LONGEST and rank < table[0, role]:
            table[0, role], table[1, role], table[2, role] = rank, start, stop


@loop
def _add(
    table: Array, count: int, out: Bytes, at: int, stop: int, row: tuple[int, int, int]
) -> tuple[int, int]:
    """Ends a clue, unless it is empty or there is no room. Gives the new count and size."""
    if stop == at or count == MOST_TEXTS:
        return count, at
    table[0, count], table[1, count], table[2, count] = row
    table[0, count] |= marks.NUMBERS * numbers_in(out, at, stop)[1]
    return count + 1, end_text(out, stop)


@loop
def _marks(page: Bytes, nodes: Array, attributes: Array, node: int, table: Array) -> int:
    """`marks_of`, remembered in the table's last row, as neighbouring lines are in the same elements."""
    if table[3, node % _REMEMBERED] >> 16 != node + 1:
        table[3, node % _REMEMBERED] = node + 1 << 16 | marks_of(page, nodes[node], attributes)
    return int(table[3, node % _REMEMBERED] & 0xFFFF)


@inline
def _marks_around(
    page: Bytes, nodes: Array, attributes: Array, outer: int, headline: int, table: Array
) -> int:
    """What the elements around a line say of it. One that also holds the headline says nothing."""
    bits = 0
    for level in range(6):
        size = nodes[outer]["end"] - outer
        if size > LARGE or (level and outer <= headline < outer + size):
            break
        said = _marks(page, nodes, attributes, outer, table)
        bits |= said if size < SMALL and level < 3 else said & marks.ASIDE
        outer = max(nodes[outer]["parent"] + ORIGIN, ORIGIN)
    return bits


@inline
def _is_in_teaser(nodes: Array, blocks: Array, number: int, anchor: int) -> bool:
    """Whether a block is beside a heading that links to another page."""
    for other in range(max(number - 3, anchor + 1 if number > anchor else 0), min(number + 2, len(blocks))):
        block = blocks[other]
        is_reply = (
            0 <= block["letters"] - blocks[anchor]["letters"] <= 4
        )  # It repeats the title, after "Re:".
        if block["linked"] == block["letters"] and block["words"] > 3 and not is_reply:
            is_heading = TRAITS[nodes[heading_around(nodes, block["element"] + ORIGIN)]["tag"]] & HEADING
            if is_heading and (other < number or abs(number - anchor) > 2) and other != anchor:
                return True
    return False


@loop_kernel
def _find_clues(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    blocks: Array,
    kept: Bools,
    places: Int64s,
    everywhere: bool,
    out: Bytes,
    table: Array,
) -> tuple[int, int]:
    """Writes texts to `out`, and their marks, places and blocks to `table`. Gives their number and size."""
    _find_declared(page, nodes, attributes, table)
    for slot in range(ROOM, len(out)):
        out[slot] = 0
    at = ORIGIN
    for role in range(HEADLINE):
        stop = copy_text(page, table[1, role], table[2, role], role != PAGE_TITLE, out, at)
        sift(out, at, stop if role <= SHARED_TITLE else at, role <= SHARED_TITLE)
        at = end_text(out, stop)

    first = opening = last = -1
    for number in range(len(blocks)):
        if kept[number]:
            first, last = number if first < 0 else first, number
            if opening < 0 and (blocks[number]["letters"] >= PROSE or number > first + FARTHEST):
                opening = number
    opening = max(first if opening < 0 else opening, 0)
    headline, top, share, is_placed = find_headlines(
        page, nodes, attributes, blocks, opening, places[0], out, at
    )
    table[0, HEADLINE], table[0, TOP_HEADING] = is_placed, share
    for role in range(HEADLINE, FIXED):
        number = headline if role == HEADLINE else top
        table[1, role], table[2, role] = 0, number
        if number >= 0:
            element = heading_around(nodes, blocks[number]["element"] + ORIGIN)
            start, stop = blocks[number]["first"] + ORIGIN, blocks[number]["stop"] + ORIGIN
            if TRAITS[nodes[element]["tag"]] & HEADING:
                start, stop = element, nodes[element]["end"] + ORIGIN
            table[1, role] = place_of(page, nodes, attributes, element)
            at = copy_nodes(page, nodes, start, stop, out, at)
        at = end_text(out, at)

    anchor = headline
    if top >= 0 and not is_placed and (headline < 0 or share >= ALIKE):
        # An `h1` above a longer headline is the site's name.
        is_masthead = top < headline <= opening and blocks[top]["letters"] < blocks[headline]["letters"]
        anchor = headline if is_masthead or 0 <= headline < last < top else top
    anchor = opening if anchor < 0 else anchor
    count, head_stop = FIXED + ORIGIN, max(anchor + BELOW, opening + 2)
    for number in range(len(blocks)):
        block = blocks[number]
        is_long = block["letters"] > LONGEST_LINE
        is_near = anchor - ABOVE <= number <= head_stop or opening - ABOVE <= number <= opening + 2
        is_near &= not anchor + FARTHEST < number < opening - BELOW
        is_near |= last - 2 <= number <= last + ABOVE + 3 and not is_long
        if not (is_near or (not is_long and (everywhere or places[1] or places[2]))):
            continue
        element = block["element"] + ORIGIN
        place = place_of(page, nodes, attributes, element)
        bits = PLACED * ((place == places[1]) | (place == places[2]))
        if not (is_near or everywhere or bits):
            continue
        bits |= _marks_around(page, nodes, attributes, element, blocks[anchor]["first"] + ORIGIN, table)
        bits = bits & ~marks.ASIDE if kept[number] or anchor - 1 <= number <= anchor + 3 else bits
        bits |= FAR * (not is_near and not bits & PLACED) | OUTSIDE * (not anchor <= number <= head_stop)
        bits |= marks.ASIDE * (number != anchor and _is_in_teaser(nodes, blocks, number, anchor))
        if bits & marks.ASIDE:
            continue
        start = max(blocks[number - 1]["stop"] + ORIGIN if number else ORIGIN, block["first"] - 12)
        for node in range(start, min(block["stop"], start + SMALL)):
            record = nodes[node]
            if record["attributes"] == record["attributes_stop"] or record["end"] - node > SMALL:
                continue
            if node < blocks[anchor]["first"] < record["end"]:
                continue
            said = _marks(page, nodes, attributes, node + ORIGIN, table)
            around = bits & ~(marks.NAME | marks.PUBLISHED) | said
            if said & _OF_DATE:
                value, stop = attribute_of(record, attributes, _DATETIME)
                if value == stop:
                    value, stop = attribute_of(
                        record, attributes, _TOOLTIP if record["tag"] == _ABBR else _CONTENT
                    )
                stop = copy_text(page, value, min(stop, value + DATELINE), node >= 0, out, at)
                count, at = _add(table, count, out, at, stop, (around | STAMP, place, number))
                bits |= said & (_OF_DATE | marks.UPDATED) if node > element else 0
            is_link = record["tag"] == _A
            is_name = (said & marks.NAME != 0) | is_link
            if said & _OF_AUTHOR or (
                is_name and (bits & marks.AUTHOR or (said & marks.USER and not bits & OUTSIDE))
            ):
                stop = copy_nodes(page, nodes, node + ORIGIN, record["end"] + ORIGIN, out, at)
                count, at = _add(table, count, out, at, stop, (around | LINKED * is_link, place, number))
        if number == anchor != opening or (is_long and (number > opening + ABOVE or block["digits"] < 4)):
            continue
        stop = copy_nodes(page, nodes, block["first"] + ORIGIN, block["stop"] + ORIGIN, out, at)
        stop = min(stop, at + DATELINE) if is_long else stop
        bits |= (
            marks_of_line(out, at, stop) | OPENING * is_long | LINKED * (block["linked"] == block["letters"])
        )
        heading = heading_around(nodes, element)
        if TRAITS[nodes[heading]["tag"]] & HEADING or bits & marks.TITLE:
            if everywhere and opening - BELOW <= number <= opening and not bits & LINKED:
                bits, place = bits | HEADING_LIKE, place_of(page, nodes, attributes, heading)
        elif 2 <= block["words"] <= 3 and block["words"] <= block["capitals"] < 6 and not block["digits"]:
            bits |= NAME_LIKE * (not bits & OUTSIDE)
        bits |= marks.NUMBERS * (block["digits"] > 2 and numbers_in(out, at, stop)[1])
        wanted = marks.AUTHOR | marks.BY | marks.NUMBERS | PLACED | NAME_LIKE | HEADING_LIKE
        count, at = _add(table, count, out, at, stop if bits & wanted else at, (bits | LINE, place, number))
    return count, at
