"""What one crawled page says of its site's categories: its breadcrumbs, and the links that it lists."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

from pagekin.engine.document.declared import json_ld, things_in
from pagekin.engine.document.tree import Document
from pagekin.engine.encoding.dom import Element, parse
from pagekin.engine.urls.navigation import Link, base_of, label_of, resolve

_CRUMB_MARKS = " or ".join(
    f"contains(translate(@{name}, 'CRUMB', 'crumb'), 'crumb')"
    for name in ("class", "id", "aria-label", "itemtype", "typeof")
)
_ARROW = re.compile(r"\s*(?:[»›>→❯/]|>>|->)\s*")
_IN_PROSE = 0  # The place of a link in running text.
_MOST_CRUMBS = 12
_PROSE = 3  # A paragraph with so many times a link's text mentions it, and does not list it.


class Listed(NamedTuple):
    place: int  # A hash of the tags from the root down to the link. The entries of a list share it.
    url: str


class PageLinks(NamedTuple):
    url: str
    trail: list[Link]  # The breadcrumbs, from the top down.
    listed: list[Listed]


def page_links(markup: bytes, url: str) -> PageLinks:
    page = parse(markup)
    base = base_of(page, url)
    listed: dict[Listed, None] = {}
    for anchor in page.iter("a"):
        if target := _target(anchor, base):
            place = _IN_PROSE if _in_prose(anchor) else hash(tuple(up.tag for up in anchor.iterancestors()))
            listed[Listed(place, target)] = None
    trail = _declared_trail(markup, base) or _marked_trail(page, base) or _arrowed_trail(page, base)
    return PageLinks(url, [link for link in trail if link.url][:_MOST_CRUMBS], list(listed))


def list_lengths(listed: list[Listed]) -> dict[str, int]:
    """For each URL, the length of the longest list that it is in; 0 if it is only mentioned."""
    lengths = Counter(entry.place for entry in listed if entry.place != _IN_PROSE)
    return {entry.url: lengths[entry.place] for entry in sorted(listed, key=lambda e: lengths[e.place])}


def _target(anchor: Element, base: str) -> str:
    href = anchor.get("href", "").strip()
    return "" if not href or href.startswith("#") else resolve(base, href)


def _in_prose(anchor: Element) -> bool:
    paragraph = next(anchor.iterancestors("p"), None)
    if paragraph is None:
        return False
    return bool(paragraph.xpath("string-length()") > _PROSE * anchor.xpath("string-length()") > 0)


def _links(anchors: list[Element], base: str) -> list[Link]:
    return [Link(label_of(anchor), _target(anchor, base)) for anchor in anchors]


def _declared_trail(markup: bytes, base: str) -> list[Link]:
    """schema.org's BreadcrumbList, in JSON-LD."""
    scripts = json_ld(Document(markup), [b"BreadcrumbList"]) if b"BreadcrumbList" in markup else []
    for trail in things_in(scripts, ["BreadcrumbList"]):
        with suppress(ValueError, TypeError, AttributeError):  # Sites write it loosely.
            items = sorted(trail.get("itemListElement", []), key=lambda item: int(item.get("position", 0)))
            return [_crumb(item, base) for item in items]
    return []


def _crumb(entry: dict[str, Any], base: str) -> Link:
    item = entry.get("item") or ""
    thing = item if isinstance(item, dict) else {"@id": item}
    address = thing.get("@id") or thing.get("url")
    return Link(str(entry.get("name") or thing.get("name") or ""), resolve(base, address) if address else "")


def _marked_trail(page: Element, base: str) -> list[Link]:
    for block in page.xpath(f"//body//*[{_CRUMB_MARKS}]"):
        # A wrapper of the whole page may have a class such as `has-breadcrumbs`.
        if 0 < len(anchors := block.xpath(".//a[@href]")) <= _MOST_CRUMBS:
            return _links(anchors, base)
    return []


def _arrowed_trail(page: Element, base: str) -> list[Link]:
    """The first run of links that each have an arrow after them: `Home » Sport » `."""
    run: list[Element] = []
    for anchor in page.iter("a"):
        if _ARROW.match(anchor.tail or ""):
            run.append(anchor)
        elif len(run) > 1:
            break
        else:
            run = []
    return _links(run, base) if len(run) > 1 else []
