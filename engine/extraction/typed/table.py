"""The table of one type: a row for each thing, and one for a page that has none."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.crawl import Crawl
from pagekin.engine.extraction.fields.applying import FieldReader
from pagekin.engine.extraction.fields.table import RECORD
from pagekin.engine.extraction.rules import RECORDS, Rule
from pagekin.engine.extraction.tables import NO_MATCH, OWN_COLUMNS, POST, PRODUCT, Extracted, Pages, type_of
from pagekin.engine.extraction.typed import posts, products
from pagekin.engine.extraction.typed.things import Type, read_things
from pagekin.engine.pages.batch import OK
from pagekin.kernels.threads import run_each

Columns = Mapping[str, bool]  # For each property, whether its values are lists.
Tally = Counter[tuple[str, bool]]  # For each property, the things with one value and with several.
RARELY = 0.1
_NUMBERS = ("price", "old_price")
_FIXED = {PRODUCT: products.COLUMNS, POST: posts.COLUMNS}


class TypedExtractor:
    has_records = True

    def __init__(self, kind: str, rules: Mapping[int, Rule], columns: Columns | None = None) -> None:
        """Without `columns`, a type of schema.org has those of each batch."""
        self._name, self._rules = type_of(kind), rules
        self._columns = dict.fromkeys(_FIXED[self._name].split(), False) if self._name in _FIXED else columns
        self._type, self._reader = Type(self._name), cache(lambda each: FieldReader(rules[each].fields))

    def extract(self, pages: Pages) -> Extracted:
        rows: list[tuple[int, int | None, dict[str, Any], str]] = []
        for page, (markup, rule_id, url, status) in enumerate(
            zip(pages.markup, pages.clusters, pages.urls, pages.statuses, strict=True)
        ):
            found = self._things(markup, url, rule_id) if status == OK else []
            rows += [(page, number, row, OK) for number, row in enumerate(found, 1)]
            if not found:
                rows.append((page, None, {}, NO_MATCH if status == OK else status))
        columns: dict[str, list[Any]] = {RECORD: [row[1] for row in rows]}
        known = _columns_of(_tally(row[2] for row in rows)) if self._columns is None else self._columns
        for name, is_list in known.items():
            empty = None if self._name == PRODUCT and name in _NUMBERS else ""
            values = [row[2].get(name, empty) for row in rows]
            if is_list:
                values = [each if isinstance(each, list) else [each] * bool(each) for each in values]
            elif self._name not in _FIXED:
                values = ["; ".join(each) if isinstance(each, list) else each for each in values]
            columns[f"{self._name.lower()}_{name}" if name in (*OWN_COLUMNS, RECORD) else name] = values
        return Extracted([row[0] for row in rows], columns | {"status": [row[3] for row in rows]})

    def _things(self, markup: bytes, url: str | None, rule_id: int) -> list[dict[str, Any]]:
        is_ruled = rule_id in self._rules
        if self._name not in _FIXED and not is_ruled and not self._type.is_declared_in(markup):
            return []
        document = Document(markup, url)

        def taught(name: str) -> list[dict[str, Any]]:
            return self._reader(rule_id).read(document).get(name, []) if is_ruled else []

        if self._name == POST:
            return posts.read_posts(document, partial(taught, RECORDS))
        own = next(iter(taught("")), {})
        if self._name == PRODUCT:
            return products.read_products(document, own)
        # A heading is on any page, so it alone is no sign of the thing.
        is_shown = is_ruled and 2 * len(own) > len({each.name for each in self._rules[rule_id].fields}) > 1
        return read_things(document, self._type) or [own] * is_shown


def _tally(rows: Iterable[dict[str, Any]]) -> Tally:
    return Counter((name, isinstance(value, list)) for row in rows for name, value in row.items())


def _columns_of(tally: Tally) -> dict[str, bool]:
    """One page with two descriptions does not make a list of every page's."""
    return {name: tally[name, True] > RARELY * tally[name, False] for name, _ in tally}


def declared_columns(crawl: Crawl, kind: str, rules: Sequence[Rule], threads: int) -> Columns | None:
    """A table is written as it is made, so the properties of all the pages are gathered first."""
    if not has_own_columns(kind):
        return None
    batches, urls = list(crawl.batches()), crawl.corpus.rows.urls

    def gather(number: int) -> Tally:
        rows = batches[number]
        return properties_in(zip(crawl.pages(rows), urls[rows[0] : rows[-1] + 1], strict=True), kind)

    return columns_for(run_each(gather, len(batches), threads), rules)


def has_own_columns(kind: str) -> bool:
    """Whether it is a type whose columns are the properties that the pages declare."""
    return type_of(kind) not in ("", *_FIXED)


def properties_in(pages: Iterable[tuple[bytes, str | None]], kind: str) -> Tally:
    """Each page is its markup and URL."""
    wanted = Type(type_of(kind))
    documents = (Document(page, url) for page, url in pages if wanted.is_declared_in(page))
    return _tally(row for document in documents for row in read_things(document, wanted))


def columns_for(tallies: Iterable[Tally], rules: Iterable[Rule]) -> Columns:
    """The tallies are in input order."""
    tally = Tally()
    for found in tallies:
        tally.update(found)
    columns = _columns_of(tally)
    for field in (field for rule in rules for field in rule.fields):
        columns.setdefault(field.name, field.many)
    # A thing's own properties stand together, where the first of them came.
    firsts = list(dict.fromkeys(name.partition(".")[0] for name in columns))
    places = {first: place for place, first in enumerate(firsts)}
    return dict(sorted(columns.items(), key=lambda each: (places[each[0].partition(".")[0]], "." in each[0])))
