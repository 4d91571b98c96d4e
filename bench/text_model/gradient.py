"""The network in NumPy, with its gradient. What one unit sees of others is a sparse matrix."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np

from pagekin.engine.extraction.scorer import network as net
from pagekin.engine.extraction.scorer.lanes import LANES
from pagekin.engine.extraction.scorer.layout import Layout
from pagekin.engine.extraction.scorer.measures import INPUTS, SIZE

Weights = dict[str, np.ndarray]
_GROUPS_SEE = (net.GROUP_MEAN, net.GROUP_FIRST, net.GROUP_BEFORE)
_BLOCKS_SEE = (net.BLOCK_LEFT, net.BLOCK_RIGHT)
_ALONG = (net.ALL_BEFORE, net.ALL_AFTER)


class Batch(NamedTuple):
    inputs: list[np.ndarray]  # Of blocks, and of groups.
    tokens: list[Any]
    views: dict[Any, Any]  # By the network's matrix, what makes its input from the states.
    pages: np.ndarray  # Of the blocks.


@numba.njit
def _running_most(states: np.ndarray, pages: np.ndarray, backwards: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each number, the most that the page's earlier blocks have, and which of them has it."""
    most, owners = np.zeros_like(states), np.full(states.shape, len(states), np.int32)
    for place in range(1, len(states)):
        own, last = (len(states) - 1 - place, len(states) - place) if backwards else (place, place - 1)
        for lane in range(LANES if pages[own] == pages[last] else 0):
            is_new = states[last, lane] > most[last, lane]
            most[own, lane] = max(states[last, lane], most[last, lane])
            owners[own, lane] = last if is_new else owners[last, lane]
    return most, owners


@numba.njit
def _given_to(owners: np.ndarray, values: np.ndarray) -> np.ndarray:
    given = np.zeros((len(values) + 1, LANES), values.dtype)  # The last row is nobody's.
    for row in range(len(values)):
        for lane in range(LANES):
            given[owners[row, lane], lane] += values[row, lane]
    return given[:-1]


@numba.njit
def _product(rows: Any, columns: Any, values: Any, height: int, states: np.ndarray) -> np.ndarray:
    sums = np.zeros((height, LANES), states.dtype)
    for entry in range(len(rows)):
        target, source, value = sums[rows[entry]], states[columns[entry]], values[entry]
        for lane in range(LANES):
            target[lane] += value * source[lane]
    return sums


