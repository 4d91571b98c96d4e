"""The tables of fields: a column for each field, or a row for each value."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

from pagekin.engine.document.tree import Document
from pagekin.engine.extraction.fields.applying import FieldReader, Record, list_names
from pagekin.engine.extraction.rules import FieldRule, Rule
from pagekin.engine.extraction.tables import NO_MATCH, NO_RULE, OWN_COLUMNS, Extracted, Pages
from pagekin.engine.pages.batch import OK

LIST, RECORD = "list", "record"  # Columns.
_NO_LISTS: dict[str, list[Record]] = {"": [{}]}


class _Readers:
    def __init__(self, rules: Mapping[int, Rule]) -> None:
        self._rules = rules
        self._reader = cache(lambda rule_id: FieldReader(rules[rule_id].fields))
        self._fields = [field for rule in rules.values() for field in rule.fields]

    def _read(self, pages: Pages) -> Iterator[tuple[dict[str, list[Record]], str]]:
        """Each page's lists and status. A page with no value has one empty record."""
        for markup, rule_id, url, status, _ in zip(*pages, strict=True):
            if status != OK or rule_id not in self._rules:
                yield _NO_LISTS, NO_RULE if status == OK else status
            else:
                lists = self._reader(rule_id).read(Document(markup, url))
                yield (lists, OK) if lists else (_NO_LISTS, NO_MATCH)


class FieldExtractor(_Readers):
    """Chosen fields: a row for each page, or for each of its records, with the page's own fields on each."""

    def __init__(self, rules: Mapping[int, Rule], names: Sequence[str]) -> None:
        super().__init__(rules)
        self._names = list(dict.fromkeys([*names, *(field.name for field in self._fields)]))
        self._plural = {field.name for field in self._fields if field.many}
        self._lists = {field.list for field in self._fields if field.records and field.list}
        self.has_records = bool(self._lists)

    def extract(self, pages: Pages) -> Extracted:
        rows: list[tuple[int, int | None, Record, str]] = []
        for page, (lists, status) in enumerate(self._read(pages)):
            # Records that no `list` names only say where to look: the first value is the page's.
            own: Record = {}
            for record in reversed(
                [each for name in lists if name not in self._lists for each in lists[name]]
            ):
                own |= record
            records = chain.from_iterable(lists[name] for name in lists if name in self._lists)
            numbered = [(page, number, own | each, status) for number, each in enumerate(records, 1)]
            rows += numbered or [(page, None, own, status)]
        columns: dict[str, list[Any]] = {RECORD: [row[1] for row in rows]} if self._lists else {}
        for name in self._names:
            columns[name] = [row[2].get(name, "") for row in rows]
            if name in self._plural:
                columns[name] = [
                    each if isinstance(each, list) else [each] * bool(each) for each in columns[name]
                ]
        return Extracted([row[0] for row in rows], columns | {"status": [row[3] for row in rows]})


def _as_text(value: str | list[str]) -> str:
    """Items have commas between them, and sentences only spaces."""
    if isinstance(value, str):
        return value
    return (" " if any(each.endswith((".", "!", "?", ":", "。")) for each in value[:-1]) else ", ").join(
        value
    )


def first_values(rules: Sequence[FieldRule], documents: Sequence[Document]) -> dict[str, dict[int, str]]:
    """By each field's `key`: its first value on each page that has one, by the page's place."""
    reader, values = FieldReader(rules), {rule.key: dict[int, str]() for rule in rules}
    keys = {(own, rule.name): rule.key for own, rule in zip(list_names(rules), rules, strict=True)}
    for place, lists in enumerate(map(reader.read, documents)):
        cells = [
            (keys[own, name], value)
            for own in lists
            for record in lists[own]
            for name, value in record.items()
        ]
        for key, value in dict(reversed(cells)).items():
            values[key][place] = _as_text(value)
    return values


class SlotExtractor(_Readers):
    """Automatic fields, a row for each value. A page with none has one row, whose status says why."""

    def extract(self, pages: Pages) -> Extracted:
        places: list[int] = []
        columns: dict[str, list[Any]] = {name: [] for name in ("field", "value", LIST, RECORD, "status")}
        fields, values, lists, numbers, statuses = columns.values()
        for page, (found, status) in enumerate(self._read(pages)):
            for name, records in found.items():
                for number, record in enumerate(records, 1):
                    fields += record or [""]
                    values += record.values() or [""]
                    numbers += [number if name else None] * (len(record) or 1)
                lists += [name] * (len(fields) - len(lists))
            statuses += [status] * (len(fields) - len(statuses))
            places += [page] * (len(fields) - len(places))
        if list in map(type, values):
            columns["value"] = [each if isinstance(each, str) else _as_text(each) for each in values]
        return Extracted(places, columns)


class WideExtractor(_Readers):
    """Automatic fields, a row for each page and for each of its records, and a column for each name."""

    def __init__(self, rules: Mapping[int, Rule]) -> None:
        super().__init__(rules)
        names = dict.fromkeys(
            field.name for field in sorted(self._fields, key=lambda each: bool(each.records))
        )
        self._columns = {
            name: f"field_{name}" if name in (*OWN_COLUMNS, LIST, RECORD) else name for name in names
        }

    def extract(self, pages: Pages) -> Extracted:
        rows = [
            (page, name, number if name else None, record, status)
            for page, (lists, status) in enumerate(self._read(pages))
            for name, records in lists.items()
            for number, record in enumerate(records, 1)
        ]
        cells = {name: [""] * len(rows) for name in self._columns}
        for place, row in enumerate(rows):
            for name, value in row[3].items():
                cells[name][place] = _as_text(value)
        columns: dict[str, list[Any]] = {LIST: [row[1] for row in rows], RECORD: [row[2] for row in rows]}
        columns |= {self._columns[name]: values for name, values in cells.items()}
        return Extracted([row[0] for row in rows], columns | {"status": [row[4] for row in rows]})
