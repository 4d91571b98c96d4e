"""How a site changes as its pages are added one by one."""

import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pagekin.engine.measures.compressors import COMPRESSORS
from pagekin.engine.measures.ncd import distance, threads_for, warn_of_short_window
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.sites.gather import Site
from pagekin.kernels.arrays import Bools, Floats
from pagekin.kernels.threads import run_each

SPIKE_FACTOR = 2.0
LEAST_NOVELTY = 0.8
_log = logging.getLogger("pagekin")


class Series(NamedTuple):
    """Entry `M - 1` of each array is about adding page `M + 1` to the first `M`."""

    site: Site
    distances: Floats  # NCD(site(M), site(M + 1))
    novelty: Floats  # The share of the page's compressed size that the site's other pages do not explain.
    spikes: Bools


def depth_series(sites: list[Site], options: Options) -> list[Series]:
    size_of = COMPRESSORS[options.compressor].size
    lengths = np.array([len(site.joined()) for site in sites])
    jobs = threads_for(4 * int(lengths.max()), sites[int(lengths.argmax())].name, options)
    warn_of_short_window(lengths, options.compressor, "sites")
    figures = [np.zeros((len(site.pages), 3)) for site in sites]
    steps = [(i, page) for i, site in enumerate(sites) for page in range(len(site.pages))]

    with stage("compress", len(steps)) as advance:

        def compress(step: int) -> None:
            i, page = steps[step]
            before, after = sites[i].joined(page), sites[i].joined(page + 1)
            both = (size_of(before + after) + size_of(after + before)) / 2
            figures[i][page] = size_of(after), both, _novelty(sites[i], page, size_of)
            advance(1)

        run_each(compress, len(steps), jobs)
    return [_series(site, *rows.T) for site, rows in zip(sites, figures, strict=True)]


def _novelty(site: Site, page: int, size_of: Callable[[bytes], int]) -> float:
    """Copies of a page do not vouch for it, as one defacement often replaces several."""
    own = site.pages[page].content
    others = b"\n".join(other.content for other in site.pages if other.content != own)
    if not others:
        return 0.0
    return min(max((size_of(others + own) - size_of(others)) / size_of(own), 0.0), 1.0)


def _series(site: Site, sizes: Floats, both: Floats, novelty: Floats) -> Series:
    spikes = find_spikes(np.diff(sizes), novelty[1:])
    # The home page has no step, and a small page makes none that shows.
    for page in np.flatnonzero((novelty >= LEAST_NOVELTY) & (novelty > SPIKE_FACTOR * np.median(novelty))):
        if page == 0 or not spikes[page - 1]:
            message = "%s makes no spike, but shares little with the rest of %s (novelty %.2f)"
            _log.warning(message, site.pages[page].name, site.name, novelty[page])
    return Series(site, distance(sizes[:-1], sizes[1:], both[1:]), novelty[1:], spikes)


def find_spikes(added: Floats, novelty: Floats) -> Bools:
    """The series falls as the site grows, so steps are compared by the compressed bytes that they add.

    A long page of the site's own adds many too, but the other pages explain much of it.
    """
    if len(added) < 2:
        return np.zeros(len(added), np.bool_)
    usual = np.array([np.median(np.delete(added, step)) for step in range(len(added))])
    spikes: Bools = (added > SPIKE_FACTOR * np.maximum(usual, 1)) & (novelty >= LEAST_NOVELTY)
    return spikes
