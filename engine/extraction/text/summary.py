"""Selectors that say, for people to read and edit, which blocks were kept on a template's pages."""

from collections.abc import Iterable, Sequence

import numpy as np

from pagekin.engine.document.selectors.matcher import Matcher
from pagekin.engine.document.selectors.matching import NODE, SELECTOR
from pagekin.engine.document.selectors.naming import Namer
from pagekin.engine.document.selectors.queries import is_same_in_lxml
from pagekin.engine.document.selectors.steps import Selector
from pagekin.engine.document.tags import TEXT
from pagekin.engine.document.tree import Document
from pagekin.kernels.arrays import Array, Bools, Int32s

PAGES_NAMED = 3  # Their elements give the candidates, and lxml checks the chosen ones on them.
MOST_CONTENT, MOST_DROPS, PARTS_NAMED, MOST_CHECKED = 3, 6, 6, 8
COST_OF_A_STEP = 0.004  # Against an F1 from 0 to 1.
COST_OF_COUNTING = 25  # Steps. A position is wrong as soon as a page has one more part.
WEIGHT_OF_THE_REST = 0.5  # Of text that was not kept, since `drop` may yet remove it.
LEAST_DROPPED = 0.002  # Of the kept text. A selector that removes less is not worth reading.


class _Page:
    """`kept` and `rest` are the letters within each node, as shares of those that the page kept."""

    def __init__(self, document: Document, is_kept: Bools) -> None:
        self.document, self.namer = document, Namer(document)
        blocks, self.ends = document.blocks, document.nodes["end"].astype(np.int64)
        self.parents = np.maximum(document.nodes["parent"], 0)
        letters = blocks["letters"] / blocks["letters"][is_kept].sum()
        self.kept, self.rest = (
            self._within(blocks["element"], letters * side) for side in (is_kept, ~is_kept)
        )
        self.is_element = document.nodes["tag"] != TEXT

    def _within(self, elements: Array, weights: Array) -> Array:
        before = np.append(0, np.bincount(elements, weights, len(self.ends)).cumsum())
        within: Array = (before[self.ends] - before[:-1]).round(9)
        return within

    def outermost(self, found: Int32s) -> Int32s:
        """Without the matches that lie inside another of the same selector."""
        lift = found[:, SELECTOR].astype(np.int64) * (len(self.ends) + 1)
        reached = np.maximum.accumulate(lift + self.ends[found[:, NODE]])
        return found[lift + found[:, NODE] >= np.append(0, reached)[:-1]]

    def largest(self, is_wanted: Bools, sizes: Array, count: int) -> list[int]:
        """Of the wanted elements whose parents are not wanted."""
        found = np.flatnonzero(is_wanted & ~is_wanted[self.parents] & self.is_element)
        return found[np.argsort(-sizes[found], kind="stable")[:count]].tolist()  # type: ignore[no-any-return]

    def containers(self) -> list[int]:
        """The best single one, what wraps it, and the largest that hold little else, as posts do."""
        gains = self.kept - WEIGHT_OF_THE_REST * self.rest
        best = max(self.document.body, len(gains) - 1 - int(gains[::-1].argmax()))
        parts = self.largest(self.kept > 20 * self.rest, self.kept, 2)
        inner = [
            child
            for part in parts
            for child in self.namer.children(part)
            if self.kept[child] > self.kept[part] / 2
        ]
        return [*self.document.lineage(best)[:-1][:3], *parts, *inner]


