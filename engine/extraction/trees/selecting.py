"""Matching any CSS or XPath on a forest: plain CSS in the kernel, and the rest through lxml."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.queries import lxml_tree, on_page
from pagekin.engine.extraction.trees.selectors import Matches, Selectors, steps_of
from pagekin.engine.extraction.trees.tags import TEXT
from pagekin.kernels.arrays import Int64s


class Selection:
    def __init__(self, selectors: Sequence[str]) -> None:
        self._selectors = selectors
        self._is_plain = np.array([steps_of(selector) is not None for selector in selectors])
        self._plain = Selectors([selector if steps_of(selector) else "html" for selector in selectors])

    def find(self, forest: Forest, pages: Int64s, selectors: Int64s) -> Matches:
        """As `Selectors.find`. The pairs are in order of page, then of selector."""
        plain = self._is_plain[selectors]
        matches = self._plain.find(forest, pages[plain], selectors[plain])
        if plain.all():
            return matches
        found = [np.array(matches).T]
        for page in np.unique(pages[~plain]).tolist():
            root, nodes = _tree(forest, page)
            for number in selectors[~plain & (pages == page)].tolist():
                chosen = [] if root is None else on_page(self._selectors[number], root)
                rows = (
                    [(page, number, nodes[each]) for each in chosen if each in nodes]
                    if isinstance(chosen, list)
                    else []
                )
                found.append(np.array(rows, np.int64).reshape(-1, 3))
        table = np.concatenate(found)
        return Matches(*table[np.lexsort(table.T[::-1])].T)


def _tree(forest: Forest, page: int) -> tuple[Any, dict[Any, int]]:
    """lxml's root, and the node of each of its elements. Both trees list them in the same order."""
    root, (first, stop) = lxml_tree(forest.page(page)), forest.firsts[page : page + 2]
    roots = [] if root is None else [root, *root.itersiblings("*")]
    nodes = first + np.flatnonzero(forest.nodes["tag"][first:stop] != TEXT)
    return root, dict(
        zip((element for top in roots for element in top.iter("*")), nodes.tolist(), strict=False)
    )
