"""From a table of example values to the rules of the examples' templates."""

import logging
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

import numpy as np

from pagekin.engine.extraction.crawl import Crawl
from pagekin.engine.extraction.fields.candidates import places_of
from pagekin.engine.extraction.fields.document import Document, one_line
from pagekin.engine.extraction.fields.examples import Example, FieldSearch
from pagekin.engine.extraction.fields.table import values_of
from pagekin.engine.extraction.learning import FIELD_SAMPLE
from pagekin.engine.extraction.rules import FieldRule, Rule
from pagekin.engine.extraction.tables import OWN_COLUMNS
from pagekin.engine.files.cells import id_text
from pagekin.engine.pages.batch import OK, Rows
from pagekin.engine.pages.hosts import site_of
from pagekin.engine.readers.lists.header import HEAD_ROWS, find_header, header_among
from pagekin.engine.readers.lists.rows import ListSource, open_table, source_name
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.progress import stage
from pagekin.engine.templates.url_patterns import path_and_query
from pagekin.kernels.arrays import Array, Int64s

MOST_EXAMPLES = 200
_log = logging.getLogger("pagekin")


class Given(NamedTuple):
    """One row of the table."""

    id: str
    url: str
    values: dict[str, str]


def read_examples(source: ListSource) -> list[Given]:
    name = source_name(source) if isinstance(source, str | os.PathLike) else "the table of examples"

    def naming(row: Sequence[str], below: object = ()) -> int:
        return len({cell.strip().lower() for cell in row} & {"id", "url"})

    with open_table(source, lambda lines: getattr(find_header(lines, naming), "delimiter", ",")) as table:
        records = list(islice(table.records, HEAD_ROWS + MOST_EXAMPLES + 1))
    header = header_among([cells for _, cells in records[: 1 if table.has_header else HEAD_ROWS]], naming)
    if header is None:
        raise UsageError(f"{name} needs a column named id or url, and a column for each field")
    # The other columns of our own output are passed over, so that its corrected rows can be the examples.
    names = [cell.lower() if cell.lower() in OWN_COLUMNS[:2] else cell for cell in header.cells]
    fields = [each for each in names if each and each not in OWN_COLUMNS]
    if twice := [each for each in names if each and names.count(each) > 1]:
        raise UsageError(f"{name} has two columns named {twice[0]!r}; rename one")
    if "status" in names and "cluster" not in names:
        raise UsageError(f"{name} has a field named 'status', as a column of the output is; rename it")
    examples = []
    for line, cells in records[header.row + 1 :]:
        if any(cell.strip() for cell in cells[len(names) :]):
            raise UsageError(
                f"{name}, line {line}: more cells than columns; quote values that hold {table.delimiter!r}"
            )
        row = dict(zip(names, map(one_line, cells), strict=False))
        if any(row.values()):
            examples.append(
                Given(row.get("id", ""), row.get("url", ""), {each: row.get(each, "") for each in fields})
            )
    if not fields or not examples:
        raise UsageError(f"{name} has no {'examples under its header' if fields else 'column for a field'}")
    if len(examples) > MOST_EXAMPLES:
        raise UsageError(f"{name} has over {MOST_EXAMPLES} examples; two or three for each template will do")
    if empty := [each for each in fields if not any(example.values[each] for example in examples)]:
        raise UsageError(f"{name} has no value for the field {empty[0]!r}; fill one in, or remove its column")
    return examples


