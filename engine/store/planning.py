"""Dividing input files into parts, and knowing the parts that were encoded before."""

import hashlib
import json
import logging
import os
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from pagekin.engine.readers.sources import UNKNOWN_SIZE, Source, expand_inputs, is_remote, list_sources
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.store.manifest import Part, Recipe

# Small files share a part up to these limits. A change to one file costs the encoding of its part.
PART_BYTES = 256 << 20
PART_FILES = 20_000
PARTS_A_THREAD = 4  # Of Dask workers, so that they finish together.
_log = logging.getLogger("pagekin")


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


def with_earlier(
    earlier: list[str] | None, names: list[str] | None, sources: list[Source] | None
) -> tuple[list[str], list[Source]]:
    """Inputs that were named before stay, and keep their places, unless the new ones take them in."""
    advice = "store the new pages in another folder, or hold only these inputs with --replace"
    if earlier is None or names is None or sources is None:
        raise UsageError(f"pages in memory or from a pipe cannot be added, or added to; {advice}")
    named = set(names)
    if named.issuperset(earlier):
        return names, sources
    covered, held = set(map(_identity, sources)), dict[str, Source]()
    staying = []
    for name in dict.fromkeys([*earlier, *names]):
        try:
            files = {_identity(source): source for source in list_sources([name])}
        except UsageError as error:
            raise UsageError(f"{error}, and it is an earlier input of this corpus; {advice}") from error
        new = {identity: source for identity, source in files.items() if identity not in held}
        if new and (name in named or not covered.issuperset(files)):
            staying.append(name)
            held |= new
    if others := len(set(staying) - named):
        _log.info("Earlier inputs that stay in the corpus: %s (--replace drops them)", f"{others:,}")
    # Listed together, so that inputs with the same paths inside them get distinct ids.
    together = {_identity(source): source for source in reversed(list_sources(staying))}
    return staying, [together.get(identity, source) for identity, source in held.items()]


def _identity(source: Source) -> str:
    return source.path if is_remote(source.path) else os.path.abspath(source.path)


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
        return ((Part(run[0].path, len(run), _digest(run, recipe)), run) for run in divide(files, most_bytes))

    start = at = 0
    while at < len(sources):
        for part in starting_with.get(sources[at].path, ()):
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
    files = [(source.path, source.prefix, source.size, source.mtime, source.named) for source in sources]
    text = json.dumps([asdict(recipe), files], sort_keys=True)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
