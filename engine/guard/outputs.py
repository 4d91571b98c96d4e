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
    for role, facts in _files_behind(inputs):
        if os.path.samestat(target, facts):
            raise UsageError(f"cannot write {output}: it is also {role}; {advice}")
    try:
        if holds_pages(os.fspath(output)):
            raise UsageError(f"cannot write {output}: it holds pages, which would be lost; {advice}")
    except OSError as error:
        reason = error.strerror or error
        raise UsageError(f"cannot tell whether {output} holds pages ({reason}); {advice}") from error


def replaces_file(output: PathLike) -> bool:
    return output != "-" and os.path.isfile(output) and not is_stream(output)


def check_apart(outputs: Iterable[PathLike]) -> None:
    """Refuse outputs of which one would replace another."""
    written: list[str] = []
    for path in [os.fspath(output) for output in outputs]:
        name = "-" if path in STANDARD_OUTPUT else os.path.realpath(path)
        if name in written:
            shown = "standard output" if name == "-" else path
            raise UsageError(f"cannot write {shown}: it is also another output")
        if name != os.devnull:
            written.append(name)
    for inner, outer in permutations(written, 2):
        if inner.startswith(os.path.join(outer, "")):
            raise UsageError(f"cannot write {inner}: it is inside another output, which is replaced whole")


def _files_behind(inputs: Iterable[object]) -> Iterator[tuple[str, os.stat_result]]:
    """Each input that is a file, and the sources of each stored corpus, with what a message calls it."""
    for given in inputs:
        if isinstance(given, list | tuple | set | frozenset):
            yield from _files_behind(given)
        elif isinstance(given, str | os.PathLike):
            with suppress(OSError, ValueError):  # Markup, an address, or a name that the readers will report.
                yield "an input", os.fstat(0) if given == "-" else _stat(given)
            for source in _sources_of(given):
                with suppress(OSError):
                    yield f"a source of the corpus in {os.fspath(given)}", _stat(source)


def _stat(name: PathLike) -> os.stat_result:
    return os.stat(
        name if os.path.lexists(name) else os.path.expanduser(os.fspath(name).removeprefix("file://"))
    )


def _sources_of(name: PathLike) -> list[str]:
    if os.path.isfile(name):
        return []
    from pagekin.engine.store.inputs import stored_sources

    return stored_sources(name)
