"""Where results go: checked before the work, and written whole or not at all."""

import io
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO, TypeAlias

from pagekin.engine.files.cells import printable
from pagekin.engine.settings.errors import PagekinError, UsageError

PathLike: TypeAlias = str | os.PathLike[str]

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")
PARTIAL_NAME = re.compile(r"\.[0-9a-f]{12}\.partial")  # How the name of an unfinished output starts.
_STREAM_FORMATS = {".csv", ".json", ".html"}  # What a pipe gets, having no extension to choose by.
STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")
_DESCRIPTORS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_unfinished: set[Path] = set()
_earlier_results = ContextVar[tuple[os.stat_result, ...]]("earlier_results", default=())


def check_output(path: PathLike | None, suffixes: Collection[str] | None = TABLE_SUFFIXES) -> None:
    """Refuse, before any work, a file that could not be written. None and `-` are standard output."""
    if path is None or path == "-":
        return
    target = Path(as_path(path))
    if target.is_dir():
        raise UsageError(f"cannot write {target}: it is a folder")
    streams = is_stream(target)
    implied = streams and not target.suffix and _STREAM_FORMATS.intersection(suffixes or ())
    if suffixes is not None and target.suffix.lower() not in suffixes and not implied:
        raise UsageError(f"cannot write {target}: its name must end in one of {', '.join(suffixes)}")
    if not streams:
        check_parent(target)
    elif not os.access(target, os.W_OK):
        raise UsageError(f"cannot write {target}: it is not open for writing")


def as_path(path: object) -> str:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise UsageError(f"an output needs a path, not {path!r}")
    return os.fsdecode(path)


def check_model_output(path: PathLike | None) -> None:
    if path == "-":
        raise UsageError("a model cannot go to standard output; name a file")
    check_output(path, None)


def is_stream(path: PathLike) -> bool:
    """A pipe, a device or an open descriptor, which must be written to and never replaced."""
    target = Path(path)
    return str(target).startswith(_DESCRIPTORS) or (
        os.path.exists(target) and not (target.is_file() or target.is_dir())
    )


def check_parent(target: Path) -> None:
    if not target.absolute().parent.is_dir():
        raise UsageError(f"cannot write {target}: there is no folder {target.parent}")
    try:
        probe = _beside(target)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise UsageError(f"cannot write {target}: {error.strerror}") from error


def _beside(target: Path) -> Path:
    return target.resolve().with_name(f".{secrets.token_hex(6)}.partial{target.suffix}")


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yields a path at which to make a file or a folder, which takes the name `path` only on success."""
    try:
        with (_poured if is_stream(path) else _renamed)(Path(path)) as partial:
            yield partial
    except BrokenPipeError:  # The reader has what it wants.
        raise
    except OSError as error:
        raise PagekinError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A hidden name next to `path`. Whatever has that name at the end is removed."""
    _unfinished.add(partial := _beside(path))
    try:
        yield partial
    finally:
        _discard(partial)


@contextmanager
def _renamed(path: Path) -> Iterator[Path]:
    target = path.resolve()
    with scratch_beside(path) as partial:
        yield partial
        if partial.is_dir() and target.is_dir():
            former = target.rename(_beside(target))
            partial.rename(target)
            shutil.rmtree(former)
        else:
            if target.is_file():
                with suppress(OSError):  # Some file systems have no modes.
                    shutil.copymode(target, partial)
            partial.replace(target)


def _discard(partial: Path) -> None:
    if partial.is_dir():
        shutil.rmtree(partial, ignore_errors=True)
    else:
        partial.unlink(missing_ok=True)
    _unfinished.discard(partial)


def discard_unfinished() -> None:
    """For a process that must exit without waiting for its writers."""
    for partial in list(_unfinished):
        with suppress(OSError):
            _discard(partial)


@contextmanager
def _poured(stream: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="pagekin-") as folder:
        yield (partial := Path(folder, stream.name))
        with partial.open("rb") as source, stream.open("ab") as sink:  # Appending honours the shell's `>>`.
            if sink.isatty():
                sink.writelines(
                    _for_terminal(line.decode(errors="backslashreplace")).encode() for line in source
                )
            else:
                shutil.copyfileobj(source, sink)


def _for_terminal(text: str) -> str:
    return re.sub(r"[^\t\n]+", lambda run: printable(run[0]), text)


@contextmanager
def earlier_results(paths: Iterable[PathLike]) -> Iterator[None]:
    """Names the results that this run replaces, so that it does not find them among its own inputs."""
    token = _earlier_results.set(tuple(map(os.stat, paths)))
    try:
        yield
    finally:
        _earlier_results.reset(token)


def earlier_inodes() -> list[int]:
    return [result.st_ino for result in _earlier_results.get()]


def is_earlier_result(facts: os.stat_result) -> bool:
    return any(os.path.samestat(facts, result) for result in _earlier_results.get())


def standard_output() -> TextIO:
    """In UTF-8 whatever the locale, as files are. A terminal keeps its charset, and escapes what it lacks."""
    if sys.stdout is None:
        raise PagekinError("cannot write standard output: it is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    return sys.stdout


def write_text(text: str, path: PathLike | None) -> None:
    if path is None or path == "-":
        output = standard_output()
        output.write(_for_terminal(text) if output.isatty() else text)
    else:
        with atomic(path) as partial:
            partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
