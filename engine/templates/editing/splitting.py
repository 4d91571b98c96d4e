"""Splitting a template into its variants, or into the parts that differ most."""

from dataclasses import replace

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.clustering.labels import by_size
from pagekin.engine.measures.distinct import make_scorer
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.tally import counted
from pagekin.engine.templates.editing.evidence import commonest
from pagekin.engine.templates.editing.moving import (
    Parents,
    redistributed,
    renumbered,
    reprofiled,
    with_variants,
)
from pagekin.engine.templates.finding import Finder, summarised
from pagekin.engine.templates.notes import spaced
from pagekin.engine.templates.saved.contents import Saved, Template, Variant
from pagekin.engine.templates.saved.making import Additions
from pagekin.kernels.arrays import Array, Int32s
from pagekin.kernels.pages import TOLERANCE

MOST_PAGES = 1000  # That decide a split, which takes all their pairs.


def split(
    saved: Saved, cluster: int, pages: Corpus | None, into: int | None, options: Options, backend: Backend
) -> tuple[Saved, list[int], Parents]:
    """Also gives the parts' ids; the first is its own. With no `pages`, the exemplars decide."""
    own = np.flatnonzero(saved.exemplar_clusters == cluster)
    if pages is None and into is None and len(np.unique(saved.exemplars.variants[own])) > 1:
        return _by_variant(saved, cluster)
    if pages is None:
        corpus, sources, families = summarised(saved.exemplars.corpus), *saved.exemplars[1:]
        rows = np.array(spaced(own, MOST_PAGES), np.int32)
    else:
        found = Finder(saved, options).find(pages)
        corpus, sources, families = pages, found.variants, found.families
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
    whole, members = saved.templates[cluster], [rows[parts == place] for place in range(len(ids))]
    variants = [tuple(Variant(each.id, each.family) for each in whole.variants)]
    variants += [(Variant(ids[place], commonest(families[members[place]])),) for place in range(1, len(ids))]
    result = saved.with_templates(*_shared_out(whole, ids, variants, np.bincount(parts)))
    result, moved, parents = with_variants(saved, result, labels, sources, families)
    if pages is None:
        exemplars = saved.exemplars._replace(variants=np.where(moved >= 0, moved, sources))
        result = replace(reprofiled(result, additions, moved, sources, families), exemplars=exemplars)
        result, parents = renumbered(result, parents)
        return result, ids, parents
    result, parents = renumbered(redistributed(result, additions, moved, sources, families), parents)
    for part, its_rows in zip(map(result.templates.__getitem__, ids), members, strict=True):
        made = additions.template(part.cluster, part.family, its_rows)
        result = result.with_templates(part.represented_as(made)._replace(note=made.note, census=made.census))
    return result, ids, parents


def _parts(corpus: Corpus, rows: Int32s, count: int, options: Options, backend: Backend) -> Array | None:
    """Ward's linkage, which unlike the others does not spend a part on one odd page."""
    from scipy.cluster.hierarchy import cut_tree, linkage
    from scipy.spatial.distance import squareform

    if len(rows) < count:
        return None
    scores = make_scorer(corpus, rows, options, backend).matrix(np.arange(len(rows), dtype=np.int32))
    merges = linkage(np.sqrt(np.maximum(0, 1 - squareform(scores, checks=False))), "ward")
    return by_size(cut_tree(merges, count)[:, 0]) if merges[1 - count, 2] ** 2 > TOLERANCE else None


def _by_variant(saved: Saved, cluster: int) -> tuple[Saved, list[int], Parents]:
    """Each variant becomes a template, with its own name. One with no exemplar stays with the first."""
    whole, exemplars = (
        saved.templates[cluster],
        np.bincount(saved.exemplars.variants, minlength=saved.next_id),
    )
    weights = exemplars
    if types := saved.types:
        pages = np.bincount(types.variants + 1, types.profiles.weights, saved.next_id + 1)[1:]
        weights = np.maximum(exemplars, pages)
    leaders = [each for each in whole.variants if exemplars[each.id]]
    leaders.sort(key=lambda each: (each.id != cluster, -weights[each.id]))
    variants: list[tuple[Variant, ...]] = [(each._replace(name=None),) for each in leaders]
    variants[0] += tuple(each for each in whole.variants if not exemplars[each.id])
    variants[0] = tuple(sorted(variants[0], key=lambda each: each.id != cluster))
    ids = [cluster, *range(saved.next_id, saved.next_id + len(leaders) - 1)]
    parts = _shared_out(whole, ids, variants, weights[[each.id for each in leaders]])
    names = [each.name for each in leaders]
    if whole.name not in {
        each.name for each in whole.variants
    }:  # A name given to the whole stays with the id.
        names[0] = whole.name
    named = (part._replace(name=name) for part, name in zip(parts, names, strict=True))
    result, parents = renumbered(saved.with_templates(*named), {})
    return result, ids, parents


def _shared_out(
    whole: Template, ids: list[int], variants: list[tuple[Variant, ...]], weights: Array
) -> list[Template]:
    """The template's counts in proportion. No part inherits its census, which was of them all."""
    return [
        whole._replace(
            cluster=cluster,
            variants=own,
            name=whole.name if cluster == whole.cluster else None,
            size=max(1, round(whole.size * share)),
            latest=round(whole.latest * share),
            census=b"",
        )
        for cluster, own, share in zip(ids, variants, (weights / weights.sum()).tolist(), strict=True)
    ]
