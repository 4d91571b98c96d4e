"""Cross-validation, and the scores of predictions."""

import logging
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pagekin.engine.files.cells import cell_text, id_text
from pagekin.engine.files.frames import data_frame
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.progress import stage
from pagekin.engine.urls.calibration import fit_calibrated
from pagekin.engine.urls.examples import Examples
from pagekin.engine.urls.model import Model
from pagekin.engine.urls.settings import DEFAULT_FOLDS, Settings
from pagekin.engine.urls.taxonomy import UNKNOWN, Taxonomy
from pagekin.engine.urls.text import UrlText
from pagekin.engine.urls.training import number_classes
from pagekin.kernels.arrays import Int64s
from pagekin.kernels.threads import usable_cores

_log = logging.getLogger("pagekin")


@dataclass(frozen=True)
class Evaluation:
    """Scores over all the URLs, each predicted by a model that did not train on it."""

    macro_f1: float  # The mean over the classes that the list has.
    accuracy: float
    parent_accuracy: float | None  # For a taxonomy.
    classes: Any  # A DataFrame: label, precision, recall, f1, urls.
    confusion: Any  # A DataFrame of counts: a row for each true label, a column for each predicted one.
    left_out: int  # Rows with no URL or no label.
    unknown: int = 0  # URLs that were given no class. They count as misses.


def score(
    truth: Sequence[str], predicted: Sequence[str], left_out: int, parent_accuracy: float | None = None
) -> Evaluation:
    labels = sorted(set(truth))
    places = {label: place for place, label in enumerate(labels + sorted(set(predicted) - set(labels)))}
    counts = np.zeros((len(labels), len(places)), np.int64)
    for (true, guess), count in Counter(zip(truth, predicted, strict=True)).items():
        counts[places[true], places[guess]] = count
    right, actual, guessed = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)[: len(labels)]
    f1 = 2 * right / (actual + guessed)
    precision, recall = right / np.maximum(guessed, 1), right / actual
    classes = data_frame(
        {"label": labels, "precision": precision, "recall": recall, "f1": f1, "urls": actual}
    )
    confusion = data_frame(counts, labels, list(places)).rename_axis(index="true", columns="predicted")
    accuracy = float(right.sum() / len(truth))
    return Evaluation(
        float(f1.mean()), accuracy, parent_accuracy, classes, confusion, left_out, predicted.count(UNKNOWN)
    )


def cross_validate(examples: Examples, settings: Settings, folds: int | None, seed: int) -> Evaluation:
    urls, labels = examples.urls, examples.labels
    number_classes(labels)
    if examples.groups is None:
        fold_of = _folds_by_url(examples, folds or DEFAULT_FOLDS, seed)
    else:
        fold_of = _folds_by_group(labels, examples.groups, folds, seed)
    predicted = [""] * len(urls)
    with stage("cross-validate", len(set(fold_of))) as advance:
        for fold in set(fold_of):
            seen, held = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            if len(left := {labels[row] for row in seen}) == 1:
                raise UsageError(
                    f"with one fold held out, only the class {left.pop()!r} is left to train on; "
                    "label more URLs of the other classes, in more groups"
                )
            model = fit_calibrated([urls[row] for row in seen], [labels[row] for row in seen], settings)
            for row, label in zip(held, _predict(model, [urls[row] for row in held]), strict=True):
                predicted[row] = label
            advance(1)
    return score(labels, predicted, examples.left_out)


