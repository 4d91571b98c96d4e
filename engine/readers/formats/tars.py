"""tar, in one pass, so that it may come compressed or through a pipe."""

import posixpath
import tarfile
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Batch, Opened, Task
from pagekin.engine.readers.by_products import by_products_among
from pagekin.engine.readers.decoding.streams import STEP, Fault, Stream, no_contents
from pagekin.engine.readers.formats.pages import SMALL_MEMBER, member_of, read_members
from pagekin.engine.readers.opening import read_opened
from pagekin.engine.readers.statuses import DAMAGED, TRUNCATED
from pagekin.kernels.arrays import Bytes

_MOST_BATCHES = 4  # In a group.


class _Forward:
    """Seeks only forward, which is all that one pass needs. The library's own stream mode copies thrice."""

    def __init__(self, stream: Stream) -> None:
        self.stream, self.read = stream, stream.read

    def tell(self) -> int:
        return self.stream.position

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> None:
        if position < self.tell():
            raise tarfile.ReadError("a member's size is negative")
        self.stream.skip(position - self.tell())


class _StrictEntry(tarfile.TarInfo):
    """The library stops as quietly at a bad or missing header as at the zeros that mark the end."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Any:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from error


class _Group:
    """Small members in a row, read into a buffer for each batch."""

    def __init__(self, file: Opened) -> None:
        self.file, self.size, self.count, self.last = file, 0, 0, ""
        self.batches: list[tuple[Bytes, list[str], list[int]]] = []  # With the members' paths and offsets.
        self.contents: dict[str, Bytes] = {}

    def ends_before(self, entry: tarfile.TarInfo) -> bool:
        """Files that belong together share a folder, so a group ends with its folder where it can."""
        batches = max(self.size / BATCH_BYTES, self.count / BATCH_PAGES)
        is_beside = batches >= 1 and posixpath.dirname(self.last) == posixpath.dirname(entry.name)
        return entry.size > SMALL_MEMBER or batches >= (_MOST_BATCHES if is_beside else 1)

    def add(self, entry: tarfile.TarInfo) -> None:
        if (
            not self.batches
            or self.batches[-1][2][-1] >= BATCH_BYTES
            or len(self.batches[-1][1]) >= BATCH_PAGES
        ):
            self.batches.append((self.file.request.buffers.take(BATCH_BYTES + SMALL_MEMBER), [], [0]))
        buffer, paths, offsets = self.batches[-1]
        content = buffer[offsets[-1] : offsets[-1] + max(entry.size, 0)]
        if self.file.stream.readinto(content.data) == entry.size:  # Or the next header fails.
            paths.append(entry.name)
            offsets.append(offsets[-1] + entry.size)
            self.contents[entry.name], self.last = content, entry.name
            self.size, self.count = self.size + entry.size, self.count + 1

    def content(self, path: str) -> bytes | None:
        return self.contents[path].tobytes() if path in self.contents else None

    def tasks(self) -> Iterator[Task]:
        left_out = by_products_among(self.contents, self.content)
        for batch in self.batches:
            yield partial(self._read, left_out, *batch)

    def _read(
        self, left_out: set[str], buffer: Bytes, paths: list[str], offsets: list[int]
    ) -> Iterator[Batch]:
        kept = [index for index, path in enumerate(paths) if path not in left_out]
        if not kept:
            return iter(())
        if len(kept) < len(paths):
            pieces = [buffer[offsets[index] : offsets[index + 1]] for index in kept]
            buffer, offsets = np.concatenate(pieces), [0, *accumulate(map(len, pieces))]
        paths = [paths[index] for index in kept]
        return read_members(self.file, paths, buffer[: offsets[-1]], np.array(offsets), self.content, {})


def read(file: Opened) -> Iterator[Task]:
    source: Any = _Forward(file.stream)
    group, fault = _Group(file), None
    try:
        with tarfile.TarFile(
            fileobj=source, tarinfo=_StrictEntry, encoding="utf-8", errors="backslashreplace"
        ) as archive:
            while entry := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]
                if entry.islnk() or entry.issym() or entry.issparse():
                    yield file.skipping("sparse" if entry.issparse() else "link")
                    continue
                if not entry.isreg():
                    continue
                if group.ends_before(entry):
                    yield from group.tasks()
                    group = _Group(file)
                if entry.size <= SMALL_MEMBER:
                    group.add(entry)
                elif not by_products_among([entry.name], no_contents):
                    yield from read_opened(
                        member_of(file, entry.name, Stream(archive.extractfile(entry)), no_contents)
                    )
        file.stream.skip(4 * STEP)  # The compression's checksum comes last.
    except (tarfile.TarError, ValueError, IndexError, RecursionError) as error:
        is_cut_off = any(word in str(error) for word in ("unexpected end", "truncated", "empty"))
        fault = Fault(TRUNCATED if is_cut_off else DAMAGED, f"the rest of the archive is lost: {error}")
    yield from group.tasks()
    if fault := file.stream.fault or fault:
        yield file.failure(fault, "byte", file.stream.position)
