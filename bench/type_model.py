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
from pagekin.engine.clustering.type_model import PAIR_WIDTH, SHIPPED, WEIGHTS, merge_by_truth
from pagekin.kernels.cpu.profile_comparing import DISTANCE, FEATURES

PENALTY = 0.002
LEANING = 0.3  # Log-odds towards one type: a doubtful type is named to the user, and a needless one is not.
MOST_PAIRS, PAIRS_DRAWN = 50_000, 12_000
COST_POWER = 0.85  # Under 1, so that the first merges, which cost little each, are learned too.
KIND_WEIGHTS = {type_cases.DOMINANT: 0.3, type_cases.SKEWED: 0.7, type_cases.FEW: 0.5}
# The blogs' rules put several templates of lists under one label, so their distant pairs are less trusted.
BLOGS_WEIGHT, DISTANT, DISTANT_WEIGHT = 0.3, 0.02, 0.2
# A weight has the sign that its feature's meaning gives it: more that is a side's own never means more alike.
ALIKE = ("usual salience", "fewness", "tokens that only")


class Pairs(NamedTuple):
    features: np.ndarray
    is_same: np.ndarray
    weights: np.ndarray
    sites: np.ndarray

    def only(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(*(column[chosen] for column in self))


def pairs_of(case: Case) -> Pairs:
    """What the model would be asked on the way to the true types. Each weighs what a wrong answer costs."""
    asked = [np.empty((0, PAIR_WIDTH))]

    def merger(groups, rows):
        merges, pairs = merge_by_truth(groups, case.truth[rows].astype(np.int32), MOST_PAIRS)
        asked.append(pairs.copy())
        return merges

    case.types(merger)
    pairs = np.concatenate(asked)
    left, right = pairs[:, -4:-2].T.astype(int)
    is_clear = (left == right) | (case.coarse[left] != case.coarse[right])
    pairs, is_same, pages = pairs[is_clear], (left == right)[is_clear], len(case.truth)
    true, every, crossing = pairs_within(case.truth), pages * (pages - 1) / 2, pairs[:, -2] * pairs[:, -1]
    if true == every:
        costs = pairs[:, -2:].min(axis=1) / pages
    else:
        both, found = true - crossing * is_same, true + np.where(is_same, -crossing, crossing)
        by_chance = true * found / every
        costs = (1 - (both - by_chance) / ((true + found) / 2 - by_chance)).clip(0, 1)
    # One mistake is made once, however often its pages are asked about.
    costs /= np.maximum(1, np.bincount(is_same, costs, 2) / 2)[is_same.astype(int)]
    weights = costs**COST_POWER * KIND_WEIGHTS.get(case.kind, 1)
    if case.source == "blogs":
        weights *= BLOGS_WEIGHT * np.where(
            is_same & (pairs[:, DISTANCE] > np.log(DISTANT)), DISTANT_WEIGHT, 1
        )
    return Pairs(pairs[:, : len(FEATURES)], is_same, weights, np.full(len(pairs), case.site, object))


def all_pairs(cases: Sequence[Case]) -> Pairs:
    """A sample of them by weight. A site's cases of one kind weigh as one."""
    alike = Counter((case.site, case.kind) for case in cases)
    parts = [(pairs_of(case), alike[case.site, case.kind]) for case in cases]
    parts = [pairs._replace(weights=pairs.weights / count) for pairs, count in parts]
    pairs = Pairs(*map(np.concatenate, zip(*parts, strict=True)))
    chances = np.minimum(1, PAIRS_DRAWN * pairs.weights / pairs.weights.sum())
    drawn = np.random.default_rng(0).random(len(chances)) < chances
    return pairs.only(drawn)._replace(weights=pairs.weights[drawn] / chances[drawn])


def fit(pairs: Pairs) -> np.ndarray:
    shares = pairs.weights / pairs.weights.sum()
    centre = shares @ pairs.features
    spread = np.sqrt(shares @ (pairs.features - centre) ** 2) + 1e-9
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


def main() -> None:
    parser(__doc__).parse_args()
    page_sets()
    pairs = all_pairs(type_cases.training_cases())
    SHIPPED.write_text(json.dumps(dict(zip(WEIGHTS, fit(pairs).tolist(), strict=True)), indent=1) + "\n")
    print(f"{SHIPPED}: trained on {len(pairs.sites):,} pairs of {len(set(pairs.sites))} sites")


if __name__ == "__main__":
    main()
