"""Choosing the selectors of the elements that hold a template's main text."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.extraction.text.posts import Posts
from pagekin.engine.extraction.text.weights import Weights
from pagekin.engine.extraction.trees.naming import Namer
from pagekin.engine.extraction.trees.selectors import Matches, Selectors, outermost
from pagekin.kernels.arrays import Array, Bools, Floats, Int64s

# A candidate scores the share of a page's content that it takes, less this times its share of the rest.
CLUTTER_COST = 0.35
UNMATCHED_WORTH = 0.8  # Of the best score, for a page that is left to the next selector or to the library.
MOST_REGRET = 0.2  # One odd page counts against a candidate by this much at most.
LEAST_ARTICLE = 60  # With less content than this before its posts, a page is about the posts.
LONGEST_OPENING = 6  # In replies. A longer text is an article, even if its comments share its class.
LONGEST_OTHER_OPENING = 4  # Likewise, for a first post whose markup is not the replies'.
PAGES_NAMED, ELEMENTS_NAMED, MOST_SELECTORS = 4, 4, 3


class Containers(NamedTuple):
    selectors: list[str]  # A page takes the first that gives text.
    elements: Int64s  # What they give on the sample.
    comments: Bools  # For each run, whether it is in posts that are not content.


class Bodies(NamedTuple):
    selector: str
    elements: Int64s
    inside: Bools  # For each run.


class Candidates(NamedTuple):
    selectors: list[str]  # The plainest first.
    matches: Matches  # Those that hold text.
    scores: Floats  # By selector and page, as is the next.
    counts: Floats


class ContainerSearch:
    def __init__(self, weights: Weights, posts: Posts, titles: Int64s, namer: Namer) -> None:
        self._weights, self._posts, self._namer = weights, posts, namer
        self._content = weights.content * ~weights.covered(*weights.span(titles))
        self._has_posts = weights.by_page(posts.inside) > 0
        self._before_posts = self._content * self._before(posts.inside)

    def _before(self, marked: Bools) -> Bools:
        """The runs that come before their page's first marked one."""
        seen, pages = np.cumsum(marked), self._weights.pages
        return seen == np.append(0, seen)[np.searchsorted(pages, pages)]  # type: ignore[no-any-return]

    def find(self) -> Containers:
        posts, none = self._posts, np.zeros_like(self._posts.inside)
        if not self._has_posts.any():
            return self._article(none)
        if not posts.are_summaries and (thread := self._thread()):
            return thread
        return self._article(posts.inside if self._typical(self._before_posts) >= LEAST_ARTICLE else none)

    def _typical(self, content: Floats) -> float:
        """On a page that has posts."""
        return float(np.median(self._weights.by_page(content)[self._has_posts]))

    def _article(self, comments: Bools) -> Containers:
        content = self._content * ~comments
        totals = self._weights.by_page(content)
        selectors: list[str] = []
        left, elements = totals > 0, [np.empty(0, np.int64)]
        while left.sum() >= (3 if selectors else 2) and len(selectors) < MOST_SELECTORS:
            found = self._candidates(content, self._best_elements(content, left), left)
            pages = (found.counts > 0).sum(axis=1)
            fit = (pages >= max(2, left.sum() / 3)) & ((found.counts > 1).sum(axis=1) <= pages / 5)
            if not fit.any():
                break
            unmatched = UNMATCHED_WORTH * np.maximum(0, found.scores[fit].max(axis=0))
            best = _best(np.where(found.counts > 0, found.scores, unmatched), fit, totals * left)
            chosen = found.matches.take(found.matches.selectors == best)
            selectors.append(found.selectors[best])
            elements.append(chosen.nodes)
            left[Selectors(selectors[-1:]).everywhere(self._weights.forest).pages] = (
                False  # Even if it is empty.
            )
        return Containers(selectors, np.sort(np.concatenate(elements)), comments)

    def _thread(self) -> Containers | None:
        """The bodies of the posts, unless the page is about something else that comes before them."""
        content, replies = self._content, self._content * self._posts.inside
        if not (bodies := self._bodies(content, replies)):
            return None
        if both := self._with_first_post(bodies):
            return both
        in_body = bodies.inside
        opening, missed = (self._typical(self._before_posts * side) for side in (in_body, ~in_body))
        taken, reply = replies[in_body].sum(), self._mean_reply(bodies)
        is_thread = missed <= max(LEAST_ARTICLE, opening, reply / 2) and opening <= LONGEST_OPENING * reply
        if not is_thread or 2 * taken < replies.sum() or 2 * content[in_body].sum() < content.sum():
            return None
        return Containers([bodies.selector], bodies.elements, np.zeros_like(in_body))

    def _with_first_post(self, bodies: Bodies) -> Containers | None:
        """A thread whose first post has markup of its own. `bodies` are that post's or the replies'."""
        weights, content = self._weights, self._content
        pages, replies = weights.forest.page_of(bodies.elements), bodies
        if len(np.unique(pages)) == len(pages):
            later = content * self._posts.inside * ~bodies.inside * ~self._before(bodies.inside)
            replies = self._bodies(later, later) or bodies
        lead, reply = content * self._before(replies.inside), self._mean_reply(replies)
        if self._typical(lead) <= max(LEAST_ARTICLE, reply / 4) or not (first := self._bodies(lead, lead)):
            return None
        is_post = LEAST_ARTICLE < self._typical(lead * first.inside) <= LONGEST_OTHER_OPENING * reply
        said, in_body = content[replies.inside & self._posts.inside].sum(), first.inside | replies.inside
        if self._typical(self._before_posts * ~first.inside) > max(LEAST_ARTICLE, reply / 2):
            return None  # There is an article besides.
        if not is_post or 3 * said < content[in_body].sum() or 2 * content[in_body].sum() < content.sum():
            return None
        every = np.union1d(first.elements, replies.elements)
        matches = outermost(weights.forest, Matches(weights.forest.page_of(every), 0 * every, every))
        return Containers([f"{first.selector}, {replies.selector}"], matches.nodes, np.zeros_like(in_body))

    def _bodies(self, content: Floats, named_by: Floats) -> Bodies | None:
        """The best selector that gives about one element for a post, and leaves out the dates."""
        weights, posts, totals = self._weights, self._posts, self._weights.by_page(content)
        elements = self._best_elements(named_by, self._has_posts, posts.dates)
        found = self._candidates(content, elements, totals > 0)
        matches, counts = found.matches, found.counts.sum(axis=1)
        dated = np.bincount(matches.selectors, weights.within(posts.dates, matches.nodes) > 0, len(counts))
        fit = (dated <= counts / 5) & (counts <= 2 * (posts.dates.sum() + len(posts.undated)) + len(totals))
        if not fit.any():
            return None
        best = _best(found.scores, fit, totals)
        bodies = matches.nodes[matches.selectors == best]
        return Bodies(found.selectors[best], bodies, weights.covered(*weights.span(bodies)))

    def _mean_reply(self, bodies: Bodies) -> float:
        sizes = self._weights.within(self._content * self._posts.inside, bodies.elements)
        return float(sizes.sum() / max(1, np.count_nonzero(sizes), len(self._posts.undated)))

    def _best_elements(self, content: Floats, pages: Bools, without: Bools | None = None) -> list[int]:
        """Those that score best on a few of the pages. None holds a run that is marked in `without`."""
        weights, forest = self._weights, self._weights.forest
        numbers = np.flatnonzero(pages & (weights.by_page(content) > 0))
        count = min(PAGES_NAMED, len(numbers))
        named = numbers[(2 * np.arange(count) + 1) * len(numbers) // max(1, 2 * count)]
        elements = np.concatenate(
            [named[:0], *(np.arange(*forest.firsts[page : page + 2]) for page in named)]
        )
        elements = elements[forest.nodes["end"][elements] > elements + 1]
        scores, owners = weights.within(self._gains(content), elements).round(4), forest.page_of(elements)
        if without is not None:
            scores[weights.within(without, elements) > 0] = 0
        order = np.lexsort((-elements, -scores, owners))
        leading = np.arange(len(order)) - np.searchsorted(owners, owners) < ELEMENTS_NAMED
        return elements[order[leading & (scores[order] > 0)]].tolist()  # type: ignore[no-any-return]

    def _gains(self, content: Floats) -> Floats:
        """What each run adds to the score of an element that holds it."""
        weights = self._weights

        def share(values: Array) -> Floats:
            return values / np.maximum(1e-9, weights.by_page(values))[weights.pages]

        return share(content) - CLUTTER_COST * share(weights.sizes - content)

    def _candidates(self, content: Floats, elements: list[int], pages: Bools) -> Candidates:
        weights, forest = self._weights, self._weights.forest
        selectors = self._namer.ranked(elements)
        matches = outermost(forest, Selectors(selectors).everywhere(forest, np.flatnonzero(pages)))
        matches = matches.take(np.not_equal(*weights.span(matches.nodes)))
        cells, shape = matches.selectors * len(pages) + matches.pages, (len(selectors), len(pages))
        scores, counts = (
            np.bincount(cells, values, shape[0] * shape[1]).reshape(shape).astype(np.float64)
            for values in (weights.within(self._gains(content), matches.nodes), None)
        )
        return Candidates(selectors, matches, scores, counts)


def _best(scores: Floats, fit: Bools, totals: Floats) -> int:
    """A page with next to no content says little of where content is, so it counts for less."""
    scores = np.maximum(scores, scores[fit].max(axis=0) - MOST_REGRET)
    counted = np.minimum(totals, np.median(totals[totals > 0]))
    return int(np.argmax(np.where(fit, (scores @ counted / counted.sum()).round(4), -np.inf)))
