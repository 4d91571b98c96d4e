"""How a model is trained."""

import numbers
from dataclasses import dataclass

from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.keywords import OpeningOptions, names_of
from pagekin.engine.settings.options import check_count

METHODS = ("linear", "ngram")
CRAWL_OPTIONS = names_of(OpeningOptions)
DEFAULT_METHOD = "linear"
DEFAULT_N, DEFAULT_PATH_WEIGHT, DEFAULT_FOLDS = 4, 1.5, 4
_LONGEST_N, _HEAVIEST_PATH = 64, 1000


@dataclass(frozen=True)
class Settings:
    method: str = DEFAULT_METHOD
    n: int = DEFAULT_N
    path_weight: float = DEFAULT_PATH_WEIGHT

    @classmethod
    def of(cls, method: str | None, n: int | None, path_weight: float | None) -> "Settings":
        """Checked settings, in which None stands for the default."""
        method = DEFAULT_METHOD if method is None else method
        if method not in METHODS:
            raise UsageError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
        for name, value in (("n", n), ("path_weight", path_weight)):
            if value is not None and method != "ngram":
                raise UsageError(f"{name} applies to the method ngram, not to {method}")
        check_count("n", n)
        if n is not None and n > _LONGEST_N:
            raise UsageError(f"n must be at most {_LONGEST_N}, not {n}")
        weight: object = DEFAULT_PATH_WEIGHT if path_weight is None else path_weight
        if not isinstance(weight, numbers.Real) or not 0 <= float(weight) <= _HEAVIEST_PATH:
            raise UsageError(f"path_weight must be a number from 0 to {_HEAVIEST_PATH}, not {weight!r}")
        return cls(method, int(n or DEFAULT_N), float(weight))
