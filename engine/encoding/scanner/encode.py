"""Tags, classes and layout tokens for a batch of pages."""

from collections.abc import Collection

import numpy as np

from pagekin.engine.encoding.scanner.interning import new_table, tokens_of
from pagekin.engine.encoding.scanner.layout import new_layout
from pagekin.engine.encoding.scanner.nesting import new_stack
from pagekin.engine.encoding.scanner.references import decoded_size
from pagekin.engine.encoding.scanner.rules import ALL_RULES
from pagekin.engine.encoding.scanner.scan import OPENED, Outputs, Workspace, scan
from pagekin.engine.encoding.scanner.sniffing import STATUSES
from pagekin.engine.pages.batch import OK, PageBatch
from pagekin.engine.pages.features import Tokens
from pagekin.engine.settings.options import Options

FEATURES = Outputs._fields
# Real pages fit the first guess at the room needed. As no batch holds more names than a few a byte,
# it is scanned again only a fixed number of times.
BYTES_AN_ENTRY, LEAST_ENTRIES, VALUES_AN_ENTRY, GROWTH = 128, 1024, 16, 4


def encode(
    batch: PageBatch, names: Collection[str], options: Options, rules: int = ALL_RULES
) -> dict[str, Tokens]:
    """The features `names` for every row. Input that is not a page gets a status, and empty features."""
    sizes = batch.ends - batch.starts
    offsets = np.zeros((len(FEATURES), len(sizes) + 1), np.int64)
    statuses = np.empty(len(sizes), np.uint8)
    decoded, spelled = np.empty((2, decoded_size(int(sizes.max(initial=0)))), np.uint8)
    room = int(sizes.sum()) // BYTES_AN_ENTRY + LEAST_ENTRIES
    while True:
        rooms = {name: room if name in names else 0 for name in FEATURES}
        out = Outputs(*(new_table(entries, entries * VALUES_AN_ENTRY) for entries in rooms.values()))
        depths = rooms["layout"] + 1
        layout, opened = new_layout(rules, rooms["layout"]), np.empty(depths, OPENED)
        opened[0] = 0
        work = Workspace(layout, *new_stack(depths), opened, decoded, spelled)
        if scan(batch.data, batch.starts, batch.ends, out, work, offsets, statuses):
            break
        room *= GROWTH
    for page in np.flatnonzero(statuses).tolist():
        if batch.rows.statuses[page] == OK:
            batch.rows.statuses[page] = STATUSES[statuses[page]]
    return {name: tokens_of(out[i], offsets[i]) for i, name in enumerate(FEATURES) if name in names}
