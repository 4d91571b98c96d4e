"""Cutting a value out of a text by a rule's pattern, which a person may have written."""

from functools import lru_cache
from itertools import islice

import regex

from pagekin.engine.settings.errors import UsageError
from pagekin.kernels.threads import stop_if_asked

PATTERN_SECONDS = 1.0  # For one text. A pattern that does not backtrack takes microseconds.

_compiled = lru_cache(1 << 12)(regex.compile)


def cut(pattern: str, text: str, many: bool = False, field: str = "") -> list[str]:
    """The first group, or else all, of the pattern's first match; with `many`, of each match."""
    stop_if_asked()
    try:
        # It keeps the GIL, as its clock is the whole process's, which other threads would run down.
        found = _compiled(pattern).finditer(text, concurrent=False, timeout=PATTERN_SECONDS)
        return [(each[min(1, each.re.groups)] or "").strip() for each in islice(found, None if many else 1)]
    except TimeoutError:
        raise UsageError(
            f"the pattern {pattern!r} of the field {field!r} took over {PATTERN_SECONDS:g} s on one text; "
            "rewrite it so that no repeated part holds another repeat"
        ) from None
