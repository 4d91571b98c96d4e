"""Telling which short runs of text are dates, in any language that writes numbers with digits."""

import re

import numpy as np

from pagekin.engine.extraction.trees.forest import Forest
from pagekin.engine.extraction.trees.tags import CODE, TIME, VERBATIM
from pagekin.kernels.arrays import Array, Bools

_AGO = "ago|atrás|fa|geleden|lalu|önce|sedan|siden|temu|trước|назад|тому|پیش|पहले"
_BEFORE = "|".join(rf"(?<={word}\ \d)" for word in ("[Vv]or", "[Hh]ace", "[Hh]á", r"y\ a", "منذ", "قبل"))
# Every form starts at a digit, which lets the search skip quickly.
_DATE = re.compile(
    rf"""\d(?<!\d\d)(?:
      \d?[^\d\0]{{1,14}}(?:199|20[0-4])\d(?!\d)   # 3 May 2021, May 3rd, 2021 and 03.05.2021
    | (?<=[12])(?:99|0[0-4])\d[^\d\0]{{1,7}}\d\d?(?!\d)  # 2021-05-03 and 2021年5月3日
    | \d?:[0-5]\d(?!\d) | \d?([/-])\d\d?\1\d\d(?!\d) | \d\.\d\d\.\d\d(?!\d) | \d?月\d
    | \d?\ ?\w{{1,9}}(?:\ (?:{_AGO})\b|前|\ 전) | {_BEFORE}
    )""",
    re.VERBOSE,
)


def dated(forest: Forest, runs: Array, among: Bools) -> Bools:
    """For each run, whether it is `among` those asked about and holds a date."""
    among = among & (runs["traits"] & (VERBATIM | CODE) == 0)
    found: Bools = among & (runs["traits"] & TIME != 0)
    numeric = np.flatnonzero(among & ~found & (runs["digits"] > 0))
    nodes = forest.nodes[runs["node"][numeric]]
    texts = (forest.markup[start:stop].strip() for start, stop in nodes[["start", "stop"]].tolist())
    joined = b"\0".join(text.replace(b"\0", b"") for text in texts).decode(errors="replace")
    number = at = 0
    for date in _DATE.finditer(joined):
        number, at = number + joined.count("\0", at, date.start()), date.start()
        found[numeric[number]] = True
    return found
