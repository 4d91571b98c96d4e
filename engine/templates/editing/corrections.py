"""Naming and merging templates."""

from collections.abc import Iterable

import numpy as np

from pagekin.engine.settings.errors import UsageError
from pagekin.engine.templates.editing.changes import census_of
from pagekin.engine.templates.naming import as_name, listed_words, templates_called, unknown_template
from pagekin.engine.templates.saved.contents import Saved
from pagekin.kernels.arrays import Int32s


def ids_of(saved: Saved, words: Iterable[int | str]) -> list[int]:
    ids = []
    for word in (part for given in words for part in listed_words(given, saved.names)):
        if not (called := templates_called(word, saved.names)):
            raise unknown_template(word, saved.names, "; 'pagekin templates list' shows those that there are")
        ids += called
    return list(dict.fromkeys(ids))


def one_id(saved: Saved, word: int | str) -> int:
    if len(ids := ids_of(saved, [word])) > 1:
        raise UsageError(f"{word!r} stands for the templates {', '.join(map(str, ids))}; give one id")
    return ids[0]


def named(saved: Saved, word: int | str, name: str | None) -> Saved:
    name = None if name is None or name == "" else as_name(name)
    return saved.with_templates(
        *(saved.templates[each]._replace(name=name) for each in ids_of(saved, [word]))
    )


def merged(saved: Saved, ids: list[int]) -> Saved:
    """The first keeps its id, and gets every page that the others would have. Their ids are retired."""
    if len(ids) < 2:
        raise UsageError("merging needs two different templates at least; name them all after the folder")
    first, *others = templates = [saved.templates[each] for each in ids]
    if len(groups := sorted({each.group for each in templates})) > 1:
        raise UsageError(
            f"templates of different groups ({groups[0]!r} and {groups[1]!r}) cannot be merged, "
            "as a page is compared only with its own group; give them the same name instead"
        )
    census = census_of(saved, first.cluster)
    for other in others:
        census = census.plus(census_of(saved, other.cluster))
    thresholds = [
        saved.options["threshold"] if each.threshold is None else each.threshold for each in templates
    ]
    origins = {place: origin for each in ids for place, origin in saved.origins_of(each).items()}
    whole = first._replace(
        origins=tuple(origins[place] for place in sorted(origins)),
        size=sum(each.size for each in templates),
        latest=sum(each.latest for each in templates),
        name=next((each.name for each in templates if each.name), None),
        note=first.note if all(each.note == first.note for each in others) else "",
        threshold=None if all(each.threshold is None for each in templates) else min(thresholds),
        census=census.packed(),
    )

    def renumbered(clusters: Int32s) -> Int32s:
        return np.where(np.isin(clusters, ids), np.int32(first.cluster), clusters)

    kept = {cluster: each for cluster, each in saved.templates.items() if cluster not in ids[1:]}
    types = saved.types and saved.types._replace(clusters=renumbered(saved.types.clusters))
    exemplars = saved.exemplars._replace(clusters=renumbered(saved.exemplars.clusters))
    result = Saved(saved.options, kept | {first.cluster: whole}, exemplars, types, saved.next_id, saved.edits)
    return result.with_exemplars(exemplars)
