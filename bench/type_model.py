"""Trains the model of page types on the labelled sites, and writes it into the package."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from bench import type_cases
from bench.harness import page_sets, parser
from bench.type_cases import Case, pairs_within
from pagekin.engine.clustering.type_model import PAIR_WIDTH, SHIPPED, WEIGHTS, merges_and_pairs
from pagekin.kernels.cpu.group_comparing import FEATURES
from pagekin.kernels.cpu.group_tables import Sample

PENALTY = 0.004
LEANING = -0.25  # Of the log-odds. Two types taken for one cost a site more than one taken for two.
MOST_PAIRS, PAIRS_DRAWN = 20_000, 16_000
COST_POWER = 0.85  # Under 1, so that the pairs of small variants, which cost little each, are learned too.
KIND_WEIGHTS = {
    type_cases.DOMINANT: 0.5,
    type_cases.SKEWED: 0.7,
    type_cases.FEW: 0.5,
    type_cases.LARGE: 3,
    type_cases.TRIAL: 0.7,
    type_cases.HEADLESS: 0.3,
    type_cases.LINKLESS: 0.3,
}
# The blogs' rules put several templates of lists under one label, and an SWDE site may hold several too.
SOURCE_WEIGHTS = {"blogs": 0.2, "swde": 0.5}
# A weight has the sign that its feature's meaning gives it: more that is a side's own never means more alike.
ALIKE = ("rare", "fewness")


class Pairs(NamedTuple):
    features: np.ndarray
    is_same: np.ndarray
    weights: np.ndarray
    sites: np.ndarray

    def only(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(*(column[chosen] for column in self))


def merged_by_truth(sample: Sample, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The merges that make each variant its commonest type, and the pairs with each side's type and pages."""
    merges, pairs = merges_and_pairs(sample, np.zeros(len(WEIGHTS)), MOST_PAIRS)
    variants, votes = merges["variant"], np.zeros((len(merges), truth.max() + 1))
    np.add.at(votes, (np.repeat(variants, np.diff(sample.groups)), truth[sample.rows]), sample.copies)
    types, pages = votes.argmax(axis=1)[variants], np.bincount(variants, sample.pages)
    batches = np.repeat(np.arange(len(sample.batches) - 1), np.diff(sample.batches))
    _, firsts, numbers = np.unique(batches * votes.shape[1] + types, return_index=True, return_inverse=True)
    merges["type"], sides = firsts[numbers], pairs[:, -2:].astype(int)
    return merges, np.hstack([pairs[:, :-2], types[sides], pages[sides]])


def pairs_of(case: Case, marks: bool) -> Pairs:
    """What the model would be asked on the way to the true types. Each weighs what a wrong answer costs."""
    asked = [np.empty((0, PAIR_WIDTH + 2))]

    def merger(sample):
        merges, pairs = merged_by_truth(sample, case.truth)
        asked.append(pairs)
        return merges

    case.types(merger, marks)
    pairs = np.concatenate(asked)
    left, right = pairs[:, -4:-2].T.astype(int)
    is_clear = (left == right) | (case.coarse[left] != case.coarse[right])
    pairs, is_same, pages = pairs[is_clear], (left == right)[is_clear], len(case.truth)
    true, every, crossing = pairs_within(case.truth), pages * (pages - 1) / 2, pairs[:, -2] * pairs[:, -1]
    if true == every:
        costs = 2 * crossing / pages**2
    else:
        both, found = true - crossing * is_same, true + np.where(is_same, -crossing, crossing)
        by_chance = true * found / every
        costs = (1 - (both - by_chance) / ((true + found) / 2 - by_chance)).clip(0, 1)
    # One mistake is made once, however often its pages are asked about.
    costs /= np.maximum(1, np.bincount(is_same, costs, 2) / 2)[is_same.astype(int)]
    weights = costs**COST_POWER * KIND_WEIGHTS.get(case.kind, 1) * SOURCE_WEIGHTS.get(case.source, 1)
    return Pairs(pairs[:, : len(FEATURES)], is_same, weights, np.full(len(pairs), case.site, object))


def all_pairs(cases: Sequence[Case], marks: bool = True) -> Pairs:
    """A sample of them by weight. A site's cases of one kind weigh as one."""
    alike = Counter((case.site, case.kind) for case in cases)
    parts = [(pairs_of(case, marks), alike[case.site, case.kind]) for case in cases]
    parts = [pairs._replace(weights=pairs.weights / count) for pairs, count in parts]
    pairs = Pairs(*map(np.concatenate, zip(*parts, strict=True)))
    chances = np.minimum(1, PAIRS_DRAWN * pairs.weights / pairs.weights.sum())
    drawn = np.random.default_rng(0).random(len(chances)) < chances
    return pairs.only(drawn)._replace(weights=pairs.weights[drawn] / chances[drawn])


def fit(pairs: Pairs) -> np.ndarray:
    shares = pairs.weights / pairs.weights.sum()
    centre = shares @ pairs.features
    spread = np.sqrt(shares @ (pairs.features - centre) ** 2)
    spread[spread < 1e-6] = np.inf  # Without marks, their features are constant.
    inputs = np.column_stack([(pairs.features - centre) / spread, np.ones(len(shares))])
    penalties = np.append(np.full(len(FEATURES), PENALTY), 0)

    def loss(weights):
        odds = inputs @ weights
        value = shares @ (np.logaddexp(0, odds) - pairs.is_same * odds) + penalties @ weights**2 / 2
        return value, (shares * (expit(odds) - pairs.is_same)) @ inputs + penalties * weights

    bounds = [*((0, None) if name.startswith(ALIKE) else (None, 0) for name in FEATURES), (None, None)]
    *weights, bias = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    weights = weights / spread
    return np.append(weights, bias - weights @ centre + LEANING).round(3) + 0.0


def write(model: np.ndarray) -> None:
    lines = (f" {json.dumps(name)}: {row}" for name, row in zip(WEIGHTS, model.tolist(), strict=True))
    SHIPPED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main() -> None:
    parser(__doc__).parse_args()
    page_sets()
    cases = type_cases.training_cases()
    write(np.column_stack([fit(all_pairs(cases, marks)) for marks in (True, False)]))
    print(f"{SHIPPED}: trained on {len({case.site for case in cases})} sites")


if __name__ == "__main__":
    main()
