"""The kernels that list the short texts of a page that may be the date or the author of a post."""

import numpy as np

from pagekin.engine.document.nodes import BLANK, UNSEEN, Record, attribute_of
from pagekin.engine.document.parsing import skip_spaces
from pagekin.engine.document.tags import EMPHASIS, HEADING, TAG, TEXT, TRAITS, keys_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, byte_at
from pagekin.engine.encoding.scanner.keys import name_key, pair_key, text_key
from pagekin.engine.extraction.metadata import marks
from pagekin.engine.extraction.metadata.marks import kind_of, marks_of, marks_of_line, numbers_in, place_of
from pagekin.kernels.arrays import Array, Bools, Bytes, Int64s
from pagekin.kernels.compiling import brief_kernel, inline, loop, loop_kernel

SIGN = np.dtype(
    [
        ("place", np.int64),
        ("key", np.int64),  # Equal for equal texts.
        ("node", np.int32),  # A text, or an element whose attribute has the date.
        ("block", np.int32),
        ("as_date", np.int32),  # How much it looks like the date of a post; 0 if it is no date.
        ("as_name", np.int32),
    ]
)
LONGEST_LINE, LONGEST_DATE, LONGEST_NAME = 300, 120, 48  # Letters, then bytes.
MARKED_NAME = 4  # With so much, the markup says that a text is a name.
HEADER = 15  # The blocks of a post that may come before its text.
SMALL = 24  # Nodes. A larger element does not say what each of its texts is.
_TIME, _IMG, _A, _CITE = TAG["time"], TAG["img"], TAG["a"], TAG["cite"]
_DATETIME, _TOOLTIP, _ALT = keys_of("datetime title alt")
_OF_PERSON = marks.AUTHOR | marks.PROFILE | marks.USER
_COLON, _SPACE = b": "


