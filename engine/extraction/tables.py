"""What the three kinds of output have in common."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from pagekin.engine.document.writing.writer import Style
from pagekin.engine.readers import statuses
from pagekin.engine.settings.errors import UsageError

TEXT, FIELDS, AUTO = KINDS = ("text", "fields", "auto")
OWN_COLUMNS = ("id", "url", "cluster", "template_name", "status")  # Of the table of fields.
FORMATS = ("text", "markdown", "html")
NO_TEXT, NO_RULE, NO_MATCH = statuses.NO_TEXT, "no_rule", "no_match"  # Statuses.


class Pages(NamedTuple):
    """A batch. An unusable page has no markup."""

    markup: Sequence[bytes]
    clusters: Sequence[int]
    urls: Sequence[str | None]
    statuses: Sequence[str]
    http_statuses: Sequence[int | None]


class Extracted(NamedTuple):
    pages: list[int]  # For each row, its page in the batch.
    columns: dict[str, list[Any]]


class Extractor(Protocol):
    """Safe to call from many threads."""

    def extract(self, pages: Pages) -> Extracted: ...


def style_of(form: object, kind: str, links: object = True, images: object = False) -> Style:
    """Rejects a choice that is unknown, or that would have no effect."""
    if not isinstance(form, str) or form not in FORMATS:
        raise UsageError(f"format must be one of {', '.join(FORMATS)}, not {form!r}")
    if form != FORMATS[0] and kind != TEXT:
        raise UsageError(f"format {form} is for main text; fields are plain text")
    if form == FORMATS[0] and (images or not links):
        raise UsageError("plain text has no links or images; choose the format markdown or html")
    return Style(form, bool(links), bool(images))


def check_kind(kind: object) -> None:
    if not isinstance(kind, str) or kind not in KINDS:
        raise UsageError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
