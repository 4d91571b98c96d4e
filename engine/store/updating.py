"""Bringing a stored corpus up to date with its inputs.

Shards are only ever added, and the manifest changes once, at the end. Until then the folder opens as it was.
"""

import logging
import os
import re
import secrets
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import nullcontext
from contextvars import copy_context
from functools import partial
from typing import Any, NamedTuple

from pagekin.engine.encoding.fields import require_fields
from pagekin.engine.encoding.run import fields_to_read
from pagekin.engine.encoding.table import LAYOUT_COMPANIONS
from pagekin.engine.encoding.versions import VERSIONS, versions_of
from pagekin.engine.files.container import DamageError
from pagekin.engine.readers.pipeline import originals_among, read_inputs
from pagekin.engine.readers.sources import CORPUS_MANIFEST, Source
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage, watcher
from pagekin.engine.store import planning
from pagekin.engine.store.folder import LOCK, Folder, LocalFolder
from pagekin.engine.store.inputs import is_store, listed
from pagekin.engine.store.keeping import Keeper, refusal
from pagekin.engine.store.loading import no_pages
from pagekin.engine.store.manifest import (
    READING_OPTIONS,
    USUAL_FEATURES,
    Manifest,
    Part,
    Recipe,
    read_manifest,
    read_receipt,
    write_manifest,
)
from pagekin.engine.store.origins import Origin, as_stored, origins_of, pack_origins, place_of, unpack_origins
from pagekin.engine.store.shard import check_sizes
from pagekin.engine.store.writing import encode_part, is_sound
from pagekin.kernels.threads import run_each, stop_if_asked

# One thread that decompresses a file keeps about this many busy, so larger machines take several parts.
THREADS_A_PART = 4
_OWN_FILE = re.compile(r"[0-9a-f]{32}\.(?:shard|receipt|partial)")
_log = logging.getLogger("pagekin")


class Crew(NamedTuple):
    """Other machines that encode parts, and write them into the folder."""

    threads: int
    store: Callable[[Folder, Recipe, list[tuple[Part, list[Source]]], Options], list[Part]]


