"""From a table of example values to the rules of the examples' templates."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from pagekin.engine.extraction.crawl import Crawl
from pagekin.engine.extraction.fields.candidates import Place, every_place, places_of
from pagekin.engine.extraction.fields.examples import Example, FieldSearch, Values
from pagekin.engine.extraction.fields.given import Given, items_of, rows_of
from pagekin.engine.extraction.fields.kindred import TaughtPage
from pagekin.engine.extraction.fields.portable import made_portable
from pagekin.engine.extraction.fields.scopes import Page, Scope
from pagekin.engine.extraction.fields.table import RECORD
from pagekin.engine.extraction.fields.taught_records import TaughtList, example_records, records_selector
from pagekin.engine.extraction.rules import RECORDS, FieldRule, Rule
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.progress import stage
from pagekin.kernels.arrays import Array, Int64s

PAGES_SAMPLED, PAGES_TRIED, ITEMS_PLACED = 32, 4, 2
LONE = -1  # In place of a template. Only records can be taught on a page that has none.
Offer = tuple[TaughtList | TaughtPage, Rule]  # A rule, and what tells the other templates that it fits.
_log = logging.getLogger("pagekin")


class Row(NamedTuple):
    """One of the table's, with its values as the page spells them."""

    label: str  # What messages call its page.
    scope: Scope  # That whole page.
    values: dict[str, Values]

    def example(self, name: str, scope: Scope | None = None) -> Example:
        scope, values = scope or self.scope, self.values[name]
        return Example(
            scope, values, [each for value in values[:ITEMS_PLACED] for each in places_of(scope, value)]
        )


def teach(
    crawl: Crawl, labels: Array, members: Mapping[int, Int64s], given: Sequence[Given]
) -> tuple[dict[int, Rule], list[Offer]]:
    """The examples' templates' rules, and offers to others. A rule under `LONE` is for pages in none."""
    numbers = rows_of(given, crawl.corpus.rows)
    scopes = {number: Scope(Page(*crawl.documents(np.array([number])))) for number in set(numbers)}
    plural = {
        name
        for number, each in zip(numbers, given, strict=True)
        for name, cell in each.values.items()
        if items_of(cell) is not None and not any(cell in text for text in scopes[number].wordings)
    }
    by_template: dict[int, list[Row]] = defaultdict(list)
    for number, each in zip(numbers, given, strict=True):
        row, own = _row(each, scopes[number], plural), by_template[int(labels[number])]
        own += [row] * all(row[1:] != other[1:] for other in own)
    lone = [] if _has_records(by_template.get(LONE, [])) else by_template.pop(LONE, [])
    if lone:
        problem = f"the example {lone[0].label} is in no template, as no other page is like it"
        if not by_template:
            raise UsageError(f"{problem}; take examples from pages of a kind that the input has several of")
        _log.warning("%s, so its fields are not filled", problem)
    rules, offered = {}, list[Offer]()
    with stage("learn", len(by_template)) as advance:
        for cluster, own in sorted(by_template.items()):
            sample = _sample(crawl, members[cluster]) if cluster != LONE else [own[0].scope.page]
            others = [
                row
                for other, rows in (*by_template.items(), (LONE, lone))
                if other != cluster
                for row in rows
            ]
            fields, taught = _template_rules(own, sample, others, plural)
            rules[cluster] = Rule(None, made_portable(fields, [page.document for page in sample]))
            if fields:
                offered.append((taught or TaughtPage(rules[cluster].fields, sample), rules[cluster]))
            advance(1)
    return rules, offered


def with_kindred(
    rules: dict[int, Rule], offered: list[Offer], crawl: Crawl, members: Mapping[int, Int64s]
) -> dict[int, Rule]:
    """One kind of page may be several templates, as a site's categories and search results often are."""
    for cluster in (each for each in members if offered and each not in rules):
        sample = _sample(crawl, members[cluster], PAGES_TRIED)
        rules[cluster] = next((rule for taught, rule in offered if taught.is_on(sample)), Rule())
    return {cluster: rule for cluster, rule in rules.items() if rule.fields}


def _sample(crawl: Crawl, rows: Int64s, count: int = PAGES_SAMPLED) -> list[Page]:
    return [Page(each) for each in crawl.documents(crawl.sample(rows, count))]


