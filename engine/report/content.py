"""What the report shows, as plain data within a budget of bytes."""

import json
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from pagekin.engine.pages.batch import OK
from pagekin.engine.report.outline import clipped, outline
from pagekin.engine.templates.describe import LISTED, Description
from pagekin.engine.templates.grouping import Grouping
from pagekin.engine.templates.spread import fill_up

CARD_BYTES = 2_500_000  # Full cards, from the largest template down.
LINE_BYTES = 1_500_000  # Then a line for each.
MAPPED = 40  # Templates in the heat map.
EXAMPLES = 3
STRAYS = 100  # Pages listed as unclustered, and as unusable.
NAME_LENGTH, URL_LENGTH = 120, 500


def content(description: Description) -> dict[str, Any]:
    grouping = description.grouping
    sizes, options = grouping.sizes, grouping.options
    examples = fill_up(grouping.representative_rows, grouping.labels, grouping.rows, EXAMPLES)
    starts = np.searchsorted(grouping.labels[examples], np.arange(len(sizes) + 1))

    def card(cluster: int) -> dict[str, Any]:
        return _card(description, cluster, examples[starts[cluster] : starts[cluster + 1]].tolist())

    cards = _within(CARD_BYTES, range(len(sizes)), card)
    lines = _within(LINE_BYTES, range(len(cards), len(sizes)), lambda cluster: _line(description, cluster))
    statuses = grouping.corpus.rows.statuses
    strays = np.flatnonzero(grouping.labels < 0).tolist()
    unusable = [row for row in strays if statuses[row] != OK]
    cut = f"{options.clusters:,} clusters" if options.clusters else f"threshold {options.cut:g}"
    return {
        "settings": [f"measure {options.measure}", cut, options.algorithm]
        + ([f"grouped by {options.group_by}"] if options.group_by else []),
        "pages": len(grouping.corpus),
        "templates": len(sizes),
        "unclustered": grouping.unclustered,
        "unusable": grouping.unusable,
        "sizeCounts": np.column_stack(np.unique(sizes, return_counts=True)).tolist(),
        "cards": cards,
        "lines": lines,
        "map": _heat_map(grouping, min(MAPPED, len(cards))),
        "unclusteredPages": [
            _page(grouping, row) for row in [r for r in strays if statuses[r] == OK][:STRAYS]
        ],
        "unusablePages": [[*_page(grouping, row), _name(statuses[row])] for row in unusable[:STRAYS]],
        "reasons": _names(Counter(statuses[row] for row in unusable).most_common(STRAYS)),
    }


def to_json(value: object) -> str:
    """With no `<`, nothing in it can end the script element that holds it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", "\\u003c").encode(errors="backslashreplace").decode()


def _within(budget: int, clusters: range, make: Callable[[int], Any]) -> list[Any]:
    made = []
    for cluster in clusters:
        entry = make(cluster)
        budget -= len(to_json(entry).encode())
        if budget < 0:
            break
        made.append(entry)
    return made


def _card(description: Description, cluster: int, examples: list[int]) -> dict[str, Any]:
    grouping = description.grouping
    hosts, patterns = description.addresses(cluster)
    return {
        "size": int(grouping.sizes[cluster]),
        "cohesion": round(float(description.cohesion[cluster]), 3),
        "group": _name(description.groups[cluster]) if description.groups else None,
        "hosts": _names(hosts[:LISTED]),
        "hostCount": len(hosts),
        "patterns": _names(patterns[:LISTED]),
        "morePatterns": [len(patterns[LISTED:]), sum(count for _, count in patterns[LISTED:])],
        "classes": list(map(_name, description.traits("classes", cluster))),
        "tags": list(map(_name, description.traits("tags", cluster))),
        "nearest": [[other, round(score, 3)] for other, score in description.nearest(cluster)],
        "examples": [_page(grouping, row) for row in examples],
        "outline": outline(description.layout.names(examples[0])),
    }


def _line(description: Description, cluster: int) -> list[Any]:
    grouping = description.grouping
    hosts, patterns = description.addresses(cluster)
    host = hosts[0][0] if hosts else ""
    title = patterns[0][0] if patterns else grouping.corpus.rows.ids[grouping.representative_rows[cluster]]
    cohesion = round(float(description.cohesion[cluster]), 2)
    return [int(grouping.sizes[cluster]), cohesion, _name(host), _name(title)]


def _heat_map(grouping: Grouping, count: int) -> dict[str, Any]:
    """The scores between the largest templates' representatives, and an order that puts like beside like."""
    scores, order = np.eye(count), list(range(count))
    if count > 1:
        from scipy.cluster.hierarchy import leaves_list, linkage

        left, right = np.triu_indices(count, 1)
        pairs = grouping.distinct.scorer.pairs(
            grouping.representatives[left], grouping.representatives[right]
        )
        scores[left, right] = scores[right, left] = pairs
        order = leaves_list(linkage(np.maximum(1 - pairs, 0), "average", optimal_ordering=True)).tolist()
    return {"order": order, "scores": scores.round(3).tolist()}


def _page(grouping: Grouping, row: int) -> list[Any]:
    """Its id, its URL, and whether the URL is whole."""
    url = grouping.corpus.rows.urls[row] or ""
    return [_name(grouping.corpus.rows.ids[row]), clipped(url, URL_LENGTH), len(url) <= URL_LENGTH]


def _name(text: object) -> str:
    return clipped(str(text), NAME_LENGTH)


def _names(counted: list[tuple[str, int]]) -> list[tuple[str, int]]:
    return [(_name(name), count) for name, count in counted]
