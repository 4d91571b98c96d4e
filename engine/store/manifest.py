"""What a stored corpus says of itself: how it was encoded, from what, and into which shards."""

import os
import secrets
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from types import UnionType
from typing import Any, get_args, get_origin

from pagekin.engine.files.container import DamageError, Format, as_damage
from pagekin.engine.readers.sources import CORPUS_MANIFEST
from pagekin.engine.store.folder import Folder
from pagekin.engine.store.origins import Origin, as_stored, pack_origins, spelling, unpack_origins
from pagekin.engine.store.shard import Shard

FORMAT = Format("corpus", 1, checksummed=True)
USUAL_FEATURES = ("tags", "classes", "layout")
# What `--features` adds.
EXTRA_FEATURES = {
    "vectors": ("vector", "hub_counts", "pieces"),
    "trees": ("tree", "tree_sizes"),
    "html": ("html",),
    "text": ("text",),
}
READING_OPTIONS = ("html_field", "url_field", "id_field", "max_page_size")


@dataclass
class Recipe:
    """All that decides what a file encodes to."""

    features: dict[str, int]  # The version of each one's definition.
    fields: list[str]
    options: dict[str, Any]  # `READING_OPTIONS` and boilerplate.


@dataclass
class Part:
    """Some consecutive input files and their shards: the unit that is kept, or encoded again."""

    first: str  # The first file's path.
    files: int
    digest: str  # Of the recipe, and of the files' names, sizes and times.
    pages: int = 0
    unusable: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)
    found: list[str] = field(default_factory=list)  # Fields that its records have.
    shards: list[Shard] = field(default_factory=list)
    # Only in the receipt of a part that is under way: a key for each batch that its shards hold.
    batches: list[str] | None = None

    @property
    def usable(self) -> int:
        return self.pages - sum(self.unusable.values())


@dataclass
class Manifest:
    recipe: Recipe
    inputs: list[str] | None  # As they were named. None if they cannot be read twice.
    parts: list[Part]  # Empty until the first encoding has finished.
    # Release 1.0.0 recorded none of the rest, which then holds None.
    home: str | None = None  # The real path of the corpus when this was written.
    places: list[str | None] = field(default_factory=list)  # The real path of each input.
    origins: list[str | None] = field(default_factory=list)  # Each part's files, from `pack_origins`.

    @property
    def sources(self) -> list[str]:
        """The inputs, as they must be named from the current folder."""
        return [spelling(*entry) for entry in zip(self.inputs or (), self.places, strict=True)]

    @cached_property
    def files(self) -> list[list[Origin] | None]:
        """Each part's `origins`, unpacked and checked on first use, as only `encode` needs them."""
        with as_damage(CORPUS_MANIFEST):
            parts = [None if packed is None else unpack_origins(packed) for packed in self.origins]
            _check_paths(path for part in parts for file in part or () for path in (file.path, file.place))
        return parts

    @property
    def shards(self) -> list[Shard]:
        return [shard for part in self.parts for shard in part.shards]


def write_manifest(folder: Folder, manifest: Manifest) -> None:
    _write(folder, CORPUS_MANIFEST, asdict(manifest))


def read_manifest(folder: Folder) -> Manifest:
    body = _read(folder, CORPUS_MANIFEST)
    with as_damage(CORPUS_MANIFEST):
        inputs, parts = body["inputs"], [_part(part) for part in body["parts"]]
        places = body.get("places") or [None] * len(inputs or ())
        origins = body.get("origins") or [None] * len(parts)
        manifest = Manifest(Recipe(**body["recipe"]), inputs, parts, body.get("home"), places, origins)
        is_whole = (len(places), len(origins)) == (len(inputs or ()), len(parts))
        is_whole &= inputs != [] and {*USUAL_FEATURES} <= {*manifest.recipe.features}
        is_whole &= {*READING_OPTIONS, "boilerplate"} <= {*manifest.recipe.options}
        is_whole &= _fits(manifest.recipe.options.get("boilerplate"), list[str] | None)
        if not _fits(manifest, Manifest) or (parts and not is_whole):
            raise ValueError("a value is missing, or of another type")
        _check_paths([*(inputs or ()), *places, manifest.home, *(shard.file for shard in manifest.shards)])
        _check_paths(name for part in parts for name in (part.first, part.digest))
        _forget_passwords(manifest)
    return manifest


def _forget_passwords(manifest: Manifest) -> None:
    """Releases up to 2.0.0 stored them. They leave the folder when its manifest is next written."""
    manifest.home = manifest.home and as_stored(manifest.home)
    if (inputs := manifest.inputs) is None or inputs == list(map(as_stored, inputs)):
        return
    manifest.inputs = list(map(as_stored, inputs))
    manifest.places = [place and as_stored(place) for place in manifest.places]
    for number, (part, packed) in enumerate(zip(manifest.parts, manifest.origins, strict=True)):
        files = unpack_origins(packed) if packed else []
        clean = [file._replace(path=as_stored(file.path), place=as_stored(file.place)) for file in files]
        if clean != files or part.first != as_stored(part.first):
            # The digest goes too, as the password went into it.
            part.first, part.digest = as_stored(part.first), secrets.token_hex(16)
            manifest.origins[number] = pack_origins(clean) if clean else None


def _check_paths(paths: Iterable[str | None]) -> None:
    if any(b"\0" in os.fsencode(path) for path in paths if path is not None):
        raise ValueError("a path holds a NUL")


def _fits(value: Any, kind: Any) -> bool:
    """Whether a value from JSON has the type that it is annotated with."""
    outer, inner = get_origin(kind), get_args(kind)
    if is_dataclass(kind):
        return all(_fits(getattr(value, each.name), each.type) for each in fields(kind))
    if outer is UnionType:
        return any(_fits(value, each) for each in inner)
    if outer and type(value) is outer:
        return all(_fits(each, inner[-1]) for each in (value.values() if outer is dict else value))
    # NumPy's whole numbers are written as floats.
    return kind is Any or type(value) is kind or (kind is int and type(value) is float and value.is_integer())


def write_receipt(folder: Folder, part: Part) -> None:
    """Records work that the manifest does not have yet, so that it outlives a kill."""
    _write(folder, f"{part.digest}.receipt", {"part": asdict(part)})


def read_receipt(folder: Folder, digest: str) -> Part | None:
    try:
        return _part(_read(folder, f"{digest}.receipt")["part"])
    except (FileNotFoundError, DamageError):
        return None


def _part(body: dict[str, Any]) -> Part:
    return replace(Part(**body), shards=[Shard(**shard) for shard in body["shards"]])


def _write(folder: Folder, file: str, body: dict[str, Any]) -> None:
    folder.replace(file, FORMAT.write_header(body))


def _read(folder: Folder, file: str) -> dict[str, Any]:
    return FORMAT.read_header(folder.read(file), file, folder.name)
