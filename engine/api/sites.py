"""The functions of `pagekin.sites`."""

import logging
from typing import TYPE_CHECKING, Any

import numpy as np

from pagekin.engine.clustering.labels import by_size
from pagekin.engine.clustering.merges import Merges
from pagekin.engine.files.frames import data_frame
from pagekin.engine.files.output import PathLike, check_output
from pagekin.engine.guard.outputs import guard_output
from pagekin.engine.pages.batch import OK
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options, check_count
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


def matrix(inputs: Any, *, pages: int = PAGES, **options: Any) -> "pd.DataFrame":
    """The distance between each two sites, with their names as index and columns.

    `attrs["unusable"]` maps each site that is left out to the reason.
    """
    settings = SiteOptions.of(options, COMPARING)
    distances = measure_sites(inputs, _checked(pages, PAGES), settings)
    table = data_frame(distances.whole(settings), distances.names, distances.names).rename_axis("site")
    table.attrs["unusable"] = distances.unusable
    return table


def cluster(
    inputs: Any,
    *,
    pages: int | None = None,
    plot: PathLike | None = None,
    replace: bool = False,
    **options: Any,
) -> "pd.DataFrame":
    """Cluster sites hierarchically by `linkage`, from their pages or from a matrix or its file.

    The tree is cut into `clusters`, or where the score `1 - distance` falls under `threshold`, or else at
    its widest gap. `plot` names a file for the dendrogram. The columns are `site`, `cluster`,
    `cluster_size`, `status`, and the `nearest` other site with the `distance` to it.
    """
    settings = SiteOptions.of(options, (*COMPARING, "linkage", "clusters", "threshold"))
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


def clones(inputs: Any, *, pages: int = PAGES, **options: Any) -> "pd.DataFrame":
    """Pairs of sites that are a `copy` of one another, or have the `same_theme`; copies first.

    The columns are `site`, `other_site`, `verdict`, `shared_templates`, `shared_text` and `ncd`. Templates
    and text come from all of a site's pages, and the NCD from its first `pages`. `attrs` has the numbers of
    `sites` and of pairs `compared`, and the reason for each `unusable` site.
    """
    from pagekin.engine.sites.clones import COLUMNS, find_clones

    found = find_clones(inputs, _checked(pages, PAGES), SiteOptions.of(options, COMPARING))
    table = _table(found.rows, COLUMNS)
    table.attrs |= {"sites": found.sites, "compared": found.compared, "unusable": found.unusable}
    return table


def screen(
    inputs: Any, *, target: Any, unlike: Any, pages: int | None = None, **options: Any
) -> "pd.DataFrame":
    """Judge every other site `similar` or `dissimilar` to the `target` sites, given clearly `unlike` ones.

    `inputs` is pages, or a matrix or its file. `target` and `unlike` hold names, URLs or paths of lists.
    Each row has the verdict and the distances behind it. `attrs["clusters"]` is the K that parts the groups.
    """
    settings = SiteOptions.of(options, (*COMPARING, "linkage"))
    distances = _distances(inputs, pages, options, settings)
    targets = screening.find_sites(target, "target", distances)
    others = screening.find_sites(unlike, "unlike", distances)
    clusters, rows = screening.screen_sites(distances, targets, others, settings.linkage)
    if not rows:
        _log.warning("there is no candidate: every site is a target or unlike")
    table = _table(rows, screening.COLUMNS).astype({"clusters": "Int64"})
    table.attrs["clusters"] = clusters
    return table


def depth(
    inputs: Any,
    *,
    pages: int = DEPTH_PAGES,
    plot: PathLike | None = None,
    replace: bool = False,
    **options: Any,
) -> "pd.DataFrame":
    """The series `NCD(site(M), site(M + 1))` of each site, and a check of the compressor on these sites.

    The columns are `site`, `pages` (M), `added` (page M + 1), `distance`, `novelty` and `spike`. `plot` names
    a file for the picture. `attrs["check"]` has a dict for each property of the compressor, and
    `attrs["unusable"]` the reason for each site that is left out.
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


def _distances(inputs: Any, pages: int | None, given: dict[str, Any], settings: Options) -> SiteDistances:
    count = _checked(pages, PAGES)
    if (saved := saved_distances(inputs)) is None:
        return measure_sites(inputs, count, settings)
    for name, value in {"pages": pages, **given}.items():
        if value is not None and name in ("pages", *COMPARING) and name not in ("memory", "jobs"):
            raise UsageError(f"{name} applies to pages, and the input is a matrix of distances; leave it out")
    return saved


def _table(rows: list[Any], columns: tuple[str, ...]) -> "pd.DataFrame":
    return data_frame(rows, columns=list(columns))
