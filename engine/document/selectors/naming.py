"""Selectors that might stand for a node on every page of its template."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pagekin.engine.document import tags
from pagekin.engine.document.nodes import BLANK, NO_PARENT, ROOT
from pagekin.engine.document.selectors.steps import (
    ANY,
    DESCENDANT,
    EQUALS,
    HAS_WORD,
    NEXT,
    SAYS,
    STARTS_WITH,
    TEXT,
    UP,
    Selector,
    Step,
    is_quotable,
    is_tag,
)
from pagekin.engine.document.tree import Document
from pagekin.engine.encoding.scanner.keys import key_of

NAMING_ATTRIBUTES = ("itemprop", "role", "data-testid", "id")  # Besides `class`.
MOST_CLASSES, MOST_ANCHORS, LONGEST_PATH = 4, 3, 24
FARTHEST_LABEL = 3  # Levels above a label at which its value may branch off, and siblings across to it.
_VAGUE_TAGS = frozenset(("*", "div", "span", "p", "td", "tr", "li", "a", "b", "i", "font", "strong", "ul"))
_NAMED_BY = {key_of(name): name for name in (*NAMING_ATTRIBUTES, "class", "property", "name")}
_WORD = re.compile(r"[^ \t\n\f\r]+")
_NUMBERED = re.compile(r"\D{2,}(?=\d)")  # The stem of an id such as `post_1234`.


class Way(NamedTuple):
    selector: Selector
    cost: int  # How easily it breaks when a page differs a little.
    is_counted: bool = False  # It goes by position, so it slides to a neighbour when a part is missing.


@lru_cache(1 << 14)
def _names_of(tag: str, given: tuple[tuple[str, str], ...]) -> list[Step]:
    attributes = dict(reversed(given))
    names = [(EQUALS, name, attributes.get(name)) for name in NAMING_ATTRIBUTES]
    names += [(HAS_WORD, "class", word) for word in _WORD.findall(attributes.get("class", ""))[:MOST_CLASSES]]
    if tag == "meta":
        names += [(EQUALS, name, attributes.get(name)) for name in ("property", "name")]
    if stem := _NUMBERED.match(attributes.get("id", "")):
        names.append((STARTS_WITH, "id", stem[0]))
    return [Step(tag, test, name, value) for test, name, value in names if value and is_quotable(value)]


class Namer:
    def __init__(self, document: Document) -> None:
        self.document = document
        self._parents, self._ends, self._tags = (document.nodes[name] for name in ("parent", "end", "tag"))
        self._names: dict[int, list[Step]] = {}

    def tag(self, node: int) -> str:
        """As a step has it."""
        tag: int = self._tags.item(node)
        if tag > tags.OTHER:
            return tags.NAMES[tag]
        return TEXT if tag == tags.TEXT else name if is_tag(name := self.document.name(node)) else ANY

    def parent(self, node: int) -> int:
        return self._parents.item(node)  # type: ignore[no-any-return]

    def end(self, node: int) -> int:
        return self._ends.item(node)  # type: ignore[no-any-return]

    def children(self, element: int, first: int | None = None) -> Iterator[int]:
        """Its elements, without its texts; or those from the node `first` on."""
        child, end = element + 1 if first is None else first, self.end(element)
        while child < end:
            if self._tags.item(child) != tags.TEXT:
                yield child
            child = self.end(child)

    def names(self, element: int) -> list[Step]:
        """Its steps, other than its bare tag, the likeliest to last first."""
        if element not in self._names:
            _, _, _, _, first, last, _, _ = self.document.nodes.item(element)
            given = tuple(
                (_NAMED_BY[key], self.document.markup[start:stop].decode(errors="replace"))
                for key, start, stop, _, _ in map(self.document.attributes.item, range(first, last))
                if key in _NAMED_BY
            )
            self._names[element] = (
                _names_of(tag, given) if given and (tag := self.tag(element)) != ANY else []
            )
        return self._names[element]

    def counted(self, node: int) -> Step:
        tag, parent = self.tag(node), self.parent(node)
        if tag == ANY or parent == NO_PARENT:
            return Step(tag)
        before = self.document.nodes[parent + 1 : node + 1]
        is_filled = before["flags"] & BLANK == 0
        alike = (before["parent"] == parent) & (before["tag"] == before["tag"][-1]) & is_filled
        if before["tag"][-1] == tags.OTHER:
            return Step(
                tag, position=sum(self.tag(parent + 1 + at) == tag for at in alike.nonzero()[0].tolist())
            )
        return Step(tag, position=int(np.count_nonzero(alike)))

    def ways(self, element: int, record: int = ROOT) -> Iterator[Way]:
        """By its own names, then from each of a few named ancestors, by tags and by positions.

        From a record, they reach what is in it, or in one of the next few elements.
        """
        is_relative = record != ROOT
        own, bare = self.names(element), Step(self.tag(element))
        if element == record:
            yield Way(Selector((), True) if is_relative else Selector((bare.anywhere,)), 0)
            return
        if is_relative and not record < element < self.end(record):
            yield from self._ways_beside(element, record)
            return
        yield from (Way(Selector((step.anywhere,), is_relative), 0) for step in own)
        if bare.tag not in _VAGUE_TAGS or is_relative:
            yield Way(Selector((bare.anywhere,), is_relative), 1 if bare.tag not in _VAGUE_TAGS else 3)
        tails: list[tuple[Step, ...]] = [(step,) for step in (*own[:2], bare)]
        counted, anchors = [self.counted(element)], 0
        for ancestor in self.document.lineage(element)[1:LONGEST_PATH]:
            tag = self.tag(ancestor)
            is_top = ancestor == record or tag in ("body", "head")
            starts: list[tuple[Step, ...]] = [(name.anywhere,) for name in self.names(ancestor)[:3]]
            if is_top:
                starts = [()] if is_relative else [(Step(tag, axis=DESCENDANT),)]
            anchors += bool(starts)
            if not is_top and len(counted) == 1 and tag not in _VAGUE_TAGS:
                starts.append((Step(tag, axis=DESCENDANT),))
            for start in starts:
                for tail in tails:
                    yield Way(
                        Selector((*start, *tail), is_relative), 1 + len(tail) // 2 + (not tail[-1].test)
                    )
                if start and len(counted) > 1:
                    for step in own[:2] or [bare]:
                        yield Way(
                            Selector((*start, step.anywhere), is_relative), 1 + anchors + 3 * (not step.test)
                        )
                yield Way(Selector((*start, *counted), is_relative), 4 + len(counted) // 2, True)
            if is_top or anchors == MOST_ANCHORS:
                return
            tails = [(Step(tag), *tail) for tail in tails]
            counted.insert(0, self.counted(ancestor))

    def _ways_beside(self, element: int, record: int) -> Iterator[Way]:
        for sibling, across in self._next_few(self.parent(record), self.end(record)):
            if sibling <= element < self.end(sibling):
                for way in self.ways(element, sibling):
                    yield Way(Selector((across, *way.selector.steps), True), way.cost + 2, way.is_counted)

    def _next_few(self, parent: int, first: int) -> Iterator[tuple[int, Step]]:
        for distance, sibling in zip(
            range(1, FARTHEST_LABEL + 1), self.children(parent, first), strict=False
        ):
            yield sibling, Step(self.tag(sibling), position=distance, axis=NEXT)

    def wording(self, text: int) -> str | None:
        """A text as XPath's `normalize-space` gives it. None if XPath cannot quote that."""
        start, stop, *_ = self.document.nodes.item(text)
        words = " ".join(_WORD.findall(self.document.decoded(start, stop)))
        is_printable = words.replace("\xa0", " ").replace("\u3000", " ").isprintable()
        return words if words and is_printable and not ("'" in words and '"' in words) else None

    def from_label(self, label: int, target: int, record: int = ROOT) -> Selector | None:
        """From a label's text to what comes after it in the same row or line. None if they are not so close.

        The step across names one sibling, so a row that lacks its value gives no neighbour's.
        """
        words, holder = self.wording(label), self.parent(label)
        branch, rise = label, 0
        while target >= self.end(self.parent(branch)):
            branch, rise = self.parent(branch), rise + 1
        if not words or rise > FARTHEST_LABEL or target <= label or self.parent(branch) < record:
            return None
        tag, says = self.tag(holder), Step(TEXT, SAYS, value=words)
        if rise and label == holder + 1:
            steps = [Step(tag, SAYS, value=words, axis=DESCENDANT), *[UP] * (rise - 1)]
        else:
            steps = [*[Step(tag, axis=DESCENDANT)] * (holder != record), says, *[UP] * rise]
        next_text = Step(TEXT, axis=NEXT)
        is_text = self.tag(target) == TEXT
        if is_text and target == self.end(branch):
            return Selector((*steps, next_text), record != ROOT)
        for sibling, across in self._next_few(self.parent(branch), self.end(branch)):
            if sibling <= target < self.end(sibling):
                down = [each for each in self.document.lineage(target) if each > sibling]
                return Selector((*steps, across, *map(self.counted, reversed(down))), record != ROOT)
            if is_text and target == self.end(sibling) and across.position == 1:  # Past a break or an icon.
                return Selector((*steps, across, next_text), record != ROOT)
        return None
