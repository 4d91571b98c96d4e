"""Reading labelled URLs."""

import logging
from collections import defaultdict
from contextlib import suppress
from itertools import repeat
from typing import Any, NamedTuple

from pagekin.engine.files.cells import cell_text
from pagekin.engine.pages.corpus import DERIVED_FIELDS
from pagekin.engine.readers.lists.reading import URLS, Column, ListSource, read_list, source_name
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.urls.text import UrlText, url_text

_LABEL_HEADERS = (
    "label",
    "labels",
    "class",
    "category",
    "topic",
    "type",
    "kind",
    "page type",
    "target",
    "tag",
)
_LABELS = Column("label", _LABEL_HEADERS, holds_ids=True)
_PARENTS = Column("parent", ("parent", "parent label", "parent category"), required=False, holds_ids=True)
_log = logging.getLogger("pagekin")


class Examples(NamedTuple):
    urls: list[UrlText]
    labels: list[str]
    groups: list[str] | None
    parents: list[str] | None  # Each label's parent in a taxonomy, where the list says.
    left_out: int
    labels_are_text: bool  # The list says so, as a frame or JSON can and CSV cannot.

    def typed_labels(self) -> list[Any]:
        """As numbers or truth values if every label is one as pandas writes it; `007` is text."""
        for kind in () if self.labels_are_text else (int, float, {"True": True, "False": False}.get):
            with suppress(ValueError):
                typed = {label: kind(label) for label in set(self.labels)}
                if all(cell_text(value) == label for label, value in typed.items()):
                    return [typed[label] for label in self.labels]
        return self.labels


def read_examples(
    source: ListSource, url_field: str | None, label_field: str | None, group_by: str | None = None
) -> Examples:
    """The rows that have both a URL and a label. The others are counted in a warning."""
    columns = [URLS.named(url_field), _LABELS.named(label_field), _PARENTS]
    if group_by == "site":  # A column of that name wins over the URL's.
        columns.append(Column("group", ("site",), required=False, holds_ids=True))
    elif group_by not in (None, "host"):
        columns.append(Column("group", (), holds_ids=True).named(group_by))
    rows, name = read_list(source, columns), source_name(source)
    urls, labels = [url_text(url) for url in rows["url"]], rows["label"]
    for lack, cells in (("URL", urls), ("label", labels)):
        if lacking := [line for line, cell in zip(rows.lines, cells, strict=True) if not cell]:
            _log.warning(
                "%s: left out %d with no %s, the first on line %d", name, len(lacking), lack, lacking[0]
            )
    usable = {row: url for row, url in enumerate(urls) if url and labels[row]}
    if not usable:
        raise UsageError(
            f"{name} has no row with both a URL and a label; "
            "name their columns with --url-field and --label-field"
        )
    kept = {key: [cells[row] for row in usable] for key, cells in rows.columns.items()}
    _warn_of_spellings(kept["label"])
    groups = kept.get("group")
    if group_by in DERIVED_FIELDS:
        groups = [own or url.host for own, url in zip(groups or repeat(""), usable.values(), strict=False)]
    return Examples(
        list(usable.values()),
        kept["label"],
        groups,
        kept.get("parent"),
        len(rows) - len(usable),
        "label" in rows.texts,
    )


def _warn_of_spellings(labels: list[str]) -> None:
    spellings = defaultdict(list)
    for label in dict.fromkeys(labels):
        spellings[label.casefold()].append(label)
    for same in spellings.values():
        if len(same) > 1:
            _log.warning(
                "the labels %s differ only in case, and are separate classes", " and ".join(map(repr, same))
            )
