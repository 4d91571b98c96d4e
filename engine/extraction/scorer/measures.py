"""The kernel that measures each block and group, in ways that hold for any language and any class names.

A unit has three rows of inputs. The first has the logarithms of its counts and of its distances. The second
has each count over its size, and each count's share of the page. The third has its other shares.
"""

import numpy as np

from pagekin.engine.document.characters import (
    COMMA,
    DIGIT,
    FULL_STOP,
    IDEOGRAPH,
    SEPARATOR,
    WORDY,
    class_of,
    next_character,
)
from pagekin.engine.document.nodes import BLANK, CODE_BLOCK, HEAD, UNSEEN, Record, attribute_of
from pagekin.engine.document.parsing import skip_spaces
from pagekin.engine.document.tags import TAG, TEXT, keys_of
from pagekin.engine.encoding.scanner.intrinsics import ORIGIN, lower_word, mix, word_at, word_of
from pagekin.engine.encoding.scanner.keys import MULTIPLIER
from pagekin.engine.encoding.scanner.tokenizer import CASE_BIT
from pagekin.engine.encoding.scanner.walking import find_text
from pagekin.engine.extraction.scorer.lanes import LANES, greater, load, plus, rough_log, store, times
from pagekin.engine.extraction.scorer.outline import NAME, WORD, add_token
from pagekin.kernels.arrays import Array, Bytes, Int32s, Int64s
from pagekin.kernels.compiling import inline, loop

# Counts. Size is a mix of letters and words that is about the same for a text in any script.
SIZE, PROSE, BLOCKS, LINKED = range(4)
LINKS, EMPHASISED, CAPITALS, DIGITS = range(4, 8)
COMMAS, FULL_STOPS, SEPARATORS, REPEATED = range(8, 12)
HEADINGS, IMAGES, CONTROLS, SENTENCE_BLOCKS = range(12, 16)
# Distances.
CHILDREN, DEPTH, NODES, BYTES_BEFORE = range(16, 20)
BLOCKS_AFTER_TITLE, BLOCKS_BEFORE_TITLE, PROSE_AFTER_TITLE, PROSE_BEFORE_TITLE = range(20, 24)
KIN, KIN_PROSE, COPIES, PAGE_PROSE = range(24, 28)
PAGE_SIZE, SIBLINGS, PROSE_BEFORE, PROSE_AFTER = range(28, 32)
# Shares.
PLACE, PROSE_PLACE, SIZE_PLACE, OF_PARENTS_PROSE = range(64, 68)
OF_PARENTS_SIZE, IS_FIRST, IS_LAST, HOLDS_TITLE = range(68, 72)
IN_TITLE, TITLE_LIKENESS, IN_SUMMARY, HOLDS_SUMMARY = range(72, 76)
IS_COPY, KIN_SHARE, ENDS_IN_COMMA, ENDS_IN_SEPARATOR = range(76, 80)
REPEATS_OPENING, OPENING_RECURS, PRECEDES_KIN, FOLLOWS_KIN = range(80, 84)
OPENS_LIKE_KIN, IS_LISTING, ALIKE_SHARE = range(84, 87)
COUNTS, INPUTS = 16, 87
ROWS = 3
WORDS_READ, OPENING_WORDS, WORD_TOKENS, SUMMARY_WORDS = 12, 8, 5, 60
PROSE_SIZE = 120  # A block of this size or more, outside links, counts wholly as prose.
MARKS = 2048  # Places for the words of the title, and for the pairs of words of the description.
IN_THE_TITLE, IN_THE_SUMMARY = 1, 2

_TITLE, _META = TAG["title"], TAG["meta"]
_NAME, _PROPERTY, _CONTENT = keys_of("name property content")
_DESCRIPTION, _TYPE = word_of(b"descript"), word_of(b"og:type")
_TELLING_SIGNS = tuple(map(ord, "$€£©"))  # Each is read as a word.


