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
    most_parts,
    page_parts,
    profiles_of,
)
from pagekin.engine.clustering.type_model import merge_by_model
from pagekin.engine.measures.distinct import Distinct
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.features import Ragged
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Array, Bools, Floats, Int32s, Int64s
from pagekin.kernels.cpu.group_merging import MERGE
from pagekin.kernels.cpu.group_tables import ENTRIES_A_MARK, MANY_PAGES, Sample
from pagekin.kernels.cpu.profiles import Profiles, digest_pages
from pagekin.kernels.threads import run_each, run_ranges

LEAST_FAMILY = 4  # Pages. A smaller family cannot hold two types that each recur.
# Types are learned from a sample of a large family. Its worst-fitting pages then join the sample, as a rare
# type is among them, for as long as that finds more types.
FIRST_SAMPLE, LATER_SAMPLE, MOST_ROUNDS = 128, 64, 8
DOUBTFUL = 0.7  # Under this confidence, users are told that a cluster may hold two types.
# A merge bears on a type's confidence if its smaller side has so many pages, and this share of the type's.
DOUBTED_PAGES, DOUBTED_SHARE = 3, 0.05

MOST_LONE = 512  # Pages of no family. A search for the neighbours of many more would not be linear.
MOST_CORRECTIONS = 2  # Times that variants get profiles of their own, when their pages fit other types best.

Merger = Callable[[Sample], Array]  # Gives a `MERGE` for each group. Training has its own.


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
        profiles, firsts = learner.type_profiles(learner.sampled)
        return profiles, learner.families[firsts], self._clusters[learner.types[firsts]]


def find_page_types(
    corpus: Corpus, distinct: Distinct, families: Int32s, options: Options, merger: Merger = merge_by_model
) -> PageTypes:
    """`families` has a label for each row, from DBSCAN."""
    learner = _Learner(corpus, distinct, _with_lone_pages(distinct, families), options.threads, merger)
    types = learner.join(learner.learn(), lambda rows: neighbourhoods(corpus, distinct, rows, options))
    # A page of no family may join a type, but such pages make none by themselves.
    has_family = np.bincount(types, families[learner.rows] >= 0, len(types)) > 0
    learner.sampled &= has_family[learner.types] | (families[learner.rows] >= 0)
    by_page = np.full(len(distinct.rows), -1, np.int32)
    is_cluster = np.bincount(types, learner.copies, len(types)) * has_family >= options.min_samples
    by_page[learner.pages] = np.where(is_cluster[types], types, -1)
    labels = row_labels(distinct, by_page)
    clusters = np.full(len(types), -1, np.int32)
    clusters[types] = labels[learner.rows]
    kept = np.flatnonzero(clusters >= 0)
    kept = kept[np.argsort(clusters[kept])]
    return PageTypes(labels, learner.families[kept], learner.confidence()[kept], learner, clusters)


def _with_lone_pages(distinct: Distinct, families: Int32s) -> Int32s:
    """By row. Each page that has no family gets one of its own, unless its partition has many such."""
    by_page = families[distinct.rows]
    lone = np.flatnonzero(by_page < 0)
    _, partitions, counts = np.unique(distinct.partition[lone], return_inverse=True, return_counts=True)
    lone = lone[counts[partitions] <= MOST_LONE]
    if not len(lone) or by_page.max() < 0:
        return families
    by_page[lone] = by_page.max() + 1 + np.arange(len(lone))
    return np.where(distinct.page_of >= 0, by_page[distinct.page_of], np.int32(-1))


