"""A value for each row, as a JSON array. Each object in it is `{type: value}`, for a type that JSON lacks."""

import json
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

_PLAIN = {str, int, float, bool, type(None)}
# In the order in which they are tried: a datetime is a date too.
_TYPES: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "dict": (dict, lambda value: _packed(list(value.items())), dict),
    "tuple": (tuple, lambda value: _packed(list(value)), tuple),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (
        timedelta,
        lambda span: [span.days, span.seconds, span.microseconds],
        lambda v: timedelta(*v),
    ),
    "decimal": (Decimal, str, Decimal),
}


def pack_column(values: list[Any]) -> bytes:
    # The standard encoder keeps lone surrogates, NaN and integers of any size.
    return json.dumps(_packed(values), separators=(",", ":")).encode()


def unpack_column(data: memoryview) -> list[Any]:
    values: list[Any] = json.loads(str(data, "ascii"), object_hook=_unpacked)
    return values


def _packed(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if type(value) in _PLAIN:
        return value
    if isinstance(value, list):
        return value if set(map(type, value)) <= _PLAIN else [_packed(item) for item in value]
    for name, (kind, pack, _) in _TYPES.items():
        if isinstance(value, kind):
            return {name: pack(value)}
    return str(value)


def _unpacked(tagged: dict[str, Any]) -> Any:
    ((name, value),) = tagged.items()
    return _TYPES[name][2](value)
