"""Reading a crawl twice, to choose pages and then to copy them, so that no markup is held."""

import os
import pickle
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from http.client import responses
from pathlib import Path
from typing import Any, NamedTuple

from pagekin.engine.encoding.run import OWN_FIELDS
from pagekin.engine.pages.batch import WHOLE_RECORD, PageBatch
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.readers.opening import open_path
from pagekin.engine.readers.pipeline import read_inputs
from pagekin.engine.readers.sources import STDIN, Source, expand_inputs, is_remote
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.inputs import is_store, listed
from pagekin.kernels.arrays import Bools

HTML_TYPE = "text/html; charset=utf-8"


class Page(NamedTuple):
    id: str
    url: str | None
    markup: bytes  # UTF-8.
    http_status: int | None
    record: Any  # As `WHOLE_RECORD` gives it.
    kept: dict[str, Any]  # The fields that the user named.
    roles: Sequence[tuple[str, str]]  # What the record's fields gave, such as ("markup", "body").

    def as_response(self) -> bytes:
        status = (
            self.http_status if self.http_status not in (None, 206) else 200
        )  # Only whole pages are kept.
        head = f"HTTP/1.1 {status} {responses.get(status or 200, '')}\r\nContent-Type: {HTML_TYPE}\r\n"
        return head.encode() + b"Content-Length: %d\r\n\r\n" % len(self.markup) + self.markup


def repeatable(inputs: Any, scratch: Path) -> Callable[[], Any]:
    """Gives the inputs afresh on each call. What can be read only once is first copied into `scratch`."""
    inputs = listed(inputs)
    if isinstance(inputs, Iterator):
        with (scratch / "values").open("wb") as file:
            for value in inputs:
                pickle.dump(bytes(value) if isinstance(value, memoryview) else value, file)
        return partial(_values_in, scratch / "values")
    if isinstance(inputs, list):
        for item in inputs:
            if is_store(item):
                raise UsageError(
                    f"{item} is a stored corpus, and filter copies whole records; "
                    "give the crawl that it was made from"
                )
        inputs = [_on_disk(item, scratch / str(place)) for place, item in enumerate(inputs)]
    return lambda: inputs


def _values_in(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)


def _on_disk(item: Any, copy: Path) -> Any:
    if not isinstance(item, str | os.PathLike) or is_remote(os.fsdecode(item)):
        return item
    if item != STDIN and (not os.path.exists(item) or os.path.isfile(item) or os.path.isdir(item)):
        return item
    (source,) = expand_inputs(item)
    assert isinstance(source, Source)
    with copy.open("wb") as sink, open_path(source.path) if item != STDIN else sys.stdin.buffer as pipe:
        shutil.copyfileobj(pipe, sink)
    return replace(source, path=str(copy), size=copy.stat().st_size)


def chosen_pages(inputs: Any, ids: list[str], chosen: Bools, options: Options) -> Iterator[list[Page]]:
    """The chosen rows of the first reading, whose `ids` show that the input is still the same."""
    kept = [name for name in options.keep if name not in OWN_FIELDS]
    fields, start = (WHOLE_RECORD, "host", *kept), 0
    options = options.replace(jobs=1)  # More threads would only pile up markup ahead of the one writer.
    for batch in read_inputs(inputs, options, lambda batch: batch, fields, require_fields=False, quiet=True):
        stop = start + len(batch.rows)
        if batch.rows.ids != ids[start:stop]:
            raise _changed()
        if rows := chosen[start:stop].nonzero()[0].tolist():
            yield _pages(batch, rows, kept)
        start = stop
    if start != len(ids):
        raise _changed()


def _pages(batch: PageBatch, chosen: list[int], kept: list[str]) -> list[Page]:
    rows, roles = batch.rows, list(batch.rows.fields_used)
    columns = {name: Corpus(rows, {}).field(name) for name in kept}
    return [
        Page(
            rows.ids[row],
            rows.urls[row],
            batch.markup(row),
            rows.http_statuses[row],
            rows.fields[WHOLE_RECORD][row],
            {name: column[row] for name, column in columns.items()},
            roles,
        )
        for row in chosen
    ]


def _changed() -> PagekinError:
    return PagekinError("the input changed while it was being filtered; nothing was written")
