"""Which slots hold a whole value, and which are parts of one, or of a menu, a filter or a pager."""

import re
from functools import cache

from pagekin.engine.document.selectors.steps import (
    TEXT,
)
from pagekin.engine.document.tags import BREAKS, TAG, TRAITS
from pagekin.engine.extraction.fields.automatic.placing import LEAST_PROSE
from pagekin.engine.extraction.fields.automatic.tallies import NONE, Entry
from pagekin.engine.extraction.fields.automatic.tree import BODY, SlotTree
from pagekin.engine.extraction.fields.page import line_of

LEVELS_IN_A_ROW, LONGEST_IN_PARTS = 4, 24
# Which are values: an element's parts, its whole text, or both. Prose and a trail of breadcrumbs are wholes.
PARTS, WHOLE, BOTH, PROSE, TRAIL, LATER = range(6)  # The last is a paragraph after the first.
_WHOLES = frozenset(("a", "h1", "h2", "h3", "h4", "h5", "h6", "time", "address"))
_WITHIN_VALUES = frozenset(("sup", "sub", "small", "em", "i", "code", "abbr", "mark", "b", "strong"))
_MONEY = r"(?:[^\d\s]{1,4} ?){0,2}\d[\d.,  ]*(?:[^\d\s]{1,4})?"  # Such as `Rs. 100` or `19,99 €`.
_AMOUNT = re.compile(rf"{_MONEY}(?: ?[-–] ?{_MONEY})?(?: ?/ ?\w+)?")
_STATE = re.compile(r"(?<!\S)(?:no|has|with|without|is)[-_]\S*")  # Such as `has-menu`, which is no menu.
_BUTTON = re.compile(r"(?<![a-z])(?:btn|button)(?![a-z])")
_CONTROLS = re.compile(
    r"(?<![a-z])(?:(?:main|top|sub|side|site|mega|off)?(?:nav(?:bar|igation|igate)?|menus?)|filters?|facets?|"
    r"refine\w*|layered|pager|pagina\w*|paging|page-?(?:nav\w*|numbers|links|list)|pagenavi|"
    r"sort(?:by|er|ing)?|ordering|toolbar|share|sharing|cookies?|tag-?cloud|toc|dropdown|skip)(?![a-z])"
)


