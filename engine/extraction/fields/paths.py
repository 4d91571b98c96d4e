"""Writing the way to an element as CSS or XPath, from a name on the page or from a label."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from pagekin.engine.extraction.fields.document import Element, Text
from pagekin.engine.extraction.trees.selectors import NAMING_ATTRIBUTES, is_identifier, is_quotable, is_tag

FARTHEST_LABEL = 3  # Levels above a label at which its value may branch off.
_NEXT_TEXT = "following-sibling::node()[1][self::text()]"
_XML_SPACES = re.compile(r"[ \t\r\n]+")


class Step(NamedTuple):
    tag: str
    attribute: str = ""
    value: str = ""  # For `class`, one of its words.
    position: int = 0  # Among the siblings of its tag, from 1.

    @property
    def css(self) -> str:
        if not self.attribute:
            name = ""
        elif self.attribute in ("id", "class") and is_identifier(self.value):
            name = ("#" if self.attribute == "id" else ".") + self.value
        else:
            name = f"[{self.attribute}{'~' * (self.attribute == 'class')}='{self.value}']"
        return self.tag + name + (f":nth-of-type({self.position})" if self.position else "")

    @property
    def xpath(self) -> str:
        test = f"[@{self.attribute}='{self.value}']" if self.attribute else ""
        if self.attribute == "class":
            test = f"[contains(concat(' ', normalize-space(@class), ' '), ' {self.value} ')]"
        return self.tag + (f"[{self.position}]" if self.position else "") + test


def tag_of(element: Element) -> str:
    return str(element.tag) if is_tag(element.tag) else "*"


def named_steps(element: Element) -> list[Step]:
    """The likeliest to last first."""
    attributes, tag = element.attrib, tag_of(element)
    if not attributes or tag == "*":
        return []
    names = [(name, attributes.get(name)) for name in (*NAMING_ATTRIBUTES, "id")]
    names += [("class", word) for word in attributes.get("class", "").split()[:4]]
    if tag == "meta":
        names += [(name, attributes.get(name)) for name in ("property", "name")]
    return [Step(tag, name, value) for name, value in names if value and is_quotable(value)]


def counted_step(element: Element) -> Step:
    if (tag := tag_of(element)) == "*":
        return Step(tag)
    return Step(tag, position=1 + sum(1 for _ in element.itersiblings(tag, preceding=True)))


def selector_of(steps: Sequence[Step], ending: str = "", in_record: bool = False) -> str:
    """CSS if that can say it. `ending` is a last step of XPath, such as `@href`."""
    if in_record:
        return "/".join([".", *(step.xpath for step in steps), *filter(None, [ending])])
    if ending:
        return "//" + "/".join([*(step.xpath for step in steps), ending])
    return " > ".join(step.css for step in steps)


def text_ending(number: int) -> str:
    return f"text()[normalize-space()][{number}]"


def text_number(text: Text) -> int:
    """Its place among its parent's texts that are not blank, from 1."""
    if text.previous is None:
        return 1
    earlier = [text.parent.text, *(each.tail for each in text.previous.itersiblings(preceding=True))]
    return 1 + sum(1 for each in earlier if each and each.strip(" \t\r\n"))


def label_literal(label: Text) -> str | None:
    words = _XML_SPACES.sub(" ", label.raw).strip(" ")
    if not words.replace("\xa0", " ").replace("\u3000", " ").isprintable():
        return None
    return f"'{words}'" if "'" not in words else f'"{words}"' if '"' not in words else None


def from_label(label: Text, target: Element | Text) -> str | None:
    """XPath from a label to what comes after it in the same row or line. None if they are not so close.

    The step across takes only the very next sibling, so a row that lacks its value gives no neighbour's.
    """
    is_text = isinstance(target, Text)
    inner: Element = target.parent if is_text else target
    below, above = [inner, *inner.iterancestors()], [label.parent, *label.parent.iterancestors()]
    rise = next((level for level, each in enumerate(above[: FARTHEST_LABEL + 1]) if each in below), None)
    literal = label_literal(label)
    if rise is None or literal is None:
        return None
    down = below[: below.index(above[rise])][::-1]
    if rise and label.previous is None:
        path = f"//{tag_of(label.parent)}[normalize-space(text())={literal}]" + "/.." * (rise - 1)
    else:
        path = f"//{tag_of(label.parent)}/text()[normalize-space()={literal}]" + "/.." * rise
    start = above[rise - 1] if rise else label.previous
    following = above[rise].iterchildren("*") if start is None else start.itersiblings("*")
    later = list(islice(following, FARTHEST_LABEL))
    if down and down[0] in later:
        across = f"following-sibling::*[{later.index(down[0]) + 1}][self::{tag_of(down[0])}]"
        ending = [text_ending(text_number(target))] if is_text else []
        return "/".join([path, across, *(counted_step(each).xpath for each in down[1:]), *ending])
    if not down and is_text and rise and target.previous is start:
        return f"{path}/{_NEXT_TEXT}"
    if not down and is_text and target.previous in later[:1]:  # Past a line break or an icon.
        return f"{path}/following-sibling::*[1][self::{tag_of(later[0])}]/{_NEXT_TEXT}"
    return None
