"""From a value on an example page to the selectors that might give it on the others."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from pagekin.engine.document.links import absolute
from pagekin.engine.document.nodes import BLANK, UNSEEN
from pagekin.engine.document.selectors.steps import (
    ANY,
    CHILD,
    DESCENDANT,
    HAS_WORD,
    NEXT,
    TEXT,
    UP,
    Selector,
    Step,
    attribute_step,
)
from pagekin.engine.document.tags import TAG
from pagekin.engine.extraction.fields.applying import IMAGE_ATTRIBUTES
from pagekin.engine.extraction.fields.page import flattened
from pagekin.engine.extraction.fields.patterns import Pattern, literal, patterns_for
from pagekin.engine.extraction.fields.scopes import Scope

MOST_PLACES = 8
_ADDRESSES, _ADDRESS_SETS = ("href", "poster", *IMAGE_ATTRIBUTES), ("srcset", "data-srcset")
_VALUE_ATTRIBUTES = (
    "content",
    *_ADDRESSES,
    *_ADDRESS_SETS,
    "datetime",
    "value",
    "title",
    "alt",
    "aria-label",
)
_TYPED = str.maketrans("‘’“”–—−", "''\"\"---", "\u00ad\u200b\u200e\u200f\ufeff")
_IN_SET = re.compile(r"[^\s,]\S*[^\s,]")


class Way(NamedTuple):
    selector: Selector
    cost: int  # How easily it breaks.
    is_counted: bool = False  # It goes by position, so it slides to a neighbour when a part is missing.
    label: str = ""
    skips_unseen: bool = True
    is_last_resort: bool = False


class Place(NamedTuple):
    """Where a value is: in an element's whole text, in one of its own texts, or in an attribute."""

    node: int
    attribute: str
    text: str
    start: int
    stop: int
    has_case: bool = False  # The same as the example's.

    @property
    def patterns(self) -> list[Pattern]:
        return patterns_for(self.text, self.start, self.stop)


def squashed(text: str, keeps_case: bool = False) -> str:
    """Copying changes white space and quotation marks, and a style sheet changes case."""
    joined = "".join((text if keeps_case else text.lower()).split())
    return joined if joined.isascii() else joined.translate(_TYPED)


def same_address(first: str, second: str) -> bool:
    """A browser copies an address with its escapes undone or not."""
    return unquote(first).rstrip("/") == unquote(second).rstrip("/")


def every_place(scope: Scope, value: str) -> list[Place]:
    """In what a reader sees; failing that, as a whole word, in attributes, and then in what is hidden."""
    wanted, places = squashed(value), list[Place]()
    for find in (_as_address, _in_text, _in_attributes, _in_unseen):
        found = list(find(scope, value if find is _as_address else wanted))
        if whole := [place for place in found if not _splits_word(place)]:
            places = whole
            break
        places = places or found
    return [place for place in places if scope.page.is_shown(place.node)] or places


def places_of(scope: Scope, value: str) -> list[Place]:
    """The likeliest few: in the example's own case, and with the least other text around them."""
    places, exact = every_place(scope, value), squashed(value, True)
    cased = [
        each._replace(has_case=True)
        for each in places
        if each.attribute in _ADDRESSES or squashed(each.text[each.start : each.stop], True) == exact
    ]
    return sorted(cased or places, key=lambda place: len(place.text) - (place.stop - place.start))[
        :MOST_PLACES
    ]


def _spans(text: str, wanted: str) -> Iterator[tuple[int, int]]:
    if wanted not in squashed(text):
        return
    origins = [at for at, char in enumerate(text) for _ in squashed(char)]
    for match in islice(re.finditer(literal(wanted), "".join(map(squashed, text))), MOST_PLACES):
        yield origins[match.start()], origins[match.end() - 1] + 1


def _splits_word(place: Place) -> bool:
    pairs = (place.text[max(0, at - 1) : at + 1] for at in (place.start, place.stop))
    return any(
        len(pair) == 2 and (pair.isdigit() or (pair.isalpha() and max(pair) < "\u0900")) for pair in pairs
    )


def _in_text(scope: Scope, wanted: str) -> Iterator[Place]:
    page = scope.page
    for node, text in scope.texts:
        if page.end(page.parent(node)) - page.parent(node) > 2:
            yield from (Place(node, "", text, *span) for span in _spans(text, wanted))
    tops = [each for each in page.children(max(page.parent(scope.root), 0), scope.root) if each < scope.stop]
    pending = [(top, page.line(top)) for top in reversed(tops if scope.root else [page.document.body])]
    while pending:
        element, text = pending.pop()
        shown = list(filter(page.is_shown, page.children(element)))
        is_wrapper = len(shown) == 1 and page.count_texts(shown[0]) == page.count_texts(element)
        children = [(child, text if is_wrapper else page.line(child)) for child in shown]
        holders = [(child, inner) for child, inner in children if wanted in squashed(inner)]
        pending += reversed(holders)
        # A wrapper that adds nothing may be there on pages where its inner link or bold type is not.
        if not holders or (
            len(holders) == 1 and holders[0][1] == text and page.tag(holders[0][0]) not in ("div", "td")
        ):
            yield from (Place(element, "", text, *span) for span in _spans(text, wanted))
    for title in _elements(scope, "title")[:1]:
        yield from (Place(title, "", page.line(title), *span) for span in _spans(page.line(title), wanted))


