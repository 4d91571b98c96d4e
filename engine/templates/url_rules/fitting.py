"""Each template's expression, and how well that fits pages which it was not made from."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from math import nan
from typing import NamedTuple, TypeVar
from zlib import crc32

from pagekin.engine.templates.url_rules.conditions import Index, Url, parsed, site_in
from pagekin.engine.templates.url_rules.learning import Cover, Learner
from pagekin.engine.templates.url_rules.printing import expression

LEAST_URLS, FOLDS = 3, 4
MOST_OWN, MOST_OF_SITES, MOST_SITES = 200, 4000, 20  # URLs are sampled past the first two.
LEAST_PRECISION, LEAST_RECALL = 0.75, 0.5
# A template that is most of its site has a high precision even if the expression matches all other pages.
CLEAN_PRECISION = 0.95

T = TypeVar("T")


class UrlRegex(NamedTuple):
    regex: str | None = None
    precision: float = nan
    recall: float = nan


class _Sites(NamedTuple):
    """A sample of some sites' URLs."""

    bits: Index
    of_template: dict[int, int]
    weight: float  # The URLs that each stands for.


class UrlRegexes:
    """`labels` has each URL's template, or -1."""

    def __init__(self, urls: Sequence[str | None], labels: Sequence[int]) -> None:
        self._of_site: dict[str, list[tuple[str, int]]] = defaultdict(list)
        self._of_template: dict[int, list[tuple[str, str]]] = defaultdict(list)
        for url, label in dict.fromkeys(zip(urls, labels, strict=True)):
            if url and (site := site_in(url)):
                self._of_site[site].append((url, label))
                self._of_template[label].append((url, site))
        self._parsed = lru_cache(1 << 14)(parsed)
        self._sample_of = lru_cache(64)(self._sample)

    def of_each(self, templates: Sequence[int]) -> list[UrlRegex]:
        """Site by site, so that each site is indexed once."""
        order = sorted(templates, key=lambda each: [site for _, site in self._of_template[each][:1]])
        found = {template: self.of(template) for template in order}
        return [found[template] for template in templates]

    def of(self, template: int) -> UrlRegex:
        if len(pages := self._of_template[template]) < LEAST_URLS:
            return UrlRegex()
        sizes = Counter(site for _, site in pages).most_common(MOST_SITES)
        sites, reached = dict(sizes), sum(size for _, size in sizes)
        examples = _some([url for url, site in pages if site in sites], MOST_OWN)
        urls = list(dict.fromkeys(map(self._parsed, examples)))
        if len(urls) < LEAST_URLS:
            return UrlRegex()
        sample = self._sample_of(tuple(sorted(sites)))
        others, cost = (
            sample.bits.every & ~sample.of_template.get(template, 0),
            sample.weight * len(examples) / reached,
        )
        learner = Learner(urls, sample.bits, others, cost)
        hits, mistakes = _held_out(learner, urls)
        precision, recall = hits / (hits + cost * mistakes or 1), hits / len(urls) * reached / len(pages)
        takes_all = 2 * mistakes > others.bit_count() > 1 and precision < CLEAN_PRECISION
        if precision < LEAST_PRECISION or recall < LEAST_RECALL or takes_all:
            return UrlRegex()
        return UrlRegex(expression(sites, learner.rules(learner.every), examples), precision, recall)

    def _sample(self, sites: tuple[str, ...]) -> _Sites:
        pages = [page for site in sites for page in self._of_site[site]]
        some = _some(pages, MOST_OF_SITES)
        of_template: dict[int, int] = defaultdict(int)
        for number, (_, label) in enumerate(some):
            of_template[label] |= 1 << number
        return _Sites(Index([self._parsed(url) for url, _ in some]), of_template, len(pages) / len(some))


def _some(items: list[T], most: int) -> list[T]:
    """In an order that looks random, and does not depend on the crawl's."""
    return sorted(items, key=lambda item: crc32(ascii(item).encode()))[:most]


def _held_out(learner: Learner, urls: Sequence[Url]) -> tuple[int, int]:
    """The template's URLs and the others that are matched by rules which were made without them."""
    hits = mistakes = 0
    every, folds, is_plain = learner.every, min(FOLDS, len(urls)), learner.is_plain()
    length = max(every.own, every.others).bit_length() // folds + 1
    comb = ((1 << folds * length) - 1) // ((1 << folds) - 1)  # Every `folds`-th bit.
    of_site: dict[str, int] = defaultdict(int)
    for number, url in enumerate(urls):
        of_site[url.site] |= 1 << number
    for fold in range(folds):
        own, others = every.own & comb << fold, every.others & comb << fold
        if is_plain and (not others or others != every.others):
            found = own
        else:
            held, found, wrong = Cover(own, others), 0, 0
            for rule in learner.rules(Cover(every.own ^ own, every.others ^ others)):
                cover = learner.cover(rule, held)
                found, wrong = found | cover.own, wrong | cover.others
            mistakes += wrong.bit_count()
        for bits in of_site.values():  # An expression names only the sites that it was made from.
            hits += (found & bits).bit_count() if bits & ~own else 0
    return hits, mistakes
