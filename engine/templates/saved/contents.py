"""What saved templates hold. Nothing here is changed in place, so threads may share it.

A template is a list of variants. Exemplars, profiles and extraction rules each belong to a variant, by its
id. Variants and templates draw on one series of ids, and a template's first variant has the template's.
"""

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


class Variant(NamedTuple):
    id: int
    family: int
    representative: str = ""  # Empty until a crawl has shown one.
    representative_url: str | None = None
    name: str | None = None  # What it is called if it becomes a template of its own.


class Template(NamedTuple):
    cluster: int  # Its id.
    variants: tuple[Variant, ...]
    size: int  # The most pages that it has had in one crawl. A sum would count a page at every recrawl.
    latest: int  # Its pages in the latest crawl.
    group: str
    name: str | None = None
    note: str = ""
    previous: int | None = None  # The template of which it is a redesign.
    threshold: float | None = None  # In place of the folder's.
    census: bytes = b""  # Packed, as only `update` and `list` read it.

    @property
    def family(self) -> int:
        return self.variants[0].family

    @property
    def representative(self) -> str:
        return self.variants[0].representative

    @property
    def representative_url(self) -> str | None:
        return self.variants[0].representative_url

    def variant_in(self, family: int) -> int:
        """The id of its first variant in that family, or else of its first."""
        return next((each.id for each in self.variants if each.family == family), self.cluster)

    def represented_as(self, other: "Template") -> "Template":
        first = self.variants[0]._replace(
            representative=other.representative, representative_url=other.representative_url
        )
        return self._replace(variants=(first, *self.variants[1:]))


class Exemplars(NamedTuple):
    """Encoded pages. The nearest gives a page its score and its family."""

    corpus: Corpus
    variants: Int32s
    families: Int32s

    def take(self, rows: Array) -> "Exemplars":
        features = {name: take_feature(feature, rows) for name, feature in self.corpus.features.items()}
        return Exemplars(nameless(features, len(rows)), self.variants[rows], self.families[rows])


class Types(NamedTuple):
    """Profiles, by ascending family. The one that fits a page best in its family gives it its variant.

    A variant may have several, as after a change of its markup.
    """

    profiles: Profiles
    families: Int32s
    variants: Int32s  # -1 for a type that had too few pages to be a template.

    def take(self, chosen: Array) -> "Types":
        return Types(take_profiles(self.profiles, chosen), self.families[chosen], self.variants[chosen])


@dataclass(frozen=True, eq=False, repr=False)
class Saved:
    options: dict[str, Any]  # Keywords for `Options`.
    templates: dict[int, Template]  # By ascending id.
    exemplars: Exemplars  # By group, then by template.
    types: Types | None  # Without them, a page gets the variant of its nearest exemplar.
    next_id: int  # Ids below it are in use, or retired for good.
    edits: int = 0  # Updates and corrections since the clustering.

    @cached_property
    def owners(self) -> Int32s:
        """Each variant's template, to be indexed by the variant's id. Other ids, and -1, give -1."""
        owners = np.full(self.next_id + 1, -1, np.int32)
        for cluster, template in self.templates.items():
            for variant in template.variants:
                owners[variant.id] = cluster
        return owners

    @cached_property
    def exemplar_clusters(self) -> Int32s:
        return self.owners[self.exemplars.variants]

    @cached_property
    def spans(self) -> dict[str, tuple[int, int]]:
        """Each group's exemplars."""
        spans: dict[str, tuple[int, int]] = {}
        for exemplar, cluster in enumerate(self.exemplar_clusters.tolist()):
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

    def with_templates(self, *changed: Template) -> "Saved":
        """With these templates added, or in place of those with their ids."""
        templates = self.templates | {template.cluster: template for template in changed}
        ids = (variant.id for template in changed for variant in template.variants)
        next_id = max(self.next_id, 1 + max([*templates, *ids], default=-1))
        return replace(self, templates=dict(sorted(templates.items())), next_id=next_id)

    def with_exemplars(self, exemplars: Exemplars) -> "Saved":
        """They may come in any order."""
        clusters = self.owners[exemplars.variants]
        groups = np.unique(self.by_id("group", "")[clusters], return_inverse=True)[1]
        return replace(self, exemplars=exemplars.take(np.lexsort((clusters, groups))))

    def with_types(self, types: Types) -> "Saved":
        return replace(self, types=types.take(np.argsort(types.families, kind="stable")))


def nameless(features: Mapping[str, Feature], pages: int) -> Corpus:
    return Corpus(Rows([""] * pages, [None] * pages, [OK] * pages), features)