def _folds_by_url(examples: Examples, folds: int, seed: int) -> Int64s:
    """Stratified. Copies of a URL share a fold, or the model would be tested on what it trained on."""
    from sklearn.model_selection import StratifiedKFold

    sizes = Counter(label for _, label in set(zip(examples.urls, examples.labels, strict=True)))
    if small := sorted((size, label) for label, size in sizes.items() if size < folds):
        named = ", ".join(f"{label!r} has {size}" for size, label in small[:10])
        more = f", and {len(small) - 10} more are short" if len(small) > 10 else ""
        fewer = f", or use {small[0][0]} folds" if small[0][0] > 1 else ""
        raise UsageError(
            f"{folds} folds need {folds} distinct URLs of each class, but {named}{more}; add URLs{fewer}"
        )
    label_of = dict(zip(examples.urls, examples.labels, strict=True))
    distinct, fold_of = list(label_of), {}
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings(action="ignore"):  # Of classes whose URLs have other labels too.
        for fold, (_, held) in enumerate(splitter.split(distinct, list(label_of.values()))):
            fold_of.update(dict.fromkeys((distinct[row] for row in held), fold))
    return np.array([fold_of[url] for url in examples.urls])


def _folds_by_group(labels: list[str], groups: list[str], folds: int | None, seed: int) -> Int64s:
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

    names, numbers = np.unique(groups, return_inverse=True)
    if len(names) == 1:
        raise UsageError(f"every URL is in the group {groups[0]!r}; at least two groups are needed")
    folds = folds or min(DEFAULT_FOLDS, len(names))
    if folds > len(names):
        raise UsageError(f"{folds} folds need {folds} groups, but there are {len(names)}; give fewer --folds")
    if "" in names:
        _log.warning("%d rows have no group, and are held out together", groups.count(""))
    fold_of = numbers.astype(np.int64)
    if folds < len(names):
        stratified = max(Counter(labels).values()) >= folds
        splitter = (StratifiedGroupKFold if stratified else GroupKFold)(
            folds, shuffle=True, random_state=seed
        )
        with warnings.catch_warnings(action="ignore"):  # Of small classes, which are named below.
            for fold, (_, held) in enumerate(splitter.split(numbers, labels, numbers)):
                fold_of[held] = fold
    spread = defaultdict(set)
    for label, fold in zip(labels, fold_of, strict=True):
        spread[label].add(fold)
    for label in sorted(label for label in spread if len(spread[label]) == 1):
        _log.warning("every URL of the class %r is in one fold, so it is never learnt and scores 0", label)
    return fold_of


def score_model(model: Model, examples: Examples) -> Evaluation:
    """Labels are compared as text, as a list holds nothing else."""
    _warn_of_unknown(set(examples.labels) - {id_text(cell_text(label)) for label in model.classes})
    return score(examples.labels, _predict(model, examples.urls), examples.left_out)


def _predict(model: Model, urls: Sequence[UrlText]) -> list[str]:
    names = [*(id_text(cell_text(label)) for label in model.classes), UNKNOWN]
    verdicts = model.judge(urls, usable_cores())
    return [names[winner] for winner in np.where(verdicts.unknown, -1, verdicts.winners)]


def score_taxonomy(taxonomy: Taxonomy, examples: Examples) -> Evaluation:
    named = defaultdict(set)
    for position in range(len(taxonomy.categories)):
        for name in taxonomy.names(position):
            named[name].add(position)
    _warn_of_unknown({label for label in examples.labels if label.casefold() not in named} - {UNKNOWN})
    predicted, right_parents = [], 0
    parents = examples.parents or [""] * len(examples.urls)
    for url, label, parent in zip(examples.urls, examples.labels, parents, strict=True):
        place, meant = taxonomy.match(url).category, named.get(label.casefold(), set())
        if place is None:
            right = label.casefold() == UNKNOWN
            predicted.append(label if right else UNKNOWN)
            right_parents += right
            continue
        predicted.append(label if place in meant else taxonomy.categories[place].label)
        sections = named.get(parent.casefold()) if parent else {taxonomy.section(true) for true in meant}
        reached = {place, taxonomy.section(place)}
        right_parents += bool(reached & (sections or set())) or place in meant
    return score(examples.labels, predicted, examples.left_out, right_parents / len(predicted))


def _warn_of_unknown(labels: set[str]) -> None:
    if labels:
        _log.warning("the model lacks %d of the list's labels, such as %r", len(labels), min(labels))
