"""Refusing an output that would replace pages, or another output."""

import fnmatch
import os
from collections.abc import Iterable
from itertools import permutations

from pagekin.engine.files.output import STANDARD_OUTPUT, PathLike
from pagekin.engine.settings.errors import UsageError


def check_apart(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike]) -> None:
    """Refuse an output that would replace an input, or another output."""
    inputs = [os.path.realpath(path) for path in inputs if path != "-"]
    taken = dict.fromkeys(inputs, "an input")
    for path in [os.fspath(output) for output in outputs if output]:
        name = "-" if path in STANDARD_OUTPUT else os.path.realpath(path)
        if name in taken:
            raise UsageError(
                f"cannot write {'standard output' if name == '-' else path}: it is also {taken[name]}"
            )
        if name != "-" and _is_read_with(name, inputs):
            raise UsageError(
                f"cannot write {path}: it is among the inputs and holds pages; remove it, or write elsewhere"
            )
        if name != os.devnull:
            taken[name] = "another output"
    written = [name for name, role in taken.items() if role == "another output"]
    for inner, outer in permutations(written, 2):
        if inner.startswith(os.path.join(outer, "")):
            raise UsageError(f"cannot write {inner}: it is inside another output, which is replaced whole")


def spare_inputs(output: PathLike | None, *inputs: object) -> None:
    """`check_apart` for a function's arguments, each of which may be a path, a list of paths, or data."""
    flat = (each for given in inputs for each in (given if isinstance(given, list | tuple) else [given]))
    if output is not None and os.path.isfile(output):
        paths = (each for each in flat if isinstance(each, str | os.PathLike))
        check_apart([output], [path for path in paths if os.path.exists(path)])


def _is_read_with(file: str, inputs: Iterable[str]) -> bool:
    """Whether a folder or a pattern takes pages from the file. A table of earlier results holds none."""
    if not os.path.isfile(file) or not any(
        file.startswith(os.path.join(path, "")) or fnmatch.fnmatch(file, path) for path in inputs
    ):
        return False
    from pagekin.engine.readers.opening import holds_pages

    return holds_pages(file)
