"""Any CSS or XPath, as lxml and parsel run it, on the tree that they build."""

import html
from collections.abc import Set
from copy import deepcopy
from functools import lru_cache
from typing import Any, TypeAlias

from pagekin.engine.document.nodes import RAW, UNSEEN
from pagekin.engine.document.selectors.matching import NODE, PLACE
from pagekin.engine.document.selectors.steps import is_xpath
from pagekin.engine.document.tags import BREAKS, NAMES, NEVER_SHOWN, TEXT, TRAITS
from pagekin.engine.document.tree import Document
from pagekin.engine.settings.errors import UsageError
from pagekin.kernels.arrays import Int32s

Element: TypeAlias = Any  # lxml ships no types.

_BREAKING = frozenset(name for name, traits in zip(NAMES, TRAITS, strict=True) if traits & BREAKS)
# A selected element is shown whatever it is, and outside its table or list a cell or an item is a block.
_AS_BLOCKS = frozenset(
    [name for name, traits in zip(NAMES, TRAITS, strict=True) if traits & NEVER_SHOWN]
    + "body caption dialog html li noscript td th".split()  # noqa: SIM905
)


def lxml_root(document: Document) -> Element:
    """The page as parsel parses it."""
    from lxml import etree

    if document.lxml is None:
        parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False)
        root = etree.fromstring(document.markup, parser) if document.markup else None
        document.lxml = etree.Element("html") if root is None else root
    return document.lxml


@lru_cache(1 << 14)
def compiled(selector: str) -> Any:
    """A function of an lxml element. Raises `ValueError` for a selector that is not valid."""
    from cssselect import HTMLTranslator, SelectorError
    from lxml import etree

    try:
        query = etree.XPath(selector if is_xpath(selector) else HTMLTranslator().css_to_xpath(selector))
        query(etree.Element("html"))  # An unknown function shows only when it is called.
    except (SelectorError, etree.XPathError, RecursionError, ValueError) as error:
        language = "XPath" if is_xpath(selector) else "CSS"
        raise ValueError(f"{selector!r} is not valid {language}: {error}") from error
    return query


def selected(selector: str, start: Element) -> list[Any]:
    """Elements, texts or numbers.

    lxml puts what follows `</html>` in further roots. From the first root, CSS looks in those too.
    """
    from lxml import etree

    query, is_page = compiled(selector), start.getparent() is None and not is_xpath(selector)
    try:
        found = [query(top) for top in (start, *start.itersiblings("*"))] if is_page else [query(start)]
    except etree.XPathError as error:  # A fault within brackets shows only when they have something to test.
        raise UsageError(f"cannot use the selector {selector!r}: {error}; correct its rule") from error
    return [each for own in found for each in (own if isinstance(own, list) else [own])]


def elements(selector: str, start: Element) -> list[Element]:
    return [each for each in selected(selector, start) if isinstance(getattr(each, "tag", None), str)]


@lru_cache(1 << 12)
def _hides(attribute: str, value: str) -> bool:
    return bool(Document(f'<p {attribute}="{html.escape(value)}">text'.encode()).nodes["flags"][-1] & UNSEEN)


def markup_of(element: Element, dropped: Set[Element] = frozenset()) -> bytes:
    """For a `Document` of its own, less what is `dropped` in it. It is shown even if the page hides it."""
    from lxml import etree

    hiding = [
        name
        for name in ("hidden", "style", "class")
        if name in element.attrib and _hides(name, element.get(name))
    ]
    if dropped or hiding or element.tag in _AS_BLOCKS:
        copy = deepcopy(element)
        pairs = zip(element.iterdescendants("*"), copy.iterdescendants("*"), strict=True) if dropped else ()
        for inner in [inner for original, inner in pairs if original in dropped]:
            inner.clear(keep_tail=True)
            inner.tag, inner.text = "span", " " if inner.tag in _BREAKING else ""
        element, copy.tag = copy, "div" if copy.tag in _AS_BLOCKS else copy.tag
        for name in hiding:
            del copy.attrib[name]
    markup: bytes = etree.tostring(element, method="html", encoding="utf-8", with_tail=False)
    return markup


def is_same_in_lxml(document: Document, selector: str, found: Int32s, records: str | None = None) -> bool:
    """Whether lxml gives as many matches as a `Matcher` `found`, and with the same text."""
    root = lxml_root(document)
    theirs = [
        each
        for start in (elements(records, root) if records else [root])
        for each in selected(selector, start)
    ]
    return len(theirs) == len(found) and all(
        "".join((each if isinstance(each, str) else "".join(each.itertext())).split())
        == "".join(_all_text(document, node, place).split())
        for each, (node, place) in zip(theirs, found[:, [NODE, PLACE]].tolist(), strict=True)
    )


def _all_text(document: Document, node: int, place: int) -> str:
    if place >= 0:
        return document.value_at(place)
    inside = document.nodes[node : document.nodes["end"].item(node)]
    return "".join(
        document.markup[start:stop].decode(errors="replace") if flags & RAW else document.decoded(start, stop)
        for start, stop, *_, flags in inside[inside["tag"] == TEXT].tolist()
    )
