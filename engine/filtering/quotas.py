"""Limits on each template's pages, where they come one at a time."""

from collections.abc import Mapping
from typing import Any

from pagekin.engine.settings.options import check_count
from pagekin.engine.templates.naming import templates_called, unknown_template


class Quotas:
    def __init__(self, most: int | Mapping[Any, int] | None, names: Mapping[int, str | None]) -> None:
        """`most` is for every template, or by id or name for some. Unclustered pages have no limit."""
        self._left: dict[int, int] = {}
        if not isinstance(most, Mapping):
            check_count("max_per_template", most)
            most = {} if most is None else dict.fromkeys(names, most)
        for word, count in most.items():
            check_count(f"max_per_template for {word}", count, 0)
            if not (called := templates_called(word, names)):
                raise unknown_template(word, names)
            self._left |= dict.fromkeys(called, count)

    def admits(self, cluster: int) -> bool:
        """Counts a page, and says whether it is within the limit."""
        if cluster not in self._left:
            return True
        self._left[cluster] -= 1
        return self._left[cluster] >= 0
