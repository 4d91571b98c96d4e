"""A page's structure as a small tree, rebuilt from its layout tokens."""

import heapq
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

DRAWN_PARTS = 70  # More would not be legible.
LABEL_LENGTH = 40
_UNSEEN = {"meta", "link", "script", "style", "title", "base", "noscript", "template", "br", "source"}
_DRAWN_WHOLE = {"svg", "select", "math", "picture"}
_TAG = re.compile(r"[\w-]*")


@dataclass(eq=False)
class Part:
    label: str
    parent: "Part | None" = None
    children: list["Part"] = field(default_factory=list)
    size: int = 1  # With all that is below it.


def outline(tokens: Iterable[str]) -> list[Any]:
    """`[label, size, *children]`, the children in the same form. The smallest may be left out."""
    root = _tree(tokens)
    opened, waiting, room = set(), [(0, 0, root)], DRAWN_PARTS
    while waiting:
        _, _, part = heapq.heappop(waiting)
        part.children = [_past_wrappers(child) for child in part.children]
        if len(part.children) > room and part is not root:
            continue
        largest = set(heapq.nlargest(room, part.children, key=lambda child: child.size))
        part.children = [child for child in part.children if child in largest]
        opened.add(part)
        for child in part.children:
            room -= 1
            heapq.heappush(waiting, (-child.size, -room, child))

    def listed(part: Part) -> list[Any]:
        return [clipped(part.label, LABEL_LENGTH), part.size, *map(listed, part.children * (part in opened))]

    return listed(root)


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def _tree(tokens: Iterable[str]) -> Part:
    """Tokens come in the order of first sight, so a token's parent is the latest part of that name."""
    parts = [Part("body")]
    latest = {"body": parts[0]}

    def add(label: str, parent: Part) -> Part:
        latest[label] = part = Part(label, parent)
        if _tag(label) not in _UNSEEN and _tag(parent.label) not in _DRAWN_WHOLE:
            parent.children.append(part)
            parts.append(part)
        return part

    for token in dict.fromkeys(tokens):  # A heavy token comes several times.
        *above, label = token.split(" > ")
        if above and label:
            add(label, latest.get(above[-1]) or add(above[-1], parts[0]))
    for part in reversed(parts):
        if part.parent:
            part.parent.size += part.size
    return parts[0]


def _past_wrappers(part: Part) -> Part:
    """A box that holds just one other box takes up room and shows nothing, so it gives way."""
    while part.size > 8 and len(part.children) == 1:
        part = part.children[0]
    return part


def _tag(label: str) -> str:
    match = _TAG.match(label)
    return match[0] if match else ""
