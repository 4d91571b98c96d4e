"""Opening a stored corpus, and checking that it can answer what is asked of it."""

import os
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

from pagekin.engine.encoding.table import with_summaries
from pagekin.engine.encoding.versions import VERSIONS
from pagekin.engine.files.container import DamageError
from pagekin.engine.pages.batch import OK
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.settings.errors import PagekinError, UsageError
from pagekin.engine.settings.options import Options
from pagekin.engine.settings.progress import stage
from pagekin.engine.store.folder import Folder
from pagekin.engine.store.manifest import EXTRA_FEATURES, READING_OPTIONS, read_manifest
from pagekin.engine.store.origins import lacks_password, origins_of, unpack_origins
from pagekin.engine.store.planning import files_of
from pagekin.engine.store.shard import Shard, block_lengths, check_sizes, read_shard

T = TypeVar("T")


class Store:
    def __init__(self, folder: Folder) -> None:
        self.folder, self.name = folder, folder.name
        with self._reporting("encode it again with --replace"):
            self.manifest = read_manifest(folder)
        self.recipe = self.manifest.recipe
        if not self.manifest.parts:
            raise PagekinError(f"the corpus in {self.name} is unfinished; run its pagekin encode again")
        with self._reporting(f"to repair it, run: {self._command()}"):
            check_sizes(self.manifest.shards, folder.sizes())

    def require(self, features: Collection[str], fields: Collection[str], options: Options) -> None:
        extras = [
            extra
            for extra, names in EXTRA_FEATURES.items()
            if any(name in features and name not in self.recipe.features for name in names)
        ]
        absent = [name for name in fields if name not in self.recipe.fields]
        if "site" in absent and not any("site" in part.found for part in self.manifest.parts):
            absent.remove("site")  # Its records have none of their own, so it comes from the host.
        if extras or absent:
            lacks = " or ".join([*extras, *(f"field {name!r}" for name in absent)])
            flags = ["--features", ",".join(extras)] if extras else []
            flags += [word for name in absent for word in ("--keep", name)]
            raise UsageError(
                f"the corpus in {self.name} holds no {lacks}; to add that, run: {self._command(*flags)}"
            )
        for name in features:
            if (version := self.recipe.features.get(name, 0)) > VERSIONS[name]:
                raise PagekinError(
                    f"the corpus in {self.name} holds version {version} of {name}, "
                    f"and this pagekin reads up to {VERSIONS[name]}; upgrade pagekin"
                )
        if set(features) & set(EXTRA_FEATURES["vectors"]):
            stored, asked = _keywords(self.recipe.options["boilerplate"]), _keywords(options.boilerplate)
            if stored != asked:
                raise UsageError(
                    f"the vectors in {self.name} were made with {stored}, and this run uses {asked}; "
                    "give the same --boilerplate to both, or encode it again with --replace"
                )

    def raw_inputs(self, layout_version: int) -> list[str]:
        """Its own inputs, to be encoded by another version of layout. They must be as they were."""
        files = [
            file for packed in self.manifest.origins for file in (unpack_origins(packed) if packed else ())
        ]
        if files and all(map(os.path.exists, self.manifest.sources)):
            sources = files_of(self.manifest.sources) or []
            if [file[1:] for file in origins_of(sources)] == [file[1:] for file in files]:
                return self.manifest.sources
        raise PagekinError(
            f"the corpus in {self.name} holds version {self.recipe.features['layout']} of layout, and is "
            f"compared here with pages of version {layout_version}; give its crawl files in its place, or "
            "make the older of the two again ('pagekin encode --replace' or 'pagekin cluster --save')"
        )

    def refuse_unused(self, options: Options) -> None:
        for name in READING_OPTIONS:
            if getattr(options, name) not in (getattr(Options, name), self.recipe.options[name]):
                flag = "--" + name.replace("_", "-")
                raise UsageError(f"{flag} has no effect on {self.name}, which is encoded already")

    def shards(
        self, features: Collection[str], fields: Collection[str], strict: bool, work: Callable[[Corpus], T]
    ) -> Iterator[T]:
        """`work` of each shard, in order."""
        with stage("open", sum(part.pages for part in self.manifest.parts)) as advance:
            for shard in self.manifest.shards:
                corpus = self.read(shard, features, fields, strict)
                advance(len(corpus))
                yield work(corpus)

    def read(self, shard: Shard, features: Collection[str], fields: Collection[str], strict: bool) -> Corpus:
        fields = [name for name in fields if name in self.recipe.fields]
        with self._reporting(self._repair):
            corpus = read_shard(self.folder, shard, with_summaries(tuple(features)), fields)
        if strict and len(corpus.usable) < len(corpus):
            rows = zip(corpus.rows.ids, corpus.rows.statuses, strict=True)
            page, status = next(row for row in rows if row[1] != OK)
            raise PagekinError(f"{self.name}, {page}: {status}; --strict allows no unusable page")
        return corpus

    def lengths(self) -> Counter[str]:
        """Of each block, over all shards."""
        lengths = Counter[str]()
        with self._reporting(self._repair):
            for shard in self.manifest.shards:
                lengths.update(block_lengths(self.folder, shard))
        return lengths

    @property
    def _repair(self) -> str:
        # Encoding again tests the checksums only of shards that it need not download.
        first = "" if self.folder.is_local else "delete that file and "
        return f"to repair it, {first}run: {self._command()}"

    def _command(self, *flags: str) -> str:
        if self.manifest.inputs is None:
            return "pagekin encode INPUT... " + shlex.join(["-o", self.name, "--replace", *flags])
        # One input is enough, as the corpus remembers the others.
        first = next(filter(os.path.exists, self.manifest.sources), self.manifest.sources[0])
        locked = list(filter(lacks_password, self.manifest.sources))
        command = shlex.join(["pagekin", "encode", *(locked or [first]), "-o", self.name, *flags])
        return command + " (with each input's user name and password)" * bool(locked)

    @contextmanager
    def _reporting(self, cure: str) -> Iterator[None]:
        try:
            yield
        except DamageError as error:
            raise PagekinError(f"the corpus in {self.name} is damaged ({error}); {cure}") from error
        except OSError as error:
            raise PagekinError(f"cannot read the corpus in {self.name}: {error.strerror or error}") from error


def _keywords(words: Collection[str] | None) -> str:
    if words is None:
        return "the usual boilerplate keywords"
    return f"--boilerplate {shlex.quote(','.join(sorted(set(words))))}"
