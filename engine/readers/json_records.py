"""Runs of JSON lines, parsed with their long strings lifted out."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson

from pagekin.engine.readers.batching import DECODED, Batch, Body, Opened
from pagekin.engine.readers.charsets import decode_text
from pagekin.engine.readers.records import RecordReader
from pagekin.engine.readers.statuses import BAD_RECORD, TRUNCATED
from pagekin.engine.readers.streams import Fault
from pagekin.kernels.arrays import Bytes
from pagekin.kernels.cpu.json_strings import LONG, lift_strings

_MARKUP_SOON = re.compile(rb"[^<]{0,255}<")
_WIDE_INTEGER = re.compile(rb"[:,\[]\s*-?\d{19}")  # orjson would make it a float.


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
        wants_extent = "offset" in file.request.fields or "length" in file.request.fields
        for index in range(len(starts) - 1):
            record, extent = reader.parse(index), None
            if wants_extent:
                extent = {"offset": offset + starts[index], "length": starts[index + 1] - starts[index]}
            if type(record) is Fault:
                if index == newlines and (fault or "Unterminated" in record.detail):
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
        self.data, self.text, self.rest = data.data, text.data, rest[: lines[count, 1]].tobytes()
        self.spans: list[int] = spans[: lifted + 1].tolist()
        self.line_starts, self.rest_starts = lines[: count + 1].T.tolist()
        self.wide_integers = _WIDE_INTEGER.search(self.rest) is not None
        self.lifted = True  # Whether the record at hand has stand-ins.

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
        try:
            # Python's own parser takes what Python's own writer gives: NaN, and lone surrogates.
            return json.loads(decode_text(line), strict=False) if line else ...
        except (ValueError, RecursionError) as error:
            return Fault(BAD_RECORD, f"it is not JSON: {str(error).replace('line 1 ', '')}")

    def _span(self, value: Any) -> tuple[int, int] | None:
        if self.lifted and type(value) is str and value[:1] == "\0":
            number = int(value[1:])
            return self.spans[number], self.spans[number + 1]
        return None

    def span_of(self, value: Any) -> tuple[Body, str | None] | None:
        span = self._span(value)
        return (span, DECODED) if span and _MARKUP_SOON.match(self.text, *span) else None

    def restore(self, value: Any, depth: int = 0) -> Any:
        if type(value) is str:
            span = self._span(value) if value[:1] == "\0" else None
            return decode_text(bytes(self.text[span[0] : span[1]])) if span else value
        if isinstance(value, dict | list) and depth > 200:
            return None
        if isinstance(value, dict):
            return {key: self.restore(item, depth + 1) for key, item in value.items()}
        return [self.restore(item, depth + 1) for item in value] if isinstance(value, list) else value


class ElementReader(LineReader):
    """For records that were put on lines of their own, and so are counted as records."""

    unit = "record"
