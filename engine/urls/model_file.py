"""A URL model on disk."""

from pathlib import Path
from typing import Any

import numpy as np

from pagekin.engine.files.container import Format
from pagekin.engine.files.output import PathLike
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.urls.model import Model
from pagekin.engine.urls.settings import Settings
from pagekin.kernels.arrays import Array

FORMAT = Format("URL model", 1)


def save_model(model: Model, path: PathLike) -> None:
    ngram = model.settings.method == "ngram"
    header = {
        "method": model.settings.method,
        "n": model.settings.n if ngram else None,
        "path_weight": model.settings.path_weight if ngram else None,
        "classes": model.classes,
        "sharpness": model.sharpness,
    }
    FORMAT.save(path, header, {"keys": model.keys, "weights": model.weights, "biases": model.biases})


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
    return FORMAT.load(path, _build)


def _build(header: dict[str, Any], arrays: dict[str, Array]) -> Model:
    model = Model(
        Settings.of(header["method"], header["n"], header["path_weight"]),
        list(header["classes"]),
        np.array(arrays["keys"], np.uint64),
        np.array(arrays["weights"], np.float32, order="C"),
        np.array(arrays["biases"], np.float64),
        float(header["sharpness"]),
    )
    _check(model)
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
