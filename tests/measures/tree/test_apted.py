import tracemalloc
from functools import cache

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from pagekin._kernel_cache import fingerprint
from pagekin.kernels.compiling import kernel
from pagekin.kernels.tree import apted
from pagekin.kernels.tree.bounds import string_distance, top_down_distance
from pagekin.kernels.tree.shape import INNER, LEFT, RIGHT, first_malformed, shape_of
from pagekin.kernels.tree.strategy import IN_SECOND, TIP, InnerTerms, branches_of, optimal_paths
from tests.measures.tree.trees import (
    apted_distance,
    children_of,
    from_depths,
    mutated,
    random_tree,
    spine,
    xted_distance,
    zigzag,
)


def distance(a, b, limit=None):
    return apted.edit_distance(*a, *b, len(a[0]) + len(b[0]) if limit is None else limit)


def any_tree(rng, most):
    if rng.random() < 0.5:
        return random_tree(rng, rng.integers(1, most))
    return spine(rng, rng.integers(2, size=rng.integers(1, most // 2)), twig=rng.integers(1, 4))


@kernel
def strategy(sizes, other_sizes, price):
    terms = InnerTerms(price, len(sizes) * len(other_sizes))
    return optimal_paths(branches_of(shape_of(sizes)), branches_of(shape_of(other_sizes)), terms)


strategy._cache._fingerprint = fingerprint(apted.__name__)  # The cache does not follow a test's imports.


@pytest.fixture(params=[apted.INNER_PRICE, 0])
def price(request, monkeypatch):
    """Inner paths only pay on trees too large for the oracles, unless they are made free."""
    monkeypatch.setattr(apted, "INNER_PRICE", request.param)
    return request.param


def test_worked_value():
    assert distance(from_depths([0, 1, 1, 1], [0, 1, 1, 1]), from_depths([0, 1, 2, 3], [2, 3, 4, 5])) == 6


@pytest.mark.parametrize("seed", range(4))
def test_equals_the_apted_package(seed, price):
    rng = np.random.default_rng(seed)
    for _ in range(12):
        a, b = any_tree(rng, 28), any_tree(rng, 28)
        assert distance(a, b) == distance(b, a) == apted_distance(a, b)


def test_every_kind_of_path_is_taken_and_agrees(monkeypatch):
    rng, kinds = np.random.default_rng(0), set()
    for _ in range(100):
        a, b, distances = any_tree(rng, 200), any_tree(rng, 200), set()
        for price in (0, 1000):
            monkeypatch.setattr(apted, "INNER_PRICE", price)
            distances.add(distance(a, b))
            kinds |= set(strategy(a[1], b[1], price)[0].ravel()[-1:] % TIP)
        assert len(distances) == 1
    assert kinds == {kind + tree for kind in (LEFT, RIGHT, INNER) for tree in (0, IN_SECOND)}


def test_equals_x_ted_on_larger_trees(price):
    pytest.importorskip("xted")
    rng = np.random.default_rng(1)
    for _ in range(60):
        a, b = any_tree(rng, 110), any_tree(rng, 110)
        assert distance(a, b) == xted_distance(a, b)


def test_a_limit_changes_no_distance_within_it(price):
    rng = np.random.default_rng(2)
    for _ in range(300):
        a = any_tree(rng, 120)
        b = mutated(rng, a, rng.integers(12))
        exact = distance(a, b)
        for limit in range(max(0, exact - 2), exact + 2):
            assert min(distance(a, b, limit), limit + 1) == min(exact, limit + 1)


def test_bounds_enclose_the_distance():
    rng, tight = np.random.default_rng(3), 0
    for _ in range(400):
        a = any_tree(rng, 60)
        b = mutated(rng, a, rng.integers(4)) if rng.random() < 0.5 else any_tree(rng, 60)
        lower, upper = string_distance(*a, *b, 400), top_down_distance(*a, *b)
        assert Levenshtein.distance(a[0].tolist(), b[0].tolist()) <= lower <= distance(a, b) <= upper
        for limit in (0, lower // 2, lower):
            assert string_distance(*a, *b, limit) == min(lower, limit + 1)
        tight += lower == upper > 0
    assert tight > 20


def cheapest_strategy(sizes, price):
    """By trying every path in both subtrees of every pair."""
    children, room = [children_of(tree) for tree in sizes], len(sizes[0]) * len(sizes[1])

    def paths(tree, node):
        below = [path for child in children[tree][node] for path in paths(tree, child)]
        return [[node, *path] for path in below] or [[node]]

    def hanging(tree, path):
        return [child for node in path for child in children[tree][node] if child not in path]

    def forests(tree, node, end):
        own = sizes[tree][node] if children[tree][node] else 0
        return own + sum(forests(tree, child, end) for child in hanging(tree, paths(tree, node)[end]))

    @cache
    def cost(*roots):
        if not (children[0][roots[0]] and children[1][roots[1]]):
            return 0
        options = []
        for tree, other in ((0, 1), (1, 0)):
            every, square = paths(tree, roots[tree]), sizes[other][roots[other]] ** 2
            priced = [(every[end], forests(other, roots[other], end)) for end in (0, -1)]
            priced += [(path, price * square) for path in every if square <= room]
            for path, columns in priced:
                pairs = [(node, roots[1]) if other else (roots[0], node) for node in hanging(tree, path)]
                options.append(sizes[tree][roots[tree]] * columns + sum(cost(*pair) for pair in pairs))
        return min(options)

    return cost(0, 0)


@pytest.mark.parametrize("price", [0, 1, 2])
def test_the_strategy_is_optimal(price):
    rng = np.random.default_rng(4)
    trees = [(any_tree(rng, 30), any_tree(rng, 30)) for _ in range(25)] + [(zigzag(rng, 12), zigzag(rng, 9))]
    for (_, a), (_, b) in trees:
        assert strategy(a, b, price)[1] == cheapest_strategy((a.tolist(), b.tolist()), price)


def test_zigzags_stay_cubic():
    trees = (zigzag(np.random.default_rng(0), steps)[1] for steps in (400, 800))
    small, large = (strategy(sizes, sizes, apted.INNER_PRICE)[1] for sizes in trees)
    assert large / small < 8.5  # Left and right paths alone would give 16.


def test_depth_is_no_limit():
    assert distance(from_depths(range(70_000), [0] * 70_000), from_depths(range(9), [0, 1, 0] * 3)) == 69_994


def test_many_tables_side_by_side_do_not_overflow_their_cells():
    wide = from_depths([0, *[1, 2, 2, 2] * 12_000], [0, *[1, 2, 3, 4] * 12_000])
    small = from_depths([0, 1, 2, 2, 2], [0, 1, 2, 3, 4])
    assert distance(small, wide) == distance(wide, small) == 4 * 11_999


def test_wide_cells_give_the_same_distances(monkeypatch, price):
    rng = np.random.default_rng(5)
    pairs = [(any_tree(rng, 90), any_tree(rng, 90)) for _ in range(30)]
    narrow = [distance(*pair) for pair in pairs]
    monkeypatch.setattr(apted, "NARROW_NODES", 0)
    assert apted.workspace(1, 1).dtype == np.uint32
    assert [distance(*pair) for pair in pairs] == narrow


def test_the_memory_estimate_covers_what_is_allocated():
    chain = from_depths(range(900), [0] * 900)  # Every node is a branch, so the strategy is at its largest.
    distance(chain, chain)
    tracemalloc.start()
    distance(chain, chain)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.5 < peak / apted.bytes_needed(np.int64(900), np.int64(900)) <= 1


@pytest.mark.parametrize("sizes", [[], [2], [3, 0, 1], [3, 1, 2], [3, -1, 1], [4, 2, 2, 1], [1, 1]])
def test_sizes_that_are_no_tree_are_found(sizes):
    assert first_malformed(np.array([0, 2, 2 + len(sizes)]), np.array([2, 1, *sizes], np.int32)) == 1
