"""Casts for arguments, as Numba compiles a step again for each width of integer and each literal."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

wide = cast(Callable[[Any], int], np.int64)
flag = cast(Callable[[bool], bool], np.bool_)
