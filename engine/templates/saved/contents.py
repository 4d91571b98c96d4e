"""What saved templates hold. Nothing here is changed in place, so threads may share it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.clustering.profiles import take_profiles
from pagekin.engine.pages.batch import OK, Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.features import Feature
from pagekin.engine.pages.subset import take_feature
from pagekin.kernels.arrays import Array, Int32s
from pagekin.kernels.cpu.profiles import Profiles

SCORING_OPTIONS = ("measure", "weight", "compressor", "content", "boilerplate", "group_by", "threshold")
CLUSTERING_OPTIONS = ("algorithm", "min_samples", "shared", "linkage")  # How `update` finds new templates.


class Origin(NamedTuple):
    """The template that a profile, or under a named method a family, had before a merge."""

    family: int  # The profile's.
    cluster: int
    name: str | None
    representative: str
    representative_url: str | None


class Template(NamedTuple):
    cluster: int  # Its id.
    family: int
    size: int  # The most pages that it has had in one crawl. A sum would count a page at every recrawl.
    latest: int  # Its pages in the latest crawl.
    group: str
    representative: str
    representative_url: str | None = None
    name: str | None = None
    note: str = ""
    previous: int | None = None  # The template of which it is a redesign.
    threshold: float | None = None  # In place of the folder's.
    origins: tuple[Origin, ...] = ()  # After a merge, one for each of its profiles then, in their order.
    census: bytes = b""  # Packed, as only `update` and `list` read it.


class Exemplars(NamedTuple):
    """Encoded pages. The nearest gives a page its score and its family."""

    corpus: Corpus
    clusters: Int32s
    families: Int32s

    def take(self, rows: Array) -> "Exemplars":
        features = {name: take_feature(feature, rows) for name, feature in self.corpus.features.items()}
        return Exemplars(nameless(features, len(rows)), self.clusters[rows], self.families[rows])


class Types(NamedTuple):
    """Profiles, by ascending family. The one that fits a page best in its family gives it its template.

    A template may have several, as after a merge or a change of its markup.
    """

    profiles: Profiles
    families: Int32s
    clusters: Int32s  # -1 for a type that had too few pages to be a template.

    def take(self, chosen: Array) -> "Types":
        return Types(take_profiles(self.profiles, chosen), self.families[chosen], self.clusters[chosen])


@dataclass(frozen=True, eq=False, repr=False)
class Saved:
    options: dict[str, Any]  # Keywords for `Options`.
    templates: dict[int, Template]  # By ascending id.
    exemplars: Exemplars  # By group, then by template.
    types: Types | None  # Without them, a page gets the template of its nearest exemplar.
    next_id: int  # Ids below it are in use, or retired for good.
    edits: int = 0  # Updates and corrections since the clustering.

    @cached_property
    def spans(self) -> dict[str, tuple[int, int]]:
        """Each group's exemplars."""
        spans: dict[str, tuple[int, int]] = {}
        for exemplar, cluster in enumerate(self.exemplars.clusters.tolist()):
            group = self.templates[cluster].group
            spans[group] = spans.get(group, (exemplar,))[0], exemplar + 1
        return spans

    @cached_property
    def names(self) -> dict[int, str | None]:
        return {cluster: template.name for cluster, template in self.templates.items()}

    @cached_property
    def notes(self) -> dict[int, str]:
        return {cluster: template.note for cluster, template in self.templates.items() if template.note}

    @cached_property
    def sizes(self) -> Array:
        return self.by_id("size", 1, np.int64)

    @property
    def next_family(self) -> int:
        return 1 + int(np.max((self.types or self.exemplars).families, initial=-1))

    def by_id(self, field: str, missing: Any, dtype: Any = object) -> Array:
        """A field of the templates, to be indexed by id. Other ids, and -1, give `missing`."""
        values = np.full(self.next_id + 1, missing, dtype)
        for cluster, template in self.templates.items():
            if (value := getattr(template, field)) is not None:
                values[cluster] = value
        return values

    def origins_of(self, cluster: int) -> dict[int, Origin]:
        """By the places of its profiles, or without those by its families.

        One that came after the merge goes with the first of its family.
        """
        template, origins = self.templates[cluster], {}
        waiting, holders = list(template.origins), self.types or self.exemplars
        places = np.flatnonzero(holders.clusters == cluster)
        families = holders.families[places].tolist()
        for place, family in dict(
            zip(places.tolist() if self.types else families, families, strict=True)
        ).items():
            if earlier := next((each for each in waiting if each.family == family), None):
                waiting.remove(earlier)
            own = Origin(family, cluster, template.name, template.representative, template.representative_url)
            relative = next((each for each in template.origins if each.family == family), own)
            origins[place] = earlier or relative
        return origins

    def with_templates(self, *changed: Template) -> "Saved":
        """With these templates added, or in place of those with their ids."""
        templates = self.templates | {template.cluster: template for template in changed}
        next_id = max(self.next_id, 1 + max(templates, default=-1))
        return replace(self, templates=dict(sorted(templates.items())), next_id=next_id)

    def with_exemplars(self, exemplars: Exemplars) -> "Saved":
        """They may come in any order."""
        groups = np.unique(self.by_id("group", "")[exemplars.clusters], return_inverse=True)[1]
        return replace(self, exemplars=exemplars.take(np.lexsort((exemplars.clusters, groups))))

    def with_types(self, types: Types) -> "Saved":
        return replace(self, types=types.take(np.argsort(types.families, kind="stable")))


def nameless(features: Mapping[str, Feature], pages: int) -> Corpus:
    return Corpus(Rows([""] * pages, [None] * pages, [OK] * pages), features)


def group_names(corpus: Corpus, field: str | None) -> list[str]:
    """As text, which is how clustering compares them."""
    if not field:
        return [""] * len(corpus)
    return ["" if value is None else str(value) for value in corpus.field(field)]
