"""`pagekin.assign`."""

import os
from typing import TYPE_CHECKING, Any

from pagekin.engine.api.frames import input_index, page_frame
from pagekin.engine.files.output import PathLike
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.templates.assigning import Assigner, joined

if TYPE_CHECKING:
    import pandas as pd


def assign(templates: PathLike, inputs: Any, **options: Any) -> "pd.DataFrame":
    """Label new pages with the templates that `Clustering.save` stored in the folder `templates`.

    Returns a row a page, in input order, with the columns of `Clustering.pages`, then `nearest` and `score`:
    the template of the page's most similar exemplar, and their score. `cluster` is `nearest` if the score
    reaches the threshold, or else -1. The measure and grouping are those saved; `threshold` may be changed.
    """
    if not isinstance(templates, str | os.PathLike):
        raise UsageError(f"templates must be the folder that save() wrote, not a {type(templates).__name__}")
    assigner = Assigner(templates, options)
    columns = joined(assigner.tables(inputs))
    return page_frame(columns, input_index(inputs, len(columns["id"]), assigner.options))
