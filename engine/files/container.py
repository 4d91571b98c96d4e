"""The versioned container of all that pagekin saves: a JSON header, and plain arrays with no pickle.

A corpus and saved templates keep the header as a file of their folder. A model is one zip of both.
"""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pagekin.engine.files.output import PathLike, atomic
from pagekin.engine.settings.errors import PagekinError
from pagekin.engine.settings.version import __version__
from pagekin.kernels.arrays import Array

T = TypeVar("T")


class DamageError(Exception):
    """Says what is wrong with which file."""


class Format(NamedTuple):
    """One kind of saved thing. Every version up to `version` opens; the header says which it is."""

    kind: str
    version: int
    checksummed: bool = False  # The header then holds a checksum of its own values.

    def write_header(self, body: Mapping[str, Any]) -> bytes:
        header = {"format": f"pagekin {self.kind}", "version": self.version, "pagekin": __version__, **body}
        if self.checksummed:
            header["checksum"] = _checksum(header)
        return json.dumps(header, indent=1, default=float).encode() + b"\n"

    def read_header(self, data: bytes, file: str, saved_at: PathLike) -> dict[str, Any]:
        """Raises DamageError, which names `file`, unless `data` is a sound header of this kind."""
        try:
            header: dict[str, Any] = json.loads(data)
        except (ValueError, RecursionError):
            raise DamageError(f"{file} is not JSON") from None
        if not isinstance(header, dict) or type(header.get("version")) is not int:
            raise DamageError(f"{file} has no format version")
        if header.get("format") != f"pagekin {self.kind}":
            raise DamageError(f"{file} names the format {header.get('format')!r}")
        if header["version"] > self.version:
            raise PagekinError(
                f"{saved_at} has format version {header['version']}, "
                f"and this pagekin reads up to {self.version}; upgrade pagekin"
            )
        if self.checksummed and header.pop("checksum", None) != _checksum(header):
            raise DamageError(f"{file} fails its checksum")
        return header

    def save(self, path: PathLike, body: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        """Writes the header and the arrays as one file."""
        with atomic(path) as partial:
            header = np.frombuffer(self.write_header(body), np.uint8)
            partial.write_bytes(pack_arrays({"header": header, **arrays}))

    def load(self, path: PathLike, build: Callable[[dict[str, Any], dict[str, Array]], T]) -> T:
        """Opens what `save` wrote. `build` is given the header and the arrays."""
        with reporting_damage(lambda reason: f"{path} is damaged, or is not a {self.kind}: {reason}"):
            arrays = unpack_arrays(Path(path).read_bytes())
            return build(self.read_header(arrays.pop("header").tobytes(), "its header", path), arrays)


def pack_arrays(arrays: Mapping[str, Any]) -> bytes:
    packed = io.BytesIO()
    np.savez_compressed(packed, **arrays)
    return packed.getvalue()


def unpack_arrays(packed: bytes) -> dict[str, Array]:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        return {name.removesuffix(".npy"): _array(archive, name) for name in archive.namelist()}


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(name) as file:
        np.lib.format.read_magic(file)
        shape, _, kind = np.lib.format.read_array_header_1_0(file)
    if (
        math.prod(shape) * kind.itemsize > archive.getinfo(name).file_size
    ):  # NumPy would first ask for so much.
        raise DamageError(f"{name} is shorter than it says")
    return np.lib.format.read_array(archive.open(name), allow_pickle=False)


@contextmanager
def reporting_damage(message: Callable[[str], str]) -> Iterator[None]:
    """Takes any error for damage, which shows as one of zipfile, zlib, NumPy or a missing key."""
    try:
        yield
    except (PagekinError, MemoryError, PermissionError):
        raise
    except Exception as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise PagekinError(message(reason)) from error


@contextmanager
def as_damage(file: str) -> Iterator[None]:
    """For values that pass their checksum and have the wrong form, as another program may write them."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        reason = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise DamageError(f"{file} has the wrong form: {reason}") from error


def _checksum(header: Mapping[str, Any]) -> int:
    """Of the values and not the text, whose line ends version control may change."""
    return zlib.crc32(json.dumps(header, sort_keys=True, separators=(",", ":"), default=float).encode())
