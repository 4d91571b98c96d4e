"""`pagekin.assign`."""

from typing import TYPE_CHECKING, Any, Unpack

from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.api.load import saved_in
from pagekin.engine.settings.keywords import AssignOptions
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.templates.assigning import Assigner, joined

if TYPE_CHECKING:
    import pandas as pd


@with_options
def assign(templates: Any, inputs: Any, **options: Unpack[AssignOptions]) -> "pd.DataFrame":
    """Label new pages with saved templates.

    Returns a row for each page, in input order, with the columns of `Clustering.pages`, then `nearest`,
    `score` and `name`. `cluster` is `nearest` if the score against the most similar exemplar reaches the
    threshold, or else -1. The measure and the grouping are those that were saved.

    Args:
        templates: Saved templates: their folder, what `load` gives, or a `Clustering`.
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
        threshold: The least score at which a page joins a template, in place of the saved one.
    """
    assigner = Assigner(saved_in(templates), options)
    columns = joined(assigner.tables(inputs))
    return page_frame(columns, input_index(inputs, len(columns["id"]), assigner.options))
