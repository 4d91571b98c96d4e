"""Selectors as lxml and parsel run them."""

from functools import lru_cache
from typing import Any

from pagekin.engine.settings.errors import UsageError


def lxml_tree(markup: bytes) -> Any:
    """As parsel parses it. None if it has no element."""
    from lxml import etree

    return etree.fromstring(markup, etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False))


def is_xpath(selector: str) -> bool:
    return selector.startswith(("/", "./", "../", "(")) or selector == "."


def as_xpath(selector: str) -> str:
    from cssselect import HTMLTranslator

    return selector if is_xpath(selector) else str(HTMLTranslator().css_to_xpath(selector))


@lru_cache(1 << 14)
def compiled(selector: str) -> Any:
    """A function of an lxml element. Raises `ValueError` for a selector that is not valid."""
    from cssselect import SelectorError
    from lxml import etree

    try:
        found = etree.XPath(as_xpath(selector))
        found(etree.Element("html"))  # An unknown function shows only when it is called.
    except (SelectorError, etree.XPathError, RecursionError, ValueError) as error:
        language = "XPath" if is_xpath(selector) else "CSS"
        raise ValueError(f"{selector!r} is not valid {language}: {error}") from error
    return worded(found, selector)


def on_page(selector: str, root: Any) -> Any:
    """lxml puts what follows `</html>` in further roots. CSS looks in those too, as in a browser."""
    if is_xpath(selector):
        return compiled(selector)(root)
    return [each for top in (root, *root.itersiblings("*")) for each in compiled(selector)(top)]


def worded(query: Any, selector: str) -> Any:
    """A fault within brackets shows only on a page that has something for them to test."""
    from lxml import etree

    def find(element: Any, **variables: Any) -> Any:
        try:
            return query(element, **variables)
        except etree.XPathError as error:
            raise UsageError(f"cannot use the selector {selector!r}: {error}; correct its rule") from error

    return find
