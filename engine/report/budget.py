"""The bytes that the report may still spend."""

from collections.abc import Iterable
from typing import TypeVar

from pagekin.engine.report.text import to_json

T = TypeVar("T")


class Budget:
    def __init__(self, total: int) -> None:
        self.left = total

    def spend(self, entry: T) -> T:
        """For what the report holds whatever it costs."""
        self.left -= _size(entry)
        return entry

    def take(self, entries: Iterable[T], share: float = 1.0, most: float = float("inf")) -> list[T]:
        """The first entries, as far as they fit a share of what is left, and `most` bytes."""
        taken, floor = [], self.left - min(share * self.left, most)
        for entry in entries:
            size = _size(entry)
            if self.left - size < floor:
                break
            self.left -= size
            taken.append(entry)
        return taken


def _size(entry: object) -> int:
    return len(to_json(entry).encode()) + 1
