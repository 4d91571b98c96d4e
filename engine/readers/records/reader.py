"""From records with named fields, in JSON, tables or memory, to rows."""

import ast
import binascii
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from pagekin.engine.pages.batch import WHOLE_RECORD
from pagekin.engine.readers.batching import DECODED, Batch, BatchBuilder, Body, Opened, Request, Task
from pagekin.engine.readers.decoding.charsets import encode_text
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.format_table import is_asset_type
from pagekin.engine.readers.payloads import unpack
from pagekin.engine.readers.records.fields import (
    Layout,
    Path,
    Paths,
    as_http_status,
    layout_of,
    name_of,
    paths_of,
    unwrapped,
    value_at,
)
from pagekin.engine.readers.records.responses import EXCHANGE, Content, read_exchange, shortfall
from pagekin.engine.readers.statuses import BAD_RECORD, NO_BODY, NO_MARKUP_FIELD
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options

MOST_FIELDS_LISTED = 40
# Before a page that can be used where it lies there is no status line, no request, and no `b'` of Python's.
NOT_WRAPPED = rb"""(?!\s*(?:HTTP/|https?://|[A-Z]{3,7} \S+ HTTP/)|b['"])"""
OPENS_WITH_TAG = re.compile(rb"(?:\xef\xbb\xbf)?\s*+<(?:[!?]|[a-zA-Z][\w:-]*+[\s/>])")
_HOLDS_DOCUMENT = re.compile(rb"(?i)<(?:!doctype\s+html|html|body)[\s>]")
_CRAWL_NAME = re.compile(r"\.(?:jsonl|ndjson|jl|parquet)(?:\.\w+)?$", re.IGNORECASE)
_BASE64 = re.compile(r"(?:data:[^,]*;base64,)?((?:[\w+/-]++(?:\r?\n)?)++)={0,2}\s*", re.ASCII)
_NULL, _ABSENT = (
    Content(Fault(NO_BODY, why)) for why in ("its markup is null", "it has no field for markup")
)
_NOT_URL_SAFE = str.maketrans("-_", "+/")


def from_base64(text: str, request: Request) -> bytes | Fault | None:
    """None unless the text is a page or a response in base64."""
    match = None if "<" in text else _BASE64.fullmatch(text)
    with suppress(binascii.Error):
        body = (
            unpack(binascii.a2b_base64(match[1].translate(_NOT_URL_SAFE) + "=="), request) if match else b""
        )
        if isinstance(body, Fault) or b"<" in body or EXCHANGE.match(body):
            return body
    return None


def stored_bytes(value: Any, request: Request) -> tuple[bytes | Fault, bool]:
    """What a field holds, out of any base64 or compression; and whether that was text."""
    if isinstance(value, list) and value and all(isinstance(part, str) for part in value):
        value = "".join(value)
    if isinstance(value, str) and value[:2] in ("b'", 'b"') and value[-1] == value[1]:
        with suppress(ValueError, SyntaxError):  # What `str` makes of bytes, on their way into CSV or JSON.
            value = ast.literal_eval(value)
    if isinstance(value, str):
        body = from_base64(value, request)
        return encode_text(value) if body is None else body, body is None
    if isinstance(value := unwrapped(value), bytes | bytearray | memoryview):
        return unpack(bytes(value), request), False
    return Fault(BAD_RECORD, f"its markup is {type(value).__name__}, not text"), False


def _as_text(value: Any) -> bytes | Fault:
    """A list is of paragraphs."""
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = "\n".join(value)
    if isinstance(value, str | bytes):
        return encode_text(value) if isinstance(value, str) else value
    return Fault(BAD_RECORD, f"it holds {type(value).__name__}, not text")


def _first(record: dict[Any, Any], paths: Paths) -> tuple[Any, Path]:
    """The first value that is there and not empty, and its path."""
    for path in paths:
        value = record[path[0]] if len(path) == 1 else value_at(record, path)
        if value is not None and (not isinstance(value, str | bytes | list) or value):
            return value, path
    return None, ()


def pick_fields(
    builder: BatchBuilder,
    fields: dict[str, Any],
    page_id: str,
    url: str,
    restore: Callable[[Any], Any] = lambda value: value,
) -> tuple[str, str, dict[str, Any]]:
    """For a format with fixed roles: the id and URL after the user's overrides, and the fields asked for."""
    options = builder.request.options
    overrides = None, options.url_field, options.id_field
    layout = layout_of(tuple((name,) for name in fields), overrides, builder.request.fields)
    builder.fields_found.update(layout.names)
    if options.id_field and layout.id:
        page_id = str(restore(_first(fields, layout.id)[0]) or "")
    if options.url_field and layout.url:
        url = str(restore(_first(fields, layout.url)[0]) or "")
    return page_id, url, {name: restore(fields[path[0]]) for name, path in layout.kept}


