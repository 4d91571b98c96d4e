"""Applying saved rules to one page."""

from typing import Any

from pagekin.engine.document.writing.writer import Style
from pagekin.engine.extraction.book import RuleBook
from pagekin.engine.extraction.choosing import extractor_for
from pagekin.engine.extraction.tables import AUTO, Extractor, Pages, style_of
from pagekin.engine.templates.saved.contents import Saved
from pagekin.kernels.arrays import Int32s


class PageExtractor:
    """Safe to call from many threads."""

    def __init__(self, book: RuleBook, saved: Saved) -> None:
        self._book, self._saved = book, saved
        self._extractors: dict[tuple[str, Style], tuple[Extractor, Int32s]] = {}

    def extract(
        self,
        markup: bytes,
        variant: int,
        url: str | None,
        status: str,
        form: str,
        kind: str | None,
        links: bool,
        images: bool,
    ) -> dict[str, Any]:
        kind = self._book.kind_for(kind, form)
        style = style_of(form, kind, links, images)
        if (kind, style) not in self._extractors:
            made = extractor_for(kind, self._book.of(kind), style)
            self._extractors[kind, style] = made, self._book.rule_ids(kind, self._saved)
        extractor, rule_ids = self._extractors[kind, style]
        columns = extractor.extract(
            Pages([markup], [rule_ids.item(variant)], [url], [status], [None])
        ).columns
        if kind == AUTO:
            return _automatic(columns)
        rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        if not getattr(extractor, "has_records", False):
            return rows[0]
        records = [
            {name: row[name] for name in row if name not in ("record", "status")}
            for row in rows
            if row["record"]
        ]
        return rows[0] | {"records": records}


def _automatic(columns: dict[str, list[Any]]) -> dict[str, Any]:
    lists: dict[str, dict[int | None, dict[str, str]]] = {"": {None: {}}}
    for name, value, own, record in zip(
        *(columns[each] for each in ("field", "value", "list", "record")), strict=True
    ):
        if name:
            lists.setdefault(own, {}).setdefault(record, {})[name] = value
    fields, named = lists.pop("")[None], {name: list(records.values()) for name, records in lists.items()}
    records = [record for own in named.values() for record in own]
    return {"fields": fields, "lists": named, "records": records, "status": columns["status"][0]}
