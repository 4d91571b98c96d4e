"""The default method's second step: from families, which share a frame, to page types.

docs/page-types.md has the definition. Pages are taken in an order that their content alone decides, so the
result does not depend on the input's.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pagekin.engine.clustering.labels import by_size, row_labels
from pagekin.engine.clustering.members import Members, first_least
from pagekin.engine.clustering.neighbourhoods import joined_families, neighbourhoods
from pagekin.engine.clustering.profiles import (
    PAGES_A_PIECE,
    TypeIndex,
    join_profiles,
    page_parts,
    profiles_of,
)
from pagekin.engine.clustering.type_model import merge_by_model
from pagekin.engine.measures.distinct import Distinct
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Array, Bools, Floats, Int32s, Int64s
from pagekin.kernels.cpu.profile_merging import MERGE, Groups
from pagekin.kernels.cpu.profiles import Profiles, digest_pages
from pagekin.kernels.threads import run_each, run_ranges

LEAST_FAMILY = 4  # Pages. A smaller family cannot hold two types that each recur.
# Types are learned from a sample of a large family. Its worst-fitting pages then join the sample, as a rare
# type is among them, for as long as that finds more types.
FIRST_SAMPLE, LATER_SAMPLE, MOST_ROUNDS = 128, 64, 8
DOUBTFUL = 0.7  # Under this confidence, users are told that a cluster may hold two types.
# A merge bears on a type's confidence if its smaller side has so many pages, and this share of the type's.
DOUBTED_PAGES, DOUBTED_SHARE = 3, 0.05

# Takes groups of pages, and a row of each, and gives a `MERGE` for each. Training has its own.
Merger = Callable[[Groups, Int32s], Array]


@dataclass(eq=False, repr=False)
class PageTypes:
    labels: Int32s  # The cluster of each row, or -1.
    families: Int32s  # The family of each cluster.
    confidence: Floats  # That each cluster is one type.
    _learner: "_Learner"
    _clusters: Int32s  # By type; -1 for one with too few pages.

    def profiles(self) -> tuple[Profiles, Int32s, Int32s]:
        """The profiles of every type, by ascending family; the family of each; and its cluster, or -1."""
        learner = self._learner
        profiles, groups = learner.type_profiles(learner.sampled)
        return profiles, learner.families[groups], self._clusters[learner.type_of[groups]]


def find_page_types(
    corpus: Corpus, distinct: Distinct, families: Int32s, options: Options, merger: Merger = merge_by_model
) -> PageTypes:
    """`families` has a label for each row, from DBSCAN."""
    learner = _Learner(corpus, distinct, families, options.threads, merger)
    types = learner.join(learner.learn(), lambda rows: neighbourhoods(corpus, distinct, rows, options))
    by_page = np.full(len(distinct.rows), -1, np.int32)
    is_cluster = np.bincount(types, learner.copies, len(types)) >= options.min_samples
    by_page[learner.pages] = np.where(is_cluster[types], types, -1)
    labels = row_labels(distinct, by_page)
    clusters = np.full(len(types), -1, np.int32)
    clusters[types] = labels[learner.rows]
    kept = np.flatnonzero(clusters >= 0)
    kept = kept[np.argsort(clusters[kept])]
    return PageTypes(labels, learner.families[kept], learner.confidence()[kept], learner, clusters)


class _Learner:
    """Its arrays have an entry for each distinct page in a family, by family and then by digest.

    A group of sampled pages is named by the place of its first page in that order. A type is one group, or
    several that were joined across families, and is named as one of them is.
    """

    def __init__(
        self, corpus: Corpus, distinct: Distinct, families: Int32s, jobs: int, merger: Merger
    ) -> None:
        self.parts, self.salience = page_parts(corpus.sets("layout"), jobs), corpus.ragged("salience")
        self.jobs, self.merger, self.row_families = jobs, merger, families
        # Pages with equal sets may differ in salience. The row with the least digest stands for them all.
        copies = Members.of(np.where(families >= 0, distinct.page_of, -1))
        digests = self._digests(copies.pages)
        least = first_least(distinct.page_of[copies.pages], digests)
        rows, pages = copies.pages[least], distinct.page_of[copies.pages[least]]
        order = np.lexsort((distinct.weights[pages], digests[least], families[rows]))
        self.rows, self.pages, self.families = rows[order], pages[order], families[rows[order]]
        self.digests = digests[least][order]
        self.copies = distinct.weights[self.pages].astype(np.int64)

        self._sizes = np.bincount(self.families)
        self.sampled: Bools = _ranks(self.families) < FIRST_SAMPLE
        # A page of the first sample stands for those left out, so that the odd pages added later stay odd.
        self.weights = self.copies * np.where(self.sampled, -(-self._sizes // FIRST_SAMPLE)[self.families], 1)
        self.groups = np.arange(len(self.rows), dtype=np.int32)
        self.type_of = self.groups.copy()  # By group.
        self.merges = np.zeros(len(self.rows), MERGE)  # By group: the merge that ended it.

    def learn(self) -> Int32s:
        """The group of each page, within its family."""
        families, firsts = self.families, np.searchsorted(self.families, self.families).astype(np.int32)
        is_open = (np.bincount(families, self.copies) >= LEAST_FAMILY) & (self._sizes > 1)
        self.groups = np.where(is_open[families], self.groups, firsts)
        types, counts = firsts, np.zeros(len(is_open), np.int64)
        for round_number in range(1, MOST_ROUNDS + 1):
            self.groups = self._merged(self.sampled & is_open[families], families, False)[self.groups]
            before, counts = (
                counts,
                np.bincount(families[np.unique(self.groups[self.sampled])], minlength=len(counts)),
            )
            unsampled = np.bincount(families[~self.sampled], minlength=len(counts))
            places = np.flatnonzero((is_open & ((counts > 1) | (unsampled > 0)))[families])
            types[is_open[families]] = self.groups[is_open[families]]
            if not len(places):
                break
            types[places], misfits = self._fitted(places)
            is_open &= (counts > before) & (round_number < MOST_ROUNDS)
            odd = is_open[families[places]] & ~self.sampled[places] & (misfits > 0)
            worst = places[odd][np.lexsort((-misfits[odd], families[places[odd]]))]
            worst = worst[_ranks(families[worst]) < LATER_SAMPLE]
            self.sampled[worst] = True
            is_open &= np.bincount(families[worst], minlength=len(counts)) > 0
        return types

    def join(self, groups: Int32s, neighbourhoods_of: Callable[[Int32s], Int32s]) -> Int32s:
        """The type of each page, from its group. Families that then share a type become one."""
        names = np.flatnonzero(np.bincount(self.groups[self.sampled]))
        if len(self._sizes) < 2:
            return groups
        batches = np.full(len(groups), -1, np.int32)
        batches[names] = neighbourhoods_of(self.rows[names])
        batches[self._left_out(names, batches[names], np.bincount(groups, self.copies, len(groups)))] = -1
        batches = batches[self.groups]
        self.type_of = self._merged(self.sampled & (batches >= 0), batches, True)
        joined = joined_families(len(self._sizes), self.families[names], self.families[self.type_of[names]])
        grown = np.flatnonzero((np.bincount(joined) > 1)[joined[self.families]])
        if len(grown):
            numbers, of_rows = np.zeros_like(joined), joined[self.row_families[self.row_families >= 0]]
            numbers[of_rows] = by_size(of_rows)
            self.families = numbers[joined[self.families]]
            groups[grown], _ = self._fitted(grown)  # As `assign` will, among all the new family's profiles.
        return self.type_of[groups]

    def _left_out(self, names: Int64s, batches: Int32s, pages: Array) -> Int64s:
        """The groups whose neighbourhood has one family, or `FIRST_SAMPLE` larger groups."""
        pairs = np.unique((batches + 1).astype(np.int64) << 32 | self.families[names])
        is_out = np.bincount(pairs >> 32)[batches + 1] < 2
        order = np.lexsort((self.digests[names], -pages[names], batches))
        is_out[order[_ranks(batches[order]) >= FIRST_SAMPLE]] = True
        return names[is_out]

    def confidence(self) -> Floats:
        """By type: the least chance that the model gave to any merge of two sizeable groups in it."""
        types, smaller = self.type_of[self.groups], self.merges["smaller"]
        pages = np.bincount(types[self.sampled], self.copies[self.sampled], len(types))
        counted = smaller >= np.maximum(DOUBTED_PAGES, DOUBTED_SHARE * pages[types])
        confidence = np.ones(len(types))
        np.minimum.at(confidence, types[counted], 1 / (1 + np.exp(-self.merges["odds"][counted])))
        return confidence

    def type_profiles(self, chosen: Bools) -> tuple[Profiles, Int32s]:
        """The profile of each group of the chosen pages, by ascending family, and its name."""
        pieces = self._pieces(chosen, self.families)
        made = run_each(lambda piece: self._profiles(pieces[piece])[0], len(pieces), self.jobs)
        names = self.groups[np.concatenate([self.groups[:0], *pieces])]
        return join_profiles(made), names[_run_offsets(names)[:-1]]

    def _fitted(self, places: Int64s) -> tuple[Int32s, Floats]:
        """The group of its family that each of these pages fits best, and how ill."""
        families = self.families
        profiles, names = self.type_profiles(self.sampled & np.isin(families, families[places]))
        index = TypeIndex(profiles, families[names])
        found, misfits = index.fit(self.parts, self.rows[places], families[places], self.jobs)
        return names[found], misfits

    def _merged(self, chosen: Bools, batches: Int32s, across: bool) -> Int32s:
        """By group, what it becomes when those of the chosen pages merge within their batches."""
        pieces, merged = self._pieces(chosen, batches), np.arange(len(chosen), dtype=np.int32)

        def merge(piece: int) -> None:
            places = pieces[piece]
            profiles, details, starts = self._profiles(places)
            names, pages = self.groups[places[starts]], np.add.reduceat(self.copies[places], starts)
            groups = Groups(profiles, details, pages, _run_offsets(batches[names]), across)
            merges = self.merger(groups, self.rows[names])
            merged[names] = names[merges["first"]]
            self.merges[names] = merges

        run_each(merge, len(pieces), self.jobs)
        return merged

    def _pieces(self, chosen: Bools, batches: Int32s) -> list[Int64s]:
        """The chosen places by batch and group, cut between batches."""
        places = np.flatnonzero(chosen)
        groups = self.groups[places]
        # A family's number depends on the input's order where sizes tie, and a digest does not.
        places = places[np.lexsort((groups, self.digests[groups], batches[places]))]
        starts = _run_offsets(batches[places])[:-1]
        cuts = starts[np.flatnonzero(np.diff(starts // (PAGES_A_PIECE // 4))) + 1]
        return np.split(places, cuts) if len(places) else []

    def _profiles(self, places: Int64s) -> tuple[Profiles, Int64s, Int64s]:
        """Those of the groups, their details, and where each group starts among the places."""
        groups = _run_offsets(self.groups[places])
        made = profiles_of(self.parts, self.salience, self.rows[places], self.weights[places], groups)
        return *made, groups[:-1]

    def _digests(self, rows: Int32s) -> Int64s:
        digests = np.empty(len(rows), np.int64)

        def digest(start: int, stop: int) -> None:
            digest_pages(self.parts, *self.salience, rows[start:stop], digests[start:stop])

        run_ranges(digest, len(rows), self.jobs, PAGES_A_PIECE)
        return digests


def _run_offsets(values: Array) -> Int64s:
    """Where each run of equal values starts, and then the end."""
    return np.append(np.flatnonzero(np.diff(values, prepend=-1)), len(values))


def _ranks(ascending: Array) -> Int64s:
    """Each value's place in its run."""
    return np.arange(len(ascending)) - np.searchsorted(ascending, ascending)
