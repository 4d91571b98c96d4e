"""From several rows of examples on one page to the selector of its repeated records."""

import random
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, pairwise
from typing import NamedTuple

from pagekin.engine.document.selectors.matcher import Matcher
from pagekin.engine.document.selectors.matching import NODE
from pagekin.engine.document.selectors.naming import FARTHEST_LABEL, Way
from pagekin.engine.document.selectors.steps import TEXT, UP, Selector, Step
from pagekin.engine.extraction.fields.candidates import Place
from pagekin.engine.extraction.fields.scopes import Page, Scope

PARTS_COMPARED, PAGES_COMPARED, RECORDS_SAMPLED, PLACES_TRIED = 60, 12, 96, 400
LEAST_ALIKE = 0.6  # Of the parts that all the examples' records have.
NEARLY_ALL, PARTS_NAMED, WAYS_NARROWED, COST_OF_RISING = 0.8, 24, 3, 8
DEEPEST_REPLY = 12  # Levels. A reply to a record is a record too.
COST_OF_A_STEP, COST_OF_COUNTING = 0.002, 0.05  # Against an F1 from 0 to 1.
# A list under such a name is another one, though its items have the same markup.
_ASIDE = re.compile(
    r"relat|recommend|up-?sell|cross-?sell|recent|featured|best-?sell|popular|similar|viewed|sidebar|widget|"
    r"carousel|slider|menu|cart|modal",
    re.IGNORECASE,
)


def example_records(pages: Sequence[Page], places: Sequence[Sequence[Sequence[Place]]]) -> list[Scope] | None:
    """Each row's record, from the places of each of its values. None if the rows do not lie apart."""
    options = [_cores(page, own) for page, own in zip(pages, places, strict=True)]
    # A product may be on the page twice, as in a menu. The rows are where they are all in the same markup.
    votes = Counter(
        path
        for page, own in zip(pages, options, strict=True)
        for path in {_path(page, core)[:-2] for core, _ in own}
    )
    chosen = [
        max(own, key=lambda each: votes[_path(page, each[0])[:-2]])
        for page, own in zip(pages, options, strict=True)
    ]
    cores, stops = [core for core, _ in chosen], [0] * len(chosen)
    if _overlap(pages, cores):  # Then a record is a run of siblings, such as a `dt` and its `dd`.
        for row, (page, (core, nodes)) in enumerate(zip(pages, chosen, strict=True)):
            parts = [
                next((each for each in page.document.lineage(node) if page.parent(each) == core), core)
                for node in nodes
            ]
            if max(parts) > min(parts):
                if max(parts) not in islice(page.children(core, min(parts)), FARTHEST_LABEL + 1):
                    return None
                cores[row], stops[row] = min(parts), page.end(max(parts))
    depths = [len(page.document.lineage(core)) for page, core in zip(pages, cores, strict=True)]
    level = [page.document.lineage(core)[-min(depths)] for page, core in zip(pages, cores, strict=True)]
    cores = cores if _overlap(pages, level) else level
    if _overlap(pages, cores):
        return None
    while not any(stops) and not any(map(_has_twin, pages, cores)):
        wider = [page.parent(core) for page, core in zip(pages, cores, strict=True)]
        if _overlap(pages, wider):
            break
        cores = wider
    beyond = max(
        (stop - page.end(core) for page, core, stop in zip(pages, cores, stops, strict=True)), default=0
    )
    return [
        Scope(page, core, stop or (_run_end(page, core) if beyond > 0 else None))
        for page, core, stop in zip(pages, cores, stops, strict=True)
    ]


