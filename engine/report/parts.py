"""A page's structure as a tree of parts, rebuilt from its layout tokens."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import repeat

from pagekin.engine.encoding.scanner import words
from pagekin.engine.encoding.scanner.weighing import HALVING_RANK

# The main content lies in a child that has most of what all the children hold, and much of its parent.
MOST, MUCH = 0.6, 0.4
_UNSEEN = {"meta", "link", "script", "style", "title", "base", "noscript", "template", "br", "source"}
_DRAWN_WHOLE = {"svg", "select", "math", "picture"}
_BOXES = {"main", "article", "section", "div", "td", "tr", "table", "center"}
_MARGINS = {"aside", "form", "nav", *words.WORDS[words.MARGIN].split()}
_EDGES = set(words.WORDS[words.EDGE].split())
_TAG, _WORD = re.compile(r"[\w-]*"), re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@dataclass(eq=False)
class Part:
    token: str
    label: str
    tag: str
    parent: "Part | None" = None
    children: list["Part"] = field(default_factory=list)
    in_margin: bool = False
    mass: float = 0.0  # Of its text and elements, over its breadth: see docs/page-types.md.

    def and_above(self) -> Iterator["Part"]:
        part: Part | None = self
        while part:
            yield part
            part = part.parent


def parts_of(tokens: Sequence[str], saliences: Sequence[int] = ()) -> list[Part]:
    """The body, and then each part that shows, after its parent.

    Tokens come in the order of first sight, so a token's parent is the innermost open part of that name, or
    else the latest.
    """
    parts = [Part("body", "body", "body")]
    latest, part, rank = {"body": parts[0]}, parts[0], 0

    def add(token: str, label: str, parent: Part) -> Part:
        latest[label] = part = Part(token, label, _words(label)[0], parent)
        part.in_margin = _is_margin(part, parent)
        if part.tag not in _UNSEEN and parent.tag not in _DRAWN_WHOLE:
            parent.children.append(part)
            parts.append(part)
        return part

    for token, salience in zip(tokens, saliences or repeat(0), strict=False):
        *above, label = token.split(" > ")
        if above and label:
            outer = above[-1]
            parent = next((each for each in part.and_above() if each.label == outer), latest.get(outer))
            part = add(token, label, parent or add(outer, outer, parts[0]))
            rank += not part.in_margin
            part.mass = (salience * (HALVING_RANK + rank)) ** 4  # Undoes the rest of salience.
    return parts


def main_part(body: Part) -> Part | None:
    """The innermost box that holds most of what is outside the margins. None if nothing stands out."""
    part = body
    while candidates := [child for child in part.children if child.mass and not child.in_margin]:
        largest = max(candidates, key=lambda child: child.mass)
        if largest.mass < MOST * sum(child.mass for child in candidates) or largest.mass < _least_mass(part):
            break
        if largest.tag not in _BOXES and "-" not in largest.tag:  # A custom element is a box too.
            break
        part = largest
    return None if part is body else part


def _least_mass(parent: Part) -> float:
    """A parent's own text is in none of its children, so the largest may still be a small part of it."""
    branches = max(1, sum("." in child.label for child in parent.children))
    margins = sum(child.mass for child in parent.children if child.in_margin)
    return MUCH * (parent.mass / branches - margins)


def _is_margin(part: Part, parent: Part) -> bool:
    """As `layout` has it, as far as a label can tell."""
    if part.tag == "main":
        return False
    if parent.in_margin or (said := _words(part.label)[1]) & _MARGINS:
        return True
    return bool(said & _EDGES) and all(above.tag != "article" for above in parent.and_above())


@lru_cache(maxsize=1 << 12)
def _words(label: str) -> tuple[str, set[str]]:
    """Its tag; and that with the words of its class."""
    tag = match[0] if (match := _TAG.match(label)) else ""
    return tag, {tag, *map(str.lower, _WORD.findall(label.partition(".")[2]))}
