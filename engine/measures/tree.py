"""The `tree` measure: `1 - TED / (nodes(a) + nodes(b))`, blended with `style` when the weight is under 1."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.backends.cpu.backend import CpuBackend
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.search.page_arrays import page_arrays
from pagekin.engine.search.passes import Search
from pagekin.engine.search.scorer import Scorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options, format_size
from pagekin.kernels.arrays import Bools, Floats, Int32s, Int64s
from pagekin.kernels.pages import RULED_OUT, TOLERANCE, PageArrays
from pagekin.kernels.threads import run_each
from pagekin.kernels.tree.apted import bytes_needed, edit_distance
from pagekin.kernels.tree.bounds import string_distance, top_down_distance
from pagekin.kernels.tree.shape import first_malformed

ROUNDING = 1e-12  # A bound reached by other arithmetic must not fall a bit short of the score.


def features(options: Options) -> tuple[str, ...]:
    return ("tree", "tree_sizes") + ("classes",) * (options.sequence_weight < 1)


def build(corpus: Corpus, rows: Int32s, options: Options, backend: Backend) -> Scorer:
    classes = corpus.sets("classes") if options.sequence_weight < 1 else None
    if options.sequence_weight == 0:
        return CpuBackend(options).blend_scorer(page_arrays(None, classes, rows, options.threads), 0.0)
    pages = page_arrays(corpus.tokens("tree"), classes, rows, options.threads)
    stored, names = corpus.ragged("tree_sizes"), [corpus.rows.ids[row] for row in rows]
    sizes = np.concatenate([np.zeros(0, np.int32), *map(stored.row, rows)]).astype(np.int32, copy=False)
    if len(sizes) != len(pages.tags) or first_malformed(pages.tag_offsets, sizes) >= 0:
        raise PagekinError("the trees in this corpus are damaged; encode it again")
    return TreeScorer(pages, sizes, names, options)


class TreeScorer(Scorer):
    """Squeezes each pair's distance between bounds, and runs APTED only if they leave the answer open.

    `pages` holds the labels in preorder as its sequences, and `sizes` runs beside them.
    """

    pages: PageArrays

    def __init__(self, pages: PageArrays, sizes: Int32s, names: Sequence[str], options: Options) -> None:
        super().__init__(len(names), options.threads, options.memory_limit)
        self.pages, self.sizes, self.names = pages, sizes, names
        self.weight = options.sequence_weight
        self.nodes = np.diff(pages.tag_offsets)
        # As TED >= max(n, m) - LCS, a score is at most `weight * min(n, m) / (n + m) + share * blend`.
        self._share = 1 - self.weight / 2
        self._blend = CpuBackend(options).blend_scorer(pages, self.weight / 2 / self._share)

    def tree(self, page: int) -> tuple[Int32s, Int32s]:
        """Its labels and subtree sizes, in preorder."""
        nodes = slice(self.pages.tag_offsets[page], self.pages.tag_offsets[page + 1])
        return self.pages.tags[nodes].astype(np.int32), self.sizes[nodes]

    def bounds(self, rows: Int32s, columns: Int32s) -> Floats:
        n, m = self.nodes[rows][:, None], self.nodes[columns]
        by_size: Floats = self.weight * np.minimum(n, m) / (n + m) + ROUNDING
        return by_size + self._share * self._blend.bounds(rows, columns)

    def pairs(self, left: Int32s, right: Int32s, cutoff: float = 0.0) -> Floats:
        return self._scores(left, right, cutoff, exact=True)

    def decide(self, left: Int32s, right: Int32s, threshold: float) -> Bools:
        return self._scores(left, right, threshold, exact=False) >= threshold - TOLERANCE

    def block(self, rows: Int32s, columns: Int32s, cutoff: float = 0.0) -> Floats:
        if len(columns) == self.size:  # A strip of the whole matrix.
            self._refuse_large_among(columns, np.zeros(self.size, np.int32), cutoff)
        row, column = np.nonzero(self.bounds(rows, columns) >= cutoff - TOLERANCE)
        scores = np.full((len(rows), len(columns)), float(RULED_OUT))
        scores[row, column] = self.pairs(rows[row], columns[column], cutoff)
        return scores

    def matrix(self, pages: Int32s, cutoff: float = 0.0) -> Floats:
        self._refuse_large_among(pages, np.zeros(len(pages), np.int32), cutoff)
        return super().matrix(pages, cutoff)

    def search(self, threshold: float, partition: Int32s) -> Search:
        self._refuse_large_among(np.arange(self.size, dtype=np.int32), partition, threshold)
        return super().search(threshold, partition)

    def _scores(self, left: Int32s, right: Int32s, cutoff: float, exact: bool) -> Floats:
        """Without `exact`, a pair that reaches the cutoff may get any lower score that also does."""
        keys = np.minimum(left, right).astype(np.int64) * self.size + np.maximum(left, right)
        keys, places = np.unique(keys, return_inverse=True)
        left, right = (pages.astype(np.int32) for pages in np.divmod(keys, max(1, self.size)))
        n, m = self.nodes[left], self.nodes[right]
        blend_cutoff = max(0.0, (cutoff - TOLERANCE - self.weight / 2) / self._share)
        overlap, lcs = self._blend.pair_parts(left, right, blend_cutoff)
        union = self.pages.set_sizes[left].astype(np.int64) + self.pages.set_sizes[right] - overlap
        style = np.where(union == 0, 1.0, overlap / np.maximum(union, 1))

        def scores_at(distances: Int64s) -> Floats:
            return np.asarray(self.weight * (1 - distances / (n + m)) + (1 - self.weight) * style)

        def unsettled() -> Int64s:
            return np.flatnonzero((least <= allowed) & (least < most) & (exact | (most > allowed)))

        # The greatest distance that can reach the cutoff, by the very arithmetic that gives the score.
        spare = 1 - (cutoff - TOLERANCE - (1 - self.weight) * style) / self.weight
        allowed = np.floor(np.clip(spare, -1, 1) * (n + m) + 0.5).astype(np.int64)
        allowed -= scores_at(allowed) < cutoff - TOLERANCE
        allowed[overlap == RULED_OUT] = -1
        least, most = np.maximum(n, m) - lcs, np.where(left == right, 0, n + m)
        self.work["removed by preorder LCS"] += int(np.count_nonzero(least > allowed))
        todo = unsettled()
        self._refuse_large(left[todo], right[todo])

        todo = todo[allowed[todo] < np.maximum(n, m)[todo]]  # No string distance is greater.
        least[todo] = np.maximum(least[todo], self._distances(string_distance, left, right, allowed, todo))
        self.work["removed by string distance"] += int(np.count_nonzero(least[todo] > allowed[todo]))
        todo = unsettled()
        most[todo] = self._distances(lambda *given: top_down_distance(*given[:4]), left, right, most, todo)
        mapped, todo = len(todo), unsettled()
        self.work["settled by a top-down mapping"] += mapped - len(todo)
        most[todo] = self._distances(edit_distance, left, right, np.minimum(most, allowed), todo)
        self.work["scored by APTED"] += len(todo)
        return np.where(most <= allowed, scores_at(most), float(RULED_OUT))[places]

    def _distances(
        self, distance: Callable[..., int], left: Int32s, right: Int32s, limits: Int64s, pairs: Int64s
    ) -> Int64s:
        """For each of `pairs`: the largest first, and as many at a time as fit in memory."""
        left, right, limits = left[pairs], right[pairs], limits[pairs]
        distances = np.empty(len(pairs), np.int64)

        def measure(group: Int64s, index: int) -> None:
            pair = group[index]
            distances[pair] = distance(*self.tree(left[pair]), *self.tree(right[pair]), int(limits[pair]))

        needs = bytes_needed(self.nodes[left], self.nodes[right])
        order = np.argsort(-needs, kind="stable")
        at_once = np.minimum(self.jobs, self.memory // needs[order])
        for jobs in np.unique(at_once).tolist():
            group = order[at_once == jobs]
            run_each(partial(measure, group), len(group), jobs)
        return distances

    def _refuse_large(self, left: Int32s, right: Int32s) -> None:
        needs = bytes_needed(self.nodes[left], self.nodes[right])
        if needs.max(initial=0) > self.memory:
            pair = needs.argmax()
            first, second = (f"{self.names[p]} ({self.nodes[p]:,} nodes)" for p in (left[pair], right[pair]))
            raise PagekinError(
                f"the tree edit distance of {first} and {second} needs {format_size(needs[pair])}, and the "
                f"memory limit is {format_size(self.memory)}; "
                "raise it, leave a page out or use another measure"
            )

    def _refuse_large_among(self, pages: Int32s, partition: Int32s, cutoff: float) -> None:
        """Before any long work, name a pair that is too large and that no bound rules out."""
        nodes = self.nodes[pages]
        large = np.flatnonzero(bytes_needed(nodes, nodes) > self.memory)
        for place in large[np.argsort(-nodes[large], kind="stable")]:
            possible = self.bounds(pages[place : place + 1], pages)[0] >= cutoff - TOLERANCE
            others = pages[possible & (partition == partition[place]) & (pages != pages[place])]
            self._refuse_large(np.full(len(others), pages[place]), others)
