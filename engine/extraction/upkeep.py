"""Keeping saved rules right as their templates are merged and split. The caller holds the folder."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from pagekin.engine.extraction.rules import Rule, TextRule
from pagekin.engine.extraction.saving import read_rules, write_rules


def merge_rules(folder: Path, ids: Sequence[int]) -> None:
    """The first gets the others' selectors, to try after its own."""
    book = read_rules(folder)
    if book and (rules := [book.rules[each] for each in ids if each in book.rules]):
        texts = [rule.text for rule in rules if rule.text]
        fields = tuple(dict.fromkeys(field for rule in rules for field in rule.fields))
        shares = [rule.found for rule in rules]
        found = {name: min(each.get(name, 0) for each in shares) for own in shares for name in own}
        write_rules(
            folder, book.with_rules({ids[0]: Rule(joined_texts(texts) if texts else None, fields, found)})
        )


def joined_texts(texts: list[TextRule]) -> TextRule:
    """The first, with the others' selectors to try after its own."""
    content = dict.fromkeys(each for text in texts for each in text.content)
    drop = dict.fromkeys(each for text in texts for each in text.drop)
    return texts[0]._replace(content=tuple(content), drop=tuple(drop))


def copy_rule(folder: Path, cluster: int, parts: Iterable[int]) -> None:
    if (book := read_rules(folder)) and cluster in book.rules:
        write_rules(folder, book.with_rules(dict.fromkeys(parts, book.rules[cluster])))


def keep_only(folder: Path, ids: Collection[int]) -> None:
    if (book := read_rules(folder)) and not all(each in ids for each in book.rules):
        write_rules(
            folder, book._replace(rules={each: rule for each, rule in book.rules.items() if each in ids})
        )
