"""The default method's second step: from families, which share a frame, to the page types in each.

docs/page-types.md has the definition. Pages are taken in an order that their content alone decides, so the
result does not depend on the input's.
"""

from dataclasses import dataclass

import numpy as np

from pagekin.engine.clustering.labels import row_labels
from pagekin.engine.clustering.members import Members, first_least
from pagekin.engine.clustering.profiles import (
    PAGES_A_PIECE,
    TypeIndex,
    join_profiles,
    page_parts,
    profiles_of,
)
from pagekin.engine.measures.distinct import Distinct
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.kernels.arrays import Array, Bools, Int32s, Int64s
from pagekin.kernels.cpu.profile_merging import Evidence, merge_profiles
from pagekin.kernels.cpu.profiles import Profiles, digest_pages
from pagekin.kernels.threads import run_each, run_ranges

EVIDENCE = Evidence(least=0.015, few=4.0)
LEAST_FAMILY = 4  # Pages. A smaller family cannot hold two types that each recur.
# Types are learned from a sample of a large family. Its worst-fitting pages then join the sample, as a rare
# type is among them, for as long as that finds more types.
FIRST_SAMPLE, LATER_SAMPLE, MOST_ROUNDS = 128, 64, 8


@dataclass(eq=False, repr=False)
class PageTypes:
    labels: Int32s  # The cluster of each row, or -1.
    families: Int32s  # The family of each cluster.
    _learner: "_Learner"
    _clusters: Int32s  # By type; -1 for one with too few pages.

    def profiles(self) -> tuple[Profiles, Int32s, Int32s]:
        """The profile of every type, by ascending family; the family of each; and its cluster, or -1."""
        profiles, types = self._learner.type_profiles(self._learner.sampled)
        return profiles, self._learner.families[types], self._clusters[types]


def find_page_types(corpus: Corpus, distinct: Distinct, families: Int32s, options: Options) -> PageTypes:
    """`families` has a label for each row, from DBSCAN."""
    learner = _Learner(corpus, distinct, families, options.threads)
    types = learner.learn()
    by_page = np.full(len(distinct.rows), -1, np.int32)
    is_cluster = np.bincount(types, learner.copies, len(types)) >= options.min_samples
    by_page[learner.pages] = np.where(is_cluster[types], types, -1)
    labels = row_labels(distinct, by_page)
    clusters, of_cluster = np.full(len(types), -1, np.int32), np.zeros(labels.max() + 1, np.int32)
    clusters[types] = labels[learner.rows]
    of_cluster[labels[labels >= 0]] = families[labels >= 0]
    return PageTypes(labels, of_cluster, learner, clusters)


class _Learner:
    """Its arrays have an entry for each distinct page in a family, by family and then by digest.

    A group of sampled pages, and so a type, is named by the place of its first page in that order.
    """

    def __init__(self, corpus: Corpus, distinct: Distinct, families: Int32s, jobs: int) -> None:
        self.parts, self.salience = page_parts(corpus.sets("layout"), jobs), corpus.ragged("salience")
        self.jobs = jobs
        # Pages with equal sets may differ in salience. The row with the least digest stands for them all.
        copies = Members.of(np.where(families >= 0, distinct.page_of, -1))
        digests = self._digests(copies.pages)
        least = first_least(distinct.page_of[copies.pages], digests)
        rows, pages = copies.pages[least], distinct.page_of[copies.pages[least]]
        order = np.lexsort((distinct.weights[pages], digests[least], families[rows]))
        self.rows, self.pages, self.families = rows[order], pages[order], families[rows[order]]
        self.copies = distinct.weights[self.pages].astype(np.int64)

        self._sizes = np.bincount(self.families)
        self.sampled: Bools = _ranks(self.families) < FIRST_SAMPLE
        # A page of the first sample stands for those left out, so that the odd pages added later stay odd.
        self.weights = self.copies * np.where(self.sampled, -(-self._sizes // FIRST_SAMPLE)[self.families], 1)
        self.groups = np.arange(len(self.rows), dtype=np.int32)

    def learn(self) -> Int32s:
        """The type of each page."""
        families, firsts = self.families, np.searchsorted(self.families, self.families).astype(np.int32)
        is_open = (np.bincount(families, self.copies) >= LEAST_FAMILY) & (self._sizes > 1)
        self.groups = np.where(is_open[families], self.groups, firsts)
        types, counts = firsts, np.zeros(len(is_open), np.int64)
        for round_number in range(1, MOST_ROUNDS + 1):
            self._merge(self.sampled & is_open[families])
            before, counts = (
                counts,
                np.bincount(families[np.unique(self.groups[self.sampled])], minlength=len(counts)),
            )
            unsampled = np.bincount(families[~self.sampled], minlength=len(counts))
            places = np.flatnonzero((is_open & ((counts > 1) | (unsampled > 0)))[families])
            types[is_open[families]] = self.groups[is_open[families]]
            if not len(places):
                break
            profiles, names = self.type_profiles(self.sampled & np.isin(families, families[places]))
            found, misfits = TypeIndex(profiles, families[names]).fit(
                self.parts, self.rows[places], families[places], self.jobs
            )
            types[places] = names[found]
            is_open &= (counts > before) & (round_number < MOST_ROUNDS)
            odd = is_open[families[places]] & ~self.sampled[places] & (misfits > 0)
            worst = places[odd][np.lexsort((-misfits[odd], families[places[odd]]))]
            worst = worst[_ranks(families[worst]) < LATER_SAMPLE]
            self.sampled[worst] = True
            is_open &= np.bincount(families[worst], minlength=len(counts)) > 0
        return types

    def type_profiles(self, chosen: Bools) -> tuple[Profiles, Int32s]:
        """The profile of each group of the chosen pages, and its name."""
        pieces = self._pieces(chosen)
        made = run_each(lambda piece: self._profiles(pieces[piece])[0], len(pieces), self.jobs)
        return join_profiles(made), np.unique(self.groups[chosen])

    def _merge(self, chosen: Bools) -> None:
        pieces = self._pieces(chosen)

        def merge(piece: int) -> None:
            places = pieces[piece]
            profiles, groups = self._profiles(places)
            names, merged = self.groups[places[groups[:-1]]], np.empty(len(groups) - 1, np.int32)
            pages = np.add.reduceat(self.copies[places], groups[:-1])
            merge_profiles(profiles, pages, _run_offsets(self.families[names]), EVIDENCE, merged)
            self.groups[places] = np.repeat(names[merged], np.diff(groups))

        run_each(merge, len(pieces), self.jobs)

    def _pieces(self, chosen: Bools) -> list[Int64s]:
        """The chosen places by group, cut between families."""
        places = np.flatnonzero(chosen)
        places = places[np.argsort(self.groups[places], kind="stable")]
        starts = _run_offsets(self.families[places])[:-1]
        cuts = starts[np.flatnonzero(np.diff(starts // (PAGES_A_PIECE // 4))) + 1]
        return np.split(places, cuts) if len(places) else []

    def _profiles(self, places: Int64s) -> tuple[Profiles, Int64s]:
        groups = _run_offsets(self.groups[places])
        return profiles_of(self.parts, self.salience, self.rows[places], self.weights[places], groups), groups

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
