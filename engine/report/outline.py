"""What is drawn of a page: its weightiest parts, with the frame and the main content marked."""

import heapq
from collections.abc import Callable, Collection, Sequence
from typing import Any

from pagekin.engine.report.parts import Part, main_part, parts_of
from pagekin.engine.templates.describe import part_name

DRAWN_PARTS = 70  # More would not be legible.
FRAME, MAIN, HOLDS_MAIN = 1, 2, 4  # The bits of a part's marks.
# A part's weight sets its area. Menus have many parts and an article few, so a plain count would mislead.
OWN_WEIGHT, FRAME_WEIGHT, MAIN_SHARE = 4, 1, 0.3


def outline(
    tokens: Sequence[str], saliences: Sequence[int], frame: Collection[str], number: Callable[[str], Any]
) -> list[Any]:
    """`[number(name), size, weight, marks, *children]`, the children in the same form.

    The size counts a part with all that is in it, drawn or not.
    """
    parts = parts_of(tokens, saliences)
    body, marks = parts[0], _marks(parts, frame)
    sizes = dict.fromkeys(parts, 1)
    weights = {part: FRAME_WEIGHT if marks[part] & FRAME or part.in_margin else OWN_WEIGHT for part in parts}
    if main := main_part(body):
        weights[main] += round(MAIN_SHARE * sum(weights.values()))
        for part in main.and_above():
            marks[part] |= MAIN if part is main else HOLDS_MAIN
    for part in reversed(parts):
        if part.parent in sizes:
            sizes[part.parent] += sizes[part]
            weights[part.parent] += weights[part]

    def past_wrappers(part: Part) -> Part:
        """A box that holds just one other box takes up room and shows nothing, so it gives way."""
        while sizes[part] > 8 and len(part.children) == 1 and not marks[part] & MAIN:
            part = part.children[0]
        return part

    drawn: dict[Part, list[Part]] = {}
    waiting, room = [(0, 0, body)], DRAWN_PARTS
    while waiting:
        _, _, part = heapq.heappop(waiting)
        children = list(map(past_wrappers, part.children))
        if len(children) <= room or part is body or marks[part] & (MAIN | HOLDS_MAIN):
            kept = set(heapq.nlargest(min(room, DRAWN_PARTS // 3), children, key=weights.__getitem__))
            drawn[part] = [child for child in children if child in kept]
            for child in drawn[part]:
                room -= 1
                heapq.heappush(waiting, (-weights[child], -room, child))

    def listed(part: Part) -> list[Any]:
        own = [number(part_name(part.token)), sizes[part], weights[part], marks[part]]
        return own + list(map(listed, drawn.get(part, ())))

    return listed(body)


def _marks(parts: list[Part], frame: Collection[str]) -> dict[Part, int]:
    """A part with no class, such as `li > a`, is everywhere. So it is not frame inside the template's own."""
    marks = {parts[0]: FRAME}
    for part in parts[1:]:
        name = part_name(part.token)
        could_be = "." in name or (part.parent in marks and marks[part.parent] == FRAME)
        marks[part] = FRAME if could_be and name in frame else 0
    return marks
