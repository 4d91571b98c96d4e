"""Sets as bundles of items that always occur together, and the commonest bundles as weighted bits."""

import numpy as np

from pagekin.kernels.arrays import Array, Int32s, Int64s, UInt32s, offsets_of
from pagekin.kernels.cpu.bundles import Bundles, Packing, list_holders, pack_sets, split_items, transpose
from pagekin.kernels.cpu.postings import Sets, count_holders
from pagekin.kernels.threads import run_ranges

BASES = (
    2,
    3,
    4,
    8,
    64,
)  # A weight is spelled in one of these, with a bit for each unit of a digit.


def bundle_sets(sets: Sets, item_count: int) -> tuple[Bundles, Int32s]:
    """The sets' bundles, and the bundle of each item."""
    parts = item_count + 2
    part_of, sizes = np.zeros(item_count, np.int32), np.zeros(parts, np.int32)
    sizes[0] = item_count
    split_items(sets, part_of, sizes, np.arange(1, parts, dtype=np.int32), np.full((parts, 2), -1, np.int32))
    holder_counts = np.zeros(item_count, np.int32)
    count_holders(*sets, holder_counts)

    leaders = np.unique(part_of, return_index=True)[1]
    leaders = leaders[np.lexsort((leaders, holder_counts[leaders]))]
    bundle_led, bundle_of_part = np.full(item_count, -1, np.int32), np.zeros(parts, np.int32)
    bundle_led[leaders] = bundle_of_part[part_of[leaders]] = np.arange(len(leaders))

    list_offsets = offsets_of(holder_counts[leaders])
    holders, counts = np.empty(list_offsets[-1], np.int32), np.zeros(len(sets.chosen), np.int32)
    list_holders(sets, bundle_led, list_offsets.copy(), holders, counts)
    bundles = Bundles(offsets_of(counts), np.empty(len(holders), np.uint32), sizes[part_of[leaders]])
    transpose(list_offsets, holders, bundles.offsets.copy(), bundles.members)
    return bundles, bundle_of_part[part_of]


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

    run_ranges(pack, len(numbers), jobs, 2048)
    return words