def _cores(page: Page, places: Sequence[Sequence[Place]]) -> list[tuple[int, list[int]]]:
    """Elements that hold a place of each value, with those places. The closest together come first."""
    nodes = [sorted({place.node for place in own}) for own in places]
    found: dict[int, list[int]] = {}
    for anchor in min(nodes, key=len)[:PLACES_TRIED]:
        near = [
            min(
                own[max(0, (at := bisect_left(own, anchor)) - 1) : at + 1],
                key=lambda node: (-_around(page, anchor, node), abs(node - anchor)),
            )
            for own in nodes
        ]
        core = min(_around(page, anchor, node) for node in near)
        found.setdefault(page.parent(core) if page.tag(core) == TEXT else core, near)
    exact = {place.node for own in places for place in own if place.stop - place.start == len(place.text)}
    ranked = sorted(
        found.items(), key=lambda each: (-len(exact.intersection(each[1])), page.end(each[0]) - each[0])
    )
    smallest = min(page.end(core) - core for core in found)
    return [each for each in ranked if page.end(each[0]) - each[0] <= 8 * smallest + PARTS_COMPARED]


def _around(page: Page, node: int, other: int) -> int:
    """The innermost node that holds both."""
    while not node <= other < page.end(node):
        node = page.parent(node)
    return node


def _path(page: Page, element: int) -> tuple[str, ...]:
    return tuple(map(page.tag, reversed(page.document.lineage(element))))


def _overlap(pages: Sequence[Page], elements: Sequence[int]) -> bool:
    spans = sorted((id(page), each, page.end(each)) for page, each in zip(pages, elements, strict=True))
    return any(one[0] == other[0] and other[1] < one[2] for one, other in pairwise(spans))


def _parts(page: Page, element: int) -> set[Step]:
    inside = range(element + 1, min(page.end(element), element + 1 + 3 * PARTS_COMPARED))
    elements = islice((node for node in inside if page.tag(node) != TEXT), PARTS_COMPARED)
    return {step for node in elements for step in (Step(page.tag(node)), *page.names(node))}


def _has_twin(page: Page, element: int) -> bool:
    """Whether a sibling has the same markup. Cells of one row do not count, nor do bare texts."""
    tag, parts, names = page.tag(element), _parts(page, element), set(page.names(element))
    siblings = (
        each for each in page.children(page.parent(element)) if each != element and page.tag(each) == tag
    )
    return len(parts) > 1 + (tag == "td") * 3 and any(
        3 * len(parts & (other := _parts(page, each))) >= len(parts) + len(other)
        and (not names or not names.isdisjoint(page.names(each)))
        for each in islice(siblings, PARTS_COMPARED)
    )


def _run_end(page: Page, first: int, records: frozenset[int] = frozenset()) -> int:
    """Where a record that is a run of siblings stops: at the next record, or after a few."""
    end = page.end(first)
    for sibling in islice(page.children(page.parent(first), end), FARTHEST_LABEL):
        if sibling in records:
            break
        end = page.end(sibling)
    return end


class _Likeness:
    """Tells which elements, on any page of the template, are records of the examples' list."""

    def __init__(self, records: Sequence[Scope]) -> None:
        self._parts = set.intersection(*(_parts(each.page, each.root) for each in records))
        self._tag = records[0].page.tag(records[0].root)
        self._names = set.intersection(*(set(each.page.names(each.root)) for each in records))
        self._lineages = [
            [
                (each.page.tag(node), each.page.names(node))
                for node in each.page.document.lineage(each.root)[1:]
            ]
            for each in records
        ]
        self.is_record = cache(self._is_record)
        self._is_in_place = cache(self._has_lineage)

    def _is_record(self, page: Page, element: int) -> bool:
        has_name = not self._names.isdisjoint(page.names(element))
        if page.tag(element) != self._tag or (len(self._parts) < 2 and self._names and not has_name):
            return False
        holders = page.document.lineage(element)[1 : 1 + (DEEPEST_REPLY if has_name else 1)]
        if not any(self._is_in_place(page, each) for each in holders):
            return False
        parts, least = _parts(page, element), LEAST_ALIKE / (1 + has_name)
        named = {step for step in self._parts if step.test}
        return all(len(own & parts) >= least * len(own) for own in (self._parts, named))

    def _has_lineage(self, page: Page, parent: int) -> bool:
        own = [(page.tag(node), page.names(node)) for node in page.document.lineage(parent)]
        return any(len(own) == len(known) and all(map(_is_like, own[:-2], known)) for known in self._lineages)


