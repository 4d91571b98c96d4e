"""The check that every command and function makes of its outputs, before any work."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import permutations

from pagekin.engine.files.output import STANDARD_OUTPUT, PathLike, is_stream
from pagekin.engine.guard.contents import holds_pages
from pagekin.engine.settings.errors import UsageError


def guard_output(output: PathLike | None, *inputs: object, replace: bool = False) -> None:
    """Refuse an output that holds pages or is an input, unless `replace` asks for it.

    `inputs` are a function's arguments as they were given: paths, lists of paths, or data.
    """
    if replace or output is None or not replaces_file(output):
        return
    advice = "write elsewhere, or give --replace (in Python, replace=True)"
    target = os.stat(output)
    names = list(_names_among(inputs))
    if any(_is_file(name, target) for name in names):
        raise UsageError(f"cannot write {output}: it is also an input; {advice}")
    for name in names:
        if any(_is_file(source, target) for source in _sources_of(name)):
            raise UsageError(f"cannot write {output}: it is a source of the corpus in {name}; {advice}")
    try:
        if holds_pages(os.fspath(output)):
            raise UsageError(f"cannot write {output}: it holds pages or packed data; {advice}")
    except OSError as error:
        reason = error.strerror or error
        raise UsageError(f"cannot tell whether {output} holds pages ({reason}); {advice}") from error


def refuse_rereading(output: PathLike, *inputs: object) -> None:
    """Refuse an output of pages that lies in an input folder already, as its pages would be read as well."""
    if replaces_file(output):
        for name in filter(os.path.isdir, _names_among(inputs)):
            if os.path.realpath(output).startswith(os.path.join(os.path.realpath(name), "")):
                raise UsageError(f"cannot write {output}: it is among the pages of {name}; write elsewhere")


def replaces_file(output: PathLike) -> bool:
    return output != "-" and os.path.isfile(output) and not is_stream(output)


def check_apart(outputs: Iterable[PathLike]) -> None:
    """Refuse outputs of which one would replace another."""
    written: list[str] = []
    for path in [os.fspath(output) for output in outputs]:
        name = "-" if path in STANDARD_OUTPUT else os.path.realpath(path)
        if name in written:
            shown = "standard output" if name == "-" else path
            raise UsageError(f"cannot write {shown}: it is also another output; give each its own file")
        if name != os.devnull:
            written.append(name)
    for inner, outer in permutations(written, 2):
        if inner.startswith(os.path.join(outer, "")):
            raise UsageError(
                f"cannot write {inner}: it is inside another output, which is replaced whole; "
                "write it elsewhere"
            )


def _names_among(inputs: Iterable[object]) -> Iterator[str]:
    for given in inputs:
        if isinstance(given, list | tuple | set | frozenset):
            yield from _names_among(given)
        elif isinstance(given, str | os.PathLike):
            yield os.fsdecode(given)


def _is_file(name: str, target: os.stat_result) -> bool:
    path = name if os.path.lexists(name) else os.path.expanduser(name.removeprefix("file://"))
    with suppress(OSError, ValueError):  # Markup, an address, or a name that the readers will report.
        return os.path.samestat(os.fstat(0) if name == "-" else os.stat(path), target)
    return False


def _sources_of(name: str) -> list[str]:
    if os.path.isfile(name):
        return []
    from pagekin.engine.store.inputs import stored_sources

    return stored_sources(name)
