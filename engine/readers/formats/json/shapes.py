"""JSON in its several shapes: lines, an array, an array inside an object, indented objects, and HAR."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from pagekin.engine.readers.batching import Opened, Task
from pagekin.engine.readers.decoding.charsets import marked_codec
from pagekin.engine.readers.decoding.streams import STEP, Stream, StreamError
from pagekin.engine.readers.format_table import holds_pages, suffix_of
from pagekin.engine.readers.formats.json.har import HarReader
from pagekin.engine.readers.formats.json.lines import read_lines
from pagekin.engine.readers.formats.json.records import ElementReader, LineReader
from pagekin.engine.readers.records.fields import HTML_NAMES, plain_name
from pagekin.engine.readers.records.reader import requiring_markup
from pagekin.engine.readers.statuses import NO_MARKUP_FIELD
from pagekin.kernels.cpu.json_arrays import (
    ARRAYS,
    CLOSE_ARRAY,
    DEPTH,
    LAST,
    STATE_SIZE,
    break_records,
    find_top_keys,
)

_SAMPLE = 4 << 20
_MOST_TOKENS = 200_000
_TOKEN = re.compile(rb'"((?:[^"\\]++|\\.)*+)"?(\s*+:)?|[\[\]{}]', re.DOTALL)
_SPREAD_OUT = re.compile(rb'\s*+(?:(?:\[\s*+)++[{"\]]|\{[ \t\r]*\n\s*+")')
_PREAMBLE = re.compile(rb"(?:[ \t]*(?://|#|```).*\n)+")
_OPENS_VALUE = re.compile(rb"\s*+[\[{]")
_COSTLY_FROM = 256 << 10
_MOST_KEYS = 1 << 16
_FIRST_KEYS = {plain_name(name).partition(".")[0] for name in HTML_NAMES}
_HAR_ENTRIES = [b"log", b"entries"]


def read(file: Opened) -> Iterator[Task]:
    codec = marked_codec(file.stream.peek(8))
    if codec == "utf-8-sig":
        file.stream.skip(3)
    elif codec:
        file = replace(file, stream=Stream(_AsUtf8(file.stream, codec)), reopen=None)
    preamble = _PREAMBLE.match(file.stream.peek(4096))
    if preamble and _SPREAD_OUT.match(preamble.string, preamble.end()):
        file.stream.skip(preamble.end())
    if _is_lines(file):
        return requiring_markup(file, read_lines(file, LineReader))
    start, is_har = _find_records(file)
    if not start and not file.named and suffix_of(file.name) == ".json" and _is_large_asset(file):
        return iter([file.skipping(NO_MARKUP_FIELD)])
    file.stream.skip(start)
    lines = _AsLines(file.stream, one_array=start > 0)
    file = replace(file, stream=Stream(lines), reopen=None)
    file.stream.position = lines.stream.position
    tasks = read_lines(file, HarReader) if is_har else requiring_markup(file, read_lines(file, ElementReader))
    return chain(tasks, _note_open_arrays(file, lines))


def _note_open_arrays(file: Opened, lines: "_AsLines") -> Iterator[Task]:
    if lines.state[ARRAYS] and lines.state[LAST] == CLOSE_ARRAY and not file.stream.fault:
        builder = file.builder()
        builder.notes.append(
            f"{file.name} has an array that never closes, as if a stopped crawl was run again"
        )
        yield builder.flush


def _is_large_asset(file: Opened) -> bool:
    """A large object with no field for markup, such as a mirrored site's search index: slow to parse."""
    text = file.stream.peek(2 * _SAMPLE)
    if not _COSTLY_FROM < len(text) < 2 * _SAMPLE or file.stream.fault or file.request.options.html_field:
        return False
    keys = np.empty((_MOST_KEYS, 2), np.int64)
    if (count := find_top_keys(np.frombuffer(text, np.uint8), keys)) < 0:
        return False
    names = [text[start:stop].decode(errors="replace") for start, stop in keys[:count].tolist()]
    if any("\\" in name or plain_name(name).partition(".")[0] in _FIRST_KEYS for name in names):
        return False
    return not holds_pages(text)


def _is_lines(file: Opened) -> bool:
    head = file.stream.peek(4096)
    if _SPREAD_OUT.match(head) or (b"}\r{" in head and b"\n" not in head):
        return False
    if suffix_of(file.name) in (".jsonl", ".ndjson", ".jl") or not _OPENS_VALUE.match(head):
        return True
    first, _, rest = file.stream.peek(_SAMPLE).lstrip().partition(b"\n")
    if first.startswith(b"{") and first.rstrip().endswith(b"}") and rest.strip():
        return True
    # A later line that opens an object, after a first that is broken.
    return first.startswith(b'{"') and b"\n{" in b"\n" + rest


def _find_records(file: Opened) -> tuple[int, bool]:
    """Where an array of records inside an object starts, else 0; and whether it is a HAR's."""
    chosen = file.request.options.html_field
    names = [chosen.rpartition(".")[2]] if chosen else HTML_NAMES
    wanted = set(map(plain_name, names))
    head = file.stream.peek(_SAMPLE)
    opened: list[tuple[bytes, bytes, int]] = []  # Each open bracket, with its key and its place.
    key, found = b"", 0
    if not head.lstrip().startswith(b"{"):
        return 0, False
    for token, _ in zip(_TOKEN.finditer(head), range(_MOST_TOKENS), strict=False):
        if token[2]:
            key = token[1]
            if len(key) < 64 and plain_name(key.decode(errors="replace")) in wanted:
                arrays = [place for bracket, _, place in opened if bracket == b"["]
                if not arrays and not _OPENS_VALUE.match(head, token.end()):
                    return 0, False  # The object is itself a record.
                found = found or (arrays[0] if arrays else 0)
        elif token[1] is None and token[0] in b"[{" and len(opened) < 100:
            opened.append((token[0], key, token.start()))
            if [name for _, name, _ in opened[1:]] == _HAR_ENTRIES:
                return token.start(), True
            key = b""
        elif token[1] is None:
            if len(opened) <= 1:
                break
            opened.pop()
    return found, False


class _AsLines:
    def __init__(self, stream: Stream, one_array: bool) -> None:
        self.stream, self.one_array = stream, one_array
        self.state = np.zeros(STATE_SIZE, np.int64)

    def readinto(self, buffer: memoryview) -> int:
        state = self.state
        if self.one_array and state[LAST] == CLOSE_ARRAY and not (state[ARRAYS] or state[DEPTH]):
            return 0
        if count := self.stream.readinto(buffer):
            return break_records(np.frombuffer(buffer[:count], np.uint8), state, self.one_array)
        if self.stream.fault:
            raise StreamError(self.stream.fault)
        if state[DEPTH] or (state[ARRAYS] and state[LAST] != CLOSE_ARRAY):
            raise EOFError("the file ends within an array or an object")
        return 0


class _AsUtf8:
    """UTF-16, as PowerShell's redirection writes it."""

    def __init__(self, stream: Stream, codec: str) -> None:
        self.stream, self.decoder = stream, codecs.getincrementaldecoder(codec)("replace")
        self.ready = b""

    def readinto(self, buffer: memoryview) -> int:
        while not self.ready and (raw := self.stream.read(STEP)):
            self.ready = self.decoder.decode(raw).encode()
        if not self.ready and self.stream.fault:
            raise StreamError(self.stream.fault)
        count = min(len(buffer), len(self.ready))
        buffer[:count], self.ready = self.ready[:count], self.ready[count:]
        return count
