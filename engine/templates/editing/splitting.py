"""Splitting a template into the parts that differ most."""

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.clustering.labels import by_size
from pagekin.engine.clustering.profiles import TypeIndex, page_parts
from pagekin.engine.measures.distinct import make_scorer
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.tally import counted
from pagekin.engine.templates.finding import Finder, summarised
from pagekin.engine.templates.notes import spaced
from pagekin.engine.templates.saved.contents import Origin, Saved, Template
from pagekin.engine.templates.saved.making import Additions
from pagekin.kernels.arrays import Array, Int32s
from pagekin.kernels.pages import TOLERANCE

MOST_PAGES = 1000  # That decide a split, which takes all their pairs.


def split(
    saved: Saved, cluster: int, pages: Corpus | None, into: int | None, options: Options, backend: Backend
) -> tuple[Saved, list[int]]:
    """Also gives the parts' ids; the first is its own. With no `pages`, the exemplars decide."""
    own = np.flatnonzero(saved.exemplars.clusters == cluster)
    if pages is None and into is None and (undone := _by_profile(saved, cluster, own)):
        return undone
    if pages is None:
        corpus, families = summarised(saved.exemplars.corpus), saved.exemplars.families
        rows = np.array(spaced(own, MOST_PAGES), np.int32)
    else:
        found = Finder(saved, options).find(pages)
        corpus, families = pages, found.families
        rows = np.array(spaced(np.flatnonzero(found.labels == cluster), MOST_PAGES), np.int32)
    parts = _parts(corpus, rows, into or 2, options, backend)
    if parts is None:
        held = f"the folder holds {counted(len(rows), 'page')} of it"
        reason = (
            f"{held}; give a crawl of its pages" if pages is None else f"the input has {len(rows):,} of them"
        )
        raise UsageError(
            f"splitting template {cluster} needs {into or 2} different pages of it, and {reason}"
        )
    ids = [cluster, *range(saved.next_id, saved.next_id + int(parts.max()))]
    labels, additions = np.full(len(corpus), -1, np.int32), Additions(corpus, options, backend)
    labels[rows] = np.array(ids)[parts]
    shares = _shared_out(saved, ids, np.bincount(parts))
    if pages is not None:
        for place, share in enumerate(shares):
            made = additions.template(share.cluster, share.family, rows[parts == place])
            kept = {name: getattr(share, name) for name in ("size", "latest", "name", "threshold")}
            shares[place] = made._replace(**kept)
    result = saved.with_templates(*shares)
    if pages is not None:
        return redistributed(result, cluster, additions, labels, families), ids
    result = additions.with_profiles(_without_profiles(result, cluster, families[rows]), labels, families)
    clusters = np.where(labels >= 0, labels, saved.exemplars.clusters)
    return result.with_exemplars(saved.exemplars._replace(clusters=clusters)), ids


def redistributed(
    saved: Saved, cluster: int, additions: Additions, labels: Int32s, families: Int32s
) -> Saved:
    """With labelled pages in place of what a template knew. Its exemplars go to the labels that fit."""
    old, relearned = saved.exemplars, families[labels >= 0]
    saved = additions.with_profiles(_without_profiles(saved, cluster, relearned), labels, families)
    moving = np.flatnonzero(
        (old.clusters == cluster) & (np.isin(old.families, relearned) | (not saved.types))
    )
    ids = np.unique(labels[labels >= 0]).tolist()
    trial = additions.with_pages(saved.with_exemplars(old.take(moving[:0])), labels, families)
    groups, clusters = [saved.templates[cluster].group] * len(moving), old.clusters.copy()
    nearest = Finder(trial, additions.options).find(summarised(old.take(moving).corpus), groups).nearest
    clusters[moving] = np.where(np.isin(nearest, ids), nearest, cluster)
    return additions.with_pages(saved.with_exemplars(old._replace(clusters=clusters)), labels, families)


