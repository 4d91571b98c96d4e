"""Tables for Python callers."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd


def data_frame(*arguments: Any, **options: Any) -> "pd.DataFrame":
    """As `pandas.DataFrame`. JSON can hold half of an emoji, which is spelled out as it is in CSV."""
    import pandas as pd

    try:
        return pd.DataFrame(*arguments, **options)
    except UnicodeEncodeError:
        return pd.DataFrame(*map(_spelled, arguments), **_spelled(options))


def _spelled(value: Any) -> Any:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {_spelled(key): _spelled(each) for key, each in value.items()}
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        return list(map(_spelled, value))
    return value
