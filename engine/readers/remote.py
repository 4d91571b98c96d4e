"""Files behind fsspec URLs, such as s3://bucket/crawl."""

import datetime
import io
import posixpath
from typing import IO, Any

from pagekin.engine.readers.by_products import by_products_among
from pagekin.engine.readers.sources import CORPUS_MANIFEST, UNKNOWN_SIZE, Source, refuse_corpus
from pagekin.engine.settings.errors import UsageError

_TIME_KEYS = ("mtime", "LastModified", "last_modified", "updated", "created")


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


def list_remote(url: str) -> list[Source]:
    if url.lower().startswith(("http://", "https://")):
        raise UsageError(f"{url} is a web address; save its pages first with 'pagekin fetch'")
    system, path = file_system_of(url)
    try:
        if system.isfile(path):
            return [_source(url, url, system.info(path), named=True)]
        is_folder = system.isdir(path)
        found = system.find(path, detail=True) if is_folder else system.glob(path, detail=True)
    except Exception as error:  # Each file system has errors of its own.
        raise UsageError(f"cannot read {url}: {error}") from error
    if not found and not is_folder:
        raise UsageError(f"cannot read {url}: No such file or directory")
    first, *outer = url.rsplit("::", 1) if "::" in url and "://" in url.split("::")[0] else (url,)
    scheme = first.split("://")[0]
    sources = []
    if is_folder:
        inside = {name.removeprefix(path).lstrip("/"): name for name in found}
        for name in by_products_among(inside, lambda name: system.cat_file(inside[name])):
            del found[inside[name]]
    for name in sorted(found, key=lambda name: name.split("/")):
        address = "::".join([f"{scheme}://{name}", *outer])
        refuse_corpus(posixpath.dirname(address), posixpath.basename(name) == CORPUS_MANIFEST)
        if found[name].get("type") != "directory":
            prefix = name.removeprefix(path).lstrip("/") if is_folder else address
            sources.append(_source(address, prefix, found[name], named=not is_folder))
    return sources


def _source(url: str, prefix: str, facts: dict[str, Any], named: bool) -> Source:
    changed = next((facts[key] for key in _TIME_KEYS if facts.get(key)), 0)
    if isinstance(changed, str):
        changed = datetime.datetime.fromisoformat(changed)
    seconds = changed.timestamp() if isinstance(changed, datetime.datetime) else changed
    size = facts.get("size")
    return Source(url, prefix, UNKNOWN_SIZE if size is None else size, int(seconds * 1e9), named)


def open_remote(url: str) -> IO[bytes]:
    import fsspec

    system, path = fsspec.core.url_to_fs(url)
    file: IO[bytes] = system.open(path, "rb")
    # The memory file system hands every reader the same object, and so the same position in it.
    return io.BytesIO(file.getvalue()) if isinstance(file, io.BytesIO) else file