class Forms:
    def __init__(self, tree: SlotTree) -> None:
        self._first_paragraph = cache(
            lambda slot: next(filter(self.starts_paragraphs, tree.children(slot)), NONE)
        )
        self._tree, self._form = tree, cache(self._form_of)
        self.is_control, self.cover = cache(self._is_in_control), cache(self._cover_of)

    def _is_in_control(self, slot: int) -> bool:
        """Whether it is in a menu, a filter or a pager. Most of a page is none, by any name."""
        entry = self._tree.entry(slot)
        if not entry.up or entry.letters * self._tree.entry(BODY).pages > 0.4 * self._tree.entry(
            BODY
        ).letters * entry.pages * (1 + entry.inside):
            return False
        if "crumb" in self._tree.words(slot) or (
            entry.inside and entry.weight >= 3 * entry.seen and self._has_image(slot)
        ):
            return False
        tag, words = self._tree.tag(slot), self._tree.words(slot)
        is_button = entry.weight < 2 * entry.seen and (
            tag == "button" or (tag == "a" and _BUTTON.search(words))
        )
        return bool(tag == "nav" or is_button or _CONTROLS.search(_STATE.sub("", words))) or self.is_control(
            entry.up
        )

    def _has_image(self, records: int) -> bool:
        own = self._tree.slots[self._tree.slots["scope"] == records]
        return bool(((own["tag"] == TAG["img"]) & (2 * own["moves"] > self._tree.entry(records).seen)).any())

    def is_value(self, slot: int) -> bool:
        entry = self._tree.entry(slot)
        cover = self.cover(entry.up)
        if cover == TRAIL:
            return bool(entry.inside) and self._tree.tag(slot) != "a"
        if cover == WHOLE or (cover == PROSE and not self._stands_out(slot)):
            return False
        if self._form(slot) == TRAIL:
            return not entry.breaks
        return self._tree.tag(slot) == TEXT or self._form(slot) not in (PARTS, LATER)

    def starts_paragraphs(self, slot: int) -> bool:
        """Whether it is the first of a varying number of plain paragraphs, which are one value."""
        entry = self._tree.entry(slot)
        if (
            entry.position >= 0
            or entry.name
            or entry.anchor
            or self._tree.tag(slot) != "p"
            or 4 * entry.relabelled > entry.seen
        ):
            return False
        return entry.others % max(1, entry.seen) != 0 and not any(
            map(self._tree.label, self._tree.children(slot))
        )

    def _stands_out(self, slot: int) -> bool:
        """Whether it is the template's, though it is in running text."""
        entry = self._tree.entry(slot)
        is_usual = entry.seen >= 0.8 * self._tree.entry(entry.up).seen
        return (
            bool(entry.name or entry.anchor)
            and is_usual
            and (bool(entry.anchor) or not entry.position)
            and not entry.inside
        )

    def _cover_of(self, slot: int) -> int:
        """How the value of this slot, or of one around it, already holds the texts within it."""
        if not slot:
            return PARTS
        above = self.cover(self._tree.entry(slot).up)
        if above in (WHOLE, TRAIL) or (above == PROSE and not self._stands_out(slot)):
            return above
        form = self._form(slot)
        return PARTS if form == BOTH else PROSE if form == LATER else form

    def _form_of(self, slot: int) -> int:
        """Whether its text is one value, or its parts are values."""
        entry = self._tree.entry(slot)
        seen, children = entry.seen, self._tree.children(slot)
        if not entry.up or not entry.texts or not entry.tag:
            return PARTS
        if 1.5 * seen < entry.texts <= 12 * seen and not entry.inside and "crumb" in self._tree.words(slot):
            return TRAIL
        if self._tree.tag(slot) == "p" and not entry.name and not entry.anchor and entry.position:
            first = self._first_paragraph(entry.up)
            if first:
                return PROSE if first == slot else LATER
        elements = [each for each in children if self._tree.tag(each) != TEXT]
        if entry.texts <= 1.15 * seen:
            # The innermost that always has it. A name may be a link on some pages, and bare on others.
            whole = [
                each for each in children if self._tree.entry(each).texts >= 0.97 * min(entry.texts, seen)
            ]
            is_inner = any(each in elements or self._tree.label(each) for each in whole)
            is_listed = any(self._tree.entry(each).inside for each in elements)
            if not is_inner and not is_listed:
                return PROSE if entry.prose >= LEAST_PROSE * seen else WHOLE
            return WHOLE if entry.weight > 1.5 * seen and self._is_amount(entry) else PARTS
        is_long = entry.prose >= LEAST_PROSE * seen and 4 * entry.prose >= entry.letters
        is_card = (
            0.7 * seen <= entry.paragraphs <= 1.15 * seen and 2 * entry.own_texts < seen and len(elements) > 1
        )
        if (is_long and not is_card) or entry.paragraphs >= 3 * seen:
            return PROSE
        is_title = self._tree.tag(slot) in _WHOLES and not any(
            TRAITS[self._tree.entry(each).tag] & BREAKS for each in elements
        )
        if (2 * entry.breaks >= seen and (not is_title or self._tree.tag(slot) == "a")) or any(
            self._tree.entry(each).inside for each in elements
        ):
            return PARTS
        # An amount is whole, unless one part is all of it and others come and go, as an old price does.
        if self._is_amount(entry):
            parts = (self._tree.entry(each) for each in elements if self._tree.entry(each).seen >= 0.9 * seen)
            return PARTS if self._line(entry) in map(self._line, parts) else WHOLE
        if any(map(self._tree.label, children)):
            return PARTS
        has_own = any(self._tree.entry(each).changes for each in children if each not in elements)
        is_styled = all(
            self._tree.tag(each) in _WITHIN_VALUES and not self._tree.entry(each).name for each in elements
        )
        if is_styled and (has_own or not elements):
            return WHOLE
        is_short = entry.letters <= LONGEST_IN_PARTS * seen
        usual = [
            each
            for each in children
            if self._tree.entry(each).changes and self._tree.entry(each).seen >= 0.8 * seen
        ]
        if not is_title and not (has_own and is_short):
            return PARTS
        return (
            BOTH
            if len(usual) <= 2 and len(children) > 1 and any(each in elements for each in usual)
            else WHOLE
        )

    def _is_amount(self, entry: Entry) -> bool:
        is_short = entry.letters <= LONGEST_IN_PARTS * entry.seen
        return is_short and bool(_AMOUNT.fullmatch(self._line(entry)))

    def _line(self, entry: Entry) -> str:
        return line_of(self._tree.pages[entry.page].document, entry.node)

    def slides(self, slot: int) -> bool:
        """Whether it is found by its place among rows whose labels differ, so that it holds unlike things."""
        for _ in range(LEVELS_IN_A_ROW):
            entry = self._tree.entry(slot)
            step = self._tree.step_of(entry.anchor)
            if (
                not entry.up
                or entry.inside
                or (entry.anchor and not (step and any(map(str.isdigit, step.value))))
            ):
                return False
            if (
                (entry.position or entry.anchor)
                and 4 * entry.relabelled >= entry.seen
                and entry.texts <= 4 * entry.seen
            ):
                return True
            slot = entry.up
        return False
