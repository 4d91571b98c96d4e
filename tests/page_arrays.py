"""Kernel inputs from plain Python values."""

import hashlib

import numpy as np

from pagekin.engine.pages.features import Tokens
from pagekin.engine.pages.packed import PackedSets
from pagekin.engine.search import page_arrays as search_arrays
from pagekin.kernels.arrays import offsets_of


def tokens(runs):
    ids = {}
    values = [ids.setdefault(str(name).encode(), len(ids)) for run in runs for name in run]
    hashes = [int.from_bytes(hashlib.blake2b(name, digest_size=8).digest()) for name in ids]
    return Tokens(
        offsets_of(np.array([len(run) for run in runs], np.int64)),
        np.array(values, np.uint32),
        np.array(hashes, np.uint64),
        offsets_of(np.array([len(name) for name in ids], np.int64)),
        np.frombuffer(b"".join(ids), np.uint8).copy(),
    )


def page_arrays(sequences, sets):
    """Either may be None, as for a measure that ignores it."""
    count = len(sets if sequences is None else sequences)
    return search_arrays.page_arrays(
        None if sequences is None else tokens(sequences),
        None if sets is None else PackedSets.of(tokens([dict.fromkeys(items) for items in sets])),
        np.arange(count, dtype=np.int32),
        jobs=1,
    )
