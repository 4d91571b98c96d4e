"""Files behind fsspec URLs, such as s3://bucket/crawl."""

import datetime
import io
import re
import weakref
from typing import IO, Any, NamedTuple

from pagekin.engine.readers.by_products import by_products_among
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.redaction import redacted

_TIME_KEYS = ("mtime", "LastModified", "last_modified", "updated", "created")
# In `zip://a/b.html::s3://bucket/c.zip`, the first path is the file's and the rest says what holds it.
_CHAIN = re.compile(r"(.*?://)(.*?)(::(?:\w+::)*[\w+.-]+://.*|::[^\]]*)?", re.DOTALL)
_WILDCARD = re.compile(r"[*?[]")


class RemoteFile(NamedTuple):
    url: str
    name: str  # Its path in the folder that was given, or else its URL without credentials.
    size: int | None
    mtime: int  # In nanoseconds, or 0.
    named: bool  # By the user, and not only found in a folder.


def file_system_of(url: str) -> tuple[Any, str]:
    """The file system, and the path within it."""
    try:
        import fsspec
    except ImportError as error:
        raise UsageError(f"{url} needs fsspec: pip install fsspec") from error
    try:
        system, path = fsspec.core.url_to_fs(url)
    except Exception as error:  # Each file system has errors of its own.
        raise UsageError(f"cannot open {url}: {error}") from error
    return system, path


def list_remote(url: str) -> list[RemoteFile]:
    """The file, the folder's files, or the pattern's matches, in reading order."""
    if url.lower().startswith(("http://", "https://")):
        raise UsageError(f"{url} is a web address; save its pages first with 'pagekin fetch'")
    system, path = file_system_of(url)
    try:
        if system.isfile(path):
            return [_file(url, redacted(url), system.info(path), named=True)]
        is_folder = system.isdir(path)
        found = system.find(path, detail=True) if is_folder else system.glob(path, detail=True)
    except Exception as error:  # Each file system has errors of its own.
        raise UsageError(f"cannot read {url}: {error}") from error
    if not found and not is_folder:
        raise UsageError(f"cannot read {url}: No such file or directory")
    # A file system's names may lack the host, so each is put after the part of the URL that is fixed.
    steps = path.rstrip("/").split("/")
    fixed = (
        len(steps) if is_folder else next((n for n, step in enumerate(steps) if _WILDCARD.search(step)), 0)
    )
    folder = "/".join(steps[:fixed]).strip("/")
    inside = {name.lstrip("/").removeprefix(folder).lstrip("/"): name for name in found}
    for name in by_products_among(inside, lambda name: system.cat_file(inside[name])) if is_folder else ():
        del inside[name]
    files = []
    for name in sorted(inside, key=lambda name: name.split("/")):
        if (facts := found[inside[name]]).get("type") != "directory":
            address = url_near(url, len(steps) - fixed, name)
            files.append(_file(address, name if is_folder else redacted(address), facts, named=not is_folder))
    return files


def url_near(url: str, up: int, name: str) -> str:
    """The URL of `name` in the folder that is `up` steps above `url`."""
    parts = _CHAIN.fullmatch(url)
    assert parts
    steps = parts[2].rstrip("/").split("/") if parts[2] else []
    return parts[1] + "/".join([*steps[: max(len(steps) - up, 0)], name]) + (parts[3] or "")


def file_name(url: str) -> str:
    """For messages, and for its ending: without credentials, or the file that holds it."""
    parts = _CHAIN.fullmatch(url)
    assert parts
    return redacted(parts[1] + parts[2])


def _file(url: str, name: str, facts: dict[str, Any], named: bool) -> RemoteFile:
    changed = next((facts[key] for key in _TIME_KEYS if facts.get(key)), 0)
    if isinstance(changed, str):
        changed = datetime.datetime.fromisoformat(changed)
    seconds = changed.timestamp() if isinstance(changed, datetime.datetime) else changed
    return RemoteFile(url, name, facts.get("size"), int(seconds * 1e9), named)


def open_remote(url: str) -> IO[bytes]:
    """Raises `OSError`, as `open` does."""
    import fsspec

    try:
        system, path = fsspec.core.url_to_fs(url)
        file: IO[bytes] = system.open(path, "rb")
    except OSError:
        raise
    except Exception as error:  # Each file system has errors of its own.
        raise OSError(str(error)) from error
    if isinstance(
        file, io.BytesIO
    ):  # The memory file system hands every reader the same object and position.
        return io.BytesIO(file.getvalue())
    weakref.finalize(file, id, system)  # Keeps it alive: a zip's file system closes its files when it goes.
    return file
