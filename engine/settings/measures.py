"""The measures, and their defaults.

A measure's module has `features(options)`, the names of the features it reads, and
`build(corpus, rows, options, backend)`, which returns a `Scorer` whose page `i` is `rows[i]`.
"""

from typing import NamedTuple


class Measure(NamedTuple):
    module: str
    threshold: float
    weight: float = 0.0  # The share of the sequence or tree; the rest goes to the set.
    takes_weight: bool = False
    on_gpu: bool = True
    equal_pages_score_one: bool = True  # So they can be collapsed into one.


DEFAULT_MEASURE = "layout"
MEASURES = {
    "layout": Measure("blend", threshold=0.7),
    "blend": Measure("blend", threshold=0.8, weight=0.5, takes_weight=True),
    "structure": Measure("blend", threshold=0.9, weight=1.0),
    "style": Measure("blend", threshold=0.8),
    "tree": Measure("tree", threshold=0.9, weight=1.0, takes_weight=True, on_gpu=False),
    "ncd": Measure("ncd", threshold=0.55, on_gpu=False, equal_pages_score_one=False),
    "vector": Measure("vector", threshold=0.6),
}
