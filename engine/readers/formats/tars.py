"""tar, in one pass, so that it may come compressed or through a pipe."""

import io
import posixpath
import tarfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Batch, Opened, Task
from pagekin.engine.readers.by_products import by_products_among
from pagekin.engine.readers.decoding.streams import STEP, Fault, Stream, no_contents
from pagekin.engine.readers.formats.pages import SMALL_MEMBER, Member, member_of, read_members
from pagekin.engine.readers.opening import read_opened
from pagekin.engine.readers.statuses import DAMAGED, TRUNCATED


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


def read(file: Opened) -> Iterator[Task]:
    source: Any = _Forward(file.stream)
    group: list[tuple[str, bytes]] = []
    size, fault = 0, None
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
                # Files that belong together share a folder, so a batch ends with its folder where it can.
                room = 4 if group and posixpath.dirname(group[-1][0]) == posixpath.dirname(entry.name) else 1
                is_large = entry.size > SMALL_MEMBER
                if group and (is_large or size >= room * BATCH_BYTES or len(group) >= room * BATCH_PAGES):
                    yield partial(_read_small, file, group)
                    group, size = [], 0
                if not is_large:
                    if len(data := file.stream.read(entry.size)) == entry.size:  # Or the next header fails.
                        group.append((entry.name, data))
                        size += entry.size
                elif not by_products_among([entry.name], no_contents):
                    yield from read_opened(
                        member_of(file, entry.name, Stream(archive.extractfile(entry)), no_contents)
                    )
        file.stream.skip(4 * STEP)  # The compression's checksum comes last.
    except (tarfile.TarError, ValueError, IndexError, RecursionError) as error:
        is_cut_off = any(word in str(error) for word in ("unexpected end", "truncated", "empty"))
        fault = Fault(TRUNCATED if is_cut_off else DAMAGED, f"the rest of the archive is lost: {error}")
    if group:
        yield partial(_read_small, file, group)
    if fault := file.stream.fault or fault:
        yield file.failure(fault, "byte", file.stream.position)


def _read_small(file: Opened, group: list[tuple[str, bytes]]) -> Iterator[Batch]:
    contents = dict(group)
    left_out = by_products_among(contents, contents.get)
    kept = ((path, content) for path, content in group if path not in left_out)
    members = (
        Member.of(member_of(file, path, Stream(io.BytesIO()), contents.get), data) for path, data in kept
    )
    return read_members(members, file)
