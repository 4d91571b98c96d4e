"""Whether the fields that were taught for one template are also another's."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pagekin.engine.document.selectors.steps import Step
from pagekin.engine.extraction.fields.scopes import Page
from pagekin.engine.extraction.fields.table import first_values
from pagekin.engine.extraction.rules import FieldRule

PAGES_COMPARED, LEAST_FIELDS = 4, 2
NEARLY_ALL = 0.9  # Of the taught template's pages. A field that is on so many must be on the other's too.
LEAST_ALIKE = 0.8  # Of the ids and classes of the template that has fewer, the share that both have.


class TaughtPage:
    """A kind of page may be several templates, as when a product on sale has a box more."""

    def __init__(self, rules: Sequence[FieldRule], sample: Sequence[Page]) -> None:
        found = first_values(rules, [page.document for page in sample])
        self._rules, self._names = rules, _usual_names(sample[:: 1 + len(sample) // (PAGES_COMPARED + 1)])
        self._usual = [name for name, values in found.items() if len(values) >= NEARLY_ALL * len(sample)]

    def is_on(self, sample: Sequence[Page]) -> bool:
        """One field is no evidence, since a heading is on every kind of page."""
        if len(self._usual) < LEAST_FIELDS:
            return False
        found = first_values(self._rules, [page.document for page in sample])
        if any(2 * len(found[name]) < len(sample) for name in self._usual):
            return False
        names = _usual_names(sample)
        return len(names & self._names) > LEAST_ALIKE * min(len(names), len(self._names))


def _usual_names(sample: Sequence[Page]) -> set[Step]:
    counts = Counter[Step]()
    for page in sample:
        nodes = page.document.nodes
        named = np.flatnonzero(nodes["attributes_stop"] > nodes["attributes"]).tolist()
        counts.update({step for node in named for step in page.names(node)})
    return {step for step, count in counts.items() if 2 * count > len(sample)}
