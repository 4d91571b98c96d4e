"""Choosing a field's rules: right on the examples, and giving the likeliest values on the other pages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple
from unicodedata import category

from pagekin.engine.document.links import absolute
from pagekin.engine.document.selectors.steps import SAYS, Selector, Step, attribute_step
from pagekin.engine.extraction.fields.applying import IMAGE, IMAGE_ATTRIBUTES, address_kind, parts_of
from pagekin.engine.extraction.fields.candidates import Place, Way, same_address, squashed, ways_to
from pagekin.engine.extraction.fields.patterns import Pattern, separating_patterns
from pagekin.engine.extraction.fields.scopes import Match, Scope
from pagekin.engine.extraction.fields.wider import wider_ways
from pagekin.engine.extraction.rules import FieldRule

PATTERNS_KEPT, MOST_TRIED, MOST_RULES = 3, 80, 5
# A candidate scores the share of the sample that it fills, less these.
COST_OF_A_STEP = 0.004
COST_OF_COUNTING = 0.6  # For going by position: the pages that only it fills may well lack the field.
COST_OF_SLIDING = 3  # For each page where it seems to have taken another field's value.
COST_OF_CUTTING = 0.15  # For cutting words by their shape: a name of one word may have two elsewhere.
WORTH_OF_SPACING = 0.05  # For giving the examples with their own spaces and case.
_ADDRESS = re.compile(r"\w+://|\.*/")
WHOLE_TEXT_VOTES = 12  # Where candidates disagree, one that cuts nothing out is likelier to be right.
NEARLY_ALL = 0.9
LEAST_SHARED = 0.15  # Of the sample. Words on fewer of its pages are no part of the template.


Values = tuple[str, ...]  # Empty for a field that is lacking. Only a list has more than one.


class Example(NamedTuple):
    scope: Scope
    values: Values
    places: Sequence[Place] = ()  # Of the first few values.

    def is_given(self, values: Values) -> bool:
        """Case counts if the page has the value in its own case. Two items of a list may stand for more."""
        keeps_case, document = any(place.has_case for place in self.places), self.scope.page.document
        return (len(values) == len(self.values) or len(values) > len(self.values) > 1) and all(
            squashed(found, keeps_case) == squashed(given, keeps_case)
            or ("://" in found and "/" in given and same_address(found, absolute(document, given)))
            for found, given in zip(values, self.values, strict=False)
        )


class Candidate(NamedTuple):
    way: Way
    pattern: Pattern
    many: bool

    @property
    def rule(self) -> FieldRule:
        return _rule_of(self)[0]

    def matches(self, scope: Scope) -> Iterator[tuple[Match, list[str]]]:
        """Each that its pattern fits, with its values."""
        rule, kind = _rule_of(self)
        for match in scope.find(self.way.selector):
            if (match.is_shown or not rule.shown) and (
                parts := parts_of(scope.page.document, rule, kind, match.text)
            ):
                yield match, parts

    def on(self, scope: Scope) -> Values:
        taken = islice(self.matches(scope), None if self.many else 1)
        return tuple(part for _, parts in taken for part in parts if part)

    @property
    def cost(self) -> int:
        return self.way.cost + 2 * self.pattern.cost

    @property
    def is_labelled(self) -> bool:
        return bool(self.way.label or self.pattern.is_labelled)


@lru_cache(1 << 10)
def _rule_of(candidate: Candidate) -> tuple[FieldRule, int]:
    way, regex = candidate.way, candidate.pattern.regex
    rule = FieldRule("", str(way.selector), regex, many=candidate.many, shown=way.skips_unseen)
    return rule, address_kind(rule.selector, regex)


class FieldSearch:
    def __init__(
        self, examples: Sequence[Example], sample: Sequence[Scope], others: Sequence[Example], many: bool
    ) -> None:
        """`others` are of other templates. A rule that is right on them too is not right by chance."""
        self._filled = [example for example in examples if example.values]
        self._blank = [example.scope for example in examples if not example.values]
        self._others = [example for example in others if example.values]
        self._sample, self._many = sample, many
        self._kinds = {_kind_of(value) for each in (*self._filled, *self._others) for value in each.values}
        self._right: dict[Candidate, list[Example]] = {}
        self._texts = cache(
            lambda selector: [" ".join(each.text for each in page.find(selector)) for page in sample]
        )
        self._values = cache(lambda candidate: [candidate.on(page) for page in sample])

    def rules(self, name: str) -> tuple[list[FieldRule], list[Values]]:
        """The rules, and what they give on each example that has a value."""
        self._right = right = self._candidates()
        agreed: list[Counter[Values]] = [Counter() for _ in self._sample]
        for each in (each for each in right if not each.way.is_last_resort):
            for votes, value in zip(agreed, self._values(each), strict=True):
                if value:
                    votes[value] += 1 if each.pattern.regex else WHOLE_TEXT_VOTES
        ranked = sorted(right, key=lambda each: (-len(right[each]), -self._score(each, agreed)))
        chosen = ranked[:1]
        for each in ranked[1:]:
            if not self._mends(each, chosen):
                if len(chosen) < MOST_RULES and self._adds(each, chosen):
                    chosen.append(each)
            elif not any(_first(chosen, example.scope) for example in right[each]):
                chosen.append(each)
            elif self._count_right([each, *chosen]) > self._count_right(chosen):
                chosen.insert(0, each)  # Such as a sale price, which goes before the usual one.
        chosen += [variant for each in chosen for variant in self._label_variants(each, chosen)]
        chosen = [variant for each in chosen for variant in self._image_variants(each)]
        rules = list(dict.fromkeys(each.rule._replace(name=name) for each in chosen))
        return rules, [_first(chosen, example.scope) for example in self._filled]

    def _candidates(self) -> dict[Candidate, list[Example]]:
        """Each with the examples that it is right on."""
        patterns: dict[Way, set[Pattern]] = {}
        ways: dict[Selector, Way] = {}
        for example in self._filled:
            for place in example.places:
                own = place.patterns + separating_patterns(place.text, place.start, place.stop) * self._many
                for way in ways_to(example.scope, place, self._many):
                    patterns.setdefault(ways.setdefault(way.selector, way), set()).update(own)
        right: dict[Candidate, list[Example]] = {}
        for way, options in patterns.items():
            tried = (
                Candidate(way, each, self._many)
                for each in sorted(options, key=lambda each: (each.cost, each.regex or ""))
            )
            found = {
                each: [one for one in self._filled if one.is_given(each.on(one.scope))] for each in tried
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
        kept = (*ranked[:MOST_TRIED], *(each for own in alone for each in own))
        return self._last_resorts() | {each: right[each] for each in kept}

    def _last_resorts(self) -> dict[Candidate, list[Example]]:
        """They must be right on every example."""
        tried = dict.fromkeys(
            Candidate(*each, False)
            for example in self._filled[: 0 if self._many else MOST_RULES]
            for place in example.places
            for each in wider_ways(example.scope, place)
        )
        right = (each for each in tried if all(one.is_given(each.on(one.scope)) for one in self._filled))
        return dict.fromkeys(right, self._filled)

    def _is_general(self, candidate: Candidate) -> bool:
        """Whether the words that it goes by are the template's, and not those of one page."""
        label, words = candidate.way.label, candidate.pattern.words
        least = min(len(self._sample), max(2, LEAST_SHARED * len(self._sample)))
        if label and sum(label in page.wordings for page in self._sample) < least:
            return False
        if not words:
            return True
        texts = list(filter(None, self._texts(candidate.way.selector)))
        least = least if candidate.pattern.is_labelled else max(least, len(texts) / 2)
        return all(sum(word in text for text in texts) >= least for word in words)

    def _score(self, candidate: Candidate, agreed: list[Counter[Values]]) -> float:
        values = self._values(candidate)
        support = [
            counts[value] / max(counts.total(), 1)
            for value, counts in zip(values, agreed, strict=True)
            if value
        ]
        worth = 0.8 * len(support) + 0.2 * sum(support) - COST_OF_SLIDING * self._slides(candidate)
        worth -= 1.5 * sum(_kind_of(own[0]) not in self._kinds for own in values if own)
        if not candidate.way.skips_unseen:  # An old price is not the price of a page that has no other.
            worth -= COST_OF_SLIDING * sum(
                match.is_shown for page in self._sample for match, _ in islice(candidate.matches(page), 1)
            )
        longer = [len(candidate.on(each.scope)) > len(each.values) for each in self._right[candidate]]
        exact = [candidate.on(each.scope) == each.values for each in self._right[candidate]]
        elsewhere = [example.is_given(candidate.on(example.scope)) for example in self._others]
        is_cut = bool(candidate.pattern.regex) and not candidate.pattern.is_labelled and not self._many
        return (
            worth / len(values)
            + sum(elsewhere) / max(1, len(elsewhere)) / 2
            - sum(bool(candidate.on(page)) for page in self._blank)
            - sum(longer) / len(longer)
            + WORTH_OF_SPACING * sum(exact) / len(exact)
            - COST_OF_COUNTING * self._counts(candidate)
            - candidate.way.is_last_resort
            - COST_OF_CUTTING * (is_cut and not any(is_numeric for is_numeric, _ in self._kinds))
            - COST_OF_A_STEP * candidate.cost
        )

    def _counts(self, candidate: Candidate) -> bool:
        """Whether it goes by position, as taking the first of several matches does."""
        if candidate.way.is_counted and not candidate.is_labelled:
            return True
        values = ({parts[0] for _, parts in candidate.matches(each.scope)} for each in self._right[candidate])
        return not self._many and any(len(own - {""}) > 1 for own in values)

    def _slides(self, candidate: Candidate) -> int:
        """On how many pages its value follows a label that the examples have for something else."""
        pages = [example.scope for example in self._right[candidate]]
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
        return sum(example.is_given(_first(candidates, example.scope)) for example in self._filled)

    def _mends(self, candidate: Candidate, chosen: list[Candidate]) -> bool:
        return any(not each.is_given(_first(chosen, each.scope)) for each in self._right[candidate])

    def _adds(self, candidate: Candidate, chosen: list[Candidate]) -> bool:
        """Whether it safely fills pages that the chosen do not, and agrees with them on the rest."""
        so_far = (next(filter(None, own), ()) for own in zip(*map(self._values, chosen), strict=True))
        pairs = [(old, new) for old, new in zip(so_far, self._values(candidate), strict=True) if new]
        both = [old == new for old, new in pairs if old]
        agrees = sum(both) >= (NEARLY_ALL if candidate.way.is_last_resort else 1) * len(both)
        if not (0 < len(both) < len(pairs) and agrees) or any(map(candidate.on, self._blank)):
            return False
        is_alike = all(_kind_of(new[0]) in self._kinds for old, new in pairs if not old)
        return is_alike and not self._counts(candidate) and not self._slides(candidate)

    def _label_variants(self, candidate: Candidate, chosen: list[Candidate]) -> list[Candidate]:
        """The same way from a label such as `Authors` for `Author:`, if no page has both."""
        if not (label := candidate.way.label):
            return []
        pages = [*self._sample, *(example.scope for example in self._filled)]
        beside = {text for page in pages if label in page.wordings for text in page.wordings}
        lacking = {
            text: (each.page, node)
            for each in self._sample
            if not _first(chosen, each)
            for node, text in each.texts
        }
        wordings = [
            page.wording(node)
            for text, (page, node) in lacking.items()
            if text not in beside and _are_alike(text, label)
        ]
        steps = candidate.way.selector.steps
        variants = [
            _with_steps(
                candidate, [step._replace(value=words) if step.test == SAYS else step for step in steps]
            )
            for words in wordings
            if words
        ]
        return [each for each in variants if any(self._values(each))]

    def _image_variants(self, candidate: Candidate) -> list[Candidate]:
        """A page may load only some of its images late, and those have their address in another attribute."""
        if _rule_of(candidate)[1] != IMAGE:
            return [candidate]
        steps = candidate.way.selector.steps[:-1]
        variants = [_with_steps(candidate, [*steps, attribute_step(name)]) for name in IMAGE_ATTRIBUTES]
        variants = [each for each in variants if each == candidate or any(self._values(each))]
        is_right = self._count_right(variants) >= self._count_right([candidate])
        return variants if is_right else [candidate, *variants]


def _with_steps(candidate: Candidate, steps: list[Step]) -> Candidate:
    selector = candidate.way.selector._replace(steps=tuple(steps))
    return candidate._replace(way=candidate.way._replace(selector=selector))


def _are_alike(first: str, second: str) -> bool:
    short, long = sorted((re.sub(r"\W", "", each.lower()) for each in (first, second)), key=len)
    return (
        len(short) > 2 and long.startswith(short) and len(long) - len(short) <= 2 and not long[-1].isdigit()
    )


def _kind_of(value: str) -> tuple[bool, bool]:
    """Whether it is numeric, as a price, a date or a code is; and whether it is then several prices."""
    is_numeric = 4 * sum(map(str.isdigit, value)) >= len(value) and not _ADDRESS.match(value)
    return is_numeric, is_numeric and sum(category(char) == "Sc" for char in value) > 1 + any(
        dash in value for dash in "-–"
    )


def _first(candidates: list[Candidate], scope: Scope) -> Values:
    return next(filter(None, (each.on(scope) for each in candidates)), ())


def _label(candidate: Candidate, scope: Scope) -> str:
    labels = (
        label for match, _ in islice(candidate.matches(scope), 1) for label in scope.labels_before(match.node)
    )
    return next((label.text for label in labels), "")
