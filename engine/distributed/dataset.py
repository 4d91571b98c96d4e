"""The folder in which workers write: a Parquet dataset, or only their shuffle."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pagekin.engine.distributed.shuffle import SUFFIX
from pagekin.engine.files.output import atomic, check_parent, scratch_beside
from pagekin.engine.guard.contents import holds_pages
from pagekin.engine.guard.results import has_answer
from pagekin.engine.readers.sources import is_remote
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.store.folder import Folder, LocalFolder, folder_at

FINISHED = "_SUCCESS"  # Written last, as Spark and Hadoop do.
_PART = re.compile(r"part-\d+\.parquet")


def names_dataset(output: str) -> bool:
    """Whether it is a folder, or could only be one."""
    is_folder = output.endswith(("/", os.sep)) or os.path.isdir(output)
    return is_folder or is_remote(output) or not Path(output).suffix


def check_dataset(output: str) -> None:
    """Only an earlier dataset is replaced, and only on a disk, where that can be done in one step."""
    folder = folder_at(output)
    if not isinstance(folder, LocalFolder):
        with _reporting(output):
            if folder.sizes():
                raise UsageError(f"cannot write {output}: it is not empty")
        return
    check_parent(folder.path)
    if folder.path.exists() and not folder.path.is_dir():
        raise UsageError(f"cannot write {output}: it is a file, and a dataset is a folder")
    for path in folder.path.iterdir() if folder.path.exists() else ():
        if not path.is_file() or not (path.name == FINISHED or _is_part(path)):
            raise UsageError(f"cannot write {output}: it holds {path.name}, which pagekin did not write")


def _is_part(path: Path) -> bool:
    import pyarrow.parquet as pq

    with suppress(ValueError):  # Not Parquet.
        if _PART.fullmatch(path.name) and has_answer(pq.read_schema(path).names):
            return not holds_pages(str(path))
    return False


@contextmanager
def new_dataset(output: str) -> Iterator[Folder]:
    """A run that fails leaves nothing."""
    folder = folder_at(output)
    if isinstance(folder, LocalFolder):
        with atomic(folder.path) as partial, _filling(LocalFolder(output, str(partial))) as unfinished:
            yield unfinished
        return
    with _reporting(output):
        try:
            with _filling(folder):
                yield folder
        except BaseException:
            with suppress(OSError):
                for name in filter(_PART.fullmatch, folder.sizes()):
                    folder.remove(name)
            raise


@contextmanager
def folder_beside(output: str) -> Iterator[Folder]:
    """For the shuffle alone, when the result is one file."""
    with _reporting(output), scratch_beside(Path(output)) as path:
        path.mkdir()
        yield LocalFolder(str(path), str(path))


def write_part(folder: Folder, number: int, table: Any) -> None:
    """The names sort in input order."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(table, sink := pa.BufferOutputStream(), compression="zstd")
    folder.replace(f"part-{number:06}.parquet", sink.getvalue().to_pybytes())


@contextmanager
def _filling(folder: Folder) -> Iterator[Folder]:
    folder.create()
    try:
        yield folder
    finally:  # A worker that was killed may have left half a file.
        for name in folder.sizes():
            if name.endswith((SUFFIX, ".partial")):
                folder.remove(name)
    folder.write(FINISHED, [])


@contextmanager
def _reporting(output: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PagekinError(f"cannot write {output}: {error.strerror or error}") from error
