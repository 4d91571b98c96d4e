"""Selectors that might stand for an element on every page of its template."""

from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.selectors import is_tag, names_of

LONGEST_PATH = 12
# How easily each kind of selector breaks when a page differs a little. Among equals, the lowest is chosen.
NAMED, BARE, UNDER_NAMED, BY_PATH, BY_POSITION = range(5)


class Namer:
    def __init__(self, forest: Forest) -> None:
        self.forest = forest
        self._names: dict[int, list[str]] = {}

    def names(self, element: int) -> list[str]:
        if element not in self._names:
            tag = self.forest.name(element)
            self._names[element] = (
                [] if tag in ("html", "body") else names_of(tag, self.forest.attributes(element))
            )
        return self._names[element]

    def ranked(self, elements: list[int], most_fragile: int = BY_POSITION) -> list[str]:
        """The selectors of any of the elements, the sturdiest first."""
        found: dict[str, int] = {}
        for element in elements:
            found |= self._selectors(element, most_fragile)
        return sorted((each for each in found if found[each] <= most_fragile), key=found.__getitem__)

    def _selectors(self, element: int, most_fragile: int) -> dict[str, int]:
        """Each with its fragility."""
        forest, (_, *ancestors) = self.forest, self.forest.lineage(element)
        tag, names = forest.name(element), self.names(element)
        found = dict.fromkeys(names, NAMED)
        if not is_tag(tag):
            return found
        if tag not in ("div", "span", "p", "td", "tr", "li"):
            found[tag] = BARE
        path = counted = names[0] if names and "#" not in names[0] else tag
        counted += self._position(element)
        for distance, ancestor in enumerate(ancestors[: LONGEST_PATH if most_fragile > UNDER_NAMED else 1]):
            above = self.forest.name(ancestor)
            anchors = ["body"] if above == "body" else self.names(ancestor)[:2]
            for anchor in anchors:
                found.setdefault(f"{anchor} > {path}", BY_PATH if distance else UNDER_NAMED)
                found.setdefault(f"{anchor} > {counted}", BY_POSITION)
            if anchors or not is_tag(above):
                break
            path, counted = f"{above} > {path}", f"{above}{self._position(ancestor)} > {counted}"
        return found

    def _position(self, element: int) -> str:
        nodes = self.forest.nodes
        parent = nodes["parent"].item(element)
        before = nodes[parent + 1 : element + 1]
        return f":nth-of-type({((before['parent'] == parent) & (before['key'] == before['key'][-1])).sum()})"