class RecordReader:
    """Adds records to a builder. A subclass may keep long values aside, with stand-ins in the records."""

    def __init__(self, builder: BatchBuilder, prefix: str | None) -> None:
        options = builder.request.options
        self.builder, self.prefix = builder, f"{prefix}:" if prefix else ""
        self.overrides = options.html_field, options.url_field, options.id_field
        self.holds_text = options.holds_text
        self.flat_layouts: dict[Path, Layout] = {}
        self.has_markup = False
        self.used: dict[tuple[str, Path], None] = {}  # Roles, with the fields that gave them a value.

    def layout(self, paths: Iterable[Path]) -> Layout:
        layout = layout_of(tuple(paths), self.overrides, self.builder.request.fields)
        self.builder.fields_found.update(layout.names)
        self.has_markup |= layout.known > 0
        # What HTTP said was about the page, and not about the text that was taken from it.
        return layout._replace(content_type=(), status=(), length=()) if self.holds_text else layout

    def restore(self, value: Any) -> Any:
        """The value that a stand-in stands for."""
        return value

    def span_of(self, value: Any) -> Content | None:
        """Where the builder's buffer holds a stand-in's markup, if it can be used as it is."""
        return None

    def add(self, record: Any, position: int, extent: Mapping[str, Any] | None = None) -> None:
        """`extent` holds fields that the format adds, such as `offset`; the record's own come first."""
        if not isinstance(record := unwrapped(record), dict):
            if isinstance(record, str | bytes):
                self.has_markup = self.has_markup or "<" in str(self.restore(record)[:1024])
                return self.builder.add(position, f"{self.prefix}{position}", None, self.restore(record))
            return self.fail(position, Fault(BAD_RECORD, "it is not an object with fields"), extent)
        if not {dict, list}.isdisjoint(map(type, record.values())):
            layout = self.layout(paths_of(record))
        elif (known := self.flat_layouts.get(keys := tuple(record))) is not None:
            layout = known
        else:
            layout = self.flat_layouts[keys] = self.layout((key,) for key in keys)
        self.add_as(layout, record, position, extent)

    def add_as(
        self, layout: Layout, record: Any, position: int | str, extent: Mapping[str, Any] | None = None
    ) -> None:
        status = self._status(record, layout.status) if layout.status else None
        media = self._text(_first(record, layout.content_type)[0]) or "" if layout.content_type else ""
        if media and is_asset_type(media):
            return self.builder.skip(status)
        body, content_type, own_status, own_url = self._markup(record, layout)
        if (layout.length or status == 206) and not own_status and not isinstance(body, Fault | None):
            paths = {b"content-length": layout.length, b"content-range": layout.range}

            def header(name: bytes) -> str:
                return self._text(_first(record, paths.get(name, ()))[0]) or ""

            body = shortfall(status, header, self._bytes(body), True) or body
        values = extent
        if layout.kept:
            values = {name: self.restore(value_at(record, path)) for name, path in layout.kept}
            values = {**extent, **values} if extent else values
        if layout.whole:
            whole = {name_of(path): self.restore(value_at(record, path)) for path in layout.whole}
            values = {**(values or {}), WHOLE_RECORD: whole}
        page_id = self._role("id", record, layout.id) or f"{self.prefix}{position}"
        url = self._role("URL", record, layout.url) or own_url
        self.builder.add(position, page_id, url, body, content_type or media, values, own_status or status)

    def fail(self, position: int, fault: Fault, extent: Mapping[str, Any] | None = None) -> None:
        self.builder.add(position, f"{self.prefix}{position}", None, fault, values=extent)

    def add_columns(
        self, layout: Layout, columns: dict[Path, list[Any]], positions: Iterable[int | str]
    ) -> Iterator[Batch]:
        """Reads a table that has a column for each of the layout's paths."""
        flat = layout.flattened()
        for position, values in zip(positions, zip(*columns.values(), strict=True), strict=True):
            self.add_as(flat, dict(zip(columns, values, strict=True)), position)
            if self.builder.full:
                yield from self.flush(layout)
        yield from self.flush(layout)

    def flush(self, layout: Layout | None = None) -> Iterator[Batch]:
        """`layout` is the table's, when all records have the same."""
        self.builder.lacks_markup = not (self.has_markup or (layout and layout.known))
        self.builder.fields_found.update(layout.names if layout else ())
        roles = {"markup": "text"} if self.holds_text else {}
        self.builder.rows.fields_used.update((roles.get(role, role), name_of(at)) for role, at in self.used)
        self.flat_layouts.clear()
        return self.builder.flush()

    def _role(self, role: str, record: Any, paths: Paths) -> str | None:
        if len(paths) == 1 == len(paths[0]) and type(value := record[paths[0][0]]) is str and value >= "\1":
            self.used[role, paths[0]] = None  # The usual case: short text, and so no stand-in.
            return value
        value, path = _first(record, paths)
        if path:
            self.used[role, path] = None
        return self._text(value[0] if role == "URL" and type(value) is list else value)

    def _status(self, record: Any, paths: Paths) -> int | None:
        for path in paths:
            if status := as_http_status(value_at(record, path)):
                self.used["HTTP status", path] = None
                return status
        return None

    def _text(self, value: Any) -> str | None:
        value = unwrapped(self.restore(value))
        if value is None or isinstance(value, str):
            return value or None
        if isinstance(value, bytes):
            return value.decode(errors="backslashreplace")
        # A column of whole numbers turns to floats as soon as one is missing.
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    def _bytes(self, body: Body | None) -> bytes | memoryview:
        if isinstance(body, Fault | None):
            return b""
        if isinstance(body, tuple):
            return self.builder.buffer.data[body[0] : body[1]]
        return encode_text(body) if isinstance(body, str) else body

    def _markup(self, record: Any, layout: Layout) -> Content:
        """From the first field that holds markup: a `body` may be plain text, beside an HTML `content`."""
        best = _NULL if layout.known else _ABSENT
        best_path: Path = ()
        best_rank = 0
        for number, path in enumerate(layout.html):
            if (value := value_at(record, path)) is None:
                continue
            content = self.span_of(value) or self._content(self.restore(value))
            if not content.status and len(layout.html) == layout.known == 1:
                is_markup = True
            else:
                head = self._bytes(content.body)[:2048]
                is_whole = bool(content.status or _HOLDS_DOCUMENT.search(head))
                is_markup = is_whole or bool(OPENS_WITH_TAG.match(head))
                self.has_markup |= is_whole
            if is_markup:
                self.used["markup", path] = None
                return content
            if number < layout.known and (rank := 1 + (content.body != b"")) > best_rank:
                best, best_path, best_rank = content, path, rank
        if best_path:
            self.used["markup", best_path] = None
        return best

    def _content(self, value: Any) -> Content:
        request = self.builder.request
        if self.holds_text:
            return Content(_as_text(value), DECODED)
        body, is_text = stored_bytes(value, request)
        if isinstance(body, bytes) and EXCHANGE.match(body):
            return read_exchange(body, request, is_text)
        return Content(body, DECODED if is_text else "")


