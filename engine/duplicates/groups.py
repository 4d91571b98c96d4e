"""The groups of copies among some texts, and the text that each group keeps."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.clustering.dbscan import solve_stream
from pagekin.engine.clustering.labels import by_size, search_of
from pagekin.engine.duplicates.runs import Block, blocks_of, shared_runs
from pagekin.engine.search.page_arrays import page_arrays
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage
from pagekin.kernels.arrays import Bools, Floats, Int32s

THRESHOLD = 0.8


class Copies(NamedTuple):
    """Each has a value for each text."""

    sizes: Int32s  # Its distinct runs.
    groups: Int32s  # From 0, the largest first; -1 if it has no copy.
    originals: Int32s  # The text that is kept in its place, or -1.
    scores: Floats  # Its Jaccard with that text.

    @property
    def is_copy(self) -> Bools:
        return self.originals >= 0


def find_copies(blocks: list[Block], threshold: float, backend: Backend, jobs: int) -> Copies:
    """A group keeps its text with the most distinct runs, and of several, the first. Empties `blocks`."""
    with stage("find copies"):
        sizes, rows, sets = shared_runs(blocks, threshold, jobs)
        groups, originals = np.full((2, len(sizes)), -1, np.int32)
        found = Copies(sizes, groups, originals, np.full(len(sizes), np.nan))
        if len(rows) < 2:
            return found
        # The search tries the last of several like texts as their pivot. Where they share a passage and
        # each adds its own words, the shortest is the nearest to all.
        rows = rows[np.argsort(-sizes[rows], kind="stable")]
        pages = page_arrays(None, sets, rows, jobs)._replace(set_sizes=sizes[rows])
        del sets
        scorer = backend.blend_scorer(pages, 0.0)
        search = search_of(scorer, threshold, np.zeros(len(rows), np.int32), backend)
        kept = solve_stream(search, np.ones(len(rows), np.int64), 2)  # A label is its group's first page.
        copies = np.flatnonzero((kept >= 0) & (kept != np.arange(len(rows)))).astype(np.int32)
        if len(copies):
            originals[rows[copies]] = rows[kept[copies]]
            found.scores[rows[copies]] = scorer.pairs(copies, kept[copies])
            groups[rows] = kept
            groups[groups >= 0] = by_size(groups[groups >= 0])
        return found


def copies_among(pages: Iterable[tuple[str, str]], options: Options) -> Bools:
    """Which pages, each a text and a title, are not kept. Of `options`, only where to run counts."""
    where = Options(
        backend=options.backend, devices=options.devices, memory=options.memory, jobs=options.jobs
    )
    return find_copies(list(blocks_of(pages)), THRESHOLD, choose_backend(where), where.threads).is_copy
