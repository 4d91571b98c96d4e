"""Which of a page's blocks its answer holds."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from bench.text_model.answers import Answered, f1, words_of
from pagekin.engine.extraction.scorer.layout import Layout
from pagekin.engine.extraction.scorer.measures import FOLLOWS_KIN, IS_LISTING, OPENS_LIKE_KIN, PRECEDES_KIN

RUN = 3  # Words.
LONGEST_LABEL = 14  # Words, of a line that a forum adds to each post.
UNKNOWN = -1.0


def _runs(words: Sequence[str], length: int = RUN) -> list[tuple[str, ...]]:
    return list(zip(*(words[at:] for at in range(length)), strict=False))


def label_blocks(page: Answered, blocks: list[list[str]], layout: Layout) -> np.ndarray:
    """From 0 to 1 for each block, given its words; or `UNKNOWN`."""
    units = layout.units
    if page.wanted:
        return _by_snippets(page, blocks, units)
    answer = words_of(page.text)
    runs, lines = Counter(_runs(answer)), Counter(tuple(words_of(line)) for line in page.text.splitlines())
    stream = [word for block in blocks for word in block]
    covered = np.zeros(len(stream) + 1)
    for at, run in enumerate(_runs(stream, RUN + 1)):  # Across blocks too, which places the short ones.
        if run[:-1] in runs and run[1:] in runs:
            covered[at : at + RUN + 1] = 1
    sizes = np.array(list(map(len, blocks)))
    stops, sums = np.cumsum(sizes), np.append(0, np.cumsum(covered))
    labels = (sums[stops] - sums[stops - sizes]) / np.maximum(sizes, 1)
    labels = np.clip((labels - 0.3) / 0.5, 0, 1)
    nearby = np.convolve(labels * np.minimum(sizes, 20), [1, 2, 3, 0, 3, 2, 1])[3:-3]
    copies = defaultdict(list)
    for number, block in enumerate(map(tuple, blocks)):
        if block and block in lines and nearby[number]:
            labels[number] = 1
        if labels[number]:
            copies[block].append(number)
    for block, numbers in copies.items():  # A text that the page repeats may be in the answer only once.
        if len(numbers) > 1 and len(block) >= RUN:
            counts = [runs[run] for run in _runs(block) if run in runs] or [lines[block]]
            labels[sorted(numbers, key=lambda each: -nearby[each])[max(1, min(counts)) :]] = 0
    _doubt_other_policies(page, sizes, layout, labels)
    labels[sizes == 0] = UNKNOWN
    _leave_out_title(page, blocks, units, labels)
    return labels


def _doubt_other_policies(page: Answered, sizes: np.ndarray, layout: Layout, labels: np.ndarray) -> None:
    """Some answers have each post's author and date, and some lack an article's listings and headings."""
    units, inputs, is_content = layout.units[: len(sizes)], layout.inputs[: len(sizes)], labels > 0.5
    if page.kind == "forum" or page.source == "magic-forums":
        longest = np.zeros(len(sizes))
        np.maximum.at(longest, units["kin"], sizes)
        is_label = (longest[units["kin"]] < LONGEST_LABEL) & (np.bincount(units["kin"])[units["kin"]] > 1)
        is_label &= is_content & ~np.isin(units["parent"], units["parent"][is_content & ~is_label])
        is_once_a_post = inputs[:, FOLLOWS_KIN] + inputs[:, PRECEDES_KIN] == 0
        labels[is_label] = np.where(is_once_a_post | (inputs[:, OPENS_LIKE_KIN] > 0.5), 0, UNKNOWN)[is_label]
    is_within = (np.cumsum(is_content) > 0) & (np.cumsum(is_content) < is_content.sum())
    opens_part = (units["heading"] > 1) & np.roll(is_content, -1)
    labels[~is_content & is_within & (opens_part | (inputs[:, IS_LISTING] > 0))] = UNKNOWN


def _leave_out_title(page: Answered, blocks: list[list[str]], units: np.ndarray, labels: np.ndarray) -> None:
    """The title has a column of its own, whatever the set's policy."""
    title = Counter(words_of(page.title))
    for number in np.flatnonzero(labels > 0)[:2]:
        if units["heading"][number] == 1 or (title and f1(Counter(blocks[number]), title) > 0.9):
            labels[number] = 0
            return


def _by_snippets(page: Answered, blocks: list[list[str]], units: np.ndarray) -> np.ndarray:
    """A snippet's block, and those beside it in the same markup."""
    texts, labels = ["".join(block) for block in blocks], np.full(len(blocks), UNKNOWN)
    paths, parents = units["path"][: len(blocks)], units["parent"][: len(blocks)]
    for snippets, label in ((page.unwanted, 0), (page.wanted, 1)):
        for snippet in ("".join(words_of(each)) for each in snippets):
            holders = [number for number, text in enumerate(texts) if snippet and snippet in text]
            if len(holders) == 1 or not label:
                labels[holders] = label
    wanted, unwanted = np.flatnonzero(labels == 1), np.flatnonzero(labels == 0)
    is_open = labels == UNKNOWN
    labels[is_open & np.isin(parents, np.setdiff1d(parents[unwanted], parents[wanted]))] = 0
    if len(wanted):
        is_between = (wanted[0] < np.arange(len(blocks))) & (np.arange(len(blocks)) < wanted[-1])
        labels[is_open & is_between & np.isin(paths, paths[wanted])] = 1
    _leave_out_title(page, blocks, units, labels)
    return labels
