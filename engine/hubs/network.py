"""The network, written once for NumPy, which runs it, and JAX, which trains it.

Three strided convolutions read the vector and give a verdict of their own. A hidden layer then weighs that
verdict together with the markup counts.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from pagekin.engine.encoding.pagetovec.count_names import Count
from pagekin.kernels.arrays import Array

Weights: TypeAlias = Mapping[str, Any]

STRIDE = 4  # Each filter is twice this wide, so the layers see 8, 36 and 148 cells.
CHANNELS = (2, 12, 16, 16)
HIDDEN = 96
FARTHEST = 3.0  # In standard deviations. No single count, however wild, can outvote the rest.
SHARES = (Count.LINK_TEXT, Count.LARGEST_BODY, Count.LONGEST_STRETCH, Count.LIST_TEXT, Count.UNLISTED_PROSE)
INPUTS = len(Count) + len(SHARES)

# Lengths are taken in larger units, so that a few stray words are close to none.
_UNITS = np.ones(len(Count))
_UNITS[[Count.TITLE_LENGTH, Count.TITLE_REPEATED, Count.H1_LENGTH]] = 10
_UNITS[[count for count in Count if count.name.endswith(("TEXT", "PROSE"))]] = 100
_UNITS[[Count.LARGEST_BODY, Count.LONGEST_STRETCH, Count.TEXT_BEFORE_LIST]] = 100

# Each layer's inputs and outputs. It has an array of that name, and one named `<name>_bias`.
LAYERS = {
    **{f"convolution{i}": (2 * STRIDE * CHANNELS[i], CHANNELS[i + 1]) for i in range(3)},
    "vector": (2 * CHANNELS[2] + 3 * CHANNELS[3], 1),
    "hidden": (INPUTS + 1, HIDDEN),
    "output": (HIDDEN, 1),
}
SHAPES = {
    **LAYERS,
    **{f"{name}_bias": shape[1:] for name, shape in LAYERS.items()},
    "centre": (INPUTS,),
    "spread": (INPUTS,),
}


def count_inputs(counts: Array) -> Array:
    """The logarithm of each count, then a few lengths as shares of all the page's text."""
    counts = counts.astype(np.float64)
    whole = counts[..., [Count.TEXT]] + counts[..., [Count.LINK_TEXT]] + 1
    return np.concatenate(
        [np.log1p(counts / _UNITS), np.minimum(counts[..., list(SHARES)] / whole, 1)], axis=-1
    )


def standardised(weights: Weights, inputs: Array) -> Array:
    return np.asarray(np.clip((inputs - weights["centre"]) / weights["spread"], -FARTHEST, FARTHEST))


def vector_logits(xp: Any, weights: Weights, vectors: Any) -> Any:
    """The log-odds of being a hub by the vector alone. `xp` is `numpy` or `jax.numpy`."""
    signal = xp.stack([vectors > 0, vectors < 0], axis=2).astype(weights["vector"].dtype)
    pooled = []
    for layer in range(3):
        signal = _convolve(xp, weights, f"convolution{layer}", signal)
        if layer:
            pooled += [signal.mean(axis=1), signal.max(axis=1)]
    return _dense(weights, "vector", xp.concatenate([*pooled, signal[:, 0]], axis=1))[:, 0]


def evidence(xp: Any, standard_inputs: Any, by_vector: Any) -> Any:
    return xp.concatenate([standard_inputs, xp.tanh(by_vector / 2)[:, None]], axis=1)


def logits(xp: Any, weights: Weights, all_evidence: Any) -> Any:
    """The log-odds of being a hub."""
    return _dense(weights, "output", xp.maximum(_dense(weights, "hidden", all_evidence), 0))[:, 0]


def _dense(weights: Weights, name: str, inputs: Any) -> Any:
    return inputs @ weights[name] + weights[f"{name}_bias"]


def _convolve(xp: Any, weights: Weights, name: str, signal: Any) -> Any:
    """[pages, length, channels] to a quarter of the length, as one product of matrices."""
    pages, length, channels = signal.shape
    steps = signal.reshape(pages, length // STRIDE, STRIDE * channels)
    following = xp.concatenate([steps[:, 1:], xp.zeros_like(steps[:, :1])], axis=1)
    windows = xp.concatenate([steps, following], axis=2).reshape(-1, 2 * STRIDE * channels)
    return xp.maximum(_dense(weights, name, windows), 0).reshape(pages, length // STRIDE, -1)
