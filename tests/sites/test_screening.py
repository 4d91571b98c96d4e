import itertools
import random

import numpy as np
import pandas as pd
import pytest

from pagekin import sites
from pagekin.engine.settings.errors import PagekinError, UsageError
from tests.sites.made_sites import crawl, on_a_line

LINKAGES = {"single": min, "complete": max, "average": np.mean}


def slow_clusters(apart, names, count, linkage):
    groups = [{name} for name in names]
    while len(groups) > count:
        pairs = itertools.combinations(groups, 2)
        a, b = min(pairs, key=lambda p: LINKAGES[linkage]([apart[x][y] for x in p[0] for y in p[1]]))
        groups = [group for group in groups if group not in (a, b)] + [a | b]
    return groups


def slow_screen(apart, targets, unlike, candidates, linkage):
    known = targets | unlike
    counts = range(2, len(known) + 1)
    least = next((k for k in counts if targets in slow_clusters(apart, known, k, linkage)), None)
    verdicts = []
    for candidate in candidates if least else ():
        for count in itertools.count(least):
            groups = slow_clusters(apart, known | {candidate}, count, linkage)
            if not any(group & targets and group & unlike for group in groups):
                break
        similar = any(candidate in group and group & targets for group in groups)
        verdicts.append(("similar" if similar else "dissimilar", count))
    return least, verdicts


def random_matrix(seed):
    chance = random.Random(seed)
    points = {f"s{i}": complex(chance.random() + 0.5 * (i < 3), chance.random()) / 2 for i in range(10)}
    return on_a_line(**points)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_screening_equals_a_slow_version(linkage):
    outcomes = set()
    for seed in range(40):
        matrix = random_matrix(seed)
        names = list(matrix.index)
        given = {"target": names[: 1 + seed % 3], "unlike": names[3:6]}
        candidates = [name for name in names if name not in given["target"] + given["unlike"]]
        least, verdicts = slow_screen(matrix.to_dict(), *map(set, given.values()), candidates, linkage)
        if least is None:
            outcomes.add("no cut")
            with pytest.raises(PagekinError, match="In the way"):
                sites.screen(matrix, **given, linkage=linkage)
            continue
        table = sites.screen(matrix, **given, linkage=linkage)
        assert table.attrs["clusters"] == least
        assert list(zip(table["verdict"], table["clusters"], strict=True)) == verdicts
        outcomes |= {"further" if count > least else verdict for verdict, count in verdicts}
    assert outcomes == {"no cut", "further", "similar", "dissimilar"}


@pytest.mark.parametrize("linkage", LINKAGES)
def test_clusters_equal_a_slow_version(linkage):
    for count in range(1, 11):
        matrix = random_matrix(count)
        table = sites.cluster(matrix, clusters=count, linkage=linkage)
        expected = slow_clusters(matrix.to_dict(), matrix.index, count, linkage)
        expected.sort(key=lambda group: (-len(group), min(group)))
        assert [set(group) for _, group in table.groupby("cluster")["site"]] == expected


def test_tied_distances_still_give_the_clusters_asked_for():
    tied = pd.DataFrame(1 - np.eye(5), index=list("abcde"), columns=list("abcde"))
    assert [sites.cluster(tied, clusters=k)["cluster"].nunique() for k in range(1, 6)] == [1, 2, 3, 4, 5]


def test_a_score_at_the_threshold_merges():
    matrix = on_a_line(a=0, b=0.1, c=0.9)
    assert list(sites.cluster(matrix, threshold=0.9)["cluster"]) == [0, 0, 1]
    assert list(sites.cluster(matrix, threshold=0.91)["cluster"]) == [0, 1, 2]


def test_a_verdict_comes_with_its_distances():
    (row,) = sites.screen(on_a_line(a=0, b=0.2, c=0.15, x=0.8, y=0.9), target="a,b", unlike=["x", "y"]).values
    assert list(row) == pytest.approx(["c", "similar", 0.1, 0.7, "b", 0.05, "x", 0.65, 2, "ok"])


def test_the_sites_in_the_way_are_named():
    matrix = on_a_line(a=0, b=0.05, c=0.4, x=0.42, y=1)
    with pytest.raises(PagekinError, match=r"In the way: x \(0.020 from c\)\. .* is c\."):
        sites.screen(matrix, target=["a", "b", "c"], unlike=["x", "y"])


def test_sites_are_named_as_people_type_them(tmp_path):
    (tmp_path / "unlike.txt").write_text("b1.test\nb2.test\n")
    pages = [*crawl(), {"url": "http://dead.test/", "html": ""}]
    table = sites.screen(
        pages, target=["https://www.A1.test/about", "a2.test"], unlike=tmp_path / "unlike.txt"
    )
    assert table.set_index("site")["verdict"].fillna("").to_dict() == {
        "a3.test": "similar",
        "b3.test": "dissimilar",
        "dead.test": "",
    }
    with pytest.raises(PagekinError, match=r"dead\.test cannot be used"):
        sites.screen(pages, target="dead.test", unlike="b1.test")


@pytest.mark.parametrize(
    ("target", "message"), [("alpah", "did you mean alpha"), ("beta", "both"), ([], "at least one target")]
)
def test_wrong_sites_are_refused(target, message):
    with pytest.raises(UsageError, match=message):
        sites.screen(on_a_line(alpha=0, beta=1), target=target, unlike="beta")
