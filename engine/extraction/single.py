"""Applying saved rules to one page."""

from typing import Any

from pagekin.engine.extraction.saving import RuleBook
from pagekin.engine.extraction.tables import AUTO, Extractor, Pages, check_format, extractor_for


class PageExtractor:
    """Safe to call from many threads."""

    def __init__(self, book: RuleBook) -> None:
        self.book = book
        self._extractors: dict[str, Extractor] = {}

    def extract(self, markup: bytes, rule_id: int, url: str | None, status: str, form: str) -> dict[str, Any]:
        check_format(form, self.book.kind)
        if form not in self._extractors:
            self._extractors[form] = extractor_for(self.book.kind, self.book.rules, form)
        columns = self._extractors[form].extract(Pages([markup], [rule_id], [url], [status])).columns
        if self.book.kind != AUTO:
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
