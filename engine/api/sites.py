"""The functions of `pagekin.sites`."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from pagekin.engine.clustering.labels import by_size
from pagekin.engine.clustering.merges import Merges
from pagekin.engine.files.frames import data_frame
from pagekin.engine.files.output import PathLike, check_output
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.pages.batch import OK
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.keywords import SitesClusterOptions, SitesOptions, SitesScreenOptions, names_of
from pagekin.engine.settings.options import Options, check_count
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.sites import hierarchy, pictures, screening
from pagekin.engine.sites.check import check_compressor
from pagekin.engine.sites.depth import depth_series
from pagekin.engine.sites.distances import SiteDistances, measure_sites
from pagekin.engine.sites.gather import gather_sites
from pagekin.engine.sites.saved import saved_distances
from pagekin.engine.sites.settings import COMPARING, DEPTH_PAGES, PAGES, SiteOptions

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger("pagekin")


@with_options
def matrix(inputs: Any, *, pages: int = PAGES, **options: Unpack[SitesOptions]) -> "pd.DataFrame":
    """The distance between each two sites, with their names as index and columns.

    `attrs["unusable"]` maps each site that is left out to the reason.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        pages: How many pages stand for each site.
    """
    settings = SiteOptions.of(options, COMPARING)
    distances = measure_sites(inputs, _checked(pages, PAGES), settings)
    table = data_frame(distances.whole(settings), distances.names, distances.names).rename_axis("site")
    table.attrs["unusable"] = distances.unusable
    return table


@with_options
def cluster(
    inputs: Any,
    *,
    pages: int | None = None,
    plot: PathLike | None = None,
    replace: bool = False,
    **options: Unpack[SitesClusterOptions],
) -> "pd.DataFrame":
    """Cluster sites hierarchically.

    Without `clusters` or `threshold`, the tree is cut at its widest gap. The columns are `site`, `cluster`,
    `cluster_size`, `status`, and the `nearest` other site with the `distance` to it.

    Args:
        inputs: The pages of the sites, or a matrix of distances from `matrix`, or its file.
        pages: How many pages stand for each site. The default is 10.
        plot: A file for a picture of the tree.
        replace: Allows `plot` to replace an input, or another file that holds pages.
        threshold: Cut the tree where the score, which is 1 - distance, falls under this.
    """
    settings = SiteOptions.of(options, names_of(SitesClusterOptions))
    _check_plot(plot)
    guard_output(plot, inputs, replace=replace)
    distances = _distances(inputs, pages, options, settings)
    names = distances.names
    if (settings.clusters or 0) > len(names):
        raise UsageError(
            f"clusters is {settings.clusters}, but there are only {len(names)} usable sites; ask for fewer"
        )
    apart = distances.whole(settings)
    tree = hierarchy.build_tree(apart, settings.linkage)
    if settings.clusters:
        count = settings.clusters
    elif settings.threshold in (None, "auto"):
        count = hierarchy.clusters_at_widest_gap(tree)
        _log.info("The tree is cut at its widest gap; --clusters or --threshold cuts it elsewhere")
    else:
        count = Merges.of(tree).clusters_at(settings.cut)
    labels = by_size(Merges.of(tree).cut(count))
    if plot is not None:
        title = f"Sites: {len(names):,}. Clusters: {count:,}, by {settings.linkage} linkage"
        pictures.draw_dendrogram(tree, names, labels, title, plot)

    sizes = np.bincount(labels)
    np.fill_diagonal(apart, np.inf)
    nearest = [(names[row.argmin()], row.min()) if len(names) > 1 else (None, np.nan) for row in apart]
    rows = [
        (name, label, sizes[label], OK, *near)
        for name, label, near in zip(names, labels, nearest, strict=True)
    ]
    rows += [(name, -1, 0, reason, None, np.nan) for name, reason in distances.unusable.items()]
    return _table(rows, ("site", "cluster", "cluster_size", "status", "nearest", "distance"))


@with_options
def clones(inputs: Any, *, pages: int = PAGES, **options: Unpack[SitesOptions]) -> "pd.DataFrame":
    """Find the pairs of sites that are a `copy` of one another, or have the `same_theme`. Copies come first.

    The columns are `site`, `other_site`, `verdict`, `shared_templates`, `shared_text` and `ncd`. `attrs` has
    the numbers of `sites` and of pairs `compared`, and the reason for each `unusable` site.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        pages: How many pages of each site give the NCD. Templates and text come from all of them.
    """
    from pagekin.engine.sites.clones import COLUMNS, find_clones

    found = find_clones(inputs, _checked(pages, PAGES), SiteOptions.of(options, COMPARING))
    table = _table(found.rows, COLUMNS)
    table.attrs |= {"sites": found.sites, "compared": found.compared, "unusable": found.unusable}
    return table


@with_options
def screen(
    inputs: Any, *, target: Any, unlike: Any, pages: int | None = None, **options: Unpack[SitesScreenOptions]
) -> "pd.DataFrame":
    """Judge every other site `similar` or `dissimilar` to some target sites.

    Each row has the verdict and the distances behind it. `attrs["clusters"]` is the number of clusters that
    parts the two groups.

    Args:
        inputs: The pages of the sites, or a matrix of distances from `matrix`, or its file.
        target: Sites of the kind that is sought: names, URLs or the paths of lists.
        unlike: Sites that are clearly not of that kind, given likewise.
        pages: How many pages stand for each site. The default is 10.
    """
    settings = SiteOptions.of(options, names_of(SitesScreenOptions))
    distances = _distances(inputs, pages, options, settings)
    targets = screening.find_sites(target, "target", distances)
    others = screening.find_sites(unlike, "unlike", distances)
    clusters, rows = screening.screen_sites(distances, targets, others, settings.linkage)
    if not rows:
        _log.warning("there is no candidate to judge, as every site is named as a target or as unlike")
    table = _table(rows, screening.COLUMNS).astype({"clusters": "Int64"})
    table.attrs["clusters"] = clusters
    return table


@with_options
def depth(
    inputs: Any,
    *,
    pages: int = DEPTH_PAGES,
    plot: PathLike | None = None,
    replace: bool = False,
    **options: Unpack[SitesOptions],
) -> "pd.DataFrame":
    """The series `NCD(site(M), site(M + 1))` of each site, and a check of the compressor on these sites.

    The columns are `site`, `pages` (M), `added` (page M + 1), `distance`, `novelty` and `spike`.
    `attrs["check"]` has a dict for each property of the compressor, and `attrs["unusable"]` the reason for
    each site that is left out.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        pages: The most pages of each site to go through.
        plot: A file for a picture of the series.
        replace: Allows `plot` to replace an input, or another file that holds pages.
    """
    settings = SiteOptions.of(options, COMPARING)
    if (pages := _checked(pages, DEPTH_PAGES)) < 2:
        raise UsageError("pages must be at least 2 for a series")
    _check_plot(plot)
    guard_output(plot, inputs, replace=replace)
    sites, unusable = gather_sites(inputs, pages, settings)
    for site in sites:
        if len(site.pages) < 2:
            unusable[site.name] = "only one page"
            _log.warning("%s has no series: only one page", site.name)
    if not (deep := [site for site in sites if site.name not in unusable]):
        raise PagekinError("no site has the two usable pages that a series needs; give more pages of each")
    every = depth_series(deep, settings)
    if plot is not None:
        pictures.draw_depth(every, plot)

    rows = [
        (site.name, step, site.pages[step].name, *figures)
        for site, *arrays in every
        for step, figures in enumerate(zip(*arrays, strict=True), 1)
    ]
    table = _table(rows, ("site", "pages", "added", "distance", "novelty", "spike"))
    table.attrs |= {"check": check_compressor(sites, settings), "unusable": unusable}
    return table


def _checked(pages: int | None, default: int) -> int:
    check_count("pages", pages)
    return int(pages or default)


def _check_plot(plot: PathLike | None) -> None:
    if plot == "-":
        raise UsageError("a picture cannot go to standard output; name a file")
    check_output(plot, pictures.SUFFIXES)


def _distances(inputs: Any, pages: int | None, given: Mapping[str, Any], settings: Options) -> SiteDistances:
    count = _checked(pages, PAGES)
    if (saved := saved_distances(inputs)) is None:
        return measure_sites(inputs, count, settings)
    for name, value in {"pages": pages, **given}.items():
        if value is not None and name in ("pages", *COMPARING) and name not in ("memory", "jobs"):
            raise UsageError(f"{name} applies to pages, and the input is a matrix of distances; leave it out")
    return saved


def _table(rows: list[Any], columns: tuple[str, ...]) -> "pd.DataFrame":
    return data_frame(rows, columns=list(columns))
