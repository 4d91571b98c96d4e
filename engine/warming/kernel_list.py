"""The kernels that each part of the usual job calls, with the types of their arguments.

`python -m tests.warming.recording` writes kernel_list.json, and a test keeps it true. In it a number is the
name of its type; an array is its type, its dimensions and whether it is writable; a tuple is a list; and a
named tuple or a record's type is a reference to the table of `types`.
"""

import json
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np

PATH = Path(__file__).with_suffix(".json")


class Listed(NamedTuple):
    module: str
    name: str
    cost: int  # Only its order matters.
    arguments: list[Any]

    def signature(self) -> tuple[Any, ...]:
        return tuple(numba.typeof(_example(argument)) for argument in self.arguments)


def kernels_of(parts: Iterable[str]) -> list[Listed]:
    """The costliest first, so that processes that share them end together."""
    kernels = (Listed(*entry) for part in parts for entry in _document()["parts"][part])
    return sorted(kernels, key=lambda kernel: -kernel.cost)


@cache
def _document() -> Any:
    return json.loads(PATH.read_bytes())


def _example(kind: Any) -> Any:
    if isinstance(kind, list):
        return tuple(map(_example, kind))
    types = _document()["types"]
    if kind in types:
        module, _, name = kind.rpartition(".")
        return getattr(import_module(module), name)(*map(_example, types[kind]))
    element, *shape = kind.split()
    dtype = np.dtype(types.get(element, element))
    if not shape:
        return dtype.type(0)
    array = np.zeros((1,) * int(shape[0].removesuffix("d")), dtype)
    array.flags.writeable = "readonly" not in shape
    return array
