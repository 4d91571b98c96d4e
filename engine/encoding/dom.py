"""A page as a tree of lxml elements, whole or not at all."""

from typing import Any, TypeAlias

from lxml import etree

Element: TypeAlias = Any  # lxml ships no types.


class CutShortError(Exception):
    """lxml would drop the rest of the page. The message suits a row's status."""


def parse(markup: bytes) -> Element:
    """The `html` element of UTF-8 markup, without comments. Safe to call from many threads."""
    # A parser for each call, as one holds a lock and its last page's errors.
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
    )
    root = etree.fromstring(markup, parser)
    for error in parser.error_log.filter_from_fatals():
        too_deep = "depth" in error.message
        raise CutShortError("nested too deeply for lxml" if too_deep else "too large for lxml")
    if root is None:
        return etree.Element("html")
    _adopt_trailing_markup(root)
    return root


def _adopt_trailing_markup(root: Element) -> None:
    """lxml leaves what follows `</html>` outside the root. Browsers put it at the end of the body."""
    trailing = list(root.itersiblings())
    if trailing:
        body = root.find("body")
        if body is None:
            body = etree.SubElement(root, "body")
        for wrapper in trailing:
            body.append(wrapper)
        etree.strip_tags(body, "html", "head", "body")
