"""Which URL to ask for next, from what the pages so far have shown."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pagekin.engine.fetch.variety.leads import Lead, Pattern, shuffled
from pagekin.engine.fetch.variety.parameters import Parameters

TRAP_RUN = 3  # So many pages with no new content show a trap.
# The pages in a row that must come from full templates before a pattern is given up: if it has led to several
# templates, if some of those are not full, and for the patterns of a family that have not been tried.
MIXED_RUN, UNFILLED_RUN, FAMILY_RUN = 4, 10, 8
MOST_MISSES = 5  # Of a pattern, and as many again for each page that it gave.


class Page(NamedTuple):
    is_barren: bool  # It has no new content.
    is_copy: bool


class Choice:
    """`labels` has the template of each of the `pages`."""

    def __init__(
        self, patterns: Sequence[Pattern], pages: Sequence[Page], labels: Sequence[int], per_template: int
    ) -> None:
        self._patterns, self._pages, self._labels = patterns, pages, labels
        # One page alone does not show a template.
        self._full = {label for label, size in Counter(labels).items() if size >= max(per_template, 2)}
        self._given: dict[Pattern, list[int]] = {}
        self._of_family: dict[str, list[int]] = defaultdict(list)
        for pattern in patterns:
            given = self._given[pattern] = sorted(
                {lead.page for lead in pattern.leads if lead.page is not None}
            )
            self._of_family[pattern.family] += given[:1]
        self.traps, self._trapped = self._find_traps()

    def next_lead(self, parameters: Parameters) -> Lead | None:
        ranked = []
        for place, pattern in enumerate(self._patterns):
            if pattern in self.traps or self._is_spent(pattern, parameters):
                continue
            if waiting := [lead for lead in pattern.leads if self._is_waiting(lead)]:
                ranked.append((self._rank(pattern, waiting), place, waiting))
        if not ranked:
            return None
        _, place, waiting = min(ranked)
        waiting = [
            lead for lead in waiting if "?" in lead.path and parameters.would_tell(lead.path)
        ] or waiting
        waiting = [lead for lead in waiting if lead.is_on_hub] or waiting
        # A pattern's odd pages tend to have the shortest URLs, or to be in every page's menu.
        turn = len(self._given[self._patterns[place]]) % 4
        return min(
            waiting,
            key=lambda lead: (len(lead.path) * (turn == 1), -lead.links * (turn == 3), shuffled(lead.path)),
        )

    def _rank(self, pattern: Pattern, waiting: list[Lead]) -> tuple[int, ...]:
        """Patterns take turns. Of those not yet seen, families do, and hubs' links come first."""
        return (
            len(self._given[pattern]) + sum(lead.was_missed for lead in pattern.leads),
            not any(lead.is_vouched for lead in waiting),
            len(self._of_family[pattern.family]),
            not any(lead.is_on_hub for lead in waiting),
            -len(pattern.leads),
        )

    def _is_waiting(self, lead: Lead) -> bool:
        return not lead.was_asked and not self._is_made_by(self._trapped, lead)

    def _is_spent(self, pattern: Pattern, parameters: Parameters) -> bool:
        """Whether it leads only to templates that have their pages, or to no page at all."""
        given = self._given[pattern]
        if sum(lead.was_missed for lead in pattern.leads) >= MOST_MISSES * (1 + len(given)):
            return True
        if not given:
            return self._ends_full(sorted(self._of_family[pattern.family]), FAMILY_RUN)
        if (
            len(given) <= TRAP_RUN
        ):  # A few more pages may settle what a parameter does, or that this is a trap.
            waiting = (lead.path for lead in pattern.leads if not lead.was_asked)
            if self._may_be_trap(pattern) or (
                self._pages[given[-1]].is_copy and any(map(parameters.would_tell, waiting))
            ):
                return False
        labels = {self._labels[page] for page in given}
        if len(labels) == 1:
            return labels <= self._full
        is_filled = all(label in self._full for label in labels if label >= 0)
        return self._ends_full(given, MIXED_RUN if is_filled else UNFILLED_RUN)

    def _ends_full(self, pages: list[int], run: int) -> bool:
        return len(pages) >= run and all(self._labels[page] in self._full for page in pages[-run:])

    def _may_be_trap(self, pattern: Pattern) -> bool:
        given = self._given[pattern]
        if any(lead.is_listed for lead in pattern.leads):
            return False
        if len(given) == 1:
            return all(lead.page is not None or lead.maker == given[0] for lead in pattern.leads)
        return self._pages[given[-1]].is_barren and not all(lead.is_vouched for lead in pattern.leads)

    def _find_traps(self) -> tuple[list[Pattern], set[int]]:
        """The patterns that are traps, and the templates whose barren pages are not to be followed."""
        labels, chains = self._labels, defaultdict[int, list[Pattern]](list)
        makers, runs = (
            {lead.doubted_maker for pattern in self._patterns for lead in pattern.leads} - {None},
            {},
        )
        for pattern, given in self._given.items():
            last = given[-TRAP_RUN:]
            is_barren = len(last) == TRAP_RUN and all(self._pages[page].is_barren for page in last)
            is_one_template = len({labels[page] for page in last}) == 1
            if is_barren and is_one_template and not any(lead.is_listed for lead in pattern.leads):
                runs[pattern] = last
            # Where a path or a query grows without end, each URL has a pattern of its own.
            for lead in pattern.leads if given else ():
                if lead.page is not None and lead.page in makers and lead.doubted_maker is not None:
                    chains[labels[lead.page]].append(pattern)
        traps = [
            pattern
            for pattern, last in runs.items()
            if any(lead.doubted_maker in last for lead in pattern.leads)
        ]
        trapped = {labels[runs[pattern][0]] for pattern in traps}
        for label, patterns in chains.items():
            if len(patterns) >= TRAP_RUN and label not in trapped:
                traps.append(min(patterns, key=lambda pattern: len(pattern.name)))
                trapped.add(label)
        # A calendar's days link to nothing new, but its months keep making more of them.
        fed = (pattern for pattern in runs if any(self._is_made_by(trapped, lead) for lead in pattern.leads))
        return list(dict.fromkeys([*traps, *fed])), trapped

    def _is_made_by(self, templates: set[int], lead: Lead) -> bool:
        return lead.doubted_maker is not None and self._labels[lead.doubted_maker] in templates
