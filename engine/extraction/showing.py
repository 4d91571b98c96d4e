"""Rules as people are shown them, each with a few of its values."""

from collections.abc import Iterator
from typing import NamedTuple

from pagekin.engine.extraction.crawl import Crawl
from pagekin.engine.extraction.learning import with_selectors
from pagekin.engine.extraction.rules import Rule
from pagekin.engine.extraction.tables import TEXT
from pagekin.engine.extraction.watching import trial
from pagekin.kernels.arrays import Int64s

VALUES_SHOWN, LONGEST_SHOWN = 3, 300


class ShownRule(NamedTuple):
    cluster: int
    field: str
    selectors: list[str]  #: A page takes the first that gives a value.
    patterns: list[str | None]  #: For each selector, what cuts the value out of its text.
    records: str | None  #: The repeated elements that the selectors start from.
    drop: list[str]  #: What is left out of the main text.
    found: float  #: The share of a sample of the template's pages that have a value.
    values: list[str]  #: A few of those. A long one is cut after a word, and ends in `…`.
    pages: list[str]  #: For each value, the URL of its page, or else the id.
    is_summary: bool  #: The selectors only sum up what a model keeps, as nobody has edited them.


def shown_rules(template: int, rule: Rule, crawl: Crawl, rows: Int64s) -> Iterator[ShownRule]:
    """One for each of the rule's fields, tried on a sample of the `rows`."""
    tried, rule = trial(rule, crawl, rows), with_selectors(rule, crawl, rows)
    for name, values in tried.values.items():
        some = list({value: row for row, value in values.items()}.values())
        spread = some[:: max(1, len(some) // VALUES_SHOWN)][:VALUES_SHOWN]
        texts = [_excerpt(values[row]) for row in spread]
        pages = [url or page_id for page_id, url in map(crawl.corpus.rows.cited, spread)]
        is_summary = name == TEXT and rule.text is not None and not rule.text.is_obeyed
        yield ShownRule(template, name, *_selectors(rule, name), tried.shares[name], texts, pages, is_summary)


def _excerpt(text: str) -> str:
    """Text with no spaces near the cut, as in Chinese, is cut anywhere."""
    if len(text) <= LONGEST_SHOWN:
        return text
    start = text[: LONGEST_SHOWN - 1]
    return start[: max(start.rfind(" "), LONGEST_SHOWN - 40)].rstrip() + "…"


def _selectors(rule: Rule, name: str) -> tuple[list[str], list[str | None], str | None, list[str]]:
    if rule.text:
        selectors = list(rule.text.content) if name == TEXT else [*filter(None, [rule.text.title])]
        return selectors, [None] * len(selectors), None, list(rule.text.drop) * (name == TEXT)
    own = [field for field in rule.fields if field.key == name]
    return [field.selector for field in own], [field.pattern for field in own], own[0].records, []
