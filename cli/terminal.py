"""Messages, progress bars and small tables for a person to read."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TextIO

from pagekin.engine.settings.progress import Advance, watcher


def printable(text: object) -> str:
    """Crawled text with its control characters spelled out, so that it cannot drive the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def say(line: str = "", file: TextIO | None = None) -> None:
    """One line, by default on standard error, which is where everything but results goes."""
    print(printable(line), file=file or sys.stderr)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO | None = None) -> None:
    """Aligned columns, with numbers to the right."""
    rows = list(rows)
    numeric = [all(isinstance(row[i], int | float | None) for row in rows) for i in range(len(header))]
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, widths, numeric, strict=True)
        say(
            "  ".join(c.rjust(width) if right else c.ljust(width) for c, width, right in cells).rstrip(), file
        )


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) and not isinstance(value, bool) else printable(value)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


@contextmanager
def _progress_bar(name: str, total: int | None) -> Iterator[Advance]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, TimeElapsedColumn(), console=console, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(name, total=total)
        yield lambda done: bar.advance(task, done)


@contextmanager
def reporting() -> Iterator[None]:
    """Sends the engine's messages to standard error, with progress bars when that is a terminal."""
    log, handler = logging.getLogger("pagekin"), _Messages()
    with ExitStack() as undo:
        undo.callback(log.setLevel, log.level)
        undo.callback(log.removeHandler, handler)
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        if sys.stderr.isatty():
            undo.callback(watcher.reset, watcher.set(_progress_bar))
        yield
