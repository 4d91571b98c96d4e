"""A model on disk: NumPy's zip of plain arrays, one of which is a JSON header with its kind and version."""

import json
import zipfile
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pagekin.engine.files.output import PathLike, atomic
from pagekin.engine.settings.errors import PagekinError
from pagekin.kernels.arrays import Array

T = TypeVar("T")


class ModelFormat(NamedTuple):
    kind: str
    version: int

    def save(self, path: PathLike, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        text = json.dumps({"format": f"pagekin {self.kind}", "version": self.version, **header})
        members: dict[str, Any] = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez_compressed(file, **members)

    def load(self, path: PathLike, build: Callable[[dict[str, Any], dict[str, Array]], T]) -> T:
        """`build` is given the header and the arrays. Whatever it raises is taken for damage."""
        try:
            with zipfile.ZipFile(path) as archive:
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(
                        archive.open(name), allow_pickle=False
                    )
                    for name in archive.namelist()
                }
            header = json.loads(arrays.pop("header").tobytes())
            if header["format"] != f"pagekin {self.kind}":
                raise ValueError(f"it calls itself a {header['format']}")
            if header["version"] > self.version:
                raise PagekinError(
                    f"{path} is a model of version {header['version']}; upgrade pagekin to read it"
                )
            return build(header, arrays)
        except (PagekinError, MemoryError):
            raise
        except Exception as error:  # Damage shows as an error of zipfile, zlib, NumPy or JSON.
            raise PagekinError(f"{path} is damaged, or is not a {self.kind}: {error}") from error