def _row(given: Given, scope: Scope, plural: set[str]) -> Row:
    label, values = given.id or given.url, {}
    for name, cell in given.values.items():
        items = items_of(cell) if name in plural else None
        items = (cell,) * bool(cell) if items is None else items
        values[name] = tuple(_as_spelled(scope, label, name, each) for each in items)
    return Row(label, scope, values)


def _as_spelled(scope: Scope, page: str, name: str, value: str) -> str:
    # An accent may be a character of its own on one side only, as after copying on macOS.
    for spelling in dict.fromkeys([value, normalize("NFC", value), normalize("NFD", value)]):
        if spelling in scope.wordings or every_place(scope, spelling):
            return spelling
    advice = (
        'write a list as JSON, such as ["S", "M"]'
        if value.startswith("[")
        else "copy it from the saved markup, as scripts are not run, and keep a spreadsheet from "
        "reformatting numbers and dates"
    )
    raise UsageError(f"the value {value[:80]!r} of the field {name!r} is not on the page {page}; {advice}")


def _template_rules(
    rows: list[Row], sample: list[Page], others: list[Row], plural: set[str]
) -> tuple[list[FieldRule], TaughtList | None]:
    names = [name for name in rows[0].values if any(row.values[name] for row in rows)]
    pages = [Scope(page) for page in sample]
    taught = _taught_list(rows, names, sample) if _has_records(rows) else None
    records, sampled = (taught.examples, taught.sampled(sample)) if taught else ([], [])
    fields: list[FieldRule] = []
    for name in names:
        examples = [row.example(name, record) for row, record in zip(rows, records, strict=False)]
        if taught and any(example.places for example in examples):
            found = _field_rules(name, rows, examples, sampled, [], name in plural)
            fields += [rule._replace(records=str(taught.selector), list=RECORDS) for rule in found]
        else:
            firsts = list(
                {row.scope: row for row in sorted(rows, key=lambda row: bool(row.values[name]))}.values()
            )
            elsewhere = [] if _has_records(others) else [row.example(name) for row in others]
            examples = [row.example(name) for row in firsts]
            fields += _field_rules(name, firsts, examples, pages, elsewhere, name in plural)
    return fields, taught


def _has_records(rows: list[Row]) -> bool:
    return len({row.scope for row in rows}) < len(rows)


def _taught_list(rows: list[Row], names: list[str], sample: list[Page]) -> TaughtList:
    if RECORD in names:
        raise UsageError(
            f"several rows for one page teach records, so no field can be named {RECORD!r}; rename it"
        )
    # A value that all of a page's rows have, such as its category, may stand outside the records.
    varied = [
        name
        for name in names
        if len({(row.scope, row.values[name]) for row in rows}) > len({row.scope for row in rows})
    ]
    places: list[list[list[Place]]] = [
        [every_place(row.scope, row.values[name][0]) for name in varied if row.values[name]] for row in rows
    ]
    records = example_records([row.scope.page for row in rows], places) if all(places) else None
    selector = records and records_selector(records, sample)
    if not records or not selector:
        page = next(row.label for row in rows if sum(row.scope is other.scope for other in rows) > 1)
        raise UsageError(
            f"the rows for the page {page} are not of records that repeat on it; give one row for a page, "
            "or else rows of two or three items of one list, each with a value of its own"
        )
    return TaughtList(records, selector)


def _field_rules(
    name: str,
    rows: list[Row],
    examples: list[Example],
    sample: list[Scope],
    others: list[Example],
    many: bool,
) -> list[FieldRule]:
    rules, found = FieldSearch(examples, sample, others, many).rules(name)
    filled = [(row.label, example) for row, example in zip(rows, examples, strict=True) if example.values]
    if not rules:
        advice = (
            "give its items in the page's order, from the first"
            if many
            else "copy more of the text around it"
        )
        raise UsageError(f"no rule gives the field {name!r} on the page {filled[0][0]}; {advice}")
    for (page, example), values in zip(filled, found, strict=True):
        if not example.is_given(values):
            got = ", ".join(values)[:80]
            _log.warning("the examples of %r come from different places: on %s it is now %r", name, page, got)
    return rules
