"""Checking learned rules in lxml, so that they give the same in parsel and Scrapy."""

import logging
from collections.abc import Iterator, Sequence

from pagekin.engine.document.nodes import ROOT
from pagekin.engine.document.selectors.matcher import Matcher
from pagekin.engine.document.selectors.matching import NODE, ORIGIN_NODE
from pagekin.engine.document.selectors.naming import Namer
from pagekin.engine.document.selectors.queries import is_same_in_lxml
from pagekin.engine.document.selectors.steps import ATTRIBUTE, TEXT, Selector
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.fields.applying import trees_of
from pagekin.engine.extraction.rules import FieldRule
from pagekin.kernels.arrays import Int32s

_log = logging.getLogger("pagekin")


def made_portable(
    rules: Sequence[FieldRule], sample: Sequence[Document], checked: int | None = None
) -> tuple[FieldRule, ...]:
    """The rules as learned, which lxml tries on the sample, or on so many of its pages.

    Where broken markup makes lxml take something else, a selector gives way to one with the same matches.
    """
    places = range(len(sample))[:: -(-len(sample) // (checked or len(sample)))]
    lists: dict[Selector | None, tuple[Selector | None, bool]] = {None: (None, True)}
    made, differing = [], []
    for rule in rules:
        trees = trees_of(rule)
        assert trees, rule
        selector, records = trees
        if records and records not in lists:
            lists[records] = _portable(records, None, sample, places)
        records, _ = lists[records]
        selector, is_same = _portable(selector, records, sample, places)
        made.append(rule._replace(selector=str(selector), records=records and str(records)).as_learned())
        differing += [rule.key] * (not is_same)
    if differing:
        _log.warning(
            "a template's markup is broken in a way that lxml mends unlike a browser, so parsel and Scrapy "
            "may give other values for %s",
            ", ".join(map(repr, list(dict.fromkeys(differing))[:5])),
        )
    return tuple(made)


def _portable(
    selector: Selector, records: Selector | None, sample: Sequence[Document], places: range
) -> tuple[Selector, bool]:
    """It, or its equal on the sample; and whether lxml then agrees."""
    matcher = Matcher([selector], [records])
    found = [matcher.matches(document) for document in sample]

    def holds(tried: Selector) -> bool:
        return all(
            is_same_in_lxml(sample[each], str(tried), found[each], records and str(records))
            for each in places
        )

    if holds(selector):
        return selector, True
    for other in _others(selector, sample, found):
        matcher = Matcher([other], [records])
        if all(
            matcher.matches(document).tolist() == own.tolist()
            for document, own in zip(sample, found, strict=True)
        ) and holds(other):
            return other, True
    return selector, False


def _others(selector: Selector, sample: Sequence[Document], found: list[Int32s]) -> Iterator[Selector]:
    """Other ways to its first match, the sturdiest first."""
    for document, matches in zip(sample, found, strict=True):
        if len(matches):
            namer, node, origin = Namer(document), matches.item(0, NODE), matches.item(0, ORIGIN_NODE)
            last = selector.steps[-1:]
            ending = last if last and (last[0].axis == ATTRIBUTE or last[0].tag == TEXT) else ()
            element = namer.parent(node) if namer.tag(node) == TEXT else node
            ways = sorted(
                namer.ways(element, origin if selector.is_relative else ROOT), key=lambda way: way.cost
            )
            yield from (way.selector.then(*ending) for way in ways if not way.is_counted)
            return
