"""Noticing a field that no record has, when the input is read in separate parts."""

from collections.abc import Collection, Iterable
from itertools import islice

from pagekin.engine.pages.batch import PageBatch
from pagekin.engine.pages.corpus import DERIVED_FIELDS
from pagekin.engine.readers.batching import Batch
from pagekin.engine.readers.records.reader import MOST_FIELDS_LISTED, list_fields
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options


def fields_found(batch: PageBatch, fields: Iterable[str], options: Options) -> list[str]:
    """Those that were asked for, and enough of the others for a message."""
    found = batch.fields_found if isinstance(batch, Batch) else {}
    return [*islice(found, MOST_FIELDS_LISTED), *(name for name in _asked(fields, options) if name in found)]


def require_fields(found: Collection[str], fields: Iterable[str], options: Options) -> None:
    for name in _asked(fields, options):
        if name not in found:
            raise UsageError(f"no record has a field {name!r}; the fields are {list_fields(found)}")


def _asked(fields: Iterable[str], options: Options) -> list[str]:
    names = *(name for name in fields if name not in DERIVED_FIELDS), options.url_field, options.id_field
    return [name for name in names if name is not None]
