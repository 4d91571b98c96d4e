"""Changing saved rules so that none is lost: as pages move between templates, and as more is learned."""

from collections.abc import Collection, Mapping

from pagekin.engine.extraction.book import RuleBook
from pagekin.engine.extraction.rules import FieldRule, Rule, TextRule, as_learned
from pagekin.engine.extraction.tables import FIELDS
from pagekin.engine.templates.saved.contents import Saved


def handed_down(
    book: RuleBook, before: Saved, after: Saved, parents: Mapping[int, tuple[int, ...]]
) -> RuleBook:
    """The rules after a split or a lesson. Each variant has what its parents had, or else what it had."""
    old, new = _variant_ids(before), _variant_ids(after)
    changed = [each for each in old | new if old.get(each) != new.get(each) or each in parents]
    removed = {variant for each in changed for variant in old.get(each, ())}
    kinds = {}
    for kind, rules in book.rules.items():
        ids, kinds[kind] = (
            book.rule_ids(kind, before),
            {each: rule for each, rule in rules.items() if each not in removed},
        )
        for variant in (variant for each in changed for variant in new.get(each, ())):
            sources = ids[list(parents.get(variant, [variant] * (variant in removed)))].tolist()
            if had := [rules[each] for each in sources if each in rules]:
                kinds[kind][variant] = had[0]
    return book._replace(rules=kinds)


def _variant_ids(saved: Saved) -> dict[int, list[int]]:
    return {cluster: [variant.id for variant in each.variants] for cluster, each in saved.templates.items()}


def with_examples(book: RuleBook, saved: Saved, taught: Mapping[int, Rule]) -> RuleBook:
    """With the fields that were `taught`, by template, in every variant. All other fields stay."""
    rules, changed = book.of(FIELDS), {}
    ids = book.rule_ids(FIELDS, saved)
    for cluster, new in taught.items():
        for each in set(ids[[variant.id for variant in saved.templates[cluster].variants]].tolist()):
            changed[each] = _with_fields(rules.get(each, Rule()), new)
    return book.with_rules(FIELDS, changed)


def _with_fields(old: Rule, new: Rule) -> Rule:
    """A field keeps its place, which is that of its column."""
    by_name: dict[str, list[FieldRule]] = {field.name: [] for field in (*old.fields, *new.fields)}
    names = {field.name for field in new.fields}
    for field in (*(field for field in old.fields if field.name not in names), *new.fields):
        by_name[field.name].append(field)
    return Rule(None, tuple(field for own in by_name.values() for field in own), {**old.found, **new.found})


def mended(old: Rule, new: Rule, broken: Collection[str]) -> Rule:
    """A rule whose `broken` fields have stopped matching, with what was learned again before its own."""
    if old.text and new.text:
        return Rule(joined_texts([new.text, old.text]), (), new.found)
    fitting = {field.key for field in old.fields}.difference(broken)
    places = {(field.selector, field.records) for field in old.fields}
    added = [
        field
        for field in new.fields
        if field.key not in fitting and (field.selector, field.records) not in places
    ]
    found = {field.key: new.found[field.key] for field in added if field.key in new.found}
    return Rule(None, (*added, *old.fields), {**old.found, **found})


def joined_texts(texts: list[TextRule]) -> TextRule:
    """The first, with the others' selectors to try after its own. Joining learned rules is no edit."""
    content = dict.fromkeys(each for text in texts for each in text.content)
    drop = dict.fromkeys(each for text in texts for each in text.drop)
    joined = texts[0]._replace(content=tuple(content), drop=tuple(drop))
    return joined if any(text.is_obeyed for text in texts) else as_learned(joined)