@loop
def _as_date(page: Bytes, start: int, stop: int) -> int:
    """2 for a date, also one such as "3 days ago"; and 1 for a time of day."""
    numbers, is_dated, is_timed = numbers_in(page, start, stop)
    if not is_dated and stop - start < (LONGEST_NAME if numbers else LONGEST_NAME // 2):
        is_dated = marks_of_line(page, start, stop) & marks.AGO != 0
    return 2 * (is_dated or (is_timed and numbers > 2)) + is_timed


@inline
def _trimmed(page: Bytes, text: Record) -> tuple[int, int]:
    start, stop = skip_spaces(page, text["start"]), text["stop"] + ORIGIN
    while byte_at(page, stop - 1) <= _SPACE and stop > start:
        stop -= 1
    return start, stop


@loop
def _stamp_of(page: Bytes, nodes: Array, attributes: Array, node: int) -> tuple[int, int]:
    """Where an element has a date in an attribute. Both are 0 if it has none."""
    start, stop = attribute_of(nodes[node], attributes, _DATETIME)
    if start == stop and nodes[node]["end"] - node < 6:
        start, stop = attribute_of(nodes[node], attributes, _TOOLTIP)
    if 0 < stop - start < LONGEST_NAME and _as_date(page, start, stop) > 1:
        return start, stop
    return ORIGIN, ORIGIN


@loop_kernel
def has_dates_alike(page: Bytes, nodes: Array, attributes: Array, blocks: Array, kept: Bools) -> bool:
    """Whether two dated lines in the main text or at its ends have the same markup, and main text between."""
    first, last, seen, recent = len(blocks), -1, 0, 0  # The last two have a bit for each hash of a kind.
    for number in range(len(blocks)):
        if kept[number]:
            first, last = min(first, number), number
    for number in range(max(first - HEADER, 1), min(last + HEADER, len(blocks))):
        block, is_dated = blocks[number], False
        may_show = block["letters"] < LONGEST_LINE / 2
        for node in range(blocks[number - 1]["stop"], block["stop"] if may_show else block["first"]):
            if nodes[node]["tag"] != TEXT:
                is_dated |= _stamp_of(page, nodes, attributes, node + ORIGIN)[1] > 0
            elif not nodes[node]["flags"] and 0 < block["digits"] < 24:
                start, stop = _trimmed(page, nodes[node])
                is_dated |= stop - start < LONGEST_DATE and _as_date(page, start, stop) > 0
        if may_show and 0 < block["digits"] < 3 and block["words"] < 5 and not is_dated:  # As "8th March" is.
            is_dated = marks_of(page, nodes[nodes[block["first"]]["parent"]], attributes) & marks.DATE != 0
        if is_dated:
            bit = 1 << (pair_key(kind_of(page, nodes[block["element"]], attributes), ORIGIN) & 63)
            if seen & bit:
                return True
            recent |= bit
        elif kept[number]:
            seen |= recent
    return False


@inline
def _as_name(nodes: Array, said: Int64s, node: int) -> tuple[int, int, int]:
    """How much a text's markup is that of a name; the marks around it; and its link, or else its element."""
    score = around = 0
    outer = owner = nodes[node]["parent"] + ORIGIN
    for level in range(5):
        if nodes[outer]["end"] - outer > SMALL * (level + 1):
            break
        bits, tag = said[outer], nodes[outer]["tag"]
        is_own = nodes[outer]["end"] - outer <= 6
        if bits & _OF_PERSON:
            score += (4 if is_own else 1) * (not around & _OF_PERSON) + 3 * (
                is_own and bits & marks.NAME != 0
            )
            score += 2 * (tag == _A)
        if is_own and (tag in (_A, _CITE) or TRAITS[tag] & (EMPHASIS | HEADING)):
            score += 1 + (tag == _CITE)
            owner = outer if tag == _A else owner
        around |= bits if is_own or level < 2 else bits & _OF_PERSON
        outer = max(nodes[outer]["parent"] + ORIGIN, ORIGIN)
    return score + 2 * (around & marks.NAME != 0) - 4 * (around & marks.TITLE != 0), around, owner


@loop_kernel
def find_signs(
    page: Bytes, nodes: Array, attributes: Array, blocks: Array, signs: Array, facts: Array
) -> int:
    """Fills `signs` and gives their number. For each node, `facts` gets its marks, its kind, and the letters
    outside links that come before it. Quotations hold no signs.
    """
    said, count, number, letters, quote_end = facts[0], 0, 0, 0, 0
    portrayed = ORIGIN  # The key of the first text of a picture since the last text.
    for node in range(len(nodes)):
        record = nodes[node]
        while number < len(blocks) and blocks[number]["stop"] <= node:
            number += 1
        facts[0, node], facts[1, node], facts[2, node] = 0, 0, letters
        if record["flags"] & (UNSEEN | BLANK) or number == len(blocks):
            continue
        block, as_date, as_name = blocks[number], 0, 0
        letters += (block["letters"] - block["linked"]) * (node == block["first"])
        if record["tag"] != TEXT:
            said[node], facts[1, node] = marks_of(page, record, attributes), kind_of(page, record, attributes)
            if said[node] & marks.QUOTE and record["end"] - node < 20 * SMALL:
                quote_end = max(quote_end, record["end"] + ORIGIN)
            if record["tag"] == _IMG and not portrayed:
                start, stop = attribute_of(record, attributes, _ALT)
                portrayed = name_key(page, start, stop) * (0 < stop - start <= LONGEST_NAME)
            start, stop = _stamp_of(page, nodes, attributes, node + ORIGIN)
            if stop:
                as_date = 5 + (record["tag"] == _TIME) - 4 * (said[node] & marks.UPDATED != 0)
            owner = node
        else:
            start, stop = _trimmed(page, record)
            is_portrayed, portrayed = portrayed != 0 and portrayed == name_key(page, start, stop), ORIGIN
            if block["letters"] > LONGEST_LINE or stop - start > LONGEST_DATE:
                continue
            as_name, around, owner = _as_name(nodes, said, node)
            as_name += 2 * (is_portrayed and as_name == 0)  # An avatar names its owner.
            as_date = _as_date(page, start, stop)
            is_marked = around & (marks.DATE | marks.PUBLISHED) != 0 and block["digits"] > 0
            as_date += (as_date > 0 or stop - start < 20) * is_marked
            if (
                (as_date > 1 and not (around & _OF_PERSON and as_date == 2 and as_name > MARKED_NAME))
                or not 1 < stop - start <= LONGEST_NAME
                or byte_at(page, stop - 1) == _COLON
            ):
                as_name = 0
            else:
                as_name = max(as_name, 0) * (block["letters"] > block["digits"] + block["commas"] + 1)
        if (as_date or as_name) and node >= quote_end and count < len(signs):
            sign = signs[count]
            sign["place"], sign["key"] = place_of(page, nodes, attributes, owner), text_key(page, start, stop)
            sign["node"], sign["block"], sign["as_date"], sign["as_name"] = node, number, as_date, as_name
            count += 1
    facts[2, len(nodes)] = letters
    return count


@brief_kernel
def find_starts(nodes: Array, anchors: Array, starts: Array) -> None:
    """For each of several nodes, the outermost element around it that does not hold the one before.

    The first does not hold the one after.
    """
    for number in range(len(anchors)):
        node, other = anchors[number] + ORIGIN, anchors[number - 1 if number else 1]
        while not nodes[node]["parent"] <= other < nodes[nodes[node]["parent"]]["end"]:
            node = nodes[node]["parent"] + ORIGIN
        starts[number] = node


@brief_kernel
def find_best(signs: Array, ranges: Array, best: Array) -> None:
    """`ranges` has a row of first nodes and one of stops. `best` gets the highest `as_date` and `as_name`."""
    for number in range(ranges.shape[1]):
        low, high = ORIGIN, len(signs)
        while low < high:
            middle = low + high >> 1
            low, high = (middle + 1, high) if signs[middle]["node"] < ranges[0, number] else (low, middle)
        while low < len(signs) and signs[low]["node"] < ranges[1, number]:
            best[0, number] = max(best[0, number], signs[low]["as_date"])
            best[1, number] = max(best[1, number], signs[low]["as_name"])
            low += 1


@brief_kernel
def sum_before(blocks: Array, sizes: Int64s, sums: Int64s) -> None:
    total = number = ORIGIN
    for node in range(len(sums)):
        if number < len(blocks) and blocks[number]["first"] < node:
            total, number = total + sizes[number], number + 1
        sums[node] = total
