"""A selector as a chain of steps, and its spelling in CSS or XPath."""

import re
from functools import lru_cache
from typing import NamedTuple

# Where a step looks. NEXT is the following element at `position`, or the text that directly follows.
CHILD, DESCENDANT, PARENT, NEXT, ATTRIBUTE = range(5)
# What it asks. The first three are of an attribute; the last two of a text, or of an element's first text.
EQUALS, HAS_WORD, STARTS_WITH, SAYS, OPENS_WITH = range(1, 6)
ANY, TEXT = "*", "text()"  # In place of a tag. A text that is all white space is never matched.

_TAG = r"[a-z][a-z0-9-]*"
_IDENTIFIER = r"-?[A-Za-z_\u00a1-\ud7ff][A-Za-z0-9_\u00a1-\ud7ff-]*"
_QUOTABLE = r"""[^'"&\\\s\x00-\x1f\x7f\ud800-\uffff]+"""
is_tag, is_identifier, is_quotable = (re.compile(form).fullmatch for form in (_TAG, _IDENTIFIER, _QUOTABLE))

_CSS_SIGNS = {EQUALS: "=", HAS_WORD: "~=", STARTS_WITH: "^="}
_XPATH_TESTS = {
    EQUALS: "[@{attribute}={value}]",
    HAS_WORD: "[contains(concat(' ', normalize-space(@{attribute}), ' '), {value})]",
    STARTS_WITH: "[starts-with(@{attribute}, {value})]",
    SAYS: "[normalize-space({text})={value}]",
    OPENS_WITH: "[starts-with(normalize-space({text}), {value})]",
}
_NEXT_TEXT = "/following-sibling::node()[1][self::text()][normalize-space()]"


class Step(NamedTuple):
    tag: str = ANY
    test: int = 0
    attribute: str = ""
    value: str = ""
    position: int = 0  # Among the children of its tag, from 1. Only a CHILD or a NEXT step has one.
    axis: int = CHILD

    @property
    def anywhere(self) -> "Step":
        return Step(*self[:4], 0, DESCENDANT)

    def at(self, position: int) -> "Step":
        return Step(*self[:4], position, self.axis)

    @property
    def css(self) -> str:
        name = ""
        if (self.attribute, self.test) in (("id", EQUALS), ("class", HAS_WORD)) and is_identifier(self.value):
            name = ("#" if self.attribute == "id" else ".") + self.value
        elif self.test:
            name = f"[{self.attribute}{_CSS_SIGNS[self.test]}'{self.value}']"
        start = " > " if self.axis == CHILD else " "
        return start + self.tag + name + (f":nth-of-type({self.position})" if self.position else "")

    @property
    def xpath(self) -> str:
        if self.axis in (PARENT, ATTRIBUTE):
            return "/.." if self.axis == PARENT else f"/@{self.attribute}"
        is_text, test = self.tag == TEXT, ""
        if self.test:
            value = f" {self.value} " if self.test == HAS_WORD else self.value
            test = _XPATH_TESTS[self.test].format(
                attribute=self.attribute,
                text="" if is_text else TEXT,
                value=f'"{value}"' if "'" in value else f"'{value}'",
            )
        if self.axis == NEXT:
            return (
                _NEXT_TEXT if is_text else f"/following-sibling::*[{self.position}][self::{self.tag}]{test}"
            )
        start = "/" if self.axis == CHILD else "//"
        filled = "[normalize-space()]" if is_text and (self.position or not test) else ""
        return start + self.tag + filled + (f"[{self.position}]" if self.position else "") + test


UP = Step(axis=PARENT)


def attribute_step(name: str) -> Step:
    return Step(attribute=name, axis=ATTRIBUTE)


class Selector(NamedTuple):
    """It starts from the page, with a DESCENDANT step, or else from each of some elements."""

    steps: tuple[Step, ...]
    is_relative: bool = False

    def then(self, *steps: Step) -> "Selector":
        return Selector((*self.steps, *steps), self.is_relative)

    @property
    def is_css(self) -> bool:
        """If so, its first step also tries the element that it starts from, as lxml and parsel do."""
        return (
            bool(self.steps)
            and self.steps[0].axis == DESCENDANT
            and all(step.axis <= DESCENDANT and step.tag != TEXT and step.test < SAYS for step in self.steps)
        )

    def __str__(self) -> str:
        if self.is_css:
            return "".join(step.css for step in self.steps).lstrip()
        return "." * self.is_relative + "".join(step.xpath for step in self.steps)


