"""Dividing a page into posts. In any language, each has a date or a name in the same markup."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from pagekin.engine.document.tags import HEADING, TRAITS
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.metadata import marks
from pagekin.engine.extraction.threads.signs import MARKED_NAME, SIGN, find_signs, find_starts
from pagekin.kernels.arrays import Array, Bools

GROUPS_TRIED = 8
FULL_POST = 120  # Letters. A longer post is no more of a post.
MOST_OF_TEXT = 0.6


class Sign(NamedTuple):
    place: int
    key: int
    node: int
    block: int
    as_date: int
    as_name: int


class Thread:
    """A page's signs, and the division into posts that they bear out best.

    Post `i` is the nodes from `starts[i]` up to `stops[i]`. There may be none.
    """

    def __init__(self, document: Document, kept: Bools | None = None) -> None:
        """If `kept` is given, only those blocks are the text of posts."""
        self.document, nodes, blocks = document, document.nodes, document.blocks
        signs, facts = np.empty(len(nodes), SIGN), np.empty((3, len(nodes) + 1), np.int64)
        count = find_signs(document.page, nodes, document.attributes, blocks, signs, facts)
        self.marks, self.kinds, self.letters = facts
        self.signs = list(map(Sign._make, signs[:count].tolist()))
        self.starts = self.stops = np.empty(0, np.int64)
        # A block counts once, and not at all if it is a byline.
        sizes = blocks["letters"] - blocks["linked"]
        sizes[signs["block"][:count][signs["as_date"][:count] > 1]] = 0
        is_first = np.zeros(len(blocks), np.bool_)
        is_first[np.unique(blocks["key"], return_index=True)[1]] = True
        sizes *= is_first & (blocks["words"] > 2) if kept is None else kept
        self._text = np.concatenate(([0], np.cumsum(sizes)))
        self._choose()

    def _choose(self) -> None:
        groups: dict[int, list[Sign]] = defaultdict(list)
        for sign in self.signs:
            if sign.as_date or sign.as_name >= MARKED_NAME:
                group = groups[sign.place]
                if not group or sign.block > group[-1].block + 1:
                    group.append(sign)
        best = 0.0
        for group in sorted(groups.values(), key=len, reverse=True)[: 2 * GROUPS_TRIED]:
            if len(group) > max(best - 1, 1):
                starts, stops = self._divide(np.array([sign.node for sign in group]))
                if (score := self._score(starts, stops)) > best:
                    best, self.starts, self.stops = score, starts, stops
        if len(self.starts):
            self._add_opening()

    def _divide(self, anchors: Array) -> tuple[Array, Array]:
        nodes, starts = self.document.nodes, np.empty(len(anchors), np.int64)
        find_starts(nodes, anchors, starts)
        # A reply in a list within its parent, or an opening post in a box of its own, starts further in.
        usual = Counter(self.kinds[starts].tolist()).most_common(1)[0][0]
        for number in np.flatnonzero(self.kinds[starts] != usual).tolist():
            around = [node for node in self.document.lineage(anchors.item(number)) if node >= starts[number]]
            starts[number] = next((node for node in around if self.kinds[node] == usual), starts[number])
        ends, parents = nodes["end"][starts].astype(np.int64), nodes["parent"][starts]
        following = np.append(starts[1:], len(nodes))
        # A post may be several siblings, such as a row for its byline and one for its text.
        between = np.where(parents[1:] == parents[:-1], self.letters[starts[1:]] - self.letters[ends[:-1]], 0)
        if 2 * np.count_nonzero(between > 0) > len(between):
            ends = nodes["end"][parents].astype(np.int64)
        return starts, np.minimum(ends, following)

    def _score(self, starts: Array, stops: Array) -> float:
        """About the number of posts that have text, a date and a name."""
        firsts = self.document.blocks["first"]
        sizes = self._text[np.searchsorted(firsts, stops)] - self._text[np.searchsorted(firsts, starts)]
        found = self.signs_by_post(starts, stops)
        dated = np.array([sum(sign.as_date > 1 for sign in signs) for signs in found])
        named = np.array([max((sign.as_name for sign in signs), default=0) for signs in found])
        worth = np.sqrt(np.minimum(sizes / FULL_POST, 1)) * np.where(dated, 1, 0.4)
        return float((worth * np.minimum(named + 1, MARKED_NAME) / MARKED_NAME).sum())

    def _add_opening(self) -> None:
        """The first post may have markup of its own, and so no part in the others' signs."""
        nodes, first = self.document.nodes, self.starts.item(0)
        parent, kind = nodes["parent"].item(first), self.kinds[first]
        before = np.flatnonzero(self.kinds[parent + 1 : first] == kind) + parent + 1
        before = before[(nodes["parent"][before] == parent)]
        ends = nodes["end"][before]
        named = [
            any(sign.as_name for sign in signs) and any(sign.as_date for sign in signs)
            for signs in self.signs_by_post(before, ends)
        ]
        self.starts = np.concatenate((before[np.array(named, np.bool_)], self.starts))
        self.stops = np.concatenate((ends[np.array(named, np.bool_)], self.stops))

    def signs_by_post(self, starts: Array, stops: Array) -> list[list[Sign]]:
        nodes = [sign.node for sign in self.signs]
        firsts, lasts = np.searchsorted(nodes, starts).tolist(), np.searchsorted(nodes, stops).tolist()
        return [self.signs[first:last] for first, last in zip(firsts, lasts, strict=True)]

    def are_summaries(self) -> bool:
        """Whether most have a linked heading of their own, as on a blog's front page."""
        blocks, nodes = self.document.blocks, self.document.nodes
        linked = blocks[(blocks["linked"] == blocks["letters"]) & (blocks["words"] > 2)]
        holders = nodes["parent"][linked["element"]]
        titles = linked[
            (TRAITS[nodes["tag"][holders]] | TRAITS[nodes["tag"][linked["element"]]]) & HEADING != 0
        ]
        titles = titles[np.unique(titles["key"], return_index=True)[1]]
        posts = np.searchsorted(self.starts, titles["first"], "right") - 1
        titled = len(set(posts[(posts >= 0) & (titles["first"] < self.stops[posts])].tolist()))
        return titled > max(len(self.starts) / 2, 2)

    def bodies(self, bylines: list[list[int]]) -> list[int]:
        """The element that holds each post's text, or 0. It is of one kind, and holds none of `bylines`."""
        nodes, counts, sums = self.document.nodes, Counter[int](), Counter[int]()
        firsts, options = self.document.blocks["first"], []
        for start, stop, taken in zip(self.starts.tolist(), self.stops.tolist(), bylines, strict=True):
            elements = np.flatnonzero(self.kinds[start:stop]) + start
            ends = nodes["end"][elements]
            sizes = self._text[np.searchsorted(firsts, ends)] - self._text[np.searchsorted(firsts, elements)]
            is_free = (ends <= stop) & (self.marks[elements] & (marks.SIGNATURE | marks.QUOTE) == 0)
            for node in taken:
                is_free &= (node < elements) | (node >= ends)
            best: dict[int, tuple[int, int]] = {}
            rows = zip(
                *(each[is_free].tolist() for each in (self.kinds[elements], sizes, elements)), strict=True
            )
            for kind, size, node in rows:
                if size > best.get(kind, (-1, 0))[0]:
                    best[kind] = size, node
            options.append(best)
            for kind, (size, _) in best.items():
                counts[kind] += size > 0
                sums[kind] += size
        if not sums:
            return [0] * len(options)
        most = max(sums.values())
        kind = max(sums, key=lambda kind: (sums[kind] >= 0.97 * most, counts[kind], sums[kind]))
        return [each[kind][1] if kind in each else max(each.values(), default=(0, 0))[1] for each in options]
