"""Applying text rules to a batch of pages of any templates."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pagekin.engine.extraction.rules import TextRule
from pagekin.engine.extraction.text.formulas import formula_copies
from pagekin.engine.extraction.text.plain import plain_texts
from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.selecting import Selection
from pagekin.engine.extraction.trees.selectors import Matches, outermost
from pagekin.kernels.arrays import Bools, Int64s, offsets_of

_CONTENT, _DROP, _HEADING, _DECLARED = range(4)


class MainText(NamedTuple):
    title: str
    text: str  # Empty if the rule does not fit the page.


class TextRules:
    """Safe to call from many threads."""

    def __init__(self, rules: Mapping[int, TextRule], form: str) -> None:
        self._rules, self._form = rules, form
        selectors, roles = ["title"], [_DECLARED]
        self._tasks: dict[int, list[int]] = {}
        for cluster, rule in rules.items():
            own = {_CONTENT: rule.content, _DROP: rule.drop, _HEADING: [rule.title] if rule.title else []}
            self._tasks[cluster] = [0, *range(len(roles), len(roles) + sum(map(len, own.values())))]
            for role, some in own.items():
                selectors += some
                roles += [role] * len(some)
        self._selection, self._roles = Selection(selectors), np.array(roles)

    def apply(self, forest: Forest, clusters: Sequence[int], urls: Sequence[str | None]) -> list[MainText]:
        tasks = [self._tasks.get(cluster, [0]) for cluster in clusters]
        pages = np.repeat(np.arange(len(forest)), list(map(len, tasks)))
        matches = self._selection.find(
            forest, pages, np.array([each for own in tasks for each in own], np.int64)
        )
        roles = self._roles[matches.selectors]
        dropped = formula_copies(forest)
        dropped[matches.nodes[roles == _DROP]] = True
        texts = self._texts(forest, outermost(forest, matches.take(roles == _CONTENT)), dropped, urls)
        headings, declared = (
            _first_texts(forest, matches.take(roles == role), dropped) for role in (_HEADING, _DECLARED)
        )
        for page, cluster in enumerate(clusters):
            if not headings[page] and (rule := self._rules.get(cluster)):
                headings[page] = (
                    declared[page].removeprefix(rule.title_prefix).removesuffix(rule.title_suffix)
                )
        return [
            MainText(heading or title, text)
            for heading, title, text in zip(headings, declared, texts, strict=True)
        ]

    def _texts(
        self, forest: Forest, matches: Matches, dropped: Bools, urls: Sequence[str | None]
    ) -> list[str]:
        opens = np.flatnonzero(np.diff(matches.pages, prepend=-1) | np.diff(matches.selectors, prepend=-1))
        bounds, texts = np.append(opens, len(matches.nodes)), [""] * len(forest)
        options = plain_texts(forest, matches.nodes, bounds, dropped)
        for option, (page, text) in enumerate(zip(matches.pages[opens].tolist(), options, strict=True)):
            if text.strip() and not texts[page]:
                texts[page] = text
                if self._form != "text":
                    elements = matches.nodes[bounds[option] : bounds[option + 1]]
                    texts[page] = _formatted(forest, elements, dropped, self._form, urls[page])
        return texts


def written(markup: bytes, form: str, url: str | None) -> str:
    """All of the markup, in the form."""
    forest = Forest.of([markup])
    roots, dropped = np.flatnonzero(forest.nodes["depth"] == 0), np.zeros(len(forest.nodes), np.bool_)
    if form == "text":
        return plain_texts(forest, roots, np.array([0, len(roots)]))[0]
    return _formatted(forest, roots, dropped, form, url)


def _formatted(forest: Forest, elements: Int64s, dropped: Bools, form: str, url: str | None) -> str:
    from pagekin.engine.extraction.text.markdown import as_markdown
    from pagekin.engine.extraction.text.outline import as_html, outline

    return (as_html if form == "html" else as_markdown)(outline(forest, elements, dropped, url))


def _first_texts(forest: Forest, matches: Matches, dropped: Bools) -> list[str]:
    """For each page, its first match on one line."""
    firsts = matches.take(np.diff(matches.pages, prepend=-1) > 0)
    bounds = offsets_of(np.bincount(firsts.pages, minlength=len(forest)))
    return [" ".join(text.split()) for text in plain_texts(forest, firsts.nodes, bounds, dropped)]
