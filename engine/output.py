"""Where results go: checked before the work, and written whole or not at all."""

import os
import secrets
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from pagekin.engine.errors import PagekinError, UsageError

PathLike: TypeAlias = str | os.PathLike[str]

TABLE_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")


def check_output(path: PathLike | None, suffixes: Collection[str] | None = TABLE_SUFFIXES) -> None:
    """Refuse, before any work, a file that could not be written. None and `-` are standard output."""
    if path is None or path == "-":
        return
    target = Path(path)
    if target.is_dir():
        raise UsageError(f"cannot write {target}: it is a folder")
    if suffixes is not None and target.suffix.lower() not in suffixes:
        raise UsageError(f"cannot write {target}: its name must end in one of {', '.join(suffixes)}")
    check_parent(target)


def check_model_output(path: PathLike | None) -> None:
    if path == "-":
        raise UsageError("a model cannot go to standard output; name a file")
    check_output(path, None)


def check_apart(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike]) -> None:
    """Refuse an output that would replace an input, or another output."""
    taken = {os.path.realpath(path): "an input" for path in inputs if path != "-"}
    for path in filter(None, outputs):
        name = "-" if path == "-" else os.path.realpath(path)
        if name in taken:
            raise UsageError(
                f"cannot write {'standard output' if path == '-' else path}: it is also {taken[name]}"
            )
        taken[name] = "another output"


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
    target = Path(path).resolve()
    partial = _beside(target)
    try:
        yield partial
        if partial.is_dir() and target.is_dir():
            former = target.rename(_beside(target))
            partial.rename(target)
            shutil.rmtree(former)
        else:
            partial.replace(target)
    except OSError as error:
        raise PagekinError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if partial.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)


def write_text(text: str, path: PathLike | None) -> None:
    if path is None or path == "-":
        sys.stdout.write(text)
    else:
        with atomic(path) as partial:
            partial.write_text(text, encoding="utf-8")