def _is_like(own: tuple[str, list[Step]], known: tuple[str, list[Step]]) -> bool:
    if own[0] != known[0] or any(_ASIDE.search(step.value) for step in own[1] if step not in known[1]):
        return False
    return not own[1] or not known[1] or not set(own[1]).isdisjoint(known[1])


def _ways_from_within(record: Scope, ways: Iterable[Way]) -> Iterator[Way]:
    """Down to a named part and up again, for records that no name tells from their neighbours."""
    page, starts = record.page, sorted((way for way in ways if not way.is_counted), key=lambda way: way.cost)
    inside = range(record.root + 1, page.end(record.root))
    for node in islice((each for each in inside if page.tag(each) != TEXT and page.names(each)), PARTS_NAMED):
        between = [Step(page.tag(each)) for each in page.document.lineage(node)[:0:-1] if each > record.root]
        name, back = page.names(node)[0], [UP] * (len(between) + 1)
        yield Way(Selector((name.anywhere, *back)), COST_OF_RISING + len(back))
        for start in starts[:WAYS_NARROWED]:
            yield Way(start.selector.then(*between, name, *back), COST_OF_RISING + len(back) + start.cost)


def records_selector(records: Sequence[Scope], sample: Sequence[Page]) -> Selector | None:
    """The one that gives every example, the most records like them, and the least else."""
    ways: dict[Selector, Way] = {}
    for record in records:
        for way in record.page.ways(record.root):
            *before, last = way.selector.steps
            for own in (last, *record.page.names(record.root)[:2]) if way.is_counted else (last,):
                selector = Selector((*before, own.at(0)))
                ways.setdefault(selector, Way(selector, way.cost, any(step.position for step in before)))
    ways |= {way.selector: way for way in list(_ways_from_within(records[0], ways.values()))}
    matcher, likeness = Matcher(ways), _Likeness(records)
    pages = [*dict.fromkeys(each.page for each in records), *sample[:: 1 + len(sample) // PAGES_COMPARED]]
    scores, options = [0.0] * len(ways), list(ways.values())
    for page in pages:
        found = [set(filter(page.is_shown, each[:, NODE].tolist())) for each in matcher.each(page.document)]
        examples = {each.root for each in records if each.page is page}
        wanted = examples | {node for node in set().union(*found) if likeness.is_record(page, node)}
        for number, nodes in enumerate(found):
            fit = 2 * len(nodes & wanted) / (len(nodes) + len(wanted)) if nodes or wanted else 1
            scores[number] += fit / len(pages) - len(examples - nodes)
    scores = [
        score - COST_OF_A_STEP * way.cost - COST_OF_COUNTING * way.is_counted
        for score, way in zip(scores, options, strict=True)
    ]
    return options[scores.index(max(scores))].selector if scores and max(scores) > 0 else None


class TaughtList(NamedTuple):
    examples: list[Scope]  # Each row's record.
    selector: Selector

    def _roots(self, page: Page) -> list[int]:
        return [match.node for match in Scope(page).find(self.selector) if match.is_shown]

    def sampled(self, sample: Sequence[Page]) -> list[Scope]:
        """Some of the records of these pages, and of the examples'."""
        is_run, found = any(each.stop > each.page.end(each.root) for each in self.examples), []
        likeness = _Likeness(self.examples)
        for page in dict.fromkeys([*(each.page for each in self.examples), *sample]):
            roots = frozenset(self._roots(page))
            found += [
                Scope(page, root, _run_end(page, root, roots) if is_run else None)
                for root in sorted(roots)
                if likeness.is_record(page, root)
            ]
        places = random.Random(0).sample(range(len(found)), min(len(found), RECORDS_SAMPLED))
        return [found[place] for place in sorted(places)] or self.examples

    def is_on(self, sample: Sequence[Page]) -> bool:
        """Whether most of another template's pages have this list, in the same place and markup."""
        roots = [(page, own) for page in sample if (own := self._roots(page)[:PARTS_COMPARED])]
        if 2 * len(roots) < len(sample):
            return False
        likeness = _Likeness(self.examples)
        verdicts = [likeness.is_record(page, root) for page, own in roots for root in own]
        return sum(verdicts) >= NEARLY_ALL * len(verdicts)
