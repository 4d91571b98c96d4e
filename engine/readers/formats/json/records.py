"""Runs of JSON lines, parsed with their long strings lifted out."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from operator import itemgetter
from typing import Any

import numpy as np
import orjson

from pagekin.engine.readers.batching import DECODED, Batch, Opened
from pagekin.engine.readers.decoding.charsets import decode_text
from pagekin.engine.readers.decoding.streams import Fault
from pagekin.engine.readers.origins import Origin
from pagekin.engine.readers.records.fields import Paths, as_http_status
from pagekin.engine.readers.records.reader import NOT_WRAPPED, OPENS_WITH_TAG, RecordReader
from pagekin.engine.readers.records.responses import Content
from pagekin.engine.readers.statuses import BAD_RECORD, TRUNCATED
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.cpu.json_strings import LONG, lift_strings

_MARKUP_SOON = re.compile(NOT_WRAPPED + rb"[^<]{0,255}<")
_FIRST_KEY = re.compile(rb'\{"[^"]+":')
_DIGITS_ALIKE = bytes.maketrans(b"123456789,[", b"000000000::")
_WIDE_INTEGER = b":" + b"0" * 19  # orjson would make it a float.


class LineReader(RecordReader):
    """Reads records whose long strings lie in a buffer, as `lift_strings` leaves them."""

    unit = "line"

    @classmethod
    def read(
        cls, file: Opened, data: Bytes, newlines: int, line: int, offset: int, fault: Fault | None
    ) -> Iterator[Batch]:
        """Reads lines that start at `line` and `offset`. `fault` is why the file ended early after them."""
        reader = cls(file, data, newlines)
        builder, starts = reader.builder, reader.line_starts
        if file.path and file.reopen and not file.codec:
            lines = {line + at: offset + start for at, start in enumerate(starts)}
            builder.locate = partial(_origin, file.path, lines, set(pairwise(reader.spans)))
        wants_extent = "offset" in file.request.fields or "length" in file.request.fields
        added = 0 if wants_extent else reader.add_alike(line)
        for index in range(added, len(starts) - 1):
            record, extent = reader.parse(index), None
            if wants_extent:
                extent = {"offset": offset + starts[index], "length": starts[index + 1] - starts[index]}
            if type(record) is Fault and reader.add_joined(index, line + index):
                continue
            if type(record) is Fault:
                if index == newlines and (fault or _is_cut_off(data[starts[index] :].tobytes(), record)):
                    record, fault = fault or Fault(TRUNCATED, "the file ends within this line"), None
                reader.fail(line + index, record, extent)
            elif record is not ...:
                reader.add(record, line + index, extent)
            if builder.full:
                yield from reader.flush()
        if fault:
            reader.fail(line + len(starts) - 1, fault)
        yield from reader.flush()

    def __init__(self, file: Opened, data: Bytes, newlines: int) -> None:
        text, rest = file.request.buffers.take(len(data)), file.request.scraps.take(len(data))
        spans, lines = np.empty(len(data) // LONG + 1, np.int64), np.empty((newlines + 2, 2), np.int64)
        count, lifted = lift_strings(data, text, rest, spans, lines)
        super().__init__(file.builder(self.unit, text[: spans[lifted]]), file.prefix)
        self.file = file
        self.data, self.text, self.rest = data.data, text.data, rest[: lines[count, 1]].tobytes()
        self.spans: list[int] = spans[: lifted + 1].tolist()
        self.line_starts, self.rest_starts = lines[: count + 1].T.tolist()
        self.wide_integers = _WIDE_INTEGER in self.rest.translate(_DIGITS_ALIKE, b" \t\r-")
        self.lifted = True  # Whether the record at hand has stand-ins.

    def add_alike(self, first: int) -> int:
        """Adds every line at once, column by column, if all are flat records of one shape with a lifted page.

        That is the usual batch, and this holds the GIL for a fraction of the time. Returns the lines added.
        """
        if len(self.line_starts) <= 2:  # One line may be huge, and would be parsed twice.
            return 0
        lines = self.rest.removesuffix(b"\n").split(b"\n")
        try:
            records = list(map(orjson.loads, lines))
            shapes = set(map(tuple, map(dict.keys, records)))
        except (ValueError, TypeError):
            return 0
        if len(lines) != len(self.line_starts) - 1 or len(shapes) > 1 or self.wide_integers:
            return 0
        if dict in set(map(type, chain.from_iterable(map(dict.values, records)))):
            return 0
        layout = self.layout((key,) for key in shapes.pop())
        if not layout.known or layout.content_type or layout.length or layout.whole:
            return 0

        def column(paths: Paths) -> list[Any]:
            return list(map(itemgetter(paths[0][0]), records)) if paths else [None] * len(records)

        spans = list(filter(None, map(self._span, column(layout.html))))
        limit, text = self.builder.limit, self.text
        is_page = (_MARKUP_SOON if len(layout.html) == 1 else OPENS_WITH_TAG).match
        fits = (b - a <= limit and (self.holds_text or is_page(text, a, b)) for a, b in spans)
        if len(spans) < len(records) or not all(fits):
            return 0
        statuses = list(map(as_http_status, column(layout.status))) if layout.status else None
        if statuses and any(code and (code == 206 or code // 100 == 3) for code in set(statuses)):
            return 0
        roles = {"markup": layout.html, "id": layout.id, "URL": layout.url, "HTTP status": layout.status}
        if (len(layout.status) > 1 and not all(statuses or ())) or any(
            len(paths) > 1 and not all(column(paths)) for paths in (layout.id, layout.url)
        ):
            return 0  # Some records need a later field.
        if list in map(type, column(layout.url)):
            return 0
        for role, paths in roles.items():
            if any(statuses or () if role == "HTTP status" else column(paths)):
                self.used[role, paths[0]] = None
        positions = range(first, first + len(records))
        ids = [
            own or f"{self.prefix}{at}"
            for at, own in zip(positions, self._texts(column(layout.id)), strict=True)
        ]
        kept = {name: list(map(self.restore, column((path,)))) for name, path in layout.kept}
        if statuses and any(statuses) and "http_status" in self.builder.request.fields:
            kept.setdefault("http_status", statuses)
        urls, types = self._texts(column(layout.url)), [DECODED] * len(ids)
        self.builder.add_all(positions, ids, urls, spans, types, kept, statuses)
        return len(records)

    def _texts(self, values: list[Any]) -> list[str | None]:
        return [value if type(value) is str and value >= "\1" else self._text(value) for value in values]

    def parse(self, index: int) -> Any:
        """A line's value, which lasts until the next call; a Fault if it has none; `...` for a blank line."""
        rest = self.rest[self.rest_starts[index] : self.rest_starts[index + 1]]
        try:
            self.lifted = True
            return json.loads(rest) if self.wide_integers else orjson.loads(rest)
        except (ValueError, RecursionError):
            self.lifted = False
        line = bytes(self.data[self.line_starts[index] : self.line_starts[index + 1]])
        line = line.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n\x1e")
        return _loaded(line) if line else ...

    def add_joined(self, index: int, line: int) -> bool:
        """Reads a bad line on which a crawl was stopped and the next one began, if that is what it is."""
        text = bytes(self.data[self.line_starts[index] : self.line_starts[index + 1]]).strip()
        key = _FIRST_KEY.match(text)
        parts = [_loaded(key[0] + part) for part in text.split(key[0])[1:]] if key else []
        if len(parts) < 2 or type(parts[-1]) is Fault:
            return False
        for number, part in enumerate(parts, 1):
            position: Any = f"{line}.{number}"
            if type(part) is Fault:
                self.fail(position, Fault(TRUNCATED, "the record breaks off, and another starts on its line"))
            else:
                self.add(part, position)
        return True

    def _span(self, value: Any) -> tuple[int, int] | None:
        if self.lifted and type(value) is str and value[:1] == "\0":
            number = int(value[1:])
            return self.spans[number], self.spans[number + 1]
        return None

    def span_of(self, value: Any) -> Content | None:
        span = self._span(value)
        return (
            Content(span, DECODED)
            if span and (self.holds_text or _MARKUP_SOON.match(self.text, *span))
            else None
        )

    def restore(self, value: Any, depth: int = 0) -> Any:
        if type(value) is str:
            span = self._span(value) if value[:1] == "\0" else None
            return decode_text(bytes(self.text[span[0] : span[1]])) if span else value
        if isinstance(value, dict | list) and depth > 200:
            return None
        if isinstance(value, dict):
            return {key: self.restore(item, depth + 1) for key, item in value.items()}
        return [self.restore(item, depth + 1) for item in value] if isinstance(value, list) else value


def _origin(
    path: str, lines: dict[int, int], strings: set[tuple[int, int]], line: int, start: int, end: int
) -> Origin | None:
    """`lines` has the offset of each line in the file, and `strings` the spans of those that were lifted."""
    return Origin(path, lines[line], lines[line + 1] - lines[line], True) if (start, end) in strings else None


def _loaded(line: bytes) -> Any:
    try:
        # Python's own parser takes what Python's own writer gives: NaN, and lone surrogates.
        return json.loads(decode_text(line), strict=False)
    except (ValueError, RecursionError) as error:
        return Fault(BAD_RECORD, f"it is not JSON: {str(error).replace('line 1 ', '')}")


def _is_cut_off(last_line: bytes, fault: Fault) -> bool:
    return last_line.startswith(b"{") and ("Unterminated" in fault.detail or not last_line.endswith(b"}"))


class ElementReader(LineReader):
    """For records that were put on lines of their own, and so are counted as records."""

    unit = "record"
