"""PageToVec arrays for Python."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from pagekin.engine.settings.keywords import VectorsOptions, names_of
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.signatures import with_options
from pagekin.engine.store.loading import load_corpus

OPTIONS = names_of(VectorsOptions)


@with_options
def vectors(inputs: Any, **options: Unpack[VectorsOptions]) -> NDArray[np.int8]:
    """The PageToVec array of each input page, shaped [pages, 512], in input order.

    A cell is 1 for content, -1 for a link and 0 for neither. An unusable page is reported, and keeps its
    place as a row of zeros.

    Args:
        inputs: The pages: a path, markup, records, a table, a stored corpus, or a list of those.
    """
    return np.array(load_corpus(inputs, ("vector",), Options.of(options, OPTIONS)).array("vector"))
