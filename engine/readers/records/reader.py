"""Records with named fields, from JSON, tables or memory: which field is what, and what it holds."""

import binascii
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

from pagekin.engine.readers.batching import DECODED, Batch, BatchBuilder, Body, Opened, Task
from pagekin.engine.readers.decoding.payloads import unpack
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.formats.table import is_asset_type
from pagekin.engine.readers.statuses import BAD_RECORD, NO_BODY, NO_MARKUP_FIELD, NOT_HTML
from pagekin.engine.settings.errors import UsageError

Path: TypeAlias = tuple[Any, ...]  # The keys that lead to a field.

# In order of preference. Letter case, spaces, hyphens and underscores do not count.
HTML_NAMES = (
    *("html", "raw_html", "html_content", "html_zlib", "page_source", "markup", "response.body", "body"),
    *(
        "response_body",
        "http_response_body",
        "browser_html",
        "raw_content",
        "response.content.text",
        "content",
    ),
)
URL_NAMES = (
    *("url", "request.endpoint", "request.url", "response.url", "page_url", "final_url", "uri", "target_uri"),
    *("warc_target_uri", "address", "link"),
)
ID_NAMES = ("id", "record_id", "page_id", "doc_id", "warc_record_id", "_id")
TYPE_NAMES = ("content_type", "response.headers.content_type", "headers.content_type", "mime_type", "mime")
MOST_FIELDS_LISTED = 40
_DEEPEST_FIELD = 4
_TEXT = (str, bytes)
_CRAWL_NAME = re.compile(r"\.(?:jsonl|ndjson|jl|parquet)(?:\.\w+)?$", re.IGNORECASE)
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]++(?:\r?\n)?)++={0,2}\s*")


class Layout(NamedTuple):
    """Where records of one shape keep what. A role's fields are in order of preference."""

    html: tuple[Path, ...]
    url: tuple[Path, ...]
    id: tuple[Path, ...]
    content_type: tuple[Path, ...]
    kept: tuple[tuple[str, Path], ...]
    names: dict[str, None]

    @property
    def paths(self) -> list[Path]:
        kept = (path for _, path in self.kept)
        return list(dict.fromkeys((*self.html, *self.url, *self.id, *self.content_type, *kept)))


def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


@lru_cache(maxsize=1024)
def layout_of(paths: tuple[Path, ...], overrides: tuple[str | None, ...], kept: tuple[str, ...]) -> Layout:
    """`overrides` are the user's names for the markup, the URL and the id."""
    exact: dict[str, Path] = {}
    loose: dict[str, Path] = {}
    for path in paths:
        name = ".".join(map(str, path))
        exact.setdefault(name, path)
        loose.setdefault(plain_name(name), path)

    def find(names: Iterable[str]) -> tuple[Path, ...]:
        found = (exact.get(name) or loose.get(plain_name(name)) for name in names)
        return tuple(dict.fromkeys(path for path in found if path))

    roles = zip((*overrides, None), (HTML_NAMES, URL_NAMES, ID_NAMES, TYPE_NAMES), strict=True)
    html, url, page_id, content_type = (find([chosen] if chosen else usual) for chosen, usual in roles)
    kept_paths = tuple((name, path) for name in kept for path in find([name]))
    chosen_names = [name for name in overrides if name and find([name])]
    return Layout(html, url, page_id, content_type, kept_paths, dict.fromkeys([*exact, *chosen_names]))


def paths_of(record: Mapping[Any, Any], above: Path = ()) -> list[Path]:
    paths = []
    for key, value in record.items():
        paths.append((*above, key))
        if isinstance(value, dict) and len(above) < _DEEPEST_FIELD:
            paths += paths_of(value, (*above, key))
    return paths


def value_at(record: Any, path: Path) -> Any:
    for key in path:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def _first(record: dict[Any, Any], paths: tuple[Path, ...]) -> Any:
    """The first value that is there and not empty; failing that, an empty text if there is one."""
    found = None
    for path in paths:
        value = record[path[0]] if len(path) == 1 else value_at(record, path)
        if isinstance(value, _TEXT):
            if value:
                return value
            found = value
        elif value is not None:
            return value
    return found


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
        page_id = str(restore(_first(fields, layout.id)) or "")
    if options.url_field and layout.url:
        url = str(restore(_first(fields, layout.url)) or "")
    return page_id, url, {name: restore(fields[path[0]]) for name, path in layout.kept}


