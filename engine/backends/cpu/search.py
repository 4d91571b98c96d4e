"""The search for neighbours on the CPU: whole groups of pages are ruled out, or joined, at once."""

from typing import NamedTuple

import numpy as np

from pagekin.engine.backends.cpu.near_miss import link_large_groups
from pagekin.engine.backends.cpu.pair_scorer import PairScorer
from pagekin.engine.backends.cpu.pool import Pool
from pagekin.engine.backends.cpu.whole_groups import pack_whole
from pagekin.engine.search.passes import WHOLE, Share
from pagekin.kernels.arrays import Array, Bools, Bytes, Int32s, Int64s, UInt32s, offsets_of
from pagekin.kernels.cpu.candidates import GroupIndex, new_probe
from pagekin.kernels.cpu.groups import SET_RADIUS, TAG_RADIUS, Groups, summarise_groups
from pagekin.kernels.cpu.meeting import Context
from pagekin.kernels.cpu.pairs import Rule, least_overlap_share
from pagekin.kernels.cpu.postings import Sets, choose_head, index_sets
from pagekin.kernels.cpu.prefixes import HEAD_LEVEL, LAST_LEVEL, find_prefixes, item_levels
from pagekin.kernels.cpu.sweep import COUNT, JOIN, REACH, Sweep, link_families, sweep
from pagekin.kernels.cpu.union_find import roots_of, unite_pairs
from pagekin.kernels.pages import TOLERANCE, Stars
from pagekin.kernels.threads import run_each, run_ranges, stop_if_asked

QUERY_PAGES = 64  # Where each page has a result of its own, a query is at most this many.
PAGES_A_STRIPE = 64
PIECES_A_THREAD = 128
SETS_A_PIECE = 512
HEAD_FROM = 8
DENSE_FROM = 1024  # Groups, of at most this many pages on average:
DENSE_GROUP = 4
NO_LABEL = np.iinfo(np.int64).max


class Families(NamedTuple):
    """Pages that the index cannot keep apart. No page has a neighbour outside its family."""

    of_page: Int32s
    is_dense: (
        Bools  # Of each page's family: it is large, and neither stars nor lists spare many of its pairs.
    )
    compared: int  # Pairs of groups, to find all this.


