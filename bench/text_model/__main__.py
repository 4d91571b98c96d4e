"""Trains the scorer that ships, and one for each fold of sites, which has seen none of that fold's."""

import argparse
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from bench.text_model.answers import FOLDS, SOURCES, SOURCES_LEFT_OUT, fold_of, model_path
from bench.text_model.examples import all_examples, thinned
from bench.text_model.training import Settings, train
from bench.text_model.weighing import fit_layer, lessons_of, templates_among
from pagekin.engine.extraction.scorer.model import SHIPPED, Model


def save(path: Path, arrays: dict[str, np.ndarray]) -> None:
    path.parent.mkdir(exist_ok=True)
    np.savez_compressed(path, **arrays | {"embeddings": arrays["embeddings"].astype(np.float16)})
    print(f"Wrote {path.name}", flush=True)


def main(settings: Settings) -> None:
    every, random = all_examples(), np.random.default_rng(settings.seed)
    examples, folds, lessons = thinned(every), [], []
    for fold in range(FOLDS):
        folds.append(train([each for each in examples if fold_of(each.site) != fold], settings))
    models = list(map(Model, folds))
    for numbers in templates_among(every):
        some = [every[each] for each in numbers]
        lessons += lessons_of(
            some, [models[fold_of(each.site)].score(each.document) for each in some], random
        )
    for fold, arrays in enumerate(folds):
        layer = fit_layer([each for each in lessons if fold_of(each.site) != fold], settings)
        save(model_path(fold), arrays | {"weighing": layer})
    save(SHIPPED, train(examples, settings) | {"weighing": fit_layer(lessons, settings)})


def without_sets(settings: Settings) -> None:
    """For each source, a network that has seen no page of it."""
    examples = thinned(all_examples())
    for source in SOURCES_LEFT_OUT:
        sites = {each.site for each in examples if SOURCES[each.source] == source}
        save(model_path(source), train([each for each in examples if each.site not in sites], settings))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=Settings().steps)
    parser.add_argument("--without-sets", action="store_true", help=without_sets.__doc__)
    arguments = parser.parse_args()
    with threadpool_limits(1):  # The matrices are small, and the order of sums then never changes.
        (without_sets if arguments.without_sets else main)(Settings(steps=arguments.steps))
