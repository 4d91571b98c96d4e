"""Dividing a page into posts. In any language, each has a date or a name in the same markup."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from pagekin.engine.document.tags import HEADING, KEYS, TAG, TRAITS
from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import one_lines
from pagekin.engine.extraction.metadata import marks
from pagekin.engine.extraction.threads.signs import (
    MARKED_NAME,
    SIGN,
    find_best,
    find_signs,
    find_starts,
    sum_before,
)
from pagekin.kernels.arrays import Array, Bools

GROUPS_TRIED, LEVELS_ABOVE = 12, 3
FULL_POST = 120  # Letters. A longer post is no more of a post.
OTHER_TEXT, POST_COST = 0.4, 0.1  # In the score of a division, where a whole post of main text has 1.
LEAST_OPENING = 20  # Letters.
LEAST_TITLE, LEAD = 11, 60  # Letters: of a title that no markup calls one, and of text before it.
_REPLY = re.compile(r"(?i)^(?:\w{1,8} ?[:：] ?)+")  # A reply may repeat the thread's title, after "Re:".
MOST_OF_TEXT, SOMETIMES_TWICE = 0.75, 1.2
_BARE_PARAGRAPH = KEYS[TAG["p"]]


class Sign(NamedTuple):
    place: int
    key: int
    node: int
    block: int
    as_date: int
    as_name: int


class Signs:
    """The texts of a page that may be the date or the author of a post."""

    def __init__(self, document: Document) -> None:
        self.document, nodes = document, document.nodes
        signs, facts = np.empty(len(nodes), SIGN), np.empty((3, len(nodes) + 1), np.int64)
        count = find_signs(document.page, nodes, document.attributes, document.blocks, signs, facts)
        self.marks, self.kinds, self.letters = facts
        self.found = signs[:count]

    def best(self, starts: Array, stops: Array) -> tuple[Array, Array]:
        """For each range of nodes, how much its best signs look like a date, and like a name."""
        best = np.zeros((2, len(starts)), np.int64)
        find_best(self.found, np.array((starts, stops), np.int64), best)
        return best[0], best[1]

    def may_converse(self) -> bool:
        """A quick test, which every page with a conversation passes."""
        return bool(np.count_nonzero((self.found["as_name"] >= MARKED_NAME) | (self.found["as_date"] > 2)))

    def comments(self) -> Array:
        """The elements that are called comments, and have a date and a name."""
        called = np.flatnonzero((self.marks[:-1] & marks.COMMENT != 0) & (self.kinds[:-1] != 0))
        dated, named = self.best(called, self.document.nodes["end"][called])
        return called[(dated > 1) & (named >= MARKED_NAME)]


class Thread:
    """The division into posts that a page's signs bear out best.

    Post `i` is the nodes from `starts[i]` up to `stops[i]`. There may be none.
    """

    def __init__(self, signs: Signs, kept: Bools, with_comments: bool = False) -> None:
        """`kept` marks the main text. Without `with_comments`, only that is the text of posts."""
        self.document, blocks = signs.document, signs.document.blocks
        self.marks, self.kinds, self.letters = signs.marks, signs.kinds, signs.letters
        self._signs, self._best_signs, self._comments = signs.found, signs.best, signs.comments
        self._nodes, self._dated, self._named = (signs.found[name] for name in ("node", "as_date", "as_name"))
        self.starts = self.stops = np.empty(0, np.int64)
        sizes = blocks["letters"] - blocks["linked"]
        sizes[signs.found["block"][self._dated > 1]] = 0
        self._kept = self._before(sizes * kept)
        if with_comments:  # A line that is repeated, such as a signature, counts once.
            is_first = np.zeros(len(blocks), np.bool_)
            is_first[np.unique(blocks["key"], return_index=True)[1]] = True
            self._text = self._before(sizes * (kept | (is_first & (blocks["words"] > 2))))
        else:
            self._text = self._kept
        self._choose()

    def _before(self, sizes: Array) -> Array:
        """For each node, the sum of the sizes of the blocks that start before it."""
        sums = np.empty(len(self.document.nodes) + 1, np.int64)
        sum_before(self.document.blocks, sizes.astype(np.int64), sums)
        return sums

    def _choose(self) -> None:
        anchors = self._signs[(self._dated > 0) | (self._named >= MARKED_NAME)]
        groups: dict[int, dict[int, int]] = defaultdict(dict)
        # Signs at one place with no text between them are of one post.
        for place, node, text in zip(
            *(each.tolist() for each in (anchors["place"], anchors["node"], self._text[anchors["node"] + 1])),
            strict=True,
        ):
            groups[place].setdefault(text, node)
        best, tried = 0.0, set[bytes]()
        for group in sorted(groups.values(), key=len, reverse=True)[:GROUPS_TRIED]:
            if len(group) > max(best / (1 - POST_COST), 1):
                starts, stops = self._divide(np.array(list(group.values())))
                if starts.tobytes() not in tried and (score := self._score(starts, stops)) > best:
                    best, self.starts, self.stops = score, starts, stops
                tried.add(starts.tobytes())
        if len(self.starts):
            self._add_alike()
            self._add_opening()

    def _divide(self, anchors: Array) -> tuple[Array, Array]:
        nodes, starts = self.document.nodes, np.empty(len(anchors), np.int64)
        find_starts(nodes, anchors, starts)
        # A reply in a list within its parent, or an opening post in a box of its own, starts further in.
        usual = Counter(self.kinds[starts].tolist()).most_common(1)[0][0]
        for number in np.flatnonzero(self.kinds[starts] != usual).tolist():
            node, above = anchors.item(number), 1 if number else LEVELS_ABOVE
            while above and node > 0 and self.kinds[node] != usual:
                node, above = nodes["parent"].item(node), above - (node <= starts[number])
            starts[number] = node if above and node > 0 else starts[number]
        ends, parents = nodes["end"][starts].astype(np.int64), nodes["parent"][starts]
        following = np.append(starts[1:], len(nodes))
        # A post may be several siblings, such as a row for its byline and one for its text.
        between = np.where(parents[1:] == parents[:-1], self.letters[starts[1:]] - self.letters[ends[:-1]], 0)
        if 2 * np.count_nonzero(between > 0) > len(between):
            ends = nodes["end"][parents].astype(np.int64)
        return starts, np.minimum(ends, following)

    def _score(self, starts: Array, stops: Array) -> float:
        """About the number of posts that have text, a date and a name. Main text counts for more."""
        sizes = self._text[stops] - self._text[starts]
        dated, named = self._best_signs(starts, stops)
        worth = np.sqrt(np.minimum(sizes / FULL_POST, 1)) * np.where(dated > 1, 1, 0.4)
        worth *= np.minimum(named + 1, MARKED_NAME) / MARKED_NAME
        worth *= np.where(self._kept[stops] > self._kept[starts], 1, OTHER_TEXT)
        return float(worth.sum() - POST_COST * len(starts))

    def _add_alike(self) -> None:
        """Adds the elements of the posts' kind whose signs stand elsewhere, as in a reply within a reply."""
        nodes, kind = self.document.nodes, self.kinds[self.starts[len(self.starts) // 2]]
        others = np.flatnonzero(self.kinds[:-1] == kind)
        others = others[self.starts[np.searchsorted(self.starts, others, "right") - 1] != others]
        if not len(others):
            return
        if kind in KEYS:  # It has no class.
            others = others[nodes["parent"][others] == nodes["parent"][self.starts[0]]]
        if 2 * np.count_nonzero(self._kept[self.stops] > self._kept[self.starts]) > len(self.starts):
            # A box in the margin may have the same class.
            lineage = self.document.lineage(self.starts.item(0))
            around = next(each for each in lineage if nodes["end"].item(each) >= self.stops[-1])
            is_inside = (around < others) & (others < nodes["end"][around])
            others = others[is_inside | (self._kept[nodes["end"][others]] > self._kept[others])]
        post = np.searchsorted(self.starts, others) - 1
        is_within = (post >= 0) & (others < self.stops[post])
        # What is within a post is a reply only if that post has its own text and signs before it.
        dated, named = self._best_signs(self.starts[post[is_within]], others[is_within])
        has_text = self._text[others[is_within]] > self._text[self.starts[post[is_within]]]
        is_within[is_within] = ~(has_text & (dated > 0) & (named > 0))
        dated, named = self._best_signs(others, nodes["end"][others])
        others = others[~is_within & (dated > 0) & (named > 0)]
        starts = np.concatenate((self.starts, others))
        order = np.argsort(starts)
        self.starts, stops = starts[order], np.concatenate((self.stops, nodes["end"][others]))[order]
        self.stops = np.minimum(stops, np.append(self.starts[1:], len(nodes)))

    def _add_opening(self) -> None:
        """A thread's first post may have markup of its own. An article before its comments is no post."""
        first, nodes = self.starts.item(0), self.document.nodes
        if self._kept[first] < LEAST_OPENING or self._kept[self.stops[-1]] == self._kept[first]:
            return
        start = int(np.searchsorted(self._kept, 0, "right")) - 1
        while nodes["end"].item(parent := nodes["parent"].item(start)) <= first:
            start = parent
        if self.marks[first] & marks.COMMENT and not (self.marks[start:first] & marks.USER).any():
            return
        dated, named = self._best_signs(np.array([start]), np.array([first]))
        if dated[0] and named[0] >= MARKED_NAME:
            self.starts, self.stops = np.append(start, self.starts), np.append(first, self.stops)

    def take_lone_comment(self) -> None:
        """One comment has nothing to be compared with, so its markup must say what it is."""
        called = self._comments()
        ends = self.document.nodes["end"][called].astype(np.int64)
        is_whole = self._text[ends] - self._text[called] >= LEAST_OPENING
        is_whole &= self._kept[ends] - self._kept[called] < self._kept[-1] / 2
        self.starts, self.stops = called[is_whole][-1:], ends[is_whole][-1:]

    def signs_by_post(self, starts: Array, stops: Array) -> list[list[Sign]]:
        firsts, lasts = (np.searchsorted(self._nodes, each).tolist() for each in (starts, stops))
        return [
            list(map(Sign._make, self._signs[first:last].tolist()))
            for first, last in zip(firsts, lasts, strict=True)
        ]

    def has_marked_names(self) -> bool:
        return bool(
            2 * np.count_nonzero(self._best_signs(self.starts, self.stops)[1] >= MARKED_NAME)
            > len(self.starts)
        )

    def is_conversation(self) -> bool:
        """Whether the posts are people's own words, and not a list of links, summaries or versions."""
        if not len(self.starts):
            return False
        dated, named = self._best_signs(self.starts, self.stops)
        # Where the markup does not say that a text is a name, a time of day is asked for.
        if 2 * np.count_nonzero((named >= MARKED_NAME) | ((named > 0) & (dated > 2))) <= len(named):
            return False
        sizes, blocks = self._text[self.stops] - self._text[self.starts], self.document.blocks
        links = self._before(
            blocks["linked"] * (blocks["words"] > 3) * (blocks["linked"] == blocks["letters"])
        )
        is_wordy = (sizes >= LEAST_OPENING) & (sizes > links[self.stops] - links[self.starts])
        return bool(3 * np.count_nonzero(is_wordy) > len(sizes)) and not self._are_summaries()

    def _are_summaries(self) -> bool:
        """Whether most open with a linked title of their own, as in a blog's or a forum's index."""
        document, blocks, nodes = self.document, self.document.blocks, self.document.nodes
        is_title = (blocks["links"] == 1) & (5 * blocks["linked"] >= 4 * blocks["letters"])
        is_title &= 2 * blocks["digits"] < blocks["letters"]
        is_title[self._signs["block"][(self._dated > 1) | (self._named > MARKED_NAME)]] = False
        titles = blocks[is_title]
        elements, posts = titles["element"], np.searchsorted(self.starts, titles["first"], "right") - 1
        holders = nodes["parent"][elements]
        is_heading = (TRAITS[nodes["tag"][holders]] | TRAITS[nodes["tag"][elements]]) & HEADING != 0
        is_marked = is_heading | ((self.marks[elements] | self.marks[holders]) & marks.TITLE != 0)
        is_long = np.where(
            is_marked,
            titles["letters"] > LEAST_TITLE // 2,
            (titles["words"] > 2) & (titles["letters"] >= LEAST_TITLE),
        )
        # A link in a signature comes after the post's text.
        before = self._text[titles["first"]] - self._text[self.starts[posts]]
        is_opening = is_heading | (
            before <= np.minimum(self._text[self.stops[posts]] - self._text[titles["first"]], LEAD)
        )
        wanted = is_long & is_opening & (posts >= 0) & (titles["first"] < self.stops[posts])
        if 2 * np.count_nonzero(wanted) <= len(self.starts):
            return False
        own: dict[int, dict[str, int]] = defaultdict(dict)  # By kind of element: each title's post.
        lines = one_lines(document, elements[wanted].tolist())
        for kind, post, line in zip(
            self.kinds[holders[wanted]].tolist(), posts[wanted].tolist(), lines, strict=True
        ):
            own[kind].setdefault(_REPLY.sub("", line)[:LEAD], post)
        titled = max(len(set(each.values())) for each in own.values())
        return titled > max(len(self.starts) / 2, 1)

    def _text_without(self, elements: Array) -> Array:
        sizes = np.diff(self._text, prepend=0)
        for start, stop in zip(elements.tolist(), self.document.nodes["end"][elements].tolist(), strict=True):
            sizes[start + 1 : stop + 1] = 0
        return sizes.cumsum()

    def bodies(self, bylines: Array) -> list[int]:
        """The element that holds each post's text, or 0. It holds none of the sorted nodes `bylines`.

        Of the kinds that most posts have once and that hold most of the text, it is of the narrowest.
        """
        nodes = self.document.nodes
        elements = np.flatnonzero(self.kinds[self.starts[0] : self.stops[-1]]) + self.starts[0]
        ends, posts = nodes["end"][elements], np.searchsorted(self.starts, elements, "right") - 1
        is_free = np.searchsorted(bylines, elements) == np.searchsorted(bylines, ends)
        is_signature = is_free & (self.marks[elements] & marks.SIGNATURE != 0)
        before = self._text_without(elements[is_signature]) if is_signature.any() else self._text
        sizes, letters = before[ends] - before[elements], self.letters[ends] - self.letters[elements]
        is_free &= (letters > 0) & (ends <= self.stops[posts]) & ~is_signature
        elements, posts, sizes, letters = (each[is_free] for each in (elements, posts, sizes, letters))
        bodies = np.zeros(len(self.starts), np.int64)
        if not len(elements):
            return list(bodies.tolist())
        kinds = np.unique(
            self.kinds[elements] * 31 + self.kinds[nodes["parent"][elements]], return_inverse=True
        )[1]
        spread = np.bincount(np.unique(kinds * len(bodies) + posts) // len(bodies))
        text, is_single = np.bincount(kinds, sizes), np.bincount(kinds) <= SOMETIMES_TWICE * spread
        is_single &= ~np.isin(np.arange(len(text)), kinds[self.kinds[elements] == _BARE_PARAGRAPH])
        is_ample = is_single & (text >= MOST_OF_TEXT * text.max())
        best = np.lexsort((-np.bincount(kinds, letters), spread, is_ample))[-1]
        order = np.lexsort((sizes, (kinds == best) & is_ample[best]))
        bodies[posts[order]] = elements[order]  # The last for each post stays.
        return list(bodies.tolist())