class Update:
    """One run of `encode`. `given` are the options that the user set; the corpus remembers the others."""

    def __init__(
        self, folder: Folder, features: Collection[str], given: dict[str, Any], replace: bool
    ) -> None:
        self.folder, self.features, self.given, self.replace = folder, features, given, replace
        self.reused = 0  # Pages that needed no work.
        self.replaced = 0  # Stored pages of files that had changed.

    def run(self, inputs: Any, workers: Crew | None) -> Manifest:
        inputs = listed(inputs)
        self._check_inputs(inputs)
        sources = planning.files_of(inputs)
        self._claim()
        try:
            with self.folder.locked():
                return self._run_locked(inputs, sources, workers)
        except OSError as error:
            raise PagekinError(f"cannot write {self.folder.name}: {error.strerror or error}") from error

    def _run_locked(self, inputs: Any, sources: list[Source] | None, workers: Crew | None) -> Manifest:
        folder, former = self.folder, self._former()
        kept = former if former and former.parts and not self.replace else None
        recipe, options = self._recipe(kept)
        names = None if sources is None else [_name(item) for item in inputs]
        named: list[tuple[str, str | None]] = [(name, place_of(name)) for name in names or ()]
        keeper = None
        if kept:
            if kept.inputs is None or names is None or sources is None:
                raise refusal("pages in memory or from a pipe cannot be added, or added to")
            keeper = Keeper(folder, kept, names, sources)
            keeper.sort_parts(recipe, options)
            named, sources, self.replaced = keeper.inputs, keeper.sources, keeper.replaced
            self.reused = sum(held.part.pages for held in keeper.held)
        if former is None:
            write_manifest(folder, Manifest(recipe, [], []))
        encoded: list[tuple[Part, list[Origin]]]
        if sources is None:
            if workers:
                _log.warning("pages in memory or from a pipe are encoded here, not on the Dask workers")
            encoded = [(encode_part(folder, Part("", 0, secrets.token_hex(16)), recipe, inputs, options), [])]
        else:
            earlier = keeper.live if keeper else _reusable(former)
            encoded = self._encode(sources, recipe, options, earlier, workers)
        every = keeper.with_held(encoded) if keeper else encoded
        parts = [part for part, _ in every]
        if not any(part.usable for part in parts):
            raise no_pages(sum(count_reasons(parts), Counter()))
        require_fields(dict.fromkeys(name for part in parts for name in part.found), recipe.fields, options)
        if keeper:
            keeper.check_kept(parts)
        manifest = Manifest(
            recipe,
            None if names is None else [as_stored(name) for name, _ in named],
            parts,
            place_of(folder.name),
            [place for _, place in named],
            [pack_origins(files) if files else None for _, files in every],
        )
        self._commit(manifest)
        return manifest

    def _check_inputs(self, inputs: Any) -> None:
        for item in inputs if isinstance(inputs, list) else ():
            if is_store(item):
                raise UsageError(f"{_name(item)} is encoded already; commands take several corpora at once")
            is_folder = isinstance(item, str | os.PathLike) and os.path.isdir(item)
            if is_folder and isinstance(self.folder, LocalFolder):
                inside = self.folder.path.resolve().is_relative_to(os.path.realpath(item))
                if inside:
                    raise UsageError(f"cannot write {self.folder.name}: it is inside the input {_name(item)}")

    def _claim(self) -> None:
        try:
            self.folder.create()
            names = set(self.folder.sizes())
        except OSError as error:
            reasons = {
                FileExistsError: "it is a file",
                FileNotFoundError: "the folder above it does not exist",
            }
            reason = reasons.get(type(error)) or error.strerror or error
            raise UsageError(f"cannot write {self.folder.name}: {reason}") from error
        if CORPUS_MANIFEST not in names and any(
            name != LOCK and not _OWN_FILE.fullmatch(name) for name in names
        ):
            raise UsageError(f"cannot write {self.folder.name}: it is not empty, and is not a stored corpus")

    def _former(self) -> Manifest | None:
        try:
            former = read_manifest(self.folder)
            _ = former.files  # So that damage in them shows here.
            return former
        except FileNotFoundError:
            return None
        except DamageError as error:
            if self.replace:
                return None
            message = f"the corpus in {self.folder.name} is damaged ({error}); --replace encodes it afresh"
            raise PagekinError(message) from error

    def _recipe(self, kept: Manifest | None) -> tuple[Recipe, Options]:
        before = kept.recipe if kept else Recipe({}, [], {})
        options = Options(**before.options | self.given, layout_version=before.features.get("layout"))
        wanted = {*USUAL_FEATURES, *LAYOUT_COMPANIONS, *before.features, *self.features}
        if kept and "marks" not in before.features:  # They are not worth encoding every file again.
            wanted.remove("marks")
        if unknown := {name for name in wanted if before.features.get(name, 0) > VERSIONS.get(name, 0)}:
            raise PagekinError(f"{self.folder.name} holds {min(unknown)}, which needs a newer pagekin")
        if options.boilerplate is not None and "vector" not in wanted:
            raise UsageError("boilerplate applies to vectors; add --features vectors")
        settings = {name: getattr(options, name) for name in READING_OPTIONS}
        settings["max_page_size"] = int(options.max_page_size)
        settings["boilerplate"] = None if options.boilerplate is None else sorted(set(options.boilerplate))
        fields = sorted(fields_to_read(options, [*before.fields, "host"]))
        recipe = Recipe(versions_of(filter(wanted.__contains__, VERSIONS), options), fields, settings)
        if kept and recipe != before:
            _log.info("The features, fields or options have changed, so every file is encoded again.")
        return recipe, options

    def _encode(
        self,
        sources: list[Source],
        recipe: Recipe,
        options: Options,
        former: list[Part],
        workers: Crew | None,
    ) -> list[tuple[Part, list[Origin]]]:
        folder, sizes = self.folder, self.folder.sizes()
        receipts = (
            read_receipt(folder, name.partition(".")[0]) for name in sizes if name.endswith(".receipt")
        )
        most = planning.part_size(sources, workers.threads) if workers else planning.PART_BYTES
        plan = list(planning.plan_parts(sources, recipe, [*filter(None, receipts), *former], most))
        done = {
            part.digest: part
            for part, _ in plan
            if part.shards and part.batches is None and is_sound(folder, part, sizes, options.strict)
        }
        before = [(part.pages, part.shards[-1], part.digest) for part, _ in plan if part.shards]
        # By digest, so that a file which is named twice is encoded once.
        waiting = list(
            {part.digest: (part, files) for part, files in plan if part.digest not in done}.values()
        )
        if workers:
            encoded = workers.store(folder, recipe, waiting, options)
        else:
            read = partial(read_inputs, originals=originals_among(sources, options))
            jobs = [partial(encode_part, folder, part, recipe, files, read=read) for part, files in waiting]
            encoded = _run_here(jobs, options)
        done |= {part.digest: part for part in encoded}
        self.reused += sum(pages for pages, shard, part in before if shard in done[part].shards)
        return [(done[part.digest], origins_of(files)) for part, files in plan]

    def _commit(self, manifest: Manifest) -> None:
        # Listed first: a file that a later encoder adds must not be taken for one of our leftovers.
        sizes = self.folder.sizes()
        self.folder.check_lock()
        try:
            check_sizes(manifest.shards, sizes)
        except DamageError as error:
            raise PagekinError(
                f"{self.folder.name} changed while it was written ({error}); run again"
            ) from error
        write_manifest(self.folder, manifest)
        for name in sizes.keys() - {shard.file for shard in manifest.shards}:
            if _OWN_FILE.fullmatch(name):
                self.folder.remove(name)


def _reusable(former: Manifest | None) -> list[Part]:
    """Not a part whose names now stand for other files, which may well have the same sizes and times."""
    if former is None:
        return []
    firsts = [unpack_origins(packed)[0] if packed else None for packed in former.origins]
    pairs = zip(former.parts, firsts, strict=True)
    return [part for part, file in pairs if not file or file.place == place_of(file.path)]


def count_reasons(parts: Iterable[Part]) -> tuple[Counter[str], Counter[str]]:
    """Unusable pages, and skipped records."""
    unusable, skipped = Counter[str](), Counter[str]()
    for part in parts:
        unusable.update(part.unusable)
        skipped.update(part.skipped)
    return unusable, skipped


def _run_here(jobs: Sequence[Callable[[Options], Part]], options: Options) -> list[Part]:
    at_once = max(1, min(len(jobs), options.threads // THREADS_A_PART))
    options = options.replace(jobs=options.threads // at_once)
    with stage("read and encode") as advance:

        def on_batch(pages: int) -> None:
            stop_if_asked()
            advance(pages)

        def run(job: Callable[[Options], Part]) -> Part:
            watcher.set(lambda name, total: nullcontext(on_batch))
            return job(options)

        return run_each(lambda index: copy_context().run(run, jobs[index]), len(jobs), at_once)


def _name(item: Any) -> str:
    return item.path if isinstance(item, Source) else os.fsdecode(item)
