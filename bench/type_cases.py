"""Labelled crawls of one site each, as they are and resampled, to train and to score page types on."""

import csv
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from bench.harness import DATA, read_pages
from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.clustering.labels import label_pages
from pagekin.engine.clustering.page_types import Merger, PageTypes, find_page_types
from pagekin.engine.encoding.table import LAYOUT_COMPANIONS
from pagekin.engine.measures.distinct import distinct_pages
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.options import Options
from pagekin.engine.store.loading import load_corpus

Rows = list[dict[str, Any]]
OPTIONS = Options(backend="cpu", jobs=1)
SITE_SETS = ("page-types", "blogs", "forums", "swde", "stackoverflow", "zh-statsgov")
WHOLE, DOMINANT, SKEWED, ALONE, FEW, TRIAL, FRAMED = (
    *("whole", "largest type dominant", "another type dominant", "one type alone", "few pages"),
    *("A/B test of a wrapper", "heavy frame"),
)
LARGE, HEADLESS, LINKLESS = "large crawl", "no declarations", "no declarations or links"
PAGES_A_TYPE, OTHERS_PAGES = 60, 4
_CLASSED = re.compile(r'<(?:div|section|article|span|main|ul|table|p) class="[^"]+"')


def by(field: str, rows: Rows) -> dict[str, Rows]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[field]].append(row)
    return groups


def encoded(rows: Rows) -> Corpus:
    return load_corpus([row["html"] for row in rows], ("layout", *LAYOUT_COMPANIONS), OPTIONS)


def close_types() -> set[str]:
    """The labels that share a template, or nearly, with the other such labels of their site."""
    with (DATA / "page-types-sites.csv").open() as file:
        return {
            f"{row['site']}/{name}" for row in csv.DictReader(file) for name in row["close_types"].split()
        }


def rand_index(truth: np.ndarray, found: np.ndarray) -> float:
    """The adjusted Rand index of two arrays of numbers from 0."""
    both, left, right = (pairs_within(each) for each in (truth * (found.max() + 1) + found, truth, found))
    by_chance = left * right / (len(truth) * (len(truth) - 1) / 2)
    return (both - by_chance) / ((left + right) / 2 - by_chance)


def pairs_within(labels: np.ndarray) -> float:
    sizes = np.bincount(labels)
    return float(sizes @ (sizes - 1) / 2)


class Case:
    def __init__(self, source: str, site: str, kind: str, rows: Rows, close: set[str]) -> None:
        self.source, self.site, self.kind, self.corpus = source, site, kind, encoded(rows)
        self.names, self.truth = np.unique([row["label"] for row in rows], return_inverse=True)
        is_close = np.isin(self.names, list(close))
        #: For each type, the first of those that are close to it.
        self.coarse = np.where(is_close, is_close.argmax(), np.arange(len(is_close)))

    @cached_property
    def _families(self) -> tuple[Any, np.ndarray]:
        backend = choose_backend(OPTIONS)
        distinct = distinct_pages(self.corpus, OPTIONS, backend)
        return distinct, label_pages(distinct, OPTIONS, backend)[0]

    @property
    def families(self) -> np.ndarray:
        return self._families[1]

    def types(self, merger: Merger, marks: bool = True) -> PageTypes:
        corpus = self.corpus if marks else self.corpus.only(set(self.corpus.features) - {"marks"})
        return find_page_types(corpus, *self._families, OPTIONS, merger)

    def score(self, labels: np.ndarray) -> float:
        """The adjusted Rand index, close types merged or not. Of one type: its share in one cluster."""
        found = np.unique(np.where(labels < 0, -1 - np.arange(len(labels)), labels), return_inverse=True)[1]
        if len(self.names) == 1:
            return float(np.bincount(found).max() / len(found))
        return max(rand_index(truth, found) for truth in (self.truth, self.coarse[self.truth]))


def with_trial(rows: Rows, rng: random.Random) -> Rows:
    """Some pages give one element of a type another class, and perhaps another tag or a struck-out price."""
    own = by("label", rows)[rng.choice(rows)["label"]]
    held = Counter(tag for row in own for tag in set(_CLASSED.findall(row["html"])))
    usual = sorted(tag for tag, pages in held.items() if pages >= 0.9 * len(own))
    if not usual:
        return rows
    telling = [tag for tag in usual if 2 * sum(tag in row["html"] for row in rows) <= len(rows) + len(own)]
    old, share = rng.choice(telling if telling and rng.random() < 0.7 else usual), rng.choice((0.3, 0.5))
    new = rng.choice(("", "", '<del class="was">9</del>')) + old.split()[0] + ' class="trial"'
    return [row | {"html": row["html"].replace(old, new)} if rng.random() < share else row for row in rows]


def with_frame(rows: Rows, rng: random.Random) -> Rows:
    """Every page starts with a large menu, which no class marks as one."""
    menu, depth = "", 0
    for _ in range(rng.choice((30, 60, 120))):
        name = "".join(map(rng.choice, ("bcdfghklmnprstvz", "aeiou", "lmnrst", "aeiou", "lmnrst")))
        menu, depth = (
            f'{menu}<div class="{name}"><a href="/x">{"word " * rng.choice((2, 5, 40))}</a>',
            depth + 1,
        )
        while depth > 1 and rng.random() < 0.5:
            menu, depth = menu + "</div>", depth - 1
    menu += "</div>" * depth
    return [row | {"html": re.sub("(?i)(<body[^>]*>)", rf"\1{menu}", row["html"], count=1)} for row in rows]


def resampled(rows: Rows, rng: random.Random) -> Iterator[tuple[str, Rows]]:
    types = sorted(by("label", rows).values(), key=lambda own: (-len(own), own[0]["label"]))

    def dominant(own: Rows) -> Rows:
        return own + [row for other in types if other is not own for row in other[:OTHERS_PAGES]]

    yield WHOLE, rows
    for place, own in enumerate(types):
        if len(own) >= 10:
            yield ALONE, own
        if len(types) > 1 and (not place or len(own) >= 20):
            yield SKEWED if place else DOMINANT, dominant(own)
    for size in (12, 20, 30):
        yield FEW, rng.sample(rows, min(size, len(rows)))
    for some in (rows, types[0], types[-1]):
        yield TRIAL, with_trial(some, rng)
    for some in (rows, types[0], dominant(types[0])):
        yield FRAMED, with_frame(some, rng)
    for kind, tags in ((HEADLESS, "meta|link"), (LINKLESS, "meta|link|a")):
        dropped = re.compile(rf"<(?:{tags})\b[^>]*>|(?<=<body)[^>]*", re.IGNORECASE)
        yield kind, [row | {"html": dropped.sub("", row["html"])} for row in rows]


def some_of_each(rows: Rows, most: int, rng: random.Random) -> Rows:
    return [row for own in by("label", rows).values() for row in rng.sample(own, min(most, len(own)))]


def training_cases() -> list[Case]:
    cases, close = [], close_types()
    for source in SITE_SETS:
        for site, rows in by("site", read_pages(DATA / f"{source}.jsonl.zst")).items():
            rng = random.Random(site)
            made = resampled(some_of_each(rows, PAGES_A_TYPE, rng), rng)
            cases += [Case(source, site, kind, some, close) for kind, some in made]
            if max(map(len, by("label", rows).values())) > 2 * PAGES_A_TYPE:
                cases.append(Case(source, site, LARGE, rows, close))
    # Crawls of many sites, some of which share a theme.
    for source in ("recipes", "page-compare"):
        cases.append(Case(source, source, WHOLE, read_pages(DATA / f"{source}.jsonl.zst"), close))
    return cases
