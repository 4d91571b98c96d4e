"""Labelled pages, from a field of the records or from a table beside them."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pagekin.engine.files.cells import cell_text, id_text
from pagekin.engine.hubs.other_pages import other_pages
from pagekin.engine.hubs.surroundings import Surroundings, load_pages, site_names
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.readers.lists.reading import Column, ListSource, read_list, source_name
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.tally import counted
from pagekin.kernels.arrays import Array, Bools

HUB, CONTENT, OTHER = "hub", "content", "other"
LABEL_FIELD = "kind"
_IS_HUB = {
    HUB: True,
    "true": True,
    "yes": True,
    "1": True,
    CONTENT: False,
    OTHER: False,
    "false": False,
    "no": False,
    "0": False,
}
_PAGES = Column("page", ("id", "url", "file", "path", "page"), holds_ids=True)
_LABELS = Column("label", (LABEL_FIELD, "label", "class", "type", HUB), holds_ids=True)
_log = logging.getLogger("pagekin")


@dataclass(frozen=True)
class Examples:
    """One entry in each array for each usable page that has a label."""

    vectors: Array
    counts: Array
    is_hub: Bools
    sites: Array  # Numbers. A page of no known site has one of its own.
    parts: Array  # Text: the part of the pages that it is reported under.
    boilerplate: tuple[str, ...] | None = None
    siteless: int = 0
    around: Surroundings | None = None
    is_other: Bools | None = None  # By its label. It is no hub, and teaches nothing.
    seems_other: Bools | None = None  # By the rules.

    def take(self, chosen: Bools) -> "Examples":
        names = ("vectors", "counts", "is_hub", "sites", "parts", "is_other", "seems_other")
        arrays = {name: array[chosen] for name in names if (array := getattr(self, name)) is not None}
        return replace(self, **arrays, around=self.around and self.around.take(chosen))

    def require_both_kinds(self) -> None:
        taught = self.is_hub if self.is_other is None else self.is_hub[~self.is_other]
        if taught.all() or not taught.any():
            kind = HUB if taught.any() else CONTENT
            raise UsageError(f"all {len(taught):,} labelled pages are {kind}; training needs both kinds")


def read_examples(
    inputs: Any,
    options: Options,
    labels: ListSource | None = None,
    label_field: str | None = None,
    hub_label: str | Sequence[str] | None = None,
    by: str | None = None,
) -> Examples:
    table = None if labels is None else _read_table(labels, label_field)
    field = label_field or LABEL_FIELD
    corpus, around = load_pages(inputs, options, [*([field] if table is None else []), *([by] if by else [])])
    texts = _texts(corpus, field) if table is None else _look_up(corpus, table)
    pages = corpus.usable[~corpus.error_pages[corpus.usable]]
    if errors := len(corpus.usable) - len(pages):
        _log.info("Left out: %s", counted(errors, "error page"))
    rows = [row for row in pages.tolist() if texts[row]]
    if not rows:
        raise UsageError(
            f"none of the {len(pages):,} usable pages has a label; "
            "name its field with --label-field, or a table of labels with --label-file"
        )
    if unlabelled := len(pages) - len(rows):
        _log.info("Left out: %s with no label", counted(unlabelled, "page"))

    names = site_names(corpus, options.group_by)
    numbers: dict[str | int, int] = {}
    parts = _texts(corpus, by) if by else [""] * len(corpus)
    return Examples(
        corpus.array("vector")[rows],
        corpus.array("hub_counts")[rows],
        _kinds([texts[row] for row in rows], hub_label),
        np.array([numbers.setdefault(names[row] or row, len(numbers)) for row in rows]),
        np.array([parts[row] for row in rows], object),
        options.boilerplate,
        sum(not names[row] for row in rows),
        around and around.take(np.array(rows)),
        np.array([hub_label is None and _folded(texts[row]) == OTHER for row in rows]),
        around and other_pages(corpus, around)[rows],
    )


def _folded(label: str) -> str:
    return unicodedata.normalize("NFKC", label).strip().casefold()


def _texts(corpus: Corpus, field: str) -> list[str]:
    return [id_text(cell_text(value).strip()) for value in corpus.field(field)]


def _read_table(source: ListSource, header: str | None) -> dict[str, str]:
    rows = read_list(source, (_PAGES, _LABELS.named(header)))
    table: dict[str, str] = {}
    for page, label, line in zip(rows["page"], rows["label"], rows.lines, strict=True):
        if page and label and _folded(table.setdefault(page, label)) != _folded(label):
            raise UsageError(f"{source_name(source)}, line {line}: {page} is both {table[page]} and {label}")
    return table


def _look_up(corpus: Corpus, table: dict[str, str]) -> list[str]:
    """By id, and then by URL."""
    found = [
        next((name for name in (page_id, id_text(page_id), url) if name in table), None)
        for page_id, url in zip(corpus.rows.ids, corpus.rows.urls, strict=True)
    ]
    known = {*found, *corpus.rows.urls}
    if strays := [name for name in table if name not in known]:
        _log.warning(
            "%s labels, such as that of %r, match no page's id or URL; the first page's id is %r",
            *(f"{len(strays):,}", strays[0], corpus.rows.ids[0]),
        )
    return ["" if name is None else table[name] for name in found]


def _kinds(texts: list[str], hub_label: str | Sequence[str] | None) -> Bools:
    labels = [_folded(text) for text in texts]
    seen = Counter(labels)
    listed = ", ".join(repr(label) for label, _ in seen.most_common(12)) + (", ..." if len(seen) > 12 else "")
    if hub_label is None:
        if seen.keys() - _IS_HUB.keys():
            raise UsageError(
                f"labels must be hub, content or other, not {listed}; --hub-label says which are hubs"
            )
        return np.array([_IS_HUB[label] for label in labels])
    given = hub_label if isinstance(hub_label, Iterable) and not isinstance(hub_label, str) else [hub_label]
    hubs = [_folded(id_text(cell_text(label))) for label in given]
    for label in hubs:
        if label not in seen:
            raise UsageError(f"no page is labelled {label!r}; the labels are {listed}")
    return np.array([label in hubs for label in labels])