def _without_profiles(saved: Saved, cluster: int, families: Array) -> Saved:
    if not saved.types:
        return saved
    stale = (saved.types.clusters == cluster) & np.isin(saved.types.families, families)
    template = saved.templates[cluster]
    origins = tuple(each for each in template.origins if each.family not in families)
    kept = saved.types.take(np.flatnonzero(~stale))
    return saved.with_templates(template._replace(origins=origins)).with_types(kept)


def _parts(corpus: Corpus, rows: Int32s, count: int, options: Options, backend: Backend) -> Array | None:
    """Ward's linkage, which unlike the others does not spend a part on one odd page."""
    from scipy.cluster.hierarchy import cut_tree, linkage
    from scipy.spatial.distance import squareform

    if len(rows) < count:
        return None
    scores = make_scorer(corpus, rows, options, backend).matrix(np.arange(len(rows), dtype=np.int32))
    merges = linkage(np.sqrt(np.maximum(0, 1 - squareform(scores, checks=False))), "ward")
    return by_size(cut_tree(merges, count)[:, 0]) if merges[1 - count, 2] ** 2 > TOLERANCE else None


def _by_profile(saved: Saved, cluster: int, own: Array) -> tuple[Saved, list[int]] | None:
    """Parts a merged template into those that it was made of, and any other into its profiles."""
    if not saved.types:
        return None
    places = np.flatnonzero(saved.types.clusters == cluster)
    types, exemplars = saved.types.take(places), saved.exemplars
    own = own[np.isin(exemplars.families[own], types.families)]
    index = TypeIndex(types.profiles, types.families)
    fits, _ = index.fit(page_parts(exemplars.corpus.sets("layout")), own, exemplars.families[own])
    whole, origins = saved.templates[cluster], list(saved.origins_of(cluster).values())
    sources = np.array([each.cluster for each in origins]) if whole.origins else np.arange(len(places))
    fitted = np.unique(sources[fits])
    if len(fitted) < 2:
        return None
    weights = np.array([types.profiles.weights[sources == each].sum() for each in fitted])
    order = np.lexsort((-weights, (fitted != cluster) & bool(whole.origins)))
    ids = [cluster, *range(saved.next_id, saved.next_id + len(fitted) - 1)]
    of_types, of_exemplars, parts = saved.types.clusters.copy(), exemplars.clusters.copy(), []
    for source, part in zip(fitted[order], _shared_out(saved, ids, weights[order]), strict=True):
        of_types[places[sources == source]] = part.cluster
        origin = origins[int(np.argmax(sources == source))]
        parts.append(_restored(part, origin, whole) if whole.origins else part._replace(family=origin.family))
    of_exemplars[own] = of_types[places[fits]]
    result = saved.with_templates(*parts).with_types(saved.types._replace(clusters=of_types))
    return result.with_exemplars(exemplars._replace(clusters=of_exemplars)), ids


def _restored(part: Template, origin: Origin, whole: Template) -> Template:
    """A name that was given after the merge stays with the id."""
    is_renamed = part.cluster == whole.cluster and whole.name not in {each.name for each in whole.origins}
    return part._replace(
        family=origin.family,
        name=whole.name if is_renamed else origin.name,
        representative=origin.representative,
        representative_url=origin.representative_url,
    )


def _shared_out(saved: Saved, ids: list[int], weights: Array) -> list[Template]:
    """The template's counts in proportion. No part inherits its census, which was of them all."""
    whole, shares = saved.templates[ids[0]], (weights / weights.sum()).tolist()
    unknown = whole._replace(representative="", representative_url=None, origins=(), census=b"")
    return [
        unknown._replace(
            cluster=cluster,
            name=whole.name if cluster == whole.cluster else None,
            size=max(1, round(whole.size * share)),
            latest=round(whole.latest * share),
        )
        for cluster, share in zip(ids, shares, strict=True)
    ]
