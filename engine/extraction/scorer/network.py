"""The kernel that runs the network. Each unit has a state of 32 numbers, which each round improves.

In a round a group looks at the mean of its blocks, at its first block and at the one before it. A block then
looks at the groups above it, at the page, at its neighbours, at the blocks that have the same path, and at
the most that any block before it, or after it, has of each number.
"""

import numpy as np

from pagekin.engine.encoding.scanner.intrinsics import ORIGIN
from pagekin.engine.extraction.scorer.lanes import (
    LANES,
    filled,
    greater,
    load,
    plus,
    store,
    times,
    times_plus,
)
from pagekin.engine.extraction.scorer.measures import INPUTS, SIZE
from pagekin.kernels.arrays import Array, Int32s
from pagekin.kernels.compiling import inline, loop, loop_kernel

ROUNDS = 3
# The matrices of a round, each by what it is applied to.
GROUP_OWN, GROUP_MEAN, GROUP_FIRST, GROUP_BEFORE, PARENT, ANCESTORS = range(6)
PAGE, BLOCK_OWN, BLOCK_LEFT, BLOCK_RIGHT, BLOCK_KIN = range(6, 11)
ALL_BEFORE, ALL_AFTER = range(11, 13)
MATRICES = 13
NEIGHBOURS = (0.6, 0.25, 0.15)  # The weights of the blocks on one side, from the nearest.
FADING, ANCESTOR_WEIGHT = 0.9, 0.3  # A group counts for less with each level that it is above.
TILE = 4  # Units that share each load of a weight.


@inline
def weight_of(log_size: float) -> float:
    """Of a block in a mean, from its input `SIZE`."""
    return log_size * log_size * log_size


@loop
def add_products(source: Array, width: int, matrix: Array, target: Array) -> None:
    """Adds the product of the first `width` columns of `source` and `matrix` to `target`."""
    last = len(source) - 1
    for a in range(0, len(source), TILE):  # A last tile that is not full repeats its last row.
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        first, second, third, fourth = load(target, a), load(target, b), load(target, c), load(target, d)
        w, x, y, z = source[a], source[b], source[c], source[d]
        for column in range(np.uint64(width)):
            row = load(matrix, column)
            first, second = times_plus(w[column], row, first), times_plus(x[column], row, second)
            third, fourth = times_plus(y[column], row, third), times_plus(z[column], row, fourth)
        store(target, a, first)
        store(target, b, second)
        store(target, c, third)
        store(target, d, fourth)


@loop
def fill(rows: Array, source: Array, at: int) -> None:
    for row in range(len(rows)):
        store(rows, row, load(source, at))


@loop
def _absorb(states: Array, changes: Array) -> None:
    for row in range(len(states)):
        store(states, row, plus(load(states, row), greater(load(changes, row), 0.0)))


@inline
def _add(rows: Array, at: int, weight: float, source: Array, other: int) -> None:
    store(rows, at, times_plus(weight, load(source, other), load(rows, at)))


@loop
def _update_groups(
    units: Array, inputs: Array, matrices: Array, bias: Array, work: Array, totals: Array
) -> None:
    """Leaves in `work[1]` what each group tells its own blocks."""
    states, changes, seen, blocks = work[0], work[1], work[2], _blocks_in(units)
    for unit in range(blocks, len(units)):
        store(seen, unit, filled(0.0))
        totals[unit] = 0
    for unit in range(blocks):
        weight, parent = weight_of(inputs[unit, SIZE]), units[unit]["parent"]
        _add(seen, parent, weight, states, unit)
        totals[parent] += weight
    for unit in range(len(units) - 1, blocks - 1, -1):
        if unit > blocks:
            _add(seen, units[unit]["parent"], 1.0, seen, unit)
            totals[units[unit]["parent"]] += totals[unit]
        store(seen, unit, times(load(seen, unit), 1.0 / totals[unit]))
    own, change, looked_at = states[blocks:], changes[blocks:], seen[blocks:]
    fill(change, bias, ORIGIN)
    add_products(own, LANES, matrices[GROUP_OWN], change)
    add_products(looked_at, LANES, matrices[GROUP_MEAN], change)
    for back in range(2):
        for unit in range(blocks, len(units)):
            block = units[unit]["first"] - back
            store(seen, unit, load(states, block) if block >= 0 else filled(0.0))
        add_products(looked_at, LANES, matrices[GROUP_FIRST + back], change)
    _absorb(own, change)

    for unit in range(blocks, len(units)):
        store(seen, unit, times(load(states, unit), ANCESTOR_WEIGHT))
        if unit > blocks:
            _add(seen, unit, FADING, seen, units[unit]["parent"])
    fill(change[:1], bias, ORIGIN + 1)
    add_products(own[:1], LANES, matrices[PAGE], change[:1])
    fill(change, change, ORIGIN)
    add_products(own, LANES, matrices[PARENT], change)
    add_products(looked_at, LANES, matrices[ANCESTORS], change)


