"""Templates from labelled examples."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.clustering.members import Members
from pagekin.engine.measures.distinct import distinct_pages
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.editing.evidence import commonest, stands_apart, without_strays
from pagekin.engine.templates.editing.moving import Parents, redistributed, renumbered, with_variants
from pagekin.engine.templates.finding import Finder, Found
from pagekin.engine.templates.saved.contents import Saved
from pagekin.engine.templates.saved.making import Additions
from pagekin.kernels.arrays import Array, Int32s

# A few examples show little of a type's variety, so under page types a page may be further from them.
TAUGHT_THRESHOLD = 0.5


class _Examples(NamedTuple):
    """Those of one name that are in one family, and that get the same template from a clustering, or none."""

    name: str
    rows: Array
    cluster: int


def taught(
    saved: Saved, corpus: Corpus, names: list[str | None], options: Options, backend: Backend
) -> tuple[Saved, Parents]:
    """`names` has one for each row that is an example."""
    additions, found = Additions(corpus, options, backend), Finder(saved, options).find(corpus)
    reach = min(TAUGHT_THRESHOLD, options.cut) if saved.types else options.cut
    families = _families(saved, corpus, found, options.replace(threshold=reach), backend)
    lessons = _sorted_out(saved, names, found, families, additions)
    claims = defaultdict(list)
    for lesson in lessons:
        claims[lesson.cluster].append(lesson.name)

    # A template with no name takes that of most of its examples.
    templates = {
        cluster: each._replace(name=each.name or next(iter(claims[cluster]), None))
        for cluster, each in saved.templates.items()
    }
    by_name = {(each.group, each.name): each.cluster for each in reversed(templates.values())}
    labels, mixed = np.full((2, len(corpus)), -1, np.int32)
    next_id = saved.next_id
    for name, rows, old in lessons:
        is_right = old >= 0 and templates[old].name == name
        if old >= 0 and templates[old].name in claims[old] and len(set(claims[old])) > 1:
            mixed[rows] = old  # It mixes types, which the examples now tell apart.
        elif is_right:
            continue
        labels[rows] = cluster = (
            old if is_right else by_name.setdefault((additions.groups[rows[0]], name), next_id)
        )
        if cluster == next_id:
            made = additions.template(cluster, int(families[rows[0]]), rows)
            templates[cluster] = made._replace(name=name, threshold=reach if reach < options.cut else None)
            next_id += 1
        elif not is_right:
            templates[cluster] = templates[cluster]._replace(size=templates[cluster].size + len(rows))

    sources = found.variants
    result = saved.with_templates(*templates.values())
    result, variants, parents = with_variants(saved, result, labels, sources, families)
    added = np.where(mixed < 0, variants, -1)
    result = additions.with_pages(
        additions.with_profiles(result, added, families), added, families, close=1.0
    )
    for old in np.unique(mixed[mixed >= 0]).tolist():
        result = redistributed(result, additions, np.where(mixed == old, variants, -1), sources, families)
    return renumbered(without_strays(result, saved, found, labels), parents)


def _families(saved: Saved, corpus: Corpus, found: Found, options: Options, backend: Backend) -> Int32s:
    """For each row: the saved family that it reaches, or else one of its neighbours', or else a new one."""
    options = options.replace(
        algorithm="dbscan", min_samples=1, shared=Options.shared, linkage=Options.linkage
    )
    linked, _ = label_pages(distinct_pages(corpus, options, backend), options, backend)
    reached, members = np.where(found.scores >= options.cut, found.families, -1), Members.of(linked)
    first = saved.next_family
    shared = [
        commonest(reached[members.of_cluster(each)], first + each) for each in range(len(members.sizes))
    ]
    return np.where(reached >= 0, reached, np.append(shared, -1)[linked]).astype(np.int32)


def _sorted_out(
    saved: Saved, names: list[str | None], found: Found, families: Int32s, additions: Additions
) -> list[_Examples]:
    """The most numerous first. Examples that get a template only for want of their own are not its."""
    clustered = np.where(np.isnan(saved.by_id("threshold", np.nan, float))[found.labels], found.labels, -1)
    units = defaultdict(list)
    for row, name in enumerate(names):
        if name is not None:
            units[name, families[row], int(clustered[row])].append(row)
    lessons = [_Examples(name, np.array(rows), cluster) for (name, _, cluster), rows in units.items()]
    lessons.sort(key=lambda lesson: -len(lesson.rows))
    if not saved.types:
        return lessons
    numbers = np.full(len(names), -1, np.int32)
    for number, lesson in enumerate(lessons):
        numbers[lesson.rows] = number
    profiles = additions.profiles(Members.of(numbers))
    return [
        lesson._replace(cluster=-1)
        if stands_apart(saved.types, found.types[lesson.rows], profiles, number)
        else lesson
        for number, lesson in enumerate(lessons)
    ]
