"""The *tails* of sets: their bundles that have no bits, and so are found through lists of holders."""

from pagekin.kernels.arrays import Int32s, Int64s
from pagekin.kernels.compiling import loop_kernel
from pagekin.kernels.cpu.bundles import Bundles


@loop_kernel
def fill_tail_holders(
    bundles: Bundles, numbers: Int32s, starts: Int64s, ends: Int64s, holders: Int32s
) -> None:
    """A bundle's list is from its place in `starts` to the next. `ends` begins as a copy of those."""
    for place in range(len(numbers)):
        for bundle in bundles.members[bundles.offsets[numbers[place]] : bundles.offsets[numbers[place] + 1]]:
            if starts[bundle] < starts[bundle + 1]:
                holders[ends[bundle]] = place
                ends[bundle] += 1


@loop_kernel
def list_tails(bundles: Bundles, numbers: Int32s, starts: Int64s, tails: Int64s) -> int:
    """For each bundle that has a list: its set's place, the list's two ends, and its weight. Counts them."""
    count = 0
    for place in range(len(numbers)):
        for bundle in bundles.members[bundles.offsets[numbers[place]] : bundles.offsets[numbers[place] + 1]]:
            if starts[bundle] < starts[bundle + 1]:
                tails[count, 0], tails[count, 1] = place, starts[bundle]
                tails[count, 2], tails[count, 3] = starts[bundle + 1], bundles.weights[bundle]
                count += 1
    return count
