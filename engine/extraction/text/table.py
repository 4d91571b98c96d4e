"""The columns of main text, for a batch of pages."""

from collections.abc import Mapping
from functools import lru_cache

from pagekin.engine.document.tree import Document
from pagekin.engine.document.writing.writer import Style
from pagekin.engine.extraction.rules import Rule, TextRule
from pagekin.engine.extraction.tables import Extracted, Pages
from pagekin.engine.extraction.text.knowledge import NOTHING_KNOWN, Knowledge, unpacked
from pagekin.engine.extraction.text.page import PageText, read_page
from pagekin.engine.pages.batch import OK

TEMPLATES_AT_HAND = 4096  # Whose evidence stays unpacked.


class TextExtractor:
    def __init__(self, rules: Mapping[int, Rule], style: Style) -> None:
        self._style = style
        self._guides = lru_cache(TEMPLATES_AT_HAND)(lambda rule_id: _guides(rules.get(rule_id, Rule())))

    def extract(self, pages: Pages) -> Extracted:
        rows = [
            read_page(Document(markup, url), self._style, *self._guides(rule_id), http_status)
            if status == OK
            else PageText(status=status)
            for markup, rule_id, url, status, http_status in zip(*pages, strict=True)
        ]
        columns = {name: [row[place] for row in rows] for place, name in enumerate(PageText._fields)}
        return Extracted(list(range(len(rows))), columns)


def _guides(rule: Rule) -> tuple[TextRule | None, Knowledge]:
    """The rule, if a person may have had a hand in it, and what its template's pages showed."""
    if (text := rule.text) is None:
        return None, NOTHING_KNOWN
    has_orders = text.is_obeyed or text.title or text.title_prefix or text.title_suffix
    return text if has_orders else None, unpacked(text.evidence)._replace(choices=rule.choices)
