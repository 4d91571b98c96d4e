"""Whether new pages are of a saved type, by the distance between their profiles."""

import numpy as np

from pagekin.engine.clustering.profiles import take_profiles
from pagekin.engine.templates.finding import Found
from pagekin.engine.templates.saved.contents import Saved, Types
from pagekin.kernels.arrays import Array
from pagekin.kernels.cpu.profiles import SEEN_FROM, USUAL_FROM, Profiles

LEAST_VOTES = 0.25  # A saved profile that fits this share of the pages best is compared with them.
# Profiles differ from a distance of `LEAST * (1 + (FEW / n) ** 2)`, where the smaller has `n` pages: in a few
# pages, an optional part can look usual. The model cannot judge here, as saved profiles lack what it reads.
LEAST, FEW = 0.015, 4
ONE_SIDED = 0.01  # Of the larger own share, added to the smaller: a very large one is a distance by itself.


def stands_apart(types: Types, fits: Array, profiles: Profiles, place: int, times: float = 1.0) -> bool:
    """Whether profile `place` differs from those that its pages fit, by `times` the usual evidence."""
    fitted, votes = np.unique(fits[fits >= 0], return_counts=True)
    own = take_profiles(profiles, np.array([place]))
    for other in fitted[(votes >= LEAST_VOTES * len(fits)) | (votes == votes.max(initial=0))]:
        if types.variants[other] >= 0:
            saved = take_profiles(types.profiles, np.array([other]))
            pages = min(saved.weights[0], own.weights[0])
            if _distance(saved, own) < times * LEAST * (1 + (FEW / pages) ** 2):
                return False
    return True


def _distance(one: Profiles, other: Profiles) -> float:
    """The geometric mean of their own shares. An optional part gives one to one side only."""
    smaller, larger = sorted((_own_share(one, other), _own_share(other, one)))
    return float(np.sqrt(larger * (smaller + ONE_SIDED * larger)))


def _own_share(one: Profiles, other: Profiles) -> float:
    """The share of a profile's usual salience that the other has not seen."""
    usual = one.salience * np.maximum(0, USUAL_FROM * one.holders / one.weights[0] - 1)
    seen = np.zeros(len(one.keys))
    _, mine, theirs = np.intersect1d(one.keys, other.keys, return_indices=True)
    seen[mine] = np.minimum(1, SEEN_FROM * other.holders[theirs] / other.weights[0])
    return float(np.average(1 - seen, weights=usual + 1e-9)) if len(seen) else 0.0


def commonest(values: Array, otherwise: int = -1) -> int:
    """Of those that are not negative; the least, on a tie."""
    found, counts = np.unique(values[values >= 0], return_counts=True)
    return int(found[counts.argmax()]) if len(found) else otherwise


def without_strays(saved: Saved, before: Saved, found: Found, labels: Array) -> Saved:
    """Without the profiles of types that were too small for a template, where their pages now have one."""
    if not saved.types or not before.types:
        return saved
    reached = (labels >= 0) & (found.types >= 0) & (found.scores >= before.options["threshold"])
    strays = np.flatnonzero(before.types.variants < 0)
    # Adding profiles keeps the order of those that there were.
    stale = np.flatnonzero(saved.types.variants < 0)[np.isin(strays, found.types[reached])]
    return saved.with_types(saved.types.take(np.delete(np.arange(len(saved.types.variants)), stale)))
