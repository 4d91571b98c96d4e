"""Applying saved rules to one page."""

from typing import Any

from pagekin.engine.extraction.book import RuleBook
from pagekin.engine.extraction.choosing import extractor_for
from pagekin.engine.extraction.tables import AUTO, Extractor, Pages, check_format
from pagekin.engine.templates.saved.contents import Saved
from pagekin.kernels.arrays import Int32s


class PageExtractor:
    """Safe to call from many threads."""

    def __init__(self, book: RuleBook, saved: Saved) -> None:
        self._book, self._saved = book, saved
        self._extractors: dict[tuple[str, str], tuple[Extractor, Int32s]] = {}

    def extract(
        self, markup: bytes, variant: int, url: str | None, status: str, form: str, kind: str | None
    ) -> dict[str, Any]:
        kind = self._book.kind_for(kind, form)
        check_format(form, kind)
        if (kind, form) not in self._extractors:
            made = extractor_for(kind, self._book.of(kind), form)
            self._extractors[kind, form] = made, self._book.rule_ids(kind, self._saved)
        extractor, rule_ids = self._extractors[kind, form]
        columns = extractor.extract(Pages([markup], [rule_ids.item(variant)], [url], [status])).columns
        if kind != AUTO:
            return {name: values[0] for name, values in columns.items()}
        records: dict[int | None, dict[str, str]] = {None: {}}
        for name, value, record in zip(columns["field"], columns["value"], columns["record"], strict=True):
            if name:
                records.setdefault(record, {})[name] = value
        return {
            "fields": records.pop(None),
            "records": list(records.values()),
            "status": columns["status"][0],
        }
