"""A model on disk: NumPy's zip of plain arrays, one of which is a JSON header."""

import json
import zipfile
from pathlib import Path

import numpy as np

from pagekin.engine.errors import PagekinError, UsageError
from pagekin.engine.output import PathLike, atomic
from pagekin.engine.urls.model import Model
from pagekin.engine.urls.settings import Settings

FORMAT, VERSION = "pagekin URL model", 1


def save_model(model: Model, path: PathLike) -> None:
    ngram = model.settings.method == "ngram"
    header = {
        "format": FORMAT,
        "version": VERSION,
        "method": model.settings.method,
        "n": model.settings.n if ngram else None,
        "path_weight": model.settings.path_weight if ngram else None,
        "classes": model.classes,
        "sharpness": model.sharpness,
    }
    encoded = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, header=encoded, keys=model.keys, weights=model.weights, biases=model.biases)


def is_model_file(path: PathLike) -> bool:
    """Whether it starts as a zip of arrays does. An Excel table is a zip too."""
    if not Path(path).is_file():
        return False
    with open(path, "rb") as file:
        head = file.read(100)
    return head.startswith(b"PK\x03\x04") and b".npy" in head


def load_model(path: PathLike) -> Model:
    if not is_model_file(path):
        reason = "is not a URL model" if Path(path).exists() else "does not exist"
        raise UsageError(f"{path} {reason}; 'urls train' makes one")
    try:
        with zipfile.ZipFile(path) as archive:
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
            }
        header = json.loads(arrays["header"].tobytes())
        if header["format"] != FORMAT:
            raise ValueError("it is another kind of file")
        if header["version"] > VERSION:
            raise PagekinError(
                f"{path} is a model of version {header['version']}; upgrade pagekin to read it"
            )
        model = Model(
            Settings.of(header["method"], header["n"], header["path_weight"]),
            list(header["classes"]),
            np.array(arrays["keys"], np.uint64),
            np.array(arrays["weights"], np.float32, order="C"),
            np.array(arrays["biases"], np.float64),
            float(header["sharpness"]),
        )
        _check(model)
    except (PagekinError, MemoryError):
        raise
    except Exception as error:  # Damage shows as an error of zipfile, zlib, NumPy or JSON.
        raise PagekinError(f"{path} is damaged, or is not a URL model: {error}") from error
    return model


def _check(model: Model) -> None:
    """The kernels trust these shapes."""
    count = len(model.classes)
    if count < 2 or model.biases.shape != (count,) or model.weights.shape != (*model.keys.shape, count):
        raise ValueError("its arrays do not fit together")
    if model.keys.ndim != 1 or not all(isinstance(label, str | int | float) for label in model.classes):
        raise ValueError("its keys or classes are not plain lists")
    if not all(np.isfinite(numbers).all() for numbers in (model.weights, model.biases, model.sharpness)):
        raise ValueError("it holds weights that are not numbers")
