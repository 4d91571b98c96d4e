"""`pagekin.assign`."""

from typing import TYPE_CHECKING, Any

from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.api.load import saved_in
from pagekin.engine.templates.assigning import Assigner, joined

if TYPE_CHECKING:
    import pandas as pd


def assign(templates: Any, inputs: Any, **options: Any) -> "pd.DataFrame":
    """Label new pages with `templates`: the folder that `Clustering.save` wrote, or what `load` gives.

    Returns a row a page, in input order, with the columns of `Clustering.pages`, then `nearest`, `score` and
    `name`. `cluster` is `nearest` if the score against the most similar exemplar reaches the threshold,
    or else -1. The measure and grouping are those saved; `threshold` may be changed.
    """
    assigner = Assigner(saved_in(templates), options)
    columns = joined(assigner.tables(inputs))
    return page_frame(columns, input_index(inputs, len(columns["id"]), assigner.options))