def summarise(
    documents: Sequence[Document], kept: Sequence[Bools]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """`content` and `drop`. Each of `kept` says which of its document's blocks are main text."""
    pages = [_Page(*each) for each in zip(documents, kept, strict=True) if each[1].any()]
    if not pages:
        return (), ()
    named = pages[len(pages) // (2 * PAGES_NAMED) :: -(-len(pages) // PAGES_NAMED)]
    content, insides = _content(pages, named)
    return content, _drop(pages, named, insides)


class _Candidates:
    def __init__(self, elements: Iterable[tuple[_Page, int]], most_cost: int = 99) -> None:
        costs = {
            way.selector: way.cost + COST_OF_COUNTING * way.is_counted
            for page, element in elements
            for way in page.namer.ways(element)
            if way.cost <= most_cost
        }
        self.selectors: list[Selector] = list(costs)
        self.costs = COST_OF_A_STEP * np.array(list(costs.values()))
        self.matches: dict[_Page, Int32s] = {}

    def weigh(self, pages: Sequence[_Page], insides: dict[_Page, Bools] | None = None) -> tuple[Array, Array]:
        """By page and selector: how much kept text, and how much other, its matches hold."""
        matcher, sums = Matcher(self.selectors), []
        for page in pages:
            found = self.matches[page] = matcher.matches(page.document)
            found = page.outermost(found[insides[page][found[:, NODE]]] if insides else found)
            weights = (side[found[:, NODE]] for side in (page.kept, page.rest))
            sums.append([np.bincount(found[:, SELECTOR], each, len(self.selectors)) for each in weights])
        return np.array(sums)[:, 0], np.array(sums)[:, 1]

    def found(self, page: _Page, number: int) -> Int32s:
        own: Int32s = self.matches[page][self.matches[page][:, SELECTOR] == number]
        return own

    def holds_in_lxml(self, number: int, pages: Sequence[_Page]) -> bool:
        spelling = str(self.selectors[number])
        return all(is_same_in_lxml(page.document, spelling, self.found(page, number)) for page in pages)


def _ranked(scores: Array) -> list[int]:
    """The places of those above 0, the highest first."""
    return list(np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)].tolist())


def _content(pages: list[_Page], named: list[_Page]) -> tuple[tuple[str, ...], dict[_Page, Bools]]:
    """The selectors, and which nodes of each page are inside what they give."""
    content, insides = list[str](), {page: np.zeros(len(page.ends), np.bool_) for page in pages}
    while pages and len(content) < MOST_CONTENT:
        tried = _Candidates((page, element) for page in named for element in page.containers())
        kept, rest = tried.weigh(pages)
        scores = (2 * kept / (1 + kept + WEIGHT_OF_THE_REST * rest)).mean(0)
        if not (ranked := _ranked(scores * (1 - tried.costs))[:MOST_CHECKED]):
            break
        best = next((each for each in ranked if tried.holds_in_lxml(each, named)), ranked[0])
        content.append(str(tried.selectors[best]))
        for page in pages:
            for node in tried.found(page, best)[:, NODE].tolist():
                insides[page][node + 1 : page.ends[node]] = True
        pages = [page for page, held in zip(pages, (kept + rest)[:, best], strict=True) if not held]
        named = pages[:PAGES_NAMED]
    return tuple(content), insides


def _drop(pages: list[_Page], named: list[_Page], insides: dict[_Page, Bools]) -> tuple[str, ...]:
    unwanted = (
        (page, element)
        for page in named
        for element in page.largest(
            insides[page] & (page.kept == 0) & (page.rest > 0), page.rest, PARTS_NAMED
        )
    )
    tried, drop = _Candidates(unwanted, most_cost=2), list[str]()
    if not tried.selectors:
        return ()
    kept, rest = tried.weigh(pages, insides)
    gains = (rest - 10 * kept).mean(0) * (1 - tried.costs) - LEAST_DROPPED
    gains[np.count_nonzero(rest, axis=0) < min(2, len(pages))] = 0  # Its name may be one page's own.
    for best in _ranked(gains):
        nodes = [(page, node) for page in pages for node in tried.found(page, best)[:, NODE].tolist()]
        is_new = 2 * sum(page.rest[node] for page, node in nodes if insides[page][node]) > rest[:, best].sum()
        if is_new and len(drop) < MOST_DROPS and tried.holds_in_lxml(best, named):
            drop.append(str(tried.selectors[best]))
            for page, node in nodes:
                insides[page][node : page.ends[node]] = False
    return tuple(drop)
