"""What each template is like: cohesion, URLs, traits and nearest templates."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from pagekin.engine.pages.features import Tokens
from pagekin.engine.pages.hosts import host_of
from pagekin.engine.pages.subset import take_tokens
from pagekin.engine.search.set_index import SET_OF_MEASURE, SetIndex
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.progress import stage
from pagekin.engine.templates.grouping import Grouping
from pagekin.engine.templates.notes import spaced, title_of
from pagekin.engine.templates.url_patterns import url_patterns
from pagekin.kernels.arrays import Floats, Int32s
from pagekin.kernels.cpu.traits import traits

LISTED = 5  # Hosts, URL patterns, classes and tags, for each template.
NEAREST = 3
TITLES, TITLES_READ = 3, 30
SIBLINGS = 8  # The largest of a template's siblings show what the frame is.
SHORTLIST = 8  # Where a measure has no index, it scores this many of the nearest by layout.


class Description:
    def __init__(self, grouping: Grouping) -> None:
        self.grouping = grouping
        self._traits: dict[str, Int32s] = {}

    @property
    def layout(self) -> Tokens:
        if "layout" not in self.grouping.corpus.features:
            raise UsageError("describing templates needs the pages' layout; cluster them with describe=True")
        return self.grouping.corpus.tokens("layout")

    @cached_property
    def cohesion(self) -> Floats:
        """The mean score of a template's other pages against its representative."""
        grouping, distinct = self.grouping, self.grouping.distinct
        pages, clusters = grouping.pages.pages, grouping.pages.clusters
        against = grouping.representatives[clusters]
        other = pages != against
        scores = np.ones(len(pages))
        if other.any():
            scores[other] = distinct.scorer.pairs(pages[other], against[other])
        totals = np.bincount(clusters, scores * distinct.weights[pages], len(grouping.sizes))
        return np.where(grouping.sizes > 1, (totals - 1) / np.maximum(grouping.sizes - 1, 1), 1.0)

    @cached_property
    def _nearest(self) -> tuple[Int32s, Floats]:
        grouping, count = self.grouping, len(self.grouping.sizes)
        if count < 2:
            return np.empty((count, 0), np.int32), np.empty((count, 0))
        feature = SET_OF_MEASURE.get(grouping.options.measure)
        tokens = grouping.corpus.tokens(feature) if feature else self.layout
        sets = take_tokens(tokens, grouping.representative_rows)
        top = min(count - 1, NEAREST if feature else SHORTLIST)
        found, _ = SetIndex(sets).nearest(
            sets, np.tile([0, count], (count, 1)), top + 1, grouping.options.threads
        )
        itself_last = np.argsort(found == np.arange(count)[:, None], axis=1, kind="stable")
        found = np.take_along_axis(found, itself_last[:, :top], 1)
        pages = grouping.representatives
        scores = grouping.distinct.scorer.pairs(np.repeat(pages, top), pages[found.ravel()]).reshape(
            count, top
        )
        order = np.lexsort((found, -scores))[:, :NEAREST]
        return np.take_along_axis(found, order, 1), np.take_along_axis(scores, order, 1)

    def nearest(self, cluster: int) -> list[tuple[int, float]]:
        """The templates whose representatives are most like this one's, and their scores, if above 0."""
        found, scores = (part[cluster].tolist() for part in self._nearest)
        return [(other, score) for other, score in zip(found, scores, strict=True) if score > 0]

    def traits(self, feature: str, cluster: int) -> list[str]:
        """The classes or tags that set a template apart; none if they were not encoded."""
        if feature not in self.grouping.corpus.features:
            return []
        tokens, rows = self.grouping.corpus.tokens(feature), self.grouping.rows
        if feature not in self._traits:
            self._traits[feature] = traits(
                tokens.offsets, tokens.values, len(tokens.hashes), rows.pages, rows.offsets, LISTED
            )
        found = [token for token in self._traits[feature][cluster].tolist() if token >= 0]
        siblings = self._siblings[cluster]
        if feature == "classes" and len(siblings):
            held = Counter(token for row in siblings.tolist() for token in tokens.row(row).tolist())
            found = [token for token in found if 2 * held[token] <= len(siblings)]
        return list(map(tokens.name, found))

    @cached_property
    def _siblings(self) -> list[Int32s]:
        """For each template, the representatives of the others on its host, or else in its family.

        What most of those have too is the frame.
        """
        grouping, rows = self.grouping, self.grouping.representative_rows
        hosts = [host_of(grouping.corpus.rows.urls[row]) for row in rows.tolist()]
        kin: dict[object, list[int]] = defaultdict(list)
        keys = [host or family for host, family in zip(hosts, grouping.families.tolist(), strict=True)]
        for cluster, key in enumerate(keys):
            kin[key].append(cluster)
        return [
            rows[[other for other in kin[key][: SIBLINGS + 1] if other != at][:SIBLINGS]]
            for at, key in enumerate(keys)
        ]

    def titles(self, cluster: int) -> list[str]:
        """The commonest titles among some of a template's pages, the representative's first among equals."""
        grouping = self.grouping
        rows = [
            grouping.representative_rows[cluster],
            *spaced(grouping.rows.of_cluster(cluster), TITLES_READ),
        ]
        counts = Counter(filter(None, (title_of(grouping.corpus, row) for row in dict.fromkeys(rows))))
        return [title for title, _ in counts.most_common(TITLES)]

    def addresses(self, cluster: int) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
        """All of a template's hosts and URL patterns, each with its pages, the commonest first."""
        every = self.grouping.corpus.rows.urls
        urls = [every[row] for row in self.grouping.rows.of_cluster(cluster).tolist()]
        return Counter(filter(None, map(host_of, urls))).most_common(), url_patterns(urls)

    @cached_property
    def groups(self) -> list[Any]:
        """Each template's value of the `group_by` field, if there is one."""
        field = self.grouping.options.group_by
        values = self.grouping.corpus.field(field) if field else []
        return [values[row] for row in self.grouping.representative_rows.tolist()] if field else []

    def columns(self) -> dict[str, Any]:
        grouping = self.grouping
        rows, clusters = grouping.representative_rows.tolist(), range(len(grouping.sizes))
        hosts, patterns = [], []
        with stage("describe", len(clusters)) as advance:
            for cluster in clusters:
                all_hosts, all_patterns = self.addresses(cluster)
                hosts.append([host for host, _ in all_hosts[:LISTED]])
                patterns.append(all_patterns[:LISTED])
                advance(1)
            nearest = [self.nearest(cluster) for cluster in clusters]
            return {
                "cluster": np.arange(len(clusters)),
                **({"group": self.groups} if grouping.options.group_by else {}),
                "size": grouping.sizes,
                "cohesion": self.cohesion,
                "representative": [grouping.corpus.rows.ids[row] for row in rows],
                "representative_url": [grouping.corpus.rows.urls[row] for row in rows],
                "hosts": hosts,
                "url_patterns": [[pattern for pattern, _ in listed] for listed in patterns],
                "url_pattern_pages": [[count for _, count in listed] for listed in patterns],
                "classes": [self.traits("classes", cluster) for cluster in clusters],
                "tags": [self.traits("tags", cluster) for cluster in clusters],
                "nearest": [[other for other, _ in listed] for listed in nearest],
                "nearest_scores": [[round(score, 6) for _, score in listed] for listed in nearest],
                "family": grouping.families,
                "titles": [self.titles(cluster) for cluster in clusters],
                "note": grouping.notes,
            }
