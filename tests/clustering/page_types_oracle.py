"""One family's page types by docs/page-types.md, with dictionaries and no sampling."""

import math
from collections import Counter, namedtuple
from itertools import combinations

from tests.encoding.scanner import layout_oracle
from tests.encoding.scanner.batches import scan

Part = namedtuple("Part", "kind name")
Page = namedtuple("Page", "values salience")
MARKS = ("places", "linked places", "body classes", "stated types", "captions")
WORTHS_AND_FLOORS = {
    "classed tokens": (0.3, 0.2),
    "plain tokens": (0.5, 0.2),
    "declarations": (1.2, 0.125),
    "classes": (1, 0.2),
    "fixed texts": (0, 0.3),
    "places": (4, 0.03),
    "linked places": (4, 0.03),
    "body classes": (0.5, 0.25),
    "stated types": (2, 0.03),
    "captions": (0, 0.3),
}


def label_of(name):
    return name.rpartition(" > ")[2]


def described(markups):
    """The marks are the scanner's, which has tests of its own."""
    found = scan(markups, ["marks"])["marks"]
    marks = [[divmod(mark, 4096) for mark in found.row(number).tolist()] for number in range(len(markups))]
    alike, pages = Counter(mark for own in marks for mark in own), []
    for markup, own in zip(markups, marks, strict=True):
        weights, values, texts = layout_oracle.layout(markup), Counter(), {}
        for name, weight in weights.items():
            is_classed = " > " in name and {".", "#"} & set(label_of(name))
            kind = "classed tokens" if is_classed else "plain tokens" if " > " in name else "declarations"
            values[Part(kind, name)] += weight / 8
            if is_classed:
                values[Part("classes", label_of(name))] += weight / 8
        for key, amount in own:
            if "places" not in MARKS[key % 8]:
                values[Part(MARKS[key % 8], key)] = amount / 4095
                continue
            is_frame = amount < 4095 and alike[key, amount] > max(1, 0.3 * len(markups))
            texts[Part(MARKS[key % 8], key)] = 0 if is_frame else amount
            if alike[key, amount] > 1 and amount < 100:
                values[Part("fixed texts", (key, amount))] = 1
        values = {**values, **{part: size / (sum(texts.values()) + 20) for part, size in texts.items()}}
        salience = dict(zip(weights, layout_oracle.salience(markup), strict=True))
        pages.append(Page({part: min(value, 2) for part, value in values.items()}, salience))
    return pages


def usual(share):
    return max(0, (3 * share - 1) / 2)


def seen(share):
    return min(1, 10 * share)


class Group:
    """Shares and means over its pages, by part. The parts of the frame count as one of each kind."""

    def __init__(self, pages, site):
        self.pages, self.share, self.value = pages, Counter(), Counter()
        for page in pages:
            names = {
                part: part if site.holders[part] < site.size else Part(part.kind, None)
                for part in page.values
            }
            self.share.update(dict.fromkeys(names.values(), 1 / len(pages)))
            for part, name in names.items():
                self.value[name] += page.values[part] / len(pages)


