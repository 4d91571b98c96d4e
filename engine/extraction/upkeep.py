"""Keeping saved rules right as their templates are merged and split.

A merge leaves each rule under the id that it had, for the pages that its template would have had.
"""

from collections import Counter
from pathlib import Path

import numpy as np

from pagekin.engine.extraction.rules import Rule, TextRule
from pagekin.engine.extraction.saving import RuleBook, read_rules, write_rules
from pagekin.engine.extraction.tables import FIELDS
from pagekin.engine.settings.options import Options
from pagekin.engine.templates.finding import Finder, Found, summarised
from pagekin.engine.templates.saved.contents import Saved
from pagekin.kernels.arrays import Int32s


def rule_ids(saved: Saved, found: Found, book: RuleBook | None) -> Int32s:
    """For each page, the id under which its rule is, or would be.

    Fields are chosen for a whole template, so a part of one that has none takes another part's.
    """
    ids, places = found.labels.copy(), found.types if saved.types else found.families
    for cluster in np.unique(ids[ids >= 0]).tolist():
        if not saved.templates[cluster].origins:
            continue
        origins = {place: origin.cluster for place, origin in saved.origins_of(cluster).items()}
        if book and book.kind == FIELDS:
            shared = next((each for each in (cluster, *origins.values()) if each in book.rules), cluster)
            origins = {place: each if each in book.rules else shared for place, each in origins.items()}
        rows = np.flatnonzero(found.labels == cluster)
        ids[rows] = [origins.get(place, cluster) for place in places[rows].tolist()]
    return ids


def share_out_rules(folder: Path, before: Saved, after: Saved, parts: list[int], options: Options) -> None:
    """Each part of a split takes the rules that its exemplars had. The caller holds the folder."""
    if not (book := read_rules(folder)):
        return
    exemplars = after.exemplars.take(np.flatnonzero(np.isin(after.exemplars.clusters, parts)))
    groups = [after.templates[parts[0]].group] * len(exemplars.clusters)
    found = Finder(before, options).find(summarised(exemplars.corpus), groups)
    had = rule_ids(before, found._replace(labels=np.full_like(found.labels, parts[0])), book)
    rules = {each: rule for each, rule in book.rules.items() if each != parts[0]}
    for part in parts:
        sources = Counter(had[exemplars.clusters == part].tolist()).most_common()
        if own := [book.rules[each] for each, _ in sources if each in book.rules]:
            rules[part] = _joined(own)
    write_rules(folder, book._replace(rules=rules))


def drop_unused_rules(folder: Path, saved: Saved) -> None:
    """The caller holds the folder."""
    ids = {
        *saved.templates,
        *(origin.cluster for each in saved.templates.values() for origin in each.origins),
    }
    if (book := read_rules(folder)) and not book.rules.keys() <= ids:
        kept = {each: rule for each, rule in book.rules.items() if each in ids}
        write_rules(folder, book._replace(rules=kept))


def _joined(rules: list[Rule]) -> Rule:
    texts = [rule.text for rule in rules if rule.text]
    fields = tuple(dict.fromkeys(field for rule in rules for field in rule.fields))
    shares = [rule.found for rule in rules]
    found = {name: min(each.get(name, 0) for each in shares) for own in shares for name in own}
    return Rule(joined_texts(texts) if texts else None, fields, found)


def joined_texts(texts: list[TextRule]) -> TextRule:
    """The first, with the others' selectors to try after its own."""
    content = dict.fromkeys(each for text in texts for each in text.content)
    drop = dict.fromkeys(each for text in texts for each in text.drop)
    return texts[0]._replace(content=tuple(content), drop=tuple(drop))
