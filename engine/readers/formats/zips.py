"""zip and WACZ, read like a folder; and SingleFile's zips, which are a page with its assets."""

import sys
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import orjson

from pagekin.engine.readers.batching import BATCH_BYTES, BATCH_PAGES, Batch, Opened, Task
from pagekin.engine.readers.by_products import by_products_among
from pagekin.engine.readers.decoding.streams import Fault, Stream, fault_of
from pagekin.engine.readers.decoding.zip_members import DeflatedMembers
from pagekin.engine.readers.formats.pages import SMALL_MEMBER, member_of, read_members
from pagekin.engine.readers.opening import read_opened
from pagekin.engine.readers.statuses import DAMAGED, TRUNCATED, UNREADABLE
from pagekin.engine.settings.errors import UsageError

# The one from Python 3.14 bounds what it unpacks at once, and seeks in stored members.
if sys.version_info >= (3, 14):
    from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo
else:
    from backports.zstd.zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


class _Archive:
    def __init__(self, file: Opened, reopen: Callable[[], Any]) -> None:
        raw, raw_for_deflated = reopen(), reopen()  # Each reader locks and moves its own.
        weakref.finalize(self, raw.close)  # Tasks use them after the last of them was drawn.
        weakref.finalize(self, raw_for_deflated.close)
        self.file, self.zip = file, ZipFile(raw)
        self.deflated = DeflatedMembers(raw_for_deflated, self.zip.infolist())
        self.entries = [(_path_of(entry), entry) for entry in self.zip.infolist() if not entry.is_dir()]
        self.by_path = dict(self.entries)

    def open(self, entry: ZipInfo) -> Any:
        is_usual = entry.compress_type == ZIP_DEFLATED and not entry.flag_bits & _ENCRYPTED
        return (self.deflated if is_usual else self.zip).open(entry)

    def stream(self, entry: ZipInfo) -> Stream:
        try:
            return Stream(self.open(entry))
        except RuntimeError:  # How the library refuses both.
            return Stream.failed(Fault(UNREADABLE, "it is encrypted, or packed by an unknown method"))
        except Exception as error:
            return Stream.failed(fault_of(error))

    def content(self, path: str) -> bytes | Fault | None:
        return self.file.request.whole(self.stream(self.by_path[path])) if path in self.by_path else None

    def member(self, path: str, entry: ZipInfo, reopen: Callable[[], Any] | None = None) -> Opened:
        return member_of(self.file, path, self.stream(entry), self.content, reopen)

    def read_small(self, entries: Sequence[tuple[str, ZipInfo]]) -> Iterator[Batch]:
        buffer = self.file.request.buffers.take(sum(entry.file_size for _, entry in entries) + 1)
        ends, faults = [0], {}
        for index, (_, entry) in enumerate(entries):
            stream = self.stream(entry)
            ends.append(ends[-1] + stream.readinto(buffer.data[ends[-1] : ends[-1] + entry.file_size + 1]))
            if stream.fault:
                faults[index] = stream.fault
        return read_members(
            self.file, [path for path, _ in entries], buffer, np.array(ends), self.content, faults
        )


def _path_of(entry: ZipInfo) -> str:
    name = entry.filename.replace("\\", "/")
    with suppress(UnicodeError):  # Most tools write UTF-8 without saying so.
        name = name if entry.flag_bits & _UTF8_NAME else name.encode("cp437").decode()
    return name


def read(file: Opened) -> Iterator[Task]:
    is_zip, reopen = file.stream.peek(2) == b"PK", file.seekable()
    if isinstance(reopen, Fault):
        yield file.failure(reopen)
        return
    try:
        archive = _Archive(file, reopen)
    except Exception as error:  # A damaged directory fails in many ways.
        detail = f"the zip file's directory is lost: {fault_of(error).detail}"
        yield file.failure(Fault(TRUNCATED if is_zip else DAMAGED, detail))
        return
    paths = set(archive.by_path)
    if file.named and ("xl/workbook.xml" in paths or {"mimetype", "content.xml"} <= paths):
        raise UsageError(f"{file.name} is a spreadsheet or an office document; save its pages as CSV")
    if _saved_from(archive, ""):
        yield partial(_read_single_file, archive)
        return
    if "datapackage.json" in paths and any(path.startswith("archive/") for path in paths):
        paths = {path for path in paths if path.startswith("archive/")}  # WACZ, less its indexes.
    paths -= by_products_among(paths, archive.content)
    group: list[tuple[str, ZipInfo]] = []
    size = 0
    for path, entry in sorted((e for e in archive.entries if e[0] in paths), key=lambda e: e[0].split("/")):
        is_large = entry.file_size > SMALL_MEMBER
        if group and (is_large or size >= BATCH_BYTES or len(group) >= BATCH_PAGES):
            yield partial(archive.read_small, group)
            group, size = [], 0
        if is_large:  # If it is stored, it can be read by ranges like any other file.
            by_ranges = partial(archive.open, entry) if entry.compress_type == ZIP_STORED else None
            yield from read_opened(archive.member(path, entry, by_ranges))
        else:
            group.append((path, entry))
            size += entry.file_size
    if group:
        yield partial(archive.read_small, group)


def _saved_from(archive: _Archive, folder: str) -> str | None:
    """The URL in SingleFile's manifest."""
    manifest = archive.content(f"{folder}manifest.json") if f"{folder}index.html" in archive.by_path else None
    with suppress(ValueError, TypeError, KeyError):
        return str(orjson.loads(manifest)["originalUrl"]) if isinstance(manifest, bytes) else None
    return None


def _read_single_file(archive: _Archive) -> Iterator[Batch]:
    builder = archive.file.builder()
    for folder in (
        path.removesuffix("index.html") for path in archive.by_path if path.endswith("index.html")
    ):
        if "frames/" in folder:
            builder.rows.skipped["frame"] += 1
        elif url := _saved_from(archive, folder):
            page_id = f"{archive.file.prefix}/{folder}".rstrip("/")
            builder.add(folder, page_id, url, archive.content(f"{folder}index.html") or b"")
    yield from builder.flush()
