"""PageToVec arrays for Python."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pagekin.engine.settings.options import READING, Options
from pagekin.engine.store.loading import load_corpus

OPTIONS = (*(name for name in READING if name != "keep"), "boilerplate")


def vectors(inputs: Any, **options: Any) -> NDArray[np.int8]:
    """The PageToVec array of each input page, shaped [pages, 512], in input order.

    A cell is 1 for content, -1 for a link and 0 for neither. An unusable page is reported, and keeps its
    place as a row of zeros. `boilerplate` replaces the keywords that mark an element to be skipped.
    """
    return np.array(load_corpus(inputs, ("vector",), Options.of(options, OPTIONS)).array("vector"))
