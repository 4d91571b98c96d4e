"""Some rows of a feature, as a feature of their own."""

import numpy as np

from pagekin.engine.pages.features import Feature, Ragged, Tokens
from pagekin.kernels.arrays import Array, offsets_of

LONG_RUN = 256


def take_feature(feature: Feature, rows: Array) -> Feature:
    if isinstance(feature, Tokens):
        return take_tokens(feature, rows)
    return _take_runs(feature, rows) if isinstance(feature, Ragged) else np.array(feature[rows])


def take_tokens(tokens: Tokens, rows: Array) -> Tokens:
    """The table keeps only the names that `rows` use."""
    runs = _take_runs(Ragged(tokens.offsets, tokens.values), rows)
    used = np.zeros(len(tokens.hashes), bool)
    used[runs.values] = True
    renumbered = (np.cumsum(used) - 1).astype(runs.values.dtype)
    lengths = np.diff(tokens.name_offsets)
    names = offsets_of(lengths[used]), np.array(tokens.name_bytes[: lengths.sum()][np.repeat(used, lengths)])
    return Tokens(runs.offsets, renumbered[runs.values], np.array(tokens.hashes[used]), *names)


def take_spans(values: Array, starts: Array, lengths: Array) -> Ragged:
    offsets = offsets_of(lengths)
    positions = np.repeat(starts - offsets[:-1], lengths)
    positions += np.arange(offsets[-1])
    return Ragged(offsets, np.array(values[positions]))


def _take_runs(runs: Ragged, rows: Array) -> Ragged:
    lengths = runs.offsets[rows + 1] - runs.offsets[rows]
    if lengths.sum() > LONG_RUN * len(rows):  # A position for each byte of markup would dwarf the markup.
        return Ragged(offsets_of(lengths), np.concatenate(list(map(runs.row, rows.tolist()))))
    return take_spans(runs.values, runs.offsets[rows], lengths)
