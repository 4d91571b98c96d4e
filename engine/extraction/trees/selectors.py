"""CSS selectors of the plain kind that pagekin learns: naming elements with them, and matching them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pagekin.engine.encoding.scanner.keys import key_of
from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.matching import EQUALS, HAS_WORD, MOST_STEPS, STARTS_WITH, STEP, match
from pagekin.kernels.arrays import Array, Int64s

NAMING_ATTRIBUTES = ("itemprop", "role", "data-testid")  # Besides `id` and `class`.
MOST_CLASSES = 4
_TAG = r"[a-z][a-z0-9-]*"
_IDENTIFIER = r"-?[A-Za-z_\u00a1-\ud7ff][A-Za-z0-9_\u00a1-\ud7ff-]*"
_QUOTABLE = r"""[^'"\\\s\x00-\x1f\x7f\ud800-\uffff]+"""
_STEP = re.compile(
    rf"""(?P<child>\ *>\ *|\ +|^)(?P<tag>{_TAG})?
    (?:\.(?P<class>{_IDENTIFIER})|\#(?P<id>{_IDENTIFIER})
      |\[(?P<attribute>{_TAG})(?P<test>[~^]?)=(?P<quote>['"])(?P<value>{_QUOTABLE})(?P=quote)\])?
    (?::nth-of-type\((?P<position>[1-9][0-9]{{0,8}})\))?""",
    re.VERBOSE,
)
_TESTS = {"": EQUALS, "~": HAS_WORD, "^": STARTS_WITH}
is_tag, is_identifier, is_quotable = (re.compile(form).fullmatch for form in (_TAG, _IDENTIFIER, _QUOTABLE))
numbered_stem = re.compile(r"\D{2,}(?=\d)").match  # Of an id such as `post_1234`.
_key_of = lru_cache(1024)(key_of)


class Step(NamedTuple):
    key: int
    attribute: int
    test: int
    value: bytes
    position: int
    is_parent: bool


@lru_cache(1 << 14)
def steps_of(selector: str) -> tuple[Step, ...] | None:
    """The innermost first. None for a selector that only lxml can match."""
    found, at = [], 0
    while at < len(selector):
        step = _STEP.match(selector, at)
        if not step or step.end() == step.end("child") or (not at and step["child"]):
            return None
        if step["position"] and not step["tag"]:
            return None
        found.append(step)
        at = step.end()
    if not 0 < len(found) <= MOST_STEPS:
        return None
    parents = [">" in step["child"] for step in found[1:]] + [False]
    return tuple(map(_step, reversed(found), reversed(parents)))


def _step(step: re.Match[str], is_parent: bool) -> Step:
    attribute = "class" if step["class"] else "id" if step["id"] else step["attribute"]
    return Step(
        _key_of(step["tag"]) if step["tag"] else 0,
        _key_of(attribute) if attribute else 0,
        HAS_WORD if step["class"] else _TESTS[step["test"] or ""],
        (step["class"] or step["id"] or step["value"] or "").encode(),
        int(step["position"] or 0),
        is_parent,
    )


class Matches(NamedTuple):
    """One entry for each match: by page, then by selector, then in document order."""

    pages: Int64s
    selectors: Int64s
    nodes: Int64s

    def take(self, chosen: Array) -> "Matches":
        return Matches(*(column[chosen] for column in self))


class Selectors:
    """Selectors for which `steps_of` gives steps, ready for the kernel."""

    def __init__(self, selectors: Sequence[str]) -> None:
        rows, values, bounds = [], bytearray(), [0]
        for selector in selectors:
            for key, attribute, test, value, position, is_parent in steps_of(selector) or ():
                rows.append(
                    (key, attribute, test, len(values), len(values) + len(value), position, is_parent)
                )
                values += value
            bounds.append(len(rows))
            assert bounds[-1] > bounds[-2], selector
        self._steps, self._values = np.array(rows, STEP), np.frombuffer(bytes(values), np.uint8)
        self._bounds = np.array(bounds, np.int64)

    def everywhere(self, forest: Forest, pages: Int64s | None = None) -> Matches:
        pages, selectors = (
            np.arange(len(forest)) if pages is None else pages,
            np.arange(len(self._bounds) - 1),
        )
        return self.find(forest, np.repeat(pages, len(selectors)), np.tile(selectors, len(pages)))

    def find(self, forest: Forest, pages: Int64s, selectors: Int64s, within: Array | None = None) -> Matches:
        """Matches each of `selectors` on its one of `pages`, or only in its range of nodes `within`."""
        tasks = np.empty((len(pages), 4), np.int64)
        tasks[:, 0], tasks[:, 1] = (
            (forest.firsts[pages], forest.firsts[pages + 1]) if within is None else within
        )
        tasks[:, 2], tasks[:, 3] = self._bounds[selectors], self._bounds[selectors + 1]
        room = len(forest.nodes) + len(tasks)
        while True:
            found = np.empty((room, 2), np.int64)
            count = match(
                forest.data,
                forest.nodes,
                self._steps,
                self._values,
                tasks,
                forest.scratch,
                forest.words,
                found,
            )
            if count <= room:
                task, nodes = found[:count].T
                return Matches(pages[task], selectors[task], nodes.copy())
            room = count


def outermost(forest: Forest, matches: Matches) -> Matches:
    """Without the matches that lie inside another of the same selector."""
    # Each run of one selector on one page is lifted above those before it, so one running maximum serves all.
    starts_run = np.diff(matches.selectors, prepend=-1) | np.diff(matches.pages, prepend=-1)
    lift = np.cumsum(starts_run != 0) * len(forest.nodes)
    reached = np.maximum.accumulate(lift + forest.nodes["end"][matches.nodes])
    return matches.take(lift + matches.nodes >= np.append(0, reached)[:-1])


def names_of(tag: str, attributes: dict[str, str]) -> list[str]:
    """The one-step selectors of an element, other than its bare tag, the likeliest to last first."""
    tag, found = tag if is_tag(tag) else "", []
    own = attributes.get("id", "")
    if is_identifier(own):
        found.append(f"{tag}#{own}")
    elif is_quotable(own):
        found.append(f"{tag}[id='{own}']")
    for name in NAMING_ATTRIBUTES:
        if is_quotable(value := attributes.get(name, "")):
            found.append(f"{tag}[{name}='{value}']")
    for word in re.findall(r"[^ \t\n\r]+", attributes.get("class", ""))[:MOST_CLASSES]:
        if is_identifier(word):
            found.append(f"{tag}.{word}")
        elif is_quotable(word):
            found.append(f"{tag}[class~='{word}']")
    if (stem := numbered_stem(own)) and is_quotable(stem[0]):
        found.append(f"{tag}[id^='{stem[0]}']")
    return found
