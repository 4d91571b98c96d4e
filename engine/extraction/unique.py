"""Leaving copies of one main text out of a table."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from pagekin.kernels.arrays import Bools, Int64s

Texts = Iterator[tuple[str, str]]  # Each page's main text, and its title.


class Part(NamedTuple):
    """Some rows of a table."""

    pages: Int64s  # Each one's page, by its place in the input.
    columns: dict[str, Any]


def texts_of(parts: Iterable[Part]) -> Texts:
    return (page for _, columns in parts for page in zip(columns["text"], columns["title"], strict=True))


def without(parts: Iterable[Part], is_copy: Bools) -> Iterator[Part]:
    for pages, columns in parts:
        if (kept := ~is_copy[pages]).any():
            rest = {
                name: values[kept] if isinstance(values, np.ndarray) else list(compress(values, kept))
                for name, values in columns.items()
            }
            yield Part(pages[kept], rest)


def without_own_copies(parts: Iterable[Part], copies_in: Callable[[Texts], Bools]) -> Iterator[Part]:
    """For a table of plain text, which waits in a temporary file so as not to be extracted twice."""
    with tempfile.TemporaryFile(prefix="pagekin-") as file:

        def stored(part: Part) -> Part:
            pickle.dump(part, file)
            return part

        is_copy = copies_in(texts_of(map(stored, parts)))
        file.seek(0)
        yield from without(iter(lambda: pickle.load(file) if file.peek(1) else None, None), is_copy)
