"""Messages, progress bars and small tables for a person to read."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TextIO

from pagekin.engine.files.cells import printable
from pagekin.engine.settings.progress import Advance, watcher
from pagekin.engine.settings.redaction import redacted


def say(line: str = "", file: TextIO | None = None) -> None:
    """One line, by default on standard error, which is where everything but results goes."""
    print(printable(redacted(line)), file=file or sys.stderr)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO | None = None) -> None:
    """Aligned columns, with numbers to the right."""
    from rich.cells import cell_len  # Importing its tables would take a twentieth of a short run.

    rows, columns = list(rows), []
    for place, name in enumerate(header):
        numeric = all(isinstance(row[place], int | float | None) for row in rows)
        cells = [printable(name), *(_cell(row[place]) for row in rows)]
        width = max(map(cell_len, cells))
        gaps = (" " * (width - cell_len(cell)) for cell in cells)
        columns.append([gap + cell if numeric else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    for line in zip(*columns, strict=True):
        say("  ".join(line).rstrip(), file)


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}"
    return (
        f"{value:,}"
        if isinstance(value, int) and not isinstance(value, bool)
        else printable(redacted(str(value)))
    )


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