def list_fields(names: Iterable[str]) -> str:
    names = [name[:60] for name in names]
    more = f" and {len(names) - MOST_FIELDS_LISTED:,} more" if len(names) > MOST_FIELDS_LISTED else ""
    return ", ".join(names[:MOST_FIELDS_LISTED]) + more


def no_markup(name: str, options: Options, found: Iterable[str]) -> UsageError:
    chosen, flag = options.html_field, "--text-field" if options.holds_text else "--html-field"
    lack = f"no field {chosen!r}" if chosen else "no field that is known to hold markup"
    return UsageError(f"{name} has {lack}; its fields are {list_fields(found)}. Name one with {flag}")


def without_markup(file: Opened, found: Iterable[str]) -> Task:
    """An error for a file that the user named; in a folder, such a file is one of the assets."""
    error = no_markup(file.name, file.request.options, found)
    if file.named:
        raise error
    return file.skipping(NO_MARKUP_FIELD, f"skipped: {error}" if _CRAWL_NAME.search(file.name) else None)


def requiring_markup(file: Opened, tasks: Iterator[Task]) -> Iterator[Task]:
    """Holds a file's rows back until one record has a field for markup, which is nearly always at once."""
    held = []
    for task in tasks:
        batches = iter(task())
        for batch in batches:
            held.append(batch)
            if not batch.lacks_markup:
                yield partial(_chain, held, batches)
                del held, batch
                yield from tasks
                return
    found = {name: None for batch in held for name in batch.fields_found if name != "file"}
    is_damaged = any(batch.details for batch in held)
    if not found and (file.named or (is_damaged and _CRAWL_NAME.search(file.name))):
        yield partial(_chain, held, ())
    else:
        yield without_markup(file, found)


def _chain(*parts: Iterable[Any]) -> Iterator[Any]:
    for part in parts:
        yield from part
