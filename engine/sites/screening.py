"""Pechnikov's screening: does a candidate fall among the target sites, or apart from them?"""

import difflib
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from pagekin.engine.clustering.merges import Merges
from pagekin.engine.pages.addresses import parse_address
from pagekin.engine.pages.batch import OK
from pagekin.engine.pages.hosts import site_name
from pagekin.engine.readers.lists.reading import URLS, read_list
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.sites.distances import SiteDistances, listed
from pagekin.engine.sites.hierarchy import build_tree
from pagekin.kernels.arrays import Floats, Int64s

COLUMNS = (
    *("site", "verdict", "to_targets", "to_unlike"),
    *("nearest_target", "to_nearest_target", "nearest_unlike", "to_nearest_unlike", "clusters", "status"),
)


def find_sites(given: Any, role: str, distances: SiteDistances) -> list[int]:
    """Sites by name, by any URL of theirs, or from a file that lists them."""
    places = {name: i for i, name in enumerate(distances.names)}
    found: dict[int, None] = {}
    for typed in _typed_names(given, places):
        spellings = _spellings(typed)
        if name := next((name for name in spellings if name in places), None):
            found[places[name]] = None
        elif name := next((name for name in spellings if name in distances.unusable), None):
            raise PagekinError(f"the {role} site {name} cannot be used: {distances.unusable[name]}")
        else:
            close = difflib.get_close_matches(typed, distances.names, n=1)
            hint = f"did you mean {close[0]}?" if close else f"the sites are {listed(distances.names)}"
            raise UsageError(f"the {role} site {typed} is not in the input; {hint}")
    if not found:
        raise UsageError(f"screening needs at least one {role} site")
    return list(found)


def _typed_names(given: Any, known: dict[str, int]) -> list[str]:
    names: list[str] = []
    for entry in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if (text := str(entry)) in known:
            names.append(text)
        elif isinstance(entry, os.PathLike) or os.path.isfile(text):
            names += read_list(text, [URLS])["url"]
        else:
            names += text.split(",")
    return [name.strip() for name in names if name.strip()]


def _spellings(typed: str) -> list[str]:
    if (address := parse_address(typed)) is None:
        return [typed]
    bare = site_name(address.host)
    ports = [f":{address.port}", ""] if address.port else [""]
    return [typed, *(host + port for port in ports for host in (address.host, bare, f"www.{bare}"))]


def screen_sites(
    distances: SiteDistances, targets: list[int], unlike: list[int], linkage: str
) -> tuple[int, list[tuple[Any, ...]]]:
    """K, and a row for each other site. Candidates are never compared with each other."""
    names, split = distances.names, len(targets)
    if both := [names[site] for site in targets if site in unlike]:
        raise UsageError(f"a site cannot be both a target and unlike: {listed(both)}")
    known = np.array(targets + unlike)
    among = distances.among(known)
    clusters = separating_clusters(among, split, linkage, [names[site] for site in known])

    candidates = np.setdiff1d(np.arange(len(names)), known)
    rows: list[tuple[Any, ...]] = []
    matrix = np.pad(among, (0, 1))
    for candidate, apart in zip(candidates, distances.between(candidates, known), strict=True):
        matrix[-1, :-1] = matrix[:-1, -1] = apart
        similar, cut = judge_last(matrix, split, clusters, linkage)
        target, other = int(apart[:split].argmin()), split + int(apart[split:].argmin())
        rows.append(
            (
                *(names[candidate], "similar" if similar else "dissimilar"),
                *(apart[:split].mean(), apart[split:].mean()),
                *(names[known[target]], apart[target], names[known[other]], apart[other], cut, OK),
            )
        )
    rows += [(name, *[None] * (len(COLUMNS) - 2), why) for name, why in distances.unusable.items()]
    return clusters, sorted(rows, key=lambda row: row[0])


def separating_clusters(matrix: Floats, targets: int, linkage: str, names: list[str]) -> int:
    """The least K from 2 up at which the first `targets` sites are one cluster, with no other site."""
    whole = [
        cut
        for cut in Merges.of(build_tree(matrix, linkage)).every_cut()
        if np.all(cut[1][:targets] == cut[1][0])
    ]
    if apart := [count for count, nodes in whole if not _mixes(nodes, targets, len(nodes))]:
        return min(apart)
    _, nodes = whole[0]  # Where the targets first come together.
    in_the_way = []
    for site in np.flatnonzero(nodes == nodes[0])[targets:]:
        nearest = matrix[site, :targets].argmin()
        in_the_way.append(f"{names[site]} ({matrix[site, nearest]:.3f} from {names[nearest]})")
    farthest = (matrix[:targets, :targets].sum(axis=1) - matrix.diagonal()[:targets]).argmax()
    raise PagekinError(
        f"no cut makes the targets one cluster without unlike sites. In the way: {', '.join(in_the_way)}. "
        f"The target farthest from the others is {names[farthest]}. Leave some of these out"
    )


def judge_last(matrix: Floats, targets: int, clusters: int, linkage: str) -> tuple[bool, int]:
    """Whether the last site is with targets at the first unmixed cut from `clusters` up, and that cut."""
    finer = [cut for cut in Merges.of(build_tree(matrix, linkage)).every_cut() if cut[0] >= clusters]
    count, nodes = next(cut for cut in reversed(finer) if not _mixes(cut[1], targets, len(matrix) - 1))
    return bool(nodes[-1] in nodes[:targets]), count


def _mixes(nodes: Int64s, targets: int, known: int) -> bool:
    return not set(nodes[:targets].tolist()).isdisjoint(nodes[targets:known].tolist())
