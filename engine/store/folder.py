"""The folder of a stored corpus, on a disk or behind an fsspec URL."""

import mmap
import os
import posixpath
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pagekin.engine.files.locking import lock_file
from pagekin.engine.readers.remote import file_system_of
from pagekin.engine.readers.sources import is_remote
from pagekin.engine.settings.errors import PagekinError, UsageError

LOCK = "pagekin-corpus.lock"


class Folder(ABC):
    """Its methods raise `OSError`."""

    name: str  # As the user wrote it.
    is_local: bool
    token = b""  # What the lock file holds while this encoder may write.

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def has(self, file: str) -> bool: ...

    @abstractmethod
    def sizes(self) -> dict[str, int]:
        """Of all that it holds, by name."""

    @abstractmethod
    def read(self, file: str) -> bytes: ...

    @abstractmethod
    def ranges(self, file: str, spans: Sequence[tuple[int, int]]) -> list[memoryview]:
        """Writable, as Numba would compile each kernel again for read-only arrays. The file is safe."""

    @abstractmethod
    def write(self, file: str, pieces: Iterable[Any]) -> None: ...

    @abstractmethod
    def replace(self, file: str, content: bytes) -> None:
        """Whole or not at all."""

    @abstractmethod
    def remove(self, file: str) -> None: ...

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Object stores have no locks, so the last encoder to start wins and `check_lock` stops any other."""
        self.token = secrets.token_hex(16).encode()
        self.write(LOCK, [self.token])
        try:
            yield
        finally:
            with suppress(OSError, PagekinError):
                self.check_lock()
                self.remove(LOCK)

    def check_lock(self) -> None:
        with suppress(FileNotFoundError):
            if self.read(LOCK) == self.token:
                return
        raise PagekinError(f"another pagekin encode has taken over {self.name}")


class LocalFolder(Folder):
    is_local = True

    def __init__(self, name: str, path: str) -> None:
        self.name, self.path = name, Path(path).absolute()

    def create(self) -> None:
        self.path.mkdir(exist_ok=True)

    def has(self, file: str) -> bool:
        return os.path.isfile(self.path / file)

    def sizes(self) -> dict[str, int]:
        sizes = {}
        for name in os.listdir(self.path):
            with suppress(FileNotFoundError):  # An encoder has just renamed it.
                sizes[name] = os.path.getsize(self.path / name)
        return sizes

    def read(self, file: str) -> bytes:
        return (self.path / file).read_bytes()

    def ranges(self, file: str, spans: Sequence[tuple[int, int]]) -> list[memoryview]:
        with open(self.path / file, "rb") as opened:
            mapped = memoryview(mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_COPY))
        return [mapped[start:stop] for start, stop in spans]

    def write(self, file: str, pieces: Iterable[Any]) -> None:
        with open(self.path / file, "wb") as opened:
            opened.writelines(pieces)

    def replace(self, file: str, content: bytes) -> None:
        partial = self.path / _partial_name()
        partial.write_bytes(content)
        partial.replace(self.path / file)

    def remove(self, file: str) -> None:
        (self.path / file).unlink(missing_ok=True)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system's lock, which a killed process gives up."""
        busy = f"another pagekin encode is writing to {self.name}; wait for it to finish"
        with lock_file(self.path / LOCK, busy), super().locked():
            yield


class RemoteFolder(Folder):
    is_local = False

    def __init__(self, name: str, system: Any, path: str) -> None:
        self.name, self._system, self._path = name, system, path.rstrip("/")

    def _call(self, method: str, file: str, *arguments: Any, **keywords: Any) -> Any:
        with _as_os_error():
            self._system.invalidate_cache()
            return getattr(self._system, method)(f"{self._path}/{file}".rstrip("/"), *arguments, **keywords)

    def create(self) -> None:
        if self._call("isfile", ""):
            raise OSError("it is a file")
        self._call("makedirs", "", exist_ok=True)

    def has(self, file: str) -> bool:
        return bool(self._call("isfile", file))

    def sizes(self) -> dict[str, int]:
        try:
            entries = self._call("ls", "", detail=True)
        except FileNotFoundError:  # An object store has no empty folders.
            return {}
        paths = {entry["name"].rstrip("/"): entry["size"] for entry in entries}
        return {posixpath.basename(path): size for path, size in paths.items() if path != self._path}

    def read(self, file: str) -> bytes:
        return bytes(self._call("cat_file", file))

    def ranges(self, file: str, spans: Sequence[tuple[int, int]]) -> list[memoryview]:
        asked = [(start, stop) for start, stop in spans if stop > start]  # An empty range can mean all.
        starts, stops = [start for start, _ in asked], [stop for _, stop in asked]
        with _as_os_error():
            pieces = self._system.cat_ranges([f"{self._path}/{file}"] * len(asked), starts, stops)
            for piece in pieces:
                if isinstance(piece, Exception):
                    raise piece
        found = dict(zip(asked, pieces, strict=True))
        return [memoryview(bytearray(found.get(span, b""))) for span in spans]

    def write(self, file: str, pieces: Iterable[Any]) -> None:
        self._call("pipe_file", file, b"".join(pieces))

    def replace(self, file: str, content: bytes) -> None:
        self.write(partial := _partial_name(), [content])
        self._call("mv", partial, f"{self._path}/{file}")

    def remove(self, file: str) -> None:
        with suppress(FileNotFoundError):
            self._call("rm_file", file)


def folder_at(location: str) -> Folder:
    if not is_remote(location):
        return LocalFolder(location, location if os.path.lexists(location) else os.path.expanduser(location))
    if location.lower().startswith(("http://", "https://")):
        raise UsageError(f"{location} is a web address, which cannot hold a stored corpus")
    system, path = file_system_of(location)
    return LocalFolder(location, path) if "local" in system.protocol else RemoteFolder(location, system, path)


def _partial_name() -> str:
    return f"{secrets.token_hex(16)}.partial"


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except OSError:
        raise
    except Exception as error:  # Each file system has errors of its own.
        raise OSError(str(error)) from error
