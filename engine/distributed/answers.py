"""Bringing the rows that were made a bucket at a time back into input order."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.distributed.shuffle import Sheet, Shuffle
from pagekin.engine.pages.batch import OK, Rows
from pagekin.kernels.arrays import Int32s, Int64s, offsets_of

ROW = "\0row"  # A column: each row's page, by its place in the whole input.
Columns = dict[str, Any]


class Share(NamedTuple):
    """What one bucket has for one sheet."""

    block: Sheet  # Of a single block.
    own: Int32s  # The labels in it, ascending,
    labels: Int32s  # and what they become.


def starts_of(sheets: Sequence[Sheet]) -> Int64s:
    return offsets_of(np.array([sheet.size for sheet in sheets]))


def by_sheet(chunks: Iterable[Columns], starts: Int64s) -> Iterator[list[Columns]]:
    """For each sheet, its part of the chunks, which are in input order."""
    done, waiting = 0, list[Columns]()
    for chunk in chunks:
        sheets = np.searchsorted(starts, np.array(chunk[ROW]), "right") - 1
        for start, stop in pairwise([*np.flatnonzero(np.diff(sheets, prepend=-1)).tolist(), len(sheets)]):
            while done < sheets[start]:
                yield waiting
                done, waiting = done + 1, []
            waiting.append({name: values[start:stop] for name, values in chunk.items()})
    for _ in range(done, len(starts) - 1):
        yield waiting
        waiting = []


def gathered(
    shuffle: Shuffle, rows: Rows, start: int, shares: Sequence[Share], blank: Mapping[str, Any]
) -> tuple[Int64s, Columns]:
    """A sheet's table, after each row's page in the sheet. `blank` is a row of a page that gave nothing."""
    unusable = [row for row, status in enumerate(rows.statuses) if status != OK]
    lists: dict[str, list[Any]] = {"id": rows.ids, "url": rows.urls, "status": rows.statuses}
    chunks: list[Columns] = [{name: [values[row] for row in unusable] for name, values in lists.items()}]
    chunks[0][ROW] = [start + row for row in unusable]
    for block, own, labels in shares:
        for chunk in shuffle.read(block, 0):
            chunks.append(chunk | {"cluster": labels[np.searchsorted(own, chunk["cluster"])].tolist()})
    pages = np.fromiter(chain.from_iterable(chunk[ROW] for chunk in chunks), np.int64) - start
    order, columns = np.argsort(pages, kind="stable").tolist(), Columns()
    for name, absent in blank.items():
        values = [value for chunk in chunks for value in chunk.get(name) or [absent] * len(chunk[ROW])]
        columns[name] = [values[row] for row in order]
    return pages[order], columns | {"cluster": np.array(columns["cluster"], np.int32)}
