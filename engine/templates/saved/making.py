"""Saved templates from a clustering, and with more pages."""

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.clustering.members import Members
from pagekin.engine.clustering.page_types import FIRST_SAMPLE
from pagekin.engine.clustering.profiles import join_profiles, page_parts, profiles_of
from pagekin.engine.encoding.merge import merge_corpora
from pagekin.engine.measures.distinct import features_of, group_names, make_scorer
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.subset import take_feature
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.grouping import Grouping
from pagekin.engine.templates.notes import notes_of_templates, spaced
from pagekin.engine.templates.representatives import most_covering
from pagekin.engine.templates.saved.census import Census, CensusTaker
from pagekin.engine.templates.saved.contents import (
    CLUSTERING_OPTIONS,
    SCORING_OPTIONS,
    Exemplars,
    Saved,
    Template,
    Types,
    Variant,
    nameless,
)
from pagekin.engine.templates.spread import exemplars
from pagekin.kernels.arrays import Array, Int32s, offsets_of
from pagekin.kernels.cpu.profiles import Profiles


def check_savable(options: Options) -> None:
    if options.clusters is not None:
        raise UsageError("saved templates need a threshold to assign pages by; give threshold, not clusters")


def no_templates(corpus: Corpus, options: Options, with_types: bool) -> Saved:
    """Ready for pages that are encoded as `corpus` is."""
    names = (*SCORING_OPTIONS, *CLUSTERING_OPTIONS)
    kept = {name: getattr(options, name) for name in names} | {"threshold": options.cut}
    kept["layout_version"] = options.layout_version if "layout" in features_of(options) else None
    none = np.empty(0, np.int32)
    features = {name: take_feature(corpus.feature(name), none) for name in features_of(options)}
    if not with_types:
        return Saved(kept, {}, Exemplars(nameless(features, 0), none, none), None, 0)
    features["salience"] = take_feature(corpus.feature("salience"), none)
    return Saved(
        kept, {}, Exemplars(nameless(features, 0), none, none), Types(join_profiles([]), none, none), 0
    )


def saved_from(grouping: Grouping) -> Saved:
    corpus, distinct, options = grouping.corpus, grouping.distinct, grouping.options
    check_savable(options)
    saved = no_templates(corpus, options, grouping.types is not None)
    groups, cited = group_names(corpus, options.group_by), corpus.rows.cited
    members = [grouping.rows.of_cluster(cluster) for cluster in range(len(grouping.sizes))]
    facts = zip(
        grouping.families.tolist(),
        grouping.sizes.tolist(),
        grouping.representative_rows.tolist(),
        grouping.notes,
        map(Census.packed, CensusTaker(corpus, options).of_each(members)),
        strict=True,
    )
    saved = saved.with_templates(
        *(
            Template(
                cluster,
                (Variant(cluster, family, *cited(row)),),
                size,
                size,
                groups[row],
                note=note,
                census=census,
            )
            for cluster, (family, size, row, note, census) in enumerate(facts)
        )
    )
    rows = distinct.rows[exemplars(distinct.scorer, grouping.pages, grouping.representatives, options.cut)]
    families = np.append(grouping.families, -1).astype(np.int32)[grouping.labels]
    every = Exemplars(
        corpus.only(saved.exemplars.corpus.features), grouping.labels.astype(np.int32), families
    )
    saved = saved.with_exemplars(every.take(rows))
    return saved if grouping.types is None else saved.with_types(Types(*grouping.types.profiles()))


class Additions:
    """Adds the pages of one corpus to saved templates."""

    def __init__(self, corpus: Corpus, options: Options, backend: Backend) -> None:
        self.corpus, self.options, self.backend = corpus, options, backend
        self.census = CensusTaker(corpus, options)
        self.groups = group_names(corpus, options.group_by)

    def template(self, cluster: int, family: int, rows: Array) -> Template:
        """A new template of these rows. It needs `with_pages` too."""
        members = Members(np.array([0, len(rows)]), np.asarray(rows, np.int32))
        row = int(self._representatives(members)[0])
        variants = (Variant(cluster, family, *self.corpus.rows.cited(row)),)
        made = Template(cluster, variants, len(rows), len(rows), self.groups[row])
        return made._replace(
            note=notes_of_templates(self.corpus, members)[0], census=self.census.of(rows).packed()
        )

    def profiles(self, members: Members) -> Profiles:
        """One for each cluster of `members`, from a sample of its rows."""
        samples = [spaced(members.of_cluster(each), FIRST_SAMPLE) for each in range(len(members.sizes))]
        rows = np.array([row for sample in samples for row in sample], np.int32)
        groups = offsets_of(np.array(list(map(len, samples)), np.int64))
        parts, salience = page_parts(self.corpus.sets("layout")), self.corpus.ragged("salience")
        return profiles_of(parts, salience, rows, np.ones(len(rows), np.int64), groups)

    def with_pages(self, saved: Saved, labels: Int32s, families: Int32s, close: float | None = None) -> Saved:
        """With exemplars that cover the rows that have a label, which is the id of one of its variants."""
        members, firsts = _units(labels, families)
        if not len(firsts):
            return saved
        scorer = make_scorer(self.corpus, members.pages, self.options, self.backend)
        places = np.zeros(len(labels), np.int32)
        places[members.pages] = np.arange(len(members.pages))
        in_scorer = Members(members.offsets, places[members.pages])
        chosen = exemplars(scorer, in_scorer, places[self._representatives(members)], self.options.cut, close)
        old = saved.exemplars
        new = Exemplars(self.corpus.only(old.corpus.features), labels, families).take(members.pages[chosen])
        numbers = (np.concatenate(pair).astype(np.int32) for pair in zip(old[1:], new[1:], strict=True))
        return saved.with_exemplars(Exemplars(merge_corpora([old.corpus, new.corpus]), *numbers))

    def with_profiles(self, saved: Saved, labels: Int32s, families: Int32s) -> Saved:
        """With a profile of each label's rows in each of their families, if `saved` has profiles."""
        members, firsts = _units(labels, families)
        if saved.types is None or not len(firsts):
            return saved
        old = saved.types
        numbers = (np.append(old.families, families[firsts]), np.append(old.variants, labels[firsts]))
        profiles = join_profiles([old.profiles, self.profiles(members)])
        return saved.with_types(Types(profiles, *(each.astype(np.int32) for each in numbers)))

    def _representatives(self, members: Members) -> Int32s:
        rows, weights = members.pages, np.ones(len(members.pages), np.int64)
        places = Members(members.offsets, np.arange(len(rows), dtype=np.int32))
        return rows[most_covering(self.corpus, features_of(self.options), places, rows, weights, 1)]


def _units(labels: Int32s, families: Int32s) -> tuple[Members, Int32s]:
    """The labelled rows by label and family, and the first row of each such unit."""
    units, chosen = np.full(len(labels), -1), labels >= 0
    units[chosen] = np.unique(labels[chosen].astype(np.int64) << 32 | families[chosen], return_inverse=True)[
        1
    ]
    members = Members.of(units)
    return members, members.pages[members.offsets[:-1]]
