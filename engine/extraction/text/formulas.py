"""A typeset formula may be in a page three times: as MathML, as its TeX source, and as placed glyphs."""

import numpy as np

from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.selectors import Selectors
from pagekin.engine.extraction.trees.tags import TAG
from pagekin.kernels.arrays import Bools


def formula_copies(forest: Forest) -> Bools:
    """For each node, whether it is a copy to leave out. The source is what stays."""
    nodes, copies = forest.nodes, np.zeros(len(forest.nodes), np.bool_)
    formulas = np.flatnonzero(nodes["tag"] == TAG["math"])
    if len(formulas):
        annotated = nodes["parent"][nodes["tag"] == TAG["annotation"]]
        parents = nodes["parent"]
        copies = np.isin(parents, annotated[nodes["tag"][annotated] == TAG["semantics"]])
        copies &= nodes["tag"] != TAG["annotation"]
        # The glyphs follow the MathML's wrapper, hidden from screen readers.
        wrappers = parents[formulas]
        following = nodes["end"][wrappers]
        following = following[following < nodes["end"][parents[wrappers]]]
        within = np.array([following, following + 1])
        glyphs = Selectors(["[aria-hidden='true']"]).find(
            forest, forest.page_of(following), 0 * following, within
        )
        copies[glyphs.nodes] = True
    return copies
