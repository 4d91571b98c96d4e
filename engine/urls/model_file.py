"""A URL model on disk."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from pagekin.engine.files.container import Format
from pagekin.engine.files.output import PathLike
from pagekin.engine.settings.errors import UsageError
from pagekin.engine.urls.model import Model
from pagekin.engine.urls.settings import Settings
from pagekin.kernels.arrays import Array

FORMAT = Format("URL model", 2)  # Version 1 has one set of weights, and never says unknown.
_ELSEWHERE = "elsewhere."
_ARRAYS = ("keys", "weights", "biases")


def save_model(model: Model, path: PathLike) -> None:
    ngram = model.settings.method == "ngram"
    header: dict[str, Any] = {
        "method": model.settings.method,
        "n": model.settings.n if ngram else None,
        "path_weight": model.settings.path_weight if ngram else None,
        "classes": model.classes,
        "hosts": sorted(model.hosts),
    }
    arrays: dict[str, Array] = {}
    for prefix, part in (("", model), (_ELSEWHERE, model.elsewhere)):
        if part is not None:
            least = part.least_evidence if math.isfinite(part.least_evidence) else None
            header |= {f"{prefix}sharpness": part.sharpness, f"{prefix}least_evidence": least}
            arrays |= {prefix + name: getattr(part, name) for name in _ARRAYS}
    FORMAT.save(path, header, arrays)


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


def _build(header: dict[str, Any], arrays: dict[str, Array], prefix: str = "") -> Model:
    least = header.get(f"{prefix}least_evidence")
    model = Model(
        Settings.of(header["method"], header["n"], header["path_weight"]),
        list(header["classes"]),
        np.array(arrays[f"{prefix}keys"], np.uint64),
        np.array(arrays[f"{prefix}weights"], np.float32, order="C"),
        np.array(arrays[f"{prefix}biases"], np.float64),
        float(header[f"{prefix}sharpness"]),
        -math.inf if least is None else float(least),
        frozenset(() if prefix else header.get("hosts", ())),
        _build(header, arrays, _ELSEWHERE) if not prefix and f"{_ELSEWHERE}sharpness" in header else None,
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
