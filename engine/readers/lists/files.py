"""Opening a list whatever its name says: compression, charset, and the quoting of its lines."""

import io
import logging
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

from pagekin.engine.readers.decoding.charsets import text_codec
from pagekin.engine.readers.decoding.compression import codec_of, decompressed
from pagekin.engine.readers.decoding.csv_rows import read_rows
from pagekin.engine.readers.decoding.streams import AsFile, Stream, StreamError
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import format_size

MOST_HELD = 256 << 20  # Of a line, a JSON array, or a piped or compressed workbook: what is read whole.
CHARSET_SAMPLE = 16 << 20
_BLOCK_CHARACTERS = 1 << 18
_MOST_LINES_IN_A_CELL = 200
_log = logging.getLogger("pagekin")


@contextmanager
def open_bytes(path: str) -> Iterator["io.BufferedReader[Any]"]:
    """The file's bytes, decompressed; `-` is standard input."""
    if path == "-" and sys.stdin is None:
        raise UsageError("cannot read standard input: it is closed")
    if path != "-" and (Path(path).is_dir() or not Path(path).exists()):
        raise UsageError(f"cannot read {path}: {'it is a folder' if Path(path).is_dir() else 'no such file'}")
    with ExitStack() as stack:
        source: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if not hasattr(source, "peek"):
            source = io.BufferedReader(source)
        if codec := codec_of(source.peek(16)):
            source = io.BufferedReader(_Unforgiving(decompressed(Stream(source), codec)))
        yield source


class _Unforgiving(AsFile):
    """A list has no row on which to note damage, so that is an error."""

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer)
        if self.stream.fault:
            raise StreamError(self.stream.fault)
        return count


def check_held(size: int, name: str, what: str) -> None:
    if size > MOST_HELD:
        raise PagekinError(
            f"cannot read {name}: {what} is over {format_size(MOST_HELD)}; give one entry a line"
        )


def text_lines(file: "io.BufferedReader[Any]", name: str) -> Iterator[str]:
    """Lines without their ends, in the charset that the start of the file has."""
    sampled = io.BufferedReader(file, CHARSET_SAMPLE)
    sample = sampled.peek()
    # A whole file ends its last line, or a legacy letter there would pass for UTF-8 that is cut off.
    charset = text_codec(sample + b"\n" * (len(sample) < CHARSET_SAMPLE))
    text = io.TextIOWrapper(sampled, charset)
    try:
        start = sample[:2000].decode(charset, "replace")
        if len(re.findall("[\x00-\x08\x0e-\x19]", start)) > 2 + len(start) // 50:
            raise UsageError(f"{name} is not a list: it holds binary data")
        if not charset.startswith("utf"):
            _log.warning(
                "%s is not UTF-8, so it is read as %s; if letters look wrong, save it as UTF-8", name, charset
            )
        while block := text.read(_BLOCK_CHARACTERS):
            rest = text.readline(MOST_HELD + 1)
            check_held(len(rest), name, "a line")
            yield from (block + rest).removesuffix("\x1a").removesuffix("\n").split("\n")
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 30) : error.end].decode(charset, "replace")
        raise UsageError(f"{name} is not {charset} throughout, as at {near!r}; save it as UTF-8") from None
    finally:
        if not text.closed:
            text.detach().detach()  # The file is its opener's to close.


def split_lines(
    lines: Iterable[str], delimiter: str | None, first: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Each record's line number and cells. A quote that never closes is text, and swallows no other row."""
    rows = read_rows(
        map(str.strip, lines) if delimiter == " " else lines,
        delimiter,
        lambda _, flaw: flaw is not None,
        most_lines=_MOST_LINES_IN_A_CELL if delimiter else 1,
        line_end="\n",
        first=first,
    )
    return cast(Iterator[tuple[int, list[str]]], rows)  # Every flaw is taken for a stray quote.
