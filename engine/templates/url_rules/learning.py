"""Finding a few rules that cover a template's URLs and no others.

A URL must meet all of one rule's conditions. This is sequential covering, with the gain of Quinlan's FOIL.
"""

from functools import reduce
from math import log
from operator import or_
from typing import NamedTuple, TypeAlias

from pagekin.engine.templates.url_rules.conditions import DIGITS, Condition, Form, Index, Part

MOST_RULES, MOST_CONDITIONS = 8, 5
LEAST_COVERED = 2  # A rule for one URL only remembers it.
SURE_OF_SHAPE = 8  # So many URLs show that a number, or their depth, is no chance.

Rule: TypeAlias = tuple[Condition, ...]
_NARROWING = ((Part.STEP, Form.SHAPE), (Part.DEPTH, Form.ANY))


class Cover(NamedTuple):
    """Some of the template's URLs and some of the others, as bits."""

    own: int
    others: int


class Learner:
    """`cost` is what one sampled URL of another template weighs against one of this template's."""

    def __init__(self, own: Index, site: Index, others: int, cost: float) -> None:
        self._own, self._site, self._cost = own, site, cost
        self.every = Cover(own.every, others)
        absent: list[Condition] = [(Part.NO_PARAMETER, name, Form.ANY, "") for name in site.names]
        conditions = sorted([*own.shared(), *absent], key=_preference)
        self._choices = [(each, own.meeting(each), site.meeting(each)) for each in conditions]
        self._shapes = [choice[:2] for choice in self._choices if choice[0][::2] in _NARROWING]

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
        own, others = among
        for condition in _with_room(rule):
            own, others = own & self._own.meeting(condition), others & self._site.meeting(condition)
        return Cover(own, others)

    def _grown(self, cover: Cover) -> Rule:
        rule: Rule = ()
        cost, (own, others) = self._cost, cover
        while others and len(rule) < MOST_CONDITIONS:
            count = own.bit_count()
            before, best, chosen = log(count / (count + cost * others.bit_count())), 1e-9, None
            for condition, own_bits, site_bits in self._choices:
                # No condition gains more than one that leaves no other URL.
                if (kept := (own & own_bits).bit_count()) < LEAST_COVERED or -before * kept <= best:
                    continue
                gain = kept * (log(kept / (kept + cost * (others & site_bits).bit_count())) - before)
                if gain > best and _fits(rule, condition):
                    if condition[0] == Part.LAST_STEP or (rule and _ends(rule)[1]):
                        kept = self.cover((*rule, condition), cover).own.bit_count()
                        gain *= kept == (own & own_bits).bit_count()
                    best, chosen = (gain + 1e-9, condition) if gain else (best, chosen)
            if chosen is None:
                break
            rule += (chosen,)
            own, others = self.cover(rule, cover)
        return rule

    def _narrowed(self, rule: Rule, own: int) -> Rule:
        """With what all its URLs have in common, as the site has kinds of page that the crawl lacks."""
        is_sure = own.bit_count() >= SURE_OF_SHAPE
        for condition, own_bits in self._shapes:
            part, place, form, text = condition
            is_safe = is_sure or text == DIGITS or (form and place == 0)
            if own_bits & own == own and is_safe and condition not in rule:
                rest = tuple(each for each in rule if each != (part, place, Form.ANY, ""))
                if _fits(rest, condition) and self.cover((*rest, condition), Cover(own, 0)).own == own:
                    rule = (*rest, condition)
        return rule


def _preference(condition: Condition) -> tuple[object, ...]:
    part, place, form, text = condition
    return form not in (Form.ANY, Form.SHAPE), part, place, form, len(text), text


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
    if any(each[:2] == condition[:2] for each in rule):
        return False
    parts = [each[0] for each in (*rule, condition)]
    if Part.DEPTH in parts and Part.LAST_STEP in parts:
        return False
    return parts.count(Part.PARAMETER) + (Part.NO_PARAMETER in parts) <= 2
