"""What the report shows, as plain data within a budget of bytes."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from pagekin.engine.pages.batch import OK
from pagekin.engine.report.budget import Budget
from pagekin.engine.report.cards import Cards, heading
from pagekin.engine.report.changes import change_entries
from pagekin.engine.report.lookup import fingerprints
from pagekin.engine.report.pages import page_entry, unclustered_entries
from pagekin.engine.report.reasons import why_skipped, why_unusable
from pagekin.engine.report.subject import Subject
from pagekin.engine.report.text import LONGEST
from pagekin.engine.templates.grouping import Grouping

TOTAL_BYTES = 14_500_000
LEAST_BYTES = 3_000_000  # For all but the fingerprints, which grow with the crawl.
CARD_BYTES, MEMBER_BYTES = 6_000_000, 4_000_000
DOUBTS = 10_000  # Templates that are marked as in doubt.
MAPPED = 24  # Templates in the heat map.


def content(subject: Subject) -> dict[str, Any]:
    """Each list takes its share of the bytes that are left, so a small crawl has them all whole."""
    grouping, corpus = subject.grouping, subject.grouping.corpus
    clusters, rows, group_by = range(len(grouping.sizes)), corpus.rows, grouping.options.group_by
    strays: dict[str, list[int]] = defaultdict(list)
    for row in np.flatnonzero(grouping.labels < 0).tolist():
        strays[rows.statuses[row]].append(row)
    members = [grouping.rows.of_cluster(cluster).tolist() for cluster in clusters]
    budget, confidence = Budget(TOTAL_BYTES), grouping.confidence.tolist()
    data: dict[str, Any] = budget.spend(
        {
            "settings": subject.method + (f", grouped by {group_by}" if group_by else ""),
            "longest": LONGEST,
            "pages": len(corpus),
            "unclustered": grouping.unclustered,
            "unusable": grouping.unusable,
            "ids": None if subject.ids == clusters else subject.ids,
            "sizes": grouping.sizes.tolist(),
            "doubts": [[cluster, confidence[cluster]] for cluster in grouping.doubtful[:DOUBTS]],
            "doubtCount": len(grouping.doubtful),
            "fingerprints": [fingerprints(rows, each) for each in members],
            "strayFingerprints": {status: fingerprints(rows, each) for status, each in strays.items()},
            "reasons": {
                status: [why_unusable(status), len(each)] for status, each in strays.items() if status != OK
            },
            "skipped": [[reason, why_skipped(reason), count] for reason, count in rows.skipped.most_common()],
        }
    )
    budget.left = max(budget.left, LEAST_BYTES)
    if subject.saved and subject.changes is not None:
        data["changes"] = budget.take(change_entries(subject.saved, subject.changes), 0.3)
        data["brokenRules"] = budget.take((rule._asdict() for rule in subject.broken_rules), 0.3)
        data["changeCounts"] = Counter(each.change for each in subject.changes)
    if subject.rules is not None:
        rules = defaultdict(list)
        for rule in subject.rules:
            rules[rule["cluster"]].append(rule)
        data["rules"] = budget.take((rules[each] for each in subject.ids), 0.3)
    unclustered = np.array(strays.pop(OK, []), np.int32)
    unusable = ([*page_entry(corpus, row), status] for status, each in strays.items() for row in each)
    data["unusablePages"] = budget.take(unusable, 0.25)
    data["unclusteredPages"] = budget.take(unclustered_entries(subject, unclustered), 0.7)
    data["headings"] = budget.take((heading(subject, cluster) for cluster in clusters), 0.6)
    data["cards"] = budget.take(map(Cards(subject).card, clusters[: len(data["headings"])]), most=CARD_BYTES)
    data["map"] = _heat_map(grouping, min(MAPPED, len(data["cards"])))
    pages = budget.take((page_entry(corpus, row) for each in members for row in each), most=MEMBER_BYTES)
    data["members"] = pages if len(pages) == grouping.sizes.sum() else None  # A part would mislead a search.
    return data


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
