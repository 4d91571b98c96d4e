"""Choosing a field's rules: right on the examples, and giving the likeliest values on the other pages."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from pagekin.engine.extraction.fields.candidates import Place, Way, labels_before, squashed, ways_to
from pagekin.engine.extraction.fields.document import Document, first_value, text_node, text_of
from pagekin.engine.extraction.fields.paths import label_literal
from pagekin.engine.extraction.fields.patterns import Pattern
from pagekin.engine.extraction.rules import FieldRule

PATTERNS_KEPT, MOST_TRIED, MOST_RULES = 3, 80, 5
# A candidate scores the share of the sample that it fills, less these.
COST_OF_A_STEP = 0.004
COST_OF_COUNTING = 0.6  # For going by position: the pages that only it fills may well lack the field.
COST_OF_SLIDING = 3  # For each page where it seems to have taken another field's value.
WHOLE_TEXT_VOTES = 12  # Where candidates disagree, one that cuts nothing out is likelier to be right.
LEAST_SHARED = 0.15  # Of the sample. Words on fewer of its pages are no part of the template.


class Example(NamedTuple):
    document: Document
    value: str  # Empty if the page lacks the field.
    places: Sequence[Place] = ()

    def is_given(self, value: str) -> bool:
        """Case counts if the page has the value in its own case."""
        keeps_case = any(place.has_case for place in self.places)
        return squashed(value, keeps_case) == squashed(self.value, keeps_case)


class Candidate(NamedTuple):
    way: Way
    pattern: Pattern

    def on(self, document: Document) -> str:
        return first_value(document.find(self.way.selector), self.pattern.regex)[1]

    @property
    def cost(self) -> int:
        return self.way.cost + 2 * self.pattern.cost

    @property
    def is_labelled(self) -> bool:
        return bool(self.way.label or self.pattern.is_labelled)


class FieldSearch:
    def __init__(
        self, examples: Sequence[Example], sample: Sequence[Document], others: Sequence[Example] = ()
    ) -> None:
        """`others` are of other templates. A rule that is right on them too is not right by chance."""
        self._filled = [example for example in examples if example.value]
        self._blank = [example.document for example in examples if not example.value]
        self._others = [example for example in others if example.value]
        self._sample = sample
        self._right: dict[Candidate, list[Example]] = {}
        self._texts = cache(lambda selector: [" ".join(map(text_of, page.find(selector))) for page in sample])
        self._values = cache(lambda candidate: [candidate.on(page) for page in sample])

    def rules(self, name: str) -> list[FieldRule]:
        self._right = right = self._candidates()
        agreed: list[Counter[str]] = [Counter() for _ in self._sample]
        for each in right:
            for votes, value in zip(agreed, self._values(each), strict=True):
                if value:
                    votes[value] += 1 if each.pattern.regex else WHOLE_TEXT_VOTES
        ranked = sorted(right, key=lambda each: (-len(right[each]), -self._score(each, agreed)))
        chosen = ranked[:1]
        for each in ranked[1:]:
            if not self._mends(each, chosen):
                if len(chosen) < MOST_RULES and self._adds(each, chosen):
                    chosen.append(each)
            elif not any(_first(chosen, example.document) for example in right[each]):
                chosen.append(each)
            elif self._count_right([each, *chosen]) > self._count_right(chosen):
                chosen.insert(0, each)  # Such as a sale price, which goes before the usual one.
        chosen += [variant for each in chosen for variant in self._label_variants(each, chosen)]
        return list(dict.fromkeys(FieldRule(name, each.way.selector, each.pattern.regex) for each in chosen))

    def _candidates(self) -> dict[Candidate, list[Example]]:
        """Each with the examples that it is right on."""
        patterns: dict[Way, set[Pattern]] = {}
        ways: dict[str, Way] = {}
        for example in self._filled:
            for place in example.places:
                own = place.patterns
                for way in ways_to(example.document, place):
                    patterns.setdefault(ways.setdefault(way.selector, way), set()).update(own)
        right: dict[Candidate, list[Example]] = {}
        for way, options in patterns.items():
            tried = (
                Candidate(way, each)
                for each in sorted(options, key=lambda each: (each.cost, each.regex or ""))
            )
            found = {
                each: [one for one in self._filled if one.is_given(each.on(one.document))] for each in tried
            }
            fit = (each for each in sorted(found, key=lambda each: -len(found[each])) if found[each])
            right |= {
                each: found[each]
                for each, _ in zip(filter(self._is_general, fit), range(PATTERNS_KEPT), strict=False)
            }
        ranked = sorted(right, key=lambda each: (-len(right[each]), each.cost))
        # The best for each example, so that one which differs from the others keeps its own.
        own_best = [[each for each in ranked if example in right[each]] for example in self._filled]
        alone = [[each for each in own if len(right[each]) == 1][: MOST_TRIED // 8] for own in own_best]
        return {
            each: right[each] for each in (*ranked[:MOST_TRIED], *(each for own in alone for each in own))
        }

    def _is_general(self, candidate: Candidate) -> bool:
        """Whether the words that it goes by are the template's, and not those of one page."""
        label, words = candidate.way.label, candidate.pattern.words
        least = min(len(self._sample), max(2, LEAST_SHARED * len(self._sample)))
        if label and sum(label.text in page.wordings for page in self._sample) < least:
            return False
        if not words:
            return True
        texts = list(filter(None, self._texts(candidate.way.selector)))
        least = least if candidate.pattern.is_labelled else max(least, len(texts) / 2)
        return all(sum(word in text for text in texts) >= least for word in words)

    def _score(self, candidate: Candidate, agreed: list[Counter[str]]) -> float:
        values = self._values(candidate)
        support = [
            counts[value] / counts.total() for value, counts in zip(values, agreed, strict=True) if value
        ]
        kinds = {_is_numeric(example.value) for example in (*self._filled, *self._others)}
        worth = 0.8 * len(support) + 0.2 * sum(support) - COST_OF_SLIDING * self._slides(candidate)
        worth -= 1.5 * sum(_is_numeric(value) not in kinds for value in values if value)
        elsewhere = [example.is_given(candidate.on(example.document)) for example in self._others]
        return (
            worth / len(values)
            + sum(elsewhere) / max(1, len(elsewhere)) / 2
            - sum(bool(candidate.on(page)) for page in self._blank)
            - COST_OF_COUNTING * self._counts(candidate)
            - COST_OF_A_STEP * candidate.cost
        )

    def _counts(self, candidate: Candidate) -> bool:
        """Whether it goes by position, as taking the first of several matches does."""
        if candidate.way.is_counted and not candidate.is_labelled:
            return True
        matches = (example.document.find(candidate.way.selector) for example in self._right[candidate])
        values = ({first_value([each], candidate.pattern.regex)[1] for each in found} for found in matches)
        return any(len(own - {""}) > 1 for own in values)

    def _slides(self, candidate: Candidate) -> int:
        """On how many pages its value follows a label that the examples have for something else."""
        pages = [example.document for example in self._right[candidate]]
        label, *others = {_label(candidate, page) for page in pages}
        if others or not label or candidate.is_labelled:
            return 0
        seen = [
            (page, _label(candidate, page))
            for page, value in zip(self._sample, self._values(candidate), strict=True)
            if value
        ]
        changed = [(page, other) for page, other in seen if other != label]
        if 3 * len(changed) > 2 * len(seen):  # Then what precedes it is no label.
            return 0
        elsewhere = {text for page in pages for text in page.wordings}
        is_named = not self._counts(candidate)  # Then a label may differ, as `Sale` does from `Price`.
        return sum(other in elsewhere or (label in page.wordings and not is_named) for page, other in changed)

    def _count_right(self, candidates: list[Candidate]) -> int:
        return sum(example.is_given(_first(candidates, example.document)) for example in self._filled)

    def _mends(self, candidate: Candidate, chosen: list[Candidate]) -> bool:
        return any(not each.is_given(_first(chosen, each.document)) for each in self._right[candidate])

    def _adds(self, candidate: Candidate, chosen: list[Candidate]) -> bool:
        """Whether it safely fills pages that the chosen do not, and agrees with them on the rest."""
        so_far = (next(filter(None, own), "") for own in zip(*map(self._values, chosen), strict=True))
        pairs = [(old, new) for old, new in zip(so_far, self._values(candidate), strict=True) if new]
        both = [old == new for old, new in pairs if old]
        if not (0 < len(both) < len(pairs) and all(both)) or any(map(candidate.on, self._blank)):
            return False
        return not self._counts(candidate) and not self._slides(candidate)

    def _label_variants(self, candidate: Candidate, chosen: list[Candidate]) -> list[Candidate]:
        """The same way from a label such as `Authors` for `Author:`, if no page has both."""
        if (label := candidate.way.label) is None:
            return []
        pages = [*self._sample, *(example.document for example in self._filled)]
        beside = {text for page in pages if label.text in page.wordings for text in page.wordings}
        lacking = {
            text.text: text for page in self._sample if not _first(chosen, page) for text in page.texts
        }
        literals = [
            label_literal(text)
            for wording, text in lacking.items()
            if wording not in beside and _are_alike(wording, label.text)
        ]
        selectors = [
            candidate.way.selector.replace(label_literal(label) or "", each, 1) for each in literals if each
        ]
        variants = [Candidate(candidate.way._replace(selector=each), candidate.pattern) for each in selectors]
        return [each for each in variants if any(self._values(each))]


def _are_alike(first: str, second: str) -> bool:
    short, long = sorted((re.sub(r"\W", "", each.lower()) for each in (first, second)), key=len)
    return (
        len(short) > 2 and long.startswith(short) and len(long) - len(short) <= 2 and not long[-1].isdigit()
    )


def _is_numeric(value: str) -> bool:
    """As a price, a date or a code is."""
    return 4 * sum(map(str.isdigit, value)) >= len(value)


def _first(candidates: list[Candidate], document: Document) -> str:
    return next(filter(None, (each.on(document) for each in candidates)), "")


def _label(candidate: Candidate, document: Document) -> str:
    found: Any = first_value(document.find(candidate.way.selector), candidate.pattern.regex)[0]
    if hasattr(found, "is_attribute"):
        found = found.getparent() if found.is_attribute else text_node(found)
    return next((label.text for label in labels_before(document, found)), "")
