"""What a template's different pages show: which text recurs, and what each path usually holds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pagekin.engine.extraction.scorer.layout import Layout
from pagekin.engine.extraction.scorer.weighing import CLUES, FITNESS, LARGEST_LOGIT, NOTES, gather_clues
from pagekin.kernels.arrays import FLOAT32, Array, Bools, Bytes, Int32s, zeroed

MOST_KEYS = 2048  # Of paths, and of texts.
# A page is a copy of another if they share this much of their likely main text: with one title, and with two.
SHARED_WITH_ONE_TITLE, SHARED_WITH_TWO = 0.5, 0.9
LEAST_OWN_BLOCKS = 3  # One or two may be a counter or a clock in the frame.
LEAST_TEXT, SHARED_OF_ALL = 100, 0.97  # Of a page with fewer likely letters, all counts, its frame too.


class Scored(NamedTuple):
    """A page that has blocks. `blocks` and `sizes` are from `joined_blocks`."""

    blocks: Array
    sizes: Int32s
    layout: Layout
    logits: Array


class Evidence(NamedTuple):
    """`weighing.py` describes these. Keys are the upper halves of the page's own, in order."""

    paths: Int32s
    facts: Bytes
    best: int
    texts: Int32s
    repeats: Bytes
    pages: int


def chances_of(logits: Array) -> Array:
    chances: Array = 0.5 + 0.5 * np.tanh(logits / 2)
    return chances


def different_pages(pages: Sequence[Scored], titles: Sequence[str]) -> list[int]:
    """One of each set of copies. Two captures of a page would make its article look like the frame."""
    keys, columns = np.unique(np.concatenate([page.blocks["key"] for page in pages]), return_inverse=True)
    rows = np.repeat(np.arange(len(pages)), [len(page.blocks) for page in pages])
    held, likely = np.zeros((2, len(pages), len(keys)), np.float32)
    held[rows, columns] = 1
    has_text = [bool(page.blocks["letters"] @ (page.logits > 0) >= LEAST_TEXT) for page in pages]
    weights = (chances_of(page.logits) if has else 1 for page, has in zip(pages, has_text, strict=True))
    likely[rows, columns] = np.concatenate(
        [page.blocks["letters"] * own for page, own in zip(pages, weights, strict=True)]
    )
    shared = likely @ held.T / (likely.sum(axis=1, keepdims=True) + 1e-9)
    shared, chosen = np.minimum(shared, shared.T).tolist(), list[int]()

    lines = np.zeros_like(held)
    lines[rows, columns] = np.concatenate([page.sizes for page in pages])
    own_blocks = (lines @ (1 - held.T)).tolist()

    def is_copy(page: int, other: int) -> bool:
        if not has_text[page] and own_blocks[page][other] < LEAST_OWN_BLOCKS:
            return True
        least = SHARED_WITH_ONE_TITLE if titles[page] == titles[other] else SHARED_WITH_TWO
        return bool(shared[page][other] >= (least if has_text[page] else SHARED_OF_ALL))

    for page in range(len(pages)):
        if not any(is_copy(page, other) for other in chosen):
            chosen.append(page)
    return chosen


def learn_evidence(pages: Sequence[Scored]) -> Evidence:
    """From two different pages or more."""
    count, sizes = len(pages), [len(page.blocks) for page in pages]
    keys, letters, linked = (
        np.concatenate([page.blocks[name] for page in pages]) for name in ("key", "letters", "linked")
    )
    logits, owners = np.concatenate([page.logits for page in pages]), np.repeat(np.arange(count), sizes)
    texts, of_blocks, has_text = _by_page(keys, owners, count)
    repeats = has_text.sum(axis=1)
    fixed = ((repeats - 1) / (count - 1))[of_blocks]
    scores = logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT) / (2 * LARGEST_LOGIT) + 0.5
    varying = (1 - fixed) * np.array([letters * chances_of(logits), letters - linked])
    sums = np.zeros((5, len(keys) + 1))
    np.cumsum([letters, letters * scores, letters * fixed, *varying], axis=1, out=sums[:, 1:])

    steps, starts = np.concatenate([page.layout.steps for page in pages]), np.cumsum([0, *sizes])
    owners = np.repeat(np.arange(count), [len(page.layout.steps) for page in pages])
    paths, of_steps, has_path = _by_page(steps["path"], owners, count)
    within = sums[:, steps["stop"] + starts[owners]] - sums[:, steps["first"] + starts[owners]]
    # By what is summed, by path and by page.
    totals = np.array([np.bincount(of_steps * count + owners, each, has_path.size) for each in within])
    totals, present = totals.reshape(len(sums), -1, count), has_path.sum(axis=1)
    means = (totals[1:3] / np.maximum(totals[0], 1)).sum(axis=2) / present
    fits = (2 * totals[3:] / (totals[0] + np.diff(sums[3:, starts])[:, None] + 1e-9)).mean(axis=2)
    facts = np.rint(255 * np.column_stack([present / count, *means, *fits])).astype(np.uint8)
    common, repeated = _commonest(present), _commonest(repeats)
    best = int(facts[common, FITNESS].argmax())
    return Evidence(
        paths[common], facts[common], best, texts[repeated], repeats[repeated].astype(np.uint8), count
    )


def _by_page(keys: Array, owners: Array, count: int) -> tuple[Int32s, Array, Bools]:
    """The distinct keys, the place of each key among them, and which pages have each."""
    distinct, places = np.unique((keys >> 32).astype(np.int32), return_inverse=True)
    has = np.zeros((len(distinct), count), np.bool_)
    has[places, owners] = True
    return distinct, places, has


def _commonest(pages: Array) -> Array:
    return np.sort(np.argsort(-pages, kind="stable")[: min(MOST_KEYS, np.count_nonzero(pages > 1))])


def clues_of(page: Scored, evidence: Evidence) -> Array:
    units, inputs, _, steps = page.layout
    notes, clues = zeroed(len(steps), FLOAT32, NOTES), np.empty((len(page.blocks), CLUES), np.float32)
    gather_clues(page.blocks, units, inputs, steps, page.logits, *evidence, notes, clues)
    return clues