class Site:
    def __init__(self, pages):
        self.pages, self.size = pages, len(pages)
        self.holders = Counter(part for page in pages for part in page.values)

    def distance(self, a, b):
        def mean(part):
            return sum(page.values.get(part, 0) for page in self.pages) / self.holders[part]

        mine, theirs = ({p for p in page.values if 1 < self.holders[p] < self.size} for page in (a, b))
        only, each = (
            sum(WORTHS_AND_FLOORS[part.kind][0] * mean(part) for part in parts)
            for parts in (mine ^ theirs, [*mine, *theirs])
        )
        return only / (each + 1)

    def sums(self, a, b, kind, groups):
        found, voices = Counter(), [min(len(group.pages), 40) for group in groups]
        for part, share in a.share.items():
            if part.kind != kind:
                continue
            found.update(all=a.value[part], common=min(a.value[part], b.value[part]))
            if kind == "captions" and self.holders[part] == 1:
                continue
            value, unseen = usual(share) * a.value[part], 1 - seen(b.share[part])
            held = sum(voice * group.share[part] for voice, group in zip(voices, groups, strict=True)) / sum(
                voices
            )
            found.update(own=value * unseen, usual=value, count=usual(share) * unseen * share)
            found.update(rare=value * max(0, 1 - held) * usual(b.share[part]))
        return found

    def features(self, a, b, groups):
        mine, theirs = (
            {k: self.sums(x, y, k, groups) for k in WORTHS_AND_FLOORS} for x, y in ((a, b), (b, a))
        )
        tokens = sum(mine[kind]["count"] - theirs[kind]["count"] for kind in mine if "tokens" in kind)
        unlike = abs(mine["classes"]["count"] - 1) + abs(theirs["classes"]["count"] - 1) + abs(tokens) / 2
        unlike += 2 * abs(mine["linked places"]["all"] - theirs["linked places"]["all"])
        smaller, larger = sorted(min(len(group.pages), 16) for group in (a, b))
        found = {
            "fewness of the larger group": larger**-0.5,
            "fewness of the smaller group": smaller**-0.5,
            "one element renamed": math.exp(-(unlike**2)),
            "across families": 0,
        }
        for kind, (_, floor) in WORTHS_AND_FLOORS.items():
            left = 1 if kind in ("declarations", *MARKS[2:]) else 1 - found["one element renamed"]
            x, y, shares = mine[kind], theirs[kind], []
            for side in (x, y):
                own = left * side["own"]
                shared = 100 * floor * (side["usual"] - own) / (side["usual"] - own + 100 * floor)
                shares.append(math.log(own / (own + shared + 4 * floor) + 0.02))
            found[f"own share of {kind}, smaller"], found[f"own share of {kind}, larger"] = sorted(shares)
            each = x["all"] + y["all"]
            found[f"difference in {kind}"] = math.log(
                left * (each - 2 * x["common"]) / (each + 4 * floor) + 0.02
            )
            found[f"rare {kind} of both"] = math.log(min(x["rare"], y["rare"]) + floor)
            if kind in ("declarations", "linked places"):
                found[f"lack of {kind}"] = floor / (each + floor)
        return found


def linked(sizes, scores, least_for):
    """Average linkage of numbered things, while the best score is over `least_for(how many are left)`."""

    def mean_score(pair):
        weights = {(min(a, b), max(a, b)): sizes[a] * sizes[b] for a in pair[0] for b in pair[1]}
        return sum(scores[each] * weight for each, weight in weights.items()) / sum(weights.values())

    sets = [(number,) for number in range(len(sizes))]
    while len(sets) > 1 and mean_score(best := max(combinations(sets, 2), key=mean_score)) > least_for(
        len(sets)
    ):
        sets = [*(each for each in sets if each not in best), best[0] + best[1]]
    return sets


def misfit(page, others):
    tokens = Counter(name for other in others for name in other.salience)
    labels = Counter(label for other in others for label in set(map(label_of, other.salience)))
    known = sum(
        seen(tokens[name] / len(others)) + seen(labels[label_of(name)] / len(others))
        for name in page.salience
    )
    expected = {
        name: usual(count / len(others)) * sum(other.salience.get(name, 0) for other in others)
        for name, count in tokens.items()
    }
    lacking = sum(value for name, value in expected.items() if name not in page.salience)
    return 1 - known / (2 * len(page.salience)) + lacking / sum(expected.values())


def types_of(pages, model):
    """A number for each of up to 24 pages, no two of which are equal. `model` maps features to weights."""
    if len(pages) < 4:
        return [0] * len(pages)
    site = Site(pages)
    nearness = {(a, b): -site.distance(pages[a], pages[b]) for a, b in combinations(range(len(pages)), 2)}
    variants = [
        Group([pages[at] for at in some], site)
        for some in linked(
            [1] * len(pages), nearness, lambda left: -0.6 if left > 0.7 * len(pages) else -0.02
        )
    ]
    odds = {}
    for a, b in combinations(range(len(variants)), 2):
        found = site.features(variants[a], variants[b], variants)
        odds[a, b] = max(-6, min(6, model["bias"] + sum(model[name] * found[name] for name in found)))
    sizes = [len(each.pages) for each in variants]
    types = [
        [page for at in some for page in variants[at].pages] for some in linked(sizes, odds, lambda _: 0)
    ]
    return [min(range(len(types)), key=lambda at: misfit(page, types[at])) for page in pages]
