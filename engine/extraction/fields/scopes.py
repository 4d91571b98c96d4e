"""A page, or one record of it, as the learner from examples sees it."""

from bisect import bisect_left
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from pagekin.engine.document.nodes import BLANK, ROOT, UNSEEN
from pagekin.engine.document.selectors.matcher import Matcher
from pagekin.engine.document.selectors.matching import NODE, PLACE
from pagekin.engine.document.selectors.naming import Namer
from pagekin.engine.document.selectors.steps import Selector
from pagekin.engine.document.tags import TEXT
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.fields.page import is_unseen, line_of, texts_of, without_struck

LONGEST_LABEL = 60


class Text(NamedTuple):
    node: int
    text: str  # On one line.


class Match(NamedTuple):
    node: int
    text: str
    is_shown: bool


class Page(Namer):
    def __init__(self, document: Document) -> None:
        super().__init__(without_struck(document))
        self._lines: dict[int, str] = {}

    @cached_property
    def texts(self) -> list[Text]:
        """Those that a reader sees, in order."""
        nodes = self.document.nodes
        found = np.flatnonzero((nodes["tag"] == TEXT) & (nodes["flags"] & (BLANK | UNSEEN) == 0))
        matches = np.full((len(found), PLACE + 1), -1, np.int32)
        matches[:, NODE] = found
        return [each for each in map(Text, found.tolist(), texts_of(self.document, matches)) if each.text]

    def texts_in(self, first: int, stop: int) -> list[Text]:
        return self.texts[bisect_left(self.texts, (first,)) : bisect_left(self.texts, (stop,))]

    def count_texts(self, element: int) -> int:
        return bisect_left(self.texts, (self.end(element),)) - bisect_left(self.texts, (element,))

    def is_shown(self, node: int) -> bool:
        return not self.document.nodes["flags"].item(node) & UNSEEN

    def line(self, node: int) -> str:
        """Its text, whether it is shown or not."""
        if node not in self._lines:
            self._lines[node] = line_of(self.document, node)
        return self._lines[node]


class Scope:
    def __init__(self, page: Page, root: int = ROOT, stop: int | None = None) -> None:
        """A record that goes on in the elements after its `root` has a later `stop`."""
        self.page, self.root, self.stop = page, root, stop or page.end(root)
        self._found: dict[Selector, list[Match]] = {}

    @cached_property
    def texts(self) -> list[Text]:
        return self.page.texts_in(self.root, self.stop)

    @cached_property
    def wordings(self) -> set[str]:
        return {each.text for each in self.texts}

    def labels_before(self, node: int) -> list[Text]:
        """The two texts before it that have words, the nearer first, if they are as short as labels."""
        place = bisect_left(self.texts, (node,))
        earlier = reversed(self.texts[max(0, place - 4) : place])
        worded = [each for each in earlier if any(map(str.isalnum, each.text))][:2]
        return [each for each in worded if len(each.text) <= LONGEST_LABEL]

    def find(self, selector: Selector) -> list[Match]:
        if selector not in self._found:
            document = self.page.document
            found = _matcher(selector).matches(document, (self.root,))
            shown = (~is_unseen(document, found[:, NODE])).tolist()
            self._found[selector] = list(
                map(Match, found[:, NODE].tolist(), texts_of(document, found), shown)
            )
        return self._found[selector]


@lru_cache(1 << 10)
def _matcher(selector: Selector) -> Matcher:
    return Matcher([selector])