@loop
def _read_words(page: Bytes, at: int, stop: int, words: Int64s, count: int, most: int) -> int:
    """Adds the keys of words to `words`, until it has `most`. All numbers of one length have one key."""
    key = ORIGIN
    while at < stop and count < most:
        code, at = next_character(page, at)
        bits = class_of(code)
        if bits >> WORDY & 1:
            key = key * 1021 + (1 if bits >> DIGIT & 1 else code | CASE_BIT)
        if key and (at >= stop or bits >> IDEOGRAPH & 1 or not bits >> WORDY & 1):
            words[count], count, key = key, count + 1, ORIGIN
        elif not key and bits and code in _TELLING_SIGNS:
            words[count], count = code, count + 1
    return count


@inline
def is_in_listing(nodes: Array, block: Record) -> bool:
    element, flags = block["element"] + ORIGIN, ORIGIN
    for _ in range(4):  # Its lines may have a few wrappers.
        element, flags = max(nodes[element]["parent"] + ORIGIN, ORIGIN), flags | nodes[element]["flags"]
    return flags & CODE_BLOCK != 0


@inline
def _mark_of(key: int) -> int:
    return mix(key, MULTIPLIER) & MARKS - 1


@loop
def _mark_head(page: Bytes, nodes: Array, attributes: Array, words: Int64s, marks: Bytes) -> tuple[int, int]:
    """Marks what the title and the description say. Gives the title's count of words, and `og:type`."""
    title_words = kind = ORIGIN
    for node in range(HEAD, min(nodes[HEAD]["end"] + 200, len(nodes) - 1)):  # A stray tag ends a head early.
        if nodes[node]["tag"] == _TITLE and not title_words and nodes[node + 1]["tag"] == TEXT:
            text = nodes[node + 1]
            title_words = _read_words(
                page, text["start"] + ORIGIN, text["stop"] + ORIGIN, words, ORIGIN, len(words)
            )
            for place in range(title_words):
                marks[_mark_of(words[place])] |= IN_THE_TITLE
        elif nodes[node]["tag"] == _META:
            start, stop = attribute_of(nodes[node], attributes, _NAME)
            if not start:
                start, stop = attribute_of(nodes[node], attributes, _PROPERTY)
            if find_text(page, start, stop, _DESCRIPTION) < stop:
                start, stop = attribute_of(nodes[node], attributes, _CONTENT)
                for place in range(1, _read_words(page, start, stop, words, ORIGIN, len(words))):
                    marks[_mark_of(words[place - 1] * 7 + words[place])] |= IN_THE_SUMMARY
            elif word_at(page, start, stop) == _TYPE:
                start, stop = attribute_of(nodes[node], attributes, _CONTENT)
                kind = lower_word(word_at(page, start, stop))
    return title_words, kind


@inline
def _first_with(key: int, block: int, table: Int64s) -> int:
    """The first block that came with this key. A row of the zeroed table is a key and that block."""
    key, mask = key | 1, len(table) - 1
    slot = mix(key, MULTIPLIER) & mask
    for _ in range(32):  # Keys that were chosen to collide then cost no more, and only look unique.
        if not table[slot, 0]:
            table[slot, 0], table[slot, 1] = key, block
        if table[slot, 0] == key:
            return int(table[slot, 1])
        slot = slot + 1 & mask
    return block


