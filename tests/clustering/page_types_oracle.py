"""One family's page types by docs/page-types.md, with dictionaries and no sampling.

A page maps each token's name to its salience and its layout weight, in the page's order.
"""

import math
from collections import Counter, namedtuple
from itertools import combinations

Part = namedtuple("Part", "is_label name")
SURE = 5.1
FLOORS = (0.5, 0.2, 1, 0.03, 0.03, 0.1, 0.03, 0.03)  # In the order of `sums`.


def label_of(name):
    return name.rpartition(" > ")[2]


def parts_of(page, column):
    parts = Counter()
    for name, values in page.items():
        parts[Part(False, name)] += values[column]
        parts[Part(True, label_of(name))] += values[column]
    return parts


class Group:
    """Shares and means over its pages, by part."""

    def __init__(self, pages, site):
        self.pages, self.share, self.salience, self.earliness = pages, Counter(), Counter(), Counter()
        for page in pages:
            rank, weights = 0, parts_of(page, 1)
            for part, salience in parts_of(page, 0).items():
                size = min(weights[part] / 8, 1)
                self.share[part] += 1 / len(pages)
                self.salience[part] += salience / len(pages)
                self.earliness[part] += size * 5 / (5 + rank) / len(pages)
                rank += site.varies(part) * size * (not part.is_label and " > " in part.name)

    def usual(self, part):
        return max(0, (3 * self.share[part] - 1) / 2)

    def seen(self, part):
        return min(1, 10 * self.share[part])

    def own_share(self, other):
        usual = {p: self.usual(p) * self.salience[p] * (12 if p.is_label else 1) for p in self.share}
        return sum(value * (1 - other.seen(part)) for part, value in usual.items()) / sum(usual.values())

    def sums(self, other, site):
        own = {part: self.usual(part) * (1 - other.seen(part)) for part in self.share}
        varies = {part: max(own[part], site.varies(part)) for part in own}
        labels = [part for part in own if part.is_label and "[" not in part.name]
        tokens = [part for part in own if not part.is_label and " > " in part.name]
        declared = [part for part in own if part.is_label and "[" in part.name]
        classes = [part for part in labels if is_classed(part)]

        def total(parts, *factors):
            return sum(math.prod(factor[part] for factor in factors) for part in parts)

        commoner = {p: max(0, self.share[p] - other.share[p]) ** 2 / self.share[p] for p in labels}
        return {
            "own classes": total(classes, own, self.share),
            "earliness of own classes": total(classes, own, self.earliness),
            "own declarations": total(declared, own, self.share),
            "salience of own plain elements": (
                total([part for part in tokens if not is_classed(part)], own, self.salience)
            ),
            "salience that is commoner here": total(labels, commoner, self.salience),
            "usual salience": sum(self.usual(part) * self.salience[part] for part in labels),
            "own share of varying classes": (
                total(classes, own, self.share) / (total(classes, varies, self.share) + 2)
            ),
            "own share of varying earliness": (
                total(tokens, own, self.earliness) / (total(tokens, varies, self.earliness) + 0.5)
            ),
        }, (total(labels, own, self.share), total(tokens, own, self.share))

    def misfit(self, page):
        known = sum(self.seen(Part(False, name)) + self.seen(Part(True, label_of(name))) for name in page)
        tokens = {p.name: self.usual(p) * self.salience[p] for p in self.share if not p.is_label}
        lacking = sum(value for name, value in tokens.items() if name not in page)
        return 1 - known / (2 * len(page)) + lacking / sum(tokens.values())


def is_classed(part):
    return bool({".", "#"} & set(label_of(part.name)))


class Site:
    def __init__(self, pages):
        self.size, self.holders = len(pages), Counter(part for page in pages for part in parts_of(page, 0))

    def varies(self, part):
        return min(1, 10 * (1 - self.holders[part] / self.size))


def distance(a, b):
    shares = a.own_share(b), b.own_share(a)
    return math.sqrt(max(0, math.prod(shares)) + max(shares) ** 2 / 100)


def features(a, b, site):
    (mine, my_counts), (theirs, their_counts) = a.sums(b, site), b.sums(a, site)
    unlike = abs(my_counts[0] - 1) + abs(their_counts[0] - 1) + abs(my_counts[1] - their_counts[1]) / 2
    renamed, found = math.exp(-(unlike**2)), {}
    for name, floor in zip(mine, FLOORS, strict=True):
        left = 1 if name in ("usual salience", "own declarations") else 1 - renamed
        logs = sorted(math.log(left * side[name] + floor) for side in (mine, theirs))
        found[f"{name}, smaller"], found[f"{name}, larger"] = logs
    smaller, larger = sorted(min(len(group.pages), 40) for group in (a, b))
    rest, exclusive = site.size - len(a.pages) - len(b.pages), 0
    for part in a.share:
        if not part.is_label and " > " in part.name and is_classed(part) and site.varies(part):
            elsewhere = site.holders[part] - sum(group.share[part] * len(group.pages) for group in (a, b))
            exclusive += min(a.share[part], b.share[part]) ** 2 * max(0, 1 - elsewhere / (rest / 10 + 1))
    return found | {
        "fewness of the larger group": larger**-0.5,
        "fewness of the smaller group": smaller**-0.5,
        "tokens that only these two have": math.log1p(exclusive * min(1, rest / 12) * min(1, smaller / 6)),
        "one element renamed": renamed,
        "distance": math.log(distance(a, b) + 0.002),
        "across families": 0,
    }


def types_of(pages, model):
    """A number for each page, no two of which are equal. `model` maps features to weights."""
    if len(pages) < 4:
        return [0] * len(pages)
    site = Site(pages)
    groups, odds = [Group([page], site) for page in pages], {}
    while True:
        for a, b in combinations(groups, 2):
            if (a, b) not in odds:
                weighed = sum(model[name] * value for name, value in features(a, b, site).items())
                odds[a, b] = odds[b, a] = model["bias"] + weighed
        sure = [pair for pair in combinations(groups, 2) if odds[pair] >= SURE]
        if not sure:
            break
        a, b = min(sure, key=lambda pair: distance(*pair))
        groups = [*(each for each in groups if each not in (a, b)), Group(a.pages + b.pages, site)]

    def mean_odds(pair):
        sizes = {(a, b): len(a.pages) * len(b.pages) for a in pair[0] for b in pair[1]}
        return sum(odds[each] * size for each, size in sizes.items()) / sum(sizes.values())

    types = [(group,) for group in groups]
    while len(types) > 1 and mean_odds(best := max(combinations(types, 2), key=mean_odds)) > 0:
        types = [*(each for each in types if each not in best), best[0] + best[1]]
    whole = [Group([page for group in each for page in group.pages], site) for each in types]
    return [min(range(len(whole)), key=lambda at: whole[at].misfit(page)) for page in pages]
