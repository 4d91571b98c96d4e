"""Rows of bits for the groups that no list of the index keeps apart."""

import numpy as np

from pagekin.engine.search.bundles import count_bundles, packed, plan_packing
from pagekin.kernels.arrays import Array, Bools, Int32s, UInt32s
from pagekin.kernels.cpu.bundles import Bundles
from pagekin.kernels.cpu.candidates import Whole
from pagekin.kernels.cpu.groups import SIZE, Groups

PACKED_FROM = 1 << 20  # Pairs of groups. Fewer are simply all candidates.
SAMPLED = 96
WORDS_A_CANDIDATE = 64  # A pair that the bits let through costs as much as comparing this many words.


def pack_whole(
    sides: tuple[Groups, Groups],
    chosen: list[Int32s],
    item_weights: Int32s,
    in_head: Bools,
    share: float,
    jobs: int,
) -> Whole:
    """For the `chosen` queries and targets, whose neighbours overlap by `share` of their two sizes."""
    words, weights = [np.zeros((len(each), 0), np.uint32) for each in chosen], np.zeros(0, np.int32)
    needs: list[Array] = [np.zeros(len(each)) for each in chosen]
    if share and len(chosen[0]) * len(chosen[1]) >= PACKED_FROM:
        words, weights = _packed_heads(sides, chosen, item_weights, in_head, jobs)
        needs = [share * side.least[each, SIZE] for side, each in zip(sides, chosen, strict=True)]
        kept = _telling_words(words, weights, needs)
        # In the words that are left out, two groups share at most the mean of what each has.
        needs = [
            need - np.bitwise_count(own[:, ~kept]) @ weights[~kept] / 2
            for need, own in zip(needs, words, strict=True)
        ]
        words, weights = [np.ascontiguousarray(own[:, kept]) for own in words], weights[kept]
    needs = [np.floor(need).astype(np.int32) for need in needs]
    least_from = np.minimum.accumulate(needs[1][::-1])[::-1]
    reached = np.searchsorted(least_from, np.bitwise_count(words[0]) @ weights - needs[0], "right")
    stops = np.append(chosen[1], len(sides[1].pivots)).astype(np.int32)[reached]
    return Whole(chosen[0], words[0], needs[0], stops, chosen[1], words[1].T.copy(), needs[1], weights)


def _packed_heads(
    sides: tuple[Groups, Groups], chosen: list[Int32s], item_weights: Int32s, in_head: Bools, jobs: int
) -> tuple[list[UInt32s], Int32s]:
    """The head items of each side's chosen unions as bits, and the weights of their words."""
    unions = [Bundles(side.union_offsets, side.union_items, item_weights) for side in sides]
    held = [count_bundles(own, each) > 0 for own, each in zip(unions, chosen, strict=True)]
    packing = plan_packing(unions[0], np.flatnonzero(in_head & (held[0] | held[1])))
    theirs = packed(unions[1], packing, chosen[1], jobs)
    ours = theirs if sides[0] is sides[1] else packed(unions[0], packing, chosen[0], jobs)
    return [ours, theirs], packing.word_weights


def _telling_words(words: list[UInt32s], weights: Int32s, needs: list[Array]) -> Bools:
    """The words that rule out enough of a sample's pairs to pay for comparing them."""
    random = np.random.default_rng(0)
    i, j = (random.integers(len(own), size=SAMPLED) for own in words)
    ours, theirs = words[0][i, None], words[1][j]
    spare = np.bitwise_count(ours) @ weights / 2 + np.bitwise_count(theirs) @ weights / 2
    spare -= needs[0][i, None] + needs[1][j]
    losses = np.bitwise_count(ours ^ theirs) * (weights / 2)  # A pair passes while these sum to its spare.
    order = np.argsort(-losses.sum(axis=(0, 1)))
    passing = (losses[..., order].cumsum(axis=2) <= spare[..., None]).mean(axis=(0, 1))
    costs = np.append(WORDS_A_CANDIDATE, 1 + np.arange(len(order)) + WORDS_A_CANDIDATE * passing)
    return np.isin(np.arange(len(order)), order[: costs.argmin()])
