"""Tags, classes and layout tokens for a batch of pages."""

from collections.abc import Collection

import numpy as np

from pagekin.engine.batch import OK, PageBatch
from pagekin.engine.features import Tokens
from pagekin.engine.options import Options
from pagekin.engine.scanner.interning import new_table, tokens_of
from pagekin.engine.scanner.nesting import new_stack
from pagekin.engine.scanner.references import decoded_size
from pagekin.engine.scanner.scan import scan
from pagekin.engine.scanner.sniffing import STATUSES

FEATURES = ("tags", "classes", "layout")


def encode(batch: PageBatch, names: Collection[str], options: Options) -> dict[str, Tokens]:
    """The features `names` for every row. Input that is not a page gets a status, and empty features."""
    sizes = batch.ends - batch.starts
    wanted = [feature in names for feature in FEATURES]
    offsets = np.zeros((len(FEATURES), len(sizes) + 1), np.int64)
    statuses = np.empty(len(sizes), np.uint8)
    scratch = np.empty(decoded_size(int(sizes.max(initial=0))), np.uint8)
    room = int(sizes.sum()) // 256 + 256
    while True:
        tables = [new_table(room * want, 16 * room * want) for want in (*wanted, wanted[2])]
        stack, innermost = new_stack(room)
        if scan(
            batch.data,
            batch.starts,
            batch.ends,
            *wanted,
            *tables,
            stack,
            innermost,
            np.zeros(room, np.int32),
            scratch,
            offsets,
            statuses,
        ):
            break
        room *= 4
    for page in np.flatnonzero(statuses).tolist():
        if batch.rows.statuses[page] == OK:
            batch.rows.statuses[page] = STATUSES[statuses[page]]
    return {name: tokens_of(tables[i], offsets[i]) for i, name in enumerate(FEATURES) if wanted[i]}
