"""Finding a few rules that cover a template's URLs and no others.

A URL must meet all of one rule's conditions. This is sequential covering, with the gain of Quinlan's FOIL.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from math import log
from operator import or_
from typing import NamedTuple, TypeAlias

from pagekin.engine.templates.url_rules.conditions import (
    DEEPEST,
    DIGITS,
    FROM_THE_END,
    Condition,
    Form,
    Index,
    Part,
    Place,
    Url,
)

MOST_RULES, MOST_CONDITIONS = 8, 5
LEAST_COVERED = 2  # A rule for one URL only remembers it.
SURE_OF_SHAPE = 8  # So many URLs show that a number, or their depth, is no chance.

Rule: TypeAlias = tuple[Condition, ...]
Choice: TypeAlias = tuple[Condition, int, int]  # With the bits of the template's URLs, and of the site's.
_NARROWING = ((Part.STEP, Form.SHAPE), (Part.DEPTH, Form.ANY))


class Cover(NamedTuple):
    """Some of the template's URLs and some of the others, as bits."""

    own: int
    others: int


class Learner:
    """`cost` is what one sampled URL of another template weighs against one of this template's."""

    def __init__(self, own: Sequence[Url], site: Index, others: int, cost: float) -> None:
        self._own, self._site, self._cost = Index(own), site, cost
        self.every = Cover(self._own.every, others)
        self._depths = sorted({len(url.steps) for url in own})
        self._places, self._choices = self._by_preference(), list[Choice]()
        self._covers: dict[Rule, Cover] = {}
        places: list[Place] = [(Part.STEP, step, False) for step in range(min(self._depths[-1], DEEPEST))]
        places += [(Part.DEPTH, depth, False) for depth in self._depths]
        self._shapes = [
            (condition, bits)
            for place in places
            for condition, bits in self._own.at(place).items()
            if bits & (bits - 1) and condition[::2] in _NARROWING
        ]

    def _by_preference(self) -> Iterator[Place]:
        for is_fine in (False, True):
            yield from ((Part.STEP, step, is_fine) for step in range(min(self._depths[-1], DEEPEST)))
            yield from ((Part.PARAMETER, name, is_fine) for name in sorted(self._own.parameters))
            yield from ((Part.DEPTH, depth, False) for depth in self._depths if not is_fine)
            yield from ((Part.LAST_STEP, step, is_fine) for step in range(FROM_THE_END))
            yield from ((Part.NO_PARAMETER, name, False) for name in self._site.names if not is_fine)

    def choices(self) -> Iterator[Choice]:
        """The conditions that several of the template's URLs meet, the preferred first, made as needed."""
        yield from self._choices
        for place in self._places:
            own, site = self._own.at(place), self._site.at(place)
            shared = sorted((each for each, bits in own.items() if bits & (bits - 1)), key=_preference)
            self._choices += (more := [(each, own[each], site.get(each, 0)) for each in shared])
            yield from more

    def is_plain(self) -> bool:
        """Whether any two of the URLs, and any one of the others, would teach a rule that is right on all."""
        own, others = self.every
        if any(bits != own for _, bits in self._shapes):
            return False
        for (part, *_), own_bits, site_bits in self.choices() if others else ():
            if own_bits != own or others & ~site_bits:
                return own_bits == own and not others & site_bits and part != Part.LAST_STEP
        return not others

    def rules(self, known: Cover) -> list[Rule]:
        """From the `known` URLs alone. A rule is added while that raises the F1 on them."""
        rules: list[Rule] = []
        hits, mistakes, best = 0, 0, 0.0
        while len(rules) < MOST_RULES and (left := known.own & ~hits).bit_count() >= LEAST_COVERED:
            rule = self._grown(Cover(left, known.others))
            cover = self.cover(rule, known)
            found, wrong = (hits | cover.own).bit_count(), (mistakes | cover.others).bit_count()
            if (score := found / (found + known.own.bit_count() + self._cost * wrong)) <= best:
                break
            rules.append(self._narrowed(rule, cover.own))
            hits, mistakes, best = hits | cover.own, mistakes | cover.others, score
        for rule in rules[:-1]:  # A later, wider rule may have made it needless.
            rest = [each for each in rules if each != rule]
            if reduce(or_, (self.cover(each, known).own for each in rest)) == hits:
                rules = rest
        return rules

    def cover(self, rule: Rule, among: Cover) -> Cover:
        if rule not in self._covers:
            own, others = self.every
            for condition in _with_room(rule):
                own &= self._own.meeting(condition)
                others = others and others & self._site.meeting(condition)
            self._covers[rule] = Cover(own, others)
        own, others = self._covers[rule]
        return Cover(own & among.own, others & among.others)

    def _grown(self, cover: Cover) -> Rule:
        rule: Rule = ()
        cost, (own, others) = self._cost, cover
        while others and len(rule) < MOST_CONDITIONS:
            count = own.bit_count()
            before, best, chosen = log(count / (count + cost * others.bit_count())), 1e-9, None
            for condition, own_bits, site_bits in self.choices():
                # No condition gains more than one that leaves no other URL.
                if (kept := (own & own_bits).bit_count()) < LEAST_COVERED or -before * kept <= best:
                    continue
                gain = kept * (log(kept / (kept + cost * (others & site_bits).bit_count())) - before)
                if gain > best and _fits(rule, condition):
                    if condition[0] == Part.LAST_STEP or (rule and _ends(rule)[1]):
                        kept = self.cover((*rule, condition), cover).own.bit_count()
                        gain *= kept == (own & own_bits).bit_count()
                    best, chosen = (gain + 1e-9, condition) if gain else (best, chosen)
                    if best >= -before * count:
                        break
            if chosen is None:
                break
            rule += (chosen,)
            own, others = self.cover(rule, cover)
        return rule

    def _narrowed(self, rule: Rule, own: int) -> Rule:
        """With what all its URLs have in common, as the site has kinds of page that the crawl lacks."""
        is_sure = own.bit_count() >= SURE_OF_SHAPE
        for condition, own_bits in self._shapes:
            _, place, form, text = condition
            is_safe = is_sure or text == DIGITS or (form and place == 0)
            if own_bits & own == own and is_safe and condition not in rule:
                narrower = _with(rule, condition)
                if narrower and self.cover(narrower, self.every).own & own == own:
                    rule = narrower
        return rule


