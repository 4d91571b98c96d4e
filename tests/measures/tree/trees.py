"""Trees as (labels, sizes) in preorder, and their distances by other people's code."""

import numpy as np
from apted import APTED
from apted.helpers import Tree


def from_depths(depths, labels):
    sizes, open_nodes = [0] * len(depths), []
    for node, depth in enumerate([*depths, 0]):
        while len(open_nodes) > depth:
            closed = open_nodes.pop()
            sizes[closed] = node - closed
        open_nodes.append(node)
    return np.array(labels, np.int32), np.array(sizes, np.int32)


def random_tree(rng, count, alphabet=3):
    descent, depths = rng.choice([0.2, 0.5, 0.7, 0.9]), [0]
    while len(depths) < count:
        rise = 0 if rng.random() < descent else rng.geometric(0.6)
        depths.append(max(1, depths[-1] + 1 - rise))
    return from_depths(depths, rng.integers(alphabet, size=count))


def spine(rng, turns, twig=1):
    """A path with a small subtree at each step: on its left where `turns` has a 1, else on its right."""
    before, after = [], []
    for depth, turn in enumerate(turns):
        beside = [depth + 1, *[depth + 2] * int(rng.integers(twig))]
        before += [depth, *beside] if turn else [depth]
        after = after if turn else beside + after
    depths = [*before, len(turns), *after]
    return from_depths(depths, rng.integers(3, size=len(depths)))


def zigzag(rng, steps, twig=1):
    return spine(rng, [step % 2 for step in range(steps)], twig)


def parents_of(sizes):
    parents, ancestors = [], []
    for node in range(len(sizes)):
        while ancestors and ancestors[-1] + sizes[ancestors[-1]] <= node:
            ancestors.pop()
        parents.append(ancestors[-1] if ancestors else -1)
        ancestors.append(node)
    return parents


def children_of(sizes):
    children = [[] for _ in sizes]
    for node, parent in enumerate(parents_of(sizes)[1:], 1):
        children[parent].append(node)
    return children


def mutated(rng, tree, edits):
    """With nodes renamed, deleted, or wrapped in a new parent."""
    labels, sizes = tree
    for _ in range(edits):
        node, edit = int(rng.integers(len(sizes))), rng.integers(3)
        labels, sizes = labels.copy(), sizes.copy()
        ancestors = np.flatnonzero(np.arange(node) + sizes[:node] > node)
        if edit == 0:
            labels[node] = rng.integers(4)
        elif edit == 1:
            sizes[ancestors] += 1
            labels, sizes = np.insert(labels, node, rng.integers(4)), np.insert(sizes, node, sizes[node] + 1)
        elif node:
            sizes[ancestors] -= 1
            labels, sizes = np.delete(labels, node), np.delete(sizes, node)
    return labels, sizes


def markup_of(tree, classes=()):
    """A page whose body holds the tree, in tags that lxml has no rules for."""
    labels, children = tree[0], children_of(tree[1])

    def element(node):
        return f"<t{labels[node]}>{''.join(map(element, children[node]))}</t{labels[node]}>"

    return f"<html><body class='{' '.join(classes)}'>{element(0)}</body></html>"


def apted_distance(a, b):
    def nested(labels, sizes):
        nodes = [Tree(str(label)) for label in labels]
        for node, parent in zip(nodes[1:], parents_of(sizes)[1:], strict=True):
            nodes[parent].children.append(node)
        return nodes[0]

    return APTED(nested(*a), nested(*b)).compute_edit_distance()


def xted_distance(a, b):
    from xted import x_ted_compute

    return x_ted_compute(parents_of(a[1]), list(map(str, a[0])), parents_of(b[1]), list(map(str, b[0])))
