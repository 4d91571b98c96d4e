"""Saved templates and a new crawl: which templates are the same, new, gone or changed.

The crawl is clustered by itself, by the saved method. Each of its clusters then belongs to the saved
templates, or is one of them in altered markup, or is new.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from pagekin.engine.backends.base import Backend
from pagekin.engine.clustering.members import Members
from pagekin.engine.measures.distinct import distinct_pages
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.editing.changes import (
    USUAL,
    address_overlap,
    census_of,
    difference,
    next_census,
)
from pagekin.engine.templates.editing.evidence import commonest, stands_apart, without_strays
from pagekin.engine.templates.finding import Finder, Found
from pagekin.engine.templates.grouping import group_pages
from pagekin.engine.templates.saved.census import RARE, Census
from pagekin.engine.templates.saved.contents import Saved, Template
from pagekin.engine.templates.saved.making import Additions
from pagekin.kernels.arrays import Array

SAME, NEW, GONE, CHANGED = "same", "new", "gone", "changed"
ALIKE_URLS = 0.4
# A template that loses no more than so many usual classes, or this share of those that are its own, has
# changed. One that loses more has been redesigned.
FEW_PARTS, SMALL_SHARE = 3, 0.5
FRAME_SHARE, MOST_SIBLINGS = 2 / 3, 32  # A class that more of a site's other templates have is of its frame.
DOUBT = 2.0  # Times the usual evidence, for a new type at the URLs of one that is still there.


class Change(NamedTuple):
    cluster: int
    name: str | None
    change: str
    previous: int | None
    pages_before: int
    pages: int
    gained: list[str]
    lost: list[str]
    note: str
    representative: str
    representative_url: str | None

    @property
    def is_news(self) -> bool:
        """A template that was gone already is none."""
        return self.change != SAME and (self.change != GONE or self.pages_before > 0)


class Updated(NamedTuple):
    saved: Saved
    found: Found  # By the templates as they now are.
    changes: list[Change]


class _Lesson(NamedTuple):
    """Pages that the saved templates must learn."""

    rows: Array
    cluster: int | None  # None for a new template.
    family: int
    needs_profile: bool


class Updater:
    def __init__(self, saved: Saved, corpus: Corpus, options: Options, backend: Backend) -> None:
        self.saved, self.corpus, self.options = saved, corpus, options
        self.additions, self.found = Additions(corpus, options, backend), Finder(saved, options).find(corpus)
        self.crawl, _ = group_pages(corpus, distinct_pages(corpus, options, backend), options, backend)
        self.profiles = self.additions.profiles(self.crawl.rows) if saved.types else None
        self.assigned = np.bincount(self.found.labels[self.found.labels >= 0], minlength=saved.next_id)
        self.census = cache(lambda cluster: census_of(saved, cluster))

    def update(self) -> Updated:
        families = self._families()
        lessons = [
            self._lesson(each, families[family]) for each, family in enumerate(self.crawl.families.tolist())
        ]
        lessons = [lesson for lesson in lessons if len(lesson.rows)]
        while True:
            saved, ids = self._taught(lessons)
            found = Finder(saved, self.options).find(self.corpus) if lessons else self.found
            counts = np.bincount(found.labels[found.labels >= 0], minlength=saved.next_id)
            # A new template whose pages fit others better after all is not made.
            least = min(self.options.min_samples, 2)
            held = [
                each
                for each, own in zip(lessons, ids, strict=True)
                if each.cluster == own or counts[own] >= least
            ]
            if len(held) == len(lessons):
                return self._compared(saved, found)
            lessons = held

    def _families(self) -> list[int]:
        """For each of the crawl's families, the saved one that most of its pages reach, or else a new one."""
        rows = Members.of(np.append(self.crawl.families, -1)[self.crawl.labels])
        reached = np.where(self.found.scores >= self.options.cut, self.found.families, -1)
        reached = np.where(self.found.labels >= 0, self.found.families, reached)
        first = self.saved.next_family
        return [commonest(reached[rows.of_cluster(each)], first + each) for each in range(len(rows.sizes))]

    def _lesson(self, cluster: int, family: int) -> _Lesson:
        rows, found = self.crawl.rows.of_cluster(cluster), self.found
        strays, old = rows[found.labels[rows] < 0], commonest(found.nearest[rows])
        if old < 0:
            return _Lesson(rows, None, family, True)
        census, old_family = self.additions.census.of(rows), commonest(found.families[rows])
        if self._belongs(cluster, census, old):
            return _Lesson(strays, old, commonest(found.families[rows][found.nearest[rows] == old]), False)
        if np.median(found.scores[rows]) >= self.options.cut / 2:
            for each in (each for each in (old, *self._siblings(old)) if self._is_vacant(each, rows)):
                overlap = address_overlap(self.census(each), census)
                is_in_place = each == old if overlap is None else overlap >= ALIKE_URLS
                if is_in_place and not self._is_redesign(each, census):
                    return _Lesson(rows, each, old_family, True)
        return _Lesson(rows if self.saved.types else strays, None, family, True)

    def _belongs(self, cluster: int, census: Census, old: int) -> bool:
        """Whether a cluster of the crawl is of the saved templates that its pages get, `old` above all."""
        rows, found = self.crawl.rows.of_cluster(cluster), self.found
        is_matched = 2 * np.count_nonzero(found.labels[rows] >= 0) >= len(rows)
        if not self.saved.types or not self.profiles:
            return bool(is_matched)
        overlap, is_vacant = address_overlap(self.census(old), census), self._is_vacant(old, rows)
        alike_urls = overlap is not None and overlap >= ALIKE_URLS
        is_apart = partial(stands_apart, self.saved.types, found.types[rows], self.profiles, cluster)
        if is_apart():
            is_in_doubt = is_matched and alike_urls and not is_vacant and self._urls_single_out(old, census)
            if not is_in_doubt or is_apart(DOUBT):
                return False
        # Parts with little salience may still differ, by more than chance.
        change = difference(self.census(old), census)
        differing = min(len(_labels(change.gained)), len(_labels(change.lost)))
        if differing and overlap == 0:
            return False
        if differing > FEW_PARTS and (not is_vacant or self._is_redesign(old, census)):
            return False
        return bool(is_matched or alike_urls)

    def _urls_single_out(self, old: int, census: Census) -> bool:
        """They do not where a site keeps pages of all types in one folder."""
        others = self._siblings(old)[:MOST_SIBLINGS]
        return sum((address_overlap(self.census(each), census) or 0) >= ALIKE_URLS for each in others) < 2

    def _is_vacant(self, old: int, rows: Array) -> bool:
        """Whether a template has next to no pages in this crawl but these."""
        return bool(self.assigned[old] - np.count_nonzero(self.found.labels[rows] == old) <= RARE * len(rows))

    def _siblings(self, old: int) -> list[int]:
        """The other templates of its family or its sites."""
        template = self.saved.templates[old]
        keys = [template.family, *((site, template.group) for site, _ in self.census(old).addresses)]
        return sorted({each for key in set(keys) for each in self.relatives[key]} - {old})

    @cached_property
    def relatives(self) -> dict[object, set[int]]:
        """The saved templates by family, and by site and group."""
        relatives = defaultdict[object, set[int]](set)
        for cluster, template in self.saved.templates.items():
            relatives[template.family].add(cluster)
            for site, _ in self.census(cluster).addresses:
                relatives[site, template.group].add(cluster)
        return relatives

    def _is_redesign(self, old: int, census: Census) -> bool:
        """Whether the pages have lost most of what was the old template's own, and not its site's frame."""
        kinds = sorted(self.census(old).parts.keys() & census.parts.keys())
        if not kinds:
            return True

        def held(by: Census, share: float) -> set[str]:
            return _labels(
                part for part, count in by.parts.get(kinds[0], {}).items() if count > share * by.pages
            )

        others = [each for each in self._siblings(old) if each not in self.saved.notes][:MOST_SIBLINGS]
        holders = Counter(label for each in others for label in held(self.census(each), USUAL))
        usual, remaining = held(self.census(old), USUAL), held(census, RARE)
        own = {label for label in usual if holders[label] <= FRAME_SHARE * len(others)}
        return any(len(each - remaining) > max(FEW_PARTS, SMALL_SHARE * len(each)) for each in (own, usual))

    def _taught(self, lessons: list[_Lesson]) -> tuple[Saved, list[int]]:
        """The templates with the lessons learned, and the id of each lesson's."""
        saved, ids, made = self.saved, list[int](), list[Template]()
        labels, profiled, families = np.full((3, len(self.corpus)), -1, np.int32)
        for lesson in lessons:
            ids.append(saved.next_id + len(made) if lesson.cluster is None else lesson.cluster)
            if lesson.cluster is None:
                made.append(self.additions.template(ids[-1], lesson.family, lesson.rows))
            variant = ids[-1] if lesson.cluster is None else self._variant(lesson, lesson.cluster)
            labels[lesson.rows], families[lesson.rows] = variant, lesson.family
            profiled[lesson.rows] = variant if lesson.needs_profile else -1
        saved = self.additions.with_profiles(saved.with_templates(*made), profiled, families)
        return self.additions.with_pages(
            without_strays(saved, self.saved, self.found, labels), labels, families
        ), ids

    def _variant(self, lesson: _Lesson, cluster: int) -> int:
        """The variant of a saved template that most of the lesson's pages are nearest to."""
        rows = lesson.rows[self.found.nearest[lesson.rows] == cluster]
        return commonest(
            self.found.nearest_variants[rows], self.saved.templates[cluster].variant_in(lesson.family)
        )

    def _compared(self, saved: Saved, found: Found) -> Updated:
        members, changes, templates = Members.of(found.labels), [], []
        pages = dict(enumerate(members.sizes.tolist()))
        for cluster, template in saved.templates.items():
            count, kind, previous = pages.get(cluster, 0), GONE, None
            before, gained, lost = template.latest, list[str](), list[str]()
            if count:
                census = self.additions.census.of(members.of_cluster(cluster))
                if cluster in self.saved.templates:
                    gained, lost, _ = change = difference(self.census(cluster), census)
                    kind, census = (
                        CHANGED if lost else SAME,
                        next_census(self.census(cluster), census, change),
                    )
                else:
                    neighbours = {
                        old for site, _ in census.addresses for old in self.relatives[site, template.group]
                    }
                    kind, before, previous = NEW, 0, self._predecessor(census, count, neighbours, pages)
                    if previous is not None:
                        gained, lost, _ = difference(self.census(previous), census)
                    template = template._replace(size=0, previous=previous)
                if not template.representative:  # As after a split without pages.
                    made = self.additions.template(cluster, template.family, members.of_cluster(cluster))
                    template = template.represented_as(made)
                template = template._replace(size=max(template.size, count), census=census.packed())
            templates.append(template._replace(latest=count))
            facts = template.note, template.representative, template.representative_url
            changes.append(
                Change(cluster, template.name, kind, previous, before, count, gained, lost, *facts)
            )
        return Updated(saved.with_templates(*templates), found, changes)

    def _predecessor(self, census: Census, count: int, olds: set[int], pages: dict[int, int]) -> int | None:
        """Where several templates share the URL patterns, only one that has lost its pages is meant."""
        overlaps = {old: address_overlap(self.census(old), census) or 0 for old in sorted(olds)}
        alike = [old for old, overlap in overlaps.items() if overlap >= ALIKE_URLS]
        if len(alike) > 1:
            latest = {old: self.saved.templates[old].latest for old in alike}
            alike = [old for old in alike if pages.get(old, 0) < min(count, latest[old] / 2)]
        urls = set(census.addresses)
        return max(
            alike,
            key=lambda old: (
                len(urls & set(self.census(old).addresses)),
                overlaps[old],
                self.saved.templates[old].latest,
            ),
            default=None,
        )


def _labels(parts: Iterable[str]) -> set[str]:
    """A renamed element is in many parts: as a class, as a child, and as each child's parent."""
    return {part.rpartition(" > ")[2].rpartition(".")[2] for part in parts}