@loop
def _read_blocks(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    blocks: Array,
    units: Array,
    words: Int64s,
    marks: Bytes,
    tokens: Int32s,
    count: int,
    inputs: Array,
) -> tuple[int, int, int]:
    """What each block's first words show. Gives the count of tokens, the title's block and the summary's."""
    title_words, kind = _mark_head(page, nodes, attributes, words, marks)
    count = add_token(tokens, count, len(blocks), kind, NAME) if kind else count
    title = summary = -1 + ORIGIN
    best_title, best_summary = 0.45, 3
    for number in range(len(blocks)):
        block, read = blocks[number], ORIGIN
        for node in range(block["first"], block["stop"]):
            text = nodes[node]
            if text["tag"] == TEXT and not text["flags"] & (BLANK | UNSEEN):
                read = _read_words(
                    page, skip_spaces(page, text["start"]), text["stop"] + ORIGIN, words, read, WORDS_READ
                )
                if read == WORDS_READ:
                    break
        in_title = in_summary = opening = ORIGIN
        for place in range(read):
            in_title += marks[_mark_of(words[place])] & IN_THE_TITLE
            pair = words[place - 1] * 7 + words[place] if place else words[0]
            in_summary += marks[_mark_of(pair)] >> 1
            opening = opening * 31 + words[place] if place < OPENING_WORDS else opening
            if place < WORD_TOKENS:
                is_ideograph = 0x3040 <= words[place] <= 0x9FFF
                count = add_token(tokens, count, number, pair if is_ideograph else words[place], WORD)
        units[number]["opening"] = opening if read >= OPENING_WORDS else block["key"]
        units[number]["label"] = units[number]["path"] ^ mix(words[0] + 1 if read else 1, MULTIPLIER)
        share = in_title / max(read, 1)
        likeness = share * min(block["words"], title_words) / max(block["words"], title_words, 1)
        inputs[number, IN_TITLE], inputs[number, TITLE_LIKENESS] = share, likeness
        inputs[number, IN_SUMMARY] = in_summary / WORDS_READ
        heading = units[number]["heading"]
        likeness += 0.5 if heading == 1 else 0.25 * (heading > 0)
        likeness -= 0.2 * block["linked"] / block["letters"]
        if likeness > best_title:
            title, best_title = number, likeness
        if in_summary > best_summary:
            summary, best_summary = number, in_summary
    return count, title, summary


@loop
def _count_blocks(
    nodes: Array, blocks: Array, units: Array, table: Int64s, sums: Array, inputs: Array
) -> None:
    """`sums[i]` gets the counts of the blocks before `i`. A kind's totals are kept by its first block."""
    for number in range(len(blocks)):
        block, unit, own = blocks[number], units[number], inputs[number]
        size, ending = (block["letters"] + 4.0 * block["words"]) / 2, class_of(block["last"])
        linked = size * block["linked"] / block["letters"]
        prose = (size - linked) * min(1.0, (size - linked) / PROSE_SIZE)
        original = _first_with(block["key"], number, table)
        unit["kin"] = _first_with(unit["path"], number, table)
        unit["alike"] = _first_with(unit["ending"] + 2, number, table)
        inputs[unit["alike"], ALIKE_SHARE] += prose
        echoed = _first_with(unit["opening"] * 2, number, table)
        if echoed != number:
            own[REPEATS_OPENING], inputs[echoed, OPENING_RECURS] = 1, 1
        if number and units[number - 1]["path"] == unit["path"]:
            own[FOLLOWS_KIN], inputs[number - 1, PRECEDES_KIN] = 1, 1
        unit["label"] = _first_with(unit["label"], number, table)
        inputs[unit["label"], OPENS_LIKE_KIN] += unit["label"] != number
        own[IS_LISTING] = is_in_listing(nodes, block)
        inputs[original, COPIES] += 1
        inputs[unit["kin"], KIN] += 1
        inputs[unit["kin"], KIN_PROSE] += prose
        own[IS_COPY], own[NODES] = original != number, block["stop"] - block["first"]
        own[ENDS_IN_COMMA], own[ENDS_IN_SEPARATOR] = ending >> COMMA & 1, ending >> SEPARATOR
        if number:
            own[BYTES_BEFORE] = nodes[block["first"]]["start"] - nodes[blocks[number - 1]["stop"] - 1]["stop"]
        own[SIZE], own[PROSE], own[BLOCKS], own[LINKED], own[LINKS] = size, prose, 1, linked, block["links"]
        own[EMPHASISED], own[CAPITALS], own[DIGITS] = block["emphasised"], block["capitals"], block["digits"]
        own[COMMAS], own[FULL_STOPS], own[SEPARATORS] = (
            block["commas"],
            block["full_stops"],
            block["separators"],
        )
        own[REPEATED], own[HEADINGS] = size * own[REPEATS_OPENING], unit["heading"] > 0
        own[IMAGES], own[CONTROLS], own[SENTENCE_BLOCKS] = (
            unit["images"],
            unit["controls"],
            ending >> FULL_STOP & 1,
        )
        for place in range(COUNTS):
            sums[number + 1, place] = sums[number, place] + own[place]
    for number in range(len(blocks)):
        own, kin = inputs[number], inputs[units[number]["kin"]]
        own[COPIES] = inputs[_first_with(blocks[number]["key"], number, table), COPIES]
        own[KIN], own[KIN_PROSE] = kin[KIN], kin[KIN_PROSE]
        own[ALIKE_SHARE] = inputs[units[number]["alike"], ALIKE_SHARE]
    for number in range(len(blocks) - 1, -1, -1):
        inputs[number, OPENS_LIKE_KIN] = inputs[units[number]["label"], OPENS_LIKE_KIN] / inputs[number, KIN]