class Sparse(NamedTuple):
    """SciPy's take longer to make and to transpose than to multiply, at this size."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    height: int
    width: int

    @property
    def T(self) -> "Sparse":
        return Sparse(self.columns, self.rows, self.values, self.width, self.height)

    def __matmul__(self, states: np.ndarray) -> np.ndarray:
        return _product(*self[:4], states)


def _matrix(rows: Any, columns: Any, values: Any, height: int, width: int) -> Sparse:
    values = np.full(len(rows), values, np.float32)
    return Sparse(rows.astype(np.int64), columns.astype(np.int64), values, int(height), int(width))


def _means(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, count: int) -> Any:
    totals = np.bincount(rows, weights[columns])
    return _matrix(rows, columns, weights[columns] / totals[rows], len(totals), count)


def batch_of(layouts: Sequence[Layout], vocabulary: np.ndarray, token_weight: float = 1) -> Batch:
    """The pages as one, in which blocks and groups are each numbered through."""
    units, inputs, tokens = (np.concatenate([layout[part] for layout in layouts]) for part in range(3))
    sizes = [len(layout.units) for layout in layouts]
    starts = np.cumsum([0, *sizes[:-1]])
    start, page = np.repeat(starts, sizes), np.repeat(np.arange(len(layouts)), sizes)
    roots = np.flatnonzero(units["parent"] + start == np.arange(len(units)))
    is_group = np.arange(len(units)) >= roots[page]
    is_block, number = ~is_group, np.where(is_group, np.cumsum(is_group), np.cumsum(~is_group)) - 1
    blocks, groups = number[is_block], number[is_group]
    parents, count, size = number[units["parent"] + start], len(blocks), len(groups)

    firsts, lengths = number[units["first"] + start][is_group], (units["stop"] - units["first"])[is_group]
    held = np.arange(lengths.sum()) + np.repeat(firsts - np.cumsum(lengths) + lengths, lengths)
    weights, is_later = inputs[is_block, SIZE] ** 3, units["first"][is_group] > 0
    levels, outer = [(groups, groups, np.full(size, net.ANCESTOR_WEIGHT))], parents[is_group]
    while len(levels[-1][0]):
        rows, above, fading = (each[outer[levels[-1][1]] != levels[-1][1]] for each in levels[-1])
        levels.append((rows, outer[above], fading * net.FADING))
    sides = []
    for distance, weight in enumerate(net.NEIGHBOURS, 1):
        rows = blocks[units["first"][is_block] >= distance]
        sides.append((rows, rows - distance, np.full(len(rows), weight)))
    left = _matrix(*map(np.concatenate, zip(*sides, strict=True)), count, count)
    kinds, kin = np.unique((units["kin"] + start)[is_block], return_inverse=True)
    views = {
        net.GROUP_MEAN: _means(np.repeat(groups, lengths), held, weights, count),
        net.GROUP_FIRST: _matrix(groups, firsts, 1, size, count),
        net.GROUP_BEFORE: _matrix(groups[is_later], firsts[is_later] - 1, 1, size, count),
        net.ANCESTORS: _matrix(*map(np.concatenate, zip(*levels, strict=True)), size, size),
        net.PAGE: _matrix(page[roots], number[roots], 1, len(roots), size),
        net.BLOCK_LEFT: left,
        net.BLOCK_RIGHT: left.T,
        net.BLOCK_KIN: _means(kin, blocks, weights, count),
        "from page": _matrix(groups, page[is_group], 1, size, len(roots)),
        "from parent": _matrix(blocks, parents[is_block], 1, count, size),
        "from kin": _matrix(blocks, kin, 1, count, len(kinds)),
    }

    owners = tokens[:, 0] + np.repeat(starts, [len(layout.tokens) for layout in layouts])
    rows = np.searchsorted(vocabulary, tokens[:, 1]).clip(0, len(vocabulary) - 1)
    is_known, bags = vocabulary[rows] == tokens[:, 1], []
    for is_sort in (is_block, is_group):
        own = is_known & is_sort[owners]
        bags.append(_matrix(number[owners[own]], rows[own], token_weight, is_sort.sum(), len(vocabulary)))
    return Batch([inputs[is_block, :INPUTS], inputs[is_group, :INPUTS]], bags, views, page[is_block])


def forward(
    weights: Weights, batch: Batch, gate: Callable[[np.ndarray], np.ndarray] = lambda sums: sums > 0
) -> tuple[np.ndarray, Callable[[np.ndarray], Weights]]:
    """The blocks' last states, and a function from their gradient to the weights'. `gate` may drop some."""
    views, biases, states, gates, turns = batch.views, weights["biases"], [], [], []
    for sort in range(2):
        sums = (
            batch.inputs[sort] @ weights["entries"][sort]
            + batch.tokens[sort] @ weights["embeddings"]
            + biases[sort]
        )
        gates.append(gate(sums))
        states.append(sums * gates[-1])
    blocks, groups = states
    for turn, matrices in enumerate(weights["matrices"]):
        seen = {net.GROUP_OWN: groups, net.BLOCK_OWN: blocks}
        seen |= {name: views[name] @ blocks for name in (*_GROUPS_SEE, *_BLOCKS_SEE, net.BLOCK_KIN)}
        owners = {}
        for name in _ALONG:
            seen[name], owners[name] = _running_most(blocks, batch.pages, name == net.ALL_AFTER)
        sums = (
            sum(seen[name] @ matrices[name] for name in (net.GROUP_OWN, *_GROUPS_SEE)) + biases[2 + 2 * turn]
        )
        group_gate = gate(sums)
        groups = seen[net.PARENT] = groups + sums * group_gate
        seen |= {name: views[name] @ groups for name in (net.ANCESTORS, net.PAGE)}
        told = views["from page"] @ (seen[net.PAGE] @ matrices[net.PAGE] + biases[3 + 2 * turn])
        told += groups @ matrices[net.PARENT] + seen[net.ANCESTORS] @ matrices[net.ANCESTORS]
        sums = views["from parent"] @ told + views["from kin"] @ (
            seen[net.BLOCK_KIN] @ matrices[net.BLOCK_KIN]
        )
        for name in (net.BLOCK_OWN, *_BLOCKS_SEE, *_ALONG):
            sums += seen[name] @ matrices[name]
        block_gate = gate(sums)
        blocks = blocks + sums * block_gate
        turns.append((seen, owners, group_gate, block_gate))

    def backward(of_blocks: np.ndarray) -> Weights:
        found = {name: np.zeros_like(values) for name, values in weights.items()}
        of_groups = np.zeros_like(groups)
        for turn, (seen, owners, group_gate, block_gate) in reversed(list(enumerate(turns))):

            def through(name: int, of_sums: np.ndarray, turn: int = turn, seen: Any = seen) -> np.ndarray:
                found["matrices"][turn, name] = seen[name].T @ of_sums
                of_seen = of_sums @ weights["matrices"][turn, name].T
                return views[name].T @ of_seen if name in views else of_seen

            of_sums = of_blocks * block_gate
            of_told = views["from parent"].T @ of_sums
            of_blocks = of_blocks + through(net.BLOCK_KIN, views["from kin"].T @ of_sums)
            for name in (net.BLOCK_OWN, *_BLOCKS_SEE):
                of_blocks += through(name, of_sums)
            for name in _ALONG:
                of_blocks += _given_to(owners[name], through(name, of_sums))
            of_groups += through(net.PARENT, of_told) + through(net.ANCESTORS, of_told)
            of_groups += through(net.PAGE, views["from page"].T @ of_told)
            of_sums = of_groups * group_gate
            of_groups += through(net.GROUP_OWN, of_sums)
            for name in _GROUPS_SEE:
                of_blocks += through(name, of_sums)
            found["biases"][2 + 2 * turn : 4 + 2 * turn] = of_sums.sum(axis=0), of_told.sum(axis=0)
        for sort, of_states in enumerate((of_blocks, of_groups)):
            of_sums = of_states * gates[sort]
            found["entries"][sort], found["biases"][sort] = (
                batch.inputs[sort].T @ of_sums,
                of_sums.sum(axis=0),
            )
            found["embeddings"] += batch.tokens[sort].T @ of_sums
        return found

    return blocks, backward


def first_weights(tokens: int, random: np.random.Generator) -> Weights:
    weights = {
        "embeddings": random.normal(0, 0.01, (tokens, LANES)),
        "entries": random.normal(0, 0.7 * INPUTS**-0.5, (2, INPUTS, LANES)),
        "matrices": random.normal(0, 0.3 * LANES**-0.5, (net.ROUNDS, net.MATRICES, LANES, LANES)),
        "biases": np.zeros((4 + 2 * net.ROUNDS, LANES)),
    }
    weights["biases"][-2] = random.normal(0, 0.1, LANES)
    return {name: values.astype(np.float32) for name, values in weights.items()}
