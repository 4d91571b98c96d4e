"""Sets of weighted items, or *bundles*, and the commonest of those as weighted bits."""

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, Int64s, UInt32s, offsets_of
from pagekin.kernels.cpu.bundles import Bundles, Packing, pack_sets, transpose
from pagekin.kernels.cpu.postings import count_holders
from pagekin.kernels.pages import PageArrays
from pagekin.kernels.threads import run_ranges

BASES = (2, 3, 4, 8, 64)  # A weight is spelled in one of these, with a bit for each unit of a digit.


def bundles_of(pages: PageArrays) -> Bundles:
    """In no order within a page, which packing does not need."""
    return Bundles(pages.set_offsets, pages.set_items, pages.item_weights)


def rarest_first(pages: PageArrays) -> Bundles:
    """The pages' items, sorted within each page."""
    bundles = bundles_of(pages)
    starts = offsets_of(count_bundles(bundles, np.arange(len(pages.set_sizes), dtype=np.int32)))
    holders, members = np.empty_like(bundles.members), np.empty_like(bundles.members)
    transpose(bundles.offsets, bundles.members, starts.copy(), holders)
    transpose(starts, holders, bundles.offsets.copy(), members)
    return bundles._replace(members=members)


def count_bundles(bundles: Bundles, numbers: Int32s) -> Int32s:
    """How many of these sets have each bundle."""
    counts = np.zeros(len(bundles.weights), np.int32)
    count_holders(bundles.offsets, bundles.members, numbers, counts)
    return counts


def commonest(counts: Int32s, least: int, most: int) -> Int64s:
    """At most `most` bundles that have `least` holders or more, ascending."""
    common = np.flatnonzero(counts >= least)
    return np.sort(common[np.argsort(-counts[common], kind="stable")[:most]])


def plan_packing(bundles: Bundles, chosen: Int64s, words_a_step: int = 1) -> Packing:
    """Bits for the `chosen` bundles, which are ascending, in the base that takes the fewest words."""
    weights, step = bundles.weights[chosen].astype(np.int64), 32 * words_a_step

    def spelled(base: int) -> tuple[Array, Array, Array]:
        """The value of each place, each bundle's digit there, and the words that the place takes."""
        values = [1]
        while values[0] * base <= weights.max(initial=0):
            values.insert(0, values[0] * base)
        digits = weights // np.array(values)[:, None] % base
        steps = -(-digits.sum(axis=1) // step)
        steps[-1] = max(steps[-1], len(values) > 1)
        return np.array(values), digits, words_a_step * steps

    values, digits, words = min(map(spelled, BASES), key=lambda spelling: spelling[2].sum())
    owners = np.concatenate([np.repeat(chosen, place) for place in digits])
    starts = 32 * offsets_of(words)[:-1]
    bits = np.concatenate(
        [start + np.arange(place.sum()) for start, place in zip(starts, digits, strict=True)]
    )
    return Packing(
        offsets_of(np.bincount(owners, minlength=len(bundles.weights))),
        bits[np.argsort(owners, kind="stable")].astype(np.int32),
        np.repeat(values, words).astype(np.int32),
    )


def packed(bundles: Bundles, packing: Packing, numbers: Int32s, jobs: int) -> UInt32s:
    """[sets, words]"""
    words = np.empty((len(numbers), len(packing.word_weights)), np.uint32)

    def pack(start: int, stop: int) -> None:
        pack_sets(bundles, packing, numbers[start:stop], words[start:stop])

    run_ranges(pack, len(numbers), jobs, 512)
    return words
