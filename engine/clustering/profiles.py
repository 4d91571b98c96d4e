"""Profiles of page types: making them from pages, merging them, and fitting pages to them."""

from collections.abc import Sequence

import numpy as np

from pagekin.engine.pages.features import Ragged
from pagekin.engine.pages.packed import PackedSets
from pagekin.engine.pages.subset import take_spans
from pagekin.kernels.arrays import Array, Floats, Int32s, Int64s, offsets_of
from pagekin.kernels.cpu.profile_fitting import KNOWN, TypeTable, fill_table, fit_pages
from pagekin.kernels.cpu.profiles import MOST_TOKENS, PageParts, Profiles, find_label_keys, tally_profiles
from pagekin.kernels.threads import run_each, run_ranges

PAGES_A_PIECE = 1024


def page_parts(layout: PackedSets, jobs: int = 1) -> PageParts:
    labels, traits = np.empty(len(layout.hashes), np.int64), np.empty(len(layout.hashes), np.uint8)

    def find(number: int) -> None:
        block = layout.blocks[number]
        tokens = slice(block.first, block.first + block.size)
        find_label_keys(*block.names(), labels[tokens], traits[tokens])

    run_each(find, len(layout.blocks), jobs)
    return PageParts(layout.spans, layout.hashes.view(np.int64), labels, traits)


def profiles_of(
    parts: PageParts, salience: Ragged, rows: Int32s, weights: Int64s, groups: Int64s
) -> Profiles:
    """Group `g` is `rows[groups[g]:groups[g + 1]]`, and each row counts `weights` times."""
    room = int(most_parts(salience, rows).sum())
    offsets, totals = np.zeros(len(groups), np.int64), np.zeros(len(groups) - 1, np.int64)
    made = Profiles(offsets, *np.zeros((3, room), np.int64), totals)  # type: ignore[call-arg]
    tally_profiles(parts, *salience, rows, weights, groups, made)
    keys, holders, sums = (column[: offsets[-1]].copy() for column in made[1:4])
    return Profiles(offsets, keys, holders, sums, totals)


def most_parts(salience: Ragged, rows: Int32s) -> Int64s:
    return np.asarray(2 * np.minimum(salience.offsets[rows + 1] - salience.offsets[rows], MOST_TOKENS))


def join_profiles(pieces: Sequence[Profiles]) -> Profiles:
    sizes = np.concatenate([np.zeros(0, np.int64), *(np.diff(piece.offsets) for piece in pieces)])
    columns = (np.concatenate([sizes[:0], *(piece[column] for piece in pieces)]) for column in range(1, 5))
    return Profiles(offsets_of(sizes), *columns)


def take_profiles(profiles: Profiles, chosen: Array) -> Profiles:
    starts, sizes = profiles.offsets[chosen], np.diff(profiles.offsets)[chosen]
    keys, holders, salience = (take_spans(column, starts, sizes).values for column in profiles[1:4])
    return Profiles(offsets_of(sizes), keys, holders, salience, profiles.weights[chosen])


class TypeIndex:
    """Profiles, by ascending family, indexed by their parts. Pages may come with any table of tokens."""

    def __init__(self, profiles: Profiles, families: Array) -> None:
        self.counts = np.bincount(families)  #: The types of each family.
        buckets = np.zeros(2 << len(profiles.keys).bit_length(), np.int32)
        known, usual = np.empty(len(profiles.keys), KNOWN), np.zeros(len(families), np.int64)
        self._table = TypeTable(offsets_of(self.counts), buckets, known, usual)
        fill_table(profiles, self._table)

    def fit(self, parts: PageParts, rows: Array, families: Array, jobs: int = 1) -> tuple[Int32s, Floats]:
        """Each row's best profile among those of its family, which has one at least, and how ill it fits."""
        rows, families = np.ascontiguousarray(rows, np.int32), np.ascontiguousarray(families, np.int32)
        types, misfits = np.empty(len(rows), np.int32), np.empty(len(rows))

        def fit(start: int, stop: int) -> None:
            piece = slice(start, stop)
            fit_pages(parts, rows[piece], families[piece], self._table, types[piece], misfits[piece])

        run_ranges(fit, len(rows), jobs, PAGES_A_PIECE)
        return types, misfits
