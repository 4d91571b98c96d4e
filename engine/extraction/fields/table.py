"""The columns of fields: one for each field, or a row for each value."""

from collections.abc import Iterator, Mapping, Sequence

from pagekin.engine.extraction.fields.document import Document
from pagekin.engine.extraction.rules import FieldRule, Rule
from pagekin.engine.extraction.tables import NO_MATCH, NO_RULE, Extracted, Pages
from pagekin.engine.pages.batch import OK

FEW_SELECTORS = 8  # Up to so many, searching a page for each is quicker than indexing it.


def values_of(document: Document, rules: Sequence[FieldRule]) -> Iterator[tuple[str, str, int | None]]:
    """Each field that has a value, with its record's number. Those count from 1 through the page."""
    indexed, count = len(rules) > FEW_SELECTORS, 0
    lists = {rule.records: None for rule in rules}
    for records in sorted(lists, key=bool):
        own = [rule for rule in rules if rule.records == records]
        for record in document.elements(records, indexed) if records else [None]:
            values: dict[str, str] = {}
            for rule in own:
                if rule.name not in values and (value := document.value(rule, record, indexed)):
                    values[rule.name] = value
            count += bool(records and values)
            yield from ((name, value, count if records else None) for name, value in values.items())


class FieldExtractor:
    def __init__(self, rules: Mapping[int, Rule], names: Sequence[str]) -> None:
        self._rules = rules
        self._names = list(
            dict.fromkeys([*names, *(field.name for rule in rules.values() for field in rule.fields)])
        )

    def extract(self, pages: Pages) -> Extracted:
        columns: dict[str, list[str]] = {name: [""] * len(pages.markup) for name in self._names}
        statuses = list(pages.statuses)
        for page, (markup, cluster) in enumerate(zip(pages.markup, pages.clusters, strict=True)):
            if statuses[page] == OK:
                rule = self._rules.get(cluster)
                statuses[page] = NO_MATCH if rule else NO_RULE
                for name, value, _ in values_of(Document(markup), rule.fields) if rule else ():
                    columns[name][page], statuses[page] = columns[name][page] or value, OK
        return Extracted(list(range(len(statuses))), {**columns, "status": statuses})


class SlotExtractor:
    def __init__(self, rules: Mapping[int, Rule]) -> None:
        self._rules = rules

    def extract(self, pages: Pages) -> Extracted:
        """A page with no value has one row, with no field, whose status says why."""
        rows: list[tuple[int, str, str, int | None, str]] = []
        for page, (markup, cluster, _, status) in enumerate(zip(*pages, strict=True)):
            rule = self._rules.get(cluster)
            values = list(values_of(Document(markup), rule.fields)) if rule and status == OK else []
            lack = status if status != OK else NO_MATCH if rule else NO_RULE
            rows += [(page, *found, OK) for found in values] or [(page, "", "", None, lack)]
        names = ("field", "value", "record", "status")
        columns = {name: [row[place] for row in rows] for place, name in enumerate(names, 1)}
        return Extracted([row[0] for row in rows], columns)
