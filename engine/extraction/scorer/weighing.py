"""The kernel that corrects a page's scores by what the other pages of its template show."""

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.extraction.scorer.lanes import LANES, greater, load, plus, store, times
from pagekin.engine.extraction.scorer.measures import (
    DIGITS,
    IS_LISTING,
    KIN,
    LINKED,
    OPENS_LIKE_KIN,
    SENTENCE_BLOCKS,
    SIZE,
)
from pagekin.engine.extraction.scorer.network import add_products, fill
from pagekin.kernels.arrays import Array, Bytes, Int32s
from pagekin.kernels.compiling import brief_kernel, inline, loop

# What is known of a path, each from 0 to 255: the share of pages that have it, the mean score of the text in
# it, and the share of that text that other pages repeat. Then the F1 that taking all of it and no more would
# get: of the text that the network chose, and of all that varies outside links. The last needs no model.
PRESENCE, SCORE, FIXED, FITNESS, COVERAGE = range(5)
FACTS = 5
LARGEST_LOGIT = 6.0
# What is noted of a step besides: whether its path is known, and what it has of the steps above it.
_KNOWN, _BEST_ABOVE, _COVERAGE_ABOVE, _IN_BEST, _FIXED_ABOVE, _BELOW_BEST = range(5, 11)
NOTES = 11
# A block's clues are the notes of its step, then these of itself, and then these of its page.
_SCORE_ABOVE, _PRESENCE_ABOVE, _KNOWN_ABOVE, _LOGIT, _RECURS, REPEATS = range(11, 17)
_IS_TITLE, _IS_HEADING, _BEFORE, _AFTER = range(17, 21)
_MOST_BEFORE, _MOST_AFTER, _RECURS_BEFORE, _RECURS_AFTER, _OF_KIN, _KIN_LETTERS = range(21, 27)
_FITTEST, _FEWNESS, _CONTENT_IN_BEST, _BEST_IS_CONTENT, _HAS_BEST = range(27, 32)
FAMILIARITY = 32  # The share of the page's likely text that is on a known path, or inside the best.
_INPUTS = (
    SIZE,
    LANES + LINKED,
    LANES + DIGITS,
    SENTENCE_BLOCKS,
    KIN,
    OPENS_LIKE_KIN,
    IS_LISTING,
)  # Come last.
_SIZE, _LINKED, _OPENS_LIKE_KIN = (
    FAMILIARITY + 1 + _INPUTS.index(each) for each in (SIZE, LANES + LINKED, OPENS_LIKE_KIN)
)
_SHORT = 0.5  # The input of size for about three words.
CLUES = FAMILIARITY + 1 + len(_INPUTS)


@inline
def _find(keys: Int32s, key: int) -> int:
    """Its place among the sorted keys, or -1. With no branch to guess, this is several times as fast."""
    wanted, low, count = np.int32(key >> 32), ORIGIN, len(keys)
    while count > 1:
        half = count >> 1
        low += half * (keys[low + half] <= wanted)
        count -= half
    return low if count and keys[low] == wanted else -1


@inline
def _bounded(logit: float) -> float:
    return min(1.0, max(-1.0, logit / LARGEST_LOGIT))


@loop
def _note_steps(steps: Array, paths: Int32s, facts: Bytes, best: int, notes: Array) -> None:
    """A step that the template's pages lack takes the facts of the one above it."""
    for number in range(len(steps)):
        own, above, row = notes[number], notes[steps[number]["parent"]], _find(paths, steps[number]["path"])
        for fact in range(FACTS):
            own[fact] = facts[row, fact] / 255 if row >= 0 else above[fact]
        own[_KNOWN] = row >= 0
        own[_BEST_ABOVE] = max(own[FITNESS], above[_BEST_ABOVE])
        own[_COVERAGE_ABOVE] = max(own[COVERAGE], above[_COVERAGE_ABOVE])
        own[_BELOW_BEST] = 1.0 if row == best else 0.6 * above[_BELOW_BEST]
        own[_IN_BEST] = max(above[_IN_BEST], row == best)
        own[_FIXED_ABOVE] = above[FIXED]


@loop
def _note_surroundings(blocks: Array, units: Array, clues: Array) -> None:
    """Adds what the other blocks of the page show. A path's totals are kept by its first block."""
    most = recurs = np.float32(0)
    for number in range(len(blocks)):
        own, kin, letters = clues[number], clues[units[number]["kin"]], blocks[number]["letters"]
        own[_MOST_BEFORE], own[_RECURS_BEFORE], own[_OF_KIN], own[_KIN_LETTERS] = most, recurs, 0, 0
        most, recurs = max(most, own[_LOGIT]), own[_RECURS]
        kin[_OF_KIN] += letters * own[_LOGIT]
        kin[_KIN_LETTERS] += letters
    most = recurs = np.float32(0)
    for number in range(len(blocks) - 1, -1, -1):
        own, kin = clues[number], clues[units[number]["kin"]]
        own[_MOST_AFTER], own[_RECURS_AFTER] = most, recurs
        most, recurs = max(most, own[_LOGIT]), own[_RECURS]
        own[_OF_KIN] = kin[_OF_KIN] / kin[_KIN_LETTERS]
        own[_KIN_LETTERS] = kin[_KIN_LETTERS] / (kin[_KIN_LETTERS] + 200)


