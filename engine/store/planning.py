"""Dividing input files into parts, and knowing the parts that were encoded before."""

import hashlib
import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from pagekin.engine.readers.sources import UNKNOWN_SIZE, Source, expand_inputs, is_remote
from pagekin.engine.store.manifest import Part, Recipe
from pagekin.engine.store.origins import as_stored

# Small files share a part up to these limits. A change to one file costs the encoding of its part.
PART_BYTES = 256 << 20
PART_FILES = 20_000
PARTS_A_THREAD = 4  # Of Dask workers, so that they finish together.


def files_of(inputs: Any) -> list[Source] | None:
    """None unless every input is a file that can be read again, by this process or another."""
    if not isinstance(inputs, list):
        return None
    sources = []
    for item in expand_inputs(inputs):
        if not isinstance(item, Source):
            return None
        if item.named and item.size == UNKNOWN_SIZE and not is_remote(item.path):
            return None
        sources.append(item)
    return sources


def part_size(sources: Sequence[Source], threads: int) -> int:
    return min(PART_BYTES, sum(source.size for source in sources) // (PARTS_A_THREAD * threads))


def divide(sources: Iterable[Source], most_bytes: int) -> Iterator[list[Source]]:
    run: list[Source] = []
    size = 0
    for source in sources:
        if run and (size + source.size > most_bytes or len(run) >= PART_FILES):
            yield run
            run, size = [], 0
        run.append(source)
        size += source.size
    if run:
        yield run


def plan_parts(
    sources: list[Source], recipe: Recipe, earlier: Iterable[Part], most_bytes: int
) -> Iterator[tuple[Part, list[Source]]]:
    """An earlier part stands wherever its files still come in a row, unchanged. The others are new."""
    starting_with = defaultdict(list)
    for part in earlier:
        starting_with[part.first].append(part)

    def new(files: list[Source]) -> Iterator[tuple[Part, list[Source]]]:
        return (
            (Part(as_stored(run[0].path), len(run), _digest(run, recipe)), run)
            for run in divide(files, most_bytes)
        )

    start = at = 0
    while at < len(sources):
        for part in starting_with.get(as_stored(sources[at].path), ()):
            if part.digest == _digest(run := sources[at : at + part.files], recipe):
                yield from new(sources[start:at])
                yield part, run
                start = at = at + part.files
                break
        else:
            at += 1
    yield from new(sources[start:])


def _digest(sources: list[Source], recipe: Recipe) -> str:
    if any(is_remote(source.path) and not source.mtime for source in sources):  # A change would not show.
        return secrets.token_hex(16)
    files = [(as_stored(each.path), each.prefix, each.size, each.mtime, each.named) for each in sources]
    text = json.dumps([asdict(recipe), files], sort_keys=True)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
