"""Knowing pagekin's own results, which a later run may replace even if they show markup.

A table is known by its shape, so a new output or column needs no change here. One about pages has `id` or
`url` first, then pagekin's answer and what goes with it, then `status`, and last the fields that were kept.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain, takewhile
from typing import BinaryIO

from pagekin.engine.pages.batch import OK

PARQUET = b"PAR1"
_OTHER_RESULTS = re.compile(
    rb"<!DOCTYPE html>.{0,999}content=\"default-src 'none'; .{0,999}<title>pagekin: "  # A report.
    rb"|PK\x03\x04.{26}header\.npy"  # A model.
    rb"|\x93NUMPY|\x89PNG|%PDF-|<\?xml[^>]*>\s*<!DOCTYPE svg",
    re.DOTALL,
)
_HEAD_BYTES = 1 << 16
_LONGEST_ROW = 1 << 28


def is_result(path: str) -> bool:
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")  # A spreadsheet may have saved it again.
        if _OTHER_RESULTS.match(head):
            return True
        file.seek(0)
        read = _in_parquet if head.startswith(PARQUET) else _in_json if head.startswith(b"{") else _in_csv
        try:
            return read(file)
        except (ValueError, RecursionError, csv.Error):
            return False


def has_answer(names: Sequence[str]) -> bool:
    """Whether these are the columns of a result. A crawl with only a label or a score added has too few."""
    if "status" not in names:  # It is about templates or pairs, or else it is not ours.
        return "neighbor_id" in names or ("cluster" in names[:1] and "url" not in names)
    own = set(takewhile("status".__ne__, names)) - {"id", "url"}
    is_answer = len(own) > 1 and not own.isdisjoint(("cluster", "score"))
    return is_answer and names[0] in ("id", "url") and not any("html" in name.lower() for name in own)


def _is_table_of_ours(names: Sequence[str], statuses: Iterable[object]) -> bool:
    """A crawler's `status` is HTTP's, or a word of its own."""
    return has_answer(names) and ("status" not in names or OK in statuses)


def _in_parquet(file: BinaryIO) -> bool:
    import pyarrow.parquet as pq

    table = pq.ParquetFile(file)
    statuses = chain.from_iterable(part[0].to_pylist() for part in table.iter_batches(columns=["status"]))
    return _is_table_of_ours(table.schema_arrow.names, statuses)


def _in_csv(file: BinaryIO) -> bool:
    text = io.TextIOWrapper(file, "utf-8-sig", "replace", newline="")
    header = text.readline(_HEAD_BYTES)
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))
    rows = csv.DictReader(chain([header], text), delimiter=max(",\t;", key=header.count))
    return _is_table_of_ours(rows.fieldnames or (), (row["status"] for row in rows))


def _in_json(file: BinaryIO) -> bool:
    """Every line counts, as a crawler may have appended to the file."""
    names = list(json.loads(file.readline(_LONGEST_ROW)))
    file.seek(0)
    statuses = (json.loads(line).get("status") for line in file if line.startswith(b"{"))
    if not _is_table_of_ours(names, statuses):
        return False
    file.seek(0)
    keys = [json.dumps(name).encode() for name in names if name in ("cluster", "score")]
    return all(line.isspace() or all(key in line for key in keys) for line in file)
