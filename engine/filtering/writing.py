"""Pages back into a crawl file, in the format that its name gives."""

import base64
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, cast

from isal import igzip

from pagekin.engine.files.output import PathLike, as_path, atomic, check_output, is_stream
from pagekin.engine.files.tables import json_line, write_parquet
from pagekin.engine.filtering.requests import RequestRemover
from pagekin.engine.filtering.rereading import Page
from pagekin.engine.readers.records.reader import list_fields
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options

SUFFIXES = (".warc.gz", ".warc", ".jsonl", ".jsonl.gz", ".jsonl.zst", ".ndjson", ".parquet")
ROW_GROUP_BYTES = 16 << 20
_log = logging.getLogger("pagekin")


def crawl_suffix(path: PathLike) -> str:
    """Refuses, before any work, a file that could not be written. A pipe with no name gets JSON Lines."""
    name = as_path(path)
    suffix = next((suffix for suffix in SUFFIXES if name.lower().endswith(suffix)), None)
    check_output(path, None)
    if suffix is None and name != "-" and not is_stream(name):
        raise UsageError(f"cannot write {name}: its name must end in one of {', '.join(SUFFIXES)}")
    return suffix or ".jsonl"


def write_crawl(batches: Iterable[list[Page]], path: PathLike, options: Options) -> None:
    suffix, html_field, remover = crawl_suffix(path), options.html_field or "html", RequestRemover(options)
    pages: Iterable[Page] = (page for batch in batches for page in batch)
    if not suffix.startswith(".warc"):  # Which takes no field of a record.
        pages = map(remover.without_request, pages)
    with atomic("/dev/stdout" if path == "-" else path) as partial:
        if suffix == ".parquet":
            write_parquet(_row_groups(pages, html_field), partial)
        elif suffix.startswith(".warc"):
            _write_warc(pages, partial, suffix.endswith(".gz"))
        else:
            with _opened(partial, suffix) as file:
                for page in pages:
                    file.write(json_line(_as_json(_fields(page, html_field))))
    if remover.left_out:
        names = list_fields(remover.left_out)
        _log.info("Left out, as a request may hold credentials: %s (--keep FIELD keeps one)", names)


def _write_warc(pages: Iterable[Page], path: Path, compressed: bool) -> None:
    from pagekin.engine.filtering.as_warc import info_record, page_record

    pack = igzip.compress if compressed else bytes  # A member for each record, so that readers can seek.
    with path.open("wb") as file:
        file.write(pack(info_record()))
        for page in pages:
            file.write(pack(page_record(page)))


def _opened(path: Path, suffix: str) -> BinaryIO:
    if suffix.endswith(".zst"):
        import zstandard

        return cast(BinaryIO, zstandard.open(path, "wb"))
    return cast(BinaryIO, igzip.open(path, "wb")) if suffix.endswith(".gz") else path.open("wb")  # type: ignore[no-untyped-call]


def _fields(page: Page, html_field: str) -> dict[str, Any]:
    """A record keeps all its own fields, and gets an id if it had none."""
    if not isinstance(page.record, dict):
        own = {"id": page.id, "url": page.url, html_field: page.markup.decode(errors="replace")}
        return own | ({"http_status": page.http_status} if page.http_status else {}) | page.kept
    record = dict(page.record)
    given = {role for role, name in page.roles if name.partition(".")[0] in record or name in record}
    for role, name in page.roles:
        # Its bytes may be compressed or in any charset. A whole response is more than its page, and stays.
        if role == "markup" and isinstance(record.get(name), bytes) and not record[name].startswith(b"HTTP/"):
            record[name] = page.markup.decode(errors="replace")
    missing = page.kept if "id" in given else {"id": page.id, **page.kept}
    return record | {name: value for name, value in missing.items() if record.get(name) is None}


def _as_json(value: Any) -> Any:
    """JSON has no bytes."""
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    return base64.b64encode(value).decode() if isinstance(value, bytes) else value


def _row_groups(pages: Iterable[Page], html_field: str) -> Iterator[dict[str, list[Any]]]:
    records: list[dict[str, Any]] = []
    size = 0
    for page in pages:
        if size >= ROW_GROUP_BYTES:
            yield _columns(records)
            records, size = [], 0
        records.append(_fields(page, html_field))
        size += len(page.markup) + 1024
    yield _columns(records) if records else {"id": [], "url": [], html_field: []}


def _columns(records: list[dict[str, Any]]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}
