"""A trained network, the scores that it gives, and its file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.encoding.pagetovec.count_names import Count
from pagekin.engine.files.container import Format
from pagekin.engine.files.output import PathLike, as_path, check_model_output
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.hubs import network, site_model
from pagekin.engine.hubs.own_parts import Own
from pagekin.engine.hubs.surroundings import Surroundings
from pagekin.engine.settings.errors import UsageError
from pagekin.kernels.arrays import Array, Floats
from pagekin.kernels.threads import run_each

FORMAT = Format("hub model", 3)  # A change to the network or to the counts needs a new version.
SHIPPED = Path(__file__).with_name("model.npz")
_PAGES_IN_SITES = 4096
PAGES_A_STEP = 32  # Their windows stay in the cache, and BLAS starts no threads of its own for so few.


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    """What `hubs.train` returns, and `hubs.detect` and `hubs.evaluate` take in place of a path."""

    _weights: dict[str, Array]
    boilerplate: tuple[str, ...] | None  # The keywords that its pages were encoded with.
    trained_on: dict[str, int]  # Numbers of pages, hubs and sites, and the seed.
    version: int = 1  # Version 1 judges each page alone, and version 2 weighs all that is a page's own.

    def __repr__(self) -> str:
        return f"<Hub model: {', '.join(f'{name} {number:,}' for name, number in self.trained_on.items())}>"

    def save(self, path: PathLike, *, replace: bool = False) -> None:
        """Store the model, for the `model` of `hubs.detect` and `hubs.evaluate`.

        Args:
            path: The file to write.
            replace: Allows it to replace an input, or another file that holds pages.
        """
        check_model_output(as_path(path))
        guard_output(path, replace=replace)
        FORMAT._replace(version=self.version).save(
            path, {"boilerplate": self.boilerplate, "trained_on": self.trained_on}, self._weights
        )


class Scores(NamedTuple):
    """The chance that each page is a hub."""

    network: Floats
    vector_alone: Floats
    with_template: Floats  # The network's own, for a page whose site's frame is not known.


def score_pages(
    model: Model, vectors: Array, counts: Array, jobs: int, around: Surroundings | None = None
) -> Scores:
    # In double precision and rounded, so that a page's score does not depend on the pages beside it.
    weights = {name: array.astype(np.float64) for name, array in model._weights.items()}
    logits = np.empty((3, len(vectors)))

    def score(step: int) -> None:
        pages = slice(step * PAGES_A_STEP, (step + 1) * PAGES_A_STEP)
        inputs = network.standardised(weights, network.count_inputs(counts[pages]))
        logits[1, pages] = network.vector_logits(np, weights, vectors[pages])
        logits[0, pages] = network.logits(np, weights, network.evidence(np, inputs, logits[1, pages]))

    run_each(score, -(-len(vectors) // PAGES_A_STEP), jobs)
    logits[2], links = logits[0], np.tile(counts[:, Count.LINKS], (3, 1))
    if around is not None and model.version > 1:
        framed, own = np.flatnonzero(around.has_frame), around.varying if model.version > 2 else around.own
        for start in range(0, len(framed) if "site_weights" in weights else 0, _PAGES_IN_SITES):
            rows = framed[start : start + _PAGES_IN_SITES]
            logits[2, rows] = site_model.site_logits(weights, own[rows], counts[rows])
        logits[2, framed] = site_model.with_template(logits[2, framed], around.templates[framed])
        links[2, framed] = around.own[framed, Own.LINKS] + around.own[framed, Own.LINKED_IMAGES]
    links[1] = 1
    logits[links == 0] = -np.inf  # A page with no links leads nowhere.
    return Scores(*np.round(0.5 + 0.5 * np.tanh(logits / 2), 6))


def load_model(model: Model | PathLike | None) -> Model:
    """None is the model that comes with pagekin."""
    if isinstance(model, Model):
        return model
    try:
        path = SHIPPED if model is None else Path(model)
    except TypeError:
        raise UsageError(f"model must be a path or what 'hubs.train' returns, not {model!r}") from None
    if not path.is_file():
        raise UsageError(f"there is no model file {path}; 'hubs train' makes one")
    return FORMAT.load(path, _build)


def _build(header: dict[str, Any], arrays: dict[str, Array]) -> Model:
    shapes = network.SHAPES | (site_model.SHAPES if "site_weights" in arrays else {})
    weights = {name: arrays[name].astype(np.float32) for name in shapes}
    for name, shape in shapes.items():
        if weights[name].shape != shape or not np.isfinite(weights[name]).all():
            raise ValueError(f"its array {name} does not fit the network")
    if any(weights[name].min() <= 0 for name in shapes if name.endswith("spread")):
        raise ValueError("its array spread is not positive")
    words = header["boilerplate"]
    trained_on = {name: int(number) for name, number in header["trained_on"].items()}
    return Model(weights, None if words is None else tuple(words), trained_on, header["version"])
