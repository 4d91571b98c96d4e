"""Cross-validation with whole sites held out, two simple baselines, and the scores of predictions."""

import logging
from typing import Any

import numpy as np

from pagekin.engine.encoding.pagetovec.count_names import Count
from pagekin.engine.hubs.examples import CONTENT, HUB, Examples
from pagekin.engine.hubs.model import Model, score_pages
from pagekin.engine.hubs.training import fit, page_weights
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.progress import stage
from pagekin.kernels.arrays import Array, Bools, Floats, Int64s

WITH_TEMPLATES = "with templates"  # What `detect` says.
NETWORK, VECTOR_ALONE, LINK_DENSITY, FOREST = "network", "vector alone", "link density", "random forest"
COLUMNS = ("part", "method", "pages", "hubs", "macro_f1", "precision", "recall", "accuracy")
_SIMPLE_COUNTS = [
    *(Count.LINKS, Count.LINK_TEXT, Count.LONG_LINKS, Count.LINKS_IN_PROSE),
    *(Count.H1S, Count.PLAIN_HEADINGS, Count.LINKED_HEADINGS, Count.LINKED_MAJOR_HEADINGS),
    *(Count.TEXT, Count.LONG_PARAGRAPHS, Count.LARGEST_BODY),
]
_log = logging.getLogger("pagekin")


def predict(model: Model, examples: Examples, threshold: float, jobs: int) -> dict[str, Bools]:
    scores = score_pages(model, examples.vectors, examples.counts, jobs, examples.around)
    verdicts = {NETWORK: scores.network >= threshold, VECTOR_ALONE: scores.vector_alone >= threshold}
    if examples.seems_other is None or model.version == 1:
        return verdicts
    return verdicts | {WITH_TEMPLATES: (scores.with_template >= threshold) & ~examples.seems_other}


def cross_validate(
    examples: Examples, folds: int, seed: int, threshold: float, jobs: int
) -> dict[str, Bools]:
    """Each method's verdict on each page, having trained on no page of its site."""
    fold_of = deal_sites(examples, folds, seed)
    if examples.siteless:
        _log.warning(
            "%s pages have no site, so each counts as its own and the scores may be too high; see --group-by",
            f"{examples.siteless:,}",
        )
    predicted: dict[str, Bools] = {}
    with stage("cross-validate", folds) as advance:
        for fold in range(folds):
            known, held_out = examples.take(fold_of != fold), examples.take(fold_of == fold)
            verdicts = predict(fit(known, seed), held_out, threshold, jobs) | baselines(
                known, held_out, seed, jobs
            )
            for method, verdict in verdicts.items():
                predicted.setdefault(method, np.zeros(len(fold_of), bool))[fold_of == fold] = verdict
            advance(1)
    return predicted


def deal_sites(examples: Examples, folds: int, seed: int) -> Int64s:
    """Each page's fold. Sites are shuffled, sorted by the kinds that they have, and dealt out in turn."""
    sites, site_of = np.unique(examples.sites, return_inverse=True)
    has_hubs, has_content = (np.bincount(site_of, kind) > 0 for kind in (examples.is_hub, ~examples.is_hub))
    if len(sites) < folds:
        raise UsageError(f"{folds} folds need {folds} sites, and there are {len(sites)}; see --group-by")
    for kind, has_kind in ((HUB, has_hubs), (CONTENT, has_content)):
        if has_kind.sum() < 2:
            raise UsageError(
                f"holding sites out needs {kind} pages from two sites, not {has_kind.sum()}; "
                "label more sites, or leave out --folds"
            )
    shuffled = np.random.default_rng(seed).permutation(len(sites))
    # Hubs only, both, content only: the sites with either kind are consecutive, so no fold gets them all.
    order = shuffled[np.argsort((has_content.astype(int) - has_hubs)[shuffled], kind="stable")]
    return np.asarray(np.argsort(order)[site_of] % folds)


def baselines(known: Examples, held_out: Examples, seed: int, jobs: int) -> dict[str, Bools]:
    """Both weigh the training pages as the network does."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.tree import DecisionTreeClassifier

    weights = page_weights(known)
    cut = DecisionTreeClassifier(max_depth=1, random_state=seed).fit(_density(known), known.is_hub, weights)
    forest = RandomForestClassifier(min_samples_leaf=2, random_state=seed, n_jobs=jobs)
    forest.fit(_simple_counts(known), known.is_hub, weights)
    return {LINK_DENSITY: cut.predict(_density(held_out)), FOREST: forest.predict(_simple_counts(held_out))}


def _density(examples: Examples) -> Floats:
    linked, plain = examples.counts[:, [Count.LINK_TEXT]], examples.counts[:, [Count.TEXT]]
    return np.asarray(linked / (linked + plain + 1))


def _simple_counts(examples: Examples) -> Array:
    mean_link = examples.counts[:, [Count.LINK_TEXT]] / (examples.counts[:, [Count.LINKS]] + 1)
    return np.hstack([examples.counts[:, _SIMPLE_COUNTS], _density(examples), mean_link])


def score_rows(examples: Examples, predicted: dict[str, Bools]) -> list[tuple[Any, ...]]:
    """`COLUMNS` for each part and method."""
    rows = []
    for part in dict.fromkeys(examples.parts.tolist()):
        chosen = examples.parts == part
        truth = examples.is_hub[chosen]
        for method, verdicts in predicted.items():
            rows.append((part, method, len(truth), int(truth.sum()), *_scores(truth, verdicts[chosen])))
    return rows


def _scores(truth: Bools, verdicts: Bools) -> tuple[float, float, float, float]:
    """Macro-F1 needs pages of both kinds. Precision and recall are those of hubs."""
    found, wrong = int((truth & verdicts).sum()), int((truth != verdicts).sum())
    right = (found, len(truth) - wrong - found)
    macro_f1 = sum(n / (2 * n + wrong) for n in right) if 0 < truth.sum() < len(truth) else np.nan
    precision, recall = (found / int(hubs.sum()) if hubs.any() else np.nan for hubs in (verdicts, truth))
    return macro_f1, precision, recall, 1 - wrong / len(truth)
