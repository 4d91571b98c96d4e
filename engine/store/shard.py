"""One shard file: aligned blocks, then an index of them. Each block's checksum is tested when it is read."""

import json
import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from isal.isal_zlib import crc32

from pagekin.engine.encoding.forms import check_feature
from pagekin.engine.files.container import DamageError, as_damage
from pagekin.engine.pages.batch import OK, Rows
from pagekin.engine.pages.corpus import Corpus
from pagekin.engine.pages.features import Feature, Ragged, Tokens
from pagekin.engine.store.columns import pack_column, unpack_column
from pagekin.engine.store.folder import Folder
from pagekin.kernels.arrays import Array

MAGIC = b"pagekin shard\n"
ALIGNMENT = 64
# The starts of the names of columns: a kept field, and why a feature's encoder refused a usable page.
FIELD, REFUSED = "field:", "refused:"
_ROW_BLOCKS = ("id", "url", "status", "skipped")
# Shards from 1.0.0 lack the first, and have the second if that field was kept.
_HTTP_BLOCKS = ("http_status", FIELD + "http_status")


@dataclass(frozen=True)
class Shard:
    """A shard as the manifest knows it."""

    file: str
    size: int
    index: int  # Where its index starts.
    checksum: int  # Of the index.


def arrays_of(corpus: Corpus) -> Iterator[tuple[str, Array]]:
    for name, feature in corpus.features.items():
        if isinstance(feature, np.ndarray):
            yield name, feature
        else:
            yield from ((f"{name}.{part}", array) for part, array in feature._asdict().items())


def write_shard(folder: Folder, corpus: Corpus) -> Shard:
    """The corpus's fields are named with `FIELD` or `REFUSED`. No file is ever overwritten."""
    rows = corpus.rows
    skipped = [list(pair) for pair in rows.skipped.items()]
    own: list[list[Any]] = [rows.ids, rows.urls, rows.statuses, skipped]
    columns = dict(zip(_ROW_BLOCKS, own, strict=True)) | rows.fields
    columns[_HTTP_BLOCKS[0]] = rows.http_statuses
    blocks = {name: np.frombuffer(pack_column(values), np.uint8) for name, values in columns.items()}
    pieces: list[Any] = [MAGIC]
    index, size = {}, len(MAGIC)
    for name, array in (blocks | dict(arrays_of(corpus))).items():
        data, padding = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data, -size % ALIGNMENT
        start, size = size + padding, size + padding + len(data)
        pieces += [bytes(padding), data]
        place = {"start": start, "stop": size, "checksum": crc32(data)}
        index[name] = {"type": array.dtype.str, "shape": array.shape, **place}
    text, file = json.dumps(index, separators=(",", ":")).encode(), f"{secrets.token_hex(16)}.shard"
    folder.write(file, [*pieces, text])
    return Shard(file, size + len(text), size, crc32(text))


def read_shard(folder: Folder, shard: Shard, features: Collection[str], fields: Collection[str]) -> Corpus:
    """Touches only the blocks of these features and fields."""
    with as_damage(shard.file):
        corpus = _read_shard(folder, shard, features, fields)
        rows = corpus.rows
        columns = (rows.ids, rows.urls, rows.statuses, *rows.fields.values(), rows.http_statuses or rows.ids)
        if any(type(column) is not list or len(column) != len(rows) for column in columns):
            raise ValueError("its columns differ in length")
        if {*map(type, rows.ids + rows.statuses), *map(type, filter(None, rows.urls))} - {str}:
            raise ValueError("an id, a URL or a status is not text")
    for name, feature in corpus.features.items():
        check_feature(name, feature, len(rows))
    return corpus


def _read_shard(folder: Folder, shard: Shard, features: Collection[str], fields: Collection[str]) -> Corpus:
    index = _index(folder, shard)
    refusals = [REFUSED + name for name in features if REFUSED + name in index]
    http = [name for name in _HTTP_BLOCKS if name in index][:1]
    names = [*_ROW_BLOCKS, *http, *refusals, *(FIELD + name for name in fields)]
    names += [name for name in index if name.partition(".")[0] in features]
    blocks = _blocks(folder, shard, index, names)
    ids, urls, statuses, skipped = (unpack_column(blocks[name]) for name in _ROW_BLOCKS)
    for name in refusals:
        pairs = zip(statuses, unpack_column(blocks[name]), strict=True)
        statuses = [refusal if refusal and status == OK else status for status, refusal in pairs]
    kept = {name: unpack_column(blocks[FIELD + name]) for name in fields}

    def array(name: str) -> Array:
        return np.frombuffer(blocks[name], index[name]["type"]).reshape(index[name]["shape"])

    def feature(name: str) -> Feature:
        if name in index:
            return array(name)
        shape = Tokens if f"{name}.hashes" in index else Ragged
        return shape(*(array(f"{name}.{part}") for part in shape._fields))

    codes = [code if type(code) is int else None for name in http for code in unpack_column(blocks[name])]
    rows = Rows(ids, urls, statuses, kept, Counter(dict(skipped)), codes)
    return Corpus(rows, {name: feature(name) for name in features})


def block_lengths(folder: Folder, shard: Shard) -> dict[str, int]:
    with as_damage(shard.file):
        lengths = {name: block["shape"][0] for name, block in _index(folder, shard).items()}
        if not all(type(length) is int and 0 <= length <= shard.size for length in lengths.values()):
            raise ValueError("a block is longer than the file")
    return lengths


def check_sizes(shards: Iterable[Shard], sizes: dict[str, int]) -> None:
    for shard in shards:
        if shard.file not in sizes:
            raise DamageError(f"{shard.file} is missing")
        if sizes[shard.file] != shard.size:
            raise DamageError(f"{shard.file} has {sizes[shard.file]:,} bytes, not {shard.size:,}")


def check_contents(folder: Folder, shard: Shard) -> None:
    with as_damage(shard.file):
        index = _index(folder, shard)
        _blocks(folder, shard, index, list(index))


def _index(folder: Folder, shard: Shard) -> dict[str, Any]:
    whole = {"index": {"start": shard.index, "stop": shard.size, "checksum": shard.checksum}}
    index: dict[str, Any] = json.loads(bytes(_blocks(folder, shard, whole, ["index"])["index"]))
    return index


def _blocks(folder: Folder, shard: Shard, index: dict[str, Any], names: list[str]) -> dict[str, memoryview]:
    try:
        found = folder.ranges(shard.file, [(index[name]["start"], index[name]["stop"]) for name in names])
    except FileNotFoundError:
        raise DamageError(f"{shard.file} is missing") from None
    for name, data in zip(names, found, strict=True):
        if crc32(data) != index[name]["checksum"]:
            raise DamageError(f"{name} in {shard.file} fails its checksum")
    return dict(zip(names, found, strict=True))
