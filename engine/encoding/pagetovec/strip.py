"""A vector as one line of text."""

import numpy as np

from pagekin.kernels.arrays import Array

CONTENT, LINK, NOTHING = "#", "-", "."
LEGEND = f"{CONTENT} content, {LINK} links, {NOTHING} neither"


def strip(vector: Array, width: int = 64) -> str:
    """`width` characters, or one a cell if that is fewer. Each shows the commoner sign of its cells."""
    marks = []
    for cells in np.array_split(np.asarray(vector), max(1, min(width, len(vector)))):
        marks.append(NOTHING if not cells.any() else CONTENT if cells.sum() > 0 else LINK)
    return "".join(marks)