class RecordReader:
    """Adds records to a builder. A subclass may keep long values aside, with stand-ins in the records."""

    def __init__(self, builder: BatchBuilder, prefix: str | None) -> None:
        options = builder.request.options
        self.builder, self.prefix = builder, f"{prefix}:" if prefix else ""
        self.overrides = options.html_field, options.url_field, options.id_field
        self.flat_layouts: dict[Path, Layout] = {}
        self.has_markup = False

    def layout(self, paths: Iterable[Path]) -> Layout:
        layout = layout_of(tuple(paths), self.overrides, self.builder.request.fields)
        self.builder.fields_found.update(layout.names)
        self.has_markup |= bool(layout.html)
        return layout

    def restore(self, value: Any) -> Any:
        """The value that a stand-in stands for."""
        return value

    def span_of(self, value: Any) -> tuple[Body, str | None] | None:
        """Where the builder's buffer holds a stand-in's markup, and its codec, if it can be used as it is."""
        return None

    def add(self, record: Any, position: int, extent: Mapping[str, Any] | None = None) -> None:
        """`extent` holds fields that the format adds, such as `offset`; the record's own come first."""
        if not isinstance(record, dict):
            if isinstance(record, str | bytes):
                self.has_markup = self.has_markup or "<" in str(self.restore(record)[:1024])
                return self.builder.add(position, f"{self.prefix}{position}", None, self.restore(record))
            return self.fail(position, Fault(BAD_RECORD, "it is not an object with fields"), extent)
        if dict in map(type, record.values()):
            layout = self.layout(paths_of(record))
        elif (known := self.flat_layouts.get(keys := tuple(record))) is not None:
            layout = known
        else:
            layout = self.flat_layouts[keys] = self.layout((key,) for key in keys)
        self.add_as(layout, record, position, extent)

    def add_as(
        self, layout: Layout, record: Any, position: int | str, extent: Mapping[str, Any] | None = None
    ) -> None:
        content_type = _first(record, layout.content_type) if layout.content_type else None
        content_type = content_type if isinstance(content_type, str) else ""
        if content_type and is_asset_type(content_type):
            self.builder.rows.skipped[NOT_HTML] += 1
            return
        value = _first(record, layout.html)
        body, codec = self.span_of(value) or self._body(self.restore(value), layout)
        if codec is None and content_type:
            codec = content_type
        values = extent
        if layout.kept:
            values = {name: self.restore(_first(record, (path,))) for name, path in layout.kept}
            values = {**extent, **values} if extent else values
        page_id = self._text(_first(record, layout.id)) or f"{self.prefix}{position}"
        self.builder.add(position, page_id, self._text(_first(record, layout.url)), body, codec, values)

    def fail(self, position: int, fault: Fault, extent: Mapping[str, Any] | None = None) -> None:
        self.builder.add(position, f"{self.prefix}{position}", None, fault, values=extent)

    def add_columns(
        self, layout: Layout, columns: dict[Path, list[Any]], positions: Iterable[int | str]
    ) -> Iterator[Batch]:
        """Reads a table that has a column for each of the layout's paths."""
        html, url, page_id, content_type = (tuple((path,) for path in role) for role in layout[:4])
        kept = tuple((name, (path,)) for name, path in layout.kept)
        flat = Layout(html, url, page_id, content_type, kept, layout.names)
        for position, values in zip(positions, zip(*columns.values(), strict=True), strict=True):
            self.add_as(flat, dict(zip(columns, values, strict=True)), position)
            if self.builder.full:
                yield from self.flush(layout)
        yield from self.flush(layout)

    def flush(self, layout: Layout | None = None) -> Iterator[Batch]:
        """`layout` is the table's, when all records have the same."""
        self.builder.lacks_markup = not (self.has_markup or layout)
        self.builder.fields_found.update(layout.names if layout else ())
        self.flat_layouts.clear()
        return self.builder.flush()

    def _text(self, value: Any) -> str | None:
        value = self.restore(value)
        if value is None or isinstance(value, str):
            return value or None
        if isinstance(value, bytes):
            return value.decode(errors="backslashreplace")
        # A column of whole numbers turns to floats as soon as one is missing.
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    def _body(self, value: Any, layout: Layout) -> tuple[Body, str | None]:
        request = self.builder.request
        if isinstance(value, list) and value and all(isinstance(part, str) for part in value):
            value = "".join(value)  # Scrapy's item loaders wrap every value in a list.
        if isinstance(value, str):
            if "<" not in value and _BASE64.fullmatch(value):
                try:
                    body = unpack(binascii.a2b_base64(value), request)
                except binascii.Error:
                    return value, DECODED
                if isinstance(body, Fault) or b"<" in body:
                    return body, None
            return value, DECODED
        if isinstance(value, bytes | bytearray | memoryview):
            return unpack(bytes(value), request), None
        if value is None:
            return Fault(NO_BODY, "its markup is null" if layout.html else "it has no field for markup"), None
        return Fault(BAD_RECORD, f"its markup is {type(value).__name__}, not text"), None


def list_fields(names: Iterable[str]) -> str:
    names = [name[:60] for name in names]
    more = f" and {len(names) - MOST_FIELDS_LISTED:,} more" if len(names) > MOST_FIELDS_LISTED else ""
    return ", ".join(names[:MOST_FIELDS_LISTED]) + more


def no_markup(name: str, chosen: str | None, found: Iterable[str]) -> UsageError:
    lack = f"no field {chosen!r}" if chosen else "no field that is known to hold markup"
    return UsageError(f"{name} has {lack}; its fields are {list_fields(found)}. Name one with --html-field")


def without_markup(file: Opened, found: Iterable[str]) -> Task:
    """An error for a file that the user named; in a folder, such a file is one of the assets."""
    error = no_markup(file.name, file.request.options.html_field, found)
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
