"""Keeping every stored page when a corpus is encoded again, or saying why that cannot be done."""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from pagekin.engine.readers.batching import Request
from pagekin.engine.readers.opening import read_source
from pagekin.engine.readers.sources import CORPUS_MANIFEST, UNKNOWN_SIZE, Source, is_remote, list_sources
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.store.folder import Folder
from pagekin.engine.store.manifest import Manifest, Part, Recipe
from pagekin.engine.store.origins import (
    Origin,
    as_stored,
    lacks_password,
    origins_of,
    place_of,
    places_of,
    spelling,
)
from pagekin.engine.store.planning import PART_BYTES, plan_parts
from pagekin.engine.store.writing import is_intact

_log = logging.getLogger("pagekin")


def refusal(reason: str) -> UsageError:
    return UsageError(f"{reason}; encode into another folder, or hold only these inputs with --replace")


class Held(NamedTuple):
    """A part that stays as it is, without its files being read."""

    part: Part
    origins: list[Origin] | None
    after: set[str]  # The paths of this run's files that were stored since the held part before it.


class Keeper:
    """Sorts the parts of a corpus into those that are held and those whose files are among `sources`."""

    def __init__(self, folder: Folder, former: Manifest, names: list[str], sources: list[Source]) -> None:
        self._folder, self._former, self._here = folder, former, place_of(folder.name)
        self._sizes = folder.sizes()
        self._stored = list(former.files)
        self._by_place = {file.place: file for files in self._stored for file in files or ()}
        self._moved: dict[str, str] = {}  # From a stored file's place to its place now.
        places = places_of(sources)
        self._named = set(places)
        self.inputs: list[tuple[str, str | None]] = []  # Each name, and its place.
        self.sources = sources
        self.held: list[Held] = []
        self.live: list[Part] = []  # The other parts, which stay if their files are unchanged.
        self.replaced = 0  # Stored pages of files that have changed.
        self._find_moved(sources, places)
        self._add_earlier_inputs(names)

    def sort_parts(self, recipe: Recipe, options: Options) -> None:
        at_place = dict(zip(places_of(self.sources), self.sources, strict=True))
        self._trace_unrecorded(at_place)
        before, covered = set[str](), set[str]()
        for part, files in zip(self._former.parts, self._stored, strict=True):
            places = [self._moved.get(file.place, file.place) for file in files or ()]
            now = [(file, at_place.get(place)) for file, place in zip(files or (), places, strict=True)]
            here = [(file, source) for file, source in now if source and _is_readable(file, source)]
            changed = [file for file, source in here if not file.is_unchanged(source)]
            is_whole = len(here) == part.files
            # Encoding it under another name would change its ids, which nobody asked for.
            is_elsewhere = is_whole and self._named.isdisjoint(places) and here[0][1].path != part.first
            if not is_whole or is_elsewhere:
                if not (obstacle := self._obstacle(part, recipe, changed)):
                    moved = [file._replace(place=place) for (file, _), place in zip(now, places, strict=True)]
                    self.held.append(Held(part, moved or None, before))
                    before = set()
                    covered.update(source.path for _, source in now if source)
                    continue
                if not is_whole and part.usable:
                    readable = {file for file, _ in here}
                    gone = next((file.place for file, _ in now if file not in readable), part.first)
                    why = (
                        "must be named again with its password"
                        if lacks_password(gone)
                        else "is gone or unreadable"
                    )
                    raise refusal(f"the stored pages of {gone} would be lost: it {why}, and {obstacle}")
            self.live.append(part)
            before.update(source.path for _, source in here)
            if changed:
                others = [source for file, source in here if file.is_unchanged(source)]
                self.replaced += max(0, part.pages - _count_rows(others, options))
        self.sources = [source for source in self.sources if source.path not in covered]

    def with_held(self, encoded: list[tuple[Part, list[Origin]]]) -> list[tuple[Part, list[Origin] | None]]:
        """All parts in row order. A held one follows the files that it followed before."""
        ends = {file.path: end for end, (_, files) in enumerate(encoded, 1) for file in files}
        parts: list[tuple[Part, list[Origin] | None]] = []
        start = 0
        for part, origins, after in self.held:
            end = max([start, *(ends.get(as_stored(path), 0) for path in after)])
            parts += [*encoded[start:end], (part, origins)]
            start = end
        return [*parts, *encoded[start:]]

    def check_kept(self, parts: list[Part]) -> None:
        """Other options can make the pages of an unchanged file unusable."""
        before, after = (sum(part.usable for part in each) for each in (self._former.parts, parts))
        if after < before - self.replaced:
            raise refusal(f"read again, the files give {after:,} usable pages, and the corpus has {before:,}")

    def _obstacle(self, part: Part, recipe: Recipe, changed: list[Origin]) -> str | None:
        """Why the part must be encoded again."""
        if recipe != self._former.recipe:
            return "other features, fields or options need every file read again"
        if changed:
            return f"they share a shard with those of {changed[0].place}, which has changed"
        return None if is_intact(self._folder, part, self._sizes) else "their shard is damaged"

    def _add_earlier_inputs(self, names: list[str]) -> None:
        """Inputs that were named before stay, and keep their order, unless the new ones take them in."""
        in_full = {as_stored(name): name for name in names}
        earlier = [
            (
                in_full.get(name, name),
                place_of(name) if place and self._came_along(place, place_of(name)) else place,
            )
            for name, place in zip(self._former.inputs or (), self._former.places, strict=True)
        ]
        named = list(dict.fromkeys(self._new_input(name, earlier) for name in names))
        places = dict(named)  # An earlier input that is named again may have moved.
        earlier = list(dict.fromkeys((name, places.get(name, place)) for name, place in earlier))
        self.inputs = list(named)
        if set(named).issuperset(earlier) and [name for name, _ in named] == names:
            return
        found, staying, self.inputs = dict[str, Source](), [], []
        idle = []  # Folders that add nothing now, but may gain files.
        for entry in dict.fromkeys([*earlier, *named]):
            try:
                files = _by_place(_files_in(spelling(*entry)))
            except UsageError:  # It is gone, and its parts are held.
                self.inputs.append(entry)
                continue
            new = {place: source for place, source in files.items() if place not in found}
            if new and (entry in named or not self._named.issuperset(files)):
                self.inputs.append((entry[0], entry[1] or place_of(entry[0])))
                staying.append(spelling(*entry))
                found |= new
            elif os.path.isdir(spelling(*entry)):
                idle.append(entry)
        in_use = {place for _, place in self.inputs}
        self.inputs += [entry for entry in idle if entry[1] not in in_use]
        if others := len(set(self.inputs) - set(named)):
            _log.info("Earlier inputs that stay in the corpus: %s (--replace drops them)", f"{others:,}")
        # Listed together, so that inputs with the same paths inside them get distinct ids.
        together = _by_place(list_sources(staying)[::-1])
        self.sources = [together.get(place, source) for place, source in found.items()]
        self._find_moved(self.sources, list(found))

    def _new_input(self, name: str, earlier: list[tuple[str, str | None]]) -> tuple[str, str | None]:
        """A name that stands for other files than it did is spelled out in full, so that ids differ."""
        place = place_of(name)
        others = (old for typed, old in earlier if typed == name and old and old != place)
        return place if any(not self._holds_moved(old, place) for old in others) else name, place

    def _holds_moved(self, old: str, new: str) -> bool:
        return any(was.startswith(old) and now.startswith(new) for was, now in self._moved.items())

    def _find_moved(self, sources: list[Source], places: list[str]) -> None:
        """Otherwise the pages of a file that was moved would be stored twice."""
        present = set(places)
        absent = [file for place, file in self._by_place.items() if place not in present]
        by_path = {file.path: file for file in absent}
        by_facts = {(os.path.basename(file.place), file.size, file.mtime): file for file in absent}
        for source, place in zip(sources, places, strict=True) if absent else ():
            if place in self._by_place or is_remote(place):
                continue
            twin = by_facts.get((os.path.basename(place), source.size, source.mtime))
            if (file := by_path.get(source.path)) and self._came_along(file.place, place):
                if file.size != source.size:
                    raise refusal(
                        f"the corpus has moved, and {source.path} may or may not be the stored {file.place}"
                    )
                self._moved[file.place] = place
            elif twin and not os.path.lexists(twin.place):
                self._moved[twin.place] = place

    def _came_along(self, old: str, new: str) -> bool:
        """Whether the corpus has moved, and `new` lies beside it as `old` did."""
        home = self._former.home or self._here
        if home == self._here or any(map(is_remote, (old, new, home, self._here))):
            return False
        with suppress(ValueError):  # They are on two drives.
            return os.path.relpath(old, home) == os.path.relpath(new, self._here)
        return False

    def _trace_unrecorded(self, at_place: dict[str, Source]) -> None:
        """Release 1.0.0 recorded no origins, but a part's digest shows which unchanged files are its own."""
        parts = self._former.parts
        if None not in self._stored:
            return
        known = self._by_place.keys() | self._moved.values()
        free = {as_stored(source.path): source for place, source in at_place.items() if place not in known}
        for files in self._unrecorded_runs(free):
            for part, run in plan_parts(files, self._former.recipe, parts, PART_BYTES):
                if part in parts and self._stored[parts.index(part)] is None:
                    self._stored[parts.index(part)] = origins_of(run)
        traced = {file.path for files in self._stored for file in files or ()}
        unclaimed = {source.path for files in self._unrecorded_runs(free) for source in files} - traced
        for number, part in enumerate(parts):
            if self._stored[number] is not None or not (part.first in free or (part.files > 1 and unclaimed)):
                continue
            if part.files > 1 or not (os.path.isabs(part.first) or is_remote(part.first)):
                raise refusal(
                    f"{part.first} or a file stored with it is gone, has changed, or was in another folder, "
                    "and pagekin 1.0.0 did not record enough to tell which"
                )
            self._stored[number] = [Origin(part.first, place_of(part.first), UNKNOWN_SIZE, 0)]

    def _unrecorded_runs(self, free: dict[str, Source]) -> Iterator[list[Source]]:
        """What the earlier inputs hold now; then the same without files that came after the last run."""
        names = [name for name in self._former.inputs or () if _can_list(name)]
        yield (files := [source for source in list_sources(names) if source.path in free])
        if not is_remote(self._here):
            written = os.stat(os.path.join(self._here, CORPUS_MANIFEST)).st_mtime_ns
            yield [source for source in files if source.mtime <= written]


def _by_place(sources: list[Source]) -> dict[str, Source]:
    return dict(zip(places_of(sources), sources, strict=True))


def _files_in(name: str) -> list[Source]:
    if lacks_password(name):  # The server must not see a wrong one.
        raise UsageError(f"{name} needs its password")
    return list_sources([name])


def _can_list(name: str) -> bool:
    with suppress(UsageError):
        return bool(_files_in(name))
    return False


def _is_readable(file: Origin, source: Source) -> bool:
    """A link that led nowhere before has lost nothing."""
    return is_remote(source.path) or file.size == UNKNOWN_SIZE or os.access(source.path, os.R_OK)


def _count_rows(sources: list[Source], options: Options) -> int:
    request = Request(options)
    tasks = (task for source in sources for task in read_source(source, request))
    return sum(len(batch.rows) for task in tasks for batch in task())
