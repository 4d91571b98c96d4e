"""Where a template's pages have their titles."""

import re
from typing import NamedTuple

import numpy as np

from pagekin.engine.extraction.affixes import shared_end, shared_start
from pagekin.engine.extraction.text.plain import plain_texts
from pagekin.engine.extraction.text.weights import Weights
from pagekin.engine.extraction.trees.naming import Namer
from pagekin.engine.extraction.trees.selectors import Selectors
from pagekin.engine.extraction.trees.tags import HEADING, TAG, TRAITS
from pagekin.kernels.arrays import Int64s

HEADINGS_TRIED = 5  # Of each page.
_SEPARATOR = r"(?: [-–—»«·•/>] |\s?(?:\||::|_|｜)\s?|: )"


class Title(NamedTuple):
    selector: str | None  # Of the heading that is the title.
    affixes: tuple[str, str]  # What `<title>` has before and after it, such as the site's name.
    headings: Int64s


def find_title(weights: Weights, namer: Namer) -> Title:
    forest, tags = weights.forest, weights.forest.nodes["tag"]
    declared = np.flatnonzero(tags == TAG["title"])
    pages, firsts = np.unique(forest.page_of(declared), return_index=True)
    headings = np.flatnonzero(TRAITS[tags] & HEADING)
    headings = headings[weights.within(~weights.fixed, headings) > 0]
    owners = forest.page_of(headings)
    order = np.lexsort((tags[headings] != TAG["h1"], owners))
    headings = headings[order][np.arange(len(order)) - np.searchsorted(owners, owners) < HEADINGS_TRIED]
    elements = np.concatenate([declared[firsts], headings])
    texts = [" ".join(text.split()) for text in plain_texts(forest, elements, np.arange(len(elements) + 1))]
    titles = dict(zip(pages.tolist(), texts, strict=False))

    best: dict[int, tuple[float, int]] = {}
    for page, heading, text in zip(
        forest.page_of(headings).tolist(), headings.tolist(), texts[len(pages) :], strict=True
    ):
        words, title = _words(text), _words(titles.get(page, ""))
        likeness = len(words) * (words in title and 4 * len(words) > len(title)) + 0.5 * (
            tags[heading] == TAG["h1"]
        )
        if likeness > best.get(page, (0, 0))[0]:
            best[page] = likeness, heading
    chosen = np.array([heading for _, heading in best.values()], np.int64)
    selector = _selector_of(chosen, namer) if 2 * len(chosen) > len(forest) else None
    return Title(selector, _affixes(list(titles.values())), chosen if selector else chosen[:0])


def _words(text: str) -> str:
    return re.sub(r"\W+", "", text.lower())


def _selector_of(headings: Int64s, namer: Namer) -> str | None:
    """The one whose first match is the heading most often."""
    forest, candidates = namer.forest, namer.ranked(headings[[0, len(headings) // 2]].tolist())
    matches = Selectors(candidates).everywhere(forest)
    firsts = matches.take(np.diff(matches.pages * len(candidates) + matches.selectors, prepend=-1) > 0)
    right = np.isin(firsts.nodes, headings)
    scores = np.bincount(firsts.selectors, np.where(right, 1, -1), len(candidates))
    return candidates[int(scores.argmax())] if 3 * scores.max() > len(headings) else None


def _affixes(titles: list[str]) -> tuple[str, str]:
    distinct = sorted(set(titles))
    if len(distinct) < 2:
        return "", ""
    start = re.match(f".*{_SEPARATOR}", shared_start(distinct))
    end = re.search(f"{_SEPARATOR}.*", shared_end(distinct))
    return start[0] if start else "", end[0] if end else ""
