"""Learning a rule for each template of a crawl, on all cores."""

from collections.abc import Iterable, Mapping

import numpy as np

from pagekin.engine.extraction.crawl import Crawl
from pagekin.engine.extraction.rules import Rule
from pagekin.engine.extraction.tables import TEXT, type_of
from pagekin.engine.extraction.text.learning import learn_text, summarised
from pagekin.engine.settings.progress import stage
from pagekin.kernels.arrays import Array, Int64s
from pagekin.kernels.threads import run_each

TEXT_SAMPLE = 16
FIELD_SAMPLE = 16


def rows_by_template(labels: Array) -> dict[int, Int64s]:
    order = np.argsort(labels, kind="stable")
    clusters, starts = np.unique(labels[order], return_index=True)
    groups = zip(clusters.tolist(), np.split(order, starts[1:]), strict=False)
    return {cluster: rows for cluster, rows in groups if cluster >= 0}


def with_selectors(rule: Rule, crawl: Crawl, rows: Int64s) -> Rule:
    """As it is shown and saved. Main text needs no selectors, so they are sought only then."""
    if not rule.text or rule.text.content:
        return rule
    return rule._replace(text=summarised(rule.text, crawl.documents(crawl.sample(rows, TEXT_SAMPLE))))


def learn_rules(
    crawl: Crawl,
    members: Mapping[int, Int64s],
    clusters: Iterable[int],
    kind: str,
    jobs: int,
    will_save: bool = False,
) -> dict[int, Rule]:
    """Of main text, of a type, or of fields from nothing. A template whose pages show none gets no rule."""
    wanted = list(clusters)

    def learn(number: int) -> Rule:
        rows = members[wanted[number]]
        if kind == TEXT:
            rule = learn_text(crawl.documents(crawl.sample(rows, TEXT_SAMPLE)))
        elif type_of(kind):
            from pagekin.engine.extraction.typed.teaching import learn_typed

            rule = Rule(None, learn_typed(crawl, rows, kind, will_save))
        else:
            from pagekin.engine.extraction.fields.automatic.learning import learn_slots

            sample = crawl.sample(rows, FIELD_SAMPLE)
            rule = Rule(None, learn_slots(crawl.documents(sample), will_save))
        advance(1)
        return rule

    with stage("learn", len(wanted)) as advance:
        rules = run_each(learn, len(wanted), jobs)
    return {cluster: rule for cluster, rule in zip(wanted, rules, strict=True) if rule.text or rule.fields}
