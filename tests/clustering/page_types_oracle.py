"""Page types by the definition in docs/page-types.md, with dictionaries and no sampling."""

import math
from collections import Counter
from itertools import combinations


def parts_of(page):
    """`page` maps each token's name to its salience."""
    parts = Counter()
    for name, salience in page.items():
        parts["token", name] += salience
        parts["label", name.rpartition(" > ")[2]] += 12 * salience
    return parts


def profile(pages):
    """How far the group has seen each part, and each one's usual salience."""
    holders, total = Counter(), Counter()
    for page in pages:
        holders.update(parts_of(page).keys())
        total.update(parts_of(page))
    seen = {part: min(1, 10 * count / len(pages)) for part, count in holders.items()}
    usual = {
        part: total[part] / len(pages) * max(0, 3 * count / len(pages) - 1) for part, count in holders.items()
    }
    return seen, usual


def own_share(mine, theirs):
    return sum(value * (1 - theirs[0].get(part, 0)) for part, value in mine[1].items()) / sum(
        mine[1].values()
    )


def types_of(pages):
    """A number for each page of one family, no two of which are equal."""
    groups = [[page] for page in pages]
    while True:
        profiles, allowed = [profile(group) for group in groups], []
        for a, b in combinations(range(len(groups)), 2):
            shares = own_share(profiles[a], profiles[b]), own_share(profiles[b], profiles[a])
            evidence = math.sqrt(math.prod(shares) + max(shares) ** 2 / 100)
            if len(pages) < 4 or evidence < 0.015 * (1 + (4 / min(len(groups[a]), len(groups[b]))) ** 2):
                allowed.append((evidence, a, b))
        if not allowed:
            return [min(range(len(groups)), key=lambda g: misfit(page, *profiles[g])) for page in pages]
        _, a, b = min(allowed)
        groups[a] += groups.pop(b)


def misfit(page, seen, usual):
    known = sum(
        seen.get(("token", name), 0) + seen.get(("label", name.rpartition(" > ")[2]), 0) for name in page
    )
    tokens = {name: value for (kind, name), value in usual.items() if kind == "token"}
    lacking = sum(value for name, value in tokens.items() if name not in page)
    return 1 - known / (2 * len(page)) + lacking / sum(tokens.values())
