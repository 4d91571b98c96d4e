"""Crawled text, as it goes into the report."""

import json

from pagekin.engine.pages.addresses import without_credentials

LONGEST = 4096  # Characters of a URL, an id or a pattern. Shorter ones stay whole, to be copied.
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def clipped(text: str, length: int = LONGEST) -> str:
    """And without credentials, if it is a URL: a report is made to be passed on."""
    text = without_credentials(text)
    return text if len(text) <= length else text[: length - 1] + "…"


def to_json(value: object) -> str:
    """With no `<`, nothing in it can end the script element that holds it."""
    return _ENCODER.encode(value).replace("<", "\\u003c").encode(errors="backslashreplace").decode()
