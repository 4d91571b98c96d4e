"""Applying saved rules to one page."""

from typing import Any

from pagekin.engine.extraction.saving import RuleBook
from pagekin.engine.extraction.tables import (
    AUTO,
    NO_MATCH,
    NO_RULE,
    Extractor,
    Pages,
    check_format,
    extractor_for,
)
from pagekin.engine.pages.batch import OK


class PageExtractor:
    """Safe to call from many threads."""

    def __init__(self, book: RuleBook) -> None:
        self._book = book
        self._extractors: dict[str, Extractor] = {}

    def extract(self, markup: bytes, cluster: int, url: str | None, status: str, form: str) -> dict[str, Any]:
        check_format(form, self._book.kind)
        if form not in self._extractors:
            self._extractors[form] = extractor_for(self._book.kind, self._book.rules, form)
        columns = self._extractors[form].extract(Pages([markup], [cluster], [url], [status])).columns
        if self._book.kind != AUTO:
            return {"cluster": cluster} | {name: values[0] for name, values in columns.items()}
        records: dict[int | None, dict[str, str]] = {None: {}}
        for name, value, record in zip(columns["field"], columns["value"], columns["record"], strict=True):
            records.setdefault(record, {})[name] = value
        if status == OK and not columns["field"]:
            status = NO_MATCH if cluster in self._book.rules else NO_RULE
        return {
            "cluster": cluster,
            "fields": records.pop(None),
            "records": list(records.values()),
            "status": status,
        }
