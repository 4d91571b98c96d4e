"""The verdict on a page whose site's frame is known: a logistic regression, then a vote of its template."""

from collections.abc import Mapping

import numpy as np

from pagekin.engine.encoding.pagetovec.count_names import Count
from pagekin.engine.hubs import network
from pagekin.engine.hubs.own_parts import Own
from pagekin.kernels.arrays import Array, Bools, Floats

_LENGTHS = [Own.LINK_TEXT, Own.PROSE, Own.LONGEST_STRETCH, Own.OPENING_TEXT, Own.BORROWED_TEXT, Own.CODE]
_OF_LINKS = [Own.HEADLINES, Own.LINKS_TO_TITLES, Own.LONGEST_LIST]
_UNITS = np.ones(Own.FIELDS)  # The columns from there on only tell forms.
_UNITS[[Own.TEXT, *_LENGTHS]], _UNITS[Own.NAME_LENGTH] = 50, 10
_OWN_INPUTS = len(_UNITS) + len(_LENGTHS) + len(_OF_LINKS)
SHAPES = {f"site_{name}": (_OWN_INPUTS + network.INPUTS,) for name in ("centre", "spread", "weights")}
SHAPES["site_bias"] = (1,)

LEAST_SPREAD = 0.1
LONE_PAGE_WEIGHT = 0.15  # Pages with no known frame add variety, but are not what this model is asked about.
TOTAL_WEIGHT = 200  # Against a penalty of 1 on the squared weights.
SUREST = 6.0  # In log-odds. No page outvotes many of its template.
TEMPLATE_SHARE = 0.9  # Of the verdict, in a large template.
FURTHEST_SHIFT = 2.5  # In log-odds. A template may hold both kinds, so it does not overrule a clear page.
_BLIND = 0.2  # The markup counts saw under this share of the page's own text, having taken it for margins.


def site_logits(weights: Mapping[str, Array], own: Floats, counts: Array) -> Floats:
    inputs = _standardised(weights, own, counts)
    return np.asarray(inputs @ weights["site_weights"] + weights["site_bias"])


def with_template(logits: Floats, templates: Array) -> Floats:
    """Each page's log-odds, drawn to the mean of its template's."""
    logits, places = logits.clip(-SUREST, SUREST), templates + 1
    sizes = np.bincount(places)[places]
    pull = TEMPLATE_SHARE * (sizes - 1) / (sizes + 1) * (templates >= 0)
    shift = pull * (np.bincount(places, logits)[places] / sizes - logits)
    return np.asarray(logits + shift.clip(-FURTHEST_SHIFT, FURTHEST_SHIFT))


def fit_site_model(own: Floats, counts: Array, is_hub: Bools, shares: Floats) -> dict[str, Array]:
    from sklearn.linear_model import LogisticRegression

    shares = shares / (2 * np.bincount(is_hub, shares)[is_hub.astype(int)])
    inputs = _inputs(own, counts)
    centre = shares @ inputs
    weights = {
        "site_centre": centre,
        "site_spread": np.sqrt(shares @ (inputs - centre) ** 2).clip(LEAST_SPREAD),
    }
    fitted = LogisticRegression(max_iter=500).fit(
        _standardised(weights, own, counts), is_hub, shares * TOTAL_WEIGHT
    )
    return weights | {"site_weights": fitted.coef_[0], "site_bias": fitted.intercept_}


def _inputs(own: Floats, counts: Array) -> Floats:
    own = own.astype(np.float64)
    text_shares = np.minimum(own[:, _LENGTHS] / (own[:, [Own.TEXT]] + own[:, [Own.LINK_TEXT]] + 1), 1)
    link_shares = own[:, _OF_LINKS] / (own[:, [Own.LINKS]] + 1)
    return np.hstack(
        [np.log1p(own[:, : Own.FIELDS] / _UNITS), text_shares, link_shares, network.count_inputs(counts)]
    )


def _standardised(weights: Mapping[str, Array], own: Floats, counts: Array) -> Floats:
    inputs: Floats = (_inputs(own, counts) - weights["site_centre"]) / weights["site_spread"]
    seen = counts[:, Count.TEXT] + counts[:, Count.LINK_TEXT]
    inputs[seen < _BLIND * (own[:, Own.TEXT] + own[:, Own.LINK_TEXT]), _OWN_INPUTS:] = 0
    return inputs.clip(-network.FARTHEST, network.FARTHEST)
