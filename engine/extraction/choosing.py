"""The extractor for each kind of output."""

from collections.abc import Mapping, Sequence

from pagekin.engine.document.writing.writer import Style
from pagekin.engine.extraction.rules import Rule
from pagekin.engine.extraction.tables import FIELDS, TEXT, Extractor, type_of


def extractor_for(
    kind: str,
    rules: Mapping[int, Rule],
    style: Style,
    names: Sequence[str] | None = None,
    wide: bool = False,
    columns: Mapping[str, bool] | None = None,
) -> Extractor:
    """`names` puts the columns of fields in order. `columns` are those of a type from schema.org."""
    if kind == TEXT:
        from pagekin.engine.extraction.text.table import TextExtractor

        return TextExtractor(rules, style)
    if type_of(kind):
        from pagekin.engine.extraction.typed.table import TypedExtractor

        return TypedExtractor(kind, rules, columns)
    from pagekin.engine.extraction.fields.table import FieldExtractor, SlotExtractor, WideExtractor

    if kind == FIELDS:
        return FieldExtractor(rules, names or ())
    return WideExtractor(rules) if wide else SlotExtractor(rules)
