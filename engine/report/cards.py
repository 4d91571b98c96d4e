"""What the report says of each template: a heading, and for the largest a whole card."""

from typing import Any

from pagekin.engine.pages.hosts import site_of
from pagekin.engine.report.outline import outline
from pagekin.engine.report.pages import page_entry
from pagekin.engine.report.subject import Subject
from pagekin.engine.report.text import clipped
from pagekin.engine.templates.notes import spaced

EXAMPLES = 3
ADDRESSES = 500  # Hosts, and URL patterns.
PARTS = 1500
TRAIT_LENGTH = 200
SEVERAL_HOSTS = "Across several hosts"


def heading(subject: Subject, cluster: int) -> list[Any]:
    description, grouping = subject.description, subject.grouping
    host, pattern, is_spread = description.address(cluster)
    label = pattern or grouping.corpus.rows.ids[grouping.representative_rows[cluster]]
    group = description.groups[cluster] if description.groups else None
    group = SEVERAL_HOSTS if group is None and is_spread else group
    words = "" if group is None else str(group), subject.notes[cluster], subject.name(subject.ids[cluster])
    cohesion = round(float(description.cohesion[cluster]), 3)
    return heading_entry(host, label, description.families[cluster], cohesion, *words)


def heading_entry(
    host: str, label: str, family: int, cohesion: float | None, group: str, note: str, name: str
) -> list[Any]:
    """Templates stand under their group, or else their site. Most entries can leave off the last three."""
    site = group or site_of(f"//{host}") or ""
    words = [site * (site != host), note, name]
    while words and not words[-1]:
        words.pop()
    return [clipped(host), clipped(label), family, cohesion, *map(clipped, words)]


class Cards:
    """Parts go by number, as a site's templates share most. A card lists those that it names first."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._numbers: dict[str, int] = {}
        self._new: list[str] = []

    def card(self, cluster: int) -> dict[str, Any]:
        subject, description, grouping = self._subject, self._subject.description, self._subject.grouping
        hosts, patterns = description.addresses(cluster)
        first, members = int(grouping.representative_rows[cluster]), grouping.rows.of_cluster(cluster)
        examples = [first, *spaced(members[members != first], EXAMPLES - 1)]
        shares, frame = description.parts(cluster), description.frame(cluster)
        parts = sorted(shares, key=lambda part: shares[part] < 0.5)[:PARTS]
        has_salience = "salience" in grouping.corpus.features
        saliences = grouping.corpus.ragged("salience").row(first).tolist() if has_salience else []
        regex, precision, recall = description.url_regexes.of(cluster)
        self._new = []
        return {
            "titles": description.titles(cluster),
            "hosts": self._hosts(cluster, hosts[:ADDRESSES]),
            "hostCount": len(hosts),
            "patterns": [(clipped(pattern), pages) for pattern, pages in patterns[:ADDRESSES]],
            "patternCount": len(patterns),
            "regex": regex and [clipped(regex), round(precision, 3), round(recall, 3)],
            "classes": [clipped(name, TRAIT_LENGTH) for name in description.traits("classes", cluster)],
            "tags": [clipped(name, TRAIT_LENGTH) for name in description.traits("tags", cluster)],
            "nearest": [
                [subject.ids[other], round(score, 3)] for other, score in description.nearest(cluster)
            ],
            "examples": [page_entry(grouping.corpus, row) for row in examples],
            "outline": outline(description.tokens_of(first), saliences, frame or (), self._number),
            "hasFrame": frame is not None,
            "usual": [self._number(part) for part in parts if shares[part] >= 0.5],
            "rare": [self._number(part) for part in parts if shares[part] < 0.5],
            "newParts": self._new,
        }

    def _hosts(self, cluster: int, hosts: list[tuple[str, int]]) -> list[list[Any]]:
        """Where there are several, each has its own pattern, which heads the card in a search for it."""
        entries: list[list[Any]] = [[clipped(host), pages] for host, pages in hosts]
        if len(hosts) > 1:
            patterns = self._subject.description.pattern_on_each(cluster, [host for host, _ in hosts])
            entries = [[*entry, clipped(pattern)] for entry, pattern in zip(entries, patterns, strict=True)]
        return entries

    def _number(self, part: str) -> int:
        if part not in self._numbers:
            self._numbers[part] = len(self._numbers)
            self._new.append(part)
        return self._numbers[part]
