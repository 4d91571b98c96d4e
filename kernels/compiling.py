"""Decorators for compiled CPU code, and its cache on disk."""

import hashlib
import logging
import os
import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = Path(sys.modules["pagekin"].__path__[0])
_OWN_IMPORT = re.compile(rb"^from pagekin\.([\w.]+) import", re.MULTILINE)
_log = logging.getLogger("pagekin")


def kernel(function: F) -> F:
    """A function that Python calls: compiled on first use, cached on disk, run without the GIL."""
    _announce_compiling()
    folder = _cache_root() / _fingerprint(function.__module__)
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return cast(F, numba.njit(nogil=True, cache=True, error_model="numpy")(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def step(function: F) -> F:
    """A part of a kernel, which only compiled code calls."""
    return cast(F, numba.njit(**_STEP)(function))


def inline(function: F) -> F:
    """A small step for hot loops: always inlined, and unable to allocate, so it counts no references."""
    return cast(F, numba.njit(forceinline=True, _nrt=False, **_STEP)(function))


def loop(function: F) -> F:
    """A larger step that cannot allocate, and so pays for no atomic reference counts on its arrays."""
    return cast(F, numba.njit(_nrt=False, **_STEP)(function))


_STEP = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


@cache
def _cache_root() -> Path:
    """The first folder that can be written: the install itself may be read-only."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    chosen = os.environ.get("PAGEKIN_CACHE_DIR") or os.environ.get("NUMBA_CACHE_DIR")
    user = os.getuid() if hasattr(os, "getuid") else 0
    shared = Path(tempfile.gettempdir(), f"pagekin-{user}")
    for folder in (Path(chosen or Path(home, "pagekin")), shared):
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError:
            continue
        # Cached code gets run, so a folder that another user planted is not ours to use.
        if os.access(folder, os.W_OK) and (folder != shared or folder.lstat().st_uid == user):
            return folder
    return Path(tempfile.mkdtemp(prefix="pagekin-"))


@cache
def _source(module: str) -> bytes:
    path = _PACKAGE.joinpath(*module.split(".")).with_suffix(".py")
    return path.read_bytes() if path.exists() else b""


@cache
def _fingerprint(module: str) -> str:
    """Covers every file that the module draws on, as Numba misses an edit to a callee in another file."""
    modules = [module.removeprefix("pagekin.")]
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in modules:
        digest.update(_source(name))
        imported = dict.fromkeys(match.decode() for match in _OWN_IMPORT.findall(_source(name)))
        modules += [other for other in imported if other not in modules]
    return digest.hexdigest()[:16]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("pagekin."):
            self.announced = True
            _log.info("Compiling kernels for this machine. This happens once; they are kept in %s", _cache_root())

    def on_end(self, ended: Any) -> None:
        pass


@cache
def _announce_compiling() -> None:
    event.register("numba:compile", _CompileNotice())