@lru_cache(maxsize=1 << 10)
def _with(rule: Rule, condition: Condition) -> Rule | None:
    """The condition takes the place of one that asks only for its step to be there."""
    rest = tuple(each for each in rule if each != (*condition[:2], Form.ANY, ""))
    return (*rest, condition) if _fits(rest, condition) else None


def _preference(condition: Condition) -> tuple[object, ...]:
    _, _, form, text = condition
    return form, len(text), text


def _ends(rule: Rule) -> tuple[int, int]:
    """How many steps it fixes at the path's start, and at its end."""
    first = last = 0
    for part, place, _, _ in rule:
        if part == Part.STEP:
            first = max(first, int(place) + 1)
        elif part == Part.LAST_STEP:
            last = max(last, int(place) + 1)
    return first, last


def _with_room(rule: Rule) -> Rule:
    """In an expression, the steps at the two ends cannot be the same ones."""
    first, last = _ends(rule)
    return (*rule, (Part.STEP, first + last - 1, Form.ANY, "")) if first and last else rule


def _fits(rule: Rule, condition: Condition) -> bool:
    """Whether one short expression can say both. With no look-ahead, it must list each order of a query."""
    if not rule:
        return True
    if any(each[:2] == condition[:2] for each in rule):
        return False
    parts = [each[0] for each in (*rule, condition)]
    if Part.DEPTH in parts and Part.LAST_STEP in parts:
        return False
    return parts.count(Part.PARAMETER) + (Part.NO_PARAMETER in parts) <= 2