class CpuSearch:
    def __init__(self, scorer: PairScorer, stars: Stars, threshold: float, partition: Int32s) -> None:
        self.scorer, self.stars, self.partition = scorer, stars, partition
        self.rule = Rule(scorer.weight, threshold - TOLERANCE)

    def count(self, rows: Int32s, weights: Int64s, enough: int) -> Int64s:
        pages = np.arange(self.scorer.size, dtype=np.int32)
        counts = weights.astype(np.int64)
        queries = self._groups(rows[counts[rows] < enough], self.stars.pivot, QUERY_PAGES)
        targets = self._groups(pages, self.stars.pivot)
        target_of = np.zeros(self.scorer.size, np.int64)
        target_of[targets.pivots] = np.arange(len(targets.pivots))
        totals = np.add.reduceat(counts[targets.members], targets.offsets[:-1])
        job = self._job(COUNT, queries, targets)
        job = job._replace(own=target_of[queries.pivots], values=totals, enough=int(enough), results=counts)
        self._run(job, self._tasks(np.ones(len(queries.pivots), np.int64)), weights.astype(np.int64))
        return np.minimum(counts[rows], enough)

    def join(self, rows: Int32s, share: Share = WHOLE) -> Int32s:
        parents, pivots = np.arange(self.scorer.size, dtype=np.int32), self._pivots_among(rows)
        unite_pairs(parents, rows, pivots[rows])
        groups = self._groups(rows, pivots)
        job = self._job(JOIN, groups, groups)._replace(parents=parents)
        job.spans[:, 0] = np.arange(len(groups.pivots)) + 1
        stripes = np.minimum(1 + np.diff(groups.offsets) // PAGES_A_STRIPE, 4 * self.scorer.jobs)
        stripes[np.arange(len(stripes)) % share.parts != share.part] = 0
        for query, target in self._run(job, self._tasks(stripes)):
            link_large_groups(self.scorer, groups, query, target, self.rule, parents)
        return roots_of(parents, rows)

    def reach(self, rows: Int32s, cores: Int32s, labels: Int32s) -> Int32s:
        queries = self._groups(rows, self.stars.pivot, QUERY_PAGES)
        targets = self._groups(cores, self._pivots_among(cores))
        values = labels[np.searchsorted(cores, targets.pivots)].astype(np.int64)
        job = self._job(REACH, queries, targets)._replace(
            values=values, results=np.full(self.scorer.size, NO_LABEL)
        )
        self._run(job, self._tasks(np.ones(len(queries.pivots), np.int64)))
        return np.where(job.results[rows] == NO_LABEL, -1, job.results[rows]).astype(np.int32)

    def families(self) -> Families:
        """For a back end that tries the pairs itself."""
        pages = np.arange(self.scorer.size, dtype=np.int32)
        if least_overlap_share(self.rule) == 0:
            return Families(self.partition, np.zeros(len(pages), bool), 0)
        parents, groups = pages.copy(), self._groups(pages, self.stars.pivot)
        unite_pairs(parents, pages, self.stars.pivot)
        job = self._job(JOIN, groups, groups)._replace(parents=parents)
        job.spans[:, 0] = np.arange(len(groups.pivots)) + 1
        # Where many small groups share no list, telling them apart would itself be the quadratic work.
        whole, sizes = job.group_index.whole, np.diff(groups.offsets)
        pivots = groups.pivots[whole.targets]
        _, first, partition = np.unique(self.partition[pivots], return_index=True, return_inverse=True)
        lumped = _are_dense(partition, sizes[whole.targets])[partition]
        unite_pairs(parents, pivots[lumped], pivots[first[partition[lumped]]])
        whole = whole._replace(
            targets=whole.targets[~lumped],
            target_words=np.ascontiguousarray(whole.target_words[:, ~lumped]),
            target_needs=whole.target_needs[~lumped],
        )
        job = job._replace(group_index=job.group_index._replace(whole=whole))
        context = Context(self.scorer.pages, self.stars, sizes[:0], self.rule)
        probes, compared = Pool(lambda: new_probe(len(sizes))), []

        def link(start: int, stop: int) -> None:
            stop_if_asked()
            with self.scorer.scratch() as scratch, probes.borrow() as probe:
                compared.append(link_families(context, job, start, stop, probe, scratch))

        run_ranges(link, len(sizes), self.scorer.jobs, 16, most=512)
        roots = roots_of(parents, pages)
        return Families(roots, _are_dense(roots[groups.pivots], sizes)[roots], sum(compared))

    def _pivots_among(self, rows: Int32s) -> Int32s:
        """A star holds together only if its pivot is among the rows; otherwise each page stands alone."""
        is_row = np.zeros(self.scorer.size, bool)
        is_row[rows] = True
        return np.where(
            is_row[self.stars.pivot], self.stars.pivot, np.arange(self.scorer.size, dtype=np.int32)
        )

    def _groups(self, rows: Int32s, pivot_of: Int32s, at_most: int | None = None) -> Groups:
        """The rows by pivot: by partition, and the largest group first."""
        pages, lengths, pivots = self.scorer.pages, self.scorer.lengths, pivot_of[rows]
        sizes = pages.set_sizes
        traits = np.stack([sizes[rows], lengths[rows], sizes[rows], lengths[rows]], axis=1).astype(np.int32)
        traits[:, SET_RADIUS] += sizes[pivots] - 2 * self.stars.overlap[rows]
        traits[:, TAG_RADIUS] += lengths[pivots] - 2 * self.stars.lcs[rows]
        traits[pivots == rows, SET_RADIUS:] = 0
        members_of = np.bincount(pivots, minlength=self.scorer.size)
        used = np.flatnonzero(members_of)
        rank = np.zeros(self.scorer.size, np.int64)
        rank[used[np.lexsort((sizes[used], -members_of[used], self.partition[used]))]] = np.arange(len(used))
        order = np.argsort(rank[pivots] << 32 | traits[:, SET_RADIUS] + traits[:, TAG_RADIUS])
        members, traits, pivots = rows[order], traits[order], pivots[order]
        is_start = np.diff(pivots, prepend=-1) != 0
        if at_most:
            is_start[::at_most] = True
        starts = np.flatnonzero(is_start)
        least, most = (bound.reduceat(traits, starts) for bound in (np.minimum, np.maximum))
        counts = np.zeros((len(starts), pages.tag_counts.shape[1]), np.uint16)
        unfilled = np.zeros(len(starts) + 1, np.int64), np.zeros(0, np.uint32)
        offsets = np.append(starts, len(rows))
        return self._summarised(
            Groups(offsets, members, traits, pivots[starts], least, most, ~counts, counts, *unfilled)
        )

    def _summarised(self, groups: Groups) -> Groups:
        unions: dict[int, UInt32s] = {-1: groups.union_items}
        piece_of = groups.offsets[:-1] // 2048
        cuts = [*np.flatnonzero(np.diff(piece_of, prepend=-1)).tolist(), len(groups.pivots)]

        def summarise(piece: int) -> None:
            with self.scorer.scratch() as scratch:
                union = summarise_groups(
                    self.scorer.pages, groups, cuts[piece], cuts[piece + 1], scratch.marks
                )
            unions[piece] = union.copy()  # Frees the room that it did not need.

        run_each(summarise, len(cuts) - 1, self.scorer.jobs)
        items = np.concatenate([unions.pop(piece) for piece in sorted(unions)])
        return groups._replace(union_offsets=offsets_of(groups.union_offsets[1:]), union_items=items)

    def _job(self, mode: int, queries: Groups, targets: Groups) -> Sweep:
        theirs, ours = self.partition[targets.pivots], self.partition[queries.pivots]
        spans = np.stack(
            [np.searchsorted(theirs, ours, "left"), np.searchsorted(theirs, ours, "right")], axis=1
        )
        own, values = np.full(len(ours), -1), np.zeros(len(theirs), np.int64)
        index = self._index(queries, targets)
        return Sweep(mode, queries, targets, index, spans, own, values, 0, np.zeros(0, np.int32), values[:0])

    def _index(self, queries: Groups, targets: Groups) -> GroupIndex:
        weights, every = self.scorer.pages.item_weights, np.arange(len(targets.pivots), dtype=np.int32)
        unions = Sets(targets.union_offsets, targets.union_items, every, weights)
        holder_counts, head_bit = choose_head(unions, HEAD_FROM)
        levels = item_levels(holder_counts, head_bit)
        theirs = self._prefixes(targets, levels)
        ours = theirs if queries is targets else self._prefixes(queries, levels)
        last_levels = theirs[:, LAST_LEVEL].astype(np.uint8)
        chosen = [
            np.flatnonzero(each[:, LAST_LEVEL] == HEAD_LEVEL).astype(np.int32) for each in (ours, theirs)
        ]
        share = least_overlap_share(self.rule)
        whole = pack_whole((queries, targets), chosen, weights, levels == HEAD_LEVEL, share, self.scorer.jobs)
        # Where groups meet only each other, a list of one names nothing but the query itself.
        postings = index_sets(unions, head_bit, levels, last_levels, shortest=1 + (queries is targets))
        return GroupIndex(weights, levels, postings, ours, theirs, whole)

    def _prefixes(self, groups: Groups, levels: Bytes) -> Int32s:
        prefixes = np.empty((len(groups.pivots), 3), np.int32)

        def find(start: int, stop: int) -> None:
            find_prefixes(self.scorer.pages, groups, start, levels, self.rule, prefixes[start:stop])

        run_ranges(find, len(prefixes), self.scorer.jobs, 256, most=512)
        return prefixes

    @staticmethod
    def _tasks(stripes: Int64s) -> Int64s:
        query = np.repeat(np.arange(len(stripes)), stripes)
        return np.stack([query, np.arange(len(query)) - offsets_of(stripes)[query], stripes[query]], axis=1)

    def _run(self, job: Sweep, tasks: Int64s, weights: Int64s | None = None) -> list[tuple[int, int]]:
        weights = np.ones(self.scorer.size, np.int64) if weights is None else weights
        context = Context(self.scorer.pages, self.stars, weights, self.rule)
        probes = Pool(lambda: new_probe(len(job.targets.pivots)))
        deferred: list[int] = []
        pieces = PIECES_A_THREAD * self.scorer.jobs
        if not self.rule.weight:  # Threads would spend longer handing over the GIL than on a piece.
            pieces = min(pieces, 2 * self.scorer.jobs + len(job.queries.members) // SETS_A_PIECE)
        # The first tasks are the largest groups, so pieces start small and grow.
        cuts = np.unique((np.linspace(0, 1, pieces + len(tasks) // 512) ** 2 * len(tasks)).astype(int))

        def run(piece: int) -> None:
            stop_if_asked()
            with self.scorer.scratch() as scratch, probes.borrow() as probe:
                deferred.extend(sweep(context, job, tasks[cuts[piece] : cuts[piece + 1]], probe, scratch))

        run_each(run, len(cuts) - 1, self.scorer.jobs)
        return sorted(zip(deferred[::2], deferred[1::2], strict=True))


def _are_dense(sets: Array, sizes: Int64s) -> Bools:
    """For each set of groups, from the set and the size of each group."""
    groups = np.bincount(sets)
    return np.asarray((groups >= DENSE_FROM) & (np.bincount(sets, sizes) <= DENSE_GROUP * groups))
