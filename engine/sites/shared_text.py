"""The text that two sites share. A passage is a run of text, kept as one number: its hash and length."""

import numpy as np

from pagekin.engine.encoding.pagetovec import piece_bits as bits
from pagekin.kernels.arrays import Array, Int64s

# Lengths, in the units of `text.length_of`.
SHORTEST_PASSAGE = 32  # Shorter runs are labels and dates.
LEAST_TEXT = 1000  # A site with less is taken to have this much, or a theme's small print would make a copy.
_CANDIDATE_SHARE = 0.1
_LENGTH = (1 << bits.LENGTH_BITS) - 1


def passages_of(pieces: Array) -> Int64s:
    lengths = pieces >> bits.LENGTH_SHIFT & _LENGTH
    kept = (lengths >= SHORTEST_PASSAGE) & (pieces >> bits.FLAGS_SHIFT & bits.IS_FIELD == 0)
    return np.asarray(((pieces & (1 << bits.TEXT_BITS) - 1) << bits.LENGTH_BITS | lengths)[kept])


def shared_text(one: Int64s, other: Int64s) -> float:
    """The share of the smaller site's text that the other has. Each holds a passage once."""
    shared = np.intersect1d(one, other, assume_unique=True)
    return _length(shared) / max(LEAST_TEXT, min(_length(one), _length(other)))


def text_candidates(passages: list[Int64s], most: int) -> Int64s:
    """Pairs of sites that may share much. Of the sites with a passage, each meets only the next `most`."""
    count, every = len(passages), np.concatenate(passages)
    order = np.argsort(every, kind="stable")
    every, sites = every[order], np.repeat(np.arange(count), list(map(len, passages)))[order]
    totals = np.maximum(np.bincount(sites, every & _LENGTH, count), LEAST_TEXT)
    pairs: Array = np.empty(0, np.int64)
    lengths: Array = np.empty(0)
    for step in range(1, most + 1):
        same = np.flatnonzero(every[step:] == every[:-step])
        pairs, places = np.unique(
            np.append(pairs, sites[same] * count + sites[same + step]), return_inverse=True
        )
        lengths = np.bincount(places, np.append(lengths, every[same] & _LENGTH), len(pairs))
    found = np.column_stack(np.divmod(pairs, count))
    return np.asarray(found[lengths >= _CANDIDATE_SHARE * totals[found].min(axis=1)])


def _length(passages: Int64s) -> int:
    return int((passages & _LENGTH).sum())
