"""Cutting a value out of a text by a rule's pattern, which a person may have written."""

from functools import lru_cache

import regex

from pagekin.engine.settings.errors import UsageError
from pagekin.kernels.threads import stop_if_asked

PATTERN_SECONDS = 1.0  # For one text. A pattern that does not backtrack takes microseconds.

_compiled = lru_cache(1 << 12)(regex.compile)


def cut(pattern: str, text: str, field: str = "") -> str | None:
    """The first group of the pattern's first match, or all of that match. None if there is no match."""
    stop_if_asked()
    try:
        # It keeps the GIL, as its clock is the whole process's, which other threads would run down.
        found = _compiled(pattern).search(text, concurrent=False, timeout=PATTERN_SECONDS)
    except TimeoutError:
        raise UsageError(
            f"the pattern {pattern!r} of the field {field!r} took over {PATTERN_SECONDS:g} s on one text; "
            "rewrite it so that no repeated part holds another repeat"
        ) from None
    return found and (found[min(1, found.re.groups)] or "").strip()