def learn_fields(
    crawl: Crawl, labels: Array, members: Mapping[int, Int64s], given: Sequence[Given]
) -> dict[int, Rule]:
    by_template: dict[int, list[tuple[str, dict[str, Example]]]] = defaultdict(list)
    for row, each in zip(_rows_of(given, crawl.corpus.rows), given, strict=True):
        document, page = Document(crawl.pages(np.array([row]))[0]), each.id or each.url
        by_template[int(labels[row])].append(
            (page, {name: _example(document, page, name, value) for name, value in each.values.items()})
        )
    lone = by_template.pop(-1, [])
    if lone:
        problem = f"the example {lone[0][0]} is in no template, as no other page is like it"
        if not by_template:
            raise UsageError(f"{problem}; take examples from pages of a kind that the input has several of")
        _log.warning("%s, so its fields are not filled", problem)
    rules = {}
    with stage("learn", len(by_template)) as advance:
        for cluster, own in sorted(by_template.items()):
            sample = [Document(page) for page in crawl.pages(crawl.sample(members[cluster], FIELD_SAMPLE))]
            others = [
                each
                for other, theirs in (*by_template.items(), (-1, lone))
                if other != cluster
                for each in theirs
            ]
            fields: list[FieldRule] = []
            for name in given[0].values:
                examples = [example[name] for _, example in own]
                if any(example.value for example in examples):
                    found = FieldSearch(examples, sample, [example[name] for _, example in others]).rules(
                        name
                    )
                    _check(name, found, own)
                    fields += found
            rules[cluster] = Rule(None, tuple(fields))
            advance(1)
    return {cluster: rule for cluster, rule in rules.items() if rule.fields}


def _example(document: Document, page: str, name: str, value: str) -> Example:
    # An accent may be a character of its own on one side only, as after copying on macOS.
    for spelling in dict.fromkeys([value, normalize("NFC", value), normalize("NFD", value)]):
        if (places := places_of(document, spelling) if value else []) or not value:
            return Example(document, spelling, places)
    raise UsageError(
        f"the value {value[:80]!r} of the field {name!r} is not on the page {page}; copy it from the saved "
        "markup, as scripts are not run, and keep a spreadsheet from reformatting numbers and dates"
    )


def _check(name: str, rules: list[FieldRule], examples: list[tuple[str, dict[str, Example]]]) -> None:
    if not rules:
        page = next(page for page, own in examples if own[name].value)
        raise UsageError(
            f"no rule gives the field {name!r} on the page {page}; copy more of the text around it"
        )
    for page, own in examples:
        got = next((value for _, value, _ in values_of(own[name].document, rules)), "")
        if own[name].value and not own[name].is_given(got):
            _log.warning(
                "the examples of %r come from different places: on %s it is now %r", name, page, got[:80]
            )


def _rows_of(given: Sequence[Given], rows: Rows) -> list[int]:
    """By the id, else by the URL, which may differ as it does when copied from a browser."""
    places: dict[tuple[str, str], int] = {}
    ids, urls = (
        {key for each in given for key in (each.id, id_text(each.id))},
        {_plain(each.url or each.id) for each in given},
    )
    exact = {each.url for each in given}
    for row in sorted(range(len(rows)), key=lambda row: rows.statuses[row] != OK):
        if rows.ids[row] in ids:
            places.setdefault(("id", rows.ids[row]), row)
        if (url := rows.urls[row]) and (url in exact or _plain(url) in urls):
            places.setdefault(("url", url), row)
            places.setdefault(("plain", _plain(url)), row)
    found = []
    for each in given:
        keys = [
            ("id", each.id),
            ("id", id_text(each.id)),
            ("url", each.url),
            ("plain", _plain(each.url or each.id)),
        ]
        row = next((places[key] for key in keys if key[1] and key in places), -1)
        if row < 0:
            page = each.id or each.url or "with no id or url"
            raise UsageError(
                f"the example {page} is not in the input, whose first page is {rows.ids[0]}; "
                "to use examples on another crawl, give --save on theirs and --with on the other"
            )
        if rows.statuses[row] != OK:
            raise UsageError(
                f"the example {each.id or each.url} is not a usable page: {rows.statuses[row]}; take another"
            )
        found.append(row)
    return found


def _plain(url: str) -> str:
    site = site_of(url)
    return unquote(site + path_and_query(url) if site else url.partition("#")[0]).rstrip("/")
