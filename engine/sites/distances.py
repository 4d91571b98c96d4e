"""Distances between sites, computed as they are asked for or taken from a saved matrix."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.measures.ncd import NcdScorer
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.options import Options, format_size
from pagekin.engine.settings.progress import stage
from pagekin.engine.sites.gather import gather_sites
from pagekin.kernels.arrays import Array, Floats

MOST_NAMED = 10
_BYTES_A_CELL = 24  # The matrix, and the copies that clustering or writing it takes.
_log = logging.getLogger("pagekin")


class SiteDistances(NamedTuple):
    names: list[str]
    unusable: dict[str, str]
    pairs: Callable[[Array, Array], Floats]  # The distance of each `left[i]` to `right[i]`.

    def among(self, sites: Array) -> Floats:
        """The square matrix of some sites."""
        matrix = np.empty((len(sites), len(sites)))
        with stage("compress", len(sites) * (len(sites) + 1) // 2) as advance:
            for i, site in enumerate(sites):
                matrix[i, i:] = matrix[i:, i] = self.pairs(np.full(len(sites) - i, site), sites[i:])
                advance(len(sites) - i)
        return matrix

    def between(self, rows: Array, columns: Array) -> Floats:
        matrix = np.empty((len(rows), len(columns)))
        with stage("compress", matrix.size) as advance:
            for i, site in enumerate(rows):
                matrix[i] = self.pairs(np.full(len(columns), site), columns)
                advance(len(columns))
        return matrix

    def whole(self, options: Options) -> Floats:
        count, limit = len(self.names), options.memory_limit
        if (needed := _BYTES_A_CELL * count**2) > limit:
            raise PagekinError(
                f"the matrix of {count:,} sites takes about {format_size(needed)}, "
                f"and the memory limit is {format_size(limit)}; raise --memory, or use sites clones"
            )
        return self.among(np.arange(count))


def measure_sites(inputs: Any, pages: int, options: Options) -> SiteDistances:
    sites, unusable = gather_sites(inputs, pages, options)
    if not sites:
        raise PagekinError(f"no site can be used: {listed([f'{n}: {why}' for n, why in unusable.items()])}")
    if short := [f"{site.name} ({len(site.pages)})" for site in sites if len(site.pages) < pages]:
        message = "%d of %d sites have fewer than %d pages, and are compared by those they have: %s"
        _log.warning(message, len(short), len(sites), pages, listed(short))
    names, contents = [site.name for site in sites], []
    for site in sites:
        contents.append(site.joined())
        site.pages.clear()  # So that no site is held twice.
    return SiteDistances(names, unusable, NcdScorer(contents, names, options, "sites").distances)


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
