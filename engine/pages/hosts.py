"""The host that a URL names."""

import re

_AUTHORITY = re.compile(r"\s*(?:[a-zA-Z][a-zA-Z0-9+.-]*:)?//(?:[^/?#]*@)?(\[[^\]/]*\]|[^/?#:\s]+)")
_BARE_HOST = re.compile(r"\s*([\w-]+(?:\.[\w-]+)+)\.?(?::\d+)?(?:[/?#]|\s*$)")


def host_of(url: str | None) -> str | None:
    """In lower case, without a port. A pattern, because `urlsplit` costs seconds on a million rows."""
    match = url and (_AUTHORITY.match(url) or _BARE_HOST.match(url))
    return match[1].lower().rstrip(".") if match else None