def _elements(scope: Scope, tag: str) -> list[int]:
    tags = scope.page.document.nodes["tag"][scope.root : scope.stop]
    return list((scope.root + np.flatnonzero(tags == TAG[tag])).tolist())


def _attributes(scope: Scope) -> Iterator[tuple[int, str, str]]:
    document = scope.page.document
    nodes = document.nodes[scope.root : scope.stop]
    for node in (scope.root + np.flatnonzero(nodes["attributes_stop"] > nodes["attributes"])).tolist():
        for name, value in document.attributes_of(node).items():
            if name in _VALUE_ATTRIBUTES or re.fullmatch("data-[a-z0-9-]+", name):
                yield node, name, flattened(value)


def _as_address(scope: Scope, value: str) -> Iterator[Place]:
    if re.match(r"(?:https?:)?//|\.{0,2}/\S*$", value, re.IGNORECASE):
        document = scope.page.document
        wanted = absolute(document, value)
        for node, name, text in _attributes(scope):
            spans = [each.span() for each in _IN_SET.finditer(text)] if name in _ADDRESS_SETS else []
            for start, stop in [(0, len(text))] if name in _ADDRESSES and text else spans:
                if same_address(absolute(document, text[start:stop]), wanted):
                    yield Place(node, name, text, start, stop)


def _in_attributes(scope: Scope, wanted: str) -> Iterator[Place]:
    found = [
        Place(node, name, text, *span)
        for node, name, text in _attributes(scope)
        for span in _spans(text, wanted)
    ]
    # A struck-out price is often in an attribute too, but only by chance.
    if found and not any(map(_is_whole, found)) and any(map(_is_whole, _in_unseen(scope, wanted))):
        return
    yield from found
    for script in _elements(scope, "script"):
        if "json" in scope.page.document.attributes_of(script).get("type", ""):
            text = scope.page.line(script)
            yield from (Place(script, "", text, *span) for span in _spans(text, wanted))


def _is_whole(place: Place) -> bool:
    return place.stop - place.start == len(place.text)


def _in_unseen(scope: Scope, wanted: str) -> Iterator[Place]:
    page = scope.page
    nodes = page.document.nodes[scope.root : scope.stop]
    texts = scope.root + np.flatnonzero(
        (nodes["tag"] == TAG[""]) & (nodes["flags"] & (BLANK | UNSEEN) == UNSEEN)
    )
    holders = {
        each
        for text in texts.tolist()
        for each in page.document.lineage(text)[1:4]
        if not page.is_shown(each)
    }
    for element in sorted(holders):
        if element >= scope.root and page.tag(element) not in ("script", "style", "head"):
            yield from (
                Place(element, "", page.line(element), *span) for span in _spans(page.line(element), wanted)
            )


def ways_to(scope: Scope, place: Place, many: bool = False) -> list[Way]:
    """With `many`, they are to reach the like of the place too."""
    page, ways = scope.page, list[Way]()
    for distance, label in enumerate(scope.labels_before(place.node)):
        if selector := page.from_label(label.node, place.node, scope.root):
            ways.append(Way(selector, 1 + 2 * distance + len(selector.steps) // 3, label=label.text))
    if page.tag(place.node) == TEXT:
        is_later = place.node > page.parent(place.node) + 1
        for selector, cost, is_counted in page.ways(page.parent(place.node), scope.root):
            ways.append(Way(selector.then(Step(TEXT)), cost + 1, is_counted))
            ways.append(
                Way(selector.then(page.counted(place.node)), cost + 1 + is_later, is_counted or is_later)
            )
    else:
        ways += (Way(*way) for way in page.ways(place.node, scope.root))
    if page.tag(place.node) in ("a", "span"):  # A name that is a link in one record may be none in the next.
        named = [way for way in ways if way.selector.steps and way.selector.steps[-1].test == HAS_WORD]
        ways += (way._replace(selector=_of_any_tag(way.selector), cost=way.cost + 2) for way in named)
    if many:
        ways += [
            way._replace(selector=each, cost=way.cost + 1) for way in ways for each in _widened(way.selector)
        ]
    ending = (attribute_step(place.attribute),) if place.attribute else ()
    is_shown = page.is_shown(place.node)
    return [
        way._replace(selector=way.selector.then(*ending), cost=way.cost + len(ending), skips_unseen=is_shown)
        for way in ways
    ]


def _of_any_tag(selector: Selector) -> Selector:
    return selector._replace(steps=(*selector.steps[:-1], selector.steps[-1]._replace(tag=ANY)))


def _widened(selector: Selector) -> Iterator[Selector]:
    """With one position left out, or with all of a label's siblings in place of the next."""
    steps = selector.steps
    for place, step in enumerate(steps):
        before, after = steps[:place], steps[place + 1 :]
        if step.axis == CHILD and step.position:
            yield selector._replace(steps=(*before, step.at(0), *after))
        elif step.axis == NEXT and step.tag != TEXT:
            yield selector._replace(steps=(*before, UP, Step(step.tag), *after))
            if after:
                yield selector._replace(steps=(*before, step, Step(after[-1].tag, axis=DESCENDANT)))