class _Learner:
    """Its arrays have an entry for each distinct page in a family, by family and then by digest.

    Sampled pages form variants, and variants form groups, each named by the place of its first page in that
    order. A type is one group, or several that were joined across families, and is named as one of them is.
    """

    def __init__(
        self, corpus: Corpus, distinct: Distinct, families: Int32s, jobs: int, merger: Merger
    ) -> None:
        self.parts, self.salience = page_parts(corpus.sets("layout"), jobs), corpus.ragged("salience")
        self.is_marked = "marks" in corpus.features
        no_marks = Ragged(np.zeros(len(corpus) + 1, np.int64), np.zeros(0, np.uint32))
        self.marks = corpus.ragged("marks") if self.is_marked else no_marks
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
        self.variants = np.arange(len(self.rows), dtype=np.int32)
        self.groups, self.types = self.variants.copy(), self.variants.copy()
        self.detached = np.zeros(len(self.rows), bool)  # By variant: it has a profile of its own.
        self.merges = np.zeros(len(self.rows), MERGE)  # By variant: the merge that ended it.

    def learn(self) -> Int32s:
        """For each page, a sampled page of the group that it fits best in its family."""
        families, firsts = self.families, np.searchsorted(self.families, self.families).astype(np.int32)
        is_open = (np.bincount(families, self.copies) >= LEAST_FAMILY) & (self._sizes > 1)
        self.variants = np.where(is_open[families], self.variants, firsts)
        self.groups, self.types = self.variants.copy(), self.variants.copy()
        fits, counts = firsts, np.zeros(len(is_open), np.int64)
        for round_number in range(1, MOST_ROUNDS + 1):
            chosen = self.sampled & is_open[families]
            merges = self._merged(chosen, self.variants, families, False)[self.variants[chosen]]
            self.variants[chosen], self.detached[chosen] = merges["variant"], False
            self.groups[chosen] = self.types[chosen] = fits[chosen] = merges["type"]
            before, counts = (
                counts,
                np.bincount(families[np.unique(self.groups[self.sampled])], minlength=len(counts)),
            )
            unsampled = np.bincount(families[~self.sampled], minlength=len(counts))
            places = np.flatnonzero((is_open & ((counts > 1) | (unsampled > 0)))[families])
            if not len(places):
                break
            fits[places], misfits = self._fitted(places)
            is_open &= (counts > before) & (round_number < MOST_ROUNDS)
            odd = is_open[families[places]] & ~self.sampled[places] & (misfits > 0)
            worst = places[odd][np.lexsort((-misfits[odd], families[places[odd]]))]
            worst = worst[_ranks(families[worst]) < LATER_SAMPLE]
            self.sampled[worst] = True
            is_open &= np.bincount(families[worst], minlength=len(counts)) > 0
        return fits

    def join(self, fits: Int32s, neighbourhoods_of: Callable[[Int32s], Int32s]) -> Int32s:
        """The type of each page. Families that then share a type become one."""
        names, groups = np.unique(self.groups[self.sampled]).astype(np.int64), self.groups[fits]
        if len(self._sizes) < 2:
            return groups
        batches = np.full(len(groups), -1, np.int32)
        batches[names] = neighbourhoods_of(self.rows[names])
        batches[self._left_out(names, batches[names], np.bincount(groups, self.copies, len(groups)))] = -1
        batches = batches[self.groups]
        merges = self._merged(self.sampled & (batches >= 0), self.groups, batches, True)
        self.types = merges["type"][self.groups]
        joined = joined_families(len(self._sizes), self.families[names], self.families[self.types[names]])
        grown = np.flatnonzero((np.bincount(joined) > 1)[joined[self.families]])
        if len(grown):
            numbers, of_rows = np.zeros_like(joined), joined[self.row_families[self.row_families >= 0]]
            numbers[of_rows] = by_size(of_rows)
            self.families = numbers[joined[self.families]]
            types = np.bincount(self.families[np.unique(self.types[names])], minlength=len(joined))
            if len(grown := grown[types[self.families[grown]] > 1]):
                fits[grown], _ = self._fitted(grown)  # As `assign` will, among all the new family's profiles.
        return self.types[fits]

    def _left_out(self, names: Int64s, batches: Int32s, pages: Array) -> Int64s:
        """The groups whose neighbourhood has one family, or `FIRST_SAMPLE` larger groups."""
        pairs = np.unique((batches + 1).astype(np.int64) << 32 | self.families[names])
        is_out = np.bincount(pairs >> 32)[batches + 1] < 2
        order = np.lexsort((self.digests[names], -pages[names], batches))
        is_out[order[_ranks(batches[order]) >= FIRST_SAMPLE]] = True
        return names[is_out]

    def confidence(self) -> Floats:
        """By type: the least chance that the model gave to any merge of two sizeable groups in it."""
        types, smaller = self.types, self.merges["smaller"]
        pages = np.bincount(types[self.sampled], self.copies[self.sampled], len(types))
        counted = smaller >= np.maximum(DOUBTED_PAGES, DOUBTED_SHARE * pages[types])
        confidence = np.ones(len(types))
        np.minimum.at(confidence, types[counted], 1 / (1 + np.exp(-self.merges["odds"][counted])))
        return confidence

    def type_profiles(self, chosen: Bools) -> tuple[Profiles, Int64s]:
        """A profile of the chosen pages of each group or detached variant, by family; and its first page."""
        places, units = np.flatnonzero(chosen), np.zeros(len(chosen), np.int32)
        names = np.where(self.detached[self.variants[places]], ~self.variants[places], self.groups[places])
        _, firsts, numbers = np.unique(names, return_index=True, return_inverse=True)
        units[places] = places[firsts][numbers]
        pieces = self._pieces(chosen, units, self.families)

        def make(piece: int) -> Profiles:
            places = pieces[piece]
            runs = _run_offsets(units[places])
            return profiles_of(self.parts, self.salience, self.rows[places], self.weights[places], runs)

        in_order = units[np.concatenate([places[:0], *pieces])].astype(np.int64)
        return join_profiles(run_each(make, len(pieces), self.jobs)), in_order[_run_offsets(in_order)[:-1]]

    def _fitted(self, places: Int64s) -> tuple[Int32s, Floats]:
        """For these whole families' pages: the first page of the profile that each fits best, and how ill.

        A type's profile may say little of its odd variants. Those whose pages go astray get their own.
        """
        fits, misfits = np.zeros(len(self.rows), np.int32), np.zeros(len(self.rows))

        def fit(some: Int64s) -> None:
            families = self.families
            profiles, firsts = self.type_profiles(self.sampled & np.isin(families, families[some]))
            index = TypeIndex(profiles, families[firsts])
            found, misfits[some] = index.fit(self.parts, self.rows[some], families[some], self.jobs)
            fits[some] = firsts[found]

        known = places[self.sampled[places]]
        for correction in range(MOST_CORRECTIONS + 1):
            fit(known)
            astray = known[
                (self.types[fits[known]] != self.types[known]) & ~self.detached[self.variants[known]]
            ]
            if not len(astray) or correction == MOST_CORRECTIONS:
                break
            self.detached[self.variants[astray]] = True
            known = known[np.isin(self.families[known], self.families[astray])]
        if len(others := places[~self.sampled[places]]):
            fit(others)
        return fits[places], misfits[places]

    def _merged(self, chosen: Bools, groups: Int32s, batches: Int32s, across: bool) -> Array:
        """By group, what it becomes when those of the chosen pages merge within their batches."""
        pieces, merged = self._pieces(chosen, groups, batches), np.zeros(len(chosen), MERGE)
        merged["variant"] = merged["type"] = np.arange(len(chosen))

        def merge(piece: int) -> None:
            places = pieces[piece]
            starts = _run_offsets(groups[places])
            names, pages = groups[places[starts[:-1]]], np.add.reduceat(self.copies[places], starts[:-1])
            if across:  # A neighbourhood may hold many samples, so a part of each stands for it.
                places = places[np.arange(len(places)) - np.repeat(starts[:-1], np.diff(starts)) < MANY_PAGES]
            rows, (offsets, marks) = self.rows[places], self.marks
            sizes = most_parts(self.salience, rows) + ENTRIES_A_MARK * (offsets[rows + 1] - offsets[rows])
            by_page = rows, sizes, self.weights[places], self.copies[places]
            by_group = _run_offsets(groups[places]), pages, _run_offsets(batches[names])
            merges = self.merger(
                Sample(self.parts, self.is_marked, offsets, marks, *by_page, *by_group, across)
            )
            merges["variant"], merges["type"] = names[merges["variant"]], names[merges["type"]]
            merged[names] = self.merges[names] = merges

        run_each(merge, len(pieces), self.jobs)
        return merged

    def _pieces(self, chosen: Bools, groups: Int32s, batches: Int32s) -> list[Int64s]:
        """The chosen places by batch and group, cut between batches."""
        places = np.flatnonzero(chosen)
        groups = groups[places]
        # A family's number depends on the input's order where sizes tie, and a digest does not.
        places = places[np.lexsort((groups, self.digests[groups], batches[places]))]
        starts = _run_offsets(batches[places])[:-1]
        cuts = starts[np.flatnonzero(np.diff(starts // (PAGES_A_PIECE // 4))) + 1]
        return np.split(places, cuts) if len(places) else []

    def _digests(self, rows: Int32s) -> Int64s:
        digests = np.empty(len(rows), np.int64)

        def digest(start: int, stop: int) -> None:
            digest_pages(self.parts, *self.salience, *self.marks, rows[start:stop], digests[start:stop])

        run_ranges(digest, len(rows), self.jobs, PAGES_A_PIECE)
        return digests


def _run_offsets(values: Array) -> Int64s:
    """Where each run of equal values starts, and then the end."""
    return np.append(np.flatnonzero(np.diff(values, prepend=-1)), len(values))


def _ranks(ascending: Array) -> Int64s:
    """Each value's place in its run."""
    return np.arange(len(ascending)) - np.searchsorted(ascending, ascending)
