"""Fields from nothing: the places in a template whose text varies from page to page."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from pagekin.engine.extraction.fields.document import HIDDEN, Document, Element, Text, text_of
from pagekin.engine.extraction.fields.labels import labelled_slots
from pagekin.engine.extraction.fields.paths import (
    Step,
    counted_step,
    named_steps,
    selector_of,
    tag_of,
    text_ending,
)
from pagekin.engine.extraction.rules import FieldRule

LEAST_PAGES = 0.2  # The share of the sample that a slot must be on.
LEAST_RECORDS, LONGEST_PATH, MOST_POSITIONS = 3, 24, 12
LEAST_PROSE, LEAST_PARAGRAPHS, LONGEST_IN_PARTS = 120, 3, 24
LEAST_ALIKE, PARTS_COMPARED = 0.7, 40
_WHOLES = ("a", "h1", "h2", "h3", "h4", "time")
_WITHIN_VALUES = ("sup", "sub", "small", "br", "wbr", "em", "i", "code", "abbr")
_PROSE_PARTS = ("p", "pre", "blockquote", "br")


class Slot(NamedTuple):
    rule: FieldRule  # Its name is a label's words, if it has a label.
    steps: tuple[Step, ...] = ()
    is_labelled: bool = False


class Path(NamedTuple):
    steps: tuple[Step, ...]
    records: str | None = None  # If set, the steps start from each of these.

    def then(self, step: Step) -> "Path":
        return Path((*self.steps, step), self.records)

    def slot(self, ending: str = "") -> Slot:
        selector = selector_of(self.steps, ending, in_record=bool(self.records))
        return Slot(FieldRule("", selector, None, self.records), self.steps)


class SlotSearch:
    """Walks down all the pages at once, with the elements that are at the same place in each."""

    def __init__(self, sample: Sequence[Document]) -> None:
        self._sample, self._least = sample, max(2, LEAST_PAGES * len(sample))
        self._holders = Counter(text for page in sample for text in page.wordings)
        self._labelled, taken = labelled_slots(sample, self._holders, self._least)
        self._names = {element: named_steps(element) for page in sample for element in page.root.iter("*")}
        by_page = [
            Counter(step for element in page.root.iter("*") for step in self._names[element])
            for page in sample
        ]
        self._pages_with = Counter(step for counts in by_page for step in counts)
        self._repeated = {step for counts in by_page for step, count in counts.items() if count > 1}
        self._in_records = {each for page in sample for each in self._record_parts(page.root)}
        self._own_texts: dict[Element, list[Text]] = defaultdict(list)
        self._varying: Counter[Element] = Counter()  # The number of varying texts in each element.
        for text in (text for page in sample for text in page.texts):
            self._own_texts[text.parent].append(text)
            # A label's value is found again if it has a name, which outlasts a change of the label.
            is_new = text not in taken or self._anchor(text.parent)
            if self._holders[text.text] < max(2, 0.95 * len(sample)) and is_new:
                self._varying.update((text.parent, *text.parent.iterancestors()))

    def _record_parts(self, root: Element) -> Iterator[Element]:
        """The elements in what look like records. A name that only one of them has is so by chance."""
        pending = [root]
        while pending:
            children = list(pending.pop().iterchildren("*"))
            kinds = defaultdict(list)
            for child in children:
                for step in self._names[child] if len(children) > 1 and len(child) else ():
                    kinds[step].append(child)
            records = {
                each for same in kinds.values() if len(same) > 1 and self._are_alike(same) for each in same
            }
            yield from (each for record in records for each in record.iter("*"))
            pending += (child for child in children if child not in records)

    def _are_alike(self, elements: list[Element]) -> bool:
        """Whether most of the parts of each are in most of the others."""
        parts = [
            {
                step
                for each in islice(element.iter("*"), 1, PARTS_COMPARED)
                for step in (Step(each.tag), *self._shared_names(each))
            }
            for element in elements[:PARTS_COMPARED]
        ]
        counts = Counter(step for own in parts for step in own).values()
        return sum(count for count in counts if 2 * count > len(parts)) >= LEAST_ALIKE * sum(counts)

    def slots(self) -> list[Slot]:
        found = [Slot(rule, (), True) for rule in self._labelled]
        anchored: dict[Step, list[Element]] = defaultdict(list)
        declared: dict[Step, None] = {}
        for element, names in self._names.items():
            if element.tag in ("body", "head"):
                anchored[Step(element.tag)].append(element)
            elif self._varying[element] and (anchor := self._anchor(element)):
                anchored[anchor].append(element)
            elif "content" in element.attrib and names and names[0].attribute == "itemprop":
                declared[names[0]] = None
        for anchor, elements in anchored.items():
            found += self._walk(elements, Path((anchor,)))
        return found + [Path((step,)).slot("@content") for step in declared]

    def _anchor(self, element: Element) -> Step | None:
        """A name that one element has on many pages, and two on none."""
        names = [step for step in self._shared_names(element) if step not in self._repeated]
        return (
            None
            if element in self._in_records
            else max(names, key=self._pages_with.__getitem__, default=None)
        )

    def _shared_names(self, element: Element) -> list[Step]:
        return [step for step in self._names[element] if self._pages_with[step] >= self._least]

    def _walk(self, elements: list[Element], path: Path) -> Iterator[Slot]:
        if len(elements) < (2 if path.records else self._least) or len(path.steps) > LONGEST_PATH:
            return
        if path.records and elements[0].tag == "a":
            yield path.slot("@href")
        if path.records and elements[0].tag == "img":
            yield path.slot("@src")
        if not any(self._varying[element] for element in elements) and not self._has_image(elements, path):
            return
        own = [self._own_texts.get(element, []) for element in elements]
        children = [
            child for element in elements for child in element.iterchildren("*") if child.tag not in HIDDEN
        ]
        if self._is_prose(elements, children):
            yield path.slot()
            return
        most = max(map(len, own))
        mixed = sum(
            bool(texts) and any(map(text_of, each.iterchildren("*")))
            for each, texts in zip(elements, own, strict=True)
        )
        if mixed or most > 1:
            yield from (path.slot(text_ending(number + 1)) for number in range(min(most, MOST_POSITIONS)))
        # A heading or a price may be in parts, and a name may be a link on some pages and bare on others.
        is_short = most and all(len(text_of(each)) <= LONGEST_IN_PARTS for each in elements)
        if most and (
            2 * mixed < len(elements)
            or is_short
            or elements[0].tag in _WHOLES
            or all(each.tag in _WITHIN_VALUES for each in children)
        ):
            yield path.slot()
        for step, group in self._groups(children, path).items():
            yield from self._branch(step, group, path)

    def _has_image(self, elements: list[Element], path: Path) -> bool:
        return bool(path.records) and elements[0].find(".//img") is not None

    def _is_prose(self, elements: list[Element], children: list[Element]) -> bool:
        """Whether they are running text, which is one value however it is marked up."""
        plain = [child for child in children if child.tag in _PROSE_PARTS and not self._shared_names(child)]
        sentences = sum(
            len(text_of(each).encode()) >= LEAST_PROSE / 2 for each in plain if self._varying[each]
        )
        if sentences >= LEAST_PARAGRAPHS * len(elements):
            return True
        parts = [*elements, *plain]
        sizes = [
            len(text.text)
            for part in parts
            for text in self._own_texts.get(part, ())
            if self._holders[text.text] < self._least
        ]
        long = sum(size for size in sizes if size >= LEAST_PROSE / 2)
        whole = sum(len(text) for element in elements for text in element.itertext() if not text.isspace())
        return long >= LEAST_PROSE / 2 * len(elements) and 4 * long >= whole

    def _groups(self, children: list[Element], path: Path) -> dict[Step, list[Element]]:
        """By the name that most of them share. Those with an anchor of their own are walked from it."""
        counts = Counter(step for child in children for step in self._shared_names(child))
        groups = defaultdict(list)
        for child in children:
            if path.records or not self._anchor(child):
                step = max(self._shared_names(child), key=counts.__getitem__, default=Step(tag_of(child)))
                groups[step].append(child)
        return groups

    def _branch(self, step: Step, group: list[Element], path: Path) -> Iterator[Slot]:
        siblings = Counter(element.getparent() for element in group)
        most = max(siblings.values())
        if most > 1 and self._are_records(step, group, siblings):
            if path.records and sum(map(self._varying.__getitem__, group)) < 2 * len(group):
                yield path.slot()  # Such as a record's tags, which are one value.
            else:
                steps = path.then(step).steps
                records = f"{path.records} > {selector_of(steps)}" if path.records else selector_of(steps)
                yield from (
                    each._replace(steps=(*steps[-2:], *each.steps))
                    for each in self._walk(group, Path((), records))
                )
        elif most == 1 and (step.attribute or all(len(parent.findall(step.tag)) == 1 for parent in siblings)):
            yield from self._walk(group, path.then(step))
        else:
            places = defaultdict(list)
            for element in group:
                places[counted_step(element).position].append(element)
            for position in sorted(places)[:MOST_POSITIONS]:
                yield from self._walk(places[position], path.then(step._replace(position=position)))

    def _are_records(self, step: Step, group: list[Element], siblings: Counter[Element]) -> bool:
        """Whether they are alike, and are many or differ in number."""
        counts = set(siblings.values())
        if (step.tag in ("td", "th", "*") and not step.attribute) or (
            len(counts) == 1 and max(counts) < LEAST_RECORDS and group[0] not in self._in_records
        ):
            return False
        filled = [element for element in group if self._varying[element]]
        return 2 * len(filled) > len(group) and self._are_alike(filled[:: 1 + len(filled) // PARTS_COMPARED])
