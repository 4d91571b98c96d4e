"""Naming and merging templates."""

from collections.abc import Iterable
from dataclasses import replace

from pagekin.engine.settings.errors import UsageError
from pagekin.engine.templates.editing.changes import census_of
from pagekin.engine.templates.naming import as_name, listed_words, templates_called, unknown_template
from pagekin.engine.templates.saved.contents import Saved, Template, Variant


def ids_of(saved: Saved, words: Iterable[int | str]) -> list[int]:
    ids = []
    for word in (part for given in words for part in listed_words(given, saved.names)):
        if not (called := templates_called(word, saved.names)):
            raise unknown_template(word, saved.names, "; 'pagekin templates list' shows those that there are")
        ids += called
    return list(dict.fromkeys(ids))


def one_id(saved: Saved, word: int | str) -> int:
    if len(ids := ids_of(saved, [word])) > 1:
        raise UsageError(f"{word!r} stands for the templates {', '.join(map(str, ids))}; give one id")
    return ids[0]


def named(saved: Saved, word: int | str, name: str | None) -> Saved:
    name = None if name is None or name == "" else as_name(name)
    return saved.with_templates(
        *(saved.templates[each]._replace(name=name) for each in ids_of(saved, [word]))
    )


def merged(saved: Saved, ids: list[int]) -> Saved:
    """The first keeps its id, and gets the others' variants. No template has their ids again."""
    if len(ids) < 2:
        raise UsageError("merging needs two different templates at least; name them all after the folder")
    first, *others = templates = [saved.templates[each] for each in ids]
    if len(groups := sorted({each.group for each in templates})) > 1:
        raise UsageError(
            f"templates of different groups ({groups[0]!r} and {groups[1]!r}) cannot be merged, "
            "as a page is compared only with its own group; give them the same name instead"
        )
    census = census_of(saved, first.cluster)
    for other in others:
        census = census.plus(census_of(saved, other.cluster))
    thresholds = [
        saved.options["threshold"] if each.threshold is None else each.threshold for each in templates
    ]
    whole = first._replace(
        variants=tuple(variant for each in templates for variant in _named_variants(each)),
        size=sum(each.size for each in templates),
        latest=sum(each.latest for each in templates),
        name=next((each.name for each in templates if each.name), None),
        note=first.note if all(each.note == first.note for each in others) else "",
        threshold=None if all(each.threshold is None for each in templates) else min(thresholds),
        census=census.packed(),
    )
    kept = {cluster: each for cluster, each in saved.templates.items() if cluster not in ids[1:]}
    return replace(saved, templates=kept | {first.cluster: whole}).with_exemplars(saved.exemplars)


def _named_variants(template: Template) -> tuple[Variant, ...]:
    first, *others = template.variants
    if others and any(each.name for each in template.variants):
        return template.variants
    return first._replace(name=template.name), *others
