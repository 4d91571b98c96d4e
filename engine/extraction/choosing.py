"""The extractor for each kind of output."""

from collections.abc import Mapping, Sequence

from pagekin.engine.extraction.rules import Rule
from pagekin.engine.extraction.tables import FIELDS, TEXT, Extractor
from pagekin.engine.extraction.text.library import Library


def extractor_for(
    kind: str,
    rules: Mapping[int, Rule],
    form: str,
    library: Library | None = None,
    names: Sequence[str] | None = None,
    wide: bool = False,
) -> Extractor:
    """`names` puts the columns of fields in order."""
    if kind == TEXT:
        from pagekin.engine.extraction.text.table import TextExtractor

        return TextExtractor(rules, form, library)
    from pagekin.engine.extraction.fields.table import FieldExtractor, SlotExtractor, WideExtractor

    if kind == FIELDS:
        return FieldExtractor(rules, names or ())
    return WideExtractor(rules) if wide else SlotExtractor(rules)