_LITERAL = r"""(?P<quote>['"])(?P<value>.*?)(?P=quote)"""
_CSS_STEP = re.compile(
    rf"""(?P<start>\ >\ |\ )(?P<tag>{_TAG}|\*)
    (?:(?P<mark>[.#])(?P<name>{_IDENTIFIER})|\[(?P<attribute>{_TAG})(?P<sign>[~^]?=){_LITERAL}\])?
    (?::nth-of-type\((?P<position>[1-9][0-9]{{0,8}})\))?""",
    re.VERBOSE,
)
_XPATH_STEP = re.compile(
    rf"""(?P<up>/\.\.) | /@(?P<ending>{_TAG}) | (?P<next_text>{re.escape(_NEXT_TEXT)})
    | (?:/following-sibling::\*\[(?P<distance>[1-9])\]\[self::(?P<next>{_TAG}|\*)\]
       | (?P<start>//?)(?P<tag>text\(\)|{_TAG}|\*)(?:\[normalize-space\(\)\])?
         (?:\[(?P<position>[1-9][0-9]{{0,8}})\])?)
      (?:\[(?P<function>contains\(concat\('\ ',\ |starts-with\(|)(?:normalize-space\()?
         (?:@(?P<attribute>{_TAG})|text\(\))?(?:\),\ '\ '\)|\))?(?:=|,\ ){_LITERAL}\)?\])?""",
    re.VERBOSE,
)


@lru_cache(1 << 14)
def parsed(spelling: str, is_relative: bool = False) -> Selector | None:
    """The selector that is spelled exactly so. None for any other CSS or XPath."""
    if is_xpath(spelling):
        steps = tuple(map(_xpath_step, _XPATH_STEP.finditer(spelling)))
    else:
        steps = tuple(map(_css_step, _CSS_STEP.finditer(f" {spelling}")))
    selector = Selector(steps, is_relative)
    is_whole = str(selector) == spelling and all(map(_is_matchable, steps))
    # lxml and parsel refuse `*:nth-of-type`.
    is_whole &= not (selector.is_css and any(step.tag == ANY and step.position for step in steps))
    return selector if is_whole and (is_relative or (steps and steps[0].axis == DESCENDANT)) else None


def is_xpath(spelling: str) -> bool:
    return spelling.startswith(("/", "./", "../", "(")) or spelling == "."


def _is_matchable(step: Step) -> bool:
    return not (step.position and step.axis == DESCENDANT)


def _css_step(found: re.Match[str]) -> Step:
    axis = CHILD if ">" in found["start"] else DESCENDANT
    if found["mark"]:
        test, attribute = (EQUALS, "id") if found["mark"] == "#" else (HAS_WORD, "class")
    else:
        test = next((test for test, sign in _CSS_SIGNS.items() if sign == found["sign"]), 0)
        attribute = found["attribute"] or ""
    value = found["name"] or found["value"] or ""
    return Step(found["tag"], test, attribute, value, int(found["position"] or 0), axis)


def _xpath_step(found: re.Match[str]) -> Step:
    if found["up"] or found["ending"]:
        return UP if found["up"] else attribute_step(found["ending"])
    if found["next_text"]:
        return Step(TEXT, axis=NEXT)
    test, value, function = 0, found["value"] or "", found["function"]
    if function and function.startswith("contains"):
        test, value = HAS_WORD, value.strip(" ")
    elif found["attribute"]:
        test = STARTS_WITH if function else EQUALS
    elif found["quote"]:
        test = OPENS_WITH if function else SAYS
    axis = NEXT if found["next"] else CHILD if found["start"] == "/" else DESCENDANT
    position = int(found["distance"] or found["position"] or 0)
    return Step(found["next"] or found["tag"], test, found["attribute"] or "", value, position, axis)
