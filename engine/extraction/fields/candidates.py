"""From a value on an example page to the rules that might give it on the others."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pagekin.engine.extraction.fields.document import HIDDEN, Document, Element, Text, one_line, text_of
from pagekin.engine.extraction.fields.paths import (
    Step,
    counted_step,
    from_label,
    named_steps,
    selector_of,
    tag_of,
    text_ending,
    text_number,
)
from pagekin.engine.extraction.fields.patterns import Pattern, literal, patterns_for

MOST_PLACES, MOST_ANCHORS, LONGEST_LABEL = 8, 3, 60
_VALUE_ATTRIBUTES = ("content", "href", "src", "data-src", "datetime", "value", "title", "alt", "aria-label")
_TYPED = str.maketrans("‘’“”–—−", "''\"\"---", "\u00ad\u200b\u200e\u200f\ufeff")
_NOT_A_WORD = re.compile(r"\W*")


class Way(NamedTuple):
    selector: str
    cost: int  # How easily it breaks.
    is_counted: bool = False  # It goes by position, so it slides to a neighbour when a part is missing.
    label: Text | None = None


class Place(NamedTuple):
    """Where a value is: in an element's whole text, in one of its own texts, or in an attribute."""

    target: Element | Text
    attribute: str
    text: str
    start: int
    stop: int
    has_case: bool = False  # The same as the example's.

    @property
    def element(self) -> Element:
        return self.target.parent if isinstance(self.target, Text) else self.target

    @property
    def patterns(self) -> list[Pattern]:
        return patterns_for(self.text, self.start, self.stop)


def squashed(text: str, keeps_case: bool = False) -> str:
    """Copying changes white space and quotation marks, and a style sheet changes case."""
    joined = "".join((text if keeps_case else text.lower()).split())
    return joined if joined.isascii() else joined.translate(_TYPED)


def places_of(document: Document, value: str) -> list[Place]:
    """Those with the least other text around the value first."""
    wanted = squashed(value)
    places = list(_in_text(document, wanted)) or list(_in_attributes(document, wanted))
    places = [place for place in places if not _splits_word(place)] or places
    exact = squashed(value, True)
    cased = [
        each._replace(has_case=True)
        for each in places
        if squashed(each.text[each.start : each.stop], True) == exact
    ]
    return sorted(cased or places, key=lambda place: len(place.text) - (place.stop - place.start))[
        :MOST_PLACES
    ]


def _spans(text: str, wanted: str) -> Iterator[tuple[int, int]]:
    if wanted not in squashed(text):
        return
    origins = [at for at, char in enumerate(text) for _ in squashed(char)]
    found = re.finditer(literal(wanted), "".join(map(squashed, text)))
    for match, _ in zip(found, range(MOST_PLACES), strict=False):
        yield origins[match.start()], origins[match.end() - 1] + 1


def _splits_word(place: Place) -> bool:
    pairs = (place.text[max(0, at - 1) : at + 1] for at in (place.start, place.stop))
    return any(
        len(pair) == 2 and (pair.isdigit() or (pair.isalpha() and max(pair) < "\u0900")) for pair in pairs
    )


def _in_text(document: Document, wanted: str) -> Iterator[Place]:
    for own in document.texts:
        if len(own.parent):
            yield from (Place(own, "", own.text, *span) for span in _spans(own.text, wanted))
    pending = [(document.root, "")]
    while pending:
        element, text = pending.pop()
        children = [(child, text_of(child)) for child in element.iterchildren("*") if child.tag not in HIDDEN]
        holders = [(child, inner) for child, inner in children if wanted in squashed(inner)]
        pending += reversed(holders)
        # A wrapper that adds nothing may be there on pages where its inner link or bold type is not.
        if not holders or (
            len(holders) == 1 and holders[0][1] == text and holders[0][0].tag not in ("div", "td")
        ):
            yield from (Place(element, "", text, *span) for span in _spans(text, wanted))


def _in_attributes(document: Document, wanted: str) -> Iterator[Place]:
    for element in document.root.iter("*"):
        for name in _VALUE_ATTRIBUTES:
            if text := one_line(element.get(name, "")):
                yield from (Place(element, name, text, *span) for span in _spans(text, wanted))
    for script in document.root.iter("script"):
        if "json" in script.get("type", ""):
            text = text_of(script)
            yield from (Place(script, "", text, *span) for span in _spans(text, wanted))


def ways_to(document: Document, place: Place) -> list[Way]:
    ending = f"@{place.attribute}" if place.attribute else ""
    ways = []
    for distance, label in enumerate(labels_before(document, place.target)):
        if path := from_label(label, place.target):
            ways.append(
                Way(
                    f"{path}/{ending}" if ending else path,
                    1 + 2 * distance + path.count("/") // 3,
                    label=label,
                )
            )
    endings = [(ending, False)]
    if isinstance(place.target, Text):
        number = text_number(place.target)
        endings = [
            ("text()[normalize-space()]", False),
            (text_ending(number), place.target.previous is not None),
        ]
    for steps, cost in _paths(place.element):
        for last, is_counted in endings:
            counted = is_counted or any(step.position for step in steps)
            ways.append(Way(selector_of(steps, last), cost + bool(last) + is_counted, counted))
    return ways


def labels_before(document: Document, target: Element | Text) -> list[Text]:
    """The two texts before it that have words, the nearer first, if they are short enough to be labels."""
    place = document.place_of(target)
    earlier = reversed(document.texts[max(0, place - 4) : place])
    worded = [text for text in earlier if not _NOT_A_WORD.fullmatch(text.text)][:2]
    return [text for text in worded if len(text.text) <= LONGEST_LABEL]


def _paths(element: Element) -> Iterator[tuple[list[Step], int]]:
    """From each of a few named ancestors, by tags and by positions."""
    own, bare = named_steps(element), Step(tag_of(element))
    yield from (([step], 0) for step in own)
    if bare.tag in ("h1", "h2", "title", "time", "address"):
        yield [bare], 1
    tails = [[step] for step in (*own[:2], bare)]
    counted, anchors = [counted_step(element)], 0
    for ancestor in element.iterancestors():
        is_top = ancestor.tag in ("body", "head")
        names = [Step(ancestor.tag)] if is_top else named_steps(ancestor)[:3]
        for name in names:
            yield from (([name, *tail], 1 + len(tail) // 2 + (not tail[-1].attribute)) for tail in tails)
            yield [name, *counted], 4 + len(counted) // 2
        anchors += bool(names)
        if is_top or anchors == MOST_ANCHORS:
            return
        tails = [[Step(tag_of(ancestor)), *tail] for tail in tails]
        counted = [counted_step(ancestor), *counted]
