"""Moving pages from one template to another, so that each keeps the rules of its variant."""

from collections import Counter
from dataclasses import replace

import numpy as np

from pagekin.engine.templates.finding import Finder, summarised
from pagekin.engine.templates.saved.contents import Saved, Variant
from pagekin.engine.templates.saved.making import Additions
from pagekin.kernels.arrays import Array, Int32s

# For each variant that is new or has a new id, the variants before the edit from which it takes its rules:
# of each kind, those of the first that has any.
Parents = dict[int, tuple[int, ...]]


def with_variants(
    before: Saved, saved: Saved, labels: Int32s, sources: Int32s, families: Int32s
) -> tuple[Saved, Int32s, Parents]:
    """Gives the labelled rows a variant in their template for each that they come from, and also by row.

    `labels` are templates of `saved`, and `sources` are variants of `before`, or -1.
    """
    rows, variants = np.flatnonzero(labels >= 0), np.full(len(labels), -1, np.int32)
    sizes = Counter(zip(labels[rows].tolist(), sources[rows].tolist(), strict=True))
    templates, next_id, parents = dict(saved.templates), saved.next_id, Parents()
    for cluster, source in sorted(sizes, key=lambda move: (move[1] < 0, -sizes[move])):
        moved, template = rows[(labels[rows] == cluster) & (sources[rows] == source)], templates[cluster]
        family, is_new = int(families[moved[0]]), cluster not in before.templates
        if source < 0:
            variants[moved] = template.variant_in(family)
        elif before.owners[source] == cluster:
            variants[moved] = source
        elif is_new and cluster not in parents:
            variants[moved], parents[cluster] = cluster, (source,)
        else:
            # Pages that join an older template were misplaced, so its own rules come first.
            own = () if is_new else (before.templates[cluster].variant_in(family),)
            variants[moved], parents[next_id] = next_id, (*own, source)
            templates[cluster] = template._replace(variants=(*template.variants, Variant(next_id, family)))
            next_id += 1
    return saved.with_templates(*templates.values()), variants, parents


def redistributed(
    saved: Saved, additions: Additions, variants: Int32s, sources: Int32s, families: Int32s
) -> Saved:
    """With the rows that have a variant in place of what their `sources`, of one template, knew.

    The exemplars of those sources go to the variants that fit them.
    """
    old, rows = saved.exemplars, np.flatnonzero(variants >= 0)
    stale = _is_among(old.variants, old.families, sources[rows], families[rows])
    moving = np.flatnonzero(stale if saved.types else np.isin(old.variants, sources[rows]))
    saved = reprofiled(saved, additions, variants, sources, families)
    trial = additions.with_pages(saved.with_exemplars(old.take(moving[:0])), variants, families)
    groups, owners = [additions.groups[rows[0]]] * len(moving), old.variants.copy()
    found = Finder(trial, additions.options).find(summarised(old.take(moving).corpus), groups)
    nearest = found.nearest_variants
    owners[moving] = np.where(np.isin(nearest, variants[rows]), nearest, owners[moving])
    return additions.with_pages(saved.with_exemplars(old._replace(variants=owners)), variants, families)


def reprofiled(
    saved: Saved, additions: Additions, variants: Int32s, sources: Int32s, families: Int32s
) -> Saved:
    """With profiles of the rows that have a variant, in place of their sources' in the same families."""
    if not (types := saved.types):
        return saved
    stale = _is_among(types.variants, types.families, sources[variants >= 0], families[variants >= 0])
    return additions.with_profiles(saved.with_types(types.take(np.flatnonzero(~stale))), variants, families)


def _is_among(variants: Array, families: Array, other_variants: Array, other_families: Array) -> Array:
    return np.isin(
        variants.astype(np.int64) << 32 | families, other_variants.astype(np.int64) << 32 | other_families
    )


def renumbered(saved: Saved, parents: Parents) -> tuple[Saved, Parents]:
    """Without the variants that no page can get, and with each template's id on its first variant."""
    exemplars, types, parents = saved.exemplars, saved.types, dict(parents)
    used = {*exemplars.variants.tolist(), *(types.variants.tolist() if types else ())}
    ids, templates = np.append(np.arange(saved.next_id), -1).astype(np.int32), {}
    for cluster, template in saved.templates.items():
        first, *others = (variant for variant in template.variants if variant.id in used)
        if first.id != cluster:
            ids[first.id], parents[cluster] = cluster, parents.pop(first.id, (first.id,))
        templates[cluster] = template._replace(variants=(first._replace(id=cluster), *others))
    exemplars = exemplars._replace(variants=ids[exemplars.variants])
    types = types and types._replace(variants=ids[types.variants])
    return replace(saved, templates=templates, types=types).with_exemplars(exemplars), parents
