"""What the kinds of output have in common."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from pagekin.engine.document.writing.writer import Style
from pagekin.engine.readers import statuses
from pagekin.engine.settings.errors import UsageError

TEXT, FIELDS, AUTO = KINDS = ("text", "fields", "auto")
TYPED = "type:"  # The kind of a typed table is this, then the type's name.
PRODUCT, POST = "product", "post"  # Any other type is schema.org's.
_TYPE_NAME = re.compile(r"(?:(?:https?://)?schema\.org/)?(\w{2,80})", re.ASCII)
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


def check_wide(wide: object, kind: str) -> None:
    if wide and kind != AUTO:
        raise UsageError("wide is for automatic fields; give --fields auto too, or leave it out")


def is_kind(kind: object) -> bool:
    return isinstance(kind, str) and (kind in KINDS or bool(_TYPE_NAME.fullmatch(type_of(kind))))


def check_kind(kind: object) -> None:
    if not is_kind(kind):
        raise UsageError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")


def type_of(kind: str) -> str:
    """Empty unless it is the kind of a typed table."""
    return kind.removeprefix(TYPED) if kind.startswith(TYPED) else ""


def kind_asked(kind: str | None, name: object) -> str | None:
    """The kind that a call's `kind` and `type` ask for together."""
    if name is None:
        return kind
    if not isinstance(name, str) or not (found := _TYPE_NAME.fullmatch(name.strip())):
        raise UsageError(
            f"type must be product, post or a name from schema.org, such as Recipe; not {name!r}"
        )
    if found[1].lower() in (f"{PRODUCT}s", f"{POST}s"):
        raise UsageError(f"there is no type {name!r}; did you mean {found[1].lower()[:-1]}?")
    if kind is not None:
        raise UsageError("give either kind or type, not both")
    return TYPED + found[1]


def flag_for(kind: str) -> str:
    return f"--type {type_of(kind)}" if type_of(kind) else f"--kind {kind}"
