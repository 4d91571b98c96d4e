"""Knowing pagekin's own results, which a later run may replace even if they quote markup."""

import csv
import json
import re
from collections.abc import Collection
from typing import BinaryIO

PARQUET = b"PAR1"
# A table is a result if it has all the columns of one of these. The other results hold no crawled text.
RESULT_COLUMNS = (
    ("id", "url", "cluster", "cluster_size", "role", "status"),  # cluster, assign and update
    ("cluster", "size", "cohesion", "representative", "url_patterns"),  # cluster --templates
    ("cluster", "change", "previous", "gained", "lost"),  # update --changes
    ("cluster", "name", "latest", "representative", "url_patterns"),  # templates list
    ("id", "url", "neighbor_id", "neighbor_url", "score"),  # neighbors
    ("id", "url", "kind", "score", "status"),  # hubs detect
    ("url", "label", "score", "status"),  # urls classify
    ("id", "pid", "url", "host", "keywords", "label"),  # urls taxonomy
    ("site", "url", "pages", "status", "notes"),  # fetch
    ("id", "url", "cluster", "title", "text", "method", "status"),  # extract
    ("id", "url", "cluster", "field", "value"),  # extract --fields auto
)
_BEFORE_FIELDS = ("id", "url", "cluster")
_OTHER_RESULTS = re.compile(
    rb"<!DOCTYPE html>.{0,999}content=\"default-src 'none'; .{0,999}<title>pagekin: "  # A report.
    rb"|PK\x03\x04.{26}header\.npy"  # A model.
    rb"|\x93NUMPY|\x89PNG|%PDF-|<\?xml[^>]*>\s*<!DOCTYPE svg",
    re.DOTALL,
)
_HEAD_BYTES = 1 << 16


def is_result(path: str) -> bool:
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")  # A spreadsheet may have saved it again.
        if _OTHER_RESULTS.match(head):
            return True
        file.seek(0)
        try:
            if head.startswith(PARQUET):
                import pyarrow.parquet as pq

                return bool(_result_columns(pq.read_schema(file).names))
            if head.startswith(b"{"):
                return _is_json_result(file)
            header = head.decode(errors="replace").splitlines()[:1]
            return any(_result_columns(next(csv.reader(header, delimiter=mark), ())) for mark in ",\t;")
        except (ValueError, RecursionError, csv.Error):
            return False


def _result_columns(names: Collection[str]) -> tuple[str, ...]:
    if _is_table_of_fields(list(names)):
        return (*_BEFORE_FIELDS, "status")
    return next((columns for columns in RESULT_COLUMNS if set(columns).issubset(names)), ())


def _is_table_of_fields(names: list[str]) -> bool:
    """From `extract --examples`. Users name its fields, so only the order of its columns tells it."""
    fields = names[len(_BEFORE_FIELDS) : names.index("status")] if "status" in names else []
    is_in_order = tuple(names[: len(_BEFORE_FIELDS)]) == _BEFORE_FIELDS
    return is_in_order and bool(fields) and not any("html" in name.lower() for name in fields)


def _is_json_result(file: BinaryIO) -> bool:
    """Every line counts, as a crawler may have appended to the file."""
    columns = _result_columns(json.loads(file.readline(1 << 28)))
    key = json.dumps(max(columns, key=len, default="")).encode()
    return bool(columns) and all(key in line or line.isspace() for line in file)
