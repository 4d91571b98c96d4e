"""What rules give on a sample of pages: to show people, and to tell when one has stopped matching."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from pagekin.engine.document.writing.writer import Style
from pagekin.engine.extraction.book import RuleBook
from pagekin.engine.extraction.crawl import Crawl
from pagekin.engine.extraction.learning import rows_by_template
from pagekin.engine.extraction.rules import Rule
from pagekin.engine.extraction.tables import TEXT, Pages
from pagekin.engine.extraction.text.page import BY_TEMPLATE
from pagekin.engine.extraction.text.table import TextExtractor
from pagekin.engine.pages.batch import OK
from pagekin.engine.templates.saved.contents import Saved
from pagekin.kernels.arrays import Int32s, Int64s

PAGES_TRIED = 32


class BrokenRule(NamedTuple):
    cluster: int
    field: str  #: `text` for the main text.
    matched: int  #: Of the pages that were `tried`.
    tried: int


class Trial(NamedTuple):
    pages: int
    values: dict[str, dict[int, str]]  # By field and row: the first value of each page that has one.

    @property
    def shares(self) -> dict[str, float]:
        return {name: round(len(found) / self.pages, 2) for name, found in self.values.items()}


def trial(rule: Rule, crawl: Crawl, rows: Int64s) -> Trial:
    sample = crawl.sample(rows, PAGES_TRIED)
    if rule.text:
        urls, count = [crawl.corpus.rows.urls[row] for row in sample.tolist()], len(sample)
        pages = Pages(crawl.pages(sample), [0] * count, urls, [OK] * count, [None] * count)
        found = TextExtractor({0: rule}, Style()).extract(pages).columns
        texts = enumerate(zip(found["text"], found["method"], strict=True))
        values = {
            TEXT: {place: text for place, (text, method) in texts if method == BY_TEMPLATE},
            "title": {place: title for place, title in enumerate(found["title"]) if title},
        }
    else:
        from pagekin.engine.extraction.fields.table import first_values

        values = first_values(rule.fields, crawl.documents(sample))
    by_row = {name: {int(sample[place]): each[place] for place in each} for name, each in values.items()}
    return Trial(len(sample), by_row)


def broken(cluster: int, now: Trial, before: Mapping[str, float]) -> list[BrokenRule]:
    """The fields that are on under half of the pages that they were on, by more than chance explains.

    One with no earlier share, as when a person has added it, is broken if no page has it.
    """
    found = []
    for name, values in now.values.items():
        share = before.get(name)
        expected = now.pages * (share or 0)
        chance = 3 * math.sqrt(expected * (1 - (share or 0)))
        if not values if share is None else len(values) < min(expected / 2, expected - chance):
            found.append(BrokenRule(cluster, name, len(values), now.pages))
    return found


def with_inherited(
    book: RuleBook, saved: Saved, redesigns: Mapping[int, int], crawl: Crawl | None, variants: Int32s
) -> RuleBook:
    """Each of `redesigns` takes its predecessor's rules, whole: of its variants', those that fit best.

    A field that no longer fits comes too, with its earlier share, so it is reported until it is mended.
    """
    members = rows_by_template(variants)
    for kind, rules in book.rules.items():
        inherited = {}
        for cluster, previous in redesigns.items():
            offered = [rules[each.id] for each in saved.templates[previous].variants if each.id in rules]
            if crawl and len(offered) > 1:
                faults = [
                    len(broken(cluster, trial(each, crawl, members[cluster]), each.found)) for each in offered
                ]
                offered = [offered[faults.index(min(faults))]]
            if offered and cluster not in rules:
                inherited[cluster] = offered[0]
        book = book.with_rules(kind, inherited)
    return book


def broken_rules(book: RuleBook, saved: Saved, crawl: Crawl, variants: Int32s) -> list[BrokenRule]:
    """The rules of all kinds that have stopped matching. `variants` has one for each page."""
    found = []
    for kind, rules in book.rules.items():
        for each, rows in rows_by_template(book.rule_ids(kind, saved)[variants]).items():
            if rule := rules.get(each):
                found += broken(int(saved.owners[each]), trial(rule, crawl, rows), rule.found)
    return found