@brief_kernel
def gather_clues(
    blocks: Array,
    units: Array,
    inputs: Array,
    steps: Array,
    logits: Array,
    paths: Int32s,
    facts: Bytes,
    best: int,
    texts: Int32s,
    repeats: Bytes,
    pages: int,
    notes: Array,
    clues: Array,
) -> None:
    """Fills a row of `clues` for each block. `notes` is zeroed, and has a row for each step.

    `best` is the path with the highest fitness, and `repeats` says how many of the `pages` have each text.
    """
    _note_steps(steps, paths, facts, best, notes)
    content = in_best = known = best_size = 1e-3
    for number in range(len(blocks)):
        note, letters = notes[units[number]["step"]], blocks[number]["letters"]
        expected = letters * min(1.0, max(0.0, 0.5 + logits[number] / LARGEST_LOGIT))
        content, best_size = content + expected, best_size + letters * note[_IN_BEST]
        in_best, known = (
            in_best + expected * note[_IN_BEST],
            known + expected * max(note[_KNOWN], note[_IN_BEST]),
        )
    fittest, fullest = facts[best, FITNESS] / 255 + 1e-3, 1e-3
    for row in range(len(facts)):
        fullest = max(fullest, facts[row, COVERAGE] / 255)
    for number in range(len(blocks)):
        step, own, row = units[number]["step"], clues[number], _find(texts, blocks[number]["key"])
        note, above = notes[step], notes[steps[step]["parent"]]
        for place in range(NOTES):
            own[place] = note[place]
        own[FITNESS], own[_BEST_ABOVE] = note[FITNESS] / fittest, note[_BEST_ABOVE] / fittest
        own[COVERAGE], own[_COVERAGE_ABOVE] = note[COVERAGE] / fullest, (note[_COVERAGE_ABOVE] / fullest) ** 4
        own[_BEST_ABOVE] **= 4  # Only those near the best matter.
        own[_BEFORE] = _bounded(logits[max(number - 1, 0)])
        own[_AFTER] = _bounded(logits[min(number + 1, len(blocks) - 1)])
        own[_SCORE_ABOVE], own[_PRESENCE_ABOVE], own[_KNOWN_ABOVE] = (
            above[SCORE],
            above[PRESENCE],
            above[_KNOWN],
        )
        own[_LOGIT] = _bounded(logits[number])
        own[_RECURS], own[REPEATS] = row >= 0, (repeats[row] - 1) / (pages - 1) if row >= 0 else 0.0
        for place in range(len(_INPUTS)):
            own[FAMILIARITY + 1 + place] = inputs[number, _INPUTS[place]]
        own[_IS_TITLE], own[_IS_HEADING] = units[number]["heading"] == 1, units[number]["heading"] > 1
        own[_FITTEST], own[_FEWNESS], own[FAMILIARITY] = fittest, 2 / pages, known / content
        own[_CONTENT_IN_BEST], own[_BEST_IS_CONTENT] = in_best / content, in_best / best_size
        own[_HAS_BEST] = best_size > 1
    _note_surroundings(blocks, units, clues)


@brief_kernel
def correct(clues: Array, layers: Array, work: Array, logits: Array) -> None:
    """Adds to `logits` the mean output of several hidden layers, as one alone depends much on its seed.

    After a row for each clue, a layer has its bias, and then the output's weights.
    `work` has two rows a block.
    """
    sums, outputs = work[0], work[1]
    for turn in range(len(layers)):
        layer = layers[turn]
        fill(sums, layer, ORIGIN + CLUES)
        add_products(clues, CLUES, layer, sums)
        for number in range(len(clues)):
            output = times(greater(load(sums, number), 0.0), load(layer, CLUES + 1))
            store(outputs, number, plus(load(outputs, number), output) if turn else output)
    for number in range(len(clues)):
        change = np.float32(0)
        for lane in range(LANES):
            change += outputs[number, lane]
        # A linked name, or a label such as "Posts: 12", varies and stands among the text, yet is none of it.
        is_label = clues[number, _LINKED] > 0.99 or clues[number, _OPENS_LIKE_KIN] > 0
        if is_label and clues[number, _SIZE] < _SHORT:
            change = min(change, np.float32(0))
        logits[number] = LARGEST_LOGIT * _bounded(logits[number]) + change / len(layers)
