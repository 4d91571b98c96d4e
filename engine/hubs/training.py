"""Fitting the network with JAX and Optax, which only this module needs."""

from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from pagekin.engine.hubs import network, site_model
from pagekin.engine.hubs.examples import Examples
from pagekin.engine.hubs.model import FORMAT, Model
from pagekin.engine.hubs.variation import disturbances, shifted, varied_counts
from pagekin.engine.settings.errors import PagekinError
from pagekin.kernels.arrays import Array, Floats

STEPS, BATCH = 800, 64
LEARNING_RATE = 0.01
WEIGHT_DECAY, DENSE_WEIGHT_DECAY = 0.05, 0.4
LEAST_SPREAD = 0.1
SMOOTHING = 0.02  # Some labels are wrong.
HUB_SHARE = 0.4
SITE_DAMPING = 0.6  # A site's n pages of one kind weigh n ** 0.4 together: they are much alike.


def require_libraries() -> None:
    try:
        import optax  # noqa: F401
    except ImportError as error:
        raise PagekinError(
            f'training needs JAX and Optax ({error}); pip install ".[train]" in a clone of pagekin'
        ) from error


def page_weights(examples: Examples) -> Floats:
    """How often to draw each page."""
    keys = list(zip(examples.sites.tolist(), examples.is_hub.tolist(), strict=True))
    sizes = Counter(keys)
    weights: Floats = np.array([sizes[key] for key in keys]) ** -SITE_DAMPING
    weights[examples.is_hub] *= HUB_SHARE / weights[examples.is_hub].sum()
    weights[~examples.is_hub] *= (1 - HUB_SHARE) / weights[~examples.is_hub].sum()
    return weights


def fit(examples: Examples, seed: int) -> Model:
    random = np.random.default_rng(seed)
    if examples.is_other is not None:
        examples = examples.take(~examples.is_other)
    drawn = random.choice(len(examples.is_hub), (STEPS, BATCH), p=page_weights(examples))
    counts = examples.counts[drawn]
    inputs = network.count_inputs(counts)
    scaling = {
        "centre": inputs.mean(axis=(0, 1)),
        "spread": np.maximum(inputs.std(axis=(0, 1)), LEAST_SPREAD),
    }
    is_hub = examples.is_hub[drawn]
    inputs = network.standardised(scaling, network.count_inputs(varied_counts(counts, is_hub, random)))
    numbers = inputs, *disturbances((STEPS, BATCH, network.INPUTS + 1), random), abs(is_hub - SMOOTHING)
    batches = shifted(examples.vectors[drawn], random), *(array.astype(np.float32) for array in numbers)
    weights = _descent()(_first_weights(random), batches) | scaling
    trained_on = {
        "pages": len(examples.is_hub),
        "hubs": int(examples.is_hub.sum()),
        "sites": len(np.unique(examples.sites)),
        "seed": seed,
    }
    weights = {name: np.array(weights[name], np.float32) for name in network.SHAPES}
    return Model(weights | site_weights(examples), examples.boilerplate, trained_on, FORMAT.version)


def site_weights(examples: Examples) -> dict[str, Array]:
    """None unless there are pages of both kinds whose sites' frames are known."""
    around = examples.around
    if around is None or len(set(examples.is_hub[around.has_frame])) < 2:
        return {}
    shares = page_weights(examples) * np.where(around.has_frame, 1, site_model.LONE_PAGE_WEIGHT)
    fitted = site_model.fit_site_model(around.varying, examples.counts, examples.is_hub, shares)
    return {name: array.astype(np.float32) for name, array in fitted.items()}


def _first_weights(random: np.random.Generator) -> dict[str, Array]:
    weights = {}
    for name, (inputs, outputs) in network.LAYERS.items():
        weights[name] = random.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros(outputs, np.float32)
    return weights


@cache
def _descent() -> Callable[[Any, Any], Any]:
    """A function from first weights and all batches to last weights. It compiles once for all folds."""
    require_libraries()
    import jax
    import optax

    def loss(weights: Any, vectors: Any, inputs: Any, noise: Any, gains: Any, targets: Any) -> Any:
        # The convolutions learn from their own verdict only, so it is what the vector alone can tell.
        by_vector = network.vector_logits(jax.numpy, weights, vectors)
        evidence = network.evidence(jax.numpy, inputs, jax.lax.stop_gradient(by_vector))
        by_both = network.logits(jax.numpy, weights, (evidence + noise) * gains)
        return sum(optax.sigmoid_binary_cross_entropy(z, targets).mean() for z in (by_vector, by_both))

    rate = optax.cosine_decay_schedule(LEARNING_RATE, STEPS)
    optimiser = optax.multi_transform(
        {decay: optax.adamw(rate, weight_decay=decay) for decay in (WEIGHT_DECAY, DENSE_WEIGHT_DECAY)},
        lambda weights: {
            name: DENSE_WEIGHT_DECAY if name.startswith(("hidden", "output")) else WEIGHT_DECAY
            for name in weights
        },
    )

    def step(state: Any, batch: Any) -> tuple[Any, None]:
        weights, moments = state
        updates, moments = optimiser.update(jax.grad(loss)(weights, *batch), moments, weights)
        return (optax.apply_updates(weights, updates), moments), None

    compiled: Callable[[Any, Any], Any] = jax.jit(
        lambda weights, batches: jax.lax.scan(step, (weights, optimiser.init(weights)), batches)[0][0]
    )
    return compiled
