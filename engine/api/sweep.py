"""`pagekin.sweep`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Unpack

from pagekin.engine.backends.choose import choose_backend
from pagekin.engine.clustering.thresholds import Sweep
from pagekin.engine.measures.distinct import distinct_pages, features_of
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import SweepOptions, names_of
from pagekin.engine.settings.options import Options, as_share
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.store.loading import load_corpus

if TYPE_CHECKING:
    import pandas as pd


@with_options
def sweep(
    inputs: Any,
    *,
    thresholds: Iterable[float] | None = None,
    label_field: str | None = None,
    **options: Unpack[SweepOptions],
) -> "pd.DataFrame":
    """Cluster the pages at several thresholds, from one encoding, and suggest one.

    Returns a row for each threshold: `threshold`, `clusters`, `unclustered`, `largest`, `silhouette` and
    `suggested`.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        thresholds: The thresholds to try. By default they are steps of 0.05 around the measure's own.
        label_field: A field that holds known labels. It adds the columns `ari`, `homogeneity` and
            `completeness`; the suggestion never reads it.
    """
    import pandas as pd

    chosen, values = Options.of(options, names_of(SweepOptions)), _checked(thresholds)
    if label_field is not None and not isinstance(label_field, str):
        raise UsageError("label_field must be the name of a field")
    backend = choose_backend(chosen)
    features = (*features_of(chosen), *(("salience", "marks", "signs") if chosen.measure == "layout" else ()))
    corpus = load_corpus(inputs, features, chosen, [label_field] if label_field else [])
    tried = Sweep(corpus, distinct_pages(corpus, chosen, backend), chosen, backend, values)
    return pd.DataFrame(tried.columns(corpus.field(label_field) if label_field else None))


def _checked(thresholds: Iterable[float] | None) -> list[float] | None:
    if thresholds is None:
        return None
    several = isinstance(thresholds, Iterable) and not isinstance(thresholds, str)
    values: list[Any] = list(thresholds) if several else [thresholds]
    if not values or None in values:
        raise UsageError("thresholds must be one or more numbers from 0 to 1")
    # `arange` gives 0.7999999999999999 for 0.8.
    return [round(as_share("each threshold", value), 12) for value in values]
