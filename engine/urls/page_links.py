"""What one crawled page says of its site's categories: its breadcrumbs, and the links that it lists."""

import re
from bisect import bisect
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.document.declared import json_ld, things_in
from pagekin.engine.document.nodes import NO_PARENT
from pagekin.engine.document.tags import TAG, TEXT, keys_of
from pagekin.engine.document.tree import Document
from pagekin.engine.urls.navigation import Link, first_name, resolve
from pagekin.kernels.arrays import offsets_of

_A, _BASE, _IMG, _P = (TAG[name] for name in ("a", "base", "img", "p"))
_CODE = TAG["script"], TAG["style"]
_HREF, *_CRUMB_MARKS = keys_of("href class id aria-label itemtype typeof")
_CRUMB = re.compile(b"crumb")
_ORIGIN_AND_FOLDER = re.compile(r"(\w+://[^/]*/)(?:[^?]*/)?")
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
    page = Document(markup)
    declared = next(filter(None, _addresses(page, _BASE).values()), "")
    base = (declared and resolve(url, declared)) or url
    targets = _targets(_addresses(page, _A), base)
    trail = _declared_trail(page, base) or [
        Link(_label_of(page, anchor), targets.get(anchor, ""))
        for anchor in _marked_trail(page, list(targets)) or _arrowed_trail(page)
    ]
    return PageLinks(url, [link for link in trail if link.url][:_MOST_CRUMBS], _listed(page, targets))


def list_lengths(listed: list[Listed]) -> dict[str, int]:
    """For each URL, the length of the longest list that it is in; 0 if it is only mentioned."""
    lengths = Counter(entry.place for entry in listed if entry.place != _IN_PROSE)
    return {entry.url: lengths[entry.place] for entry in sorted(listed, key=lambda e: lengths[e.place])}


def _addresses(page: Document, tag: int) -> dict[int, str]:
    """The `href` of each element with this tag that has one."""
    elements = np.flatnonzero(page.nodes["tag"] == tag)
    every = np.append(np.flatnonzero(page.attributes["key"] == _HREF), len(page.attributes))
    places = every[np.searchsorted(every, page.nodes["attributes"][elements])]
    is_own = places < page.nodes["attributes_stop"][elements]
    return dict(zip(elements[is_own].tolist(), map(page.value_at, places[is_own].tolist()), strict=True))


_resolved = lru_cache(1 << 16)(resolve)


def _targets(addresses: dict[int, str], base: str) -> dict[int, str]:
    """Each is resolved against only the part of `base` that matters, so that other pages share the work."""
    found = _ORIGIN_AND_FOLDER.match(base)
    folder, origin = found.group(0, 1) if found else (base, base)
    targets = {}
    for anchor, address in addresses.items():
        address = address.partition("#")[0].strip()
        start = origin if address.startswith(("/", "http://", "https://")) else folder
        targets[anchor] = _resolved(base if address[0] == "?" else start, address) if address else ""
    return targets


def _listed(page: Document, targets: dict[int, str]) -> list[Listed]:
    nodes = page.nodes
    parents, tags = nodes["parent"].tolist(), nodes["tag"].tolist()
    before = offsets_of((nodes["stop"] - nodes["start"]) * (nodes["tag"] == TEXT))
    text_sizes = before[nodes["end"]] - before[:-1]
    known = {NO_PARENT: (0, 0)}  # An element's place, and the text of the paragraph that it is or is in.
    listed: dict[Listed, None] = {}
    for anchor in filter(targets.get, targets):
        lineage = [parents[anchor]]
        while lineage[-1] not in known:
            lineage.append(parents[lineage[-1]])
        place, prose = known[lineage.pop()]
        for element in reversed(lineage):
            prose = text_sizes.item(element) if tags[element] == _P else prose
            known[element] = (place := hash((place, tags[element]))), prose
        is_mentioned = prose > _PROSE * text_sizes.item(anchor) > 0
        listed[Listed(_IN_PROSE if is_mentioned else place, targets[anchor])] = None
    return list(listed)


def _label_of(page: Document, anchor: int) -> str:
    shown, names = [], [page.attributes_of(anchor).get(name, "") for name in ("aria-label", "title")]
    for node in range(anchor + 1, page.nodes["end"][anchor]):
        start, stop, parent, _, _, _, tag, _ = page.nodes.item(node)
        if tag == _IMG:
            names.append(page.attributes_of(node).get("alt", ""))
        elif tag == TEXT and page.nodes["tag"][parent] not in _CODE:
            shown += [page.decoded(start, stop)] * (page.attributes_of(parent).get("aria-hidden") != "true")
    return first_name(["".join(shown), *names])


def _declared_trail(page: Document, base: str) -> list[Link]:
    """schema.org's BreadcrumbList, in JSON-LD."""
    scripts = json_ld(page, [b"BreadcrumbList"]) if b"BreadcrumbList" in page.markup else []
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


def _marked_trail(page: Document, anchors: list[int]) -> list[int]:
    """The links of the first element that is named as breadcrumbs."""
    if not (mentions := [found.start() for found in _CRUMB.finditer(page.markup.lower())]):
        return []
    nodes, attributes = page.nodes, page.attributes
    mentioning = np.searchsorted(mentions, attributes["start"]) < np.searchsorted(
        mentions, attributes["stop"]
    )
    marks = offsets_of(mentioning & (attributes["key"][:, None] == _CRUMB_MARKS).any(axis=1))
    for block in np.flatnonzero(marks[nodes["attributes"]] < marks[nodes["attributes_stop"]]).tolist():
        inside = anchors[bisect(anchors, block) : bisect(anchors, nodes["end"][block] - 1)]
        # A wrapper of the whole page may have a class such as `has-breadcrumbs`.
        if block > page.body and 0 < len(inside) <= _MOST_CRUMBS:
            return inside
    return []


def _arrowed_trail(page: Document) -> list[int]:
    """The first run of links that each have an arrow after them: `Home » Sport » `."""
    nodes, run = page.nodes, list[int]()
    anchors = np.flatnonzero(nodes["tag"] == _A)
    following = nodes[np.minimum(nodes["end"][anchors], len(nodes) - 1)]
    has_tail = (following["tag"] == TEXT) & (following["parent"] == nodes["parent"][anchors])
    starts, stops = following["start"].tolist(), (following["stop"] * has_tail).tolist()
    for anchor, start, stop in zip(anchors.tolist(), starts, stops, strict=True):
        if start < stop and _ARROW.match(page.decoded(start, stop)):
            run.append(anchor)
        elif len(run) > 1:
            break
        else:
            run = []
    return run if len(run) > 1 else []
