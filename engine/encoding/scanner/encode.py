"""Tags, classes and layout for a batch of pages, with what comes of the same scan."""

from collections.abc import Collection

import numpy as np

from pagekin.engine.encoding.scanner.interning import FULL, Empty, new_table, tokens_of
from pagekin.engine.encoding.scanner.layout import new_layout
from pagekin.engine.encoding.scanner.nesting import new_stack
from pagekin.engine.encoding.scanner.references import decoded_size
from pagekin.engine.encoding.scanner.rules import RULES_OF_VERSION
from pagekin.engine.encoding.scanner.scan import FINDING, MOST_DEPTH, OPENED, Outputs, Workspace, scan
from pagekin.engine.encoding.scanner.sniffing import STATUSES
from pagekin.engine.encoding.scanner.weighing import Saliences
from pagekin.engine.encoding.table import LAYOUT_COMPANIONS
from pagekin.engine.encoding.versions import layout_version
from pagekin.engine.pages.batch import OK, PageBatch
from pagekin.engine.pages.features import Feature, Ragged
from pagekin.engine.pages.subset import take_spans
from pagekin.engine.readers.batching import Batch
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Array
from pagekin.kernels.cpu.marks import MOST_MARKS

FEATURES = ("tags", "classes", "layout")
# Real pages fit the first guess at the room needed. As no page may hold more than so many names, a batch is
# scanned again only a few times.
BYTES_AN_ENTRY, LEAST_ENTRIES, VALUES_AN_ENTRY, GROWTH = 128, 1024, 16, 4
MOST_FIRST_ENTRIES, MOST_FIRST_DEPTH = 1 << 17, 1 << 14
TITLE_BYTES = 160


def encode(
    batch: PageBatch, names: Collection[str], options: Options, without: int = 0
) -> dict[str, Feature]:
    """The features `names` for every row. Input that is not a page gets a status, and empty features.

    `without` holds rules of `layout` to leave out, for the benchmark that shows what each is worth.
    """
    wanted = {*names, *("layout" for name in names if name in LAYOUT_COMPANIONS)}
    out, marks, findings = _scanned(batch, wanted, RULES_OF_VERSION[layout_version(options)] & ~without)
    for page in np.flatnonzero(findings["status"]).tolist():
        if batch.rows.statuses[page] == OK:
            batch.rows.statuses[page] = STATUSES[findings["status"][page]]

    def feature(name: str) -> Feature:
        if name == "signs":
            return findings["signs"][:, None].copy()
        if name == "title":
            lengths = np.minimum(findings["title_stop"] - findings["title_start"], TITLE_BYTES)
            return take_spans(batch.data, batch.starts + findings["title_start"], lengths)
        offsets = np.append(0, findings[name])
        if name == "salience":
            return Ragged(offsets, out.saliences.values[: offsets[-1]].copy())
        if name == "marks":
            return Ragged(offsets, marks[: offsets[-1]].copy())
        return tokens_of(getattr(out, name), offsets)

    return {name: feature(name) for name in names}


def new_scan(
    rooms: list[int], depths: int, largest_page: int, rules: int, empty: Empty = np.empty, marks: int = 0
) -> tuple[Outputs, Workspace]:
    """`rooms` has the entries for each of `FEATURES`, then those for parts and labels; `marks`, for marks."""
    tags, classes, layout = (new_table(room, room * VALUES_AN_ENTRY, empty) for room in rooms[:-1])
    saliences = Saliences(np.zeros(1, np.int64), empty(len(layout.values), np.uint16))
    decoded, spelled = empty(2 * decoded_size(largest_page), np.uint8).reshape(2, -1)
    opened = np.empty(depths, OPENED)
    opened[0] = 0
    parts = new_layout(rules, rooms[-1], empty, empty(marks, np.uint32))
    work = Workspace(parts, *new_stack(depths), opened, decoded, spelled)
    return Outputs(tags, classes, layout, saliences), work


def _scanned(batch: PageBatch, wanted: set[str], rules: int) -> tuple[Outputs, Array, Array]:
    """Scans until all fits. Only what ran out of room grows, so that memory follows what the pages hold."""
    sizes = batch.ends - batch.starts
    first = min(int(sizes.sum()) // BYTES_AN_ENTRY, MOST_FIRST_ENTRIES) + LEAST_ENTRIES
    rooms = [first * (name in wanted) for name in (*FEATURES, "layout")]
    depths = min(rooms[-1], MOST_FIRST_DEPTH) + 1
    empty: Empty = batch.workspace.empty if isinstance(batch, Batch) and batch.workspace else np.empty
    marks = int(np.minimum(sizes + 1, MOST_MARKS).sum()) * ("marks" in wanted)
    while True:
        out, work = new_scan(rooms, depths, int(sizes.max(initial=0)), rules, empty, marks)
        findings = np.zeros(len(sizes), FINDING)
        if scan(batch.data, batch.starts, batch.ends, out, work, findings):
            return out, work.layout.marks.values, findings
        full = [bool(table.state[FULL]) for table in (out.tags, out.classes, out.layout, work.layout.known)]
        rooms = [room * GROWTH if is_full else room for room, is_full in zip(rooms, full, strict=True)]
        depths = depths if any(full) else min(depths * GROWTH, MOST_DEPTH + 1)
        del out, work  # Before the larger ones are made.
