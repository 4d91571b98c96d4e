"""The arrays that each feature must have. Those from a file are checked, as kernels trust their indices."""

import numpy as np

from pagekin.engine.files.container import DamageError
from pagekin.engine.pages.features import Feature, Ragged, Tokens
from pagekin.kernels.arrays import Array

_TOKENS = ("tags", "classes", "layout", "tree")
_RAGGED = {
    "salience": "u2",
    "marks": "u4",
    "title": "u1",
    "pieces": "i8",
    "tree_sizes": "i4",
    "html": "u1",
    "text": "u1",
}
_ROWS = {
    "signs": ("u1", 1),
    "vector": ("i1", 512),
    "hub_counts": ("f4", 40),
    "tag_bits": ("u8", 1),
    "tag_counts": ("u2", 64),
    "class_bits": ("u8", 16),
    "layout_bits": ("u8", 16),
}


def check_feature(name: str, feature: Feature, rows: int) -> None:
    if isinstance(feature, Tokens):
        names = feature.hashes.size
        is_sound = (
            name in _TOKENS
            and are_runs(feature.offsets, feature.values, rows, "u2", "u4")
            and are_runs(feature.name_offsets, feature.name_bytes, names, "u1")
            and _has_form(feature.hashes, "u8", names)
            and (not feature.values.size or feature.values.max() < names)
        )
    elif isinstance(feature, Ragged):
        is_sound = name in _RAGGED and are_runs(*feature, rows, _RAGGED[name])
    else:
        is_sound = name in _ROWS and _has_form(feature, _ROWS[name][0], rows, _ROWS[name][1])
    if not is_sound:
        raise DamageError(f"the arrays of {name} do not fit together")


def are_runs(offsets: Array, values: Array, count: int, *types: str) -> bool:
    """Whether `offsets` cut all of `values`, which has one of these types, into `count` runs."""
    if not _has_form(offsets, "i8", count + 1) or values.dtype not in types:
        return False
    return bool(offsets[0] == 0 and values.shape == (offsets[-1],) and np.all(offsets[:-1] <= offsets[1:]))


def _has_form(array: Array, kind: str, *shape: int) -> bool:
    return bool(array.dtype == kind and array.shape == shape)


def check_trees(labels: Tokens, sizes: Ragged) -> None:
    """Each page must be one tree, in which a subtree ends no later than its parent's."""
    if not np.array_equal(labels.offsets, sizes.offsets):
        raise DamageError("its trees do not fit their labels")
    for page in range(len(sizes.offsets) - 1):
        ends = [len(row := sizes.row(page).tolist())]
        for node, size in enumerate(row):
            while ends[-1] <= node:
                ends.pop()
            if not node < node + size <= ends[-1] or (node == 0 and size != len(row)):
                raise DamageError("a subtree lies outside its tree")
            ends.append(node + size)
