"""A page in lxml, for field rules: labels and single runs of text need XPath, which the kernel lacks."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias

from lxml import etree

from pagekin.engine.extraction.fields.cutting import cut
from pagekin.engine.extraction.rules import FieldRule
from pagekin.engine.extraction.trees.queries import as_xpath, compiled, lxml_tree, on_page, worded
from pagekin.engine.extraction.trees.tags import BREAKS, NAMES, TRAITS, UNSEEN

Element: TypeAlias = Any  # lxml ships no types.

BREAKING = frozenset(name for name, traits in zip(NAMES, TRAITS, strict=True) if traits & BREAKS)
HIDDEN = frozenset(name for name, traits in zip(NAMES, TRAITS, strict=True) if traits & UNSEEN) - {"title"}
_TEXTS = etree.XPath("descendant::text()[normalize-space()]")
_IDS, _CLASSES = etree.XPath("//@id"), etree.XPath("//@class")
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")
# The first step of a selector, where it names what an index can look up.
_HEAD = re.compile(
    r"""(?:descendant-or-self::|//)[a-z][a-z0-9-]*(?:
        \[@id\ ?=\ ?'(?P<id>[^']+)'\]
      | \[(?:@class\ and\ )?(?:contains\(@class,\ '[^']+'\)\ and\ )?
          contains\(concat\('\ ',\ normalize-space\(@class\),\ '\ '\),\ '\ (?P<class>[^'\s]+)\ '\)\]
      | (?:\[normalize-space\(text\(\)\)|/text\(\)\[normalize-space\(\))='(?P<label>[^']*[^'\s][^']*)'\]
    )(?=/|$)""",
    re.VERBOSE,
)


class Text(NamedTuple):
    """A text node that is not blank."""

    parent: Element
    previous: Element | None  # The sibling that it follows.
    raw: str
    text: str  # On one line.


def one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(line.translate(_CONTROLS).split())


def text_of(found: Any) -> str:
    """What a reader sees of an element, or any other result of XPath as text, on one line."""
    if not etree.iselement(found):
        return one_line(f"{found:.15g}" if isinstance(found, float) else str(found))
    if not len(found):
        return one_line(found.text or "")
    parts, walk = [], etree.iterwalk(found, ("start", "end", "comment", "pi"))
    for event, element in walk:
        if element.tag in BREAKING:
            parts.append(" ")
        if event != "start":
            parts.append((element is not found and element.tail) or "")
        elif element.tag in HIDDEN and element is not found:
            walk.skip_subtree()
        else:
            parts.append(element.text or "")
    return one_line("".join(parts))


def text_node(found: Any) -> Text:
    """For a text result of XPath that knows its parent."""
    owner = found.getparent()
    parent, previous = (owner.getparent(), owner) if found.is_tail else (owner, None)
    return Text(parent, previous, str(found), one_line(found))


class Document:
    def __init__(self, markup: bytes) -> None:
        root = lxml_tree(markup)
        self.root: Element = etree.Element("html") if root is None else root
        self._found: dict[str, list[Any]] = {}

    @cached_property
    def texts(self) -> list[Text]:
        """Those that a reader sees, in order."""
        hidden = {inner for element in self.root.iter(*HIDDEN) for inner in element.iter()}
        return [text for text in map(text_node, _TEXTS(self.root)) if text.text and text.parent not in hidden]

    @cached_property
    def wordings(self) -> set[str]:
        return {text.text for text in self.texts}

    @cached_property
    def _places(self) -> dict[Any, int]:
        places: dict[Any, int] = {}
        for place, text in enumerate(self.texts):
            places[text.parent, text.previous] = place
            element = text.parent
            while element is not None and element not in places:
                places[element], element = place, element.getparent()
        return places

    def place_of(self, target: Element | Text) -> int:
        """Where its text starts in `texts`; 0 if it has none."""
        return self._places.get((target.parent, target.previous) if isinstance(target, Text) else target, 0)

    @cached_property
    def _by_id(self) -> dict[str, list[Element]]:
        index = defaultdict(list)
        for value in _IDS(self.root):
            index[value].append(value.getparent())
        return index

    @cached_property
    def _by_class(self) -> dict[str, list[Element]]:
        index = defaultdict(list)
        for value in _CLASSES(self.root):
            for word in value.split():
                index[word].append(value.getparent())
        return index

    @cached_property
    def _by_label(self) -> dict[str, list[Element]]:
        index = defaultdict(list)
        for top in (self.root, *self.root.itersiblings("*")):
            for element in top.iter():
                if (text := element.text) and not text.isspace() and isinstance(element.tag, str):
                    index[" ".join(text.split())].append(element)
                if (text := element.tail) and not text.isspace():
                    index[" ".join(text.split())].append(element.getparent())
        return index

    def find(self, selector: str, indexed: bool = True) -> list[Any]:
        """What lxml gives. An index costs about four searches, and spares a search for each selector."""
        if selector not in self._found:
            if indexed and (head := _head(selector)):
                kind, key, rest = head
                index = self._by_id if kind == "id" else self._by_label if kind == "label" else self._by_class
                found = rest(self.root, heads=list(dict.fromkeys(index[key]))) if key in index else []
            else:
                found = on_page(selector, self.root)
            self._found[selector] = _listed(found)
        return self._found[selector]

    def value(self, rule: FieldRule, record: Element | None = None, indexed: bool = True) -> str:
        """Empty if the page, or the record, lacks it."""
        found = (
            self.find(rule.selector, indexed) if record is None else _listed(compiled(rule.selector)(record))
        )
        return first_value(found, rule.pattern, rule.name)[1]

    def elements(self, selector: str, indexed: bool = True) -> list[Element]:
        return list(filter(etree.iselement, self.find(selector, indexed)))


def first_value(found: list[Any], pattern: str | None, field: str = "") -> tuple[Any, str]:
    """The first match and its text; with a pattern, the first match that has it, and that part."""
    if pattern is None:
        return (found[0], text_of(found[0])) if found else (None, "")
    for each in found:
        if (part := cut(pattern, text_of(each), field)) is not None:
            return each, part
    return None, ""


def _listed(found: Any) -> list[Any]:
    return found if isinstance(found, list) else [found]


@lru_cache(1 << 14)
def _head(selector: str) -> tuple[str, str, Any] | None:
    """Which index, which key, and the selector as it starts from the elements found there."""
    path = as_xpath(selector)
    head = _HEAD.match(path)
    # An operator could join the path to another, which must not start from these elements.
    if not head or not head.lastgroup or re.search(r"[|\s=<>+]", re.sub(r"'[^']*'|\[[^\[\]]*\]", "", path)):
        return None
    start = "$heads/self::" + path.removeprefix("//").removeprefix("descendant-or-self::")
    key = head[head.lastgroup]
    key = key if head.lastgroup == "id" else " ".join(key.split())
    return head.lastgroup, key, worded(etree.XPath(start), selector)
