"""Telling stored corpora from the inputs that must be read."""

import os
from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, Any

from pagekin.engine.readers.sources import CORPUS_MANIFEST, is_remote
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.store.folder import folder_at
from pagekin.engine.store.origins import place_of, unpack_origins

if TYPE_CHECKING:
    from pagekin.engine.store.reading import Store


def listed(inputs: Any) -> Any:
    """A list, if the inputs may name files. Tables and streams of pages are left to the readers."""
    if isinstance(inputs, str | os.PathLike):
        return [inputs]
    if isinstance(inputs, Iterator):
        first = list(islice(inputs, 1))
        inputs, path = chain(first, inputs), _path(first[0]) if first else None
        return list(inputs) if path and (is_remote(path) or os.path.exists(path)) else inputs
    return list(inputs) if isinstance(inputs, tuple | set | frozenset) else inputs


def is_store(item: Any) -> bool:
    if (path := _path(item)) is None:
        return False
    if not is_remote(path):
        return os.path.isfile(os.path.join(os.path.expanduser(path), CORPUS_MANIFEST))
    try:
        return folder_at(path).has(CORPUS_MANIFEST)
    except (UsageError, OSError):  # The readers say what is wrong with it.
        return False


def stored_sources(item: Any) -> list[str]:
    """The files that a stored corpus was encoded from. Any other input has none."""
    if not is_store(item):
        return []
    from pagekin.engine.store.reading import Store

    manifest = Store(folder_at(os.fsdecode(item))).manifest
    found = (file.place for packed in manifest.origins if packed for file in unpack_origins(packed))
    return [*(manifest.inputs or ()), *(part.first for part in manifest.parts), *found]


def split_inputs(inputs: Any) -> "tuple[list[Any], list[Store]]":
    """In order, each opened store and each run of other inputs; and the stores alone."""
    inputs = listed(inputs)
    kinds = [is_store(item) for item in inputs] if isinstance(inputs, list) else []
    if not any(kinds):
        return [inputs], []
    from pagekin.engine.store.reading import Store

    runs: list[Any] = []
    opened: set[str] = set()
    for stored, pairs in groupby(zip(kinds, inputs, strict=True), lambda pair: pair[0]):
        items = [item for _, item in pairs]
        if not stored:
            runs.append(items)
        for name in map(os.fsdecode, items if stored else ()):
            if (
                place := place_of(name)
            ) not in opened:  # As with a file, one that is named twice is read once.
                opened.add(place)
                runs.append(Store(folder_at(name)))
    return runs, [run for run in runs if isinstance(run, Store)]


def _path(item: Any) -> str | None:
    if isinstance(item, os.PathLike):
        return os.fsdecode(item)
    return item if isinstance(item, str) and 0 < len(item) <= 4096 and "<" not in item else None
