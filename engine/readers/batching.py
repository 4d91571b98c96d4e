"""What the formats share: the open file that they are given, and the builder of their batches."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, TypeAlias
from urllib.parse import unquote

import numpy as np

from pagekin.engine.pages.batch import OK, PageBatch, Rows
from pagekin.engine.readers.buffers import BufferPool
from pagekin.engine.readers.decoding.charsets import allows_utf8, encode_text, to_utf8
from pagekin.engine.readers.decoding.streams import Contents, Fault, Stream, no_contents
from pagekin.engine.readers.origins import Origin
from pagekin.engine.readers.statuses import NOT_HTML, NOT_MODIFIED, REDIRECT, TOO_LARGE
from pagekin.engine.settings.options import Options, format_size
from pagekin.kernels.arrays import Bytes, Int64s

BATCH_BYTES = 8 << 20  # The Python around a batch holds the GIL for about a millisecond, whatever its size.
BATCH_PAGES = 4096
DECODED = "decoded"  # In place of a content type: the page is UTF-8 already, whatever it declares.
HEAD_BYTES = 8192
_PARTITION = re.compile(r"(?:^|/)(\w+)=([^/]*)(?=/)")

Body: TypeAlias = str | bytes | tuple[int, int] | Fault  # A tuple is a span of the builder's buffer.
# From a page's position and span, where a plain file has it, if it is there as it is in the buffer.
Locator: TypeAlias = Callable[[Any, int, int], Origin | None]


@dataclass
class Batch(PageBatch):
    """A batch with what the pipeline needs for its messages."""

    unit: str = ""  # What the positions count.
    details: dict[int, str] = field(default_factory=dict)  # By page, on its status.
    fields_found: dict[str, None] = field(default_factory=dict)  # An ordered set of the records' fields.
    notes: list[str] = field(default_factory=list)  # Warnings that belong to no row.
    lacks_markup: bool = False  # None of its records has a field for markup.
    workspace: BufferPool | None = None  # For an encoder's working memory.
    locate: Locator | None = None

    def origin(self, page: int) -> Origin | None:
        start, end = self.starts.item(page), self.ends.item(page)
        return self.locate(self.positions[page], start, end) if self.locate and start < end else None

    def place(self, page: int) -> str:
        position = f"{self.unit} {self.positions[page]}" if self.unit else str(self.positions[page])
        return ", ".join(part for part in (self.source, position) if part)


Task: TypeAlias = Callable[[], Iterable[Batch]]


@dataclass(frozen=True)
class Request:
    """What one run asks of every reader."""

    options: Options
    fields: tuple[str, ...] = ()
    # For a WARC revisit: the URL and markup of the page that has one of these keys.
    find_original: Callable[[Sequence[str]], tuple[str | None, bytes] | Fault | None] = field(
        default=lambda keys: None
    )
    zstd_contexts: list[Any] = field(default_factory=list)
    buffers: BufferPool = field(default_factory=lambda: BufferPool(2 * BATCH_BYTES))
    # For those of which only the start is ever touched, and which therefore cost little.
    scraps: BufferPool = field(default_factory=lambda: BufferPool(2 * BATCH_BYTES))
    workspace: BufferPool = field(default_factory=lambda: BufferPool(2 * BATCH_BYTES))

    def too_large(self, what: str = "the page") -> Fault:
        limit = format_size(self.options.max_page_size)
        return Fault(TOO_LARGE, f"{what} is over the limit of {limit} a page; --max-page-size raises it")

    def whole(self, stream: Stream) -> bytes | Fault:
        """All of a file that holds one record."""
        content = stream.read(self.record_limit + 1)
        return stream.fault or (content if len(content) <= self.record_limit else self.too_large("the file"))

    @property
    def wants_fields(self) -> bool:
        return bool(self.fields or self.options.id_field or self.options.url_field)

    @property
    def held_limit(self) -> int:
        """Bytes of a file that may be in memory at once, where its format leaves no choice."""
        return max(64 << 20, 8 * self.options.max_page_size)

    @property
    def record_limit(self) -> int:
        """Bytes that a record may take as text, with its escapes and its other fields."""
        return 3 * self.options.max_page_size + (1 << 20)


@dataclass(frozen=True)
class Opened:
    """A file, or a member of an archive, with any compression undone."""

    request: Request
    stream: Stream
    name: str  # For messages and the `file` field.
    prefix: str  # For ids.
    named: bool  # As `Source.named`.
    depth: int = 0  # Archives and compressions around it.
    # Opens its bytes as they are stored, seekable, for reading by ranges. None for a pipe or a packed member.
    reopen: Callable[[], Any] | None = None
    codec: str | None = None  # The compression between those bytes and `stream`.
    root: int = 0  # As `Source.root`.
    beside: Contents = no_contents  # The other files in its folder.
    path: str | None = None  # Of the local file that it is, or that it was unpacked from.

    def seekable(self) -> Callable[[], Any] | Fault:
        """A way to open it afresh. One that comes through a pipe or a decompressor is held in memory."""
        if self.reopen and not self.codec:
            return self.reopen
        held, limit = io.BytesIO(), self.request.held_limit
        while held.tell() <= limit and held.write(self.stream.read(1 << 20)):
            pass
        if held.tell() > limit:
            detail = f"when piped or packed it must be held in memory, and it is over {format_size(limit)}"
            return Fault(TOO_LARGE, f"{detail}; give it as a file of its own")
        return self.stream.fault or partial(io.BytesIO, held.getvalue())

    def builder(self, unit: str = "", buffer: Bytes | None = None) -> "BatchBuilder":
        return BatchBuilder(self.request, self.name, unit, buffer)

    def failure(self, fault: Fault, unit: str = "", position: int | None = None) -> Task:
        """A task for the one row that stands for what could not be read."""
        builder = self.builder(unit)
        if position is None:
            builder.add("", self.prefix, None, fault)
        else:
            builder.add(position, f"{self.prefix}:{position}", None, fault)
        builder.lacks_markup = True
        return builder.flush

    def skipping(self, reason: str, note: str | None = None) -> Task:
        builder = self.builder()
        builder.rows.skipped[reason] += 1
        builder.notes += [note] if note else []
        return builder.flush


class BatchBuilder:
    """Gathers pages. Those in `buffer` stay where they are, unless their charset must change."""

    def __init__(self, request: Request, source: str, unit: str = "", buffer: Bytes | None = None) -> None:
        self.request, self.source, self.unit = request, source, unit
        self.buffer = np.empty(0, np.uint8) if buffer is None else buffer
        self.limit = request.options.max_page_size
        self.locate: Locator | None = None
        self.constants: dict[str, Any] = {"file": source or None}  # Fields that every row of the file has.
        if request.fields and "=" in source:
            self.constants |= _partitions(source)
        self._reset()

    def _reset(self) -> None:
        self.rows = Rows(fields={name: [] for name in self.request.fields})
        self.positions: list[Any] = []
        self.spans: list[tuple[int, int]] = []
        self.content_types: list[str] = []
        self.extra: list[bytes] = []
        self.size = len(self.buffer)
        self.details: dict[int, str] = {}
        self.fields_found: dict[str, None] = dict.fromkeys(self.constants)
        self.notes: list[str] = []
        self.lacks_markup = False

    @property
    def full(self) -> bool:
        return self.size - len(self.buffer) >= BATCH_BYTES or len(self.spans) >= BATCH_PAGES

    def skip(self, http_status: int | None) -> None:
        """Counts a response that gets no row, in any format: a redirect, a 304, or what is not a page."""
        is_redirect = http_status and http_status // 100 == 3
        self.rows.skipped[NOT_MODIFIED if http_status == 304 else REDIRECT if is_redirect else NOT_HTML] += 1

    def add(
        self,
        position: int | str,
        page_id: str,
        url: str | None,
        body: Body | None,
        content_type: str = "",
        values: Mapping[str, Any] | None = None,
        http_status: int | None = None,
    ) -> None:
        """`content_type` is what the transport declares for bytes, or DECODED. `values` are its fields."""
        if body is None or (http_status and http_status // 100 == 3):
            return self.skip(http_status)
        rows, status, span = self.rows, OK, (0, 0)
        if isinstance(body, str):
            body, content_type = encode_text(body), DECODED
        if isinstance(body, bytes):
            body = self._append(body) if len(body) <= self.limit else self.request.too_large()
        if not isinstance(body, Fault) and body[1] - body[0] > self.limit:
            body = self.request.too_large()
        if isinstance(body, Fault):
            status, self.details[len(self.spans)] = body
        else:
            span = body
        self.positions.append(position)
        self.spans.append(span)
        self.content_types.append(content_type)
        rows.ids.append(page_id)
        rows.urls.append(url)
        rows.statuses.append(status)
        rows.http_statuses.append(http_status)
        for name, column in rows.fields.items():
            if values is not None and name in values:
                self.fields_found[name] = None
                column.append(values[name])
            elif name == "http_status" and http_status:
                self.fields_found[name] = None
                column.append(http_status)
            else:
                column.append(self.constants.get(name))

    def add_all(
        self,
        positions: Sequence[int] | Sequence[str],
        ids: list[str],
        urls: list[str | None],
        spans: list[tuple[int, int]],
        content_types: list[str],
        columns: Mapping[str, list[Any]],
        http_statuses: list[int | None] | None = None,
    ) -> None:
        """`add` for many pages that lie in the buffer and are within the limit, with little of the GIL."""
        self.positions += positions
        self.spans += spans
        self.content_types += content_types
        self.rows.ids += ids
        self.rows.urls += urls
        self.rows.statuses += [OK] * len(ids)
        self.rows.http_statuses += http_statuses or [None] * len(ids)
        self.fields_found.update(dict.fromkeys(columns))
        for name, column in self.rows.fields.items():
            column += columns.get(name) or [self.constants.get(name)] * len(ids)

    def absorb(self, batch: Batch) -> None:
        """Copies in a finished batch."""
        rows = batch.rows
        for page, status in enumerate(rows.statuses):
            body = batch.markup(page) if status == OK else Fault(status, batch.details[page])
            values = {
                name: column[page] for name, column in rows.fields.items() if name in batch.fields_found
            }
            self.add(
                batch.place(page),
                rows.ids[page],
                rows.urls[page],
                body,
                DECODED,
                values,
                rows.http_statuses[page],
            )
        self.rows.skipped += rows.skipped
        self.rows.fields_used += rows.fields_used
        self.notes += batch.notes
        self.fields_found.update(batch.fields_found)

    def _append(self, markup: bytes) -> tuple[int, int]:
        self.extra.append(markup)
        self.size += len(markup)
        return self.size - len(markup), self.size

    def flush(self) -> Iterator[Batch]:
        """The batch so far, if there is anything to say."""
        if not (self.spans or self.rows.skipped or self.notes):
            return
        starts, ends = np.fromiter(chain.from_iterable(self.spans), np.int64).reshape(-1, 2).T.copy()
        data = self._transcode(self._joined(), starts, ends)
        batch = Batch(self.rows, data, starts, ends, self.source, self.positions, self.unit, self.details)
        batch.fields_found, batch.notes, batch.lacks_markup = self.fields_found, self.notes, self.lacks_markup
        batch.workspace, batch.locate = self.request.workspace, self.locate
        self._reset()
        yield batch

    def _joined(self) -> Bytes:
        if not self.extra:
            return read_only(self.buffer)
        if not len(self.buffer):
            return np.frombuffer(b"".join(self.extra), np.uint8)
        return read_only(np.concatenate([self.buffer, *(np.frombuffer(x, np.uint8) for x in self.extra)]))

    def _transcode(self, data: Bytes, starts: Int64s, ends: Int64s) -> Bytes:
        from pagekin.kernels.cpu.utf8 import ASCII, MARKED_UTF8, UTF8, classify_text

        kinds = np.empty(len(starts), np.uint8)
        classify_text(data, starts, ends, kinds)
        starts[kinds == MARKED_UTF8] += 3
        changed, size = [data], len(data)
        doubtful = (kinds != ASCII) & (kinds != MARKED_UTF8)
        if all(map(allows_utf8, set(self.content_types))):
            doubtful &= kinds != UTF8
        for page in np.flatnonzero(doubtful).tolist():
            declared = self.content_types[page]
            if kinds[page] == UTF8 and allows_utf8(declared):
                continue
            start, end = self.spans[page]
            raw = data[start:end].tobytes()
            # Text with bytes that are not UTF-8 was never decoded after all.
            markup = raw if declared == DECODED and raw.isascii() else to_utf8(raw, declared)
            starts[page], ends[page] = size, size + len(markup)
            changed.append(np.frombuffer(markup, np.uint8))
            size += len(markup)
        return data if len(changed) == 1 else read_only(np.concatenate(changed))


def _partitions(path: str) -> dict[str, Any]:
    """The fields that a dataset keeps in its folders' names, as in `site=shop/`."""
    values: dict[str, Any] = {}
    for name, text in _PARTITION.findall(path):
        is_number = re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text)
        values[name] = (
            None if text == "__HIVE_DEFAULT_PARTITION__" else int(text) if is_number else unquote(text)
        )
    return values


def read_only(data: Bytes) -> Bytes:
    view = data.view()
    view.flags.writeable = False
    return view
