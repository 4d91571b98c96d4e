"""The `vector`, `hub_counts` and `pieces` features for a batch of pages."""

from collections.abc import Collection

import numpy as np

from pagekin.engine.encoding.pagetovec.cells import CELLS, fit, most_cells, write_cells
from pagekin.engine.encoding.pagetovec.count_names import Count
from pagekin.engine.encoding.pagetovec.counts import SUMS, count_markup
from pagekin.engine.encoding.pagetovec.keywords import Keywords, keyword_table
from pagekin.engine.encoding.pagetovec.nodes import COLUMNS
from pagekin.engine.encoding.pagetovec.pieces import write_pieces
from pagekin.engine.encoding.pagetovec.prune import mark_boilerplate, prune
from pagekin.engine.encoding.pagetovec.reading import Room, read_nodes
from pagekin.engine.encoding.scanner.nesting import new_stack
from pagekin.engine.encoding.scanner.references import decoded_size
from pagekin.engine.encoding.scanner.tokenizer import LESS
from pagekin.engine.pages.batch import OK, PageBatch
from pagekin.engine.pages.features import Feature, Ragged
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Array, Bytes, Int64s
from pagekin.kernels.compiling import kernel


def encode(batch: PageBatch, names: Collection[str], options: Options) -> dict[str, Feature]:
    """The features `names` for every row; zeros for an unusable page."""
    keywords = keyword_table(options.boilerplate)
    ends = np.where([status == OK for status in batch.rows.statuses], batch.ends, batch.starts)
    tags_of = np.zeros(len(ends), np.int64)
    _count_tags(batch.data, batch.starts, ends, tags_of)
    size, tags = int((ends - batch.starts).max(initial=0)), int(tags_of.max(initial=0))
    most_nodes = 2 * tags + 2  # The body, each tag, and the text around them.
    room = Room(
        np.empty((most_nodes, COLUMNS), np.int64),
        *new_stack(tags + 2),
        np.empty(tags + 2, np.int64),
        np.empty(decoded_size(size), np.uint8),
    )
    cells = np.empty(most_cells(most_nodes, decoded_size(size)), np.int8)
    sums = np.empty((most_nodes, SUMS), np.int64)
    vectors, counts = np.zeros((len(ends), CELLS), np.int8), np.zeros((len(ends), len(Count)), np.int64)
    pieces = Ragged(
        np.zeros(len(ends) + 1, np.int64), np.empty(2 * int(tags_of.sum()) + 2 * len(ends), np.int64)
    )
    _encode(batch.data, batch.starts, ends, keywords, room, cells, sums, vectors, counts, *pieces)
    made: dict[str, Feature] = {"vector": vectors, "hub_counts": counts.astype(np.float32)}
    made["pieces"] = Ragged(pieces.offsets, pieces.values[: pieces.offsets[-1]].copy())
    return {name: feature for name, feature in made.items() if name in names}


@kernel
def _count_tags(data: Bytes, starts: Int64s, ends: Int64s, tags_of: Int64s) -> None:
    for number in range(len(starts)):
        page, tags = data[starts[number] : ends[number]], 0
        for at in range(len(page)):
            tags += page[at] == LESS
        tags_of[number] = tags


@kernel
def _encode(
    data: Bytes,
    starts: Int64s,
    ends: Int64s,
    keywords: Keywords,
    room: Room,
    cells: Array,
    sums: Int64s,
    vectors: Array,
    counts: Int64s,
    offsets: Int64s,
    pieces: Int64s,
) -> None:
    for number in range(len(starts)):
        count = read_nodes(data[starts[number] : ends[number]], keywords, room, counts[number])
        mark_boilerplate(room.nodes, count)
        offsets[number + 1] = write_pieces(room.nodes, count, sums, pieces, offsets[number])
        count = prune(room.nodes, count, sums)
        fit(cells, write_cells(room.nodes, count, cells), vectors[number])
        count_markup(room.nodes, count, sums, counts[number])
