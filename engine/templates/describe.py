"""What each template is like: cohesion, URLs, traits, parts and nearest templates."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from pagekin.engine.pages.addresses import group_name, without_credentials
from pagekin.engine.pages.features import Tokens
from pagekin.engine.pages.hosts import host_of
from pagekin.engine.pages.subset import take_tokens
from pagekin.engine.search.set_index import SET_OF_MEASURE, SetIndex
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.progress import stage
from pagekin.engine.templates.grouping import Grouping
from pagekin.engine.templates.notes import spaced, title_of
from pagekin.engine.templates.url_patterns import commonest_host, pattern_of_each, url_patterns
from pagekin.engine.templates.url_rules.fitting import UrlRegexes
from pagekin.kernels.arrays import Floats, Int32s
from pagekin.kernels.cpu.traits import traits

LISTED = 5  # Hosts, URL patterns, classes and tags, for each template.
NEAREST = 3
TITLES, TITLES_READ = 3, 30
SIBLINGS = 8  # The largest of a template's siblings show what the frame is.
PAGES_READ, PARTS_READ = 20, 2048  # For a template's parts: so many pages, and the start of each.
SHORTLIST = 8  # Where a measure has no index, it scores this many of the nearest by layout.


def part_name(token: str) -> str:
    """An element with a class is the same part wherever it stands. One without is known by its parent."""
    label = token.rpartition(" > ")[2]
    return label if "." in label else token


class Address(NamedTuple):
    host: str  # It may be empty, as the pattern may.
    pattern: str
    is_spread: bool  # No host has half of the pages.


class Description:
    def __init__(self, grouping: Grouping, families: list[int] | None = None) -> None:
        """`families` are for pages that were assigned, as saved templates keep theirs."""
        self.grouping = grouping
        self.families: list[int] = families or grouping.families.tolist()
        self._traits: dict[str, Int32s] = {}
        self._parts: dict[int, dict[str, float]] = {}
        self._patterns: dict[int, list[tuple[str, int]]] = {}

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

    def nearest_to(self, rows: Int32s, count: int) -> tuple[Int32s, Floats]:
        """For each usable row, the `count` templates with the nearest representatives, and the scores."""
        grouping, templates = self.grouping, len(self.grouping.sizes)
        count = min(count, templates)
        if not count or not len(rows):
            return np.empty((len(rows), count), np.int32), np.empty((len(rows), count))
        feature = SET_OF_MEASURE.get(grouping.options.measure)
        tokens = grouping.corpus.tokens(feature) if feature else self.layout
        top = count if feature else min(templates, SHORTLIST + 1)  # One may be the row's own.
        found, _ = SetIndex(take_tokens(tokens, grouping.representative_rows)).nearest(
            take_tokens(tokens, rows), np.tile([0, templates], (len(rows), 1)), top, grouping.options.threads
        )
        pages = np.repeat(grouping.distinct.page_of[rows], top)
        scores = grouping.distinct.scorer.pairs(pages, grouping.representatives[found.ravel()])
        scores = scores.reshape(found.shape)
        order = np.lexsort((found, -scores))[:, :count]
        return np.take_along_axis(found, order, 1), np.take_along_axis(scores, order, 1)

    @cached_property
    def _nearest(self) -> tuple[Int32s, Floats]:
        found, scores = self.nearest_to(self.grouping.representative_rows, NEAREST + 1)
        itself_last = np.argsort(found == np.arange(len(found))[:, None], axis=1, kind="stable")[:, :-1]
        return np.take_along_axis(found, itself_last, 1), np.take_along_axis(scores, itself_last, 1)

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
        if feature == "classes" and found and (siblings := self._siblings[cluster]):
            held = [tokens.row(row).tolist() for row in self.grouping.representative_rows[siblings].tolist()]
            counts = Counter(chain.from_iterable(map(set(found).intersection, held)))
            found = [token for token in found if 2 * counts[token] <= len(siblings)]
        return list(map(tokens.name, found))

    @cached_property
    def _siblings(self) -> list[list[int]]:
        """For each template, the others on its host, or else in its family. One with a note is none."""
        grouping = self.grouping
        hosts = [host_of(grouping.corpus.rows.urls[row]) for row in grouping.representative_rows.tolist()]
        kin: dict[object, list[int]] = defaultdict(list)
        keys = [host or family for host, family in zip(hosts, self.families, strict=True)]
        for cluster, key in enumerate(keys):
            kin[key] += [] if grouping.notes[cluster] else [cluster]
        return [
            [other for other in kin[key][: SIBLINGS + 1] if other != cluster][:SIBLINGS]
            for cluster, key in enumerate(keys)
        ]

    def tokens_of(self, row: int) -> list[str]:
        """A page's named layout tokens, in the order that it first has them."""
        return list(map(self._token_name, self._named(row)))

    def _named(self, row: int) -> list[int]:
        layout = self.layout
        tokens = layout.row(row).astype(np.int64)
        return list(
            tokens[layout.name_offsets[tokens + 1] > layout.name_offsets[tokens]][:PARTS_READ].tolist()
        )

    @cached_property
    def _token_name(self) -> Callable[[int], str]:
        return cache(self.layout.name)

    @cached_property
    def _part_name(self) -> Callable[[int], str]:
        name_of = self._token_name
        return cache(lambda token: part_name(name_of(token)))

    def parts(self, cluster: int) -> dict[str, float]:
        """The share of some of a template's pages that hold each part, in the representative's order."""
        if cluster not in self._parts:
            pages = [self._named(row) for row in self._some_rows(cluster, PAGES_READ)]
            held = Counter(chain.from_iterable(dict.fromkeys(map(self._part_name, each)) for each in pages))
            self._parts[cluster] = {part: count / len(pages) for part, count in held.items()}
        return self._parts[cluster]

    def frame(self, cluster: int) -> set[str] | None:
        """The parts that are usual in at least half of a template's siblings. None if it has no sibling."""
        siblings = self._siblings[cluster]
        usual = Counter(
            part for other in siblings for part, share in self.parts(other).items() if share >= 0.5
        )
        return {part for part, count in usual.items() if 2 * count >= len(siblings)} if siblings else None

    def _some_rows(self, cluster: int, count: int) -> list[int]:
        first = int(self.grouping.representative_rows[cluster])
        return list(dict.fromkeys([first, *spaced(self.grouping.rows.of_cluster(cluster), count)]))

    def titles(self, cluster: int) -> list[str]:
        """The commonest titles among some of a template's pages, the representative's first among equals."""
        titles = (title_of(self.grouping.corpus, row) for row in self._some_rows(cluster, TITLES_READ))
        counts = Counter(filter(None, titles))
        return [title for title, _ in counts.most_common(TITLES)]

    def addresses(self, cluster: int) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
        """All of a template's hosts and URL patterns, each with its pages, the commonest first."""
        urls = self._urls(cluster)
        return Counter(filter(None, map(host_of, urls))).most_common(), self._patterns_of(cluster, urls)

    def address(self, cluster: int) -> Address:
        """The commonest host, and its commonest pattern. If no host has half the pages, the pattern leads."""
        host, on_host = commonest_host(urls := self._urls(cluster))
        patterns = self._patterns_of(cluster, urls)
        if is_spread := 2 * len(on_host) < len(urls):
            of_each = zip(urls, pattern_of_each(urls), strict=True)
            host, _ = commonest_host(url for url, pattern in of_each if pattern == patterns[0][0])
        elif len(on_host) < len(urls):
            patterns = url_patterns(on_host)
        return Address(host, patterns[0][0] if patterns else "", is_spread)

    def pattern_on_each(self, cluster: int, hosts: list[str]) -> list[str]:
        """The commonest pattern of a template's pages on each of these hosts."""
        by_host = defaultdict(list)
        for url in self._urls(cluster):
            by_host[host_of(url)].append(url)
        return [url_patterns(by_host[host])[0][0] for host in hosts]

    @cached_property
    def url_regexes(self) -> UrlRegexes:
        corpus = self.grouping.corpus
        urls = [corpus.rows.urls[row] for row in corpus.usable.tolist()]
        return UrlRegexes(urls, self.grouping.labels[corpus.usable].tolist())

    def _patterns_of(self, cluster: int, urls: list[str]) -> list[tuple[str, int]]:
        if cluster not in self._patterns:
            self._patterns[cluster] = url_patterns(urls)
        return self._patterns[cluster]

    def _urls(self, cluster: int) -> list[str]:
        every = self.grouping.corpus.rows.urls
        rows = self.grouping.rows.of_cluster(cluster).tolist()
        return [without_credentials(url) if "@" in url else url for row in rows if (url := every[row])]

    @cached_property
    def groups(self) -> list[Any]:
        """Each template's value of the `group_by` field, if there is one."""
        field = self.grouping.options.group_by
        values = self.grouping.corpus.field(field) if field else []
        own = [values[row] for row in self.grouping.representative_rows.tolist()] if field else []
        return [group_name(value) if isinstance(value, str) else value for value in own]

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
            regexes = self.url_regexes.of_each(clusters)
            return {
                "cluster": np.arange(len(clusters)),
                **({"group": self.groups} if grouping.options.group_by else {}),
                "size": grouping.sizes,
                "cohesion": self.cohesion,
                "representative": [grouping.corpus.rows.cited(row)[0] for row in rows],
                "representative_url": [grouping.corpus.rows.cited(row)[1] for row in rows],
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
                "url_regex": [each.regex for each in regexes],
                "url_regex_precision": np.array([each.precision for each in regexes]),
                "url_regex_recall": np.array([each.recall for each in regexes]),
                "confidence": grouping.confidence,
            }
