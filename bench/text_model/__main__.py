"""Trains the scorer that ships, and one for each fold of sites, which has seen none of that fold's."""

import argparse
import multiprocessing
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from bench.text_model.answers import FOLDS, SOURCES, SOURCES_LEFT_OUT, fold_of, model_path
from bench.text_model.examples import Example, labelled_examples, thinned, unlabelled_examples
from bench.text_model.gradient import Weights
from bench.text_model.training import Settings, distil
from bench.text_model.weighing import Lesson, fit_layer, lessons_of, templates_among
from pagekin.engine.extraction.scorer.lanes import LANES
from pagekin.engine.extraction.scorer.model import SHIPPED, Model

LAYERS = 4
_lessons: list[Lesson] = []


def save(path: Path, arrays: dict[str, np.ndarray]) -> None:
    path.parent.mkdir(exist_ok=True)
    np.savez_compressed(path, **arrays | {"embeddings": arrays["embeddings"].astype(np.float16)})
    print(f"Wrote {path.name}", flush=True)


def _on_all_cores(work: Callable[[Any], Any], tasks: list[Any]) -> list[Any]:
    with multiprocessing.get_context("fork").Pool() as pool:  # Forked, so that they share the examples.
        return pool.map(work, tasks, 1)


def _layer(task: tuple[int | None, int]) -> np.ndarray:
    left_out, seed = task
    return fit_layer(
        [each for each in _lessons if fold_of(each.site) != left_out],
        _settings._replace(seed=seed, within=0.05),
    )


def _network(left_out: int | str | None) -> Weights:
    """One that has seen no site of a fold, or of a source."""
    sites = {
        each.site
        for each in _labelled + _unlabelled
        if left_out in (fold_of(each.site), SOURCES.get(each.source))
    }
    labelled, unlabelled = (
        [each for each in some if each.site not in sites] for some in (_labelled, _unlabelled)
    )
    return distil(labelled, unlabelled, _settings)


def train_all(every: list[Example], output: Path) -> None:
    *folds, whole = _on_all_cores(_network, [*range(FOLDS), None])
    models, random = list(map(Model, folds)), np.random.default_rng(0)
    for numbers in templates_among(every):
        some = [every[each] for each in numbers]
        scored = [models[fold_of(each.site)].score(each.document) for each in some]
        _lessons.extend(lessons_of(some, scored, random))
    tasks = list(product([*range(FOLDS), None], range(LAYERS)))
    layers = np.array(_on_all_cores(_layer, tasks)).reshape(FOLDS + 1, LAYERS, -1, LANES)
    paths = [*map(model_path, range(FOLDS)), output]
    for path, arrays, own in zip(paths, [*folds, whole], layers, strict=True):
        save(path, arrays | {"weighing": own})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=Settings().steps)
    parser.add_argument("--without-sets", action="store_true", help="only train with each source left out")
    parser.add_argument("--output", type=Path, default=SHIPPED, help="for the model that has seen all sites")
    arguments = parser.parse_args()
    with threadpool_limits(1):  # The matrices are small, and the order of sums then never changes.
        _settings, every = Settings(steps=arguments.steps), labelled_examples()
        _labelled, _unlabelled = thinned(every), unlabelled_examples()
        if arguments.without_sets:
            networks = _on_all_cores(_network, list(SOURCES_LEFT_OUT))
            for source, arrays in zip(SOURCES_LEFT_OUT, networks, strict=True):
                save(model_path(source), arrays)
        else:
            train_all(every, arguments.output)
