"""From the tree of a template's slots to selectors for those that hold a value."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pagekin.engine.document.selectors.naming import Namer
from pagekin.engine.document.selectors.steps import (
    DESCENDANT,
    EQUALS,
    HAS_WORD,
    OPENS_WITH,
    TEXT,
    UP,
    Selector,
    Step,
    attribute_step,
    is_quotable,
)
from pagekin.engine.document.tags import BREAKS, NAMES, OTHER, TAG, TRAITS
from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.fields.applying import IMAGE_ATTRIBUTES
from pagekin.engine.extraction.fields.automatic.overlay import is_common, overlay
from pagekin.engine.extraction.fields.automatic.placing import LEAST_PROSE
from pagekin.engine.extraction.fields.automatic.surveying import ATTRIBUTES, CLASS, LABEL, OWN_LABEL
from pagekin.engine.extraction.fields.automatic.tallies import NONE, Entry
from pagekin.engine.extraction.fields.page import line_of
from pagekin.engine.extraction.fields.patterns import literal

LEAST_RECORDS = 0.1  # The share of a list's records that a slot must be in.
BODY = 1  # The first slot.
LEVELS_IN_A_ROW = 4
LONGEST_IN_PARTS, MOST_POSITIONS, DEEPEST = 24, 12, 80
VALUE, LINK, IMAGE = "text", "link", "image"  # What a slot holds.
# Which are values: an element's parts, its whole text, or both. Prose and a trail of breadcrumbs are wholes.
_PARTS, _WHOLE, _BOTH, _PROSE, _TRAIL = range(5)
_WHOLES = frozenset(("a", "h1", "h2", "h3", "h4", "h5", "h6", "time", "address"))
_WITHIN_VALUES = frozenset(("sup", "sub", "small", "em", "i", "code", "abbr", "mark", "b", "strong"))
_MONEY = r"(?:[^\d\s]{1,4} ?){0,2}\d[\d.,  ]*(?:[^\d\s]{1,4})?"  # Such as `Rs. 100` or `19,99 €`.
_AMOUNT = re.compile(rf"{_MONEY}(?: ?[-–] ?{_MONEY})?(?: ?/ ?\w+)?")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_BUTTON = re.compile(r"(?<![a-z])(?:btn|button)(?![a-z])")
_CONTROLS = re.compile(
    r"(?<![a-z])(?:(?:main|top|sub|side|site|mega|off)?(?:nav(?:bar|igation|igate)?|menus?)|filters?|facets?|"
    r"refine\w*|layered|pager|pagina\w*|paging|page-?(?:nav\w*|numbers|links|list)|pagenavi|sort(?:by|er|ing)?|"
    r"ordering|toolbar|share|sharing|cookies?|tag-?cloud|toc|dropdown|skip)(?![a-z])"
)


class Slot(NamedTuple):
    """A way to a value, and what might name it."""

    number: int
    kind: str
    selectors: tuple[Selector, ...]
    records: int = NONE  # The slot of its list.
    pattern: str | None = None
    many: bool = False


class SlotTree:
    def __init__(self, sample: Sequence[Document]) -> None:
        self.pages = [Namer(document) for document in sample]
        self._names, self._slots = overlay(sample)
        self.entry = cache(lambda slot: Entry._make(self._slots.item(slot)))
        self._name = cache(lambda name: Entry._make(self._names.item(name)))
        self.selector, self.step_of, self.label = (
            cache(self._selector),
            cache(self._step_of),
            cache(self._label),
        )
        self._is_control, self._cover = cache(self._is_in_control), cache(self._cover_of)
        self.words, self._form = cache(self._words_of), cache(self._form_of)
        slots = self._slots
        in_list = slots["seen"] >= LEAST_RECORDS * slots["seen"][slots["scope"]] * (slots["scope"] != NONE)
        is_usual = (
            is_common(slots["pages"], slots["seen"], len(sample)) & in_list & (slots["depth"] <= DEEPEST)
        )
        is_usual[NONE] = False
        self._varying = np.flatnonzero(is_usual & (slots["changes"] + slots["moves"] > 0)).tolist()
        self._children = defaultdict(list)
        for slot in np.flatnonzero(is_usual & (slots["changes"][slots["up"]] > 0)).tolist():
            self._children[slots["up"].item(slot)].append(slot)

    def close(self) -> None:
        """Its caches refer to it, so the pages would otherwise wait for the garbage collector."""
        vars(self).clear()

    def children(self, slot: int) -> list[int]:
        """Those that are usual, if its text varies."""
        return self._children.get(slot, [])

    def tag(self, slot: int) -> str:
        entry = self.entry(slot)
        return NAMES[entry.tag] if entry.tag > OTHER else self.pages[entry.page].tag(entry.node)

    def names(self, slot: int) -> list[Step]:
        """All those of the first element that was seen in it."""
        entry = self.entry(slot)
        return self.pages[entry.page].names(entry.node) if entry.tag else []

    def _words_of(self, slot: int) -> str:
        names = self.names(slot)
        return _CAMEL_HUMP.sub(" ", " ".join([step.value for step in names])).lower() if names else ""

    def slots(self) -> Iterator[Slot]:
        yield Slot(NONE, VALUE, (Selector((Step("head", axis=DESCENDANT), Step("title"))),))
        for slot in self._varying:
            entry = self.entry(slot)
            cover = self._cover(entry.up)
            has_address = entry.moves and cover not in (_PROSE, _TRAIL)
            is_value = entry.changes and cover != _WHOLE and self._is_value(slot)
            if (has_address or is_value) and not self._is_control(slot) and not self._slides(slot):
                if has_address:
                    kind, names = (LINK, ("href",)) if self.tag(slot) == "a" else (IMAGE, IMAGE_ATTRIBUTES)
                    yield from self._made(slot, kind, list(map(attribute_step, names)))
                if is_value:
                    yield from self._made(slot, VALUE)
        yield from self._declared()

    def _slides(self, slot: int) -> bool:
        """Whether it is found by its place among rows whose labels differ, so that it holds unlike things."""
        for _ in range(LEVELS_IN_A_ROW):
            entry = self.entry(slot)
            step = self.step_of(entry.anchor)
            if (
                not entry.up
                or entry.inside
                or (entry.anchor and not (step and any(map(str.isdigit, step.value))))
            ):
                return False
            if 4 * entry.relabelled >= entry.seen and entry.texts <= 4 * entry.seen:
                return True
            slot = entry.up
        return False

    def _declared(self) -> Iterator[Slot]:
        """Values that are given only to machines, in `<meta itemprop>`."""
        names = self._names
        is_own = (names["name"] == ATTRIBUTES.index("itemprop")) & (names["seen"] == names["pages"])
        for name in np.flatnonzero(
            is_own & is_common(names["pages"], names["seen"], len(self.pages))
        ).tolist():
            if (step := self.step_of(name)) and step.tag == "meta":
                yield Slot(NONE, VALUE, (Selector((step.anywhere, attribute_step("content"))),))

    def _made(self, slot: int, kind: str, endings: Sequence[Step] = ()) -> Iterator[Slot]:
        entry = self.entry(slot)
        records, many = slot if entry.inside else entry.scope, False
        selector = Selector((), True) if entry.inside else self.selector(slot)
        # A plain list within a record, such as its tags, is one value.
        if (
            records
            and (own := self.entry(records)).scope
            and own.texts <= 1.2 * own.seen
            and own.weight < 2 * own.seen
        ):
            start = self.selector(records)
            if kind == LINK or selector is None or start is None:
                return
            selector, records, many = start.then(*selector.steps), own.scope, True
        elif entry.inside and not entry.scope and self._cover(entry.up) == _TRAIL:
            selector, records, many = self.selector(slot), NONE, True
        if selector is None or (records and self.records_selector(records) is None):
            return
        pattern, name = None, self._name(entry.anchor)
        if entry.anchor and name.name == OWN_LABEL:
            pattern = rf"^{literal(self.label(slot))}\s*[:：]\s*(.+)"
        elif entry.anchor and name.name == LABEL and name.items and kind == VALUE:
            selector, many = selector._replace(steps=(*selector.steps[:-1], UP, Step("a"))), True
        yield Slot(slot, kind, tuple(map(selector.then, endings)) or (selector,), records, pattern, many)

    def records_selector(self, slot: int) -> Selector | None:
        """From the page, through any lists that it is in."""
        own, scope = self.selector(slot), self.entry(slot).scope
        if not scope or own is None:
            return own
        start = self.records_selector(scope)
        return start and start.then(*own.steps)

    def is_trail(self, slot: int) -> bool:
        return self._cover(slot) == _TRAIL

    def _step_of(self, name: int) -> Step | None:
        entry = self._name(name)
        if not name or entry.name >= LABEL:
            return None
        page = self.pages[entry.page]
        value, tag = (
            page.document.markup[entry.up : entry.scope].decode(errors="replace"),
            page.tag(entry.node),
        )
        test = HAS_WORD if entry.name == CLASS else EQUALS
        return Step(tag, test, ATTRIBUTES[entry.name], value) if is_quotable(value) and tag != "*" else None

    def _label(self, slot: int) -> str:
        """The words of its label, if it is found by one."""
        name = self._name(self.entry(slot).anchor)
        if not self.entry(slot).anchor or name.name < LABEL:
            return ""
        return re.split("[:：]", line_of(self.pages[name.page].document, name.up))[0].strip()

    def _selector(self, slot: int) -> Selector | None:
        """From its list's item, or else from the page. None if it cannot be written."""
        entry = self.entry(slot)
        page, is_relative = self.pages[entry.page], bool(entry.scope)
        if not entry.up:
            return Selector((Step("body", axis=DESCENDANT),))
        if entry.anchor and (anchored := self._anchored(slot)):
            return anchored
        step = self.step_of(entry.name) or Step(page.tag(entry.node))
        if entry.position or entry.anchor:
            step = step.at(entry.position if entry.position > 0 else page.counted(entry.node).position)
        start = Selector((), True) if is_relative and entry.up == entry.scope else self.selector(entry.up)
        is_far = step.position > MOST_POSITIONS and not step.test
        return None if start is None or is_far or start.is_relative != is_relative else start.then(step)

    def _anchored(self, slot: int) -> Selector | None:
        entry = self.entry(slot)
        name, is_relative = self._name(entry.anchor), bool(entry.scope)
        if name.name < LABEL:
            step = self.step_of(entry.anchor)
            return step and Selector((step.anywhere,), is_relative)
        page = self.pages[name.page]
        if name.name == LABEL:
            found = page.from_label(name.up, name.node)
        else:
            words = re.match("[^:：]*.", page.wording(name.up) or "")
            holder = Step(page.tag(page.parent(name.up)), axis=DESCENDANT)
            found = words and Selector((holder, Step(TEXT, OPENS_WITH, value=words[0])))
        if (
            found
            and entry.up == entry.scope
            and found.steps[1].tag == TEXT
            and not found.steps[0].test
            and found.steps[0].tag == self.tag(entry.up)
        ):
            return Selector(found.steps[1:], True)
        return Selector(found.steps, is_relative) if found else None

    def _is_in_control(self, slot: int) -> bool:
        """Whether it is in a menu, a filter or a pager. A page may have such a name too, as in `has-menu`."""
        entry = self.entry(slot)
        if not entry.up or entry.letters * self.entry(BODY).pages > 0.4 * self.entry(
            BODY
        ).letters * entry.pages * (1 + entry.inside):
            return False
        if "crumb" in self.words(slot) or (
            entry.inside and entry.weight >= 3 * entry.seen and self._has_image(slot)
        ):
            return False
        tag, words = self.tag(slot), self.words(slot)
        is_button = entry.weight < 2 * entry.seen and (
            tag == "button" or (tag == "a" and _BUTTON.search(words))
        )
        return bool(tag == "nav" or is_button or _CONTROLS.search(words)) or self._is_control(entry.up)

    def _has_image(self, records: int) -> bool:
        own = self._slots[self._slots["scope"] == records]
        return bool(((own["tag"] == TAG["img"]) & (2 * own["moves"] > self.entry(records).seen)).any())

    def _is_value(self, slot: int) -> bool:
        entry = self.entry(slot)
        cover = self._cover(entry.up)
        if cover == _TRAIL:
            return bool(entry.inside) and self.tag(slot) != "a"
        if cover == _WHOLE or (cover == _PROSE and not self._stands_out(slot)):
            return False
        if self._form(slot) == _TRAIL:
            return not entry.breaks
        return self.tag(slot) == TEXT or self._form(slot) != _PARTS

    def _stands_out(self, slot: int) -> bool:
        """Whether it is the template's, though it is in running text."""
        entry = self.entry(slot)
        is_usual = entry.seen >= 0.8 * self.entry(entry.up).seen
        return (
            bool(entry.name or entry.anchor)
            and is_usual
            and (bool(entry.anchor) or not entry.position)
            and not entry.inside
        )

    def _cover_of(self, slot: int) -> int:
        """How the value of this slot, or of one around it, already holds the texts within it."""
        if not slot:
            return _PARTS
        above = self._cover(self.entry(slot).up)
        if above in (_WHOLE, _TRAIL) or (above == _PROSE and not self._stands_out(slot)):
            return above
        form = self._form(slot)
        return _PARTS if form == _BOTH else form

    def _form_of(self, slot: int) -> int:
        """Whether its text is one value, or its parts are values."""
        entry = self.entry(slot)
        seen, children = entry.seen, self.children(slot)
        if not entry.up or not entry.texts or not entry.tag:
            return _PARTS
        if 1.5 * seen < entry.texts <= 12 * seen and not entry.inside and "crumb" in self.words(slot):
            return _TRAIL
        elements = [each for each in children if self.tag(each) != TEXT]
        if entry.texts <= 1.15 * seen:
            # The innermost that always has it. A name may be a link on some pages, and bare on others.
            whole = [each for each in children if self.entry(each).texts >= 0.97 * min(entry.texts, seen)]
            is_inner = any(each in elements or self.label(each) for each in whole)
            is_listed = any(self.entry(each).inside for each in elements)
            if not is_inner and not is_listed:
                return _PROSE if entry.prose >= LEAST_PROSE * seen else _WHOLE
            return _WHOLE if entry.weight > 1.5 * seen and self._is_amount(entry) else _PARTS
        is_long = entry.prose >= LEAST_PROSE * seen and 4 * entry.prose >= entry.letters
        is_card = (
            0.7 * seen <= entry.paragraphs <= 1.15 * seen and 2 * entry.own_texts < seen and len(elements) > 1
        )
        if (is_long and not is_card) or entry.paragraphs >= 3 * seen:
            return _PROSE
        is_title = self.tag(slot) in _WHOLES and not any(
            TRAITS[self.entry(each).tag] & BREAKS for each in elements
        )
        if (2 * entry.breaks >= seen and (not is_title or self.tag(slot) == "a")) or any(
            self.entry(each).inside for each in elements
        ):
            return _PARTS
        if self._is_amount(
            entry
        ):  # Unless one part is all of it, and others come and go, as an old price does.
            usual = (self.entry(each) for each in elements if self.entry(each).seen >= 0.9 * seen)
            return _PARTS if self._line(entry) in map(self._line, usual) else _WHOLE
        if any(map(self.label, children)):
            return _PARTS
        has_own = any(self.entry(each).changes for each in children if each not in elements)
        is_styled = all(self.tag(each) in _WITHIN_VALUES and not self.entry(each).name for each in elements)
        if is_styled and (has_own or not elements):
            return _WHOLE
        is_short = entry.letters <= LONGEST_IN_PARTS * seen
        usual = [
            each for each in children if self.entry(each).changes and self.entry(each).seen >= 0.8 * seen
        ]
        if not is_title and not (has_own and is_short):
            return _PARTS
        return (
            _BOTH
            if len(usual) <= 2 and len(children) > 1 and any(each in elements for each in usual)
            else _WHOLE
        )

    def _is_amount(self, entry: Entry) -> bool:
        is_short = entry.letters <= LONGEST_IN_PARTS * entry.seen
        return is_short and bool(_AMOUNT.fullmatch(self._line(entry)))

    def _line(self, entry: Entry) -> str:
        return line_of(self.pages[entry.page].document, entry.node)