@loop
def measure(
    page: Bytes,
    nodes: Array,
    attributes: Array,
    blocks: Array,
    units: Array,
    words: Int64s,
    table: Int64s,
    marks: Bytes,
    sums: Array,
    tokens: Int32s,
    count: int,
    inputs: Array,
) -> int:
    """Fills `inputs`, and adds the blocks' words to `tokens`. Gives their new count.

    `table`, `marks`, `sums` and `inputs` are zeroed. The table's length is a power of two.
    """
    count, title, summary = _read_blocks(
        page, nodes, attributes, blocks, units, words, marks, tokens, count, inputs
    )
    _count_blocks(nodes, blocks, units, table, sums, inputs)
    total = sums[len(blocks)]
    for number in range(len(units)):
        unit, own = units[number], inputs[number]
        first, stop, parent = unit["first"], unit["stop"], units[unit["parent"]]
        before, after = sums[first], sums[stop]
        for place in range(COUNTS):
            own[place] = after[place] - before[place]
        scale = np.float32(1) / own[SIZE]
        for place in range(COUNTS):
            own[LANES + place] = np.sqrt(min(own[place] * scale, np.float32(2)))
            own[LANES + COUNTS + place] = np.sqrt(own[place] / (np.float32(total[place]) + np.float32(1)))
        own[CHILDREN], own[DEPTH], own[SIBLINGS] = unit["children"], unit["depth"], parent["children"]
        own[PAGE_PROSE], own[PAGE_SIZE] = total[PROSE], total[SIZE]
        own[PROSE_BEFORE], own[PROSE_AFTER] = before[PROSE], total[PROSE] - after[PROSE]
        if title >= 0:
            own[BLOCKS_AFTER_TITLE], own[BLOCKS_BEFORE_TITLE] = first - title, title + 1 - stop
            own[PROSE_AFTER_TITLE] = before[PROSE] - sums[title + 1, PROSE]
            own[PROSE_BEFORE_TITLE] = sums[title, PROSE] - after[PROSE]
        own[PLACE] = (first + stop) / (2 * len(blocks))
        own[PROSE_PLACE] = (before[PROSE] + after[PROSE]) / (2 * total[PROSE] + 1)
        own[SIZE_PLACE] = (before[SIZE] + after[SIZE]) / (2 * total[SIZE])
        opening, closing = sums[parent["first"]], sums[parent["stop"]]
        own[OF_PARENTS_PROSE] = own[PROSE] / (closing[PROSE] - opening[PROSE] + 1)
        own[OF_PARENTS_SIZE] = own[SIZE] / (closing[SIZE] - opening[SIZE])
        own[IS_FIRST], own[IS_LAST] = first == parent["first"], stop == parent["stop"]
        own[HOLDS_TITLE], own[HOLDS_SUMMARY] = first <= title < stop, first <= summary < stop
        own[KIN_SHARE] = own[KIN_PROSE] / (total[PROSE] + 1)
        own[ALIKE_SHARE] /= total[PROSE] + 1
        store(own, ORIGIN, times(rough_log(plus(greater(load(own, ORIGIN), 0.0), 1.0)), 0.125))
    return count