@loop
def _update_blocks(units: Array, inputs: Array, matrices: Array, work: Array, totals: Array) -> None:
    blocks = _blocks_in(units)
    states, changes, seen = work[0, :blocks], work[1, :blocks], work[2, :blocks]
    for unit in range(blocks):
        store(changes, unit, load(work[1], units[unit]["parent"]))
    add_products(states, LANES, matrices[BLOCK_OWN], changes)
    for side in range(2):
        for unit in range(blocks):
            mean, other = filled(0.0), unit
            for weight in NEIGHBOURS:
                other += 2 * side - 1
                if 0 <= other < blocks:
                    mean = times_plus(weight, load(states, other), mean)
            store(seen, unit, mean)
        add_products(seen, LANES, matrices[BLOCK_LEFT + side], changes)
        most = filled(0.0)
        for place in range(blocks):
            unit = blocks - 1 - place if side else place
            store(seen, unit, most)
            most = greater(most, load(states, unit))
        add_products(seen, LANES, matrices[ALL_BEFORE + side], changes)
    for unit in range(blocks):
        weight, kin = weight_of(inputs[unit, SIZE]), units[unit]["kin"]
        store(seen, unit, filled(0.0))
        totals[unit] = 0
        _add(seen, kin, weight, states, unit)
        totals[kin] += weight
    for unit in range(blocks - 1, -1, -1):
        store(seen, unit, times(load(seen, units[unit]["kin"]), 1.0 / totals[units[unit]["kin"]]))
    add_products(seen, LANES, matrices[BLOCK_KIN], changes)
    _absorb(states, changes)


@inline
def _blocks_in(units: Array) -> int:
    group = len(units) - 1
    while units[group]["parent"] != group:
        group = units[group]["parent"]
    return group


@loop_kernel
def run_network(
    units: Array,
    inputs: Array,
    tokens: Int32s,
    vocabulary: Int32s,
    embeddings: Array,
    entries: Array,
    matrices: Array,
    biases: Array,
    work: Array,
    logits: Array,
) -> None:
    """Puts each block's log-odds in `logits`, which is as long as `units`. `work` has three rows a unit.

    A row of `vocabulary` is a token and its row of `embeddings`, at the place that the token's bits give or
    soon after. `entries` turn the inputs of blocks and of groups into states. `biases` has theirs, then two
    for each round, and last the weights and the bias of the output.
    """
    blocks, states, changes, mask = _blocks_in(units), work[0], work[1], len(vocabulary) - 1
    for sort in range(2):
        first, stop = (blocks, len(units)) if sort else (ORIGIN, blocks)
        fill(changes[first:stop], biases, sort)
        add_products(inputs[first:stop], INPUTS, entries[sort], changes[first:stop])
    for row in range(len(tokens)):
        token = tokens[row, 1]
        slot = token >> 2 & mask
        while vocabulary[slot, 1] and vocabulary[slot, 0] != token:
            slot = slot + 1 & mask
        _add(changes, tokens[row, 0], 1.0, embeddings, vocabulary[slot, 1])  # The first is zero.
    for unit in range(len(units)):
        store(states, unit, greater(load(changes, unit), 0.0))
    for turn in range(len(matrices)):
        _update_groups(units, inputs, matrices[turn], biases[2 + 2 * turn :], work, logits)
        _update_blocks(units, inputs, matrices[turn], work, logits)
    for unit in range(blocks):
        store(changes, unit, times(load(states, unit), load(biases, len(biases) - 2)))
        logit = biases[-1, 0]
        for lane in range(LANES):
            logit += changes[unit, lane]
        logits[unit] = logit
